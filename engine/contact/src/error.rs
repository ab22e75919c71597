use glam::Vec2;

use crate::tolerances::MAX_COORDINATE;

/// Why a call was refused. A refused call changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is NaN, infinite or out of its range.
    #[error("{name} must be from {min} to {max}, not {value}")]
    OutOfRange {
        /// What the number is.
        name: &'static str,
        /// The number.
        value: f64,
        /// The least it may be.
        min: f64,
        /// The most it may be.
        max: f64,
    },
    /// A world-state mask has no bit set.
    #[error("a body or obstacle must be in at least one world state")]
    NoWorldStates,
    /// An outline is not a simple polygon.
    #[error("a polygon {0}")]
    Polygon(&'static str),
    /// The body was removed.
    #[error("there is no such body")]
    NoSuchBody,
    /// The index is past the last obstacle.
    #[error("there is no obstacle {0}")]
    NoSuchObstacle(usize),
    /// [`Options::max_profiles`](crate::Options::max_profiles) is reached.
    #[error("at most {0} bodies may have a contact profile")]
    TooManyProfiles(u32),
}

impl Error {
    #[inline]
    pub(crate) fn check(name: &'static str, value: f32, min: f32, max: f32) -> Result<(), Self> {
        if (min..=max).contains(&value) {
            return Ok(());
        }
        // Through its shortest decimal form, so that 0.05 does not print as 0.05000000074505806.
        let [value, min, max] =
            [value, min, max].map(|it| it.to_string().parse().unwrap_or(f64::NAN));
        Err(Self::OutOfRange { name, value, min, max })
    }

    #[inline]
    pub(crate) fn check_size(name: &'static str, value: f32, limit: f32) -> Result<(), Self> {
        Self::check(name, value, -limit, limit)
    }

    #[inline]
    pub(crate) fn check_vector(name: &'static str, value: Vec2, limit: f32) -> Result<(), Self> {
        Self::check_size(name, value.x, limit)?;
        Self::check_size(name, value.y, limit)
    }

    /// Walls may reach past the last coordinate that a body can have, so as to enclose it.
    pub(crate) fn check_corner(point: Vec2) -> Result<(), Self> {
        Self::check_vector("a coordinate", point, 2.0 * MAX_COORDINATE)
    }
}
