//! What all the zones of one node share.

mod alarms;
mod clock;
mod game_threads;
mod recorder;
mod services;
mod watchdog;
mod zone_calls;

use std::sync::Arc;

use parking_lot::RwLock;
use tokio::sync::watch;
use tokio::task::JoinError;
use zoned_store::topics::Topics;
use zoned_store::{Node, Store};
use zoned_zone::{Game, Levels};

pub use self::alarms::Alarms;
pub use self::clock::Clock;
pub(crate) use self::recorder::Recorder;
pub use self::recorder::{PendingRecordings, Recording};
pub use self::services::{Service, Services};
pub use self::watchdog::Watchdog;
use crate::storage::Invalidations;

/// Makes the game's rules for the zone of a given name, each time that it starts.
pub type Games = Arc<dyn Fn(&str) -> Box<dyn Game> + Send + Sync>;

/// What all the zones of one node share.
pub struct Host {
    /// The content that zones start with.
    pub content: RwLock<Arc<Levels>>,
    /// The recordings that have been asked for.
    pub recordings: PendingRecordings,
    /// The game's code.
    pub games: Games,
    /// Runs that code, and notices when it hangs.
    pub watchdog: Watchdog,
    /// The game's async services.
    pub services: Services,
    /// The store.
    pub store: Arc<Store>,
    /// The store's [count of restorations](Store::restorations) when its manifest was last found to
    /// have this node's content. No zone starts while the store's count is higher.
    pub adopted_restorations: watch::Sender<u64>,
    /// Tells zones when their copies of shared values are out of date.
    pub invalidations: Arc<Invalidations>,
    /// The messages of the topics that its zones listen to.
    pub topics: Topics,
    /// Who claims the zones.
    pub node: Node,
    /// The cluster's time.
    pub clock: Clock,
    /// Wakes zones for their ticks.
    pub alarms: Alarms,
    /// Runs store calls, which a busy zone must not hold up.
    pub io: tokio::runtime::Handle,
    /// Each zone and each session holds a clone.
    pub load: LoadCounter,
}

impl Host {
    /// The content that zones start with.
    pub fn levels(&self) -> Arc<Levels> {
        self.content.read().clone()
    }

    /// Replaces it. A running zone keeps what it has until it restarts.
    pub fn set_levels(&self, levels: Arc<Levels>) {
        *self.content.write() = levels;
    }

    /// Waits until the manifest of a restored world has this node's content. A reward that was paid
    /// before then would not be guarded against edits.
    pub(crate) async fn until_adopted(&self) {
        let restorations = self.store.restorations();
        drop(self.adopted_restorations.subscribe().wait_for(|it| *it >= restorations).await);
    }

    /// Runs store calls on their own runtime, for a zone that has nothing to do until they end.
    pub(crate) async fn run_io<T: Send + 'static>(
        &self,
        calls: impl Future<Output = T> + Send + 'static,
    ) -> T {
        match self.io.spawn(calls).await.map_err(JoinError::try_into_panic) {
            Ok(answer) => answer,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The process is exiting.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}

/// Counts its own clones, as a measure of the node's load.
#[derive(Clone, Debug, Default)]
pub struct LoadCounter(Arc<()>);

impl LoadCounter {
    /// How many other clones there are.
    pub fn count(&self) -> u64 {
        Arc::strong_count(&self.0) as u64 - 1
    }
}
