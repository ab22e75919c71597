//! Instances from their making to their release, caps, and overflow.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use zoned_client::{Intent, Vec2};

use crate::harness::{Adventurer, Fleet, Redis, dungeons, eventually};

#[tokio::test]
async fn a_party_that_races_gets_one_instance_and_finds_it_again_through_another_gateway() {
    let fleet = Fleet::start("", "ab").await;
    let names = ["ann", "bob", "cat", "dan"];
    fleet.admin(&[&["party", "set", "red"], &names[..]].concat()).await.json();
    let mut party = join_all((0..4).map(|it| fleet.connect(names[it], it % 2))).await;
    let creating = fleet.admin(&["instance", "create", "cave", "--party", "red"]);
    let (caves, created) = tokio::join!(join_all(party.iter().map(Adventurer::travel)), creating);
    let cave = created.json()["zone"].as_str().unwrap().to_owned();
    assert_eq!(caves, [&*cave; 4]);

    assert_eq!([party[0].loot("coin").await, party[1].loot("well").await], [1, 1]);
    for member in party.drain(..) {
        assert_eq!(member.travel().await, "town");
        member.leave().await;
    }
    let (ann, eve) = (fleet.connect("ann", 1).await, fleet.connect("eve", 1).await);
    assert_eq!(ann.travel().await, cave);
    assert_eq!((ann.loot("well").await, ann.replica().object("coin").is_none()), (2, true));
    assert_ne!(eve.travel().await, cave);
    assert_eq!([eve.loot("coin").await, eve.loot("well").await], [1, 1]);
}

#[tokio::test]
async fn an_empty_instance_leaves_nothing_and_its_player_returns_to_the_start() {
    let fleet = Fleet::start("instances.release_after_ms = 300", "a").await;
    let ann = fleet.connect("ann", 0).await;
    let cave = ann.travel().await;
    ann.loot("coin").await;
    ann.loot("altar").await;
    fleet.admin(&["reset", &cave]).await.json();
    fleet.admin(&["instance", "release", &cave]).await.assert_fails(1, "players are in");
    let id = cave.strip_prefix("cave:").unwrap();
    assert!(fleet.traces_of(id).await.len() > 3);

    ann.leave().await;
    fleet.until_gone(&cave).await;
    assert_eq!(fleet.traces_of(id).await, [""; 0]);
    let ann = fleet.connect("ann", 1).await;
    assert_eq!((&*ann.zone(), ann.count("gold")), ("town", 1));
    assert_ne!(ann.travel().await, cave);
}

#[tokio::test]
async fn joining_an_instance_as_it_is_released_gives_a_working_one() {
    let fleet = Fleet::start("instances.release_after_ms = 700\nplayer.speed = 40", "ab").await;
    // Each comes back a little later than the last, from well before the release to well after.
    let visitors = (0..16).map(async |number| {
        let player = fleet.connect(&format!("visitor {number}"), number % 2).await;
        let first = player.travel().await;
        player.loot("well").await;
        player.travel().await;
        if number == 15 {
            fleet.until_gone(&first).await;
        }
        tokio::time::sleep(Duration::from_millis(number as u64 * 70)).await;
        let is_same = player.travel().await == first;
        assert_eq!(player.loot("well").await, if is_same { 2 } else { 1 });
        is_same
    });
    assert!(join_all(visitors).await.contains(&false));
}

#[tokio::test]
async fn instances_are_capped_for_a_party_and_for_a_node() {
    let settings = "[instances]\nmax_per_party = 1\ntemplates.pit = 'cave'";
    let mut fleet = Fleet::new(dungeons(settings, &Value::Null), Redis::start().await);
    fleet.set("ZONED_MAX_INSTANCES", 2).launch("a", 1).await;
    let create = async |args: &[&str]| fleet.admin(&[&["instance", "create"], args].concat()).await;
    let pit = create(&["pit", "--player", "ann"]).await.json();
    create(&["cave", "--player", "ann"]).await.assert_fails(1, "instances.max_per_party");
    create(&["cave"]).await.json();
    create(&["cave"]).await.assert_fails(1, "--max-instances");
    create(&["caev"]).await.assert_fails(1, "did you mean \"cave\"?");

    for (name, reason) in [("ann", "too_many_instances"), ("bob", "no_capacity")] {
        let player = fleet.connect(name, 0).await;
        player.steer(Intent::Target(Vec2::new(5.0, 9.0)));
        assert_eq!(player.hear("zoned.").await, format!("zoned.portal_refused {reason}"));
        assert_eq!((player.loot("mine").await, &*player.zone()), (1, "town"));
        player.leave().await;
    }
    fleet.admin(&["instance", "release", pit["zone"].as_str().unwrap()]).await.json();
    assert!(fleet.connect("cat", 0).await.travel().await.starts_with("cave:"));
}

#[tokio::test]
async fn game_code_sends_strangers_to_one_instance_by_a_key() {
    let fleet = Fleet::start("", "ab").await;
    let mut zones = Vec::new();
    for (gateway, name) in ["ann", "bob"].into_iter().enumerate() {
        let player = fleet.connect(name, gateway).await;
        player.loot("ferry").await;
        zones.push(eventually(async || player.zone(), |zone| zone != "town").await);
    }
    let created = fleet.admin(&["instance", "create", "cave", "--key", "match"]).await.json();
    assert_eq!(json!(zones), json!([created["zone"], created["zone"]]));
}

#[tokio::test]
async fn an_unloaded_zone_forgets_nothing() {
    let fleet = Fleet::start("zones.unload_after_ms = 200", "a").await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("well").await;
    ann.loot("altar").await;
    ann.leave().await;
    fleet.until_gone("town").await;

    let ann = fleet.connect("ann", 1).await;
    assert_eq!([ann.loot("well").await, ann.loot("altar").await], [2, 2]);
    assert_eq!(ann.hear("prayers").await, "prayers: 2 here, 2 own");
}

#[tokio::test]
async fn a_full_zone_refuses_and_one_that_overflows_keeps_a_party_together() {
    let town = json!({"max_players": 3, "overflow": true});
    let mut fleet = Fleet::new(dungeons("", &town), Redis::start().await);
    fleet.launch("ab", 2).await;
    fleet.admin(&["party", "set", "red", "cat", "dan"]).await.json();
    let mut players = Vec::new();
    for (number, name) in ["ann", "bob", "cat", "dan", "eve"].into_iter().enumerate() {
        players.push(fleet.connect(name, number % 2).await);
    }
    let zones: Vec<_> = players.iter().map(Adventurer::zone).collect();
    assert!(zones[2].starts_with("town:"), "{zones:?}");
    assert_eq!(zones, ["town", "town", &zones[2], &zones[2], "town"]);

    let (ann, cat) = (&players[0], &players[2]);
    ann.steer(Intent::Target(Vec2::new(5.0, 1.0)));
    eventually(async || ann.zone(), |zone| zone == "hut").await;
    cat.steer(Intent::Target(Vec2::new(5.0, 1.0)));
    assert_eq!(cat.hear("zoned.").await, "zoned.portal_refused zone_full");
    assert_eq!((cat.loot("mine").await, cat.zone()), (1, zones[2].clone()));

    // Ann logs out in the hut, and finds it taken.
    players.remove(0).leave().await;
    eventually(async || fleet.traces_of("reservations:hut").await, Vec::is_empty).await;
    players[0].steer(Intent::Target(Vec2::new(5.0, 1.0)));
    eventually(async || players[0].zone(), |zone| zone == "hut").await;
    assert_eq!(fleet.connect("ann", 0).await.zone(), "town");
}
