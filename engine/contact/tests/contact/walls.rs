use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, vec2, vec3};
use proptest::{collection::vec, prelude::*};
use zoned_contact::*;

use crate::stage::*;

/// Pieces whose tops lie flush along Z = 0, from X = -20 to 20.
fn floors() -> [Vec<Shape>; 3] {
    let xs = || (-20..20).map(|x| x as f32);
    let teeth = xs().rev().map(|x| vec2(x + 1.0, -1.0 - x.rem_euclid(2.0)));
    let outline: Vec<_> = xs().chain([20.0]).map(|x| vec2(x, 0.0)).chain(teeth).collect();
    [
        xs().map(|x| wall([x, -1.0], [x + 1.0, 0.0])).collect(),
        xs().map(|x| Shape::rotated_box(vec2(x + 0.5, -0.5), Vec2::splat(0.5), x * FRAC_PI_2))
            .collect(),
        Shape::polygon(&outline).unwrap(),
    ]
}

#[test]
fn no_footprint_catches_on_a_seam() {
    for floor in floors() {
        for (profile, wish) in [ball(), block(0.5, 0.5)].into_iter().flat_map(|profile| {
            [vec2(0.25, -0.25), vec2(0.1, -0.3), vec2(-0.3, -0.01)].map(|wish| (profile, wish))
        }) {
            let mut stage = Stage::with_walls([floor.clone()], Options::default());
            let id = stage.add(vec2(0.0, 0.5), profile);
            stage.run(50, &[(id, wish)]);
            assert!(stage.at(id).abs_diff_eq(vec2(wish.x * 50.0, 0.5), 0.05), "{}", stage.at(id));
        }
    }
}

#[test]
fn a_shoved_body_does_not_catch_on_a_seam() {
    for floor in floors() {
        for profile in [ball(), block(0.5, 0.5)] {
            let mut stage = Stage::with_walls([floor.clone()], Options::default());
            let pusher = stage.add(vec2(-1.0, 0.5), block(0.5, 0.5));
            let shoved = stage.add(vec2(0.0, 0.5), profile);
            stage.run(50, &[(pusher, vec2(0.26, -0.1)), (shoved, vec2(0.0, -0.1))]);
            assert!(stage.at(shoved).abs_diff_eq(vec2(6.5, 0.5), 0.05), "{}", stage.at(shoved));
        }
    }
}

#[test]
fn a_shoved_body_enters_a_corridor_of_its_own_width() {
    for profile in [ball(), block(0.5, 0.5)] {
        for start in [0.0, 0.04, 0.11] {
            let sides = [wall([1.0, -2.0], [9.0, -0.5]), wall([1.0, 0.5], [9.0, 2.0])];
            let mut stage = Stage::with_walls(sides, Options::default());
            let pusher = stage.add(vec2(start - 1.0, 0.0), block(0.5, 0.5));
            let shoved = stage.add(vec2(start, 0.0), profile);
            stage.run(30, &[(pusher, vec2(0.3, 0.0))]);
            assert_near(stage.at(shoved).x, start + 4.5);
        }
    }
}

#[test]
fn a_crowd_pressed_into_a_seam_through_a_stall_stays_on_its_side() {
    let [tiles, ..] = floors();
    let mut stage = Stage::with_walls(tiles, Options::default());
    let place = |index: usize| vec2((index % 6) as f32 - 2.5, (index / 6) as f32 + 0.5);
    let ids: Vec<_> = (0..36).map(|index| stage.add(place(index), ball())).collect();
    let slider = stage.add(vec2(8.0, 0.5), ball());
    for tick in 0..20 {
        let seconds = if tick == 10 { 0.5 } else { TICK };
        for &id in &ids {
            let velocity = (vec2(0.0, -3.0) - stage.at(id)).normalize() * 6.0;
            stage.bodies().wish(id, velocity * seconds).unwrap();
        }
        stage.bodies().wish(slider, vec2(4.0, -4.0) * seconds).unwrap();
        stage.world.step(seconds, &mut ());
        assert!(ids.iter().all(|&id| stage.at(id).y > 0.49));
    }
    assert_near(stage.at(slider).x, 8.0 + 4.0 * (19.0 * TICK + 0.5));
}

#[test]
fn a_door_shut_on_a_body_eases_it_out_and_not_into_the_frame() {
    let outline = [vec2(0.0, 0.0), vec2(3.0, 0.0), vec2(3.0, 2.0), vec2(0.0, 2.0)];
    for door in [vec![wall([0.0, 0.0], [3.0, 2.0])], Shape::polygon(&outline).unwrap()] {
        for profile in [ball(), block(0.5, 0.5)] {
            let frame = vec![wall([0.0, -5.0], [3.0, 0.0]), wall([0.0, 2.0], [3.0, 7.0])];
            let mut stage = Stage::with_walls([door.clone(), frame], Options::default());
            let id = stage.add(vec2(1.75, 0.5), profile);
            for _ in 0..10 {
                let before = stage.at(id);
                stage.run(1, &[]);
                assert!(stage.at(id).distance(before) < 0.31 && stage.at(id).y > 0.49);
            }
            assert_near(stage.at(id).x, 3.5);
        }
    }
}

#[test]
fn a_box_backs_off_to_turn_and_stops_turning_in_a_corridor() {
    let sides = [wall([-9.0, -1.0], [9.0, -0.6]), wall([-9.0, 0.6], [9.0, 1.0])];
    for (walls, turns) in [(&sides[..1], true), (&sides[..], false)] {
        let mut stage = Stage::with_walls(walls.to_vec(), Options::default());
        let id = stage.add(Vec2::ZERO, block(2.0, 0.5));
        stage.bodies().face(id, FRAC_PI_2).unwrap();
        stage.run(1, &[]);
        assert_eq!(stage.bodies().yaw(id) == Some(FRAC_PI_2), turns);
        assert!((stage.at(id).y - if turns { 1.4 } else { 0.0 }).abs() < 0.1);
    }
}

#[test]
fn a_concave_polygon_has_room_in_its_notch() {
    let outline = [[0, 0], [6, 0], [6, 6], [4, 6], [4, 2], [2, 2], [2, 6], [0, 6]];
    let cup = Shape::polygon(&outline.map(|[x, z]| vec2(x as f32, z as f32))).unwrap();
    let mut stage = Stage::with_walls([cup], Options::default());
    let id = stage.add(vec2(3.0, 9.0), ball());
    assert_near(stage.world.slide(id, vec2(0.0, -20.0), &mut ()).unwrap().y, -6.5);
}

#[test]
fn a_full_grid_of_tiles_is_one_box() {
    let boxes = Shape::tiles(Vec2::ONE, vec2(1.0, 2.0), [4, 3], |_, _| true).unwrap();
    assert_eq!(boxes, [wall([1.0, 1.0], [5.0, 7.0])]);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn merged_tiles_cover_each_solid_tile_once(solid in vec(prop::bool::weighted(0.7), 48)) {
        let boxes = Shape::tiles(Vec2::ZERO, Vec2::ONE, [8, 6], |x, z| solid[z * 8 + x]).unwrap();
        for (index, &is_solid) in solid.iter().enumerate() {
            let centre = vec2((index % 8) as f32, (index / 8) as f32) + 0.5;
            let count = boxes.iter().filter(|it| it.bounds().contains(centre)).count();
            prop_assert_eq!(count, usize::from(is_solid));
        }
    }

    #[test]
    fn no_body_ends_in_a_wall_or_beyond_it(
        mut shapes in vec(shape(5.0), 0..5),
        bodies in vec(
            (
                footprint(),
                point(3.5),
                prop_oneof![4 => point(0.4), 1 => point(9.0)],
                -9f32..9.0,
                0.01f32..99.0,
            ),
            1..9,
        ),
        swept in any::<bool>(),
    ) {
        let room = Rect::around(Vec2::ZERO, Vec2::splat(5.0));
        shapes.retain(|shape| {
            bodies.iter().all(|it| Body::new(it.0, it.1, it.3).gap(shape).distance > 0.0)
        });
        shapes.extend(room.enclosure());
        let mut stage = Stage::with_walls(shapes.clone(), options(|it| it.swept = swept));
        let mut wishes = Vec::new();
        for &(footprint, at, wish, spin, weight) in &bodies {
            let id = stage.add(at, Profile::new(footprint).with_weight(weight));
            stage.bodies().teleport(id, vec3(at.x, 0.0, at.y), spin).unwrap();
            stage.bodies().set_spin(id, spin).unwrap();
            wishes.push((id, wish));
        }
        for _ in 0..12 {
            stage.run(1, &wishes);
            for (&(id, _), &(footprint, ..)) in wishes.iter().zip(&bodies) {
                let body = Body::new(footprint, stage.at(id), stage.bodies().yaw(id).unwrap());
                prop_assert!(room.contains(body.position));
                for shape in &shapes {
                    prop_assert!(body.gap(shape).distance > -0.01, "{body:?} is in {shape:?}");
                }
            }
        }
    }
}
