//! A level's triangles, indexed for queries.

use glam::{BVec3, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use xxhash_rust::xxh3::Xxh3;
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_contact::{ALL, Layer};

use crate::error::{MAX_PARTS, MAX_TRIANGLES};
use crate::{Error, View};

/// Three corners. It stops bodies from both sides, but is ground only on the side from which the
/// corners run anticlockwise.
pub type Triangle = [Vec3; 3];

/// Triangles that share a layer and world states.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Their layer.
    pub layer: Layer,
    /// The mask of the world states that they are in.
    pub world_states: u32,
    /// In the level's own coordinates.
    pub triangles: Vec<Triangle>,
}

/// Which parts a body or a query meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// A mask of layers.
    pub layers: u32,
    /// A mask of world states.
    pub world_states: u32,
}

/// All the triangles of a level.
pub struct Mesh {
    pub(crate) triangles: Vec<Triangle>,
    /// For each triangle, the index of its part.
    pub(crate) part_of: Vec<u8>,
    parts: Vec<(Layer, u32)>,
    pub(crate) tree: Bvh,
    bounds: [Vec3; 2],
    pub(crate) hash: u128,
}

impl Filter {
    /// Meets every part.
    pub const ALL: Self = Self { layers: ALL, world_states: ALL };
}

impl From<Vec<Triangle>> for Part {
    fn from(triangles: Vec<Triangle>) -> Self {
        Self { layer: Layer::default(), world_states: ALL, triangles }
    }
}

impl Mesh {
    /// Checks and indexes `parts`. Triangles without area are dropped.
    ///
    /// # Errors
    /// There is no triangle, or a limit is broken.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Result<Self, Error> {
        let (mut triangles, mut part_of, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            let is_near = |it: &Vec3| it.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
            if !part.triangles.iter().flatten().all(is_near) {
                return Err(Error::OutOfRange);
            }
            let kind = (part.layer, part.world_states);
            let index = kinds.iter().position(|it| *it == kind).unwrap_or(kinds.len());
            if index == MAX_PARTS {
                return Err(Error::TooManyParts);
            } else if index == kinds.len() {
                kinds.push(kind);
            }
            triangles.extend(part.triangles.into_iter().filter(|it| normal(it) != Vec3::ZERO));
            part_of.resize(triangles.len(), index as u8);
        }
        if triangles.is_empty() {
            return Err(Error::Empty);
        } else if triangles.len() > MAX_TRIANGLES {
            return Err(Error::TooManyTriangles(triangles.len()));
        }

        let mut hasher = Xxh3::new();
        hasher.update(format!("{kinds:?}").as_bytes());
        hasher.update(&part_of);
        for number in triangles.iter().flatten().flat_map(Vec3::to_array) {
            hasher.update(&number.to_le_bytes());
        }
        Ok(Self {
            tree: tree(triangles.iter().map(|it| bounds_of(it))),
            bounds: bounds_of(triangles.as_flattened()),
            hash: hasher.digest128(),
            parts: kinds,
            triangles,
            part_of,
        })
    }

    /// How many triangles it has.
    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    /// The lowest and the highest corner of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.bounds
    }

    /// The triangles that `filter` meets.
    pub fn view(&self, filter: Filter) -> View<'_> {
        let is_met = |(layer, states): &(Layer, u32)| {
            layer.bit() & filter.layers != 0 && states & filter.world_states != 0
        };
        let met = self.parts.iter().enumerate().filter(|(_, it)| is_met(it));
        View { mesh: self, parts: met.fold(0, |parts, (index, _)| parts | 1 << index) }
    }
}

/// The twelve triangles of the box between two corners, facing outwards.
pub fn cuboid(min: Vec3, max: Vec3) -> Vec<Triangle> {
    const FACES: [[u8; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corner = |it: u8| Vec3::select(BVec3::new(it & 1 != 0, it & 2 != 0, it & 4 != 0), max, min);
    FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|it| it.map(corner)).collect()
}

/// The unit normal, or zero for a triangle without area.
pub(crate) fn normal([a, b, c]: &Triangle) -> Vec3 {
    (*b - *a).cross(*c - *a).normalize_or_zero()
}

pub(crate) fn bounds_of(points: &[Vec3]) -> [Vec3; 2] {
    let widen = |[min, max]: [Vec3; 2], it: &Vec3| [min.min(*it), max.max(*it)];
    points.iter().fold([Vec3::INFINITY, Vec3::NEG_INFINITY], widen)
}

pub(crate) fn tree(boxes: impl Iterator<Item = [Vec3; 2]>) -> Bvh {
    Bvh::from_iter(BvhBuildStrategy::Binned, boxes.map(aabb).enumerate())
}

/// parry is built on another version of glam.
pub(crate) fn vector(it: Vec3) -> Vector {
    it.to_array().into()
}

pub(crate) fn aabb([min, max]: [Vec3; 2]) -> Aabb {
    Aabb::new(vector(min), vector(max))
}
