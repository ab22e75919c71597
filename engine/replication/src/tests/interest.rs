use glam::{Vec3, vec3};

use super::rig::{Rig, State, at};
use crate::interest::{Interest, viewpoint};
use crate::view::View;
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

#[test]
fn a_variant_is_sent_once_however_its_entity_moves() {
    let mut rig = near_sighted();
    let (_, _, wolf) = (rig.join(Vec3::ZERO), rig.join(Vec3::ZERO), rig.spawn(Vec3::ZERO, true));
    rig.replicator.set_audiences(rig.clients[0].view, [Audience(1), Audience(2)]);
    let state = State { hp: 5, ..State::default() };
    rig.replicator.entities.vary((wolf, Audience(1)), &rig.mover, &state, false).unwrap();
    rig.run(1);
    let before = [0, 1].map(|client| rig.clients[client].bytes);
    rig.walk(wolf, at(1.0, 0.0), 5);
    let [varied, plain] = [0, 1].map(|client| rig.clients[client].bytes - before[client]);
    assert_eq!((rig.field(0, wolf, "hp"), varied), (Some(5), plain));
}

#[test]
fn forgetting_an_audience_leaves_the_variants_of_others() {
    let mut rig = near_sighted();
    let (_, chest) = (rig.join(Vec3::ZERO), rig.spawn(Vec3::ZERO, false));
    for hp in [1, 2] {
        let (variant, state) = ((chest, Audience(hp.into())), State { hp, ..State::default() });
        rig.replicator.entities.vary(variant, &rig.post, &state, false).unwrap();
    }
    rig.replicator.entities.forget(Audience(1));
    rig.replicator.set_audiences(rig.clients[0].view, [Audience(1), Audience(2)]);
    rig.run(1);
    assert_eq!(rig.field(0, chest, "hp"), Some(2));
}

#[test]
fn a_negative_extent_counts_as_none() {
    let mut rig = near_sighted();
    let (_, wolf) = (rig.join(Vec3::ZERO), rig.spawn(at(19.0, 0.0), true));
    rig.replicator.entities.set_extent(wolf, -5.0);
    rig.run(1);
    assert!(rig.seen(0, wolf).is_some());
}

#[test]
fn a_view_holds_an_entity_from_its_entry_until_it_is_out_of_range() {
    let mut rig = near_sighted();
    let (_, wolf) = (rig.join(Vec3::ZERO), rig.spawn(at(1.0, 0.0), true));
    let view = rig.clients[0].view;
    assert!(!rig.replicator.holds(view, wolf));
    rig.run(1);
    assert!(rig.replicator.holds(view, wolf));
    rig.replicator.entities.move_to(wolf, at(23.0, 0.0));
    assert!(!rig.replicator.holds(view, wolf));
}

#[test]
fn a_closed_view_is_told_nothing_and_what_it_owned_can_pass_on() {
    let mut rig = near_sighted();
    let (ann, _, wolf) = (rig.join(Vec3::ZERO), rig.join(Vec3::ZERO), rig.spawn(Vec3::ZERO, true));
    rig.replicator.set_owner(wolf, Some(rig.clients[0].view));
    rig.run(1);
    let bytes = rig.clients[0].bytes;
    rig.replicator.close(rig.clients[0].view);
    rig.remove(ann);
    rig.replicator.set_owner(wolf, Some(rig.clients[1].view));
    rig.run(1);
    assert_eq!((rig.seen(1, ann), rig.field(1, wolf, "secret")), (None, Some(0)));
    assert_eq!(rig.clients[0].bytes, bytes);
}

#[test]
fn an_old_mark_hides_nothing_once_the_stamp_has_wrapped() {
    let mut rig = near_sighted();
    let wolf = rig.spawn(Vec3::ZERO, true);
    let (entities, settings) = (&mut rig.replicator.entities, Settings::default());
    let (mut interest, mut view) = (Interest::default(), View::default());
    entities.proxies[wolf.0 as usize].mark = 1;
    interest.stamp = u32::MAX;
    let viewpoint = viewpoint(&view, entities, &settings);
    interest.index(entities, &settings);
    interest.review(&mut view, viewpoint, entities);
    interest.search(&view, viewpoint, entities);
    assert_eq!((interest.stamp, interest.entering.len()), (1, 1));
}
