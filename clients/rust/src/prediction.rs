use std::collections::VecDeque;
use std::sync::OnceLock;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Body, Sweep};
use zoned_wire::Replica;

use crate::Intent;
use crate::terrain::Terrain;

/// However late the server is, the avatar is not run further ahead of it than this.
const HORIZON_MS: f64 = 2000.0;

/// More than can be sent within the horizon.
const MAX_STEERS: usize = 256;

/// How near to its target the avatar has arrived. It covers a position's quantization.
const ARRIVED: f32 = 0.01;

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
    /// The tick from which the avatar moves by it.
    tick: f64,
}

impl Prediction {
    pub(crate) fn is_in_use(&self) -> bool {
        self.terrain.get().is_some()
    }

    /// The whole step in which a steer arrives moves by it, so it counts from that step's start.
    pub(crate) fn note_steer(&mut self, number: u32, intent: Intent, input_tick: f64) {
        self.steers.pop_back_if(|last| last.number == number);
        if self.steers.len() == MAX_STEERS {
            self.steers.pop_front();
        }
        self.steers.push_back(Steer { number, intent, tick: input_tick.floor() });
    }

    /// Forgets the steers that the server has moved on from, and delays those that it lacks.
    pub(crate) fn reconcile(&mut self, replica: &Replica) {
        let (steered, tick) = (replica.steered(), replica.tick() as f64);
        let applied = self.steers.iter().position(|steer| steer.number == steered);
        self.steers.drain(..applied.unwrap_or(0));
        for steer in &mut self.steers {
            steer.tick = steer.tick.max(tick);
        }

        // The server forgets a target that it has reached, and does not walk back after a push.
        if let Some(steer) = self.steers.front_mut().filter(|_| applied.is_some())
            && let Intent::Target(target) = steer.intent
            && let Some(avatar) = replica.avatar()
            && replica.position(avatar, tick).xz().distance(target) < ARRIVED
        {
            steer.intent = Intent::Stop;
        }
    }

    /// Only the last steer follows the player into a new view, and a place only within its zone.
    pub(crate) fn start_over(&mut self, is_same_zone: bool) {
        self.terrain.take();
        self.steers.drain(..self.steers.len().saturating_sub(1));
        self.steers.retain(|steer| is_same_zone || matches!(steer.intent, Intent::Direction(_)));
        // The new view counts its own ticks.
        if let Some(steer) = self.steers.front_mut() {
            steer.tick = 0.0;
        }
    }

    /// Where the avatar is one tick before `input_tick`, given all that has arrived by `view_tick`.
    /// No new steer can reach back further than that, so none takes back what has been shown.
    pub(crate) fn position(
        &self,
        replica: &Replica,
        view_tick: f64,
        input_tick: f64,
    ) -> Option<Vec3> {
        let (avatar, own) = (replica.avatar()?, replica.own());
        let terrain = self.terrain.get_or_init(|| Terrain::new(replica.content()));
        // Without the triangles, a guess would go through walls and stairs.
        if replica.content().has_terrain {
            return Some(replica.position(avatar, view_tick));
        }
        let tick_ms = f64::from(replica.zone().space.tick_ms);
        let applied = self.steers.front().filter(|steer| steer.number == own.steered);
        let mut pending = self.steers.iter().skip(applied.is_some().into()).peekable();
        // Between ticks, a segment may run into a wall at which the next one will stop it.
        let mut tick = pending.peek().map_or(f64::MAX, |steer| steer.tick).min(view_tick - 1.0);
        let end = (input_tick - 1.0).min(tick + HORIZON_MS / tick_ms);
        let stride = |ticks: f64| own.speed * (ticks * tick_ms / 1000.0) as f32;

        let mut at = replica.position(avatar, tick);
        let now_ms = replica.time_ms() as f64 + (tick - replica.tick() as f64).max(0.0) * tick_ms;
        let reach = avatar.radius + stride((end - tick).max(0.0));
        let obstacles = terrain.around(replica, at, reach, now_ms as u64);
        let mut sweep = Sweep::default();
        let mut intent = applied.map_or(Intent::Stop, |steer| steer.intent);
        while tick < end {
            while let Some(steer) = pending.next_if(|steer| steer.tick <= tick) {
                intent = steer.intent;
            }
            let next = (tick.floor() + 1.0).max(tick.next_up()).min(end);
            let wish = match intent {
                Intent::Direction(way) => way.clamp_length_max(1.0) * stride(next - tick),
                Intent::Target(target) => (target - at.xz()).clamp_length_max(stride(next - tick)),
                Intent::Stop | Intent::Report { .. } => Vec2::ZERO,
            };
            if wish.is_finite() {
                let body = Body::circle(at.xz(), avatar.radius);
                at = at.with_xz(sweep.slide(&obstacles, |_| true, body, wish));
            }
            tick = next;
        }
        Some(at)
    }
}
