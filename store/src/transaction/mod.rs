//! Optimistic transactions over any number of partitions.
//!
//! A rule reads and writes through a [`Transaction`] as if it were alone. Its writes are stored
//! only if all that it rested on is unchanged, and otherwise it is run again.

mod coordinator;
mod intents;
mod locks;
#[cfg(test)]
mod simulation;

use std::collections::BTreeMap;

use bytes::Bytes;

pub(crate) use self::coordinator::{Coordinator, Freshness};
use crate::backend::{Condition, Durability, Key, Operation, Partition, Read, Write};
use crate::{Result, StoreError};

/// How often a transaction is tried before it gives way to its rivals.
const MAX_TRIES: u32 = 64;

/// The first tries follow each other at once, since a wrong guess is no sign of a rival.
const TRIES_WITHOUT_PAUSE: u32 = 3;

/// Runs `$rule` until `$transaction` commits, and gives its last answer.
macro_rules! transact {
    ($transaction:expr, $rule:expr) => {
        loop {
            let answer = $rule;
            if $transaction.commit().await? {
                break answer;
            }
        }
    };
}
pub(crate) use transact;

pub(crate) struct Transaction<'a> {
    coordinator: &'a Coordinator,
    durability: Durability,
    runs_when_full: bool,
    tries: u32,
    born_ms: Option<u64>,
    work: Work,
}

/// What the current try has read and written.
#[derive(Default)]
struct Work {
    tables: BTreeMap<Key, Table>,
    /// Conditions and writes that commute, each with the key that it concerns.
    conditions: Vec<(Key, Condition)>,
    writes: Vec<(Key, Write)>,
    times_ms: BTreeMap<Partition, u64>,
    is_void: bool,
}

#[derive(Default)]
struct Table {
    fields: BTreeMap<String, Field>,
    size: Option<u64>,
    is_scanned: bool,
    is_cleared: bool,
}

#[derive(Default)]
struct Field {
    /// What was read or guessed. The inner `None` is an absent field.
    stored: Option<Option<Bytes>>,
    /// The start of `stored` that must still be there.
    guard: Option<Bytes>,
    change: Option<Change>,
}

enum Change {
    Put(Bytes),
    Update(Bytes),
    Delete,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(coordinator: &'a Coordinator, durability: Durability) -> Self {
        let work = Work::default();
        Self { coordinator, durability, runs_when_full: false, tries: 0, born_ms: None, work }
    }

    pub(crate) fn random(&self) -> u64 {
        self.coordinator.backend().random()
    }

    /// Whether nothing has gone against it yet, so that guesses are worth making.
    pub(crate) fn is_first_try(&self) -> bool {
        self.tries == 0
    }

    /// Ends this try without sending anything, as when a guess has led to a refusal.
    pub(crate) fn start_over(&mut self) {
        self.work.is_void = true;
    }

    /// Lets it run although the store is full.
    pub(crate) fn allow_when_full(&mut self) {
        self.runs_when_full = true;
    }

    /// Reads in one round trip what later calls will want.
    pub(crate) async fn fetch(&mut self, reads: impl IntoIterator<Item = Read>) -> Result<()> {
        let reads = Vec::from_iter(reads.into_iter().filter_map(|it| self.unknown(it)));
        if reads.is_empty() {
            return Ok(());
        }
        let answers = self.coordinator.read(reads.clone(), Freshness::Peek).await?;
        for (read, (found, now_ms)) in reads.into_iter().zip(answers) {
            self.work.times_ms.entry(read.key().partition).or_insert(now_ms);
            let table = self.table(read.key());
            for (field, value) in found.fields {
                table.fields.entry(field).or_default().stored.get_or_insert(Some(value));
            }
            match read {
                Read::Fields(_, fields) => fields.into_iter().for_each(|field| {
                    table.fields.entry(field).or_default().stored.get_or_insert(None);
                }),
                Read::Page(..) => table.is_scanned = true,
                Read::Size(_) => table.size = Some(found.size),
                Read::Entries { .. } => {}
            }
        }
        Ok(())
    }

    /// The part of `read` that has to be asked for.
    fn unknown(&self, mut read: Read) -> Option<Read> {
        let Some(table) = self.work.tables.get(read.key()) else { return Some(read) };
        let is_needed = match &mut read {
            Read::Fields(_, fields) => {
                fields.retain(|it| table.fields.get(it).is_none_or(|it| !it.is_known()));
                !fields.is_empty() && !table.is_scanned && !table.is_cleared
            }
            Read::Page(..) => !table.is_scanned,
            Read::Size(_) => table.size.is_none(),
            Read::Entries { .. } => false,
        };
        is_needed.then_some(read)
    }

    /// Takes a field to have this value without reading it. The rule must then rest on it.
    pub(crate) fn guess(&mut self, key: &Key, field: &str, value: Option<Bytes>) {
        self.field(key, field).stored.get_or_insert(value);
    }

    /// Reads a field, and does not rest on it.
    pub(crate) async fn peek(&mut self, key: &Key, field: &str) -> Result<Option<Bytes>> {
        if !self.field(key, field).is_known() {
            self.fetch([Read::field(key, field)]).await?;
        }
        let is_cleared = self.table(key).is_cleared;
        Ok(self.field(key, field).value(is_cleared))
    }

    /// Reads a field, and rests on it. No value in the table may be the start of another.
    pub(crate) async fn get(&mut self, key: &Key, field: &str) -> Result<Option<Bytes>> {
        self.get_by(key, field, <[u8]>::len).await
    }

    /// Reads a field, and rests on as many of its first bytes as tell its versions apart.
    pub(crate) async fn get_by(
        &mut self,
        key: &Key,
        field: &str,
        version_length: fn(&[u8]) -> usize,
    ) -> Result<Option<Bytes>> {
        let value = self.peek(key, field).await?;
        let is_cleared = self.table(key).is_cleared;
        let field = self.field(key, field);
        if field.change.is_none() && !is_cleared {
            let stored = field.stored.clone().flatten().unwrap_or_default();
            field.guard = Some(stored.slice(..version_length(&stored)));
        }
        Ok(value)
    }

    /// Reads a whole table in order, and does not rest on it.
    pub(crate) async fn scan(&mut self, key: &Key) -> Result<Vec<(String, Bytes)>> {
        self.fetch([Read::Page(key.clone(), 0)]).await?;
        let Table { fields, is_cleared, .. } = self.table(key);
        let present = |(name, it): (&String, &Field)| Some((name.clone(), it.value(*is_cleared)?));
        Ok(fields.iter().filter_map(present).collect())
    }

    /// Reads a whole table that it has not written, and rests on all of it.
    pub(crate) async fn get_all(&mut self, key: &Key) -> Result<Vec<(String, Bytes)>> {
        let fields = self.scan(key).await?;
        for (field, value) in &fields {
            self.field(key, field).guard = Some(value.clone());
        }
        self.require(key, Condition::AtMostFields(key.clone(), fields.len() as u64));
        Ok(fields)
    }

    /// The number of a table's stored fields. It does not rest on that.
    pub(crate) async fn size(&mut self, key: &Key) -> Result<u64> {
        self.fetch([Read::Size(key.clone())]).await?;
        Ok(self.table(key).size.unwrap_or(0))
    }

    /// The time in the partition of `key`, when this try first read there.
    pub(crate) async fn now_ms(&mut self, key: &Key) -> Result<u64> {
        if !self.work.times_ms.contains_key(&key.partition) {
            self.size(key).await?;
        }
        Ok(self.work.times_ms[&key.partition])
    }

    /// Adds a condition on `key` that other writers to it need not break.
    pub(crate) fn require(&mut self, key: &Key, condition: Condition) {
        self.work.conditions.push((key.clone(), condition));
    }

    pub(crate) fn put(&mut self, key: &Key, field: &str, value: impl Into<Bytes>) {
        self.field(key, field).change = Some(Change::Put(value.into()));
    }

    /// Sets a field if it is present. This try's own reads do not show that.
    pub(crate) fn update(&mut self, key: &Key, field: &str, value: impl Into<Bytes>) {
        self.field(key, field).change = Some(Change::Update(value.into()));
    }

    pub(crate) fn delete(&mut self, key: &Key, field: &str) {
        self.field(key, field).change = Some(Change::Delete);
    }

    pub(crate) fn clear(&mut self, key: &Key) {
        let table = self.table(key);
        table.is_cleared = true;
        table.fields.values_mut().for_each(|it| it.change = None);
    }

    /// Adds entries to a log that keeps about `capacity`.
    pub(crate) fn append(&mut self, key: &Key, entries: Vec<Bytes>, capacity: u64) {
        let earlier = self.work.writes.iter_mut().find_map(|(_, write)| match write {
            Write::Append(log, entries, _) if log == key => Some(entries),
            _ => None,
        });
        match earlier {
            Some(earlier) => earlier.extend(entries),
            None => self.write(key, Write::Append(key.clone(), entries, capacity)),
        }
    }

    /// Adds a write to the partition of `key` that this try's own reads do not show.
    pub(crate) fn write(&mut self, key: &Key, write: Write) {
        self.work.writes.push((key.clone(), write));
    }

    /// The writes of a rule that has read nothing, for a world that nobody else is using.
    pub(crate) fn into_writes(self) -> BTreeMap<Partition, Operation> {
        self.work.into_parts(self.durability, self.runs_when_full).0
    }

    /// Ends this try. If it says no, nothing was written and the rule must run again.
    pub(crate) async fn commit(&mut self) -> Result<bool> {
        let work = std::mem::take(&mut self.work);
        if !work.is_void {
            let (mut parts, decider) = work.into_parts(self.durability, self.runs_when_full);
            if !parts.values().any(Operation::is_write) {
                let durability = match self.durability {
                    Durability::Advisory => return Ok(true),
                    Durability::Saved => Durability::Advisory,
                    _ => Durability::Read,
                };
                parts.values_mut().for_each(|it| it.durability = durability);
            }
            if self.coordinator.commit(parts, decider, &mut self.born_ms).await? {
                return Ok(true);
            }
        }
        self.tries += 1;
        if self.tries >= MAX_TRIES {
            return Err(StoreError::Contended);
        } else if let Some(tries) = self.tries.checked_sub(TRIES_WITHOUT_PAUSE) {
            self.coordinator.pause(tries).await;
        }
        Ok(false)
    }

    fn table(&mut self, key: &Key) -> &mut Table {
        self.work.tables.entry(key.clone()).or_default()
    }

    fn field(&mut self, key: &Key, field: &str) -> &mut Field {
        let fields = &mut self.table(key).fields;
        if !fields.contains_key(field) {
            fields.insert(field.into(), Field::default());
        }
        fields.get_mut(field).expect("it has just been inserted")
    }
}

impl Field {
    fn is_known(&self) -> bool {
        self.stored.is_some() || matches!(self.change, Some(Change::Put(_) | Change::Delete))
    }

    fn value(&self, is_table_cleared: bool) -> Option<Bytes> {
        match &self.change {
            Some(Change::Put(value)) => Some(value.clone()),
            Some(Change::Delete) => None,
            _ => self.stored.clone().flatten().filter(|_| !is_table_cleared),
        }
    }
}

impl Work {
    /// The operation for each partition, and the partition that decides.
    fn into_parts(
        self,
        durability: Durability,
        runs_when_full: bool,
    ) -> (BTreeMap<Partition, Operation>, Partition) {
        let (mut conditions, mut writes) = (self.conditions, Vec::new());
        for (key, table) in self.tables {
            let (mut guards, mut puts, mut updates, mut deletions) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (name, Field { guard, change, .. }) in table.fields {
                guards.extend(guard.map(|it| (name.clone(), it)));
                match change {
                    Some(Change::Put(value)) => puts.push((name, value)),
                    Some(Change::Update(value)) => updates.push((name, value)),
                    Some(Change::Delete) => deletions.push(name),
                    None => {}
                }
            }
            if !guards.is_empty() {
                conditions.push((key.clone(), Condition::Fields(key.clone(), guards)));
            }
            let changes = [
                table.is_cleared.then(|| Write::Clear(key.clone())),
                (!puts.is_empty()).then(|| Write::Put(key.clone(), puts)),
                (!updates.is_empty()).then(|| Write::Update(key.clone(), updates)),
                (!deletions.is_empty()).then(|| Write::Delete(key.clone(), deletions)),
            ];
            writes.extend(changes.into_iter().flatten().map(|it| (key.clone(), it)));
        }
        writes.extend(self.writes);

        // A condition on a size would hold up every new field while it was locked.
        let rank = |key: &Key, is_size| (key.contention, is_size, key.partition);
        let is_size = |it: &Condition| matches!(it, Condition::AtMostFields(..));
        let ranks = conditions.iter().map(|(key, it)| rank(key, is_size(it)));
        let decider = ranks.chain(writes.iter().map(|(key, _)| rank(key, false))).max();

        let mut parts = BTreeMap::new();
        let new = || Operation { durability, runs_when_full, ..Operation::default() };
        for (key, condition) in conditions {
            parts.entry(key.partition).or_insert_with(new).conditions.push(condition);
        }
        for (key, write) in writes {
            parts.entry(key.partition).or_insert_with(new).writes.push(write);
        }
        (parts, decider.map_or(0, |(_, _, partition)| partition))
    }
}
