//! Finds a world's files on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::reader::Document;
use crate::suggestion::nearest;
use crate::world::{CATALOG_FILE, Documents, SETTINGS_FILE, ZONES_FOLDER};
use crate::{Extensions, Problem, Report, Severity};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// How deeply zone files may lie under `zones/`. It also ends a loop of symbolic links.
const MAX_FOLDER_DEPTH: usize = 8;

/// Checks a world, given its folder, its `world.toml` or its catalog, or else one zone file by itself.
pub fn check(path: &Path, extensions: &Extensions) -> Report {
    let mut documents = Documents::default();
    if path.is_dir() {
        documents.find(path);
    } else if path.file_name().is_some_and(|name| name == SETTINGS_FILE || name == CATALOG_FILE) {
        documents.find(path.parent().unwrap_or(path));
    } else if path.exists() && !is_json(path) {
        documents.note(Severity::Error, path, "neither a world's folder nor a .json zone file");
    } else if let Some(document) = documents.read(path) {
        return Documents::check_lone_map(&document);
    }
    documents.check(extensions)
}

impl Documents {
    fn find(&mut self, folder: &Path) {
        let [settings, catalog] = [SETTINGS_FILE, CATALOG_FILE].map(|name| folder.join(name));
        if !settings.exists() {
            return self.note(
                Severity::Error,
                folder,
                format!("not a world: it has no {SETTINGS_FILE}"),
            );
        }
        self.settings = self.read(&settings);
        if catalog.exists() {
            self.catalog = self.read(&catalog);
        } else {
            let names = entries(&Path::new(".").join(folder)).unwrap_or_default();
            let names: Vec<_> =
                names.iter().filter_map(|path| path.file_name()?.to_str()).collect();
            if let Some(near) = nearest(CATALOG_FILE, &names) {
                let message = format!("not read: the catalog must be named {CATALOG_FILE}");
                self.note(Severity::Warning, &folder.join(near), message);
            }
        }
        self.find_zones(&folder.join(ZONES_FOLDER), 1);
    }

    fn find_zones(&mut self, folder: &Path, depth: usize) {
        let paths = match entries(folder) {
            Ok(_) if depth > MAX_FOLDER_DEPTH => {
                return self.note(Severity::Error, folder, "folders nest too deeply");
            }
            Ok(paths) => paths,
            Err(error) => {
                return self.note(Severity::Error, folder, format!("cannot be read: {error}"));
            }
        };
        for path in paths {
            if path.is_dir() {
                self.find_zones(&path, depth + 1);
            } else if !is_json(&path) {
                self.note(Severity::Warning, &path, "not read: a zone file's name ends in .json");
            } else if let Some(document) = self.read(&path) {
                self.zones.push(document);
            }
        }
    }

    fn read(&mut self, path: &Path) -> Option<Document> {
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        let fault = match read {
            Ok(size) if size as u64 > MAX_FILE_BYTES => {
                format!("larger than {} MiB", MAX_FILE_BYTES >> 20)
            }
            Ok(_) => return Some(Document::parse(&path.display().to_string(), &bytes)),
            Err(error) => format!("cannot be read: {error}"),
        };
        self.note(Severity::Error, path, fault);
        None
    }

    fn note(&mut self, severity: Severity, path: &Path, message: impl Into<String>) {
        self.problems.push(Problem::with_file(severity, &path.display().to_string(), message));
    }
}

/// A folder's entries in order, without the hidden ones that editors and Kubernetes leave there.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
