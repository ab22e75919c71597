use glam::Vec3;
use zoned_wire::EntityRef;

use super::rig::{Rig, State, at};
use crate::{Audience, Settings};

/// Fifty movers in a line, nearest first. The far ones have the low numbers.
fn line(rig: &mut Rig) -> Vec<EntityRef> {
    let mut line: Vec<_> = (1..=50).rev().map(|x| rig.spawn(at(x as f32, 0.0), true)).collect();
    line.reverse();
    line
}

#[test]
fn a_view_fills_nearest_first() {
    let mut rig = Rig::new(Settings { enters_per_tick: 20, ..Settings::default() });
    let line = line(&mut rig);
    rig.join(Vec3::ZERO);
    for count in [20, 40, 50] {
        rig.run(1);
        assert_eq!(line.iter().take_while(|it| rig.seen(0, **it).is_some()).count(), count);
        assert_eq!(rig.clients[0].replica.entities().count(), count + 1);
    }
}

#[test]
fn the_byte_budget_slows_the_far_and_starves_nobody() {
    let mut rig = Rig::new(Settings { bytes_per_second: 1000, ..Settings::default() });
    let line = line(&mut rig);
    rig.join(Vec3::ZERO);
    rig.run(40);
    let (before, mut updates) = (rig.clients[0].bytes, [0; 50]);
    for hp in 1..=200 {
        line.iter().for_each(|entity| rig.set_hp(*entity, hp));
        rig.run(1);
        for (count, entity) in updates.iter_mut().zip(&line) {
            *count += usize::from(rig.field(0, *entity, "hp") == Some(hp.into()));
        }
    }
    assert!(
        updates[0] == 200 && updates[0] > updates[25] && updates[25] > updates[49],
        "{updates:?}"
    );
    assert!(updates[49] > 10, "{updates:?}");
    // Ten seconds, a burst, one record too many, and a byte to start each frame.
    assert!(rig.clients[0].bytes - before <= 10_000 + 250 + 3 + 200);
    assert!(rig.replicator.stats().deferred_updates > 0);

    rig.replicator.hasten(rig.clients[0].view);
    rig.run(1);
    assert!(line.iter().all(|entity| rig.field(0, *entity, "hp") == Some(200)));
}

#[test]
fn the_state_budget_is_spent_and_given_back() {
    let mut rig = Rig::new(Settings { state_budget_bytes: 96 * 50, ..Settings::default() });
    let line = line(&mut rig);
    assert!(rig.replicator.entities.state_bytes() <= 96 * 50);

    let long = State { hp: 1, mood: u32::MAX, secret: u32::MAX };
    for (entity, audience) in line.iter().zip([1, 2].repeat(25)) {
        rig.replicator
            .entities
            .vary((*entity, Audience(audience)), &rig.mover, &long, false)
            .unwrap();
    }
    let refusal = rig.replicator.entities.check_budget().unwrap_err().to_string();
    assert!(refusal.contains("4800 bytes of replication.state_budget_bytes"), "{refusal}");

    rig.replicator.entities.forget(Audience(1));
    line.into_iter().for_each(|entity| rig.remove(entity));
    rig.run(1);
    assert_eq!(rig.replicator.entities.state_bytes(), 0);
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut rig = Rig::new(Settings { view_radius: 20.0, ..Settings::default() });
    let (line, avatar) = (line(&mut rig), rig.join(Vec3::ZERO));
    let Rig { mut replicator, mover, clients, .. } = rig;
    let mut frames = Vec::new();
    let mut run = |ticks: std::ops::Range<u64>| {
        for tick in ticks {
            replicator.begin(tick);
            replicator.entities.move_to(avatar, at((tick % 40) as f32, 0.0));
            let state = State { hp: tick as u8, ..State::default() };
            line.iter().for_each(|it| replicator.entities.update(*it, &mover, &state).unwrap());
            frames.clear();
            replicator.finish(tick * 50, &mut frames, |_, _| {});
            replicator.acknowledge(clients[0].view, tick);
            assert!(!frames.is_empty());
        }
    };
    run(1..100);
    assert_eq!(allocation_counter::measure(|| run(100..300)).count_total, 0);
}

/// A client that has been idle for long enough to have saved up a whole burst.
fn limited_to(bytes_per_second: u32) -> Rig {
    let mut rig = Rig::new(Settings { bytes_per_second, ..Settings::default() });
    rig.join(Vec3::ZERO);
    rig.run(30);
    rig
}

#[test]
fn entries_take_half_a_burst_at_once_and_then_keep_to_the_byte_budget() {
    const MAX_RECORD_BYTES: usize = 40;
    let mut rig = limited_to(1000);
    let (line, before) = (line(&mut rig), rig.clients[0].bytes);
    rig.run(1);
    let bytes = rig.clients[0].bytes - before;
    assert!((125..125 + MAX_RECORD_BYTES).contains(&bytes), "{bytes}");
    let nearest = line.iter().take_while(|it| rig.seen(0, **it).is_some()).count();
    assert_eq!(rig.clients[0].replica.entities().count(), nearest + 1);

    rig.run(8);
    let bytes = rig.clients[0].bytes - before;
    assert!(bytes <= 250 + 8 * 50 + MAX_RECORD_BYTES, "{bytes}");
}

#[test]
fn a_crowd_that_enters_does_not_shut_updates_out() {
    let mut rig = limited_to(200);
    let wolf = rig.spawn(at(0.0, 1.0), true);
    let line = line(&mut rig);
    rig.run(10);
    rig.set_hp(wolf, 7);
    rig.run(5);
    assert_eq!((rig.field(0, wolf, "hp"), rig.seen(0, line[49])), (Some(7), None));
}

#[test]
fn what_a_player_owns_does_not_wait_for_the_byte_budget() {
    let mut rig = limited_to(200);
    let line = line(&mut rig);
    rig.replicator.set_owner(line[49], Some(rig.clients[0].view));
    rig.run(200);
    line.iter().for_each(|entity| rig.set_hp(*entity, 7));
    rig.run(1);
    assert_eq!([48, 49].map(|index| rig.field(0, line[index], "hp")), [Some(0), Some(7)]);
}

#[test]
fn what_a_player_owns_does_not_spend_the_byte_budget() {
    let mut rig = limited_to(200);
    let line = line(&mut rig);
    line[..49].iter().for_each(|it| rig.replicator.set_owner(*it, Some(rig.clients[0].view)));
    rig.run(30);
    line.iter().for_each(|entity| rig.set_hp(*entity, 7));
    rig.run(1);
    assert_eq!(rig.field(0, line[49], "hp"), Some(7));
}

#[test]
fn a_reply_does_not_take_motion_past_the_byte_budget() {
    let mut rig = limited_to(200);
    let line = line(&mut rig);
    rig.run(200);
    line.iter().for_each(|entity| rig.positions.get_mut(entity).unwrap().z = 5.0);
    rig.replicator.hasten(rig.clients[0].view);
    rig.run(1);
    assert_eq!([0, 49].map(|index| rig.seen(0, line[index]).unwrap().z.round()), [5.0, 0.0]);
}

#[test]
fn the_state_budget_refuses_the_entity_that_would_exceed_it() {
    let mut rig = Rig::new(Settings { state_budget_bytes: 1000, ..Settings::default() });
    while rig.replicator.entities.check_budget().is_ok() {
        rig.spawn(Vec3::ZERO, true);
    }
    let bytes = rig.replicator.entities.state_bytes();
    assert!((1000 - 96..=1000).contains(&bytes), "{bytes}");
}

#[test]
fn views_count_against_the_state_budget_until_they_close() {
    let mut rig = Rig::new(Settings { state_budget_bytes: 96 * 80, ..Settings::default() });
    line(&mut rig);
    for _ in 0..20 {
        rig.join(Vec3::ZERO);
    }
    assert_eq!(rig.replicator.entities.check_budget(), Ok(()));
    rig.run(1);
    assert!(rig.replicator.entities.check_budget().is_err());

    for client in rig.clients.drain(..) {
        rig.replicator.close(client.view);
    }
    rig.run(1);
    assert_eq!(rig.replicator.entities.check_budget(), Ok(()));
}
