//! Takes one tile through Recast.

use std::error::Error;
use std::sync::Arc;

use glam::{IVec2, Vec2};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, HeightfieldBuilder, PolygonNavmesh,
    RegionVertexId,
};
use zoned_contact::Heights;

use super::regions::{self, Region};
use super::{Agent, Context, Job, Side, TILE, Tile, TilePolygon};
use crate::mesh::{bounds_of, normal};
use crate::navmesh::{Relief, Surface};

/// How far a polygon's side may stray from the voxels, in voxels. The two sides of a narrow region
/// may then cross, and the tile is outlined again more closely.
const SIDE_ERRORS: [f32; 3] = [1.1, 0.6, 0.0];

const MAX_CORNERS: u16 = 6;

/// The spacing of the heights in a polygon's relief, in voxels.
const RELIEF_SPACING: i32 = 3;

/// Recast counts heights in 16 bits, and adds a body's to them.
const MAX_TILE_HEIGHT: f32 = 65_000.0;

type Failure = Box<dyn Error + Send + Sync>;

pub(super) fn bake(context: Context<'_>, job: &Job) -> Result<Tile, Failure> {
    let agent = &context.agents[job.key.agent];
    let corner = IVec2::from(job.key.corner) * TILE;
    let mut ground = voxelize(context, job, agent, corner)?;
    ground.erode_walkable_area(agent.erosion());
    let areas = mark_blockers(&mut ground, context, job, agent);
    let regions = regions::partition(&mut ground, agent.border()).ok_or("it is too rough")?;
    let polygons = polygons(&ground)?;

    let polygon = |index: usize| {
        let (corners, sides) = outline(&polygons, index);
        let area = usize::from(AreaType::DEFAULT_WALKABLE.0 - polygons.areas[index].0);
        let region = &regions[usize::from(polygons.regions[index].bits())];
        let surface = Surface {
            corners: corners.iter().map(|it| agent.point(corner + *it)).collect(),
            relief: relief(&ground, region, &corners, agent, corner),
            slack: agent.step() / 2.0 + agent.voxel,
            blockers: areas[area].clone(),
        };
        TilePolygon { surface: Arc::new(surface), sides }
    };
    Ok((0..polygons.polygon_count()).map(polygon).collect())
}

/// The voxels on which the agent's centre could stand, if it had no width.
fn voxelize(
    context: Context<'_>,
    job: &Job,
    agent: &Agent,
    corner: IVec2,
) -> Result<CompactHeightfield, Failure> {
    let triangles: Vec<_> =
        job.triangles.iter().map(|it| context.mesh.triangles[*it as usize]).collect();
    let cell_height = agent.voxel_height();
    let [low, high] = bounds_of(triangles.as_flattened()).map(|it| it.y / cell_height);
    if high - low > MAX_TILE_HEIGHT {
        return Err(format!("it is more than {} metres high", MAX_TILE_HEIGHT * cell_height).into());
    }
    // Floors at round heights then lie in the middle of a voxel, and are all rounded alike.
    let [low, high] = [low.floor() - 0.5, high.ceil() + 1.0].map(|it| it * cell_height);
    let [min, max] =
        [corner - agent.border(), corner + TILE + agent.border()].map(|it| agent.point(it));
    let aabb = Aabb3d { min: [min.x, low, min.y].into(), max: [max.x, high, max.y].into() };

    let mut solids = HeightfieldBuilder { aabb, cell_size: agent.voxel, cell_height }.build()?;
    for triangle in triangles {
        let is_ground = normal(&triangle).y >= agent.min_normal_y;
        let area = if is_ground { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        // A riser on a voxel's edge must not hide the tread below it, so tops within a step merge.
        solids.rasterize_triangle(triangle.map(|it| it.to_array().into()), area, agent.climb)?;
    }
    solids.filter_low_hanging_walkable_obstacles(agent.climb);
    solids.filter_ledge_spans(agent.height, agent.climb);
    solids.filter_walkable_low_height_spans(agent.height);
    Ok(solids.into_compact(agent.height, agent.climb)?)
}

/// Gives the ground that each set of objects can block an area of its own, at which polygons end.
/// Returns the objects of each area, counted down from the usual one.
fn mark_blockers(
    ground: &mut CompactHeightfield,
    context: Context<'_>,
    job: &Job,
    agent: &Agent,
) -> Vec<Vec<usize>> {
    let size = agent.size();
    let (origin, reach) =
        (Vec2::new(ground.aabb.min.x, ground.aabb.min.z), size.radius + agent.voxel);
    let mut objects_of = vec![Vec::new(); ground.spans.len()];
    for blocker in job.blockers.iter().map(|it| &context.blockers[*it]) {
        let bounds = blocker.shape.bounds().grown(reach);
        let last = IVec2::new(ground.width.into(), ground.height.into()) - 1;
        let [min, max] = [bounds.min, bounds.max]
            .map(|it| ((it - origin) / agent.voxel).as_ivec2().clamp(IVec2::ZERO, last));
        for (x, z) in (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| (x, z))) {
            let centre = origin + (IVec2::new(x, z).as_vec2() + 0.5) * agent.voxel;
            if blocker.shape.separation(centre).distance >= reach {
                continue;
            }
            for span in ground.cell_at(x as u16, z as u16).index_range() {
                let y = ground.aabb.min.y + f32::from(ground.spans[span].y) * ground.cell_height;
                let body = Heights::new(y, y + size.height - agent.voxel);
                if ground.areas[span].is_walkable()
                    && body.is_ok_and(|it| it.meets(blocker.heights))
                {
                    objects_of[span].push(blocker.object);
                }
            }
        }
    }

    let mut areas = vec![Vec::new()];
    for (span, objects) in objects_of.into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
        let area = areas.iter().position(|it| *it == objects).unwrap_or(areas.len());
        // Beyond the areas that Recast has, the last one stands for all further objects.
        let area = area.min(usize::from(AreaType::DEFAULT_WALKABLE.0) - 1);
        areas.resize(areas.len().max(area + 1), Vec::new());
        for object in objects {
            if !areas[area].contains(&object) {
                areas[area].push(object);
            }
        }
        ground.areas[span] = AreaType(AreaType::DEFAULT_WALKABLE.0 - area as u8);
    }
    areas
}

fn polygons(ground: &CompactHeightfield) -> Result<PolygonNavmesh, Failure> {
    let outlined = |error| {
        let mut set = ground.build_contours(error, 0, BuildContoursFlags::empty());
        // rerecast may never return from removing these corners, and links do not need them gone.
        let vertices = set.contours.iter_mut().flat_map(|it| &mut it.vertices);
        vertices.for_each(|(_, flags)| *flags &= !RegionVertexId::BORDER_VERTEX.bits());
        set.into_polygon_mesh(MAX_CORNERS)
    };
    let [first, second, last] = SIDE_ERRORS;
    Ok(outlined(first).or_else(|_| outlined(second)).or_else(|_| outlined(last))?)
}

/// A polygon's corners within the tile, turning from X toward Z, and its sides.
fn outline(polygons: &PolygonNavmesh, index: usize) -> (Vec<IVec2>, Vec<Side>) {
    let slots = index * usize::from(MAX_CORNERS)..(index + 1) * usize::from(MAX_CORNERS);
    let vertices =
        polygons.polygons[slots.clone()].iter().take_while(|it| **it != PolygonNavmesh::NO_INDEX);
    let vertices = vertices.map(|it| polygons.vertices[usize::from(*it)]);
    let mut corners: Vec<_> = vertices.map(|it| IVec2::new(it.x.into(), it.z.into())).collect();
    let side = |(slot, neighbour): (usize, &u16)| {
        let (a, b) = (corners[slot], corners[(slot + 1) % corners.len()]);
        let is_on_border = |axis: usize| a[axis] == b[axis] && [0, TILE].contains(&a[axis]);
        if usize::from(*neighbour) < polygons.polygon_count() {
            Side::Inner(*neighbour)
        } else if is_on_border(0) || is_on_border(1) {
            Side::Border
        } else {
            Side::Wall
        }
    };
    let neighbours = polygons.polygon_neighbors[slots].iter().take(corners.len());
    let mut sides: Vec<_> = neighbours.enumerate().map(side).collect();
    // Recast's corners turn the other way.
    corners.reverse();
    sides.reverse();
    sides.rotate_left(1);
    (corners, sides)
}

/// The heights of `region` under the box around `corners`, which count from `tile`.
fn relief(
    ground: &CompactHeightfield,
    region: &Region,
    corners: &[IVec2],
    agent: &Agent,
    tile: IVec2,
) -> Relief {
    let min = corners.iter().copied().fold(IVec2::MAX, IVec2::min);
    let max = corners.iter().copied().fold(IVec2::MIN, IVec2::max);
    let size = (max - min) / RELIEF_SPACING + 1;
    let cells = (0..size.y).flat_map(|z| (0..size.x).map(move |x| IVec2::new(x, z)));
    let height = |cell: IVec2| {
        let span = region.span_near(min + cell * RELIEF_SPACING + RELIEF_SPACING / 2);
        ground.aabb.min.y + (f32::from(ground.spans[span].y) - 0.5) * ground.cell_height
    };
    let spacing = RELIEF_SPACING as f32 * agent.voxel;
    Relief::new(agent.point(tile + min), spacing, size.x as usize, cells.map(height).collect())
}
