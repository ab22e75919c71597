use glam::{Vec3, Vec3Swizzles};

use crate::bodies::check_position;
use crate::geometry::Prism;
use crate::tolerances::{MAX_COORDINATE, SKIN};
use crate::{ALL, BodyId, ContactWorld, Error, Heights, Presence, Rect, Shape};

/// A cast looks this far at a time, in world units, so that a near hit spares it the rest.
const LEG: f32 = 16.0;

/// No two points in range are farther apart.
const MAX_CAST: f32 = 4.0 * MAX_COORDINATE;

/// What a query sees. By default, every obstacle and every body with a profile.
#[derive(Clone, Copy)]
pub struct QueryFilter<'a> {
    /// The mask of the layers seen. The layer matrix has no say.
    pub layers: u32,
    /// The mask of the world states seen.
    pub world_states: u32,
    /// Bodies that are not seen, such as the one that shoots.
    pub ignore: [Option<BodyId>; 2],
    /// Whether an obstacle is seen.
    pub is_solid: &'a dyn Fn(usize) -> bool,
}

impl Default for QueryFilter<'_> {
    fn default() -> Self {
        Self { layers: ALL, world_states: ALL, ignore: [None; 2], is_solid: &|_| true }
    }
}

/// What a query found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A body.
    Body(BodyId),
    /// The obstacle with this index.
    Obstacle(usize),
}

/// The first thing in the way of a cast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// What was hit.
    pub target: Target,
    /// How far the cast went. It is 0 for one that starts inside.
    pub distance: f32,
    /// Where the surface was touched.
    pub point: Vec3,
    /// The unit normal of the surface there.
    pub normal: Vec3,
}

/// Queries see each footprint extruded over its height interval.
impl ContactWorld {
    /// The first thing on a ray. `direction` may have any length but 0, and `max_distance` may be
    /// infinite.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter<'_>,
    ) -> Result<Option<Hit>, Error> {
        self.sphere_cast(origin, 0.0, direction, max_distance, filter)
    }

    /// The first thing that a sphere touches as its centre follows a ray.
    pub fn sphere_cast(
        &self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        max_distance: f32,
        filter: &QueryFilter<'_>,
    ) -> Result<Option<Hit>, Error> {
        check_sphere(origin, radius)?;
        Error::check("the length of a direction", direction.length(), 1e-9, 1e9)?;
        Error::check("a distance", max_distance, 0.0, f32::INFINITY)?;
        let (direction, limit) = (direction.normalize(), max_distance.min(MAX_CAST));

        let (mut best, mut from) = (None::<Hit>, 0.0);
        loop {
            // Legs grow, so that a ray into the void takes few.
            let to = limit.min(from + (LEG + radius).max(from / 4.0));
            let [a, b] = [from, to].map(|distance| (origin + direction * distance).xz());
            let area = Rect { min: a.min(b), max: a.max(b) }.grown(radius + SKIN);
            self.visit(area, filter, |target, prism| {
                let limit = best.map_or(limit, |hit| hit.distance);
                if let Some((distance, normal)) = prism.cast(origin, radius, direction, limit)
                    && best.is_none_or(|hit| (distance, target) < (hit.distance, hit.target))
                {
                    let point = origin + direction * distance - normal * radius;
                    best = Some(Hit { target, distance, point, normal });
                }
            });
            if to >= best.map_or(limit, |hit| hit.distance) {
                return Ok(best);
            }
            from = to;
        }
    }

    /// Replaces `found` with all that a sphere touches: bodies, then obstacles, each in order.
    pub fn overlap_sphere(
        &self,
        centre: Vec3,
        radius: f32,
        filter: &QueryFilter<'_>,
        found: &mut Vec<Target>,
    ) -> Result<(), Error> {
        check_sphere(centre, radius)?;
        let area = Shape::Circle { centre: centre.xz(), radius }.bounds();
        self.collect(area, filter, found, |prism| prism.separation(centre).0 <= radius);
        Ok(())
    }

    /// As [`ContactWorld::overlap_sphere`], for `shape` extruded over `heights`.
    pub fn overlap_shape(
        &self,
        shape: &Shape,
        heights: Heights,
        filter: &QueryFilter<'_>,
        found: &mut Vec<Target>,
    ) -> Result<(), Error> {
        shape.validate()?;
        self.collect(shape.bounds(), filter, found, |prism| {
            prism.heights.meets(heights) && prism.shape.separation_of(shape).distance <= 0.0
        });
        Ok(())
    }

    fn collect(
        &self,
        area: Rect,
        filter: &QueryFilter<'_>,
        found: &mut Vec<Target>,
        touches: impl Fn(&Prism) -> bool,
    ) {
        found.clear();
        self.visit(area, filter, |target, prism| found.extend(touches(&prism).then_some(target)));
        found.sort_unstable();
        found.dedup();
    }

    fn visit(&self, area: Rect, filter: &QueryFilter<'_>, mut visit: impl FnMut(Target, Prism)) {
        let is_seen = |it: &Presence| {
            it.layer.bit() & filter.layers != 0 && it.world_states & filter.world_states != 0
        };
        // Taken and not borrowed, because `is_solid` may run a query of its own.
        let mut lookup = self.bodies().lookup.take();
        for slot in lookup.near(&self.bodies().slots, area) {
            let presence = slot.presence();
            if is_seen(&presence) && !filter.ignore.contains(&Some(slot.id)) {
                let shape = slot.shape_at(slot.position);
                visit(Target::Body(slot.id), Prism { shape, heights: presence.heights });
            }
        }
        for (index, &shape) in self.obstacles().within(area, &mut lookup.stack) {
            let presence = &self.obstacles().presences()[index];
            if is_seen(presence) && (filter.is_solid)(index) {
                visit(Target::Obstacle(index), Prism { shape, heights: presence.heights });
            }
        }
        self.bodies().lookup.replace(lookup);
    }
}

fn check_sphere(centre: Vec3, radius: f32) -> Result<(), Error> {
    check_position(centre)?;
    Error::check("a radius", radius, 0.0, MAX_CAST)
}
