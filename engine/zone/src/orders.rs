//! What operators ask of a zone.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_objects::{Effects, Name, Refusal, Scope, Stack};

use crate::task::{Asker, Request, Task};
use crate::travel::Journey;
use crate::{FeedEntry, Scene};

/// A request from the admin API.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdminCall {
    /// Pairs the answer with its caller.
    pub number: u64,
    /// Makes a retry harmless.
    pub request_id: Name,
    /// The actor, who pays and is granted, and says whose record is meant.
    pub player: Option<Name>,
}

/// An operator's change. No reach, harm or reset policy is asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// Returns the objects of these scopes to their initial state.
    Reset(Vec<Scope>),
    /// Changes the object with this placement id.
    Object(String, ObjectOrder),
    /// Switches the zone to a world state.
    Switch(Name),
    /// Changes the actor.
    Player(PlayerOrder),
}

/// An operator's change to an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectOrder {
    /// Applies a verb, or else the definition's own, with a payload.
    Verb(Option<Name>, Vec<u8>),
    /// Sets its value.
    Value(i32),
    /// Stamps its clock with this time, or else with the present.
    Stamp(Option<u64>),
}

/// An operator's change to a character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlayerOrder {
    /// Gives and takes items.
    Items(Adjustment),
    /// Puts it in these world states, or with none back in the zone's.
    Shift(Vec<Name>),
    /// Sends it to a zone, or to its party's instance of a prefix, and to a place there.
    Travel(Name, Option<Vec3>),
}

/// Items that an operator gives or takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// What the player gets.
    pub grants: Vec<Stack>,
    /// What the player loses.
    pub costs: Vec<Stack>,
    /// Under which id, and why.
    pub ticket: Ticket,
}

/// The store honours a ticket once for each player, wherever they are and however late it is
/// repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// The operator's id for it.
    pub request_id: Name,
    /// The operator's words.
    pub reason: String,
}

impl Adjustment {
    /// What it does to a character.
    pub fn effects(&self) -> Effects {
        Effects { grants: self.grants.clone(), costs: self.costs.clone(), ..Effects::default() }
    }

    /// What the feed says of it.
    pub fn entry(&self, at_ms: u64, zone: Name, player: Name) -> FeedEntry {
        let Self { grants, costs, ticket } = self.clone();
        FeedEntry {
            at_ms,
            zone,
            player: Some(player),
            placement: "".into(),
            transition: "admin".into(),
            grants,
            costs,
            event_ids: Vec::new(),
            ticket: Some(ticket),
        }
    }
}

impl Scene {
    pub(crate) fn take_order(&mut self, call: AdminCall, order: Order) {
        let session =
            call.player.as_ref().map(|name| Some(self.avatars[self.find_player(name)?].session));
        let task = if session == Some(None) {
            Task::Refused(Refusal::NotInWorld)
        } else {
            self.task_for(order)
        };
        self.requests.push(Request::new(Asker::Admin(call), session.flatten(), task, self.now_ms));
    }

    fn task_for(&self, order: Order) -> Task {
        let enact = |effects: Effects| Task::Enact(effects.into());
        match order {
            Order::Reset(scopes) => Task::Reset(scopes),
            Order::Object(placement, order) => match (self.level.find(&placement), order) {
                (None, _) => Task::Refused(Refusal::UnknownObject),
                (Some(object), ObjectOrder::Verb(verb, payload)) => {
                    Task::Verb { object, verb, payload }
                }
                (Some(object), ObjectOrder::Value(value)) => Task::SetValue(object, value),
                (Some(object), ObjectOrder::Stamp(at_ms)) => {
                    Task::Stamp(object, at_ms.unwrap_or(self.now_ms))
                }
            },
            Order::Switch(state) => {
                enact(Effects { shift_zone: Some(state), ..Effects::default() })
            }
            Order::Player(PlayerOrder::Items(adjustment)) => Task::Adjust(adjustment.into()),
            Order::Player(PlayerOrder::Shift(states)) => {
                enact(Effects { shift_player: Some(states), ..Effects::default() })
            }
            Order::Player(PlayerOrder::Travel(to, arrive)) => {
                Task::Travel(Journey { to, key: None, arrive })
            }
        }
    }
}
