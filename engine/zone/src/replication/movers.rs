//! Avatars and pawns as clients have them.

use glam::Vec3;
use slotmap::Key;
use zoned_objects::Revision;
use zoned_replication::{Audience, ViewId};
use zoned_wire::standard::{Player, Spawned};
use zoned_wire::{EntityRef, Footprint, OwnView};

use super::{FITS, Replication};
use crate::avatar::Passage;
use crate::ground::Ground;
use crate::mover::{HAS_BODY, Mover};
use crate::records::OverlayId;
use crate::{Avatar, Entity, PawnId, PlayerId, Scene, SessionId};

/// A walker's yaw trembles by less than this, in radians, which is not worth encoding again.
const YAW_NOISE: f32 = 0.005;

pub(crate) struct ShownPlayer {
    pub(crate) entity: EntityRef,
    pub(crate) state: Player,
    pub(super) view: Option<(SessionId, ViewId)>,
    /// Of the character whose inventory `state` has.
    revision: Option<Revision>,
}

pub(crate) struct ShownPawn {
    pub(crate) entity: EntityRef,
    /// Until game code gives it an archetype.
    pub(crate) standard: Option<Spawned>,
    pub(crate) owner: Option<PlayerId>,
}

pub(super) fn audience(overlay: OverlayId) -> Audience {
    Audience(overlay.data().as_ffi())
}

impl Replication {
    pub(crate) fn add_player(&mut self, id: PlayerId, avatar: &Avatar) {
        let state = Player {
            name: avatar.name.clone(),
            extras: self.types.extras.clone(),
            ..Player::default()
        };
        let entity = self
            .replicator
            .entities
            .spawn(&self.standard.player, avatar.position(), &state)
            .expect(FITS);
        self.players.insert(id, ShownPlayer { entity, state, view: None, revision: None });
        self.note_number(entity, Some(id.into()));
    }

    pub(crate) fn add_pawn(&mut self, id: PawnId, kind: &str, at: Vec3) {
        let state = Spawned { kind: kind.into(), ..Spawned::default() };
        let entity = self.replicator.entities.spawn(&self.standard.entity, at, &state).expect(FITS);
        self.pawns.insert(id, ShownPawn { entity, standard: Some(state), owner: None });
        self.note_number(entity, Some(id.into()));
    }

    pub(crate) fn remove(&mut self, entity: Entity) {
        let Some(number) = self.entity_ref(entity) else { return };
        match entity {
            Entity::Player(id) => {
                self.close_view(id);
                self.players.remove(id);
            }
            Entity::Pawn(id) => drop(self.pawns.remove(id)),
            Entity::Object(_) => return,
        }
        self.replicator.remove(number);
        self.always_visible.remove(&entity);
        self.note_number(number, None);
    }

    pub(super) fn open_view(&mut self, id: PlayerId, session: SessionId) {
        self.close_view(id);
        let shown = &mut self.players[id];
        shown.view = Some((session, self.replicator.open(session.0, shown.entity)));
        shown.revision = None;
    }

    pub(super) fn close_view(&mut self, id: PlayerId) {
        if let Some((_, view)) = self.players[id].view.take() {
            self.replicator.close(view);
        }
    }

    /// Every player starts with the defaults of a game's fields, so those must fit their codecs.
    pub(super) fn check_player_defaults(&self) -> Result<(), String> {
        let state = Player { extras: self.types.extras.clone(), ..Player::default() };
        let encoded = self.standard.player.encode(&state, &[], &mut Vec::new());
        encoded.map(drop).map_err(|error| format!("by default, {error}"))
    }
}

impl Scene {
    pub(super) fn show_movers(&mut self) {
        let Replication { replicator, standard, players, pawns, .. } = &mut self.replication;
        for (id, avatar) in &self.avatars {
            let shown = &mut players[id];
            if shown.catch_up(avatar, &self.ground) {
                replicator
                    .entities
                    .update(shown.entity, &standard.player, &shown.state)
                    .expect(FITS);
            }
            replicator.entities.move_to(shown.entity, avatar.mover.position);
            replicator.entities.set_world_states(shown.entity, avatar.mover.world_states);
            if let Some((_, view)) = shown.view {
                replicator.set_audiences(
                    view,
                    [avatar.viewpoint.player, avatar.viewpoint.party].map(audience),
                );
            }
        }

        for (id, pawn) in &self.pawns {
            let (shown, mover) = (&mut pawns[id], &pawn.mover);
            if let Some(state) = &mut shown.standard {
                let footprint = footprint(mover, &self.ground);
                if footprint != state.footprint || (mover.yaw - state.yaw).abs() > YAW_NOISE {
                    (state.footprint, state.yaw) = (footprint, mover.yaw);
                    replicator.entities.update(shown.entity, &standard.entity, state).expect(FITS);
                }
            }
            replicator.entities.move_to(shown.entity, mover.position);
            replicator.entities.set_world_states(shown.entity, mover.world_states);
            if let Some(owner) = shown.owner {
                let view = players.get(owner).and_then(|it| it.view);
                replicator.set_owner(shown.entity, view.map(|(_, view)| view));
            }
        }
    }
}

impl ShownPlayer {
    /// Says whether the state has changed.
    fn catch_up(&mut self, avatar: &Avatar, ground: &Ground) -> bool {
        let (state, mover) = (&mut self.state, &avatar.mover);
        let stance = ground.contact.stance(mover.body).expect(HAS_BODY);
        let profile = ground.contact.bodies().profile(mover.body);
        let radius =
            profile.map_or_else(|| stance.body.outer_radius(), |it| it.footprint.inner_radius());
        let heights = profile.map(|it| it.heights).unwrap_or_default();

        let mut own = OwnView::default();
        // On the way through a portal, it is for the next zone to apply the steer.
        own.steered =
            if avatar.passage == Passage::None { avatar.steered } else { state.own.steered };
        (own.corrected, own.speed) = (avatar.reporting.corrected, mover.speed);
        (own.world_states, own.layers) = (mover.world_states, stance.mask);
        own.heights = [heights.bottom(), heights.top()];

        let is_restocked = self.revision.replace(avatar.revision) != Some(avatar.revision);
        if is_restocked {
            let stacks = avatar.character.inventory.iter();
            (state.items, state.counts) = stacks.map(|(item, count)| (item.into(), count)).unzip();
        }
        let has_changed = is_restocked
            || (own, radius) != (state.own, state.radius)
            || (mover.yaw - state.yaw).abs() > YAW_NOISE;
        if has_changed {
            (state.own, state.radius, state.yaw) = (own, radius, mover.yaw);
        }
        has_changed
    }
}

fn footprint(mover: &Mover, ground: &Ground) -> Option<Footprint> {
    let footprint = ground.contact.bodies().profile(mover.body)?.footprint;
    Some(match footprint.half_size() {
        Some(half) => Footprint::Box(2.0 * half),
        None => Footprint::Circle(footprint.inner_radius()),
    })
}
