//! Bakes navigation meshes, tile by tile.
//!
//! A level is split into squares. Open ground of any size is one polygon, and only the tiles that
//! hold something else go through Recast's voxels. A tile is baked once for each set of parts that
//! it has, so world states cost only the tiles that they change.

mod agent;
mod open_ground;
mod recast;
mod regions;
mod survey;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use glam::Vec2;
use serde::{Deserialize, Serialize};

pub(crate) use self::agent::Agent;
use self::survey::{Job, Survey};
use crate::navmesh::{Side, Tile, TilePolygon};
use crate::{Bakery, Blocker, Error, Mesh, Navmesh, View};

/// The side of a tile, in voxels.
const TILE: i32 = 128;

pub(crate) type Tiles = BTreeMap<TileKey, Arc<Tile>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TileKey {
    agent: usize,
    /// In tiles.
    corner: [i32; 2],
    /// The parts that have triangles in the tile.
    parts: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) mesh: &'a Arc<Mesh>,
    pub(crate) blockers: &'a [Blocker],
    pub(crate) agents: &'a [Agent],
}

/// A navigation mesh for each index of an agent and set of parts. New tiles are added to `tiles`.
pub(crate) fn navmeshes(
    context: Context<'_>,
    keys: &[(usize, u64)],
    tiles: &mut Tiles,
    bakery: &dyn Bakery,
) -> Result<Vec<Navmesh>, Error> {
    let survey = |&(agent, parts)| Survey::of(context, agent, View { mesh: context.mesh, parts });
    let surveys: Vec<_> = keys.iter().map(survey).collect::<Result<_, _>>()?;
    let jobs = surveys.iter().flat_map(|it| &it.jobs).filter(|it| !tiles.contains_key(&it.key));
    let jobs: BTreeMap<_, _> = jobs.map(|it| (it.key, it)).collect();
    for (key, tile) in run(context, &Vec::from_iter(jobs.into_values()), bakery) {
        tiles.insert(key, Arc::new(tile?));
    }

    let navmesh = |(&(agent, parts), survey): (&(usize, u64), &Survey)| {
        let baked = survey.jobs.iter().map(|it| &*tiles[&it.key]);
        let all: Vec<_> = survey.open.iter().chain(baked).collect();
        context.agents[agent].navmesh(context.mesh, parts, &all)
    };
    Ok(keys.iter().zip(&surveys).map(navmesh).collect())
}

/// Bakes on every core. The result does not depend on how many there are.
fn run(
    context: Context<'_>,
    jobs: &[&Job],
    bakery: &dyn Bakery,
) -> BTreeMap<TileKey, Result<Tile, Error>> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut baked = Vec::new();
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            baked.push((job.key, bake_tile(context, job)));
            bakery.progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        }
        baked
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(jobs.len());
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|it| it.join().expect("a bake catches its panics")).collect()
    })
}

/// Recast may panic on odd triangles, and a reload must not take a node down with it.
fn bake_tile(context: Context<'_>, job: &Job) -> Result<Tile, Error> {
    let baked = catch_unwind(AssertUnwindSafe(|| recast::bake(context, job)));
    baked.unwrap_or_else(|_| Err("Recast has panicked".into())).map_err(|cause| {
        let corner = Vec2::from(job.key.corner.map(|it| it as f32));
        let near = (corner + 0.5) * TILE as f32 * context.agents[job.key.agent].voxel;
        Error::Bake { near: near.round(), cause: cause.to_string() }
    })
}
