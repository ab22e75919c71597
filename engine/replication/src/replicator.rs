use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::Range;

use slotmap::SlotMap;
use zoned_wire::frame::{self, Stage};
use zoned_wire::{EntityRef, Schema};

use crate::composer::{Composer, encode_changes};
use crate::interest::{Interest, eye};
use crate::lag::Standing;
use crate::view::View;
use crate::{Audience, Entities, Settings};

/// How long unused bytes of the budget are kept for a burst.
const BURST_MS: i64 = 250;

/// Neighbours take their turns together, which keeps what they see in the cache. They drift apart
/// slowly.
const REORDER_TICKS: u64 = 64;

/// So many views are fetched into the cache together. They fit its first level.
const FETCH_VIEWS: usize = 16;

slotmap::new_key_type! {
    /// One session's view.
    pub struct ViewId;
}

/// A zone's entities, and its sessions' views of them.
pub struct Replicator {
    /// Change them between [`Replicator::begin`] and [`Replicator::finish`].
    pub entities: Entities,
    views: SlotMap<ViewId, View>,
    order: Vec<ViewId>,
    owners: BTreeMap<EntityRef, ViewId>,
    interest: Interest,
    stage: Stage,
    settings: Settings,
    stats: Stats,
}

/// What a tick has for a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// A frame, as its place in the buffer.
    Frame(Range<usize>),
    /// It has stopped acknowledging, and must be closed.
    TooSlow,
}

/// Totals since a zone started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Frames sent.
    pub frames: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Ticks for which a lagging session was passed over.
    pub skipped_frames: u64,
    /// Views that were given up, to start over with a reset frame.
    pub resyncs: u64,
    /// Updates that a byte budget put off by a tick.
    pub deferred_updates: u64,
    /// Values and positions that were clamped to fit their codecs.
    pub clamps: u64,
}

impl Replicator {
    /// A zone without entities. `schema` is the one that `stage` names.
    pub fn new(stage: Stage, schema: &Schema, settings: Settings) -> Self {
        let entities = Entities::new(schema, stage.space, settings);
        let (views, order, owners, interest, stats) = Default::default();
        Self { entities, views, order, owners, interest, stage, settings, stats }
    }

    /// Starts a view from `avatar`, which it owns. Its first frame is a reset.
    pub fn open(&mut self, session: u64, avatar: EntityRef) -> ViewId {
        let view = self.views.insert(View { session, avatar: avatar.0, ..View::default() });
        self.order.push(view);
        self.set_owner(avatar, Some(view));
        view
    }

    /// Ends a view. What it owned has no owner.
    pub fn close(&mut self, view: ViewId) {
        for (entity, _) in self.views.remove(view).into_iter().flat_map(|view| view.owned) {
            self.owners.remove(&EntityRef(entity));
        }
    }

    /// Removes an entity, which must not be the avatar of an open view.
    pub fn remove(&mut self, entity: EntityRef) {
        self.set_owner(entity, None);
        self.entities.remove(entity);
    }

    /// Says who gets an entity's owner-only fields, and sees it wherever it is.
    pub fn set_owner(&mut self, entity: EntityRef, owner: Option<ViewId>) {
        if self.owners.get(&entity) == owner.as_ref() {
            return;
        }
        if let Some(view) = self.owners.remove(&entity).map(|before| &mut self.views[before]) {
            view.owned.retain(|(owned, _)| *owned != entity.0);
            if !view.disowned.contains(&entity.0) {
                view.disowned.push(entity.0);
            }
            // It may be hidden, which only a change makes a view notice.
            self.entities.changes.note(entity.0, &mut self.entities.spots[entity.0 as usize]);
        }
        if let Some(owner) = owner {
            let groups = self.entities.rules_of(entity.0).layout.owner_groups();
            self.views[owner].owned.push((entity.0, groups));
            self.owners.insert(entity, owner);
        }
    }

    /// Says whose variants a view has. Where both have one, the first counts.
    pub fn set_audiences(&mut self, view: ViewId, audiences: [Audience; 2]) {
        let view = &mut self.views[view];
        view.has_new_audiences |= std::mem::replace(&mut view.audiences, audiences) != audiences;
    }

    /// The client has applied the frame of `tick`.
    pub fn acknowledge(&mut self, view: ViewId, tick: u64) {
        self.views[view].lag.acknowledge(tick);
    }

    /// Sends this tick's changes of fields whatever the lag and the budget, ahead of a reply that
    /// speaks of them.
    pub fn hasten(&mut self, view: ViewId) {
        self.views[view].is_urgent = true;
    }

    /// Whether the client has an entity, and may still see it.
    pub fn holds(&self, view: ViewId, entity: EntityRef) -> bool {
        let (view, spot) = (&self.views[view], &self.entities.spots[entity.0 as usize]);
        // Most are ruled out by distance, which is quicker than the search.
        let eye = eye(view, &self.entities, &self.settings).widened(self.settings.hysteresis);
        (eye.reaches(spot) || view.owns(entity.0))
            && view.entries.iter().any(|it| it.entity == entity.0)
    }

    /// What has been sent, and held back.
    pub fn stats(&self) -> Stats {
        Stats { clamps: self.entities.clamps, ..self.stats }
    }

    /// Starts a tick, which must be the one after the last.
    pub fn begin(&mut self, tick: u64) {
        self.entities.tick = tick;
    }

    /// Ends the tick: appends its frames to `frames`, and calls `tell` for each session that has
    /// one.
    pub fn finish(&mut self, now_ms: u64, frames: &mut Vec<u8>, mut tell: impl FnMut(u64, Output)) {
        self.arrange();
        if !self.order.is_empty() {
            encode_changes(&mut self.entities);
            self.interest.index(&mut self.entities, &self.settings);
        }
        for turn in 0..self.order.len() {
            if turn.is_multiple_of(FETCH_VIEWS) {
                self.fetch(turn);
            }
            let id = self.order[turn];
            let output = self.serve(id, now_ms, frames);
            let view = &mut self.views[id];
            view.is_urgent = false;
            output.into_iter().for_each(|output| tell(view.session, output));
        }
        self.entities.clear_changes();
    }

    fn arrange(&mut self) {
        let Self { order, views, entities, settings, .. } = self;
        if order.len() != views.len() {
            order.retain(|view| views.contains_key(*view));
        }
        if entities.tick.is_multiple_of(REORDER_TICKS) {
            order.sort_unstable_by_key(|view| {
                let at = entities.spots[views[*view].avatar as usize].position;
                ((at.z / (4.0 * settings.view_radius)) as i32, at.x as i32)
            });
        }
    }

    /// Reads the next views, and what they hold, ahead of their turns. Serving them cold would
    /// wait for one cache miss after another. Here the misses overlap.
    fn fetch(&self, turn: usize) {
        let views = self.order[turn..].iter().take(FETCH_VIEWS).map(|id| &self.views[*id]);
        black_box(views.clone().fold(0, |any, view| any ^ view.touch_fields()));
        black_box(views.clone().fold(0, |any, view| any ^ view.touch_lists()));
        let spots = &self.entities.spots[..];
        for view in views {
            black_box(view.entries.iter().fold(0, |any, it| any ^ spots[it.entity as usize].mark));
        }
    }

    fn serve(&mut self, id: ViewId, now_ms: u64, out: &mut Vec<u8>) -> Option<Output> {
        let Self { entities, views, interest, stage, settings, stats, .. } = self;
        let (view, tick, tick_ms) = (&mut views[id], entities.tick, stage.space.tick_ms);
        let standing = view.lag.judge(tick, tick_ms, settings);
        if standing == Standing::TooSlow {
            return Some(Output::TooSlow);
        } else if standing == Standing::Abandoned && view.told_tick.is_some() {
            view.start_over();
            stats.resyncs += 1;
        }
        let eye = eye(view, entities, settings);
        interest.review(view, eye.widened(settings.hysteresis), entities);
        if standing != Standing::Current && !view.is_urgent {
            stats.skipped_frames += 1;
            return None;
        }
        interest.search(view, eye, entities);

        let bytes_in = |ms: i64| (i64::from(settings.bytes_per_second) * ms / 1000).max(1);
        let burst = bytes_in(BURST_MS.max(tick_ms.into()));
        let (start, epoch_ms) = (out.len(), now_ms as i64 - (tick * u64::from(tick_ms)) as i64);
        let gap = view.told_tick.map(|told| tick - told);
        if let Some(gap) = gap {
            frame::begin(out, gap);
            view.allowance_bytes = burst.min(view.allowance_bytes + bytes_in(tick_ms.into()));
        } else {
            frame::begin_reset(out, stage, tick, now_ms, view.avatar);
            (view.allowance_bytes, view.epoch_ms) = (burst, epoch_ms);
        }
        let header_end = out.len();
        let held_back = Composer { view, entities, out }.write(interest, settings.enters_per_tick);
        stats.deferred_updates += held_back as u64;

        let is_recent = |gap| (gap + 1) * u64::from(tick_ms) <= settings.heartbeat_ms.into();
        if out.len() == header_end && gap.is_some_and(is_recent) {
            out.truncate(start);
            return None;
        }
        if 2 * view.epoch_ms.abs_diff(epoch_ms) >= tick_ms.into() {
            frame::clock(out, now_ms);
            view.epoch_ms = epoch_ms;
        }
        view.told_tick = Some(tick);
        view.lag.sent(tick);
        stats.frames += 1;
        stats.bytes += (out.len() - start) as u64;
        Some(Output::Frame(start..out.len()))
    }
}
