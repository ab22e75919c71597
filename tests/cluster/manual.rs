//! The examples in the manual, played as they are written.

use serde_json::{Value, json};

use crate::harness::{Deployment, Shape, Wire, world_of};

/// The page's JSON blocks: definitions, and last the contents of a zone that places them.
fn examples(page: &str) -> Vec<Value> {
    let blocks = page.split("```json\n").skip(1).map(|it| it.split_once("```").unwrap().0);
    blocks.map(|block| serde_json::from_str(block).unwrap()).collect()
}

#[tokio::test]
async fn the_level_in_the_object_reference_can_be_finished() {
    let mut blocks = examples(include_str!("../../docs/objects.md"));
    let zone = blocks.pop().unwrap();
    let definitions = blocks.into_iter().flat_map(|it| it.as_array().cloned().unwrap_or(vec![it]));
    let folder = world_of(&definitions.collect(), zone);
    let mut world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.path().to_str().unwrap())])
            .await;
    let mut ann = world.join("ann", Wire::Grpc).await;

    assert_eq!([ann.use_("chest").await, ann.use_("left").await], ["open", "on"]);
    assert_eq!(ann.walk(12.0, 5.0).await, [9.1, 5.0]);
    assert_eq!(ann.use_("door").await, "not_interactable");
    assert_eq!(ann.use_("right").await, "on");
    world.host.kill().await;
    world.host.restart().await;
    assert_eq!(ann.walk(15.0, 5.0).await, [15.0, 5.0]);

    assert_eq!(ann.use_("raft").await, "running");
    ann.look_until(|look| look["at"] == json!([21.0, 0.0, 5.0])).await;
    ann.walk(24.0, 5.0).await;
    ann.look_until(|look| look["inventory"] == json!({"gold": 10, "medal": 1})).await;
    assert_eq!(
        world.admin(&["--json", "player", "ann"]).await.json()["flags"],
        json!(["finished"])
    );
}

#[test]
fn the_protocol_lists_every_refusal() {
    let source = include_str!("../../engine/objects/src/refusal.rs");
    let reasons: Vec<_> =
        source.split("=> \"").skip(1).flat_map(|it| it.split('"').next()).collect();
    assert!(reasons.contains(&"out_of_reach"));
    for reason in reasons {
        let row = format!("\n| `{reason}` |");
        assert!(include_str!("../../docs/protocol.md").contains(&row), "{reason} has no row");
    }
}

#[test]
fn each_test_that_the_guarantees_name_exists() {
    fn sources(path: &std::path::Path) -> String {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.map(|it| sources(&it.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap_or_default(),
        }
    }
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let code = ["engine", "store", "tests/cluster"].map(|it| sources(&root.join(it))).concat();
    let quoted = include_str!("../../docs/guarantees.md").split('`').skip(1).step_by(2);
    let names: Vec<_> = quoted.filter(|it| it.matches('_').count() > 3).collect();
    let missing = names.iter().filter(|name| !code.contains(&format!("fn {name}(")));
    assert_eq!((Vec::from_iter(missing), names.len() > 20), (vec![], true));
}
