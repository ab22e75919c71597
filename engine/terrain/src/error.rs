//! The limits of a level, and what is said of one that breaks them.

use glam::Vec2;
use zoned_contact::tolerances::MAX_COORDINATE;

/// The most triangles that a level may collide with.
pub const MAX_TRIANGLES: usize = 2_000_000;

/// A set of parts is a `u64`.
pub(crate) const MAX_PARTS: usize = 64;

/// These bound the time that one navigation mesh takes to bake.
pub(crate) const MAX_VOXEL_COLUMNS: u64 = 100_000_000;
pub(crate) const MAX_LOAD: u64 = 1_000_000_000;

/// Why triangles make no terrain. The message follows the level's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// None is left once those without area are dropped.
    #[error("has no triangles to collide with")]
    Empty,
    /// There are more than [`MAX_TRIANGLES`].
    #[error(
        "has {0} triangles to collide with, and the limit is {MAX_TRIANGLES}; \
         mark simpler meshes as its collision"
    )]
    TooManyTriangles(usize),
    /// There are too many combinations of a layer and world states.
    #[error("has meshes in more than {MAX_PARTS} combinations of a layer and world states")]
    TooManyParts,
    /// A coordinate is not finite, or is too large.
    #[error("has a vertex that is not within {MAX_COORDINATE} metres of the origin")]
    OutOfRange,
    /// It would take this many columns of voxels.
    #[error(
        "needs {0} columns of voxels to bake, and the limit is {MAX_VOXEL_COLUMNS}; \
         check that one unit is one metre, raise terrain.voxel_size, or split the level"
    )]
    TooLarge(u64),
    /// Its triangles would be drawn into this many voxels.
    #[error(
        "has triangles that cover {0} voxels, and the limit is {MAX_LOAD}; \
         mark simpler meshes as its collision, or raise terrain.voxel_size"
    )]
    TooDense(u64),
    /// Recast has failed on one tile.
    #[error("cannot be baked near {near}: {cause}")]
    Bake {
        /// The middle of the tile.
        near: Vec2,
        /// What Recast has said.
        cause: String,
    },
}
