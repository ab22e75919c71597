//! Views that hold hundreds of entities.
//!
//! An ordinary view looks at each of its entities in every tick, so n players who all see each other
//! would cost n² looks. A view of a crowd keeps sets of bits instead. It is told at once of what is
//! near, and copies all else from one block of records that the zone's crowds share.

mod far;
mod near;
mod pace;
mod review;
mod sight;
mod writer;

use self::far::FarUpdates;
use self::near::Near;
use self::pace::{Pace, Traffic};
use self::review::Review;
use self::sight::Sight;
use self::writer::Writer;
use crate::crowd_view::CrowdView;
use crate::entity_set::EntitySet;
use crate::interest::{Interest, viewpoint};
use crate::limits::Limits;
use crate::overload::Degradation;
use crate::ranked::{Ranked, keep_lowest};
use crate::view::View;
use crate::{Entities, Settings};

/// The longest time between two scans of a view.
const MAX_SCAN_INTERVAL_MS: u32 = 500;

/// What a zone's views of crowds share. It exists only while there are any.
pub(crate) struct Crowds {
    sight: Sight,
    far: FarUpdates,
    near: Near,
    pace: Pace,
    settings: Settings,
    limits: Limits,
    tick_ms: u32,
    scan_interval: u64,
    /// The ticks from one frame to the next.
    frame_interval: u64,
    /// The most that any view has been due in this tick, if any has had a frame.
    heaviest: Option<Traffic>,
    reached: EntitySet,
    was_behind: EntitySet,
    nearest: Vec<Ranked>,
}

impl Crowds {
    pub(crate) fn new(settings: Settings, limits: Limits, tick_ms: u32) -> Self {
        Self {
            sight: Sight::default(),
            far: FarUpdates::default(),
            near: Near::new(limits.nearest),
            pace: Pace::new(settings.bytes_per_second, tick_ms),
            settings,
            limits,
            tick_ms,
            scan_interval: 1,
            frame_interval: 1,
            heaviest: None,
            reached: EntitySet::default(),
            was_behind: EntitySet::default(),
            nearest: Vec::new(),
        }
    }

    /// Does a tick's shared work for so many views, and returns how far they are degraded.
    pub(crate) fn prepare(
        &mut self,
        entities: &Entities,
        interest: &Interest,
        view_count: usize,
        overload: Degradation,
    ) -> Degradation {
        if let Some(heaviest) = self.heaviest.take() {
            self.pace.note(heaviest, self.far.take_flow(), self.frame_interval);
        }
        if overload >= Degradation::FarUpdates {
            self.pace.degrade();
        }
        self.frame_interval = if overload == Degradation::FrameRate { 2 } else { 1 };
        let max_scan_interval = (MAX_SCAN_INTERVAL_MS / self.tick_ms).max(1) as usize;
        let scanned = view_count * entities.proxies.len();
        let scan_interval = scanned.div_ceil(self.limits.scanned_per_tick);
        self.scan_interval = scan_interval.clamp(1, max_scan_interval) as u64;

        self.sight.update(entities, &self.settings);
        self.far.gather(entities);
        if self.has_frames(entities.tick) {
            self.far.encode(entities, self.pace.delay_ticks());
        }
        self.near.index(entities, interest, &self.far, &self.settings);
        if self.pace.is_degraded() { overload.max(Degradation::FarUpdates) } else { overload }
    }

    pub(crate) fn has_frames(&self, tick: u64) -> bool {
        tick.is_multiple_of(self.frame_interval)
    }

    /// The time from one frame to the next.
    pub(crate) fn frame_ms(&self) -> u32 {
        self.tick_ms * self.frame_interval as u32
    }

    /// Drops what a view may no longer see, and notes what may enter it.
    pub(crate) fn review(&mut self, view: &mut View, entities: &Entities) {
        let Some(mut boxed) = view.crowd.take() else { return };
        let crowd = &mut *boxed;
        crowd.held.cover(entities.proxies.len());
        let viewpoint = viewpoint(view, entities, &self.settings);
        let has_shifted =
            crowd.world_states.replace(viewpoint.world_states) != Some(viewpoint.world_states);
        let is_scanned = (entities.tick + u64::from(view.avatar))
            .is_multiple_of(self.scan_interval)
            || has_shifted
            || view.has_new_audiences
            || self.sight.disturbed().binary_search(&view.avatar).is_ok();
        let listed = if is_scanned { 0 } else { crowd.entering.len() };
        let hysteresis = self.settings.hysteresis;
        let mut review = Review { view, crowd, entities, viewpoint, hysteresis };
        review.examine_changes(self.sight.disturbed());
        if is_scanned {
            self.sight.scan(&viewpoint, &mut self.reached);
            // The scan finds again whatever has been listed.
            review.crowd.entering.clear();
            review.examine_differences(&self.reached);
        }
        if crowd.entering.len() > listed {
            let most = self.settings.enters_per_tick.saturating_mul(self.scan_interval as usize);
            keep_lowest(&mut crowd.entering, most);
            crowd.entering.reverse();
        } else if crowd.entering.is_empty() {
            crowd.entering = Vec::new();
        }
        view.crowd = Some(boxed);
        view.end_review(entities);
    }

    /// Notes what a view goes without when it does not get this tick's block.
    pub(crate) fn pass_over(&mut self, crowd: &mut CrowdView) {
        crowd.missed.words.resize(crowd.held.words.len(), 0);
        let lost = self.far.due.words.iter().zip(&crowd.held.words).map(|(due, held)| due & held);
        crowd.missed.words.iter_mut().zip(lost).for_each(|(missed, lost)| *missed |= lost);
        self.fall_behind(crowd);
    }

    /// Writes a view's updates and entries, and returns how many near updates its budget held back.
    pub(crate) fn write(
        &mut self,
        view: &mut View,
        entities: &Entities,
        interest: &Interest,
        out: &mut Vec<u8>,
    ) -> usize {
        let Some(mut boxed) = view.crowd.take() else { return 0 };
        let crowd = &mut *boxed;
        let viewpoint = viewpoint(view, entities, &self.settings);
        let burst = self.settings.burst_bytes(self.frame_ms());
        let start = out.len();
        self.far.copy(&crowd.held, out);
        let far_bytes = out.len() - start;
        // The pace keeps blocks within the budget, so a view goes without one only after a surge.
        if view.allowance_bytes > -burst {
            view.allowance_bytes -= far_bytes as i64;
            self.fall_behind(crowd);
        } else {
            out.truncate(start);
            self.pass_over(crowd);
        }

        let has_missed = crowd.missed.trim();
        self.nearest.clear();
        if has_missed || self.far.is_anything_waiting() {
            self.near.find(crowd, &viewpoint, entities, interest, &mut self.nearest);
        }
        // Near updates have half of the budget to themselves, whatever debt the others have run up.
        let income = self.settings.bytes_in(self.frame_ms());
        let near_allowance = (crowd.near_allowance_bytes + (income + 1) / 2).min(burst);

        let Self { far, was_behind, nearest, .. } = self;
        let mut writer = Writer { view, crowd, was_behind, far, entities, out };
        writer.write_owned();
        let start = writer.out.len();
        let held_back = writer.write_near(nearest, near_allowance.max(0) as usize);
        let near_bytes = writer.out.len() - start;
        if view.is_urgent {
            writer.write_urgent();
        }
        let spare =
            |out: &[u8]| (view.allowance_bytes - (out.len() - start) as i64).max(0) as usize;
        let for_enters = if has_missed { spare(writer.out) / 2 } else { spare(writer.out) };
        // A reply may speak of what has just appeared, whatever the debt.
        let for_enters = for_enters.max(if view.is_urgent { income as usize / 2 } else { 0 });
        writer.write_enters(&viewpoint, self.settings.enters_per_tick, for_enters);
        if has_missed {
            writer.write_missed(spare(writer.out));
        }

        view.allowance_bytes -= (out.len() - start) as i64;
        crowd.near_allowance_bytes = near_allowance - near_bytes as i64;
        view.crowd = Some(boxed);
        let heaviest = self.heaviest.get_or_insert_default();
        heaviest.far = heaviest.far.max(far_bytes);
        heaviest.near = heaviest.near.max(near_bytes);
        held_back
    }

    /// Adds this tick's changes to what a view is behind on, and takes out those in the block.
    fn fall_behind(&mut self, crowd: &mut CrowdView) {
        std::mem::swap(&mut crowd.behind, &mut self.was_behind);
        crowd.behind.words.clear();
        if self.far.is_anything_waiting() || !crowd.missed.words.is_empty() {
            self.was_behind.words.resize(crowd.held.words.len(), 0);
            let zone = self.far.changed.words.iter().zip(&self.far.due.words);
            let view = self.was_behind.words.iter().zip(&crowd.held.words);
            let behind =
                zone.zip(view).map(|((changed, due), (was, held))| (was | changed) & !due & held);
            crowd.behind.words.extend(behind);
            crowd
                .behind
                .words
                .iter_mut()
                .zip(&crowd.missed.words)
                .for_each(|(it, missed)| *it |= missed);
        }
    }
}
