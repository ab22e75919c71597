//! The files of a world, checked against each other.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use zoned_objects::{Definition, Name, check_name};

use crate::catalog::Catalog;
use crate::map::{References, Surroundings};
use crate::reader::{Document, Table, Value};
use crate::settings::Section;
use crate::{Extensions, Map, Problem, Settings, Severity, Vocabulary, unknown};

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
    /// The template for each prefix of instance names that is not a template's own id.
    pub instance_templates: BTreeMap<Name, Name>,
}

impl World {
    /// The map of the running zone `name`.
    ///
    /// # Errors
    /// Says why no zone can have that name.
    pub fn map_of(&self, name: &str) -> Result<&Map, String> {
        if let Some((prefix, id)) = name.split_once(':') {
            check_name(id).map_err(|fault| format!("the id of the instance {name:?} {fault}"))?;
            let original = self.maps.get(prefix).filter(|map| map.overflow);
            return original.map_or_else(|| self.template(prefix), Ok);
        }
        match self.maps.get(name) {
            Some(map) if map.template => Err(format!("{name:?} is a template, not a zone")),
            Some(map) => Ok(map),
            None => {
                let zones = self.maps.values().filter(|map| !map.template);
                Err(unknown("zone", name, zones.map(|map| &*map.id)))
            }
        }
    }

    /// Like [`World::template_of`].
    ///
    /// # Errors
    /// Says that there is none, and which prefix may have been meant.
    pub fn template(&self, prefix: &str) -> Result<&Map, String> {
        let templates = self.maps.values().filter(|map| map.template).map(|map| &map.id);
        let prefixes = templates.chain(self.instance_templates.keys()).map(|it| &**it);
        self.template_of(prefix).ok_or_else(|| unknown("template", prefix, prefixes))
    }

    /// The template of the instances whose names start with `prefix`, if there are any.
    pub fn template_of(&self, prefix: &str) -> Option<&Map> {
        let id = self.instance_templates.get(prefix).map_or(prefix, |id| id);
        self.maps.get(id).filter(|map| map.template)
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
pub fn check_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    extensions: &Extensions,
) -> Report {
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
    documents.check(extensions)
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
    pub(crate) fn check(mut self, extensions: &Extensions) -> Report {
        const SOURCE: &str = "object source";
        match extensions.source.as_ref().map_or(Ok(None), |source| source.catalog()) {
            Ok(None) => {}
            Ok(Some(json)) => self.catalog = Some(Document::parse(SOURCE, json.as_bytes())),
            Err(error) => {
                self.problems.push(Problem::with_file(Severity::Error, SOURCE, error.to_string()))
            }
        }
        let mut maps = Vec::new();
        let world = self.read_world(&mut maps, extensions);
        let documents = self.settings.iter().chain(&self.catalog).chain(&self.zones);
        self.problems.extend(documents.flat_map(Document::take_problems));
        Report { maps, problems: self.problems, world }
    }

    /// A lone map names definitions and zones that only its world could vouch for.
    pub(crate) fn check_lone_map(document: &Document) -> Report {
        let map = Map::read(document, Surroundings::default(), &mut References::default());
        Report { maps: map.into_iter().collect(), problems: document.take_problems(), world: None }
    }

    fn read_world(&self, maps: &mut Vec<Map>, extensions: &Extensions) -> Option<World> {
        let file = self.settings.as_ref().and_then(|document| document.root()?.table());
        let name = file.as_ref().and_then(|file| file.require("name", Value::name));
        let start = file.as_ref().and_then(|file| file.required("start_zone"));
        let vocabulary = Arc::new(Vocabulary::read(file.as_ref()));
        // What an unreadable `world.toml` declares is not known, so no name is blamed then.
        let documents = self.settings.iter().chain(&self.catalog).chain(&self.zones);
        documents.filter(|_| file.is_some()).for_each(|it| it.hold_to(&vocabulary));
        let instances = Section::of(file.as_ref(), "instances");
        let settings = Settings::read(file.as_ref(), &instances, vocabulary);

        let read_catalog = |document| Catalog::read(document, &settings, extensions);
        let catalog = self.catalog.as_ref().map_or_else(|| Some(Catalog::default()), read_catalog);
        let source = extensions.source.as_deref();
        let surroundings =
            Surroundings { catalog: catalog.as_ref(), settings: Some(&settings), source };
        let mut references = References::default();
        maps.extend(
            self.zones.iter().filter_map(|it| Map::read(it, surroundings, &mut references)),
        );

        let atlas = Atlas { maps, references };
        let instance_templates =
            instances.0.as_ref().map(|it| atlas.read_templates(it)).unwrap_or_default();
        atlas.check_portals(&instance_templates, &settings);
        let start = start?;
        let start_map = atlas.find(&start)?;
        if start_map.template {
            return start.error(format!("the start zone {:?} is a template", start_map.id));
        }

        Some(World {
            name: name?,
            start_zone: start_map.id.clone(),
            settings,
            definitions: catalog?.definitions,
            maps: maps.iter().map(|map| (map.id.clone(), map.clone())).collect(),
            instance_templates: instance_templates
                .into_iter()
                .map(|(it, map)| Some((it, map?.id.clone())))
                .collect::<Option<_>>()?,
        })
    }
}

/// A world's maps, for checking what names them.
struct Atlas<'a> {
    maps: &'a [Map],
    references: References<'a>,
}

impl Atlas<'_> {
    /// A zone whose file is broken is not reported as unknown too.
    fn find(&self, value: &Value<'_>) -> Option<&Map> {
        let References { zone_ids, nameless, .. } = &self.references;
        let id = value.name()?;
        let is_named =
            |it: &&Document| Path::new(it.file()).file_stem().is_some_and(|stem| stem == &*id);
        if !zone_ids.contains(&id) && !nameless.iter().any(is_named) {
            return value.error(unknown("zone", &id, zone_ids.names()));
        }
        self.maps.iter().find(|map| map.id == id)
    }

    /// `[instances.templates]`, with each prefix's template if that is sound.
    fn read_templates(&self, instances: &Table<'_>) -> BTreeMap<Name, Option<&Map>> {
        let entries = instances.read("templates", Value::entries);
        let template = |prefix: &str, value: &Value<'_>| match self.find(value)? {
            _ if check_name(prefix).is_err()
                || prefix.contains(':')
                || self.references.zone_ids.contains(prefix) =>
            {
                value.error(format!(
                    "the prefix {prefix:?} must be a name without \":\" that no zone has"
                ))
            }
            map if map.template => Some(map),
            map => value.error(format!("zone {:?} is not a template", map.id)),
        };
        entries
            .iter()
            .flatten()
            .map(|(prefix, value)| ((*prefix).into(), template(prefix, value)))
            .collect()
    }

    fn check_portals(&self, templates: &BTreeMap<Name, Option<&Map>>, settings: &Settings) {
        for (to, arrival) in &self.references.portals {
            let by_prefix = to.text().and_then(|prefix| templates.get(prefix));
            if let (Some(map), Some((value, at))) =
                (by_prefix.copied().unwrap_or_else(|| self.find(to)), arrival)
                && let Some(obstruction) = map.obstruction(*at, Some(settings))
            {
                value.error::<()>(format!("in zone {:?}, \"arrive\" {obstruction}", map.id));
            }
        }
    }
}
