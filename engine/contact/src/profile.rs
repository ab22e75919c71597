use glam::Vec2;

use crate::tolerances::{MAX_COORDINATE, MAX_WEIGHT, MIN_RADIUS, MIN_WEIGHT};
use crate::{ALL, Error, Heights, Layer, Shape};

/// How a body meets others.
///
/// ```
/// # use zoned_contact::{Profile, Resolution};
/// let cart = Profile::rectangle(1.2, 2.0).with_weight(8.0).with_resolution(Resolution::Impulse);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// Its outline on the ground.
    pub footprint: Footprint,
    /// Bodies of weights a and b split a push b : a. It is also the mass in an impulse.
    pub weight: f32,
    /// Contact never moves it, though its own wish does.
    pub immovable: bool,
    /// The heights it fills, measured from its Y.
    pub heights: Heights,
    /// Its layer.
    pub layer: Layer,
    /// The layers of the bodies and obstacles that it meets, as far as the matrix allows.
    pub mask: u32,
    /// It meets obstacles and queries, but no other body.
    pub debris: bool,
    /// What contact does to it.
    pub resolution: Resolution,
}

/// The outline of a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Footprint {
    /// A disc.
    Circle {
        /// Its radius.
        radius: f32,
    },
    /// A box that turns with the body's yaw.
    Box {
        /// Half its size along X and Z at yaw 0.
        half: Vec2,
    },
}

/// What contact does to a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resolution {
    /// It is pushed.
    #[default]
    Hard,
    /// Its push is first offered to the `soft_push` hook.
    Soft,
    /// Its velocity and spin change by way of the `impulse` hook, and its push is first offered
    /// to `displace`.
    Impulse,
}

impl Profile {
    /// A hard body of weight 1 on layer 0 that meets everything.
    pub fn new(footprint: Footprint) -> Self {
        Self {
            footprint,
            weight: 1.0,
            immovable: false,
            heights: Heights::UNBOUNDED,
            layer: Layer::default(),
            mask: ALL,
            debris: false,
            resolution: Resolution::Hard,
        }
    }

    /// [`Profile::new`] for a disc.
    pub fn circle(radius: f32) -> Self {
        Self::new(Footprint::Circle { radius })
    }

    /// [`Profile::new`] for a box, with its sizes along X and Z at yaw 0.
    pub fn rectangle(width: f32, length: f32) -> Self {
        Self::new(Footprint::Box { half: Vec2::new(width, length) / 2.0 })
    }

    /// This profile with another weight.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// This profile with other heights.
    #[must_use]
    pub fn with_heights(self, heights: Heights) -> Self {
        Self { heights, ..self }
    }

    /// This profile on another layer.
    #[must_use]
    pub fn with_layer(self, layer: Layer) -> Self {
        Self { layer, ..self }
    }

    /// This profile with another mask.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// This profile with another resolution.
    #[must_use]
    pub fn with_resolution(self, resolution: Resolution) -> Self {
        Self { resolution, ..self }
    }

    /// This profile for a body that contact never moves.
    #[must_use]
    pub fn as_immovable(self) -> Self {
        Self { immovable: true, ..self }
    }

    /// This profile for a body that meets no other.
    #[must_use]
    pub fn as_debris(self) -> Self {
        Self { debris: true, ..self }
    }

    /// Checks the size and the weight.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Error> {
        let size = |name, value| Error::check(name, value, MIN_RADIUS, MAX_COORDINATE);
        match self.footprint {
            Footprint::Circle { radius } => size("a radius", radius)?,
            Footprint::Box { half } => {
                size("half a box's width", half.x)?;
                size("half a box's length", half.y)?;
            }
        }
        Error::check("a weight", self.weight, MIN_WEIGHT, MAX_WEIGHT)
    }

    pub(crate) fn inverse_weight(&self) -> f32 {
        if self.immovable { 0.0 } else { self.weight.recip() }
    }
}

impl Footprint {
    /// The shape that it covers at `centre`.
    #[doc(hidden)]
    pub fn at(self, centre: Vec2, yaw: f32) -> Shape {
        match self {
            Self::Circle { radius } => Shape::Circle { centre, radius },
            Self::Box { half } => Shape::rotated_box(centre, half, yaw),
        }
    }

    /// Half its size along X and Z at yaw 0, if it is a box.
    pub fn half_size(self) -> Option<Vec2> {
        if let Self::Box { half } = self { Some(half) } else { None }
    }

    /// The radius of the largest circle inside.
    pub fn inner_radius(self) -> f32 {
        match self {
            Self::Circle { radius } => radius,
            Self::Box { half } => half.min_element(),
        }
    }

    /// The radius of the smallest circle around.
    pub fn outer_radius(self) -> f32 {
        match self {
            Self::Circle { radius } => radius,
            Self::Box { half } => half.length(),
        }
    }

    /// The moment of inertia at weight 1.
    pub(crate) fn inertia(self) -> f32 {
        match self {
            Self::Circle { radius } => radius * radius / 2.0,
            Self::Box { half } => half.length_squared() / 3.0,
        }
    }
}
