//! Other people's maps, which are not in this repository. `ZONED_SHARED` names the folder that
//! holds them under `maps`: rs-tiled's assets, LDtk's samples and Tiled's Sticker Knight. Under `levels`
//! it has three levels from Godot's demos.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Deployment, Player, Shape, Wire, run, zoned};

/// Zones, objects and wall area, counted from the files without our importer.
const COUNTS: [(&str, usize, usize, f64); 9] = [
    ("Entities.ldtk", 1, 27, 1069.0),
    ("SeparateLevelFiles.ldtk", 3, 0, 0.0),
    ("Test_file_for_API_showing_all_features.ldtk", 4, 12, 0.0),
    ("Typical_TopDown_example.ldtk", 3, 21, 363.0),
    ("multiWorldsTest.ldtk", 13, 10, 0.0),
    ("example.tmx", 1, 4, 6697.25),
    ("tiled_base64_zlib_infinite.tmx", 1, 4, 0.0),
    ("tiled_object_template.tmx", 1, 5, 0.0),
    ("sandbox.tmx", 1, 114, 0.0),
];

/// Both lay out maps that do not come with them.
const REFUSED: [(&str, &str); 2] = [
    ("world_basic.world", "map01.tmx\" cannot be read"),
    ("world_pattern.world", "no map beside it fits"),
];

fn maps() -> PathBuf {
    let shared = std::env::var_os("ZONED_SHARED").unwrap_or("../shared".into());
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(shared).join("maps")
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    fs::read_dir(&path)
        .map_or(vec![path], |it| it.flat_map(|it| files_in(it.unwrap().path())).collect())
}

async fn check(path: &Path) -> Value {
    run(zoned(&["check", "--json"]).arg(path)).await.json()
}

#[tokio::test]
#[ignore = "needs ZONED_SHARED"]
async fn every_map_imports_or_is_refused_for_its_reason() {
    let mut known = 0;
    for path in files_in(maps()) {
        if !path
            .extension()
            .is_some_and(|it| ["tmx", "tmj", "ldtk", "world"].iter().any(|kind| it == *kind))
        {
            continue;
        }
        let report = check(&path).await;
        if let Some((_, reason)) = REFUSED.iter().find(|it| path.ends_with(it.0)) {
            let message = report["problems"][0]["message"].as_str().unwrap();
            assert!(report["ok"] == false && message.contains(reason), "{report}");
            known += 1;
            continue;
        }
        let zones = report["zones"].as_array().unwrap();
        assert!(report["ok"] == true && !zones.is_empty(), "{path:?}: {}", report["problems"]);
        if let Some(&(name, count, objects, area)) = COUNTS.iter().find(|it| path.ends_with(it.0)) {
            let found_objects =
                zones.iter().map(|it| it["objects"].as_array().unwrap().len()).sum();
            let found_area = zones.iter().map(|it| it["wall_area"].as_f64().unwrap()).sum();
            assert_eq!((zones.len(), found_objects, found_area), (count, objects, area), "{name}");
            known += 1;
        }
    }
    assert_eq!(known, COUNTS.len() + REFUSED.len());
}

#[tokio::test]
#[ignore = "needs ZONED_SHARED"]
async fn godots_levels_import_and_start_on_their_floors() {
    // The triangles with area that each collides with, and the heights of the floors to start on.
    let levels = [
        ("room.glb", 63_720, 0.0..0.2),
        ("zdm2.glb", 57_901, -9.0..3.0),
        ("town_model.gltf", 30_393, 0.0..12.0),
    ];
    let folder = maps().with_file_name("levels");
    if !folder.exists() {
        return eprintln!("Skipped the levels: {folder:?} is absent.");
    }
    for (name, triangles, floors) in levels {
        let report = check(&folder.join(name)).await;
        let zone = &report["zones"][0];
        assert_eq!((&report["problems"], &zone["triangles"]), (&json!([]), &json!(triangles)));
        assert!(floors.contains(&zone["spawn"][1].as_f64().unwrap()), "{zone}");
    }
}

/// A player who finds objects by where they lie, since their ids are LDtk's.
struct Explorer {
    player: Player,
    report: Value,
}

impl Explorer {
    async fn use_at(&mut self, point: [f64; 2]) -> String {
        let here = self.player.ask("look").await["zone"].take();
        let zone =
            self.report["zones"].as_array().unwrap().iter().find(|it| it["id"] == here).unwrap();
        let covers = |it: &&Value| {
            (0..2).all(|axis| {
                (it["min"][axis].as_f64()..=it["max"][axis].as_f64()).contains(&Some(point[axis]))
            })
        };
        let object = zone["objects"].as_array().unwrap().iter().find(covers).unwrap();
        self.player.use_(object["id"].as_str().unwrap()).await
    }
}

#[tokio::test]
#[ignore = "needs ZONED_SHARED"]
async fn ldtks_top_down_sample_can_be_played_to_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let ours = files_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("maps/top_down"));
    for file in ours.into_iter().chain([maps().join("ldtk/Typical_TopDown_example.ldtk")]) {
        fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    let report = check(folder.path()).await;
    assert_eq!(report["problems"], json!([]));
    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.path().to_str().unwrap())])
            .await;
    let mut ann = Explorer { player: world.join("ann", Wire::Grpc).await, report };

    // The first key lies behind a door that only a button opens.
    assert_eq!(ann.player.walk(2.0, 10.5).await, [8.4, 10.5]);
    assert_eq!(ann.use_at([7.5, 10.5]).await, "condition_failed");
    ann.player.follow(&[[19.0, 10.5]]).await;
    assert_eq!(ann.player.walk(19.0, 4.0).await, [19.0, 8.4]);
    assert_eq!(ann.use_at([19.0, 7.5]).await, "not_interactable");
    ann.player.follow(&[[19.0, 10.5], [11.0, 10.5], [11.0, 9.0]]).await;
    assert_eq!(ann.use_at([11.0, 7.5]).await, "on");
    ann.player.follow(&[[11.0, 4.0]]).await;
    assert_eq!(ann.use_at([11.5, 2.5]).await, "on");
    ann.player.follow(&[[11.0, 10.5], [19.0, 10.5], [19.0, 4.0], [19.0, 10.5], [9.0, 10.5]]).await;
    assert_eq!(ann.use_at([7.5, 10.5]).await, "on");
    assert_eq!(ann.player.travel(0.0, 10.5).await, "World_Level_1");

    // The second key, and gold behind a secret wall.
    ann.player.follow(&[[12.0, 10.5], [12.0, 6.5]]).await;
    assert_eq!(ann.use_at([10.5, 6.5]).await, "on");
    ann.player
        .follow(&[[9.0, 6.5], [9.0, 3.5], [6.5, 3.5], [6.5, 3.0], [6.5, 3.5], [8.5, 3.5]])
        .await;
    assert_eq!(ann.player.walk(8.5, 13.5).await, [8.5, 11.6]);
    ann.player.follow(&[[6.0, 11.5]]).await;
    assert_eq!(ann.use_at([5.5, 10.5]).await, "on");
    ann.player
        .follow(&[[8.5, 11.5], [8.5, 13.5], [12.5, 13.5], [12.5, 13.0], [12.5, 13.5], [8.5, 13.5]])
        .await;
    ann.player.follow(&[[8.5, 6.5], [12.0, 6.5], [12.0, 10.5]]).await;
    assert_eq!(ann.player.travel(16.0, 10.5).await, "World_Level_0");

    ann.player
        .follow(&[[19.0, 10.5], [19.0, 9.0], [24.5, 9.0], [24.5, 3.5], [28.5, 3.5], [28.5, 8.5]])
        .await;
    assert_eq!(ann.player.travel(32.0, 8.5).await, "World_Level_2");
    ann.player.follow(&[[2.0, 9.0]]).await;
    assert_eq!(ann.use_at([3.5, 9.0]).await, "on");
    ann.player.follow(&[[5.5, 9.0]]).await;
    assert_eq!(ann.use_at([7.5, 9.5]).await, "on");
    ann.player.follow(&[[5.5, 6.0], [10.0, 6.0], [10.0, 10.0]]).await;
    ann.player.look_until(|it| it["inventory"] == json!({"Wood": 1, "Gold": 1, "Rifle": 1})).await;
}
