//! The triangles of meshes and of colliders, in their own coordinates.

use glam::Vec3;
use gltf::json::mesh::{Mode, Primitive};
use gltf::json::validation::Checked;
use zoned_terrain::{Triangle, convex_hull, cuboid};

use super::physics::round_points;
use crate::reader::model::{Model, ModelError, Numbers, item};

/// Something that has triangles.
#[derive(Clone, Copy, Debug)]
pub(super) enum Geometry {
    Mesh {
        index: usize,
        is_convex: bool,
    },
    Box {
        half: Vec3,
    },
    /// A sphere, a capsule or a cylinder along Y, with its lower radius first.
    Round {
        radii: [f32; 2],
        height: f32,
        has_caps: bool,
    },
}

/// What is known of a mesh before its triangles are made.
#[derive(Clone, Copy)]
pub(super) struct MeshSummary {
    pub(super) triangle_count: usize,
    /// The lowest and the highest corner of the box around it, if it has a vertex.
    pub(super) corners: Option<[Vec3; 2]>,
}

impl Geometry {
    pub(super) fn triangles(self, model: &Model) -> Result<Vec<Triangle>, ModelError> {
        match self {
            Self::Box { half } => Ok(cuboid(-half, half)),
            Self::Round { radii, height, has_caps } => {
                Ok(convex_hull(&round_points(radii, height, has_caps)))
            }
            Self::Mesh { index, is_convex } => {
                let mut triangles = Vec::new();
                for primitive in &item(&model.meshes, "mesh", index)?.primitives {
                    triangles.extend(triangles_of(primitive, model)?);
                }
                let hull =
                    if is_convex { convex_hull(triangles.as_flattened()) } else { Vec::new() };
                Ok(if hull.is_empty() { triangles } else { hull })
            }
        }
    }

    /// The index of a mesh must have been checked.
    pub(super) fn summary(self, meshes: &[MeshSummary]) -> MeshSummary {
        let (triangle_count, half) = match self {
            Self::Mesh { index, .. } => return meshes[index],
            Self::Box { half } => (12, half),
            Self::Round { radii, height, has_caps } => {
                let radius = radii[0].max(radii[1]);
                let cap = if has_caps { radius } else { 0.0 };
                (256, Vec3::new(radius, height / 2.0 + cap, radius))
            }
        };
        MeshSummary { triangle_count, corners: Some([-half, half]) }
    }
}

/// One for each of the model's meshes. Many may share an accessor, which is measured once.
pub(super) fn summaries(model: &Model) -> Result<Vec<MeshSummary>, ModelError> {
    let mut boxes = vec![None; model.accessors.len()];
    let mut summaries = Vec::new();
    for mesh in &model.meshes {
        let (mut triangle_count, mut corners) = (0, Vec::new());
        for primitive in &mesh.primitives {
            let Some(positions) = primitive.attributes.values().next() else { continue };
            if boxes[positions.value()].is_none() {
                let points = points(&model.accessors[positions.value()])?;
                boxes[positions.value()] = Some(box_around(points));
            }
            let count = model.accessors[primitive.indices.unwrap_or(*positions).value()].count();
            triangle_count += triangles_among(count, primitive);
            corners.extend(boxes[positions.value()].flatten().into_iter().flatten());
        }
        summaries.push(MeshSummary { triangle_count, corners: box_around(corners) });
    }
    Ok(summaries)
}

pub(super) fn box_around(points: impl IntoIterator<Item = Vec3>) -> Option<[Vec3; 2]> {
    let boxes = points.into_iter().map(|it| [it, it]);
    boxes.reduce(|[min, max], [point, _]| [min.min(point), max.max(point)])
}

fn points(positions: &Numbers) -> Result<Vec<Vec3>, ModelError> {
    let points = (0..positions.count()).map(|it| positions.vector(it).map(Vec3::from));
    let points: Vec<_> = points.collect::<Result<_, _>>()?;
    if !points.iter().all(|it| it.is_finite()) {
        return Err(ModelError::Damaged("a vertex is not a finite number".into()));
    }
    Ok(points)
}

/// How many triangles `corners` make. Points and lines make none.
fn triangles_among(corners: usize, primitive: &Primitive) -> usize {
    match primitive.mode {
        Checked::Valid(Mode::Triangles) => corners / 3,
        Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    }
}

fn triangles_of(primitive: &Primitive, model: &Model) -> Result<Vec<Triangle>, ModelError> {
    let Some(positions) = primitive.attributes.values().next() else { return Ok(Vec::new()) };
    let positions = &model.accessors[positions.value()];
    let indices = primitive.indices.map(|it| &model.accessors[it.value()]);
    let corner = |number: usize| {
        let index = indices.map_or(Ok(number), |it| it.index(number))?;
        positions.vector(index).map(Vec3::from)
    };
    let triangle = |number: usize| {
        let [a, b, c] = match primitive.mode {
            Checked::Valid(Mode::TriangleFan) => [number + 1, number + 2, 0],
            // Every other triangle of a strip runs the other way round.
            Checked::Valid(Mode::TriangleStrip) => {
                [number, number + 1 + number % 2, number + 2 - number % 2]
            }
            _ => [3 * number, 3 * number + 1, 3 * number + 2],
        };
        Ok([corner(a)?, corner(b)?, corner(c)?])
    };
    (0..triangles_among(indices.unwrap_or(positions).count(), primitive)).map(triangle).collect()
}
