//! Partitions with a replica each, behind a network that stops, delays, repeats and reorders.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::{Instant, sleep};

use crate::backend::memory::MemoryTables;
use crate::backend::{
    Backend, Condition, Durability, Memory, Operation, Outcome, Partition, Verdict,
};
use crate::{Invalidation, Result, StoreError};

pub(super) const PARTITIONS: Partition = 4;

const START_MS: u64 = 1_000_000;

/// Two servers' clocks differ by less than this.
const MAX_SKEW_MS: u64 = 4000;

/// A step of the protocol that the network takes out, to show that the checks would miss it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LeftOut {
    Nothing,
    /// No operation waits for a lock.
    Locks,
    /// A decision does not look for an abort.
    AbortCheck,
    /// A decision does not look at its deadline.
    Deadline,
    /// Whoever reads a decision does not wait for the replica.
    ReadConfirmation,
    /// A prepare does not wait for the replica.
    PrepareConfirmation,
}

#[derive(Clone)]
pub(super) struct Network(Arc<Shared>);

struct Shared {
    memory: Memory,
    started: Instant,
    left_out: LeftOut,
    state: Mutex<State>,
}

struct State {
    random: Rng,
    is_calm: bool,
    servers: Vec<Server>,
}

#[derive(Clone, Default)]
struct Server {
    replica: MemoryTables,
    promotions: u64,
    skew_ms: u64,
}

impl Network {
    pub(super) fn new(seed: u64, left_out: LeftOut) -> Self {
        let servers = vec![Server::default(); PARTITIONS.into()];
        let state = State { random: Rng::with_seed(seed), is_calm: false, servers }.into();
        let memory = Memory::new(PARTITIONS, START_MS);
        Self(Arc::new(Shared { memory, started: Instant::now(), left_out, state }))
    }

    pub(super) fn memory(&self) -> &Memory {
        &self.0.memory
    }

    pub(super) fn below(&self, limit: u64) -> u64 {
        self.0.state.lock().random.u64(..limit)
    }

    pub(super) fn calm_down(&self) {
        self.0.state.lock().is_calm = true;
    }

    /// A partition's replica takes over, with a clock of its own and without the unconfirmed writes.
    pub(super) fn promote_any(&self) {
        let (partition, skew_ms) = (self.below(PARTITIONS.into()), self.below(MAX_SKEW_MS));
        let server = &mut self.0.state.lock().servers[partition as usize];
        server.promotions += 1;
        server.skew_ms = skew_ms;
        *self.0.memory.tables(partition as Partition) = server.replica.clone();
    }

    fn happens(&self, per_thousand: u64) -> bool {
        let is_calm = self.0.state.lock().is_calm;
        !is_calm && self.below(1000) < per_thousand
    }

    /// Mostly a moment, and now and then longer than any timeout.
    async fn delay(&self, long_per_thousand: u64) {
        let longest_ms = if self.happens(long_per_thousand) { 9000 } else { 8 };
        sleep(Duration::from_millis(self.below(longest_ms))).await;
    }

    fn run(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        let skew_ms = self.0.state.lock().servers[usize::from(partition)].skew_ms;
        self.0.memory.set_time(START_MS + skew_ms + self.0.started.elapsed().as_millis() as u64);
        self.0.memory.run(partition, operation)
    }

    fn deliver_later(&self, partition: Partition, operation: &Operation) {
        let (network, operation) = (self.clone(), operation.clone());
        tokio::spawn(async move {
            network.delay(500).await;
            network.run(partition, &operation)
        });
    }

    fn promotions(&self, partition: Partition) -> u64 {
        self.0.state.lock().servers[usize::from(partition)].promotions
    }

    fn sabotage(&self, mut operation: Operation) -> Operation {
        let is_decision = operation.conditions.iter().any(|it| matches!(it, Condition::Before(_)));
        operation.conditions.retain(|condition| match (self.0.left_out, condition) {
            (LeftOut::Locks, Condition::Unlocked(..))
            | (LeftOut::Deadline, Condition::Before(_)) => false,
            (LeftOut::AbortCheck, Condition::Fields(key, _)) => {
                !is_decision || &*key.name != "decisions"
            }
            _ => true,
        });
        let is_unconfirmed = match self.0.left_out {
            LeftOut::ReadConfirmation => {
                operation.reads.iter().any(|it| &*it.key().name == "decisions")
            }
            LeftOut::PrepareConfirmation => {
                format!("{:?}", operation.writes).starts_with("[PutNumbered")
            }
            _ => false,
        };
        if is_unconfirmed {
            let is_counted = operation.is_counted();
            operation.durability =
                if is_counted { Durability::Repeatable } else { Durability::Advisory };
        }
        operation
    }
}

#[async_trait]
impl Backend for Network {
    fn partitions(&self) -> Partition {
        PARTITIONS
    }

    async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        let operation = &self.sabotage(operation.clone());
        let in_doubt = || Err(StoreError::InDoubt("the answer was lost".into()));
        self.delay(10).await;
        if self.happens(10) {
            return Err(StoreError::Unavailable("it was not sent".into()));
        } else if self.happens(15) {
            self.deliver_later(partition, operation);
            return in_doubt();
        } else if self.happens(40) {
            self.deliver_later(partition, operation);
        }

        let promotions = self.promotions(partition);
        let mut outcome = self.run(partition, operation)?;
        if self.happens(20) {
            self.delay(100).await;
            outcome = self.run(partition, operation)?;
        }
        self.delay(10).await;
        let is_confirmed =
            !matches!(operation.durability, Durability::Advisory | Durability::Repeatable);
        if self.happens(5) {
            // The process stops, and never takes another step.
            return std::future::pending().await;
        } else if self.happens(15) || is_confirmed && self.promotions(partition) != promotions {
            return in_doubt();
        } else if is_confirmed && outcome.verdict == Verdict::Done {
            let tables = self.0.memory.tables(partition).clone();
            self.0.state.lock().servers[usize::from(partition)].replica = tables;
        }
        Ok(outcome)
    }

    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>> {
        self.0.memory.subscribe().await
    }

    fn random(&self) -> u64 {
        self.below(u64::MAX)
    }
}
