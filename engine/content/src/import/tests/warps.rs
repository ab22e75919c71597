use super::*;
use crate::check_files_in;

fn rule(arrival: &str) -> String {
    format!(
        "[[import.rules]]\nclass = 'warp'\nas = 'portal'\n\
         set = {{ to = '{{map}}', {arrival} }}"
    )
}

fn warps(properties: &[&str]) -> String {
    let warp =
        |(id, it): (usize, &&str)| thing(&format!(r#"id="{id}" type="warp" x="8" y="64""#), it);
    tmx(&String::from_iter(properties.iter().enumerate().map(warp)))
}

/// Its first row is a wall.
fn cave() -> String {
    tmx(&format!("{TILESET}{}", row("collision", "1,1,1,1")))
}

fn check(arrival: &str, properties: &[&str]) -> Report {
    world(&rule(arrival), &[("map.tmx", &warps(properties)), ("under/cave.tmx", &cave())])
}

fn arrivals(map: &Map) -> Vec<[f32; 2]> {
    map.portals.iter().filter_map(|it| it.arrive).map(|it| [it.x, it.z]).collect()
}

#[test]
fn a_warp_arrives_on_a_tiles_centre_at_a_pixel_or_at_a_point() {
    for (arrival, properties, expected) in [
        ("arrive_tile = ['{x}', '{y}']", "map=cave x=1 y=1", [1.5, 1.5]),
        ("arrive_tile = '{at}'", "map=..\\Under\\CAVE.tmx at=3,4", [3.5, 4.5]),
        ("arrive_pixel = ['{x}', '{y}']", "map=under/cave x=40 y=64", [2.5, 4.0]),
        ("arrive = ['{x}', '{y}']", "map=cave x=3 y=4", [3.0, 4.0]),
    ] {
        let maps = sound(check(arrival, &[properties]));
        assert_eq!((&*maps[0].portals[0].to, arrivals(&maps[0])), ("cave", vec![expected]));
    }
}

#[test]
fn whole_numbers_that_have_room_only_as_tiles_are_all_tiles() {
    let report = check("arrive = ['{x}', '{y}']", &["map=cave x=5 y=5", "map=cave x=1 y=1"]);
    assert_one_problem(&report, "write arrive_tile in the rule");
    assert_eq!(arrivals(&report.into_world().unwrap().maps["map"]), [[5.5, 5.5], [1.5, 1.5]]);
}

#[test]
fn a_broken_portal_is_an_error_or_else_is_closed() {
    let settings = format!("{SETTINGS}{}", rule("arrive_tile = ['{x}', '{y}']"));
    for (properties, fault) in [
        ("map=moon x=1 y=1", r#"unknown zone "moon""#),
        ("map=cave x=1 y=0", "puts a player in the wall"),
        ("map=cave x=1", r#"needs two numbers for "arrive_tile", not ["1"]"#),
        ("map=cave x=1 y=99999", "lies outside any zone"),
        ("x=1 y=1", "leads nowhere"),
    ] {
        let (map, cave) = (warps(&["map=cave x=2 y=2", properties]), cave());
        let files = [("world.toml", &*settings), ("map.tmx", &map), ("cave.tmx", &cave)];
        let strict = check_files(files, &Default::default());
        assert_one_problem(&strict, fault);
        assert!(!strict.is_ok());

        let lenient = check_files_in("", files, &Default::default());
        assert_one_problem(&lenient, "the portal is closed");
        let world = lenient.into_world().unwrap();
        assert_eq!(Vec::from_iter(world.maps["map"].portals.iter().map(|it| &*it.id)), ["0"]);
    }
}

#[test]
fn a_shared_name_means_the_map_in_the_same_folder_or_is_reported() {
    let check = |written: &str| {
        let (home, street) = (warps(&[&format!("map={written}")]), warps(&["map=inn"]));
        let inn = tmx("");
        let files = [
            ("map.tmx", &*home),
            ("north/inn.tmx", &inn),
            ("south/inn.tmx", &inn),
            ("south/street.tmx", &street),
        ];
        world(&rule("heights = [0, 1]"), &files)
    };
    for written in ["north/inn.tmx", "north\\Inn", "north.inn"] {
        let maps = sound(check(written));
        let destinations: Vec<_> =
            maps.iter().flat_map(|it| &it.portals).map(|it| &*it.to).collect();
        assert_eq!(destinations, ["north.inn", "south.inn"]);
    }
    assert_one_problem(
        &check("inn"),
        r#"leads to "inn", which may be any of north.inn, south.inn"#,
    );
}

#[test]
fn a_rule_can_be_confined_to_some_maps() {
    let map = tmx(&thing(r#"id="1" type="chest""#, ""));
    let rule = "import.rules = [{ map = 'cave', class = 'chest', as = 'ignore' }]";
    let maps = sound(world(rule, &[("map.tmx", &map), ("cave.tmx", &map)]));
    assert_eq!(
        Vec::from_iter(maps.iter().map(|it| (&*it.id, it.objects.len()))),
        [("cave", 0), ("map", 1)]
    );
}

#[test]
fn a_rule_takes_a_warps_arguments_from_a_line_of_script() {
    let rule = "[[import.rules]]\nscript = 'teleport {map},{x},{y}'\nas = 'portal'\n\
        set = { to = '{map}', arrive_tile = ['{x}', '{y}'] }";
    let event = thing(r#"id="1" type="event" x="64" y="64""#, "a=teleport,me,far,away b=@");
    let map = tmx(&event.replace('@', "Teleport cave.tmx, 2, 3, fade"));
    let made = world(rule, &[("map.tmx", &map), ("cave.tmx", &tmx(""))]);
    let maps = sound(made);
    let portal = maps.iter().flat_map(|it| &it.portals).next().unwrap();
    assert_eq!((&*portal.to, portal.arrive.map(Into::into)), ("cave", Some([2.5, 0.0, 3.5])));
}
