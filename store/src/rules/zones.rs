//! A zone's right to write, and how it passes from node to node.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::leases::takes_zones;
use super::placements::{self, Phase, Placement};
use super::{PRESENT, Step, World, listings, row};
use crate::backend::{Durability, Read};
use crate::ownership::PLACEMENT_HOLD_MS;
use crate::transaction::transact;
use crate::{Claim, Fence, Node, Result, Successor, Vacancy, ZoneFence, is_instance};

/// The fields of a zone's table.
pub(crate) const ROW: &str = "row";
const FENCE: &str = "fence";
pub(super) const CHECKPOINT: &str = "checkpoint";
pub(crate) const STATE: &str = "state";
pub(crate) const SNAPSHOT: &str = "snapshot";

/// What lasts from one claim to the next. An instance exists for as long as it has one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ZoneRow {
    pub(crate) epoch: u64,
    /// The kind and name of an instance's holder.
    pub(crate) holder: Option<(String, String)>,
}

pub(super) fn wanted(step: &Step<'_>, zone: &str) -> Read {
    Read::Fields(step.keys.zone(zone), vec![ROW.into(), FENCE.into()])
}

/// A static zone always exists. For an instance, it rests on the answer.
pub(super) async fn exists(step: &mut Step<'_>, zone: &str) -> Result<bool> {
    Ok(!is_instance(zone) || step.tx.get(&step.keys.zone(zone), ROW).await?.is_some())
}

/// Whether the fence holds. It rests on the answer.
pub(super) async fn holds(step: &mut Step<'_>, zone: &ZoneFence) -> Result<bool> {
    Ok(step.tx.get(&step.keys.zone(&zone.zone), FENCE).await? == Some(row(&zone.fence)))
}

pub(super) fn guess_that_it_holds(step: &mut Step<'_>, zone: &ZoneFence) {
    step.tx.guess(&step.keys.zone(&zone.zone), FENCE, Some(row(&zone.fence)));
}

pub(super) fn void_fence(step: &mut Step<'_>, zone: &str) {
    step.tx.delete(&step.keys.zone(zone), FENCE);
}

/// Stores a zone's row, and lists an instance with its holder.
pub(super) fn add(step: &mut Step<'_>, zone: &str, row: &ZoneRow) {
    step.put(&step.keys.zone(zone), ROW, row);
    if let Some((kind, name)) = &row.holder {
        step.tx.put(&step.keys.instances(kind, name), zone, PRESENT);
    }
}

/// Stores a zone that no node has, as an import does.
pub(crate) fn restore(step: &mut Step<'_>, zone: &str, row: &ZoneRow, fields: &[(&str, &[u8])]) {
    add(step, zone, row);
    placements::add_unloaded(step, zone, row.epoch);
    for (field, value) in fields.iter().filter(|(_, it)| !it.is_empty()) {
        step.tx.put(&step.keys.zone(zone), field, value.to_vec());
    }
}

/// Takes the fence, then the characters that earlier owners could write, and then the snapshot. In
/// that order, a claim that is cut off leaves the snapshot for the next.
pub(crate) async fn claim(world: &World, zone: &str, node: &Node) -> Result<Claim> {
    let mut step = world.vital_step(Durability::Counted);
    let mut claim = transact!(step.tx, take_fence(&mut step, zone, node).await?);
    if let Claim::Granted { fence, snapshot, .. } = &mut claim {
        listings::end_all(world, fence).await?;
        if snapshot.is_some() {
            let mut step = world.vital_step(Durability::Counted);
            *snapshot = transact!(step.tx, take_snapshot(&mut step, fence).await?);
        }
    }
    Ok(claim)
}

async fn take_fence(step: &mut Step<'_>, zone: &str, node: &Node) -> Result<Claim> {
    let key = step.keys.zone(zone);
    let own =
        Read::Fields(key.clone(), [ROW, FENCE, STATE, SNAPSHOT, CHECKPOINT].map(Into::into).into());
    let directory = super::leases::wanted(step).into_iter().chain([placements::wanted(step, zone)]);
    step.tx.fetch(directory.chain([own])).await?;
    let (nodes, old) = placements::get(step, zone).await?;
    if !nodes.members.iter().any(|it| it.node == *node) {
        return Ok(Claim::NoLease);
    } else if !exists(step, zone).await? {
        if old.is_some() {
            placements::set(step, zone, old, None);
        }
        return Ok(Claim::Gone);
    }
    let placement = old.unwrap_or_default();
    let is_firm = match placement.phase {
        Phase::Placed { since_ms } => nodes.now_ms < since_ms + PLACEMENT_HOLD_MS,
        _ => true,
    };
    match placement.keeper(&nodes) {
        Some(_) if placement.is_quarantined(&nodes) => return Ok(Claim::Quarantined),
        Some(it) if it.node != *node && is_firm => return Ok(Claim::OwnedBy(it.node.name.clone())),
        Some(_) => {}
        // A login that was routed just before the zone hung must not start it there again.
        None => {
            let other = nodes.choose(is_instance(zone), None).filter(|it| !it.has_hung(zone));
            if let Some(other) =
                other.filter(|_| nodes.find(node.incarnation).is_some_and(|it| it.has_hung(zone)))
            {
                return Ok(Claim::OwnedBy(other.node.name.clone()));
            }
        }
    }

    let mut row: ZoneRow = step.get(&key, ROW).await?.unwrap_or_default();
    row.epoch += 1;
    let fence = Fence { epoch: row.epoch, token: step.tx.random() };
    // The last owner may still be running. Its checkpoint would outdate the state that is read.
    step.tx.get(&key, CHECKPOINT).await?;
    step.tx.get(&key, FENCE).await?;
    let state = step.tx.peek(&key, STATE).await?.unwrap_or_default().into();
    let snapshot = step.tx.peek(&key, SNAPSHOT).await?.map(Vec::from);

    let running =
        Placement { epoch: row.epoch, incarnation: node.incarnation, phase: Phase::Running };
    placements::set(step, zone, old, Some(running));
    step.put(&key, ROW, &row);
    step.put(&key, FENCE, &fence);
    step.tx.delete(&key, CHECKPOINT);
    step.tx.clear(&step.keys.own_commits(zone));
    Ok(Claim::Granted { fence: ZoneFence { zone: zone.into(), fence }, snapshot, state })
}

async fn take_snapshot(step: &mut Step<'_>, zone: &ZoneFence) -> Result<Option<Vec<u8>>> {
    let key = step.keys.zone(&zone.zone);
    step.tx.fetch([wanted(step, &zone.zone), Read::field(&key, SNAPSHOT)]).await?;
    if !holds(step, zone).await? {
        return Ok(None);
    }
    let snapshot = step.tx.peek(&key, SNAPSHOT).await?;
    step.tx.delete(&key, SNAPSHOT);
    Ok(snapshot.map(Vec::from))
}

pub(crate) async fn vacate(
    step: &mut Step<'_>,
    fence: &ZoneFence,
    vacancy: &Vacancy,
) -> Result<()> {
    let zone = &*fence.zone;
    let directory = super::leases::wanted(step).into_iter().chain([placements::wanted(step, zone)]);
    step.tx.fetch(directory.chain([wanted(step, zone)])).await?;
    if !holds(step, fence).await? {
        return Ok(());
    }
    let (nodes, old) = placements::get(step, zone).await?;
    let Placement { epoch, incarnation, .. } = old.unwrap_or_default();
    let another = |load| nodes.choose(is_instance(zone), Some(incarnation)).map(|it| (it, load));
    let successor = match vacancy.successor {
        Successor::Nobody => None,
        Successor::Another(load) => another(load),
        Successor::Chosen(chosen, load) => {
            nodes.find(chosen).filter(|it| takes_zones(it)).map(|it| (it, load)).or(another(load))
        }
        Successor::Same => nodes.find(incarnation).map(|it| (it, 0)),
    };
    match successor {
        Some((it, load)) => placements::place(step, zone, old, (&nodes, &it.node), load),
        None => placements::set(step, zone, old, Some(Placement { epoch, ..Placement::default() })),
    }
    void_fence(step, zone);
    // Without the fence, none of its commits can be sent again.
    step.tx.clear(&step.keys.own_commits(zone));
    step.tx.put(&step.keys.zone(zone), SNAPSHOT, Bytes::copy_from_slice(&vacancy.snapshot));
    Ok(())
}

pub(crate) async fn quarantine(
    step: &mut Step<'_>,
    zone: &str,
    node: &Node,
    length_ms: u64,
) -> Result<()> {
    let (nodes, old) = placements::get(step, zone).await?;
    if let Some(placement) = old.filter(|it| it.incarnation == node.incarnation) {
        let phase = Phase::Quarantined { until_ms: nodes.now_ms + length_ms };
        placements::set(step, zone, old, Some(Placement { phase, ..placement }));
        if length_ms > 0 {
            step.tx.clear(&step.keys.reservations(zone));
        }
    }
    Ok(())
}

/// After a loss, a zone may hold what no longer happened. So it loses its fence and its snapshot,
/// claims again and reloads.
pub(crate) async fn restart(step: &mut Step<'_>, zone: &str) -> Result<()> {
    let (nodes, old) = placements::get(step, zone).await?;
    if let Some(placement) = old.filter(|it| it.phase == Phase::Running) {
        let phase = Phase::Placed { since_ms: nodes.now_ms };
        placements::set(step, zone, old, Some(Placement { phase, ..placement }));
    }
    void_fence(step, zone);
    step.tx.delete(&step.keys.zone(zone), SNAPSHOT);
    Ok(())
}
