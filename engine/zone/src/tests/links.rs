use zoned_content::Extensions;

use super::rig::{Rig, placed, yard};

const PARTS: &str = r#"
    {"id": "lever", "rule": "flag", "event_ids": ["moved"]},
    {"id": "prize", "rule": "claim_once", "scope": "per_player",
     "grants": [{"item_id": "gold", "quantity": 5}]},
    {"id": "door", "initial_state_id": "shut",
     "states": [{"id": "shut", "collision_enabled": true, "interactable": false},
         {"id": "open", "interactable": false}],
     "transitions": [
        {"id": "open", "verb": "open", "from_state_id": "shut", "to_state_id": "open",
         "event_ids": ["opened"]},
        {"id": "shut", "verb": "shut", "from_state_id": "open", "to_state_id": "shut"}]}"#;

fn puzzle(links: &str) -> Rig {
    let objects = placed(&[
        ("a", "lever", [4.0, 4.0]),
        ("b", "lever", [6.0, 4.0]),
        ("door", "door", [5.0, 7.0]),
        ("prize", "prize", [30.0, 30.0]),
    ]);
    Rig::new(
        &yard("", PARTS, &format!(r#"{objects}, "links": [{links}]"#), &Extensions::default()),
        (),
    )
}

fn two_levers() -> Rig {
    let both = r#"{"all": [{"object": {"id": "a", "state": "on"}},
        {"object": {"id": "b", "state": "on"}}]}"#;
    puzzle(&format!(
        r#"{{"on": "moved", "conditions": [{both}], "target": "door", "verb": "open"}},
           {{"on": "moved", "conditions": [{{"not": {both}}}], "target": "door", "verb": "shut"}},
           {{"on": "opened", "target": "prize"}}"#
    ))
}

#[test]
fn two_levers_open_a_door_that_no_player_can() {
    let mut town = two_levers();
    let ann = town.join("ann");
    assert_eq!(town.use_(ann, "door"), "not_interactable");
    for (lever, door) in [("a", "shut"), ("b", "open"), ("a", "shut"), ("a", "open")] {
        town.use_(ann, lever);
        assert_eq!(town.state(ann, "door"), Some(door));
    }
    assert_eq!(town.items(ann), [("gold", 5)]);
}

#[test]
fn cause_and_effects_are_one_commit() {
    let mut town = two_levers();
    let ann = town.join("ann");
    town.use_(ann, "a");
    town.ask_to_use(ann, "b");
    town.run(1);
    let [commit] = &*town.unsettled.concat() else { panic!("{:?}", town.unsettled) };
    let fed: Vec<_> = commit.feed.iter().map(|entry| &*entry.placement).collect();
    assert_eq!((commit.writes.len(), fed), (3, vec!["b", "door", "prize"]));
}

#[test]
fn two_players_who_pull_at_once_still_open_it() {
    let mut town = two_levers();
    let (ann, bob) = (town.join("ann"), town.join("bob"));
    town.ask_to_use(ann, "a");
    town.ask_to_use(bob, "b");
    town.run(3);
    assert_eq!(
        (town.state(ann, "door"), town.items(ann), town.items(bob)),
        (Some("open"), vec![], vec![("gold", 5)])
    );
}

#[test]
fn a_cycle_ends_when_each_link_has_fired_once() {
    let mut town = puzzle(
        r#"{"on": "moved", "from": "a", "target": "b"},
        {"on": "moved", "from": "b", "target": "a"}"#,
    );
    let ann = town.join("ann");
    assert_eq!(town.use_(ann, "a"), "off@1");
    assert_eq!((town.state(ann, "b"), town.events(ann).len()), (Some("on"), 3));
    assert_eq!(town.use_(ann, "a"), "off@2");
}
