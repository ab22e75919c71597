//! The polygons of one square of a level, before they are linked to those around it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Surface;

pub(crate) type Tile = Vec<TilePolygon>;

#[derive(Serialize, Deserialize)]
pub(crate) struct TilePolygon {
    pub(crate) surface: Arc<Surface>,
    /// What lies beyond the side that starts at each corner.
    pub(crate) sides: Vec<Side>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Side {
    Wall,
    /// The tile's polygon with this index.
    Inner(u16),
    /// The next tile.
    Border,
}
