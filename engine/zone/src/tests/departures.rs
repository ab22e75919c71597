//! What the game does for a player who is leaving is stored.

use zoned_objects::Owner;

use super::rig::Rig;
use super::scripted::{Scripted, gold};
use crate::*;

fn with_parting_gift() -> Scripted {
    Scripted::default().on("leaving", |scene, player| _ = scene.grant(player.unwrap(), gold(5)))
}

fn farewells(town: &Rig) -> u32 {
    io::saved::decode::<Saved>(&town.stored.states["ann"]).unwrap().read().unwrap()
}

fn is_moved(town: &Rig, session: SessionId) -> bool {
    town.clients[&session].heard.last() == Some(&Message::Dismissed(Dismissal::Moved))
}

fn send_to_cave(town: &mut Rig) {
    let ann = town.player("ann");
    town.scene().transfer(ann, "cave", None);
}

#[test]
fn what_leaving_does_at_a_logout_is_stored() {
    let mut town = with_parting_gift().open();
    let ann = town.join("ann");
    town.inputs.push(Input::Leave(ann));
    town.run(1);
    assert_eq!(town.zone.player_count(), 1);
    town.run(1);
    assert_eq!((town.gold("ann"), farewells(&town), town.zone.is_idle()), (5, 1, true));
}

#[test]
fn what_leaving_does_at_a_transfer_is_stored_before_the_player_goes_on() {
    let game = with_parting_gift();
    let mut town = game.open();
    let ann = town.join("ann");
    send_to_cave(&mut town);
    town.run(2);
    assert_eq!((town.zone.player_count(), is_moved(&town, ann)), (0, false));
    town.run(2);
    assert_eq!((town.gold("ann"), is_moved(&town, ann)), (5, false));
    town.run(1);
    assert_eq!((farewells(&town), is_moved(&town, ann), town.zone.is_idle()), (1, true, true));
    assert_eq!(game.take(), ["finished"; 2]);
}

#[test]
fn a_transfer_that_leaving_adds_nothing_to_costs_no_further_commit_or_tick() {
    let mut town = Rig::new(&super::scripted::market(), ());
    let ann = town.join("ann");
    send_to_cave(&mut town);
    town.run(2);
    assert_eq!((is_moved(&town, ann), town.zone.is_idle()), (true, true));
}

#[test]
fn a_grant_that_is_made_while_a_transfer_is_in_flight_is_paid_but_a_second_transfer_is_not_made() {
    let game = Scripted::default();
    let mut town = game.open();
    town.join("ann");
    send_to_cave(&mut town);
    town.run(1);
    town.grant("ann", gold(2));
    send_to_cave(&mut town);
    town.run(6);
    assert_eq!(game.take(), ["finished", "finished", "finished not_in_world"]);
    assert_eq!((town.gold("ann"), town.stored.destinations.len()), (2, 1));
}

#[test]
fn a_parting_state_does_not_overwrite_that_of_a_zone_which_has_the_player_already() {
    let mut town = with_parting_gift().open();
    town.join("ann");
    send_to_cave(&mut town);
    town.run(1);
    let settled = town.stored.settle(town.unsettled.remove(0));
    town.inputs.push(settled);
    *town.stored.epochs.get_mut("ann").unwrap() += 1;
    town.run(8);
    assert_eq!((town.gold("ann"), farewells(&town)), (5, 0));
}

#[test]
fn a_game_that_keeps_paying_a_leaver_does_not_keep_them_and_loses_no_payment() {
    let game = Scripted::default();
    let mut town = game.open();
    let session = town.join("ann");
    let ann = town.player("ann");
    town.inputs.push(Input::Leave(session));
    let mut accepted = 0;
    while town.zone.player_count() == 1 && accepted < 100 {
        town.scene().grant(ann, gold(1));
        town.scene().grant(ann, gold(1));
        accepted += 2;
        town.run(1);
    }
    town.run(10);
    assert_eq!((accepted, town.gold("ann"), town.zone.is_idle()), (6, 6, true));
}

#[test]
fn a_login_that_the_zones_transfer_has_overtaken_is_sent_on() {
    let mut town = Scripted::default().open();
    town.join("ann");
    let late = town.arrival("ann");
    send_to_cave(&mut town);
    town.run(8);
    assert_eq!(town.stored.destinations.len(), 1);
    let late = town.admit(late);
    assert_eq!(town.clients[&late].heard, [Message::Dismissed(Dismissal::Fenced)]);
    assert_eq!(town.zone.player_count(), 0);
}

#[test]
fn a_departed_player_is_paid_a_partys_loot_under_the_party_that_they_have_joined_since() {
    let game = Scripted::default();
    let chest = r#"{"id": "chest", "rule": "claim_once", "scope": "per_party",
        "grants": [{"item_id": "gold", "quantity": 1}]}"#;
    let objects = super::rig::placed(&[("chest", "chest", [9.0, 9.0])]);
    let mut town =
        Rig::new(&super::rig::yard("", chest, &objects, &Default::default()), game.clone());
    town.join("ann");
    town.run(1);
    town.arrival("ann");
    let party = Some(Party::new("red".into(), vec!["ann".into()]));
    let membership = Membership { party, ..Membership::default() };
    town.stored.write(Key::Membership("ann".into()), Value::Membership(membership));
    let (ann, chest) = (town.player("ann"), town.object("chest"));
    town.scene().apply_verb(chest, None, b"", Some(ann));
    town.run(10);
    assert_eq!((game.take().pop().unwrap(), town.gold("ann")), ("finished".into(), 1));
    let owners = town.stored.records().map(|(key, _)| key.owner);
    assert!(owners.eq([zoned_objects::Owner::Party("red".into())]));
}

#[test]
fn a_player_who_logs_out_with_a_hit_in_flight_is_still_there_for_its_hook() {
    let game =
        Scripted::default().on("changed", |scene, ann| _ = scene.grant(ann.unwrap(), gold(1)));
    let mut town = game.open();
    let ann = town.join("ann");
    town.ask_to_use(ann, "wall");
    town.run(1);
    town.inputs.push(Input::Leave(ann));
    town.run(3);
    assert_eq!((town.gold("ann"), town.zone.is_idle()), (1, true));
}

#[test]
fn what_leaving_does_is_kept_if_the_player_is_back_before_its_grant_is_stored() {
    let mut town = with_parting_gift().open();
    for _ in 0..3 {
        let ann = town.join("ann");
        town.inputs.push(Input::Leave(ann));
    }
    town.run(10);
    assert_eq!((town.gold("ann"), farewells(&town)), (15, 3));
}

#[test]
fn a_transfer_takes_the_state_that_the_game_has_now_and_holds_its_player_meanwhile() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    town.steer(ann, Intent::Target(glam::Vec2::new(30.0, 30.0)));
    town.store_is_slow = true;
    send_to_cave(&mut town);
    town.run(2);
    let held_at = town.at(ann);
    town.run(5);
    assert_eq!(town.at(ann), held_at);
    let carried = &town.unsettled[0][0].actors[0].destination.as_ref().unwrap().state;
    assert_eq!(io::saved::decode::<Saved>(carried).unwrap(), Saved::of(&0));
}

#[test]
fn a_grant_by_name_reaches_a_player_who_is_here_or_has_left_or_was_never_here() {
    let game = Scripted::default();
    let mut town = game.open();
    let ann = town.join("ann");
    town.join("bob");
    town.inputs.push(Input::Leave(ann));
    town.run(2);
    town.stored.epochs.insert("cid".into(), 4);
    for name in ["bob", "ann", "cid", "nobody", " "] {
        town.scene().grant_by_name(name, gold(2));
        town.run(4);
    }
    assert_eq!(["bob", "ann", "cid"].map(|it| town.gold(it)), [2; 3]);
    assert_eq!(game.take()[3..], ["finished not_in_world", "finished invalid_name"]);
}

#[test]
fn a_grant_by_name_is_paid_once_however_a_login_races_with_it_and_leaves_the_state_alone() {
    for ticks in 0..5 {
        let game = Scripted::default();
        let mut town = game.open();
        let ann = town.join("ann");
        town.inputs.push(Input::Leave(ann));
        town.run(2);
        town.restart(game.clone());
        town.scene().grant_by_name("ann", gold(2));
        town.run(ticks);
        let ann = town.join("ann");
        town.run(45);
        assert_eq!((town.items(ann), farewells(&town)), (vec![("gold", 2)], 1), "{ticks} ticks");
    }
}

#[test]
fn a_zone_stops_watching_what_it_watched_for_a_player_once_their_calls_are_done() {
    let mut town = with_parting_gift().open();
    let ann = town.join("ann");
    town.set_party("red", &["ann"]);
    town.run(3);
    assert_eq!(town.watched.len(), 3, "{:?}", town.watched);
    town.inputs.push(Input::Leave(ann));
    town.run(3);
    town.scene().grant_by_name("ann", gold(1));
    town.run(4);
    assert_eq!(
        (town.gold("ann"), Vec::from_iter(town.watched)),
        (6, vec![WatchKey::Records(Owner::Global)])
    );
}

#[test]
fn a_player_who_logs_out_with_a_transfer_in_flight_keeps_what_leaving_has_done() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    send_to_cave(&mut town);
    town.run(1);
    town.inputs.push(Input::Leave(ann));
    town.run(5);
    assert_eq!((town.stored.destinations.len(), farewells(&town)), (1, 1));
}
