//! Instances, parties and the records that they share.

use futures_util::future::join_all;
use serde_json::json;
use zoned_client::{Client, Intent, Vec2};

use crate::harness::{
    Adventurer, Deployment, Fleet, Player, Redis, Server, Shape, Wire, eventually, patiently,
};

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
        json!({"zone": crypt, "inventory": {"gold": 1}, "items": [], "party": "red"})
    );
    world.admin(&["player", "zed"]).await.assert_fails(1, "no player \"zed\" has ever joined");
}

async fn hopping_opens_a_party_chest_once(shape: Shape) {
    let world = Deployment::start(shape).await;
    // Cat stays behind, since a party without members is deleted.
    set_party(&world, "red", &["ann", "bob", "cat"]).await;
    let (mut ann, mut bob) =
        (world.join("ann", Wire::Grpc).await, world.join("bob", Wire::Grpc).await);
    let crypt = descend(&mut ann).await;
    ann.walk(6.0, 5.5).await;
    descend(&mut bob).await;
    assert_eq!(ann.use_("hoard").await, "open");
    bob.look_until(|look| look["objects"]["hoard"]["state"] == "open").await;

    // Leaving the party takes them out of its instance. Back as guests, they may stay in any party.
    set_party(&world, "blue", &["ann", "bob"]).await;
    for (name, player) in [("ann", &mut ann), ("bob", &mut bob)] {
        player.look_until(|look| look["zone"] == "town").await;
        world.admin(&["--json", "teleport", name, &crypt, "6", "5.5"]).await.json();
        player.look_until(|look| look["objects"]["hoard"]["state"] == "closed").await;
        assert_eq!(player.use_("hoard").await, "already_claimed");
    }
    set_party(&world, "blue", &[]).await;
    assert_eq!(bob.use_("hoard").await, "already_claimed");

    set_party(&world, "red", &["bob", "cat"]).await;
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

#[tokio::test]
async fn a_player_who_leaves_a_party_leaves_its_instance_and_its_loot() {
    let fleet = Fleet::start("", "ab").await;
    let party = async |args: &[&str]| fleet.admin(&[&["party"], args].concat()).await;
    party(&["add", "red", "ann", "bob", "cat"]).await.json();
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = ann.travel().await;
    assert_eq!(bob.travel().await, cave);
    fleet.connect("cat", 0).await.leave().await;
    eventually(async || fleet.admin(&["players", "town"]).await.json(), |it| *it == json!([]))
        .await;
    assert_eq!(fleet.admin(&["teleport", "cat", "cave"]).await.json()["zone"], cave);

    assert_eq!(party(&["remove", "red", "bob", "cat"]).await.json()["members"], json!(["ann"]));
    // The request names the cave, unless the client has heard that it is out already.
    let grab = bob.interact("coin", None);
    let (_, town) = tokio::join!(grab, eventually(async || bob.zone(), |it| *it != cave));
    let cat = fleet.connect("cat", 0).await;
    eventually(async || cat.zone(), |it| it == "town").await;
    assert_eq!((&*town, ann.loot("coin").await, ann.zone()), ("town", 1, cave));
}

#[tokio::test]
async fn invitations_that_are_accepted_at_once_all_count() {
    let fleet = Fleet::start("", "a").await;
    let party = async |args: &[&str]| fleet.admin(&[&["party"], args].concat()).await;
    party(&["invite", "red", "bob"]).await.assert_fails(1, "the party has no members");
    party(&["add", "red", "ann"]).await.json();
    party(&["accept", "red", "bob"]).await.assert_fails(1, "no invitation");
    let guests = ["bob", "cat", "dan"];
    join_all(guests.map(async |it| party(&["invite", "red", it]).await.json())).await;
    join_all(guests.map(async |it| party(&["accept", "red", it]).await.json())).await;
    let left = party(&["remove", "red", "ann"]).await.json();
    assert_eq!(left, json!({"party": "red", "members": guests}));
}

#[tokio::test]
async fn game_code_invites_a_player_in_another_zone() {
    let fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = bob.travel().await;
    ann.say("invite", "bob").await;
    assert_eq!(ann.read("party").await, "ann");
    assert_eq!(bob.read("invited").await, "to ann, holding ann");
    bob.say("accept", "ann").await;
    assert_eq!([ann.read("party").await, bob.read("party").await], ["ann bob"; 2]);
    assert_eq!((bob.loot("coin").await, bob.zone()), (1, cave));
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
    let lease = async || {
        redis.query::<String>(&["HGET", "zoned:smoke:{0}:live:leases", "a"]).await.unwrap()
    };
    eventually(lease, |lease| !lease.contains(r#""load":0,"#)).await;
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
