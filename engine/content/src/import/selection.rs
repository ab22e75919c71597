//! Picks the maps that are zones, and leaves out exports, automapping rules and backups.
//!
//! This goes by what the files hold, so that a world's sources give the same zones again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::editor_map::WorldPosition;
use crate::reader::{Document, Value, extension, folded, portable, stem, tidy};

/// Maps by their files, each with its place in a `.world`.
pub(super) type TiledMaps = BTreeMap<PathBuf, (Rc<Document>, Option<WorldPosition>)>;

pub(super) fn select(maps: &mut TiledMaps) {
    maps.retain(|_, (map, _)| !map.root().is_some_and(|it| is_automapping_rule(&it)));
    let by_folded: BTreeMap<_, _> = maps.keys().map(|it| (fold(it), it.clone())).collect();
    // Where two maps name each other, the one in the editor's own format is the source.
    let mut sources: Vec<_> = maps.keys().cloned().collect();
    sources.sort_by_key(|it| rank(it));
    for source in &sources {
        let target = maps.get(source).and_then(|(map, _)| export_target(map));
        if let Some(export) = target.and_then(|it| by_folded.get(&fold(&it))) {
            drop_export(maps, export, source);
        }
    }

    let mut by_stem = BTreeMap::<_, Vec<&PathBuf>>::new();
    for file in &sources {
        let Some((map, _)) = maps.get(file) else { continue };
        let earlier = by_stem.entry(stem(file)).or_default();
        let is_source = |it: &&&PathBuf| {
            rank(it) < rank(file)
                && (it.parent() == file.parent() || look_alike(&maps[**it].0, map))
        };
        match earlier.iter().find(is_source) {
            Some(source) => {
                let map = map.clone();
                drop_export(maps, file, source);
                let message = format!(
                    "not read: it looks like an export of {source:?}; \
                     name one of the two in import.exclude"
                );
                map.report(crate::Severity::Warning, 0, None, message);
            }
            None => earlier.push(file),
        }
    }
}

/// The LDtk projects that do not lie in the backup folder of one with the same iid.
pub(super) fn without_backups<'a>(projects: &[&'a Rc<Document>]) -> Vec<&'a Rc<Document>> {
    let text = |project: &'a Document, key| project.root()?.get(key)?.as_text();
    let mut backup_folders = BTreeMap::<_, Vec<_>>::new();
    for &project in projects {
        let home = tidy(&Path::new(project.file()).with_file_name(""));
        let folder = text(project, "backupRelPath").map(|it| tidy(&home.join(portable(it))));
        let apart = folder.filter(|it| !home.starts_with(it));
        backup_folders.entry(text(project, "iid")).or_default().extend(apart);
    }
    let is_backup = |project: &'a Document| {
        let file = tidy(Path::new(project.file()));
        backup_folders[&text(project, "iid")].iter().any(|it| file.starts_with(it))
    };
    projects.iter().copied().filter(|it| !is_backup(it)).collect()
}

fn drop_export(maps: &mut TiledMaps, export: &Path, source: &Path) {
    if export != source
        && let Some((map, position)) = maps.remove(export)
    {
        // What is wrong with an export does not matter.
        map.take_problems();
        if let Some((_, own)) = maps.get_mut(source) {
            *own = own.take().or(position);
        }
    }
}

fn export_target(map: &Document) -> Option<PathBuf> {
    let target = map.root()?.get("editorsettings")?.get("export")?.get("target")?.as_text()?;
    Some(tidy(&Path::new(map.file()).with_file_name("").join(portable(target))))
}

/// Whether two maps have the same size, the same layers, and their objects in the same places.
fn look_alike(one: &Document, other: &Document) -> bool {
    let outline = |map: &Document| {
        let root = map.root()?;
        let layers = root.items("layers").into_iter().filter(|it| it.label("type") != "imagelayer");
        let layer = |layer: Value<'_>| {
            let objects = layer.items("objects").into_iter();
            let places: Vec<_> = objects.map(|it| it.pair(["x", "y"], 0.0).round()).collect();
            (layer.label("name").to_owned(), places)
        };
        Some((root.pair(["width", "height"], 0.0), Vec::from_iter(layers.map(layer))))
    };
    outline(one).is_some_and(|it| Some(it) == outline(other))
}

/// Such a map has layers such as `input_ground` and `output_walls`, and either a layer of regions or
/// none of an ordinary kind.
fn is_automapping_rule(map: &Value<'_>) -> bool {
    let layers = map.items("layers").into_iter().filter(|it| it.label("type") != "group");
    let names: Vec<_> = layers.map(|it| it.label("name").to_lowercase()).collect();
    let has = |prefix| names.iter().any(|it| it.starts_with(prefix) && it.contains('_'));
    let is_special = |name: &String| {
        ["input", "output", "region", "rule", "//"].iter().any(|it| name.starts_with(it))
    };
    let is_before_0_9 = names.iter().any(|it| it == "ruleregions");
    let has_regions = names.iter().any(|it| it == "regions" || it.starts_with("regions_"));
    (has("input") && has("output") || is_before_0_9)
        && (has_regions || names.iter().all(is_special))
}

fn rank(file: &Path) -> usize {
    ["tmx", "tmj"].iter().position(|it| *it == extension(file)).unwrap_or(2)
}

fn fold(path: &Path) -> String {
    folded(&path.to_string_lossy())
}
