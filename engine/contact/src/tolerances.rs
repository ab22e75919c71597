//! The numbers that contact depends on, in world units unless they say otherwise.

/// How far a body may sink into an obstacle before it counts as a hit. Bodies come to rest at
/// depth 0, so the seam between two flush walls lies this far out of their way.
pub const SKIN: f32 = 0.005;

/// The largest coordinate. Beyond it an `f32` is too coarse to resolve [`SKIN`].
pub const MAX_COORDINATE: f32 = 16_000.0;

/// The smallest body, which must be well clear of [`SKIN`].
pub const MIN_RADIUS: f32 = 0.05;

/// The lightest body.
pub const MIN_WEIGHT: f32 = 0.001;

/// The heaviest body. One that nothing can push is marked immovable instead.
pub const MAX_WEIGHT: f32 = 1e9;

/// The greatest velocity, spin and yaw, which keeps products of them finite.
pub(crate) const MAX_RATE: f32 = 1e6;

/// How far a body may move between two contact passes, in radii. Below 1, two bodies that meet
/// head on cannot swap sides.
pub const MAX_SUBSTEP_RADII: f32 = 0.8;

/// The most contact passes in a tick, which with [`MAX_SUBSTEP_RADII`] bounds the speed at which
/// bodies are sure to meet. Walls stop a body at any speed.
pub const MAX_SUBSTEPS: u32 = 32;

/// A body this deep in an obstacle did not walk there: the obstacle turned solid around it.
pub(crate) const TRAPPED_DEPTH: f32 = 2.0 * SKIN;

/// A distance that counts as none.
pub(crate) const TOUCHING: f32 = SKIN / 16.0;

/// The sine of the angle below which a move counts as parallel to a surface.
pub(crate) const PARALLEL: f32 = 1e-5;

/// The gap at which a touching pair has parted. Resting pairs hover around a gap of 0.
pub(crate) const PARTED: f32 = 2.0 * SKIN;

/// The radius of a box body's corners against walls. A sharp corner would catch on seams.
pub(crate) const CORNER_RADIUS: f32 = 4.0 * SKIN;
