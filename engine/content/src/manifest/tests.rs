//! One store, and one release of content after another.

use serde_json::{Value as Json, json};

use super::*;
use crate::{World, check_files};

fn catalog(chest_scope: &str) -> Json {
    let grants = |item: &str| json!([{"item_id": item, "quantity": 10}]);
    json!({"definitions": [
        {"id": "chest", "rule": "claim_once", "scope": chest_scope, "grants": grants("gold")},
        {"id": "coffer", "rule": "claim_once", "scope": "global", "grants": grants("gold")},
        {"id": "rack", "rule": "claim_once", "scope": "per_player", "grants": grants("arrow")},
        {"id": "hoard", "rule": "claim_once", "scope": "per_player",
         "grants": [{"item_id": "gold", "quantity": 50}]},
        {"id": "gate", "rule": "flag", "latch": true, "scope": chest_scope, "costs": grants("key")},
        {"id": "door", "rule": "flag", "scope": chest_scope},
        {"id": "lever", "rule": "flag", "latch": true, "event_ids": ["pulled"]},
    ]})
}

/// Each object is `ID DEFINITION X`, followed by its former ids.
fn zone(id: &str, objects: &[&str]) -> Json {
    let objects = objects.iter().map(|text| {
        let words: Vec<_> = text.split(' ').collect();
        let x: f32 = words[2].parse().unwrap();
        json!({"id": words[0], "definition": words[1], "at": [x, 5], "radius": 0.2,
               "formerly": &words[3..]})
    });
    json!({"id": id, "bounds": {"min": [0, 0], "max": [90, 9]}, "spawn": [1, 1],
           "objects": objects.collect::<Json>()})
}

fn world_with(catalog: &Json, zones: &[Json]) -> World {
    let settings = "name = 'w'\nstart_zone = 'start'\ncontact.profiles.ogre = {radius = 0.4}";
    let mut files = vec![
        ("world.toml".to_owned(), settings.to_owned()),
        ("world_object_catalog.json".to_owned(), catalog.to_string()),
        ("start.json".to_owned(), zone("start", &[]).to_string()),
    ];
    let file = |it: &Json| format!("{}.json", it["id"].as_str().unwrap_or("game"));
    files.extend(zones.iter().map(|it| (file(it), it.to_string())));
    let files = files.iter().map(|(path, text)| (&**path, &**text));
    check_files(files, &Default::default()).into_world().unwrap()
}

fn world(zones: &[Json]) -> World {
    world_with(&catalog("per_player"), zones)
}

fn town(objects: &[&str]) -> World {
    world(&[zone("town", objects)])
}

fn with(mut zone: Json, key: &str, value: Json) -> Json {
    zone[key] = value;
    zone
}

#[derive(Default)]
struct Store {
    manifest: Manifest,
    paid: PaidRounds,
    accepted: Vec<String>,
}

impl Store {
    fn running(world: World) -> Self {
        let mut store = Self::default();
        store.run(world);
        store
    }

    fn try_run(&mut self, world: World) -> Result<World, PaysAgain> {
        let outline = Outline::of(&world);
        let revised = self.manifest.revise(&outline, &self.paid, &self.accepted)?;
        self.manifest = serde_json::from_value(json!(revised)).unwrap();
        assert_eq!(self.manifest, revised);
        world.follow(&self.manifest, &outline);
        Ok(world)
    }

    /// Returns `ZONE/ID=MAP/KEY` for each placement, which says where its records are.
    #[track_caller]
    fn run(&mut self, world: World) -> Vec<String> {
        let world = self.try_run(world).unwrap();
        let places = world.maps.values().flat_map(|map| {
            let names = world.stored_names(&map.id);
            map.objects.iter().map(move |it| {
                let key = names.placement(&it.id);
                assert_eq!(names.placement_at(key), Some(&*it.id));
                format!("{}/{}={}/{key}", map.id, it.id, names.map())
            })
        });
        places.collect()
    }

    #[track_caller]
    fn refuses(&mut self, world: World, words: &str) -> PaysAgain {
        let refusal = self.try_run(world).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
        refusal
    }
}

#[test]
fn adding_moving_removing_and_restoring_are_free() {
    let mut store = Store::running(town(&["a chest 5", "b chest 6"]));
    store.run(town(&["a chest 6", "b chest 7"]));
    store.run(town(&["a chest 20", "b chest 7", "c chest 6"]));
    store.run(town(&["b chest 7", "c chest 6"]));
    store.run(town(&["b chest 7", "c chest 6", "d chest 40", "e rack 21"]));
    assert_eq!(store.run(town(&["a chest 30"])), ["town/a=town/a"]);
    store.run(world(&[]));
    store.run(world(&[zone("cave", &["z chest 60"])]));
}

#[test]
fn what_pays_nothing_can_be_edited_freely() {
    let mut store = Store::running(world(&[zone("hall", &["a door 5", "b lever 6"])]));
    store.run(world(&[zone("hall", &["c door 5", "d lever 6"])]));
    store.run(world_with(&catalog("global"), &[zone("hall", &["c door 5"])]));
    store.run(world(&[zone("foyer", &["c door 5"])]));
}

#[test]
fn a_refusal_names_the_file_the_placement_and_both_ways_out() {
    let mut store = Store::running(town(&["a chest 5"]));
    let refusal = store.refuses(town(&["b chest 50"]), "would pay again");
    let expected = format!(
        "town.json: error: object \"b\" would pay again, because it looks like the object that had \
         the id \"a\". To keep the records, give it \"formerly\": [\"a\"]. To let it pay again, \
         give --pay-again {}",
        refusal.token()
    );
    assert_eq!(Vec::from_iter(refusal.problems().iter().map(ToString::to_string)), [expected]);
    assert!(refusal.token().starts_with("town/b@"), "{refusal}");
}

#[test]
fn a_changed_scope_is_refused_even_after_a_release_without_the_placement() {
    let mut store = Store::running(town(&["a chest 5"]));
    let shared = || world_with(&catalog("per_party"), &[zone("town", &["a chest 5"])]);
    store.refuses(shared(), "scope was per_player, and its definition \"chest\" has per_party");
    store.refuses(town(&["a coffer 5"]), "\"coffer\" has global");
    store.refuses(town(&["b coffer 5 a"]), "\"coffer\" has global");
    store.run(town(&[]));
    store.refuses(shared(), "per_party");
}

#[test]
fn a_replacement_in_a_later_release_is_refused() {
    let mut store = Store::running(town(&["7 chest 5"]));
    store.run(town(&[]));
    store.run(town(&["8 door 9"]));
    store.refuses(town(&["9 chest 5.5"]), "[\"7\"]");
    store.run(town(&["9 door 5.5"]));
    store.refuses(town(&["9 chest 5.5"]), "[\"7\"]");
    assert_eq!(store.run(town(&["9 chest 5.5 7"])), ["town/9=town/7"]);
}

#[test]
fn a_lever_pays_what_its_links_pay() {
    let linked = |lever: &str| {
        let objects = [&*format!("{lever} lever 5"), "chute chest 9"].map(String::from);
        let town = zone("town", &objects.each_ref().map(String::as_str));
        world(&[with(town, "links", json!([{"on": "pulled", "target": "chute"}]))])
    };
    Store::running(linked("a")).refuses(linked("b"), "object \"b\"");
}

#[test]
fn swapped_and_shifted_ids_are_refused() {
    let mut store = Store::running(town(&["1 chest 10", "2 chest 20", "3 chest 30", "r rack 40"]));
    for (objects, words) in [
        (&["2 chest 10", "1 chest 20", "3 chest 30", "r rack 40"][..], "object \"2\""),
        (&["r chest 11", "2 chest 20", "3 chest 30", "1 rack 41"], "object \"r\""),
        (&["1 chest 20", "2 chest 30", "r rack 40"], "[\"3\"]"),
        (&["1 chest 50", "2 chest 10", "3 chest 20", "4 chest 30", "r rack 40"], "object \"4\""),
    ] {
        store.refuses(town(objects), words);
    }
}

#[test]
fn formerly_swaps_once_and_a_rollback_swaps_back() {
    let first = || town(&["a chest 10", "b rack 20"]);
    let mut store = Store::running(first());
    let swapped = ["town/b=town/a", "town/a=town/b"];
    assert_eq!(store.run(town(&["b chest 10 a", "a rack 20 b"])), swapped);
    assert_eq!(store.run(town(&["b chest 11 a", "a rack 20 b"])), swapped);
    assert_eq!(store.run(town(&["b chest 12", "a rack 20"])), swapped);
    assert_eq!(store.run(first()), ["town/a=town/a", "town/b=town/b"]);
    assert_eq!(store.run(town(&["b chest 12", "a rack 20"])), swapped);
}

#[test]
fn records_follow_a_chain_of_renames_and_an_old_id_can_be_used_again() {
    let mut store = Store::running(town(&["a chest 10"]));
    let second = ["town/b=town/a", "town/a=town/a#2"];
    store.run(town(&["b chest 10 a"]));
    assert_eq!(store.run(town(&["b chest 10", "a chest 30"])), second);
    assert_eq!(store.run(town(&["c chest 10 b a", "a chest 30"]))[0], "town/c=town/a");
    let world = store.try_run(town(&["a chest 30"])).unwrap();
    assert_eq!(world.stored_names(&"town".into()).placement_at("a"), None);
}

#[test]
fn formerly_finds_records_that_are_older_than_the_manifest() {
    let city = with(zone("city", &["b chest 5 a", "c chest 9"]), "formerly", json!("town"));
    assert_eq!(Store::default().run(world(&[city])), ["city/b=town/a", "city/c=town/c"]);
}

#[test]
fn a_token_accepts_one_edit_and_no_later_one() {
    let scoped = |scope| world_with(&catalog(scope), &[zone("town", &["a chest 5"])]);
    let mut store = Store::running(scoped("per_player"));
    let token = store.refuses(scoped("global"), "global").token().to_owned();
    store.accepted = vec![token];
    store.refuses(scoped("per_party"), "per_party");
    store.run(scoped("global"));
    store.refuses(scoped("per_instance"), "per_instance");
    store.refuses(world_with(&catalog("global"), &[zone("town", &["b chest 5"])]), "[\"a\"]");

    // Processes of both releases can restart, with or without the flag.
    store.accepted.clear();
    store.run(scoped("per_player"));
    store.run(scoped("global"));
}

#[test]
fn a_placement_is_replaced_only_once() {
    let mut store = Store::running(town(&["a chest 5"]));
    let token = store.refuses(town(&["b chest 5"]), "[\"a\"]").token().to_owned();
    store.accepted = vec![token];
    assert_eq!(store.run(town(&["b chest 5"])), ["town/b=town/b"]);
    store.run(town(&["b chest 5", "c chest 6"]));
}

#[test]
fn a_renamed_or_swapped_map_needs_formerly() {
    let [east, west] = [["1 chest 10"], ["1 chest 20"]];
    let mut store = Store::running(world(&[zone("east", &east), zone("west", &west)]));
    store.refuses(
        world(&[zone("orient", &east), zone("west", &west)]),
        "give zone \"orient\" \"formerly\": [\"east\"]",
    );
    store.refuses(world(&[zone("east", &west), zone("west", &east)]), "zone \"east\" would pay");
    store.run(world(&[zone("west", &west)]));
    store.refuses(world(&[zone("orient", &east), zone("west", &west)]), "[\"east\"]");

    let orient = with(zone("orient", &east), "formerly", json!(["east"]));
    assert_eq!(store.run(world(&[orient])), ["orient/1=east/1"]);
}

#[test]
fn a_placement_that_changes_map_is_refused() {
    let mut store = Store::running(world(&[zone("east", &["a chest 9"]), zone("west", &[])]));
    store
        .refuses(world(&[zone("east", &[]), zone("west", &["a chest 50"])]), "put the object back");
}

#[test]
fn a_spawner_or_zone_counts_once_game_code_has_paid_there() {
    let den = |id: &str, spawner: &str, formerly: &[&str]| {
        let spawners = json!([{"id": spawner, "kind": "ogre", "at": [5, 5], "formerly": formerly}]);
        world(&[with(zone(id, &[]), "spawners", spawners)])
    };
    let mut store = Store::running(den("den", "a", &[]));
    store.run(den("den", "b", &[]));
    store.paid.insert("den".into(), vec!["0/0/b".into(), "/0/dragon".into()]);
    store.refuses(den("den", "c", &[]), "spawner \"c\"");
    store.refuses(world(&[zone("lair", &[])]), "zone \"lair\"");

    let names = store.try_run(den("den", "c", &["b"])).unwrap().stored_names(&"den".into());
    assert_eq!([names.round("0/2/c"), names.round("/0/c")], ["0/2/b", "/0/c"]);
}

/// An LDtk project whose levels are numbered in order. Each has one chest, named after its iid.
fn project(iids: &[&str]) -> World {
    let levels = iids.iter().enumerate().map(|(index, iid)| {
        let chest = json!({"__identifier": "chest", "iid": format!("in-{iid}"), "defUid": 2,
                           "px": [16, 16], "__pivot": [0, 0], "width": 16, "height": 16});
        json!({"identifier": format!("Level_{index}"), "iid": iid, "pxWid": 96, "pxHei": 96,
               "layerInstances": [{"__identifier": "Things", "__type": "Entities",
                                   "__gridSize": 16, "layerDefUid": 1, "entityInstances": [chest]}]})
    });
    world(&[json!({
        "jsonVersion": "1.5.3", "defaultGridSize": 16, "levels": levels.collect::<Json>(),
        "defs": {"layers": [{"__type": "Entities", "identifier": "Things", "uid": 1, "gridSize": 16}],
                 "entities": [{"identifier": "chest", "uid": 2}]},
    })])
}

#[test]
fn records_follow_an_ldtk_level_through_renumbering() {
    let mut store = Store::running(project(&["x", "y"]));
    assert_eq!(
        store.run(project(&["new", "y", "x"])),
        [
            "Level_0/in-new=Level_0#2/in-new",
            "Level_1/in-y=Level_1/in-y",
            "Level_2/in-x=Level_0/in-x"
        ]
    );
    assert_eq!(store.run(project(&["y"])), ["Level_0/in-y=Level_1/in-y"]);
}

#[test]
fn a_world_resembles_its_own_later_releases_and_no_other_world() {
    let store = Store::running(town(&["a chest 10", "b chest 20", "c rack 30"]));
    let resembles = |world: World| store.manifest.resembles(&Outline::of(&world));
    assert!(resembles(town(&["a chest 11", "b chest 21", "d rack 50", "e rack 60"])));
    assert!(resembles(world(&[zone("city", &["1 chest 10", "2 chest 20"])])));
    assert!(resembles(town(&["a hoard 10", "b hoard 20", "c door 30"])));
    assert!(!resembles(other_world(&["a rack 11", "x chest 40"])));
    assert!(!resembles(other_world(&[])));
}

/// A world whose one zone has neither the id nor the bounds of any in [`world`].
fn other_world(objects: &[&str]) -> World {
    let mut world = world(&[zone("arena", objects)]);
    world.maps.remove("start");
    world.maps.values_mut().for_each(|it| it.bounds.max.x += 1.0);
    world
}

#[test]
fn a_world_in_which_nothing_pays_is_known_by_its_zones_and_placements() {
    for objects in [&[][..], &["a door 5", "b lever 6"]] {
        let store = Store::running(town(objects));
        let resembles = |world: World| store.manifest.resembles(&Outline::of(&world));
        assert!(resembles(town(objects)) && resembles(world(&[zone("city", objects)])));
        assert!(resembles(town(&["a door 50", "c chest 9"])));
        assert!(!resembles(other_world(&["x door 5"])));
    }
}

#[test]
fn a_placement_may_get_another_definition_while_others_come_and_go() {
    let mut store = Store::running(town(&["a chest 5"]));
    assert_eq!(store.run(town(&["a rack 5", "b chest 35"])), ["town/a=town/a", "town/b=town/b"]);
    store.run(town(&["a chest 5", "b rack 35"]));
    store.run(town(&["a rack 15"]));
    store.run(town(&["a chest 25", "c rack 70"]));
}

#[test]
fn formerly_cannot_take_the_records_of_a_placement_or_zone_that_stays() {
    let mut store = Store::running(town(&["a chest 5"]));
    let words = "object \"a\" would pay again, because the formerly of object \"b\" takes";
    store.refuses(town(&["a rack 5", "b chest 35 a"]), words);
    let city = with(zone("city", &[]), "formerly", json!("town"));
    store.refuses(world(&[zone("town", &["a chest 5"]), city]), "the formerly of zone \"city\"");
    store.run(town(&["b chest 5 a"]));
    store.refuses(town(&["b chest 5", "c chest 35 a"]), "the formerly of object \"c\"");
}

#[test]
fn a_placement_can_take_the_place_of_another_in_an_edit_of_its_own() {
    let mut store = Store::running(town(&["a chest 10", "b chest 20"]));
    store.refuses(town(&["b chest 10"]), "move it in an edit of its own");
    store.run(town(&["b chest 20"]));
    assert_eq!(store.run(town(&["b chest 10"])), ["town/b=town/b"]);
}

#[test]
fn chests_of_one_item_cannot_exchange_their_ids() {
    let mut store = Store::running(town(&["a chest 10", "b hoard 30"]));
    store.refuses(town(&["b chest 11", "a hoard 31"]), "[\"a\"]");
    store.refuses(town(&["b chest 50", "a hoard 60"]), "[\"b\"]");
    store.run(town(&["a hoard 10", "b chest 30"]));
    let refusal = store.refuses(town(&["a hoard 10", "b chest 30 a"]), "takes its records");
    assert_eq!(refusal.problems().len(), 1, "{refusal}");
}

#[test]
fn the_advice_for_shifted_ids_works_in_one_edit() {
    let mut store = Store::running(town(&["1 chest 10", "2 chest 20"]));
    let refusal = store.refuses(
        town(&["1 chest 50", "2 chest 10", "3 chest 20"]),
        "[\"1\"], and give the object that is now \"1\" an id that has never been used",
    );
    assert_eq!(refusal.problems().len(), 2, "{refusal}");
    assert_eq!(
        store.run(town(&["9 chest 50", "2 chest 10 1", "3 chest 20 2"])),
        ["town/9=town/9", "town/2=town/1", "town/3=town/2"]
    );
}

#[test]
fn a_replacement_may_pay_another_quantity_or_anything_in_the_same_place() {
    let mut store = Store::running(town(&["a chest 5"]));
    store.refuses(town(&["b hoard 50"]), "[\"a\"]");
    store.refuses(town(&["b rack 5"]), "[\"a\"]");
    store.refuses(town(&["b coffer 5"]), "[\"a\"], and give it the scope per_player");
    store.refuses(world(&[zone("city", &["b rack 5"])]), "for the object, give it \"formerly\"");
    store.run(town(&["b rack 6"]));
}

#[test]
fn what_only_costs_keeps_its_records_too() {
    let mut store = Store::running(town(&["a gate 5"]));
    store.refuses(town(&["b gate 6"]), "object \"b\" would charge again");
    store.refuses(world_with(&catalog("global"), &[zone("town", &["a gate 5"])]), "has global");
    assert_eq!(store.run(town(&["b gate 6 a"])), ["town/b=town/a"]);
}

#[test]
fn a_zone_that_pays_per_instance_stays_a_template_or_a_static_zone() {
    let cave = |scope, is_template: bool| {
        let cave = with(zone("cave", &["a chest 5"]), "template", json!(is_template));
        world_with(&catalog(scope), &[cave])
    };
    for was in [false, true] {
        let mut store = Store::running(cave("per_instance", was));
        let words = format!("give it \"template\": {was}");
        store.accepted = vec![store.refuses(cave("per_instance", !was), &words).token().to_owned()];
        store.run(cave("per_instance", !was));
        Store::running(cave("per_player", was)).run(cave("per_player", !was));
    }
    let mut store = Store::running(cave("per_player", false));
    store.paid.insert("cave".into(), vec!["/0/dragon".into()]);
    store.refuses(cave("per_player", true), "it was a static zone");
}

#[test]
fn a_template_that_pays_per_instance_keeps_its_id() {
    let template = |scope, id, formerly: &[&str]| {
        let map = with(zone(id, &["a chest 5"]), "template", json!(true));
        world_with(&catalog(scope), &[with(map, "formerly", json!(formerly))])
    };
    let mut store = Store::running(template("per_instance", "cave", &[]));
    for formerly in [&[][..], &["cave"]] {
        let refusal =
            store.refuses(template("per_instance", "crypt", formerly), "\"id\": \"cave\"");
        assert!(!refusal.to_string().contains("formerly"), "{refusal}");
    }
    let mut store = Store::running(template("per_player", "cave", &[]));
    assert_eq!(store.run(template("per_player", "crypt", &["cave"])), ["crypt/a=cave/a"]);
}

#[test]
fn a_level_that_is_made_again_is_told_where_formerly_goes() {
    Store::running(project(&["x"])).refuses(
        project(&["y"]),
        "of the earlier level \"Level_0\", which had another iid. To keep the records, give zone \
         \"Level_0\" formerly = [\"Level_0\"] under [import.zones.Level_0] in world.toml if it is \
         that zone; then, for the object, give it a String field named formerly with the value in-x.",
    );
}

#[test]
fn fields_from_a_later_version_are_kept() {
    let mut store = Store::running(town(&["a chest 5"]));
    let mut stored = json!(store.manifest);
    stored["maps"][1]["contents"][0]["later"] = json!(1);
    store.manifest = serde_json::from_value(stored).unwrap();
    store.run(town(&["a chest 6"]));
    assert_eq!(json!(store.manifest)["maps"][1]["contents"][0]["later"], 1);
}

/// A town whose one object has a definition of the same id, with these effects.
fn town_with(id: &str, key: &str, item: &Json, loot_tables: Json) -> World {
    let definition = json!({"id": id, "rule": "claim_once", key: [item]});
    let x = if id == "a" { 5 } else { 50 };
    let catalog = json!({"definitions": [definition], "loot_tables": loot_tables});
    world_with(&catalog, &[zone("town", &[&format!("{id} {id} {x}")])])
}

#[test]
fn a_unique_item_pays_and_costs_by_its_kind() {
    for (key, words) in [("grants", "would pay again"), ("costs", "would charge again")] {
        let town = |id, item: Json| town_with(id, key, &item, json!([]));
        let mut store = Store::running(town("a", json!({"unique": "sword"})));
        store.refuses(town("b", json!({"unique": "sword"})), words);
        let retuned = json!({"unique": "sword", "data": {"damage": 9}, "quantity": 2});
        store.refuses(town("b", retuned), words);
        store.run(town("b", json!({"unique": "shield"})));
    }
}

#[test]
fn a_table_pays_what_it_may_give_whatever_its_id_and_odds() {
    for item in [json!({"unique": "sword"}), json!({"item_id": "gold", "quantity": 1})] {
        let town = |id, table: &str, odds: u32, item: &Json| {
            let entries = json!([{}, {"weight": odds, "grants": [item]}]);
            let tables = json!([{"id": table, "rolls": odds, "entries": entries}]);
            town_with(id, "grants", &json!({"table": table}), tables)
        };
        let digest = |world: World| Outline::of(&world).digest().to_owned();
        assert_eq!(digest(town("a", "goblin", 1, &item)), digest(town("a", "orc", 9, &item)));

        let mut store = Store::running(town("a", "goblin", 1, &item));
        store.refuses(town("b", "goblin", 1, &item), "would pay again");
        store.refuses(town("b", "orc", 9, &item), "would pay again");
        store.run(town("b", "goblin", 1, &json!({"unique": "shield"})));
    }
}
