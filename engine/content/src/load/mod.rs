//! Finds the files of a world, reads them and checks them against each other.

mod finder;
mod leftovers;
mod map_index;
mod origin;
mod portals;
mod reach;
mod scaffold;
mod search;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use zoned_ids::Name;
use zoned_terrain::Navmesh;

use self::finder::{CATALOG_FILE, Finder, SETTINGS_FILE};
use self::map_index::MapIndex;
pub use self::origin::{Origin, ReloadError};
pub use self::scaffold::{Scaffold, ScaffoldError};
use crate::catalog::Catalog;
use crate::import::{self, ImportContext, Mapping, Zones};
use crate::map::{Floor, MapContext, References, Walker};
use crate::reader::{Document, Files, Location, Value};
use crate::settings::Section;
use crate::world::{Provenance, check_size};
use crate::{
    Bakeries, BrokenPortals, Extensions, Map, Report, Settings, Severity, Sources, Vocabulary,
    World,
};

/// Checks a world, given its folder, its `world.toml` or its catalog, or else one map file by
/// itself.
pub fn check(path: &Path, extensions: &Extensions) -> Report {
    check_path(path, extensions, BrokenPortals::Refuse, &())
}

/// Like [`check`], with the levels baked at `bakeries`.
pub fn check_with(path: &Path, extensions: &Extensions, bakeries: &dyn Bakeries) -> Report {
    check_path(path, extensions, BrokenPortals::Refuse, bakeries)
}

fn check_path(
    path: &Path,
    extensions: &Extensions,
    broken_portals: BrokenPortals,
    bakeries: &dyn Bakeries,
) -> Report {
    let mut finder = Finder { bakeries: Some(bakeries), ..Finder::default() };
    if path.is_dir() {
        finder.find_world(path);
    } else if path.file_name().is_some_and(|name| name == SETTINGS_FILE || name == CATALOG_FILE) {
        finder.find_world(path.parent().unwrap_or(path));
    } else {
        finder.find_lone_map(path);
        return load_lone_map(finder);
    }
    load_world(finder, extensions, broken_portals)
}

/// Checks a world held in memory, given each file's path within the world and its text.
pub fn check_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    extensions: &Extensions,
) -> Report {
    load_world(in_memory("", files), extensions, BrokenPortals::Refuse)
}

/// Makes a world again from its [`Sources`], as if it lay in `folder`, which is not touched. It may
/// have run with broken portals closed, so they are closed here too.
pub fn check_files_in<'a>(
    folder: &str,
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    extensions: &Extensions,
) -> Report {
    load_world(in_memory(folder, files), extensions, BrokenPortals::Close)
}

fn in_memory<'a>(folder: &str, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Finder<'a> {
    let (folder, files) = (Path::new(folder), Vec::from_iter(files));
    let memory = Files::in_memory(folder, files.iter().copied());
    let mut finder = Finder { files: memory, ..Finder::default() };
    finder.settings = finder.open(&Location::at(&folder.join(SETTINGS_FILE)));
    for (path, _) in files {
        match path {
            SETTINGS_FILE => {}
            CATALOG_FILE => finder.catalog = finder.open(&Location::at(&folder.join(path))),
            _ => finder.given.push(folder.join(path)),
        }
    }
    finder
}

fn load_world(
    mut finder: Finder<'_>,
    extensions: &Extensions,
    broken_portals: BrokenPortals,
) -> Report {
    const SOURCE: &str = "object source";
    match extensions.source.as_ref().map_or(Ok(None), |source| source.catalog()) {
        Ok(None) => {}
        Ok(Some(json)) => finder.catalog = Some(Rc::new(Document::parse(SOURCE, json.as_bytes()))),
        Err(error) => finder.note(Severity::Error, Path::new(SOURCE), error.to_string()),
    }
    let (mut read, mut zones) = (Report::default(), Zones::default());
    let world = read_world(&mut finder, &mut zones, &mut read, extensions, broken_portals);
    Report { maps: read.maps, navmeshes: read.navmeshes, world, ..report(finder, &zones) }
}

/// A lone map names definitions and zones that only its world could vouch for.
fn load_lone_map(finder: Finder<'_>) -> Report {
    let zones = import::zones(
        &finder.files,
        &finder.maps,
        &finder.models,
        &Mapping::default(),
        ImportContext::default(),
    );
    let context = MapContext { bakeries: finder.bakeries, ..MapContext::default() };
    let (maps, documents) = read_maps(&zones, context, &mut References::default());
    let settings = context.settings_or_defaults();
    reach::check(&maps, &documents, &BTreeMap::new(), &settings, None);
    Report { navmeshes: player_navmeshes(&maps, &settings), maps, ..report(finder, &zones) }
}

fn report(finder: Finder<'_>, zones: &Zones) -> Report {
    let Finder { files, settings, catalog, mut problems, searched, .. } = finder;
    problems.extend(zones.warnings.iter().cloned());
    let documents = settings.into_iter().chain(catalog).chain(files.documents());
    for document in documents.chain(zones.documents.clone()) {
        let mut found = document.take_problems();
        if let Some(real) = found.first().and_then(|_| files.real_path(&document)) {
            found.iter_mut().for_each(|it| it.file.clone_from(&real));
        }
        problems.extend(found);
    }
    Report {
        problems,
        files: files.paths(),
        folders: Vec::from_iter(searched),
        ..Report::default()
    }
}

fn read_world(
    finder: &mut Finder<'_>,
    zones: &mut Zones,
    Report { maps, navmeshes, .. }: &mut Report,
    extensions: &Extensions,
    broken_portals: BrokenPortals,
) -> Option<World> {
    let [settings_file, catalog_file] = [finder.settings.clone(), finder.catalog.clone()];
    let file = settings_file.as_ref().and_then(|document| document.root()?.table());
    let name = file.as_ref().and_then(|file| file.require("name", Value::name));
    let formerly = file.as_ref().map(|file| file.formerly()).unwrap_or_default();
    let start = file.as_ref().and_then(|file| file.required("start_zone"));
    let vocabulary = Arc::new(Vocabulary::read(file.as_ref()));
    // What an unreadable `world.toml` declares is not known, so no name is blamed then.
    let hold = |it: &Rc<Document>| file.iter().for_each(|_| it.hold_to(&vocabulary));
    settings_file.iter().chain(&catalog_file).for_each(hold);
    let instances = Section::of(file.as_ref(), "instances");
    let settings = Settings::read(file.as_ref(), &instances, vocabulary.clone());
    let read_catalog = |document| Catalog::read(document, &settings, extensions);
    let catalog = catalog_file.as_deref().map_or_else(|| Some(Catalog::default()), read_catalog);

    let mapping = Mapping::read(file.as_ref());
    finder.find_maps(&mapping);
    let player_radius = Some(settings.player_radius);
    let context = ImportContext { catalog: catalog.as_ref(), player_radius, broken_portals };
    *zones = import::zones(&finder.files, &finder.maps, &finder.models, &mapping, context);
    zones.documents.iter().for_each(hold);
    let source = extensions.source.as_deref();
    let context = MapContext {
        catalog: catalog.as_ref(),
        settings: Some(&settings),
        source,
        bakeries: finder.bakeries,
    };
    let mut references = References::default();
    let (read, documents) = read_maps(zones, context, &mut references);
    *maps = read;
    *navmeshes = player_navmeshes(maps, &settings);

    let index = MapIndex::new(maps, references);
    let instance_templates =
        instances.0.as_ref().map(|it| index.read_templates(it)).unwrap_or_default();
    let repairs = portals::check(&index, &instance_templates, &settings, broken_portals);
    let start_zone = start.and_then(|it| start_zone(&it, zones, &index, &settings));
    let instance_templates: Option<_> =
        instance_templates.into_iter().map(|(it, map)| Some((it, map?.id.clone()))).collect();
    portals::repair(maps, &repairs);
    let templates = instance_templates.clone().unwrap_or_default();
    reach::check(maps, &documents, &templates, &settings, catalog.as_ref());

    let catalog = catalog?;
    Some(World {
        name: name?,
        formerly,
        provenance: Provenance {
            files: documents.iter().map(|(id, it)| (id.clone(), it.file().to_owned())).collect(),
            iids: zones.iids.clone(),
            imports: zones.imports.clone(),
            ..Provenance::default()
        },
        sources: Sources::of(settings_file.as_ref()?, &finder.files),
        start_zone: start_zone?,
        settings,
        definitions: catalog.definitions,
        loot_tables: catalog.loot_tables,
        maps: maps.iter().map(|map| (map.id.clone(), map.clone())).collect(),
        instance_templates: instance_templates?,
    })
}

fn player_navmeshes(maps: &[Map], settings: &Settings) -> BTreeMap<Name, Arc<Navmesh>> {
    let navmesh = |map: &Map| {
        let walker =
            Walker::new(map.terrain.as_ref()?, settings, &settings.player_profile, map.world_state);
        Some((map.id.clone(), walker.navmesh))
    };
    maps.iter().filter_map(navmesh).collect()
}

fn start_zone(
    start: &Value<'_>,
    zones: &Zones,
    index: &MapIndex<'_>,
    settings: &Settings,
) -> Option<Name> {
    if zones.documents.is_empty() {
        return start
            .error("the world has no zones: put them in zones/, or list them in import.paths");
    }
    let map = index.find(start)?;
    if map.template {
        return start.error(format!("the start zone {:?} is a template", map.id));
    }
    index.check_spawn(map, &Floor::new(map, settings));
    Some(map.id.clone())
}

/// The maps, and the document of each by its id.
fn read_maps<'a>(
    zones: &'a Zones,
    world: MapContext<'_>,
    references: &mut References<'a>,
) -> (Vec<Map>, BTreeMap<Name, &'a Document>) {
    let read = zones.documents.iter().enumerate().filter_map(|(index, document)| {
        let triangles = zones.triangles.borrow_mut().remove(&index);
        Some((Map::read(document, triangles, world, references)?, document))
    });
    let (mut maps, sources): (Vec<_>, Vec<_>) = read.unzip();
    let settings = world.settings_or_defaults();
    import::join(&mut maps, &zones.locations, &settings);

    let mut documents = BTreeMap::new();
    for (map, source) in maps.iter().zip(sources) {
        check_size(map, &settings, world.catalog, source);
        documents.insert(map.id.clone(), &**source);
    }
    (maps, documents)
}
