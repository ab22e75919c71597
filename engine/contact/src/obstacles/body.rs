use glam::Vec2;

use crate::tolerances::CORNER_RADIUS;
use crate::{Footprint, Separation, Shape};

/// A footprint at a place, as the [`Sweep`](crate::Sweep) moves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Its centre.
    pub position: Vec2,
    /// The body is all that lies within this of its core, or of its centre if it has none.
    radius: f32,
    /// Centred on the origin.
    core: Option<Shape>,
}

impl Body {
    /// A disc.
    pub fn circle(position: Vec2, radius: f32) -> Self {
        Self { position, radius, core: None }
    }

    /// Any footprint. The corners of a box are rounded by 0.02, so that they glide over seams.
    #[inline]
    pub fn new(footprint: Footprint, position: Vec2, yaw: f32) -> Self {
        match footprint {
            Footprint::Circle { radius } => Self::circle(position, radius),
            Footprint::Box { half } => {
                let core = Shape::rotated_box(Vec2::ZERO, half - CORNER_RADIUS, yaw);
                Self { position, radius: CORNER_RADIUS, core: Some(core) }
            }
        }
    }

    /// How far the body is from `shape`, and the direction that takes it away.
    #[inline]
    pub fn gap(&self, shape: &Shape) -> Separation {
        let found = match &self.core {
            None => shape.separation(self.position),
            Some(core) => shape.moved(-self.position).separation_of(core),
        };
        Separation { distance: found.distance - self.radius, ..found }
    }

    pub(crate) fn moved(self, offset: Vec2) -> Self {
        Self { position: self.position + offset, ..self }
    }

    /// The radius of a circle around it.
    pub fn outer_radius(&self) -> f32 {
        self.radius + self.core.map_or(0.0, |core| core.bounds().max.length())
    }
}
