use glam::{DAffine2, DMat2, DVec2, dvec2};

use super::shape::{DrawnShape, Extent};
use super::stagger::Stagger;
use crate::reader::Value;

/// How a map's cells and objects come to the screen.
///
/// Tiled turns objects, offsets layers and draws tiles on the screen, so the importer does too, and
/// then takes the result back to the grid.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) tile_size: DVec2,
    pub(super) orientation: Orientation,
    /// From world units to the screen. Unless the grid is staggered, a unit is a cell.
    pub(super) cells: DMat2,
    /// From the coordinates that objects are saved in to the screen.
    pub(super) pixels: DMat2,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Orientation {
    Orthogonal,
    Isometric,
    Oblique,
    Staggered(Stagger),
}

impl Grid {
    pub(super) fn of_map(map: &Value<'_>) -> Option<Self> {
        let tile_size = map.size(["tilewidth", "tileheight"])?;
        let orientation = map.need("orientation")?;
        let name = orientation.text()?.trim();
        let grid = match name {
            "orthogonal" => return Some(Self::orthogonal(tile_size)),
            "isometric" => Self::isometric(tile_size),
            "oblique" => Self::oblique(tile_size, map.pair(["skewx", "skewy"], 0.0)),
            "hexagonal" | "staggered" => {
                let stagger = Stagger::read(map, tile_size, name == "hexagonal")?;
                let square = Self::orthogonal(DVec2::splat(stagger.unit()));
                return Some(Self {
                    tile_size,
                    orientation: Orientation::Staggered(stagger),
                    ..square
                });
            }
            _ => return orientation.error(format!("unknown orientation {name:?}")),
        };
        if grid.cells.determinant() == 0.0 {
            return orientation.error("the skew leaves the tiles no area");
        }
        orientation.warn(format!("this {name} map is laid flat: X and Z run along its grid"));
        Some(grid)
    }

    pub(super) fn orthogonal(tile_size: DVec2) -> Self {
        let (cells, pixels) = (DMat2::from_diagonal(tile_size), DMat2::IDENTITY);
        Self { tile_size, orientation: Orientation::Orthogonal, cells, pixels }
    }

    /// Objects are saved with a cell as long as a tile is high, both ways.
    pub(super) fn isometric(tile_size: DVec2) -> Self {
        let cells = DMat2::from_cols(tile_size, tile_size * dvec2(-1.0, 1.0)) / 2.0;
        Self { tile_size, orientation: Orientation::Isometric, cells, pixels: cells / tile_size.y }
    }

    fn oblique(tile_size: DVec2, skew: DVec2) -> Self {
        let cells = DMat2::from_cols(dvec2(tile_size.x, skew.y), dvec2(skew.x, tile_size.y));
        let pixels = cells * DMat2::from_diagonal(tile_size.recip());
        Self { tile_size, orientation: Orientation::Oblique, cells, pixels }
    }

    /// From the screen to world units, for a layer at `offset`.
    pub(super) fn to_world(self, offset: DVec2) -> DAffine2 {
        DAffine2::from_mat2(self.cells.inverse()) * DAffine2::from_translation(offset)
    }

    /// The pixels in a unit, if maps with this grid can be joined edge to edge.
    pub(super) fn square_tile_size(self) -> Option<DVec2> {
        (self.orientation == Orientation::Orthogonal).then_some(self.tile_size)
    }

    /// How far `cell` lies from the first, in world units.
    pub(super) fn place_of(self, cell: DVec2) -> DVec2 {
        match self.orientation {
            Orientation::Staggered(it) => it.corner(cell) / it.unit(),
            _ => cell,
        }
    }

    pub(super) fn centre_of(self, cell: DVec2) -> DVec2 {
        match self.orientation {
            Orientation::Staggered(it) => (it.corner(cell) + it.cell_size() / 2.0) / it.unit(),
            _ => cell + 0.5,
        }
    }

    /// The point in world units at which an object with these coordinates stands.
    pub(super) fn point_at(self, pixel: DVec2) -> DVec2 {
        self.cells.inverse() * self.pixels * pixel
    }

    /// The bounds of a map with `count` columns and rows.
    pub(super) fn bounds(self, count: DVec2) -> Extent {
        match self.orientation {
            Orientation::Staggered(it) => Extent::new(DVec2::ZERO, it.map_size(count) / it.unit()),
            _ => Extent::new(DVec2::ZERO, count),
        }
    }

    /// Where the bottom left corner of a tile in the cell (0, 0) is on the screen.
    pub(super) fn foot(self) -> DVec2 {
        match self.orientation {
            Orientation::Isometric => self.tile_size * dvec2(-0.5, 1.0),
            Orientation::Staggered(it) => dvec2(0.0, it.cell_size().y),
            _ => self.cells.y_axis,
        }
    }

    /// The ground under an image on the screen. On a slanted grid an image stands upright, so that
    /// is the cell at its foot.
    pub(super) fn ground(self, image: Extent) -> DrawnShape {
        let left = match self.orientation {
            Orientation::Orthogonal | Orientation::Staggered(_) => {
                return DrawnShape::Box(image.frame());
            }
            Orientation::Isometric => image.centre().x - self.tile_size.x / 2.0,
            Orientation::Oblique => image.min.x,
        };
        let origin = dvec2(left, image.max.y) - self.foot();
        DrawnShape::Box(DAffine2::from_mat2_translation(self.cells, origin))
    }
}
