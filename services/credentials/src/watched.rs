use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::public_keys::KeysError;

/// The least time between two readings.
const INTERVAL: Duration = Duration::from_secs(1);

/// A file of keys or certificates is missing or unfit.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct FileError {
    file: PathBuf,
    fault: FileFault,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileFault {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("it holds no PEM certificate")]
    NoCertificate,
    #[error("it holds no unencrypted PEM private key")]
    NoPrivateKey,
    #[error("it is not the key of {}", .0.display())]
    NotTheKeyOf(PathBuf),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error(transparent)]
    PublicKeys(#[from] KeysError),
}

impl FileError {
    pub(crate) fn new(file: &Path, fault: impl Into<FileFault>) -> Self {
        Self { file: file.to_owned(), fault: fault.into() }
    }
}

/// A file's text, without the mark that Windows editors put first.
pub(crate) fn read(file: &Path) -> Result<String, FileError> {
    let bytes = std::fs::read(file).map_err(|error| FileError::new(file, error))?;
    let text = String::from_utf8(bytes).map_err(|_| FileError::new(file, FileFault::NotText))?;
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
    /// What was logged of the last reading, if it failed.
    warning: Option<String>,
}

impl<T> Watched<T> {
    pub(crate) fn new(
        load: impl Fn() -> Result<T, FileError> + Send + Sync + 'static,
    ) -> Result<Self, FileError> {
        let latest =
            Mutex::new(Reading { value: Arc::new(load()?), at: Instant::now(), warning: None });
        Ok(Self { load: Box::new(load), latest })
    }

    pub(crate) fn get(&self) -> Arc<T> {
        let mut latest = self.latest.lock();
        if latest.at.elapsed() >= INTERVAL {
            latest.at = Instant::now();
            match (self.load)() {
                Ok(value) => {
                    latest.value = Arc::new(value);
                    latest.warning = None;
                }
                Err(error) => {
                    let warning = Some(error.to_string());
                    if latest.warning != warning {
                        tracing::warn!("keeping what was read before: {error}");
                        latest.warning = warning;
                    }
                }
            }
        }
        latest.value.clone()
    }
}
