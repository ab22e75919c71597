//! Which nodes are alive, and in which order they get zones.
//!
//! No rule rests on another node's lease. A node that is wrongly taken for dead only loses a zone,
//! since fences keep it from writing.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Step, World, parse};
use crate::backend::local::parse_number;
use crate::backend::{Condition, Durability, Key, Read, Write};
use crate::directory::{PROBE_LIFETIME_MS, UNREACHABLE_AFTER_MS};
use crate::transaction::transact;
use crate::{Lease, Member, Node, Probe, Reachability, Renewal, Result, Standing};

/// By node name.
const LEASES: &str = "live:leases";

/// One field: when any node last renewed its lease.
const HEARD: &str = "live:heard";
const HEARD_AT: &str = "at_ms";

/// By incarnation: the latest probe, the load that has been placed since the last renewal, and the
/// number of instances.
const PROBES: &str = "live:probes";
const PLACED_LOAD: &str = "live:placed";
const HOSTED: &str = "hosted";

/// How long a lapsed lease is kept.
const FORGET_AFTER_MS: u64 = 3_600_000;

/// How long a node that has only lost its connection gets to make another.
const RECONNECTION_GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Serialize, Deserialize)]
struct LeaseRow {
    incarnation: u64,
    address: String,
    deadline_ms: u64,
    load: u64,
    max_instances: u64,
    standing: Standing,
    /// By how much an outage of the store extends it. It does so once.
    grace_ms: u64,
    hung_zones: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    present_on: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct ProbeRow {
    at_ms: u64,
    /// When the node's run of failures began, and the latest reason.
    failing: Option<(u64, String)>,
}

/// The live nodes at one moment.
pub(crate) struct Nodes {
    /// In the order in which they get zones.
    pub(crate) members: Vec<Member>,
    max_instances: BTreeMap<u64, u64>,
    pub(super) now_ms: u64,
}

impl LeaseRow {
    /// Nodes renew three times a lease, so a long silence of them all is the store's own outage.
    fn is_cut_short(&self, heard_ms: u64, now_ms: u64, longest_silence_ms: u64) -> bool {
        self.grace_ms > 0
            && heard_ms < self.deadline_ms
            && now_ms.saturating_sub(heard_ms) > longest_silence_ms
    }
}

impl ProbeRow {
    fn is_fresh(&self, now_ms: u64) -> bool {
        now_ms < self.at_ms + PROBE_LIFETIME_MS
    }

    fn reachability(&self) -> Reachability {
        match &self.failing {
            Some((since_ms, reason)) if since_ms + UNREACHABLE_AFTER_MS <= self.at_ms => {
                Reachability::Unreachable(reason.clone())
            }
            _ => Reachability::Reachable,
        }
    }
}

impl Nodes {
    pub(super) fn find(&self, incarnation: u64) -> Option<&Member> {
        self.members.iter().find(|it| it.node.incarnation == incarnation)
    }

    /// The best node for a zone. It has no room only if none of its standing has.
    pub(super) fn choose(&self, needs_room: bool, except: Option<u64>) -> Option<&Member> {
        let takers = self.members.iter();
        let takers = takers.filter(|it| takes_zones(it) && Some(it.node.incarnation) != except);
        takers.min_by_key(|it| (it.standing, needs_room && !it.has_room))
    }

    /// Rests on the node's having room for another instance.
    pub(super) fn require_room(&self, step: &mut Step<'_>, node: &Node) {
        let (hosted, most) = (step.keys.world(HOSTED), self.max_instances[&node.incarnation]);
        let condition = Condition::Below(hosted.clone(), node.incarnation.to_string(), most);
        step.tx.require(&hosted, condition);
    }
}

pub(super) fn takes_zones(member: &Member) -> bool {
    member.standing != Standing::Stopping && !member.reachability.is_unreachable()
}

/// What [`nodes`] reads.
pub(super) fn wanted(step: &Step<'_>) -> [Read; 5] {
    [LEASES, HEARD, PROBES, PLACED_LOAD, HOSTED].map(|it| Read::Page(step.keys.world(it), 0))
}

pub(crate) async fn nodes(step: &mut Step<'_>) -> Result<Nodes> {
    step.tx.fetch(wanted(step)).await?;
    let (leases, heard_ms, now_ms) = all_leases(step).await?;
    // A lease that an outage cut short is extended at the next renewal, and counts until then.
    let is_any_held = leases.iter().any(|(_, it)| now_ms < it.deadline_ms);
    let is_live = |it: &LeaseRow| {
        now_ms < it.deadline_ms || is_any_held && it.is_cut_short(heard_ms, now_ms, it.grace_ms / 2)
    };

    let mut nodes = Nodes { members: Vec::new(), max_instances: BTreeMap::new(), now_ms };
    for (name, lease) in leases.into_iter().filter(|(_, it)| is_live(it)) {
        let LeaseRow { incarnation, address, load, max_instances, standing, hung_zones, .. } =
            lease;
        let probe = fresh_probe(step, incarnation, now_ms).await?;
        nodes.max_instances.insert(incarnation, max_instances);
        nodes.members.push(Member {
            node: Node { name, incarnation, address },
            load: load + count(step, PLACED_LOAD, incarnation).await?,
            standing,
            has_room: count(step, HOSTED, incarnation).await? < max_instances,
            reachability: probe.map_or(Reachability::Unknown, |it| it.reachability()),
            hung_zones,
        });
    }
    nodes.members.sort_by_key(|it| {
        let is_unknown = it.reachability == Reachability::Unknown;
        (
            it.reachability.is_unreachable(),
            it.standing,
            !it.hung_zones.is_empty(),
            is_unknown,
            it.load,
        )
    });
    Ok(nodes)
}

pub(crate) async fn renew(step: &mut Step<'_>, lease: &Lease) -> Result<Renewal> {
    let (key, Node { name, incarnation, address }) = (step.keys.world(LEASES), &lease.node);
    step.tx.fetch([LEASES, HEARD].map(|it| Read::Page(step.keys.world(it), 0))).await?;
    let (leases, heard_ms, now_ms) = all_leases(step).await?;
    let held = step.get::<LeaseRow>(&key, name).await?;
    if let Some(held) = held.filter(|it| it.incarnation != *incarnation) {
        let deadline_ms = held.deadline_ms;
        if now_ms < deadline_ms && lease.replaces_deadline_ms != Some(deadline_ms) {
            let LeaseRow { incarnation, address, .. } = held;
            let holder = Node { name: name.clone(), incarnation, address };
            return Ok(Renewal::NameTaken { holder, deadline_ms });
        }
        forget(step, held.incarnation);
    }

    for (other, row) in leases.into_iter().filter(|(other, _)| other != name) {
        // To a newcomer, a short silence more likely means that the node which it replaces has died.
        let longest_silence_ms = if lease.is_first { row.grace_ms } else { row.grace_ms / 2 };
        if row.deadline_ms + FORGET_AFTER_MS < now_ms {
            step.tx.get(&key, &other).await?;
            step.tx.delete(&key, &other);
            forget(step, row.incarnation);
        } else if row.is_cut_short(heard_ms, now_ms, longest_silence_ms) {
            step.tx.get(&key, &other).await?;
            let deadline_ms = now_ms + row.grace_ms;
            step.put(&key, &other, &LeaseRow { deadline_ms, grace_ms: 0, ..row });
        }
    }

    let row = LeaseRow {
        incarnation: *incarnation,
        address: address.clone(),
        deadline_ms: now_ms + lease.length_ms,
        load: lease.load,
        max_instances: lease.max_instances,
        standing: lease.standing,
        grace_ms: lease.length_ms,
        hung_zones: lease.hung_zones.clone(),
        present_on: lease.present_on.clone(),
    };
    step.put(&key, name, &row);
    step.put(&step.keys.world(HEARD), HEARD_AT, &now_ms);
    step.tx.delete(&step.keys.world(PLACED_LOAD), &incarnation.to_string());
    Ok(Renewal::Held { now_ms })
}

/// Ends a lease whose node has lost its presence, and neither comes back nor renews within a grace
/// period. Says whether it did.
pub(crate) async fn end_if_dead(world: &World, node: &Node) -> Result<bool> {
    let held = held_by(&mut world.step(Durability::Advisory), node).await?;
    let Some((LeaseRow { present_on: Some(server), deadline_ms, .. }, _)) = held else {
        return Ok(false);
    };
    let is_absent = || world.coordinator.backend().is_absent(node.incarnation, &server);
    if !is_absent().await? {
        return Ok(false);
    }
    tokio::time::sleep(RECONNECTION_GRACE).await;
    if !is_absent().await? {
        return Ok(false);
    }
    let mut step = world.vital_step(Durability::Advisory);
    Ok(transact!(step.tx, end_unless_renewed(&mut step, node, deadline_ms).await?))
}

async fn end_unless_renewed(step: &mut Step<'_>, node: &Node, deadline_ms: u64) -> Result<bool> {
    let held = held_by(step, node).await?.filter(|(it, _)| it.deadline_ms == deadline_ms);
    let Some((row, now_ms)) = held else { return Ok(false) };
    let ended = LeaseRow { deadline_ms: now_ms, grace_ms: 0, ..row };
    step.put(&step.keys.world(LEASES), &node.name, &ended);
    Ok(true)
}

/// The lease of `node` and the time, unless it has lapsed. It rests on the lease.
async fn held_by(step: &mut Step<'_>, node: &Node) -> Result<Option<(LeaseRow, u64)>> {
    let key = step.keys.world(LEASES);
    let row = step.get::<LeaseRow>(&key, &node.name).await?;
    let now_ms = step.tx.now_ms(&key).await?;
    let row = row.filter(|it| it.incarnation == node.incarnation && now_ms < it.deadline_ms);
    Ok(row.map(|it| (it, now_ms)))
}

/// One success ends a node's run of failures, whichever gateways they came from.
pub(crate) async fn note_probes(step: &mut Step<'_>, probes: &[Probe]) -> Result<()> {
    let (nodes, key) = (nodes(step).await?, step.keys.world(PROBES));
    let now_ms = nodes.now_ms;
    for Probe { incarnation, failure } in probes {
        if nodes.find(*incarnation).is_none() {
            continue;
        }
        let since_ms = match fresh_probe(step, *incarnation, now_ms).await? {
            // A node that no gateway has reached gets no benefit of the doubt.
            None => now_ms.saturating_sub(UNREACHABLE_AFTER_MS),
            Some(last) => last.failing.map_or(now_ms, |(since_ms, _)| since_ms),
        };
        // A success needs no earlier probe, so gateways that all succeed never retry.
        if failure.is_some() {
            step.tx.get(&key, &incarnation.to_string()).await?;
        }
        let failing = failure.clone().map(|reason| (since_ms, reason));
        step.put(&key, &incarnation.to_string(), &ProbeRow { at_ms: now_ms, failing });
    }
    Ok(())
}

/// The load counts at once, so that many zones which are placed between two renewals still spread.
pub(super) fn add_load(step: &mut Step<'_>, incarnation: u64, load: u64) {
    add(step, PLACED_LOAD, incarnation, load as i64);
}

pub(super) fn add_instances(step: &mut Step<'_>, incarnation: u64, count: i64) {
    add(step, HOSTED, incarnation, count);
}

fn add(step: &mut Step<'_>, table: &str, incarnation: u64, amount: i64) {
    let key = step.keys.world(table);
    step.tx.write(&key, Write::Add(key.clone(), incarnation.to_string(), amount));
}

async fn count(step: &mut Step<'_>, table: &str, incarnation: u64) -> Result<u64> {
    let field = step.tx.peek(&step.keys.world(table), &incarnation.to_string()).await?;
    Ok(field.map_or(0, |it| parse_number(&it)))
}

fn forget(step: &mut Step<'_>, incarnation: u64) {
    for table in [PROBES, PLACED_LOAD] {
        step.tx.delete(&step.keys.world(table), &incarnation.to_string());
    }
}

async fn fresh_probe(
    step: &mut Step<'_>,
    incarnation: u64,
    now_ms: u64,
) -> Result<Option<ProbeRow>> {
    let probe = step.peek::<ProbeRow>(&step.keys.world(PROBES), &incarnation.to_string()).await?;
    Ok(probe.filter(|it| it.is_fresh(now_ms)))
}

/// The leases by name, when one was last renewed, and the time.
async fn all_leases(step: &mut Step<'_>) -> Result<(Vec<(String, LeaseRow)>, u64, u64)> {
    let key = step.keys.world(LEASES);
    let leases = rows(step, &key).await?;
    let now_ms = step.tx.now_ms(&key).await?;
    let heard_ms = step.peek(&step.keys.world(HEARD), HEARD_AT).await?;
    Ok((leases, heard_ms.unwrap_or(now_ms), now_ms))
}

/// Reads a whole table of rows, and does not rest on it.
pub(super) async fn rows<T: DeserializeOwned>(
    step: &mut Step<'_>,
    key: &Key,
) -> Result<Vec<(String, T)>> {
    let fields = step.tx.scan(key).await?;
    fields.into_iter().map(|(field, row)| Ok((field, parse(key, &row)?))).collect()
}
