//! An operation as instructions for `lua/execute.lua`, and that script's answer as an outcome.
//!
//! An instruction is a letter, the index of a key and a number of arguments. Conditions and reads
//! have small letters, and writes have capitals.

use std::collections::HashMap;

use bytes::Bytes;
use redis::{ErrorKind, FromRedisValue, RedisResult, ScriptInvocation, ToRedisArgs, Value};

use super::layout::Layout;
use super::scripts::EXECUTE;
use crate::backend::{
    Condition, Found, Key, Operation, Outcome, PAGE, Partition, Read, Verdict, Write, longest_log,
};

/// The most arguments of one instruction. Lua unpacks fewer than 8,000.
const MAX_ARGUMENTS: usize = 2000;

/// The largest number that is sent. Lua holds it exactly, and no log gets as long.
const MAX_NUMBER: u64 = 1 << 50;

/// The header, and the table of an export.
const FIXED_KEYS: usize = 2;

pub(super) struct Program<'a> {
    layout: &'a Layout,
    partition: Partition,
    instructions: Vec<u8>,
    keys: Vec<String>,
    indices: HashMap<&'a str, u32>,
    arguments: Vec<Argument<'a>>,
    reads: &'a [Read],
}

enum Argument<'a> {
    Bytes(&'a [u8]),
    Number(i64),
    Cursor(u64),
}

impl<'a> Program<'a> {
    pub(super) fn new(layout: &'a Layout, partition: Partition, operation: &'a Operation) -> Self {
        let mut program = Self {
            layout,
            partition,
            instructions: Vec::with_capacity(128),
            keys: vec![layout.header(partition), layout.key(partition, "export")],
            indices: HashMap::new(),
            arguments: Vec::with_capacity(32),
            reads: &operation.reads,
        };
        if operation.needs_time() {
            program.add(b't', None, []);
        }
        operation.conditions.iter().for_each(|it| program.add_condition(it));
        operation.reads.iter().for_each(|it| program.add_read(it));
        if operation.is_write() || operation.runs_when_full {
            program.add_writes(operation);
        }
        program
    }

    /// Adds a write of no meaning.
    pub(super) fn with_barrier(mut self) -> Self {
        self.add(b'B', None, []);
        self
    }

    /// Adds the deletion of keys that are none of the world's tables.
    pub(super) fn with_deletions(mut self, keys: &[String]) -> Self {
        for key in keys {
            self.keys.push(key.clone());
            self.push(b'X', self.keys.len() as u32, 0);
        }
        self
    }

    /// Given a term and a count, the call runs only in that term, and if the partition's history
    /// has got that far.
    pub(super) fn call(&self, history: Option<(&str, u64)>) -> ScriptInvocation<'static> {
        let mut call = EXECUTE.prepare_invoke();
        call.key(&self.keys).key(self.layout.sentry(self.partition));
        call.arg(&self.instructions).arg(history.unwrap_or(("", 0))).arg(&self.arguments);
        call
    }

    /// The outcome, or nothing if the partition is closed for the start of an export.
    pub(super) fn outcome(&self, answer: Vec<Value>) -> RedisResult<Option<Outcome>> {
        let mut answer = answer.into_iter();
        let verdict = match next(&mut answer)? {
            0 => Verdict::Done,
            1 => Verdict::Locked,
            2 => Verdict::Refused,
            _ => return Ok(None),
        };
        let number = next(&mut answer)?;
        let (now_ms, clock_ms) = (next(&mut answer)?, next(&mut answer)?);
        let reads = if verdict == Verdict::Done { self.reads } else { &[] };
        let found = reads.iter().map(|it| found(it, &mut answer)).collect::<RedisResult<_>>()?;
        Ok(Some(Outcome { verdict, number, now_ms, clock_ms, found }))
    }

    fn add_condition(&mut self, condition: &'a Condition) {
        match condition {
            Condition::Unlocked(key, tokens) => self.add(b'u', Some(key), [bytes(tokens)]),
            Condition::Fields(key, fields) => self.add_pairs(b'f', key, fields),
            Condition::Below(key, field, limit) => {
                self.add(b'b', Some(key), [bytes(field), number(*limit)]);
            }
            Condition::AtMostFields(key, most) => self.add(b'h', Some(key), [number(*most)]),
            Condition::AtMostEntries(key, most) => self.add(b'l', Some(key), [number(*most)]),
            Condition::Before(time_ms) => self.add(b'<', None, [number(*time_ms)]),
            Condition::After(time_ms) => self.add(b'>', None, [number(*time_ms)]),
        }
    }

    fn add_read(&mut self, read: &'a Read) {
        match read {
            Read::Fields(key, fields) => self.add_names(b'g', key, fields),
            Read::Page(key, cursor) => {
                self.add(b'p', Some(key), [Argument::Cursor(*cursor), number(PAGE as u64)]);
            }
            Read::Size(key) => self.add(b's', Some(key), []),
            Read::Entries { key, from, limit } => {
                self.add(b'e', Some(key), [number(*from), number(*limit as u64)]);
            }
        }
    }

    fn add_writes(&mut self, operation: &'a Operation) {
        // A key of the wrong type must fail before any write, or with the first.
        for (index, write) in operation.writes.iter().enumerate() {
            let (key, check) = match write {
                Write::Put(key, _) | Write::Update(key, _) | Write::Delete(key, _) => (key, b'h'),
                Write::PutNumbered(key, _) | Write::Add(key, ..) => (key, b'h'),
                Write::Append(key, ..) | Write::Rewrite(key, ..) | Write::Trim(key, _) => {
                    (key, b'l')
                }
                Write::Clear(_) | Write::Publish(_) => continue,
            };
            if index > 0 && !self.indices.contains_key(&*key.name) {
                self.add(check, Some(key), []);
            }
        }
        if operation.runs_when_full {
            self.add(b'V', None, []);
        }
        if operation.is_counted() || !operation.runs_when_full {
            self.add(if operation.is_counted() { b'C' } else { b'W' }, None, []);
        }
        for condition in &operation.conditions {
            if let Condition::After(time_ms) = condition {
                self.add(b'K', None, [number(*time_ms)]);
            }
        }
        operation.writes.iter().for_each(|it| self.add_write(it));
    }

    fn add_write(&mut self, write: &'a Write) {
        match write {
            Write::Put(key, fields) => self.add_pairs(b'P', key, fields),
            Write::Update(key, fields) => self.add_pairs(b'U', key, fields),
            Write::PutNumbered(key, value) => self.add(b'N', Some(key), [bytes(value)]),
            Write::Delete(key, fields) => self.add_names(b'D', key, fields),
            Write::Clear(key) => self.add(b'X', Some(key), []),
            Write::Add(key, field, amount) => {
                self.add(b'+', Some(key), [bytes(field), Argument::Number(*amount)]);
            }
            Write::Append(key, entries, capacity) => {
                for entries in entries.chunks(MAX_ARGUMENTS) {
                    let bounds = [number(longest_log(*capacity)), number(*capacity)];
                    self.add(b'A', Some(key), bounds.into_iter().chain(entries.iter().map(bytes)));
                }
            }
            Write::Rewrite(key, at, entry) => {
                self.add(b'R', Some(key), [number(*at), bytes(entry)])
            }
            Write::Trim(key, position) => self.add(b'T', Some(key), [number(*position)]),
            Write::Publish(message) => {
                let command = if self.layout.is_cluster() { "SPUBLISH" } else { "PUBLISH" };
                self.add(b'M', None, [bytes(command), bytes(message)]);
            }
        }
    }

    fn add_pairs(&mut self, letter: u8, key: &'a Key, fields: &'a [(String, Bytes)]) {
        for fields in fields.chunks(MAX_ARGUMENTS / 2) {
            let pairs = fields.iter().flat_map(|(field, value)| [bytes(field), bytes(value)]);
            self.add(letter, Some(key), pairs);
        }
    }

    fn add_names(&mut self, letter: u8, key: &'a Key, fields: &'a [String]) {
        for fields in fields.chunks(MAX_ARGUMENTS) {
            self.add(letter, Some(key), fields.iter().map(bytes));
        }
    }

    fn add(
        &mut self,
        letter: u8,
        key: Option<&'a Key>,
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) {
        let index = key.map_or(FIXED_KEYS as u32, |key| {
            *self.indices.entry(&key.name).or_insert_with(|| {
                self.keys.push(self.layout.key(self.partition, &key.name));
                self.keys.len() as u32
            })
        });
        let before = self.arguments.len();
        self.arguments.extend(arguments);
        self.push(letter, index, (self.arguments.len() - before) as u16);
    }

    fn push(&mut self, letter: u8, key_index: u32, arguments: u16) {
        self.instructions.push(letter);
        self.instructions.extend(key_index.to_le_bytes());
        self.instructions.extend(arguments.to_le_bytes());
    }
}

fn bytes<T: AsRef<[u8]> + ?Sized>(value: &T) -> Argument<'_> {
    Argument::Bytes(value.as_ref())
}

fn number(value: u64) -> Argument<'static> {
    Argument::Number(value.min(MAX_NUMBER) as i64)
}

impl ToRedisArgs for Argument<'_> {
    fn write_redis_args<W: ?Sized + redis::RedisWrite>(&self, out: &mut W) {
        match self {
            Self::Bytes(bytes) => out.write_arg(bytes),
            Self::Number(number) => number.write_redis_args(out),
            Self::Cursor(cursor) => cursor.write_redis_args(out),
        }
    }
}

fn found(read: &Read, answer: &mut impl Iterator<Item = Value>) -> RedisResult<Found> {
    let mut found = Found::default();
    match read {
        Read::Fields(_, fields) => {
            for fields in fields.chunks(MAX_ARGUMENTS) {
                let values: Vec<Option<Vec<u8>>> = next(answer)?;
                let present = |(field, value): (&String, Option<Vec<u8>>)| {
                    Some((field.clone(), value?.into()))
                };
                found.fields.extend(fields.iter().zip(values).filter_map(present));
            }
        }
        Read::Page(..) => {
            let (cursor, fields): (u64, Vec<(String, Vec<u8>)>) = next(answer)?;
            found.cursor = cursor;
            found.fields = fields.into_iter().map(|(field, value)| (field, value.into())).collect();
        }
        Read::Size(_) => found.size = next(answer)?,
        Read::Entries { .. } => {
            let (start, size, index, entries): (u64, u64, u64, Vec<Vec<u8>>) = next(answer)?;
            found.kept = start..start + size;
            found.entries = (start + index..).zip(entries.into_iter().map(Bytes::from)).collect();
        }
    }
    Ok(found)
}

fn next<T: FromRedisValue>(answer: &mut impl Iterator<Item = Value>) -> RedisResult<T> {
    let value =
        answer.next().ok_or((ErrorKind::UnexpectedReturnType, "the answer is too short"))?;
    Ok(T::from_redis_value(value)?)
}
