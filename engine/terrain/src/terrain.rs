//! A mesh with its navigation meshes, baked once for all who ask.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use crate::bake::{self, Agent, Tiles};
use crate::{Bakery, Error, Filter, Limits, Mesh, Navmesh, Plan, Probe, Size};

/// Rises with each change that bakes other polygons, so that caches from before it are not used.
const BAKE_VERSION: u32 = 2;

/// The terrains of this process, by their hashes. A reload that leaves a level alone finds it here.
static BAKED: Mutex<BTreeMap<u128, Weak<Terrain>>> = Mutex::new(BTreeMap::new());

/// A level's ground. Terrains are equal if they have the same triangles and plan.
pub struct Terrain {
    mesh: Arc<Mesh>,
    plan: Plan,
    hash: u128,
    /// The sizes that are baked, narrowest first.
    agents: Vec<Agent>,
    tiles: Mutex<Tiles>,
    /// By the index of the agent, and the set of parts.
    navmeshes: Mutex<BTreeMap<(usize, u64), Arc<Navmesh>>>,
}

impl Terrain {
    /// Bakes a navigation mesh for each of the plan's bodies, on all cores.
    ///
    /// # Errors
    /// The level is too large to bake, which is found before the work starts, or Recast fails.
    ///
    /// # Panics
    /// If the plan has no body.
    pub fn bake(mesh: Mesh, plan: Plan, bakery: &dyn Bakery) -> Result<Arc<Self>, Error> {
        assert!(!plan.bodies.is_empty(), "a plan needs a body");
        let hash = xxh3_128(format!("{BAKE_VERSION} {} {plan:?}", mesh.hash).as_bytes());
        if let Some(known) = BAKED.lock().get(&hash).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let mut agents: Vec<_> =
            plan.bodies.iter().map(|(size, _)| Agent::new(*size, &plan.limits)).collect();
        agents.sort_by(Agent::by_size);
        agents.dedup();
        let cached = bakery.load().and_then(|bytes| decode(hash, &bytes));
        let is_cached = cached.is_some();
        let tiles = Mutex::new(cached.unwrap_or_default());
        let navmeshes = Mutex::default();
        let terrain = Arc::new(Self { mesh: Arc::new(mesh), plan, hash, agents, tiles, navmeshes });

        let keys = terrain.plan.bodies.iter().map(|(size, filter)| terrain.key(*size, *filter));
        terrain.build(keys.collect(), bakery)?;
        if !is_cached {
            bakery.store(encode(hash, &terrain.tiles.lock()));
        }
        let mut baked = BAKED.lock();
        baked.retain(|_, it| it.strong_count() > 0);
        baked.insert(hash, Arc::downgrade(&terrain));
        Ok(terrain)
    }

    /// Its triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// What it was baked for.
    pub fn limits(&self) -> &Limits {
        &self.plan.limits
    }

    /// A body of `size` among the triangles that `filter` meets.
    pub fn probe(&self, size: Size, filter: Filter) -> Probe<'_> {
        Probe::new(self.mesh.view(filter), size, &self.plan.limits)
    }

    /// The navigation mesh of the smallest baked size that holds `size`, or else of the widest.
    ///
    /// A filter that the plan does not have is served too. Only the tiles in which it meets a new
    /// set of parts are baked for it. If that fails, its mesh has no polygons.
    pub fn navmesh(&self, size: Size, filter: Filter) -> Arc<Navmesh> {
        let key = self.key(size, filter);
        if let Some(known) = self.navmeshes.lock().get(&key) {
            return known.clone();
        }
        drop(self.build(vec![key], &()));
        let empty = || Arc::new(self.agents[key.0].navmesh(&self.mesh, key.1, &[]));
        self.navmeshes.lock().entry(key).or_insert_with(empty).clone()
    }

    fn key(&self, size: Size, filter: Filter) -> (usize, u64) {
        let wanted = Agent::new(size, &self.plan.limits);
        let fitting = self.agents.iter().position(|it| it.holds(&wanted));
        (fitting.unwrap_or(self.agents.len() - 1), self.mesh.view(filter).parts)
    }

    fn build(&self, mut keys: Vec<(usize, u64)>, bakery: &dyn Bakery) -> Result<(), Error> {
        keys.sort_unstable();
        keys.dedup();
        let context =
            bake::Context { mesh: &self.mesh, blockers: &self.plan.blockers, agents: &self.agents };
        let navmeshes = bake::navmeshes(context, &keys, &mut self.tiles.lock(), bakery)?;
        let mut known = self.navmeshes.lock();
        for (key, navmesh) in keys.into_iter().zip(navmeshes) {
            known.entry(key).or_insert(Arc::new(navmesh));
        }
        Ok(())
    }
}

impl PartialEq for Terrain {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terrain").field("hash", &self.hash).finish_non_exhaustive()
    }
}

/// The tiles, after a checksum that also covers what they were baked from.
fn encode(hash: u128, tiles: &Tiles) -> Vec<u8> {
    let mut body = Vec::new();
    ciborium::into_writer(tiles, &mut body).expect("tiles have a CBOR form");
    [&(hash ^ xxh3_128(&body)).to_le_bytes(), &body[..]].concat()
}

fn decode(hash: u128, bytes: &[u8]) -> Option<Tiles> {
    let (checksum, body) = bytes.split_first_chunk()?;
    let is_sound = u128::from_le_bytes(*checksum) == hash ^ xxh3_128(body);
    is_sound.then(|| ciborium::from_reader(body).ok())?
}
