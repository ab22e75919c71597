use std::fs;
use std::path::{Path, PathBuf};

use crate::failure::{Failure, print};

macro_rules! starter {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../../worlds/starter/", $path)))),*]
    };
}

const STARTER_WORLD: [(&str, &str); 4] =
    starter!("world.toml", "world_object_catalog.json", "zones/town.json", "zones/cellar.tmx");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The world's folder, which may exist but must not hold any of its files
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: &Args) -> Result<(), Failure> {
    let name = format!("name = \"{}\"", world_name(folder));
    let files = STARTER_WORLD
        .map(|(path, text)| (folder.join(path), text.replace("name = \"starter\"", &name)));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::Failed(format!(
            "{} exists already, so nothing was written",
            taken.display()
        )));
    }
    for (path, text) in &files {
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, text)).map_err(
            |error| Failure::Failed(format!("cannot write {}: {error}", path.display())),
        )?;
    }
    print(format!(
        "Wrote a world to {folder:?}. Try:\n  zoned check {folder:?} --svg pictures\n  zoned dev {folder:?}\n  \
         echo 'use chest' | zoned play --name ann"
    ))
}

/// The folder's name, in characters that need no quoting anywhere.
fn world_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder.file_name().map_or("world".into(), |it| it.to_string_lossy());
    name.chars().take(32).map(|it| if it.is_alphanumeric() { it } else { '-' }).collect()
}
