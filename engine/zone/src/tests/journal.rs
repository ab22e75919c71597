//! The hooks that announce a commit come at least once, and what they ask for counts once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::rig::Rig;
use super::scripted::{Scripted, gold, market};
use crate::*;

const FALL: [&str; 3] = ["changed wall 1", "changed wall 0", "destroyed wall 0"];

/// Pays whoever destroys the wall twice over, under no key of its own.
fn with_reward() -> Scripted {
    Scripted::default().on("destroyed", |scene, player| {
        if let Some(player) = player {
            scene.grant(player, gold(1));
            scene.grant(player, gold(10));
        }
    })
}

/// Stores the commits in flight, and crashes before the zone hears of that.
fn crash(town: &mut Rig, game: &Scripted) {
    std::mem::take(&mut town.unsettled).into_iter().for_each(|it| drop(town.stored.settle(it)));
    town.restart(game.clone());
    game.take();
}

fn hit_twice(town: &mut Rig, first: &str, second: &str) {
    let first = town.join(first);
    town.use_(first, "wall");
    let second = town.join(second);
    town.ask_to_use(second, "wall");
    town.run(1);
}

fn hooks(game: &Scripted) -> Vec<String> {
    game.take().into_iter().filter(|it| it != "finished").collect()
}

#[test]
fn a_crash_at_any_tick_after_a_destroying_hit_pays_its_reward_once() {
    for ticks in 0..45 {
        let game = with_reward();
        let mut town = game.open();
        hit_twice(&mut town, "ann", "ann");
        town.run(ticks);
        let is_saved = town.stored.journal.is_empty();
        crash(&mut town, &game);
        town.join("ann");
        town.run(45);
        assert_eq!(hooks(&game), if is_saved { &[] } else { &FALL[..] }, "{ticks} ticks");
        assert_eq!((town.gold("ann"), town.stored.journal.len()), (11, 0), "{ticks} ticks");
        assert!(ticks < 40 || is_saved);
    }
}

#[test]
fn crashes_one_after_another_pay_the_reward_once() {
    for ticks in 0..5 {
        let game = with_reward();
        let mut town = game.open();
        hit_twice(&mut town, "ann", "ann");
        for _ in 0..3 {
            town.run(ticks);
            crash(&mut town, &game);
            town.join("ann");
        }
        town.run(45);
        assert_eq!(town.gold("ann"), 11, "{ticks} ticks");
    }
}

#[test]
fn a_repeated_call_is_finished_again_and_the_calls_that_follow_from_that_count_once() {
    let tips =
        Scripted::default().on("destroyed", |scene, ann| _ = scene.grant(ann.unwrap(), gold(1)));
    let left = Arc::new(AtomicBool::new(true));
    let is_first = left.clone();
    let game = tips.on("finished", move |scene, ann| {
        if is_first.swap(false, Relaxed) {
            scene.grant(ann.unwrap(), gold(10));
        }
    });
    let mut town = game.open();
    hit_twice(&mut town, "ann", "ann");
    town.run(6);
    assert_eq!(town.gold("ann"), 11);
    crash(&mut town, &game);
    left.store(true, Relaxed);
    town.join("ann");
    town.run(6);
    assert_eq!((game.take()[3..].to_vec(), town.gold("ann")), (vec!["finished".to_owned(); 2], 11));
}

#[test]
fn no_checkpoint_deletes_an_entry_before_the_calls_that_follow_from_its_calls_are_stored() {
    for (pause, ticks) in (25..40).flat_map(|pause| (1..7).map(move |ticks| (pause, ticks))) {
        let is_tip_due = Arc::new(AtomicBool::new(false));
        let (set, taken) = (is_tip_due.clone(), is_tip_due.clone());
        let game = Scripted::default()
            .on("destroyed", move |scene, ann| {
                set.store(true, Relaxed);
                scene.grant(ann.unwrap(), gold(1));
            })
            .on("finished", move |scene, ann| {
                if taken.swap(false, Relaxed) {
                    scene.grant(ann.unwrap(), gold(10));
                }
            });
        let mut town = game.open();
        town.run(pause);
        hit_twice(&mut town, "ann", "ann");
        town.run(ticks);
        is_tip_due.store(false, Relaxed);
        town.restart(game.clone());
        town.join("ann");
        town.run(10);
        assert_eq!(town.gold("ann"), 11, "a pause of {pause}, then {ticks} ticks");
    }
}

#[test]
fn an_endless_chain_of_calls_does_not_keep_a_zone_from_being_saved() {
    let pay = |scene: &mut Scene, ann: Option<PlayerId>| _ = scene.grant(ann.unwrap(), gold(1));
    let mut town = Scripted::default().on("destroyed", pay).on("finished", pay).open();
    hit_twice(&mut town, "ann", "ann");
    town.run(50);
    assert!(town.gold("ann") > 40);
    assert!(town.stored.journal.values().all(|it| it.changes.is_empty()));
}

#[test]
fn a_repeated_hook_rolls_what_it_rolled_before_and_a_new_one_does_not() {
    let game = Scripted::default().on("changed", |scene, ann| {
        let gem = format!("gem{}", scene.roll(0..=u32::MAX));
        scene.grant(ann.unwrap(), Grant::repeatable(&gem).item(&gem, 1));
    });
    let mut town = game.open();
    for gems in 1..=3 {
        let ann = town.join("ann");
        town.use_(ann, "well");
        town.run(2);
        crash(&mut town, &game);
        let ann = town.join("ann");
        town.run(45);
        assert_eq!(Vec::from_iter(town.items(ann).iter().map(|it| it.1)), vec![1; gems]);
        crash(&mut town, &game);
    }
}

#[test]
fn a_repeated_hook_pays_a_player_who_stays_away_once_by_name() {
    for ticks in 0..6 {
        let game =
            Scripted::default().on("destroyed", |scene, _| _ = scene.grant_by_name("ann", gold(7)));
        let mut town = game.open();
        hit_twice(&mut town, "ann", "ann");
        town.run(ticks);
        crash(&mut town, &game);
        town.join("bob");
        town.run(1250);
        assert_eq!((town.gold("ann"), town.stored.journal.len()), (7, 0), "{ticks} ticks");
    }
}

#[test]
fn a_leavers_state_is_not_saved_ahead_of_the_entries_that_it_has_heard_of() {
    let mut town = with_reward().open();
    town.join("bob");
    hit_twice(&mut town, "ann", "ann");
    town.run(1);
    town.inputs.push(Input::Leave(*town.clients.keys().last().unwrap()));
    let has_hits = |town: &Rig| town.stored.journal.values().any(|it| !it.changes.is_empty());
    let first_state = town.stored.states.get("ann").cloned();
    for _ in 0..4 {
        town.run(1);
        assert_eq!(town.stored.states.get("ann") == first_state.as_ref(), has_hits(&town));
    }
    assert!(!has_hits(&town));
}

#[test]
fn a_call_of_a_later_tick_has_no_key() {
    let mut town = with_reward().open();
    hit_twice(&mut town, "ann", "ann");
    town.run(45);
    assert_eq!((town.zone.running_entry().get(), town.stored.journal.len()), (None, 0));
    town.grant("ann", gold(1));
    town.run(2);
    assert_eq!((town.gold("ann"), town.stored.journal.len()), (12, 0));
}

#[test]
fn hooks_wait_for_their_player_but_not_for_ever() {
    let game = with_reward();
    let mut town = game.open();
    hit_twice(&mut town, "ann", "ann");
    crash(&mut town, &game);
    town.join("bob");
    town.run(1150);
    assert_eq!((hooks(&game).len(), town.stored.journal.len()), (0, 2));
    town.run(90);
    assert_eq!((hooks(&game), town.stored.journal.len()), (FALL.map(String::from).into(), 0));
}

#[test]
fn a_player_who_is_back_does_not_wait_long_for_one_who_is_not() {
    let game = with_reward();
    let mut town = game.open();
    hit_twice(&mut town, "bob", "ann");
    crash(&mut town, &game);
    town.join("ann");
    town.run(30);
    assert_eq!(hooks(&game).len(), 0);
    town.run(15);
    assert_eq!((hooks(&game), town.gold("ann")), (FALL.map(String::from).into(), 11));
}

#[test]
fn a_records_changes_are_announced_in_order_even_if_a_player_stays_away() {
    let game = with_reward();
    let mut town = game.open();
    let ann = town.join("ann");
    town.use_(ann, "wall");
    town.use_(ann, "well");
    crash(&mut town, &game);
    let bob = town.join("bob");
    town.use_(bob, "wall");
    assert_eq!(hooks(&game), FALL);
}

#[test]
fn a_calls_key_outlasts_checkpoints_while_the_hook_that_made_it_may_come_again() {
    let game = Scripted::default().on("destroyed", |scene, _| {
        scene.apply_verb(scene.resolve("well").unwrap(), None, b"", None);
    });
    let mut town = game.open();
    hit_twice(&mut town, "ann", "ann");
    town.run(3);
    for player in ["bob", "ann"] {
        crash(&mut town, &game);
        town.join(player);
        town.run(120);
    }
    let well = town.object("well");
    assert_eq!((town.scene().record(well, None).unwrap().value, town.stored.journal.len()), (1, 0));
}

#[test]
fn a_switch_of_world_state_is_announced_again_after_a_crash_but_not_after_a_handover() {
    let game = Scripted::default();
    let mut town = Rig::new(&super::arena::arena("", "", ""), game.clone());
    town.join("ann");
    town.scene().shift_zone("past");
    town.run(1);
    crash(&mut town, &game);
    town.join("ann");
    assert_eq!(hooks(&game), ["switched present past"]);
    town.hand_over(&["ann".into()], Box::new(game.clone()));
    town.run(5);
    assert_eq!(hooks(&game).len(), 0);
}

#[test]
fn a_zone_without_game_code_keeps_no_journal_and_neither_does_a_plain_grant() {
    let mut town = Rig::new(&market(), ());
    hit_twice(&mut town, "ann", "ann");
    assert_eq!(town.stored.journal.len(), 0);

    let mut town = with_reward().open();
    town.join("ann");
    town.grant("ann", gold(1));
    town.run(2);
    assert_eq!((town.gold("ann"), town.stored.journal.len()), (1, 0));
}

#[test]
fn an_entry_keeps_the_form_and_the_call_key_that_are_stored() {
    let game = with_reward();
    let mut town = game.open();
    hit_twice(&mut town, "ann", "ann");
    town.run(2);
    let entries = town.stored.journal.values().skip(1).map(|it| serde_json::to_string(it).unwrap());
    let hit = r#"{"player":"ann","changes":[{"key":{"owner":{"Instance":"town"},"placement":"wall"},"record":[2,{"state":"destroyed","value":0}],"event_ids":[],"is_hit":true}],"seed":2343778756980564547}"#;
    assert_eq!(
        Vec::from_iter(entries),
        [hit, r#"{"player":"ann","call_key":10123942482973303099,"seed":5589565451239960189}"#]
    );
}
