//! Files from old editors, from scripts and from merges, and shapes drawn by hand.

use serde_json::{Value as Json, json};

use super::*;

fn json_map(tilesets: Json, layers: Json) -> String {
    json!({"orientation": "orthogonal", "width": 10, "height": 10, "tilewidth": 16,
        "tileheight": 16, "tilesets": tilesets, "layers": layers})
    .to_string()
}

#[test]
fn a_polygon_blocks_what_the_editor_fills() {
    for (points, area, open) in [
        ("0,0 16,0 16,16 32,16 32,32 16,32 16,16 0,16", 2.0, [2.5, 1.5]),
        ("0,0 32,32 32,0 0,32", 2.0, [2.0, 1.2]),
        ("0,0 48,0 48,48 0,48 0,0 16,16 16,32 32,32 32,16 16,16", 8.0, [2.5, 2.5]),
        ("0,0 16,0 48,0 16,0 16,16 0,16", 1.0, [3.0, 1.5]),
        ("0,0 160,0", 0.1, [2.0, 1.1]),
        ("0,0 0,0 0,0", 0.0, [1.0, 1.0]),
    ] {
        let object = format!(r#"<object x="16" y="16"><polygon points="{points}"/></object>"#);
        let map = import("", &format!(r#"<objectgroup name="collision">{object}</objectgroup>"#));
        assert_eq!((wall_area(&map), is_wall(&map, open[0], open[1])), (area, false), "{points}");
    }
}

#[test]
fn json_from_before_tiled_1_2_has_its_colliders_and_typed_properties() {
    let collider = json!({"objectgroup": {"objects": [{"width": 8, "height": 16}]}});
    let tileset = json!({"tilewidth": 16, "tileheight": 16, "tiles": {"0": collider},
        "tileproperties": {"1": {"collides": true}}, "tilepropertytypes": {"1": {"collides": "bool"}}});
    let chest = json!({"id": 1, "type": "chest", "properties": {"tier": "3", "code": "007"},
        "propertytypes": {"tier": "int", "code": "string"}});
    let map = json_map(
        json!([{"firstgid": 1, "source": "set.json"}]),
        json!([{"type": "tilelayer", "width": 3, "height": 1, "data": [1, 2, 3]},
            {"type": "objectgroup", "objects": [chest, {"id": 2, "type": "spawn", "x": 64, "y": 64}]}]),
    );
    let maps = sound(world("", &[("map.json", &map), ("set.json", &tileset.to_string())]));
    assert_eq!(wall_area(&maps[0]), 1.5);
    assert_eq!(json!(maps[0].objects[0].properties), json!({"tier": 3, "code": "007"}));
}

#[test]
fn a_null_where_a_number_belongs_is_an_error() {
    for key in ["x", "y", "width", "height", "rotation"] {
        let objects = json!([{"id": 1, "type": "chest", key: null},
            {"id": 2, "type": "spawn", "x": 64, "y": 64}]);
        let map = json_map(json!([]), json!([{"type": "objectgroup", "objects": objects}]));
        let expected = format!("error: {key:?} must be a number, not null");
        assert_one_problem(&world("", &[("map.tmj", &map)]), &expected);
    }
}

#[test]
fn of_two_objects_with_one_id_the_first_keeps_it() {
    let chest = |x| thing(&format!(r#"id="2" type="chest" x="{x}""#), "");
    let report = world("", &[("map.tmx", &tmx(&(chest(16) + &chest(32))))]);
    assert_one_problem(&report, r#"warning: chest "2" has a duplicate id"#);
    let placed: Vec<_> = report.maps[0].objects.iter().map(|it| (&*it.id, it.at.x)).collect();
    assert_eq!(placed, [("2", 1.0), ("2~2", 2.0)]);

    // A wall has no id in its zone, so the chest's records stay where they are.
    let wall = thing(r#"id="2" type="wall" width="8" height="8""#, "");
    let report = world("", &[("map.tmx", &tmx(&(wall + &chest(32))))]);
    assert_one_problem(&report, "duplicate id");
    assert_eq!(&*report.maps[0].objects[0].id, "2");
}

#[test]
fn text_fills_keys_that_take_numbers_and_a_number_those_that_take_names() {
    let settings = "contact.profiles.7.radius = 0.3\nimport.rules = [
        { class = 'chest', set = { always_visible = '{landmark}' } },
        { class = 'nest', as = 'spawner', set = { kind = 7 } }]";
    let chest = thing(r#"id="1" type="chest""#, "landmark=true code=007");
    let map = import(settings, &(chest + &thing(r#"id="2" type="nest" x="32" y="32""#, "count=3")));
    let (chest, nest) = (&map.objects[0], &map.spawners[0]);
    assert_eq!((chest.always_visible, &chest.properties["code"]), (true, &json!("007")));
    assert_eq!((&*nest.kind, nest.count), ("7", 3));
}

#[test]
fn a_spawn_that_is_snapped_to_a_walls_edge_steps_aside() {
    let body = format!("{TILESET}{}", row("collision", "1,1,1,1"));
    let map = tmx(&(body + &thing(r#"id="1" type="player" x="32" y="16""#, "")));
    let world = world("", &[("map.tmx", &map)]).into_world().unwrap();
    assert_eq!(world.maps["map"].spawn.to_array(), [2.0, 0.0, 1.5]);
}

#[test]
fn a_missing_tileset_matters_only_if_its_tiles_are_used() {
    let tilesets = format!(r#"{TILESET}<tileset firstgid="9" source="gone.tsx"/>"#);
    let unused = world("", &[("map.tmx", &tmx(&(tilesets.clone() + &row("collision", "1,1"))))]);
    assert_one_problem(&unused, r#"warning: the tileset "gone.tsx" cannot be read"#);
    assert_eq!(wall_area(&unused.maps[0]), 2.0);

    let body = tilesets + &row("collision", "1,9,10");
    assert_one_problem(&world("", &[("map.tmx", &tmx(&body))]), "name it in import.exclude");
    assert_eq!(wall_area(&import("import.exclude = ['gone.tsx']", &body)), 3.0);
}

#[test]
fn xml_is_read_in_utf_16_and_in_a_declared_latin_1() {
    let map = tmx(&thing(r#"id="1" type="é" x="32" y="32""#, ""));
    let declared = |name| format!("<?xml version='1.0' encoding='{name}'?>\n{map}");
    let wide = format!("\u{feff}{}", declared("UTF-16"));
    let latin = |name| declared(name).chars().map(|it| it as u8).collect::<Vec<_>>();
    let root = folder(&[]);
    let check = |bytes: Vec<u8>| {
        std::fs::write(root.path().join("map.tmx"), bytes).unwrap();
        crate::check(&root.path().join("map.tmx"), &Default::default())
    };
    for bytes in [
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        wide.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        latin("ISO-8859-1"),
        declared("ISO-8859-1").into_bytes(),
    ] {
        assert_eq!(&*sound(check(bytes))[0].objects[0].definition, "é");
    }
    assert_one_problem(&check(latin("UTF-8")), "the file is not UTF-8");
}
