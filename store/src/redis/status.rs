//! How safe the store's writes are, for logs, metrics and readiness.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::StoreError;

/// What a process last found out about its Redis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RedisStatus {
    /// Its settings could lose writes, so none are made.
    pub is_unsafe: bool,
    /// It has lost the world or some of its writes, so none are made.
    pub is_world_lost: bool,
    /// How many replicas each write waits for, at the primary that has the fewest.
    pub replicas: usize,
    /// A replica that could be promoted is not connected, so no writes are made.
    pub is_short_of_replicas: bool,
    /// How much of its `maxmemory` the fullest primary uses, or 0 if it has none.
    pub memory_percent: u8,
    /// How many of the world's partitions are on shards of a cluster that cannot be reached.
    pub partitions_away: usize,
}

/// From the first of these shares of `maxmemory`, in percent, Redis counts as full until it is below
/// the second. It refuses writes before it reports 100, since their own bytes count too.
const FULL_PERCENT: u8 = 99;
const RELIEVED_PERCENT: u8 = 95;

/// Publishes each change of status, and logs it once the store is open. Until then the caller gets
/// the error instead.
pub(super) struct Reporter {
    status: watch::Sender<RedisStatus>,
    is_logging: bool,
    /// The fault that was logged last for each flag, by the flag's message of recovery.
    faults: Mutex<HashMap<&'static str, StoreError>>,
}

impl Reporter {
    pub(super) fn new(status: watch::Sender<RedisStatus>) -> Self {
        Self { status, is_logging: false, faults: Mutex::default() }
    }

    pub(super) fn start_logging(&mut self) {
        self.is_logging = true;
    }

    pub(super) fn settings(&self, fault: Option<&StoreError>) {
        self.set(|it| &mut it.is_unsafe, fault, "Redis's settings are safe again");
    }

    pub(super) fn world(&self, fault: Option<&StoreError>) {
        self.set(|it| &mut it.is_world_lost, fault, "Redis has the world again");
    }

    pub(super) fn replicas(&self, count: usize, fault: Option<&StoreError>) {
        self.set(|it| &mut it.is_short_of_replicas, fault, "Redis can confirm writes again");
        let before = self.status.borrow().replicas;
        self.status.send_modify(|it| it.replicas = count);
        if count != before {
            if self.is_logging && count == 0 {
                tracing::warn!("Redis has no replica left, so writes rest on its own disk");
            } else if self.is_logging {
                tracing::info!(replicas = count, "each write waits for Redis's replicas");
            }
        }
    }

    pub(super) fn memory(&self, percent: u8) {
        self.status.send_modify(|it| it.memory_percent = percent);
        let full = StoreError::Unavailable("Redis's memory is full; raise its maxmemory".into());
        if !(RELIEVED_PERCENT..FULL_PERCENT).contains(&percent) {
            self.log((percent >= FULL_PERCENT).then_some(&full), "Redis has free memory again");
        }
    }

    /// Takes the reason why each partition that is away cannot be opened.
    pub(super) fn partitions_away(&self, reasons: &[StoreError]) {
        self.status.send_modify(|it| it.partitions_away = reasons.len());
        self.log(reasons.first(), "every shard of Redis can be reached again");
    }

    fn set(
        &self,
        flag: impl FnOnce(&mut RedisStatus) -> &mut bool,
        fault: Option<&StoreError>,
        recovery: &'static str,
    ) {
        self.status.send_modify(|status| *flag(status) = fault.is_some());
        self.log(fault, recovery);
    }

    fn log(&self, fault: Option<&StoreError>, recovery: &'static str) {
        let last = match fault {
            Some(fault) => self.faults.lock().insert(recovery, fault.clone()),
            None => self.faults.lock().remove(recovery),
        };
        let has_changed = last.as_ref() != fault;
        match fault {
            _ if !(has_changed && self.is_logging) => {}
            Some(fault @ StoreError::Unavailable(_)) => tracing::warn!("writes wait: {fault}"),
            Some(fault) => tracing::error!("writes have stopped: {fault}"),
            None => tracing::info!("{recovery}"),
        }
    }
}
