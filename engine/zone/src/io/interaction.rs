//! A player's use of an object, as game code may refuse it or take it over.

use serde::{Deserialize, Serialize};
use zoned_ids::Name;
use zoned_objects::Refusal;

/// What a player is about to do to an object, a drop or a container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interaction {
    /// Who acts.
    pub player: Name,
    /// The object's id in the map, or the id of the drop or container.
    pub placement: Name,
    /// The verb that their client has sent, or else the definition's own. It may be any text.
    pub verb: Name,
    /// What came with it.
    pub payload: Vec<u8>,
    /// Whether their body has touched the object, and their client has sent nothing.
    pub is_touch: bool,
}

/// What [`Game::review_interaction`](crate::Game::review_interaction) decides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruling {
    /// The object's own rule decides.
    Allow,
    /// Nothing happens, and the client is told this reason.
    Refuse(Refusal),
    /// The object stays as it is, the client is told of a success, and
    /// [`Game::handle_interaction`](crate::Game::handle_interaction) follows.
    TakeOver,
}
