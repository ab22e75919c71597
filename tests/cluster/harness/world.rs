use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) fn smoke_world() -> &'static str {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../services/zoned/worlds/smoke")
}

/// A world with these definitions, whose town is 30 by 10 units and has the keys of `town`.
pub(crate) fn world_of(definitions: &Value, mut town: Value) -> TempDir {
    town["id"] = json!("town");
    town["bounds"] = json!({"min": [0, 0], "max": [30, 10]});
    town["spawn"] = json!([5, 5]);
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("zones")).unwrap();
    for (file, text) in [
        ("world.toml", "name = 'test'\nstart_zone = 'town'".to_owned()),
        ("world_object_catalog.json", json!({"definitions": definitions}).to_string()),
        ("zones/town.json", town.to_string()),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    folder
}
