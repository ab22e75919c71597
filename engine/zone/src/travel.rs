//! Sending players to other zones.

use glam::Vec3;
use zoned_objects::{Name, Refusal, check_name};

use crate::task::Task;
use crate::{Avatar, CallId, PlayerId, SavedState, Scene};

/// Where a transfer takes a player.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    /// A zone's name, or with a `holder` the prefix of an instance's.
    pub zone: Name,
    /// Whose instance is meant. The store makes it if they have none.
    pub holder: Option<Holder>,
    /// The player's party, which overflow keeps together.
    pub party: Vec<Name>,
    /// Where to arrive, if not at the spawn.
    pub position: Option<Vec3>,
    /// The game state that the character takes along.
    pub state: SavedState,
}

/// Who finds an instance again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    /// The party of this name.
    Party(Name),
    /// This player, while in no party.
    Solo(Name),
    /// Whoever is sent with this key.
    Key(Name),
}

/// Where someone is to go, as content or game code names it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Journey {
    pub(crate) to: Name,
    pub(crate) key: Option<Name>,
    pub(crate) arrive: Option<Vec3>,
}

/// A transfer is stored before it happens. If it is refused, the player stays where they are.
///
/// A player arrives at `arrive` if that is given and has room, and else at the spawn.
impl Scene {
    /// Sends a player to a zone, or to an instance by its name. A template's id, or another prefix,
    /// means the instance of the player's party, which is made if they have none.
    pub fn transfer(&mut self, player: PlayerId, to: &str, arrive: Option<Vec3>) -> CallId {
        self.call(Some(player), Task::Travel(Journey { to: to.into(), key: None, arrive }))
    }

    /// Sends a player to the instance of `prefix` that `key` stands for, whatever their party. It
    /// is made if there is none. A match's id makes a good key.
    pub fn transfer_by_key(
        &mut self,
        player: PlayerId,
        prefix: &str,
        key: &str,
        arrive: Option<Vec3>,
    ) -> CallId {
        let journey = Journey { to: prefix.into(), key: Some(key.into()), arrive };
        self.call(Some(player), Task::Travel(journey))
    }

    pub(crate) fn destination(
        &self,
        actor: &Avatar,
        Journey { to, key, arrive }: &Journey,
    ) -> Result<Destination, Refusal> {
        let holder = match (self.world.template_of(to), key, &actor.party) {
            (Some(_), Some(key), _) if check_name(key).is_ok() => Some(Holder::Key(key.clone())),
            (Some(_), None, Some(party)) => Some(Holder::Party(party.name.clone())),
            (Some(_), None, None) => Some(Holder::Solo(actor.name.clone())),
            (None, None, _) if self.world.map_of(to).is_ok() => None,
            _ => return Err(Refusal::UnknownZone),
        };
        Ok(Destination {
            zone: to.clone(),
            holder,
            party: actor.party.as_ref().map(|it| it.members.clone()).unwrap_or_default(),
            position: arrive.filter(|it| it.is_finite()),
            state: actor.state.bytes.clone(),
        })
    }
}
