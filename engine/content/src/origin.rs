use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::{Extensions, Report, World, check};

/// A refusal travels in a header, so it lists only this many problems.
const MAX_LISTED: usize = 10;

/// Where a running process got its world from, and can get it again.
pub struct Origin {
    /// Without one, the world is built in and never changes.
    folder: Option<PathBuf>,
    extensions: Extensions,
    /// The files and folders that the last reading looked at.
    watched: Mutex<Vec<PathBuf>>,
}

impl Origin {
    /// The world in `folder`, or without one a world that is built in.
    pub fn new(folder: Option<&Path>, extensions: Extensions) -> Self {
        Self { folder: folder.map(Path::to_owned), extensions, watched: Mutex::default() }
    }

    /// Checks the folder, if there is one.
    pub fn read(&self) -> Option<Report> {
        let folder = self.folder.as_ref()?;
        let report = check(folder, &self.extensions);
        let folders = report.folders.iter().chain([folder]);
        *self.watched() = report.files.iter().chain(folders).cloned().collect();
        Some(report)
    }

    /// The world as it is now, which is `running` itself if nothing has changed. It blocks.
    ///
    /// # Errors
    /// Why it cannot take the place of `running`, with each problem on a line.
    pub fn read_again(&self, running: &Arc<World>) -> Result<Arc<World>, String> {
        let Some(report) = self.read() else { return Ok(running.clone()) };
        let world = report.into_world().map_err(|mut problems| {
            problems.retain(|it| it.severity == crate::Severity::Error);
            let listed = problems.iter().take(MAX_LISTED).map(|it| format!("\n{it}"));
            let more = (problems.len() > MAX_LISTED).then(|| "\nzoned check lists the rest".into());
            format!("the world is not valid:{}", listed.chain(more).collect::<String>())
        })?;
        if world.name != running.name {
            let (old, new) = (&running.name, &world.name);
            return Err(format!(
                "the world's name cannot change from {old:?} to {new:?} while it runs"
            ));
        }
        Ok(if world == **running { running.clone() } else { Arc::new(world) })
    }

    /// Differs after anything that the last reading looked at has been saved, added or removed.
    pub fn stamp(&self) -> Vec<Option<(SystemTime, u64)>> {
        let stamp = |path: &PathBuf| path.metadata().and_then(|it| Ok((it.modified()?, it.len())));
        self.watched().iter().map(|path| stamp(path).ok()).collect()
    }

    fn watched(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
