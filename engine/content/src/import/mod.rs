//! Turns Tiled's and LDtk's maps, and glTF levels, into zones.
//!
//! An editor's importer makes an [`EditorMap`] of what a map shows. The world's [`Mapping`] then
//! gives each thing in it a role, and the result is written as a zone file and read like any other,
//! with its problems reported at their places in the editor's file.

mod collision;
mod duplicates;
mod editor_map;
mod error;
mod grid;
mod keys;
mod ldtk;
mod level;
mod mapping;
mod names;
mod neighbours;
mod polygon;
mod portal;
mod property;
mod roles;
mod rule;
mod script;
mod selection;
mod shape;
mod spawner;
mod stagger;
mod survey;
mod tiled;
mod walls;
mod words;
mod zone;

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use zoned_ids::Name;

use self::editor_map::EditorMap;
use self::keys::Resolver;
pub(crate) use self::level::ModelFile;
pub(crate) use self::mapping::Mapping;
pub(crate) use self::neighbours::{ZoneLocation, join};
pub(crate) use self::roles::listed;
use self::selection::TiledMaps;
pub(crate) use self::survey::{Culprit, Survey};
pub(crate) use self::words::quoted;
use crate::catalog::Catalog;
use crate::map::Triangles;
use crate::reader::{Document, Files, extension, tidy};
use crate::{BrokenPortals, Problem};

pub(crate) const PROJECT_EXTENSION: &str = "tiled-project";

/// What a file holds. Both editors can save under `.json`, so its name does not always tell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Zone,
    TiledMap,
    TiledWorld,
    TiledProject,
    Ldtk,
    /// A tileset, a template or a level, which is read when a map names it.
    Part,
}

impl Format {
    pub(crate) fn of(document: &Document) -> Self {
        let root = document.root();
        let has = |key| root.as_ref().is_some_and(|it| it.get(key).is_some());
        let kind = root.as_ref().and_then(|it| it.get("type")?.as_text());
        match (&*extension(Path::new(document.file())), kind) {
            (_, Some("tileset" | "template")) => Self::Part,
            ("tmx" | "tmj", _) | (_, Some("map")) => Self::TiledMap,
            ("world", _) | (_, Some("world")) => Self::TiledWorld,
            (PROJECT_EXTENSION, _) => Self::TiledProject,
            _ if has("layerInstances") => Self::Part,
            ("ldtk", _) => Self::Ldtk,
            _ if has("jsonVersion") => Self::Ldtk,
            _ if has("tilewidth") && has("layers") => Self::TiledMap,
            // Early versions of Tiled gave a tileset no type.
            _ if has("tilewidth") => Self::Part,
            _ => Self::Zone,
        }
    }
}

/// A world's zones, each as a zone file.
#[derive(Default)]
pub(crate) struct Zones {
    pub(crate) documents: Vec<Rc<Document>>,
    /// The triangles of each 3D level by the index of its document, until its map takes them.
    pub(crate) triangles: RefCell<BTreeMap<usize, Triangles>>,
    /// Which glTF files are left out, and why.
    pub(crate) warnings: Vec<Problem>,
    pub(crate) locations: Vec<ZoneLocation>,
    /// The iid of each LDtk level, by its zone's id.
    pub(crate) iids: BTreeMap<Name, Name>,
    /// The zones that come from an editor, by id.
    pub(crate) imports: BTreeMap<Name, Import>,
}

/// What it takes to tell an author where to edit an imported zone.
#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// Its name under `import.zones`.
    pub(crate) name: String,
    pub(crate) is_ldtk: bool,
    /// The ids of its objects or entities.
    pub(crate) drawn: BTreeSet<String>,
    /// The layers in which tiles are painted. A tile's id starts with its layer and a colon.
    pub(crate) painted_layers: BTreeSet<String>,
}

impl Import {
    fn of(editor_map: &EditorMap) -> Self {
        let (tiles, drawn): (Vec<_>, Vec<_>) =
            editor_map.things.iter().partition(|it| it.is_tile());
        Self {
            name: editor_map.name.clone(),
            is_ldtk: editor_map.iid.is_some(),
            drawn: drawn.iter().map(|it| it.id.clone()).collect(),
            painted_layers: tiles.iter().map(|it| it.layer.name.to_string()).collect(),
        }
    }
}

/// What the importer needs of the rest of the world. A lone map has none of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct ImportContext<'a> {
    /// Without one, every class counts as a definition.
    pub(crate) catalog: Option<&'a Catalog>,
    pub(crate) player_radius: Option<f32>,
    pub(crate) broken_portals: BrokenPortals,
}

/// The zones in the files that were `found`, and in those of `models` that are levels.
pub(crate) fn zones(
    files: &Files<'_>,
    found: &[Rc<Document>],
    models: &[ModelFile],
    mapping: &Mapping<'_>,
    context: ImportContext<'_>,
) -> Zones {
    let ImportContext { catalog, player_radius, broken_portals } = context;
    let mut documents: Vec<_> = of_format(found, Format::Zone).cloned().collect();
    let (mut editor_maps, mut broken) = editor_maps(files, found, mapping);
    let leftovers =
        level::add_levels(files, models, &documents, mapping, catalog, &mut editor_maps);
    broken.extend(leftovers.broken);
    names::tell_apart(&mut editor_maps, mapping.folder.as_deref().unwrap_or(Path::new("")));
    editor_maps.iter_mut().for_each(|it| duplicates::separate(it, mapping, catalog));
    let other_zones =
        of_format(found, Format::Zone).filter_map(|it| it.root()?.get("id")?.as_text());
    let resolver = Resolver::new(mapping, &editor_maps, other_zones);
    let assigned: Vec<_> =
        editor_maps.iter().map(|it| (it, roles::assign(it, mapping, catalog))).collect();
    // A broken tileset or template may be what holds the walls.
    let is_broken_part = |it: &Rc<Document>| it.has_errors() && Format::of(it) == Format::Part;
    let has_broken_parts = files.documents().iter().any(is_broken_part);
    let mut triangles = BTreeMap::new();
    for (editor_map, assignments) in &assigned {
        if !has_broken_parts && !editor_map.is_level() && !editor_map.document.has_errors() {
            collision::report(editor_map, assignments, mapping);
        }
        let (document, terrain) = zone::write(&resolver, editor_map, assignments, broken_portals);
        if let Some(terrain) = terrain {
            triangles.insert(documents.len(), terrain);
        }
        documents.push(Rc::new(document));
    }
    for (editor_map, assignments) in &assigned {
        roles::report_left_out(editor_map, assignments, catalog);
        if let Some(radius) = player_radius {
            collision::report_narrow_ways(editor_map, assignments, radius);
        }
    }
    if broken.is_empty() {
        mapping.report_unused(&editor_maps);
    }
    // Each stands in for its zone, so that what leads there is not blamed too.
    documents.extend(broken.iter().map(|it| Rc::new(it.restated(None, None))));

    let location = |it: &EditorMap| {
        Some(ZoneLocation {
            zone: resolver.zone_id(&it.name).into(),
            position: it.position.clone()?,
            tile_size: it.grid.square_tile_size()?,
        })
    };
    let locations = editor_maps
        .iter()
        .filter(|_| !mapping.keeps_neighbours_apart)
        .filter_map(location)
        .collect();
    let iids = unique_iids(&resolver, &editor_maps);
    let imports = editor_maps.iter().map(|it| (resolver.zone_id(&it.name).into(), Import::of(it)));
    let imports = imports.collect();
    Zones {
        documents,
        triangles: triangles.into(),
        warnings: leftovers.warnings,
        locations,
        iids,
        imports,
    }
}

/// A project that was made by copying another's file shares its iids, which then identify nothing.
fn unique_iids(resolver: &Resolver<'_>, editor_maps: &[EditorMap]) -> BTreeMap<Name, Name> {
    let mut zones_by_iid = BTreeMap::<_, Vec<Name>>::new();
    for editor_map in editor_maps {
        if let Some(iid) = editor_map.iid.as_deref().filter(|it| !it.is_empty()) {
            zones_by_iid.entry(iid).or_default().push(resolver.zone_id(&editor_map.name).into());
        }
    }
    let unique = zones_by_iid.into_iter().filter(|(_, zones)| zones.len() == 1);
    unique.map(|(iid, zones)| (zones[0].clone(), iid.into())).collect()
}

/// What the editors' files show, and the files that could not be read.
fn editor_maps(
    files: &Files<'_>,
    found: &[Rc<Document>],
    mapping: &Mapping<'_>,
) -> (Vec<EditorMap>, Vec<Rc<Document>>) {
    let mut importer = tiled::Importer::new(files);
    for project in of_format(found, Format::TiledProject).filter_map(|it| it.root()) {
        importer.read_project(&project);
    }
    let alone = of_format(found, Format::TiledMap).map(|it| (it.clone(), None));
    let in_worlds =
        of_format(found, Format::TiledWorld).flat_map(|it| tiled::world::maps(files, it));
    let mut maps = TiledMaps::new();
    for (map, position) in alone.chain(in_worlds) {
        maps.insert(tidy(Path::new(map.file())), (map, position));
    }
    if mapping.folder.is_some() {
        selection::select(&mut maps);
    }

    let (mut editor_maps, mut broken) = (Vec::new(), Vec::new());
    for (map, position) in maps.into_values() {
        match importer.editor_map(&map) {
            Some(editor_map) => editor_maps.push(EditorMap { position, ..editor_map }),
            None => broken.push(map),
        }
    }
    for project in selection::without_backups(&Vec::from_iter(of_format(found, Format::Ldtk))) {
        match ldtk::editor_maps(files, project) {
            Some(levels) => editor_maps.extend(levels),
            None => broken.push(project.clone()),
        }
    }
    editor_maps.iter_mut().for_each(EditorMap::note_referrers);
    names::tell_apart(&mut editor_maps, mapping.folder.as_deref().unwrap_or(Path::new("")));
    (editor_maps, broken)
}

fn of_format(found: &[Rc<Document>], format: Format) -> impl Iterator<Item = &Rc<Document>> {
    found.iter().filter(move |it| Format::of(it) == format)
}
