use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::Range;

use slotmap::SlotMap;
use zoned_wire::frame::{self, Stage};
use zoned_wire::{EntityRef, Schema};

use crate::composer::{Composer, encode_changes};
use crate::crowd::Crowds;
use crate::interest::{Interest, viewpoint};
use crate::lag::LagState;
use crate::limits::Limits;
use crate::overload::{Degradation, Overload};
use crate::view::View;
use crate::{Audience, Entities, NeedsFrame, Settings, patch};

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
    pub(crate) limits: Limits,
    views: SlotMap<ViewId, View>,
    order: Vec<ViewId>,
    owners: BTreeMap<EntityRef, ViewId>,
    interest: Interest,
    crowds: Option<Box<Crowds>>,
    /// How many views of a crowd the last tick left.
    crowd_views: usize,
    overload: Overload,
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
    /// Ticks in which a crowd's far updates could wait over a second, at the full rate of frames.
    pub slow_far_update_ticks: u64,
    /// Ticks in which a crowd also got its frames at half the rate.
    pub half_frame_rate_ticks: u64,
}

impl Replicator {
    /// A zone without entities. `schema` is the one that `stage` names.
    pub fn new(stage: Stage, schema: &Schema, settings: Settings) -> Self {
        Self {
            entities: Entities::new(schema, stage.space, settings),
            limits: Limits::default(),
            views: SlotMap::default(),
            order: Vec::new(),
            owners: BTreeMap::new(),
            interest: Interest::default(),
            crowds: None,
            crowd_views: 0,
            overload: Overload::default(),
            stage,
            settings,
            stats: Stats::default(),
        }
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
        let Some(view) = self.views.remove(view) else { return };
        for (entity, _) in view.owned {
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
            self.entities.changes.note(entity.0, &mut self.entities.proxies[entity.0 as usize]);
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
        let (view, proxy) = (&self.views[view], &self.entities.proxies[entity.0 as usize]);
        // Most are ruled out by distance, which is quicker than the search.
        let viewpoint =
            viewpoint(view, &self.entities, &self.settings).widened(self.settings.hysteresis);
        (viewpoint.reaches(proxy) || view.owns(entity.0))
            && match &view.crowd {
                Some(crowd) => crowd.held.contains(entity.0),
                None => view.entries.iter().any(|it| it.entity == entity.0),
            }
    }

    /// The fields that have changed for a view since [`Replicator::begin`], as a patch for its
    /// client. It is empty if none has.
    ///
    /// # Errors
    /// An entity that has changed must enter or leave the view, or the client is behind.
    pub fn patch(&self, id: ViewId) -> Result<Vec<u8>, NeedsFrame> {
        let view = &self.views[id];
        let viewpoint = viewpoint(view, &self.entities, &self.settings);
        patch::write(view, viewpoint, &self.entities, |entity| self.holds(id, entity))
    }

    /// What has been sent, and held back.
    pub fn stats(&self) -> Stats {
        Stats { clamps: self.entities.clamps, ..self.stats }
    }

    /// Starts a tick, which must be the one after the last. It may be started more than once.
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
        self.entities.view_bytes = 0;
        self.prepare_crowds();
        let is_overloaded = self.overload.stage() != Degradation::None;
        let crowd = if is_overloaded { self.limits.overloaded_crowd } else { self.limits.crowd };
        let skipped_before = self.stats.skipped_frames;
        for turn in 0..self.order.len() {
            if turn.is_multiple_of(FETCH_VIEWS) {
                self.fetch(turn);
            }
            let id = self.order[turn];
            let output = self.serve(id, now_ms, frames);
            let view = &mut self.views[id];
            view.is_urgent = false;
            self.entities.view_bytes += view.bytes();
            view.choose_form(crowd, &self.entities);
            self.crowd_views += usize::from(view.crowd.is_some());
            if let Some(output) = output {
                tell(view.session, output);
            }
        }
        self.entities.clear_changes();
        let lagging = (self.stats.skipped_frames - skipped_before) as usize;
        self.overload.note(now_ms, self.stage.space.tick_ms, lagging, self.order.len());
    }

    fn prepare_crowds(&mut self) {
        let count = std::mem::take(&mut self.crowd_views);
        if count == 0 || self.order.is_empty() {
            self.crowds = None;
            return;
        }
        let new = || Box::new(Crowds::new(self.settings, self.limits, self.stage.space.tick_ms));
        let crowds = self.crowds.get_or_insert_with(new);
        match crowds.prepare(&self.entities, &self.interest, count, self.overload.stage()) {
            Degradation::None => {}
            Degradation::FarUpdates => self.stats.slow_far_update_ticks += 1,
            Degradation::FrameRate => self.stats.half_frame_rate_ticks += 1,
        }
    }

    fn arrange(&mut self) {
        let Self { order, views, entities, settings, .. } = self;
        if order.len() != views.len() {
            order.retain(|view| views.contains_key(*view));
        }
        if entities.tick.is_multiple_of(REORDER_TICKS) {
            order.sort_unstable_by_key(|view| {
                let at = entities.proxies[views[*view].avatar as usize].position;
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
        let proxies = &self.entities.proxies[..];
        for view in views {
            black_box(
                view.entries.iter().fold(0, |any, it| any ^ proxies[it.entity as usize].mark),
            );
        }
    }

    fn serve(&mut self, id: ViewId, now_ms: u64, out: &mut Vec<u8>) -> Option<Output> {
        let Self { entities, views, interest, crowds, stage, settings, stats, .. } = self;
        let (view, tick, tick_ms) = (&mut views[id], entities.tick, stage.space.tick_ms);
        let lag_state = view.lag.update(tick, tick_ms, settings);
        if lag_state == LagState::TooSlow {
            return Some(Output::TooSlow);
        } else if lag_state == LagState::Abandoned && view.told_tick.is_some() {
            view.start_over();
            stats.resyncs += 1;
        }
        let is_skipped = lag_state != LagState::Current && !view.is_urgent;
        stats.skipped_frames += u64::from(is_skipped);
        let mut crowds = crowds.as_mut().filter(|_| view.crowd.is_some());
        let mut frame_ms = tick_ms;
        if let Some(crowds) = &mut crowds {
            crowds.review(view, entities);
            if is_skipped || !(crowds.has_frames(tick) || view.is_urgent) {
                crowds.pass_over(view.crowd.as_mut()?);
                return None;
            }
            frame_ms = crowds.frame_ms();
        } else {
            let viewpoint = viewpoint(view, entities, settings);
            interest.review(view, viewpoint.widened(settings.hysteresis), entities);
            if is_skipped {
                return None;
            }
            interest.search(view, viewpoint, entities);
        }

        let (income, burst) = (settings.bytes_in(frame_ms), settings.burst_bytes(frame_ms));
        let (start, epoch_ms) = (out.len(), now_ms as i64 - (tick * u64::from(tick_ms)) as i64);
        let gap = view.told_tick.map(|told| tick - told);
        if let Some(gap) = gap {
            frame::begin(out, gap);
            view.allowance_bytes = burst.min(view.allowance_bytes + income);
        } else {
            frame::begin_reset(out, stage, tick, now_ms, view.avatar);
            view.allowance_bytes = burst;
            view.epoch_ms = epoch_ms;
        }
        let header_end = out.len();
        Composer { view, entities, out }.write_unbudgeted(interest.stamp);
        let held_back = match crowds {
            Some(crowds) => crowds.write(view, entities, interest, out),
            None => Composer { view, entities, out }.write(interest, settings.enters_per_tick),
        };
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
