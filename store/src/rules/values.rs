//! Stored values with revisions, in groups. A field holds the revision, a space and the value.

use bytes::Bytes;

use super::keys::{Owner, group_named};
use super::{PRESENT, Step, World, damaged, disbanding};
use crate::backend::{Key, Read, Write};
use crate::transaction::Freshness;
use crate::{RecordGroup, Result, ValueKey, VersionedValue};

/// The length of the revision and its space.
pub(super) fn revision_length(field: &[u8]) -> usize {
    field.iter().position(|it| *it == b' ').map_or(field.len(), |it| it + 1)
}

pub(super) fn encode(revision: u64, value: &[u8]) -> Bytes {
    [revision.to_string().as_bytes(), b" ", value].concat().into()
}

pub(crate) fn decode(key: &Key, field: &[u8]) -> Result<VersionedValue> {
    let (revision, value) = field.split_at(revision_length(field));
    let revision = str::from_utf8(revision).ok().and_then(|it| it.strip_suffix(' ')?.parse().ok());
    Ok(VersionedValue { revision: revision.ok_or_else(|| damaged(key))?, value: value.into() })
}

/// Reads a value, and rests on its revision.
pub(crate) async fn get(step: &mut Step<'_>, key: &ValueKey) -> Result<VersionedValue> {
    let table = step.keys.group(&key.group);
    let field = step.tx.get_by(&table, &key.name, revision_length).await?;
    Ok(field.map(|it| decode(&table, &it)).transpose()?.unwrap_or_default())
}

/// The time in the partition that has the value.
pub(crate) async fn now_ms(step: &mut Step<'_>, key: &ValueKey) -> Result<u64> {
    step.tx.now_ms(&step.keys.group(&key.group)).await
}

/// Reads in one round trip the values that the rule will want.
pub(crate) async fn fetch(step: &mut Step<'_>, keys: &[ValueKey]) -> Result<()> {
    let reads = Vec::from_iter(keys.iter().map(|it| wanted(step, it)));
    step.tx.fetch(reads).await
}

pub(super) fn wanted(step: &Step<'_>, key: &ValueKey) -> Read {
    Read::field(&step.keys.group(&key.group), &key.name)
}

/// Takes a value to be at `revision`. Its bytes are then not known.
pub(super) fn guess(step: &mut Step<'_>, key: &ValueKey, revision: u64) {
    let field = (revision > 0).then(|| encode(revision, b""));
    step.tx.guess(&step.keys.group(&key.group), &key.name, field);
}

/// Stores a value at its next revision.
pub(crate) async fn write(step: &mut Step<'_>, key: &ValueKey, value: &[u8]) -> Result<()> {
    let revision = get(step, key).await?.revision;
    put(step, key, revision + 1, value, revision == 0);
    Ok(())
}

/// Like [`write`], for a value that has no use for revisions. It is not read, and stays at 1. No
/// bytes at all delete it.
pub(super) fn replace(step: &mut Step<'_>, key: &ValueKey, value: &[u8]) {
    match value {
        [] => step.tx.delete(&step.keys.group(&key.group), &key.name),
        value => put(step, key, 1, value, true),
    }
}

/// Stores a value at `revision`, and enters its group among its owner's if it `is_new`.
pub(crate) fn put(step: &mut Step<'_>, key: &ValueKey, revision: u64, value: &[u8], is_new: bool) {
    let table = step.keys.group(&key.group);
    step.tx.put(&table, &key.name, encode(revision, value));
    if is_new && let Some(index) = step.keys.groups_of(Owner::of(&key.group)) {
        step.tx.put(&index, &table.name, PRESENT);
    }
    disbanding::note(step, key, revision, value);
}

/// Tells those who hold a copy of the value.
pub(crate) fn invalidate(step: &mut Step<'_>, key: &ValueKey) {
    step.tx.write(&step.keys.group(&key.group), Write::Publish(super::row(key)));
}

/// An owner's groups. It rests on there being no others.
pub(super) async fn groups_of(step: &mut Step<'_>, owner: Owner<'_>) -> Result<Vec<RecordGroup>> {
    let Some(index) = step.keys.groups_of(owner) else { return Ok(Vec::new()) };
    let names = step.tx.get_all(&index).await?;
    names.iter().map(|(name, _)| group_named(name).ok_or_else(|| damaged(&index))).collect()
}

pub(super) async fn delete_groups(step: &mut Step<'_>, owner: Owner<'_>) -> Result<()> {
    for group in groups_of(step, owner).await? {
        step.tx.clear(&step.keys.group(&group));
    }
    if let Some(index) = step.keys.groups_of(owner) {
        step.tx.clear(&index);
    }
    Ok(())
}

/// Reads every value in `groups`, a page at a time.
pub(crate) async fn load(
    world: &World,
    groups: &[RecordGroup],
) -> Result<Vec<(ValueKey, VersionedValue)>> {
    let tables = Vec::from_iter(groups.iter().map(|it| world.keys.group(it)));
    let reads = tables.iter().map(|it| Read::Page(it.clone(), 0)).collect();
    let pages = world.coordinator.read(reads, Freshness::Settled).await?;
    let mut values = Vec::new();
    for ((group, table), (found, _)) in groups.iter().zip(&tables).zip(pages) {
        for (name, field) in found.fields {
            values.push((ValueKey { group: group.clone(), name }, decode(table, &field)?));
        }
    }
    Ok(values)
}

pub(crate) async fn read(world: &World, keys: &[ValueKey]) -> Result<Vec<VersionedValue>> {
    let tables = Vec::from_iter(keys.iter().map(|it| world.keys.group(&it.group)));
    let reads = tables.iter().zip(keys).map(|(table, key)| Read::field(table, &key.name));
    let answers = world.coordinator.read(reads.collect(), Freshness::Settled).await?;
    let values = tables.iter().zip(answers).map(|(table, (found, _))| match found.fields.first() {
        Some((_, field)) => decode(table, field),
        None => Ok(VersionedValue::default()),
    });
    values.collect()
}
