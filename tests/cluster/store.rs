use std::sync::atomic::{AtomicBool, Ordering};

use zoned_store::{
    Checkpoint, Claim, Commit, Existing, INSTANCE_GROUPS, Imported, Lease, Node, RecordGroup,
    RedisArchivist, RedisOptions, Store, StoreOptions, ValueKey, Write, ZoneFence, conformance,
    open_redis,
};

use crate::harness::{Redis, eventually};

async fn open(redis: &Redis, options: StoreOptions) -> Store {
    open_redis(&RedisOptions::new(redis.url()), options).await.unwrap()
}

async fn archivist(redis: &Redis) -> RedisArchivist {
    RedisArchivist::connect(&RedisOptions::new(redis.url())).await.unwrap()
}

async fn claim_town(store: &Store) -> ZoneFence {
    let node = Node { name: "a".into(), incarnation: 1, address: "a:1".into() };
    store.renew(&Lease::new(node.clone(), 600_000)).await.unwrap();
    match store.claim("town", &node).await.unwrap() {
        Claim::Granted { fence, .. } => fence,
        refused => panic!("{refused:?}"),
    }
}

/// A value that has a group of the town to itself.
fn entry(number: u64) -> ValueKey {
    let map = format!(" journal {number}");
    let group = RecordGroup { kind: INSTANCE_GROUPS.into(), owner: "town".into(), map };
    ValueKey { group, name: "entry".into() }
}

async fn write_entries(store: &Store, numbers: impl Iterator<Item = u64>) {
    let writes = numbers.map(|it| Write { key: entry(it), value: b"{}".into(), is_shared: false });
    store.commit(&Commit { writes: writes.collect(), ..Commit::default() }).await.unwrap();
}

#[tokio::test]
async fn redis_conforms() {
    let redis = Redis::start().await;
    let open = async |options| open(&redis, options).await;
    conformance::run(open).await;
    conformance::prefixes_keep_worlds_apart(open).await;
}

#[tokio::test]
async fn archives_carry_what_a_zone_keeps_for_itself() {
    let redis = Redis::start().await;
    let archivist = archivist(&redis).await;
    let world = StoreOptions::new("world");
    conformance::archives_carry_what_a_zone_keeps_for_itself(
        async |archive| {
            redis.query::<()>(&["FLUSHALL"]).await.unwrap();
            assert_eq!(archivist.import(&world, archive, Existing::Keep).await, Ok(Imported::Done));
            open(&redis, world.clone()).await
        },
        async || archivist.export(&world).await.unwrap(),
    )
    .await;
}

#[tokio::test]
async fn a_key_of_the_wrong_type_ends_a_batch_that_still_counts_in_the_history() {
    let redis = Redis::start().await;
    for (world, key) in ["character:ann", "reservations:town", "reservations:cave", "listings:town"]
        .into_iter()
        .enumerate()
    {
        let store = open(&redis, StoreOptions::new(world.to_string())).await;
        let history = ["HGET", &format!("zoned:{world}:{{0}}:header"), "count"];
        let mut before = 0;
        let damage = async {
            redis
                .query::<()>(&["SET", &format!("zoned:{world}:{{0}}:{key}"), "text"])
                .await
                .unwrap();
            before = redis.query(&history).await.unwrap();
        };
        conformance::a_commit_that_meets_damage_ends_its_batch(&store, damage).await;
        assert_eq!(redis.query::<u64>(&history).await, Ok(before + 1), "{key}");
    }
}

#[tokio::test]
async fn a_group_that_is_emptied_leaves_no_key() {
    let redis = Redis::start().await;
    let store = open(&redis, StoreOptions::new("world")).await;
    let town = claim_town(&store).await;
    write_entries(&store, 1..=2).await;
    for (number, keys_left) in [(1, 1), (2, 0)] {
        let checkpoint =
            Checkpoint { number, deletions: vec![entry(number)], ..Checkpoint::default() };
        assert_eq!(store.checkpoint(&town, &checkpoint).await, Ok(true));
        let keys: Vec<String> = redis.query(&["KEYS", "zoned:world:*:values:*"]).await.unwrap();
        assert_eq!(keys.len(), keys_left, "{keys:?}");
    }
}

#[tokio::test]
async fn an_export_follows_the_deletions_that_are_made_while_it_runs() {
    const ENTRIES: u64 = 3000;
    let redis = Redis::start().await;
    let world = StoreOptions::new("world");
    let store = open(&redis, world.clone()).await;
    let town = claim_town(&store).await;
    write_entries(&store, 1..=ENTRIES).await;

    // Each checkpoint deletes one entry, and saves how many are gone as the zone's state.
    let is_done = AtomicBool::new(false);
    let delete = async {
        for number in (1..=ENTRIES).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            let state = Some(number.to_string().into());
            let deletions = vec![entry(number)];
            let checkpoint = Checkpoint { number, state, deletions, positions: Vec::new() };
            store.checkpoint(&town, &checkpoint).await.unwrap();
        }
    };
    let export = async {
        eventually(async || store.read(&[entry(1)]).await.unwrap()[0].revision, |it| *it == 0)
            .await;
        let archive = archivist(&redis).await.export(&world).await.unwrap();
        is_done.store(true, Ordering::Relaxed);
        archive
    };
    let mut file = Vec::new();
    tokio::join!(delete, export).1.write(&mut file).unwrap();

    let lines = serde_json::Deserializer::from_slice(&file).into_iter::<serde_json::Value>();
    let lines = Vec::from_iter(lines.map(Result::unwrap));
    let deleted: u64 = lines[1]["zone"]["state"].as_str().unwrap().parse().unwrap();
    let left = lines.iter().filter(|it| it.get("cell").is_some()).count();
    assert_eq!(deleted + left as u64, ENTRIES);
}
