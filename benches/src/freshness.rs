//! What the plaza workloads ask of a client: everyone is in view, the nearest are within the
//! tolerance, and nobody is more than a second out of date.

use glam::{Vec2, Vec3Swizzles};
use zoned_wire::{EntityRef, Replica};

use crate::report::Report;

/// The ticks in a second.
pub const MAX_AGE_TICKS: usize = 20;

const NEAREST: usize = 50;

/// The default tolerance, with room for the quantization of a position and the rounding of an `f32`.
const MAX_ERROR: f32 = 0.051;

/// Where everyone really was at the end of a tick. Each has the same index in every tick.
pub struct Truth {
    pub tick: u64,
    pub players: Vec<(EntityRef, Vec2)>,
}

/// How clients' views have compared with the truth.
#[derive(Default)]
pub struct Freshness {
    pub views: usize,
    /// Of players in views.
    sightings: usize,
    missing: usize,
    out_of_date: usize,
    near_error_max: f32,
    error_sum: f64,
    error_max: f32,
}

impl Freshness {
    /// Checks the replica of the player at index `observer`. `history` ends with the present tick,
    /// and starts [`MAX_AGE_TICKS`] before it.
    pub fn check(&mut self, replica: &Replica, observer: usize, history: &[&Truth]) {
        let (oldest, now, space) = (history[0], history[MAX_AGE_TICKS], replica.zone().space);
        let (_, eye) = now.players[observer];
        let mut errors = Vec::with_capacity(now.players.len());
        // Most of these miss the cache. In a loop of their own, the processor waits for many at once.
        let segments =
            Vec::from_iter(now.players.iter().map(|(it, _)| Some(*replica.entity(*it)?.segment())));
        for (index, ((_, at), segment)) in now.players.iter().zip(&segments).enumerate() {
            let Some(segment) = segment else {
                self.missing += 1;
                continue;
            };
            let error_in = |truth: &Truth| {
                segment.position(&space, truth.tick as f64).xz().distance(truth.players[index].1)
            };
            let error = error_in(now);
            // A segment is right from its start until it is replaced, so one tick settles its age.
            let earliest = history[segment.start.saturating_sub(oldest.tick) as usize];
            self.out_of_date += usize::from(error > MAX_ERROR && error_in(earliest) > MAX_ERROR);
            self.error_sum += f64::from(error);
            self.error_max = self.error_max.max(error);
            errors.push((at.distance_squared(eye), error));
        }
        self.views += 1;
        self.sightings += errors.len();
        // The observer is the nearest of all, and comes on top.
        if errors.len() > NEAREST {
            errors.select_nth_unstable_by(NEAREST, |a, b| a.0.total_cmp(&b.0));
        }
        let nearest = errors.iter().take(NEAREST + 1);
        self.near_error_max = nearest.fold(self.near_error_max, |max, (_, error)| max.max(*error));
    }

    pub fn merge(&mut self, other: &Self) {
        self.views += other.views;
        self.sightings += other.sightings;
        self.missing += other.missing;
        self.out_of_date += other.out_of_date;
        self.near_error_max = self.near_error_max.max(other.near_error_max);
        self.error_sum += other.error_sum;
        self.error_max = self.error_max.max(other.error_max);
    }

    pub fn add_to(&self, report: &mut Report) {
        report.note("views_checked", self.views);
        report.add("in_view", self.sightings as f64 / self.views as f64);
        report.add("near_error_max", self.near_error_max.into());
        report.add("error_mean", self.error_sum / self.sightings as f64);
        report.add("error_max", self.error_max.into());
        report.add("out_of_date_share", self.out_of_date as f64 / self.sightings as f64);
        report.require(self.views > 0 && self.missing == 0, "everyone is in view");
        report.require(self.near_error_max <= MAX_ERROR, "the nearest 50 are within tolerance");
        report.require(self.out_of_date == 0, "nobody is more than a second out of date");
    }
}
