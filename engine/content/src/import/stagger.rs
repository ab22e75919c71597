//! The grids of Tiled in which every other row or column is shifted: hexagons and diamonds.

use glam::{DVec2, dvec2};

use crate::reader::Value;

/// Lengths are in pixels. A diamond is a hexagon whose two straight sides have no length.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stagger {
    pub(super) is_hexagonal: bool,
    /// 0 if columns are shifted, and 1 if rows are.
    axis: usize,
    /// The remainder by 2 of the rows or columns that are shifted.
    shifted: f64,
    /// How far a slanted side reaches along each axis.
    slant: DVec2,
    /// The length of a straight side, on the axis along which it runs.
    straight: DVec2,
}

impl Stagger {
    pub(super) fn read(map: &Value<'_>, tile_size: DVec2, is_hexagonal: bool) -> Option<Self> {
        let axis = usize::from(map.label("staggeraxis") != "x");
        let side = match map.get("hexsidelength").filter(|_| is_hexagonal) {
            Some(side) => side.natural()?.into(),
            None => 0.0,
        };
        let straight = DVec2::AXES[axis] * side;
        // Tiled works in whole pixels.
        let slant = ((tile_size - straight) / 2.0).trunc();
        if slant[axis] < 0.0 || (slant + straight).min_element() <= 0.0 {
            return map.error(format!("tiles of {tile_size} pixels cannot have a side of {side}"));
        }
        let shifted = if map.label("staggerindex") == "even" { 0.0 } else { 1.0 };
        Some(Self { is_hexagonal, axis, shifted, slant, straight })
    }

    /// The box around a cell.
    pub(super) fn cell_size(self) -> DVec2 {
        2.0 * self.slant + self.straight
    }

    /// The pixels in a unit, which is the same both ways so that shapes stay as they are drawn. A
    /// diamond is at least two units long, to leave a player room between two others.
    pub(super) fn unit(self) -> f64 {
        let size = self.cell_size();
        let most = if self.straight == DVec2::ZERO { size.max_element() / 2.0 } else { f64::MAX };
        size.min_element().min(most)
    }

    /// The top left corner of the box around `cell`.
    pub(super) fn corner(self, cell: DVec2) -> DVec2 {
        let (along, across) = (self.axis, 1 - self.axis);
        let mut corner = cell * self.cell_size();
        corner[along] = cell[along] * (self.slant + self.straight)[along];
        if cell[along].rem_euclid(2.0) == self.shifted {
            corner[across] += self.slant[across];
        }
        corner
    }

    /// The size of a map with `count` columns and rows.
    pub(super) fn map_size(self, count: DVec2) -> DVec2 {
        let mut before_last = count - 1.0;
        before_last[self.axis] = (count[self.axis] - 2.0).max(0.0);
        self.corner(count - 1.0).max(self.corner(before_last)) + self.cell_size()
    }

    /// The corners of a cell whose box starts at the origin.
    pub(super) fn outline(self) -> Vec<DVec2> {
        let (near, size) = (self.slant, self.cell_size());
        let far = size - near;
        let mut corners = vec![
            dvec2(0.0, near.y),
            dvec2(near.x, 0.0),
            dvec2(far.x, 0.0),
            dvec2(size.x, near.y),
            dvec2(size.x, far.y),
            dvec2(far.x, size.y),
            dvec2(near.x, size.y),
            dvec2(0.0, far.y),
        ];
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }
        corners
    }

    /// The width of the narrowest way from one cell to the next.
    pub(super) fn narrowest_way(self) -> f64 {
        if self.straight == DVec2::ZERO {
            self.cell_size().element_product() / self.cell_size().length()
        } else {
            self.straight.length().min(self.slant.length())
        }
    }
}
