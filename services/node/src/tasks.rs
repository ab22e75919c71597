//! What a node does unasked: it starts zones that nobody has come to, and evens out the load.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use tokio::time::sleep;
use zoned_store::{Member, Reachability, Standing, Strays, is_instance};

use crate::drain::hand_over;
use crate::hosting::Hosting;
use crate::orphans::Orphans;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A smaller difference in load is not worth anyone's pause.
const MIN_IMBALANCE: u64 = 4;

/// Starts the zones that the directory gives this node. So one that lost its node while it was
/// empty still reaches its timeout, and is released or unloaded.
pub(crate) async fn adopt_strays(hosting: &Hosting) -> Infallible {
    let mut next = 0;
    let mut orphans = Orphans::default();
    loop {
        sleep(POLL_INTERVAL).await;
        let Ok(Strays { zones, cursor }) =
            hosting.host.store.strays(&hosting.host.node, next).await
        else {
            continue;
        };
        next = cursor;
        for zone in zones {
            if hosting.knows(&zone) {
                drop(hosting.supervisor.open(&zone));
            } else if is_instance(&zone) {
                drop(orphans.meet(hosting, zone).await);
            }
        }
        orphans.release_due(hosting).await;
        if next == 0 {
            orphans.end_walk();
        }
    }
}

/// After a node has joined, hands over one zone in each `interval` until the load is even.
/// A drained node hands over all that it has had to take while no other ran.
pub(crate) async fn rebalance(hosting: &Hosting, interval: Option<Duration>) -> Infallible {
    let mut known = BTreeSet::from([hosting.host.node.incarnation]);
    let mut is_uneven = false;
    // Each zone is offered once to the same nodes. One that they have no map for comes back.
    let mut offered = BTreeSet::new();
    loop {
        sleep(interval.unwrap_or(POLL_INTERVAL)).await;
        let Ok(nodes) = hosting.host.store.directory(Some("")).await.map(|it| it.nodes) else {
            continue;
        };
        let Some(own) = nodes.iter().find(|it| it.node == hosting.host.node) else { continue };
        let open = nodes.iter().filter(|it| is_fit_for_zones(it));
        let now_open: BTreeSet<_> = open.clone().map(|it| it.node.incarnation).collect();
        is_uneven |= !now_open.is_subset(&known);
        if now_open != known {
            offered.clear();
        }
        known = now_open;

        let Some(lightest) = open.into_iter().find(|it| it.node != hosting.host.node) else {
            continue;
        };
        if own.standing == Standing::Drained {
            let mut zones = hosting.supervisor.zones();
            zones.retain(|zone| !offered.contains(zone.name()));
            offered.extend(hand_over(zones).await);
        } else if is_uneven && interval.is_some() {
            is_uneven = shed_to(hosting, lightest).await;
        }
    }
}

/// Says whether there was a zone to move.
async fn shed_to(hosting: &Hosting, other: &Member) -> bool {
    let mut zones = hosting.supervisor.zones();
    zones.retain(|zone| other.has_room || !is_instance(zone.name()));
    let weights = zones.iter().map(|zone| 1 + u64::from(zone.player_count()));
    let Some(index) = choose(weights, hosting.host.load.count(), other.load) else { return false };
    zones[index].hand_over().await;
    true
}

/// Whether zones may be handed to `node` unasked. A new one has to be reached by a gateway first.
fn is_fit_for_zones(node: &Member) -> bool {
    node.standing == Standing::Open
        && node.reachability == Reachability::Reachable
        && node.hung_zones.is_empty()
}

/// The heaviest zone whose move does not tip the balance the other way.
fn choose(weights: impl Iterator<Item = u64>, own_load: u64, other_load: u64) -> Option<usize> {
    let excess =
        own_load.checked_sub(other_load).filter(|it| *it >= MIN_IMBALANCE.max(own_load / 5))?;
    let fitting = weights.enumerate().filter(|(_, weight)| 2 * weight <= excess);
    fitting.max_by_key(|(_, weight)| *weight).map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn a_zone_moves_only_if_that_narrows_a_wide_gap() {
        assert_eq!(choose([201].into_iter(), 201, 0), None);
        assert_eq!(choose([2, 50, 5, 4].into_iter(), 61, 0), Some(2));
        assert_eq!(choose([1, 1, 1].into_iter(), 3, 0), None);
        assert_eq!(choose([5; 20].into_iter(), 100, 85), None);
        assert_eq!(choose([5; 20].into_iter(), 100, 200), None);
    }
}
