//! What never changes while a zone runs: its map's geometry, placements and documents.

mod placement;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use zoned_contact::{ALL, Layer, Obstacle, Obstacles, Presence, Profile};
use zoned_content::{Link, LookupError, MAX_HEIGHT, Map, Settings, Vocabulary, World};
use zoned_ids::{Name, check_name};
use zoned_objects::Toucher;
use zoned_terrain::Terrain;
use zoned_wire::{Document, Space};

pub(crate) use self::placement::Object;
pub use self::placement::Placement;
use crate::error::SceneError;

/// A body that is this far below all the triangles of a 3D level has fallen out of it.
const ABYSS_DEPTH: f32 = 10.0;

const CHECKED: &str = "shapes and masks were checked at load";

/// A world's maps, prepared once for all the zones that run them.
pub struct Levels {
    world: Arc<World>,
    by_map: BTreeMap<Name, Arc<Level>>,
}

/// The part of a zone that never changes. An object is known by its index in the map.
pub(crate) struct Level {
    world: Arc<World>,
    map: Map,
    objects: Vec<Object>,
    /// The objects in order, then the walls and the bounds. A moving object stands there with all
    /// the ground that it ever covers.
    obstacles: Obstacles,
    portals: Obstacles,
    /// The objects that have a path.
    moving_objects: Vec<usize>,
    /// Whether a pawn or a pushed object can set off any object by touching it.
    heeds_other_touches: bool,
    /// The lowest and the highest ground for clients that report their position, if content says.
    stated_ground: Option<[f32; 2]>,
    /// The same if it does not.
    default_ground: [f32; 2],
    space: Space,
    /// What clients are told of it.
    content: Arc<Document>,
    indices: BTreeMap<Name, usize>,
    links_by_event: BTreeMap<Name, Vec<usize>>,
}

impl Levels {
    /// Indexes every map of `world`.
    pub fn new(world: Arc<World>) -> Self {
        let by_map = world
            .maps
            .iter()
            .map(|(id, map)| (id.clone(), Arc::new(Level::new(&world, map.clone()))));
        Self { by_map: by_map.collect(), world }
    }

    /// The content that they came from.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    pub(crate) fn of(&self, zone: &str) -> Result<Arc<Level>, LookupError> {
        Ok(self.by_map[&self.world.map_of(zone)?.id].clone())
    }
}

impl Level {
    /// Whether a point lies within the map's bounds and heights.
    pub(crate) fn has_point(&self, at: Vec3) -> bool {
        self.map.bounds.contains(Vec2::new(at.x, at.z)) && at.y.abs() <= MAX_HEIGHT
    }

    fn new(world: &Arc<World>, mut map: Map) -> Self {
        let settings = &world.settings;
        let content = Arc::new(world.document_of(&map));
        let mut placements = std::mem::take(&mut map.objects);
        placements.retain(|_| {
            settings.objects.enabled && (settings.objects.in_instances || !map.template)
        });
        let objects: Vec<_> =
            placements.into_iter().map(|placement| Object::new(world, placement)).collect();
        let indices =
            objects.iter().enumerate().map(|(index, it)| (it.placement.id.clone(), index));
        let indices: BTreeMap<_, _> = indices.collect();
        let parent = |&it: &usize| indices.get(objects[it].placement.parent.as_ref()?).copied();
        let obstacle = |(index, object): (usize, &Object)| {
            let line = std::iter::successors(Some(index), parent).map(|it| &objects[it]);
            let world_states =
                line.fold(ALL, |states, it| states & it.placement.presence.world_states);
            Obstacle {
                shapes: vec![object.range()],
                presence: Presence { world_states, ..object.placement.presence },
            }
        };
        let obstacles =
            objects.iter().enumerate().map(obstacle).chain(map.walls.iter().cloned()).collect();
        let portals = map
            .portals
            .iter()
            .map(|it| Obstacle { shapes: vec![it.footprint], presence: it.presence });
        let mut links_by_event = BTreeMap::<_, Vec<_>>::new();
        for (index, link) in map.links.iter().enumerate() {
            links_by_event.entry(link.on.clone()).or_default().push(index);
        }
        let corner = |ground: Vec2, height| Vec3::new(ground.x, height, ground.y);
        Self {
            obstacles: Obstacles::enclosed(obstacles, map.bounds).expect(CHECKED),
            portals: Obstacles::new(portals).expect(CHECKED),
            moving_objects: (0..objects.len())
                .filter(|&it| objects[it].placement.path.is_some())
                .collect(),
            heeds_other_touches: (objects.iter().flat_map(|it| &it.definition.touched_by))
                .any(|it| *it != Toucher::Player),
            stated_ground: map.ground.or(settings.reports.ground),
            default_ground: default_ground(&map),
            space: Space::new(
                corner(map.bounds.min, -MAX_HEIGHT),
                corner(map.bounds.max, MAX_HEIGHT),
                settings.tick_ms,
            ),
            world: world.clone(),
            content,
            indices,
            links_by_event,
            objects,
            map,
        }
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.world.settings
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.world.settings.vocabulary
    }

    pub(crate) fn tick_seconds(&self) -> f32 {
        self.world.settings.tick_ms as f32 / 1000.0
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    pub(crate) fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub(crate) fn object(&self, index: usize) -> &Object {
        &self.objects[index]
    }

    pub(crate) fn obstacles(&self) -> &Obstacles {
        &self.obstacles
    }

    /// The triangles, if the level is in 3D.
    pub(crate) fn terrain(&self) -> Option<&Terrain> {
        self.map.terrain.as_deref()
    }

    /// The height below which a body has fallen out of a 3D level.
    pub(crate) fn abyss(&self) -> Option<f32> {
        let [lowest, _] = self.terrain()?.mesh().bounds();
        Some((lowest.y - ABYSS_DEPTH).max(ABYSS_DEPTH - MAX_HEIGHT))
    }

    pub(crate) fn portals(&self) -> &Obstacles {
        &self.portals
    }

    pub(crate) fn moving_objects(&self) -> &[usize] {
        &self.moving_objects
    }

    pub(crate) fn heeds_other_touches(&self) -> bool {
        self.heeds_other_touches
    }

    /// The lowest and the highest place where a client may stand on ground that the map does not show.
    pub(crate) fn ground(&self) -> [f32; 2] {
        self.stated_ground.unwrap_or(self.default_ground)
    }

    pub(crate) fn states_its_ground(&self) -> bool {
        self.stated_ground.is_some()
    }

    pub(crate) fn space(&self) -> Space {
        self.space
    }

    pub(crate) fn content(&self) -> &Arc<Document> {
        &self.content
    }

    /// `profile` as a body has it here. In a 3D level each has a bottom and a top.
    pub(crate) fn bounded(&self, profile: Profile) -> Profile {
        self.terrain().map_or(profile, |it| it.limits().bounded(profile))
    }

    /// The contact profile that a player starts with.
    pub(crate) fn player_profile(&self) -> Profile {
        self.bounded(self.settings().player_profile)
    }

    /// The contact profile of a pawn of this kind.
    pub(crate) fn profile_of(&self, kind: &str) -> Result<Profile, SceneError> {
        check_name(kind).map_err(|it| SceneError::Invalid(format!("a pawn's kind {it}")))?;
        Ok(self.bounded(self.settings().contact.profile_of(kind)?))
    }

    /// The contact profile that an object's definition names.
    pub(crate) fn profile_of_object(&self, index: usize) -> Option<Profile> {
        let name = self.objects[index].definition.profile.as_ref()?;
        Some(self.bounded(*self.settings().contact.profiles.get(name)?))
    }

    pub(crate) fn layer_name(&self, layer: Layer) -> Option<&Name> {
        self.vocabulary().layers.get(layer.index())
    }

    pub(crate) fn layer_mask(&self, names: &[impl AsRef<str>]) -> Result<u32, SceneError> {
        if names.is_empty() {
            return Err(SceneError::Invalid("a mask needs at least one layer".into()));
        }
        let layer = |name: &str| self.vocabulary().layer(name);
        names.iter().try_fold(0, |mask, name| Ok(mask | layer(name.as_ref())?.bit()))
    }

    pub(crate) fn world_state_mask(&self, names: &[impl AsRef<str>]) -> Result<u32, SceneError> {
        if names.is_empty() {
            return Err(SceneError::Invalid("a mask needs at least one world state".into()));
        }
        let number = |name: &str| self.vocabulary().world_state(name);
        names.iter().try_fold(0, |mask, name| Ok(mask | 1 << number(name.as_ref())?))
    }

    /// The mask of those of a character's world states that the world still declares, if any.
    pub(crate) fn known_world_states(&self, names: &BTreeSet<Name>) -> Option<u32> {
        let numbers = names.iter().flat_map(|it| self.vocabulary().world_state(it));
        numbers.map(|number| 1 << number).reduce(|a, b| a | b)
    }

    pub(crate) fn find(&self, placement: &str) -> Option<usize> {
        self.indices.get(placement).copied()
    }

    pub(crate) fn parent(&self, object: usize) -> Option<usize> {
        self.find(self.objects[object].placement.parent.as_ref()?)
    }

    /// The links that `event` of `object` sets off, each with its index.
    pub(crate) fn links(&self, object: usize, event: &str) -> impl Iterator<Item = (usize, &Link)> {
        let source = &self.objects[object].placement.id;
        let links = self
            .links_by_event
            .get(event)
            .into_iter()
            .flatten()
            .map(|&it| (it, &self.map.links[it]));
        links.filter(move |(_, link)| link.from.as_ref().is_none_or(|from| from == source))
    }
}

/// Flat, at the highest foot of a wall that is not above the spawn, so that nobody gets under the walls
/// around it. It is never below both the spawn and 0. Without such a foot it reaches up to the spawn.
fn default_ground(map: &Map) -> [f32; 2] {
    let lowest = map.spawn.y.min(0.0);
    let feet = map.walls.iter().map(|it| it.presence.heights.bottom());
    match feet.filter(|it| it.is_finite() && *it <= map.spawn.y).reduce(f32::max) {
        Some(foot) => [foot.max(lowest); 2],
        None => [lowest, map.spawn.y],
    }
}

/// The names of the bits that are set in a mask of layers or world states.
pub(crate) fn names_in(mask: u32, names: &[Name]) -> impl Iterator<Item = &Name> {
    names.iter().enumerate().filter(move |(index, _)| mask & 1 << index != 0).map(|(_, name)| name)
}
