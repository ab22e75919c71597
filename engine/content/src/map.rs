//! A zone file.

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Rect, Shape};
use zoned_objects::Name;

use crate::geometry::{footprint, point, rect};
use crate::reader::{Document, Ids, Value};
use crate::unknown;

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
    /// The ways to other zones.
    pub portals: Vec<Portal>,
}

/// An object in a map.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// Unique in the map. Records are stored under it.
    pub id: Name,
    /// The id of its definition.
    pub definition: Name,
    /// Its centre.
    pub at: Vec3,
    /// The ground that it covers.
    pub footprint: Shape,
}

/// A way to another zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// Unique among the map's portals.
    pub id: Name,
    /// The ground that it covers.
    pub footprint: Shape,
    /// The id of the destination's map.
    pub to: Name,
    /// Where a player arrives, if not at the destination's spawn.
    pub arrive: Option<Vec3>,
}

/// What zone files say of each other, to be checked once all are read.
#[derive(Default)]
pub(crate) struct References<'a> {
    pub(crate) zone_ids: Ids,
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

    /// Placements are checked against `definitions` only if the catalog could be read.
    pub(crate) fn read<'a>(
        document: &'a Document,
        definitions: Option<&Ids>,
        player_radius: f32,
        references: &mut References<'a>,
    ) -> Option<Self> {
        let mut table = document.root()?.table()?;
        let id = table.identify("zone", &mut references.zone_ids);
        if id.as_ref().is_some_and(|id| id.contains(':')) {
            table.read::<()>("id", |it| {
                it.error("a zone's id cannot contain \":\", which marks instances")
            });
        }
        let template = table.read("template", Value::boolean).unwrap_or(false);
        let bounds = table.require("bounds", rect);
        let spawn = table.require("spawn", point);
        let walls = table.each("walls", rect);
        let (mut object_ids, mut portal_ids) = (Ids::default(), Ids::default());
        let objects =
            table.each_apart("objects", |it| placement(it, &mut object_ids, definitions, bounds));
        let portals = table.each_apart("portals", |it| portal(it, &mut portal_ids, references));

        let map =
            Self { id: id?, template, bounds: bounds?, spawn: spawn?, walls, objects, portals };
        if let Some(obstruction) = map.obstruction(map.spawn, player_radius) {
            table.read::<()>("spawn", |it| it.error(format!("\"spawn\" {obstruction}")));
        }
        Some(map)
    }
}

fn placement(
    value: &Value<'_>,
    ids: &mut Ids,
    definitions: Option<&Ids>,
    bounds: Option<Rect>,
) -> Option<Placement> {
    let mut table = value.table()?;
    let id = table.identify("object", ids);
    let definition = table.require("definition", |value| match (value.name()?, definitions) {
        (name, Some(known)) if !known.contains(&name) => {
            value.error(unknown("definition", &name, known.names()))
        }
        (name, _) => Some(name),
    });
    let (at, footprint) = footprint(&table)?;
    if bounds.is_some_and(|bounds| !bounds.contains(at.xz())) {
        table.whole().warn("lies outside the zone's bounds");
    }
    Some(Placement { id: id?, definition: definition?, at, footprint })
}

fn portal<'a>(value: &Value<'a>, ids: &mut Ids, references: &mut References<'a>) -> Option<Portal> {
    let mut table = value.table()?;
    let id = table.identify("portal", ids);
    let to = table.require("to", |it| Some((it.clone(), it.name()?)));
    let arrival = table.read("arrive", |it| Some((it.clone(), point(it)?)));
    let footprint = footprint(&table);

    let (destination, to) = to?;
    let arrive = arrival.as_ref().map(|(_, at)| *at);
    references.portals.push((destination, arrival));
    Some(Portal { id: id?, footprint: footprint?.1, to, arrive })
}
