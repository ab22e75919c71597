//! Finds and opens a world's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::search::{Claim, Search, endings};
use crate::diagnostics::nearest;
use crate::import::{Format, Mapping, ModelFile, PROJECT_EXTENSION};
use crate::reader::{Document, Files, Location, MAP_EXTENSIONS, Value, extension, is_model};
use crate::{Bakeries, Problem, Severity};

pub(super) const SETTINGS_FILE: &str = "world.toml";
pub(super) const CATALOG_FILE: &str = "world_object_catalog.json";
const ZONES_FOLDER: &str = "zones";

/// A JSON file with none of these keys was not meant as a zone file.
const ZONE_KEYS: [&str; 7] = ["id", "bounds", "spawn", "walls", "objects", "portals", "spawners"];

/// The files of one world that have been found so far.
#[derive(Default)]
pub(super) struct Finder<'a> {
    pub(super) files: Files<'a>,
    /// The world's folder, if it is on disk.
    pub(super) folder: Option<PathBuf>,
    /// The files of a world in memory, apart from its settings and its catalog.
    pub(super) given: Vec<PathBuf>,
    pub(super) settings: Option<Rc<Document>>,
    pub(super) catalog: Option<Rc<Document>>,
    /// Zone files, and the editors' maps and projects.
    pub(super) maps: Vec<Rc<Document>>,
    /// The glTF files, which are not opened until it is known which are levels.
    pub(super) models: Vec<ModelFile>,
    /// The files in `maps`.
    pub(super) kept: BTreeSet<String>,
    /// What went wrong in finding and opening them.
    pub(super) problems: Vec<Problem>,
    /// Where levels are baked, if not in silence.
    pub(super) bakeries: Option<&'a dyn Bakeries>,
    /// The folders in which maps were looked for.
    pub(super) searched: BTreeSet<PathBuf>,
}

impl Finder<'_> {
    /// Opens the settings and the catalog. Where the maps are depends on the settings.
    pub(super) fn find_world(&mut self, folder: &Path) {
        let [settings, catalog] = [SETTINGS_FILE, CATALOG_FILE].map(|name| folder.join(name));
        let beside = Location::at(folder).entries().unwrap_or_default();
        if !settings.exists() {
            let mut message = format!("not a world: it has no {SETTINGS_FILE}");
            if beside.iter().any(|it| ["tmx", "tmj", "ldtk"].contains(&&*extension(&it.path))) {
                message += &format!("; zoned init DIR --from {folder:?} writes one for its maps");
            }
            return self.note(Severity::Error, folder, message);
        }
        self.folder = Some(folder.to_owned());
        self.settings = self.open(&Location::at(&settings));
        let names: Vec<_> = beside.iter().filter_map(|it| it.path.file_name()?.to_str()).collect();
        if catalog.exists() {
            self.catalog = self.open(&Location::at(&catalog));
        } else if let Some(near) = nearest(CATALOG_FILE, &names) {
            let message = format!("not read: the catalog must be named {CATALOG_FILE}");
            self.note(Severity::Warning, &folder.join(near), message);
        }
    }

    /// Opens the maps in the world's folder, under `zones/` and where `mapping` says.
    pub(super) fn find_maps(&mut self, mapping: &Mapping<'_>) {
        mapping.excluded.iter().for_each(|it| self.files.exclude(it));
        for path in std::mem::take(&mut self.given) {
            if !self.files.is_excluded(&path) {
                self.add(&Location::at(&path));
            }
        }
        let Some(folder) = &self.folder else { return };
        let mut search = Search::new(&self.files);
        let beside = Location::at(folder).entries().unwrap_or_default();
        for file in beside.into_iter().filter(|it| !it.disk.is_dir()) {
            search.add_file(file, Claim::Elsewhere);
        }
        if folder.join(ZONES_FOLDER).symlink_metadata().is_ok() {
            search.add_folder(&Location::at(&folder.join(ZONES_FOLDER)), Claim::InZones);
        }
        mapping.paths.iter().for_each(|listed| self.search_listed(listed, &mut search));

        let found = search.finish();
        let Search { searched, problems, .. } = search;
        self.searched = searched;
        self.problems.extend(problems);
        for (file, claim) in found {
            if is_model(&file.path) {
                let (is_named, is_in_zones) = (claim == Claim::Named, claim == Claim::InZones);
                self.models.push(ModelFile { location: file, is_named, is_in_zones });
            } else if extension(&file.path) == "json" && claim != Claim::Named {
                self.add_json(&file, claim);
            } else {
                self.add(&file);
            }
        }
    }

    /// Adds the file or the folder that `listed` names in `world.toml`.
    fn search_listed(&self, listed: &Value<'_>, search: &mut Search<'_>) {
        let Some(location) = self.files.locate(listed) else { return };
        if Path::new(".").join(&location.disk).is_dir() {
            search.add_folder(&location, Claim::Elsewhere);
        } else if location.disk.exists() {
            search.add_file(location, Claim::Named);
        } else {
            // This reports why it cannot be read.
            self.files.follow("map", listed);
        }
    }

    /// Sprite atlases and much else are JSON too, and must not become part of the world.
    fn add_json(&mut self, json: &Location, claim: Claim) {
        match self.files.peek(json) {
            Ok(document) if self.may_hold_zones(&document, claim) => {
                if let Ok(document) = self.files.open_with(json, || Ok(document)) {
                    self.keep(document);
                }
            }
            // This reports why it cannot be read.
            Err(_) if claim == Claim::InZones => self.add(json),
            _ => {}
        }
    }

    fn may_hold_zones(&mut self, document: &Document, claim: Claim) -> bool {
        let has = |key| document.text().contains(&format!("{key:?}"));
        match (Format::of(document), document.root()) {
            (Format::Part, _) => false,
            // A damaged map must not go unnoticed.
            (Format::Zone, None) => claim == Claim::InZones || has("tilewidth") && has("layers"),
            (Format::Zone, Some(_)) if claim == Claim::Elsewhere => false,
            (Format::Zone, Some(root)) if ZONE_KEYS.iter().all(|it| root.get(it).is_none()) => {
                let message = "not read: it is neither a zone file nor an editor's map";
                self.note(Severity::Warning, Path::new(document.file()), message);
                false
            }
            _ => true,
        }
    }

    pub(super) fn find_lone_map(&mut self, path: &Path) {
        let kind = extension(path);
        if path.exists() && !MAP_EXTENSIONS.contains(&&*kind) {
            let message =
                format!("neither a world's folder nor a map, whose name ends in {}", endings());
            return self.note(Severity::Error, path, message);
        }
        let map = Location::at(path);
        if is_model(path) {
            return self.add(&map);
        }
        match self.open(&map) {
            Some(document) if Format::of(&document) == Format::Part => {
                self.note(Severity::Error, path, "only a part of a map: check a map that uses it");
            }
            document => self.maps.extend(document),
        }
        let beside = map.folder().entries().unwrap_or_default();
        for project in beside.iter().filter(|it| extension(&it.path) == PROJECT_EXTENSION) {
            self.add(project);
        }
    }

    fn add(&mut self, file: &Location) {
        if is_model(&file.path) {
            self.models.push(ModelFile {
                location: file.clone(),
                is_named: true,
                is_in_zones: false,
            });
        } else if let Some(document) = self.open(file) {
            self.keep(document);
        }
    }

    fn keep(&mut self, document: Rc<Document>) {
        if self.kept.insert(document.file().to_owned()) {
            self.maps.push(document);
        }
    }

    pub(super) fn open(&mut self, file: &Location) -> Option<Rc<Document>> {
        self.files
            .open(file)
            .map_err(|fault| self.note(Severity::Error, &file.path, fault.to_string()))
            .ok()
    }

    pub(super) fn note(&mut self, severity: Severity, path: &Path, message: impl Into<String>) {
        self.problems.push(Problem::with_file(severity, &path.display().to_string(), message));
    }
}
