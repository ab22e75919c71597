use glam::Vec2;

use crate::tolerances::{PARALLEL, SKIN, TOUCHING, TRAPPED_DEPTH};
use crate::{Body, Obstacles, Rect, Shape};

/// How many surfaces one move may slide along. What remains after that is dropped.
const MAX_SLIDES: usize = 4;

/// A head-on approach converges in one step, and a graze halves its error with each.
const MAX_APPROACH_STEPS: usize = 24;

/// Moves bodies among obstacles, never through one.
///
/// Each call takes `solid`, which says whether an obstacle stops this body: a door can be open
/// for one player and shut for the next.
#[derive(Debug, Default)]
pub struct Sweep {
    stack: Vec<usize>,
    nearby: Vec<Shape>,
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
        mut body: Body,
        delta: Vec2,
    ) -> Vec2 {
        self.gather(obstacles, &solid, body, delta.length());
        let mut rest = delta;
        for _ in 0..MAX_SLIDES {
            let Some(hit) = self.first_hit(body, rest) else {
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

    /// If something turned solid around `body`, the shortest move that frees it without crossing
    /// any other obstacle.
    pub fn way_out(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        body: Body,
    ) -> Option<Vec2> {
        let traps = |shape: &Shape| gap(shape, body) < -TRAPPED_DEPTH;
        self.gather(obstacles, &solid, body, 0.0);
        let mut around = self.nearby.iter().copied().filter(traps);
        let first = around.next()?;
        let Rect { min, max } = around
            .map(|shape| shape.bounds())
            .fold(first.bounds(), |a, b| Rect { min: a.min.min(b.min), max: a.max.max(b.max) })
            .grown(body.radius);

        let at = body.position;
        let nearest = at - first.separation(at).normal * gap(&first, body);
        let exits =
            [nearest, at.with_x(min.x), at.with_x(max.x), at.with_y(min.y), at.with_y(max.y)];
        self.gather(obstacles, &solid, body, min.distance(max));
        let is_free = |exit: &Vec2| {
            self.nearby.iter().all(|shape| {
                if traps(shape) {
                    gap(shape, Body { position: *exit, ..body }) > -SKIN
                } else {
                    approach(shape, body, *exit - at, -TRAPPED_DEPTH).is_none()
                }
            })
        };
        let moves = exits.into_iter().filter(is_free).map(|exit| exit - at);
        moves.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }

    fn gather(
        &mut self,
        obstacles: &Obstacles,
        solid: impl Fn(usize) -> bool,
        body: Body,
        travel: f32,
    ) {
        let area = Rect::around(body.position, Vec2::splat(body.radius + travel));
        let found = obstacles.within(area, &mut self.stack);
        self.nearby.clear();
        self.nearby.extend(found.filter(|(index, _)| solid(*index)).map(|(_, shape)| *shape));
    }

    /// Of two surfaces hit at once the nearer counts, so a wall's face wins over the corner of
    /// its neighbour.
    fn first_hit(&self, body: Body, delta: Vec2) -> Option<Hit> {
        let hits = self.nearby.iter().filter_map(|shape| {
            approach(shape, body, delta, -SKIN)?;
            let fraction = approach(shape, body, delta, 0.0).unwrap_or(0.0);
            let touch = shape.separation(body.position + delta * fraction);
            Some(Hit { fraction, distance: touch.distance, normal: touch.normal })
        });
        hits.min_by(|a, b| {
            a.fraction.total_cmp(&b.fraction).then(a.distance.total_cmp(&b.distance))
        })
    }
}

fn gap(shape: &Shape, body: Body) -> f32 {
    shape.separation(body.position).distance - body.radius
}

/// The fraction of `delta` at which the gap to `shape` has closed to `limit`, if it does.
///
/// Along a line, the distance to a convex shape is a convex function. Newton's method therefore
/// never steps past the answer, and a body that has stopped closing in never starts again.
fn approach(shape: &Shape, body: Body, delta: Vec2, limit: f32) -> Option<f32> {
    let parallel = PARALLEL * delta.length();
    let mut fraction = 0.0;
    for _ in 0..MAX_APPROACH_STEPS {
        let separation = shape.separation(body.position + delta * fraction);
        let closing = -separation.normal.dot(delta);
        if closing <= parallel {
            return None;
        }
        let excess = separation.distance - body.radius - limit;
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
mod tests {
    use glam::vec2;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn wall(min: [f32; 2], max: [f32; 2]) -> Shape {
        Shape::Box(Rect { min: min.into(), max: max.into() })
    }

    fn body(position: Vec2) -> Body {
        Body { position, radius: 0.5 }
    }

    fn walk(shapes: &[Shape], from: Vec2, delta: Vec2, steps: usize) -> Vec2 {
        let obstacles = Obstacles::new(shapes.to_vec());
        let mut sweep = Sweep::default();
        (0..steps).fold(from, |at, _| sweep.slide(&obstacles, |_| true, body(at), delta))
    }

    #[track_caller]
    fn assert_near(found: Vec2, expected: Vec2) {
        assert!(found.abs_diff_eq(expected, 0.002), "{found} is not {expected}");
    }

    #[test]
    fn a_thin_wall_stops_a_move_of_any_length() {
        let walls = [wall([5.0, -9.0], [5.01, 9.0])];
        assert_near(walk(&walls, Vec2::ZERO, vec2(1000.0, 0.0), 1), vec2(4.5, 0.0));
    }

    #[test]
    fn a_body_slides_along_tiles_without_catching_on_their_seams() {
        let tiles: Vec<_> = (0..40).map(|x| wall([x as f32, 0.0], [x as f32 + 1.0, 1.0])).collect();
        assert_near(walk(&tiles, vec2(0.5, 1.5), vec2(0.3, -0.3), 100), vec2(30.5, 1.5));
    }

    #[test]
    fn a_body_fits_a_corridor_of_its_own_width() {
        let walls = [wall([1.0, 0.5], [9.0, 2.0]), wall([1.0, -2.0], [9.0, -0.5])];
        assert_near(walk(&walls, Vec2::ZERO, vec2(0.25, 0.0), 40), vec2(10.0, 0.0));
    }

    #[test]
    fn a_body_comes_to_rest_in_a_corner() {
        let room = Rect { min: Vec2::ZERO, max: vec2(4.0, 4.0) }.enclosure();
        assert_near(walk(&room, vec2(2.0, 1.0), vec2(0.3, 0.2), 50), vec2(3.5, 3.5));
    }

    #[test]
    fn an_obstacle_that_is_not_solid_lets_a_body_through() {
        let door = Obstacles::new(vec![wall([1.0, -1.0], [2.0, 1.0])]);
        let end = Sweep::default().slide(&door, |_| false, body(Vec2::ZERO), vec2(4.0, 0.0));
        assert_near(end, vec2(4.0, 0.0));
    }

    #[test]
    fn the_way_out_of_a_shut_door_is_not_through_its_frame() {
        let door_and_frame = Obstacles::new(vec![
            wall([0.0, 0.0], [3.0, 2.0]),
            wall([0.0, -5.0], [3.0, 0.0]),
            wall([0.0, 2.0], [3.0, 7.0]),
        ]);
        let way_out = |at| Sweep::default().way_out(&door_and_frame, |_| true, body(at));
        assert_eq!(way_out(vec2(1.75, 0.5)), Some(vec2(1.75, 0.0)));
        assert_eq!(way_out(vec2(3.5, 0.5)), None);
    }

    fn point(range: f32) -> impl Strategy<Value = Vec2> {
        (-range..range, -range..range).prop_map(Vec2::from)
    }

    fn shape() -> impl Strategy<Value = Shape> {
        prop_oneof![
            (point(8.0), point(3.0))
                .prop_map(|(centre, half)| Shape::Box(Rect::around(centre, half.abs()))),
            (point(8.0), 0.1f32..2.0).prop_map(|(centre, radius)| Shape::Circle { centre, radius }),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_body_enters_an_obstacle_or_leaves_the_room(
            mut shapes in vec(shape(), 0..12),
            moves in vec(prop_oneof![point(0.3), point(30.0)], 1..60),
        ) {
            let room = Rect::around(Vec2::ZERO, Vec2::splat(8.0));
            shapes.retain(|shape| gap(shape, body(Vec2::ZERO)) > 0.0);
            shapes.extend(room.enclosure());
            let mut at = Vec2::ZERO;
            for delta in moves {
                at = walk(&shapes, at, delta, 3);
                prop_assert!(room.contains(at));
                for shape in &shapes {
                    prop_assert!(gap(shape, body(at)) > -TRAPPED_DEPTH, "{at} is in {shape:?}");
                }
            }
        }
    }
}
