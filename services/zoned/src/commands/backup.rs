//! `export`, `import`, `migrate` and `accept-loss`.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use zoned_content::{BrokenPortals, Extensions};
use zoned_store::{
    Accepted, Archive, Existing, Imported, Migrated, Provenance, ReadError, RedisArchivist,
    StoreError, StoreOptions, embedded, random_id,
};

use crate::failure::{Failure, print};
use crate::startup;
use crate::variables::is_from_variable;

/// Stands for standard input or output.
const STANDARD_STREAM: &str = "-";

/// A migration's progress goes in whole lines, since it is mostly read in a log.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct ExportArgs {
    /// Where to write, or - for standard output
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,

    /// Write even an empty world, or over a backup that has what the store no longer has
    #[arg(long, env = "ZONED_DISCARD_BACKUP", value_parser = clap::builder::BoolishValueParser::new())]
    discard_backup: bool,

    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub(crate) struct ImportArgs {
    /// What `zoned export` wrote, or - for standard input
    file: PathBuf,

    /// Delete the state that the world has already
    #[arg(long, env = "ZONED_REPLACE", value_parser = clap::builder::BoolishValueParser::new())]
    replace: bool,

    #[command(flatten)]
    place: Place,
}

/// One world in a Redis.
#[derive(clap::Args)]
pub(crate) struct RedisWorld {
    #[command(flatten)]
    redis: crate::redis::Args,

    #[command(flatten)]
    world: Choice,
}

/// A store, and one world in it.
#[derive(clap::Args)]
#[command(mut_arg("redis", |it| it.required(false)))]
struct Place {
    /// The data folder of a `zoned dev`, in place of Redis
    #[arg(long, env = "ZONED_DATA", value_name = "DIR")]
    data: Option<PathBuf>,

    #[command(flatten)]
    redis: crate::redis::Args,

    #[command(flatten)]
    world: Choice,
}

/// One world of a store.
#[derive(clap::Args)]
struct Choice {
    /// The world's folder, whose name is the prefix
    #[arg(long, env = "ZONED_WORLD", value_name = "DIR")]
    world: Option<PathBuf>,

    /// Which world of the store [default: the only one, or for import the file's]
    #[arg(long, env = "ZONED_PREFIX")]
    prefix: Option<String>,
}

pub(crate) async fn export(args: ExportArgs, extensions: &Extensions) -> Result<(), Failure> {
    let ExportArgs { file, discard_backup, place } = args;
    let wanted = place.world.prefixes(extensions)?;
    let archive = match place.folder()? {
        Some(folder) => {
            let world = choose(&wanted, &embedded::worlds(folder)?, &folder.to_string_lossy())?;
            embedded::export(folder, &world).await?
        }
        None => {
            let redis = RedisArchivist::connect(&place.redis.options()?).await?;
            redis.export(&choose(&wanted, &redis.worlds().await?, "Redis")?).await?
        }
    };
    if !discard_backup {
        protect_backup(&archive, &file)?;
    }
    save(&archive, &file).map_err(|error| {
        Failure::Failed(format!("cannot write {}: {error}", name(&file, "standard output")))
    })?;
    let _ = writeln!(io::stderr(), "exported {:?} ({archive})", archive.world);
    Ok(())
}

pub(crate) async fn import(args: ImportArgs, extensions: &Extensions) -> Result<(), Failure> {
    let ImportArgs { file, replace, place } = args;
    let (folder, wanted) = (place.folder()?, place.world.prefixes(extensions)?);
    let archive = if file == Path::new(STANDARD_STREAM) {
        Archive::read(io::stdin().lock())
    } else {
        File::open(&file).map_err(Into::into).and_then(|it| Archive::read(BufReader::new(it)))
    };
    let archive = archive
        .map_err(|error| Failure::Failed(format!("{} {error}", name(&file, "standard input"))))?;

    let prefix = match wanted.first() {
        Some(first) if !wanted.contains(&archive.world) => first.clone(),
        _ => archive.world.clone(),
    };
    if prefix != archive.world && place.world.prefix.is_none() {
        return Err(Failure::Misuse(format!(
            "the export is of {:?}, and the world is {prefix:?}; if that is meant, give --prefix",
            archive.world
        )));
    }
    let world = StoreOptions::new(&prefix);
    let existing = if replace { Existing::Replace } else { Existing::Keep };
    let imported = match folder {
        Some(folder) => {
            if let Err(StoreError::EmptyFile(file)) = embedded::worlds(folder) {
                std::fs::remove_file(file)?;
            }
            embedded::import(folder, &world, &archive, existing).await?
        }
        None => {
            let redis = RedisArchivist::connect(&place.redis.options()?).await?;
            redis.import(&world, &archive, existing).await?
        }
    };
    match imported {
        Imported::Done => print(format!("imported {prefix:?} ({archive})")),
        Imported::Occupied => Err(Failure::Failed(format!(
            "{prefix:?} has state already; give --replace to delete it, or another --prefix"
        ))),
        Imported::Running(nodes) => Err(Failure::Failed(format!(
            "stop the nodes of {prefix:?} first: {}",
            nodes.join(", ")
        ))),
    }
}

pub(crate) async fn accept_loss(
    RedisWorld { redis, world }: RedisWorld,
    extensions: &Extensions,
) -> Result<(), Failure> {
    let wanted = world.prefixes(extensions)?;
    let redis = RedisArchivist::connect(&redis.options()?).await?;
    let world = choose(&wanted, &redis.worlds().await?, "Redis")?;
    let Accepted { loss, last_feed_id } = redis.accept_loss(&world).await?;
    let left = match last_feed_id {
        0 => "with an empty feed".into(),
        id => format!("whose feed ends at entry {id}"),
    };
    let noted =
        loss.map_or("no gateway or node had noted a loss there".into(), |it| it.to_string());
    print(format!("{:?} goes on from what Redis has now, {left} ({noted})", world.prefix))
}

pub(crate) async fn migrate(
    RedisWorld { redis, world }: RedisWorld,
    extensions: &Extensions,
) -> Result<(), Failure> {
    let wanted = world.prefixes(extensions)?;
    let redis = RedisArchivist::connect(&redis.options()?).await?;
    let held = redis.worlds().await?;
    // A deploy may run it before the world has ever been played.
    if held.is_empty() {
        return print("Redis holds no world, so there is nothing to migrate");
    }
    let world = choose(&wanted, &held, "Redis")?;
    let prefix = &world.prefix;
    let shown = Mutex::new(None::<Instant>);
    let show = |done, total| {
        let mut shown = shown.lock();
        if done == total || shown.is_none_or(|it| it.elapsed() >= PROGRESS_INTERVAL) {
            *shown = Some(Instant::now());
            let _ = writeln!(io::stderr(), "migrating {prefix:?}: {done} of {total} keys");
        }
    };
    match redis.migrate(&world, show).await? {
        Migrated::Done => print(format!("migrated {prefix:?}")),
        Migrated::Unneeded => print(format!("{prefix:?} is in the current format already")),
        Migrated::Running(processes) => Err(Failure::Failed(format!(
            "stop the gateways and nodes of {prefix:?} first; still running: {}",
            processes.join(", ")
        ))),
    }
}

impl Place {
    /// The embedded store's folder, or nothing for Redis.
    fn folder(&self) -> Result<Option<&Path>, Failure> {
        let (folder, url) = (self.data.as_deref(), self.redis.url());
        let is_folder_chosen = !is_from_variable(folder.and_then(Path::to_str), "ZONED_DATA");
        let is_url_chosen = !is_from_variable(url, "ZONED_REDIS");
        match (folder, url) {
            (Some(_), None) | (None, Some(_)) => Ok(folder),
            (Some(_), Some(_)) if is_folder_chosen != is_url_chosen => {
                Ok(folder.filter(|_| is_folder_chosen))
            }
            _ => Err(Failure::Misuse("give either --redis URL or --data DIR".into())),
        }
    }
}

impl Choice {
    /// The prefixes that the world may have: the one given, or its name and its former names.
    fn prefixes(&self, extensions: &Extensions) -> Result<Vec<String>, Failure> {
        match (&self.prefix, &self.world) {
            (Some(prefix), _) if prefix.is_empty() => {
                Err(Failure::Misuse("--prefix must not be empty".into()))
            }
            (None, Some(folder)) => {
                let (world, _) =
                    startup::load_world(Some(folder), extensions, BrokenPortals::Close)?;
                Ok(std::iter::once(&world.name)
                    .chain(&world.formerly)
                    .map(ToString::to_string)
                    .collect())
            }
            (prefix, _) => Ok(Vec::from_iter(prefix.clone())),
        }
    }
}

/// The one world among those `held` that is `wanted`. If none is named, any is.
fn choose(wanted: &[String], held: &[String], store: &str) -> Result<StoreOptions, Failure> {
    let found = Vec::from_iter(held.iter().filter(|it| wanted.is_empty() || wanted.contains(it)));
    match found[..] {
        _ if held.is_empty() => Err(Failure::Failed(format!("{store} holds no world"))),
        [] => {
            Err(Failure::Failed(format!("{store} holds no world {:?}, only {held:?}", wanted[0])))
        }
        [only] => Ok(StoreOptions::new(only)),
        _ => Err(Failure::Misuse(format!("{store} holds {found:?}; give --prefix"))),
    }
}

/// A nightly export must not replace the backup that a lost world is to be restored from.
fn protect_backup(archive: &Archive, file: &Path) -> Result<(), Failure> {
    if archive.is_empty() {
        return Err(Failure::Failed(format!(
            "nobody has played in {:?}, so its export would be no backup; \
             to write it anyway, give --discard-backup",
            archive.world
        )));
    } else if file == Path::new(STANDARD_STREAM) || !file.is_file() {
        return Ok(());
    }
    let read =
        File::open(file).map_err(Into::into).and_then(|it| Provenance::read(BufReader::new(it)));
    let fault = match read {
        Ok(backup) => backup.check_successor(archive).err().map(|it| it.to_string()),
        Err(error @ (ReadError::Io(_) | ReadError::Version(_))) => Some(error.to_string()),
        Err(_) => None,
    };
    fault.map_or(Ok(()), |fault| {
        Err(Failure::Failed(format!(
            "{} {fault}; export to another file, or give --discard-backup",
            file.display()
        )))
    })
}

/// Writes beside `file` and renames, so that a failure leaves the last backup as it was. A link
/// stays, and what it leads to is replaced.
fn save(archive: &Archive, file: &Path) -> io::Result<()> {
    if file == Path::new(STANDARD_STREAM) {
        return archive.write(BufWriter::new(io::stdout().lock()));
    } else if file.metadata().is_ok_and(|it| !it.is_file()) {
        // A pipe or a device is written through.
        return archive.write(BufWriter::new(File::create(file)?));
    }
    let file = &match file.canonicalize() {
        Ok(target) => target,
        // A link may lead to a backup that has yet to be made.
        Err(_) => file.read_link().map_or(file.into(), |to| file.with_file_name("").join(to)),
    };
    let draft = file.with_added_extension(format!("{:x}.part", random_id()));
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.write(true).create_new(true).open(&draft)?;
    let saved = archive.write(BufWriter::new(&written)).and_then(|()| written.sync_all());
    saved.and_then(|()| std::fs::rename(&draft, file)).inspect_err(|_| {
        let _ = std::fs::remove_file(&draft);
    })
}

fn name(file: &Path, stream: &str) -> String {
    if file == Path::new(STANDARD_STREAM) { stream.into() } else { file.display().to_string() }
}
