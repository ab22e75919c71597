//! What the rest of a zone asks about its bodies in a 3D level. On a flat map there is no answer.

use std::sync::Arc;

use zoned_contact::Profile;
use zoned_terrain::{Filter, Navmesh, Probe};

use super::{Ground, body_of};
use crate::ids::{Entity, ObjectId};
use crate::records::Records;
use crate::sim::{Bodies, Mover};

impl Bodies {
    /// The triangles of a 3D level as a mover meets them.
    pub(crate) fn probe(&self, mover: &Mover) -> Option<Probe<'_>> {
        let terrain = self.level.terrain()?;
        let (size, filter) = body_of(mover, &self.contact, terrain);
        Some(terrain.probe(size, filter))
    }

    /// Where a body of `profile` can walk in a 3D level.
    pub(in crate::sim) fn navmesh_for(
        &self,
        profile: &Profile,
        states: u32,
    ) -> Option<Arc<Navmesh>> {
        let terrain = self.level.terrain()?;
        let layers = profile.mask & self.contact.layers().row(profile.layer);
        let filter = Filter { layers, world_states: states };
        Some(terrain.navmesh(terrain.limits().size_of(profile), filter))
    }

    pub(crate) fn has_fallen(&self, entity: Entity) -> bool {
        let is_below = |(mover, abyss): (&Mover, f32)| mover.position.y < abyss;
        self.mover(entity).ok().zip(self.level.abyss()).is_some_and(is_below)
    }

    /// The bodies that have fallen out of a 3D level.
    pub(crate) fn fallen(&self) -> Vec<Entity> {
        let Some(abyss) = self.level.abyss() else { return Vec::new() };
        self.movers().filter(|(_, it)| it.position.y < abyss).map(|(entity, _)| entity).collect()
    }

    /// Calls `work` with a mover and the ground under it, if the level is in 3D.
    pub(in crate::sim) fn on_ground<T>(
        &mut self,
        entity: Entity,
        records: &Records,
        work: impl FnOnce(&mut Ground<'_>, &mut Mover) -> T,
    ) -> Option<T> {
        let viewpoint = self.viewpoint_of(entity);
        let mover = match entity {
            Entity::Player(id) => &mut self.avatars.get_mut(id)?.mover,
            Entity::Pawn(id) => &mut self.pawns.get_mut(id)?.mover,
            Entity::Object(ObjectId(index)) => &mut self.objects.get_mut(&index)?.mover,
        };
        let mut ground = Ground::under(mover, viewpoint, &self.level, &mut self.contact, records)?;
        Some(work(&mut ground, mover))
    }
}
