//! Content that changes under a running game.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use zoned_client::{Client, Vec3};

use crate::harness::{
    Adventurer, Deployment, Fleet, Redis, Shape, eventually, patiently, world_of,
};

/// A chest that goes to the state `open`, which had the ids `formerly`.
fn catalog(open: &str, formerly: &[&str]) -> Value {
    json!([{
        "id": "chest", "initial_state_id": "closed",
        "states": [{"id": "closed"}, {"id": open, "formerly": formerly}],
        "transitions": [{"id": "open", "from_state_id": "closed", "to_state_id": open,
                         "grants": [{"item_id": "gold", "quantity": 10}]}],
    }])
}

fn town(chests: &[(&str, f32)]) -> Value {
    let chest = |(id, z)| json!({"id": id, "definition": "chest", "at": [6, z], "size": [1, 1]});
    json!({"objects": Vec::from_iter(chests.iter().copied().map(chest))})
}

/// Saves the files of another world over those in `folder`.
fn save(folder: &Path, catalog: &Value, town: Value) {
    let edited = world_of(catalog, town);
    for file in ["world_object_catalog.json", "zones/town.json"] {
        fs::copy(edited.path().join(file), folder.join(file)).unwrap();
    }
}

/// Waits until the chest `a` is in this state and at this Z, or for `None` is gone.
async fn sees(client: &Client, wanted: Option<(&str, f32)>) {
    let seen = client.wait_until(|replica| {
        replica.object("a").map(|it| (&*it.state.id, (it.position(0).z * 10.0).round() / 10.0))
            == wanted
    });
    patiently("the edit", seen).await.unwrap();
}

async fn reason(client: &Client, placement: &str) -> String {
    client.interact(placement, None).await.unwrap_err().reason().into()
}

#[tokio::test]
async fn dev_reloads_on_save_and_records_outlive_the_edits() {
    let (plain, renamed) = (catalog("open", &[]), catalog("looted", &["open"]));
    let world = world_of(&plain, town(&[("a", 5.0)]));
    let folder = world.path();
    let dev =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.to_str().unwrap())]).await;
    let ann = dev.connect("ann").await;
    ann.loot("a").await;

    save(folder, &plain, town(&[("a", 5.5)]));
    sees(&ann, Some(("open", 5.5))).await;
    save(folder, &plain, town(&[]));
    sees(&ann, None).await;
    save(folder, &renamed, town(&[("a", 4.5)]));
    sees(&ann, Some(("looted", 4.5))).await;

    // A state that has gone without a trace must not make the chest new.
    save(folder, &catalog("ajar", &[]), town(&[("a", 4.0)]));
    sees(&ann, Some(("closed", 4.0))).await;
    assert_eq!(reason(&ann, "a").await, "not_interactable");

    fs::write(folder.join("zones/town.json"), "{\"id\": ").unwrap();
    eventually(async || dev.host.log(), |log| log.contains("town.json:1:")).await;
    assert_eq!(reason(&ann, "a").await, "not_interactable");
    save(folder, &plain, town(&[("a", 5.0), ("b", 6.0)]));
    sees(&ann, Some(("open", 5.0))).await;
    ann.loot("b").await;
    assert_eq!(ann.count("gold"), 20);
    assert!(ann.position().distance(Vec3::new(5.0, 0.0, 5.0)) < 0.01);
}

#[tokio::test]
async fn a_cluster_reloads_whole_or_not_at_all() {
    let plain = catalog("open", &[]);
    let (world, copy) =
        (world_of(&plain, town(&[("a", 5.0)])), world_of(&plain, town(&[("a", 5.0)])));
    let folder = world.path().to_owned();
    let mut fleet = Fleet::new(world, Redis::start().await);
    fleet.launch("a", 2).await;
    fleet.set("ZONED_WORLD", copy.path().display()).launch("b", 0).await;
    let ann = fleet.connect("ann", 1).await;
    assert_eq!(fleet.admin(&["reload"]).await.json(), json!({"nodes": 2, "zones": 0}));

    save(&folder, &json!([]), town(&[("a", 5.5)]));
    let refused = fleet.admin(&["reload"]).await;
    assert!(
        refused.status == Some(1) && refused.stderr.contains(r#"unknown definition "chest""#),
        "{refused:?}"
    );

    let cellar = json!({"id": "cellar", "bounds": {"min": [0, 0], "max": [9, 9]}, "spawn": [4, 4]});
    let edit = |folder: &Path| {
        save(folder, &plain, town(&[("a", 5.5)]));
        fs::write(folder.join("zones/cellar.json"), cellar.to_string()).unwrap();
    };
    edit(&folder);
    fleet.admin(&["reload"]).await.assert_fails(1, "files are not the gateway's");
    assert_eq!(fleet.zones().await["town"]["epoch"], 1);

    edit(copy.path());
    assert_eq!(fleet.admin(&["reload"]).await.json(), json!({"nodes": 2, "zones": 1}));
    sees(&ann, Some(("closed", 5.5))).await;

    // Ann plays through the gateway that was not asked.
    assert_eq!(fleet.admin(&["teleport", "ann", "cellar"]).await.status, Some(0));
    patiently("the new zone", ann.wait_until(|it| it.zone().name == "cellar")).await.unwrap();
    for folder in [&folder, copy.path()] {
        fs::remove_file(folder.join("zones/cellar.json")).unwrap();
    }
    assert_eq!(fleet.admin(&["reload"]).await.status, Some(0));
    patiently("the way back", ann.wait_until(|it| it.zone().name == "town")).await.unwrap();
}

#[tokio::test]
async fn a_zone_that_goes_between_old_and_new_content_pays_each_chest_once() {
    let new = world_of(&catalog("looted", &["open"]), town(&[("a", 5.5), ("b", 4.5), ("c", 4.0)]));
    let old = world_of(&catalog("open", &[]), town(&[("a", 5.0), ("b", 4.5)]));
    let mut fleet = Fleet::new(old, Redis::start().await);
    fleet.launch("o", 1).await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("a").await;
    fleet.set("ZONED_WORLD", new.path().display()).launch("n", 0).await;

    let go = async |node, chest| {
        assert_eq!(fleet.admin(&["move", "town", node]).await.status, Some(0));
        sees(&ann, Some(chest)).await;
    };
    go("n", ("looted", 5.5)).await;
    assert_eq!([ann.loot("b").await, ann.loot("c").await], [1, 1]);
    go("o", ("open", 5.0)).await;
    assert_eq!(
        [reason(&ann, "b").await, reason(&ann, "c").await],
        ["not_interactable", "unknown_object"]
    );
    go("n", ("looted", 5.5)).await;
    for chest in ["a", "b", "c"] {
        assert_eq!(reason(&ann, chest).await, "no_transition");
    }
    assert_eq!(ann.count("gold"), 30);
}
