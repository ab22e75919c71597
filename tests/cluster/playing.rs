//! The smoke world in both shapes, over both transports.

use serde_json::json;

use crate::harness::{Deployment, Shape, Wire, world_of};

macro_rules! everywhere {
    ($($scenario:ident),*) => {$(
        mod $scenario {
            use super::*;
            everywhere!(@each $scenario:
                dev_grpc Dev Grpc, dev_websocket Dev WebSocket,
                cluster_grpc Cluster Grpc, cluster_websocket Cluster WebSocket);
        }
    )*};
    (@each $scenario:ident: $($name:ident $shape:ident $wire:ident),*) => {$(
        #[tokio::test]
        async fn $name() {
            $scenario(Deployment::start(Shape::$shape).await, Wire::$wire).await;
        }
    )*};
}

everywhere!(loot_and_gates_outlive_a_kill, players_see_and_block_each_other);

async fn loot_and_gates_outlive_a_kill(mut world: Deployment, wire: Wire) {
    let loot = json!({"gold": 10, "brass_key": 1});
    let (mut ann, mut bob) = (world.join("ann", wire).await, world.join("bob", wire).await);
    for player in [&mut ann, &mut bob] {
        assert_eq!(
            player.ask("use cache").await,
            json!({"ok": true, "state": "open", "value": 0, "revision": 1})
        );
        assert_eq!(
            player.ask("use cache").await,
            json!({"ok": false, "reason": "not_interactable"})
        );
        assert_eq!(player.inventory().await, loot);
    }
    assert_eq!(bob.leave().await, Some(0));

    ann.walk(17.0, 10.0).await;
    assert_eq!(
        ann.ask("walk 17 5").await,
        json!({"ok": true, "zone": "town", "at": [17.0, 0.0, 5.0]})
    );
    assert_eq!(ann.walk(22.0, 5.0).await, [19.1, 5.0]);
    assert_eq!(ann.use_("gate").await, "open");
    assert_eq!(ann.walk(22.0, 5.0).await, [22.0, 5.0]);
    let before = ann.ask("look").await;

    world.host.kill().await;
    world.host.restart().await;
    let mut bob = world.join("bob", wire).await;
    assert_eq!(bob.inventory().await, loot);
    assert_eq!(bob.use_("cache").await, "not_interactable");

    // The same client, which has resumed by itself, perhaps from before the gate.
    assert_eq!(ann.use_("dragon").await, "unknown_object");
    let after = ann.ask("look").await;
    assert_eq!((&after["inventory"], &after["objects"]), (&loot, &before["objects"]));
    assert_eq!(ann.walk(18.0, 5.0).await, [18.0, 5.0]);
    assert_eq!(ann.walk(22.0, 5.0).await, [22.0, 5.0]);
}

async fn players_see_and_block_each_other(world: Deployment, wire: Wire) {
    let mut ann = world.join("ann", wire).await;
    assert_eq!(ann.walk(-1.0, 10.0).await, [0.4, 10.0]);
    let mut bob = world.join("bob", wire).await;
    assert_eq!(bob.ask("look").await["positions"], json!({"ann": [0.4, 0.0, 10.0]}));

    assert_eq!(bob.walk(0.4, 10.0).await, [1.2, 10.0]);
    ann.look_until(|look| look["positions"] == json!({"bob": [1.2, 0.0, 10.0]})).await;
    assert_eq!(ann.walk(0.4, 12.0).await, [0.4, 12.0]);
    bob.look_until(|look| look["positions"]["ann"] == json!([0.4, 0.0, 12.0])).await;

    assert_eq!(ann.ask("look").await["players"], json!(["bob"]));
    bob.leave().await;
    ann.look_until(|look| look["players"] == json!([])).await;
}

#[tokio::test]
async fn a_second_login_takes_over_and_the_first_is_told() {
    let world = Deployment::start(Shape::Dev).await;
    let mut first = world.join("ann", Wire::Grpc).await;
    first.walk(7.0, 11.0).await;
    let mut second = world.join("ann", Wire::WebSocket).await;
    assert_eq!(second.ask("look").await["at"], json!([7.0, 0.0, 11.0]));
    assert_eq!(first.ask("walk 1 1").await, json!({"ok": false, "reason": "taken_over"}));
    assert_eq!(first.leave().await, Some(1));
}

#[tokio::test]
async fn a_script_goes_on_after_a_bad_line() {
    let world = Deployment::start(Shape::Dev).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(ann.ask("dance").await["reason"], "bad_command");
    assert_eq!(ann.ask("\nwait 1").await, json!({"ok": true}));
    assert_eq!(ann.ask("reset").await, json!({"ok": false, "reason": "reset_refused"}));
    assert_eq!(ann.use_("cache kick").await, "no_transition");
    assert_eq!(ann.walk(1e30, 10.0).await, [19.1, 10.0]);
    assert_eq!(ann.use_("cache").await, "out_of_reach");
}

#[tokio::test]
async fn a_walk_through_a_portal_that_leads_back_comes_to_an_end() {
    let portal = json!({"id": "loop", "at": [9, 5], "radius": 1, "to": "town", "arrive": [1, 5]});
    let folder = world_of(&json!([]), json!({"portals": [portal]}));
    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.path().to_str().unwrap())])
            .await;
    let [x, _] = world.join("ann", Wire::Grpc).await.walk(20.0, 5.0).await;
    assert!(x < 8.0, "{x}");
}
