//! Paths as the editors write them on Windows, macOS and Linux, and the files that they mean.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use icu_normalizer::ComposingNormalizerBorrowed;

/// How many folders above a map are searched for a path from another computer.
const MAX_ANCESTORS: usize = 3;

/// A file or a folder.
#[derive(Clone)]
pub(crate) struct Location {
    /// What the world calls it. Symbolic links are not resolved in this, so that a world has the
    /// same sources wherever its links lead.
    pub(crate) path: PathBuf,
    /// Where it is read from.
    pub(crate) disk: PathBuf,
}

impl Location {
    pub(crate) fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), disk: path.to_owned() }
    }

    /// A folder's entries in order, without the hidden ones that editors and Kubernetes leave.
    pub(crate) fn entries(&self) -> io::Result<Vec<Self>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(Path::new(".").join(&self.disk))? {
            let name = entry?.file_name();
            if !name.as_encoded_bytes().starts_with(b".") {
                entries.push(Self { path: self.path.join(&name), disk: self.disk.join(&name) });
            }
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// The folder that it lies in.
    pub(crate) fn folder(&self) -> Self {
        Self { path: self.path.with_file_name(""), disk: self.disk.with_file_name("") }
    }

    /// What this file means by the path `written`, if that exists in any spelling.
    pub(crate) fn find(&self, written: &Path) -> Option<Self> {
        let folder = self.folder();
        let path = tidy(&folder.path.join(written));
        // The system takes `..` to the parent of a link's target. The editors take it literally.
        if let Some(disk) = [folder.disk.join(written), path.clone()].into_iter().find(exists) {
            return Some(Self { path, disk });
        }
        let target = self.disk.canonicalize().ok().map(|it| it.with_file_name(""));
        [folder.disk].into_iter().chain(target).find_map(|base| {
            let spelt = respelt(&base, written)?;
            Some(Self { path: tidy(&folder.path.join(&spelt)), disk: base.join(spelt) })
        })
    }

    /// The file near this one that has the longest ending of `written`, an absolute path on the
    /// computer of whoever saved this file.
    pub(super) fn find_by_ending(&self, written: &Path) -> Option<PathBuf> {
        let has_drive = written.to_str()?.get(1..3) == Some(":/");
        if !has_drive && !written.has_root() {
            return None;
        }
        let folder = self.disk.canonicalize().ok()?;
        let parts: Vec<_> = written.iter().collect();
        (1..parts.len()).find_map(|start| {
            let ending = PathBuf::from_iter(&parts[start..]);
            let mut bases = folder.ancestors().skip(1).take(MAX_ANCESTORS + 1);
            bases.find_map(|base| Some(base.join(respelt(base, &ending)?)))
        })
    }
}

/// `written` as it is spelt below `base`, where only one name fits each of its parts.
fn respelt(base: &Path, written: &Path) -> Option<PathBuf> {
    let mut spelt = PathBuf::new();
    for part in written {
        let folder = base.join(&spelt);
        if exists(&folder.join(part)) {
            spelt.push(part);
            continue;
        }
        let fold = |name: &OsStr| folded(&name.to_string_lossy());
        let entries = Location::at(&folder).entries().ok()?;
        let names = entries.iter().filter_map(|it| it.path.file_name());
        let wanted = fold(part);
        let fitting: Vec<_> = names.filter(|it| fold(it) == wanted).collect();
        let [name] = fitting[..] else { return None };
        spelt.push(name);
    }
    Some(spelt)
}

fn exists(path: &PathBuf) -> bool {
    Path::new(".").join(path).exists()
}

/// A name with each accent joined to its letter. macOS may save them apart.
pub(crate) fn composed(name: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(name)
}

/// The same for all names that Windows or macOS take for the same file.
pub(crate) fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

/// A path that may have been written on Windows.
pub(crate) fn portable(written: &str) -> PathBuf {
    written.trim().replace('\\', "/").into()
}

/// The path without `.` and with each `..` taken literally, as the editors take it.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    tidy(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()))
}

/// The way from `folder` to `file`, which may lie outside it.
pub(crate) fn relative(file: &Path, folder: &Path) -> String {
    let (file, folder) = (absolute(file), absolute(folder));
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(file.components().skip(shared)).collect();
    way.to_string_lossy().replace('\\', "/")
}

/// A path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file's name without its extension.
pub(crate) fn stem(path: &Path) -> Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}
