//! LDtk's projects, in which each level is a zone.

mod layers;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::DVec2;

use super::editor_map::{EditorMap, WorldPosition};
use super::grid::Grid;
use super::property::Property;
use super::shape::Extent;
use crate::reader::{Document, Files, Value};

/// What a project's levels share.
struct Project<'a> {
    /// The pixels in a unit.
    tile_size: f64,
    /// The definitions of layers, entities, fields and tilesets, whose uids come from one counter.
    definitions: BTreeMap<u32, Value<'a>>,
    /// The level files that have been read. Reading one many times would get around its size limit.
    level_files: BTreeSet<String>,
}

pub(super) fn editor_maps(files: &Files<'_>, document: &Rc<Document>) -> Option<Vec<EditorMap>> {
    let root = document.root()?;
    let mut project = Project::read(&root)?;
    // A project has its levels either in worlds or by themselves.
    let worlds =
        Some(root.items("worlds")).filter(|it| !it.is_empty()).unwrap_or(vec![root.clone()]);

    let (mut editor_maps, mut names) = (Vec::new(), BTreeSet::new());
    for (index, world) in worlds.iter().enumerate() {
        for level in world.items("levels") {
            let Some(mut editor_map) = project.level(files, document, &level) else { continue };
            if !names.insert(editor_map.name.clone()) && index > 0 {
                editor_map.name = format!("{}.{}", world.label("identifier"), editor_map.name);
                editor_map.own_name.clone_from(&editor_map.name);
            }
            // The levels of a linear layout have an order, but no place.
            editor_map.position =
                matches!(world.label("worldLayout"), "Free" | "GridVania").then(|| {
                    let depth = level.get("worldDepth").and_then(|it| it.decimal()).unwrap_or(0.0);
                    let plane = format!("{} {index} {depth}", document.file());
                    WorldPosition { plane, origin: level.coordinates(["worldX", "worldY"]) }
                });
            editor_maps.push(editor_map);
        }
    }
    Some(editor_maps)
}

impl<'a> Project<'a> {
    fn read(root: &Value<'a>) -> Option<Self> {
        let version = root.need("jsonVersion")?;
        if let Some(old) = version.text().filter(|it| it.starts_with("0.")) {
            return version.error(format!(
                "LDtk {old} gave entities no ids to store them under; \
                 save the project with 1.0 or later"
            ));
        }
        let defs = root.need("defs")?;
        let listed = ["layers", "entities", "tilesets"].into_iter().flat_map(|key| defs.items(key));
        let fields = defs.items("entities").into_iter().flat_map(|it| it.items("fieldDefs"));
        let definitions =
            listed.chain(fields).filter_map(|it| Some((it.need("uid")?.natural()?, it))).collect();

        // A project's default is often left as it was while every layer is given another size.
        let default = root.size(["defaultGridSize"; 2])?.x;
        let layers = defs.items("layers");
        let tiled = layers.iter().filter(|it| it.label("__type") != "Entities");
        let sizes: Vec<_> = tiled.filter_map(|it| Some(it.size(["gridSize"; 2])?.x)).collect();
        let other = sizes.first().copied().filter(|_| !sizes.contains(&default));
        Some(Self {
            tile_size: other.unwrap_or(default),
            definitions,
            level_files: BTreeSet::new(),
        })
    }

    /// The definition whose uid `instance` has under `key`.
    fn definition(&self, instance: &Value<'_>, key: &str) -> Option<&Value<'a>> {
        self.definitions.get(&instance.get(key)?.natural()?)
    }

    fn level(
        &mut self,
        files: &Files<'_>,
        project: &Rc<Document>,
        listed: &Value<'_>,
    ) -> Option<EditorMap> {
        let name = listed.need("identifier")?.text()?.trim().to_owned();
        let external =
            listed.get("externalRelPath").filter(|_| listed.get("layerInstances").is_none());
        let document = match &external {
            Some(path) => files.follow("level file", path)?,
            None => project.clone(),
        };
        if external.is_some() && !self.level_files.insert(document.file().to_owned()) {
            return listed
                .error(format!("level {name:?} shares {:?} with another", document.file()));
        }
        let level = if external.is_some() { document.root()? } else { listed.clone() };
        let Some(layers) = level.get("layerInstances") else {
            let file = document.file();
            return listed.error(format!("level {name:?} has no \"layerInstances\" in {file:?}"));
        };
        let things = layers.list()?.iter().filter_map(|it| self.layer(it)).flatten().collect();
        let is_set = |field: &Value<'_>| {
            field
                .get("__value")
                .and_then(|it| it.json())
                .is_some_and(|it| Property::from(it).is_set())
        };
        let fields = level.items("fieldInstances").into_iter().filter(is_set);
        Some(EditorMap {
            document: document.clone(),
            offset: level.offset(),
            source: project.file().into(),
            own_name: name.clone(),
            name,
            iid: Some(listed.label("iid").to_owned()),
            bounds: Extent::new(DVec2::ZERO, level.size(["pxWid", "pxHei"])? / self.tile_size),
            grid: Grid::orthogonal(DVec2::splat(self.tile_size)),
            position: None,
            things,
            own_properties: fields.map(|it| it.label("__identifier").to_owned()).collect(),
            index: Default::default(),
        })
    }
}
