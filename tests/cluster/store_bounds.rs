//! What the store keeps stays bounded, and what is large in it can still be read.

use serde_json::{Value, json};

use crate::harness::{
    Adventurer, CORES, Fleet, Redis, dungeons, eventually, free_address, metric, run, world_of,
};

#[tokio::test]
async fn an_idle_player_takes_under_four_kilobytes_beside_items_and_records() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_HISTORY_CAPACITY", 256 * 10).launch("a", 1).await;
    let ann = fleet.connect("annabel", 0).await;
    for _ in 0..50 {
        ann.loot("mine").await;
    }
    ann.leave().await;
    let listed =
        async || fleet.redis.query::<bool>(&["EXISTS", "zoned:test:{0}:listings:town"]).await;
    eventually(listed, |it| *it == Ok(false)).await.unwrap();

    let mut bytes = 0;
    for key in fleet.redis.query::<Vec<String>>(&["KEYS", "*annabel*"]).await.unwrap() {
        bytes +=
            fleet.redis.query::<u64>(&["MEMORY", "USAGE", &key, "SAMPLES", "0"]).await.unwrap();
    }
    println!("{bytes} bytes");
    assert!((500..4096).contains(&bytes), "{bytes}");
    assert_eq!(fleet.admin(&["history", "annabel"]).await.json().as_array().unwrap().len(), 10);
}

#[tokio::test]
async fn a_full_redis_is_read_exported_and_cleared_and_refuses_writes_by_name() {
    let (mut fleet, ops) =
        (Fleet::new(dungeons("", &Value::Null), Redis::start().await), free_address());
    fleet.set("ZONED_LEASE_MS", 1000).launch("a", 0).await;
    fleet.set("ZONED_OPS_LISTEN", &ops).launch("", 1).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    assert_eq!([ann.loot("mine").await, bob.loot("mine").await], [1, 1]);
    let cave = fleet.admin(&["instance", "create", "cave"]).await.json()["zone"].take();
    fleet.redis.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await.unwrap();
    let percent = async || metric(&ops, "zoned_store_memory_percent").await;
    eventually(percent, |it| *it == Some(100.0)).await;

    assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");
    eventually(async || fleet.nodes["a"].log(), |it| it.contains("Redis's memory is full")).await;
    fleet.admin(&["party", "set", "red", "ann"]).await.assert_fails(1, "its memory is full");
    let heard =
        async || fleet.redis.query::<u64>(&["HGET", "zoned:test:{0}:live:heard", "at_ms"]).await;
    let filled_ms = heard().await.unwrap();
    eventually(heard, |it| it.as_ref().is_ok_and(|it| *it > filled_ms + 1500)).await.unwrap();
    let players = async || fleet.zones().await.get("town").map(|it| it["players"].clone());
    eventually(players, |it| *it == Some(json!(2))).await;
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"ore": 1}));
    assert!(run(&mut fleet.command(&["export"])).await.stdout.contains("\"player\":\"bob\""));
    fleet.admin(&["instance", "release", cave.as_str().unwrap()]).await.json();
    assert_eq!(fleet.admin(&["erase", "bob", "--yes"]).await.json()["erased"], true);
    assert_eq!(fleet.redis.keys_with("bob").await, [""; 0]);

    fleet.redis.query::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await.unwrap();
    assert_eq!(ann.loot("mine").await, 2);
}

#[tokio::test]
async fn a_disbanded_party_leaves_no_key_and_its_receipts_hold() {
    let fleet = Fleet::start("", "a").await;
    fleet.admin(&["party", "set", "crimson", "ann", "bob"]).await.json();
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    assert_eq!(ann.loot("hoard").await, 1);
    let hoard = async || bob.replica().object("hoard").map(|it| it.state.revision);
    eventually(hoard, |it| *it == Some(1)).await;

    fleet.admin(&["party", "set", "crimson"]).await.json();
    let keys = async || fleet.redis.query::<Vec<String>>(&["KEYS", "*crimson*"]).await.unwrap();
    eventually(keys, Vec::is_empty).await;
    eventually(hoard, |it| *it == Some(0)).await;
    assert_eq!(bob.interact("hoard", None).await.unwrap_err().reason(), "already_claimed");

    // A new party of the same name has a new hoard, but not for those who have had it.
    fleet.admin(&["party", "set", "crimson", "cat", "ann"]).await.json();
    let cat = fleet.connect("cat", 0).await;
    assert_eq!(ann.interact("hoard", None).await.unwrap_err().reason(), "already_claimed");
    assert_eq!(cat.loot("hoard").await, 1);
    assert_eq!(fleet.zones().await["town"]["epoch"], 1);
}

#[tokio::test]
async fn a_zone_of_99_000_records_starts_and_lists_them() {
    const RECORDS: usize = 99_000;
    let _cores = CORES.write().await;
    let lever = json!({"id": "lever", "scope": "per_instance", "initial_state_id": "off", "states": [{"id": "off"}, {"id": "on"}],
        "transitions": [{"id": "pull", "from_state_id": "off", "to_state_id": "on"}]});
    let object = |it: usize| json!({"id": format!("o{it}"), "definition": "lever", "radius": 0.5, "at": [20 + it % 330 * 3, 20 + it / 330 * 3]});
    let objects = Value::from_iter((0..RECORDS).map(object));
    let town = json!({"id": "town", "bounds": {"min": [0, 0], "max": [1100, 1100]}, "spawn": [18, 18], "objects": objects});
    let world = world_of(&json!([lever]), json!({}));
    std::fs::write(world.path().join("zones/town.json"), town.to_string()).unwrap();
    let mut fleet = Fleet::new(world, Redis::start().await);
    // An unoptimised build on a busy machine takes longer to load it than a login waits.
    fleet.set("ZONED_HANG_MS", 600_000).set("ZONED_LEASE_MS", 600_000);
    fleet.without_game().launch("a", 1).await;
    let mut records = redis::pipe();
    for it in 0..RECORDS {
        let record = r#"1 {"v":1,"state":"on","value":0}"#;
        records.hset("zoned:test:{0}:values:instance:town:town", format!("o{it}"), record).ignore();
    }
    records.exec_async(&mut fleet.redis.connect().await.unwrap()).await.unwrap();

    eventually(async || fleet.admin(&["zone", "town"]).await.status, |it| *it == Some(0)).await;
    let ann = fleet.connect("ann", 0).await;
    eventually(
        async || ann.replica().object("o0").map(|it| it.state.revision),
        |it| *it == Some(1),
    )
    .await;
    let listed = fleet.admin(&["objects", "town"]).await.json();
    assert_eq!(listed.as_array().unwrap().iter().filter(|it| it["state"] == "on").count(), RECORDS);
    assert_eq!(fleet.zones().await["town"]["epoch"], 1);
}
