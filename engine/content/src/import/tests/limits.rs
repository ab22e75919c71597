use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::*;

#[test]
fn files_that_include_themselves_are_refused() {
    let map = tmx(r#"<tileset firstgid="1" source="set.tsx"/>"#);
    let through_template = r#"<tileset><tile id="0"><objectgroup><object template="a.tx"/>
        </objectgroup></tile></tileset>"#;
    for (tileset, template, expected) in [
        (
            r#"<tileset source="./art/../set.tsx"/>"#,
            "<template/>",
            r#"the tileset "set.tsx" includes itself"#,
        ),
        (
            through_template,
            r#"<template><object template="a.tx"/></template>"#,
            r#"the template "a.tx" includes itself"#,
        ),
        (
            through_template,
            r#"<template><tileset firstgid="1" source="set.tsx"/><object/></template>"#,
            "includes itself",
        ),
        (r#"<tileset source="map.tmx"/>"#, "<template/>", r#""map.tmx" is not a Tiled tileset"#),
    ] {
        assert_one_problem(
            &world("", &[("map.tmx", &map), ("set.tsx", tileset), ("a.tx", template)]),
            expected,
        );
    }
}

#[test]
fn what_is_too_large_or_too_deep_is_refused_by_its_limit() {
    let nested = |depth| tmx(&("<group>".repeat(depth) + &"</group>".repeat(depth)));
    let bomb = STANDARD.encode(compress_to_vec(&[0; 1 << 16][..], CompressionLevel::Fastest));
    let layer = |size: u32| {
        tmx(&format!(
            r#"<layer width="{size}" height="{size}">
            <data encoding="base64" compression="zstd">{bomb}</data></layer>"#
        ))
    };
    let round = r#"<tileset firstgid="1" tilewidth="16" tileheight="16"><tile id="0"><objectgroup>
        <object width="16" height="8"><ellipse/></object></objectgroup></tile></tileset>"#;
    let field = format!(
        r#"{round}<layer width="200" height="200"><data encoding="csv">{}</data></layer>"#,
        "1,".repeat(40_000)
    );
    for (text, expected) in [
        (nested(40), "groups nest more than 32 deep"),
        (nested(20_000), "elements nest more than 64 deep"),
        ("[".repeat(20_000), "nesting depth"),
        (format!("[{}]", "0,".repeat(8_000_001)), "more than 8000000 values"),
        (format!(r#"<!DOCTYPE map [<!ENTITY a "b">]>{}"#, tmx("")), "XML entities are not read"),
        (tmx(&format!("<a {}/>", "b = '' ".repeat(257))), "more than 256 attributes"),
        (layer(2), "has more than its 4 tiles"),
        (layer(u32::MAX), "unpack to more than 256 MiB"),
        (tmx(&field), "more than 1000000 corners"),
    ] {
        assert_one_problem(&world("", &[("map.tmx", &text)]), expected);
    }
}

#[test]
fn a_damaged_map_gets_a_message_that_names_the_cause() {
    let data = |data: &str| {
        tmx(&format!(r#"{TILESET}<layer name="floor" width="2" height="1">{data}</layer>"#))
    };
    for (text, expected) in [
        (data("<data encoding='csv'>1</data>"), r#"layer "floor" has 1 tiles, not 2 by 1"#),
        (data("<data encoding='csv'>1;1</data>"), r#"has "1;1" among its tile ids"#),
        (
            data("<data encoding='base64' compression='lz4'>AAAA</data>"),
            r#"unknown compression "lz4""#,
        ),
        (data("<data encoding='base64' compression='zlib'>AAAA</data>"), "broken zlib data"),
        (tmx("<objectgroup name=“a”/>"), "map.tmx:2:19: error: invalid XML"),
        (tmx("").replace("</map>", ""), "invalid XML"),
        (tmx("").replace(r#" tilewidth="16""#, ""), r#"missing "tilewidth""#),
        (String::new(), "the file is empty"),
    ] {
        assert_one_problem(&world("", &[("map.tmx", &text)]), expected);
    }
}

#[test]
fn a_class_or_a_world_that_holds_itself_is_refused() {
    let members = (0..100).map(
        |it| json!({"name": it.to_string(), "type": "class", "propertyType": "A", "value": {}}),
    );
    let project = json!({"propertyTypes": [{"type": "class", "name": "A",
        "members": Vec::from_iter(members)}]});
    for (file, text, expected) in [
        ("a.tiled-project", project, r#"class "A" take more than 256 KiB"#),
        ("a.world", json!({"maps": [{"fileName": "a.world"}]}), "not a Tiled map"),
    ] {
        assert_one_problem(
            &world("", &[("map.tmx", &tmx("")), (file, &text.to_string())]),
            expected,
        );
    }
}

#[test]
fn a_file_is_read_no_further_than_its_problems_are_listed() {
    let object = |id: u32, definition| {
        json!({"id": id.to_string(), "definition": definition,
        "at": [1, 1], "radius": 1})
    };
    let objects: Vec<_> =
        (0..1100).map(|it| object(it, "x")).chain([object(1100, "chest")]).collect();
    let zone = json!({"id": "map", "bounds": {"min": [0, 0], "max": [9, 9]}, "spawn": [4, 4],
        "objects": objects});
    let report = world("", &[("map.json", &zone.to_string())]);
    assert_eq!((report.problems.len(), report.maps[0].objects.len()), (1001, 0));
    assert_eq!(problems(&report)[1000], "map.json: error: there are more problems than these 1000");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 400,
        ..Default::default()
    })]

    #[test]
    fn no_attribute_value_makes_the_import_panic(
        picks in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(
            &["", "0", "-1", "0.0001", "1e-300", "1e12", "-1e12", "NaN", "4294967295", "isometric",
              "0,0", "é"][..],
        )), 1..4),
    ) {
        let map = tmx(r#"<tileset firstgid="1" tilewidth="16" tileheight="16">
            <tileoffset x="1" y="1"/><tile id="0"><objectgroup>
            <object x="1" y="1" rotation="9"><polygon points="0,0 8,0 0,8"/></object>
                </objectgroup></tile></tileset>
            <layer name="collision" offsetx="1" width="2" height="1">
                <data encoding="csv">1,2</data></layer>
            <objectgroup name="collision">
                <object id="1" x="9" y="9" width="8" height="4" rotation="5"><capsule/></object>
            <object id="2" gid="1" x="40" y="40" width="8" height="8"/><object id="3" x="4" y="4">
                <polyline points="0,0 8,8"/></object>
            <object id="4" type="portal" x="80" y="80" width="8" height="8"><properties>
                <property name="to" type="object" value="2"/></properties></object>
                </objectgroup>"#);
        let mut parts: Vec<_> = map.split('"').collect();
        for (index, value) in picks {
            let index = index.index(parts.len() / 2) * 2 + 1;
            parts[index] = value;
        }
        let report = world("", &[("map.tmx", &parts.join("\""))]);
        prop_assert!(!report.maps.is_empty() || !report.is_ok());
    }
}
