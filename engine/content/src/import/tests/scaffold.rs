use super::*;
use crate::{Routine, Scaffold};

/// The scaffold for `maps`, whose world must be sound.
fn scaffold(maps: &[(&str, &str)]) -> Scaffold {
    let root = folder(maps);
    let scaffold = Scaffold::new(&root.path().join("world"), root.path()).unwrap();
    assert!(scaffold.report.is_ok(), "{:#?}", problems(&scaffold.report));
    scaffold
}

#[test]
fn a_warps_rule_is_worked_out_from_its_properties() {
    let cave = tmx(&thing(r#"id="1" name="ledge" x="32" y="48""#, ""));
    for (attributes, properties, arrival) in [
        (r#"type="warp""#, "dest_map=cave dest_x=2 dest_y=3", Some([2.5, 0.0, 3.5])),
        (r#"type="WARP""#, "DEST_MAP=cave DEST_X=40 DEST_Y=48", Some([2.5, 0.0, 3.0])),
        (r#"type="Door""#, "leadsTo=maps/Cave.tmx entry=ledge", Some([2.0, 0.0, 3.0])),
        ("", "targetMap=cave targetTile=4,5", Some([4.5, 0.0, 5.5])),
        (r#"type="exit" name="cave""#, "", None),
    ] {
        let map = tmx(&thing(&format!(r#"id="1" x="64" y="64" {attributes}"#), properties));
        let made = scaffold(&[("map.tmx", &map), ("cave.tmx", &cave)]);
        let world = made.report.into_world().unwrap();
        let portals = world.maps["map"].portals.iter();
        let portals: Vec<_> = portals.map(|it| (&*it.to, it.arrive.map(Into::into))).collect();
        assert_eq!(
            (portals, &*world.start_zone),
            (vec![("cave", arrival)], "map"),
            "{}",
            made.settings
        );
    }
}

#[test]
fn monsters_walls_starts_and_other_classes_get_their_rules_and_definitions() {
    let body = [
        TILESET.to_owned(),
        row("Walls", "1,1"),
        thing(
            r#"id="1" type="spawn" x="32" y="32" width="64" height="64""#,
            "monster=rat amount=3",
        ),
        thing(r#"id="2" name="Spawn Point" x="64" y="64""#, ""),
        thing(r#"id="3" type="Barrel" x="64" y="64""#, ""),
    ];
    let made = scaffold(&[("map.tmx", &tmx(&body.concat()))]);
    let map = &made.report.maps[0];
    let rats = &map.spawners[0];
    assert_eq!((&*rats.kind, rats.count, &rats.routine), ("rat", 3, &Routine::Wander));
    assert_eq!((wall_area(map), map.spawn.x, &*map.objects[0].definition), (2.0, 4.0, "Barrel"));
    assert!(made.decisions.concat().contains("Barrel (1)"));
}

#[test]
fn what_is_broken_is_left_out_and_so_is_what_leads_there() {
    let warp = |id, to| thing(&format!(r#"id="{id}" type="warp" x="64" y="64""#), to);
    let map = tmx(&[warp(1, "map=map"), warp(2, "map=torn"), warp(3, "map=map")].concat());
    let made = scaffold(&[("map.tmx", &map), ("torn.tmx", "<map")]);
    assert_eq!((made.left_out.len(), made.report.maps[0].portals.len()), (2, 2));
    assert!(made.settings.contains(r#""../torn.tmx", # invalid XML"#), "{}", made.settings);
}

#[test]
fn a_folder_without_a_sound_map_gives_no_world() {
    for (file, fault) in
        [("notes.txt", "holds no Tiled, LDtk or glTF map"), ("map.tmx", "invalid XML")]
    {
        let root = folder(&[(file, "<map")]);
        let error = Scaffold::new(&root.path().join("world"), root.path()).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[test]
fn a_warp_in_a_line_of_script_gets_a_rule_and_other_events_do_not() {
    let event = |id, property: &str, line: &str| {
        thing(&format!(r#"id="{id}" type="event" x="64" y="64""#), &format!("{property}=@"))
            .replace('@', line)
    };
    let map = tmx(&[
        event(1, "act10", "transition_teleport cave.tmx,2,3,0.3"),
        event(2, "act1", "transition_teleport player,cave.tmx,4,5,0.3"),
        event(3, "onTouch", "sound(door); warp('cave', 6, 7)"),
        event(4, "destination", "cave:1,2"),
        event(5, "act1", "create_npc cave,1,1"),
    ]
    .concat());
    let made = scaffold(&[("map.tmx", &map), ("cave.tmx", &tmx(""))]);
    assert_eq!(made.settings.matches("[[import.rules]]").count(), 1, "{}", made.settings);
    let world = made.report.into_world().unwrap();
    let portals = world.maps["map"].portals.iter();
    let arrivals: Vec<_> = portals.filter_map(|it| it.arrive).map(|it| [it.x, it.z]).collect();
    assert_eq!(arrivals, [[2.5, 3.5], [4.5, 5.5], [6.5, 7.5], [1.5, 2.5]]);
    assert_eq!(world.maps["map"].objects.len(), 1);
}

#[test]
fn a_start_is_known_by_its_name_under_any_class() {
    let hero = thing(r#"id="1" name="Hero" type="event" x="32" y="32""#, "");
    let start = thing(r#"id="2" name="Player Spawn" type="event" x="64" y="64""#, "");
    assert_eq!(scaffold(&[("map.tmx", &tmx(&(hero + &start)))]).report.maps[0].spawn.x, 4.0);
}

#[test]
fn a_tileset_that_cannot_be_read_is_left_out_and_its_maps_are_not() {
    for source in ["gone.tsx", "torn.tsx", "/gone/set.tsx", r"C:\art\set.tsx"] {
        let map =
            tmx(&(format!(r#"<tileset firstgid="1" source="{source}"/>"#) + &row("Walls", "1,7")));
        let made = scaffold(&[("map.tmx", &map), ("torn.tsx", "<tileset")]);
        assert_eq!((wall_area(&made.report.maps[0]), made.left_out.len()), (2.0, 1), "{source}");
    }
}

#[test]
fn one_monster_on_a_point_does_not_keep_the_others_from_wandering() {
    let area = thing(r#"id="1" type="Mob" x="32" y="32" width="64" height="64""#, "");
    let point = thing(r#"id="2" type="Mob" x="32" y="32""#, "");
    let made = scaffold(&[("map.tmx", &tmx(&(area + &point)))]);
    let routines: Vec<_> = made.report.maps[0].spawners.iter().map(|it| &it.routine).collect();
    assert_eq!(routines, [&Routine::Wander, &Routine::Stand]);
    assert_one_problem(&made.report, "has no area or radius to wander in");
}
