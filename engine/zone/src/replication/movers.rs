//! Avatars and pawns as clients have them.

use std::sync::Arc;

use slotmap::Key;
use zoned_ids::Revision;
use zoned_replication::{Audience, ViewId};
use zoned_wire::standard::{Player, Spawned};
use zoned_wire::{EntityRef, Footprint, OwnView};

use super::items::OwedItems;
use super::{FITS, Replication};
use crate::error::SceneError;
use crate::ids::{Entity, PawnId, PlayerId, SessionId};
use crate::players::{Avatar, Players};
use crate::records::OverlayId;
use crate::sim::{AvatarBody, Bodies, Mover, Sim};

/// A walker's yaw trembles by less than this, in radians, which is not worth encoding again.
const YAW_NOISE: f32 = 0.005;

pub(super) struct ShownPlayer {
    pub(super) entity: EntityRef,
    state: Player,
    pub(super) view: Option<(SessionId, ViewId)>,
    pub(super) items: OwedItems,
    /// Of the character whose inventory `state` has.
    revision: Option<Revision>,
}

pub(super) struct ShownPawn {
    pub(super) entity: EntityRef,
    /// Until game code gives it an archetype.
    standard: Option<Spawned>,
    owner: Option<PlayerId>,
}

pub(super) fn audience(overlay: OverlayId) -> Audience {
    Audience(overlay.data().as_ffi())
}

fn audiences_of(body: &AvatarBody) -> [Audience; 2] {
    [body.viewpoint().player, body.viewpoint().party].map(audience)
}

impl Replication {
    pub(crate) fn add_player(&mut self, avatar: &Avatar) {
        let id = avatar.id();
        let state = Player {
            name: avatar.player().clone(),
            display_name: avatar.account().display_name.clone().unwrap_or_default(),
            extras: self.types.player_extras.clone(),
            ..Player::default()
        };
        let entity = self
            .replicator
            .entities
            .spawn(&self.standard.player, avatar.position(), &state)
            .expect(FITS);
        self.players.insert(
            id,
            ShownPlayer { entity, state, view: None, items: OwedItems::default(), revision: None },
        );
        self.note_number(entity, Some(id.into()));
    }

    /// Has `add` put a pawn in `sim` if the budget of entities allows, and shows it.
    pub(crate) fn add_pawn(
        &mut self,
        sim: &mut Sim,
        add: impl FnOnce(&mut Sim) -> Result<PawnId, SceneError>,
    ) -> Result<PawnId, SceneError> {
        self.replicator.entities.check_budget()?;
        let id = add(sim)?;
        let pawn = sim.bodies().pawn(id).expect("it has just been added");
        let state = Spawned { kind: pawn.kind().into(), ..Spawned::default() };
        let entities = &mut self.replicator.entities;
        let entity = entities.spawn(&self.standard.entity, pawn.position(), &state).expect(FITS);
        self.pawns.insert(id, ShownPawn { entity, standard: Some(state), owner: None });
        self.note_number(entity, Some(id.into()));
        Ok(id)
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

    pub(crate) fn project<T: 'static>(
        &mut self,
        pawn: PawnId,
        state: &T,
    ) -> Result<(), SceneError> {
        let shown = self.pawns.get_mut(pawn).ok_or(SceneError::NoSuchEntity)?;
        self.replicator.entities.update(shown.entity, self.types.archetype()?, state)?;
        shown.standard = None;
        Ok(())
    }

    pub(crate) fn project_player<T: Send + Sync + 'static>(
        &mut self,
        player: PlayerId,
        state: T,
    ) -> Result<(), SceneError> {
        let shown = self.players.get_mut(player).ok_or(SceneError::NoSuchEntity)?;
        let index = self.types.player_extra::<T>()?;
        let before = std::mem::replace(&mut shown.state.extras[index], Arc::new(state));
        let updated =
            self.replicator.entities.update(shown.entity, &self.standard.player, &shown.state);
        Ok(updated.inspect_err(|_| shown.state.extras[index] = before)?)
    }

    pub(crate) fn owner(&self, pawn: PawnId) -> Option<PlayerId> {
        self.pawns.get(pawn)?.owner
    }

    pub(crate) fn set_owner(
        &mut self,
        pawn: PawnId,
        owner: Option<PlayerId>,
    ) -> Result<(), SceneError> {
        let is_here = owner.is_none_or(|it| self.players.contains_key(it));
        let shown = self.pawns.get_mut(pawn).filter(|_| is_here).ok_or(SceneError::NoSuchEntity)?;
        if std::mem::replace(&mut shown.owner, owner) != owner {
            // Until the frame, a patch would give the owner's fields to the former one.
            self.early.require_frame();
        }
        if owner.is_none() {
            self.replicator.set_owner(shown.entity, None);
        }
        Ok(())
    }

    /// Shows an avatar's fields between two ticks, when no new steer has moved it yet.
    pub(super) fn show_avatar_early(&mut self, avatar: &Avatar, bodies: &Bodies) {
        let (shown, body) = (&mut self.players[avatar.id()], bodies.avatar(avatar.id()));
        if shown.catch_up(avatar, body, bodies, shown.state.own.steered) {
            let entities = &mut self.replicator.entities;
            entities.update(shown.entity, &self.standard.player, &shown.state).expect(FITS);
        }
        if let Some((_, view)) = shown.view {
            self.replicator.set_audiences(view, audiences_of(body));
        }
    }

    pub(super) fn show_movers(&mut self, bodies: &Bodies, avatars: &Players) {
        let Self { replicator, standard, players, pawns, .. } = self;
        for (id, avatar) in avatars.iter() {
            let (shown, body) = (&mut players[id], bodies.avatar(id));
            // On the way through a portal, it is for the next zone to apply the steer.
            let steered = if body.is_held() { shown.state.own.steered } else { body.steered() };
            if shown.catch_up(avatar, body, bodies, steered) {
                replicator
                    .entities
                    .update(shown.entity, &standard.player, &shown.state)
                    .expect(FITS);
            }
            replicator.entities.move_to(shown.entity, body.mover().position());
            replicator.entities.set_world_states(shown.entity, body.mover().world_states());
            if let Some((_, view)) = shown.view {
                replicator.set_audiences(view, audiences_of(body));
            }
        }

        for (id, pawn) in bodies.pawns() {
            let (shown, mover) = (&mut pawns[id], pawn.mover());
            if let Some(state) = &mut shown.standard {
                let footprint = footprint(mover, bodies);
                if footprint != state.footprint || (mover.yaw() - state.yaw).abs() > YAW_NOISE {
                    state.footprint = footprint;
                    state.yaw = mover.yaw();
                    replicator.entities.update(shown.entity, &standard.entity, state).expect(FITS);
                }
            }
            replicator.entities.move_to(shown.entity, mover.position());
            replicator.entities.set_world_states(shown.entity, mover.world_states());
            if let Some(owner) = shown.owner {
                let view = players.get(owner).and_then(|it| it.view);
                replicator.set_owner(shown.entity, view.map(|(_, view)| view));
            }
        }
    }
}

impl ShownPlayer {
    /// Says whether the state has changed.
    fn catch_up(
        &mut self,
        avatar: &Avatar,
        body: &AvatarBody,
        bodies: &Bodies,
        steered: u32,
    ) -> bool {
        let (state, mover) = (&mut self.state, body.mover());
        let (stance, profile) = (bodies.stance(mover), bodies.profile_of(mover));
        let radius =
            profile.map_or_else(|| stance.body.outer_radius(), |it| it.footprint.inner_radius());
        let heights = profile.map(|it| it.heights).unwrap_or_default();

        let mut own = OwnView::default();
        own.steered = steered;
        own.corrected = body.corrected();
        own.speed = mover.speed();
        own.world_states = mover.world_states();
        own.layers = stance.mask;
        own.heights = [heights.bottom(), heights.top()];

        let is_restocked = self.revision.replace(avatar.revision()) != Some(avatar.revision());
        if is_restocked {
            let stacks = avatar.character().inventory.iter();
            (state.items, state.counts) = stacks.map(|(item, count)| (item.into(), count)).unzip();
        }
        let tag = body.correction_tag();
        let is_retagged =
            tag.map_or(!state.correction_tag.is_empty(), |it| state.correction_tag != *it);
        if is_retagged {
            state.correction_tag = tag.cloned().unwrap_or_default();
        }
        let has_changed = is_restocked
            || is_retagged
            || (own, radius) != (state.own, state.radius)
            || (mover.yaw() - state.yaw).abs() > YAW_NOISE;
        if has_changed {
            state.own = own;
            state.radius = radius;
            state.yaw = mover.yaw();
        }
        has_changed
    }
}

fn footprint(mover: &Mover, bodies: &Bodies) -> Option<Footprint> {
    let footprint = bodies.profile_of(mover)?.footprint;
    Some(match footprint.half_size() {
        Some(half) => Footprint::Box(2.0 * half),
        None => Footprint::Circle(footprint.inner_radius()),
    })
}
