use std::fmt;
use std::path::Path;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::reader::{Document, Files, absolute, relative, tidy};

/// The files that a world was read from, from which [`check_files_in`](crate::check_files_in) makes
/// it again.
#[derive(Clone, Default, PartialEq)]
pub struct Sources {
    folder: String,
    files: Arc<[(String, String)]>,
}

impl Sources {
    /// The absolute path of the world's folder.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// Each file's path from the world's folder, and its text.
    pub fn files(&self) -> &[(String, String)] {
        &self.files
    }

    /// The same wherever the same files lie.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for part in self.files.iter().flat_map(|(path, text)| [path, text]) {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part.as_bytes());
        }
        hasher.digest()
    }

    pub(crate) fn of(settings: &Document, files: &Files<'_>) -> Self {
        let folder = tidy(&absolute(Path::new(settings.file())).with_file_name(""));
        let documents = files.documents().into_iter();
        let files =
            documents.map(|it| (relative(Path::new(it.file()), &folder), it.text().to_owned()));
        let mut files: Vec<_> = files.collect();
        files.sort_unstable();
        files.dedup();
        Self { folder: folder.to_string_lossy().into_owned(), files: files.into() }
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.iter().map(|(path, _)| path)).finish()
    }
}
