//! Ways round a gate, a deadline or a receipt, and ways to lose what was earned.

use zoned_content::Extensions;

use super::arena::arena;
use super::rig::{Rig, interact, placed, yard};
use crate::*;

fn with_links(definitions: &str, objects: &[(&str, &str, [f32; 2])], links: &str) -> Rig {
    let contents = format!(r#"{}, "links": [{links}]"#, placed(objects));
    Rig::new(&yard("", definitions, &contents, &Extensions::default()), ())
}

#[test]
fn touching_an_object_needs_its_tags_too() {
    let holy = r#"{"id": "holy", "rule": "claim_once", "on_touch": true,
        "required_tags": ["priest"],
        "grants": [{"item_id": "relic", "quantity": 1}]}"#;
    let mut town = Rig::new(&arena("", holy, &placed(&[("holy", "holy", [8.0, 5.0])])), ());
    let session = town.join("ann");
    town.walk(session, 11.0, 5.0);
    assert_eq!(town.items(session), []);
    let ann = town.player("ann");
    town.scene().add_tag(ann, "priest").unwrap();
    town.walk(session, 5.0, 5.0);
    assert_eq!(town.items(session), [("relic", 1)]);
}

#[test]
fn a_harmless_verb_ends_neither_a_cooldown_nor_a_respawn() {
    let definitions = r#"
        {"id": "bell", "rule": "flag", "event_ids": ["rung"]},
        {"id": "well", "initial_state_id": "s", "states": [{"id": "s"}], "transitions": [
            {"id": "draw", "from_state_id": "s", "to_state_id": "s", "cooldown_ms": 60000},
            {"id": "ripple", "verb": "ripple", "from_state_id": "s", "to_state_id": "s"}]},
        {"id": "bush", "initial_state_id": "full", "states": [{"id": "full"}, {"id": "bare"}],
         "transitions": [
            {"id": "pick", "from_state_id": "full", "to_state_id": "bare",
             "respawn_after_ms": 1500},
            {"id": "inspect", "verb": "inspect", "from_state_id": "bare",
             "to_state_id": "bare"}]}"#;
    let objects = ["bell", "well", "bush"].map(|id| (id, id, [5.0, 6.0]));
    let mut town =
        with_links(definitions, &objects, r#"{"on": "rung", "target": "well", "verb": "ripple"}"#);
    let ann = town.join("ann");
    assert_eq!(
        ["well", "bell", "well", "bush"].map(|it| town.use_(ann, it)),
        ["s@1", "on@1", "cooldown", "bare@1"]
    );
    assert_eq!(town.request(ann, interact("bush", Some("inspect"), b"")), "bare@2");
    town.run(30);
    assert_eq!(town.state(ann, "bush"), Some("full"));
}

#[test]
fn a_teammates_grant_does_not_void_a_receipt() {
    let vein = r#"{"id": "vein", "rule": "counter", "initial_value": 2, "scope": "per_party",
        "grants": [{"item_id": "ore", "quantity": 1}]}"#;
    let mut town = with_links(vein, &[("vein", "vein", [5.0, 6.0])], "");
    town.set_party("red", &["ann"]);
    let [ann, bob] = ["ann", "bob"].map(|it| town.join(it));
    assert_eq!([town.use_(ann, "vein"), town.use_(ann, "vein")], ["ready@1", "spent@2"]);
    town.set_party("blue", &["ann", "bob"]);
    town.run(3);
    assert_eq!([town.use_(bob, "vein"), town.use_(ann, "vein")], ["ready@1", "already_claimed"]);
}

#[test]
fn nothing_is_paid_for_a_linked_reward_that_is_refused() {
    let definitions = r#"
        {"id": "keys", "rule": "claim_once", "grants": [{"item_id": "key", "quantity": 2}]},
        {"id": "slot", "rule": "counter", "initial_value": 9, "event_ids": ["paid"],
         "costs": [{"item_id": "key", "quantity": 1}]},
        {"id": "chest", "rule": "claim_once", "scope": "per_party",
         "grants": [{"item_id": "ruby", "quantity": 1}]}"#;
    let objects = ["keys", "slot", "chest"].map(|id| (id, id, [5.0, 6.0]));
    let mut town = with_links(definitions, &objects, r#"{"on": "paid", "target": "chest"}"#);
    let ann = town.join("ann");
    assert_eq!([town.use_(ann, "keys"), town.use_(ann, "slot")], ["claimed@1", "ready@1"]);
    town.set_party("blue", &["ann"]);
    town.run(3);
    assert_eq!(town.use_(ann, "slot"), "already_claimed");
    assert_eq!(town.items(ann), [("key", 1), ("ruby", 1)]);
}

#[test]
fn a_change_of_party_does_not_repeat_loot_that_a_party_object_links_to() {
    let definitions = r#"
        {"id": "lever", "rule": "flag", "latch": true, "scope": "per_party",
         "event_ids": ["pulled"], "respawn_after_ms": 5000},
        {"id": "relay", "rule": "clock_epoch", "event_ids": ["relayed"]},
        {"id": "chute", "rule": "clock_epoch", "grants": [{"item_id": "ruby", "quantity": 1}]},
        {"id": "door", "rule": "flag", "latch": true, "scope": "per_party"}"#;
    let objects = ["lever", "relay", "chute", "door"].map(|id| (id, id, [5.0, 6.0]));
    let links = r#"{"on": "pulled", "target": "relay"}, {"on": "relayed", "target": "chute"},
        {"on": "pulled", "target": "door"}"#;
    let mut town = with_links(definitions, &objects, links);
    town.set_party("red", &["ann", "bob"]);
    let [ann, bob] = ["ann", "bob"].map(|it| town.join(it));
    assert_eq!(town.use_(ann, "lever"), "on@1");

    for (party, name, session) in [("blue", "ann", ann), ("green", "bob", bob)] {
        town.set_party(party, &[name]);
        town.run(3);
        assert_eq!(town.use_(session, "lever"), "on@1");
        assert_eq!(town.state(session, "door"), Some("on"));
    }
    assert_eq!([town.items(ann), town.items(bob)], [vec![("ruby", 1)], vec![]]);

    town.run(100);
    assert_eq!(town.use_(ann, "lever"), "on@2");
    assert_eq!(town.items(ann), [("ruby", 2)]);

    // Cat has had nothing, so ann may not latch their lever for nothing.
    let cat = town.join("cat");
    town.set_party("gold", &["ann", "cat"]);
    town.run(3);
    assert_eq!([town.use_(ann, "lever"), town.use_(cat, "lever")], ["already_claimed", "on@1"]);
    assert_eq!([town.items(ann), town.items(cat)], [[("ruby", 2)], [("ruby", 1)]]);
}

/// Ann uses `first` alone, and is then put in a party with cat.
fn after_a_change_of_party(first: &str) -> (Rig, [SessionId; 2]) {
    let definitions = r#"
        {"id": "lever", "rule": "flag", "latch": true, "scope": "per_party", "event_ids": ["pulled"]},
        {"id": "reward", "rule": "claim_once", "scope": "per_player",
         "grants": [{"item_id": "ruby", "quantity": 1}]},
        {"id": "button", "rule": "clock_epoch", "event_ids": ["pressed"]},
        {"id": "chest", "rule": "claim_once", "scope": "per_party",
         "grants": [{"item_id": "opal", "quantity": 1}]},
        {"id": "door", "rule": "flag"}"#;
    let objects = ["lever", "reward", "button", "chest", "door"].map(|id| (id, id, [5.0, 6.0]));
    let links = r#"{"on": "pulled", "target": "reward"}, {"on": "pressed", "target": "chest"},
        {"on": "pressed", "target": "door"}"#;
    let mut town = with_links(definitions, &objects, links);
    let players = ["ann", "cat"].map(|it| town.join(it));
    town.use_(players[0], first);
    town.set_party("gold", &["ann", "cat"]);
    town.run(3);
    (town, players)
}

#[test]
fn a_reward_that_one_member_has_had_is_kept_for_the_other() {
    let (mut town, [ann, cat]) = after_a_change_of_party("lever");
    assert_eq!([town.use_(ann, "lever"), town.use_(cat, "lever")], ["already_claimed", "on@1"]);
    assert_eq!([town.items(ann), town.items(cat)], [[("ruby", 1)]; 2]);
}

#[test]
fn a_reward_that_every_member_has_had_holds_nobody_up() {
    let (mut town, [ann, cat]) = after_a_change_of_party("lever");
    town.use_(cat, "reward");
    assert_eq!(town.use_(ann, "lever"), "on@1");

    town.set_party("grey", &["ann", "cat"]);
    town.run(3);
    assert_eq!(town.use_(ann, "lever"), "on@1");
    assert_eq!([town.items(ann), town.items(cat)], [[("ruby", 1)]; 2]);
}

#[test]
fn a_use_that_takes_nothing_from_a_teammate_goes_ahead() {
    let (mut town, [ann, cat]) = after_a_change_of_party("button");
    assert_eq!(town.state(ann, "door"), Some("on"));
    town.use_(ann, "button");
    assert_eq!(town.state(ann, "door"), Some("off"));
    town.use_(cat, "button");
    assert_eq!([town.items(ann), town.items(cat)], [[("opal", 1)]; 2]);
}

#[test]
fn a_link_tells_its_cause_nothing_of_an_object_out_of_view() {
    let definitions = r#"{"id": "bell", "rule": "flag", "event_ids": ["rung"]},
        {"id": "vault", "rule": "flag", "event_ids": ["secret"]}"#;
    let objects = placed(&[("bell", "bell", [5.0, 6.0]), ("vault", "vault", [38.0, 38.0])]);
    let contents = format!(r#"{objects}, "links": [{{"on": "rung", "target": "vault"}}]"#);
    let mut town = Rig::new(&arena("player.view_radius = 10", definitions, &contents), ());
    let ann = town.join("ann");
    town.use_(ann, "bell");
    assert_eq!(town.events(ann), ["rung"]);
}

const SHORT_PLAYERS: &str =
    "contact.profiles.short = {radius = 0.4, heights = [0, 1.8]}\nplayer.profile = 'short'";
const SLAB: &str = r#"{"min": [0, 0], "max": [10, 10], "heights": [2.5, 3]}"#;

#[test]
fn no_line_of_sight_goes_through_a_seam_or_a_floor() {
    let gem = r#"{"id": "gem", "rule": "claim_once", "line_of_sight": true, "reach": 5}"#;
    let contents = format!(
        r#""walls": [{SLAB}, {{"min": [6, 0], "max": [7, 5]}}, {{"min": [6, 5], "max": [7, 10]}}],
        "objects": [
            {{"id": "beyond", "definition": "gem", "at": [8, 5], "size": [1, 1]}},
            {{"id": "above", "definition": "gem", "at": [5, 3.1, 5], "size": [1, 1]}},
            {{"id": "beside", "definition": "gem", "at": [5, 8], "size": [1, 1]}}]"#
    );
    let mut town = Rig::new(&arena(SHORT_PLAYERS, gem, &contents), ());
    let ann = town.join("ann");
    let replies = ["beyond", "above", "beside"].map(|it| town.use_(ann, it));
    assert_eq!(replies, ["obstructed", "obstructed", "claimed@1"]);
}

#[test]
fn a_lift_stops_its_rider_at_the_ceiling() {
    let contents = format!(
        r#""walls": [{SLAB}],
        "objects": [{{"id": "lift", "definition": "lift", "at": [5, 5], "size": [2, 2],
            "path": {{"points": [[5, 6, 5]], "speed": 2, "mode": "once"}}}}]"#
    );
    let lift = r#"{"id": "lift", "rule": "clock_epoch"}"#;
    let mut town = Rig::new(&arena(SHORT_PLAYERS, lift, &contents), ());
    let ann = town.join("ann");
    town.use_(ann, "lift");
    town.run(100);
    let ann = town.player("ann");
    let at = town.scene().position(ann).unwrap();
    assert!((0.6..=0.7).contains(&at.y) && (at.x, at.z) == (5.0, 5.0), "{at}");
}

/// Pays a coin for any message, and a gem for leaving.
struct Patron;

impl Game for Patron {
    fn message(&mut self, scene: &mut Scene, player: PlayerId, _: &str, _: &[u8]) {
        scene.grant(player, Grant::repeatable("tip").item("coin", 1));
    }

    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {
        scene.grant(player, Grant::repeatable("farewell").item("gem", 1));
    }
}

#[test]
fn a_player_who_leaves_or_reconnects_still_gets_what_was_granted() {
    let mut town = Rig::new(&arena("", "", ""), Patron);
    let tip = |session| Input::Game { session, kind: "tip".into(), payload: Vec::new() };
    let first = town.join("ann");
    town.store_is_slow = true;
    town.inputs.extend([tip(first), tip(first)]);
    town.run(1);
    let second = town.join("ann");
    town.store_is_slow = false;
    town.inputs.extend([tip(second), Input::Leave(second)]);
    town.run(10);
    let inventory = &town.stored.characters["ann"].0.inventory;
    assert_eq!(
        (inventory.count("coin"), inventory.count("gem"), town.zone.player_count()),
        (3, 1, 0)
    );
}

#[test]
fn a_lever_stays_unpulled_for_a_player_who_has_no_room_for_its_loot() {
    let definitions = r#"
        {"id": "lever", "rule": "flag", "latch": true, "event_ids": ["pulled"]},
        {"id": "chest", "rule": "claim_once", "grants": [{"item_id": "gold", "quantity": 1}]}"#;
    let objects = ["lever", "chest"].map(|id| (id, id, [5.0, 6.0]));
    let mut town = with_links(definitions, &objects, r#"{"on": "pulled", "target": "chest"}"#);
    let full = serde_json::json!({"inventory": {"gold": u64::MAX}});
    let full = (serde_json::from_value(full).unwrap(), zoned_ids::Revision(1));
    town.stored.characters.insert("ann".into(), full);
    let [ann, bob] = ["ann", "bob"].map(|it| town.join(it));
    assert_eq!([town.use_(ann, "lever"), town.use_(bob, "lever")], ["inventory_full", "on@1"]);
    assert_eq!(town.items(bob), [("gold", 1)]);
}

#[test]
fn a_shared_lever_that_works_once_is_kept_for_the_teammate_whom_it_can_pay() {
    let definitions = r#"
        {"id": "lever", "rule": "flag", "latch": true, "event_ids": ["pulled"]},
        {"id": "chest", "rule": "claim_once", "scope": "per_party",
         "grants": [{"item_id": "opal", "quantity": 1}]}"#;
    let objects = ["lever", "chest"].map(|id| (id, id, [5.0, 6.0]));
    let mut town = with_links(definitions, &objects, r#"{"on": "pulled", "target": "chest"}"#);
    let [ann, cat] = ["ann", "cat"].map(|it| town.join(it));
    town.use_(ann, "chest");
    town.set_party("gold", &["ann", "cat"]);
    town.run(3);
    assert_eq!([town.use_(ann, "lever"), town.use_(cat, "lever")], ["already_claimed", "on@1"]);
    assert_eq!([town.items(ann), town.items(cat)], [[("opal", 1)]; 2]);
}
