use std::collections::VecDeque;

use zoned_content::ObjectSettings;
use zoned_ids::Name;
use zoned_objects::Refusal;

use crate::ids::SessionId;
use crate::io::Done;

/// As many committed requests as the store remembers.
const MAX_ANSWERS: usize = 32;

/// The connection that controls an avatar.
#[derive(Debug)]
pub(super) struct Session {
    pub(super) id: SessionId,
    /// The login whose request numbers it continues.
    pub(super) login: Name,
    /// Whether a client is at the other end. Without one, nothing is sent.
    pub(super) is_connected: bool,
    /// The login's latest committed requests by number, oldest first.
    pub(super) answers: VecDeque<(u32, Done)>,
}

/// The resets that a player may still ask for, as a bucket that refills.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ResetAllowance {
    spent: f32,
    at_ms: u64,
}

impl Session {
    pub(super) fn answer_to(&self, number: u32) -> Option<&Done> {
        self.answers.iter().find(|(answered, _)| *answered == number).map(|(_, done)| done)
    }

    pub(super) fn remember(&mut self, number: u32, done: Done) {
        if self.answers.len() >= MAX_ANSWERS {
            self.answers.pop_front();
        }
        self.answers.push_back((number, done));
    }
}

impl ResetAllowance {
    pub(super) fn spend(&mut self, settings: &ObjectSettings, now_ms: u64) -> Result<(), Refusal> {
        let elapsed_s = (now_ms - std::mem::replace(&mut self.at_ms, now_ms)) as f32 / 1000.0;
        self.spent = (self.spent - elapsed_s * settings.resets_per_second).max(0.0);
        if self.spent + 1.0 > settings.reset_burst as f32 {
            return Err(Refusal::RateLimited);
        }
        self.spent += 1.0;
        Ok(())
    }
}
