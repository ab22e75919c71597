use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::files::tidy;
use crate::folder::Finder;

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

    pub(crate) fn of(finder: &Finder<'_>) -> Self {
        let Some(settings) = &finder.settings else { return Self::default() };
        let folder = tidy(&absolute(settings.file()).with_file_name(""));
        let documents = finder.files.documents().into_iter();
        let files = documents.map(|it| (relative(it.file(), &folder), it.text().to_owned()));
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

/// The way from `folder` to `file`, which may lie outside it.
fn relative(file: &str, folder: &Path) -> String {
    let file = absolute(file);
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(file.components().skip(shared)).collect();
    way.to_string_lossy().replace('\\', "/")
}

fn absolute(file: &str) -> PathBuf {
    tidy(&std::path::absolute(file).unwrap_or_else(|_| file.into()))
}
