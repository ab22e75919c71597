//! Which triangles a level has.

use super::*;

/// A floor from 0 to 8, as a strip that faces up.
const STRIP: [Vec3; 4] =
    [vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 8.0), vec3(8.0, 0.0, 0.0), vec3(8.0, 0.0, 8.0)];

/// Both triangles face up only if the whole square is walkable.
#[track_caller]
fn assert_is_the_square(gltf: Gltf, node: Json) {
    let report = gltf.with(node).with(json!({"name": "Spawn", "translation": [4, 1, 2]})).check("");
    let area = report.navmeshes.get("map").map(|it| it.area());
    let map = sound(report).remove(0);
    let [min, max] = map.terrain.as_ref().unwrap().mesh().bounds();
    assert_near(min, [0.0; 3]);
    assert_near(max, [8.0, 0.0, 8.0]);
    assert_eq!(
        (map.bounds.min.round(), map.bounds.max.round()),
        (Vec2::splat(-16.0), Vec2::splat(24.0))
    );
    assert!(area.is_some_and(|it| (45.0..60.0).contains(&it)), "{area:?}");
}

fn strip(gltf: &mut Gltf, positions: usize) -> usize {
    gltf.mesh(json!({"attributes": {"POSITION": positions}, "mode": 5}))
}

#[test]
fn lists_strips_and_fans_make_the_same_floor() {
    for (mode, indices) in [(4, &[0, 1, 2, 2, 1, 3][..]), (5, &[0, 1, 2, 3]), (6, &[0, 1, 3, 2])] {
        for (component, size) in [(5121, 1), (5123, 2), (5125, 4)] {
            let mut gltf = Gltf::new();
            let bytes = indices.iter().flat_map(|it: &u32| it.to_le_bytes().into_iter().take(size));
            let indices = gltf.accessor(&Vec::from_iter(bytes), component, "SCALAR", indices.len());
            let attributes = json!({"POSITION": gltf.vectors(&STRIP), "_ODD": 999});
            let mesh =
                gltf.mesh(json!({"attributes": attributes, "indices": indices, "mode": mode}));
            assert_is_the_square(gltf, json!({"mesh": mesh}));
        }
    }
}

#[test]
fn positions_may_be_interleaved_sparse_or_quantised() {
    let mut gltf = Gltf::new();
    let with_normals: Vec<_> = STRIP.iter().flat_map(|it| [Vec3::Y, *it]).collect();
    let positions = gltf.accessor(&floats(&with_normals), 5126, "VEC3", 4);
    gltf.json["bufferViews"][1]["byteStride"] = json!(24);
    gltf.json["accessors"][1]["byteOffset"] = json!(12);
    let mesh = strip(&mut gltf, positions);
    assert_is_the_square(gltf, json!({"mesh": mesh}));

    let mut gltf = Gltf::new();
    let indices = json!({"bufferView": gltf.view(&[1, 2, 3]), "componentType": 5121});
    let sparse = json!({"count": 3, "indices": indices, "values": {"bufferView": gltf.view(&floats(&STRIP[1..]))}});
    let positions = gltf.push(
        "accessors",
        json!({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse}),
    );
    let mesh = strip(&mut gltf, positions);
    assert_is_the_square(gltf, json!({"mesh": mesh}));

    let mut gltf = Gltf::new();
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let numbers =
        STRIP.iter().flat_map(|it| ((*it - vec3(4.0, 0.0, 4.0)) / 4.0 * 32767.0).to_array());
    let bytes: Vec<_> = numbers.flat_map(|it| (it as i16).to_le_bytes()).collect();
    let positions = gltf.accessor(&bytes, 5122, "VEC3", 4);
    gltf.json["accessors"][1]["normalized"] = json!(true);
    let mesh = strip(&mut gltf, positions);
    assert_is_the_square(gltf, json!({"mesh": mesh, "translation": [4, 0, 4], "scale": [4, 4, 4]}));
}

#[test]
fn a_mirrored_floor_still_faces_up() {
    let mut gltf = Gltf::new();
    let positions = gltf.vectors(&STRIP);
    let child = json!({"mesh": strip(&mut gltf, positions), "scale": [0.5, 3, 1]});
    let matrix = [-2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 8, 0, 0, 1];
    assert_is_the_square(gltf, json!({"matrix": matrix, "children": [child]}));
}

#[test]
fn each_instance_collides_and_other_scenes_do_not() {
    let mut gltf = Gltf::yard();
    let moves = gltf.vectors(&[vec3(0.0, 0.0, 0.0), vec3(3.0, 0.0, 0.0)]);
    let scales = gltf.vectors(&[Vec3::ONE, vec3(1.0, 2.0, 1.0)]);
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves, "SCALE": scales}}});
    let mut gltf =
        gltf.with(json!({"mesh": 0, "translation": [0, 0, 2], "extensions": instancing}));
    let unseen = gltf.node(cube("Draft", 3.0, -3.0));
    gltf.json["scenes"] = json!([{"nodes": [unseen]}, gltf.json["scenes"][0]]);
    gltf.json["scene"] = json!(1);
    let map = gltf.import("");
    assert_eq!(
        [top(&map, 0.0, 2.0), top(&map, 3.0, 2.0), top(&map, 3.0, -3.0)],
        [1.0, 2.0, 0.0].map(Some)
    );
}

#[test]
fn marked_meshes_are_the_only_collision() {
    let marked = [
        "Floor-col",
        "Floor-colonly",
        "Floor_convcol",
        "Floor$convcolonly",
        "Floor-col.001",
        "UCX_Floor_01",
        "UBX_Floor",
        "FloorCollision",
        "floor_collider",
    ];
    for name in marked {
        let mut gltf = Gltf::yard().with(cube("Bush", 2.0, 2.0));
        gltf.json["nodes"][0]["name"] = json!(name);
        assert_eq!(triangles(&gltf.import("")), 12, "{name}");
    }
    for name in ["Column", "Wall.001", "Protocol", "Floor-color"] {
        assert_eq!(triangles(&Gltf::yard().with(cube(name, 2.0, 2.0)).import("")), 24, "{name}");
    }
    for name in ["Bush-noimp", "Bush_NoCollision", "Bush_LOD1", "Ground-navmesh"] {
        assert_eq!(triangles(&Gltf::yard().with(cube(name, 2.0, 2.0)).import("")), 12, "{name}");
    }
    let group =
        json!({"name": "Collision", "children": [block("Slab", [0.0; 3], [12.0, 0.2, 12.0])]});
    let map = Gltf::yard().with(group).import("");
    assert_eq!((triangles(&map), top(&map, 0.0, 0.0)), (12, Some(0.2)));
}

#[test]
fn a_spawn_over_an_unmarked_floor_is_told_why_it_has_no_ground() {
    let report = Gltf::yard().with(cube("Rock-col", 2.0, 2.0)).check("");
    assert_one_problem(&report, "some meshes are marked as collision, so the others are left out");
}

#[test]
fn a_convex_mark_fills_the_hollows() {
    let mut gltf = Gltf::yard();
    gltf.json["nodes"][0]["name"] = json!("Floor-col");
    let posts = [0.0, 3.0].map(|x| cuboid(vec3(x, 0.0, 0.0), vec3(x + 1.0, 1.0, 1.0))).concat();
    let positions = gltf.vectors(posts.as_flattened());
    let mesh = gltf.mesh(json!({"attributes": {"POSITION": positions}}));
    for (name, between) in [("Posts-col", 0.0), ("Posts-convcol", 1.0), ("UCX_Posts", 1.0)] {
        let map = gltf.clone().with(json!({"name": name, "mesh": mesh})).import("");
        assert_eq!(top(&map, 2.0, 0.4), Some(between), "{name}");
    }
}

#[test]
fn colliders_of_the_physics_extensions_count_and_triggers_do_not() {
    let mut gltf = Gltf::yard();
    let shapes = json!([
        {"type": "box", "box": {"size": [14, 1, 14]}},
        {"type": "sphere", "sphere": {"radius": 1}},
        {"type": "capsule", "capsule": {"radius": 0.5, "height": 3}},
        {"type": "cylinder", "cylinder": {"radiusTop": 1, "radiusBottom": 1, "height": 4}},
        {"type": "convex", "convex": {"mesh": 0}},
        {"type": "trimesh", "trimesh": {"mesh": 0}},
    ]);
    gltf.json["extensions"] =
        json!({"OMI_physics_shape": {"shapes": shapes}, "KHR_implicit_shapes": {"shapes": shapes}});
    let omi = |body: Json| json!({"OMI_physics_body": body});
    let khr = |key: &str, geometry: Json| json!({"KHR_physics_rigid_bodies": {key: {"geometry": geometry}}});
    let cases = [
        (omi(json!({"collider": {"shape": 1}})), 1.0),
        (omi(json!({"collider": {"shape": 2}})), 1.5),
        (omi(json!({"collider": {"shape": 4}})), 1.0),
        (omi(json!({"collider": {"shape": 5}})), 1.0),
        (omi(json!({"trigger": {"shape": 3}})), -0.5),
        (omi(json!({"collider": {"shape": 3}, "motion": {"type": "dynamic"}})), -0.5),
        (khr("collider", json!({"shape": 3})), 2.0),
        (khr("collider", json!({"mesh": 0, "convexHull": true})), 1.0),
        (khr("trigger", json!({"shape": 3})), -0.5),
    ];
    let gltf = gltf.with(
        json!({"translation": [0, -1, 0], "extensions": omi(json!({"collider": {"shape": 0}}))}),
    );
    for (extensions, height) in cases {
        let map = gltf.clone().with(json!({"extensions": extensions})).import("");
        assert_eq!(top(&map, 0.001, 0.002), Some(height), "{extensions}");
        assert_eq!(top(&map, 5.0, 4.0), Some(-0.5), "the floor's mesh is not marked");
    }
}

#[test]
fn rules_pick_and_drop_meshes() {
    let decor = json!({"name": "Decor", "children": [cube("Bush", 2.0, 2.0)]});
    let gltf = Gltf::yard().with(decor).with(cube("Rock", 2.0, -2.0));
    assert_eq!(triangles(&gltf.import("import.rules = [{ name = 'Decor', as = 'ignore' }]")), 24);
    assert_eq!(triangles(&gltf.import("import.rules = [{ layer = 'Decor', as = 'ignore' }]")), 24);
    assert_eq!(triangles(&gltf.import("import.rules = [{ class = 'floor', as = 'wall' }]")), 12);
}

#[test]
fn a_world_state_or_a_layer_for_one_mesh_keeps_the_others() {
    let names = "world_states = ['day', 'night', 'dusk']\nlayers = ['ground', 'glass']\n";
    let rule = "import.rules = [{ name = 'Gate', as = 'wall', set = { world_states = 'night', layer = 'glass' } }]";
    let gate = cube("Gate", 2.0, 2.0);
    let extras = json!({"world_states": "night, dusk", "layer": "glass"});
    let by_rule = Gltf::yard().with(gate.clone()).import(&format!("{names}{rule}"));
    let by_extras = Gltf::yard().with(json!({"extras": extras, "children": [gate]})).import(names);
    for map in [by_rule, by_extras] {
        let top = |layers, world_states| {
            let view = map.terrain.as_ref().unwrap().mesh().view(Filter { layers, world_states });
            view.raycast(vec3(2.0, 5.0, 2.1), Vec3::NEG_Y, 9.0).unwrap().point.y.round()
        };
        assert_eq!([top(3, 1), top(3, 2), top(1, 2)], [0.0, 1.0, 0.0]);
    }
    let misspelt = with_extras(cube("Gate", 2.0, 2.0), json!({"world_states": "nigth"}));
    assert_one_problem(&Gltf::yard().with(misspelt).check(names), "did you mean \"night\"");
}

#[test]
fn a_room_that_is_called_spawn_collides_and_a_sky_box_does_not() {
    let room =
        json!({"name": "Spawn", "children": [block("Wall", [4.0, 0.0, 0.0], [1.0, 3.0, 8.0])]});
    let sky = block("Skybox", [0.0, -40.0, 0.0], [80.0; 3]);
    let map = Gltf::yard().with(room).with(sky).import("");
    assert_eq!((triangles(&map), map.spawn), (24, vec3(-4.0, 0.0, -4.0)));
}

#[test]
fn a_level_in_other_units_is_told_so() {
    let tiny = Gltf::new().with(block("Floor", [0.0; 3], [0.12, 0.01, 0.12]));
    let chest = with_extras(block("Box", [0.0; 3], [1.0, 100.0, 1.0]), json!({"class": "chest"}));
    for level in [tiny, Gltf::yard().with(chest)] {
        let problems = level.check("").problems;
        assert!(problems.iter().any(|it| it.message.contains("one unit is one")), "{problems:?}");
    }
}
