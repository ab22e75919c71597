//! The back end in one redb file, for one process. Every write is on disk before it is answered.
//!
//! # Errors
//! Each function fails if another process has the file open, if it is empty, if it cannot be read
//! or written, or if a later version of zoned wrote it.

mod file;
mod format1;
mod tables;

use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use parking_lot::Mutex;
use redb::{ReadableDatabase, TableHandle, WriteTransaction};
use tokio::sync::broadcast;

use self::file::{FILE_NAME, StoreFile, open_database};
use self::tables::{FileTables, failed};
use crate::archive::{Item, Restorer, in_order};
use crate::backend::memory::MemoryTables;
use crate::backend::{Backend, Memory, Operation, Outcome, Partition, local};
use crate::commit::MAX_UNREAD_INVALIDATIONS;
use crate::options::{FORMAT_VERSION, worlds_among};
use crate::{
    Archive, Existing, Imported, Invalidation, Result, Store, StoreError, StoreOptions, feed, rules,
};

struct Embedded(Arc<Inner>);

struct Inner {
    file: StoreFile,
    world: StoreOptions,
    transient: Mutex<MemoryTables>,
    invalidations: broadcast::Sender<Invalidation>,
}

/// Opens a world in `folder`, making both if need be. One in an earlier format is migrated.
pub fn open(folder: &Path, world: StoreOptions) -> Result<Store> {
    let file = StoreFile::open(folder)?;
    file.with_database(|database| {
        let transaction = database.begin_write().map_err(failed)?;
        if migrate(&transaction, &world, folder)? {
            transaction.commit().map_err(in_doubt)?;
        }
        Ok(())
    })?;
    let invalidations = broadcast::Sender::new(MAX_UNREAD_INVALIDATIONS);
    let inner = Inner { file, world: world.clone(), transient: Mutex::default(), invalidations };
    Ok(Store::new(Arc::new(Embedded(inner.into())), world))
}

/// The prefixes that the store in `folder` has, in order. It makes nothing.
pub fn worlds(folder: &Path) -> Result<Vec<String>> {
    if !folder.join(FILE_NAME).exists() {
        return Ok(Vec::new());
    }
    let database = open_database(folder)?;
    let transaction = database.begin_read().map_err(failed)?;
    let tables = transaction.list_tables().map_err(failed)?;
    Ok(worlds_among(&Vec::from_iter(tables.map(|it| it.name().to_owned()))))
}

/// A copy in memory of a world in `folder`, which stays as it is.
pub fn copy(folder: &Path, world: StoreOptions) -> Result<Store> {
    Ok(Store::new(read(folder, &world)?, world))
}

/// A world in `folder` as it is now.
pub async fn export(folder: &Path, world: &StoreOptions) -> Result<Archive> {
    Archive::of(read(folder, world)?, &world.prefix, now_ms()).await
}

/// Makes a world in `folder` what `archive` says, or changes nothing.
pub async fn import(
    folder: &Path,
    world: &StoreOptions,
    archive: &Archive,
    existing: Existing,
) -> Result<Imported> {
    drop(StoreFile::open(folder)?);
    let old = read(folder, world)?;
    if existing == Existing::Keep && old.keys().iter().any(|it| rules::keys::is_state(&it.name)) {
        return Ok(Imported::Occupied);
    }
    let used_feed_id = rules::feed::highest_id(&Store::new(old, world.clone()).world).await?;
    let database = open_database(folder)?;
    let transaction = database.begin_write().map_err(failed)?;
    migrate(&transaction, world, folder)?;
    let next_run = |last_id: u64| feed::next_run(now_ms(), last_id.max(used_feed_id));
    replace(&transaction, world, &archive.items, next_run)?;
    transaction.commit().map_err(in_doubt)?;
    Ok(Imported::Done)
}

/// An earlier format is migrated in a transaction that is never committed.
fn read(folder: &Path, world: &StoreOptions) -> Result<Arc<Memory>> {
    let database = open_database(folder)?;
    let transaction = database.begin_write().map_err(failed)?;
    migrate(&transaction, world, folder)?;
    let copy = Memory::new(1, now_ms());
    let mut transient = MemoryTables::default();
    FileTables::open(&transaction, world, &mut transient)?.copy_to(&mut copy.tables(0))?;
    Ok(copy.into())
}

/// Brings the world to the current format, and says whether that took any writing.
fn migrate(transaction: &WriteTransaction, world: &StoreOptions, folder: &Path) -> Result<bool> {
    match tables::format_of(transaction, world)? {
        Some(FORMAT_VERSION) => return Ok(false),
        Some(1) => {
            let (items, used_feed_id) = format1::take(transaction, world)?;
            replace(transaction, world, &items, |_| used_feed_id)?;
        }
        Some(found) => {
            let place = folder.join(FILE_NAME).display().to_string();
            return Err(StoreError::Format { place, found: found.to_string() });
        }
        None => {}
    }
    tables::set_format(transaction, world, FORMAT_VERSION).map(|()| true)
}

/// `used_feed_id` is given the id of the last entry among `items`.
fn replace(
    transaction: &WriteTransaction,
    world: &StoreOptions,
    items: &[Item],
    used_feed_id: impl FnOnce(u64) -> u64,
) -> Result<()> {
    let layout = Store::new(Arc::new(Memory::new(1, 0)), world.clone());
    let mut restorer = Restorer::new(&layout.world);
    let writes = restorer.page(in_order(items));
    let used_feed_id = used_feed_id(restorer.last_feed_id());

    let mut transient = MemoryTables::default();
    let mut tables = FileTables::open(transaction, world, &mut transient)?;
    tables.clear()?;
    for operation in writes.values().chain(restorer.finish(used_feed_id).values()) {
        local::execute(&mut tables, operation, now_ms(), &mut Vec::new())?;
    }
    Ok(())
}

fn in_doubt(error: impl std::fmt::Display) -> StoreError {
    failed(error).sent()
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

impl Inner {
    fn execute(&self, operation: &Operation) -> Result<Outcome> {
        self.file.with_database(|database| {
            let transaction = database.begin_write().map_err(failed)?;
            let (mut transient, mut published) = (self.transient.lock(), Vec::new());
            let mut tables = FileTables::open(&transaction, &self.world, &mut transient)?;
            let outcome = local::execute(&mut tables, operation, now_ms(), &mut published)?;
            let has_changed = tables.has_changed();
            drop(tables);
            if has_changed {
                transaction.commit().map_err(in_doubt)?;
            }
            published.into_iter().for_each(|it| drop(self.invalidations.send(it)));
            Ok(outcome)
        })
    }
}

#[async_trait]
impl Backend for Embedded {
    fn partitions(&self) -> Partition {
        1
    }

    async fn execute(&self, _: Partition, operation: &Operation) -> Result<Outcome> {
        let (inner, operation) = (self.0.clone(), operation.clone());
        tokio::task::spawn_blocking(move || inner.execute(&operation)).await.map_err(in_doubt)?
    }

    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>> {
        Ok(self.0.invalidations.subscribe())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance;

    #[tokio::test]
    async fn conforms() {
        let folders = tempfile::tempdir().unwrap();
        conformance::run(async |options: StoreOptions| {
            open(&folders.path().join(&options.prefix), options).unwrap()
        })
        .await;
    }

    #[tokio::test]
    async fn prefixes_keep_worlds_apart_in_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let open = async |options| open(folder.path(), options).unwrap();
        conformance::prefixes_keep_worlds_apart(open).await;
    }

    #[tokio::test]
    async fn archives_carry_what_a_zone_keeps_for_itself() {
        let (folder, world) = (tempfile::tempdir().unwrap(), StoreOptions::new("world"));
        conformance::archives_carry_what_a_zone_keeps_for_itself(
            async |archive| {
                let imported = import(folder.path(), &world, archive, Existing::Replace).await;
                assert_eq!(imported, Ok(Imported::Done));
                open(folder.path(), world.clone()).unwrap()
            },
            async || export(folder.path(), &world).await.unwrap(),
        )
        .await;
    }

    #[test]
    fn a_locked_folder_and_another_format_are_refused_by_name() {
        let (folder, world) = (tempfile::tempdir().unwrap(), StoreOptions::new("world"));
        let first = open(folder.path(), world.clone()).unwrap();
        let locked = StoreError::Locked(folder.path().to_owned());
        assert_eq!(open(folder.path(), world.clone()).err(), Some(locked));
        drop(first);

        let database = open_database(folder.path()).unwrap();
        let transaction = database.begin_write().unwrap();
        tables::set_format(&transaction, &world, 7).unwrap();
        transaction.commit().unwrap();
        drop(database);
        let message = open(folder.path(), world).err().unwrap().to_string();
        assert!(message.ends_with(
            "zoned.redb has store format 7, and this version of zoned reads only format 2"
        ));
    }
}
