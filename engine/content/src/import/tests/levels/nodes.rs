//! What nodes become.

use zoned_terrain::Waypoint;

use super::*;
use crate::Routine;

#[test]
fn a_class_comes_from_extras_or_from_the_name() {
    let names =
        ["chest", "chest.001", "chest (1)", "chest_2", "chest3", "chest-col", "chest4-convcol.002"];
    let extras = [
        json!({"class": "chest"}),
        json!({"type": "chest"}),
        json!({"extras": {"class": "chest"}}),
        json!({"userData": r#"{"class": "chest"}"#}),
        json!({"fromFBX": {"userProperties": {"class": {"type": "eFbxString", "value": "chest"}}}}),
    ];
    let named = names.map(|it| cube(it, 0.0, 0.0));
    let classed = (0..)
        .zip(extras)
        .map(|(it, extras)| with_extras(cube(&format!("Box{it}"), 2.0, 0.0), extras));
    let map = named.into_iter().chain(classed).fold(Gltf::yard(), Gltf::with).import("");
    assert_eq!(object_ids(&map), [&names[..], &["Box0", "Box1", "Box2", "Box3", "Box4"]].concat());
    assert!(map.objects.iter().all(|it| &*it.definition == "chest" && it.properties.is_empty()));
    assert_eq!(triangles(&map), 12, "an object's mark says nothing about the terrain");

    assert_one_problem(
        &Gltf::yard().with(cube("Chest.001", 0.0, 0.0)).check(""),
        "did you mean \"chest\"",
    );
    let unknown = with_extras(cube("Box", 0.0, 0.0), json!({"class": "barrel"}));
    assert_one_problem(
        &Gltf::yard().with(unknown).check(""),
        "\"barrel\" has no definition and no rule",
    );
}

#[test]
fn an_object_is_the_turned_box_around_its_meshes() {
    let parts = [
        block("chest.001", [1.0, 0.5, 0.0], [2.0, 1.0, 0.5]),
        block("Lid", [1.0, 1.5, 0.0], [2.0, 0.25, 0.5]),
    ];
    let turn = glam::Quat::from_rotation_y(30_f32.to_radians());
    let chest = json!({"name": "chest", "rotation": turn.to_array(), "children": parts, "extras": {"gold": 3}});
    let empty = json!({"name": "lever", "translation": [3, 0, 3], "scale": [2, 3, 1]});
    let map = Gltf::yard().with(chest).with(empty).import("");
    assert_eq!((object_ids(&map), triangles(&map)), (vec!["chest", "lever"], 12));

    let [chest, lever] = &map.objects[..] else { unreachable!() };
    assert_near(chest.at, (turn * vec3(1.0, 0.5, 0.0)).to_array());
    assert!((chest.presence.heights.top() - 1.75).abs() < 1e-4);
    let distance = |point: Vec3| chest.footprint.separation(Vec2::new(point.x, point.z)).distance;
    assert!((distance(turn * vec3(3.0, 0.0, 0.0)) - 1.0).abs() < 1e-3);
    assert_eq!(chest.properties["gold"], json!(3));
    assert_eq!(
        (edges(&lever.footprint), lever.presence.heights.top()),
        ([2.0, 2.5, 4.0, 3.5], 3.0)
    );
}

#[test]
fn the_collision_of_a_door_is_neither_terrain_nor_a_second_door() {
    for name in ["door-colonly", "UCX_door_00", "door_collision"] {
        let map = Gltf::yard().with(cube(name, 0.0, 0.0)).with(cube("door", 0.0, 0.0)).import("");
        assert_eq!((object_ids(&map), top(&map, 0.0, 0.1)), (vec!["door"], Some(0.0)), "{name}");
    }
}

#[test]
fn ids_do_not_depend_on_the_order_of_the_file() {
    let room = |name, x| json!({"name": name, "children": [cube("chest", x, 0.0)]});
    let nameless = json!({"translation": [0, 0, 3], "extras": {"class": "door"}});
    let mut nodes = [
        room("North", 1.0),
        room("South", 2.0),
        cube("lever", 1.0, 2.0),
        cube("lever", -1.5, 2.0),
        nameless,
    ];
    for _ in 0..2 {
        nodes.reverse();
        let report = nodes.iter().cloned().fold(Gltf::yard(), Gltf::with).check("");
        assert!(report.is_ok() && report.problems.len() == 3, "{:#?}", problems(&report));
        let mut ids = object_ids(&report.maps[0]);
        ids.sort_unstable();
        assert_eq!(
            ids,
            ["North/chest", "South/chest", "door@0,0,3", "lever@-1.5,0,2", "lever@1,0,2"]
        );
    }
}

#[test]
fn rules_see_ancestors_as_layers_and_link_by_name() {
    let switch = with_extras(cube("Switch", 0.0, 0.0), json!({"opens": "Gate"}));
    let gates =
        json!({"name": "Gates", "extras": {"colour": "red"}, "children": [cube("Gate", 3.0, 0.0)]});
    let map = Gltf::yard().with(switch).with(gates).import(
        "import.rules = [{ layer = 'gates', set = { definition = 'door.{colour}' } },
        { class = 'switch', set = { definition = 'lever' }, links = [{ on = 'pulled', target = '{opens}' }] }]",
    );
    assert_eq!((&*map.objects[1].definition, &*map.links[0].target), ("door.red", "Gate"));
}

#[test]
fn a_portal_arrives_on_the_ground_under_a_node_of_another_level() {
    let portal = json!({"name": "Portal", "translation": [4, 0, 4], "extras": {"to": "cave.gltf", "arrive": "Entry"}});
    let ledge = block("Ledge", [3.0, 0.0, 3.0], [4.0, 2.0, 4.0]);
    let cave = Gltf::yard().with(ledge).with(json!({"name": "Entry", "translation": [3, 4, 3]}));
    let files = [("map.gltf", &*Gltf::yard().with(portal).text()), ("cave.gltf", &cave.text())];
    let maps = sound(world(COARSE, &files));
    let portal = maps.iter().find_map(|it| it.portals.first()).unwrap();
    assert_eq!(&*portal.to, "cave");
    assert_near(portal.arrive.unwrap(), [3.0, 2.0, 3.0]);
}

#[test]
fn a_spawner_patrols_the_children_of_its_route() {
    let extras = json!({"class": "spawner", "route": "Round", "count": 2});
    let points = [[3, 1, 0], [3, 1, 3]].map(|it| json!({"translation": it}));
    let gltf =
        Gltf::yard().with(json!({"name": "wolf.001", "translation": [0, 2, 0], "extras": extras}));
    let map = gltf
        .with(json!({"name": "Round", "children": points}))
        .import("contact.profiles.wolf.radius = 0.4");
    let wolves = &map.spawners[0];
    assert_eq!((&*wolves.kind, wolves.count, wolves.radius), ("wolf", 2, 0.0));
    assert_near(wolves.at, [0.0; 3]);
    let Routine::Patrol(route) = &wolves.routine else { panic!("{wolves:?}") };
    let [Waypoint::Exact(_), Waypoint::Exact(last)] = route[..] else { panic!("{route:?}") };
    assert_near(last, [3.0, 0.0, 3.0]);
}

#[test]
fn a_lone_level_lists_what_has_a_class_and_no_plain_mesh() {
    let chest = with_extras(cube("Box", 0.0, 0.0), json!({"class": "chest"}));
    let root =
        folder(&[("hall.gltf", &Gltf::yard().with(chest).with(cube("Rock", 3.0, 3.0)).text())]);
    let map = sound(crate::check(&root.path().join("hall.gltf"), &Default::default())).remove(0);
    assert_eq!((&*map.id, object_ids(&map), triangles(&map)), ("hall", vec!["Box"], 24));
    assert_near(map.spawn, [-4.0, 0.0, -4.0]);
}
