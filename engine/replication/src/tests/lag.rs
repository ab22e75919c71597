use glam::Vec3;
use zoned_wire::EntityRef;

use super::rig::{Rig, at};
use crate::Settings;
use crate::lag::{Lag, LagState};

/// Two clients, of whom the first reads nothing for `ticks` while a wolf changes in each.
fn stalled(ticks: usize) -> (Rig, EntityRef) {
    let mut rig = Rig::new(Settings::default());
    let (_, _, wolf) = (rig.join(Vec3::ZERO), rig.join(Vec3::ZERO), rig.spawn(at(1.0, 1.0), true));
    rig.run(1);
    rig.clients[0].is_stalled = true;
    for tick in 1..=ticks {
        rig.set_hp(wolf, tick as u8);
        rig.run(1);
        assert_eq!(rig.field(1, wolf, "hp"), Some(tick as u32 % 256));
    }
    (rig, wolf)
}

#[test]
fn a_lagging_client_is_skipped_then_resynchronised_then_closed() {
    for (ticks, resets, is_too_slow) in [(100, 1, false), (200, 2, false), (602, 2, true)] {
        let (mut rig, wolf) = stalled(ticks);
        assert_eq!((rig.clients[0].unread.len(), rig.clients[0].is_too_slow), (41, is_too_slow));
        rig.clients[0].is_stalled = false;
        rig.run(2);
        assert_eq!(rig.field(0, wolf, "hp"), rig.field(1, wolf, "hp"));
        assert_eq!(
            (rig.clients[0].replica.resets(), rig.replicator.stats().resyncs),
            (resets, resets - 1)
        );
    }
}

#[test]
fn a_reply_is_not_sent_ahead_of_its_effect_to_a_skipped_client() {
    let (mut rig, wolf) = stalled(100);
    rig.replicator.hasten(rig.clients[0].view);
    rig.clients[0].is_stalled = false;
    rig.run(1);
    assert_eq!(rig.field(0, wolf, "hp"), Some(100));
}

#[test]
fn an_acknowledgement_of_a_tick_that_was_not_sent_counts_for_nothing() {
    let (mut rig, _) = stalled(100);
    rig.replicator.acknowledge(rig.clients[0].view, u64::MAX);
    rig.run(5);
    assert_eq!(rig.clients[0].unread.len(), 41);
}

#[test]
fn an_idle_client_gets_only_heartbeats() {
    let (mut rig, _) = stalled(0);
    let bytes = rig.clients[1].bytes;
    rig.run(400);
    assert_eq!((rig.clients[1].bytes - bytes, rig.clients[1].replica.tick()), (10, 401));
}

#[test]
fn a_reply_to_a_skipped_client_brings_only_one_frame() {
    let (mut rig, wolf) = stalled(100);
    rig.replicator.hasten(rig.clients[0].view);
    rig.run(1);
    rig.set_hp(wolf, 0);
    rig.run(1);
    assert_eq!(rig.clients[0].unread.len(), 42);
}

#[test]
fn a_reset_says_nothing_of_what_left_while_the_client_was_skipped() {
    let (mut rig, wolf) = stalled(100);
    rig.remove(wolf);
    rig.run(100);
    rig.clients[0].is_stalled = false;
    rig.run(2);
    assert_eq!((rig.clients[0].replica.resets(), rig.seen(0, wolf)), (2, None));
}

/// Ticks last 50 ms, so the default limits are 40, 160 and 600 ticks.
fn state_at(lag: &mut Lag, tick: u64) -> LagState {
    lag.update(tick, 50, &Settings::default())
}

#[test]
fn a_frame_may_be_exactly_as_old_as_each_limit() {
    use LagState::{Abandoned, Current, Skipped, TooSlow};
    let mut lag = Lag::default();
    lag.sent(0);
    assert_eq!(
        [40, 41, 160, 161, 600, 601].map(|tick| state_at(&mut lag, tick)),
        [Current, Skipped, Skipped, Abandoned, Abandoned, TooSlow]
    );
}

#[test]
fn a_client_stays_behind_until_it_has_acknowledged_every_frame() {
    for (tick, state) in [(45, LagState::Skipped), (165, LagState::Abandoned)] {
        let mut lag = Lag::default();
        lag.sent(0);
        lag.sent(40);
        assert_eq!(state_at(&mut lag, tick), state);
        lag.acknowledge(0);
        assert_eq!(state_at(&mut lag, tick + 1), state);
        lag.acknowledge(40);
        assert_eq!(state_at(&mut lag, tick + 2), LagState::Current);
    }
}
