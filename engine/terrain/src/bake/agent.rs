use std::cmp::Ordering;
use std::sync::Arc;

use glam::{IVec2, Vec2};

use crate::navmesh::Tile;
use crate::{Limits, Mesh, Navmesh, Size};

/// Wide bodies get coarser voxels, up to this many times the finest.
const MAX_COARSENING: f32 = 2.0;

/// Recast counts a body's radius and height in small integers.
const MAX_RADIUS_VOXELS: f32 = 100.0;
const MAX_HEIGHT_VOXELS: f32 = 250.0;

/// Keeps a length that is a whole number of voxels from being rounded up to the next.
const ROUNDING: f32 = 1e-3;

/// A size of body in whole voxels. Sizes that round alike share their navigation meshes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Agent {
    /// The side of a voxel, in metres. It is half as high.
    pub(crate) voxel: f32,
    radius: u16,
    pub(super) height: u16,
    /// The highest stair, or the rise of the steepest slope over two voxels if that is more.
    pub(super) climb: u16,
    pub(super) min_normal_y: f32,
}

impl Agent {
    pub(crate) fn new(size: Size, limits: &Limits) -> Self {
        let coarsening = (size.radius / 4.0 / limits.voxel_size).floor().clamp(1.0, MAX_COARSENING);
        let voxel = limits.voxel_size * coarsening;
        let voxels = |length: f32, voxel: f32| (length / voxel - ROUNDING).ceil();
        let slope = 2.0 * voxel * libm::tanf(limits.max_slope.to_radians());
        let climb = limits.step_height.min(size.height / 2.0).max(slope);
        Self {
            voxel,
            radius: voxels(size.radius, voxel).clamp(2.0, MAX_RADIUS_VOXELS) as u16,
            height: voxels(size.height, voxel / 2.0).clamp(3.0, MAX_HEIGHT_VOXELS) as u16,
            // The two treads of a stair may be rounded in opposite directions.
            climb: voxels(climb, voxel / 2.0) as u16 + 1,
            min_normal_y: limits.min_normal_y(),
        }
    }

    /// Joins tiles that were baked for it among `parts` of `mesh`.
    pub(crate) fn navmesh(&self, mesh: &Arc<Mesh>, parts: u64, tiles: &[&Tile]) -> Navmesh {
        Navmesh::new(mesh.clone(), parts, self.size(), self.step(), tiles)
    }

    pub(crate) fn by_size(&self, other: &Self) -> Ordering {
        let [own, other] = [self, other].map(Self::size);
        own.radius.total_cmp(&other.radius).then(own.height.total_cmp(&other.height))
    }

    pub(crate) fn holds(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(Self::size);
        own.radius >= other.radius && own.height >= other.height
    }

    pub(crate) fn size(&self) -> Size {
        let height = f32::from(self.height) * self.voxel_height();
        Size { radius: f32::from(self.radius) * self.voxel, height }
    }

    pub(crate) fn step(&self) -> f32 {
        f32::from(self.climb) * self.voxel_height()
    }

    pub(super) fn voxel_height(&self) -> f32 {
        self.voxel / 2.0
    }

    /// How many voxels are taken off the edge of the ground. A wall already fills the voxel that it
    /// only touches.
    pub(super) fn erosion(&self) -> u16 {
        self.radius - 1
    }

    /// How many voxels around a tile bear on its polygons.
    pub(super) fn border(&self) -> i32 {
        i32::from(self.radius) + 3
    }

    /// A corner of the voxel grid. Every tile uses this, so that their borders agree to the bit.
    pub(super) fn point(&self, corner: IVec2) -> Vec2 {
        corner.as_vec2() * self.voxel
    }
}
