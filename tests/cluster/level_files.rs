//! What the commands do with a glTF file: check it, cache its bake, reload it and replay it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Deployment, Finished, Shape, Wire, run, zoned};

/// A floor from 0 to 10 at the height `y`, as a strip.
fn write_floor(world: &Path, y: f32) {
    let corners = [[0.0, y, 0.0], [0.0, y, 10.0], [10.0, y, 0.0], [10.0, y, 10.0]];
    let bytes: Vec<_> = corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    fs::write(world.join("hall.bin"), bytes).unwrap();
}

/// A world of one level, whose floor has a smaller copy 4 metres above it, with a chest on that.
fn hall() -> TempDir {
    let world = tempfile::tempdir().unwrap();
    let level = json!({
        "asset": {"version": "2.0"},
        "nodes": [
            {"name": "Floor", "mesh": 0},
            {"name": "Loft", "mesh": 0, "translation": [0, 4, 0], "scale": [0.5, 1, 0.5]},
            {"name": "Spawn", "translation": [8, 3, 8]},
            {"name": "chest", "translation": [2, 4, 2]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "buffers": [{"byteLength": 48, "uri": "hall.bin"}],
    });
    let catalog = json!({"definitions": [{"id": "chest", "rule": "flag"}]});
    fs::write(world.path().join("world.toml"), "name = 'w'\nstart_zone = 'hall'").unwrap();
    fs::write(world.path().join("world_object_catalog.json"), catalog.to_string()).unwrap();
    fs::write(world.path().join("hall.gltf"), level.to_string()).unwrap();
    write_floor(world.path(), 0.0);
    world
}

async fn check(world: &Path, cache: &Path) -> Finished {
    let checked = run(zoned(&["check", "--json"]).arg(world).arg("--cache-dir").arg(cache)).await;
    assert_eq!(checked.status, Some(0), "{checked:?}");
    checked
}

#[tokio::test]
async fn a_check_measures_a_level_and_draws_each_floor() {
    let world = hall();
    let svg = world.path().join("hall.svg");
    let report =
        run(zoned(&["check", "--json"]).arg(world.path()).arg("--svg").arg(&svg)).await.json();
    let zone = &report["zones"][0];
    assert_eq!(
        (&zone["triangles"], &zone["objects"][0]["heights"]),
        (&json!(4), &json!([4.0, 5.0]))
    );
    assert!((85.0..110.0).contains(&zone["walkable_area"].as_f64().unwrap()), "{zone}");
    assert!(
        report["problems"][0]["message"].as_str().unwrap().contains("cannot be reached on foot")
    );

    let svg = fs::read_to_string(svg).unwrap();
    let (lower, upper) = svg.split_once("floor 2 of 2").unwrap();
    let classes = ["walkable", "spawn", "cut-off", "object"];
    let drawn = |floor: &str| classes.map(|it| floor.contains(&format!("class=\"{it}\"")));
    assert_eq!(
        [drawn(lower), drawn(upper)],
        [[true, true, false, false], [false, false, true, true]]
    );
}

#[tokio::test]
async fn a_bake_is_kept_until_the_level_changes_and_no_cache_is_needed() {
    let (world, cache) = (hall(), tempfile::tempdir().unwrap());
    let bakes = async || check(world.path(), cache.path()).await.stderr.contains("baking");
    assert_eq!([bakes().await, bakes().await], [true, false]);
    write_floor(world.path(), 1.0);
    assert_eq!([bakes().await, bakes().await], [true, false]);

    let files: Vec<_> = fs::read_dir(cache.path()).unwrap().map(|it| it.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    fs::write(file, "damaged").unwrap();
    assert_eq!([bakes().await, bakes().await], [true, false]);
    assert!(check(world.path(), &file.join("below")).await.stderr.contains("--cache-dir"));
}

#[tokio::test]
async fn dev_follows_an_edit_of_a_buffer_and_a_recording_holds_the_level() {
    let world = hall();
    let dev =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", world.path().to_str().unwrap())])
            .await;
    let mut ann = dev.join("ann", Wire::Grpc).await;
    let is_at_height =
        |look: &Value, y: f64| look["at"][1].as_f64().is_some_and(|it| (it - y).abs() < 0.05);
    ann.look_until(|it| is_at_height(it, 0.0)).await;
    write_floor(world.path(), -2.0);
    ann.look_until(|it| is_at_height(it, -2.0)).await;

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("hall.rec").to_str().unwrap().to_owned();
    let record = ["--json", "record", "hall", &file, "--seconds", "2"];
    tokio::join!(dev.admin(&record), ann.walk(2.0, 8.0)).0.json();
    world.close().unwrap();
    assert_eq!(run(&mut zoned(&["replay", &file, "--json"])).await.json()["ok"], true);
}
