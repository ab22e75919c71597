use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_contact::{Profile, Rect};
use zoned_ids::Name;
use zoned_terrain::Waypoint;

use super::{Floor, Walker, has_height};
use crate::Settings;
use crate::catalog::MAX_DELAY_MS;
use crate::reader::geometry::{point, rect};
use crate::reader::{Ids, Table, Value};

const MAX_COUNT: u32 = 100_000;
const MAX_ROUTE_POINTS: usize = 256;

/// The least that a radius shrinks to, so that pawns do not all stand on one point.
const MIN_SHRUNK_RADIUS: f32 = 1.0;

/// Keeps a number of pawns in a zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Spawner {
    /// Unique among the map's spawners.
    pub id: Name,
    /// Its earlier ids, oldest first. It keeps the records that it had under them.
    pub formerly: Vec<Name>,
    /// What it spawns.
    pub kind: Name,
    /// The centre of where they appear.
    pub at: Vec3,
    /// How far from there they appear, and wander.
    pub radius: f32,
    /// How many there are at a time.
    pub count: u32,
    /// How long after one is removed another comes. Without it, none does.
    pub respawn_ms: Option<u64>,
    /// In units a second. Without one, a player's.
    pub speed: Option<f32>,
    /// The tags that they start with.
    pub tags: Vec<Name>,
    /// Without a mask, they are in the zone's world state.
    pub world_states: Option<u32>,
    /// What they do until game code says otherwise.
    pub routine: Routine,
    /// How long they stand at each point of it.
    pub pause_ms: u64,
}

/// What a spawner's pawns do.
#[derive(Clone, Debug, PartialEq)]
pub enum Routine {
    /// Nothing.
    Stand,
    /// Walk from one random point within the radius to the next.
    Wander,
    /// Walk these points in a loop.
    Patrol(Vec<Waypoint>),
}

/// Where a spawner is written, and the area that it was drawn over in an editor.
pub(super) struct Site<'a> {
    place: Value<'a>,
    area: Option<Rect>,
}

impl Spawner {
    pub(super) fn read<'a>(
        value: &Value<'a>,
        ids: &mut Ids,
        settings: Option<&Settings>,
        bounds: Option<Rect>,
    ) -> Option<(Self, Site<'a>)> {
        let mut table = value.table()?;
        let id = table.identify("spawner", ids);
        let kind = table.require("kind", |it| {
            let kind = it.name()?;
            match settings.map(|settings| settings.contact.profile_of(&kind)) {
                Some(Err(fault)) => it.error(format!(
                    "a kind needs a profile in [contact.profiles], or a default_profile: {fault}"
                )),
                _ => Some(kind),
            }
        });
        let formerly = table.formerly();
        let at = table.require("at", point);
        let radius = table.read("radius", |it| it.number(0.0..=MAX_COORDINATE)).unwrap_or(0.0);
        let count = table.read("count", |it| it.integer(1..=MAX_COUNT)).unwrap_or(1);
        let respawn_ms = table.read("respawn_ms", |it| it.integer(0..=MAX_DELAY_MS));
        let pause_ms = table.read("pause_ms", |it| it.integer(0..=MAX_DELAY_MS)).unwrap_or(0);
        let speed = table.read("speed", |it| it.number(0.0..=1000.0));
        let tags = table.each("tags", Value::tag);
        let world_states = table.read("world_states", Value::world_state_mask);
        let area = table.read_imported("drawn_area", rect);
        let routine = routine(&table, radius, bounds)?;
        let (id, kind, at) = (id?, kind?, at?);
        let spawner = Self {
            id,
            formerly,
            kind,
            at,
            radius,
            count,
            respawn_ms,
            speed,
            tags,
            world_states,
            routine,
            pause_ms,
        };
        Some((spawner, Site { place: table.whole().clone(), area }))
    }

    /// Puts the centre, and the points of a route that have a height, on the ground of a 3D level.
    pub(super) fn land(&mut self, site: &Site<'_>, walker: &Walker<'_>) {
        let has_height = site.place.get("at").is_some_and(|it| has_height(&it));
        match walker.land(self.at, has_height) {
            Ok(at) => self.at = at,
            Err(fault) => drop(site.place.error::<()>(format!("\"at\" {fault}"))),
        }
        let Routine::Patrol(route) = &mut self.routine else { return };
        for point in route {
            let landed = match point {
                Waypoint::Exact(at) => walker.land(*at, true).map(|it| *at = it),
                Waypoint::AnyFloor(at) => walker.land(Vec3::new(at.x, 0.0, at.y), false).map(drop),
            };
            if let Err(fault) = landed {
                site.place.error::<()>(format!("a point of the route {fault}"));
            }
        }
    }

    /// A pawn that finds no room elsewhere appears at the centre. So a centre in a wall moves to
    /// the nearest room in the area, and the radius shrinks to keep the pawns near that area.
    pub(super) fn settle(
        &mut self,
        site: &Site<'_>,
        floor: &Floor<'_>,
        body: Option<(Profile, u32)>,
    ) {
        let Some(obstruction) = floor.obstruction_of("a pawn", self.at, body) else { return };
        let circle = Rect::around(self.at.xz(), Vec2::splat(self.radius));
        let is_near = |at: &Vec3| site.area.is_some() || at.distance(self.at) <= self.radius;
        let room = floor.nearest_room(self.at, site.area.unwrap_or(circle), body).filter(is_near);
        let Some(at) = room else {
            let rest = if self.radius > 0.0 { ", and its area has no room either" } else { "" };
            site.place.error::<()>(format!("\"at\" {obstruction}{rest}"));
            return;
        };
        self.radius = (self.radius - at.distance(self.at)).max(self.radius.min(MIN_SHRUNK_RADIUS));
        self.at = at;
    }

    /// The profile of its pawns.
    pub(super) fn profile(&self, settings: &Settings) -> Option<Profile> {
        settings.contact.profile_of(&self.kind).ok()
    }
}

fn routine(table: &Table<'_>, radius: f32, bounds: Option<Rect>) -> Option<Routine> {
    let (behaviour, route) = (table.optional("behaviour"), table.optional("route"));
    let names = ["stand", "wander", "patrol"].map(|it| (it, it));
    let implied = if route.is_some() { "patrol" } else { "stand" };
    match (behaviour.map_or(Some(implied), |it| it.one_of("behaviour", names))?, route) {
        ("patrol", Some(route)) => points(&route, bounds).map(Routine::Patrol),
        ("patrol", None) => table.whole().error("a patrol needs a \"route\""),
        (_, Some(route)) => route.error("only a patrol has a \"route\""),
        ("wander", _) if radius == 0.0 => {
            table.whole().error("wandering needs a \"radius\" above 0")
        }
        ("wander", _) => Some(Routine::Wander),
        _ => Some(Routine::Stand),
    }
}

fn points(route: &Value<'_>, bounds: Option<Rect>) -> Option<Vec<Waypoint>> {
    let items = route.list()?;
    if !(1..=MAX_ROUTE_POINTS).contains(&items.len()) {
        return route.expected(format!("a list of 1 to {MAX_ROUTE_POINTS} points"));
    }
    let inside = |item: &Value<'_>| match point(item)? {
        at if bounds.is_some_and(|it| !it.contains(at.xz())) => {
            item.error("the route leaves the zone's bounds")
        }
        at if item.list()?.len() == 3 => Some(Waypoint::Exact(at)),
        at => Some(Waypoint::AnyFloor(at.xz())),
    };
    items.iter().map(inside).collect::<Vec<_>>().into_iter().collect()
}
