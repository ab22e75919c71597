//! Replies that leave between two ticks.
//!
//! A reply must follow its effects. For a client that takes patches, a patch shows those at once. If
//! it cannot, because something must enter, leave or move, the reply waits for the tick's frame.

use std::collections::{BTreeMap, BTreeSet};

use slotmap::SecondaryMap;

use super::Replication;
use crate::ids::{PlayerId, SessionId};
use crate::io::{Message, Outputs};
use crate::players::{Avatar, Players};
use crate::records::Records;
use crate::sim::Sim;

/// A player gets one early reply for each so many milliseconds of a tick. A client that asks again as
/// soon as it is answered would otherwise go over its gateway's limit on messages.
const MS_PER_REPLY: u32 = 6;

#[derive(Default)]
pub(super) struct EarlyReplies {
    /// The session of each player that takes patches. A later session has to say so again.
    takers: SecondaryMap<PlayerId, SessionId>,
    /// What players have had since the last frames.
    told: BTreeMap<PlayerId, Told>,
    /// Whether something has happened since then that no patch can show, such as an entity coming or
    /// going. Any game message may speak of it.
    needs_frame: bool,
}

#[derive(Clone, Copy, Default)]
struct Told {
    replies: u32,
    /// So many of the outbox's events have had their turn.
    events: usize,
}

impl EarlyReplies {
    pub(super) fn events_told(&self, player: PlayerId) -> usize {
        self.told.get(&player).map_or(0, |it| it.events)
    }

    pub(super) fn require_frame(&mut self) {
        self.needs_frame = true;
    }

    pub(super) fn end_tick(&mut self) {
        self.told.clear();
        self.needs_frame = false;
    }
}

impl Replication {
    /// Holds replies back until the next frame, for a change that no patch can show.
    pub(crate) fn require_frame(&mut self) {
        self.early.require_frame();
    }

    pub(crate) fn allow_patches(&mut self, player: PlayerId, session: SessionId) {
        self.early.takers.insert(player, session);
    }

    pub(crate) fn takes_patches(&self, avatar: &Avatar) -> bool {
        self.early.takers.get(avatar.id()) == Some(&avatar.session())
    }

    /// Sends each reply that need not wait for the frames of `next_tick`, behind all that its session
    /// must hear first.
    pub(crate) fn reply_early(
        &mut self,
        next_tick: u64,
        records: &mut Records,
        sim: &mut Sim,
        players: &Players,
        out: &mut Outputs,
    ) {
        if self.early.needs_frame || records.containers().has_changes() {
            return;
        }
        let max_replies = (self.level.settings().tick_ms / MS_PER_REPLY).max(1);
        let mut askers = Vec::new();
        for (session, count) in self.outbox.count_replies() {
            let Some(avatar) = players.of_session(session) else { continue };
            let told = self.early.told.get(&avatar.id()).copied().unwrap_or_default();
            let replies = told.replies + count;
            if self.takes_patches(avatar) && avatar.is_connected() && replies <= max_replies {
                askers.push((avatar, replies));
            }
        }
        if askers.is_empty() {
            return;
        }

        self.replicator.begin(next_tick);
        self.show_objects(records, sim);
        let mut answered = BTreeSet::new();
        for (avatar, replies) in askers {
            let Some(patch) = self.patch_for(avatar, sim) else { continue };
            let (id, session) = (avatar.id(), avatar.session());
            self.tell_events(avatar, records, players, &mut out.messages);
            self.early.told.insert(id, Told { replies, events: self.outbox.events().len() });
            if !patch.is_empty() {
                let start = out.frames.len();
                out.frames.extend(patch);
                out.messages.push((session, Message::Patch(start..out.frames.len())));
            }
            let items = self.players[id].items.take(&avatar.character().items, 0);
            out.messages.extend(items.map(|it| (session, Message::Items(it))));
            answered.insert(session);
        }
        self.outbox.flush_sessions(&answered, out);
    }

    fn patch_for(&mut self, avatar: &Avatar, sim: &Sim) -> Option<Vec<u8>> {
        let shown = &self.players[avatar.id()];
        let (_, view) = shown.view.filter(|(session, _)| *session == avatar.session())?;
        let mover = sim.bodies().avatar(avatar.id()).mover();
        if shown.items.is_filling()
            || !self.replicator.entities.is_at(shown.entity, mover.position(), mover.world_states())
        {
            return None;
        }
        self.show_avatar_early(avatar, sim.bodies());
        self.replicator.patch(view).ok()
    }
}
