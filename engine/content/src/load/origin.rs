use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::check_path;
use crate::diagnostics::listing;
use crate::{Bakeries, BrokenPortals, Extensions, Report, World, grouped};

/// Where a running process got its world from, and can get it again.
pub struct Origin {
    /// Without one, the world is built in and never changes.
    folder: Option<PathBuf>,
    extensions: Extensions,
    broken_portals: BrokenPortals,
    bakeries: Box<dyn Bakeries>,
    /// The files and folders that the last reading looked at.
    watched: Mutex<BTreeSet<PathBuf>>,
}

/// Why a world's files cannot take the place of the running world.
#[derive(Debug, thiserror::Error)]
pub enum ReloadError {
    /// The files have these errors.
    #[error("the world is not valid:{}", listing(.0))]
    Invalid(Vec<crate::Problem>),
    /// The world has a new name, and does not list the old one under `formerly`.
    #[error(
        "the world's name cannot change from {old:?} to {new:?} while it runs. \
         To keep the records, add formerly = [{old:?}] to world.toml. \
         To start a separate world, restart with --prefix {new:?}"
    )]
    Renamed {
        /// The running world's name.
        old: zoned_ids::Name,
        /// The name in the files.
        new: zoned_ids::Name,
    },
}

impl Origin {
    /// The world in `folder`, or without one a world that is built in.
    pub fn new(
        folder: Option<&Path>,
        extensions: Extensions,
        broken_portals: BrokenPortals,
    ) -> Self {
        Self {
            folder: folder.map(Path::to_owned),
            extensions,
            broken_portals,
            bakeries: Box::new(()),
            watched: Mutex::default(),
        }
    }

    /// The same, with its levels baked at `bakeries`.
    #[must_use]
    pub fn with_bakeries(self, bakeries: impl Bakeries + 'static) -> Self {
        Self { bakeries: Box::new(bakeries), ..self }
    }

    /// Checks the folder, if there is one.
    pub fn read(&self) -> Option<Report> {
        let folder = self.folder.as_ref()?;
        let report = check_path(folder, &self.extensions, self.broken_portals, &*self.bakeries);
        let beside = report.files.iter().filter_map(|it| it.parent().map(Path::to_owned));
        let listed = report.files.iter().chain(&report.folders).chain([folder]).cloned();
        *self.watched.lock() = listed.chain(beside).collect();
        Some(report)
    }

    /// The world as it is now, which is `running` itself if nothing has changed. It blocks.
    ///
    /// # Errors
    /// Why it cannot take the place of `running`, with each problem on a line.
    pub fn read_again(&self, running: &Arc<World>) -> Result<Arc<World>, ReloadError> {
        let Some(report) = self.read() else { return Ok(running.clone()) };
        let world = report.into_world().map_err(|mut problems| {
            problems.retain(|it| it.severity == crate::Severity::Error);
            ReloadError::Invalid(grouped(&problems).into_iter().map(|it| it.summary).collect())
        })?;
        let is_carried_over =
            world.formerly.contains(&running.name) || running.formerly.contains(&world.name);
        if world.name != running.name && !is_carried_over {
            return Err(ReloadError::Renamed { old: running.name.clone(), new: world.name });
        }
        Ok(if world == **running { running.clone() } else { Arc::new(world) })
    }

    /// Differs after anything that the last reading looked at has been saved, added or removed.
    pub fn stamp(&self) -> Vec<Option<(SystemTime, u64)>> {
        let stamp = |path: &PathBuf| path.metadata().and_then(|it| Ok((it.modified()?, it.len())));
        self.watched.lock().iter().map(|path| stamp(path).ok()).collect()
    }
}
