use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use zoned_ids::Name;
use zoned_store::Node;
use zoned_zone::{Input, Levels, SessionId};

use super::gauges::RecentTicks;
use crate::ending::Ending;
use crate::host::LoadCounter;

/// How many messages from outside may reach a zone between two steps, and how many
/// acknowledgements. A ractor mailbox has no bound of its own. The sender of one more is refused,
/// and a session is detached.
const MAX_ADMITTED: usize = 16_384;

/// Why a zone did not take a call, or did not answer it. Asking again is safe.
#[derive(Debug, thiserror::Error)]
pub enum ZoneError {
    /// It has all the inputs that it takes in one tick.
    #[error("zone {0:?} is overloaded")]
    Overloaded(Name),
    /// It no longer runs on this node.
    #[error("zone {0:?} has stopped: {1}")]
    Stopped(Name, Arc<Ending>),
    /// Its actor has panicked.
    #[error("zone {0:?} has stopped: it crashed")]
    Panicked(Name),
    /// The player is on the way into or out of the zone.
    #[error("the player is between zones")]
    PlayerInTransit,
}

/// What a zone's actor and its handles both see.
pub(super) struct Shared {
    name: Name,
    /// The content of this run.
    levels: Arc<Levels>,
    players: AtomicU32,
    ticks: RecentTicks,
    /// A panic leaves it unset.
    ending: OnceLock<Arc<Ending>>,
    /// Where a handover has placed it, so that each session need not ask the store.
    successor: OnceLock<Node>,
    /// Each session with its tick. They can wait for the next step, so they do not wake the actor.
    acks: Mutex<Vec<(SessionId, u64)>>,
    permits: Arc<Semaphore>,
    next_session: AtomicU64,
    load: LoadCounter,
}

impl Shared {
    pub(super) fn new(name: Name, levels: Arc<Levels>, load: LoadCounter) -> Self {
        Self {
            name,
            levels,
            players: 0.into(),
            ticks: RecentTicks::default(),
            ending: OnceLock::new(),
            successor: OnceLock::new(),
            acks: Mutex::default(),
            permits: Arc::new(Semaphore::new(MAX_ADMITTED)),
            next_session: 0.into(),
            load,
        }
    }

    pub(super) fn name(&self) -> &Name {
        &self.name
    }

    pub(super) fn levels(&self) -> &Arc<Levels> {
        &self.levels
    }

    pub(super) fn ticks(&self) -> &RecentTicks {
        &self.ticks
    }

    pub(super) fn load(&self) -> &LoadCounter {
        &self.load
    }

    pub(super) fn player_count(&self) -> u32 {
        self.players.load(Ordering::Relaxed)
    }

    pub(super) fn set_player_count(&self, count: usize) {
        self.players.store(count as u32, Ordering::Relaxed);
    }

    pub(super) fn new_session(&self) -> SessionId {
        SessionId(self.next_session.fetch_add(1, Ordering::Relaxed))
    }

    /// Takes room for one message from outside.
    pub(super) fn permit(&self) -> Result<OwnedSemaphorePermit, ZoneError> {
        let permit = self.permits.clone().try_acquire_owned();
        permit.map_err(|_| ZoneError::Overloaded(self.name.clone()))
    }

    pub(super) fn add_ack(&self, session: SessionId, tick: u64) -> Result<(), ZoneError> {
        let mut acks = self.acks.lock();
        if acks.len() == MAX_ADMITTED {
            return Err(ZoneError::Overloaded(self.name.clone()));
        }
        acks.push((session, tick));
        Ok(())
    }

    pub(super) fn drain_acks(&self, mut take: impl FnMut(Input)) {
        for (session, tick) in self.acks.lock().drain(..) {
            take(Input::Ack { session, tick });
        }
    }

    pub(super) fn ending(&self) -> Option<&Arc<Ending>> {
        self.ending.get()
    }

    pub(super) fn set_ending(&self, ending: Ending) {
        self.ending.get_or_init(|| Arc::new(ending));
    }

    pub(super) fn successor(&self) -> Option<&Node> {
        self.successor.get()
    }

    pub(super) fn set_successor(&self, node: Node) {
        self.successor.get_or_init(|| node);
    }

    /// The error for a caller whose message the actor has dropped.
    pub(super) fn stopped(&self) -> ZoneError {
        match self.ending() {
            Some(ending) => ZoneError::Stopped(self.name.clone(), ending.clone()),
            None => ZoneError::Panicked(self.name.clone()),
        }
    }
}
