use glam::{DAffine2, DMat2, DVec2, dvec2};

use crate::import::figure::{Extent, Figure};
use crate::reader::Value;

/// How a map's cells and objects come to the screen.
///
/// Tiled turns objects, offsets layers and draws tiles on the screen, so the importer does too, and
/// then takes the result back to the grid.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) tile_size: DVec2,
    pub(super) orientation: Orientation,
    /// From cells to the screen.
    pub(super) cells: DMat2,
    /// From the coordinates that objects are saved in to the screen.
    pub(super) pixels: DMat2,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Orientation {
    Orthogonal,
    Isometric,
    Oblique,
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
                return orientation.error(format!(
                    "{name} maps cannot be imported: \
                     every other row or column is offset, so a tile cannot be one unit square"
                ));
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

    /// Where the bottom left corner of a tile in the cell (0, 0) is on the screen.
    pub(super) fn foot(self) -> DVec2 {
        match self.orientation {
            Orientation::Isometric => self.tile_size * dvec2(-0.5, 1.0),
            _ => self.cells.y_axis,
        }
    }

    /// The ground under an image on the screen. On a slanted grid an image stands upright, so that
    /// is the cell at its foot.
    pub(super) fn ground(self, image: Extent) -> Figure {
        let left = match self.orientation {
            Orientation::Orthogonal => return Figure::Box(image.frame()),
            Orientation::Isometric => image.centre().x - self.tile_size.x / 2.0,
            Orientation::Oblique => image.min.x,
        };
        let origin = dvec2(left, image.max.y) - self.foot();
        Figure::Box(DAffine2::from_mat2_translation(self.cells, origin))
    }
}
