use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{DAffine2, DMat2, DVec2, dvec2};

use super::grid::Grid;
use super::object::Object;
use super::{Importer, class_of};
use crate::import::figure::{Extent, Figure};
use crate::import::property::Properties;
use crate::import::sketch::Thing;
use crate::reader::Value;

const FLIPPED_HORIZONTALLY: u32 = 1 << 31;
const FLIPPED_VERTICALLY: u32 = 1 << 30;
const FLIPPED_DIAGONALLY: u32 = 1 << 29;
/// The fourth flag turns hexagons, and means nothing on other maps.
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
    colliders: Vec<(String, Figure)>,
}

/// The tilesets of a map or a template, by their first global id. A broken one has been reported.
#[derive(Default)]
pub(super) struct Tilesets(BTreeMap<u32, Option<Rc<Tileset>>>);

/// A tile, and how it is flipped.
#[derive(Clone)]
pub(super) struct Stamp {
    pub(super) tileset: Rc<Tileset>,
    id: u32,
    flags: u32,
}

impl Tileset {
    pub(super) fn read(importer: &Importer<'_>, value: &Value<'_>) -> Option<Rc<Self>> {
        if let Some(source) = value.get("source") {
            let read = |root: &Value<'_>| Self::read(importer, root);
            return importer.include("tileset", &source, &importer.tilesets, read);
        }
        let size = value.pair(["tilewidth", "tileheight"], 1.0).max(DVec2::ONE);
        let isometric = value.get("grid").filter(|it| it.label("orientation") == "isometric");
        let grid = isometric.and_then(|it| it.size(["width", "height"])).map(Grid::isometric);
        let tile = |tile: &Value<'_>| {
            Some((tile.need("id")?.natural()?, Tile::read(importer, tile, size, grid)))
        };
        let alignment = value.get("objectalignment");
        Some(Rc::new(Self {
            alignment: alignment.and_then(|it| it.one_of("alignment", ALIGNMENTS)).flatten(),
            fits_grid: value.label("tilerendersize") == "grid",
            keeps_aspect: value.label("fillmode") == "preserve-aspect-fit",
            offset: value.get("tileoffset").map_or(DVec2::ZERO, |it| it.pair(["x", "y"], 0.0)),
            count: value.get("tilecount").and_then(|it| it.natural()),
            tiles: value.items("tiles").iter().filter_map(tile).collect(),
            plain: Tile { size, ..Tile::default() },
        }))
    }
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
            let areas = thing.figures.iter().filter(|it| !matches!(it, Figure::Point(_)));
            colliders.extend(areas.map(|it| (thing.class.clone(), it.moved(origin))));
        }
        let properties = importer.properties(value);
        Self { size, class: class_of(value).to_owned(), properties, colliders }
    }
}

impl Tilesets {
    pub(super) fn read(importer: &Importer<'_>, listed: &[Value<'_>]) -> Self {
        let tileset =
            |it: &Value<'_>| Some((it.need("firstgid")?.natural()?, Tileset::read(importer, it)));
        Self(listed.iter().filter_map(tileset).collect())
    }

    /// The tile with the global id `gid`, which stands at `place`. 0 is none.
    pub(super) fn stamp(&self, gid: u32, place: &Value<'_>) -> Option<Stamp> {
        let number = Some(gid & !FLAGS).filter(|it| *it != 0)?;
        let Some((first, tileset)) = self.0.range(..=number).next_back() else {
            return place.error(format!("no tileset has the tile {number}"));
        };
        let (tileset, id) = (tileset.clone()?, number - first);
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
        if self.flags & FLIPPED_DIAGONALLY != 0 {
            linear = DMat2::from_cols(DVec2::Y, DVec2::X) * linear;
            // Width and height change places, and the bottom left corner stays.
            centre += (size.y - size.x) / 2.0;
        }
        let mirror = [FLIPPED_HORIZONTALLY, FLIPPED_VERTICALLY]
            .map(|flag| if self.flags & flag == 0 { 1.0 } else { -1.0 });
        let transform =
            DAffine2::from_mat2_translation(DMat2::from_diagonal(mirror.into()) * linear, centre)
                * DAffine2::from_translation(-tile.size / 2.0);

        let image = Figure::Box(transform * DAffine2::from_scale(tile.size)).extent();
        let colliders =
            tile.colliders.iter().map(|(class, it)| (class.clone(), it.transformed(transform)));
        Thing {
            id: self.id.to_string(),
            class: tile.class.clone(),
            properties: tile.properties.clone(),
            figures: vec![grid.ground(image)],
            colliders: colliders.collect(),
            ..Thing::default()
        }
    }
}
