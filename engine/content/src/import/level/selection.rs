//! Tells the glTF files that are levels from the models of props and characters around them.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use glam::Vec3;
use zoned_terrain::{Filter, Mesh, Part};

use super::{editor_map, write_terrain};
use crate::catalog::Catalog;
use crate::import::editor_map::EditorMap;
use crate::import::keys::fill;
use crate::import::mapping::Mapping;
use crate::import::names::map_name;
use crate::import::roles::{self, listed, players_start};
use crate::import::rule::Role;
use crate::reader::{Document, Draft, Files, Location, Value, extension, folded, portable, stem};
use crate::{Problem, Severity};

/// A model that is narrower than this is a prop, whatever its nodes are called.
const MIN_LEVEL_WIDTH: f32 = 4.0;

/// A glTF file that a search has found.
pub(crate) struct ModelFile {
    pub(crate) location: Location,
    /// Whether the file itself was asked for, as by `import.paths`.
    pub(crate) is_named: bool,
    pub(crate) is_in_zones: bool,
}

/// What [`add_levels`] has not made a zone of.
#[derive(Default)]
pub(in crate::import) struct Leftovers {
    /// The levels that cannot be read.
    pub(in crate::import) broken: Vec<Rc<Document>>,
    pub(in crate::import) warnings: Vec<Problem>,
}

/// Adds the levels among `models` to `editor_maps`.
///
/// A model is a level if it is named, lies under `zones/`, has the name of a zone that the world
/// leads to, or marks a spawn above its ground. The others do not become part of the world, so
/// nothing that is wrong with them matters.
pub(in crate::import) fn add_levels(
    files: &Files<'_>,
    models: &[ModelFile],
    zone_files: &[Rc<Document>],
    mapping: &Mapping<'_>,
    catalog: Option<&Catalog>,
    editor_maps: &mut Vec<EditorMap>,
) -> Leftovers {
    let mut leftovers = Leftovers::default();
    if models.is_empty() {
        return leftovers;
    }
    let zone_files: Vec<_> = zone_files.iter().filter_map(|it| it.root()).collect();
    let ids = zone_files.iter().filter_map(|it| it.get("id")?.as_text());
    let taken = ids.chain(editor_maps.iter().map(|it| &*it.own_name)).map(folded).collect();
    let mut waiting = without_twins(models, taken, &mut leftovers.warnings);

    let mut wanted: BTreeSet<_> = mapping.zone_names().map(folded).collect();
    for portal in zone_files.iter().chain(mapping.additions()).flat_map(portals) {
        wanted.extend(portal.get("to").and_then(|it| it.as_text()).map(folded));
    }
    let mut followed = 0;
    let mut is_first_round = true;
    while is_first_round || followed < editor_maps.len() {
        for editor_map in &editor_maps[followed..] {
            wanted.extend(destinations(editor_map, mapping, catalog));
        }
        followed = editor_maps.len();
        waiting.retain(|model| {
            let is_level = model.is_named
                || model.is_in_zones
                || is_wanted(&model.location.path, &wanted)
                || is_first_round && marks_a_spawn(files, &model.location, mapping, catalog);
            if let Some(document) = is_level.then(|| files.open(&model.location).ok()).flatten() {
                match editor_map(&document) {
                    Some(editor_map) => editor_maps.push(editor_map),
                    None => leftovers.broken.push(document),
                }
            }
            !is_level
        });
        is_first_round = false;
    }

    if let Some(first) = waiting.first() {
        let names: Vec<_> = waiting.iter().map(|it| file_name(&it.location.path)).collect();
        let message = format!(
            "not read as levels, since they mark no spawn and nothing leads to them: {}; \
             name a level in import.paths, and a folder of props in import.exclude",
            listed(&names)
        );
        leftovers.warnings.push(warning(&first.location.path, message));
    }
    leftovers
}

/// Leaves out the `.gltf` beside a `.glb`, and a model that only shows a zone of the same name.
fn without_twins<'a>(
    models: &'a [ModelFile],
    mut taken: BTreeSet<String>,
    warnings: &mut Vec<Problem>,
) -> Vec<&'a ModelFile> {
    let mut models: Vec<_> = models.iter().collect();
    models.sort_by_key(|it| (!it.is_named, !it.is_in_zones, extension(&it.location.path) != "glb"));
    let (mut addresses, mut certain) = (BTreeSet::new(), BTreeSet::new());
    models.retain(|model| {
        let path = &model.location.path;
        let name = folded(stem(path).trim());
        if model.is_named || model.is_in_zones {
            certain.insert(name.clone());
        } else {
            taken.append(&mut certain);
        }
        let is_twin = !addresses.insert(path.with_extension("")) || taken.contains(&name);
        if is_twin && !model.is_named {
            let message = format!(
                "not read: another file is the zone {:?}; name one of the two in import.exclude",
                stem(path)
            );
            warnings.push(warning(path, message));
        }
        model.is_named || !is_twin
    });
    models
}

fn portals<'a>(zone: &Value<'a>) -> Vec<Value<'a>> {
    zone.get("portals").filter(Value::is_list).and_then(|it| it.list()).unwrap_or_default()
}

/// The names of the maps that a map's portals lead to.
fn destinations(
    editor_map: &EditorMap,
    mapping: &Mapping<'_>,
    catalog: Option<&Catalog>,
) -> Vec<String> {
    let assignments = roles::assign(editor_map, mapping, catalog);
    let portals = assignments.iter().filter(|it| it.role == Some(Role::Portal));
    let written = portals.filter_map(|portal| {
        let set = portal.rule.and_then(|it| fill(&it.keys, &it.with_arguments(portal.thing)).ok());
        set.as_ref().and_then(|it| it.get("to")).or_else(|| portal.thing.property("to"))?.text()
    });
    written.map(|it| folded(&file_name(&portable(&map_name(&it))))).collect()
}

/// Maps of one name are told apart by their folders, as in `north.inn`.
fn is_wanted(path: &Path, wanted: &BTreeSet<String>) -> bool {
    let name = folded(stem(path).trim());
    let folder = folded(&file_name(&path.with_file_name("")));
    wanted.contains(&name) || wanted.contains(&format!("{folder}.{name}"))
}

/// A character may be called `Player`, and a gun may have a node `Spawn` for its bullets.
fn marks_a_spawn(
    files: &Files<'_>,
    file: &Location,
    mapping: &Mapping<'_>,
    catalog: Option<&Catalog>,
) -> bool {
    let stands = || {
        let editor_map = editor_map(&Rc::new(files.peek(file).ok()?))?;
        let assignments = roles::assign(&editor_map, mapping, catalog);
        let spawn = players_start(&assignments)?.node.as_ref()?.volume().at;
        let triangles = write_terrain(&editor_map, &assignments, &mut Draft::new(0)).ok()?;
        let mesh = Mesh::new(triangles.parts.into_iter().map(Part::from)).ok()?;
        let size = mesh.bounds()[1] - mesh.bounds()[0];
        let ground = mesh.view(Filter::ALL).raycast(spawn + Vec3::Y, Vec3::NEG_Y, f32::MAX);
        ground.filter(|_| size.x.min(size.z) >= MIN_LEVEL_WIDTH)
    };
    stands().is_some()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn warning(path: &Path, message: String) -> Problem {
    Problem::with_file(Severity::Warning, &path.display().to_string(), message)
}
