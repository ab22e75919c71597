use serde_json::json;

use super::ldtk::{entities, entity, level, project};
use super::*;
use crate::Routine;

const PROFILES: &str = "contact.profiles = { guard.radius = 0.4, Mob.radius = 0.4 }\n";

fn patrol(points: &[[f32; 2]]) -> Routine {
    Routine::Patrol(
        points.iter().map(|it| zoned_terrain::Waypoint::AnyFloor(Vec2::from(*it))).collect(),
    )
}

fn spawner(settings: &str, objects: &str) -> crate::Spawner {
    import(&format!("{PROFILES}{settings}"), &format!("<objectgroup>{objects}</objectgroup>"))
        .spawners
        .remove(0)
}

#[test]
fn a_polygon_is_patrolled_in_a_loop_and_a_polyline_there_and_back() {
    let corners = [[2.0, 2.0], [4.0, 2.0], [4.0, 5.0]];
    let and_back = [[2.0, 2.0], [4.0, 2.0], [4.0, 5.0], [4.0, 2.0]];
    for (shape, route) in [
        (r#"<polygon points="0,0 32,0 32,48"/>"#, &corners[..]),
        (r#"<polyline points="0,0 32,0 32,48 0,0"/>"#, &corners),
        (r#"<polyline points="0,0 32,0 32,48"/>"#, &and_back),
    ] {
        let drawn = spawner(
            "",
            &format!(
                r#"<object id="1" name="guard" type="spawner" x="32" y="32">{shape}</object>"#
            ),
        );
        assert_eq!((&*drawn.kind, drawn.at.x, drawn.routine), ("guard", 2.0, patrol(route)));

        let referred = spawner(
            "import.rules = [{ class = 'guard', as = 'spawner', set = { route = '{beat}' } }]",
            &format!(
                r#"<object id="1" type="guard" x="16" y="16"><properties>
                <property name="beat" type="object" value="2"/></properties></object>
                <object id="2" x="32" y="32">{shape}</object>"#
            ),
        );
        assert_eq!(
            (&*referred.kind, referred.at.x, referred.routine),
            ("guard", 1.0, patrol(route))
        );
    }
}

#[test]
fn a_spawner_takes_its_area_from_its_shape_and_the_rest_from_its_properties() {
    let properties = r#"<properties><property name="kind" value="guard"/>
        <property name="behaviour" value="wander"/>
        <property name="count" type="int" value="3"/>
            <property name="speed" type="float" value="1.5"/></properties>"#;
    for shape in ["<ellipse/>", r#"<polygon points="0,0 64,0 64,64 0,64"/>"#] {
        let it = spawner(
            "",
            &format!(
                r#"<object id="1" type="Spawner" x="16" y="32" width="64"
                height="64">{properties}{shape}</object>"#
            ),
        );
        assert_eq!(
            (it.at.to_array(), it.radius, it.count, it.speed, it.routine),
            ([3.0, 0.0, 4.0], 2.0, 3, Some(1.5), Routine::Wander)
        );
    }
}

#[test]
fn a_spawner_that_could_not_work_is_named() {
    let block = r#"<objectgroup name="collision"><object width="64" height="64"/></objectgroup>"#;
    for (attributes, expected) in [
        (r#"x="96""#, r#"spawner "1" is a spawner with neither a "kind" nor a name"#),
        (r#"x="96" name="gaurd""#, r#"unknown contact profile "gaurd"; did you mean "guard"?"#),
        (r#"x="32" name="guard""#, r#""at" puts a pawn in the wall"#),
    ] {
        let map = tmx(&format!(
            r#"{block}<objectgroup><object id="1" type="spawner" y="32" {attributes}/>
            </objectgroup>"#
        ));
        assert_one_problem(&world(PROFILES, &[("map.tmx", &map)]), expected);
    }
}

#[test]
fn ldtk_points_are_patrolled_as_the_editor_joins_them() {
    let settings = format!(
        "{PROFILES}import.rules = [
            {{ class = 'Mob', as = 'spawner', set = {{ route = '{{patrol}}' }} }}]"
    );
    let (one, two) = (json!({"cx": 3, "cy": 1}), json!([{"cx": 3, "cy": 1}, {"cx": 3, "cy": 3}]));
    let (start, first, second) = ([1.5, 1.5], [3.5, 1.5], [3.5, 3.5]);
    for (mode, points, routine) in [
        ("PointPath", &two, patrol(&[start, first, second, first])),
        ("PointPathLoop", &two, patrol(&[start, first, second])),
        ("Points", &two, patrol(&[first, second])),
        ("PointStar", &one, patrol(&[start, first])),
        ("PointPath", &json!([]), Routine::Stand),
    ] {
        let mut mob = entity("Mob", "m", [16, 16], json!({"patrol": points}));
        mob["fieldInstances"][0]["defUid"] = json!(9);
        let mut project = project(json!([level("map", [0, 0], vec![entities(json!([mob]))])]));
        project["defs"]["entities"][0]["fieldDefs"] =
            json!([{"uid": 9, "editorDisplayMode": mode}]);
        let maps = sound(world(&settings, &[("game.ldtk", &project.to_string())]));
        assert_eq!(maps[0].spawners[0].routine, routine, "{mode}");
    }
}

#[test]
fn a_spawners_area_may_hold_walls() {
    let wall = |area| format!(r#"<objectgroup name="collision"><object {area}/></objectgroup>"#);
    for (walls, area, expected) in [
        // A pillar in the middle, and then a wall over all of the circle within a long area.
        (r#"x="32" y="32" width="16" height="16""#, r#"width="80" height="80""#, ([2.5, 1.5], 1.5)),
        (r#"width="112" height="32""#, r#"width="144" height="32""#, ([7.5, 1.0], 1.0)),
        // A point in the map's corner stands for the whole map.
        (r#"width="16" height="16""#, "", ([5.0, 5.0], 5.0)),
    ] {
        let area = thing(&format!(r#"id="1" name="guard" type="spawner" {area}"#), "count=3");
        let it = import(PROFILES, &(wall(walls) + &area)).spawners.remove(0);
        assert_eq!((([it.at.x, it.at.z], it.radius), it.count), (expected, 3));
    }
    let buried = thing(r#"id="1" name="guard" type="spawner" width="32" height="32""#, "");
    let map = tmx(&(wall(r#"width="32" height="32""#) + &buried));
    assert_one_problem(&world(PROFILES, &[("map.tmx", &map)]), "its area has no room either");
}

#[test]
fn the_class_spawn_is_not_where_players_start_if_it_is_for_monsters() {
    let bats = thing(r#"id="1" name="Bats" type="spawn""#, "monster_id=12 max_beings=4");
    let report = world("", &[("map.tmx", &tmx(&bats))]);
    assert_one_problem(&report, r#"add { class = "spawn", as = "spawner" } to import.rules"#);
    assert_eq!(report.into_world().unwrap().maps["map"].spawn.x, 9.5);

    let start = thing(r#"id="2" type="player_start" x="32" y="32""#, "");
    let map = tmx(&(thing(r#"id="1" type="spawn""#, "") + &start));
    assert_eq!(world("", &[("map.tmx", &map)]).into_world().unwrap().maps["map"].spawn.x, 2.0);
}
