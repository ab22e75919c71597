//! A 3D level's triangles while its zone is read, and the points that stand on them.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::{Heights, Presence, Profile};
use zoned_objects::State;
use zoned_terrain::{Bakery, Filter, Mesh, Navmesh, Part, Probe, Size, Terrain, Triangle};

use super::MapContext;
use crate::reader::geometry::extent;
use crate::reader::{Table, Value};
use crate::{Map, Placement, Settings};

/// An object that is taller than this many bodies was probably modelled in centimetres.
const MAX_BODY_HEIGHTS: f32 = 25.0;

const UNITS: &str = "check that one unit is one metre, and that Y is up";

/// A point may move this far, beyond its body's radius, to get onto the navigation mesh.
const MAX_NUDGE: f32 = 0.6;

/// Gives each level the [`Bakery`] that shows its progress and keeps its bake. `()` does neither.
pub trait Bakeries: Send + Sync {
    /// The bakery for the level in `file`.
    fn for_level(&self, file: &Path) -> Box<dyn Bakery>;
}

impl Bakeries for () {
    fn for_level(&self, _: &Path) -> Box<dyn Bakery> {
        Box::new(())
    }
}

/// What the importer has made of a level's meshes.
pub(crate) struct Triangles {
    /// One list for each entry under `meshes` in the zone's document.
    pub(crate) parts: Vec<Vec<Triangle>>,
    /// Whether meshes were left out because others are marked as collision.
    pub(crate) is_marked_only: bool,
}

/// A level that is not baked yet, since its objects have to be read first.
pub(super) struct Unbaked<'a> {
    mesh: Mesh,
    settings: &'a Settings,
    world_state: usize,
}

/// One body in a level.
pub(crate) struct Walker<'a> {
    pub(crate) probe: Probe<'a>,
    pub(crate) navmesh: Arc<Navmesh>,
}

/// Why a body cannot stand at a point, in words that follow the point.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Footing {
    #[error("has no ground beneath it, at {0}")]
    NoGround(Vec3),
    #[error("has no ground with room to stand on, at {0}")]
    NoFloor(glam::Vec2),
    #[error("is inside a mesh, at {0}")]
    Inside(Vec3),
    #[error(
        "has no ground that can be walked on, at {0}: what lies beneath it is too steep, \
         too narrow, too low or facing down"
    )]
    NotWalkable(Vec3),
}

impl<'a> Unbaked<'a> {
    /// The level of the zone `table`. If its triangles make none, that is reported.
    pub(super) fn read(
        table: &Table<'_>,
        triangles: Vec<Vec<Triangle>>,
        settings: &'a Settings,
        world_state: usize,
    ) -> Option<Self> {
        let kinds = table.read_imported("meshes", Value::list).unwrap_or_default();
        let part = |(kind, triangles): (&Value<'_>, Vec<Triangle>)| {
            let kind = kind.table()?;
            let layer = kind.read("layer", Value::layer).unwrap_or_default();
            let world_states = kind.read("world_states", Value::world_state_mask);
            Some(Part { layer, world_states: world_states.unwrap_or(u32::MAX), triangles })
        };
        match Mesh::new(kinds.iter().zip(triangles).filter_map(part)) {
            Ok(mesh) => Some(Self { mesh, settings, world_state }),
            Err(fault) => table.whole().apart().error(format!("the level {fault}")),
        }
    }

    /// Where the object or portal `table` stands, and what it fills. It is put on a floor if its
    /// `at` gives no height, and is as tall as a body if it gives no `heights`.
    pub(super) fn stand(&self, table: &Table<'_>, mut at: Vec3) -> (Vec3, Presence) {
        let Settings { terrain: limits, player_profile, .. } = self.settings;
        let written = table.optional("at").filter(|it| !has_height(it) && !table.has("path"));
        if let Some(written) = written {
            let (size, filter) = self.settings.body_in_level(player_profile, self.world_state);
            match Probe::new(self.mesh.view(filter), size, limits).lowest_floor(at.xz()) {
                Some(y) => at.y = y,
                None => written.warn(format!("\"at\" {}", Footing::NoFloor(at.xz()))),
            }
        }
        let mut presence = extent(table, at.y);
        if !table.has("heights") {
            presence.heights = Heights::new(at.y, at.y + limits.body_height).unwrap_or_default();
        }
        let height = presence.heights.top() - presence.heights.bottom();
        if height.is_finite() && height > MAX_BODY_HEIGHTS * limits.body_height {
            table.whole().warn(format!("is {height:.0} metres high; {UNITS}"));
        }
        (at, presence)
    }

    pub(super) fn bake(
        self,
        map: &Map,
        place: &Value<'_>,
        world: MapContext<'_>,
    ) -> Option<Arc<Terrain>> {
        let may_be_solid = |it: &Placement| {
            let definition =
                world.catalog.and_then(|catalog| catalog.definitions.get(&it.definition));
            it.path.is_none()
                && definition
                    .is_some_and(|it| it.profile.is_none() && it.states.iter().any(State::is_solid))
        };
        let plan = map.terrain_plan(self.settings, may_be_solid);
        let bakery = world.bakeries.unwrap_or(&()).for_level(Path::new(place.document().file()));
        let terrain = Terrain::bake(self.mesh, plan, &*bakery)
            .map_or_else(|fault| place.apart().error(format!("the level {fault}")), Some)?;
        let player = &self.settings.player_profile;
        if Walker::new(&terrain, self.settings, player, self.world_state).navmesh.area() == 0.0 {
            let [min, max] = terrain.mesh().bounds();
            place.apart().warn(format!(
                "the level measures {:.2} metres, and has no ground with room for a player; {UNITS}",
                max - min
            ));
        }
        Some(terrain)
    }
}

impl Map {
    /// The corners of each polygon on which a player can stand, if the zone is a 3D level. They are
    /// those of its first world state, without the ground that is shut inside a solid mesh.
    pub fn floors(&self, settings: &Settings) -> Option<Vec<Vec<Vec3>>> {
        let terrain = self.terrain.as_ref()?;
        let Walker { probe, navmesh } =
            Walker::new(terrain, settings, &settings.player_profile, self.world_state);
        let is_open = |corners: &Vec<Vec3>| {
            let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
            !probe.view().encloses(middle + Vec3::Y * probe.size().height / 2.0)
        };
        Some(navmesh.outlines().map(|it| it.corners).filter(is_open).collect())
    }
}

impl Settings {
    /// The size of a body of `profile`, and the parts of a level that it meets in one world state.
    pub(super) fn body_in_level(&self, profile: &Profile, world_state: usize) -> (Size, Filter) {
        let layers = profile.mask & self.contact.layers.row(profile.layer);
        (self.terrain.size_of(profile), Filter { layers, world_states: 1 << world_state })
    }
}

impl<'a> Walker<'a> {
    pub(crate) fn new(
        terrain: &'a Terrain,
        settings: &Settings,
        profile: &Profile,
        world_state: usize,
    ) -> Self {
        let (size, filter) = settings.body_in_level(profile, world_state);
        Self { probe: terrain.probe(size, filter), navmesh: terrain.navmesh(size, filter) }
    }

    /// Where it stands if it is put at `at`, whose Y counts only if it `has_height`.
    pub(crate) fn land(&self, at: Vec3, has_height: bool) -> Result<Vec3, Footing> {
        if !has_height {
            let y = self.probe.lowest_floor(at.xz()).ok_or(Footing::NoFloor(at.xz()))?;
            return self.drop_from(at.with_y(y));
        }
        // A capsule that marks a spawn is often sunk up to its middle.
        let sunk = self.probe.size().height * 0.6;
        let surface = self.probe.view().raycast(at + Vec3::Y * sunk, Vec3::NEG_Y, sunk);
        let raised = surface.and_then(|it| self.drop_from(it.point).ok());
        raised.map_or_else(|| self.drop_from(at), Ok)
    }

    fn drop_from(&self, at: Vec3) -> Result<Vec3, Footing> {
        let Size { radius, height } = self.probe.size();
        if self.probe.view().encloses(at + Vec3::Y * height / 2.0) {
            return Err(Footing::Inside(at));
        }
        let feet = at.with_y(self.probe.ground_below(at).ok_or(Footing::NoGround(at))?);
        if !self.probe.fits(feet) {
            return Err(Footing::Inside(at));
        } else if self.navmesh.locate(feet).is_some() {
            return Ok(feet);
        }
        let place = self.navmesh.nearest(feet, radius + MAX_NUDGE);
        place.map(|it| it.at).ok_or(Footing::NotWalkable(at))
    }
}

/// Whether a point is written as `[x, y, z]`.
pub(crate) fn has_height(point: &Value<'_>) -> bool {
    point.is_list() && point.list().is_some_and(|it| it.len() == 3)
}
