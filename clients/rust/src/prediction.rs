use std::collections::VecDeque;
use std::sync::OnceLock;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::{Body, Sweep};
use zoned_wire::Replica;

use crate::Intent;
use crate::terrain::Terrain;

/// However late the server is, the avatar is not run further ahead of it than this.
const HORIZON_MS: f64 = 1000.0;

/// A second's worth at the most that a gateway takes.
const MAX_STEERS: usize = 500;

/// Runs the avatar ahead of the server, by replaying the steers that it has yet to show.
#[derive(Default)]
pub(crate) struct Prediction {
    /// The one in force on the server, and those on their way.
    steers: VecDeque<Steer>,
    /// Made when it is first needed, so that a client which never predicts pays nothing.
    terrain: OnceLock<Terrain>,
}

struct Steer {
    number: u32,
    intent: Intent,
    /// When it reaches the zone.
    input_ms: f64,
}

impl Prediction {
    pub(crate) fn is_in_use(&self) -> bool {
        self.terrain.get().is_some()
    }

    pub(crate) fn note_steer(&mut self, number: u32, intent: Intent, input_ms: f64) {
        self.steers.pop_back_if(|last| last.number == number);
        if self.steers.len() == MAX_STEERS {
            self.steers.pop_front();
        }
        self.steers.push_back(Steer { number, intent, input_ms });
    }

    /// Forgets the steers that the server has moved on from.
    pub(crate) fn reconcile(&mut self, steered: u32) {
        let applied = self.steers.iter().position(|steer| steer.number == steered);
        self.steers.drain(..applied.unwrap_or(0));
    }

    /// Only the last steer follows the player into a new view, and a place only within its zone.
    pub(crate) fn start_over(&mut self, is_same_zone: bool) {
        self.terrain.take();
        self.steers.drain(..self.steers.len().saturating_sub(1));
        self.steers.retain(|steer| is_same_zone || matches!(steer.intent, Intent::Direction(_)));
    }

    /// Where the avatar will be at `input_ms`, given all that has arrived by `view_ms`.
    pub(crate) fn position(&self, replica: &Replica, view_ms: f64, input_ms: f64) -> Option<Vec3> {
        let (avatar, own) = (replica.avatar()?, replica.own());
        let applied = self.steers.front().filter(|steer| steer.number == own.steered);
        let mut pending = self.steers.iter().skip(applied.is_some().into()).peekable();
        let oldest_ms = pending.peek().map_or(view_ms, |steer| steer.input_ms);
        // Between ticks, a segment may run into a wall at which the next one will stop it.
        let settled_ms = view_ms - f64::from(replica.zone().space.tick_ms);
        let mut at_ms = settled_ms.min(oldest_ms).max(replica.time_ms() as f64);
        let end_ms = input_ms.min(at_ms + HORIZON_MS);

        let mut at = replica.position(avatar, replica.tick_at(at_ms));
        let reach = avatar.radius + own.speed * ((end_ms - at_ms).max(0.0) / 1000.0) as f32;
        let terrain = self.terrain.get_or_init(|| Terrain::new(replica.content()));
        let (obstacles, mut sweep) =
            (terrain.around(replica, at, reach, at_ms as u64), Sweep::default());
        let mut intent = applied.map_or(Intent::Stop, |steer| steer.intent);
        while at_ms < end_ms {
            while let Some(steer) = pending.next_if(|steer| steer.input_ms <= at_ms) {
                intent = steer.intent;
            }
            let next_ms = pending.peek().map_or(end_ms, |steer| steer.input_ms.min(end_ms));
            let until_ms =
                next_ms.min((at_ms + f64::from(replica.zone().space.tick_ms)).max(at_ms.next_up()));
            let stride = own.speed * ((until_ms - at_ms) / 1000.0) as f32;
            let wish = match intent {
                Intent::Direction(direction) => direction.clamp_length_max(1.0) * stride,
                Intent::Target(target) => (target - at.xz()).clamp_length_max(stride),
                Intent::Stop | Intent::Report { .. } => glam::Vec2::ZERO,
            };
            if wish.is_finite() {
                at = at.with_xz(sweep.slide(
                    &obstacles,
                    |_| true,
                    Body::circle(at.xz(), avatar.radius),
                    wish,
                ));
            }
            at_ms = until_ms;
        }
        Some(at)
    }
}
