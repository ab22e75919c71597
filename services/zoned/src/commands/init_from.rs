//! `zoned init --from`, which writes a world for maps that exist already.

use std::fs;
use std::path::Path;

use zoned_content::{Problem, Scaffold, grouped};

use super::check::summary;
use super::init::{adapted, refuse_to_overwrite, write_world};
use crate::failure::{Failure, print};

const SETTINGS_FILE: &str = "world.toml";
const CATALOG_FILE: &str = "world_object_catalog.json";

pub(super) fn run(folder: &Path, maps: &Path) -> Result<(), Failure> {
    let failed = |verb, path: &Path, error| {
        Failure::Failed(format!("cannot {verb} {}: {error}", path.display()))
    };
    refuse_to_overwrite([SETTINGS_FILE, CATALOG_FILE].map(|it| folder.join(it)))?;
    let maps = maps.canonicalize().map_err(|error| failed("read", maps, error))?;
    let is_new = !folder.exists();
    // The way from the world to its maps must not depend on the links that led to either.
    let home = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
    let home = home.map_err(|error| failed("write", folder, error))?;
    let scaffold = Scaffold::new(&home, &maps).map_err(|error| {
        if is_new {
            fs::remove_dir(folder).ok();
        }
        Failure::Failed(error.to_string())
    })?;

    // `adapted` replaces a file's first line.
    let definitions: Vec<_> = scaffold.definitions.iter().map(|it| format!("\n    {it}")).collect();
    let catalog = format!("\n  \"definitions\": [{}\n  ]\n}}\n", definitions.join(","));
    let files = [(SETTINGS_FILE, format!("\n{}", scaffold.settings)), (CATALOG_FILE, catalog)];
    write_world(
        folder,
        files.map(|(path, text)| (folder.join(path), adapted(path, &text, folder))),
    )?;

    // Those in the settings were found in a draft, whose lines differ from the file's.
    let in_maps = |it: &&Problem| !it.file.ends_with(SETTINGS_FILE);
    let problems = scaffold.left_out.iter().chain(scaffold.report.problems.iter().filter(in_maps));
    grouped(&Vec::from_iter(problems.cloned())).iter().try_for_each(|it| print(&it.summary))?;
    print(format!("Wrote a world to {folder:?}. Its check says {}.", summary(&scaffold.report)))?;
    print("Left to decide:")?;
    scaffold.decisions.iter().try_for_each(|it| print(format!("  - {it}")))?;
    print(format!("Try:\n  zoned check {folder:?} --svg pictures\n  zoned dev {folder:?}"))?;
    scaffold.report.is_ok().then_some(()).ok_or(Failure::Reported)
}
