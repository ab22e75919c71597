//! The keys that make objects movable, let pawns touch them, and show their properties.

use zoned_content::{Extensions, check_files};

/// The problems of a world with one object, given further keys of its definition, placement and zone.
fn problems(definition: &str, placement: &str, zone: &str) -> String {
    let settings = "name = 'a'\nstart_zone = 'town'\ncontact.profiles.crate.radius = 0.5";
    let catalog =
        format!(r#"{{"definitions": [{{"id": "a", "rule": "clock_epoch" {definition}}}]}}"#);
    let town = format!(
        r#"{{"id": "town", "bounds": {{"min": [0, 0], "max": [20, 20]}}, "spawn": [5, 5] {zone},
        "objects": [{{"id": "a", "definition": "a", "at": [9, 9], "radius": 1 {placement}}}]}}"#
    );
    let files = [
        ("world.toml", settings),
        ("world_object_catalog.json", &catalog),
        ("zones/town.json", &town),
    ];
    let report = check_files(files, &Extensions::default());
    Vec::from_iter(report.problems.into_iter().map(|it| it.message)).join("\n")
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let sound = r#", "profile": "crate", "on_touch": true, "touched_by": ["pawns"]"#;
    assert_eq!(problems(sound, "", r#", "ground": [-2, 4]"#), "");

    let path = r#", "path": {"points": [[1, 1]], "speed": 1}"#;
    let essay = format!(r#", "properties": {{"text": "{}"}}"#, "x".repeat(4096));
    for (definition, placement, zone, cause) in [
        (r#", "profile": "crat""#, "", "", r#"did you mean "crate"?"#),
        (r#", "profile": "crate", "scope": "per_party""#, "", "", "a body has one position"),
        (r#", "profile": "crate""#, path, "", r#"cannot have a "profile""#),
        (r#", "touched_by": ["pawn"]"#, "", "", r#"did you mean "pawns"?"#),
        (r#", "touched_by": ["pawns"]"#, "", "", r#"nothing without "on_touch""#),
        (r#", "touched_by": ["objects"], "scope": "per_player""#, "", "", "needs the scope"),
        (r#", "public_properties": ["text"]"#, &essay, "", "the limit is 4096"),
        ("", "", r#", "ground": [4, -2]"#, "is above the highest"),
    ] {
        let found = problems(definition, placement, zone);
        assert!(found.contains(cause), "{definition} {zone}: {found}");
    }
}
