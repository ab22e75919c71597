//! The game's calls stay open while the store is away.

use super::scripted::{Scripted, gold};
use super::spawners::den;
use crate::*;

#[test]
fn a_grant_outlasts_an_outage_and_its_players_logout() {
    let game = Scripted::default();
    let mut town = game.open();
    let (ann, bob) = (town.join("ann"), town.join("bob"));
    town.store_is_away = true;
    town.grant("ann", gold(3));
    town.inputs.push(Input::Leave(ann));
    assert_eq!(town.use_(bob, "well"), "store_unavailable");
    town.run(1200);
    assert_eq!((game.take().len(), town.zone.has_game_calls()), (0, true));

    town.store_is_away = false;
    town.run(23);
    assert_eq!((game.take(), town.gold("ann")), (vec!["finished".into()], 3));
    assert_eq!((town.zone.player_count(), town.zone.is_settled()), (1, true));
}

#[test]
fn a_store_that_is_away_is_asked_less_and_less_often_and_is_blamed_for_the_wait() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    town.store_is_away = true;
    town.grant("ann", gold(3));
    town.ask_to_use(ann, "well");
    let sent = (0..200).filter(|_| {
        town.run(1);
        !town.unsettled.is_empty()
    });
    assert_eq!(sent.count(), 12);
    assert_eq!(town.replies(ann), ["store_unavailable"]);
}

#[test]
fn a_grant_is_paid_once_however_its_players_return_races_with_it() {
    for ticks_to_arrive in 0..6 {
        let game = Scripted::default();
        let mut town = game.open();
        town.join("ann");
        town.store_is_slow = true;
        town.grant("ann", gold(3));
        town.grant("ann", gold(4));
        town.run(2);
        let arrival = town.arrival("ann");
        town.store_is_slow = false;
        town.run(ticks_to_arrive);
        let ann = town.admit(arrival);
        town.run(6);
        assert_eq!(game.take(), ["finished"; 2], "{ticks_to_arrive}");
        assert_eq!(
            (town.gold("ann"), town.items(ann)),
            (7, vec![("gold", 7)]),
            "{ticks_to_arrive}"
        );
        assert_eq!(town.use_(ann, "stall"), "ready@1");
    }
}

#[test]
fn a_grant_is_paid_if_the_login_that_fenced_it_never_arrives_and_refused_after_an_erasure() {
    for (is_erased, heard, paid) in [(false, "finished", 3), (true, "finished not_in_world", 0)] {
        let game = Scripted::default();
        let mut town = game.open();
        town.join("ann");
        town.arrival("ann");
        if is_erased {
            town.stored.epochs.clear();
        }
        town.grant("ann", gold(3));
        town.run(5);
        assert_eq!((game.take(), town.gold("ann")), (vec![heard.into()], paid));
        assert!(town.zone.is_idle());
    }
}

#[test]
fn parties_are_set_in_order_once_the_store_is_back() {
    let game = Scripted::default();
    let mut town = game.open();
    town.join("ann");
    town.store_is_away = true;
    town.scene().set_party("red", &["ann", "bob"]);
    town.scene().set_party("blue", &["ann", "cat"]);
    town.run(200);
    assert_eq!(game.take().len(), 0);
    town.store_is_away = false;
    town.run(25);
    let ann = town.player("ann");
    assert_eq!(&*town.scene().player(ann).unwrap().party().unwrap().name, "blue");
    assert_eq!(game.take(), ["finished"; 2]);
}

#[test]
fn a_player_whom_the_game_sends_away_keeps_walking_until_the_store_is_back() {
    let mut town = Scripted::default().open();
    let session = town.join("ann");
    town.store_is_away = true;
    let ann = town.player("ann");
    town.scene().transfer(ann, "cave", None);
    assert_eq!(town.walk(session, 15.0, 5.0), [15.0, 5.0]);
    town.store_is_away = false;
    town.run(23);
    assert_eq!((town.stored.destinations.len(), town.zone.player_count()), (1, 0));
}

#[test]
fn rounds_that_were_granted_in_order_are_paid_in_order_after_an_outage() {
    let mut town = Scripted::default().open();
    town.join("ann");
    town.join("bob");
    town.store_is_away = true;
    town.grant("ann", gold(1));
    town.grant("ann", Grant::round("wave", 1).item("gold", 10));
    town.run(30);
    town.store_is_away = false;
    town.grant("bob", Grant::round("wave", 2).item("gold", 10));
    town.run(30);
    assert_eq!([town.gold("ann"), town.gold("bob")], [11, 10]);
}

/// Kills so many pawns of one slot, and returns their bounties unpaid.
fn bounties(town: &mut super::rig::Rig, count: usize) -> Vec<Grant> {
    let slay = |_| {
        let pawn = town.pawns()[0];
        let bounty = town.scene().bounty(pawn).unwrap().item("gold", 1);
        town.scene().despawn(pawn);
        town.run(3);
        bounty
    };
    (0..count).map(slay).collect()
}

#[test]
fn each_life_pays_once_in_any_order() {
    let mut town = den(r#""respawn_ms": 100"#, ());
    let lives = bounties(&mut town, 3);
    let paid = [2, 0, 2, 1, 0, 1].map(|life| {
        town.grant("ann", lives[life].clone());
        town.run(4);
        town.gold("ann")
    });
    assert_eq!(paid, [1, 2, 2, 3, 3, 3]);
}

#[test]
fn a_slot_lists_only_its_latest_paid_lives_and_never_pays_one_that_it_has_forgotten() {
    let mut town = den(r#""respawn_ms": 100"#, ());
    let lives = bounties(&mut town, 40);
    for life in lives[1..].iter().chain(&lives) {
        town.grant("ann", life.clone());
    }
    town.run(200);
    let Some(Value::Round(paid)) = town.stored.facts.values().map(|it| &it.value).next() else {
        panic!()
    };
    assert_eq!((town.gold("ann"), paid.listed.len()), (39, 32));
}

#[test]
fn a_round_that_the_first_release_stored_covers_every_life_up_to_it() {
    let mut town = den(r#""respawn_ms": 100"#, ());
    let lives = bounties(&mut town, 3);
    town.grant("ann", lives[1].clone());
    town.run(4);
    let fact = town.stored.facts.values_mut().next().unwrap();
    let Value::Round(paid) = &mut fact.value else { panic!() };
    *paid = serde_json::from_str(&format!(r#"{{"round": {}}}"#, paid.round)).unwrap();
    let paid = [0, 1, 2, 0, 2].map(|life| {
        town.grant("ann", lives[life].clone());
        town.run(4);
        town.gold("ann")
    });
    assert_eq!(paid, [1, 1, 2, 2, 2]);
}

#[test]
fn a_key_can_pay_once_in_a_map_or_in_the_world_instead_of_in_each_zone() {
    let world = std::sync::Arc::new(super::scripted::market());
    let mut stored = Default::default();
    let paid = ["cave:1", "cave:2"].map(|zone| {
        let mut cave =
            super::rig::Rig::open(world.clone(), zone, Box::new(()), Box::default()).unwrap();
        cave.stored = std::mem::take(&mut stored);
        cave.join(zone);
        cave.grant(zone, Grant::once("boss").item("gold", 1));
        cave.grant(zone, Grant::round("boss", 0).in_map().item("gold", 10));
        cave.grant(zone, Grant::once("boss").in_world().item("gold", 100));
        cave.run(8);
        let paid = cave.gold(zone);
        stored = cave.stored;
        paid
    });
    assert_eq!(paid, [111, 1]);
}
