//! The requests that have been sent to the store, and what they keep others from doing.

use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::Name;
use zoned_objects::Refusal;

use super::journal::Journal;
use super::plan::Plan;
use super::request::{Asker, Line, Request};
use crate::ids::CommitId;
use crate::io::{Commit, Fact, JournalId, Key, RequestId};
use crate::players::Players;

/// A decided request in a batch. A refusal is in one if it rests on an earlier member's result.
pub(super) struct Member {
    pub(super) request: Request,
    pub(super) result: Result<Plan, Refusal>,
    /// A plan has these once it has been sent.
    pub(super) commit: Option<CommitId>,
    pub(super) journal_id: Option<JournalId>,
}

struct Batch {
    members: Vec<Member>,
    sent_ms: u64,
}

/// Only writes hold others up. A reader that a later write overtakes meets a conflict in the store,
/// and is decided again.
#[derive(Default)]
pub(super) struct InFlight {
    /// By the id of their first commit. The ids within a batch are consecutive.
    batches: BTreeMap<CommitId, Batch>,
    party_call: Option<Request>,
    /// Those that other zones are deciding, by number.
    zone_calls: BTreeMap<u64, Request>,
    /// What the batches write, each with the latest news of it that has come meanwhile.
    written: BTreeMap<Key, Option<Fact>>,
    lines: BTreeSet<Line>,
    last_commit: CommitId,
}

impl InFlight {
    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty() && self.party_call.is_none() && self.zone_calls.is_empty()
    }

    pub(super) fn has_commits(&self) -> bool {
        !self.batches.is_empty()
    }

    pub(super) fn writes(&self, key: &Key) -> bool {
        self.written.contains_key(key)
    }

    pub(super) fn holds(&self, line: &Line) -> bool {
        self.lines.contains(line)
    }

    /// A player has one at most.
    pub(super) fn request_of(&self, player: &Name) -> Option<&Request> {
        if !self.holds(&Line::Player(player.clone())) {
            return None;
        }
        self.members().map(|it| &it.request).find(|it| it.players.contains(player))
    }

    /// When the batch that has been out longest was sent.
    pub(super) fn oldest_sent_ms(&self) -> Option<u64> {
        self.batches.first_key_value().map(|(_, batch)| batch.sent_ms)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        self.batches.values().flat_map(|it| &it.members)
    }

    /// The members of the batch that has the commit `id`, which is in flight.
    pub(super) fn batch_of(&self, id: CommitId) -> &[Member] {
        self.batches.range(..=id).next_back().map_or(&[], |(_, batch)| &batch.members)
    }

    pub(super) fn members_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.batches.values_mut().flat_map(|it| &mut it.members)
    }

    /// Returns `fact`, unless it must wait for the end of the batch that writes its key. That keeps
    /// a commit's events ahead of its changes.
    pub(super) fn pass_on(&mut self, fact: Fact) -> Option<Fact> {
        let Some(held) = self.written.get_mut(&fact.key) else { return Some(fact) };
        if held.as_ref().is_none_or(|held| held.revision < fact.revision) {
            *held = Some(fact);
        }
        None
    }

    /// Takes a batch whose first member is a plan, and returns its commits.
    pub(super) fn send(
        &mut self,
        mut members: Vec<Member>,
        journal: &mut Journal,
        players: &Players,
        now_ms: u64,
    ) -> Vec<Commit> {
        let first = CommitId(self.last_commit.0 + 1);
        let oldest_open = self.batches.keys().next().copied().unwrap_or(first);
        let mut commits = Vec::new();
        for member in &mut members {
            self.lines.extend(member.request.player_lines());
            let Ok(plan) = &mut member.result else { continue };
            if let Asker::Game { key, .. } = member.request.asker {
                plan.announcement.call_key = key.filter(|_| plan.refusal.is_none());
            }
            self.last_commit.0 += 1;
            member.commit = Some(self.last_commit);
            member.journal_id = journal.add(&mut plan.announcement);
            self.written.extend(plan.writes.iter().map(|(key, _)| (key.clone(), None)));
            commits.push(Commit {
                id: self.last_commit,
                request: request_id(&member.request.asker, players, oldest_open),
                done: plan.done.clone(),
                actors: plan.actors.clone(),
                reads: plan.reads.clone(),
                writes: plan.writes.clone(),
                feed: std::mem::take(&mut plan.feed),
                journal: member.journal_id.map(|id| (id, plan.announcement.clone())),
            });
        }
        self.batches.insert(first, Batch { members, sent_ms: now_ms });
        commits
    }

    /// Removes the batch that has the commit `id`. Returns its members, and the news that it has
    /// held back.
    pub(super) fn take(&mut self, id: CommitId) -> Option<(Vec<Member>, Vec<Fact>)> {
        let (&first, batch) = self.batches.range(..=id).next_back()?;
        batch.members.iter().find(|it| it.commit == Some(id))?;
        let members = self.batches.remove(&first)?.members;
        let mut news = Vec::new();
        for member in &members {
            member.request.player_lines().for_each(|line| _ = self.lines.remove(&line));
            for (key, _) in member.result.iter().flat_map(|it| &it.writes) {
                news.extend(self.written.remove(key).flatten());
            }
        }
        Some((members, news))
    }

    pub(super) fn send_zone_call(&mut self, request: Request) {
        self.lines.extend(request.lines());
        self.zone_calls.insert(request.number, request);
    }

    pub(super) fn take_zone_call(&mut self, number: u64) -> Option<Request> {
        let request = self.zone_calls.remove(&number)?;
        request.lines().for_each(|line| _ = self.lines.remove(&line));
        Some(request)
    }

    pub(super) fn send_party_call(&mut self, request: Request) {
        self.lines.insert(Line::Parties);
        self.party_call = Some(request);
    }

    pub(super) fn take_party_call(&mut self) -> Option<Request> {
        self.lines.remove(&Line::Parties);
        self.party_call.take()
    }
}

fn request_id(asker: &Asker, players: &Players, oldest_open: CommitId) -> RequestId {
    match asker {
        Asker::Client { session, number } => {
            let avatar = players.of_session(*session).expect("its request has just been decided");
            RequestId::Player(avatar.login().clone(), *number)
        }
        Asker::Admin { request_id, is_one_off, .. } => {
            RequestId::Admin { id: request_id.clone(), is_one_off: *is_one_off }
        }
        Asker::Game { .. } | Asker::Zone(_) | Asker::Body(_) | Asker::Pawn => {
            RequestId::Own { oldest_open }
        }
    }
}
