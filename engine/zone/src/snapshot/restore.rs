use std::collections::BTreeMap;

use super::body::borrowed;
use super::{EntityState, SavedBerth, SavedEntity, Snapshot, Who};
use crate::spawners::{Berth, Life, Stage};
use crate::{Entity, Game, PawnId, Scene};

impl Scene {
    /// Puts `snapshot` into a scene that has its players and has not been stepped, and tells the
    /// game.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot, game: &mut dyn Game) {
        self.saved.clone_from(&snapshot.game);
        snapshot.timers.iter().for_each(|(name, due)| self.timers.set((None, name.clone()), *due));
        for life in &snapshot.lives {
            let Some(berth) = self.find_berth(&life.berth) else {
                self.stray_lives.push(life.clone());
                continue;
            };
            // A spawner that has been given a respawn time since need not wait for a reset.
            let respawn_ms = self.level.map.spawners[berth.0].respawn_ms;
            let due_ms = life.due_ms.or(respawn_ms.map(|it| life.round.saturating_add(it)));
            let stage = due_ms.map_or(Stage::Gone, Stage::DueAt);
            self.spawners.set(berth, Life { round: life.round, stage });
        }

        let mut pawns = BTreeMap::new();
        for SavedEntity { who, state } in &snapshot.entities {
            if let Who::Pawn(number) = who {
                pawns.extend(self.respawn(state).map(|id| (*number, id)));
            }
        }
        let find = |scene: &Self, who: &Who| match who {
            Who::Player(name) => scene.find_player(name).map(Entity::from),
            Who::Pawn(number) => pawns.get(number).copied().map(Entity::from),
            Who::Object(placement) => scene.resolve(placement).map(Entity::from),
        };
        for SavedEntity { who, state } in &snapshot.entities {
            if let Some(Ok(entity)) = find(self, who).map(|it| self.editing(it)) {
                self.edit(entity, state, &find);
            }
        }
        for pair in &snapshot.touching {
            let [a, b] = pair.each_ref().map(|who| Some(self.mover(find(self, who)?).ok()?.body));
            a.zip(b).map(|(a, b)| self.ground.contact.assume_touching(a, b));
        }

        game.started(self, snapshot.game.as_ref());
        for id in pawns.into_values() {
            if let Some(saved) = self.pawns.get(id).map(|it| it.saved.clone()) {
                game.spawned(self, id, saved.as_ref());
            }
        }
    }

    fn find_berth(&self, (id, place): &SavedBerth) -> Option<Berth> {
        let spawners = &self.level.map.spawners;
        let index = spawners.iter().position(|it| it.id == *id && *place < it.count as usize)?;
        Some(Berth(index, *place))
    }

    /// A pawn whose place is now in a wall comes back at its spawner, or else at the map's spawn.
    fn respawn(&mut self, state: &EntityState) -> Option<PawnId> {
        let (kind, at) = (state.kind.as_ref()?, state.body.as_ref()?.at);
        let id = if let Some(berth) = &state.berth {
            let berth = self.find_berth(berth)?;
            let is_same = self.level.map.spawners[berth.0].kind == *kind;
            self.fill(is_same.then_some(berth)?, Some(at)).ok()?
        } else {
            let names = state.world_states.value().flatten();
            let states = names.and_then(|it| self.world_state_mask(&borrowed(it)).ok());
            let places = [at, self.level.map.spawn];
            places.into_iter().find_map(|at| self.add_pawn(kind, at, states).ok())?
        };
        self.pawns[id].saved.clone_from(&state.game);
        Some(id)
    }

    /// An edit that names something which has gone is skipped.
    fn edit(
        &mut self,
        entity: Entity,
        state: &EntityState,
        find: &impl Fn(&Self, &Who) -> Option<Entity>,
    ) {
        match state.world_states.value() {
            Some(Some(names)) => drop(self.set_world_states(entity, &borrowed(names))),
            Some(None) => drop(self.clear_world_states(entity)),
            None => {}
        }
        if let Some(parent) = state.parent.value() {
            drop(self.set_parent(entity, parent.and_then(|it| find(self, it))));
        }
        for (tag, is_held) in &state.tags {
            if *is_held {
                drop(self.add_tag(entity, tag))
            } else {
                _ = self.remove_tag(entity, tag)
            }
        }
        for (name, due_ms) in &state.timers {
            self.timers.set((Some(entity), name.clone()), *due_ms);
        }
        state.layer.as_ref().map(|layer| self.set_layer(entity, layer));
        state.always_visible.map(|is_always| self.set_always_visible(entity, is_always));
        state.body.as_ref().map(|body| body.restore(self, entity));

        if let Entity::Player(id) = entity {
            self.avatars[id].steered = state.steered.unwrap_or(0);
        }
        let Entity::Pawn(id) = entity else { return };
        if let Some(Entity::Player(owner)) = state.owner.as_ref().and_then(|it| find(self, it)) {
            drop(self.set_owner(id, Some(owner)));
        }
        match state.errand.value().map(|it| it.map(|it| it.renamed(|who| find(self, who)))) {
            // It followed somebody who is not here, and goes back to its routine.
            None | Some(Some(None)) => {}
            Some(errand) => self.pawns[id].walker.errand = errand.flatten(),
        }
        self.pawns[id].walker.stop = state.stop.unwrap_or(0);
    }
}
