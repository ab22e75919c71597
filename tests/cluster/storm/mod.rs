//! Seeded faults on a whole cluster, under players who loot, trade, drop, travel and retry.
//!
//! `scripts/storm` passes `ZONED_TEST_FAULTS`, `ZONED_TEST_SEED` and `ZONED_TEST_REPLICAS`.

mod checker;
mod looter;
mod market;
mod replication;
mod sharding;
mod unfenced;
mod weather;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use futures_util::future::join_all;
use serde_json::{Value, json};

use self::checker::{Evidence, Stored, Violation};
use self::looter::Journal;
use self::weather::{Setup, Sky};
use crate::harness::{CORES, Fleet, PASSWORD, Redis, Sentinels, dungeons, eventually};

const LOOTERS: usize = 10;
const SWEEPER: &str = "sweeper";

/// Grants that must be acknowledged between two rounds of faults, so that each hits a living
/// cluster.
const GRANTS_PER_ROUND: usize = 20;

/// How often a node is frozen before the test without the fence gives up.
const MAX_FREEZES: usize = 30;

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |it| it.parse().expect(variable))
}

/// The town overflows and instances are released quickly, so faults meet those steps too.
fn fleet(redis: Redis) -> Fleet {
    let settings =
        "instances.release_after_ms = 1500\nplayer.speed = 20\nplayer.resume_grace_ms = 15000";
    let world = dungeons(settings, &json!({"max_players": 4, "overflow": true}));
    let mut fleet = Fleet::new(world, redis);
    fleet
        .set("ZONED_TEST_GAME", "trader")
        .set("ZONED_LEASE_MS", 750)
        .set("ZONED_REBALANCE_MS", 500)
        .set("ZONED_FEED_CAPACITY", 100_000_000);
    fleet
        .set("ZONED_REDIS_WAIT_MS", 60_000)
        .set("ZONED_LOG", std::env::var("ZONED_TEST_LOG").unwrap_or("error".into()));
    fleet
}

/// Has the looters play for as long as `weather` takes, and checks what they were told.
async fn endure(
    sky: &mut Sky,
    seed: u64,
    weather: impl AsyncFnOnce(&mut Sky, &RefCell<Journal>),
) -> Evidence {
    let names: Vec<_> = (0..LOOTERS).map(|number| format!("looter {number}")).collect();
    for party in names[..6].chunks(3) {
        sky.fleet.admin(&["party", "set", &party[0], &party[0], &party[1], &party[2]]).await.json();
    }
    let (journal, is_over) = (RefCell::new(Journal::default()), Cell::new(false));
    let urls = [sky.fleet.urls(0), sky.fleet.urls(1)];
    let looters = names.iter().enumerate().map(|(number, name)| {
        looter::play(name, &urls[number % 2], seed ^ (number as u64) << 32, &journal, &is_over)
    });
    let (_, stock) = tokio::join!(join_all(looters), async {
        let stock = market::open(&sky.fleet, &names).await;
        journal.borrow_mut().traders.clone_from(&names);
        until_looted(&journal).await;
        weather(sky, &journal).await;
        journal.borrow_mut().traders.clear();
        until_trades_have_ended(&sky.fleet, &journal).await;
        is_over.set(true);
        stock
    });
    market::sweep(&sky.fleet, SWEEPER).await;
    let is_partitioned = matches!(sky.setup, Setup::Cluster(_));
    let stored = Stored { is_partitioned, ..read_store(&sky.fleet, &names).await };
    Evidence { told: journal.into_inner(), stored, stock }
}

async fn until_looted(journal: &RefCell<Journal>) {
    let goal = journal.borrow().grants.len() + GRANTS_PER_ROUND;
    eventually(async || journal.borrow().grants.len(), |count| *count >= goal).await;
}

/// Nobody answers a trade, so they have ended when the feed goes on without any.
async fn until_trades_have_ended(fleet: &Fleet, journal: &RefCell<Journal>) {
    let trades = async || {
        let before = fleet.admin(&["feed", "--limit", "1"]).await.json()["last_id"].to_string();
        until_looted(journal).await;
        until_looted(journal).await;
        let page = fleet.admin(&["feed", "--limit", "1000", "--after", &before]).await.json();
        market::tally(page["entries"].as_array().unwrap()).into_values().sum::<usize>()
    };
    eventually(trades, |count| *count == 0).await;
}

async fn read_feed(fleet: &Fleet) -> Stored {
    let mut stored = Stored::default();
    loop {
        let after = stored.feed.len().to_string();
        let mut page = fleet.admin(&["feed", "--limit", "1000", "--after", &after]).await.json();
        match page["entries"].take() {
            Value::Array(entries) if !entries.is_empty() => stored.feed.extend(entries),
            _ => return stored,
        }
    }
}

async fn read_store(fleet: &Fleet, names: &[String]) -> Stored {
    let mut stored = read_feed(fleet).await;
    for name in names.iter().chain([&SWEEPER.into()]) {
        let character = fleet.admin(&["player", name]).await.json();
        let ids = character["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].as_str().unwrap().into());
        stored.items.insert(name.clone(), ids.collect());
        stored
            .inventories
            .insert(name.clone(), serde_json::from_value(character["inventory"].clone()).unwrap());
    }
    stored
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_or_doubled_and_no_zone_has_two_writers() {
    let _cores = CORES.read().await;
    let sky = Sky::over(fleet(Redis::start_with(|_| Vec::new()).await), Setup::Alone, false).await;
    finds_nothing(sky, setting("ZONED_TEST_FAULTS", 24)).await;
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_or_doubled_through_failovers_of_redis() {
    let _cores = CORES.read().await;
    let (primary, group) = Sentinels::start(setting("ZONED_TEST_REPLICAS", 2) as usize).await;
    let mut fleet = fleet(primary);
    fleet.set("ZONED_REDIS_SENTINEL_PASSWORD", PASSWORD);
    finds_nothing(
        Sky::over(fleet, Setup::Sentinels(group), false).await,
        setting("ZONED_TEST_FAULTS", 24),
    )
    .await;
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_or_doubled_on_a_cluster_whose_primaries_die_and_slots_move() {
    let _cores = CORES.read().await;
    let setup = Setup::Cluster(sharding::Cluster::start().await);
    let sky = Sky::over(fleet(Redis::start().await), setup, false).await;
    finds_nothing(sky, setting("ZONED_TEST_FAULTS", 24)).await;
}

async fn finds_nothing(mut sky: Sky, faults: u64) {
    let (seed, started) = (setting("ZONED_TEST_SEED", 1), Instant::now());
    println!("seed {seed}, {faults} faults");
    let evidence = endure(&mut sky, seed, async |sky, journal| {
        let mut random = fastrand::Rng::with_seed(seed);
        while sky.fault_count() < faults {
            sky.round(&mut random, faults - sky.fault_count()).await;
            until_looted(journal).await;
        }
    })
    .await;
    println!("{:?} in {} s\n{}", sky.faults, started.elapsed().as_secs(), evidence.summary());
    assert_eq!(evidence.violations(), [], "seed {seed}");
    assert!(market::tally(&evidence.stored.feed)["trade"] > 0, "nobody has traded");
    let primaries = match &sky.setup {
        Setup::Cluster(cluster) => cluster.shards.0.iter().map(|it| &it.primary).collect(),
        _ => vec![&sky.fleet.redis],
    };
    for redis in primaries {
        for instances in ["cave:", "cave%3A", "town%3A"] {
            eventually(async || redis.traces_of(instances).await, Vec::is_empty).await;
        }
        let locks = async || redis.query::<Vec<String>>(&["KEYS", "*}:locks"]).await.unwrap();
        eventually(locks, Vec::is_empty).await;
    }
}

#[tokio::test]
async fn without_the_fence_the_checker_finds_two_writers() {
    let _cores = CORES.read().await;
    let mut sky =
        Sky::over(fleet(Redis::start_with(|_| Vec::new()).await), Setup::Alone, true).await;
    let evidence = endure(&mut sky, 1, async |sky, journal| {
        // A node that thaws may learn of its loss before it writes, so one freeze is not enough.
        for node in ["a", "b", "c"].into_iter().cycle().take(MAX_FREEZES) {
            sky.fleet.server(node).signal("STOP").await;
            let zones = async || sky.fleet.zones().await;
            eventually(zones, |zones| zones.values().all(|it| it["node"] != node)).await;
            until_looted(journal).await;
            sky.fleet.server(node).signal("CONT").await;
            until_looted(journal).await;
            if !read_feed(&sky.fleet).await.second_writers().is_empty() {
                break;
            }
        }
    })
    .await;
    let violations = evidence.violations();
    println!("{} violations, such as {:?}", violations.len(), violations.first());
    assert!(
        violations.iter().any(|it| matches!(it, Violation::TwoWriters { .. })),
        "{violations:?}"
    );
}
