use glam::Vec3;
use rustc_hash::FxHashMap;
use zoned_wire::{Change, EntityRef, FrameError, Replica, Segment};

use crate::clock::Clock;
use crate::prediction::Prediction;
use crate::smoothing::Glide;
use crate::{Error, Intent};

/// Counts since the login.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The frames received.
    pub frames: u64,
    /// Their size, without the transport's own bytes.
    pub frame_bytes: u64,
    /// How often the gateway was lost. A failover or a transfer keeps the connection.
    pub lost_connections: u64,
}

/// What the driver shows to the game. It reads no clock: `local_ms` is the caller's.
pub(crate) struct View {
    pub(crate) replica: Replica,
    pub(crate) clock: Clock,
    /// When frames stopped coming for want of a zone or a connection.
    pub(crate) paused_ms: Option<f64>,
    pub(crate) ending: Option<Error>,
    pub(crate) traffic: Traffic,
    prediction: Prediction,
    /// The last segment of each mover, kept to measure the next one against.
    movers: FxHashMap<u32, (Segment, Glide)>,
    own_glide: Glide,
}

impl View {
    pub(crate) fn new(replica: Replica) -> Self {
        Self {
            replica,
            clock: Clock::default(),
            paused_ms: Some(0.0),
            ending: None,
            traffic: Traffic::default(),
            prediction: Prediction::default(),
            movers: FxHashMap::default(),
            own_glide: Glide::default(),
        }
    }

    pub(crate) fn pause(&mut self, local_ms: f64) {
        self.paused_ms.get_or_insert(local_ms);
    }

    pub(crate) fn note_steer(&mut self, number: u32, intent: Intent, local_ms: f64) {
        self.prediction.note_steer(number, intent, self.input_tick(local_ms));
    }

    pub(crate) fn apply(&mut self, frame: &[u8], local_ms: f64) -> Result<(), FrameError> {
        let predicted = self.prediction.is_in_use().then(|| self.predict(local_ms)).flatten();
        let (tick_before, resets) = (self.tick(local_ms), self.replica.resets());
        let zone_before = (frame.first() == Some(&0)).then(|| self.replica.zone().name.clone());
        self.replica.apply(frame).inspect_err(|_| self.prediction.start_over(false))?;
        let is_reset = self.replica.resets() != resets;
        self.clock.note_frame(local_ms, self.replica.time_ms(), is_reset);
        self.paused_ms = None;

        if is_reset {
            self.prediction.start_over(zone_before.as_ref() == Some(&self.replica.zone().name));
            self.own_glide = Glide::default();
        }
        self.prediction.reconcile(&self.replica);
        self.follow_movers([tick_before, self.tick(local_ms)], local_ms);
        if let Some(before) = predicted.filter(|_| !is_reset)
            && let Some(after) = self.predict(local_ms)
            && let Some(avatar) = self.replica.entity(self.avatar())
        {
            self.own_glide.correct([before, after], avatar.max_speed(), local_ms);
        }
        Ok(())
    }

    pub(crate) fn avatar(&self) -> EntityRef {
        self.replica.zone().avatar
    }

    /// The tick that the view has reached. It stands still during a pause.
    pub(crate) fn tick(&self, local_ms: f64) -> f64 {
        self.replica.tick_at(self.clock.view_ms(self.paused_ms.unwrap_or(local_ms)))
    }

    pub(crate) fn drawn_position(&self, entity: EntityRef, local_ms: f64) -> Option<Vec3> {
        if entity == self.avatar() {
            return Some(self.predict(local_ms)? + self.own_glide.offset(local_ms));
        }
        let at = self
            .replica
            .entity(entity)?
            .segment()
            .position(&self.replica.zone().space, self.tick(local_ms));
        Some(
            at + self.movers.get(&entity.0).map_or(Vec3::ZERO, |(_, glide)| glide.offset(local_ms)),
        )
    }

    fn predict(&self, local_ms: f64) -> Option<Vec3> {
        self.prediction.position(&self.replica, self.tick(local_ms), self.input_tick(local_ms))
    }

    /// The tick at which a steer that is sent now reaches the zone.
    fn input_tick(&self, local_ms: f64) -> f64 {
        self.replica.tick_at(self.clock.input_ms(self.paused_ms.unwrap_or(local_ms)))
    }

    fn follow_movers(&mut self, ticks: [f64; 2], local_ms: f64) {
        let space = &self.replica.zone().space;
        for change in self.replica.changes() {
            match change {
                Change::Left(id) => drop(self.movers.remove(&id.0)),
                Change::Entered(id) => {
                    let mover = self.replica.entity(*id).filter(|it| it.max_speed() > 0.0);
                    if let Some(mover) = mover {
                        self.movers.insert(id.0, (*mover.segment(), Glide::default()));
                    }
                }
                Change::Moved(id) => {
                    let known = self.replica.entity(*id).zip(self.movers.get_mut(&id.0));
                    let Some((entity, (last, glide))) = known else { continue };
                    let before =
                        std::mem::replace(last, *entity.segment()).position(space, ticks[0]);
                    let positions = [before, last.position(space, ticks[1])];
                    glide.correct(positions, entity.max_speed(), local_ms);
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests;
