//! A world on the connections that an operator's job began with.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use redis::{FromRedisValue, ScriptInvocation, ToRedisArgs, cmd};
use tokio::sync::broadcast;

use crate::archive::Writes;
use crate::backend::{Backend, Operation, Outcome, Partition};
use crate::redis::layout::{Layout, slot_of};
use crate::redis::primary::Primary;
use crate::redis::program::Program;
use crate::redis::router::Router;
use crate::redis::scripts::{ACCEPT, REPLACE};
use crate::{Invalidation, Result, Store, StoreError, StoreOptions, random_id, wait_for_store};

/// How long the replicas may take to get all that a job has written.
const REPLICA_TIMEOUT: Duration = Duration::from_secs(60);

/// About how many keys one call looks through or deletes.
const KEYS_PER_CALL: usize = 1024;

/// It never makes another connection, so no job spans a restart, a promotion or a slot's move. It
/// checks no history, and waits for replicas only when it is told to.
pub(super) struct Pinned {
    pub(super) layout: Layout,
    by_partition: Vec<Arc<Primary>>,
    /// The one that has the format key.
    with_format: Arc<Primary>,
    all: Vec<Arc<Primary>>,
    /// Tells this job from a later one, which takes over from it.
    pub(super) ticket: String,
}

impl Pinned {
    pub(super) async fn new(router: &Router, world: &StoreOptions) -> Result<Arc<Self>> {
        let layout = Layout::new(world, router.is_cluster());
        let all = router.primaries().await?;
        let by_partition = layout.partitions().map(|it| router.primary(layout.slot(it)));
        Ok(Arc::new(Self {
            by_partition: try_join_all(by_partition).await?,
            with_format: router.primary(slot_of(&world.format_key())).await?,
            all,
            layout,
            ticket: random_id().to_string(),
        }))
    }

    pub(super) fn store(self: &Arc<Self>) -> Store {
        Store::new(self.clone(), self.layout.world.clone())
    }

    pub(super) fn primary(&self, partition: Partition) -> &Primary {
        &self.by_partition[usize::from(partition)]
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        self.all.iter().try_for_each(|it| it.check_settings())
    }

    /// Waits until the replicas have all that it has read and written.
    pub(super) async fn confirm(&self) -> Result<()> {
        for primary in &self.all {
            let confirm = async || {
                primary.inspect().await?;
                primary.confirm().await.map_err(StoreError::unsent)
            };
            wait_for_store(REPLICA_TIMEOUT, confirm).await?;
        }
        Ok(())
    }

    /// All keys under the world's prefix, but its format key.
    pub(super) async fn keys(&self) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for pattern in self.layout.patterns() {
            keys.extend(scan(&self.all, &pattern).await?);
        }
        let format_key = self.layout.world.format_key();
        keys.retain(|it| *it != format_key);
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    pub(super) async fn delete(&self, keys: &[String]) -> Result<()> {
        for keys in keys.chunks(KEYS_PER_CALL) {
            let deleting = keys.iter().map(|key| {
                let partition = self.layout.parse(key).map_or(0, |it| it.partition);
                self.ask::<()>(partition, "UNLINK", key)
            });
            try_join_all(deleting).await?;
        }
        Ok(())
    }

    pub(super) async fn ask<T: FromRedisValue>(
        &self,
        partition: Partition,
        command: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let primary = self.primary(partition);
        let answer = cmd(command).arg(arguments).query_async(&mut primary.redis()).await;
        answer.map_err(|error| primary.refusal(&error))
    }

    pub(super) async fn run<T: FromRedisValue>(
        &self,
        partition: Partition,
        call: ScriptInvocation<'_>,
    ) -> Result<T> {
        invoke(self.primary(partition), call).await
    }

    /// Sets the world's format key, although Redis may be full.
    pub(super) async fn set_format(&self, format: &str) -> Result<()> {
        let mut call = REPLACE.key(self.layout.world.format_key());
        call.arg(("SET", format));
        invoke(&self.with_format, call).await
    }

    /// Keeps running processes out of every partition, and forgets its history. Only this job's
    /// [`write`](Self::write) is let in.
    pub(super) async fn take_over(&self) -> Result<()> {
        let taking = self.layout.partitions().map(|partition| {
            let mut call = REPLACE.key(self.layout.header(partition));
            call.arg(("HSET", "importing", &self.ticket, "term", &self.ticket));
            self.run::<()>(partition, call)
        });
        try_join_all(taking).await.map(drop)
    }

    /// Makes `writes`, and in the same step deletes keys of an earlier format.
    pub(super) async fn write(&self, writes: Writes, old_keys: &[String]) -> Result<()> {
        let writing = writes.iter().map(|(partition, operation)| {
            let program =
                Program::new(&self.layout, *partition, operation).with_deletions(old_keys);
            self.run::<()>(*partition, program.call(Some((&self.ticket, 0))))
        });
        try_join_all(writing).await.map(drop)
    }

    /// Opens every partition to gateways and nodes, and returns the losses that were noted in them.
    pub(super) async fn reopen(&self, world_id: &str, was_taken: bool) -> Result<Vec<String>> {
        let ticket = if was_taken { &*self.ticket } else { "" };
        let reopening = self.layout.partitions().map(|partition| {
            let mut call = ACCEPT.key(self.layout.header(partition));
            call.key(self.layout.sentry(partition)).arg((ticket, world_id, random_id()));
            self.run::<Option<String>>(partition, call)
        });
        Ok(try_join_all(reopening).await?.into_iter().flatten().collect())
    }
}

#[async_trait]
impl Backend for Pinned {
    fn partitions(&self) -> Partition {
        self.layout.partitions().end
    }

    async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        let program = Program::new(&self.layout, partition, operation);
        let answer = self.run(partition, program.call(None)).await?;
        let outcome = program.outcome(answer).map_err(|it| self.primary(partition).refusal(&it))?;
        outcome.ok_or_else(|| StoreError::Unavailable("an export is starting".into()))
    }

    /// A job hears of no changes.
    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>> {
        Ok(broadcast::channel(1).1)
    }
}

async fn invoke<T: FromRedisValue>(primary: &Primary, call: ScriptInvocation<'_>) -> Result<T> {
    call.invoke_async(&mut primary.redis()).await.map_err(|error| primary.refusal(&error))
}

/// The keys that match `pattern`. One may be listed twice.
pub(super) async fn scan(primaries: &[Arc<Primary>], pattern: &str) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for primary in primaries {
        let mut cursor = 0;
        loop {
            let mut command = cmd("SCAN");
            command.arg((cursor, "MATCH", pattern, "COUNT", KEYS_PER_CALL));
            let answer = command.query_async(&mut primary.redis()).await;
            let (next, page): (u64, Vec<String>) = answer.map_err(|it| primary.refusal(&it))?;
            keys.extend(page);
            cursor = next;
            if cursor == 0 {
                break;
            }
        }
    }
    Ok(keys)
}
