//! Writes what a studio's tools read: JSON Schemas for editors, or accessors for clients.

mod archetypes;
mod csharp;
mod gdscript;
mod names;
mod typescript;

use std::path::PathBuf;

use zoned_content::BrokenPortals;

use self::archetypes::{AccessorError, Archetype};
use super::init::SCHEMAS_FOLDER;
use super::write_file;
use crate::built_in::SCHEMAS;
use crate::failure::{Failure, print};
use crate::game_code::GameCode;
use crate::startup;

/// The first line of each file of accessors.
const NOTICE: &str = "Written by `zoned schemas --accessors`. Write it again rather than edit it.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to put the files, over any that are there
    #[arg(value_name = "DIR", default_value = SCHEMAS_FOLDER)]
    folder: PathBuf,

    /// Write typed accessors for the fields that this binary's game declares, and no JSON Schemas
    #[arg(
        long,
        env = "ZONED_ACCESSORS",
        value_name = "LANGUAGES",
        value_delimiter = ',',
        requires = "world"
    )]
    accessors: Vec<Language>,

    /// The world whose zones the accessors are for
    #[arg(long, env = "ZONED_WORLD", value_name = "DIR")]
    world: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Csharp,
    Gdscript,
    Typescript,
}

impl Language {
    /// A file's name and its text.
    fn write(self, archetypes: &[Archetype]) -> Result<(&'static str, String), AccessorError> {
        Ok(match self {
            Self::Csharp => ("ZonedFields.cs", csharp::write(archetypes)?),
            Self::Gdscript => ("zoned_fields.gd", gdscript::write(archetypes)?),
            Self::Typescript => ("zoned-fields.ts", typescript::write(archetypes)?),
        })
    }
}

pub(crate) fn run(args: &Args, code: &GameCode) -> Result<(), Failure> {
    let files = if args.accessors.is_empty() {
        Vec::from_iter(SCHEMAS.iter().map(|(name, text)| (*name, (*text).to_owned())))
    } else {
        let (world, _) =
            startup::load_world(args.world.as_deref(), &code.extensions, BrokenPortals::Close)?;
        let written = archetypes::declared(&world, &code.games)
            .and_then(|all| args.accessors.iter().map(|it| it.write(&all)).collect());
        written.map_err(|error| Failure::Failed(error.to_string()))?
    };
    files.iter().try_for_each(|(name, text)| {
        let path = args.folder.join(name);
        write_file(&path, text).and_then(|()| print(path.display()))
    })
}
