//! Which replicas of one primary must have a write before it is acknowledged.
//!
//! They are the members: every replica that could be promoted. "Those that are connected" would be
//! wrong, because a replica disconnects in the moment of its promotion, while the old primary goes
//! on taking writes. Such a replica stays a member, so those writes are never acknowledged.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::report::Online;
use super::sentinels::{Listed, View};

/// Without Sentinels nobody can say that a replica is down, so it leaves after this long away.
/// Sentinels that zoned was not told of demote an old primary sooner.
pub(super) const ABSENCE_LIMIT: Duration = Duration::from_secs(20);

pub(super) struct ReplicaSet {
    members: BTreeMap<String, Member>,
    /// Replicas that left because they are down, and that the Sentinels still list.
    down: BTreeSet<String>,
    online: BTreeSet<String>,
    /// The number of replicas that the operator has asked for.
    expected: usize,
    /// How many of those are known to be gone.
    known_gone: usize,
}

struct Member {
    /// Whether it has been known to be up since this primary was first reached.
    has_been_up: bool,
    last_online: Instant,
}

/// Why a write cannot be acknowledged now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Shortfall {
    #[error("its replica at {0} is not keeping up")]
    Behind(String),
    #[error(
        "its replica at {0} is not following it; if that lasts, check the replica's masterauth and \
         log, or stop it"
    )]
    Offline(String),
    #[error("it has fewer than {0} replicas (--wait-for-replicas)")]
    TooFew(usize),
}

impl ReplicaSet {
    /// A primary that `was_promoted` has used up one of the `expected` replicas.
    pub(super) fn new(expected: usize, was_promoted: bool) -> Self {
        Self {
            members: BTreeMap::new(),
            down: BTreeSet::new(),
            online: BTreeSet::new(),
            expected,
            known_gone: was_promoted.into(),
        }
    }

    /// How many replicas a write waits for.
    pub(super) fn required(&self) -> usize {
        self.members.len().max(self.expected.saturating_sub(self.known_gone))
    }

    /// Takes note of which replicas are connected to the primary.
    pub(super) fn observe(&mut self, online: &[Online], now: Instant) {
        self.online = online.iter().map(|it| it.address.clone()).collect();
        for address in self.online.difference(&self.down) {
            self.members.insert(address.clone(), Member { has_been_up: true, last_online: now });
        }
        if self.members.len() >= self.expected {
            self.known_gone = 0;
        }
    }

    /// For a primary that has no Sentinels.
    pub(super) fn drop_absent(&mut self, now: Instant) {
        self.members.retain(|_, it| now.duration_since(it.last_online) < ABSENCE_LIMIT);
    }

    /// Leaves one entry in `view` for a server that it lists under several addresses. The entry has
    /// the address that the primary knows, and is up if the server is up under any.
    pub(super) fn merge_aliases(&self, view: &mut View) {
        let listed = std::mem::take(&mut view.replicas);
        for replica in &listed {
            let is_alias = |it: &&Listed| {
                it.address == replica.address
                    || (!it.run_id.is_empty() && it.run_id == replica.run_id)
            };
            let aliases = || listed.iter().filter(is_alias);
            let known =
                aliases().min_by_key(|it| (!self.online.contains(&it.address), &it.address));
            let best = aliases().min_by_key(|it| (it.is_down, it.is_disconnected));
            if let Some(best) =
                best.filter(|_| known.is_some_and(|it| it.address == replica.address))
            {
                view.replicas.push(Listed { address: replica.address.clone(), ..best.clone() });
            }
        }
    }

    /// Every replica that a Sentinel or the cluster lists joins, unless it has been voted out and is still down.
    pub(super) fn admit(&mut self, views: &[View], now: Instant) {
        let listed = || views.iter().flat_map(|it| &it.replicas);
        self.down.retain(|address| listed().any(|it| it.address == *address));
        for replica in listed() {
            let is_up = !self.is_out(replica, false);
            if is_up {
                self.down.remove(&replica.address);
            } else if self.down.contains(&replica.address) {
                continue;
            }
            let member = Member { has_been_up: false, last_online: now };
            self.members.entry(replica.address.clone()).or_insert(member).has_been_up |= is_up;
        }
        self.known_gone = self.down.len();
    }

    /// The members that none of these Sentinels would promote.
    pub(super) fn suspects(&self, views: &[View]) -> Vec<String> {
        let is_suspect = |address: &String, member: &Member| {
            views.iter().all(|view| {
                let is_out = match view.replicas.iter().find(|it| it.address == *address) {
                    Some(replica) => self.is_out(replica, member.has_been_up),
                    None => !self.online.contains(address),
                };
                view.is_settled && is_out
            })
        };
        let suspects = self.members.iter().filter(|(address, it)| is_suspect(address, it));
        suspects.map(|(address, _)| address.clone()).collect()
    }

    /// Takes the suspects out. The `majority` must all name this primary.
    pub(super) fn vote(&mut self, majority: &[View]) {
        for address in self.suspects(majority) {
            self.members.remove(&address);
            if majority.iter().flat_map(|it| &it.replicas).any(|it| it.address == address) {
                self.down.insert(address);
            }
        }
        self.known_gone = self.down.len();
    }

    /// A promotion closes the Sentinels' connections to a replica for a moment. So a lost
    /// connection counts only against one that was never up, such as a primary that has died.
    fn is_out(&self, replica: &Listed, has_been_up: bool) -> bool {
        replica.is_down
            || (replica.is_disconnected && !has_been_up)
            || (replica.is_never_promoted && !self.online.contains(&replica.address))
    }

    /// Whether enough replicas are connected for a write to be confirmed.
    pub(super) fn check_online(&self) -> Result<(), Shortfall> {
        self.check(|address| self.online.contains(address))
    }

    /// Whether every member has a write. `WAIT` says only that `reached` replicas have it, and
    /// those are the ones with the highest offsets.
    pub(super) fn check_reached(&self, online: &[Online], reached: usize) -> Result<(), Shortfall> {
        let mut offsets = Vec::from_iter(online.iter().map(|it| it.offset));
        offsets.sort_unstable();
        let enough = offsets.len().checked_sub(reached).and_then(|index| offsets.get(index));
        self.check(|address| {
            let replica = online.iter().find(|it| it.address == *address);
            replica.zip(enough).is_some_and(|(replica, enough)| replica.offset >= *enough)
        })
    }

    fn check(&self, is_ready: impl Fn(&String) -> bool) -> Result<(), Shortfall> {
        match self.members.keys().find(|address| !is_ready(address)) {
            Some(address) if self.online.contains(address) => {
                Err(Shortfall::Behind(address.clone()))
            }
            Some(address) => Err(Shortfall::Offline(address.clone())),
            None if self.members.len() < self.required() => Err(Shortfall::TooFew(self.required())),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn online(replicas: &[(&str, u64)]) -> Vec<Online> {
        replicas
            .iter()
            .map(|&(address, offset)| Online { address: address.into(), offset })
            .collect()
    }

    /// A replica's name may be followed by `!` for down, or `?` for disconnected.
    fn view(replicas: &[&str]) -> View {
        let listed = |it: &&str| Listed {
            address: it.trim_end_matches(['!', '?']).into(),
            is_down: it.ends_with('!'),
            is_disconnected: it.ends_with(['!', '?']),
            ..Listed::default()
        };
        View {
            is_settled: true,
            replicas: replicas.iter().map(listed).collect(),
            ..View::default()
        }
    }

    fn hear(set: &mut ReplicaSet, views: &[View]) {
        set.admit(views, Instant::now());
        set.vote(views);
    }

    fn with_a_and_b(expected: usize) -> ReplicaSet {
        let mut set = ReplicaSet::new(expected, false);
        set.observe(&online(&[("a", 1), ("b", 1)]), Instant::now());
        hear(&mut set, &[view(&["a", "b"])]);
        set
    }

    #[test]
    fn no_other_replica_can_confirm_for_one_that_has_been_promoted() {
        let mut set = with_a_and_b(0);
        let rest = online(&[("b", 9), ("c", 9)]);
        set.observe(&rest, Instant::now());
        hear(&mut set, &[view(&["a?", "b"])]);
        assert_eq!(set.check_reached(&rest, 2), Err(Shortfall::Offline("a".into())));
    }

    #[test]
    fn a_member_leaves_only_when_every_sentinel_says_so_outside_a_failover() {
        let mut set = with_a_and_b(2);
        hear(&mut set, &[view(&["a!", "b"]), view(&["a?", "b"])]);
        hear(&mut set, &[View { is_settled: false, ..view(&["a!", "b"]) }]);
        assert_eq!(set.required(), 2);

        // It is frozen, so the primary still has its connection.
        hear(&mut set, &[view(&["a!", "b"]), view(&["a!", "b"])]);
        let both = online(&[("a", 1), ("b", 9)]);
        set.observe(&both, Instant::now());
        assert_eq!((set.required(), set.check_reached(&both, 1)), (1, Ok(())));

        hear(&mut set, &[view(&["a!", "b"]), view(&["a", "b"])]);
        assert_eq!(set.check_reached(&both, 1), Err(Shortfall::Behind("a".into())));
        assert_eq!(set.check_reached(&both, 0), Err(Shortfall::Behind("a".into())));
    }

    #[test]
    fn a_server_with_two_addresses_is_one_replica() {
        let mut set = ReplicaSet::new(0, true);
        let listed = |set: &ReplicaSet, names: &[&str]| {
            let mut view = view(names);
            view.replicas.iter_mut().for_each(|it| it.run_id = "one".into());
            set.merge_aliases(&mut view);
            [view]
        };
        let before = listed(&set, &["old"]);
        hear(&mut set, &before);
        set.observe(&online(&[("outgoing", 1)]), Instant::now());
        let after = listed(&set, &["old", "outgoing"]);
        hear(&mut set, &after);
        assert_eq!((set.required(), set.check_online()), (1, Ok(())));
    }

    #[test]
    fn a_dead_primary_is_not_waited_for_once_the_sentinels_agree() {
        let mut set = ReplicaSet::new(1, true);
        set.admit(&[view(&["old?"])], Instant::now());
        assert_eq!(set.check_online(), Err(Shortfall::Offline("old".into())));
        set.vote(&[view(&["old?"])]);
        assert_eq!((set.required(), set.check_online()), (0, Ok(())));
    }

    #[test]
    fn without_sentinels_a_replica_leaves_after_its_absence_unless_it_was_asked_for() {
        for (expected, outcome) in [(0, Ok(())), (1, Err(Shortfall::TooFew(1)))] {
            let (mut set, start) = (ReplicaSet::new(expected, true), Instant::now());
            assert_eq!(set.check_online(), Ok(()));
            set.observe(&online(&[("a", 1)]), start);
            set.observe(&[], start);
            set.drop_absent(start + ABSENCE_LIMIT / 2);
            assert_eq!(set.check_online(), Err(Shortfall::Offline("a".into())));
            set.drop_absent(start + ABSENCE_LIMIT);
            assert_eq!(set.check_online(), outcome);
        }
    }
}
