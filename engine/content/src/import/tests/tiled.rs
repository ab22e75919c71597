use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::*;

const H: u32 = 1 << 31;
const V: u32 = 1 << 30;
const D: u32 = 1 << 29;

/// One tile, whose collider is 8 by 4 pixels and lies 2 from its left and 1 from its top.
fn tileset(attributes: &str, children: &str) -> String {
    format!(
        r#"<tileset firstgid="1" {attributes} tilecount="2">{children}
        <tile id="0"><objectgroup><object x="2" y="1" width="8" height="4"/></objectgroup></tile>
            </tileset>"#
    )
}

const SQUARE: &str = r#"tilewidth="16" tileheight="16""#;

/// A layer with just `gid`, in the cell (2, 3).
fn one_tile(attributes: &str, gid: u32) -> String {
    let csv = format!("{}{gid}", "0,".repeat(11));
    format!(r#"<layer {attributes} width="3" height="4"><data encoding="csv">{csv}</data></layer>"#)
}

/// The edges of the one wall, in pixels from the cell (2, 3).
fn in_cell(map: &Map) -> [f32; 4] {
    let [[left, top, right, bottom]] = walls(map)[..] else { panic!("{:?}", walls(map)) };
    [left - 2.0, top - 3.0, right - 2.0, bottom - 3.0].map(|it| (it * 160.0).round() / 10.0)
}

#[test]
fn a_lopsided_collider_follows_its_tile_through_all_eight_flips() {
    for (flags, expected) in [
        (0, [2.0, 1.0, 10.0, 5.0]),
        (H, [6.0, 1.0, 14.0, 5.0]),
        (V, [2.0, 11.0, 10.0, 15.0]),
        (H | V, [6.0, 11.0, 14.0, 15.0]),
        (D, [1.0, 2.0, 5.0, 10.0]),
        (D | H, [11.0, 2.0, 15.0, 10.0]),
        (D | V, [1.0, 6.0, 5.0, 14.0]),
        (D | H | V, [11.0, 6.0, 15.0, 14.0]),
    ] {
        let map = import("", &(tileset(SQUARE, "") + &one_tile("", 1 | flags)));
        assert_eq!(in_cell(&map), expected, "{flags:#x}");
    }
}

#[test]
fn a_tile_of_another_size_grows_from_the_bottom_left_of_its_cell() {
    let (tall, offset) = (r#"tilewidth="16" tileheight="48""#, r#"<tileoffset x="3" y="-5"/>"#);
    let large = r#"tilewidth="32" tileheight="16" tilerendersize="grid""#;
    for (tileset, flags, expected) in [
        (tileset(tall, ""), 0, [2.0, -31.0, 10.0, -27.0]),
        (tileset(tall, ""), D | H, [43.0, 2.0, 47.0, 10.0]),
        (tileset(SQUARE, offset), H, [9.0, -4.0, 17.0, 0.0]),
        (tileset(large, ""), 0, [1.0, 1.0, 5.0, 5.0]),
        (
            tileset(&format!(r#"{large} fillmode="preserve-aspect-fit""#), ""),
            0,
            [1.0, 4.5, 5.0, 6.5],
        ),
    ] {
        assert_eq!(
            in_cell(&import("", &(tileset.clone() + &one_tile("", 1 | flags)))),
            expected,
            "{tileset}"
        );
    }
}

#[test]
fn the_offsets_of_groups_and_layers_add_up_and_a_hidden_group_passes_its_name_on() {
    let layer = one_tile(r#"offsetx="1" offsety="2""#, 2);
    let groups = format!(
        r#"<group name=" COLLISIONS " offsetx="4" visible="0"><group offsety="-8">{layer}</group>
        </group>"#
    );
    assert_eq!(in_cell(&import("", &(tileset(SQUARE, "") + &groups))), [5.0, -6.0, 21.0, 10.0]);
}

#[test]
fn a_tile_object_is_aligned_scaled_flipped_and_turned_about_its_position() {
    let place = |alignment: &str, more: &str| {
        let tileset = tileset(&format!(r#"{SQUARE} objectalignment="{alignment}""#), "");
        let object = format!(r#"<object id="1" x="64" y="64" width="32" height="16" {more}/>"#);
        import("", &format!("{tileset}<objectgroup>{object}</objectgroup>"))
    };
    let chest =
        |alignment, more| objects(&place(alignment, &format!(r#"gid="1" type="chest" {more}"#)));
    assert_eq!(chest("unspecified", ""), [[4.0, 3.0, 6.0, 4.0]]);
    assert_eq!(chest("center", ""), [[3.0, 3.5, 5.0, 4.5]]);
    assert_eq!(chest("topright", ""), [[2.0, 4.0, 4.0, 5.0]]);
    assert_eq!(chest("unspecified", r#"rotation="90""#), [[4.0, 4.0, 5.0, 6.0]]);
    assert_eq!(
        walls(&place("topleft", &format!(r#"gid="{}""#, 1 | H))),
        [[4.75, 4.063, 5.75, 4.313]]
    );
}

#[test]
fn every_shape_on_a_collision_layer_is_a_wall_of_its_own_outline() {
    let wall = |attributes: &str, shape: &str| {
        let object = format!(r#"<object x="64" y="64" {attributes}>{shape}</object>"#);
        import("", &format!(r#"<objectgroup name="Collision">{object}</objectgroup>"#))
    };
    let size = r#"width="64" height="32""#;
    let turned = wall(&format!(r#"{size} rotation="30""#), "");
    assert_eq!(walls(&turned), [[3.0, 4.0, 7.464, 7.732]]);
    assert!(is_wall(&turned, 7.0, 6.0) && !is_wall(&turned, 7.0, 5.0));
    assert!((wall_area(&wall(size, "<ellipse/>")) - std::f64::consts::TAU).abs() < 0.01);
    assert_eq!(wall_area(&wall(size, "<capsule/>")), 7.14);
    assert_eq!(wall_area(&wall("", r#"<polygon points="0,0 32,0 32,16 16,16 16,32 0,32"/>"#)), 3.0);
    let fence = wall("", r#"<polyline points="0,0 32,0 32,32"/>"#);
    assert!(is_wall(&fence, 5.0, 4.0) && is_wall(&fence, 6.0, 5.0) && !is_wall(&fence, 5.0, 5.0));
    assert_eq!(walls(&wall(r#"width="32""#, "")), [[3.995, 3.995, 6.005, 4.005]]);
}

#[test]
fn a_turned_box_on_tiles_that_are_not_square_is_a_parallelogram() {
    let map = tmx(r#"<objectgroup name="collision">
        <object x="64" y="64" width="32" height="32" rotation="45"/></objectgroup>"#);
    let map = map.replace(r#"tileheight="16""#, r#"tileheight="32""#);
    assert_eq!(wall_area(&sound(world("", &[("map.tmx", &map)]))[0]), 2.0);
}

#[test]
fn class_and_type_give_the_same_object() {
    let with = |key: &str| {
        import(
            "",
            &format!(
                r#"<tileset firstgid="1" {SQUARE}><tile id="0" {key}="door"/></tileset><objectgroup>
            <object id="1" {key}="chest" width="16" height="16"/><object id="2" gid="1" y="32"/>
                </objectgroup>"#
            ),
        )
    };
    let definitions: Vec<_> = with("class").objects.into_iter().map(|it| it.definition).collect();
    assert_eq!(definitions, ["chest".into(), "door".into()]);
    assert_eq!(with("class"), with("type"));
}

#[test]
fn a_collider_from_a_template_blocks_and_a_missing_template_is_named() {
    let tileset = format!(
        r#"<tileset {SQUARE}><tile id="0"><objectgroup><object template="..\parts\post.tx" x="8"/>
        </objectgroup></tile></tileset>"#
    );
    let map =
        tmx(&format!(r#"<tileset firstgid="1" source="../art/set.tsx"/>{}"#, one_tile("", 1)));
    let files = [
        ("zones/map.tmx", &*map),
        ("art/set.tsx", &*tileset),
        ("parts/post.tx", r#"<template><object width="4" height="16"/></template>"#),
    ];
    assert_eq!(in_cell(&sound(world("", &files))[0]), [8.0, 0.0, 12.0, 16.0]);
    let missing = r#"art/set.tsx:1:75: error: the template "parts/post.tx" cannot be read"#;
    assert_one_problem(&world("", &files[..2]), missing);
}

#[test]
fn an_object_inherits_from_its_template_then_its_tile_then_its_class() {
    let properties = |names: &str, value: &str| {
        json!(
            names
                .chars()
                .map(|it| json!({"name": it, "type": "string", "value": value}))
                .collect::<Vec<_>>()
        )
    };
    let project = json!({"propertyTypes": [
        {"type": "class", "name": "chest", "members": properties("abcd", "class")},
        {"type": "class", "name": "Lock", "members": properties("xy", "lock")},
        {"type": "enum", "name": "Metal", "values": ["tin", "gold"]}]});
    let tileset = json!({"type": "tileset", "tilewidth": 16, "tileheight": 16,
        "tiles": [{"id": 1, "type": "chest", "properties": properties("abc", "tile")}]});
    let template = json!({"type": "template", "tileset": {"firstgid": 5, "source": "set.json"},
        "object": {"gid": 6, "width": 32, "height": 16, "rotation": 180,
            "properties": properties("ab", "template")}});
    let map = tmx(
        r#"<objectgroup><object id="1" template="chest.tj" x="64" y="64" rotation="0"><properties>
        <property name="a">own</property>
            <property name="metal" type="int" propertytype="Metal" value="1"/>
        <property name="lock" type="class" propertytype="Lock"><properties>
            <property name="x" type="float" value="2.5"/></properties></property>
        <property name="list" type="list"><item type="object" value="99"/>
            <item type="bool" value="true"/></property>
        </properties></object></objectgroup>"#,
    );
    let [project, tileset, template] = [project, tileset, template].map(|it| it.to_string());
    let files = [
        ("map.tmx", &*map),
        ("game.tiled-project", &project),
        ("set.json", &tileset),
        ("chest.tj", &template),
    ];
    let map = sound(world("", &files)).remove(0);
    assert_eq!(objects(&map), [[4.0, 3.0, 6.0, 4.0]]);
    assert_eq!(
        json!(map.objects[0].properties),
        json!({"a": "own", "b": "template", "c": "tile", "d": "class", "metal": "gold",
            "lock": {"x": 2.5, "y": "lock"}, "list": ["99", true]})
    );
}

#[test]
fn every_encoding_in_either_syntax_gives_the_same_walls() {
    let gids = [2, 2 | H, 0, 2, 2, 0];
    let bytes = gids.map(u32::to_le_bytes).concat();
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(&bytes).and(gzip.write_all(&bytes)).unwrap();
    let zstd = compress_to_vec(&bytes[..], CompressionLevel::Fastest);
    let packed = [
        ("zlib", zlib.finish().unwrap()),
        ("gzip", gzip.finish().unwrap()),
        ("zstd", zstd),
        ("", bytes),
    ];

    let xml = |data: String| {
        tmx(&format!(
            r#"{}<layer name="collision" width="3" height="2">{data}</layer>"#,
            tileset(SQUARE, "")
        ))
    };
    let json = |data, encoding, compression| {
        json!({"type": "map", "orientation": "orthogonal", "width": 10, "height": 10.0,
            "tilewidth": 16, "tileheight": 16,
            "tilesets": [{"firstgid": 1, "tilewidth": 16, "tileheight": 16}],
            "layers": [{"type": "tilelayer", "name": "collision", "width": 3, "height": 2,
                    "data": data, "encoding": encoding, "compression": compression},
                {"type": "objectgroup",
                 "objects": [{"id": 99, "type": "spawn", "x": 152, "y": 152, "point": true}]}]})
        .to_string()
    };
    let mut files = vec![
        (
            "map.tmx",
            xml(format!(
                "<data>{}</data>",
                gids.map(|it| format!(r#"<tile gid="{it}"/>"#)).concat()
            )),
        ),
        (
            "map.tmx",
            xml(format!("<data encoding='csv'>\r\n2, {},0,\r\n2,2,0,\r\n</data>", gids[1])),
        ),
        ("map.json", json(json!(gids), "csv", "")),
    ];
    for (compression, bytes) in packed {
        let text = STANDARD.encode(bytes);
        files.push((
            "map.tmx",
            xml(format!("<data encoding='base64' compression='{compression}'>\n {text}\n</data>")),
        ));
        files.push(("map.tmj", json(json!(text), "base64", compression)));
    }
    for (name, text) in files {
        let maps = sound(world("", &[(name, &format!("\u{feff}\n{text}"))]));
        assert_eq!((walls(&maps[0]), maps[0].spawn.x), (vec![[0.0, 0.0, 2.0, 2.0]], 9.5), "{text}");
    }
}

#[test]
fn an_infinite_map_reaches_as_far_as_what_is_drawn() {
    let chunks = r#"<chunk x="-4" y="-2" width="2" height="1">0,2</chunk>
        <chunk x="-2" y="-2" width="2" height="1">2,0</chunk>"#;
    let layer = format!(r#"<layer name="collision"><data encoding="csv">{chunks}</data></layer>"#);
    let map =
        tmx(&(tileset(SQUARE, "") + &layer)).replace(r#"width="10""#, r#"infinite="1" width="3""#);
    let map = sound(world("", &[("map.tmx", &map)])).remove(0);
    assert_eq!(walls(&map), [[-3.0, -2.0, -1.0, -1.0]]);
    assert_eq!((map.bounds.min, map.bounds.max), (Vec2::new(-3.0, -2.0), Vec2::splat(10.0)));
}

#[test]
fn a_slanted_grid_is_laid_flat() {
    let body = format!(
        r#"<tileset firstgid="1" tilewidth="32" tileheight="40"/>{}<objectgroup>
        <object id="1" type="chest" x="32" y="16" width="32" height="16"/>
            <object id="2" type="door" gid="1" x="96" y="96"/></objectgroup>"#,
        one_tile(r#"name="collision""#, 1)
    );
    let on = |grid: &str| {
        let map = tmx(&body)
            .replace(r#""orthogonal""#, grid)
            .replace(r#"tilewidth="16""#, r#"tilewidth="32""#);
        world("", &[("map.tmx", &map)])
    };
    for (grid, expected) in [
        (r#""isometric""#, [[2.0, 1.0, 4.0, 2.0], [5.0, 5.0, 6.0, 6.0]]),
        (r#""oblique" skewx="8""#, [[1.0, 1.0, 2.0, 2.0], [3.0, 5.0, 4.0, 6.0]]),
    ] {
        let report = on(grid);
        assert_one_problem(&report, "map is laid flat");
        assert_eq!(
            (walls(&report.maps[0]), objects(&report.maps[0])),
            (vec![[2.0, 3.0, 3.0, 4.0]], expected.to_vec())
        );
    }
}

#[test]
fn what_a_zone_cannot_hold_is_named() {
    let polygon = r#"<polygon points="0,0 16,16 16,0 0,16"/>"#;
    for (layer, attributes, shape, expected) in [
        (
            "",
            r#"type="chest""#,
            polygon,
            r#"warning: chest "7" is a polygon, which only a wall can be"#,
        ),
        (
            r#"name="notes""#,
            "",
            "",
            r#"warning: objects without a class on layer "notes" are left out: 7"#,
        ),
        ("", r#"type="chset""#, "", r#"no rule, and is left out: 7; did you mean "chest"?"#),
        (
            r#"name="far" parallaxx="0.5""#,
            r#"type="chest""#,
            "",
            r#"layer "far" is placed as if it had no parallax"#,
        ),
        ("", r#"type="chest" gid="3""#, "", "error: no tileset has the tile 3"),
        ("", r#"type="chest" x="1,5""#, "", r#"error: "x" must be a number, not the text "1,5""#),
    ] {
        let map = tmx(&format!(
            r#"<objectgroup {layer}><object id="7" {attributes}>{shape}</object></objectgroup>"#
        ));
        let report = world("", &[("map.tmx", &map)]);
        assert_one_problem(&report, expected);
        assert_eq!(report.problems[0].position.unwrap().0, 2);
    }
}

#[test]
fn the_maps_of_a_tiled_world_are_joined_where_they_touch() {
    let layout = r#"{"maps": [{"fileName": "map.tmx", "x": 0, "y": 0},
        {"fileName": "down.tmx", "x": 128, "y": 160}]}"#;
    let maps =
        sound(world("", &[("map.tmx", &tmx("")), ("down.tmx", &tmx("")), ("all.world", layout)]));
    let ways: Vec<_> = maps[1]
        .portals
        .iter()
        .map(|it| (&*it.id, &*it.to, it.arrive.unwrap().to_array()))
        .collect();
    assert_eq!(ways, [("south:8", "down", [0.5, 0.0, 0.5]), ("south:9", "down", [1.5, 0.0, 0.5])]);
}

#[test]
fn a_pattern_places_the_maps_whose_names_fit_it() {
    let check = |regexp: &str| {
        let layout =
            json!({"patterns": [{"regexp": regexp, "multiplierX": 160, "multiplierY": 160}]})
                .to_string();
        let map = tmx("");
        world(
            "",
            &[
                ("map.tmx", &map),
                ("w/x-1y2.tmx", &map),
                ("w/x0y2.tmx", &map),
                ("w/all.world", &layout),
            ],
        )
    };
    let maps = sound(check(r"x(-?\d+)y(\d+)"));
    let ways: Vec<_> =
        maps.iter().map(|it| it.portals.first().map(|it| (&*it.id, &*it.to))).collect();
    assert_eq!(ways, [None, Some(("east:0", "x0y2")), Some(("west:0", "x-1y2"))]);
    assert_one_problem(&check(r"z(\d+)y(\d+)"), "no map beside it fits");
    assert!(problems(&check("x(")).concat().contains("the pattern cannot be read"));
}

#[test]
fn a_classs_members_have_their_declared_types_in_json_too() {
    let project = json!({"propertyTypes": [
        {"type": "enum", "name": "Metal", "values": ["tin", "gold"]},
        {"type": "class", "name": "Lock", "members": [
            {"name": "metal", "type": "int", "propertyType": "Metal", "value": 0},
            {"name": "twin", "type": "object", "value": 0}]}]});
    let lock = json!({"name": "lock", "type": "class", "propertytype": "Lock",
        "value": {"metal": 1, "twin": 2}});
    let map = json!({"type": "map", "orientation": "orthogonal", "width": 4, "height": 4,
        "tilewidth": 16, "tileheight": 16,
        "layers": [{"type": "objectgroup", "objects": [
            {"id": 1, "type": "chest", "properties": [lock]},
             {"id": 2, "type": "spawn", "x": 32, "y": 32}]}]});
    let maps = sound(world(
        "",
        &[("map.tmj", &map.to_string()), ("game.tiled-project", &project.to_string())],
    ));
    assert_eq!(maps[0].objects[0].properties["lock"], json!({"metal": "gold", "twin": "2"}));
}

#[test]
fn a_lone_map_lists_every_object_and_numbers_those_without_ids() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old.tmx");
    std::fs::write(
        &file,
        tmx(r#"<objectgroup name="props">
        <object type="Urn" width="8" height="8"/><object x="16" width="8" height="8"/>
        </objectgroup>"#),
    )
    .unwrap();
    let report = crate::check(&file, &Default::default());
    assert_one_problem(&report, r#"on layer "props" need a rule to be in a world: 101"#);
    let listed: Vec<_> =
        report.maps[0].objects.iter().map(|it| (&*it.id, &*it.definition)).collect();
    assert_eq!(listed, [("100", "Urn"), ("101", ""), ("99", "spawn")]);
}

#[test]
fn the_properties_of_a_whole_map_get_a_warning() {
    let properties = r#"<properties><property name="music" value="harp"/>
        <property name="blank" value=""/><property name="pvp" type="bool" value="true"/>
        </properties>"#;
    let report = world("", &[("map.tmx", &tmx(properties))]);
    assert_one_problem(
        &report,
        r#"warning: map "map" has properties, which are not read: music, pvp"#,
    );
}
