//! The files of a world, checked against each other.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use zoned_objects::{Definition, Name};

use crate::catalog::Catalog;
use crate::map::References;
use crate::reader::{Document, Value};
use crate::{Map, Problem, Settings, Severity, unknown};

pub(crate) const SETTINGS_FILE: &str = "world.toml";
pub(crate) const CATALOG_FILE: &str = "world_object_catalog.json";
pub(crate) const ZONES_FOLDER: &str = "zones";

/// A valid world: every id in it resolves.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    /// The default prefix of its keys in the store.
    pub name: Name,
    /// Where a new player starts.
    pub start_zone: Name,
    /// Its numbers.
    pub settings: Settings,
    /// The catalog, by id.
    pub definitions: BTreeMap<Name, Arc<Definition>>,
    /// The zones and templates, by id.
    pub maps: BTreeMap<Name, Map>,
}

impl World {
    /// The map of the running zone `name`.
    ///
    /// # Errors
    /// Says why no zone can have that name.
    pub fn map_of(&self, name: &str) -> Result<&Map, String> {
        match self.maps.get(name) {
            Some(map) if map.template => Err(format!("{name:?} is a template, not a zone")),
            Some(map) => Ok(map),
            None => {
                let zones = self.maps.values().filter(|map| !map.template);
                Err(unknown("zone", name, zones.map(|map| &*map.id)))
            }
        }
    }
}

/// What a check found.
#[derive(Debug, Default)]
pub struct Report {
    /// The maps that could be read, whatever else is wrong.
    pub maps: Vec<Map>,
    /// Every problem, by file and line.
    pub problems: Vec<Problem>,
    world: Option<World>,
}

impl Report {
    /// Whether there is no error. There may be warnings.
    pub fn is_ok(&self) -> bool {
        self.problems.iter().all(|problem| problem.severity != Severity::Error)
    }

    /// The world, if a whole one was checked and has no error.
    ///
    /// # Errors
    /// The problems.
    pub fn into_world(self) -> Result<World, Vec<Problem>> {
        let is_ok = self.is_ok();
        self.world.filter(|_| is_ok).ok_or(self.problems)
    }
}

/// Checks a world held in memory, given each file's path within the world and its text.
pub fn check_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Report {
    let mut documents = Documents::default();
    for (path, text) in files {
        let document = Document::parse(path, text.as_bytes());
        match path {
            SETTINGS_FILE => documents.settings = Some(document),
            CATALOG_FILE => documents.catalog = Some(document),
            _ => documents.zones.push(document),
        }
    }
    if documents.settings.is_none() {
        let problem = Problem::with_file(Severity::Error, SETTINGS_FILE, "the file is missing");
        documents.problems.push(problem);
    }
    documents.check()
}

/// The parsed files of one world.
#[derive(Default)]
pub(crate) struct Documents {
    pub(crate) settings: Option<Document>,
    pub(crate) catalog: Option<Document>,
    pub(crate) zones: Vec<Document>,
    /// What went wrong in finding and reading the files.
    pub(crate) problems: Vec<Problem>,
}

impl Documents {
    pub(crate) fn check(mut self) -> Report {
        let mut maps = Vec::new();
        let world = self.read_world(&mut maps);
        let documents = self.settings.iter().chain(&self.catalog).chain(&self.zones);
        self.problems.extend(documents.flat_map(Document::take_problems));
        Report { maps, problems: self.problems, world }
    }

    /// A lone map names definitions and zones that only its world could vouch for.
    pub(crate) fn check_lone_map(document: &Document) -> Report {
        let maps = Map::read(document, None, 0.0, &mut References::default()).into_iter().collect();
        Report { maps, problems: document.take_problems(), world: None }
    }

    fn read_world(&self, maps: &mut Vec<Map>) -> Option<World> {
        let file = self.settings.as_ref().and_then(|document| document.root()?.table());
        let name = file.as_ref().and_then(|file| file.require("name", Value::name));
        let start = file.as_ref().and_then(|file| file.required("start_zone"));
        let settings = file.as_ref().map(Settings::read);
        let radius = settings.as_ref().map_or(0.0, |settings| settings.player_radius);

        let catalog = self.catalog.as_ref().map_or_else(|| Some(Catalog::default()), Catalog::read);
        let definitions = catalog.as_ref().map(|catalog| &catalog.ids);
        let mut references = References::default();
        maps.extend(
            self.zones.iter().filter_map(|it| Map::read(it, definitions, radius, &mut references)),
        );

        let find_map = |value: &Value<'_>| {
            let id = value.name()?;
            if !references.zone_ids.contains(&id) && !self.has_unparsed_zone(&id) {
                return value.error(unknown("zone", &id, references.zone_ids.names()));
            }
            maps.iter().find(|map| map.id == id)
        };
        for (to, arrival) in &references.portals {
            if let (Some(map), Some((value, at))) = (find_map(to), arrival)
                && let Some(obstruction) = map.obstruction(*at, radius)
            {
                value.error::<()>(format!("in zone {:?}, \"arrive\" {obstruction}", map.id));
            }
        }
        let start = start?;
        let start_map = find_map(&start)?;
        if start_map.template {
            return start.error(format!("the start zone {:?} is a template", start_map.id));
        }

        Some(World {
            name: name?,
            start_zone: start_map.id.clone(),
            settings: settings?,
            definitions: catalog?.definitions,
            maps: maps.iter().map(|map| (map.id.clone(), map.clone())).collect(),
        })
    }

    /// Whether `id` is probably the zone of a file with a syntax error, which is problem enough.
    fn has_unparsed_zone(&self, id: &str) -> bool {
        let is_named =
            |it: &Document| Path::new(it.file()).file_stem().is_some_and(|stem| stem == id);
        self.zones.iter().any(|document| document.root().is_none() && is_named(document))
    }
}
