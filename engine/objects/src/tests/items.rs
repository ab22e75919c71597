//! Unique items: in a bag, as costs and conditions, and between holders.

use serde_json::{Value, json};

use super::*;

fn item(id: &str, kind: &str, data: Value) -> Item {
    Item::new(id.into(), kind.into(), data)
}

fn key(id: &str, door: &str) -> Item {
    item(id, "key", json!({"door": door, "worn": true}))
}

fn keys(data: Value, quantity: u32) -> Uniques {
    Uniques { kind: "key".into(), data, quantity }
}

fn carrying(items: impl IntoIterator<Item = Item>) -> Character {
    let mut character = Character::default();
    character.items = Bag::from_iter(items);
    character
}

fn full() -> Character {
    carrying((0..MAX_ITEMS).map(|index| key(&index.to_string(), "crypt")))
}

fn ids(bag: &Bag) -> Vec<&str> {
    let mut ids = Vec::from_iter(bag.iter().map(|it| &*it.id));
    ids.sort_unstable();
    ids
}

/// Each as "id revision".
fn refs(items: &[ItemRef]) -> Vec<String> {
    items.iter().map(|it| format!("{} {}", it.id, it.revision)).collect()
}

#[test]
fn a_bag_shows_its_changes_and_leaves_its_original_alone() {
    let before = Bag::from_iter([key("a", "crypt"), key("b", "crypt"), key("c", "crypt")]);
    let mut bag = before.clone();
    bag.take(&"a".into()).unwrap();
    bag.put(key("b", "tower"));
    bag.put(key("d", "tower"));
    assert_eq!(bag.take(&"a".into()), Err(Refusal::UnknownItem));
    assert_eq!((ids(&bag), bag.count()), (vec!["b", "c", "d"], 3));
    let ItemChanges { gained, lost, changed } = bag.changes_since(&before);
    assert_eq!([refs(&gained), refs(&lost), refs(&changed)], [["d 1"], ["a 1"], ["b 1"]]);
    let to_store = Vec::from_iter(bag.changes().map(|(id, item)| (&**id, item.is_some())));
    assert_eq!(to_store, [("a", false), ("b", true), ("d", true)]);

    assert_eq!(bag.settle(), ["a", "b", "d"].map(Name::from));
    assert_eq!(bag, Bag::from_iter([key("b", "tower"), key("c", "crypt"), key("d", "tower")]));
    assert_eq!(ids(&before), ["a", "b", "c"]);
}

#[test]
fn a_condition_counts_the_items_that_have_its_fields_and_takes_none() {
    for (wanted, holds) in [
        (keys(json!({}), 3), true),
        (keys(json!({}), 4), false),
        (keys(json!({"door": "crypt"}), 2), true),
        (keys(json!({"door": "crypt"}), 3), false),
        (keys(json!({"door": "crypt", "worn": false}), 1), false),
        (keys(json!({"owner": null}), 1), false),
    ] {
        let conditions = vec![Condition::HasUniques(wanted.clone())];
        let mut scene = Scene::new(Preset::ClaimOnce, 0, &Effects { conditions, ..gold() });
        let map = item("d", "map", json!({"door": "crypt"}));
        scene.actor = carrying([key("a", "crypt"), key("b", "crypt"), key("c", "tower"), map]);
        let expected = if holds { "claimed 0 1" } else { "condition_failed" };
        assert_eq!((&*scene.use_at(0), scene.actor.items.count()), (expected, 4), "{wanted:?}");
    }
}

#[test]
fn a_unique_cost_destroys_what_matches_and_no_item_pays_twice() {
    let unique_costs = vec![keys(json!({"door": "crypt"}), 1); 2];
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &Effects { unique_costs, ..gold() });
    scene.actor = carrying([key("a", "tower"), key("b", "crypt")]);
    assert_eq!(scene.use_at(0), "condition_failed");
    scene.actor.items.put(key("c", "crypt"));
    assert_eq!(scene.use_at(0), "claimed 0 1");
    assert_eq!(ids(&scene.actor.items), ["a"]);
}

#[test]
fn a_wide_cost_leaves_a_narrow_one_its_item() {
    let unique_costs = vec![keys(json!({}), 1), keys(json!({"door": "crypt"}), 1)];
    let effects = Effects { unique_costs, ..Effects::default() };
    for [crypt, tower] in [["a", "b"], ["b", "a"]] {
        let after = carrying([key(crypt, "crypt"), key(tower, "tower")]).after(&effects);
        assert_eq!(after.map(|it| it.items.count()), Ok(0));
    }
}

#[test]
fn every_use_of_a_preset_pays_its_unique_cost() {
    let effects = Effects { unique_costs: vec![keys(json!({}), 1)], ..gold() };
    for preset in [Preset::Durability, Preset::Flag { latch: false }] {
        let mut scene = Scene::new(preset, 2, &effects);
        scene.actor = carrying([key("a", "crypt")]);
        scene.use_at(0);
        assert_eq!(scene.use_at(0), "condition_failed", "{preset:?}");
    }
}

#[test]
fn without_an_actor_a_unique_cost_cannot_be_paid() {
    let effects = Effects { unique_costs: vec![keys(json!({}), 1)], ..gold() };
    let scene = Scene::new(Preset::ClaimOnce, 0, &effects);
    assert_eq!(scene.decide(Trigger::Server(None), false, 0), Err(Refusal::ConditionFailed));
}

#[test]
fn a_full_bag_takes_a_new_item_only_in_exchange() {
    let one = || vec![keys(json!({}), 1)];
    for (unique_costs, expected) in [(vec![], "too_many_items"), (one(), "claimed 0 1")] {
        let effects = Effects { unique_costs, unique_grants: one(), ..gold() };
        let mut scene = Scene::new(Preset::ClaimOnce, 0, &effects);
        scene.actor = full();
        assert_eq!((&*scene.use_at(0), scene.actor.items.count()), (expected, MAX_ITEMS));
    }
}

/// Ann has the key `a`, Bob has nothing, and Cy has no room.
fn holdings() -> Holdings {
    let mut holdings = Holdings::default();
    holdings.add("ann".into(), carrying([key("a", "crypt")]));
    holdings.add("bob".into(), Character::default());
    holdings.add("cy".into(), full());
    holdings
}

fn give(id: &str, from: &str, to: &str) -> Step {
    Step::Move { id: id.into(), from: from.into(), to: to.into() }
}

fn apply(holder: &str, effects: Effects) -> Step {
    Step::Apply(holder.into(), effects.into())
}

#[test]
fn each_step_sees_those_before_it() {
    let mut holdings = holdings();
    for step in [
        give("a", "ann", "bob"),
        Step::SetData("bob".into(), "a".into(), json!({"door": "tower"})),
        Step::Require("bob".into(), "a".into(), 3),
        apply("ann", gold()),
        apply("ann", Effects { costs: vec![stack("gold", 1)], ..Effects::default() }),
        Step::Require("cy".into(), "0".into(), 1),
    ] {
        assert_eq!(holdings.apply(&step, &mut Dice::default()), Ok(vec![]), "{step:?}");
    }
    let finished = Vec::from_iter(holdings.finish().map(|(_, holding)| holding));
    let [ann, bob, cy] = &*finished else { panic!("three holders were added") };
    assert_eq!(refs(&ann.item_changes().lost), ["a 1"]);
    assert_eq!([&ann.grants, &ann.costs], [&[stack("gold", 1)]; 2]);
    assert_eq!(refs(&bob.item_changes().gained), ["a 3"]);
    assert_eq!(bob.after.items.get("a").unwrap().data, json!({"door": "tower"}));
    assert_eq!([ann, bob, cy].map(Holding::has_changed), [true, true, false]);
}

#[test]
fn an_item_that_a_step_has_made_can_be_destroyed_by_the_next() {
    let mut holdings = holdings();
    let mut dice = Dice::default();
    let make = apply("bob", Effects { unique_grants: vec![keys(json!({}), 2)], ..gold() });
    let made = holdings.apply(&make, &mut dice).unwrap();
    holdings.apply(&Step::Destroy("bob".into(), made[0].id.clone()), &mut dice).unwrap();
    assert_eq!(ids(&holdings.get(&"bob".into()).unwrap().items), [&*made[1].id]);
}

#[test]
fn a_step_that_cannot_be_taken_says_why() {
    let large = json!({"text": "x".repeat(MAX_ITEM_BYTES)});
    let make = |unique| apply("bob", Effects { unique_grants: vec![unique], ..gold() });
    for (step, refusal) in [
        (give("a", "bob", "ann"), Refusal::UnknownItem),
        (give("a", "ann", "dee"), Refusal::UnknownObject),
        (give("a", "ann", "cy"), Refusal::TooManyItems),
        (Step::Destroy("bob".into(), "a".into()), Refusal::UnknownItem),
        (Step::Require("bob".into(), "a".into(), 1), Refusal::UnknownItem),
        (Step::Require("ann".into(), "a".into(), 2), Refusal::ConditionFailed),
        (Step::SetData("ann".into(), "a".into(), large.clone()), Refusal::ItemTooLarge),
        (make(keys(large, 1)), Refusal::ItemTooLarge),
        (make(Uniques { kind: "".into(), ..keys(json!({}), 1) }), Refusal::InvalidName),
    ] {
        assert_eq!(holdings().apply(&step, &mut Dice::default()), Err(refusal), "{step:?}");
    }
}
