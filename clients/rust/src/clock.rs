use std::collections::VecDeque;

/// For how long the quickest frame sets the offset. It spans two heartbeats.
const WINDOW_MS: f64 = 5000.0;

const PINGS_KEPT: usize = 5;

/// The server's clock, as frames and pings reveal it. Queues only ever add delay, so the least
/// delayed sample is the best.
#[derive(Default)]
pub(crate) struct Clock {
    /// Arrivals, each with the local time less the server's. The offsets rise.
    offsets: VecDeque<(f64, f64)>,
    round_trips_ms: VecDeque<f64>,
}

impl Clock {
    pub(crate) fn note_frame(&mut self, local_ms: f64, frame_ms: u64, is_reset: bool) {
        let offset = local_ms - frame_ms as f64;
        while self.offsets.pop_back_if(|(_, it)| is_reset || *it >= offset).is_some() {}
        while self.offsets.pop_front_if(|(at_ms, _)| *at_ms < local_ms - WINDOW_MS).is_some() {}
        self.offsets.push_back((local_ms, offset));
    }

    pub(crate) fn note_round_trip(&mut self, ms: f64) {
        if self.round_trips_ms.len() == PINGS_KEPT {
            self.round_trips_ms.pop_front();
        }
        self.round_trips_ms.push_back(ms);
    }

    pub(crate) fn round_trip_ms(&self) -> Option<f64> {
        self.round_trips_ms.iter().copied().reduce(f64::min)
    }

    /// The time up to which all news has arrived.
    pub(crate) fn view_ms(&self, local_ms: f64) -> f64 {
        local_ms - self.offsets.front().map_or(0.0, |(_, offset)| *offset)
    }

    pub(crate) fn server_ms(&self, local_ms: f64) -> f64 {
        self.view_ms(local_ms) + self.round_trip_ms().unwrap_or(0.0) / 2.0
    }

    /// When a steer that is sent now reaches the zone.
    pub(crate) fn input_ms(&self, local_ms: f64) -> f64 {
        self.view_ms(local_ms) + self.round_trip_ms().unwrap_or(0.0)
    }
}
