use glam::{Vec3, vec3};
use zoned_wire::{Change, Codec, EntityRef, Field, Projection, Schema};

use super::rig::{Rig, SPACE, at};
use crate::{Audience, Entities, Settings};

/// Walks by each step in turn, and counts the segments that took.
fn segments(rig: &mut Rig, entity: EntityRef, steps: impl IntoIterator<Item = Vec3>) -> usize {
    let is_sent = |step: &Vec3| {
        rig.walk(entity, *step, 1);
        assert!(rig.seen(0, entity).unwrap().distance(rig.positions[&entity]) <= 0.0501);
        let replica = &rig.clients[0].replica;
        replica.tick() == rig.tick && replica.changes().contains(&Change::Moved(entity))
    };
    steps.into_iter().filter(is_sent).count()
}

fn alone(at: Vec3) -> (Rig, EntityRef) {
    let mut rig = Rig::new(Settings::default());
    let ann = rig.join(at);
    rig.run(1);
    (rig, ann)
}

#[test]
fn a_straight_walk_takes_a_segment_for_each_heartbeat_and_one_to_stop() {
    let (mut rig, ann) = alone(at(200.3, -100.7));
    assert_eq!(segments(&mut rig, ann, [vec3(-0.1234, 0.01, 0.0777); 300]), 3);
    assert_eq!(segments(&mut rig, ann, [Vec3::ZERO; 300]), 1);
    assert!(rig.seen(0, ann).unwrap().distance(rig.positions[&ann]) < 1e-4);
}

#[test]
fn trembling_sends_nothing_and_a_short_step_is_put_right() {
    let (mut rig, ann) = alone(Vec3::ZERO);
    let tremble = [at(0.001, 0.0), Vec3::ZERO, at(-0.001, 0.0)];
    assert_eq!(segments(&mut rig, ann, tremble.repeat(100)), 0);
    assert_eq!(segments(&mut rig, ann, [at(0.03, 0.0), Vec3::ZERO, Vec3::ZERO]), 1);
}

#[test]
fn a_teleport_arrives_at_rest() {
    let (mut rig, ann) = alone(Vec3::ZERO);
    assert_eq!(segments(&mut rig, ann, [at(0.7, 0.0), Vec3::ZERO]), 1);
}

#[test]
fn a_position_beyond_the_space_is_clamped_counted_and_sent_once() {
    let (mut rig, ann) = alone(Vec3::ZERO);
    for (outside, edge) in [(Vec3::splat(1e9), SPACE.max), (Vec3::NAN, SPACE.min)] {
        let before = rig.replicator.stats();
        rig.positions.insert(ann, outside);
        rig.run(10);
        let after = rig.replicator.stats();
        assert_eq!((after.clamps - before.clamps, after.frames - before.frames), (10, 1));
        assert!(rig.seen(0, ann).unwrap().distance(edge) < 1e-3);
    }
}

#[test]
fn what_has_rested_for_70_000_ticks_changes_across_the_32_bit_tick() {
    let mut rig = Rig::starting_at(u64::from(u32::MAX) - 70_010, Settings::default());
    let (_, wolf) = (rig.join(Vec3::ZERO), rig.spawn(at(1.0, 1.0), true));
    rig.walk(wolf, at(0.1, 0.0), 2);
    rig.run(70_000);
    rig.set_hp(wolf, 9);
    assert_eq!(segments(&mut rig, wolf, [at(0.1, 0.0); 50]), 1);
    rig.join(Vec3::ZERO);
    rig.walk(wolf, at(0.1, 0.0), 1);
    assert_eq!((rig.field(0, wolf, "hp"), rig.seen(1, wolf)), (Some(9), rig.seen(0, wolf)));
}

#[test]
fn the_clock_is_sent_again_when_the_zone_slips() {
    let (mut rig, ann) = alone(Vec3::ZERO);
    for (slip_ms, error_ms) in [(24, 24), (1, 0), (3000, 0)] {
        rig.now_ms += slip_ms;
        rig.walk(ann, at(1.0, 0.0), 1);
        assert_eq!(rig.now_ms - rig.clients[0].replica.time_ms(), error_ms);
    }
}

#[test]
fn each_clamped_value_of_a_field_is_counted() {
    let mut schema = Schema::default();
    let gold = Field::new("gold", Codec::U8, |it: &u64| *it).saturate();
    let purse = schema.declare(Projection::fixed("purse").with(gold)).unwrap();
    let mut entities = Entities::new(&schema, SPACE, Settings::default());
    let entity = entities.spawn(&purse, Vec3::ZERO, &256).unwrap();
    entities.update(entity, &purse, &257).unwrap();
    entities.vary((entity, Audience(1)), &purse, &258, false).unwrap();
    entities.update(entity, &purse, &255).unwrap();
    assert_eq!(entities.clamps, 3);
}
