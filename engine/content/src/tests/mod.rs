use std::fs;
use std::path::Path;

use proptest::{prelude::*, test_runner::RngSeed};
use zoned_contact::Rect;

use super::*;

mod loot;

const FILES: [&str; 4] =
    ["world.toml", "world_object_catalog.json", "zones/crypt.json", "zones/town.json"];
const SETTINGS: usize = 0;
const CATALOG: usize = 1;
const CRYPT: usize = 2;
const TOWN: usize = 3;

fn smoke() -> [String; 4] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../services/zoned/worlds/smoke");
    FILES.map(|file| fs::read_to_string(folder.join(file)).unwrap())
}

fn check_texts(texts: &[String; 4]) -> Report {
    check_files(FILES.into_iter().zip(texts.iter().map(String::as_str)), &Extensions::default())
}

/// The world, apart from the text that it came from.
fn meaning(texts: &[String; 4]) -> crate::World {
    crate::World { sources: Default::default(), ..check_texts(texts).into_world().unwrap() }
}

fn check(path: &Path) -> Report {
    super::check(path, &Extensions::default())
}

/// The smoke world with the first `from` in each file replaced.
fn edited(edits: &[(usize, &str, &str)]) -> [String; 4] {
    let mut texts = smoke();
    for (file, from, to) in edits {
        assert!(texts[*file].contains(from), "{from} is not in {}", FILES[*file]);
        texts[*file] = texts[*file].replacen(from, to, 1);
    }
    texts
}

fn lines(report: &Report) -> Vec<String> {
    report.problems.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_one_problem(file: usize, from: &str, to: &str, line: usize, message: &str) {
    let report = check_texts(&edited(&[(file, from, to)]));
    let [problem] = report.problems.as_slice() else { panic!("{:#?}", lines(&report)) };
    assert_eq!((&*problem.file, problem.position.unwrap().0), (FILES[file], line), "{problem}");
    assert!(problem.message.contains(message), "{problem}");
    assert!(report.into_world().is_err());
}

#[test]
fn the_smoke_world_loads() {
    let report = check_texts(&smoke());
    assert_eq!(lines(&report), [""; 0]);
    let world = report.into_world().unwrap();
    let town = world.map_of("town").unwrap();
    assert_eq!((world.definitions.len(), town.objects.len()), (8, 6));
    assert_eq!(
        town.objects[0].footprint.bounds(),
        Rect { min: [4.5, 7.5].into(), max: [5.5, 8.5].into() }
    );
    assert_eq!(union_area(town.walls.iter().flat_map(|it| &it.shapes)), 35.5);
    assert_eq!(&*world.definitions["prop.crate"].verb, "hit");
}

#[test]
fn a_worlds_sources_make_it_again() {
    let worlds = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../services/zoned/worlds");
    for name in ["demo", "starter"] {
        let world = check(&worlds.join(name)).into_world().unwrap();
        let files = world.sources.files().iter().map(|(path, text)| (&**path, &**text));
        let again = crate::check_files_in(world.sources.folder(), files, &Extensions::default());
        assert_eq!(again.into_world().unwrap(), world);
    }
}

/// A replay makes its world in this way.
#[test]
fn sources_hold_the_files_outside_the_folder_and_no_other_is_read_for_them() {
    let root = tempfile::tempdir().unwrap();
    let (folder, tileset) = (root.path().join("world"), root.path().join("art.tsx"));
    let map = format!(
        r#"<map orientation="orthogonal" width="4" height="4" tilewidth="8" tileheight="8">
        <tileset firstgid="1" source="{}"/>
        <layer width="1" height="1"><data encoding="csv">1</data></layer></map>"#,
        tileset.display()
    );
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("world.toml"), "name = 'w'\nstart_zone = 'town'").unwrap();
    fs::write(folder.join("town.tmx"), map).unwrap();
    fs::write(&tileset, r#"<tileset tilewidth="8" tileheight="8"/>"#).unwrap();
    let world = check(&folder).into_world().unwrap();
    let again = |left_out: &str| {
        let files = world.sources.files().iter().map(|(path, text)| (&**path, &**text));
        let files = files.filter(|(path, _)| *path != left_out);
        check_files_in(world.sources.folder(), files, &Extensions::default())
    };

    let refused = again("../art.tsx");
    let problems = lines(&refused).join("\n");
    assert!(problems.contains("art.tsx\" cannot be read"), "{problems}");
    assert!(refused.into_world().is_err());
    root.close().unwrap();
    assert_eq!(again("").into_world().unwrap(), world);
}

#[test]
fn a_bom_and_crlf_change_neither_the_world_nor_a_report() {
    let saved_on_windows =
        |texts: [String; 4]| texts.map(|it| format!("\u{feff}{}", it.replace('\n', "\r\n")));
    assert_eq!(meaning(&saved_on_windows(smoke())), meaning(&smoke()));
    let broken = edited(&[(SETTINGS, "name", "nmae"), (TOWN, "node.copper", "node.coper")]);
    assert_eq!(
        lines(&check_texts(&saved_on_windows(broken.clone()))),
        lines(&check_texts(&broken))
    );
}

#[test]
fn comments_trailing_commas_and_whole_floats_change_nothing() {
    let loose = edited(&[(CATALOG, "\"quantity\": 10}", "\"quantity\": 10.0, /* plenty */}")]);
    assert_eq!(meaning(&loose), meaning(&smoke()));
}

#[test]
fn every_problem_is_reported_with_its_place_and_id() {
    let report = check_texts(&edited(&[
        (SETTINGS, "speed", "sped"),
        (CATALOG, "\"to_state_id\": \"open\"", "\"to_state_id\": \"opne\""),
        (CATALOG, "\"quantity\": 10", "\"quantity\": -1"),
        (TOWN, "node.copper", "node.coper"),
        (TOWN, "\"to\": \"crypt\"", "\"to\": \"crpyt\""),
    ]));
    assert_eq!(
        lines(&report),
        [
            r#"world.toml:6:1: error: unknown key "sped"; did you mean "speed"?"#,
            concat!(
                "world_object_catalog.json:15:67: error: ",
                r#"definition "chest.cache", transition "open": unknown state "opne"; "#,
                r#"did you mean "open"?"#
            ),
            concat!(
                "world_object_catalog.json:16:54: error: ",
                r#"definition "chest.cache", transition "open": "#,
                r#""quantity" must be a whole number from 1 to 4294967295, not -1"#
            ),
            concat!(
                r#"zones/town.json:13:34: error: object "vein": "#,
                r#"unknown definition "node.coper"; did you mean "node.copper"?"#
            ),
            concat!(
                r#"zones/town.json:20:65: error: portal "crypt_stairs": unknown zone "crpyt"; "#,
                r#"did you mean "crypt"?"#
            ),
        ]
    );
    let ids: Vec<_> = report.problems.iter().map(|it| it.id.as_deref().unwrap_or("")).collect();
    assert_eq!(ids, ["", "chest.cache", "chest.cache", "vein", "crypt_stairs"]);
}

#[test]
fn a_fault_in_the_settings_is_one_problem() {
    for (from, to, line, message) in [
        ("\"town\"", "\"crypt\"", 2, "is a template"),
        ("[objects]", "[object]", 9, "did you mean \"objects\"?"),
        ("0.4", "nan", 5, "\"radius\" must be a number from 0.05"),
        ("6.0", "\"6\"", 6, "not the text \"6\""),
        ("6.0", "900", 4, "times its radius in a tick"),
        ("6.0", "6,0", 6, "invalid TOML"),
        ("name = \"smoke\"", "", 1, "missing key \"name\""),
    ] {
        assert_one_problem(SETTINGS, from, to, line, message);
    }
}

#[test]
fn a_fault_in_the_catalog_is_one_problem() {
    for (from, to, line, message) in [
        ("per_player", "perplayer", 7, "did you mean \"per_player\"?"),
        ("\"initial_state_id\"", "\"initial_state\"", 8, "did you mean \"initial_state_id\"?"),
        ("\"states\"", "\"sates\"", 9, "did you mean \"states\"?"),
        ("\"to_state_id\": \"open\"", "\"to_state_id\": \"closed\"", 11, "unreachable"),
        ("\"quantity\": 10", "\"quantity\": 0", 16, "not 0"),
        ("\"quantity\": 10", "\"quantity\": 1.5", 16, "not 1.5"),
        ("\"quantity\": 10", "\"quantity\": 4294967296", 16, "not 4294967296"),
        ("\"quantity\": 10", "\"quantity\": 1, \"quantity\": 2", 16, "given twice"),
        ("\"gold\"", "\"gold \"", 16, "ends with a space"),
        ("{\"id\": \"shut\", \"from", "{\"id\": \"open\", \"from", 48, "duplicate id"),
        ("has_item", "has_itme", 63, "did you mean \"has_item\"?"),
        ("claim_once", "claim-once", 81, "did you mean \"claim_once\"?"),
        ("\"claim_once\"", "\"claim_once\", \"transitions\": []", 81, "cannot stand beside"),
        ("\"claim_once\"", "\"claim_once\", \"latch\": true", 81, "unknown key \"latch\""),
        ("\"claim_once\"", "\"counter\"", 81, "are both 0"),
        ("\"initial_value\": 3", "\"initial_value\": 0", 83, "1 or more"),
        ("\"chest\",", "\"chest\"", 6, "invalid JSON"),
        ("\"chest\"", "\u{201c}chest\u{201d}", 6, "U+201C"),
        ("\"claim_once\"", "\"flag\", \"states\": [{\"id\": \"of\"}]", 81, "did you mean \"off\"?"),
    ] {
        assert_one_problem(CATALOG, from, to, line, message);
    }
}

#[test]
fn a_fault_in_a_zone_is_one_problem() {
    for (file, from, to, line, message) in [
        (TOWN, "\"vein\"", "\"cache\"", 13, "first used at zones/town.json:12"),
        (TOWN, "[5, 10]", "[20, 10]", 4, "in the wall from [19.5, 6]"),
        (TOWN, "[5, 10]", "[50, 10]", 4, "inside the bounds"),
        (TOWN, "[5, 8]", "[5]", 12, "[x, z] or [x, y, z]"),
        (TOWN, "[5, 8]", "[5, 1e99]", 12, "not 1e99"),
        (TOWN, "[1, 1]", "[1, -1]", 12, "not -1"),
        (TOWN, "\"size\"", "\"szie\"", 12, "did you mean \"size\"?"),
        (TOWN, "\"size\"", "\"radius\": 1, \"size\"", 12, "exactly one of: size, radius"),
        (TOWN, "[20.5, 4]", "[19, 4]", 6, "must be below"),
        (TOWN, "\"town\",", "\"town\"", 2, "invalid JSON"),
        (
            CRYPT,
            "[5, 13]",
            "[20, 13]",
            17,
            "in zone \"town\", \"arrive\" puts a player in the wall",
        ),
    ] {
        assert_one_problem(file, from, to, line, message);
    }
}

#[test]
fn a_fault_in_a_link_path_or_condition_is_one_problem() {
    let link = |text: &str| format!(r#""links": [{{{text}}}], "portals""#);
    let opened = |text: &str| link(&format!(r#""on": "cache.opened", {text}"#));
    let path = |text: &str| format!(r#""path": {{"speed": 1, "points": {text}}}, "radius""#);
    let guarded = |text: &str| format!(r#""conditions": [{text}], "to""#);
    for (from, to, line, message) in [
        ("\"portals\"", opened(r#""target": "gaet""#), 19, "did you mean \"gate\"?"),
        ("\"portals\"", opened(r#""target": "crate", "verb": "hti""#), 19, "did you mean \"hit\"?"),
        ("\"portals\"", opened(r#""target": "gate", "from": "vein""#), 19, "unknown event"),
        ("\"portals\"", link(r#""on": "cache.open", "target": "gate""#), 19, "\"cache.opened\"?"),
        ("\"radius\"", path("[[1, 1]]"), 14, "needs a definition with a clock"),
        ("\"radius\"", path("[[11, 8.5]]"), 14, "never leaves"),
        ("\"radius\"", path("[]"), 14, "1 to 256 points"),
        ("\"to\"", guarded(r#"{"object": {"id": "gate", "state": "opne"}}"#), 20, "\"open\"?"),
        ("\"to\"", guarded(r#"{"object": {"state": "open"}}"#), 20, "needs an \"id\""),
        ("\"to\"", guarded(r#"{"party_size": {"min": 3, "max": 2}}"#), 20, "is above"),
        ("\"to\"", guarded(&[r#"{"has_flag": "a"}"#; 99].join(",")), 20, "more than 64"),
    ] {
        assert_one_problem(TOWN, from, &to, line, message);
    }
}

#[test]
fn a_definitions_conditions_are_checked_in_each_map_that_places_it() {
    let has_key = r#"{"has_item": {"item_id": "brass_key"}}"#;
    let report = check_texts(&edited(&[(CATALOG, has_key, r#"{"object": {"id": "hoard"}}"#)]));
    let [line] = &*lines(&report) else { panic!("{report:?}") };
    assert!(
        line.starts_with("zones/town.json:17:5: error: object \"vault_door\": in its definition"),
        "{line}"
    );
}

#[test]
fn likely_slips_are_warnings() {
    let report = check_texts(&edited(&[
        (CATALOG, r#""shut", "from_state_id": "open""#, r#""shut", "from_state_id": "shut""#),
        (CATALOG, r#""costs": [{"item_id": "brass_key""#, r#""costs": [{"item_id": "brass_kye""#),
        (TOWN, "[5, 17]", "[500, 17]"),
    ]));
    let found = lines(&report);
    for (line, part) in
        found.iter().zip(["never taken", "did you mean \"brass_key\"?", "outside the zone"])
    {
        assert!(line.contains(": warning: ") && line.contains(part), "{line}");
    }
    assert_eq!((found.len(), report.is_ok()), (3, true));
}

#[test]
fn a_zone_without_an_id_still_reports_the_rest_and_blames_no_other_file() {
    let report =
        check_texts(&edited(&[(TOWN, "\"id\": \"town\",", ""), (TOWN, "[5, 10]", "[20, 10]")]));
    let found: Vec<_> = report.problems.iter().map(|it| (&*it.file, &it.message[..12])).collect();
    assert_eq!(found, [("zones/town.json", "missing key "), ("zones/town.json", "\"spawn\" puts")]);
}

#[test]
fn a_prefix_can_stand_for_a_template() {
    let section = |text| format!("[instances.templates]\n{text}\n[objects]");
    let texts = edited(&[
        (SETTINGS, "[objects]", &section("dungeon = 'crypt'")),
        (TOWN, "\"crypt\"", "\"dungeon\""),
    ]);
    let world = check_texts(&texts).into_world().unwrap();
    let found = ["dungeon:17", "crypt:17", "town:17", "crypt:"]
        .map(|it| world.map_of(it).ok().map(|map| &*map.id));
    assert_eq!(found, [Some("crypt"), Some("crypt"), None, None]);
    assert_one_problem(SETTINGS, "[objects]", &section("den = 'town'"), 10, "is not a template");
    assert_one_problem(SETTINGS, "[objects]", &section("town = 'crypt'"), 10, "that no zone has");
}

#[test]
fn a_source_replaces_the_object_table_and_is_checked_like_a_file() {
    struct Bakery(&'static str);
    impl ObjectSource for Bakery {
        fn catalog(&self) -> Result<Option<String>, SourceError> {
            Ok(Some(r#"{"definitions": [{"id": "bun", "rule": "Claim_Once"}]}"#.into()))
        }
        fn placements(&self, zone: &str) -> Result<Option<String>, SourceError> {
            let definition = Some(self.0).filter(|it| !it.is_empty()).ok_or("the oven is off")?;
            Ok(Some(format!(
                r#"[{{"id": "{zone}", "definition": "{definition}", "at": [1, 1], "radius": 1}}]"#
            )))
        }
    }
    let texts = smoke();
    let baked = |definition| {
        let extensions = Extensions {
            source: Some(std::sync::Arc::new(Bakery(definition))),
            ..Extensions::default()
        };
        check_files(FILES.into_iter().zip(texts.iter().map(String::as_str)), &extensions)
    };
    assert_eq!(&*baked("bun").into_world().unwrap().maps["town"].objects[0].id, "town");
    assert!(
        lines(&baked("bin"))[1]
            .starts_with("object source for town:1:31: error: object \"town\": unknown definition")
    );
    assert!(lines(&baked(""))[0].ends_with("the object source failed: the oven is off"));
}

#[test]
fn conditions_and_files_may_not_nest_without_end() {
    let has_key = r#"{"has_item": {"item_id": "brass_key"}}"#;
    for (depth, message) in [(8, "nest more than 8 deep"), (100_000, "nesting depth")] {
        let nested = format!("{}{has_key}{}", "{\"not\": ".repeat(depth), "}".repeat(depth));
        assert_one_problem(CATALOG, has_key, &nested, 63, message);
    }
}

#[test]
fn overlapping_walls_count_once() {
    let rect = |min: [f32; 2], max: [f32; 2]| Rect { min: min.into(), max: max.into() };
    let walls = [rect([0., 0.], [4., 4.]), rect([2., 2.], [6., 6.]), rect([1., 1.], [2., 2.])];
    assert_eq!(union_area(&walls.map(zoned_contact::Shape::Box)), 28.0);
}

#[test]
fn a_folder_reports_the_files_that_it_cannot_use() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, bytes: &[u8]| fs::write(folder.path().join(file), bytes).unwrap();
    assert!(lines(&check(folder.path()))[0].ends_with("not a world: it has no world.toml"));

    fs::create_dir(folder.path().join("zones")).unwrap();
    for (file, text) in FILES.iter().zip(smoke()) {
        write(file, text.as_bytes());
    }
    write("zones/.town.json.swp", b"");
    write("zones/cave.jsn", b"");
    assert!(check(&folder.path().join("world.toml")).into_world().is_ok());

    write("zones/latin.json", b"{\n\"id\": \"caf\xe9\"}");
    write("zones/wide.json", b"\xff\xfe{\0}\0");
    let found = lines(&check(folder.path()));
    let found: Vec<_> = found.iter().map(|line| line.rsplit_once("zones/").unwrap().1).collect();
    assert_eq!(
        found,
        [
            "cave.jsn: warning: not read: a map's name ends in .json, .tmx, .tmj, .ldtk, .world, \
             .glb, .gltf",
            "latin.json:2:11: error: the file is not UTF-8; save it as UTF-8",
            "wide.json:1:1: error: the file is UTF-16; save it as UTF-8",
        ]
    );

    let lone = check(&folder.path().join("zones/town.json"));
    assert!(lone.is_ok());
    assert_eq!(lone.maps[0].objects.len(), 6);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_world_loads_or_says_why_not(
        file in 0..4usize,
        at in any::<prop::sample::Index>(),
        cut in 0..12usize,
        insert in prop::sample::select(&["", "\"", "é", "null", "[]", "{}", "-", "9999", ","][..]),
    ) {
        let mut texts = smoke();
        let start = at.index(texts[file].len());
        let end = (start + cut).min(texts[file].len());
        texts[file].replace_range(start..end, insert);
        let report = check_texts(&texts);
        prop_assert_eq!(report.is_ok(), report.into_world().is_ok());
    }
}
