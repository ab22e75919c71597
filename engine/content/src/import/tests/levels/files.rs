//! Which files are levels, how they lie on disk, and what is refused.

use std::fs;
use std::path::Path;

use super::*;
use crate::{BrokenPortals, Origin, check_files_in};

/// Also sees that the world's sources make it again, as a replay needs.
fn check(folder: &Path) -> Report {
    let report = crate::check(folder, &Default::default());
    if let Some(world) = report.world() {
        let files = world.sources.files().iter().map(|(path, text)| (&**path, &**text));
        let again = check_files_in(world.sources.folder(), files, &Default::default());
        assert_eq!(again.into_world().unwrap(), *world);
    }
    report
}

fn studio(settings: &str, files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let root = folder(&[("world.toml", &format!("{SETTINGS}{COARSE}{settings}"))]);
    for (path, bytes) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

#[test]
fn every_form_of_a_level_has_the_same_sources_whatever_its_textures() {
    let gltf = Gltf::yard();
    let mut textured = gltf.clone();
    let view = textured.view(&[7; 100_000]);
    textured.json["images"] = json!([{"bufferView": view}, {"uri": "absent.png"}]);
    textured.json["extensionsRequired"] =
        json!(["EXT_texture_webp", "KHR_materials_unlit", "KHR_lights_punctual"]);
    let external = gltf.with_buffer(Some("my%20data/map.bin"));
    let forms = [
        studio(
            "",
            &[
                ("zones/map.glb", &textured.glb()),
                ("zones/map.glb.import", b""),
                ("zones/map.blend", b""),
            ],
        ),
        studio("", &[("zones/map.gltf", gltf.text().as_bytes())]),
        studio(
            "",
            &[("zones/map.gltf", external.as_bytes()), ("zones/my data/map.bin", &gltf.data)],
        ),
    ];
    let texts = forms.map(|it| {
        let report = check(it.path());
        assert_eq!(problems(&report), [""; 0]);
        report.into_world().unwrap().sources.files()[1].1.clone()
    });
    assert!(texts.iter().all(|it| *it == texts[0] && it.len() < 2000), "{texts:#?}");
}

#[test]
fn an_edit_of_a_buffer_is_noticed() {
    let gltf = Gltf::yard();
    let root = studio(
        "",
        &[("map.gltf", gltf.with_buffer(Some("map.bin")).as_bytes()), ("map.bin", &gltf.data)],
    );
    let origin = Origin::new(Some(root.path()), Default::default(), BrokenPortals::Refuse);
    let fingerprint = || origin.read().unwrap().into_world().unwrap().sources.fingerprint();
    let (before, stamp) = (fingerprint(), origin.stamp());
    let taller = cuboid(vec3(-0.5, 0.0, -0.5), vec3(0.5, 1.1, 0.5));
    fs::write(root.path().join("map.bin"), [floats(taller.as_flattened()), vec![0; 4]].concat())
        .unwrap();
    assert_ne!(origin.stamp(), stamp);
    assert_ne!(fingerprint(), before);
}

#[test]
fn models_beside_the_maps_break_no_world() {
    let hero = Gltf::new().with(cube("Player", 0.0, 0.0)).glb();
    let gun = Gltf::new().with(cube("Gun", 0.0, 0.0)).with(json!({"name": "Spawn"})).glb();
    let map = tmx("");
    let files = [
        ("art/map.tmx", map.as_bytes()),
        ("art/map.glb", &Gltf::yard().glb()),
        ("art/props/hero.glb", &hero),
        ("art/props/gun.glb", &gun),
        ("art/props/broken.gltf", b"{"),
    ];
    let report = check(studio("import.paths = ['art']", &files).path());
    assert!(report.is_ok() && report.maps.len() == 1 && report.maps[0].terrain.is_none());
    let found = problems(&report);
    assert!(found.len() == 2 && found[1].contains("gun.glb, hero.glb, broken.gltf"), "{found:#?}");
}

#[test]
fn a_model_is_a_level_if_it_has_a_spawn_or_something_leads_to_it() {
    let floor = Gltf::new().with(block("Floor", [0.0, -1.0, 0.0], [6.0, 1.0, 6.0]));
    let leading_to = |to| {
        floor.clone().with(json!({"name": "Portal", "extras": {"to": to, "arrive": [2, 2]}})).glb()
    };
    let yard = Gltf::yard();
    let text = yard.text();
    let files = [
        ("art/map.glb", &*leading_to("cave")),
        ("art/cave.glb", &leading_to("abyss.glb")),
        ("art/abyss.glb", &floor.glb()),
        ("art/arena.glb", &yard.glb()),
        ("art/arena.gltf", text.as_bytes()),
        ("art/slab.glb", &floor.glb()),
    ];
    let report = check(studio("import.paths = ['art']", &files).path());
    assert!(report.is_ok(), "{:#?}", problems(&report));
    assert_eq!(ids(&report.maps), ["abyss", "arena", "cave", "map"]);
    assert!(
        problems(&report)[0].contains("arena.gltf: warning: not read: another file is the zone")
    );
}

#[test]
fn what_cannot_be_read_is_refused_for_its_reason() {
    let deep = (0..200).fold(json!({}), |it, _| json!({"children": [it]}));
    let cases = [
        (
            "/extensionsRequired",
            json!(["KHR_draco_mesh_compression"]),
            "KHR_draco_mesh_compression, which zoned cannot read; export it without compression",
        ),
        ("/extensionsRequired", json!(["ACME_voxels"]), "the extension ACME_voxels"),
        ("/asset/version", json!("1.0"), "export it as glTF 2.0"),
        ("/nodes/0/children", json!([0]), "is its own ancestor"),
        ("/nodes/0/children", json!([9]), "refers to node 9"),
        ("/nodes/0/mesh", json!(9), "refers to mesh 9"),
        ("/nodes/0/scale", json!([1e9, 1, 1]), "metres of the origin"),
        ("/nodes/0/scale", json!([1e99, 1, 1]), "number out of range"),
        ("/nodes/0/scale", json!([0, 0, 0]), "has no triangles"),
        ("/nodes", json!(vec![json!({}); 200_001]), "more nodes than the limit of 200000"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "refers to accessor 9"),
        ("/accessors/0/count", json!(37), "reaches past the end of buffer view 0"),
        ("/accessors/0/count", json!(u64::MAX), "more mesh data than the limit of 256 MiB"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "reaches past the end of its buffer"),
    ];
    for (pointer, value, reason) in cases {
        let mut gltf = Gltf::yard();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        gltf.json.pointer_mut(parent).unwrap()[key] = value;
        assert_one_problem(&gltf.check(""), reason);
    }
    assert_one_problem(&Gltf::yard().with(deep).check(""), "than the limit of 128");

    let (glb, external) = (Gltf::yard().glb(), Gltf::yard().with_buffer(Some("map.bin")));
    let files = [
        (&glb[..glb.len() - 9], "is cut short"),
        (external.as_bytes(), "needs the buffer \"map.bin\", which cannot be read"),
        (b"version https://git-lfs.github.com/spec/v1", "run git lfs pull"),
        (b"", "is not valid glTF"),
    ];
    for (bytes, reason) in files {
        assert_one_problem(&check(studio("", &[("map.glb", bytes)]).path()), reason);
    }
}

#[test]
fn instances_are_counted_before_their_triangles_are_made() {
    for (count, reason) in [
        (200_000, "has 2400012 triangles to collide with, and the limit is"),
        (1_000_001, "more instances of meshes than the limit"),
    ] {
        let mut gltf = Gltf::yard();
        let zeros =
            gltf.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": count}));
        let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": zeros}}});
        assert_one_problem(
            &gltf.with(json!({"mesh": 0, "extensions": extensions})).check(""),
            reason,
        );
    }
}

#[test]
fn no_damage_to_a_byte_makes_a_panic() {
    let rock = block("Rock-convcol", [0.0, -1.0, 0.0], [2.0, 1.0, 2.0]);
    let glb = Gltf::new().with(rock).with(cube("Spawn", 0.0, 0.0)).glb();
    let root = studio("", &[]);
    let mut refused = 0;
    for offset in (0..28).chain((28..glb.len()).step_by(5)) {
        let mut damaged = glb.clone();
        damaged[offset] ^= [0x01, 0x7f, 0xff][offset % 3];
        fs::write(root.path().join("map.glb"), damaged).unwrap();
        refused += usize::from(!crate::check(root.path(), &Default::default()).is_ok());
    }
    assert!(refused > 50, "{refused}");
}
