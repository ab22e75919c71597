//! A studio's folder as it is, on disk.

use std::path::Path;

use serde_json::json;

use super::ldtk::{level, project};
use super::*;
use crate::check_files_in;

const STONE: &str = r#"<tileset tilewidth="16" tileheight="16"><tile id="0"><objectgroup>
    <object width="16" height="16"/></objectgroup></tile></tileset>"#;

fn json_map() -> String {
    json!({"type": "map", "orientation": "orthogonal", "width": 4, "height": 4, "tilewidth": 16,
        "tileheight": 16, "layers": []})
    .to_string()
}

/// A map with one wall, if it finds its tileset.
fn map_with(tileset: &str) -> String {
    tmx(&format!(r#"<tileset firstgid="1" source="{tileset}"/>{}"#, row("ground", "1")))
}

/// Also sees that the world's sources make it again, as a replay needs.
fn check(folder: &Path) -> Report {
    let report = crate::check(folder, &Default::default());
    if let Some(world) = report.world() {
        let files = world.sources.files().iter().map(|(path, text)| (&**path, &**text));
        let again = check_files_in(world.sources.folder(), files, &Default::default());
        assert_eq!(again.into_world().unwrap().maps, world.maps);
    }
    report
}

fn studio(settings: &str, files: &[(&str, &str)]) -> Report {
    let settings = format!("{SETTINGS}{settings}");
    check(folder(&[&[("world.toml", &*settings)], files].concat()).path())
}

#[test]
fn backups_rules_and_exports_are_no_zones() {
    let exported =
        tmx(r#"<editorsettings><export target="../build/Map_1.json"/></editorsettings>"#);
    let rule = tmx(&format!("{TILESET}{}{}", row("input_a", "1"), row("output_b", "1")));
    let unlisted = rule.replace("<objectgroup>", r#"<objectgroup name="output_things">"#);
    let mut game = project(json!([level("cave", [0, 0], vec![])]));
    game["backupRelPath"] = json!("saved");
    let game = game.to_string();
    let files = [
        ("zones/map.tmx", &*exported),
        ("zones/map.tmx.bak", ""),
        ("zones/map.tmx~", ""),
        ("zones/Backups/map.tmx", ""),
        ("build/Map_1.json", &json_map()),
        ("zones/rules.txt", "# Walls\r\n[map*]\r\nAuto\\more.txt\r\n"),
        ("zones/auto/more.txt", "stone.tmx\n../rules.txt"),
        ("zones/auto/stone.tmx", &rule),
        ("zones/auto/unlisted.tmx", &unlisted),
        ("zones/game.json", &game),
        ("zones/game/tiled/cave.tmx", ""),
        ("zones/history/0a-1b_2025-03-04_17-20-05_crash/game.ldtk", &game),
        ("zones/saved/game.ldtk", &game),
        ("zones/drafts/broken.tmx", ""),
    ];
    let settings = "import.paths = ['build']\nimport.exclude = ['zones/drafts']";
    assert_eq!(ids(&sound(studio(settings, &files))), ["cave", "map"]);
}

#[test]
fn what_only_looks_like_a_copy_or_an_export_is_left_out_with_a_warning() {
    let map = tmx("");
    for (file, text, warning) in [
        ("zones/map - Copy (2).tmx", &map, "looks like a copy of"),
        ("zones/map_backup.tmx", &map, "looks like a copy of"),
        ("zones/Old/map.tmx", &map, "looks like a copy of"),
        ("zones/map.tmj", &json_map(), "looks like an export of"),
        ("zones/hero.json", &json!({"frames": {}}).to_string(), "neither a zone file nor"),
    ] {
        let report = studio("", &[("zones/map.tmx", &map), (file, text)]);
        assert_one_problem(&report, warning);
        assert_eq!((report.is_ok(), ids(&report.maps)), (true, vec!["map"]));
    }
    let files = [("zones/map.tmx", &*map), ("zones/map copy.tmx", &map)];
    let maps = sound(studio("import.paths = ['zones/map copy.tmx']", &files));
    assert_eq!(ids(&maps), ["map", "map copy"]);
}

#[test]
fn json_in_a_listed_folder_is_read_if_it_is_a_map() {
    let (map, cave) = (tmx(""), json_map());
    let with = |cave| {
        let files = [("art/map.tmx", &*map), ("art/cave.json", cave), ("art/hero.json", "{,")];
        studio("import.paths = ['art']", &files)
    };
    assert_eq!(ids(&sound(with(&cave))), ["cave", "map"]);
    assert_one_problem(&with(&cave[..cave.len() - 1]), "invalid JSON");
}

#[test]
fn maps_of_one_name_are_named_after_their_folders() {
    let (map, json) = (tmx(""), json_map());
    let files = [
        ("zones/map.tmx", &*map),
        ("zones/west/map.tmx", &map),
        ("map.json", &json),
        ("zones/north/inn.tmx", &map),
        ("zones/south/inn.tmx", &map),
    ];
    let maps = sound(studio("import.zones.'south.inn'.id = 'tavern'", &files));
    assert_eq!(ids(&maps), ["map", "map.json", "north.inn", "tavern", "west.map"]);
}

#[test]
fn a_path_is_found_as_windows_and_macos_would_find_it() {
    for (written, file) in [
        (r"..\Tilesets\STONE.tsx", "tilesets/stone.tsx"),
        ("for\u{ea}t.tsx", "zones/fore\u{302}t.tsx"),
        ("Fore\u{302}t/a.tsx", "zones/for\u{ea}t/a.tsx"),
    ] {
        let maps = sound(studio("", &[("zones/map.tmx", &map_with(written)), (file, STONE)]));
        assert_eq!(wall_area(&maps[0]), 1.0, "{written}");
    }
    for written in [r"C:\Users\ann\game\art\stone.tsx", "/Users/ann/game/art/stone.tsx"] {
        let report = studio("", &[("zones/map.tmx", &map_with(written)), ("art/stone.tsx", STONE)]);
        assert_one_problem(&report, "is not on this computer");
        assert_eq!(wall_area(&report.maps[0]), 1.0);
    }
}

#[cfg(unix)]
#[test]
fn links_change_nothing() {
    let settings = format!("{SETTINGS}import.paths = ['../maps']");
    let root = folder(&[
        ("game/server/world.toml", &settings),
        ("game/maps/map.tmx", &map_with("../stone.tsx")),
        ("game/stone.tsx", STONE),
    ]);
    let link = |target, at| std::os::unix::fs::symlink(target, root.path().join(at)).unwrap();
    link("game/server", "world");
    link("../maps", "game/server/zones");
    link(".", "game/maps/again");
    let [direct, linked] = ["game/server", "world"].map(|it| check(&root.path().join(it)));
    let fingerprints = [&direct, &linked].map(|it| it.world().unwrap().sources.fingerprint());
    assert_eq!(fingerprints[0], fingerprints[1]);
    assert_eq!(Vec::from_iter(sound(linked).iter().map(wall_area)), [1.0]);

    link("map.tmx", "game/maps/latest.tmx");
    link("gone.tmx", "game/maps/old.tmx");
    let report = check(&root.path().join("world"));
    assert_eq!((report.is_ok(), report.problems.len(), ids(&report.maps)), (true, 2, vec!["map"]));
}

#[test]
fn copies_are_known_in_other_languages_and_from_merge_and_sync_tools() {
    let map = tmx("");
    for (name, zones) in [
        ("Copy of map", 1),
        ("map - Kopie (2)", 1),
        ("map - копия", 1),
        ("map.old", 1),
        ("map_LOCAL_4711", 1),
        ("map.sync-conflict-20250101-101010-ABCDEFG", 1),
        ("map_base_2", 2),
        ("map_old", 2),
        ("map 2", 2),
    ] {
        let root =
            folder(&[("world.toml", SETTINGS), ("map.tmx", &map), (&format!("{name}.tmx"), &map)]);
        assert_eq!(crate::check(root.path(), &Default::default()).maps.len(), zones, "{name}");
    }
}

#[test]
fn an_automapping_rule_with_regions_may_have_a_layer_of_notes() {
    let layers = ["regions", "input_ground", "output_walls", "notes"].map(|it| row(it, "1"));
    let rule = tmx(&(TILESET.to_owned() + &layers.concat()));
    assert_eq!(ids(&sound(world("", &[("map.tmx", &tmx("")), ("rule.tmx", &rule)]))), ["map"]);
}

#[test]
fn a_zone_file_with_an_id_of_its_own_is_no_copy() {
    let zone = |id| {
        format!(r#"{{"id": "{id}", "bounds": {{"min": [0, 0], "max": [9, 9]}}, "spawn": [3, 3]}}"#)
    };
    let root = folder(&[
        ("world.toml", SETTINGS),
        ("zones/map.json", &zone("map")),
        ("zones/map copy.json", &zone("map")),
        ("zones/map_backup.json", &zone("vault")),
    ]);
    let report = crate::check(root.path(), &Default::default());
    assert_one_problem(&report, "map copy.json: warning: not read");
    assert_eq!(ids(&report.maps), ["map", "vault"]);
}
