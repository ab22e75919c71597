//! One walk along the queue, which gives each waiting request its turn and forms the batches.

use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::Name;
use zoned_objects::Refusal;

use super::context::{Context, Policy};
use super::decision::{Decision, decide};
use super::draft::Pending;
use super::in_flight::{InFlight, Member};
use super::plan::Plan;
use super::request::{Line, Request};
use super::task::Task;
use crate::io::{AdminChange, Key, Outcome};

/// The most requests in one batch. The store runs a batch without a break.
const MAX_BATCH: usize = 256;

/// What a request's turn has come to.
pub(super) enum Turn {
    Wait(Request),
    Answer(Request, Outcome),
    /// It is a change to a party, which the store decides.
    Party(Request),
    /// It is this change, which the zone of this name decides.
    Elsewhere(Request, Name, AdminChange),
    /// The pass keeps it in a batch.
    Batched,
}

pub(super) struct Pass<'a> {
    context: Context<'a>,
    in_flight: &'a InFlight,
    batches: Vec<Vec<Member>>,
    /// What those batches write, and which of them writes each.
    pending: Pending,
    batch_of: BTreeMap<Key, usize>,
    /// The lines in which a request waits or has been decided in this pass.
    held_lines: BTreeSet<Line>,
    /// What waiting requests rest on. A later request must not write it first, or a busy record
    /// could keep them waiting for ever.
    claimed: BTreeSet<Key>,
    /// What the game's calls in batches only read, each with the number of the first that does. A
    /// later call must not write it meanwhile, since batches are stored in any order.
    read_by_calls: BTreeMap<Key, u64>,
    /// Whether a reset waits for the zone to itself.
    is_all_held: bool,
}

impl<'a> Pass<'a> {
    pub(super) fn new(context: Context<'a>, in_flight: &'a InFlight) -> Self {
        let mut pass = Self {
            context,
            in_flight,
            batches: Vec::new(),
            pending: Pending::new(),
            batch_of: BTreeMap::new(),
            held_lines: BTreeSet::new(),
            claimed: BTreeSet::new(),
            read_by_calls: BTreeMap::new(),
            is_all_held: false,
        };
        in_flight.members().for_each(|member| pass.note_reads(member));
        pass
    }

    pub(super) fn give_turn(&mut self, mut request: Request, policy: &mut dyn Policy) -> Turn {
        if request.is_abandoned(self.context.players) {
            return Turn::Answer(request, Err(Refusal::NotInWorld));
        } else if self.is_all_held
            || request.lines().any(|it| self.held_lines.contains(&it) || self.in_flight.holds(&it))
            || request.is_paused(self.context.now_ms)
            || self.is_any_locked(&request.rests_on)
        {
            return self.wait(request);
        } else if matches!(request.task, Task::Party(_)) {
            self.held_lines.insert(Line::Parties);
            return Turn::Party(request);
        }

        let is_alone = self.batches.is_empty() && !self.in_flight.has_commits();
        match decide(&request, self.context, &self.pending, is_alone, policy) {
            Decision::NotYet => self.wait(request),
            Decision::NeedsWholeZone => {
                self.is_all_held = true;
                self.wait(request)
            }
            Decision::Elsewhere(zone, change) => {
                self.held_lines.extend(request.lines());
                Turn::Elsewhere(request, zone, change)
            }
            Decision::Answer(outcome) => Turn::Answer(request, outcome),
            Decision::Decided { rests_on, result } => {
                request.rests_on = rests_on;
                self.place(request, result)
            }
        }
    }

    pub(super) fn into_batches(self) -> Vec<Vec<Member>> {
        self.batches
    }

    /// Puts a decided request in the batch whose results it rests on, or else in a new one.
    fn place(&mut self, request: Request, result: Result<Plan, Refusal>) -> Turn {
        let overtakes = |key: &Key| {
            self.claimed.contains(key)
                || request.asker.call().is_some()
                    && self.read_by_calls.get(key).is_some_and(|it| *it < request.number)
        };
        let mut writes = result.iter().flat_map(|it| &it.writes);
        if self.is_any_locked(&request.rests_on) || writes.any(|(key, _)| overtakes(key)) {
            return self.wait(request);
        }
        let earlier = request.rests_on.iter().filter_map(|it| self.batch_of.get(it).copied());
        let index = match (&*Vec::from_iter(BTreeSet::from_iter(earlier)), &result) {
            ([], Err(refusal)) => return Turn::Answer(request, Err(refusal.clone())),
            ([], Ok(_)) => {
                self.batches.push(Vec::new());
                self.batches.len() - 1
            }
            ([index], _) if self.batches[*index].len() < MAX_BATCH => *index,
            _ => return self.wait(request),
        };
        for fact in result.iter().flat_map(Plan::results) {
            self.batch_of.insert(fact.key.clone(), index);
            self.pending.insert(fact.key.clone(), fact);
        }
        self.held_lines.extend(request.player_lines());
        let member = Member { request, result, commit: None, journal_id: None };
        self.note_reads(&member);
        self.batches[index].push(member);
        Turn::Batched
    }

    fn note_reads(&mut self, Member { request, result, .. }: &Member) {
        let (Some(_), Ok(plan)) = (request.asker.call(), result) else { return };
        let is_only_read = |key: &&Key| plan.writes.iter().all(|(it, _)| it != *key);
        for key in request.rests_on.iter().filter(is_only_read) {
            let first = self.read_by_calls.entry(key.clone()).or_insert(request.number);
            *first = request.number.min(*first);
        }
    }

    /// Whether any of `keys` is about to change, in a way that a request cannot be decided on. A
    /// switch of world state changes what bodies meet, so nothing is decided on a pending one.
    fn is_any_locked(&self, keys: &[Key]) -> bool {
        let is_zone_key =
            |key: &Key| matches!(key, Key::Record(it) if it == self.context.records.zone_key());
        keys.iter()
            .any(|it| self.in_flight.writes(it) || is_zone_key(it) && self.pending.contains_key(it))
    }

    fn wait(&mut self, request: Request) -> Turn {
        self.held_lines.extend(request.lines());
        let unlocked = request.rests_on.iter().filter(|it| !self.in_flight.writes(it));
        self.claimed.extend(unlocked.cloned());
        // A later round that paid first would have this one refused.
        if let Task::Transact(transaction) = &request.task {
            self.claimed.extend(transaction.round_keys(self.context.zone));
        }
        Turn::Wait(request)
    }
}
