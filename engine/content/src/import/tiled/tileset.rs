use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{DAffine2, DMat2, DVec2, dvec2};

use super::object::Object;
use super::{Importer, class_of};
use crate::Severity;
use crate::import::editor_map::Thing;
use crate::import::grid::{Grid, Orientation};
use crate::import::property::{Properties, overlay};
use crate::import::shape::{DrawnShape, Extent};
use crate::reader::Value;

const FLIPPED_HORIZONTALLY: u32 = 1 << 31;
const FLIPPED_VERTICALLY: u32 = 1 << 30;
const FLIPPED_DIAGONALLY: u32 = 1 << 29;
/// On a hexagonal map the diagonal flag turns a tile by 60°, and this one by 120°.
const TURNED_A_THIRD: u32 = 1 << 28;
const FLAGS: u32 = 0xf << 28;

/// The point of a tile object that its position gives, as parts of its size.
const ALIGNMENTS: [(&str, Option<DVec2>); 10] = [
    ("unspecified", None),
    ("topleft", Some(dvec2(0.0, 0.0))),
    ("top", Some(dvec2(0.5, 0.0))),
    ("topright", Some(dvec2(1.0, 0.0))),
    ("left", Some(dvec2(0.0, 0.5))),
    ("center", Some(dvec2(0.5, 0.5))),
    ("right", Some(dvec2(1.0, 0.5))),
    ("bottomleft", Some(dvec2(0.0, 1.0))),
    ("bottom", Some(dvec2(0.5, 1.0))),
    ("bottomright", Some(dvec2(1.0, 1.0))),
];

pub(super) struct Tileset {
    pub(super) alignment: Option<DVec2>,
    /// Whether a tile layer scales its tiles to the map's grid.
    pub(super) fits_grid: bool,
    keeps_aspect: bool,
    offset: DVec2,
    count: Option<u32>,
    tiles: BTreeMap<u32, Tile>,
    /// Any tile that is not listed.
    plain: Tile,
}

#[derive(Default)]
pub(super) struct Tile {
    pub(super) size: DVec2,
    class: String,
    properties: Properties,
    /// In the pixels of its image.
    colliders: Vec<(String, DrawnShape)>,
}

/// The tilesets of a map or a template, by their first global id.
#[derive(Default)]
pub(super) struct Tilesets(BTreeMap<u32, Listed>);

enum Listed {
    Read(Rc<Tileset>),
    /// Its faults have been reported.
    Broken,
    /// Its file cannot be opened, which matters only once one of its tiles is used.
    Missing {
        offset: usize,
        fault: String,
        is_used: Cell<bool>,
    },
}

/// A tile, and how it is flipped.
#[derive(Clone)]
pub(super) struct Stamp {
    pub(super) tileset: Rc<Tileset>,
    id: u32,
    flags: u32,
}

impl Tileset {
    pub(super) fn read(importer: &Importer<'_>, value: &Value<'_>) -> Option<Rc<Self>> {
        if let Some(source) = file_of(value) {
            let read = |root: &Value<'_>| Self::read(importer, root);
            return importer.include("tileset", &source, &importer.tilesets, read);
        }
        let size = value.pair(["tilewidth", "tileheight"], 1.0).max(DVec2::ONE);
        let isometric = value.get("grid").filter(|it| it.label("orientation") == "isometric");
        let grid = isometric.and_then(|it| it.size(["width", "height"])).map(Grid::isometric);
        let tiles = listed_tiles(value).into_iter();
        let mut tiles: BTreeMap<_, _> =
            tiles.map(|(id, tile)| (id, Tile::read(importer, &tile, size, grid))).collect();
        for (id, properties) in by_id(value.get("tileproperties")) {
            let types = value.get("tilepropertytypes").and_then(|it| it.get(&id.to_string()));
            let tile = tiles.entry(id).or_insert_with(|| Tile { size, ..Tile::default() });
            tile.properties.extend(importer.properties_in(&properties, types));
        }
        let alignment = value.get("objectalignment");
        Some(Rc::new(Self {
            alignment: alignment.and_then(|it| it.one_of("alignment", ALIGNMENTS)).flatten(),
            fits_grid: value.label("tilerendersize") == "grid",
            keeps_aspect: value.label("fillmode") == "preserve-aspect-fit",
            offset: value.get("tileoffset").map_or(DVec2::ZERO, |it| it.pair(["x", "y"], 0.0)),
            count: value.get("tilecount").and_then(|it| it.natural()),
            tiles,
            plain: Tile { size, ..Tile::default() },
        }))
    }

    /// Stands in for one that is not read. Each of its tiles fills a cell and says nothing more.
    fn blank() -> Self {
        Self {
            alignment: None,
            fits_grid: true,
            keeps_aspect: false,
            offset: DVec2::ZERO,
            count: None,
            tiles: BTreeMap::new(),
            plain: Tile { size: DVec2::ONE, ..Tile::default() },
        }
    }
}

impl Listed {
    fn read(importer: &Importer<'_>, value: &Value<'_>) -> Self {
        if let Some(source) = file_of(value)
            && let Some(file) = importer.files.locate(&source)
        {
            if importer.files.is_excluded_by_name(&file.path) {
                return Self::Read(Rc::new(Tileset::blank()));
            }
            if let Err(fault) = importer.files.open(&file) {
                let fault = format!("the tileset {:?} {fault}", file.path);
                return Self::Missing { offset: source.offset(), fault, is_used: Cell::new(false) };
            }
        }
        Tileset::read(importer, value).map_or(Self::Broken, Self::Read)
    }
}

/// The path of an external tileset. That of automapping's special tiles is built into Tiled.
fn file_of<'a>(tileset: &Value<'a>) -> Option<Value<'a>> {
    let is_built_in = |path: &str| path.starts_with(":/") || path.starts_with("qrc:");
    tileset.get("source").filter(|it| !it.as_text().is_some_and(is_built_in))
}

/// Before Tiled 1.2, JSON had a tileset's tiles in a table by their ids.
fn listed_tiles<'a>(tileset: &Value<'a>) -> Vec<(u32, Value<'a>)> {
    match tileset.get("tiles") {
        Some(table) if table.is_table() => by_id(Some(table)),
        _ => {
            let tiles = tileset.items("tiles").into_iter();
            tiles.filter_map(|tile| Some((tile.need("id")?.natural()?, tile))).collect()
        }
    }
}

fn by_id(table: Option<Value<'_>>) -> Vec<(u32, Value<'_>)> {
    let entries = table.filter(Value::is_table).and_then(|it| it.entries()).unwrap_or_default();
    let numbered = entries.into_iter().filter_map(|(key, value)| match key.parse() {
        Ok(id) => Some((id, value)),
        Err(_) => value.error(format!("{key:?} is not a tile's id")),
    });
    numbered.collect()
}

impl Tile {
    fn read(importer: &Importer<'_>, value: &Value<'_>, usual: DVec2, grid: Option<Grid>) -> Self {
        // A tile of an image collection is a part of its own image, or else the whole of it.
        let sizes = [["width", "height"], ["imagewidth", "imageheight"]];
        let size =
            sizes.into_iter().map(|keys| value.pair(keys, 0.0)).find(|it| it.min_element() > 0.0);
        let size = size.unwrap_or(usual);
        // An isometric tileset's colliders count from the top corner of a cell at the image's foot.
        let origin = grid.map_or(DVec2::ZERO, |it| dvec2(0.0, size.y) - it.foot());

        let mut colliders = Vec::new();
        for value in value.get("objectgroup").iter().flat_map(|it| it.items("objects")) {
            let Some(object) = Object::read(importer, &value, &Tilesets::default()) else {
                continue;
            };
            let Some(thing) = object.draw(importer, &value, grid.unwrap_or(Grid::orthogonal(size)))
            else {
                break;
            };
            let areas = thing.shapes.iter().filter(|it| !matches!(it, DrawnShape::Point(_)));
            colliders.extend(areas.map(|it| (thing.class.clone(), it.moved(origin))));
        }
        // Before 1.1 the colliders' layer could have properties. Tiled shows them as the tile's.
        let of_colliders = value.get("objectgroup").map(|it| importer.properties(&it));
        let properties = overlay(of_colliders.unwrap_or_default(), importer.properties(value));
        Self { size, class: class_of(value).to_owned(), properties, colliders }
    }
}

impl Tilesets {
    pub(super) fn read(importer: &Importer<'_>, listed: &[Value<'_>]) -> Self {
        let tileset =
            |it: &Value<'_>| Some((it.need("firstgid")?.natural()?, Listed::read(importer, it)));
        Self(listed.iter().filter_map(tileset).collect())
    }

    /// Warns of the missing ones whose tiles `map`, which has been drawn, does not use.
    pub(super) fn report_unused(&self, map: &Value<'_>) {
        for listed in self.0.values() {
            if let Listed::Missing { offset, fault, is_used } = listed
                && !is_used.get()
            {
                let message = format!("{fault}; none of its tiles is used here");
                map.document().report(Severity::Warning, *offset, None, message);
            }
        }
    }

    /// The tile with the global id `gid`, which stands at `place`. 0 is none.
    pub(super) fn stamp(&self, gid: u32, place: &Value<'_>) -> Option<Stamp> {
        let number = Some(gid & !FLAGS).filter(|it| *it != 0)?;
        let Some((first, tileset)) = self.0.range(..=number).next_back() else {
            return place.error(format!("no tileset has the tile {number}"));
        };
        let tileset = match tileset {
            Listed::Read(tileset) => tileset.clone(),
            Listed::Broken => return None,
            Listed::Missing { offset, fault, is_used } => {
                is_used.set(true);
                let message = format!(
                    "{fault}; its tiles may hold walls, so restore it, \
                     or name it in import.exclude to do without"
                );
                place.document().report(Severity::Error, *offset, None, message);
                return None;
            }
        };
        let id = number - first;
        if tileset.count.is_some_and(|count| id >= count) && !tileset.tiles.contains_key(&id) {
            place.warn("some tiles here lie past the end of their tileset, and have no colliders");
        }
        Some(Stamp { tileset, id, flags: gid & FLAGS })
    }
}

impl Stamp {
    pub(super) fn tile(&self) -> &Tile {
        self.tileset.tiles.get(&self.id).unwrap_or(&self.tileset.plain)
    }

    /// The tile as it is drawn into `target` on the screen.
    pub(super) fn thing(&self, target: Extent, grid: Grid) -> Thing {
        let (tile, size) = (self.tile(), target.size());
        let mut scale = size / tile.size;
        if self.tileset.keeps_aspect {
            scale = DVec2::splat(scale.min_element());
        }
        let mut centre = target.centre() + self.tileset.offset * scale;
        let mut linear = DMat2::from_diagonal(scale);
        let mut turn = DMat2::IDENTITY;
        if matches!(grid.orientation, Orientation::Staggered(it) if it.is_hexagonal) {
            let turns = [(FLIPPED_DIAGONALLY, 60.0), (TURNED_A_THIRD, 120.0)].into_iter();
            let degrees: f64 =
                turns.filter(|(flag, _)| self.flags & flag != 0).map(|it| it.1).sum();
            turn = DMat2::from_angle(degrees.to_radians());
        } else if self.flags & FLIPPED_DIAGONALLY != 0 {
            linear = DMat2::from_cols(DVec2::Y, DVec2::X) * linear;
            // Width and height change places, and the bottom left corner stays.
            centre += (size.y - size.x) / 2.0;
        }
        let mirror = [FLIPPED_HORIZONTALLY, FLIPPED_VERTICALLY]
            .map(|flag| if self.flags & flag == 0 { 1.0 } else { -1.0 });
        let transform = DAffine2::from_mat2_translation(
            turn * DMat2::from_diagonal(mirror.into()) * linear,
            centre,
        ) * DAffine2::from_translation(-tile.size / 2.0);

        let image = DrawnShape::Box(transform * DAffine2::from_scale(tile.size)).extent();
        let colliders =
            tile.colliders.iter().map(|(class, it)| (class.clone(), it.transformed(transform)));
        Thing {
            id: self.id.to_string(),
            class: tile.class.clone(),
            properties: tile.properties.clone(),
            shapes: vec![grid.ground(image)],
            colliders: colliders.collect(),
            ..Thing::default()
        }
    }
}
