//! What an operator sees of nodes, zones and objects, and does to them.

use serde_json::{Value, json};

use crate::harness::{Adventurer, Deployment, Fleet, Shape, Wire, eventually, world_of};

#[tokio::test]
async fn a_zone_is_inspected_and_moved_to_the_node_that_is_named() {
    let fleet = Fleet::start("", "abc").await;
    let ann = fleet.connect("ann", 1).await;
    ann.loot("mine").await;
    for (index, node) in ["c", "a", "b", "b"].into_iter().enumerate() {
        let moved = fleet.owner("town").await != node;
        assert_eq!(
            fleet.admin(&["move", "town", node]).await.json(),
            json!({"zone": "town", "node": node, "moved": moved})
        );
        assert_eq!(
            (fleet.owner("town").await, ann.loot("mine").await),
            (node.into(), index as u64 + 2)
        );
    }
    fleet.admin(&["drain", "c"]).await.json();
    fleet.admin(&["move", "town", "c"]).await.assert_fails(1, "is drained or stopping");

    let nodes = fleet.admin(&["nodes"]).await.json();
    let told = |it: &Value| json!([it["node"], it["standing"], it["zones"], it["players"]]);
    assert_eq!(
        Vec::from_iter(nodes.as_array().unwrap().iter().map(told)),
        [json!(["a", "open", 0, 0]), json!(["b", "open", 1, 1]), json!(["c", "drained", 0, 0])]
    );
    let hosted = fleet.admin(&["node", "b"]).await.json()["hosting"][0].take();
    let [mean, max] = ["tick_mean_ms", "tick_max_ms"].map(|it| hosted[it].as_f64().unwrap());
    assert!(hosted["zone"] == "town" && 0.0 < mean && mean <= max, "{hosted}");
    let town = fleet.admin(&["zone", "town"]).await.json();
    assert_eq!(
        town["players"],
        json!([{"player": "ann", "zone": "town", "at": [5.0, 0.0, 5.0], "connected": true}])
    );

    let map = fleet.admin(&["map", "town"]).await.json();
    assert_eq!(map["max"], json!([30.0, 0.0, 10.0]));
    let points = [1.0, 0.5, 9.0, 0.5, 9.0, 1.5, 1.0, 1.5];
    let alley = json!({"kind": "portal", "id": "alley", "radius": null, "points": points});
    assert_eq!(
        [&map["shapes"][0], &map["shapes"][3]],
        [&alley, &json!({"kind": "object", "id": "altar", "radius": 0.5, "points": [20.0, 5.0]})]
    );
}

#[tokio::test]
async fn objects_take_verbs_values_and_stamps_once_for_each_id() {
    let gold = json!([{"item_id": "gold", "quantity": 1}]);
    let definitions = json!([
        {"id": "coin", "rule": "claim_once", "scope": "per_player", "grants": gold},
        {"id": "rock", "rule": "durability", "initial_value": 3},
        {"id": "tide", "rule": "clock_epoch"},
    ]);
    let placed = |id| json!({"id": id, "definition": id, "at": [25, 5], "radius": 0.5});
    let folder = world_of(&definitions, json!({"objects": (["coin", "rock", "tide"].map(placed))}));
    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.path().to_str().unwrap())])
            .await;
    let admin = async |args: &[&str]| world.admin(&[&["--json"], args].concat()).await;
    assert_eq!(admin(&["objects", "town"]).await.json()[1]["value"], 3);
    assert_eq!(world.zones().await, json!([]));

    let mut ann = world.join("ann", Wire::Grpc).await;
    for _ in 0..2 {
        let used =
            admin(&["use", "town", "coin", "--player", "ann", "--request-id", "7"]).await.json();
        assert_eq!(used, json!({"state": "claimed", "value": 0, "revision": 1}));
        let set = admin(&["set", "town", "rock", "0", "--request-id", "7"]).await.json();
        assert_eq!(set, json!({"state": "destroyed", "value": 0, "revision": 1}));
    }
    admin(&["use", "town", "coin", "--player", "ann"])
        .await
        .assert_fails(1, "refused: no_transition");
    assert_eq!(admin(&["stamp", "town", "tide", "86400000"]).await.json()["state"], "running");
    let look = ann.look_until(|look| look["objects"]["tide"]["state"] == "running").await;
    assert_eq!(
        [&look["inventory"], &look["objects"]["rock"]["state"]],
        [&json!({"gold": 1}), &json!("destroyed")]
    );

    ann.leave().await;
    assert_eq!(
        admin(&["object", "town", "coin", "--player", "ann"]).await.json()["state"],
        "claimed"
    );
    assert_eq!(admin(&["object", "town", "coin"]).await.json()["state"], "available");
    assert!(
        world.admin(&["object", "town", "tide"]).await.stdout.ends_with("1970-01-02T00:00:00Z\n")
    );
}

#[tokio::test]
async fn a_zone_and_a_player_switch_world_state() {
    let fleet = Fleet::start("world_states = ['day', 'night']", "a").await;
    let (ann, _bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let sees_bob = async |expected: bool| {
        eventually(async || ann.position_of("bob").is_some(), |it| *it == expected).await
    };
    sees_bob(true).await;

    fleet.admin(&["shift", "ann", "night"]).await.json();
    sees_bob(false).await;
    fleet.admin(&["switch", "town", "night"]).await.json();
    sees_bob(true).await;
    assert_eq!(fleet.admin(&["zone", "town"]).await.json()["world_state"], "night");

    ann.leave().await;
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["world_states"], json!(["night"]));
    fleet.admin(&["shift", "ann"]).await.json();
    assert_eq!(
        fleet.admin(&["player", "ann"]).await.json(),
        json!({"zone": "town", "inventory": {}, "items": [], "saved": 0})
    );
}
