//! The directory: which node has which zone.
//!
//! A zone's right to write lies in its own partition, so that playing does not need the directory.
//! The two change in one transaction.

use serde::{Deserialize, Serialize};

use super::leases::{self, Nodes, takes_zones};
use super::{Step, World, parse, zones};
use crate::backend::{Durability, Key, Operation, Read};
use crate::ownership::STRAY_AFTER_MS;
use crate::transaction::transact;
use crate::{Directory, Member, Node, Ownership, Result, Route, Standing, Strays, is_instance};

/// Where a zone is.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Placement {
    /// Of its latest claim.
    pub(super) epoch: u64,
    /// Of its node, unless it is unloaded.
    pub(super) incarnation: u64,
    pub(super) phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    #[default]
    Unloaded,
    Placed {
        since_ms: u64,
    },
    Running,
    Quarantined {
        until_ms: u64,
    },
}

impl Placement {
    /// The live node that has the zone.
    pub(super) fn keeper<'a>(&self, nodes: &'a Nodes) -> Option<&'a Member> {
        nodes.find(self.incarnation).filter(|member| match self.phase {
            Phase::Unloaded => false,
            Phase::Placed { .. } => takes_zones(member),
            Phase::Running => true,
            Phase::Quarantined { until_ms } => nodes.now_ms < until_ms,
        })
    }

    pub(super) fn is_quarantined(&self, nodes: &Nodes) -> bool {
        matches!(self.phase, Phase::Quarantined { .. }) && self.keeper(nodes).is_some()
    }
}

fn key(step: &Step<'_>) -> Key {
    step.keys.world("placements")
}

pub(super) fn wanted(step: &Step<'_>, zone: &str) -> Read {
    Read::field(&key(step), zone)
}

/// Reads the live nodes, and a zone's placement, on which it rests.
pub(super) async fn get(step: &mut Step<'_>, zone: &str) -> Result<(Nodes, Option<Placement>)> {
    step.tx.fetch(leases::wanted(step).into_iter().chain([wanted(step, zone)])).await?;
    Ok((leases::nodes(step).await?, step.get(&key(step), zone).await?))
}

/// Whether a zone is kept from running. It does not rest on that.
pub(super) async fn is_quarantined(step: &mut Step<'_>, zone: &str) -> Result<bool> {
    match step.peek::<Placement>(&key(step), zone).await? {
        Some(it @ Placement { phase: Phase::Quarantined { .. }, .. }) => {
            Ok(it.is_quarantined(&leases::nodes(step).await?))
        }
        _ => Ok(false),
    }
}

/// Replaces a zone's placement, or deletes it. A zone that stops running loses its fence.
pub(super) fn set(step: &mut Step<'_>, zone: &str, old: Option<Placement>, new: Option<Placement>) {
    match &new {
        Some(new) => step.put(&key(step), zone, new),
        None => step.tx.delete(&key(step), zone),
    }
    let is_running = |it: Option<Placement>| it.is_some_and(|it| it.phase == Phase::Running);
    if is_running(old) && !is_running(new) {
        zones::void_fence(step, zone);
    }
    for (placement, count) in [(new, 1), (old, -1)] {
        if let Some(it) = placement.filter(|it| is_instance(zone) && it.phase != Phase::Unloaded) {
            leases::add_instances(step, it.incarnation, count);
        }
    }
}

/// Gives a zone to `node`, which has yet to claim it.
pub(super) fn place(
    step: &mut Step<'_>,
    zone: &str,
    old: Option<Placement>,
    (nodes, node): (&Nodes, &Node),
    load: u64,
) {
    let new = Placement {
        epoch: old.unwrap_or_default().epoch,
        incarnation: node.incarnation,
        phase: Phase::Placed { since_ms: nodes.now_ms },
    };
    set(step, zone, old, Some(new));
    leases::add_load(step, node.incarnation, load);
}

/// Enters a zone that no node has, as an import does.
pub(super) fn add_unloaded(step: &mut Step<'_>, zone: &str, epoch: u64) {
    step.put(&key(step), zone, &Placement { epoch, ..Placement::default() });
}

/// The names of all zones that have a placement.
pub(crate) async fn all(world: &World) -> Result<Vec<String>> {
    let mut step = world.step(Durability::Advisory);
    Ok(step.tx.scan(&key(&step)).await?.into_iter().map(|(zone, _)| zone).collect())
}

pub(crate) async fn directory(step: &mut Step<'_>, only: Option<&str>) -> Result<Directory> {
    let key = key(step);
    let read = only.map_or_else(|| Read::Page(key.clone(), 0), |zone| wanted(step, zone));
    step.tx.fetch(leases::wanted(step).into_iter().chain([read])).await?;
    let nodes = leases::nodes(step).await?;
    let placements: Vec<(String, Placement)> = match only {
        Some(zone) => Vec::from_iter(step.peek(&key, zone).await?.map(|it| (zone.into(), it))),
        None => leases::rows(step, &key).await?,
    };
    let zones = placements.into_iter().filter_map(|(zone, it)| {
        let node = it.keeper(&nodes)?.node.clone();
        Some(Ownership { zone, node, epoch: it.epoch, is_quarantined: it.is_quarantined(&nodes) })
    });
    Ok(Directory { zones: zones.collect(), nodes: nodes.members })
}

pub(crate) async fn route(step: &mut Step<'_>, zone: &str) -> Result<Route> {
    let (nodes, old) = get(step, zone).await?;
    if old.is_none() && !zones::exists(step, zone).await? {
        return Ok(Route::Gone);
    }
    let placement = old.unwrap_or_default();
    let first = match (placement.keeper(&nodes), placement.phase) {
        (Some(_), Phase::Quarantined { .. }) => return Ok(Route::Quarantined),
        (Some(keeper), Phase::Running) => return Ok(Route::Nodes(vec![keeper.node.clone()])),
        (Some(keeper), _) => Some(keeper),
        (None, _) => {
            let chosen = nodes.choose(is_instance(zone), None);
            if let Some(Member { node, .. }) = chosen {
                let players = step.tx.size(&step.keys.reservations(zone)).await?;
                place(step, zone, old, (&nodes, node), 1 + players);
            }
            chosen
        }
    };
    // Unreachable nodes are listed only when there is no other, so that the caller learns why.
    let others = nodes.members.iter().filter(|it| match first {
        // A caller whose earlier attempts have failed must not fall back on where the zone has hung.
        Some(first) => takes_zones(it) && *it != first && !it.has_hung(zone),
        None => it.standing != Standing::Stopping,
    });
    Ok(Route::Nodes(first.into_iter().chain(others).map(|it| it.node.clone()).collect()))
}

pub(crate) async fn strays(world: &World, node: &Node, cursor: u64) -> Result<Strays> {
    let mut step = world.vital_step(Durability::Advisory);
    let key = key(&step);
    // The nodes are read last, so that one which has just been given a zone is among them.
    let reading =
        Operation { reads: vec![Read::Page(key.clone(), cursor)], ..Operation::default() };
    let page = world.coordinator.backend().execute(key.partition, &reading).await?.found.remove(0);
    let nodes = leases::nodes(&mut step).await?;

    let mut strays = Strays { zones: Vec::new(), cursor: page.cursor };
    for (zone, row) in page.fields {
        let placement: Placement = parse(&key, &row)?;
        let is_due = match placement.phase {
            Phase::Running => true,
            Phase::Placed { since_ms } => since_ms + STRAY_AFTER_MS <= nodes.now_ms,
            Phase::Unloaded | Phase::Quarantined { .. } => false,
        };
        match placement.keeper(&nodes) {
            Some(keeper) if is_due && keeper.node == *node => strays.zones.push(zone),
            Some(_) => {}
            None if placement.phase == Phase::Unloaded && !is_instance(&zone) => {}
            None if nodes.choose(false, None).is_none() => {}
            // A zone whose partition is away is met again in the next walk.
            None => drop(place_anew(world, &zone).await),
        }
    }
    Ok(strays)
}

async fn place_anew(world: &World, zone: &str) -> Result<Route> {
    let mut step = world.vital_step(Durability::Advisory);
    Ok(transact!(step.tx, route(&mut step, zone).await?))
}
