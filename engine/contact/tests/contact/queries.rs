use glam::{Vec2, Vec3, vec2, vec3};
use proptest::{collection::vec, prelude::*};
use zoned_contact::*;

use crate::stage::*;

#[test]
fn a_filter_hides_bodies_and_obstacles() {
    let mut stage = Stage::with_walls([wall([90.0, -1.0], [91.0, 1.0])], Options::default());
    let layer = Layer::new(3).unwrap();
    let [id] = stage.line([5.0], ball().with_layer(layer).as_debris());
    stage.bodies().set_world_states(id, 1).unwrap();
    let first = |filter| {
        let hit = stage.world.raycast(Vec3::ZERO, Vec3::X, f32::INFINITY, &filter).unwrap();
        hit.map(|hit| (hit.target, hit.distance))
    };
    let (all, wall) = (QueryFilter::default(), Some((Target::Obstacle(0), 90.0)));
    assert_eq!(first(all), Some((Target::Body(id), 4.5)));
    assert_eq!(first(QueryFilter { ignore: [Some(id), None], ..all }), wall);
    assert_eq!(first(QueryFilter { layers: !layer.bit(), ..all }), wall);
    assert_eq!(first(QueryFilter { world_states: 2, ..all }), wall);
    assert_eq!(first(QueryFilter { world_states: 2, is_solid: &|_| false, ..all }), None);
}

#[test]
fn a_cast_meets_the_top_and_the_rim_or_passes_over() {
    let mut stage = Stage::new(Options::default());
    let [id] = stage.line([5.0], ball().with_heights(Heights::new(0.0, 2.0).unwrap()));
    stage.bodies().set_y(id, 1.0).unwrap();
    let cast = |origin, radius, way, limit| {
        stage.world.sphere_cast(origin, radius, way, limit, &QueryFilter::default()).unwrap()
    };
    let top = cast(vec3(5.0, 9.0, 0.0), 0.0, Vec3::NEG_Y, 9.0).unwrap();
    assert_eq!((top.point, top.normal), (vec3(5.0, 3.0, 0.0), Vec3::Y));
    let rim = cast(vec3(0.0, 3.6, 0.0), 1.0, Vec3::X, 9.0).unwrap();
    assert!(rim.normal.abs_diff_eq(vec3(-0.8, 0.6, 0.0), 0.01));
    assert_near(rim.distance, 3.7);
    assert_eq!(cast(vec3(0.0, 3.6, 0.0), 0.5, Vec3::X, 9.0), None);
    assert_eq!(cast(vec3(0.0, 2.0, 0.0), 0.0, Vec3::X, 4.0), None);
    assert_eq!(cast(vec3(5.0, 2.0, 0.0), 0.0, Vec3::X, 4.0).unwrap().distance, 0.0);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn overlaps_follow_every_change(
        places in vec(point(9.0), 1..40),
        changes in vec((any::<prop::sample::Index>(), point(9.0), 0u8..30), 1..90),
    ) {
        let mut stage = Stage::new(Options::default());
        let mut ids: Vec<_> = places.iter().map(|&at| stage.add(at, ball())).collect();
        let mut found = Vec::new();
        for (index, to, kind) in changes {
            let (id, centre) = (index.get_mut(&mut ids), vec3(to.x, 0.0, to.y));
            match kind {
                0 => stage.run(1, &[(*id, to)]),
                1..10 => stage.bodies().teleport(*id, centre, 0.0).unwrap(),
                10..20 => _ = stage.world.slide(*id, to, &mut ()).unwrap(),
                _ => {
                    stage.bodies().remove(*id).unwrap();
                    *id = stage.add(to, ball());
                }
            }
            let near = ids.iter().filter(|id| stage.at(**id).distance(to) <= 3.5);
            let expected: Vec<_> = near.copied().map(Target::Body).collect();
            let (world, all) = (&stage.world, QueryFilter::default());
            world.overlap_sphere(centre, 3.0, &all, &mut found).unwrap();
            prop_assert_eq!(&found, &expected);
            let disc = Shape::Circle { centre: to, radius: 3.0 };
            world.overlap_shape(&disc, Heights::UNBOUNDED, &all, &mut found).unwrap();
            prop_assert_eq!(&found, &expected);
        }
    }
}

#[test]
fn an_obstacle_of_many_pieces_is_found_once() {
    let square = Shape::polygon(&[Vec2::ZERO, Vec2::X, vec2(1.0, 1.0), Vec2::Y]).unwrap();
    let (world, mut found) = (Stage::with_walls([square], Options::default()).world, Vec::new());
    world.overlap_sphere(Vec3::ZERO, 3.0, &QueryFilter::default(), &mut found).unwrap();
    assert_eq!(found, [Target::Obstacle(0)]);
}
