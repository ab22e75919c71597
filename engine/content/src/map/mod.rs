//! A zone file.

mod link;
mod placement;
mod portal;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Rect, Shape};
use zoned_objects::Name;

pub use self::link::Link;
pub use self::placement::Placement;
use self::placement::Placements;
pub use self::portal::Portal;
use crate::ObjectSource;
use crate::catalog::Catalog;
use crate::geometry::{point, rect};
use crate::reader::{Document, Ids, Table, Value};

/// A zone as authored.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The zone's name, or the prefix of its instances' names.
    pub id: Name,
    /// Whether it runs only as instances.
    pub template: bool,
    /// The zone's edge, which is solid.
    pub bounds: Rect,
    /// Where a player starts.
    pub spawn: Vec3,
    /// Solid for everyone.
    pub walls: Vec<Rect>,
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
    pub(crate) player_radius: f32,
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
    /// Whether a body of `radius` fits at `at`, clear of walls and bounds.
    pub fn has_room(&self, at: Vec3, radius: f32) -> bool {
        self.obstruction(at, radius).is_none()
    }

    /// What is in the way of a body of `radius` at `at`, in words that follow the point.
    pub(crate) fn obstruction(&self, at: Vec3, radius: f32) -> Option<String> {
        let clearance = radius - 2.0 * SKIN;
        if !self.bounds.grown(-clearance).contains(at.xz()) {
            let Rect { min, max } = self.bounds;
            return Some(format!("leaves no room for a player inside the bounds {min} to {max}"));
        }
        let blocks = |wall: &&Rect| Shape::Box(**wall).separation(at.xz()).distance < clearance;
        let Rect { min, max } = self.walls.iter().find(blocks)?;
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
        let bounds = table.require("bounds", rect);
        let spawn = table.require("spawn", point);
        let walls =
            table.each("walls", |it| rect(it).inspect(|wall| warn_if_outside(it, *wall, bounds)));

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
            bounds: bounds?,
            spawn: spawn?,
            walls,
            objects,
            links,
            portals,
        };
        if let Some(obstruction) = map.obstruction(map.spawn, world.player_radius) {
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
