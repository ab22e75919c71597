//! A world that has been read and found valid.

mod documents;
mod sources;
mod stored_names;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use zoned_ids::{Name, check_name};
use zoned_objects::{Definition, LootTable};
use zoned_terrain::Navmesh;

pub(crate) use self::documents::check_size;
pub use self::sources::Sources;
pub use self::stored_names::StoredNames;
pub(crate) use self::stored_names::{Provenance, spawner_in};
use crate::{LookupError, Map, Problem, Settings, Severity};

/// A valid world: every id in it resolves.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    /// The default prefix of its keys in the store.
    pub name: Name,
    /// Its earlier names, under one of which it may be stored.
    pub formerly: Vec<Name>,
    /// Where a new player starts.
    pub start_zone: Name,
    /// Its numbers.
    pub settings: Settings,
    /// The catalog, by id.
    pub definitions: BTreeMap<Name, Arc<Definition>>,
    /// The catalog's loot tables, by id.
    pub loot_tables: BTreeMap<Name, Arc<LootTable>>,
    /// The zones and templates, by id.
    pub maps: BTreeMap<Name, Map>,
    /// The template for each prefix of instance names that is not a template's own id.
    pub(crate) instance_templates: BTreeMap<Name, Name>,
    /// What it was read from.
    pub sources: Sources,
    pub(crate) provenance: Provenance,
}

impl World {
    /// The map of the running zone `name`.
    ///
    /// # Errors
    /// Says why no zone can have that name.
    pub fn map_of(&self, name: &str) -> Result<&Map, LookupError> {
        if let Some((prefix, id)) = name.split_once(':') {
            check_name(id).map_err(|fault| LookupError::InstanceId(name.to_owned(), fault))?;
            let original = self.maps.get(prefix).filter(|map| map.overflow);
            return original.map_or_else(|| self.template(prefix), Ok);
        }
        match self.maps.get(name) {
            Some(map) if map.template => Err(LookupError::Template(name.to_owned())),
            Some(map) => Ok(map),
            None => {
                let zones = self.maps.values().filter(|map| !map.template);
                Err(LookupError::unknown("zone", name, zones.map(|map| &*map.id)))
            }
        }
    }

    /// Like [`World::template_of`].
    ///
    /// # Errors
    /// Says that there is none, and which prefix may have been meant.
    pub fn template(&self, prefix: &str) -> Result<&Map, LookupError> {
        let templates = self.maps.values().filter(|map| map.template).map(|map| &map.id);
        let prefixes = templates.chain(self.instance_templates.keys()).map(|it| &**it);
        self.template_of(prefix).ok_or_else(|| LookupError::unknown("template", prefix, prefixes))
    }

    /// The template of the instances whose names start with `prefix`, if there are any.
    pub fn template_of(&self, prefix: &str) -> Option<&Map> {
        let id = self.instance_templates.get(prefix).map_or(prefix, |id| id);
        self.maps.get(id).filter(|map| map.template)
    }

    /// Where the records of the map `id` are stored. Without a manifest, that is under its ids.
    pub fn stored_names(&self, id: &Name) -> Arc<StoredNames> {
        let known = self.provenance.stored_names.get().and_then(|it| it.get(id));
        known.cloned().unwrap_or_else(|| StoredNames::new(id.clone(), id.clone()).into())
    }
}

/// What a check found.
#[derive(Debug, Default)]
pub struct Report {
    /// The maps that could be read, whatever else is wrong.
    pub maps: Vec<Map>,
    /// For each 3D level among them, where a player can walk in the world state that it starts in.
    pub navmeshes: BTreeMap<Name, Arc<Navmesh>>,
    /// Every problem, by file and line.
    pub problems: Vec<Problem>,
    /// Every file that was read or missed. Some may lie outside the world's folder.
    pub files: Vec<PathBuf>,
    /// Every folder that was searched.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) world: Option<World>,
}

impl Report {
    /// Whether there is no error. There may be warnings.
    pub fn is_ok(&self) -> bool {
        self.problems.iter().all(|problem| problem.severity != Severity::Error)
    }

    /// The world, if a whole one was checked and has no error.
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref().filter(|_| self.is_ok())
    }

    /// Like [`Report::world`].
    ///
    /// # Errors
    /// The problems.
    pub fn into_world(self) -> Result<World, Vec<Problem>> {
        let is_ok = self.is_ok();
        self.world.filter(|_| is_ok).ok_or(self.problems)
    }
}
