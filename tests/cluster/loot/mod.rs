//! Random play against a simple model, on both stores. A failure names its seed and its steps.

mod model;
mod rig;

use std::sync::Arc;

use fastrand::Rng;
use zoned_objects::Scope;
use zoned_store::backend::Memory;
use zoned_store::{RedisOptions, Store, StoreOptions, embedded, open_redis};

use self::model::{Model, OBJECTS, PLAYERS};
use self::rig::{Mishap, Rig};
use crate::harness::Redis;

const SEEDS: u64 = 6;
const STEPS: usize = 150;

#[derive(Debug)]
enum Step {
    /// These players use one object in the same tick.
    Use(Vec<usize>, usize, Mishap),
    /// A player sends its last committed request again.
    Retry(usize),
    Reset(usize, Scope, Mishap),
    Party(&'static str, Vec<usize>),
    Restart(usize),
    /// Zones hear of what others have written. Until then their copies are stale.
    Tell,
    Wait(u64),
}

impl Step {
    fn random(rng: &mut Rng) -> Self {
        let mishap = rng.choice(Mishap::ALL).filter(|_| rng.bool()).unwrap_or(Mishap::None);
        let some_players = (0..PLAYERS.len()).filter(|_| rng.bool()).collect();
        match rng.u8(..20) {
            0..10 => Self::Use(some_players, rng.usize(..OBJECTS.len()), mishap),
            10 => Self::Retry(rng.usize(..PLAYERS.len())),
            11..13 => Self::Reset(rng.usize(..2), rng.choice(Scope::NAMED).unwrap().1, mishap),
            13..16 => Self::Party(rng.choice(["red", "blue", "green"]).unwrap(), some_players),
            16 => Self::Restart(rng.usize(..2)),
            17..19 => Self::Tell,
            _ => Self::Wait(rng.u64(..3000)),
        }
    }
}

async fn play(store: Arc<Store>, seed: u64) {
    let (mut rng, mut rig, mut model) =
        (Rng::with_seed(seed), Rig::start(store).await, Model::default());
    // A copy that has missed a reset or a change of party may refuse what the model allows.
    let mut may_refuse = false;
    for _ in 0..STEPS {
        let step = Step::random(&mut rng);
        eprintln!("seed {seed}: {step:?}");
        match step {
            Step::Use(players, object, mishap) => {
                let (granted, refused) = rig.race(&players, OBJECTS[object].id, mishap).await;
                for player in granted {
                    assert!(model.apply(player, object), "{} may not", PLAYERS[player]);
                }
                for player in refused.into_iter().filter(|_| !may_refuse) {
                    assert!(!model.apply(player, object), "{} may", PLAYERS[player]);
                }
            }
            Step::Retry(player) => rig.retry(player).await,
            Step::Reset(zone, scope, mishap) => {
                // A reset covers the records that its zone knows of.
                rig.tell().await;
                if rig.reset(zone, scope, mishap).await {
                    model.reset(zone, scope);
                }
                may_refuse = true;
            }
            Step::Party(party, members) => {
                rig.set_party(party, &members).await;
                model.set_party(party, &members);
                may_refuse = true;
            }
            Step::Restart(zone) => rig.restart(zone).await,
            Step::Tell => {
                rig.tell().await;
                may_refuse = false;
            }
            Step::Wait(ms) => {
                rig.now_ms += ms;
                model.wait(ms);
            }
        }
        assert_eq!(rig.stored_inventories().await, model.inventories);
        rig.assert_no_revision_fell().await;
    }
    assert_eq!(rig.inventories_by_the_feed().await, model.inventories);
    let is_held = |item| model.inventories.iter().any(|it| it.contains_key(item));
    assert!(OBJECTS.iter().filter(|it| is_held(it.id)).count() > 5, "too little was played");
}

#[tokio::test]
async fn the_embedded_store_neither_creates_nor_loses_an_item() {
    for seed in 0..SEEDS {
        let folder = tempfile::tempdir().unwrap();
        let store = embedded::open(folder.path(), StoreOptions::new("loot")).unwrap();
        play(Arc::new(store), seed).await;
    }
}

#[tokio::test]
async fn redis_neither_creates_nor_loses_an_item() {
    let redis = Redis::start().await;
    for seed in SEEDS..2 * SEEDS {
        let store =
            open_redis(&RedisOptions::new(redis.url()), StoreOptions::new(seed.to_string())).await;
        play(Arc::new(store.unwrap()), seed).await;
    }
}

#[tokio::test]
async fn many_partitions_neither_create_nor_lose_an_item() {
    for seed in 2 * SEEDS..3 * SEEDS {
        let store = Store::new(Arc::new(Memory::new(16, 1_000_000)), StoreOptions::new("loot"));
        play(Arc::new(store), seed).await;
    }
}
