//! A zone file.

mod floor;
mod ground;
mod link;
mod placement;
mod portal;
mod spawner;
mod terrain_plan;
mod wall;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::{Obstacle, Presence, Rect};
use zoned_ids::Name;
use zoned_terrain::Terrain;

pub(crate) use self::floor::Floor;
pub use self::ground::Bakeries;
use self::ground::Unbaked;
pub(crate) use self::ground::{Triangles, Walker, has_height};
pub use self::link::Link;
use self::placement::Placements;
pub use self::placement::{MAX_ANCESTORS, Placement};
pub use self::portal::Portal;
pub(crate) use self::portal::PortalReference;
pub use self::spawner::{Routine, Spawner};
use crate::catalog::Catalog;
use crate::reader::geometry::{extent, point, rect};
use crate::reader::{Document, Ids, Table, Value};
use crate::settings::Section;
use crate::{ObjectSource, Settings, Vocabulary};

/// A zone as authored.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The zone's name, or the prefix of its instances' names.
    pub id: Name,
    /// Its earlier ids, oldest first. It keeps the records that it had under them.
    pub formerly: Vec<Name>,
    /// Whether it runs only as instances.
    pub template: bool,
    /// How many players it takes.
    pub max_players: Option<u32>,
    /// Whether it opens a copy of itself when it is full.
    pub overflow: bool,
    /// The zone's edge, which is solid.
    pub bounds: Rect,
    /// Where a player starts.
    pub spawn: Vec3,
    /// The lowest and the highest ground that a client may report, if the zone says.
    pub ground: Option<[f32; 2]>,
    /// The number of the world state that the zone starts in.
    pub world_state: usize,
    /// Solid whatever the records say.
    pub walls: Vec<Obstacle>,
    /// The triangles of a 3D level, with their navigation meshes. A flat map has none.
    pub terrain: Option<Arc<Terrain>>,
    /// The level objects, in authored order.
    pub objects: Vec<Placement>,
    /// What their events drive, in authored order.
    pub links: Vec<Link>,
    /// The ways to other zones.
    pub portals: Vec<Portal>,
    /// Where pawns come from.
    pub spawners: Vec<Spawner>,
}

/// The rest of the world, as far as a zone file is checked against it.
#[derive(Clone, Copy, Default)]
pub(crate) struct MapContext<'a> {
    /// Placements are checked against it only if it could be read.
    pub(crate) catalog: Option<&'a Catalog>,
    pub(crate) settings: Option<&'a Settings>,
    pub(crate) source: Option<&'a dyn ObjectSource>,
    pub(crate) bakeries: Option<&'a dyn Bakeries>,
}

impl MapContext<'_> {
    pub(crate) fn settings_or_defaults(&self) -> Cow<'_, Settings> {
        let defaults =
            || Cow::Owned(Settings::read(None, &Section(None), Vocabulary::read(None).into()));
        self.settings.map_or_else(defaults, Cow::Borrowed)
    }
}

/// What a zone's objects and portals stand in.
#[derive(Clone, Copy)]
struct Space<'a> {
    bounds: Option<Rect>,
    level: Option<&'a Unbaked<'a>>,
}

impl Space<'_> {
    /// The `at` of an object or a portal, and its world states and heights.
    fn stand(&self, table: &Table<'_>, at: Option<Vec3>) -> (Vec3, Presence) {
        match (self.level, at) {
            (Some(level), Some(at)) => level.stand(table, at),
            _ => (at.unwrap_or_default(), extent(table, at.map_or(0.0, |it| it.y))),
        }
    }
}

/// What zone files say of each other, to be checked once all are read.
#[derive(Default)]
pub(crate) struct References<'a> {
    pub(crate) zone_ids: Ids,
    /// The files whose zone has no id to go by.
    pub(crate) nameless: Vec<&'a Document>,
    /// The imported zones that mark no spawn.
    pub(crate) spawnless: BTreeMap<Name, Value<'a>>,
    pub(crate) portals: Vec<PortalReference<'a>>,
}

impl Map {
    /// Only a 3D level has `triangles`.
    pub(crate) fn read<'a>(
        document: &'a Document,
        triangles: Option<Triangles>,
        world: MapContext<'_>,
        references: &mut References<'a>,
    ) -> Option<Self> {
        let mut table = document.root().and_then(|root| root.table());
        let id = table.as_mut().and_then(|table| table.identify("zone", &mut references.zone_ids));
        references.nameless.extend(id.is_none().then_some(document));
        let table = table?;
        table.allow_schema();
        if id.as_ref().is_some_and(|id| id.contains(':')) {
            table.read::<()>("id", |it| {
                it.error("a zone's id cannot contain \":\", which marks instances")
            });
        }
        let formerly = table.formerly();
        if formerly.iter().any(|id| id.contains(':')) {
            table.read::<()>("formerly", |it| it.error("a zone's id cannot contain \":\""));
        }
        let template = table.read("template", Value::boolean).unwrap_or(false);
        let max_players = table.read("max_players", |it| it.integer(1..=1_000_000));
        let overflow = table.read("overflow", |it| match it.boolean()? {
            true if template => it.error("a template cannot overflow: a party has one instance"),
            true if !table.has("max_players") => it.error("\"overflow\" needs \"max_players\""),
            overflow => Some(overflow),
        });
        let bounds = table.require("bounds", rect);
        let is_spawnless = document.is_restated() && !table.has("spawn");
        let spawn = if is_spawnless { Some(Vec3::ZERO) } else { table.require("spawn", point) };
        let ground = table.read("ground", crate::settings::ground);
        let world_state = table.read("world_state", Value::world_state).map_or(0, |(_, it)| it);
        let walls = table.each("walls", |it| wall::read(it, bounds));

        let settings = world.settings_or_defaults();
        let is_level = triangles.is_some();
        let is_marked_only = triangles.as_ref().is_some_and(|it| it.is_marked_only);
        let level =
            triangles.and_then(|it| Unbaked::read(&table, it.parts, &settings, world_state));
        let space = Space { bounds, level: level.as_ref() };

        let placements = placements(document, &table, id.as_deref(), world, space);
        let links = table.each("links", |it| Link::read(it, &placements));
        let (name, mut portal_ids) = (id.clone().unwrap_or_default(), Ids::default());
        let portals = table.each_apart("portals", |it| {
            Portal::read(it, &name, &mut portal_ids, &placements, space, &mut references.portals)
        });
        let (portals, portal_places): (Vec<_>, Vec<_>) = portals.into_iter().unzip();

        let mut spawner_ids = Ids::default();
        let (spawners, spawner_places): (Vec<_>, Vec<_>) = table
            .each_apart("spawners", |it| {
                Spawner::read(it, &mut spawner_ids, world.settings, bounds)
            })
            .into_iter()
            .unzip();

        let objects = placements.into_list();
        let mut map = Self {
            id: name,
            formerly,
            template,
            max_players,
            overflow: overflow.unwrap_or(false),
            bounds: bounds?,
            spawn: spawn?,
            ground,
            world_state,
            walls,
            terrain: None,
            objects,
            links,
            portals,
            spawners,
        };
        if is_level {
            map.terrain = Some(level?.bake(&map, table.whole(), world)?);
        }
        let floor = Floor::new(&map, &settings);
        if is_level && !is_spawnless {
            let landed =
                table.read("spawn", |it| land_spawn(it, map.spawn, &floor, is_marked_only));
            map.spawn = landed.unwrap_or(map.spawn);
        }
        if is_spawnless {
            let at = match floor.walker(None) {
                Some(walker) => walker.navmesh.middle().map(|it| it.at),
                None => floor.middle().map(|it| Vec3::new(it.x, 0.0, it.y)),
            };
            if is_level && at.is_none() {
                table.whole().warn("it has no ground that a player can walk on; check that one unit is one metre, and that its floors face up");
            }
            map.spawn = at.unwrap_or(Vec3::new(map.bounds.min.x, 0.0, map.bounds.min.y));
            references.spawnless.insert(map.id.clone(), table.whole().apart());
        } else if let Some(obstruction) = floor.obstruction(map.spawn, world.settings.is_some()) {
            let aside =
                table.read("spawn", |it| blocked_spawn(it, map.spawn, &obstruction, &floor));
            map.spawn = aside.unwrap_or(map.spawn);
        }
        for (portal, place) in map.portals.iter().zip(portal_places) {
            if floor.buries(&portal.footprint) {
                place.warn("lies inside walls, where no player can reach it");
            }
        }
        for (spawner, site) in map.spawners.iter_mut().zip(spawner_places) {
            let states = spawner.world_states.unwrap_or(1 << map.world_state);
            let body = world.settings.and_then(|it| Some((spawner.profile(it)?, states)));
            if let Some(walker) = floor.walker(body) {
                spawner.land(&site, &walker);
            }
            spawner.settle(&site, &floor, body);
        }
        id.map(|_| map)
    }
}

fn land_spawn(
    place: &Value<'_>,
    at: Vec3,
    floor: &Floor<'_>,
    is_marked_only: bool,
) -> Option<Vec3> {
    let hint = match is_marked_only {
        true => "; some meshes are marked as collision, so the others are left out",
        false => "",
    };
    floor
        .land(at, has_height(place))
        .map_or_else(|it| place.error(format!("\"spawn\" {it}{hint}")), Some)
}

/// Reports a spawn without room. A marker that an editor has snapped to a wall's edge gets the
/// point beside it.
fn blocked_spawn(
    place: &Value<'_>,
    at: Vec3,
    obstruction: &str,
    floor: &Floor<'_>,
) -> Option<Vec3> {
    let fault = format!("\"spawn\" {obstruction}");
    if !place.document().is_restated() {
        return place.error(fault);
    }
    let Some(aside) = floor.step_aside(at) else {
        return place.error(format!(
            "{fault}; if this is not where players start, give its class an [[import.rules]] \
             entry with as = \"spawner\" or as = \"ignore\""
        ));
    };
    place.warn(format!("{fault}, so they start at {}", aside.xz()));
    Some(aside)
}

/// The zone's objects, from the game's source if that has any to give.
fn placements<'c>(
    document: &Document,
    table: &Table<'_>,
    zone: Option<&str>,
    world: MapContext<'c>,
    space: Space<'_>,
) -> Placements<'c> {
    let supplied =
        world.source.zip(zone).map_or(Ok(None), |(source, zone)| source.placements(zone));
    let supplied = supplied
        .unwrap_or_else(|error| table.whole().error(format!("the object source failed: {error}")));
    let Some(json) = supplied else {
        return Placements::read(table.optional("objects"), world.catalog, space);
    };

    table.excuse(&["objects"]);
    let supplied = Document::parse(
        &format!("object source for {}", zone.unwrap_or_default()),
        json.as_bytes(),
    );
    if let Some(settings) = world.settings {
        supplied.hold_to(&settings.vocabulary);
    }
    let placements = Placements::read(supplied.root(), world.catalog, space);
    document.adopt_problems(&supplied);
    placements
}

fn warn_if_outside(place: &Value<'_>, area: Rect, bounds: Option<Rect>) {
    if bounds
        .is_some_and(|bounds| area.max.cmplt(bounds.min).any() || area.min.cmpgt(bounds.max).any())
    {
        place.warn("lies outside the zone's bounds");
    }
}
