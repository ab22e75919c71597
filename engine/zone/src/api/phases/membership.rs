//! Players coming into the scene and leaving it.

use zoned_ids::{Fence, Name};

use super::saving::save_player;
use crate::api::{Game, Scene};
use crate::durable::Task;
use crate::ids::PlayerId;
use crate::io::{Arrival, Dismissal, Message, Outputs, SavedState};
use crate::players::Joined;

/// Lets a player in, and tells the game.
pub(super) fn join(scene: &mut Scene, game: &mut dyn Game, arrival: Arrival) {
    // One who is back before they were out of the scene gets the state that they left with.
    if let Some(id) = scene.find_player(&arrival.player).filter(|it| scene.players.is_leaving(*it))
    {
        save_player(scene, game, id);
    }
    if let Some(player) = admit(scene, arrival) {
        game.joined(scene, player);
    }
}

/// Returns the player if the game has yet to be told that they have joined.
pub(super) fn admit(scene: &mut Scene, arrival: Arrival) -> Option<PlayerId> {
    match scene.players.join(arrival, &mut scene.records, &mut scene.sim) {
        Joined::Refused => None,
        Joined::New(id) => {
            scene.replication.add_player(scene.players.get(id)?);
            Some(id)
        }
        Joined::TookOver { id, was_leaving } => was_leaving.then_some(id),
    }
}

/// The avatar stands until the game's calls for it have finished, and the game has heard of its last
/// request.
pub(super) fn leave(scene: &mut Scene, game: &mut dyn Game, player: PlayerId) {
    announce_leaving(scene, game, player);
    remove_ready(scene, game);
}

/// Takes out a player whose character the zone's transfer has sent to another zone, with the state
/// `carried`.
pub(super) fn remove_moved(
    scene: &mut Scene,
    game: &mut dyn Game,
    player: &Name,
    fence: Fence,
    carried: &SavedState,
) {
    let mut session = None;
    if let Some(avatar) = scene.players.named(player) {
        if avatar.fence() != fence {
            // A later arrival has brought the player back already.
            return;
        }
        let id = avatar.id();
        session = Some(avatar.session());
        announce_leaving(scene, game, id);
        scene.replication.tell_last_events(id, &scene.records, &scene.players);
        let after = remove(scene, game, id);
        // The transfer has voided the fence that a checkpoint would save this under.
        if after != *carried {
            scene.requests.call_unasked(Some(player.clone()), Task::SaveState(after), scene.now_ms);
        }
    }
    scene.players.mark_moved(player, session);
}

/// Takes out a player whose `fence` the store has refused. Joining again settles who has them.
pub(super) fn remove_fenced(scene: &mut Scene, game: &mut dyn Game, player: &Name, fence: Fence) {
    if let Some(avatar) = scene.players.named(player).filter(|it| it.fence() == fence) {
        let id = avatar.id();
        scene.players.dismiss(avatar.session(), Dismissal::Fenced);
        announce_leaving(scene, game, id);
        remove(scene, game, id);
    }
    scene.players.mark_fenced(player, fence);
}

/// Takes out the players who were leaving and wait for nothing more, and tells `out` what the zone
/// needs to hear from the store.
pub(crate) fn remove_departed(scene: &mut Scene, game: &mut dyn Game, out: &mut Outputs) {
    remove_ready(scene, game);
    let has_calls = |player: &Name| scene.requests.open_calls().oldest_of(player).is_some();
    let reads = &mut out.character_reads;
    scene.players.review_departed(has_calls, &mut scene.records, scene.now_ms, reads);
    out.watches.extend(scene.records.take_watches());
}

/// Writes the tick's frames, and then all that must follow them.
pub(crate) fn send_frames(scene: &mut Scene, game: &mut dyn Game, out: &mut Outputs) {
    note_changed_items(scene);
    let Scene { records, sim, players, replication, now_ms, .. } = scene;
    for session in replication.write_frames(*now_ms, records, sim, players, out) {
        scene.players.dismiss(session, Dismissal::TooSlow);
        if let Some(avatar) = scene.players.of_session(session) {
            announce_leaving(scene, game, avatar.id());
        }
    }
    remove_departed(scene, game, out);
    scene.replication.outbox().flush(out);
    out.topic_calls.extend(scene.topics.end_tick());
    let dismissals = scene.players.take_dismissals();
    out.messages.extend(dismissals.map(|(session, why)| (session, Message::Dismissed(why))));
}

/// Sends the replies that need not wait for the next tick's frames.
pub(crate) fn reply_early(scene: &mut Scene, out: &mut Outputs) {
    note_changed_items(scene);
    let Scene { records, sim, players, replication, tick, .. } = scene;
    replication.reply_early(*tick + 1, records, sim, players, out);
}

fn note_changed_items(scene: &mut Scene) {
    for (player, item) in scene.players.take_changed_items() {
        scene.replication.note_item(player, item);
    }
}

/// Tells the game, unless it knows. It may forget the player then, so their state is saved first.
fn announce_leaving(scene: &mut Scene, game: &mut dyn Game, player: PlayerId) {
    if !scene.players.is_leaving(player) {
        save_player(scene, game, player);
        game.leaving(scene, player);
        let last_call = scene.requests.open_calls().last();
        scene.players.start_leaving(player, last_call, scene.sim.bodies_mut());
    }
}

fn remove_ready(scene: &mut Scene, game: &mut dyn Game) {
    let requests = &scene.requests;
    let is_free = |player: &Name, last_call| {
        !requests.is_storing(player)
            && requests.open_calls().oldest_of(player).is_none_or(|it| it > last_call)
    };
    for player in scene.players.ready_to_leave(is_free) {
        remove(scene, game, player);
    }
}

/// Returns the state that the player leaves with.
fn remove(scene: &mut Scene, game: &dyn Game, player: PlayerId) -> SavedState {
    save_player(scene, game, player);
    scene.replication.remove(player.into());
    let (name, last) = scene.players.remove(player, &mut scene.sim, scene.now_ms);
    let state = last.state.clone().unwrap_or_default();
    scene.checkpoints.note_departure(name, last, &scene.requests);
    state
}
