use glam::{Vec3, Vec3Swizzles};

/// What interest needs of an entity. Two fit in a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Spot {
    pub(crate) position: Vec3,
    /// It is seen from this much further away.
    pub(crate) extent: f32,
    pub(crate) world_states: u32,
    /// Equals a view's stamp while that view is being looked at, if the view holds the entity.
    pub(crate) mark: u32,
    /// Its place among this tick's changes, or 0.
    pub(crate) change: u32,
    pub(crate) archetype: u8,
    pub(crate) kind: Kind,
    pub(crate) is_hidden: bool,
    /// Some audience has, or has had, a variant of it.
    pub(crate) is_scoped: bool,
}

/// Where interest looks for an entity.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Vacant,
    /// In the grid that is rebuilt each tick.
    Moving,
    /// In the grid that is rebuilt when one of them changes.
    Fixed,
    /// Its extent is too great for a grid, so every view tests it.
    Wide,
}

/// Where a player looks from, and how far.
#[derive(Clone, Copy)]
pub(crate) struct Eye {
    pub(crate) position: Vec3,
    pub(crate) world_states: u32,
    pub(crate) radius: f32,
    pub(crate) height: f32,
}

impl Eye {
    pub(crate) fn widened(self, by: f32) -> Self {
        Self { radius: self.radius + by, height: self.height + by, ..self }
    }

    #[inline]
    pub(crate) fn distance_squared(&self, spot: &Spot) -> f32 {
        self.position.xz().distance_squared(spot.position.xz())
    }

    #[inline]
    pub(crate) fn reaches(&self, spot: &Spot) -> bool {
        let radius = self.radius + spot.extent;
        (self.distance_squared(spot) <= radius * radius)
            & ((self.position.y - spot.position.y).abs() <= self.height + spot.extent)
            & (self.world_states & spot.world_states != 0)
    }
}
