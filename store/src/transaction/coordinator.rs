//! Reads and commits across partitions. `docs/architecture.md` explains the protocol.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::intents::{self, Attempt, Intent, decisions_key, locks_key};
use super::locks;
use crate::backend::local::contains_any;
use crate::backend::{
    Backend, Condition, Durability, Found, Operation, Outcome, Partition, Read, Verdict,
};
use crate::{Result, StoreError};

/// How long an attempt has for its prepares and its decision.
const ATTEMPT_MS: u64 = 3000;

/// How long an operation waits for a lock before it aborts the holder, whose process may have died.
const LOCK_TIMEOUT: Duration = Duration::from_millis(750);

/// How long an operation meets locks before it gives up.
const GIVE_UP_AFTER: Duration = Duration::from_secs(3);

/// Most locks are lifted within this many short pauses, so until then nobody looks who holds them.
const QUIET_WAITS: u32 = 2;

/// The longest pause before another try.
const MAX_PAUSE_MS: u64 = 32;

/// A back end, and what this process knows of its partitions' clocks.
pub(crate) struct Coordinator {
    backend: Arc<dyn Backend>,
    clocks: Mutex<BTreeMap<Partition, (u64, Instant)>>,
}

/// Whether a read must show every transaction that has been answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// It need not, and may show what a failover then undoes. A transaction's conditions catch both.
    Peek,
    /// It must, and it waits for locks and replicas.
    Settled,
}

impl Coordinator {
    pub(crate) fn new(backend: Arc<dyn Backend>) -> Self {
        Self { backend, clocks: Mutex::default() }
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Answers each of `reads`, with the time in its partition. It follows a table's pages to the
    /// last, and each partition's first pages are read in one step.
    pub(crate) async fn read(
        &self,
        reads: Vec<Read>,
        freshness: Freshness,
    ) -> Result<Vec<(Found, u64)>> {
        let mut answers = vec![(Found::default(), 0); reads.len()];
        let mut by_partition = BTreeMap::<Partition, Vec<(usize, Read)>>::new();
        for (index, read) in reads.into_iter().enumerate() {
            by_partition.entry(read.key().partition).or_default().push((index, read));
        }
        let reading = by_partition.into_iter().map(|(at, it)| self.read_pages(at, it, freshness));
        let pages = try_join_all(reading).await.map_err(StoreError::unsent)?;
        for (index, mut page, now_ms) in pages.into_iter().flatten() {
            let (found, time_ms) = &mut answers[index];
            if *time_ms == 0 && found.fields.is_empty() {
                *found = page;
                *time_ms = now_ms;
            } else {
                // A field that is on two pages has its newer value on the later one.
                found.fields.append(&mut page.fields);
            }
        }
        for (found, _) in answers.iter_mut().filter(|(it, _)| it.cursor != 0) {
            found.fields = BTreeMap::from_iter(found.fields.drain(..)).into_iter().collect();
        }
        Ok(answers)
    }

    async fn read_pages(
        &self,
        partition: Partition,
        mut wanted: Vec<(usize, Read)>,
        freshness: Freshness,
    ) -> Result<Vec<(usize, Found, u64)>> {
        let mut pages = Vec::new();
        while !wanted.is_empty() {
            let (indices, reads): (Vec<_>, _) = wanted.drain(..).unzip();
            let mut operation = Operation { reads, ..Operation::default() };
            let outcome = if freshness == Freshness::Settled {
                operation.durability = Durability::Read;
                self.guard(partition, &mut operation);
                self.run(partition, &operation, None).await?
            } else {
                self.backend.execute(partition, &operation).await?
            };
            for ((index, read), found) in
                indices.into_iter().zip(operation.reads).zip(outcome.found)
            {
                if found.cursor != 0 {
                    wanted.push((index, Read::Page(read.key().clone(), found.cursor)));
                }
                pages.push((index, found, outcome.now_ms));
            }
        }
        Ok(pages)
    }

    /// Runs all of `parts` or none, and says which. Without writes it only checks their conditions.
    /// `born_ms` is kept from one try of a transaction to the next.
    pub(crate) async fn commit(
        &self,
        mut parts: BTreeMap<Partition, Operation>,
        decider: Partition,
        born_ms: &mut Option<u64>,
    ) -> Result<bool> {
        parts.iter_mut().for_each(|(partition, part)| self.guard(*partition, part));
        if parts.len() > 1 && parts.values().any(Operation::is_write) {
            let clock_ms = self.clock_ms(decider).await.map_err(StoreError::unsent)?;
            let attempt = Attempt {
                id: self.backend.random(),
                decider,
                deadline_ms: clock_ms + ATTEMPT_MS,
                born_ms: *born_ms.get_or_insert(clock_ms),
            };
            return self.commit_across(attempt, parts).await;
        }
        let running = parts.iter().map(|(partition, part)| async move {
            let outcome = self.run(*partition, part, None).await;
            if part.is_write() { outcome } else { outcome.map_err(StoreError::unsent) }
        });
        Ok(try_join_all(running).await?.iter().all(|it| it.verdict == Verdict::Done))
    }

    async fn commit_across(
        &self,
        attempt: Attempt,
        mut parts: BTreeMap<Partition, Operation>,
    ) -> Result<bool> {
        let deciding = parts.remove(&attempt.decider).unwrap_or_default();
        let preparing = parts.iter().map(|(&partition, part)| async move {
            let prepare = attempt.prepare(partition, part);
            let outcome = self.run(partition, &prepare, Some(&attempt)).await?;
            let intent = Intent { attempt, partition, number: outcome.number };
            Ok((outcome.verdict == Verdict::Done).then_some(intent))
        });
        let prepared: Vec<Result<_>> = join_all(preparing).await;
        let failure = prepared.iter().find_map(|it| it.as_ref().err()).cloned();
        let intents = Vec::from_iter(prepared.into_iter().flatten().flatten());

        let is_committed = match failure {
            Some(error) => Err(error.unsent()),
            None if intents.len() < parts.len() => Ok(false),
            // Without an answer the intents stay, for whoever meets them.
            None => match self.decide(&attempt, deciding, &intents).await {
                Err(error @ StoreError::InDoubt(_)) => return Err(error),
                answer => answer,
            },
        };
        let finishing = intents.iter().map(|intent| {
            let writes = parts.remove(&intent.partition).filter(|_| is_committed == Ok(true));
            intent.finish(self.backend(), writes.unwrap_or_default().writes)
        });
        // The fate is known. An intent that cannot be finished now is finished by whoever meets it.
        join_all(finishing).await;
        is_committed
    }

    async fn decide(&self, attempt: &Attempt, part: Operation, intents: &[Intent]) -> Result<bool> {
        let decide = attempt.decide(part, intents);
        let outcome = self.run(attempt.decider, &decide, Some(attempt)).await?;
        if outcome.verdict == Verdict::Done {
            self.note_clock(attempt.decider, outcome.clock_ms);
            return Ok(true);
        }
        // The same decision may have been delivered before, or may be delivered again.
        let (decision, clock_ms) = attempt.abort(self.backend()).await.map_err(StoreError::sent)?;
        self.note_clock(attempt.decider, clock_ms);
        if !decision.is_commit() && clock_ms >= attempt.deadline_ms {
            return Err(StoreError::InDoubt("a transaction took too long to be sure of".into()));
        }
        Ok(decision.is_commit())
    }

    /// Makes `operation` wait for the intents that it conflicts with. One partition has none.
    fn guard(&self, partition: Partition, operation: &mut Operation) {
        if self.backend.partitions() > 1 {
            let tokens = locks::awaited_by(operation);
            operation.conditions.insert(0, Condition::Unlocked(locks_key(partition), tokens));
        }
    }

    /// Sends `operation` until it meets no lock. As part of an attempt, it aborts younger attempts
    /// and waits for older ones, so no two wait for each other.
    async fn run(
        &self,
        partition: Partition,
        operation: &Operation,
        attempt: Option<&Attempt>,
    ) -> Result<Outcome> {
        let mut blocked_since = None;
        for waits in 0.. {
            let outcome = self.backend.execute(partition, operation).await?;
            if outcome.verdict != Verdict::Locked {
                return Ok(outcome);
            }
            let waited = blocked_since.get_or_insert_with(Instant::now).elapsed();
            if waited > GIVE_UP_AFTER {
                break;
            } else if waits >= QUIET_WAITS {
                let may_abort = |holder: &Attempt, clock_ms| {
                    waited > LOCK_TIMEOUT
                        || holder.deadline_ms <= clock_ms
                        || attempt.is_some_and(|it| it.is_older_than(holder))
                };
                let settled = self.settle_holders(partition, operation, may_abort).await;
                settled.map_err(StoreError::unsent)?;
            }
            self.pause(waits).await;
        }
        Err(StoreError::Contended)
    }

    async fn settle_holders(
        &self,
        partition: Partition,
        blocked: &Operation,
        may_abort: impl Fn(&Attempt, u64) -> bool,
    ) -> Result<()> {
        let Some(Condition::Unlocked(key, tokens)) = blocked.conditions.first() else {
            return Ok(());
        };
        let reads = vec![Read::Page(key.clone(), 0)];
        let reading = Operation { reads, ..Operation::default() };
        let locks = self.backend.execute(partition, &reading).await?.found.remove(0);
        let mut holders = Vec::new();
        for (field, lock) in locks.fields.iter().filter(|(_, it)| contains_any(it, tokens)) {
            holders.push(Intent::parse(partition, field, lock)?);
        }
        let may_abort = &may_abort;
        let settling = holders
            .iter()
            .map(|it| it.settle(self.backend(), move |clock_ms| may_abort(&it.attempt, clock_ms)));
        try_join_all(settling).await.map(drop)
    }

    /// Resolves the intents that their attempts have left behind, and forgets the decisions that
    /// nobody needs any more. With `aborts_all` it waits for no attempt's deadline.
    ///
    /// It does what it can where a partition is away, and then returns that error.
    pub(crate) async fn sweep(&self, aborts_all: bool) -> Result<()> {
        let all = || 0..self.backend.partitions();
        // Decisions are read first. Their intents were all prepared by then, so one that the later
        // reading does not find has been resolved.
        let decisions = all().map(|it| self.read_table(Read::Page(decisions_key(it), 0), false));
        let decisions = join_all(decisions).await;
        let locks = all().map(|it| self.read_table(Read::Page(locks_key(it), 0), true));
        let locks = join_all(locks).await.into_iter().zip(all()).map(|(read, partition)| {
            let parse =
                |(field, lock): &(String, bytes::Bytes)| Intent::parse(partition, field, lock);
            read?.0.fields.iter().map(parse).collect::<Result<Vec<_>>>()
        });
        let locks: Vec<Result<Vec<Intent>>> = locks.collect();

        let settling = locks.iter().flatten().flatten().map(|it| {
            it.settle(self.backend(), move |now| aborts_all || it.attempt.deadline_ms <= now)
        });
        let settled = join_all(settling).await;
        let still_locked = &|partition: Partition, id: &str| match &locks[usize::from(partition)] {
            Ok(intents) => intents.iter().any(|it| it.attempt.id.to_string() == id),
            Err(_) => true,
        };
        let forgetting = decisions.into_iter().zip(all()).map(|(read, partition)| async move {
            let (found, clock_ms) = read?;
            intents::forget(self.backend(), partition, &found.fields, clock_ms, still_locked).await
        });
        let forgotten = join_all(forgetting).await;
        let unread = locks.iter().filter_map(|it| it.as_ref().err().cloned().map(Err));
        unread.chain(settled).chain(forgotten).collect()
    }

    /// Reads one of the protocol's own tables, which have no locks.
    async fn read_table(&self, read: Read, is_confirmed: bool) -> Result<(Found, u64)> {
        let freshness = if is_confirmed { Freshness::Settled } else { Freshness::Peek };
        Ok(self.read(vec![read], freshness).await?.remove(0))
    }

    /// An estimate of a partition's clock. A wrong one costs time, and never safety.
    async fn clock_ms(&self, partition: Partition) -> Result<u64> {
        if let Some((clock_ms, at)) = self.clocks.lock().get(&partition) {
            return Ok(clock_ms + at.elapsed().as_millis() as u64);
        }
        let reads = vec![Read::Size(decisions_key(partition))];
        let reading = Operation { reads, ..Operation::default() };
        let clock_ms = self.backend.execute(partition, &reading).await?.clock_ms;
        self.note_clock(partition, clock_ms);
        Ok(clock_ms)
    }

    fn note_clock(&self, partition: Partition, clock_ms: u64) {
        self.clocks.lock().insert(partition, (clock_ms, Instant::now()));
    }

    /// Waits for a random time that grows with the number of `tries` so far.
    pub(crate) async fn pause(&self, tries: u32) {
        let longest_ms = MAX_PAUSE_MS.min(2 << tries.min(8));
        sleep(Duration::from_millis(1 + self.backend.random() % longest_ms)).await;
    }
}
