//! Shows how far the bake of a 3D level has come, and keeps the result on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use zoned_content::Bakeries;
use zoned_telemetry::logs;
use zoned_terrain::Bakery;

/// How often progress is logged where there is no terminal to draw a bar on.
const LOG_INTERVAL: Duration = Duration::from_secs(3);

/// Like the log, the cache belongs to the process, and only the command line sets it up.
static CACHE_FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();

/// The bakeries of the commands.
pub(crate) struct CommandBakeries;

struct LevelBakery {
    level: PathBuf,
    cache_file: Option<PathBuf>,
    started: Instant,
    /// Nothing is shown until a tile has been baked.
    shown: Mutex<Option<Shown>>,
}

enum Shown {
    Bar(ProgressBar),
    Log { last_line: Instant },
}

/// Keeps bakes in `folder`, or else in the user's cache folder.
pub(crate) fn use_cache(folder: Option<PathBuf>) {
    CACHE_FOLDER.get_or_init(|| folder.or_else(|| Some(user_cache_folder()?.join("zoned"))));
}

fn user_cache_folder() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    if cfg!(windows) {
        folder("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        Some(folder("HOME")?.join("Library/Caches"))
    } else {
        folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))
    }
}

impl Bakeries for CommandBakeries {
    fn for_level(&self, file: &Path) -> Box<dyn Bakery> {
        // Links are not resolved, since Kubernetes points them elsewhere with each update.
        let mut hasher = DefaultHasher::new();
        std::path::absolute(file).unwrap_or_else(|_| file.to_owned()).hash(&mut hasher);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem:.40}-{:016x}.navmesh", hasher.finish());
        Box::new(LevelBakery {
            level: file.to_owned(),
            cache_file: CACHE_FOLDER.get().and_then(|it| Some(it.as_ref()?.join(name))),
            started: Instant::now(),
            shown: Mutex::default(),
        })
    }
}

impl LevelBakery {
    fn start_showing(&self, total: usize) -> Shown {
        let level = self.level.display();
        if logs::is_json() || !io::stderr().is_terminal() {
            tracing::info!("baking {level}: {total} tiles");
            return Shown::Log { last_line: Instant::now() };
        }
        let style = ProgressStyle::with_template("Baking {msg} {wide_bar} {percent}%");
        let bar = ProgressBar::new(total as u64).with_style(style.expect("the template is valid"));
        Shown::Bar(bar.with_message(level.to_string()))
    }
}

impl Bakery for LevelBakery {
    fn progress(&self, done: usize, total: usize) {
        match self.shown.lock().get_or_insert_with(|| self.start_showing(total)) {
            Shown::Bar(bar) => bar.set_position(bar.position().max(done as u64)),
            Shown::Log { last_line } if last_line.elapsed() >= LOG_INTERVAL => {
                *last_line = Instant::now();
                tracing::info!("baking {}: {}%", self.level.display(), 100 * done / total);
            }
            Shown::Log { .. } => {}
        }
    }

    fn load(&self) -> Option<Vec<u8>> {
        fs::read(self.cache_file.as_ref().filter(|it| it.is_file())?).ok()
    }

    fn store(&self, bytes: Vec<u8>) {
        let shown = self.shown.lock().take();
        if let Some(Shown::Bar(bar)) = &shown {
            bar.finish_and_clear();
        }
        let level = self.level.display();
        if shown.is_some() {
            tracing::info!("baked {level} in {:.1} s", self.started.elapsed().as_secs_f32());
        }
        if let Some(file) = &self.cache_file
            && let Err(error) = replace(file, &bytes)
        {
            tracing::warn!(
                "{level} will be baked again at the next start, since {} cannot be written: \
                 {error}. Choose another folder with --cache-dir",
                file.display()
            );
        }
    }
}

/// Another process may be reading or writing the file. A bake has a checksum, so a crash needs no
/// sync to guard against.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(file.with_file_name(""))?;
    let draft = file.with_extension(format!("{:016x}.tmp", zoned_store::random_id()));
    let replaced = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, file));
    replaced.inspect_err(|_| drop(fs::remove_file(&draft)))
}
