//! Scopes, parties and receipts.

use zoned_content::Extensions;
use zoned_objects::{Owner, Scope};

use super::rig::{Rig, placed, yard};
use crate::*;

const TREASURES: &str = r#"
    {"id": "hoard", "rule": "flag", "latch": true, "scope": "per_party",
     "grants": [{"item_id": "ruby", "quantity": 1}]},
    {"id": "vein", "rule": "counter", "initial_value": 2, "scope": "per_party",
     "respawn_after_ms": 5000,
     "grants": [{"item_id": "ore", "quantity": 1}]},
    {"id": "relic", "rule": "claim_once", "scope": "global", "event_ids": ["taken"]},
    {"id": "altar", "rule": "flag", "conditions": [{"party_size": {"min": 2}}]}"#;

fn vault() -> Rig {
    let objects = placed(&["hoard", "vein", "relic", "altar"].map(|id| (id, id, [5.0, 6.0])));
    Rig::new(&yard("", TREASURES, &objects, &Extensions::default()), ())
}

fn regroup(town: &mut Rig, party: &str, members: &[&str]) {
    town.set_party(party, members);
    town.run(2);
}

#[test]
fn a_party_shares_a_record_and_a_change_of_party_swaps_it() {
    let mut town = vault();
    town.set_party("red", &["ann", "bob"]);
    let players = ["ann", "bob", "cat"].map(|name| town.join(name));
    town.use_(players[0], "hoard");
    assert_eq!(players.map(|it| town.state(it, "hoard").unwrap()), ["on", "on", "off"]);

    town.set_party("", &["bob"]);
    regroup(&mut town, "red", &["ann", "cat"]);
    assert_eq!(players.map(|it| town.state(it, "hoard").unwrap()), ["on", "off", "on"]);
}

#[test]
fn hopping_between_parties_opens_a_party_chest_for_nobody_twice() {
    let mut town = vault();
    town.set_party("red", &["ann", "bob"]);
    let [ann, cat] = ["ann", "cat"].map(|name| town.join(name));
    assert_eq!(town.use_(ann, "hoard"), "on@1");

    // Bob was not even here, and holds a receipt all the same.
    let bob = town.join("bob");
    for party in ["", "blue"] {
        regroup(&mut town, party, &["ann", "bob"]);
        assert_eq!([town.use_(ann, "hoard"), town.use_(bob, "hoard")], ["already_claimed"; 2]);
    }
    assert_eq!(town.use_(cat, "hoard"), "on@1");
    regroup(&mut town, "green", &["cat"]);
    assert_eq!(town.use_(cat, "hoard"), "already_claimed");
    assert_eq!([ann, bob, cat].map(|it| town.items(it).len()), [1, 0, 1]);
}

#[test]
fn a_change_of_party_that_the_zone_has_not_heard_of_fails_the_commit() {
    let mut town = vault();
    let ann = town.join("ann");
    town.run(1);
    town.set_party("red", &["ann", "bob"]);
    town.inputs.clear();
    assert_eq!(town.use_(ann, "hoard"), "on@1");
    let bob = town.join("bob");
    assert_eq!(town.state(bob, "hoard"), Some("on"));
}

#[test]
fn a_receipt_ends_with_the_respawn_or_reset_of_its_record() {
    let mut town = vault();
    town.set_party("red", &["ann", "bob"]);
    let [ann, _bob] = ["ann", "bob"].map(|name| town.join(name));
    assert_eq!(
        ["hoard", "vein", "vein"].map(|it| town.use_(ann, it)),
        ["on@1", "ready@1", "spent@2"]
    );
    regroup(&mut town, "", &["ann"]);
    assert_eq!(town.use_(ann, "vein"), "already_claimed");

    town.run(100);
    assert_eq!(["vein", "hoard"].map(|it| town.use_(ann, it)), ["ready@1", "already_claimed"]);
    town.inputs.push(Input::Admin(
        1,
        AdminRequest {
            request_id: "1".into(),
            is_one_off: false,
            player: None,
            change: AdminChange::Reset(vec![Scope::PerParty]),
        },
    ));
    assert_eq!(town.use_(ann, "hoard"), "on@1");
}

#[test]
fn a_condition_counts_members_who_are_elsewhere() {
    let mut town = vault();
    let ann = town.join("ann");
    assert_eq!(town.use_(ann, "altar"), "condition_failed");
    regroup(&mut town, "red", &["ann", "bob"]);
    assert_eq!(town.use_(ann, "altar"), "on@1");
}

#[test]
fn news_from_another_zone_shows_without_asking() {
    let (mut here, mut there) = (vault(), vault());
    let (ann, bob) = (here.join("ann"), there.join("bob"));
    there.use_(bob, "relic");
    here.inputs.push(there.stored.load(WatchKey::Records(Owner::Global)));
    here.run(1);
    assert_eq!(here.state(ann, "relic"), None);
}

#[test]
fn news_of_the_zones_own_commit_does_not_overtake_its_event() {
    let mut town = vault();
    let (ann, bob) = (town.join("ann"), town.join("bob"));
    town.store_is_slow = true;
    town.ask_to_use(ann, "relic");
    town.run(1);
    let settled = town.stored.settle(town.unsettled.remove(0));
    town.inputs.push(town.stored.load(WatchKey::Records(Owner::Global)));
    town.run(1);
    assert_eq!(town.state(bob, "relic"), Some("available"));
    town.inputs.push(settled);
    town.run(1);
    assert_eq!((town.events(bob), town.state(bob, "relic")), (vec!["taken"], None));
}

#[test]
fn a_door_is_open_for_one_player_and_a_crowd_cannot_push_another_through_it() {
    let mut town = Rig::town();
    let crowd: Vec<_> = (0..12).map(|index| town.join(&index.to_string())).collect();
    for &player in &crowd {
        town.walk(player, 5.0, 9.2);
        assert_eq!(town.use_(player, "cache"), "open@1");
        town.walk(player, 18.5, 15.0);
        assert_eq!(town.use_(player, "vault_door"), "open@1");
        town.walk(player, 10.0, 15.0);
    }
    let keyless = town.join_at("keyless", 19.1, 15.0);
    assert_eq!(
        [keyless, crowd[0]].map(|it| town.replica(it).object("vault_door").unwrap().state.solid),
        [true, false]
    );

    for &player in crowd.iter().chain([&keyless]) {
        town.steer(player, Intent::Target([30.0, 15.0].into()));
    }
    for tick in 0..200 {
        if tick == 100 {
            town.steer(keyless, Intent::Target([19.1, 19.0].into()));
        }
        town.run(1);
        assert!(town.at(keyless)[0] < 19.2);
    }
    assert!(crowd.iter().any(|it| town.at(*it)[0] > 21.0));
}
