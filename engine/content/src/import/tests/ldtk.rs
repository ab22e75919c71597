use serde_json::{Value as Json, json};

use super::*;

pub(super) fn project(levels: Json) -> Json {
    json!({"jsonVersion": "1.5.3", "defaultGridSize": 16, "worldLayout": "Free", "levels": levels,
        "defs": {
        "layers": [{"uid": 1, "__type": "IntGrid", "gridSize": 16,
            "intGridValues": [{"value": 1, "identifier": "rock"},
                {"value": 2, "identifier": "water", "groupUid": 1}],
            "intGridValuesGroups": [{"uid": 1, "identifier": "liquid"}]}],
        "entities": [{"uid": 2, "renderMode": "Ellipse"}],
        "tilesets": [{"uid": 3, "tileGridSize": 16,
            "enumTags": [{"enumValueId": "Solid", "tileIds": [7]}]}]}})
}

/// A level of 4 by 4 tiles, with a player in its first.
pub(super) fn level(name: &str, [x, y]: [i32; 2], mut layers: Vec<Json>) -> Json {
    layers.push(entities(json!([entity("Player", &format!("{name}-start"), [0, 0], json!({}))])));
    json!({"identifier": name, "iid": format!("{name}-iid"), "worldX": x, "worldY": y,
        "pxWid": 64, "pxHei": 64, "layerInstances": layers})
}

fn int_grid(name: &str, cells: &str) -> Json {
    let csv: Vec<_> = cells.chars().filter_map(|it| it.to_digit(10)).collect();
    json!({"__identifier": name, "__type": "IntGrid", "layerDefUid": 1, "__gridSize": 16,
        "__cWid": 4, "__cHei": 4, "intGridCsv": csv})
}

pub(super) fn entities(list: Json) -> Json {
    json!({"__identifier": "Entities", "__type": "Entities", "__gridSize": 16,
        "entityInstances": list})
}

pub(super) fn entity(name: &str, iid: &str, px: [i32; 2], fields: Json) -> Json {
    let fields = fields
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, it)| json!({"__identifier": key, "__value": it}));
    json!({"__identifier": name, "iid": iid, "px": px, "__pivot": [0, 0], "width": 16, "height": 16,
        "fieldInstances": fields.collect::<Json>()})
}

fn check(settings: &str, project: &Json) -> Report {
    world(settings, &[("game.ldtk", &project.to_string())])
}

#[test]
fn an_entity_lies_around_its_pivot_on_a_layer_with_an_offset() {
    let mut chest =
        entity("chest", "a", [32, 48], json!({"spot": {"cx": 1, "cy": 0}, "lock": null}));
    (chest["__pivot"], chest["width"]) = (json!([0.5, 1]), json!(32));
    let mut round = entity("door", "b", [16, 16], json!({}));
    round["defUid"] = json!(2);
    let mut layer = entities(json!([chest, round]));
    (layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]) = (json!(8), json!(-4));

    let map = sound(check("", &project(json!([level("map", [512, 0], vec![layer])])))).remove(0);
    assert_eq!(objects(&map), [[1.5, 1.75, 3.5, 2.75], [1.5, 0.75, 2.5, 1.75]]);
    assert!(matches!(map.objects[1].footprint, zoned_contact::Shape::Circle { radius: 0.5, .. }));
    assert_eq!(json!(map.objects[0].properties), json!({"spot": [2, 0.25], "lock": null}));
    assert_eq!((&*map.objects[0].id, map.spawn.to_array()), ("a", [0.5, 0.0, 0.5]));
}

#[test]
fn walls_come_from_a_collision_layer_or_from_the_values_and_tiles_that_rules_name() {
    let tiles = json!({"__identifier": "Props", "__type": "Tiles", "__gridSize": 16,
        "__tilesetDefUid": 3,
        "gridTiles": [{"px": [48, 0], "t": 7}, {"px": [32, 0], "t": 8}]});
    let with = |name| {
        project(json!([level(
            "map",
            [0, 0],
            vec![int_grid(name, "0000 0000 1100 1122"), tiles.clone()]
        )]))
    };
    let rule = |filter: &str| format!("[[import.rules]]\n{filter}\nas = 'wall'\n");
    let (rock, water) = ([0.0, 2.0, 2.0, 4.0], [2.0, 3.0, 4.0, 4.0]);

    assert_eq!(wall_area(&sound(check("", &with("Collisions")))[0]), 6.0);
    assert_one_problem(&check("", &with("Ground")), r#"no rule makes any of the IntGrid "Ground""#);
    for (filter, expected) in [
        ("class = 'rock'", rock),
        ("tag = 'liquid'", water),
        ("layer = 'Ground'\nwhere = { value = 2 }", water),
        ("tag = 'Solid'", [3.0, 0.0, 4.0, 1.0]),
    ] {
        assert_eq!(walls(&sound(check(&rule(filter), &with("Ground")))[0]), [expected]);
    }
}

#[test]
fn neighbours_are_joined_where_both_sides_are_open() {
    let here = level("map", [0, 0], vec![int_grid("Collisions", "0000 0000 0001 0000")]);
    let east = level("east", [64, 16], vec![int_grid("Collisions", "0000 0000 1000 0000")]);
    let mut above = level("above", [0, 64], vec![]);
    above["worldDepth"] = json!(1);
    let mut project = project(json!([here, east, above]));

    let maps = sound(check("", &project));
    let ways = |map: &Map| -> Vec<_> {
        map.portals
            .iter()
            .map(|it| (it.to.to_string(), edges(&it.footprint), it.arrive.unwrap().to_array()))
            .collect()
    };
    assert_eq!(ways(&maps[0]), [("east".to_owned(), [3.99, 1.0, 4.0, 2.0], [0.5, 0.0, 0.5])]);
    assert_eq!(ways(&maps[1]), [("map".to_owned(), [0.0, 0.0, 0.01, 1.0], [3.5, 0.0, 1.5])]);
    assert_eq!(ways(&sound(check("import.neighbours = false", &project))[0]), []);
    project["worldLayout"] = json!("LinearHorizontal");
    assert_eq!(ways(&sound(check("", &project))[0]), []);
}

#[test]
fn a_reference_leads_into_another_world_and_a_separate_level_file() {
    let to = json!({"entityIid": "far-start", "levelIid": "far-iid"});
    let here = level(
        "map",
        [0, 0],
        vec![entities(json!([entity("Portal", "p", [32, 32], json!({"to": to}))]))],
    );
    let far = level("far", [0, 0], vec![]);
    let listed = json!({"identifier": "map", "iid": "far-iid", "layerInstances": null,
        "externalRelPath": "game/far.ldtkl"});
    let mut project = project(json!([]));
    project["worlds"] =
        json!([{"identifier": "Up", "levels": [here]}, {"identifier": "Down", "levels": [listed]}]);
    let [project, far] = [project, far].map(|it| it.to_string());
    let files = [("game.ldtk", &*project), ("game/far.ldtkl", &far)];

    let maps = sound(world("", &files));
    let portal = &maps[0].portals[0];
    assert_eq!((&*portal.to, portal.arrive), ("Down.map", Some(maps[1].spawn)));
    assert!(
        problems(&world("", &files[..1]))
            .concat()
            .contains(r#"the level file "game/far.ldtkl" cannot be read"#)
    );
}

#[test]
fn a_unit_is_the_layers_tile_when_none_has_the_default_size() {
    let mut project = project(json!([level("map", [0, 0], vec![])]));
    project["defaultGridSize"] = json!(8);
    assert_eq!(sound(check("", &project))[0].bounds.max, Vec2::splat(4.0));
}

#[test]
fn a_project_from_before_entities_had_ids_is_refused() {
    let mut project = project(json!([]));
    project["jsonVersion"] = json!("0.9.3");
    assert!(problems(&check("", &project)).concat().contains("save the project with 1.0 or later"));
}

#[test]
fn a_level_file_serves_one_level() {
    let listed = |name| json!({"identifier": name, "externalRelPath": "one.ldtkl"});
    let [project, level] =
        [project(json!([listed("map"), listed("copy")])), level("map", [0, 0], vec![])]
            .map(|it| it.to_string());
    let report = world("", &[("game.ldtk", &project), ("one.ldtkl", &level)]);
    assert_one_problem(&report, r#"level "copy" shares "one.ldtkl" with another"#);
}

#[test]
fn the_fields_of_a_whole_level_get_a_warning() {
    let mut map = level("map", [0, 0], Vec::new());
    let fields = json!({"boss": null, "music": "harp", "waves": []});
    map["fieldInstances"] = entity("", "", [0, 0], fields)["fieldInstances"].take();
    let problems = problems(&check("", &project(json!([map]))));
    assert!(matches!(&problems[..], [it] if it.ends_with("are not read: music")), "{problems:?}");
}

#[test]
fn a_grid_of_the_wrong_length_is_filled_in_order_and_a_null_tile_is_none() {
    let grass = json!({"__identifier": "Grass", "__type": "AutoLayer", "__gridSize": 16,
        "autoLayerTiles": [{"px": [0, 0], "t": null}]});
    for (cells, area) in [(json!([1, 1, 0]), 2.0), (json!([1, 1, 0, 1, 1, 1]), 3.0)] {
        let grid = json!({"__identifier": "Collisions", "__type": "IntGrid", "__gridSize": 16,
            "__cWid": 2, "__cHei": 2, "intGridCsv": cells});
        let report = check("", &project(json!([level("map", [0, 0], vec![grass.clone(), grid])])));
        let warning = r#"warning: layer "Collisions" has"#;
        assert!(problems(&report).concat().contains(warning), "{:?}", problems(&report));
        assert_eq!(wall_area(&report.maps[0]), area);
    }
}
