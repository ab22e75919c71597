use glam::{Vec2, vec2};
use zoned_contact::*;

use crate::stage::*;

/// The distance between two balls that start half a unit apart, after each of two ticks.
#[track_caller]
fn assert_parting(change: impl FnOnce(&mut Options), expected: [f32; 2]) {
    let options = options(change);
    for profile in [ball(), block(0.5, 0.5)] {
        let mut stage = Stage::new(options);
        let [a, b] = stage.line([0.0, 0.5], profile.with_resolution(Resolution::Soft));
        for distance in expected {
            stage.run(1, &[]);
            assert_near(stage.distance(a, b), distance);
        }
        assert_eq!(stage.events.len(), 1);
    }
}

#[test]
fn slop_is_kept() {
    assert_parting(|it| it.slop = 0.1, [0.9, 0.9]);
}

#[test]
fn the_fraction_applies_to_the_depth_beyond_the_slop() {
    assert_parting(|it| (it.push_out_fraction, it.slop) = (0.5, 0.1), [0.7, 0.8]);
    assert_parting(|it| it.push_out_fraction = 0.0, [0.5, 0.5]);
}

#[test]
fn damping_spares_a_fresh_contact() {
    assert_parting(|it| (it.push_out_fraction, it.damping) = (0.5, 0.6), [0.75, 0.8]);
}

#[test]
fn small_corrections_are_dropped() {
    assert_parting(|it| it.min_correction = 0.3, [0.5, 0.5]);
    assert_parting(|it| it.min_correction = 0.2, [1.0, 1.0]);
}

#[test]
fn separation_is_capped() {
    assert_parting(|it| it.max_separation = 0.1, [0.6, 0.7]);
}

#[test]
fn soft_pushes_keep_to_their_speed() {
    assert_parting(|it| it.soft_push_speed = 1.0, [0.6, 0.7]);
}

#[test]
fn inflation_widens_the_search() {
    let checks = |options| {
        let mut stage = Stage::new(options);
        let [a, _] = stage.line([0.0, 2.2], ball());
        stage.step(&[(a, vec2(0.2, 0.0))], &mut ()).checks
    };
    assert_eq!(checks(Options::default()), 0);
    assert_eq!(checks(options(|it| it.broadphase_inflation = 1.1)), 1);
    assert_eq!(checks(options(|it| it.velocity_inflation_seconds = 0.25)), 1);
}

#[test]
fn restitution_parts_hard_bodies_further() {
    let mut stage = Stage::new(options(|it| it.restitution = 0.5));
    let [a, b] = stage.line([0.0, 1.1], ball());
    stage.run(1, &[(a, vec2(0.3, 0.0))]);
    assert_near(stage.distance(a, b), 1.15);
}

#[test]
fn the_rewind_catches_a_body_too_fast_for_substeps() {
    let end = |change: fn(&mut Options)| {
        let mut stage = Stage::new(options(change));
        let [bullet] = stage.line([0.0], ball());
        stage.line([315.0], ball().as_immovable());
        stage.run(1, &[(bullet, vec2(320.0, 0.0))]);
        stage.at(bullet).x
    };
    assert_near(end(|_| ()), 320.0);
    assert_near(end(|it| it.swept = true), 314.0);
    assert_near(end(|it| (it.swept, it.max_penetration) = (true, 2.0)), 320.0);
    let with_slop = end(|it| (it.swept, it.slop, it.swept_iterations) = (true, 1.0, 16));
    assert_near(with_slop, 314.0);
    assert!(end(|it| (it.swept, it.slop, it.swept_iterations) = (true, 1.0, 2)) > 314.5);
}

#[test]
fn a_trapped_body_leaves_at_the_escape_speed() {
    let door = wall([-0.5, -9.0], [2.0, 9.0]);
    let mut stage = Stage::with_walls([door], options(|it| it.escape_speed = 2.0));
    let [id] = stage.line([0.0], ball());
    stage.run(3, &[]);
    assert_near(stage.at(id).x, -0.3);
}

#[test]
fn profiles_are_capped() {
    let mut stage = Stage::new(options(|it| it.max_profiles = 1));
    let first = stage.add(Vec2::ZERO, ball());
    let bodies = stage.bodies();
    let second = bodies.insert(glam::Vec3::ZERO, 0.5).unwrap();
    assert_eq!(bodies.set_profile(second, ball()), Err(Error::TooManyProfiles(1)));
    assert_eq!(bodies.set_profile(first, block(1.0, 1.0)), Ok(()));
    bodies.remove(first).unwrap();
    assert_eq!(bodies.set_profile(second, ball()), Ok(()));
}

#[test]
fn every_setting_takes_its_range_and_nothing_else() {
    for setting in Setting::ALL {
        let mut options = Options::default();
        for value in [setting.min, setting.max] {
            setting.set(&mut options, value).unwrap();
            assert_eq!((setting.get(&options), options.validate()), (value, Ok(())));
        }
        for value in [setting.min - 1.0, setting.max + 1.0, f64::NAN] {
            assert!(setting.set(&mut options, value).is_err(), "{}", setting.name);
        }
    }
}
