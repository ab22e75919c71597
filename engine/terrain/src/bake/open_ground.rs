//! Recognises a square that is all one gentle surface, and makes one polygon of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};

use super::{Agent, Side, Tile, TilePolygon};
use crate::mesh::normal;
use crate::navmesh::{Relief, Surface};
use crate::{Mesh, Triangle};

/// Heights that differ by less than this are the same.
const LEVEL: f64 = 0.005;

/// The polygon of the square between two corners of the voxel grid, if it is open ground. `triangles`
/// are those in it and its border.
pub(super) fn tile(
    mesh: &Mesh,
    triangles: &[u32],
    agent: &Agent,
    [min, max]: [IVec2; 2],
) -> Option<Tile> {
    // The rim of the whole level is often kilometres long, and is taken off without voxels.
    let [first, last] = mesh.bounds().map(|it| it.xz() / agent.voxel);
    let (first, last) = (first.floor().as_ivec2() + 1, last.ceil().as_ivec2() - 1);
    let area = [(min - agent.border()).max(first), (max + agent.border()).min(last)];
    let erosion = i32::from(agent.erosion());
    let (min, max) = (min.max(first + erosion), max.min(last - erosion));
    if min.cmpge(max).any() {
        return Some(Tile::new());
    }

    let triangles = triangles.iter().map(|it| &mesh.triangles[*it as usize]);
    let [low, high] = heights(triangles, agent, area.map(|it| agent.point(it).as_dvec2()))?;
    let corners = [min, min.with_x(max.x), max, max.with_x(min.x)].map(|it| agent.point(it));
    let surface = Surface {
        corners: corners.into(),
        relief: Relief::level(low.midpoint(high) as f32),
        slack: ((high - low) / 2.0 + LEVEL) as f32 + agent.voxel,
        blockers: Vec::new(),
    };
    Some(vec![TilePolygon { surface: Arc::new(surface), sides: vec![Side::Border; 4] }])
}

/// The lowest and highest ground in `area`, if one unbroken layer covers it and all else is below.
fn heights<'a>(
    triangles: impl Iterator<Item = &'a Triangle>,
    agent: &Agent,
    area: [DVec2; 2],
) -> Option<[f64; 2]> {
    let (mut low, mut high, mut highest_other) = (f64::MAX, f64::MIN, f64::MIN);
    let (mut uncovered, mut ground) = ((area[1] - area[0]).element_product(), Vec::new());
    let tolerance = f64::from(agent.voxel).powi(2) / 2.0;
    for triangle in triangles {
        let inside = clip(triangle, area);
        if normal(triangle).y < agent.min_normal_y {
            highest_other = inside.iter().fold(highest_other, |y, it| y.max(it.y));
        } else if !inside.is_empty() {
            low = inside.iter().fold(low, |y, it| y.min(it.y));
            high = inside.iter().fold(high, |y, it| y.max(it.y));
            let sides = inside.iter().zip(inside.iter().cycle().skip(1));
            uncovered -= sides.map(|(a, b)| b.xz().perp_dot(a.xz())).sum::<f64>() / 2.0;
            ground.push(triangle);
        }
        if highest_other > low + LEVEL || uncovered < -tolerance {
            return None;
        }
    }
    let is_whole = uncovered <= tolerance && (high - low < LEVEL || is_seamless(&ground, area));
    is_whole.then_some([low, high])
}

/// Whether each edge in `area` belongs to two triangles. Otherwise two floors may only seem to meet
/// from above.
fn is_seamless(ground: &[&Triangle], [min, max]: [DVec2; 2]) -> bool {
    let edges = || ground.iter().flat_map(|&&[a, b, c]| [[a, b], [b, c], [c, a]]);
    // Adding zero makes -0 and 0 the same bits.
    let bits = |edge: [Vec3; 2]| edge.map(|it| (it + 0.0).to_array().map(f32::to_bits));
    let known: BTreeSet<_> = edges().map(bits).collect();
    edges().all(|[a, b]| {
        let ends = [a, b].map(|it| Vec2::as_dvec2(it.xz()));
        let is_outside =
            ends[0].max(ends[1]).cmple(min).any() || ends[0].min(ends[1]).cmpge(max).any();
        is_outside || known.contains(&bits([b, a]))
    })
}

/// The corners of the part of `triangle` that lies over `area`.
fn clip(triangle: &Triangle, [min, max]: [DVec2; 2]) -> Vec<DVec3> {
    let mut corners = triangle.map(DVec3::from).to_vec();
    let planes = [(0, min.x, 1.0), (0, max.x, -1.0), (2, min.y, 1.0), (2, max.y, -1.0)];
    for (axis, at, sign) in planes {
        let depth = |it: &DVec3| (it[axis] - at) * sign;
        if corners.iter().all(|it| depth(it) >= 0.0) {
            continue;
        }
        let whole = std::mem::take(&mut corners);
        for (a, b) in whole.iter().zip(whole.iter().cycle().skip(1)) {
            if depth(a) >= 0.0 {
                corners.push(*a);
            }
            if (depth(a) >= 0.0) != (depth(b) >= 0.0) {
                corners.push(a.lerp(*b, depth(a) / (depth(a) - depth(b))));
            }
        }
    }
    corners
}
