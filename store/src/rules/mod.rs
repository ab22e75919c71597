//! The store's rules, written once for every back end.
//!
//! Each rule is one try of a transaction. `docs/storage.md` lists the tables that they use.

pub(crate) mod characters;
pub(crate) mod checkpoints;
pub(crate) mod commits;
pub(crate) mod disbanding;
pub(crate) mod feed;
pub(crate) mod histories;
pub(crate) mod instances;
pub(crate) mod keys;
pub(crate) mod leases;
pub(crate) mod listings;
pub(crate) mod placements;
pub(crate) mod replies;
pub(crate) mod reservations;
pub(crate) mod topic_logs;
pub(crate) mod upkeep;
pub(crate) mod values;
pub(crate) mod zones;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::characters::Heads;
use self::keys::Keys;
use crate::backend::{Durability, Key};
use crate::transaction::{Coordinator, Transaction};
use crate::{Damage, Result, StoreOptions};

/// The value of a field that only has to be there.
const PRESENT: Bytes = Bytes::from_static(b"1");

/// One world in one back end, as this process knows it.
pub(crate) struct World {
    pub(crate) coordinator: Coordinator,
    pub(crate) keys: Keys,
    pub(crate) options: StoreOptions,
    pub(crate) heads: Heads,
}

/// What a rule works with.
pub(crate) struct Step<'a> {
    pub(crate) tx: Transaction<'a>,
    keys: Keys,
    world: &'a World,
}

impl World {
    pub(crate) fn step(&self, durability: Durability) -> Step<'_> {
        Step { tx: Transaction::new(&self.coordinator, durability), keys: self.keys, world: self }
    }

    /// A step that frees memory or needs little, and so runs although the store is full.
    pub(crate) fn vital_step(&self, durability: Durability) -> Step<'_> {
        let mut step = self.step(durability);
        step.tx.allow_when_full();
        step
    }
}

impl Step<'_> {
    /// Reads a row, and rests on it. A row is one of the store's own values, in JSON.
    async fn get<T: DeserializeOwned>(&mut self, key: &Key, field: &str) -> Result<Option<T>> {
        self.tx.get(key, field).await?.map(|it| parse(key, &it)).transpose()
    }

    /// Reads a row, and does not rest on it.
    async fn peek<T: DeserializeOwned>(&mut self, key: &Key, field: &str) -> Result<Option<T>> {
        self.tx.peek(key, field).await?.map(|it| parse(key, &it)).transpose()
    }

    fn put(&mut self, key: &Key, field: &str, value: &impl Serialize) {
        self.tx.put(key, field, row(value));
    }
}

fn row(value: &impl Serialize) -> Bytes {
    serde_json::to_vec(value).expect("a row is plain data").into()
}

pub(crate) fn parse<T: DeserializeOwned>(key: &Key, row: &[u8]) -> Result<T> {
    serde_json::from_slice(row).map_err(|_| damaged(key))
}

fn damaged(key: &Key) -> crate::StoreError {
    Damage::Row(key.name.to_string()).into()
}
