use serde_json::json;

use crate::harness::{Deployment, Shape, Wire, eventually};

async fn lists_and_resets(shape: Shape, node: &str) {
    let world = Deployment::start(shape).await;
    assert_eq!(world.zones().await, json!([]));
    assert_eq!(world.admin(&["--json", "reset", "town"]).await.json(), json!({"reset": 0}));

    let mut ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(
        world.zones().await,
        json!([{"zone": "town", "node": node, "epoch": 1, "players": 1}])
    );
    assert_eq!(
        world.admin(&["zones"]).await.stdout,
        format!("ZONE  NODE  EPOCH  PLAYERS\ntown  {node:4}  1      1\n")
    );

    ann.use_("cache").await;
    ann.walk(12.5, 9.0).await;
    assert_eq!([ann.use_("coin").await, ann.use_("crate").await], ["claimed", "intact"]);
    let reset = ["reset", "town", "--json", "--request-id", "ticket 7"];
    assert_eq!(world.admin(&reset).await.json(), json!({"reset": 2}));
    let look = ann.look_until(|look| look["objects"]["coin"]["state"] == "available").await;
    assert_eq!(look["objects"]["crate"], json!({"state": "intact", "value": 3, "revision": 2}));
    assert_eq!(look["objects"]["cache"]["state"], "open");

    assert_eq!(ann.use_("coin").await, "claimed");
    assert_eq!(world.admin(&reset).await.json(), json!({"reset": 2}));
    assert_eq!(ann.use_("coin").await, "not_interactable");

    world
        .admin(&["reset", "twon"])
        .await
        .assert_fails(1, "unknown zone \"twon\"; did you mean \"town\"?");
    world.admin(&["reset", "crypt"]).await.assert_fails(1, "is a template");
    ann.leave().await;
    eventually(async || world.zones().await, |zones| zones[0]["players"] == 0).await;
}

#[tokio::test]
async fn dev_lists_and_resets_zones() {
    lists_and_resets(Shape::Dev, "dev").await;
}

#[tokio::test]
async fn a_cluster_lists_and_resets_zones() {
    lists_and_resets(Shape::Cluster, "a").await;
}

#[tokio::test]
async fn a_game_may_let_a_player_reset() {
    let world = Deployment::start_with(Shape::Dev, &[("ZONED_TEST_GAME", "1")]).await;
    let mut warden = world.join("warden", Wire::Grpc).await;
    warden.walk(10.0, 9.0).await;
    warden.use_("coin").await;
    assert_eq!(warden.ask("reset").await, json!({"ok": true, "reset": 1}));
}
