//! Profiles, layers, tags, world states and walls as content writes them.

use zoned_contact::{Layer, Setting, SettingKind};
use zoned_content::{Report, check_files, union_area};

const NAMES: &str =
    "layers = ['default', 'ghosts']\ntags = ['gem']\nworld_states = ['now', 'then']";

fn check(settings: &str, definition: &str, contents: &str) -> Report {
    let settings = format!("name = 'w'\nstart_zone = 'a'\n{settings}");
    let catalog = format!(r#"{{"definitions": [{{"id": "d", "rule": "flag", {definition}}}]}}"#);
    let zone = format!(
        r#"{{"id": "a", "bounds": {{"min": [0, 0], "max": [40, 40]}}, "spawn": [1, 1],
        {contents}}}"#
    );
    let files = [
        ("world.toml", &*settings),
        ("world_object_catalog.json", &catalog),
        ("zones/a.json", &zone),
    ];
    check_files(files, &Default::default())
}

#[track_caller]
fn assert_one_problem(report: Report, message: &str) {
    assert!(
        matches!(&report.problems[..], [it] if it.message.contains(message)),
        "{message}: {:#?}",
        report.problems
    );
    assert!(!report.is_ok());
}

#[test]
fn every_contact_option_is_read_and_held_to_its_range() {
    for setting @ Setting { name, kind, min, max, .. } in Setting::ALL {
        let (good, bad) = match kind {
            SettingKind::Switch if setting.get(&Default::default()) == 0.0 => {
                (("true".into(), 1.0), ["1".into(), "'no'".into()])
            }
            SettingKind::Switch => (("false".into(), 0.0), ["0".into(), "'no'".into()]),
            _ => ((max.to_string(), *max), [(min - 1.0).to_string(), "nan".into()]),
        };
        let report = check(&format!("contact.{name} = {}", good.0), "", "");
        let settings = report.into_world().ok().map(|it| it.settings);
        assert_eq!(settings.map(|it| setting.get(&it.contact.options)), Some(good.1), "{name}");
        for bad in bad {
            assert_one_problem(
                check(&format!("contact.{name} = {bad}"), "", ""),
                &format!("{name:?} must be"),
            );
        }
    }
}

#[test]
fn layers_kept_apart_are_so_both_ways() {
    let report = check(&format!("{NAMES}\ncontact.apart = [['ghosts', 'default']]"), "", "");
    let matrix = report.into_world().map(|it| it.settings.contact.layers);
    let rows =
        matrix.map(|it| [0, 1].map(|index| Layer::new(index).map(|layer| it.row(layer) & 3)));
    assert_eq!(rows, Ok([Ok(1), Ok(2)]));
}

#[test]
fn a_fault_in_world_toml_is_one_problem() {
    let many: Vec<_> = (0..33).map(|it| it.to_string()).collect();
    for (settings, message) in [
        (&*format!("layers = {many:?}"), "at most 32 names"),
        (&format!("world_states = {many:?}"), "at most 32 names"),
        ("tags = ['a', 'a']", "listed twice"),
        ("player.tags = ['hero']", "world.toml declares none"),
        ("player.profile = 'hero'", "unknown contact profile"),
        (
            "player = {profile = 'a', radius = 1}\ncontact.profiles.a.radius = 0.5",
            "cannot stand beside",
        ),
        ("contact.default_profile = 'b'\ncontact.profiles.a.radius = 1", "unknown contact profile"),
        ("contact.default_profile = 'a'\ncontact.profiles.a.radius = -1", "from 0.05"),
        ("contact.profiles.a.size = [1, inf]", "from 0.1"),
        ("contact.profiles.a = {radius = 1, weight = 0}", "from 0.001"),
        ("contact.profiles.a = {radius = 1, heights = [2, 2]}", "bottom below its top"),
        ("contact.profiles.a = {radius = 1, mask = []}", "at least one layer"),
        ("contact.profiles.a = {radius = 1, layer = 'ghosts'}", "unknown layer"),
        ("contact.profiles.a = {radius = 1, resolution = 'sotf'}", "did you mean \"soft\""),
        ("contact.apart = [['default']]", "pairs of layers"),
        ("player.reports.tolerance = 0", "from 0.01"),
    ] {
        assert_one_problem(check(settings, "", ""), message);
    }
}

#[test]
fn a_fault_in_a_definition_is_one_problem() {
    for (definition, message) in [
        (r#""required_tags": ["gme"]"#, "did you mean \"gem\""),
        (r#""shift_zone": "than""#, "did you mean \"then\""),
        (r#""shift_player": []"#, "at least one world state"),
        (r#""shift_player": "now", "unshift_player": true"#, "cannot stand beside"),
        (r#""conditions": [{"world_state": "later"}]"#, "unknown world state"),
        (r#""conditions": [{"tagged": {"tag": "gem", "min": 2, "max": 1}}]"#, "is above"),
    ] {
        assert_one_problem(check(NAMES, definition, ""), message);
    }
}

#[test]
fn a_fault_in_a_wall_or_a_placement_is_one_problem() {
    for (wall, message) in [
        (r#"{"polygon": [[5, 5], [9, 9], [9, 5], [5, 9]]}"#, "cross or touch itself"),
        (r#"{"polygon": [[5, 5], [9, 9]]}"#, "from 3 to 4096 corners"),
        (r###"{"origin": [5, 5], "tiles": ["##", "#"]}"###, "row 2 has 1 tiles"),
        (r###"{"origin": [5, 5], "tiles": ["#x"]}"###, "not 'x'"),
        (r#"{"at": [9, 9], "size": [1, 2], "yaw": 90}"#, "from -6.3 to 6.3"),
        (r#"{"at": [9, 9], "radius": -1}"#, "from 0.001"),
        (r#"{"at": [9, 9], "radius": 1, "world_states": []}"#, "at least one world state"),
        (r#"{"at": [1, 1], "radius": 1, "world_states": "now"}"#, "puts a player in the wall"),
    ] {
        assert_one_problem(check(NAMES, "", &format!(r#""walls": [{wall}]"#)), message);
    }
    assert!(
        check(NAMES, "", r#""walls": [{"at": [1, 1], "radius": 1, "world_states": "then"}]"#)
            .is_ok()
    );

    for (keys, message) in [
        (r#""parent": "tabel""#, "did you mean \"table\""),
        (r#""parent": "cup""#, "form a loop"),
        (r#""parent": "table", "world_states": "now""#, "never there"),
        (r#""layer": "ghost""#, "did you mean \"ghosts\""),
    ] {
        let place = r#""definition": "d", "at": [9, 9], "radius": 1"#;
        let objects = format!(
            r#""objects": [{{"id": "table", {place}, "world_states": "then"}},
            {{"id": "cup", {place}, {keys}}}]"#
        );
        assert_one_problem(check(NAMES, "", &objects), message);
    }
}

#[test]
fn the_area_of_walls_of_every_shape_counts_overlaps_once() {
    for (walls, area) in [
        (r#"{"at": [9, 9], "size": [2, 3], "yaw": 0.7}"#, 6.0),
        (
            r#"{"at": [9, 9], "radius": 2}, {"min": [9, 9], "max": [12, 12]}"#,
            3.0 * std::f64::consts::PI + 9.0,
        ),
        (r#"{"polygon": [[5, 5], [5, 9], [7, 7], [9, 9], [9, 5]]}"#, 12.0),
        (r####"{"origin": [5, 5], "tile_size": [2, 1], "tiles": ["###", "#.#", "###"]}"####, 16.0),
        ("", 0.0),
    ] {
        let report = check("", "", &format!(r#""walls": [{walls}]"#));
        let found = union_area(report.maps[0].walls.iter().flat_map(|it| &it.shapes));
        assert!((found - area).abs() < 1e-4, "{walls}: {found}");
    }
}

#[test]
fn a_fault_in_a_spawner_is_one_problem() {
    for (keys, message) in [
        (r#""kind": "wolff", "at": [5, 5]"#, "did you mean \"wolf\""),
        (r#""kind": "wolf", "at": [9, 8.2]"#, "puts a pawn in the wall"),
        (r#""kind": "wolf", "at": [50, 5]"#, "no room for a pawn"),
        (r#""kind": "wolf", "at": [5, 5], "count": 0"#, "from 1 to 100000"),
        (r#""kind": "wolf", "at": [5, 5], "behaviour": "wander""#, "needs a \"radius\""),
        (r#""kind": "wolf", "at": [5, 5], "behaviour": "patrol""#, "needs a \"route\""),
        (
            r#""kind": "wolf", "at": [5, 5], "behaviour": "stand", "route": [[1, 1]]"#,
            "only a patrol",
        ),
        (r#""kind": "wolf", "at": [5, 5], "route": [[1, 1], [99, 1]]"#, "leaves the zone's bounds"),
    ] {
        let contents = format!(
            r#""walls": [{{"at": [9, 9], "radius": 0.5}}], "spawners": [{{"id": "den", {keys}}}]"#
        );
        assert_one_problem(check("contact.profiles.wolf.radius = 0.5", "", &contents), message);
    }
}
