use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The least time between two readings.
const INTERVAL: Duration = Duration::from_secs(1);

/// A file of keys or certificates is missing or unfit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct FileError {
    file: PathBuf,
    fault: String,
}

impl FileError {
    pub(crate) fn new(file: &Path, fault: impl ToString) -> Self {
        Self { file: file.to_owned(), fault: fault.to_string() }
    }
}

/// A file's text, without the mark that Windows editors put first.
pub(crate) fn read(file: &Path) -> Result<String, FileError> {
    let bytes = std::fs::read(file).map_err(|error| FileError::new(file, error))?;
    let text =
        String::from_utf8(bytes).map_err(|_| FileError::new(file, "it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// A value that follows its files. While they are unfit, the last good value serves.
///
/// They are read and not watched, because Kubernetes replaces a mounted Secret by swapping a link.
pub(crate) struct Watched<T> {
    load: Box<dyn Fn() -> Result<T, FileError> + Send + Sync>,
    latest: Mutex<Reading<T>>,
}

struct Reading<T> {
    value: Arc<T>,
    at: Instant,
    fault: Option<FileError>,
}

impl<T> Watched<T> {
    pub(crate) fn new(
        load: impl Fn() -> Result<T, FileError> + Send + Sync + 'static,
    ) -> Result<Self, FileError> {
        let latest =
            Mutex::new(Reading { value: Arc::new(load()?), at: Instant::now(), fault: None });
        Ok(Self { load: Box::new(load), latest })
    }

    pub(crate) fn get(&self) -> Arc<T> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.at.elapsed() >= INTERVAL {
            latest.at = Instant::now();
            match (self.load)() {
                Ok(value) => (latest.value, latest.fault) = (Arc::new(value), None),
                Err(fault) if latest.fault.as_ref() == Some(&fault) => {}
                Err(fault) => {
                    tracing::warn!("keeping what was read before: {}", latest.fault.insert(fault))
                }
            }
        }
        latest.value.clone()
    }
}
