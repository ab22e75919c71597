//! What all the bots have been through.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use zoned_client::Error;

use super::histogram::Histogram;
use crate::commands::rounded;

pub(super) type Tally = Mutex<Report>;

#[derive(Default)]
pub(super) struct Report {
    pub(super) joined: u32,
    /// The time that bots have spent logged in, summed.
    pub(super) played: Duration,
    pub(super) frame_bytes: u64,
    pub(super) frame_gaps: Histogram,
    /// Those that were stored.
    pub(super) interactions: Histogram,
    pub(super) transfers: Histogram,
    pub(super) pauses: Histogram,
    /// The farthest that a pause has put a bot back along its way, in world units.
    pub(super) rewind: f32,
    pub(super) reconnects: u64,
    pub(super) refusals: BTreeMap<String, u64>,
    pub(super) lost_items: u64,
    pub(super) inventories: BTreeMap<String, BTreeMap<String, u64>>,
    pub(super) first_error: Option<Error>,
    /// What kept a bot out, or ended its session.
    errors: BTreeMap<String, u64>,
}

/// Why a run counts as failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum RunError {
    #[error("{0} items vanished from inventories")]
    LostItems(u64),
    #[error("{count} bots failed; the first: {first}")]
    BotsFailed { count: u64, first: Error },
    #[error("only {joined} of {bots} bots got in within --seconds")]
    TooFewJoined { joined: u32, bots: u32 },
}

impl Report {
    pub(super) fn note_error(&mut self, error: &Error) {
        *self.errors.entry(error.reason().into()).or_default() += 1;
        self.first_error.get_or_insert_with(|| error.clone());
    }

    /// What went wrong still counts.
    pub(super) fn forget_times(&mut self) {
        self.frame_gaps = Histogram::default();
        self.interactions = Histogram::default();
        self.transfers = Histogram::default();
        self.pauses = Histogram::default();
    }

    /// Refusals and pauses are part of playing, and fail nothing.
    pub(super) fn check(&self, bots: u32) -> Result<(), RunError> {
        match self.first_error.clone() {
            _ if self.lost_items > 0 => Err(RunError::LostItems(self.lost_items)),
            Some(first) => Err(RunError::BotsFailed { count: self.errors.values().sum(), first }),
            None if self.joined < bots => Err(RunError::TooFewJoined { joined: self.joined, bots }),
            None => Ok(()),
        }
    }

    pub(super) fn summary(&self) -> String {
        let (interactions, transfers) = (self.interactions.count(), self.transfers.count());
        let errors: u64 = self.errors.values().sum();
        format!(
            "{} joined, {interactions} interactions, {transfers} transfers, {errors} errors",
            self.joined
        )
    }

    pub(super) fn json(&self, bots: u32, elapsed: Duration) -> Value {
        json!({
            "bots": bots,
            "joined": self.joined,
            "seconds": elapsed.as_millis() as f64 / 1000.0,
            "frame_gap_ms": self.frame_gaps.json(),
            "interaction_ms": self.interactions.json(),
            "transfer_ms": self.transfers.json(),
            "pause_ms": self.pauses.json(),
            "bytes": self.frame_bytes,
            "bytes_per_bot_s": self.bytes_per_bot_s(),
            "pauses": self.pauses.count(),
            "rewind": rounded(self.rewind),
            "reconnects": self.reconnects,
            "refusals": self.refusals,
            "errors": self.errors,
            "lost_items": self.lost_items,
            "inventories": self.inventories,
        })
    }

    pub(super) fn text(&self, bots: u32, elapsed: Duration) -> String {
        let list = |counts: &BTreeMap<String, u64>| {
            let each = counts.iter().map(|(reason, count)| format!("{count} {reason}"));
            each.reduce(|all, next| format!("{all}, {next}")).unwrap_or("none".into())
        };
        let rows = [
            (
                "bots",
                format!("{} of {bots} joined, for {:.1} s", self.joined, elapsed.as_secs_f64()),
            ),
            ("frame gaps", self.frame_gaps.text()),
            ("interactions", self.interactions.text()),
            ("transfers", self.transfers.text()),
            ("pauses", self.pauses.text()),
            ("rewind", format!("{} units at most", rounded(self.rewind))),
            (
                "bytes",
                format!(
                    "{} in frames, {} a second for each bot",
                    self.frame_bytes,
                    self.bytes_per_bot_s()
                ),
            ),
            ("reconnects", self.reconnects.to_string()),
            ("refusals", list(&self.refusals)),
            ("errors", list(&self.errors)),
            ("lost items", self.lost_items.to_string()),
        ];
        rows.map(|(name, value)| format!("{name:14}{value}")).join("\n")
    }

    fn bytes_per_bot_s(&self) -> u64 {
        (self.frame_bytes as f64 / self.played.as_secs_f64().max(0.001)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warm_up_leaves_its_errors_and_none_of_its_times() {
        let mut report = Report::default();
        report.interactions.note(Duration::from_secs(3));
        report.note_error(&Error::Refused("store_unavailable".into()));
        report.forget_times();
        report.interactions.note(Duration::from_millis(20));

        let json = report.json(1, Duration::from_secs(1));
        assert_eq!(json["interaction_ms"], json!({"count": 1, "p50": 20, "p99": 20, "max": 20}));
        assert_eq!(json["errors"], json!({"store_unavailable": 1}));
    }
}
