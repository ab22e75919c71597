//! Tiled's maps, with their tilesets and templates, in XML or JSON.

mod cells;
mod layers;
mod object;
mod properties;
mod tileset;
pub(super) mod world;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use glam::DVec2;

use self::layers::Canvas;
use self::object::Object;
use self::properties::Types;
use self::tileset::{Tileset, Tilesets};
use super::Format;
use super::editor_map::{EditorMap, Thing};
use super::grid::Grid;
use super::shape::Extent;
use crate::reader::{Document, Files, Value, stem};

/// How large a map may grow as its tiles are unpacked and its templates filled in.
const MAX_UNPACKED_BYTES: usize = 256 << 20;

/// How many tilesets and templates may include each other in a row.
const MAX_INCLUDE_DEPTH: usize = 8;

/// What each file has come to, by its path. A broken one has been reported.
type Cache<T> = RefCell<BTreeMap<String, Option<Rc<T>>>>;

/// Reads maps, and each tileset and template that they share once.
pub(super) struct Importer<'a> {
    files: &'a Files<'a>,
    types: Types,
    tilesets: Cache<Tileset>,
    templates: Cache<Object>,
    /// The files that are being read, outermost first.
    including: RefCell<Vec<String>>,
    unpacked_bytes: Cell<usize>,
}

impl<'a> Importer<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        Self {
            files,
            types: Types::default(),
            tilesets: Cache::default(),
            templates: Cache::default(),
            including: RefCell::default(),
            unpacked_bytes: Cell::default(),
        }
    }

    pub(super) fn editor_map(&self, document: &Rc<Document>) -> Option<EditorMap> {
        self.unpacked_bytes.set(0);
        let map = document.root()?;
        if Format::of(document) != Format::TiledMap || !matches!(map.label("type"), "map" | "") {
            return map.error("not a Tiled map");
        }
        let grid = Grid::of_map(&map)?;
        let tilesets = Tilesets::read(self, &map.items("tilesets"));
        let mut canvas = Canvas { importer: self, grid, tilesets, things: Vec::new() };
        canvas.draw_layers(&map, None, DVec2::ZERO)?;
        canvas.tilesets.report_unused(&map);

        number_objects(&mut canvas.things, &map);

        let bounds = match extent_of(&canvas.things) {
            Some(drawn) if map.flag("infinite") => drawn,
            _ => grid.bounds(map.size(["width", "height"])?),
        };
        let own_properties = self.properties(&map).into_iter().filter(|(_, it)| it.is_set());
        let name = stem(Path::new(document.file())).trim().to_owned();
        Some(EditorMap {
            document: document.clone(),
            offset: map.offset(),
            source: document.file().into(),
            own_name: name.clone(),
            name,
            iid: None,
            bounds,
            grid,
            position: None,
            things: canvas.things,
            own_properties: own_properties.map(|(name, _)| name).collect(),
            index: Default::default(),
        })
    }

    /// What `read` makes of the `kind` of file that `path` names.
    fn include<T>(
        &self,
        kind: &str,
        path: &Value<'_>,
        cache: &Cache<T>,
        read: impl FnOnce(&Value<'_>) -> Option<Rc<T>>,
    ) -> Option<Rc<T>> {
        let document = self.files.follow(kind, path)?;
        let file = document.file().to_owned();
        if let Some(known) = cache.borrow().get(&file) {
            return known.clone();
        }
        let root = document.root()?;
        if self.including.borrow().contains(&file) {
            return path.error(format!("the {kind} {file:?} includes itself"));
        } else if self.including.borrow().len() == MAX_INCLUDE_DEPTH {
            return path
                .error(format!("files include each other more than {MAX_INCLUDE_DEPTH} deep"));
        } else if root.label("type") != kind
            && (root.get("type").is_some() || root.get("tilewidth").is_none())
        {
            return path.error(format!("{file:?} is not a Tiled {kind}"));
        }
        self.including.borrow_mut().push(file.clone());
        let made = read(&root);
        self.including.borrow_mut().pop();
        cache.borrow_mut().insert(file, made.clone());
        made
    }

    /// Counts `bytes` against the map's limit, and reports at `place` if they are the ones to pass
    /// it.
    fn spend(&self, bytes: usize, place: &Value<'_>) -> Option<()> {
        let before = self.unpacked_bytes.replace(self.unpacked_bytes.get().saturating_add(bytes));
        match [before, self.unpacked_bytes.get()].map(|it| it <= MAX_UNPACKED_BYTES) {
            [_, true] => Some(()),
            [true, _] => place.error(format!(
                "the map's tiles and objects unpack to more than {} MiB",
                MAX_UNPACKED_BYTES >> 20
            )),
            _ => None,
        }
    }
}

/// Tiled 1.9 saves as `class` what every other version saves as `type`.
fn class_of<'a>(object_or_tile: &Value<'a>) -> &'a str {
    let class = object_or_tile.label("class");
    if class.is_empty() { object_or_tile.label("type") } else { class }
}

/// Early versions of Tiled saved no ids. Later ones number such objects in order as they load them.
fn number_objects(things: &mut [Thing], map: &Value<'_>) {
    let taken = things.iter().filter(|it| !it.is_tile()).filter_map(|it| it.id.parse::<u64>().ok());
    let next = map.get("nextobjectid").and_then(|it| it.natural()).map_or(1, u64::from);
    let next = taken.map(|it| it + 1).fold(next, u64::max);
    for (thing, id) in things.iter_mut().filter(|it| it.id.is_empty()).zip(next..) {
        thing.id = id.to_string();
    }
}

/// The whole cells that hold all of `things`, if there are any.
fn extent_of(things: &[Thing]) -> Option<Extent> {
    let drawn = things.iter().flat_map(|thing| {
        let extent = thing.extent();
        thing.places().iter().map(move |place| extent.moved(*place))
    });
    let Extent { min, max } = drawn.reduce(Extent::union)?;
    // Rounding must not add a cell.
    let min = (min + 1e-6).floor();
    Some(Extent { min, max: (max - 1e-6).ceil().max(min + 1.0) })
}
