use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;

use super::write_file;
use crate::built_in::{DEMO_WORLD, SCHEMAS, STARTER_WORLD};
use crate::failure::{Failure, print};

const SCHEMAS_FOLDER: &str = "schemas";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The world's folder, which may exist but must not hold any of its files
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Write the world that `dev` runs by default, in place of the small starter
    #[arg(long, env = "ZONED_DEMO", value_parser = BoolishValueParser::new())]
    demo: bool,
}

#[derive(clap::Args)]
pub(crate) struct SchemasArgs {
    /// Where to put them, over any that are there
    #[arg(value_name = "DIR", default_value = SCHEMAS_FOLDER)]
    folder: PathBuf,
}

pub(crate) fn run(Args { folder, demo }: &Args) -> Result<(), Failure> {
    let (world, chest) = if *demo { (DEMO_WORLD, "cache") } else { (STARTER_WORLD, "chest") };
    let world = world.map(|(path, text)| (folder.join(path), adapted(path, text, folder)));
    let schemas =
        SCHEMAS.map(|(path, text)| (folder.join(SCHEMAS_FOLDER).join(path), text.to_owned()));
    let files = [world, schemas].concat();
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::Failed(format!(
            "{} exists already, so nothing was written",
            taken.display()
        )));
    }
    files.iter().try_for_each(|(path, text)| write_file(path, text))?;
    print(format!(
        "Wrote a world to {folder:?}. Try:\n  zoned check {folder:?} --svg pictures\n  zoned dev {folder:?}\n  \
         echo 'use {chest}' | zoned play --name ann"
    ))
}

pub(crate) fn write_schemas(SchemasArgs { folder }: &SchemasArgs) -> Result<(), Failure> {
    SCHEMAS.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        write_file(&path, text).and_then(|()| print(path.display()))
    })
}

/// A built-in file with the new world's name, and with its schema named in its first lines.
fn adapted(path: &str, text: &str, folder: &Path) -> String {
    let (_, rest) = text.split_once('\n').unwrap_or_default();
    let json = |schema: &str| format!("{{\n  \"$schema\": \"{schema}\",\n{rest}");
    match path {
        "world.toml" => {
            format!(
                "#:schema ./{SCHEMAS_FOLDER}/world.json\nname = \"{}\"\n{rest}",
                world_name(folder)
            )
        }
        "world_object_catalog.json" => json(&format!("./{SCHEMAS_FOLDER}/catalog.json")),
        _ if path.ends_with(".json") => json(&format!("../{SCHEMAS_FOLDER}/zone.json")),
        _ => text.to_owned(),
    }
}

/// The folder's name, in characters that need no quoting anywhere.
fn world_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder.file_name().map_or("world".into(), |it| it.to_string_lossy());
    name.chars().take(32).map(|it| if it.is_alphanumeric() { it } else { '-' }).collect()
}
