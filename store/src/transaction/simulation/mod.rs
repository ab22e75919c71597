//! Seeded runs of transactions across partitions, in virtual time.
//!
//! `ZONED_TEST_SEEDS` sets how many seeds are tried, and `ZONED_TEST_SEED` the first.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod checker;
mod network;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use self::checker::{Done, Lists};
use self::network::{LeftOut, Network, PARTITIONS};
use super::{Coordinator, Transaction, transact};
use crate::Result;
use crate::backend::local::{Tables, parse_number};
use crate::backend::{Condition, Durability, Key, Partition, Read, Write};

const KEYS: usize = 8;
const CLIENTS: u32 = 5;
const TRANSACTIONS_PER_CLIENT: u32 = 12;

/// How many transactions get into the set that they all try to join.
const SEATS: u64 = 5;

/// A process that has not answered for this long has stopped, and another takes its place.
const RESTART_AFTER: Duration = Duration::from_secs(12);

/// What one transaction is to do.
struct Plan {
    id: u32,
    read: Vec<usize>,
    written: Vec<usize>,
}

fn list_key(key: usize) -> Key {
    Key { contention: (key % 3) as u8, ..Key::new(key as Partition % PARTITIONS, "lists") }
}

/// Where a transaction remembers that it has run, with what it read and wrote.
fn memo_key(id: u32) -> Key {
    Key::new(id as Partition % PARTITIONS, "memos")
}

/// Each writer adds 1 here without reading, so that a repeated write would show.
fn tally_key() -> Key {
    Key::new(1, "tally")
}

fn seats_key() -> Key {
    Key::new(2, "seats")
}

/// Returns what it read.
async fn apply(tx: &mut Transaction<'_>, Plan { id, read, written }: &Plan) -> Result<Lists> {
    let reads = read.iter().map(|it| Read::field(&list_key(*it), it.to_string()));
    tx.fetch(reads.chain([Read::field(&memo_key(*id), id.to_string())])).await?;
    let mut lists = Lists::new();
    if !written.is_empty() && tx.get(&memo_key(*id), &id.to_string()).await?.is_some() {
        return Ok(lists);
    }
    for key in read {
        let list = tx.get(&list_key(*key), &key.to_string()).await?;
        lists.insert(*key, list.map_or(Vec::new(), |it| serde_json::from_slice(&it).unwrap()));
    }
    for key in written {
        let list = serde_json::to_vec(&[&lists[key][..], &[*id]].concat()).unwrap();
        tx.put(&list_key(*key), &key.to_string(), list);
    }
    if !written.is_empty() {
        tx.put(&memo_key(*id), &id.to_string(), serde_json::to_vec(&(&lists, written)).unwrap());
        tx.write(&tally_key(), Write::Add(tally_key(), id.to_string(), 1));
        if tx.size(&seats_key()).await? < SEATS {
            tx.require(&seats_key(), Condition::AtMostFields(seats_key(), SEATS - 1));
            tx.put(&seats_key(), &id.to_string(), "1");
        }
    }
    Ok(lists)
}

async fn attempt(coordinator: &Coordinator, plan: &Plan) -> Result<Lists> {
    let mut tx = Transaction::new(coordinator, Durability::Counted);
    Ok(transact!(tx, apply(&mut tx, plan).await?))
}

/// Every transaction that was begun. Only those that are stored, or read and were answered, count.
type Begun = Mutex<BTreeMap<u32, Done>>;

async fn client(network: &Network, number: u32, begun: &Begun) {
    let coordinator = Coordinator::new(Arc::new(network.clone()));
    for id in (0..TRANSACTIONS_PER_CLIENT).map(|it| it * CLIENTS + number) {
        let mut read =
            Vec::from_iter((0..=network.below(3)).map(|_| network.below(KEYS as u64) as usize));
        read.sort_unstable();
        read.dedup();
        let written = Vec::from_iter(read.iter().copied().filter(|_| network.below(3) > 0));
        let mut done = Done {
            read: Lists::new(),
            written: written.clone(),
            began: Instant::now(),
            answered: None,
        };
        let plan = Plan { id, read, written };
        // Some are sent again after a failure, and some are given up.
        for _ in 0..=network.below(3) {
            if let Ok(Ok(read)) = timeout(RESTART_AFTER, attempt(&coordinator, &plan)).await {
                done.read = read;
                done.answered = Some(Instant::now());
                break;
            }
        }
        begun.lock().insert(id, done);
    }
}

/// Returns how many transactions were stored, or the first fault that it finds.
async fn simulate(seed: u64, left_out: LeftOut) -> std::result::Result<usize, String> {
    let (network, begun) = (Network::new(seed, left_out), Begun::default());
    let sweeper = Coordinator::new(Arc::new(network.clone()));
    let sweeping = async {
        loop {
            drop(timeout(Duration::from_secs(1), sweeper.sweep(false)).await);
            sleep(Duration::from_millis(network.below(1000))).await;
        }
    };
    let promoting = async {
        loop {
            sleep(Duration::from_millis(network.below(400))).await;
            network.promote_any();
        }
    };
    tokio::select! {
        biased;
        _ = join_all((0..CLIENTS).map(|number| client(&network, number, &begun))) => {}
        () = sweeping => {}
        () = promoting => {}
    }

    // What is still on its way arrives, every deadline passes, and nobody but the sweeper acts.
    network.calm_down();
    for _ in 0..3 {
        sleep(RESTART_AFTER).await;
        sweeper.sweep(false).await.map_err(|error| error.to_string())?;
    }
    check(&network, begun.into_inner())
}

fn check(network: &Network, mut begun: BTreeMap<u32, Done>) -> std::result::Result<usize, String> {
    let memory = network.memory();
    let is_protocols = |key: &Key| ["locks", "intents", "decisions"].contains(&&*key.name);
    if let Some(left) = memory.keys().into_iter().find(is_protocols) {
        return Err(format!("{left:?} is left"));
    }
    let get =
        |key: Key, field: String| memory.tables(key.partition).get(&key.name, &field).unwrap();

    let mut done = BTreeMap::new();
    while let Some((id, mut it)) = begun.pop_first() {
        let memo = get(memo_key(id), id.to_string());
        let tally = get(tally_key(), id.to_string()).map_or(0, |it| parse_number(&it));
        if tally != u64::from(memo.is_some()) {
            return Err(format!("{id} has the memo {memo:?} and was counted {tally} times"));
        } else if let Some(memo) = memo {
            (it.read, it.written) = serde_json::from_slice(&memo).unwrap();
            done.insert(id, it);
        } else if it.answered.is_some() && !it.written.is_empty() {
            return Err(format!("{id} was acknowledged and is lost"));
        } else if it.answered.is_some() {
            done.insert(id, it);
        }
    }
    let seats = memory.tables(seats_key().partition).fields(&seats_key().name).unwrap().len();
    if seats as u64 > SEATS {
        return Err(format!("{seats} have a seat"));
    }
    let list = |key: usize| {
        get(list_key(key), key.to_string()).map(|it| serde_json::from_slice(&it).unwrap())
    };
    checker::check(&done, &(0..KEYS).map(|key| (key, list(key).unwrap_or_default())).collect())?;
    Ok(done.values().filter(|it| !it.written.is_empty()).count())
}

fn run(seed: u64, left_out: LeftOut) -> std::result::Result<usize, String> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(simulate(seed, left_out))
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |it| it.parse().unwrap())
}

#[test]
fn every_history_is_serializable_and_leaves_nothing_locked() {
    let (first, seeds) = (setting("ZONED_TEST_SEED", 0), setting("ZONED_TEST_SEEDS", 60));
    let mut stored = 0;
    for seed in first..first + seeds {
        stored +=
            run(seed, LeftOut::Nothing).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
    println!("seeds {first} to {}: {stored} transactions were stored", first + seeds - 1);
    assert!(stored as u64 > seeds * u64::from(CLIENTS * TRANSACTIONS_PER_CLIENT) / 4);
}

#[test]
fn a_seed_gives_the_same_run_every_time() {
    assert_eq!(
        [1, 2, 3].map(|it| run(it, LeftOut::Locks)),
        [1, 2, 3].map(|it| run(it, LeftOut::Locks))
    );
}

#[test]
fn a_protocol_with_a_step_left_out_is_caught() {
    use LeftOut::*;
    for left_out in [Locks, AbortCheck, Deadline, ReadConfirmation, PrepareConfirmation] {
        let caught = (0..2000).find_map(|seed| Some((seed, run(seed, left_out).err()?)));
        let (seed, fault) = caught.unwrap_or_else(|| panic!("{left_out:?} is not missed"));
        println!("without {left_out:?}, seed {seed}: {fault}");
    }
}
