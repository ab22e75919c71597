//! What can be asked of a zone.

use glam::Vec3;
use zoned_ids::Name;
use zoned_objects::{Effects, Refusal, Scope};

use super::transaction::Transaction;
use crate::ids::Entity;
use crate::io::{
    Action, Adjustment, AdminChange, Announcement, ObjectEdit, PartyCall, PlayerEdit, SavedState,
};
use crate::level::Level;
use crate::sim::TouchKind;

/// A number in a task is the index of an object or of a portal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Task {
    /// What a client asked for in the zone of this name.
    Action(String, Action),
    /// Refused on arrival, and answered in its turn.
    Refused(Refusal),
    /// A call that a repeated hook has made again, and that was stored before the crash.
    Repeated,
    Reset(Vec<Scope>),
    /// A change or a question for the zone of this name, which is another.
    Elsewhere(Name, AdminChange),
    /// Counts the objects that are present.
    Count,
    /// Reads the record of this object.
    Read(usize),
    /// Game code has the actor use an object, through every gate.
    Interact {
        placement: String,
        verb: Option<String>,
        payload: Vec<u8>,
    },
    /// The actor has moved onto this object.
    Touch(usize),
    /// A touch that another player brought about, and that the actor must not pay for.
    PassiveTouch(usize),
    /// This pawn or pushed object has moved onto that object.
    PawnTouch(Entity, usize),
    Portal(usize),
    Transfer(Transfer),
    /// The actor has left the party that holds this instance.
    Evict,
    Verb {
        object: usize,
        verb: Option<Name>,
        payload: Vec<u8>,
    },
    SetValue(usize, i32),
    SetState(usize, Name),
    Stamp(usize, u64),
    /// Effects that belong to no object.
    Enact(Box<Effects>),
    Transact(Box<Transaction>),
    Adjust(Box<Adjustment>),
    Party(PartyCall),
    /// Saves the game state of an actor who has been sent to another zone.
    SaveState(SavedState),
    /// Stores nothing but this entry in the journal.
    Journal(Box<Announcement>),
}

/// Where someone is to go, as content or game code names it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Transfer {
    pub(crate) to: Name,
    pub(crate) key: Option<Name>,
    pub(crate) arrive: Option<Vec3>,
}

impl Task {
    pub(crate) fn shift_zone(world_state: Name) -> Self {
        Self::Enact(Box::new(Effects { shift_zone: Some(world_state), ..Effects::default() }))
    }

    pub(crate) fn shift_player(world_states: Vec<Name>) -> Self {
        Self::Enact(Box::new(Effects { shift_player: Some(world_states), ..Effects::default() }))
    }

    pub(crate) fn of_admin(change: AdminChange, level: &Level, now_ms: u64) -> Self {
        match change {
            AdminChange::Reset(scopes) => Self::Reset(scopes),
            AdminChange::Object(placement, edit) => match (level.find(&placement), edit) {
                (None, _) => Self::Refused(Refusal::UnknownObject),
                (Some(object), ObjectEdit::Read) => Self::Read(object),
                (Some(object), ObjectEdit::Verb(verb, payload)) => {
                    Self::Verb { object, verb, payload }
                }
                (Some(object), ObjectEdit::Value(value)) => Self::SetValue(object, value),
                (Some(object), ObjectEdit::Stamp(at_ms)) => {
                    Self::Stamp(object, at_ms.unwrap_or(now_ms))
                }
            },
            AdminChange::Count => Self::Count,
            AdminChange::Switch(world_state) => Self::shift_zone(world_state),
            AdminChange::Player(PlayerEdit::Items(adjustment)) => Self::Adjust(adjustment.into()),
            AdminChange::Player(PlayerEdit::Shift(states)) => Self::shift_player(states),
            AdminChange::Player(PlayerEdit::Travel(to, arrive)) => {
                Self::Transfer(Transfer { to, key: None, arrive })
            }
        }
    }

    pub(crate) fn of_touch(touch: &TouchKind) -> Self {
        match *touch {
            TouchKind::Own(object) => Self::Touch(object),
            TouchKind::Passive(object) => Self::PassiveTouch(object),
            TouchKind::Portal(portal) => Self::Portal(portal),
        }
    }

    /// Whether it resets what belongs to the zone itself.
    pub(super) fn resets_instance(&self) -> bool {
        match self {
            Self::Reset(scopes) => scopes.contains(&Scope::PerInstance),
            task => matches!(task, Self::Action(_, Action::Reset)),
        }
    }

    pub(super) fn is_transfer(&self) -> bool {
        matches!(self, Self::Portal(_) | Self::Transfer(_) | Self::Evict)
    }

    /// Tells a game's call from the others that its hook makes, without the amounts, which a hook
    /// that is repeated may roll anew. The journal stores hashes of it, so it must not change.
    pub(super) fn identity(&self, level: &Level) -> String {
        let id = |object: &usize| &level.object(*object).placement.id;
        match self {
            Self::Transact(transaction) => format!("grant {}", transaction.identity()),
            Self::Verb { object, verb, .. } => {
                format!("verb {}\n{}", id(object), verb.as_deref().unwrap_or_default())
            }
            Self::Interact { placement, verb, .. } => {
                format!("interact {placement}\n{}", verb.as_deref().unwrap_or_default())
            }
            Self::Elsewhere(zone, AdminChange::Object(placement, _)) => {
                format!("object {placement}\nin {zone}")
            }
            Self::Elsewhere(zone, AdminChange::Reset(_)) => format!("reset\nin {zone}"),
            Self::SetValue(object, _) => format!("value {}", id(object)),
            Self::SetState(object, _) => format!("state {}", id(object)),
            Self::Stamp(object, _) => format!("stamp {}", id(object)),
            Self::Reset(_) => "reset".into(),
            Self::Enact(_) => "shift".into(),
            Self::Transfer(_) => "transfer".into(),
            // No other call of the game's makes a commit.
            _ => String::new(),
        }
    }
}
