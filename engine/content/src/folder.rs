//! Finds a world's files on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::files::{Files, entries, extension, referred_path};
use crate::import::{Format, MAP_EXTENSIONS, PROJECT_EXTENSION};
use crate::load::{CATALOG_FILE, SETTINGS_FILE, load_lone_map, load_world};
use crate::reader::{Document, Value};
use crate::suggestion::nearest;
use crate::{Extensions, Problem, Report, Severity};

const ZONES_FOLDER: &str = "zones";

/// How deeply zone files may lie in a folder.
const MAX_FOLDER_DEPTH: usize = 8;

/// What editors keep beside their maps.
const COMPANION_EXTENSIONS: [&str; 14] = [
    "tsx",
    "tsj",
    "tx",
    "tj",
    "tiled-session",
    "ldtkl",
    "png",
    "jpg",
    "jpeg",
    "gif",
    "bmp",
    "webp",
    "ase",
    "aseprite",
];

/// Checks a world, given its folder, its `world.toml` or its catalog, or else one map file by
/// itself.
pub fn check(path: &Path, extensions: &Extensions) -> Report {
    let mut finder = Finder::default();
    if path.is_dir() {
        finder.find_world(path);
    } else if path.file_name().is_some_and(|name| name == SETTINGS_FILE || name == CATALOG_FILE) {
        finder.find_world(path.parent().unwrap_or(path));
    } else {
        finder.find_lone_map(path);
        return load_lone_map(finder);
    }
    load_world(finder, extensions)
}

/// Checks a world held in memory, given each file's path within the world and its text.
pub fn check_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    extensions: &Extensions,
) -> Report {
    check_files_in("", files, extensions)
}

/// [`check_files`] as if the world lay in `folder`, which is not touched.
pub fn check_files_in<'a>(
    folder: &str,
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    extensions: &Extensions,
) -> Report {
    let (folder, files) = (Path::new(folder), Vec::from_iter(files));
    let memory = Files::in_memory(folder, files.iter().copied());
    let mut finder = Finder { files: memory, ..Finder::default() };
    finder.settings = finder.open(&folder.join(SETTINGS_FILE));
    for (path, _) in files {
        match path {
            SETTINGS_FILE => {}
            CATALOG_FILE => finder.catalog = finder.open(&folder.join(path)),
            _ => finder.add(&folder.join(path)),
        }
    }
    load_world(finder, extensions)
}

/// The files of one world that have been found so far.
#[derive(Default)]
pub(crate) struct Finder<'a> {
    pub(crate) files: Files<'a>,
    pub(crate) settings: Option<Rc<Document>>,
    pub(crate) catalog: Option<Rc<Document>>,
    /// Zone files, and the editors' maps and projects.
    pub(crate) maps: Vec<Rc<Document>>,
    /// What went wrong in finding and opening them.
    pub(crate) problems: Vec<Problem>,
    /// Symbolic links can lead to a folder twice, or in a circle.
    pub(crate) searched: BTreeSet<PathBuf>,
}

impl Finder<'_> {
    /// Adds the file or the folder that `listed` names in `world.toml`.
    pub(crate) fn find_listed(&mut self, listed: &Value<'_>) {
        match referred_path(listed).map(|it| Path::new(".").join(it)) {
            Some(folder) if self.files.is_on_disk() && folder.is_dir() => {
                self.search(&folder, 1, false)
            }
            Some(_) if self.files.is_on_disk() => {
                self.files.follow("map", listed).into_iter().for_each(|it| self.keep(it));
            }
            _ => {}
        }
    }

    fn find_world(&mut self, folder: &Path) {
        let [settings, catalog] = [SETTINGS_FILE, CATALOG_FILE].map(|name| folder.join(name));
        if !settings.exists() {
            return self.note(
                Severity::Error,
                folder,
                format!("not a world: it has no {SETTINGS_FILE}"),
            );
        }
        self.settings = self.open(&settings);
        let beside = entries(folder).unwrap_or_default();
        let names: Vec<_> = beside.iter().filter_map(|path| path.file_name()?.to_str()).collect();
        if catalog.exists() {
            self.catalog = self.open(&catalog);
        } else if let Some(near) = nearest(CATALOG_FILE, &names) {
            let message = format!("not read: the catalog must be named {CATALOG_FILE}");
            self.note(Severity::Warning, &folder.join(near), message);
        }
        beside.iter().filter(|it| is_from_editor(it) && !it.is_dir()).for_each(|it| self.add(it));
        if folder.join(ZONES_FOLDER).symlink_metadata().is_ok() {
            self.search(&folder.join(ZONES_FOLDER), 1, true);
        }
    }

    fn find_lone_map(&mut self, path: &Path) {
        let kind = extension(path);
        if path.exists() && !MAP_EXTENSIONS.contains(&&*kind) {
            let message =
                format!("neither a world's folder nor a map, whose name ends in {}", endings());
            return self.note(Severity::Error, path, message);
        }
        match self.open(path) {
            Some(document) if Format::of(&document) == Format::Part => {
                self.note(Severity::Error, path, "only a part of a map: check a map that uses it");
            }
            document => self.maps.extend(document),
        }
        let beside = entries(&path.with_file_name("")).unwrap_or_default();
        beside.iter().filter(|it| extension(it) == PROJECT_EXTENSION).for_each(|it| self.add(it));
    }

    /// A folder that `is_ours` holds zones alone. In any other, only the editors' maps count.
    fn search(&mut self, folder: &Path, depth: usize, is_ours: bool) {
        if !self.searched.insert(folder.canonicalize().unwrap_or(folder.to_owned())) {
            return;
        }
        let paths = match entries(folder) {
            Ok(_) if depth > MAX_FOLDER_DEPTH => {
                let message = format!("folders nest more than {MAX_FOLDER_DEPTH} deep");
                return self.note(Severity::Error, folder, message);
            }
            Ok(paths) => paths,
            Err(error) => {
                return self.note(Severity::Error, folder, format!("cannot be read: {error}"));
            }
        };
        for path in &paths {
            if path.is_dir() {
                // LDtk keeps a project's levels, exports and backups in a folder of its name.
                if !paths.contains(&path.with_added_extension("ldtk")) {
                    self.search(path, depth + 1, is_ours);
                }
            } else if is_from_editor(path) || is_ours && extension(path) == "json" {
                self.add(path);
            } else if is_ours && !COMPANION_EXTENSIONS.contains(&&*extension(path)) {
                let message = format!("not read: a map's name ends in {}", endings());
                self.note(Severity::Warning, path, message);
            }
        }
    }

    fn add(&mut self, path: &Path) {
        self.open(path).into_iter().for_each(|it| self.keep(it));
    }

    fn keep(&mut self, document: Rc<Document>) {
        if !self.maps.iter().any(|it| Rc::ptr_eq(it, &document)) {
            self.maps.push(document);
        }
    }

    fn open(&mut self, path: &Path) -> Option<Rc<Document>> {
        self.files.open(path).map_err(|fault| self.note(Severity::Error, path, fault)).ok()
    }

    pub(crate) fn note(&mut self, severity: Severity, path: &Path, message: impl Into<String>) {
        self.problems.push(Problem::with_file(severity, &path.display().to_string(), message));
    }
}

fn is_from_editor(path: &Path) -> bool {
    let kind = extension(path);
    kind != "json" && MAP_EXTENSIONS.contains(&&*kind) || kind == PROJECT_EXTENSION
}

fn endings() -> String {
    MAP_EXTENSIONS.map(|it| format!(".{it}")).join(", ")
}
