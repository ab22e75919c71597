use glam::Vec2;

use crate::tolerances::{PARALLEL, SKIN, TOUCHING, TRAPPED_DEPTH};
use crate::{Body, Obstacles, Rect, Shape};

/// How many surfaces one move may slide along. What remains after that is dropped.
const MAX_SLIDES: usize = 4;

/// A head-on approach converges in one step, and a graze halves its error with each.
const MAX_APPROACH_STEPS: usize = 24;

/// Each step out of an obstacle is as long as the body is deep in it, so few are needed.
const MAX_EXIT_STEPS: usize = 128;

const COMPASS: [Vec2; 4] = [Vec2::NEG_X, Vec2::X, Vec2::NEG_Y, Vec2::Y];

/// Enough to back out of a corner.
const MAX_NUDGES: usize = 4;

/// Moves bodies among obstacles, never through one.
///
/// Each call takes `solid`, which says whether an obstacle stops this body: a door can be open
/// for one player and shut for the next.
#[derive(Debug, Default)]
pub struct Sweep {
    stack: Vec<usize>,
    /// Each shape with the index of its obstacle.
    nearby: Vec<(usize, Shape)>,
    trapping: Vec<usize>,
}

struct Hit {
    fraction: f32,
    distance: f32,
    normal: Vec2,
}

impl Sweep {
    /// Where `body` ends when it tries to move by `delta` and slides along what it meets.
    pub fn slide(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        body: Body,
        delta: Vec2,
    ) -> Vec2 {
        slide_among(self.gather(obstacles, solid, body, delta.length()), body, delta)
    }

    /// If something turned solid around `body`, the shortest move that frees it without crossing
    /// any other obstacle.
    pub fn way_out(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        body: Body,
    ) -> Option<Vec2> {
        self.gather(obstacles, &solid, body, 0.0);
        self.trapping.clear();
        let (mut first, mut sum) = (None, Vec2::ZERO);
        for (index, shape) in &self.nearby {
            let gap = body.gap(shape);
            if gap.distance < -TRAPPED_DEPTH {
                self.trapping.push(*index);
                first.get_or_insert(gap.normal);
                sum -= gap.normal * gap.distance;
            }
        }
        let first = first?;
        let (side, blend) = (first.perp(), sum.normalize_or(first));
        let mut best = None::<Vec2>;
        for direction in [first, blend, side, -side, -first].into_iter().chain(COMPASS) {
            let limit = best.map_or(f32::MAX, Vec2::length);
            let Some(exit) = self.exit(obstacles, body, direction, limit) else { continue };
            self.gather(obstacles, &solid, body, exit.length());
            let mut others = self.nearby.iter().filter(|(index, _)| !self.trapping.contains(index));
            if others.all(|(_, shape)| approach(shape, body, exit, -TRAPPED_DEPTH).is_none()) {
                best = Some(exit);
            }
        }
        best
    }

    /// Where `body`, which has turned a little, stands clear of the obstacles, if that is close by.
    pub(crate) fn make_room(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        mut body: Body,
        limit: f32,
    ) -> Option<Vec2> {
        let start = body.position;
        self.gather(obstacles, &solid, body, limit);
        for _ in 0..=MAX_NUDGES {
            let gaps = self.nearby.iter().map(|(_, shape)| body.gap(shape));
            match gaps.min_by(|a, b| a.distance.total_cmp(&b.distance)) {
                Some(gap) if gap.distance < -SKIN => body.position -= gap.normal * gap.distance,
                _ => return (body.position.distance(start) <= limit).then_some(body.position),
            }
        }
        None
    }

    /// The move along `direction` that leaves the trapping obstacles, if it is below `limit`.
    fn exit(
        &mut self,
        obstacles: &Obstacles,
        body: Body,
        direction: Vec2,
        limit: f32,
    ) -> Option<Vec2> {
        let mut distance = 0.0;
        for _ in 0..MAX_EXIT_STEPS {
            let there = body.moved(direction * distance);
            let area = Rect::around(there.position, Vec2::splat(there.outer_radius()));
            let depth = (obstacles.within(area, &mut self.stack))
                .filter(|(index, _)| self.trapping.contains(index))
                .fold(0f32, |depth, (_, shape)| depth.max(-there.gap(shape).distance));
            if depth <= TOUCHING {
                return Some(direction * distance);
            }
            distance += depth.max(SKIN);
            if distance >= limit {
                break;
            }
        }
        None
    }

    /// The solid shapes that `body` may meet within `travel`.
    fn gather(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        body: Body,
        travel: f32,
    ) -> &[(usize, Shape)] {
        let area = Rect::around(body.position, Vec2::splat(body.outer_radius() + travel));
        let found = obstacles.within(area, &mut self.stack);
        self.nearby.clear();
        self.nearby
            .extend(found.filter(|(index, _)| solid(*index)).map(|(index, it)| (index, *it)));
        &self.nearby
    }
}

impl Body {
    /// Whether `shape` would stop or deflect a move by `delta`. Moving out of it is free.
    pub fn runs_into(self, shape: &Shape, delta: Vec2) -> bool {
        approach(shape, self, delta, -SKIN).is_some()
    }
}

/// [`Sweep::slide`] among `shapes`, which must include all that the move can reach.
pub(crate) fn slide_among(shapes: &[(usize, Shape)], mut body: Body, delta: Vec2) -> Vec2 {
    let mut rest = delta;
    for _ in 0..MAX_SLIDES {
        let Some(hit) = first_hit(shapes, body, rest) else {
            return body.position + rest;
        };
        body.position += rest * hit.fraction;
        rest = (rest * (1.0 - hit.fraction)).reject_from_normalized(hit.normal);
        if rest.dot(delta) <= 0.0 {
            break;
        }
    }
    body.position
}

/// Of two surfaces hit at once the nearer counts, so a wall's face wins over the corner of
/// its neighbour.
fn first_hit(shapes: &[(usize, Shape)], body: Body, delta: Vec2) -> Option<Hit> {
    let hits = shapes.iter().filter_map(|(_, shape)| {
        approach(shape, body, delta, -SKIN)?;
        let fraction = approach(shape, body, delta, 0.0).unwrap_or(0.0);
        let touch = body.moved(delta * fraction).gap(shape);
        Some(Hit { fraction, distance: touch.distance, normal: touch.normal })
    });
    hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction).then(a.distance.total_cmp(&b.distance)))
}

/// The fraction of `delta` at which the gap to `shape` has closed to `limit`, if it does.
///
/// Along a line, the distance to a convex shape is a convex function. Newton's method therefore
/// never steps past the answer, and a body that has stopped closing in never starts again.
fn approach(shape: &Shape, body: Body, delta: Vec2, limit: f32) -> Option<f32> {
    let parallel = PARALLEL * delta.length();
    let mut fraction = 0.0;
    for _ in 0..MAX_APPROACH_STEPS {
        let separation = body.moved(delta * fraction).gap(shape);
        let closing = -separation.normal.dot(delta);
        if closing <= parallel {
            return None;
        }
        let excess = separation.distance - limit;
        if excess <= TOUCHING {
            break;
        }
        fraction += excess / closing;
        if fraction >= 1.0 {
            return None;
        }
    }
    Some(fraction)
}

#[cfg(test)]
mod tests;
