use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A coarse grid of heights under one polygon. It tells the polygon's floor from those above and below.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relief {
    origin: Vec2,
    spacing: f32,
    columns: usize,
    /// Row by row.
    heights: Vec<f32>,
}

impl Relief {
    pub(crate) fn new(origin: Vec2, spacing: f32, columns: usize, heights: Vec<f32>) -> Self {
        if heights.iter().all(|it| *it == heights[0]) {
            return Self::level(heights[0]);
        }
        Self { origin, spacing, columns, heights }
    }

    pub(crate) fn level(height: f32) -> Self {
        Self { origin: Vec2::ZERO, spacing: 1.0, columns: 1, heights: vec![height] }
    }

    /// The lowest and the highest of the four heights around `at`.
    pub(super) fn around(&self, at: Vec2) -> [f32; 2] {
        let cell = (at - self.origin) / self.spacing;
        let last_row = self.heights.len() / self.columns - 1;
        let height = |(x, z): (f32, f32)| {
            let (column, row) = ((cell.x + x) as usize, (cell.y + z) as usize);
            self.heights[row.min(last_row) * self.columns + column.min(self.columns - 1)]
        };
        range_of(&[(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)].map(height))
    }

    /// The lowest and the highest.
    pub(super) fn range(&self) -> [f32; 2] {
        range_of(&self.heights)
    }
}

fn range_of(heights: &[f32]) -> [f32; 2] {
    heights.iter().fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(*it), high.max(*it)])
}
