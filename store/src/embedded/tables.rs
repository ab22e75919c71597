//! The file's layout: one redb table for a world's format, and one for all its fields.

use bytes::Bytes;
use redb::{ReadableTable, Table, TableDefinition, WriteTransaction};

use crate::backend::local::Tables;
use crate::backend::memory::MemoryTables;
use crate::rules::keys::{TRANSIENT, join};
use crate::{Result, StoreError, StoreOptions};

/// Keyed by table and field, so that one table's fields lie together.
type Fields<'t> = Table<'t, (&'static str, &'static str), &'static [u8]>;

/// One world's tables within one transaction.
pub(super) struct FileTables<'t> {
    fields: Fields<'t>,
    /// Leases are not written down: whoever gets the file's lock knows that every earlier holder is
    /// dead.
    transient: &'t mut MemoryTables,
    has_changed: bool,
}

/// A transaction that fails before its commit has written nothing.
pub(super) fn failed(error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(format!("the embedded store failed: {error}"))
}

pub(super) fn format_of(file: &WriteTransaction, world: &StoreOptions) -> Result<Option<u64>> {
    let table: Table<'_, (), u64> =
        file.open_table(TableDefinition::new(&world.format_key())).map_err(failed)?;
    Ok(table.get(()).map_err(failed)?.map(|it| it.value()))
}

pub(super) fn set_format(file: &WriteTransaction, world: &StoreOptions, format: u64) -> Result<()> {
    let mut table: Table<'_, (), u64> =
        file.open_table(TableDefinition::new(&world.format_key())).map_err(failed)?;
    table.insert((), format).map(drop).map_err(failed)
}

impl<'t> FileTables<'t> {
    pub(super) fn open(
        file: &'t WriteTransaction,
        world: &StoreOptions,
        transient: &'t mut MemoryTables,
    ) -> Result<Self> {
        let name = join(&["zoned", &world.prefix, "tables"]);
        let fields = file.open_table(TableDefinition::new(&name)).map_err(failed)?;
        Ok(Self { fields, transient, has_changed: false })
    }

    pub(super) fn has_changed(&self) -> bool {
        self.has_changed
    }

    pub(super) fn copy_to(&self, copy: &mut MemoryTables) -> Result<()> {
        for entry in self.fields.iter().map_err(failed)? {
            let (key, value) = entry.map_err(failed)?;
            let (table, field) = key.value();
            copy.set(table, field, Some(Bytes::copy_from_slice(value.value())))?;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        self.fields.retain(|_, _| false).map_err(failed)
    }
}

impl Tables for FileTables<'_> {
    fn get(&self, table: &str, field: &str) -> Result<Option<Bytes>> {
        if table.starts_with(TRANSIENT) {
            return self.transient.get(table, field);
        }
        let found = self.fields.get((table, field)).map_err(failed)?;
        Ok(found.map(|it| Bytes::copy_from_slice(it.value())))
    }

    fn fields(&self, table: &str) -> Result<Vec<(String, Bytes)>> {
        if table.starts_with(TRANSIENT) {
            return self.transient.fields(table);
        }
        let next = format!("{table}\0");
        let entries = self.fields.range((table, "")..(&*next, "")).map_err(failed)?;
        let fields = entries.map(|entry| {
            let (key, value) = entry.map_err(failed)?;
            Ok((key.value().1.to_owned(), Bytes::copy_from_slice(value.value())))
        });
        fields.collect()
    }

    fn set(&mut self, table: &str, field: &str, value: Option<Bytes>) -> Result<()> {
        if table.starts_with(TRANSIENT) {
            return self.transient.set(table, field, value);
        }
        self.has_changed = true;
        match value {
            Some(value) => self.fields.insert((table, field), &*value).map(drop).map_err(failed),
            None => self.fields.remove((table, field)).map(drop).map_err(failed),
        }
    }
}
