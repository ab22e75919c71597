//! A game's own rule, in a game's own binary.

use serde_json::json;

use crate::harness::{Deployment, Shape, Wire, run, world_of, zoned};

#[tokio::test]
async fn a_custom_rule_reads_its_params_and_the_payload() {
    let definition = json!({"id": "stall", "rule": "Barter", "params": {"apple": "pie"}});
    let stall = json!({"id": "stall", "definition": "stall", "at": [6, 5], "radius": 0.5});
    let folder = world_of(&json!([definition]), json!({"objects": [stall]}));
    let path = folder.path().to_str().unwrap();
    assert!(run(&mut zoned(&["check", path])).await.stdout.contains("unknown rule \"Barter\""));

    let variables = [("ZONED_TEST_GAME", "1"), ("ZONED_WORLD", path)];
    let world = Deployment::start_with(Shape::Dev, &variables).await;
    let mut ann = world.join("ann", Wire::WebSocket).await;
    assert_eq!(ann.use_("stall order pear").await, "not_stocked");
    assert_eq!(ann.use_(&format!("stall order {}", "x".repeat(257))).await, "payload_too_large");
    assert_eq!(ann.ask("use stall order apple").await["value"], 1);
    assert_eq!(ann.inventory().await, json!({"pie": 1}));
}
