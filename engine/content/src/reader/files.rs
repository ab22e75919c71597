//! Opens each of a world's files once, from disk or from memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::model::{Bytes, Model, ModelError};
use super::paths::{Location, absolute, extension, folded, portable, tidy};
use super::{Document, Value};

/// What the name of a file with zones ends in.
pub(crate) const MAP_EXTENSIONS: [&str; 7] = ["json", "tmx", "tmj", "ldtk", "world", "glb", "gltf"];

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a file cannot be opened, in words that follow its name.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error("cannot be read: no such file")]
    NotInMemory,
    #[error("cannot be read: {0}")]
    Io(Rc<io::Error>),
    #[error("is not a regular file")]
    NotRegular,
    #[error("is larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
}

#[derive(Default)]
pub(crate) struct Files<'a> {
    /// If there is one, the disk is not touched.
    memory: Option<BTreeMap<PathBuf, &'a str>>,
    opened: RefCell<BTreeMap<PathBuf, Result<Rc<Document>, OpenError>>>,
    /// Where each opened file was read from.
    disk_paths: RefCell<BTreeMap<PathBuf, PathBuf>>,
    /// What each path that a file holds has led to. Many maps name the same tileset.
    located: RefCell<BTreeMap<PathBuf, Location>>,
    excluded: RefCell<BTreeSet<PathBuf>>,
}

impl<'a> Files<'a> {
    pub(crate) fn in_memory(
        folder: &Path,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let files = files.into_iter().map(|(path, text)| (tidy(&folder.join(path)), text));
        Self { memory: Some(files.collect()), ..Self::default() }
    }

    /// The parsed file, which is now one of the world's. It is read only the first time.
    pub(crate) fn open(&self, file: &Location) -> Result<Rc<Document>, OpenError> {
        self.open_with(file, || self.peek(file))
    }

    /// Like [`Self::open`], for a file that may have been parsed already.
    pub(crate) fn open_with(
        &self,
        file: &Location,
        parsed: impl FnOnce() -> Result<Document, OpenError>,
    ) -> Result<Rc<Document>, OpenError> {
        let open = || {
            self.disk_paths.borrow_mut().insert(tidy(&file.path), file.disk.clone());
            parsed().map(Rc::new)
        };
        self.opened.borrow_mut().entry(tidy(&file.path)).or_insert_with(open).clone()
    }

    /// The parsed file, which does not become one of the world's.
    pub(crate) fn peek(&self, file: &Location) -> Result<Document, OpenError> {
        if is_model(&file.path) {
            return Ok(Document::of_model(&file.path.display().to_string(), self.read_model(file)));
        }
        let parse = |bytes: &[u8]| Document::parse(&file.path.display().to_string(), bytes);
        match &self.memory {
            Some(memory) => {
                Ok(parse(memory.get(&tidy(&file.path)).ok_or(OpenError::NotInMemory)?.as_bytes()))
            }
            None => read(&file.disk).map(|bytes| parse(&bytes)),
        }
    }

    /// The model and its buffers are watched even if it is no level, since an edit may make it one.
    fn read_model(&self, file: &Location) -> Result<Model, ModelError> {
        let watch =
            |it: &Location| self.disk_paths.borrow_mut().insert(tidy(&it.path), it.disk.clone());
        let missing = || ModelError::Io(io::ErrorKind::NotFound.into());
        if let Some(memory) = &self.memory {
            let text = memory.get(&tidy(&file.path)).ok_or_else(missing)?;
            return Model::read(&Bytes::Memory(text.as_bytes().into()), &|_| Err(missing()));
        }
        watch(file);
        Model::read(&Bytes::of_file(&file.disk)?, &|written| {
            let written = portable(written);
            let absent = || Location::at(&file.disk.with_file_name("").join(&written));
            let buffer = file.find(&written).unwrap_or_else(absent);
            watch(&buffer);
            Bytes::of_file(&buffer.disk)
        })
    }

    /// The `kind` of file that `reference` names, relative to the file that it stands in.
    pub(crate) fn follow(&self, kind: &str, reference: &Value<'_>) -> Option<Rc<Document>> {
        let file = self.locate(reference)?;
        let report = |fault| reference.error(format!("the {kind} {:?} {fault}", file.path));
        self.open(&file).map_or_else(report, Some)
    }

    /// Where the path in `reference` leads, whether or not anything is there.
    pub(crate) fn locate(&self, reference: &Value<'_>) -> Option<Location> {
        let (written, from) = (portable(reference.text()?), self.location_of(reference.document()));
        let path = tidy(&from.folder().path.join(&written));
        let search = || match &self.memory {
            Some(memory) if memory.contains_key(&path) => None,
            Some(memory) => {
                let wanted = folded(&path.to_string_lossy());
                let found = memory.keys().find(|it| folded(&it.to_string_lossy()) == wanted);
                found.map(|it| Location::at(it))
            }
            None => from.find(&written).or_else(|| {
                let disk = from.find_by_ending(&written).filter(|it| it.is_file())?;
                reference.warn(format!("{written:?} is not on this computer, so {disk:?} is read"));
                Some(Location { path: path.clone(), disk })
            }),
        };
        let mut located = self.located.borrow_mut();
        let entry = located.entry(path.clone());
        Some(entry.or_insert_with(|| search().unwrap_or_else(|| Location::at(&path))).clone())
    }

    fn location_of(&self, document: &Document) -> Location {
        let path = PathBuf::from(document.file());
        let disk = self.disk_paths.borrow().get(&tidy(&path)).unwrap_or(&path).clone();
        Location { path, disk }
    }

    /// Keeps the maps in the file or folder that `reference` names out of the world.
    pub(crate) fn exclude(&self, reference: &Value<'_>) {
        let Some(Location { path, disk }) = self.locate(reference) else { return };
        if self.memory.is_none() && disk.symlink_metadata().is_err() && !is_tileset(&path) {
            reference.warn(format!("there is no {path:?} to exclude"));
        }
        self.excluded.borrow_mut().insert(absolute(&path));
    }

    pub(crate) fn is_excluded(&self, path: &Path) -> bool {
        absolute(path).ancestors().any(|it| self.excluded.borrow().contains(it))
    }

    /// Whether the file itself is excluded, and not just a folder around it.
    pub(crate) fn is_excluded_by_name(&self, path: &Path) -> bool {
        self.excluded.borrow().contains(&absolute(path))
    }

    /// The files that were asked for and could not be opened or parsed.
    pub(crate) fn unreadable(&self) -> Vec<PathBuf> {
        let opened = self.opened.borrow();
        let broken = opened.iter().filter(|(_, it)| {
            !it.as_ref().is_ok_and(|it| it.root().is_some() || it.model().is_some())
        });
        broken.map(|(path, _)| path.clone()).collect()
    }

    /// The files in the folder of `document` that are named like maps.
    pub(crate) fn maps_beside(&self, document: &Document) -> Vec<Location> {
        let folder = self.location_of(document).folder();
        let mut files = match &self.memory {
            Some(memory) => {
                let folder = tidy(&folder.path);
                let beside = memory.keys().filter(|it| it.parent() == Some(&folder));
                beside.map(|it| Location::at(it)).collect()
            }
            None => folder.entries().unwrap_or_default(),
        };
        files.retain(|it| MAP_EXTENSIONS.contains(&&*extension(&it.path)) && !is_model(&it.path));
        files
    }

    /// Where every file that was asked for lies, whether or not it could be read.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.disk_paths.borrow().values().cloned().collect()
    }

    /// The path at which an author finds `document`, if that is not the one that it is known by.
    pub(crate) fn real_path(&self, document: &Document) -> Option<String> {
        let Location { path, disk } = self.location_of(document);
        let real = self.memory.is_none().then(|| disk.canonicalize().ok())??;
        (path.canonicalize().ok().as_ref() != Some(&real)).then(|| real.display().to_string())
    }

    pub(crate) fn documents(&self) -> Vec<Rc<Document>> {
        self.opened.borrow().values().flatten().cloned().collect()
    }
}

/// Whether a file is glTF, to judge by its name.
pub(crate) fn is_model(path: &Path) -> bool {
    ["glb", "gltf"].contains(&&*extension(path))
}

/// Whether a file is a Tiled tileset, to judge by its name.
pub(crate) fn is_tileset(path: &Path) -> bool {
    ["tsx", "tsj"].contains(&&*extension(path))
}

fn read(path: &Path) -> Result<Vec<u8>, OpenError> {
    let unreadable = |error| OpenError::Io(Rc::new(error));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(OpenError::NotRegular);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(OpenError::TooLarge);
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|it| it.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(unreadable)
}
