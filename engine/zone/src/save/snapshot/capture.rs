use std::collections::BTreeMap;

use zoned_ids::Name;

use super::body::SavedBody;
use super::{
    Edit, EntityState, Extent, SavedEntity, SavedGame, SavedLife, SavedSlot, Snapshot, Who,
};
use crate::ids::{Entity, ObjectId, PawnId, PlayerId};
use crate::io::saved;
use crate::level::{Level, names_in};
use crate::players::Players;
use crate::records::Records;
use crate::replication::Replication;
use crate::sim::{Order, Sim, SpawnSlot, Stage};

/// The parts that a snapshot is taken of.
pub(crate) struct Capture<'a> {
    pub(crate) level: &'a Level,
    pub(crate) records: &'a Records,
    pub(crate) sim: &'a Sim,
    pub(crate) players: &'a Players,
    pub(crate) replication: &'a Replication,
    pub(crate) saved: &'a SavedGame,
}

/// The number of each pawn that the snapshot holds.
type Numbers = BTreeMap<PawnId, usize>;

impl Capture<'_> {
    /// The snapshot in its stored form.
    pub(crate) fn encode(&self, extent: Extent) -> Vec<u8> {
        let (bodies, is_whole) = (self.sim.bodies(), extent == Extent::Whole);
        let pawns: Vec<_> = (bodies.pawns())
            .filter(|(id, it)| is_whole || it.slot().is_none() || self.saved.pawn(*id).is_some())
            .map(|(id, _)| id)
            .collect();
        let numbers = &pawns.iter().copied().zip(0..).collect();

        let players = bodies.avatars().filter(|_| is_whole).map(|(id, _)| Entity::from(id));
        let objects = self.sim.edited_objects().map(Entity::from);
        let entities = players.chain(pawns.into_iter().map(Entity::from)).chain(objects);
        let touching = bodies.touching().filter(|_| is_whole);
        saved::encode(&Snapshot {
            stored_as: self.saved.stored_as.clone(),
            game: self.saved.game.clone(),
            game_save: self.saved.stored_save,
            world_state: self.world_state(),
            timers: self.timers(None),
            lives: self.lives(),
            entities: entities.filter_map(|it| self.entity(it, numbers)).collect(),
            touching: touching
                .filter_map(|(a, b)| Some([self.who(a, numbers)?, self.who(b, numbers)?]))
                .collect(),
        })
    }

    fn world_state(&self) -> Option<(Name, u64)> {
        let Self { records, .. } = self;
        let unstored = || (records.world_state().clone(), records.zone_record().revision.0);
        records.is_world_state_overridden().then(unstored)
    }

    fn who(&self, entity: Entity, numbers: &Numbers) -> Option<Who> {
        Some(match entity {
            Entity::Player(id) => Who::Player(self.players.get(id)?.player().clone()),
            Entity::Pawn(id) => Who::Pawn(*numbers.get(&id)?),
            Entity::Object(ObjectId(it)) => Who::Object(self.level.object(it).placement.id.clone()),
        })
    }

    fn slot(&self, slot: SpawnSlot) -> SavedSlot {
        (self.level.map().spawners[slot.spawner].id.clone(), slot.index)
    }

    fn lives(&self) -> Vec<SavedLife> {
        let later = self.sim.spawners().lives().filter(|(_, life)| life.round > 0);
        let saved = later.map(|(slot, life)| SavedLife {
            slot: self.slot(slot),
            round: life.round,
            due_ms: match life.stage {
                Stage::DueAt(at_ms) => Some(at_ms),
                Stage::Alive => Some(0),
                Stage::Gone => None,
            },
        });
        saved.chain(self.saved.stray_lives.iter().cloned()).collect()
    }

    fn timers(&self, owner: Option<Entity>) -> Vec<(Name, u64)> {
        self.sim.timers().of(owner).map(|(name, due_ms)| (name.clone(), due_ms)).collect()
    }

    /// Nothing for an object that is as the content has it.
    fn entity(&self, entity: Entity, numbers: &Numbers) -> Option<SavedEntity> {
        let Self { level, sim, .. } = self;
        let (mut state, authored_tags) = match entity {
            Entity::Player(id) => (self.player(id), &level.settings().player_tags[..]),
            Entity::Pawn(id) => {
                (self.pawn(id, numbers)?, sim.spawner_of(id).map_or(&[][..], |it| &it.tags))
            }
            Entity::Object(ObjectId(it)) => (self.object(it), &level.object(it).placement.tags[..]),
        };
        state.tags = (level.vocabulary().tags.iter())
            .map(|tag| (tag, sim.tags().has(entity, tag)))
            .filter(|(tag, is_held)| *is_held != authored_tags.contains(tag))
            .map(|(tag, is_held)| (tag.clone(), is_held))
            .collect();
        let authored_parent = match entity {
            Entity::Object(ObjectId(it)) => level.parent(it).map(|it| ObjectId(it).into()),
            _ => None,
        };
        let parent = sim.world_states().parent(entity);
        state.parent = Edit::between(authored_parent, parent, |it| self.who(it, numbers));
        state.body = SavedBody::of(entity, level, sim);
        if let Entity::Object(ObjectId(it)) = entity {
            state.body.take_if(|body| body.is_as_placed(level.object(it)));
            state.cycle = state.body.as_ref().and_then(|_| sim.bodies().object_body(it)?.cycle());
        }
        state.always_visible = self.replication.always_visible(entity);
        state.timers = self.timers(Some(entity));
        let who = self.who(entity, numbers)?;
        (state != EntityState::default()).then_some(SavedEntity { who, state })
    }

    fn player(&self, id: PlayerId) -> EntityState {
        let avatar = self.sim.bodies().avatar(id);
        EntityState {
            steered: Some(avatar.steered()),
            footing: Some(avatar.footing()).filter(|it| *it != self.level.ground()[0]),
            world_states: self.world_states(id.into(), None),
            ..EntityState::default()
        }
    }

    fn pawn(&self, id: PawnId, numbers: &Numbers) -> Option<EntityState> {
        let (pawn, spawner) = (self.sim.bodies().pawn(id)?, self.sim.spawner_of(id));
        let routine = spawner.and_then(Order::routine_of);
        Some(EntityState {
            kind: Some(pawn.kind().into()),
            slot: pawn.slot().map(|it| self.slot(it)),
            game: self.saved.pawn(id).cloned(),
            order: Edit::between(routine.as_ref(), pawn.order(), |order| {
                order.renamed(|target| self.who(*target, numbers))
            }),
            stop: Some(pawn.patrol_stop()).filter(|it| *it > 0),
            owner: self.replication.owner(id).and_then(|it| self.who(it.into(), numbers)),
            world_states: self.world_states(id.into(), spawner.and_then(|it| it.world_states)),
            ..EntityState::default()
        })
    }

    fn object(&self, index: usize) -> EntityState {
        let layer = self.sim.bodies().obstacles().presences()[index].layer;
        let is_moved = layer != self.level.object(index).placement.presence.layer;
        let has_body = self.sim.bodies().object_body(index).is_some();
        EntityState {
            has_lost_profile: !has_body && self.level.profile_of_object(index).is_some(),
            layer: self.level.layer_name(layer).filter(|_| is_moved).cloned(),
            world_states: self.world_states(ObjectId(index).into(), None),
            ..EntityState::default()
        }
    }

    fn world_states(&self, entity: Entity, authored: Option<u32>) -> Edit<Vec<Name>> {
        let (own, names) =
            (self.sim.world_states().own(entity), &self.level.vocabulary().world_states);
        Edit::between(authored, own, |mask| Some(names_in(mask, names).cloned().collect()))
    }
}
