//! Instances, parties and the records that they share.

use futures_util::future::join_all;
use serde_json::json;
use zoned_client::{Client, Intent, Vec2};

use crate::harness::{Deployment, Player, Server, Shape, Wire, eventually, patiently};

/// Takes the stairs, and returns the instance that they lead to.
async fn descend(player: &mut Player) -> String {
    let zone = player.ask("walk 5 17").await["zone"].as_str().unwrap().to_owned();
    assert!(zone.starts_with("crypt:"), "{zone}");
    zone
}

async fn climb(player: &mut Player) {
    let out = player.ask("walk 5 11").await;
    assert_eq!(out, json!({"ok": true, "zone": "town", "at": [5.0, 0.0, 13.0]}));
}

async fn set_party(world: &Deployment, party: &str, members: &[&str]) {
    let set = world.admin(&[&["--json", "party", "set", party], members].concat()).await;
    assert_eq!(set.json(), json!({"party": party, "members": members}));
}

#[tokio::test]
async fn each_party_has_its_own_instance_and_finds_it_again() {
    let world = Deployment::start(Shape::Dev).await;
    set_party(&world, "red", &["ann", "bob"]).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    let crypt = descend(&mut ann).await;
    ann.walk(10.0, 6.0).await;
    assert_eq!(ann.use_("coin").await, "claimed");

    let mut bob = world.join("bob", Wire::WebSocket).await;
    assert_eq!(descend(&mut bob).await, crypt);
    let look = bob.ask("look").await;
    assert_eq!((&look["players"], &look["objects"]["coin"]), (&json!(["ann"]), &json!(null)));

    let mut cat = world.join("cat", Wire::Grpc).await;
    assert_ne!(descend(&mut cat).await, crypt);
    assert_eq!(cat.ask("look").await["objects"]["coin"]["state"], "available");

    climb(&mut bob).await;
    assert_eq!(descend(&mut bob).await, crypt);
    assert_eq!(
        world.admin(&["--json", "player", "ann"]).await.json(),
        json!({"zone": crypt, "inventory": {"gold": 1}, "party": "red"})
    );
    world.admin(&["player", "zed"]).await.assert_fails(1, "no player \"zed\" has ever joined");
}

async fn hopping_opens_a_party_chest_once(shape: Shape) {
    let world = Deployment::start(shape).await;
    set_party(&world, "red", &["ann", "bob"]).await;
    let (mut ann, mut bob) =
        (world.join("ann", Wire::Grpc).await, world.join("bob", Wire::Grpc).await);
    let crypt = descend(&mut ann).await;
    ann.walk(6.0, 5.5).await;
    descend(&mut bob).await;
    assert_eq!(ann.use_("hoard").await, "open");
    bob.look_until(|look| look["objects"]["hoard"]["state"] == "open").await;

    set_party(&world, "blue", &["ann", "bob"]).await;
    for player in [&mut ann, &mut bob] {
        player.look_until(|look| look["objects"]["hoard"]["state"] == "closed").await;
        assert_eq!(player.use_("hoard").await, "already_claimed");
    }
    set_party(&world, "blue", &[]).await;
    assert_eq!(bob.use_("hoard").await, "already_claimed");

    set_party(&world, "red", &["bob"]).await;
    bob.look_until(|look| look["objects"]["hoard"]["state"] == "open").await;
    let reset = world.admin(&["--json", "reset", &crypt, "--scope", "per_party"]).await;
    assert_eq!(reset.json(), json!({"reset": 1}));
    assert_eq!(ann.use_("hoard").await, "open");
    assert_eq!((ann.inventory().await, bob.inventory().await), (json!({"ruby": 2}), json!({})));
}

#[tokio::test]
async fn on_dev_hopping_between_parties_opens_a_chest_once() {
    hopping_opens_a_party_chest_once(Shape::Dev).await;
}

#[tokio::test]
async fn on_a_cluster_hopping_between_parties_opens_a_chest_once() {
    hopping_opens_a_party_chest_once(Shape::Cluster).await;
}

/// A lone player beside the relic, in an instance of their own.
async fn at_the_relic(world: &Deployment, number: usize) -> Client {
    let client = world.connect(&format!("racer {number}")).await;
    client.steer(Intent::Target(Vec2::new(5.0, 17.0)));
    patiently("the stairs", client.wait_until(|it| it.zone().name != "town")).await.unwrap();
    client.steer(Intent::Target(Vec2::new(8.0, 6.0)));
    eventually(async || client.position().x, |x| *x > 7.5).await;
    client
}

#[tokio::test]
async fn of_fifty_players_in_fifty_instances_on_two_nodes_one_gets_the_relic() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let mut racers = join_all((0..25).map(|number| at_the_relic(&world, number))).await;
    let redis = &world.cluster().redis;
    let lease = async || redis.query::<String>(&["HGET", "zoned:smoke:nodes", "a"]).await.unwrap();
    eventually(lease, |lease| lease.split(' ').nth(2) != Some("0")).await;
    let _b = Server::start(world.node("b")).await;
    racers.extend(join_all((25..51).map(|number| at_the_relic(&world, number))).await);
    let zones = world.zones().await;
    let on = |node| zones.as_array().unwrap().iter().filter(|it| it["node"] == node).count();
    assert!(on("a") + on("b") == 52 && on("b") > 0, "{zones}");

    let onlooker = racers.pop().unwrap();
    let claims = join_all(racers.iter().map(|racer| racer.interact("relic", None))).await;
    let (won, lost): (Vec<_>, Vec<_>) = claims.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    assert!(lost.into_iter().all(|it| it.unwrap_err().reason() == "not_interactable"));
    let holders = racers.iter().filter(|it| it.replica().inventory().contains_key("relic"));
    assert_eq!(holders.count(), 1);
    patiently("the news", onlooker.wait_until(|it| it.object("relic").is_none())).await.unwrap();
}
