//! Makes the hooks that announce a commit come at least once, and what they ask for count once.
//!
//! A commit stores its [`Announcement`], and the checkpoint that saves the game's state after the
//! hooks deletes it. So what a crash leaves in the journal is what the zone's rewound state has not
//! heard of. Each call that such a hook makes has a key, which the call's own commit stores. When
//! the hook is repeated, a call whose key is in the journal succeeds without running again. A
//! repeated hook draws the same random numbers, so it makes the same calls.

use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64_with_seed;
use zoned_ids::Name;

use crate::io::{Announcement, JournalId, RecordKey, RunningEntry, ServiceCallId};
use crate::sim::Random;

/// After a crash, hooks wait this long for all the players whom they name, to keep their order.
const GATHERING_MS: u64 = 2000;

/// From then on each waits only for its own player, whom it may want to pay, and for this long.
const LONGEST_WAIT_MS: u64 = 60_000;

#[derive(Default)]
pub(crate) struct Journal {
    /// A zone without game code has no hooks to repeat, and stores no entries.
    is_kept: bool,
    /// Differs in each run of the zone, whose ids may start again at 1.
    seed: u64,
    last_id: JournalId,
    started_ms: u64,
    /// What the zone found at its start and has yet to announce, oldest first.
    left_over: Vec<(JournalId, Announcement)>,
    /// The keys of the calls among what it found.
    stored_calls: BTreeSet<u64>,
    /// The entries of the open calls of services.
    service_entries: BTreeMap<ServiceCallId, JournalId>,
    /// The entries that have been announced since the last checkpoint, by whether they have a
    /// call's key.
    announced: Vec<JournalId>,
    announced_calls: Vec<JournalId>,
    /// The players who acted in those entries.
    announced_players: BTreeSet<Name>,
    /// Set while a hook runs that may be repeated.
    hook: Option<RunningHook>,
    running_entry: RunningEntry,
}

struct RunningHook {
    /// Stands for the entry that it announces, or for the call that it finishes.
    key: u64,
    /// How many calls it has made, by the hash of their players and identity.
    calls: BTreeMap<u64, u64>,
    random: Random,
}

impl Journal {
    pub(crate) fn new(
        is_kept: bool,
        mut left_over: Vec<(JournalId, Announcement)>,
        seed: u64,
        now_ms: u64,
    ) -> Self {
        left_over.sort_by_key(|(id, _)| *id);
        Self {
            is_kept,
            seed,
            last_id: left_over.last().map(|(id, _)| *id).unwrap_or_default(),
            started_ms: now_ms,
            stored_calls: left_over.iter().filter_map(|(_, it)| it.call_key).collect(),
            left_over,
            ..Self::default()
        }
    }

    pub(crate) fn running_entry(&self) -> &RunningEntry {
        &self.running_entry
    }

    /// Gives `announcement` its seed and returns its id, if a commit has to store it. All the commits
    /// for one call of a service have the same.
    pub(crate) fn add(&mut self, announcement: &mut Announcement) -> Option<JournalId> {
        if !self.is_kept
            || announcement.call_key.is_none()
                && announcement.zone_state.is_none()
                && !has_hooks(announcement)
        {
            return None;
        }
        let next = JournalId(self.last_id.0 + 1);
        let id = match &announcement.service {
            Some(it) => *self.service_entries.entry(it.call.id).or_insert(next),
            None => next,
        };
        self.last_id = self.last_id.max(id);
        announcement.seed = xxh3_64_with_seed(&id.0.to_le_bytes(), self.seed);
        Some(id)
    }

    /// A number that no other `number` gives, in this run of the zone or any other.
    pub(super) fn unique(&self, number: u64) -> u64 {
        xxh3_64_with_seed(&number.to_le_bytes(), !self.seed)
    }

    /// Removes and returns the left-over entries whose time has come.
    pub(crate) fn take_due(
        &mut self,
        is_here: impl Fn(&Name) -> bool,
        now_ms: u64,
    ) -> Vec<(JournalId, Announcement)> {
        let waited_ms = now_ms.saturating_sub(self.started_ms);
        let has_player = |it: &Announcement| it.player.as_ref().is_none_or(&is_here);
        if waited_ms < GATHERING_MS && !self.left_over.iter().all(|(_, it)| has_player(it)) {
            return Vec::new();
        }
        self.take_in_order(BTreeSet::new(), |it| waited_ms >= LONGEST_WAIT_MS || has_player(it))
    }

    /// Removes and returns the left-over entries that must come before `later`, since the game
    /// hears of each record's changes in order.
    pub(crate) fn take_before(&mut self, later: &Announcement) -> Vec<(JournalId, Announcement)> {
        if self.left_over.is_empty() {
            return Vec::new();
        }
        self.take_in_order(subjects(later).collect(), |_| false)
    }

    /// Takes the entries that are due, and each that has a subject in common with a later one that
    /// is taken, or with `later`.
    fn take_in_order(
        &mut self,
        mut later: BTreeSet<Subject>,
        is_due: impl Fn(&Announcement) -> bool,
    ) -> Vec<(JournalId, Announcement)> {
        let mut taken = BTreeSet::new();
        for (id, entry) in self.left_over.iter().rev() {
            if is_due(entry) || subjects(entry).any(|it| later.contains(&it)) {
                later.extend(subjects(entry));
                taken.insert(*id);
            }
        }
        self.left_over.extract_if(.., |(id, _)| taken.contains(id)).collect()
    }

    /// Notes that the hooks of the entry `id` are about to run.
    pub(crate) fn start_announcing(&mut self, id: JournalId, entry: &Announcement) {
        let list =
            if entry.call_key.is_some() { &mut self.announced_calls } else { &mut self.announced };
        list.push(id);
        if has_hooks(entry) {
            self.announced_players.extend(entry.player.clone());
        }
        if let Some(it) = &entry.service {
            self.service_entries.remove(&it.call.id);
        }
        self.running_entry.set(Some(id));
        self.start_hook(Some(entry.seed));
    }

    /// Notes that the hook which finishes the call of this key is about to run.
    pub(crate) fn start_hook(&mut self, key: Option<u64>) {
        self.hook =
            key.map(|key| RunningHook { key, calls: BTreeMap::new(), random: Random::new(key) });
    }

    pub(crate) fn end_hook(&mut self) {
        self.hook = None;
        self.running_entry.set(None);
    }

    /// The generator of the hook that is running, if that may be repeated.
    pub(crate) fn hook_random(&mut self) -> Option<&mut Random> {
        Some(&mut self.hook.as_mut()?.random)
    }

    /// Whether hooks have heard of an act of `player` since the last checkpoint.
    pub(crate) fn has_announced(&self, player: &Name) -> bool {
        self.announced_players.contains(player)
    }

    /// The key of a call that is made now, if a hook that may be repeated makes it.
    pub(super) fn key_of_call(
        &mut self,
        players: &[Name],
        identity: impl FnOnce() -> String,
    ) -> Option<u64> {
        let hook = self.hook.as_mut()?;
        let text = format!("{}\n{}", players.join("\t"), identity());
        let hash = xxh3_64_with_seed(text.as_bytes(), hook.key);
        let count = hook.calls.entry(hash).or_default();
        *count += 1;
        Some(xxh3_64_with_seed(&count.to_le_bytes(), hash))
    }

    pub(super) fn has_stored(&self, call_key: u64) -> bool {
        self.stored_calls.contains(&call_key)
    }

    /// The entries that a checkpoint taken now may delete. Calls' keys stay while any entry is left
    /// over, since the hook that made them may be among those.
    pub(crate) fn take_announced(&mut self) -> Vec<JournalId> {
        if self.left_over.is_empty() {
            self.announced.append(&mut self.announced_calls);
        }
        self.announced_players.clear();
        std::mem::take(&mut self.announced)
    }
}

fn has_hooks(announcement: &Announcement) -> bool {
    announcement.service.is_some()
        || announcement.interaction.is_some()
        || subjects(announcement).next().is_some()
}

/// What an announcement is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    WorldState,
    Record(RecordKey),
}

fn subjects(announcement: &Announcement) -> impl Iterator<Item = Subject> {
    let records = announcement.changes.iter().map(|it| Subject::Record(it.key.clone()));
    records.chain(announcement.switch.as_ref().map(|_| Subject::WorldState))
}
