//! The back end in memory.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use xxhash_rust::xxh3::xxh3_64;

use super::local::{self, Tables};
use super::{Backend, Key, Operation, Outcome, Partition};
use crate::commit::MAX_UNREAD_INVALIDATIONS;
use crate::{Invalidation, Result};

/// A back end for tests, and for the copy that an export is made from. It answers at once, its
/// clock moves only when it is set, and it gives the same results every time.
pub struct Memory {
    partitions: Vec<Mutex<MemoryTables>>,
    invalidations: broadcast::Sender<Invalidation>,
    now_ms: AtomicU64,
    draws: AtomicU64,
}

/// One partition. A table that has no fields is not kept.
#[derive(Clone, Default)]
pub(crate) struct MemoryTables(BTreeMap<String, BTreeMap<String, Bytes>>);

impl Memory {
    /// An empty back end, whose clock shows `now_ms`.
    pub fn new(partitions: Partition, now_ms: u64) -> Self {
        Self {
            partitions: (0..partitions).map(|_| Mutex::default()).collect(),
            invalidations: broadcast::Sender::new(MAX_UNREAD_INVALIDATIONS),
            now_ms: now_ms.into(),
            draws: AtomicU64::new(0),
        }
    }

    /// Sets the clock.
    pub fn set_time(&self, now_ms: u64) {
        self.now_ms.store(now_ms, Relaxed);
    }

    /// Every table and log that is not empty.
    pub(crate) fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for (tables, partition) in self.partitions.iter().zip(0..) {
            keys.extend(tables.lock().0.keys().map(|name| Key::new(partition, &**name)));
        }
        keys
    }

    pub(crate) fn tables(&self, partition: Partition) -> parking_lot::MutexGuard<'_, MemoryTables> {
        self.partitions[usize::from(partition)].lock()
    }

    /// [`Backend::execute`], which has nothing to wait for here.
    pub(crate) fn run(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        let mut published = Vec::new();
        let mut tables = self.tables(partition);
        let now_ms = self.now_ms.load(Relaxed);
        let outcome = local::execute(&mut *tables, operation, now_ms, &mut published)?;
        published.into_iter().for_each(|it| drop(self.invalidations.send(it)));
        Ok(outcome)
    }
}

#[async_trait]
impl Backend for Memory {
    fn partitions(&self) -> Partition {
        self.partitions.len() as Partition
    }

    async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        self.run(partition, operation)
    }

    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>> {
        Ok(self.invalidations.subscribe())
    }

    fn random(&self) -> u64 {
        xxh3_64(&self.draws.fetch_add(1, Relaxed).to_le_bytes())
    }
}

impl Tables for MemoryTables {
    fn get(&self, table: &str, field: &str) -> Result<Option<Bytes>> {
        Ok(self.0.get(table).and_then(|it| it.get(field)).cloned())
    }

    fn fields(&self, table: &str) -> Result<Vec<(String, Bytes)>> {
        Ok(self.0.get(table).cloned().into_iter().flatten().collect())
    }

    fn set(&mut self, table: &str, field: &str, value: Option<Bytes>) -> Result<()> {
        let fields = self.0.entry(table.into()).or_default();
        match value {
            Some(value) => fields.insert(field.into(), value),
            None => fields.remove(field),
        };
        if fields.is_empty() {
            self.0.remove(table);
        }
        Ok(())
    }
}
