//! Walks the folders that hold a world's maps, and opens none of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::leftovers::{
    RULE_LIST, is_companion, is_skipped_folder, may_be_archived, original_of, read_rule_list,
};
use crate::import::{Format, PROJECT_EXTENSION};
use crate::reader::{Files, Location, MAP_EXTENSIONS, extension, tidy};
use crate::{Problem, Severity};

/// How deeply zone files may lie in a folder.
const MAX_FOLDER_DEPTH: usize = 8;

/// Why a file may hold zones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    /// `import.paths` names the file itself.
    Named,
    /// It lies under `zones/`, where a JSON file is expected to be a zone.
    InZones,
    /// It lies in any other folder, where only the editors' maps count.
    Elsewhere,
}

pub(super) struct Search<'a> {
    files: &'a Files<'a>,
    candidates: Vec<(Location, Claim)>,
    automapping_rules: BTreeSet<PathBuf>,
    /// Symbolic links can lead to a folder twice, or in a circle.
    pub(super) searched: BTreeSet<PathBuf>,
    pub(super) problems: Vec<Problem>,
}

impl<'a> Search<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        Self {
            files,
            candidates: Vec::new(),
            automapping_rules: BTreeSet::new(),
            searched: BTreeSet::new(),
            problems: Vec::new(),
        }
    }

    /// Searches `folder` and those below it.
    pub(super) fn add_folder(&mut self, folder: &Location, claim: Claim) {
        self.descend(folder, 1, claim);
    }

    pub(super) fn add_file(&mut self, file: Location, claim: Claim) {
        let kind = extension(&file.path);
        if self.files.is_excluded(&file.path) {
            return;
        }
        if claim == Claim::Named {
            self.candidates.push((file, claim));
        } else if file.path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(RULE_LIST)) {
            read_rule_list(&file, &mut self.automapping_rules);
        } else if file.disk.is_symlink() && !file.disk.exists() {
            if claim == Claim::InZones || MAP_EXTENSIONS.contains(&&*kind) {
                self.note(Severity::Warning, &file.path, "not read: the link leads nowhere");
            }
        } else if MAP_EXTENSIONS.contains(&&*kind) || kind == PROJECT_EXTENSION {
            self.candidates.push((file, claim));
        } else if claim == Claim::InZones && !is_companion(&file.path) {
            let message = format!("not read: a map's name ends in {}", endings());
            self.note(Severity::Warning, &file.path, message);
        }
    }

    fn descend(&mut self, folder: &Location, depth: usize, claim: Claim) {
        if self.files.is_excluded(&folder.path) || !self.searched.insert(target(folder)) {
            return;
        }
        let entries = match folder.entries() {
            Ok(_) if depth > MAX_FOLDER_DEPTH => {
                let message = format!("folders nest more than {MAX_FOLDER_DEPTH} deep");
                // A studio's folder may hold deep trees that have nothing to do with maps.
                let is_ours = claim == Claim::InZones;
                let severity = if is_ours { Severity::Error } else { Severity::Warning };
                return self.note(severity, &folder.path, message);
            }
            Ok(entries) => entries,
            Err(error) => {
                return self.note(
                    Severity::Error,
                    &folder.path,
                    format!("cannot be read: {error}"),
                );
            }
        };
        for entry in entries {
            if !entry.disk.is_dir() {
                self.add_file(entry, claim);
            } else if !is_skipped_folder(&entry.path) && !self.belongs_to_ldtk(&entry) {
                self.descend(&entry, depth + 1, claim);
            }
        }
    }

    /// LDtk keeps a project's levels, exports and backups in a folder of the project's name.
    fn belongs_to_ldtk(&self, folder: &Location) -> bool {
        let json = Location::at(&folder.disk.with_added_extension("json"));
        folder.disk.with_added_extension("ldtk").exists()
            || self.files.peek(&json).is_ok_and(|it| Format::of(&it) == Format::Ldtk)
    }

    /// The files that were found, without automapping rules, copies and second ways to one file.
    pub(super) fn finish(&mut self) -> Vec<(Location, Claim)> {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.sort_by_key(|(_, claim)| *claim != Claim::Named);
        let paths: BTreeSet<_> = candidates.iter().map(|(it, _)| tidy(&it.path)).collect();
        let real = candidates.iter().filter(|(it, _)| !it.disk.is_symlink());
        let real: BTreeMap<_, _> = real.map(|(it, _)| (target(it), it.path.clone())).collect();
        let current = paths.iter().filter(|it| !may_be_archived(it));
        let current: BTreeMap<_, _> = current.map(|it| (it.file_name(), it)).collect();

        let mut seen = BTreeSet::new();
        candidates.retain(|(file, claim)| {
            let (path, target) = (tidy(&file.path), target(file));
            let linked = real.get(&target).filter(|it| it.file_name() != path.file_name());
            let newer = current.get(&path.file_name()).copied().filter(|_| may_be_archived(&path));
            let copied =
                || original_of(&path).filter(|it| paths.contains(it) && !self.has_own_id(file, it));
            let original = linked.or(newer).cloned().or_else(copied);
            if !seen.insert((target, path.file_name().map(ToOwned::to_owned))) {
                return false;
            }
            match original {
                _ if *claim == Claim::Named => true,
                Some(original) => {
                    self.note_copy(&file.path, &original, *claim);
                    false
                }
                None => !self.automapping_rules.contains(&path),
            }
        });
        candidates
    }

    /// A zone file that is named like a copy is a zone all the same if it has an id of its own.
    fn has_own_id(&self, file: &Location, original: &Path) -> bool {
        let id = |file: &Location| {
            let document =
                self.files.peek(file).ok().filter(|it| Format::of(it) == Format::Zone)?;
            Some(document.root()?.get("id")?.as_text()?.to_owned())
        };
        let original = file.disk.with_file_name(original.file_name().unwrap_or_default());
        id(file).is_some_and(|own| Some(own) != id(&Location::at(&original)))
    }

    fn note_copy(&mut self, copy: &Path, original: &Path, claim: Claim) {
        if claim == Claim::InZones || extension(copy) != "json" {
            let message = format!(
                "not read: it looks like a copy of {original:?}; \
                 name it in import.paths to read it, or in import.exclude"
            );
            self.note(Severity::Warning, copy, message);
        }
    }

    fn note(&mut self, severity: Severity, path: &Path, message: impl Into<String>) {
        self.problems.push(Problem::with_file(severity, &path.display().to_string(), message));
    }
}

fn target(location: &Location) -> PathBuf {
    Path::new(".").join(&location.disk).canonicalize().unwrap_or_else(|_| location.disk.clone())
}

pub(super) fn endings() -> String {
    MAP_EXTENSIONS.map(|it| format!(".{it}")).join(", ")
}
