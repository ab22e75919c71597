use std::collections::BTreeSet;

use parking_lot::Mutex;

/// Far longer than a gateway goes on retrying one call of the admin API.
const LIFETIME_MS: u64 = 600_000;

/// Keeps a checkpoint short. The rest go with the next ones.
const MAX_DELETIONS: usize = 4096;

/// The stored replies to admin requests whose ids a gateway made up. Nobody else can repeat those,
/// so the zone's checkpoints delete them after a while.
#[derive(Default)]
pub(super) struct OneOffReplies(Mutex<BTreeSet<Stored>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stored {
    at_ms: u64,
    pub(super) request_id: String,
}

impl OneOffReplies {
    pub(super) fn add(&self, request_id: &str, at_ms: u64) {
        self.0.lock().insert(Stored { at_ms, request_id: request_id.into() });
    }

    pub(super) fn expired(&self, now_ms: u64) -> Vec<Stored> {
        let replies = self.0.lock();
        let expired = replies.iter().take_while(|it| it.at_ms + LIFETIME_MS <= now_ms);
        expired.take(MAX_DELETIONS).cloned().collect()
    }

    pub(super) fn forget(&self, deleted: &[Stored]) {
        let mut replies = self.0.lock();
        deleted.iter().for_each(|it| _ = replies.remove(it));
    }
}
