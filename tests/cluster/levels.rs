//! The 3D level of `zoned init --3d`, on real processes.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use zoned_client::{Client, Intent, Replica, Vec2, Vec3};

use crate::harness::{Adventurer, Fleet, Player, Redis, eventually, patiently, run, zoned};

/// Up the stairs, to the west end of the bridge.
const STAIRS: [Vec3; 2] = [Vec3::new(5.5, 0.0, 18.0), Vec3::new(5.5, 3.0, 8.0)];
const ON_THE_BRIDGE: Vec3 = Vec3::new(11.0, 3.0, 8.0);
const UNDER_THE_BRIDGE: Vec3 = Vec3::new(11.0, 0.0, 8.0);

/// A pawn that climbs from the lawn to the bridge, and stays there.
const CLIMBER: &str = "
[contact.profiles.climber]
radius = 0.4
debris = true

[[import.zones.keep.spawners]]
id = 'climber'
kind = 'climber'
at = [5.5, 0, 18]
route = [[15, 3, 8]]
";

/// A new world with `settings` at the end of its `world.toml`. Nothing runs yet.
async fn keep(settings: &str) -> Fleet {
    let world = tempfile::tempdir().unwrap();
    assert_eq!(run(zoned(&["init", ".", "--3d"]).current_dir(&world)).await.status, Some(0));
    let file = world.path().join("world.toml");
    fs::write(&file, fs::read_to_string(&file).unwrap() + settings).unwrap();
    let mut fleet = Fleet::new(world, Redis::start().await);
    fleet.without_game();
    fleet
}

fn level_file(fleet: &Fleet) -> PathBuf {
    PathBuf::from(&fleet.variables["ZONED_WORLD"]).join("zones/keep.gltf")
}

/// Where the server last had the avatar, without extrapolation.
fn avatar(replica: &Replica) -> Vec3 {
    replica.avatar().unwrap().segment.origin.as_vec3()
}

fn climber(replica: &Replica) -> Option<Vec3> {
    let mut entities = replica.entities().map(|(_, it)| it);
    let kind = zoned_client::Value::Text("climber".into());
    entities.find(|it| it.field("kind") == Some(&kind)).map(|it| it.segment().origin.as_vec3())
}

fn is_near(a: Vec3, b: Vec3) -> bool {
    a.distance(b) < 0.05
}

async fn follow(client: &Client, points: &[Vec3]) {
    for &point in points {
        client.steer(Intent::Target(Vec2::new(point.x, point.z)));
        eventually(async || avatar(&client.replica()), |it| is_near(*it, point)).await;
    }
}

async fn until_reset(client: &Client, resets: u64) {
    patiently("a reset frame", client.wait_until(|it| it.resets() >= resets)).await.unwrap();
}

#[tokio::test]
async fn a_player_climbs_the_stairs_opens_the_door_and_loots_while_bots_roam() {
    let mut fleet = keep("").await;
    let check = run(&mut zoned(&["check", &fleet.variables["ZONED_WORLD"]])).await;
    assert_eq!(check.stdout, "ok: 1 zone, 4 objects, 0 warnings\n");
    fleet.launch("a", 1).await;
    let mut ann = Player::start(zoned(&["play", "--url", &fleet.url(0), "--name", "ann"])).await;

    ann.follow(&[[5.5, 18.0], [5.5, 8.0], [22.0, 8.0]]).await;
    let seen = ann.look_until(|it| it["inventory"] == json!({"gold": 1})).await;
    assert!((seen["at"][1].as_f64().unwrap() - 3.0).abs() < 0.01, "{seen}");
    assert_eq!(seen["objects"]["coin_low"]["state"], "available");
    let [_, z] = ann.walk(22.0, 3.5).await;
    assert!(z > 5.7, "the shut door let the player through to {z}");
    assert_eq!([ann.use_("chest").await, ann.use_("door").await], ["out_of_reach", "open"]);
    ann.follow(&[[22.0, 3.5]]).await;
    assert_eq!(ann.use_("chest").await, "open");
    assert_eq!(ann.inventory().await, json!({"gold": 11}));

    let bots = ["bots", "--url", &fleet.url(0), "--count", "3", "--seconds", "2", "--json"];
    let report = run(&mut zoned(&bots)).await.json();
    assert_eq!([&report["joined"], &report["errors"]], [&json!(3), &json!({})]);
}

#[tokio::test]
async fn those_on_and_under_the_bridge_stay_there_through_a_handover_and_a_failover() {
    let mut fleet = keep(CLIMBER).await;
    fleet.launch("a", 1).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    follow(&bob, &[UNDER_THE_BRIDGE]).await;
    follow(&ann, &STAIRS).await;
    follow(&ann, &[ON_THE_BRIDGE]).await;
    let has_climbed =
        |at: &Option<Vec3>| at.is_some_and(|it| is_near(it, ON_THE_BRIDGE.with_x(15.0)));
    eventually(async || climber(&ann.replica()), has_climbed).await;
    let assert_players_stayed = async |resets| {
        for (client, place) in [(&ann, ON_THE_BRIDGE), (&bob, UNDER_THE_BRIDGE)] {
            until_reset(client, resets).await;
            let at = avatar(&client.replica());
            assert!(is_near(at, place), "{at} is not {place}");
        }
    };

    // A handover also stores a checkpoint, which the failover then starts from.
    fleet.launch("b", 0).await;
    fleet.swap_node("keep").await;
    assert_players_stayed(2).await;
    let at = eventually(async || climber(&ann.replica()), Option::is_some).await;
    assert!(has_climbed(&at), "the pawn is at {at:?}");

    fleet.server("b").kill().await;
    assert_players_stayed(3).await;
    // A crash replaces a spawner's pawn that saves nothing, so this one climbs again.
    eventually(async || climber(&ann.replica()), has_climbed).await;
    follow(&ann, &[STAIRS[1], STAIRS[0]]).await;
}

#[tokio::test]
async fn a_reload_of_the_level_leaves_nobody_in_the_air_or_in_a_wall() {
    let mut fleet = keep("").await;
    fleet.launch("a", 1).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    follow(&bob, &[Vec3::new(10.0, 0.0, 20.0)]).await;
    follow(&ann, &STAIRS).await;
    follow(&ann, &[ON_THE_BRIDGE.with_x(13.0)]).await;

    // The bridge sinks into the ground, and a crate becomes a pillar where Bob stands.
    let file = level_file(&fleet);
    let mut level: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    for node in level["nodes"].as_array_mut().unwrap() {
        match node["name"].as_str().unwrap() {
            "Bridge" | "NorthRail" | "SouthRail" => node["translation"][1] = json!(-1.5),
            "HighCrate" => {
                node["translation"] = json!([10, 0, 20]);
                node["scale"] = json!([2, 6, 2]);
            }
            _ => {}
        }
    }
    fs::write(&file, level.to_string()).unwrap();
    assert_eq!(fleet.admin(&["reload"]).await.json()["zones"], 1);

    until_reset(&ann, 2).await;
    eventually(async || avatar(&ann.replica()), |it| it.y.abs() < 0.05).await;
    until_reset(&bob, 2).await;
    let is_clear = |it: &Vec3| (it.x - 10.0).abs().max((it.z - 20.0).abs()) > 1.2;
    let at = eventually(async || avatar(&bob.replica()), is_clear).await;
    assert!(at.y.abs() < 0.05, "{at}");
    follow(&ann, &[Vec3::new(13.0, 0.0, 12.0)]).await;
}

#[tokio::test]
async fn a_recording_of_steers_reports_and_pawns_replays_exactly() {
    let (mut fleet, folder) = (keep("").await, tempfile::tempdir().unwrap());
    fleet.launch("a", 1).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    let file = folder.path().join("keep.rec").display().to_string();
    let recording = async { fleet.admin(&["record", "keep", &file, "--seconds", "50"]).await };
    let playing = async {
        until_reset(&ann, 2).await;
        until_reset(&bob, 2).await;
        let start = avatar(&bob.replica());
        for position in [start + Vec3::X * 0.5, start + Vec3::Y * 5.0] {
            let number = bob.steer(Intent::Report { position, yaw: None });
            patiently("a report", bob.wait_until(|it| it.steered() == number)).await.unwrap();
        }
        follow(&ann, &STAIRS).await;
        follow(&ann, &[ON_THE_BRIDGE.with_x(13.0)]).await;
        eventually(async || ann.count("gold"), |gold| *gold == 1).await;
        // This ends the recording.
        fleet.reload().await;
    };
    tokio::join!(recording, playing);
    let replayed = run(&mut zoned(&["replay", &file, "--json"])).await.json();
    assert_eq!(replayed["ok"], true, "{replayed}");
    assert!(replayed["ticks"].as_u64() > Some(60), "{replayed}");
}

#[tokio::test]
async fn a_level_is_baked_once_for_all_its_instances_and_nodes() {
    let mut fleet = keep("\n[import.zones.keep]\ntemplate = true\n").await;
    let level = level_file(&fleet);
    let hall = json!({
        "id": "hall", "bounds": {"min": [0, 0], "max": [10, 10]}, "spawn": [5, 5],
        "portals": [{"id": "gate", "at": [5, 9], "size": [8, 1], "to": "keep"}],
    });
    fs::write(level.with_file_name("hall.json"), hall.to_string()).unwrap();
    let file = level.with_file_name("../world.toml");
    let settings = fs::read_to_string(&file).unwrap();
    fs::write(file, settings.replace("start_zone = \"keep\"", "start_zone = \"hall\"")).unwrap();
    let cache = tempfile::tempdir().unwrap();
    fleet.set("ZONED_CACHE_DIR", cache.path().display()).launch("ab", 1).await;
    // A node that read the level again for an instance would now fail, or bake.
    fs::remove_file(level).unwrap();
    cache.close().unwrap();

    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    assert_ne!(ann.travel().await, bob.travel().await);
    tokio::join!(follow(&ann, &STAIRS), follow(&bob, &STAIRS));
    let bakes = ["a", "b"].map(|node| fleet.nodes[node].log().matches("baked ").count());
    assert_eq!(bakes, [1, 0]);
}
