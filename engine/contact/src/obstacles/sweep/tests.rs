use glam::vec2;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;

fn wall(min: [f32; 2], max: [f32; 2]) -> Shape {
    Shape::Box(Rect { min: min.into(), max: max.into() })
}

fn body(position: Vec2) -> Body {
    Body::circle(position, 0.5)
}

fn gap(shape: &Shape, body: Body) -> f32 {
    body.gap(shape).distance
}

fn obstacles(shapes: &[Shape]) -> Obstacles {
    Obstacles::new(shapes.iter().copied()).unwrap()
}

fn walk(shapes: &[Shape], from: Vec2, delta: Vec2, steps: usize) -> Vec2 {
    let obstacles = obstacles(shapes);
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
    let door = obstacles(&[wall([1.0, -1.0], [2.0, 1.0])]);
    let end = Sweep::default().slide(&door, |_| false, body(Vec2::ZERO), vec2(4.0, 0.0));
    assert_near(end, vec2(4.0, 0.0));
}

#[test]
fn the_way_out_of_a_shut_door_is_not_through_its_frame() {
    let door_and_frame = obstacles(&[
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
