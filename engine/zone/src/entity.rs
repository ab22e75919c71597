use glam::Vec3;
use zoned_objects::Name;

use crate::mover::Mover;
use crate::navigation::Walker;
use crate::spawners::Berth;
use crate::{ObjectId, PlayerId, Saved};

slotmap::new_key_type! {
    /// An entity that game code spawned. It is never reused, so a stale id finds nothing.
    pub struct PawnId;
}

/// Anything in a zone. Calls that take one take any of the three ids too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Entity {
    /// A player's avatar.
    Player(PlayerId),
    /// Something that the server drives.
    Pawn(PawnId),
    /// A level object.
    Object(ObjectId),
}

impl From<PlayerId> for Entity {
    fn from(id: PlayerId) -> Self {
        Self::Player(id)
    }
}

impl From<PawnId> for Entity {
    fn from(id: PawnId) -> Self {
        Self::Pawn(id)
    }
}

impl From<ObjectId> for Entity {
    fn from(id: ObjectId) -> Self {
        Self::Object(id)
    }
}

/// An entity that the server drives: a monster, a cart, a thrown rock.
#[derive(Debug)]
pub struct Pawn {
    pub(crate) kind: Name,
    pub(crate) mover: Mover,
    pub(crate) walker: Walker,
    /// Where it belongs, if a spawner made it.
    pub(crate) berth: Option<Berth>,
    pub(crate) saved: Option<Saved>,
}

impl Pawn {
    /// What it was spawned as.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Where it stands.
    pub fn position(&self) -> Vec3 {
        self.mover.position
    }
}
