//! Making, finding and releasing instances.

use super::keys::Owner;
use super::reservations::{self, Place};
use super::zones::{self, ZoneRow};
use super::{Step, leases, listings, placements, values};
use crate::backend::Read;
use crate::{EntryRefusal, Fence, InstanceRequest, Released, Result, ZoneFence, is_instance};

/// The kind of holder that has the overflow copies of the zone of its name.
pub(super) const COPIES: &str = "copies";

/// A zone and its first player.
const NEW_ZONE_LOAD: u64 = 2;

pub(super) fn prefix_of(zone: &str) -> &str {
    zone.split_once(':').map_or(zone, |(prefix, _)| prefix)
}

pub(crate) async fn provide(step: &mut Step<'_>, request: &InstanceRequest) -> Result<Place> {
    match find(step, request).await? {
        Some(zone) => Ok(Ok(zone)),
        None => make_for(step, request).await,
    }
}

/// The instance that `request` asks for, if there is one.
pub(super) async fn find(step: &mut Step<'_>, request: &InstanceRequest) -> Result<Option<String>> {
    let (kind, name) = request.holder.stored_as();
    for (zone, _) in step.tx.scan(&step.keys.instances(kind, name)).await? {
        // After an accepted loss, a holder may list an instance that its partition no longer has.
        if prefix_of(&zone) == request.prefix && zones::exists(step, &zone).await? {
            return Ok(Some(zone));
        }
    }
    Ok(None)
}

/// Makes the instance that `request` asks for, after [`find`] has found none.
pub(super) async fn make_for(step: &mut Step<'_>, request: &InstanceRequest) -> Result<Place> {
    let holder = request.holder.stored_as();
    let index = step.keys.instances(holder.0, holder.1);
    let held = step.tx.get_all(&index).await?.into_iter().map(|(zone, _)| zone);
    let (missing, others): (Vec<_>, Vec<_>) = held.partition(|it| prefix_of(it) == request.prefix);
    if others.len() >= request.max_held as usize {
        return Ok(Err(EntryRefusal::HolderFull));
    }
    let made = make(step, &request.prefix, holder).await?;
    if made.is_ok() {
        missing.iter().for_each(|zone| step.tx.delete(&index, zone));
    }
    Ok(made)
}

/// Makes an instance, and places it.
pub(super) async fn make(step: &mut Step<'_>, prefix: &str, holder: (&str, &str)) -> Result<Place> {
    let nodes = leases::nodes(step).await?;
    let Some(member) = nodes.choose(true, None).filter(|it| it.has_room) else {
        return Ok(Err(EntryRefusal::ClusterFull));
    };
    let zone = format!("{prefix}:{}", step.tx.random());
    zones::add(
        step,
        &zone,
        &ZoneRow { epoch: 0, holder: Some((holder.0.into(), holder.1.into())) },
    );
    nodes.require_room(step, &member.node);
    placements::place(step, &zone, None, (&nodes, &member.node), NEW_ZONE_LOAD);
    Ok(Ok(zone))
}

pub(crate) async fn release(
    step: &mut Step<'_>,
    zone: &str,
    fence: Option<Fence>,
) -> Result<Released> {
    let keys = step.keys;
    let tables = [keys.reservations(zone), keys.listings(zone)];
    let pages = tables.iter().cloned().chain(keys.groups_of(Owner::Zone(zone)));
    step.tx.fetch(pages.map(|it| Read::Page(it, 0)).chain([zones::wanted(step, zone)])).await?;
    let row = step.get::<ZoneRow>(&keys.zone(zone), zones::ROW).await?;
    let Some(row) = row.filter(|_| is_instance(zone)) else { return Ok(Released::Missing) };
    if let Some(fence) = fence
        && !zones::holds(step, &ZoneFence { zone: zone.into(), fence }).await?
    {
        return Ok(Released::Missing);
    }
    for table in &tables {
        step.tx.get_all(table).await?;
    }
    if let (players @ 1.., _) = reservations::count(step, zone).await? {
        return Ok(Released::Occupied(players));
    }

    let listings = listings::all(step, zone).await?;
    listings::end(step, zone, &listings).await?;
    let (_, placement) = placements::get(step, zone).await?;
    placements::set(step, zone, placement, None);
    if let Some((kind, name)) = &row.holder {
        step.tx.delete(&keys.instances(kind, name), zone);
    }
    values::delete_groups(step, Owner::Zone(zone)).await?;
    for table in
        tables.into_iter().chain([keys.zone(zone), keys.states(zone), keys.own_commits(zone)])
    {
        step.tx.clear(&table);
    }
    Ok(Released::Done)
}
