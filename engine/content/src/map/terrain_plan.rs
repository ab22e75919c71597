//! Says what a 3D level's navigation meshes are baked for.

use zoned_terrain::{Blocker, Plan};

use crate::{Map, Placement, Settings};

impl Map {
    /// A mesh for the player and for each profile in each world state, with polygons that end at the
    /// objects which `may_be_solid`.
    pub fn terrain_plan(
        &self,
        settings: &Settings,
        may_be_solid: impl Fn(&Placement) -> bool,
    ) -> Plan {
        let Settings { terrain: limits, contact, .. } = settings;
        let profiles = std::iter::once(&settings.player_profile).chain(contact.profiles.values());
        let states = 0..settings.vocabulary.world_states.len().max(1);
        let in_each_state =
            |profile| states.clone().map(move |it| settings.body_in_level(profile, it));
        let solid = self.objects.iter().enumerate().filter(|(_, it)| may_be_solid(it));
        let blocker = |(object, it): (usize, &Placement)| Blocker {
            object,
            shape: it.footprint,
            heights: it.presence.heights,
        };
        Plan {
            limits: *limits,
            blockers: solid.map(blocker).collect(),
            bodies: profiles.flat_map(in_each_state).collect(),
        }
    }
}
