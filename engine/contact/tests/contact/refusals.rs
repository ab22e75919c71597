use glam::{Vec2, Vec3, vec2};
use zoned_contact::*;

use crate::stage::*;

#[test]
fn sizes_must_be_finite_and_not_negative() {
    let mut stage = Stage::new(Options::default());
    let [id] = stage.line([0.0], ball());
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        for profile in [Profile::circle(bad), block(1.0, bad), ball().with_weight(bad)] {
            assert!(stage.bodies().set_profile(id, profile).is_err());
        }
        for shape in [
            wall([0.0, 0.0], [1.0, bad]),
            Shape::Circle { centre: Vec2::ZERO, radius: bad },
            Shape::rotated_box(Vec2::ZERO, vec2(bad, 1.0), 0.0),
            Shape::Triangle([Vec2::ZERO, Vec2::X, vec2(0.0, bad)]),
        ] {
            assert!(Obstacles::new([shape]).is_err());
        }
        assert!(stage.bodies().insert(Vec3::ZERO, bad).is_err());
        assert!(Shape::tiles(Vec2::ZERO, vec2(1.0, bad), [1, 1], |_, _| true).is_err());
        assert!(ContactWorld::new(Obstacles::default(), options(|it| it.slop = bad)).is_err());
        let all = QueryFilter::default();
        assert!(stage.world.sphere_cast(Vec3::ZERO, bad, Vec3::X, 1.0, &all).is_err());
    }
    let error = Profile::circle(-1.0).validate().unwrap_err();
    assert_eq!(error.to_string(), "a radius must be from 0.05 to 16000, not -1");
}

#[test]
fn motion_must_be_finite() {
    let mut stage = Stage::new(Options::default());
    let [id] = stage.line([0.0], ball());
    let bodies = stage.bodies();
    for bad in [f32::NAN, f32::NEG_INFINITY] {
        let outcomes = [
            bodies.wish(id, vec2(0.0, bad)),
            bodies.set_velocity(id, vec2(bad, 0.0)),
            bodies.teleport(id, Vec3::Y * bad, 0.0),
            bodies.set_y(id, bad),
            bodies.face(id, bad),
            bodies.set_spin(id, bad),
        ];
        assert!(outcomes.iter().all(Result::is_err));
    }
    assert_eq!(bodies.set_world_states(id, 0), Err(Error::NoWorldStates));
    assert!(Heights::new(f32::NAN, 1.0).is_err());
    assert!(Layer::new(32).is_err());
}

#[test]
fn a_polygon_must_be_simple() {
    let bow_tie = [Vec2::ZERO, Vec2::ONE, Vec2::X, Vec2::Y];
    for outline in [&bow_tie[..], &bow_tie[..2], &[], &[Vec2::ZERO, Vec2::X, Vec2::X * 2.0]] {
        assert!(matches!(Shape::polygon(outline), Err(Error::Polygon(_))));
    }
}
