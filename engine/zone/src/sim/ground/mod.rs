//! Keeps the bodies of a 3D level on its ground, and out of its triangles.
//!
//! The contact pass knows only objects and other bodies. Each move that it makes is then made again
//! along the navigation mesh, so no push takes a body through a wall or a floor. A body that is off
//! the mesh is stopped by the triangles themselves, and falls.

mod bodies;
mod flight;
mod reports;

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{BodyId, ContactWorld, Hooks};
use zoned_terrain::{Filter, Navmesh, Place, Probe, Size, Terrain};

pub(super) use self::flight::Flight;
pub(super) use self::reports::ReportQueue;
use super::mover::{HAS_BODY, Mover};
use crate::level::Level;
use crate::records::{Records, Viewpoint};

/// Off the navigation mesh, a body looks for the ground this often along its way, in metres.
const STRIDE: f32 = 0.25;

/// Bounds the work of one such move.
const MAX_STRIDES: u32 = 256;

/// A body that a mesh has appeared around looks this far for free ground, in metres.
const ESCAPE_DISTANCES: [f32; 3] = [4.0, 16.0, 64.0];

/// Nothing falls faster under the server's gravity, in metres a second.
const MAX_FALL_SPEED: f32 = 50.0;

/// How a body stands in a 3D level.
#[derive(Clone, Debug, Default)]
pub(super) struct Foothold {
    /// Where it last was on a navigation mesh. That is void once it has been moved or changed.
    standing: Option<Box<Standing>>,
    /// The parts of the level that it met in the last tick.
    met: Option<Filter>,
    fall_speed: f32,
    is_on_steep_slope: bool,
    pub(super) platform: Platform,
}

#[derive(Clone, Debug)]
struct Standing {
    body: (Size, Filter),
    navmesh: Arc<Navmesh>,
    place: Place,
}

/// How near a body is to a moving object. Only then may it leave the navigation mesh, to board.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Platform {
    #[default]
    None,
    Beside,
    Aboard,
}

/// A 3D level as one body meets it.
pub(super) struct Ground<'a> {
    level: &'a Level,
    terrain: &'a Terrain,
    contact: &'a mut ContactWorld,
    solid: SolidFor<'a>,
    body: (Size, Filter),
}

/// Says which objects are solid from one viewpoint.
#[derive(Clone, Copy)]
struct SolidFor<'a> {
    records: &'a Records,
    viewpoint: Option<Viewpoint>,
}

/// The size of a body, and the parts of the level that it meets.
pub(super) fn body_of(mover: &Mover, contact: &ContactWorld, terrain: &Terrain) -> (Size, Filter) {
    let (limits, stance) = (terrain.limits(), contact.stance(mover.body).expect(HAS_BODY));
    let bare = || Size { radius: stance.body.outer_radius(), height: limits.body_height };
    let size = contact.bodies().profile(mover.body).map_or_else(bare, |it| limits.size_of(it));
    (size, Filter { layers: stance.mask, world_states: mover.world_states })
}

impl Foothold {
    /// The navigation mesh of a body, and its place on that if it has one.
    pub(super) fn navmesh(
        &self,
        at: Vec3,
        body: (Size, Filter),
        terrain: &Terrain,
    ) -> (Arc<Navmesh>, Option<Place>) {
        match &self.standing {
            Some(it) if it.holds(at, body) => (it.navmesh.clone(), Some(it.place)),
            _ => (terrain.navmesh(body.0, body.1), None),
        }
    }

    /// Ends a fall, because the body has been put somewhere.
    pub(super) fn stop_falling(&mut self) {
        self.fall_speed = 0.0;
    }

    pub(super) fn is_falling(&self) -> bool {
        self.fall_speed > 0.0
    }
}

impl Standing {
    fn holds(&self, at: Vec3, body: (Size, Filter)) -> bool {
        self.place.at == at && self.body == body
    }
}

impl<'a> Ground<'a> {
    /// A flat map has none, and neither has a body that is in no world state.
    #[inline]
    pub(super) fn under(
        mover: &Mover,
        viewpoint: Option<Viewpoint>,
        level: &'a Level,
        contact: &'a mut ContactWorld,
        records: &'a Records,
    ) -> Option<Self> {
        let terrain = level.terrain().filter(|_| mover.world_states != 0)?;
        let body = body_of(mover, contact, terrain);
        Some(Self { level, terrain, contact, solid: SolidFor { records, viewpoint }, body })
    }

    /// Finishes a tick in which contact has taken `mover` from `start` to where it is.
    pub(super) fn follow(&mut self, mover: &mut Mover, start: Vec3) {
        if self.escape(mover, start) {
            return;
        }
        self.walk(mover, start);
        if !self.is_on_navmesh(mover, mover.position) {
            self.fall(mover);
        }
    }

    /// Takes back as much of the move from `start` as the ground does not allow.
    pub(super) fn walk(&mut self, mover: &mut Mover, start: Vec3) {
        let wanted = mover.position.xz();
        if wanted == start.xz() {
            return;
        }
        if !self.is_on_navmesh(mover, start) && !mover.foothold.is_falling() {
            // A client's own controller may have left the body nearer to a wall than the mesh goes.
            self.stand(mover, |navmesh| navmesh.nearest(start, self.body.0.radius));
        }
        let Some(mut standing) = mover.foothold.standing.take() else {
            let end = self.walk_freely(mover, start, wanted);
            return self.put(mover, end);
        };
        let end = standing.navmesh.walk(standing.place, wanted);
        // Sliding along a wall may have turned the move into a door.
        let is_allowed = end.at.xz() == wanted || self.is_free_of_objects(mover, start, end.at);
        if is_allowed {
            standing.place = end;
            mover.foothold.is_on_steep_slope = false;
        }
        self.put(mover, if is_allowed { end.at } else { start });
        mover.foothold.standing = Some(standing);
    }

    /// Whether the triangles let a body be lifted or lowered by `rise`.
    pub(super) fn allows_rise(&self, mover: &Mover, rise: f32) -> bool {
        self.probe().can_go_straight(mover.position, mover.position + Vec3::Y * rise)
    }

    /// Moves a body to the nearest free ground if a world state or a layer has put a mesh around it,
    /// and says whether it did.
    fn escape(&mut self, mover: &mut Mover, at: Vec3) -> bool {
        let (size, filter) = self.body;
        if mover.foothold.met.replace(filter).is_none_or(|it| it == filter) || self.probe().fits(at)
        {
            return false;
        }
        let navmesh = self.terrain.navmesh(size, filter);
        let free = ESCAPE_DISTANCES.into_iter().find_map(|distance| {
            let places = navmesh.near(at, distance).into_iter().map(|it| it.at);
            let free = places.filter(|it| self.probe().fits(*it));
            free.min_by(|a, b| a.distance_squared(at).total_cmp(&b.distance_squared(at)))
        });
        free.map(|it| self.put(mover, it)).is_some()
    }

    /// Whether the place that the body last had on a mesh still holds. If not, it is forgotten.
    fn is_on_navmesh(&self, mover: &mut Mover, at: Vec3) -> bool {
        let Foothold { standing, platform, .. } = &mut mover.foothold;
        standing.take_if(|it| !it.holds(at, self.body) || *platform != Platform::None);
        standing.is_some()
    }

    fn stand(&self, mover: &mut Mover, find: impl FnOnce(&Navmesh) -> Option<Place>) {
        if mover.foothold.platform == Platform::None {
            let (body, navmesh) = (self.body, self.terrain.navmesh(self.body.0, self.body.1));
            let place = find(&navmesh);
            mover.foothold.standing = place.map(|place| Standing { body, navmesh, place }.into());
        }
    }

    /// Where a body gets that is off the navigation mesh. It stops at the first triangle.
    fn walk_freely(&self, mover: &Mover, start: Vec3, wanted: Vec2) -> Vec3 {
        let probe = self.probe();
        let is_held_up = mover.foothold.is_falling() || mover.foothold.platform == Platform::Aboard;
        let depth = if is_held_up { 0.0 } else { probe.step_height() };
        let (strides, mut at) = ((start.xz().distance(wanted) / STRIDE).ceil(), start);
        for number in 1..=MAX_STRIDES.min(strides as u32) {
            let level = at.with_xz(start.xz().lerp(wanted, number as f32 / strides));
            let ground = probe.support(level, depth).filter(|it| it.is_walkable);
            let next = ground.map_or(level, |it| level.with_y(it.y));
            if !probe.can_go_straight(at, next) {
                break;
            }
            at = next;
        }
        at
    }

    /// Lets gravity work on a body for one tick.
    fn fall(&mut self, mover: &mut Mover) {
        let (seconds, at) = (self.level.tick_seconds(), mover.position);
        let gravity = self.level.settings().reports.gravity;
        let speed = (mover.foothold.fall_speed + gravity * seconds).min(MAX_FALL_SPEED);
        let most = if mover.foothold.platform == Platform::Aboard { 0.0 } else { speed * seconds };
        let depth = -self.headroom(mover, -most);
        let support = self.probe().support(at, depth + SKIN);
        let y = match support {
            Some(it) if it.is_walkable => it.y,
            Some(it) => it.y.min(at.y),
            None => at.y - depth,
        };
        let is_falling = support.is_none() && depth == most && most > 0.0;
        mover.foothold.fall_speed = if is_falling { speed } else { 0.0 };
        mover.foothold.is_on_steep_slope = support.is_some_and(|it| !it.is_walkable);
        if support.is_some() {
            self.stand(mover, |navmesh| navmesh.locate(at.with_y(y)));
        }
        let place = mover.foothold.standing.as_ref().map(|it| it.place.at);
        self.put(mover, place.unwrap_or(at.with_y(y)));
    }

    /// Whether no solid object lies between two places. The body must be put somewhere afterwards.
    fn is_free_of_objects(&mut self, mover: &Mover, from: Vec3, to: Vec3) -> bool {
        let way = (to - from).xz();
        self.contact.bodies_mut().teleport(mover.body, from, mover.yaw).expect(HAS_BODY);
        self.contact.slide(mover.body, way, &mut self.solid).is_ok_and(|it| it.distance(way) < SKIN)
    }

    /// How much of `rise`, which is negative for a fall, the solid objects allow.
    fn headroom(&self, mover: &Mover, rise: f32) -> f32 {
        let stance = self.contact.stance(mover.body).expect(HAS_BODY);
        self.contact.obstacles().headroom(&stance, rise, |it| self.solid.is_solid(mover.body, it))
    }

    fn put(&mut self, mover: &mut Mover, at: Vec3) {
        let bodies = self.contact.bodies_mut();
        let placed = if bodies.position(mover.body).map(Vec3Swizzles::xz) == Some(at.xz()) {
            bodies.set_y(mover.body, at.y)
        } else {
            bodies.teleport(mover.body, at, mover.yaw)
        };
        placed.expect(HAS_BODY);
        mover.position = at;
    }

    fn probe(&self) -> Probe<'a> {
        self.terrain.probe(self.body.0, self.body.1)
    }
}

impl Hooks for SolidFor<'_> {
    fn is_solid(&self, _: BodyId, obstacle: usize) -> bool {
        self.records.is_solid(self.viewpoint, obstacle)
    }
}
