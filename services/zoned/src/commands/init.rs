use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;

use super::write_file;
use crate::built_in::{DEMO_WORLD, SCHEMAS, STARTER_3D_WORLD, STARTER_WORLD};
use crate::failure::{Failure, print};

pub(super) const SCHEMAS_FOLDER: &str = "schemas";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The world's folder, which may exist but must not hold any of its files
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Write the world that `dev` runs by default, in place of the small starter
    #[arg(long, env = "ZONED_DEMO", value_parser = BoolishValueParser::new())]
    demo: bool,

    /// Write a world whose zone is a 3D level in glTF
    #[arg(long = "3d", env = "ZONED_3D", value_parser = BoolishValueParser::new())]
    #[arg(conflicts_with_all = ["demo", "from"])]
    is_3d: bool,

    /// Write a world for the Tiled or LDtk maps in this folder or file, which stay where they are
    #[arg(long, env = "ZONED_FROM", value_name = "MAPS", conflicts_with = "demo")]
    from: Option<PathBuf>,
}

pub(crate) fn run(Args { folder, demo, is_3d, from }: &Args) -> Result<(), Failure> {
    if let Some(maps) = from {
        return super::init_from::run(folder, maps);
    }
    let (world, script): (&[_], _) = if *is_3d {
        (&STARTER_3D_WORLD, "walk 13 8")
    } else if *demo {
        (&DEMO_WORLD, "use cache")
    } else {
        (&STARTER_WORLD, "use chest")
    };
    let world = world.iter().map(|(path, text)| (folder.join(path), adapted(path, text, folder)));
    write_world(folder, world)?;
    print(format!(
        "Wrote a world to {folder:?}. Try:\n  zoned check {folder:?} --svg pictures\n  zoned dev {folder:?}\n  \
         echo '{script}' | zoned play --name ann"
    ))
}

/// A built-in file with the new world's name, and with its schema named in its first lines.
pub(super) fn adapted(path: &str, text: &str, folder: &Path) -> String {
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

/// Writes a world's files and the schemas, or nothing if any of them exists.
pub(super) fn write_world(
    folder: &Path,
    world: impl IntoIterator<Item = (PathBuf, String)>,
) -> Result<(), Failure> {
    let schemas =
        SCHEMAS.map(|(path, text)| (folder.join(SCHEMAS_FOLDER).join(path), text.to_owned()));
    let files: Vec<_> = world.into_iter().chain(schemas).collect();
    refuse_to_overwrite(files.iter().map(|(path, _)| path.clone()))?;
    files.iter().try_for_each(|(path, text)| write_file(path, text))
}

pub(super) fn refuse_to_overwrite(paths: impl IntoIterator<Item = PathBuf>) -> Result<(), Failure> {
    match paths.into_iter().find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(Failure::Failed(format!(
            "{} exists already, so nothing was written",
            taken.display()
        ))),
        None => Ok(()),
    }
}
