//! What follows from a change to a player's party.

use zoned_ids::{Name, Revision};

use crate::api::{Game, Scene};
use crate::durable::{Asker, Task};
use crate::io::Membership;

/// Takes in a player's membership, and tells the game what is new in it.
pub(super) fn learn_membership(
    scene: &mut Scene,
    game: &mut dyn Game,
    name: &Name,
    revision: Revision,
    now: Membership,
) {
    let before = scene.players.learn_membership(name, revision, now.clone(), &mut scene.records);
    let player = scene.find_player(name).filter(|it| !scene.players.is_leaving(*it));
    let Some((before, player)) = before.zip(player) else { return };
    if now.party != before.party {
        game.party_changed(scene, player);
    }
    for (party, until_ms) in &now.invitations {
        if before.invitations.get(party) != Some(until_ms) {
            game.invited(scene, player, party);
        }
    }
}

/// Sends away the players who have left the party that holds this instance.
pub(crate) fn evict_outsiders(scene: &mut Scene) {
    for (id, player) in scene.players.take_outsiders(scene.now_ms) {
        scene.requests.submit(Asker::Body(id), Some(player), Task::Evict, scene.now_ms);
    }
}
