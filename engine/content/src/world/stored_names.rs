//! Translates between the ids in a world's files and the keys that records are stored under.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use zoned_ids::Name;
use zoned_objects::Owner;

use crate::import::Import;

/// Where a world's maps came from, and where their records are. Two readings of the same files are
/// equal, whatever this holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    /// The file of each map, by id.
    pub(crate) files: BTreeMap<Name, String>,
    /// The iid of each LDtk level, by id.
    pub(crate) iids: BTreeMap<Name, Name>,
    /// The maps that come from an editor, by id.
    pub(crate) imports: BTreeMap<Name, Import>,
    pub(crate) stored_names: OnceLock<BTreeMap<Name, Arc<StoredNames>>>,
}

impl PartialEq for Provenance {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The names under which one map's records are stored.
#[derive(Debug, Default, PartialEq)]
pub struct StoredNames {
    map_id: Name,
    map_key: Name,
    /// These three hold only the keys that differ from their ids.
    placement_keys: BTreeMap<Name, Name>,
    placement_ids: BTreeMap<Name, Name>,
    spawner_keys: BTreeMap<Name, Name>,
}

impl StoredNames {
    /// Everything in the map is stored under its id, until it is given another key.
    pub(crate) fn new(map_id: Name, map_key: Name) -> Self {
        Self { map_id, map_key, ..Self::default() }
    }

    pub(crate) fn set_placement_key(&mut self, id: &Name, key: &Name) {
        self.placement_keys.insert(id.clone(), key.clone());
        self.placement_ids.insert(key.clone(), id.clone());
    }

    pub(crate) fn set_spawner_key(&mut self, id: &Name, key: &Name) {
        self.spawner_keys.insert(id.clone(), key.clone());
    }

    /// The map's id in the content.
    pub fn map_id(&self) -> &Name {
        &self.map_id
    }

    /// The map's name in the store.
    pub fn map(&self) -> &str {
        &self.map_key
    }

    /// The kind and the name of `owner` in the store. An instance lasts no longer than its name, so
    /// only a static zone's differs.
    pub fn owner<'a>(&'a self, owner: &'a Owner) -> (&'static str, &'a str) {
        let (kind, name) = owner.stored_as();
        let is_static_zone = matches!(owner, Owner::Instance(zone) if *zone == self.map_id);
        (kind, if is_static_zone { &self.map_key } else { name })
    }

    /// The name in the store of the placement `id`.
    pub fn placement<'a>(&'a self, id: &'a str) -> &'a str {
        self.placement_keys.get(id).map_or(id, |key| key)
    }

    /// The placement whose records have the name `key`. There is none if a placement has that id
    /// now, and is stored under another name.
    pub fn placement_at<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        match self.placement_ids.get(key) {
            Some(id) => Some(id),
            None => (!self.placement_keys.contains_key(key)).then_some(key),
        }
    }

    /// The name in the store of a grant's paid round. Only a bounty's differs.
    pub fn round(&self, name: &str) -> String {
        let renamed = spawner_in(name).and_then(|id| Some((id, self.spawner_keys.get(id)?)));
        match renamed {
            Some((id, key)) => format!("{}{key}", &name[..name.len() - id.len()]),
            None => name.to_owned(),
        }
    }
}

/// A paid round is named `PLACE/SHARE/LABEL`. Only a bounty has a place, and its label is its
/// spawner.
pub(crate) fn spawner_in(round: &str) -> Option<&str> {
    let (place, rest) = round.split_once('/')?;
    let (_, label) = rest.split_once('/')?;
    (!place.is_empty()).then_some(label)
}
