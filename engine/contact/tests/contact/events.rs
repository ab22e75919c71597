use glam::{Vec2, Vec3, vec2};
use zoned_contact::*;

use crate::stage::*;

#[test]
fn a_pair_begins_once_with_its_depth_and_ends_once() {
    let mut stage = Stage::new(Options::default());
    let [a, b] = stage.line([0.75, 0.0], ball());
    stage.run(5, &[]);
    stage.run(5, &[(a, vec2(-0.2, 0.0))]);
    stage.run(5, &[(a, vec2(0.2, 0.0))]);
    assert_eq!(stage.events, [Event::Began { a, b, depth: 0.25 }, Event::Ended { a, b }]);
}

#[test]
fn losing_a_profile_ends_a_contact() {
    let mut stage = Stage::new(Options::default());
    let [a, b] = stage.line([0.0, 0.5], ball());
    stage.run(1, &[]);
    assert_eq!(stage.bodies().clear_profile(a), Ok(Some(ball())));
    assert_eq!(stage.bodies().profile(a), None);
    assert_eq!(stage.bodies().profile_count(), 1);
    stage.run(3, &[]);
    assert_eq!(stage.events[1..], [Event::Ended { a, b }]);
}

#[test]
fn a_body_in_a_removed_ones_place_inherits_nothing() {
    let mut stage = Stage::new(options(|it| it.push_out_fraction = 0.0));
    let [a, b] = stage.line([0.0, 0.5], ball());
    stage.run(1, &[]);
    stage.bodies().remove(a).unwrap();
    let heir = stage.add(Vec2::ZERO, ball());
    stage.run(3, &[]);
    assert_eq!(stage.events[1..], [Event::Ended { a, b }, Event::Began { a: heir, b, depth: 0.5 }]);
    assert_eq!(stage.bodies().position(a), None);
    assert_eq!(stage.bodies().teleport(a, Vec3::ZERO, 0.0), Err(Error::NoSuchBody));
}

#[test]
fn a_sensor_notices_a_body_that_crosses_it_within_a_tick() {
    let mut stage = Stage::new(options(|it| it.push_out_fraction = 0.0));
    let [a, b] = stage.line([-3.0, 0.0], ball());
    stage.run(2, &[(a, vec2(6.0, 0.0))]);
    assert!(matches!(stage.events[..], [Event::Began { .. }, Event::Ended { .. }]));
    assert_eq!(stage.at(b), Vec2::ZERO);
}

#[test]
fn a_restored_contact_does_not_begin_again() {
    let mut stage = Stage::new(Options::default());
    let [a, b] = stage.line([0.0, 0.9], ball());
    stage.world.assume_touching(b, a).unwrap();
    stage.run(1, &[]);
    assert_eq!(stage.events, []);
    assert_eq!(stage.world.touching(), [[a, b]]);
}
