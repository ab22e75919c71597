//! What a transaction across partitions leaves in them, and the steps that anyone may take on it.
//!
//! An attempt leaves an intent in each partition but the deciding one: a lock, and the writes that
//! wait. Its fate is the one decision that the deciding partition holds for it.

use bytes::Bytes;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::locks;
use crate::backend::{
    Backend, Condition, Durability, Key, Operation, Partition, Read, Verdict, Write,
};
use crate::{Damage, Result, StoreError};

/// One try at a transaction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub(super) id: u64,
    pub(super) decider: Partition,
    /// It cannot be committed from this time on, by the deciding partition's clock.
    pub(super) deadline_ms: u64,
    /// When the transaction was first tried. The older of two goes first.
    pub(super) born_ms: u64,
}

/// An attempt's lock in one partition.
pub(super) struct Intent {
    pub(super) attempt: Attempt,
    pub(super) partition: Partition,
    /// A prepare that arrives twice leaves two intents, and a decision lists only one.
    pub(super) number: u64,
}

/// An attempt's fate.
#[derive(Serialize, Deserialize)]
pub(super) struct Decision {
    deadline_ms: u64,
    /// The intents to apply, by partition and number. An aborted attempt has none.
    intents: Vec<(Partition, u64)>,
}

pub(super) fn locks_key(partition: Partition) -> Key {
    Key::new(partition, "locks")
}

fn writes_key(partition: Partition) -> Key {
    Key::new(partition, "intents")
}

pub(super) fn decisions_key(partition: Partition) -> Key {
    Key::new(partition, "decisions")
}

impl Attempt {
    pub(super) fn is_older_than(&self, other: &Self) -> bool {
        (self.born_ms, self.id) < (other.born_ms, other.id)
    }

    /// The operation that checks the conditions of `part`, and leaves an intent for its writes.
    pub(super) fn prepare(&self, partition: Partition, part: &Operation) -> Operation {
        let mut lock = json(self);
        lock.push(b'\n');
        lock.extend(locks::held_by(part));
        let mut waiting = Vec::new();
        ciborium::into_writer(&part.writes, &mut waiting).expect("writes are plain data");
        Operation {
            conditions: part.conditions.clone(),
            writes: vec![
                Write::PutNumbered(locks_key(partition), lock.into()),
                Write::PutNumbered(writes_key(partition), waiting.into()),
            ],
            durability: Durability::Counted,
            runs_when_full: part.runs_when_full,
            ..Operation::default()
        }
    }

    /// The operation that runs the deciding partition's `part`, and with that commits `intents`.
    pub(super) fn decide(&self, mut part: Operation, intents: &[Intent]) -> Operation {
        let intents = intents.iter().map(|it| (it.partition, it.number)).collect();
        let (is_undecided, record) = self.record(intents);
        part.conditions.extend([is_undecided, Condition::Before(self.deadline_ms)]);
        part.writes.push(record);
        Operation { durability: Durability::Counted, ..part }
    }

    /// Its decision, once the replicas have it. The time is the deciding partition's.
    pub(super) async fn decision(&self, backend: &dyn Backend) -> Result<(Option<Decision>, u64)> {
        let reads = vec![Read::field(&decisions_key(self.decider), self.id.to_string())];
        let operation = Operation { reads, durability: Durability::Read, ..Operation::default() };
        let outcome = backend.execute(self.decider, &operation).await?;
        let decision = outcome.found[0].fields.first().map(|(_, it)| parse(it, "decisions"));
        Ok((decision.transpose()?, outcome.clock_ms))
    }

    /// Aborts it unless it has been decided, and returns its fate with the deciding partition's
    /// time. From the deadline on, an abort may stand for a commit that has been forgotten.
    pub(super) async fn abort(&self, backend: &dyn Backend) -> Result<(Decision, u64)> {
        let (is_undecided, record) = self.record(Vec::new());
        let operation = Operation {
            conditions: vec![is_undecided],
            // Reading nothing asks for the time.
            reads: vec![Read::Fields(decisions_key(self.decider), Vec::new())],
            writes: vec![record],
            durability: Durability::Counted,
            runs_when_full: true,
        };
        loop {
            let outcome = backend.execute(self.decider, &operation).await?;
            if outcome.verdict == Verdict::Done {
                let aborted = Decision { deadline_ms: self.deadline_ms, intents: Vec::new() };
                return Ok((aborted, outcome.clock_ms));
            } else if let (Some(decision), clock_ms) = self.decision(backend).await? {
                return Ok((decision, clock_ms));
            }
        }
    }

    fn record(&self, intents: Vec<(Partition, u64)>) -> (Condition, Write) {
        let (key, field) = (decisions_key(self.decider), self.id.to_string());
        let decision = json(&Decision { deadline_ms: self.deadline_ms, intents });
        (
            Condition::Fields(key.clone(), vec![(field.clone(), Bytes::new())]),
            Write::Put(key, vec![(field, decision.into())]),
        )
    }
}

impl Decision {
    pub(super) fn is_commit(&self) -> bool {
        !self.intents.is_empty()
    }
}

impl Intent {
    /// Reads one field of a partition's locks.
    pub(super) fn parse(partition: Partition, field: &str, lock: &[u8]) -> Result<Self> {
        let attempt = parse(lock.split(|it| *it == b'\n').next().unwrap_or_default(), "locks")?;
        let number = field.parse().map_err(|_| Damage::Row("locks".into()))?;
        Ok(Self { attempt, partition, number })
    }

    /// Makes `writes` and lifts the lock, unless that has been done.
    pub(super) async fn finish(&self, backend: &dyn Backend, mut writes: Vec<Write>) -> Result<()> {
        let (locks, field) = (locks_key(self.partition), self.number.to_string());
        writes.push(Write::Delete(locks.clone(), vec![field.clone()]));
        writes.push(Write::Delete(writes_key(self.partition), vec![field.clone()]));
        let operation = Operation {
            // A promoted replica may have given the number to another attempt.
            conditions: vec![Condition::Fields(locks, vec![(field, json(&self.attempt).into())])],
            writes,
            durability: Durability::Repeatable,
            runs_when_full: true,
            ..Operation::default()
        };
        backend.execute(self.partition, &operation).await.map(drop)
    }

    /// Applies it if `decision` lists it, and else drops it.
    pub(super) async fn resolve(&self, backend: &dyn Backend, decision: &Decision) -> Result<()> {
        if !decision.intents.contains(&(self.partition, self.number)) {
            return self.finish(backend, Vec::new()).await;
        }
        let reads = vec![Read::field(&writes_key(self.partition), self.number.to_string())];
        let reading = Operation { reads, ..Operation::default() };
        let outcome = backend.execute(self.partition, &reading).await?;
        let Some((_, waiting)) = outcome.found[0].fields.first() else { return Ok(()) };
        let writes = ciborium::from_reader(&**waiting);
        self.finish(backend, writes.map_err(|_| Damage::Row("intents".into()))?).await
    }

    /// Resolves it if its attempt has been decided, or if that `may_abort` it at the deciding
    /// partition's time.
    pub(super) async fn settle(
        &self,
        backend: &dyn Backend,
        may_abort: impl FnOnce(u64) -> bool,
    ) -> Result<()> {
        let decision = match self.attempt.decision(backend).await? {
            (Some(decision), _) => decision,
            (None, clock_ms) if may_abort(clock_ms) => self.attempt.abort(backend).await?.0,
            (None, _) => return Ok(()),
        };
        self.resolve(backend, &decision).await
    }
}

/// Deletes those of a partition's `decisions` that nobody can need again at `clock_ms`: their
/// deadlines have passed, and they are not among the attempts that are `still_locked`.
pub(super) async fn forget(
    backend: &dyn Backend,
    partition: Partition,
    decisions: &[(String, Bytes)],
    clock_ms: u64,
    still_locked: impl Fn(Partition, &str) -> bool,
) -> Result<()> {
    let (mut fields, mut latest_ms) = (Vec::new(), 0);
    for (id, decision) in decisions {
        let Decision { deadline_ms, intents } = parse(decision, "decisions")?;
        if deadline_ms <= clock_ms && !intents.iter().any(|(it, _)| still_locked(*it, id)) {
            fields.push(id.clone());
            latest_ms = latest_ms.max(deadline_ms);
        }
    }
    let forgetting = fields.chunks(crate::backend::PAGE).map(|fields| async move {
        let operation = Operation {
            conditions: vec![Condition::After(latest_ms)],
            writes: vec![Write::Delete(decisions_key(partition), fields.to_vec())],
            durability: Durability::Repeatable,
            runs_when_full: true,
            ..Operation::default()
        };
        backend.execute(partition, &operation).await
    });
    try_join_all(forgetting).await.map(drop)
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

fn parse<T: serde::de::DeserializeOwned>(bytes: &[u8], table: &str) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| StoreError::from(Damage::Row(table.into())))
}
