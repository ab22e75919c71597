//! Splits a level into open ground and the tiles that need voxels.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use zoned_contact::Rect;

use super::{Agent, Context, TILE, Tile, TileKey, open_ground};
use crate::error::{MAX_LOAD, MAX_VOXEL_COLUMNS};
use crate::mesh::{bounds_of, normal};
use crate::{Error, View};

#[derive(Default)]
pub(super) struct Survey {
    pub(super) open: Vec<Tile>,
    pub(super) jobs: Vec<Job>,
}

/// A tile for Recast, with the indices of what is in it.
pub(super) struct Job {
    pub(super) key: TileKey,
    pub(super) triangles: Vec<u32>,
    pub(super) blockers: Vec<usize>,
}

struct Surveyor<'a> {
    context: Context<'a>,
    agent: usize,
    view: View<'a>,
    survey: Survey,
}

impl Survey {
    pub(super) fn of(context: Context<'_>, agent: usize, view: View<'_>) -> Result<Self, Error> {
        let voxel = context.agents[agent].voxel;
        let load = load(view, &context.agents[agent]);
        let tile_of = |it: Vec3| (it.xz() / voxel / TILE as f32).floor().as_ivec2();
        let [first, last] = view.mesh.bounds().map(tile_of);
        let side = ((last - first).max_element() as u32 + 1).next_power_of_two();
        let mut surveyor = Surveyor { context, agent, view, survey: Self::default() };
        surveyor.visit(first, side as i32, &Vec::from_iter(0..context.blockers.len()));

        let columns = surveyor.columns();
        // Open ground costs nothing, however large its triangles are.
        let triangles: usize = surveyor.survey.jobs.iter().map(|it| it.triangles.len()).sum();
        let load = load.min(triangles as u64 * (TILE * TILE) as u64);
        if columns > MAX_VOXEL_COLUMNS {
            Err(Error::TooLarge(columns))
        } else if load > MAX_LOAD {
            Err(Error::TooDense(load))
        } else {
            Ok(surveyor.survey)
        }
    }
}

impl Surveyor<'_> {
    fn columns(&self) -> u64 {
        self.survey.jobs.len() as u64 * (TILE * TILE) as u64
    }

    /// Looks at the square with this corner and side, in tiles. `blockers` are those near it.
    fn visit(&mut self, corner: IVec2, side: i32, blockers: &[usize]) {
        let Self { context, view, .. } = *self;
        let agent = &context.agents[self.agent];
        let square = [corner * TILE, (corner + side) * TILE];
        let (min, max) = (square[0] - agent.border(), square[1] + agent.border());
        let area = Rect { min: agent.point(min), max: agent.point(max) };
        let column = |it: Vec2, y| Vec3::new(it.x, y, it.y);
        let mut triangles =
            view.indices_within([column(area.min, f32::MIN), column(area.max, f32::MAX)]);
        let is_ground =
            |it: &u32| normal(&view.mesh.triangles[*it as usize]).y >= agent.min_normal_y;
        // The count stops soon after the limit, so that a refusal is quick.
        if !triangles.iter().any(is_ground) || self.columns() > MAX_VOXEL_COLUMNS {
            return;
        }
        let is_near = |index: &usize| {
            let bounds = context.blockers[*index].shape.bounds().grown(agent.size().radius);
            bounds.min.cmple(area.max).all() && bounds.max.cmpge(area.min).all()
        };
        let blockers: Vec<_> = blockers.iter().copied().filter(is_near).collect();

        if blockers.is_empty()
            && let Some(tile) = open_ground::tile(view.mesh, &triangles, agent, square)
        {
            self.survey.open.push(tile);
        } else if side == 1 {
            triangles.sort_unstable();
            let part = |it: &u32| view.mesh.part_of[*it as usize];
            let parts = triangles.iter().fold(0, |parts, it| parts | 1 << part(it));
            let key = TileKey { agent: self.agent, corner: corner.to_array(), parts };
            self.survey.jobs.push(Job { key, triangles, blockers });
        } else {
            for offset in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
                self.visit(corner + offset * (side / 2), side / 2, &blockers);
            }
        }
    }
}

/// About how many columns the triangles cover, each counted by itself.
fn load(view: View<'_>, agent: &Agent) -> u64 {
    let columns = |triangle: &[Vec3; 3]| {
        let [a, b, c] = triangle.map(|it| it.xz() / agent.voxel);
        let [min, max] = bounds_of(triangle);
        ((b - a).perp_dot(c - a).abs() / 2.0 + (max - min).xz().element_sum() / agent.voxel) as u64
    };
    view.mesh.triangles.iter().map(columns).sum()
}
