//! Opens each of a world's files once, from disk or from memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::import::MAP_EXTENSIONS;
use crate::reader::{Document, Value};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Files<'a> {
    /// If there is one, the disk is not touched.
    memory: Option<BTreeMap<PathBuf, &'a str>>,
    opened: RefCell<BTreeMap<PathBuf, Result<Rc<Document>, String>>>,
}

impl<'a> Files<'a> {
    pub(crate) fn in_memory(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let files = files.into_iter().map(|(path, text)| (tidy(Path::new(path)), text));
        Self { memory: Some(files.collect()), ..Self::default() }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        self.memory.is_none()
    }

    /// The parsed file, or why there is none, in words that follow its name.
    pub(crate) fn open(&self, path: &Path) -> Result<Rc<Document>, String> {
        let parse = |bytes: &[u8]| Rc::new(Document::parse(&path.display().to_string(), bytes));
        let open = || match &self.memory {
            Some(memory) => {
                Ok(parse(memory.get(&tidy(path)).ok_or("cannot be read: no such file")?.as_bytes()))
            }
            None => read(path).map(|bytes| parse(&bytes)),
        };
        self.opened.borrow_mut().entry(tidy(path)).or_insert_with(open).clone()
    }

    /// The `kind` of file that `reference` names, relative to the file that it stands in.
    pub(crate) fn follow(&self, kind: &str, reference: &Value<'_>) -> Option<Rc<Document>> {
        let path = referred_path(reference)?;
        self.open(&path)
            .map_or_else(|fault| reference.error(format!("the {kind} {path:?} {fault}")), Some)
    }

    /// The files in the folder of `path` that are named like maps.
    pub(crate) fn maps_beside(&self, path: &Path) -> Vec<PathBuf> {
        let folder = tidy(&path.with_file_name(""));
        let mut paths = match &self.memory {
            Some(memory) => {
                memory.keys().filter(|it| it.parent() == Some(&folder)).cloned().collect()
            }
            None => entries(&folder).unwrap_or_default(),
        };
        paths.retain(|it| MAP_EXTENSIONS.contains(&&*extension(it)));
        paths
    }

    /// Every file that was asked for, whether or not it could be read.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.opened.borrow().keys().cloned().collect()
    }

    pub(crate) fn documents(&self) -> Vec<Rc<Document>> {
        self.opened.borrow().values().flatten().cloned().collect()
    }
}

/// The path that `reference` holds, which may have been written on Windows.
pub(crate) fn referred_path(reference: &Value<'_>) -> Option<PathBuf> {
    let relative = reference.text()?.trim().replace('\\', "/");
    Some(tidy(&Path::new(reference.document().file()).with_file_name("").join(relative)))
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

/// A folder's entries in order, without the hidden ones that editors and Kubernetes leave there.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(Path::new(".").join(folder))? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            paths.push(folder.join(name));
        }
    }
    paths.sort();
    Ok(paths)
}

/// A path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    let metadata = fs::metadata(path).map_err(unreadable)?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err("is not a regular file".to_owned());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(format!("is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|it| it.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(unreadable)
}
