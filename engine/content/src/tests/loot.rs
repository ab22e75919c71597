//! Unique items and loot tables in the catalog.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use zoned_objects::{Condition, LootEntry, LootTable, MAX_ITEM_BYTES, Stack, Uniques};

use super::lines;
use crate::{Extensions, ObjectSource, Report, SourceError, check_files, parse_condition};

fn check_with(catalog: &Json, extensions: &Extensions) -> Report {
    let town = r#"{"id": "town", "bounds": {"min": [0, 0], "max": [9, 9]}, "spawn": [1, 1]}"#;
    let files = [
        ("world.toml", "name = 'w'\nstart_zone = 'town'"),
        ("world_object_catalog.json", &catalog.to_string()),
        ("town.json", town),
    ];
    check_files(files, extensions)
}

fn check(catalog: &Json) -> Report {
    check_with(catalog, &Extensions::default())
}

/// A catalog of one chest with one effect, and the table `goblin`.
fn chest(key: &str, item: Json) -> Json {
    let grants = json!([{"item_id": "gold", "quantity": 3}, {"unique": "sword"}]);
    json!({"definitions": [{"id": "chest", "rule": "claim_once", key: [item]}],
           "loot_tables": [{"id": "goblin", "entries": [{"grants": grants}]}]})
}

fn uniques(kind: &str, data: Json, quantity: u32) -> Uniques {
    Uniques { kind: kind.into(), data, quantity }
}

#[track_caller]
fn assert_one_error(catalog: &Json, message: &str) {
    let found = lines(&check(catalog));
    let [line] = &*found else { panic!("{found:#?}") };
    assert!(line.contains(": error: ") && line.contains(message), "{line}");
}

#[test]
fn unique_items_and_tables_reach_the_effects() {
    let report = check(&json!({
        "definitions": [{
            "id": "chest", "rule": "claim_once",
            "conditions": [{"has_item": {"unique": "map", "quantity": 100}}],
            "costs": [{"unique": "key", "data": {"door": "crypt"}}, {"item_id": "oil", "quantity": 2}],
            "grants": [{"table": "goblin"}, {"item_id": "gold", "quantity": 1},
                       {"unique": "sword", "data": {"runes": [1, null]}, "quantity": 64}],
        }],
        "loot_tables": [
            {"id": "goblin", "rolls": 2, "entries": [
                {"weight": 5, "grants": [{"item_id": "gold", "quantity": 3}, {"unique": "ear"}]}, {}]},
            {"id": "unused", "entries": [{}]},
        ],
    }));
    assert_eq!(lines(&report), [""; 0]);
    let world = report.into_world().unwrap();
    let entries = vec![
        LootEntry {
            weight: 5,
            grants: vec![Stack::new("gold", 3)],
            unique_grants: vec![uniques("ear", json!({}), 1)],
        },
        LootEntry { weight: 1, grants: vec![], unique_grants: vec![] },
    ];
    let goblin = Arc::new(LootTable { id: "goblin".into(), rolls: 2, entries });
    assert_eq!(world.loot_tables["goblin"], goblin);
    assert_eq!(world.loot_tables["unused"].rolls, 1);

    let effects = &world.definitions["chest"].transitions[0].effects;
    assert_eq!(effects.conditions, [Condition::HasUniques(uniques("map", json!({}), 100))]);
    assert_eq!(effects.costs, [Stack::new("oil", 2)]);
    assert_eq!(effects.unique_costs, [uniques("key", json!({"door": "crypt"}), 1)]);
    assert_eq!(effects.grants, [Stack::new("gold", 1)]);
    assert_eq!(effects.unique_grants, [uniques("sword", json!({"runes": [1, null]}), 64)]);
    assert_eq!(effects.tables, [goblin]);
}

#[test]
fn game_code_can_ask_for_a_unique_item() {
    assert_eq!(
        parse_condition(r#"{"has_item": {"unique": "key", "data": {"door": "crypt"}}}"#),
        Ok(Condition::HasUniques(uniques("key", json!({"door": "crypt"}), 1)))
    );
}

#[test]
fn a_source_brings_its_own_tables() {
    struct Export;
    impl ObjectSource for Export {
        fn catalog(&self) -> Result<Option<String>, SourceError> {
            Ok(Some(chest("grants", json!({"table": "goblin"})).to_string()))
        }
        fn placements(&self, _: &str) -> Result<Option<String>, SourceError> {
            Ok(None)
        }
    }
    let file = json!({"definitions": [], "loot_tables": [{"id": "orc", "entries": [{}]}]});
    let extensions = Extensions { source: Some(Arc::new(Export)), ..Extensions::default() };
    let world = check_with(&file, &extensions).into_world().unwrap();
    assert_eq!(Vec::from_iter(world.loot_tables.keys().map(|it| &**it)), ["goblin"]);
}

#[test]
fn a_fault_in_a_grant_cost_or_condition_is_one_problem() {
    for (key, item, message) in [
        ("grants", json!({"table": "gobiln"}), r#"loot table "gobiln"; did you mean "goblin"?"#),
        ("grants", json!({"table": "goblin", "quantity": 2}), "unknown key \"quantity\""),
        ("grants", json!({"quantity": 1}), "exactly one of: item_id, unique, table"),
        ("grants", json!({"item_id": "a", "unique": "a", "quantity": 1}), "exactly one of"),
        ("grants", json!({"uniqe": "sword", "data": {}}), "did you mean \"unique\"?"),
        ("grants", json!({"item_id": "gold"}), "missing key \"quantity\""),
        ("grants", json!({"item_id": "a", "quantity": 1, "data": {}}), "unknown key \"data\""),
        ("grants", json!({"unique": "sword "}), "ends with a space"),
        ("grants", json!({"unique": "sword", "quantity": 65}), "from 1 to 64, not 65"),
        ("grants", json!({"unique": "sword", "data": [1]}), "\"data\" must be a table"),
        ("costs", json!({"unique": "sword", "quantity": 0}), "not 0"),
        ("costs", json!({"unique": "sword", "quantity": 4097}), "from 1 to 4096, not 4097"),
        ("conditions", json!({"has_item": {"unique": "key", "data": "a"}}), "must be a table"),
    ] {
        assert_one_error(&chest(key, item), message);
    }
}

#[test]
fn a_table_is_no_cost() {
    let found = lines(&check(&chest("costs", json!({"table": "goblin"})))).join("\n");
    assert!(found.contains("error: definition \"chest\": unknown key \"table\""), "{found}");
}

#[test]
fn an_items_data_may_fill_its_limit_and_no_more() {
    let sized = |bytes: usize| {
        let text = "x".repeat(bytes - r#"{"a":""}"#.len());
        chest("grants", json!({"unique": "book", "data": {"a": text}}))
    };
    assert!(check(&sized(MAX_ITEM_BYTES)).is_ok());
    assert_one_error(&sized(MAX_ITEM_BYTES + 1), "takes 4097 bytes as JSON");
}

#[test]
fn a_fault_in_a_table_is_one_problem_and_its_users_are_not_blamed() {
    let sound = chest("grants", json!({"table": "goblin"}));
    for (key, value, message) in [
        ("rolls", json!(0), "from 1 to 64, not 0"),
        ("rolls", json!(65), "from 1 to 64, not 65"),
        ("entries", json!(null), "loot table \"goblin\": missing key \"entries\""),
        ("entries", json!([]), "at least one entry"),
        ("entries", json!([{"weight": 0}]), "from 1 to 4294967295, not 0"),
        ("entries", json!([{"weight": 1u64 << 32}]), "not 4294967296"),
        ("entries", json!([{"wieght": 1}]), "did you mean \"weight\"?"),
        ("entries", json!([{"grants": [{"table": "goblin"}]}]), "cannot roll a loot table"),
    ] {
        let mut catalog = sound.clone();
        catalog["loot_tables"][0][key] = value;
        assert_one_error(&catalog, message);
    }
    let mut catalog = sound.clone();
    catalog["loot_tables"] = json!([sound["loot_tables"][0], sound["loot_tables"][0]]);
    assert_one_error(&catalog, "loot table \"goblin\": duplicate id");
}

#[test]
fn a_cost_is_held_against_what_tables_and_grants_give() {
    let warnings = |cost: Json| {
        let mut catalog = chest("costs", cost);
        catalog["definitions"][0]["grants"] = json!([{"unique": "shield"}]);
        let report = check(&catalog);
        assert!(report.is_ok());
        lines(&report)
    };
    for (cost, message) in [
        (json!({"item_id": "glod", "quantity": 1}), "did you mean \"gold\"?"),
        (json!({"unique": "swrod"}), "did you mean \"sword\"?"),
        (json!({"unique": "sheild"}), "did you mean \"shield\"?"),
        (json!({"item_id": "sword", "quantity": 1}), "only as \"unique\""),
        (json!({"unique": "gold"}), "only by \"item_id\""),
    ] {
        let found = warnings(cost);
        assert!(matches!(&*found, [line] if line.contains(message)), "{found:#?}");
    }
    for cost in [json!({"item_id": "gold", "quantity": 1}), json!({"unique": "sword"})] {
        assert_eq!(warnings(cost), [""; 0]);
    }
}

#[test]
fn a_transition_with_a_unique_cost_hides_no_later_one() {
    let door = |costs: Json| {
        lines(&check(&json!({"definitions": [{
            "id": "door", "initial_state_id": "a", "states": [{"id": "a"}],
            "transitions": [
                {"id": "unlock", "from_state_id": "a", "to_state_id": "a", "costs": costs},
                {"id": "rattle", "from_state_id": "a", "to_state_id": "a"},
            ],
        }]})))
    };
    assert!(door(json!([]))[0].contains("never taken"));
    assert_eq!(door(json!([{"unique": "key"}])), [""; 0]);
}
