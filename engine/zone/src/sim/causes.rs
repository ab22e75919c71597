//! Remembers who has moved a player or changed what is under them, so that no player can send
//! another through a portal or spend their items.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_objects::Record;

use super::mover::ARRIVED;
use crate::ids::PlayerId;
use crate::records::Slot;

/// Who has brought a change about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Game code, an operator or the clock.
    Server,
    Player(PlayerId),
    /// Someone in another zone, or whoever pushed the player who set it off.
    Unknown,
}

/// The causes of the changes to a zone's objects and world state.
#[derive(Default)]
pub(super) struct Causes {
    /// These two hold the changes since touches were last looked for.
    records: Vec<(Slot, Cause)>,
    switches: Vec<Cause>,
    /// The last clock stamp of each object that has one, by the object's index.
    stamps: BTreeMap<usize, (u64, Cause)>,
}

/// What has moved one player, apart from their walking.
#[derive(Debug, Default)]
pub(super) struct Displacement {
    /// Whether a body or a solid object has pushed them in the last step.
    is_pushed: bool,
    /// Whether their velocity is one that game code gave them.
    is_launched: bool,
    ride: Option<Ride>,
}

/// A player's stay on a moving object.
#[derive(Clone, Copy, Debug)]
struct Ride {
    slot: Slot,
    stamp_ms: Option<u64>,
    /// Whether they were pushed aboard, or another player set the object off under them.
    is_imposed: bool,
}

impl Cause {
    fn is_other_than(self, player: PlayerId) -> bool {
        match self {
            Self::Server => false,
            Self::Player(id) => id != player,
            Self::Unknown => true,
        }
    }
}

impl Causes {
    /// Notes that the record in `slot` goes from `old` to `new`.
    pub(super) fn note_record(&mut self, slot: Slot, old: &Record, new: &Record, cause: Cause) {
        if new.revision <= old.revision {
            return;
        }
        self.records.push((slot, cause));
        if let Some(stamp_ms) = new.stamp_ms.filter(|it| Some(*it) != old.stamp_ms) {
            self.stamps.insert(slot.object, (stamp_ms, cause));
        }
    }

    /// Notes a switch of the zone's world state.
    pub(super) fn note_switch(&mut self, cause: Cause) {
        self.switches.push(cause);
    }

    pub(super) fn end_step(&mut self) {
        self.records.clear();
        self.switches.clear();
    }

    pub(super) fn has_another_changed(&self, slot: Slot, player: PlayerId) -> bool {
        self.records.iter().any(|(it, cause)| *it == slot && cause.is_other_than(player))
    }

    pub(super) fn has_another_switched(&self, player: PlayerId) -> bool {
        self.switches.iter().any(|it| it.is_other_than(player))
    }

    /// Whether someone other than `player` has set off the object whose `record` is in `slot`.
    pub(super) fn has_another_started(
        &self,
        slot: Slot,
        record: &Record,
        player: PlayerId,
    ) -> bool {
        self.starter(slot, record).is_other_than(player)
    }

    fn starter(&self, slot: Slot, record: &Record) -> Cause {
        let stamp = self.stamps.get(&slot.object).filter(|(it, _)| Some(*it) == record.stamp_ms);
        stamp.map_or(Cause::Server, |(_, cause)| *cause)
    }
}

impl Displacement {
    /// Whether another player may be behind the player's last move.
    pub(super) fn is_imposed(&self) -> bool {
        self.is_pushed || self.ride.is_some_and(|it| it.is_imposed)
    }

    pub(super) fn is_pushed(&self) -> bool {
        self.is_pushed
    }

    pub(super) fn launch(&mut self) {
        self.is_launched = true;
    }

    /// The player has come to rest, or met a body that may have changed their velocity.
    pub(super) fn end_launch(&mut self) {
        self.is_launched = false;
    }

    /// Notes that a contact step moved the player by `way`, when they had asked for `own_step`.
    pub(super) fn note_step(&mut self, own_step: Vec3, way: Vec2) {
        self.is_pushed = !self.is_launched && !accounts_for(own_step, way);
    }

    /// Notes the moving object that `player` stands on, if any.
    pub(super) fn note_ride(
        &mut self,
        carrier: Option<(Slot, &Record)>,
        causes: &Causes,
        player: PlayerId,
        is_walking: bool,
    ) {
        self.ride = carrier.map(|(slot, record)| {
            let starter = causes.starter(slot, record);
            let is_imposed = match self.ride.filter(|it| it.slot == slot) {
                None => self.is_pushed || !is_walking && starter.is_other_than(player),
                Some(ride) if ride.stamp_ms == record.stamp_ms || starter == Cause::Server => {
                    ride.is_imposed
                }
                Some(_) => starter.is_other_than(player),
            };
            Ride { slot, stamp_ms: record.stamp_ms, is_imposed }
        });
    }
}

/// Whether a player's own `step` accounts for the whole `way` that they went. A wall only takes
/// away from a step, whereas a push, a ride or a teleport adds to it.
pub(super) fn accounts_for(step: Vec3, way: Vec2) -> bool {
    way.dot(step.xz()) >= way.length() * (way.length() - ARRIVED)
}
