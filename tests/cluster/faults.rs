//! Crashes, stalls and a Redis that goes away.

use serde_json::json;
use zoned_client::{Client, Credential, Intent, Vec2};

use crate::harness::{
    Deployment, Fault, Player, Server, Shape, Wire, eventually, free_address, patiently,
};

/// A cluster in which ann has hit the crate once. Hitting is not idempotent, so a commit that ran
/// twice would show.
async fn ann_at_the_crate() -> (Deployment, Player) {
    let world = Deployment::start(Shape::Cluster).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    ann.walk(14.0, 9.5).await;
    assert_eq!(ann.ask("use crate").await["value"], 2);
    (world, ann)
}

async fn assert_two_more_hits_pay_once(ann: &mut Player) {
    assert_eq!(
        ann.answer().await,
        json!({"ok": true, "state": "intact", "value": 1, "revision": 2})
    );
    assert_eq!(ann.use_("crate").await, "destroyed");
    assert_eq!(ann.inventory().await, json!({"plank": 1}));
}

async fn until_position_is_saved(world: &mut Deployment, at: &str) {
    let redis = &world.cluster().redis;
    let listings = ["HVALS", "zoned:smoke:{0}:listings:town"];
    let saved = async || redis.query::<Vec<String>>(&listings).await.unwrap();
    eventually(saved, |listings| listings.iter().any(|it| it.contains(at))).await;
}

#[tokio::test]
async fn a_commit_in_doubt_is_settled_by_sending_it_again() {
    for fault in [Fault::LoseCommit, Fault::LoseAnswer] {
        let (mut world, mut ann) = ann_at_the_crate().await;
        let proxy = &world.cluster().proxy;
        proxy.set(fault);
        ann.tell("use crate").await;
        proxy.until_cut().await;
        proxy.set(Fault::None);
        assert_two_more_hits_pay_once(&mut ann).await;
    }
}

#[tokio::test]
async fn a_node_killed_around_a_commit_runs_it_once() {
    for fault in [Fault::LoseCommit, Fault::LoseAnswer] {
        let (mut world, mut ann) = ann_at_the_crate().await;
        until_position_is_saved(&mut world, "[14.0,0.0,9.5]").await;
        world.cluster().proxy.set(fault);
        ann.tell("use crate").await;
        world.cluster().proxy.until_cut().await;
        world.host.kill().await;
        world.cluster().proxy.set(Fault::None);
        world.host.restart().await;
        assert_two_more_hits_pay_once(&mut ann).await;
    }
}

#[tokio::test]
async fn a_node_killed_before_during_or_after_a_chests_commit_grants_once() {
    for fault in [Fault::Cut, Fault::LoseCommit, Fault::LoseAnswer, Fault::None] {
        let mut world = Deployment::start(Shape::Cluster).await;
        let mut ann = world.join("ann", Wire::Grpc).await;
        world.cluster().proxy.set(fault);
        match fault {
            Fault::Cut => world.host.kill().await,
            Fault::None => assert_eq!(ann.use_("cache").await, "open"),
            _ => {}
        }
        ann.tell("use cache").await;
        if fault != Fault::None {
            world.cluster().proxy.until_cut().await;
        }
        world.host.kill().await;
        world.cluster().proxy.set(Fault::None);
        world.host.restart().await;
        assert_eq!(ann.answer().await["ok"], fault != Fault::None, "{fault:?}");
        assert_eq!(ann.use_("cache").await, "not_interactable");
        assert_eq!(ann.inventory().await, json!({"gold": 10, "brass_key": 1}));
    }
}

#[tokio::test]
async fn a_key_spent_on_a_door_stays_spent_and_the_door_open() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    ann.use_("cache").await;
    ann.walk(18.0, 15.0).await;
    assert_eq!(ann.use_("vault_door").await, "open");
    world.host.kill().await;
    ann.leave().await;
    world.host.restart().await;

    let mut ann = world.join("ann", Wire::WebSocket).await;
    ann.walk(18.0, 15.0).await;
    assert_eq!(ann.walk(22.0, 15.0).await, [22.0, 15.0]);
    assert_eq!(ann.inventory().await, json!({"gold": 10}));
}

#[tokio::test]
async fn a_node_that_cannot_be_reached_does_not_keep_a_zone_from_starting() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let mut hidden = world.node("0");
    hidden.args(["--advertise", &free_address()]);
    let _hidden = Server::start(hidden).await;
    let _ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(world.zones().await[0]["node"], "a");
}

#[tokio::test]
async fn a_player_whose_zone_has_gone_stands_still() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let ann = world.connect("ann").await;
    ann.steer(Intent::Direction(Vec2::new(0.1, 0.0)));
    eventually(async || ann.position().x, |x| *x > 5.05).await;
    world.host.kill().await;
    eventually(async || ann.is_paused(), |is_paused| *is_paused).await;
    assert!(!ann.replica().avatar().unwrap().segment.is_at_rest(), "the last news is of a walk");

    // A correction that is being smoothed is over after 100 ms.
    let paused_ms = ann.now_ms();
    let positions_after = async |ms: u64| {
        eventually(async || ann.now_ms(), |now_ms| *now_ms >= paused_ms + ms).await;
        [ann.position(), ann.predicted_position()]
    };
    let before = positions_after(150).await;
    let elapsed_ms = ann.now_ms() - paused_ms;
    assert_eq!(positions_after(elapsed_ms + 250).await, before);
    assert!(ann.position().x < 10.0);
}

#[tokio::test]
async fn a_gateway_killed_around_a_commit_runs_it_once() {
    let (mut world, mut ann) = ann_at_the_crate().await;
    let cluster = world.cluster();
    cluster.proxy.set(Fault::LoseAnswer);
    ann.tell("use crate").await;
    cluster.proxy.until_cut().await;
    cluster.gateway.kill().await;
    cluster.proxy.set(Fault::None);
    cluster.gateway.restart().await;
    assert_two_more_hits_pay_once(&mut ann).await;
}

#[tokio::test]
async fn while_redis_is_away_players_move_and_nothing_is_granted() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let mut ann = world.join("ann", Wire::WebSocket).await;
    let cluster = world.cluster();
    cluster.proxy.set(Fault::Cut);
    cluster.proxy.until_cut().await;
    assert_eq!(ann.walk(5.5, 9.5).await, [5.5, 9.5]);
    assert_eq!(ann.use_("cache").await, "store_unavailable");
    assert_eq!(ann.inventory().await, json!({}));

    cluster.redis.query::<()>(&["SCRIPT", "FLUSH"]).await.unwrap();
    cluster.proxy.set(Fault::None);
    assert_eq!(ann.use_("cache").await, "open");
}

#[tokio::test]
async fn another_node_takes_over_from_a_frozen_one_whose_writes_are_then_refused() {
    let (mut world, mut ann) = ann_at_the_crate().await;
    until_position_is_saved(&mut world, "[14.0,0.0,9.5]").await;
    let _b = Server::start(world.node("b")).await;
    world.host.signal("STOP").await;
    ann.tell("use crate").await;
    let owned_by_b = json!([{"zone": "town", "node": "b", "epoch": 2, "players": 1}]);
    eventually(async || world.zones().await, |zones| *zones == owned_by_b).await;

    world.host.signal("CONT").await;
    assert_two_more_hits_pay_once(&mut ann).await;
    assert_eq!(world.zones().await, owned_by_b);
}

#[tokio::test]
async fn a_node_that_is_told_to_stop_hands_its_players_on_without_a_rewind() {
    let mut world = Deployment::start_with(Shape::Cluster, &[("ZONED_LEASE_MS", "600000")]).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    let _b = Server::start(world.node("b")).await;
    ann.walk(8.0, 12.0).await;
    world.host.signal("TERM").await;
    assert_eq!(world.host.exit_status().await, Some(0));
    assert_eq!(ann.use_("dragon").await, "unknown_object");
    assert_eq!(ann.ask("look").await["at"], json!([8.0, 0.0, 12.0]));
    assert_eq!(world.zones().await[0]["node"], "b");
}

#[tokio::test]
async fn a_panic_in_game_code_costs_its_zone_one_restart() {
    let world = Deployment::start_with(Shape::Dev, &[("ZONED_TEST_GAME", "1")]).await;
    let ann = world.connect("ann").await;
    ann.interact("cache", None).await.unwrap();
    assert_eq!(ann.next_event().await.unwrap().id, "cache.opened");
    let mut bob = world.join("bob", Wire::Grpc).await;
    bob.walk(15.0, 12.0).await;

    let _saboteur = world.join("saboteur", Wire::Grpc).await;
    patiently("a reset frame", ann.wait_until(|replica| replica.resets() > 1)).await.unwrap();
    assert_eq!(ann.replica().inventory()["gold"], 10);
    assert_eq!(ann.interact("cache", None).await.unwrap_err().reason(), "not_interactable");
}

#[tokio::test]
async fn a_character_from_a_later_version_is_refused_and_left_alone() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let (key, value) = ("zoned:smoke:{0}:character:ann", r#"{"v":2,"bag":[]}"#);
    world.join("ann", Wire::Grpc).await.use_("cache").await;
    world.cluster().redis.query::<()>(&["HSET", key, "value", value]).await.unwrap();
    let credential = Credential::Token(Deployment::token("ann").await);
    let error =
        Client::connect(&Wire::Grpc.url(&world.players_address), credential).await.err().unwrap();
    assert!(error.to_string().starts_with("the stored character has version 2"), "{error}");
    assert_eq!(
        world.cluster().redis.query::<String>(&["HGET", key, "value"]).await.unwrap(),
        value
    );
}
