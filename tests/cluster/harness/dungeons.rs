use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A world whose objects can be used from anywhere. `settings` end its `world.toml`, and `town`
/// adds keys to that zone.
///
/// Players start at (5, 5). From the town, the stairs at (5, 9) lead to the party's `cave` and the
/// alley at (5, 1) to the `hut`, which holds one player. From both, (5, 9) leads back.
pub(crate) fn dungeons(settings: &str, town: &Value) -> TempDir {
    let stack = |item: &str, quantity| json!([{"item_id": item, "quantity": quantity}]);
    let counter = |id, scope, item| {
        json!({
            "id": id, "rule": "counter", "initial_value": 1_000_000_000, "scope": scope,
            "grants": stack(item, 1),
        })
    };
    let mut forge = counter("forge", "per_player", "ingot");
    forge["costs"] = stack("ore", 2);
    let mut definitions = vec![
        counter("mine", "per_player", "ore"),
        counter("well", "per_instance", "water"),
        counter("hoard", "per_party", "gem"),
        counter("shrine", "global", "blessing"),
        forge,
        json!({"id": "coin", "rule": "claim_once", "grants": stack("gold", 1)}),
    ];
    // The test game acts on these.
    let levers = ["clock", "altar", "ferry", "bomb", "volcano", "tar_pit", "abyss"];
    definitions.extend(levers.map(|id| json!({"id": id, "rule": "flag", "event_ids": [id]})));

    let placed =
        |it: &Value| json!({"id": it["id"], "definition": it["id"], "at": [20, 5], "radius": 0.5});
    let portal = |id, z: u32, to| json!({"id": id, "at": [5, z], "size": [8, 1], "to": to});
    let zone = |id: &str, portals: &[Value], more: &Value| {
        let mut zone = json!({
            "id": id, "bounds": {"min": [0, 0], "max": [30, 10]}, "spawn": [5, 5],
            "objects": Vec::from_iter(definitions.iter().map(placed)), "portals": portals,
        });
        zone.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        (format!("zones/{id}.json"), zone.to_string())
    };
    let way_out = [portal("way_out", 9, "town")];
    let head = "name = 'test'\nstart_zone = 'town'\nobjects.reach_check = false";

    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("zones")).unwrap();
    for (file, text) in [
        ("world.toml".into(), format!("{head}\n{settings}")),
        ("world_object_catalog.json".into(), json!({"definitions": definitions}).to_string()),
        zone("town", &[portal("stairs", 9, "cave"), portal("alley", 1, "hut")], town),
        zone("cave", &way_out, &json!({"template": true})),
        zone("hut", &way_out, &json!({"max_players": 1})),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    folder
}
