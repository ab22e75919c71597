use std::collections::VecDeque;

use glam::Vec3;
use zoned_objects::{Character, Name, Revision};

use crate::records::Viewpoint;
use crate::{CharacterFence, Done, Intent, SessionId};

/// As many committed requests as the store remembers.
const MAX_ANSWERS: usize = 32;

slotmap::new_key_type! {
    /// A player's stay in one zone. It is never reused, so a stale id finds nobody.
    pub struct PlayerId;
}

/// A player's entity.
#[derive(Debug)]
pub struct Avatar {
    pub(crate) name: Name,
    pub(crate) position: Vec3,
    pub(crate) intent: Intent,
    pub(crate) steered: u32,
    pub(crate) viewpoint: Viewpoint,
    pub(crate) session: SessionId,
    pub(crate) login: Name,
    pub(crate) fence: CharacterFence,
    pub(crate) character: Character,
    pub(crate) revision: Revision,
    pub(crate) answers: VecDeque<(u32, Done)>,
    /// What the last checkpoint saved.
    pub(crate) saved_position: Option<Vec3>,
}

impl Avatar {
    /// The player's identity.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the player stands.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// How many of an item the player carries.
    pub fn item_count(&self, item_id: &str) -> u64 {
        self.character.inventory.count(item_id)
    }

    pub(crate) fn answer_to(&self, number: u32) -> Option<&Done> {
        self.answers.iter().find(|(answered, _)| *answered == number).map(|(_, done)| done)
    }

    pub(crate) fn remember(&mut self, number: u32, done: Done) {
        if self.answers.len() >= MAX_ANSWERS {
            self.answers.pop_front();
        }
        self.answers.push_back((number, done));
    }
}
