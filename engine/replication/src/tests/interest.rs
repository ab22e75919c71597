use glam::{Vec3, vec3};

use super::rig::{Rig, State, at};
use crate::{Audience, Settings};

fn near_sighted() -> Rig {
    Rig::new(Settings { view_radius: 20.0, view_height: 5.0, ..Settings::default() })
}

#[test]
fn an_entity_enters_at_the_radius_and_leaves_beyond_the_hysteresis() {
    let mut rig = near_sighted();
    let (_, wolf) = (rig.join(Vec3::ZERO), rig.spawn(at(30.0, 0.0), true));
    for (position, is_seen) in [
        (at(20.1, 0.0), false),
        (at(20.0, 0.0), true),
        (at(22.0, 0.0), true),
        (at(22.1, 0.0), false),
        (at(21.0, 0.0), false),
        (vec3(0.0, 5.1, 0.0), false),
        (vec3(0.0, -5.0, 0.0), true),
        (vec3(0.0, 7.1, 0.0), false),
    ] {
        rig.positions.insert(wolf, position);
        rig.run(1);
        assert_eq!(rig.seen(0, wolf).is_some(), is_seen, "{position}");
    }
}

#[test]
fn nothing_in_range_leaves_while_a_player_walks_to_and_fro_over_the_cells() {
    let mut rig = near_sighted();
    let ann = rig.join(at(-15.0, -15.0));
    for index in 0..400 {
        rig.spawn(at((index % 20 * 4 - 40) as f32, (index / 20 * 4 - 40) as f32), index % 2 == 0);
    }
    for step in [0.5, -0.5, 0.5].into_iter().flat_map(|step| [step; 60]) {
        rig.walk(ann, at(step, step), 1);
        let in_range =
            rig.positions.iter().filter(|(_, it)| it.distance(rig.positions[&ann]) <= 20.0);
        assert!(in_range.into_iter().all(|(entity, _)| rig.seen(0, *entity).is_some()));
    }
}

#[test]
fn an_always_visible_entity_still_needs_a_shared_world_state() {
    let mut rig = near_sighted();
    let (ann, moon) = (rig.join(Vec3::ZERO), rig.spawn(vec3(250.0, 60.0, 0.0), false));
    rig.replicator.entities.set_extent(moon, f32::INFINITY);
    rig.replicator.entities.set_world_states(moon, 1 << 31);
    for (mask, is_seen) in [(u32::MAX, true), (1, false), (1 << 31, true)] {
        rig.replicator.entities.set_world_states(ann, mask);
        rig.run(1);
        assert_eq!(rig.seen(0, moon).is_some(), is_seen);
    }
}

#[test]
fn a_change_that_is_not_for_a_player_costs_them_no_byte() {
    let mut rig = near_sighted();
    let (ann, _, chest) =
        (rig.join(Vec3::ZERO), rig.join(Vec3::ZERO), rig.spawn(Vec3::ZERO, false));
    rig.replicator.set_audiences(rig.clients[0].view, [Audience(1), Audience(2)]);
    rig.run(1);
    let (bytes, state) = (rig.clients[1].bytes, State { hp: 0, mood: 0, secret: 7 });
    rig.replicator.entities.update(ann, &rig.mover, &state).unwrap();
    rig.replicator
        .entities
        .vary((chest, Audience(2)), &rig.post, &State { hp: 5, ..state }, false)
        .unwrap();
    rig.run(1);
    assert_eq!((rig.field(0, ann, "secret"), rig.field(0, chest, "hp")), (Some(7), Some(5)));
    assert_eq!((rig.field(1, ann, "secret"), rig.clients[1].bytes), (None, bytes));
}

#[test]
fn a_static_entity_is_the_same_for_those_who_come_later() {
    let mut rig = Rig::new(Settings::default());
    let entities = &mut rig.replicator.entities;
    let statue = entities.spawn(&rig.statue, at(1.0, 1.0), &1).unwrap();
    entities.update(statue, &rig.statue, &2).unwrap();
    rig.join(at(0.0, 0.0));
    rig.run(1);
    assert_eq!(rig.field(0, statue, "pose"), Some(1));
}
