//! Runs game code on threads that can be left behind, and keeps the list of hooks that are stuck.
//!
//! A thread cannot be stopped from outside. So a zone's actor never calls game code itself: it hands
//! the call to a thread of a pool and waits. If the call does not return, the actor ends as after a
//! crash, and only that thread is lost.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::timeout;
use zoned_content::World;
use zoned_telemetry::metrics::{self, Label, Share};

use super::game_threads::{GameThreads, Outcome, Started};
use crate::ending::Ending;

/// The limit is waited out in this many parts. A pause of the whole process, such as a debugger's,
/// uses up only one of them.
const TIMEOUT_PARTS: u32 = 10;

/// A zone with this many stuck hooks in the cluster hangs wherever it runs, and is not started again.
const MAX_HANGS_OF_ZONE: usize = 2;

/// The same for all zones of one map together, since each new instance has a new name.
const MAX_HANGS_OF_MAP: usize = 4;

/// Notices game code that does not return.
pub struct Watchdog {
    limit: Duration,
    threads: GameThreads,
    hangs: Arc<Mutex<Hangs>>,
}

#[derive(Default)]
struct Hangs {
    own: BTreeMap<u64, Hang>,
    /// The zone of each hook that other nodes have reported as stuck.
    elsewhere: Vec<String>,
}

struct Hang {
    zone: String,
    /// Whether the store has taken the zone from this node. Until then it does not start here.
    is_given_up: bool,
}

impl Watchdog {
    /// A call of game code that takes longer than `limit` has hung.
    pub fn new(limit: Duration) -> Self {
        Self { limit, threads: GameThreads::new(), hangs: Arc::default() }
    }

    /// The zone of each hook that is stuck on this node.
    pub fn hung_zones(&self) -> Vec<String> {
        self.hangs.lock().own.values().map(|it| it.zone.clone()).collect()
    }

    /// Those of them that the store has yet to take from this node.
    pub fn zones_to_give_up(&self) -> Vec<String> {
        let hangs = self.hangs.lock();
        hangs.own.values().filter(|it| !it.is_given_up).map(|it| it.zone.clone()).collect()
    }

    /// Notes that the store has taken `zone` from this node.
    pub fn mark_given_up(&self, zone: &str) {
        for hang in self.hangs.lock().own.values_mut().filter(|it| it.zone == zone) {
            hang.is_given_up = true;
        }
    }

    /// Takes the zone of each hook that is stuck on another node.
    pub fn set_hung_elsewhere(&self, zones: Vec<String>) {
        self.hangs.lock().elsewhere = zones;
    }

    /// Whether `zone` or its map has so many stuck hooks that another start would only add one.
    pub fn keeps_hanging(&self, zone: &str, world: &World) -> bool {
        let map_of = |zone: &str| world.map_of(zone).ok().map(|map| map.id.clone());
        let hangs = self.hangs.lock();
        let hung = || hangs.own.values().map(|it| &it.zone).chain(&hangs.elsewhere);
        hung().filter(|it| *it == zone).count() >= MAX_HANGS_OF_ZONE
            || hung().filter(|it| map_of(it) == map_of(zone)).count() >= MAX_HANGS_OF_MAP
    }

    /// Makes a call that may run the game's hooks. A panic in it continues in the caller.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        zone: &str,
        world: &World,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Ending> {
        let mut call = match self.threads.start(call).await {
            Started::Ended(result) => return Ok(result.unwrap_or_else(|it| resume_unwind(it))),
            Started::Running(outcome) => outcome,
        };
        for _ in 0..TIMEOUT_PARTS {
            if let Ok(result) = timeout(self.limit / TIMEOUT_PARTS, &mut call).await {
                let result = result.expect("a call that has begun sends its result");
                return Ok(result.unwrap_or_else(|it| resume_unwind(it)));
            }
        }
        self.abandon(zone, world, call);
        Err(Ending::Hung(self.limit))
    }

    /// Lists the call as stuck until it returns, if it ever does. Its result is then thrown away.
    fn abandon<T: Send + 'static>(&self, zone: &str, world: &World, call: Outcome<T>) {
        let id = zoned_store::random_id();
        let name = zone.to_owned();
        let hangs = self.hangs.clone();
        let map = world.map_of(zone).map(|it| it.id.to_string()).unwrap_or_default();
        let mut gauge = Share::of(&metrics::get().zones_hung, Label::new("template", map));
        gauge.set(1);
        hangs.lock().own.insert(id, Hang { zone: name.clone(), is_given_up: false });
        tokio::spawn(async move {
            drop(call.await);
            tracing::info!(zone = name, "the game code that had hung has returned");
            hangs.lock().own.remove(&id);
            drop(gauge);
        });
    }
}
