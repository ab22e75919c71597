use glam::{Vec3, Vec3Swizzles};

/// What stands for an entity in interest management. Two fit in a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Proxy {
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
pub(crate) struct Viewpoint {
    pub(crate) position: Vec3,
    pub(crate) world_states: u32,
    pub(crate) radius: f32,
    pub(crate) height: f32,
}

impl Viewpoint {
    pub(crate) fn widened(self, by: f32) -> Self {
        Self { radius: self.radius + by, height: self.height + by, ..self }
    }

    #[inline]
    pub(crate) fn distance_squared(&self, proxy: &Proxy) -> f32 {
        self.position.xz().distance_squared(proxy.position.xz())
    }

    #[inline]
    pub(crate) fn reaches(&self, proxy: &Proxy) -> bool {
        let radius = self.radius + proxy.extent;
        (self.distance_squared(proxy) <= radius * radius)
            & ((self.position.y - proxy.position.y).abs() <= self.height + proxy.extent)
            & (self.world_states & proxy.world_states != 0)
    }
}
