//! A zone file.

mod link;
mod placement;
mod portal;
mod wall;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Obstacle, Rect, Shape, Stance};
use zoned_objects::Name;

pub use self::link::Link;
use self::placement::Placements;
pub use self::placement::{MAX_ANCESTORS, Placement};
pub use self::portal::Portal;
use crate::catalog::Catalog;
use crate::geometry::{point, rect};
use crate::reader::{Document, Ids, Table, Value};
use crate::{ObjectSource, Settings};

/// A zone as authored.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The zone's name, or the prefix of its instances' names.
    pub id: Name,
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
    /// The number of the world state that the zone starts in.
    pub world_state: usize,
    /// Solid whatever the records say.
    pub walls: Vec<Obstacle>,
    /// The level objects, in authored order.
    pub objects: Vec<Placement>,
    /// What their events drive, in authored order.
    pub links: Vec<Link>,
    /// The ways to other zones.
    pub portals: Vec<Portal>,
}

/// The rest of the world, as far as a zone file is checked against it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings<'a> {
    /// Placements are checked against it only if it could be read.
    pub(crate) catalog: Option<&'a Catalog>,
    pub(crate) settings: Option<&'a Settings>,
    pub(crate) source: Option<&'a dyn ObjectSource>,
}

/// What zone files say of each other, to be checked once all are read.
#[derive(Default)]
pub(crate) struct References<'a> {
    pub(crate) zone_ids: Ids,
    /// The files whose zone has no id to go by.
    pub(crate) nameless: Vec<&'a Document>,
    /// Each portal's `to`, with its arrival point if it has one.
    pub(crate) portals: Vec<(Value<'a>, Option<(Value<'a>, Vec3)>)>,
}

impl Map {
    /// What is in the way of a player who arrives at `at`, in words that follow the point. Without
    /// `settings` a player is a point.
    pub(crate) fn obstruction(&self, at: Vec3, settings: Option<&Settings>) -> Option<String> {
        let radius = settings.map_or(0.0, |it| it.player_radius);
        if !self.bounds.grown(2.0 * SKIN - radius).contains(at.xz()) {
            let Rect { min, max } = self.bounds;
            return Some(format!("leaves no room for a player inside the bounds {min} to {max}"));
        }
        let stance = settings.map(|it| {
            Stance::new(&it.player_profile, (at, 0.0), 1 << self.world_state, &it.contact.layers)
        });
        let blocks = |wall: &Obstacle, shape: &Shape| match &stance {
            Some(stance) => stance.meets(&wall.presence) && stance.is_in(shape),
            None => shape.separation(at.xz()).distance < -2.0 * SKIN,
        };
        let mut pieces =
            self.walls.iter().flat_map(|wall| wall.shapes.iter().map(move |it| (wall, it)));
        let Rect { min, max } = pieces.find(|(wall, shape)| blocks(wall, shape))?.1.bounds();
        Some(format!("puts a player in the wall from {min} to {max}"))
    }

    pub(crate) fn read<'a>(
        document: &'a Document,
        world: Surroundings<'_>,
        references: &mut References<'a>,
    ) -> Option<Self> {
        let mut table = document.root().and_then(|root| root.table());
        let id = table.as_mut().and_then(|table| table.identify("zone", &mut references.zone_ids));
        references.nameless.extend(id.is_none().then_some(document));
        let table = table?;
        if id.as_ref().is_some_and(|id| id.contains(':')) {
            table.read::<()>("id", |it| {
                it.error("a zone's id cannot contain \":\", which marks instances")
            });
        }
        let template = table.read("template", Value::boolean).unwrap_or(false);
        let max_players = table.read("max_players", |it| it.integer(1..=1_000_000));
        let overflow = table.read("overflow", |it| match it.boolean()? {
            true if template => it.error("a template cannot overflow: a party has one instance"),
            true if !table.has("max_players") => it.error("\"overflow\" needs \"max_players\""),
            overflow => Some(overflow),
        });
        let bounds = table.require("bounds", rect);
        let spawn = table.require("spawn", point);
        let world_state = table.read("world_state", Value::world_state).map_or(0, |(_, it)| it);
        let walls = table.each("walls", |it| wall::read(it, bounds));

        let placements = placements(document, &table, id.as_deref(), world, bounds);
        let links = table.each("links", |it| Link::read(it, &placements));
        let mut portal_ids = Ids::default();
        let portals = table.each_apart("portals", |it| {
            Portal::read(it, &mut portal_ids, &placements, bounds, references)
        });

        let (objects, name) = (placements.into_list(), id.clone().unwrap_or_default());
        let map = Self {
            id: name,
            template,
            max_players,
            overflow: overflow.unwrap_or(false),
            bounds: bounds?,
            spawn: spawn?,
            world_state,
            walls,
            objects,
            links,
            portals,
        };
        if let Some(obstruction) = map.obstruction(map.spawn, world.settings) {
            table.read::<()>("spawn", |it| it.error(format!("\"spawn\" {obstruction}")));
        }
        id.map(|_| map)
    }
}

/// The zone's objects, from the game's source if that has any to give.
fn placements<'c>(
    document: &Document,
    table: &Table<'_>,
    zone: Option<&str>,
    world: Surroundings<'c>,
    bounds: Option<Rect>,
) -> Placements<'c> {
    let supplied =
        world.source.zip(zone).map_or(Ok(None), |(source, zone)| source.placements(zone));
    let supplied = supplied
        .unwrap_or_else(|error| table.whole().error(format!("the object source failed: {error}")));
    let Some(json) = supplied else {
        return Placements::read(table.optional("objects"), world.catalog, bounds);
    };

    table.excuse(&["objects"]);
    let supplied = Document::parse(
        &format!("object source for {}", zone.unwrap_or_default()),
        json.as_bytes(),
    );
    if let Some(settings) = world.settings {
        supplied.hold_to(&settings.vocabulary);
    }
    let placements = Placements::read(supplied.root(), world.catalog, bounds);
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
