//! Asking the game for its state, for checkpoints and snapshots.

use crate::api::{Game, Scene};
use crate::ids::PlayerId;
use crate::io::Checkpoint;
use crate::save::{Capture, Extent};

/// What is to be saved at the end of this tick, if anything.
pub(crate) fn checkpoint(scene: &mut Scene, game: &dyn Game) -> Option<Checkpoint> {
    let is_empty = scene.players.len() == 0 && scene.requests.is_empty();
    if scene.checkpoints.is_wanted(is_empty, scene.now_ms) {
        take_checkpoint(scene, game);
    }
    scene.checkpoints.release(&scene.requests)
}

/// All that has not been saved yet.
pub(crate) fn last_checkpoint(scene: &mut Scene, game: &dyn Game) -> Checkpoint {
    take_checkpoint(scene, game);
    scene.checkpoints.release_all()
}

/// What a handover takes along.
pub(crate) fn snapshot(scene: &mut Scene, game: &dyn Game) -> Vec<u8> {
    capture(scene, game, Extent::Whole)
}

pub(super) fn save_player(scene: &mut Scene, game: &dyn Game, player: PlayerId) {
    if let Some(state) = game.save_player(scene, player) {
        scene.players.set_state(player, &state);
    }
}

fn take_checkpoint(scene: &mut Scene, game: &dyn Game) {
    let state = capture(scene, game, Extent::Lasting);
    for player in Vec::from_iter(scene.players().map(|(id, _)| id)) {
        save_player(scene, game, player);
    }
    scene.checkpoints.take(&state, &mut scene.players, &mut scene.requests);
}

fn capture(scene: &mut Scene, game: &dyn Game, extent: Extent) -> Vec<u8> {
    if let Some(state) = game.save(scene) {
        scene.saved.set_game(state);
    }
    let pawns = scene.pawns().filter_map(|(id, _)| Some((id, game.save_pawn(scene, id)?)));
    for (id, state) in Vec::from_iter(pawns) {
        scene.saved.set_pawn(id, state);
    }
    let Scene { level, records, sim, players, replication, saved, .. } = scene;
    Capture { level, records, sim, players, replication, saved }.encode(extent)
}
