use std::collections::BTreeMap;

use super::{EntityState, SavedEntity, SavedGame, SavedLife, SavedSlot, Snapshot, Who};
use crate::ids::{Entity, ObjectId, PawnId};
use crate::io::Intent;
use crate::level::Level;
use crate::players::Players;
use crate::records::Records;
use crate::replication::Replication;
use crate::sim::{Cause, Life, Sim, SpawnSlot, Stage};

/// The parts that a snapshot is put into. They have their players, and have not been stepped.
pub(crate) struct Restore<'a> {
    pub(crate) level: &'a Level,
    pub(crate) records: &'a mut Records,
    pub(crate) sim: &'a mut Sim,
    pub(crate) players: &'a mut Players,
    pub(crate) replication: &'a mut Replication,
    pub(crate) saved: &'a mut SavedGame,
}

/// The pawns that have come back, by their numbers in the snapshot.
type Pawns = BTreeMap<usize, PawnId>;

impl Restore<'_> {
    /// Returns the pawns that have come back.
    pub(crate) fn apply(&mut self, snapshot: Snapshot) -> Vec<PawnId> {
        let snapshot = snapshot.if_of(self.saved.stored_as.as_ref());
        self.saved.game = snapshot.game;
        self.saved.stored_save = snapshot.game_save;
        if let Some((name, revision)) = &snapshot.world_state
            && *revision == self.records.zone_record().revision.0
            && let Ok(number) = self.level.vocabulary().world_state(name)
        {
            self.records.override_world_state(number);
            self.sim.switch_world_state(self.records.world_state_mask(), Cause::Server);
        }
        for (name, due_ms) in snapshot.timers {
            self.sim.timers_mut().set(None, name, due_ms);
        }
        snapshot.lives.into_iter().for_each(|life| self.restore_life(life));

        let mut pawns = Pawns::new();
        for SavedEntity { who, state } in &snapshot.entities {
            if let Who::Pawn(number) = who
                && let Some(id) = self.respawn(state)
            {
                pawns.insert(*number, id);
            }
        }
        for SavedEntity { who, state } in &snapshot.entities {
            if let Some(entity) = self.find(who, &pawns) {
                self.edit(entity, state, &pawns);
            }
        }
        for [a, b] in &snapshot.touching {
            if let Some((a, b)) = self.find(a, &pawns).zip(self.find(b, &pawns)) {
                drop(self.sim.bodies_mut().assume_touching(a, b));
            }
        }
        self.players.follow_bodies(self.sim.bodies());
        pawns.into_values().collect()
    }

    fn restore_life(&mut self, life: SavedLife) {
        let Some(slot) = self.find_slot(&life.slot) else {
            return self.saved.stray_lives.push(life);
        };
        // A spawner that has been given a respawn time since need not wait for a reset.
        let respawn_ms = self.level.map().spawners[slot.spawner].respawn_ms;
        let due_ms = life.due_ms.or(respawn_ms.map(|it| life.round.saturating_add(it)));
        let stage = due_ms.map_or(Stage::Gone, Stage::DueAt);
        self.sim.spawners_mut().set(slot, Life { round: life.round, stage });
    }

    fn find(&self, who: &Who, pawns: &Pawns) -> Option<Entity> {
        Some(match who {
            Who::Player(name) => self.players.named(name)?.id().into(),
            Who::Pawn(number) => Entity::Pawn(*pawns.get(number)?),
            Who::Object(placement) => ObjectId(self.level.find(placement)?).into(),
        })
    }

    fn find_slot(&self, (id, index): &SavedSlot) -> Option<SpawnSlot> {
        let mut spawners = self.level.map().spawners.iter();
        let spawner = spawners.position(|it| it.id == *id && *index < it.count as usize)?;
        Some(SpawnSlot { spawner, index: *index })
    }

    /// A pawn whose place is now in a wall comes back at its spawner, or else at the map's spawn.
    fn respawn(&mut self, state: &EntityState) -> Option<PawnId> {
        let (map, kind, at) = (self.level.map(), state.kind.as_ref()?, state.body.as_ref()?.at);
        let added = if let Some(slot) = &state.slot {
            let slot = self.find_slot(slot).filter(|it| map.spawners[it.spawner].kind == *kind)?;
            self.replication.add_pawn(self.sim, |sim| sim.fill_slot(slot, Some(at)))
        } else {
            let names = state.world_states.value().flatten();
            let states = names.and_then(|it| self.level.world_state_mask(it).ok());
            self.replication.add_pawn(self.sim, |sim| {
                sim.add_pawn(kind, at, states).or_else(|_| sim.add_pawn(kind, map.spawn, states))
            })
        };
        let id = added.ok()?;
        if let Some(saved) = &state.game {
            self.saved.set_pawn(id, saved.clone());
        }
        Some(id)
    }

    /// An edit that names something which has gone is skipped.
    fn edit(&mut self, entity: Entity, state: &EntityState, pawns: &Pawns) {
        let level = self.level;
        drop(self.sim.mark_edited(entity));
        if let Some(names) = state.world_states.value()
            && let Ok(mask) = names.map(|it| level.world_state_mask(it)).transpose()
        {
            drop(self.sim.set_own_states(entity, mask));
        }
        if let Some(parent) = state.parent.value() {
            let parent = parent.and_then(|it| self.find(it, pawns));
            drop(self.sim.set_parent(entity, parent));
        }
        for (tag, is_held) in &state.tags {
            if *is_held {
                drop(self.sim.add_tag(entity, tag));
            } else {
                self.sim.remove_tag(entity, tag);
            }
        }
        for (name, due_ms) in &state.timers {
            self.sim.timers_mut().set(Some(entity), name.clone(), *due_ms);
        }
        if state.has_lost_profile {
            drop(self.sim.replace_profile(entity, None));
        }
        if let Some(Ok(layer)) = state.layer.as_ref().map(|it| level.vocabulary().layer(it)) {
            drop(self.sim.set_layer(entity, layer));
        }
        if let Some(is_always) = state.always_visible {
            self.replication.set_always_visible(entity, is_always);
        }
        if let (Entity::Player(id), Some(number)) = (entity, state.steered) {
            self.sim.bodies_mut().avatar_mut(id).steer(number, Intent::Stop);
        }
        if let (Entity::Player(id), Some(height)) = (entity, state.footing) {
            self.sim.bodies_mut().avatar_mut(id).set_footing(height);
        }
        if let Some(body) = &state.body {
            drop(body.restore(entity, level, self.sim.bodies_mut()));
        }
        if let Entity::Object(ObjectId(index)) = entity {
            self.sim.bodies_mut().restore_cycle(index, state.cycle);
        }
        if let Entity::Pawn(id) = entity {
            self.edit_pawn(id, state, pawns);
        }
    }

    fn edit_pawn(&mut self, id: PawnId, state: &EntityState, pawns: &Pawns) {
        let find = |who: &Who| self.find(who, pawns);
        let owner = state.owner.as_ref().and_then(find);
        let order = state.order.value().map(|it| it.map(|it| it.renamed(find)));
        if let Some(Entity::Player(owner)) = owner {
            drop(self.replication.set_owner(id, Some(owner)));
        }
        let Ok(pawn) = self.sim.bodies_mut().pawn_mut(id) else { return };
        let order = match order {
            // If it followed somebody who is not here, it goes back to its routine.
            None | Some(Some(None)) => pawn.order().cloned(),
            Some(order) => order.flatten(),
        };
        pawn.restore_order(order, state.stop.unwrap_or(0));
    }
}
