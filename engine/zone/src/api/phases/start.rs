use std::any::Any;

use super::membership::admit;
use super::simulation::find_touches;
use crate::api::{Game, Scene};
use crate::durable::{Journal, Requests};
use crate::error::StartError;
use crate::level::Levels;
use crate::players::Players;
use crate::records::Records;
use crate::replication::{Declarations, Replication};
use crate::save::{Checkpoints, Restore, SavedGame, Start};
use crate::sim::{Cause, Sim};
use crate::topics::Topics;

/// Builds a scene from what is stored, and tells the game.
pub(crate) fn start(
    levels: &Levels,
    start: Start,
    game: &mut dyn Game,
) -> Result<Scene, StartError> {
    let Start {
        name,
        stored_as,
        seed,
        now_ms,
        records: stored,
        containers,
        snapshot,
        journal,
        arrivals,
    } = start;
    let level = levels.of(&name)?;
    let mut declarations = Declarations::default();
    game.declare(&mut declarations);
    let mut records = Records::new(level.clone(), &name);
    for (key, record) in stored {
        records.learn_world_state(&key, &record);
        records.learn(&key, record);
    }
    for (revision, container) in containers {
        records.containers_mut().learn(container.name().clone(), revision, Some(container));
    }
    let saves = Vec::from_iter(journal.iter().filter_map(|(_, it)| it.zone_state.clone()));
    let mut sim = Sim::new(level.clone(), seed);
    sim.switch_world_state(records.world_state_mask(), Cause::Server);
    let has_hooks = !(game as &dyn Any).is::<()>();
    let mut scene = Scene {
        tick: 0,
        now_ms,
        seed,
        records,
        sim,
        players: Players::new(name.clone(), level.clone()),
        requests: Requests::new(Journal::new(has_hooks, journal, seed, now_ms)),
        replication: Replication::new(&name, level.clone(), declarations)?,
        topics: Topics::default(),
        saved: SavedGame::new(stored_as),
        checkpoints: Checkpoints::default(),
        name,
        level,
    };

    let returned: Vec<_> = arrivals.into_iter().filter_map(|it| admit(&mut scene, it)).collect();
    let Scene { level, records, sim, players, replication, saved, .. } = &mut scene;
    let pawns = Restore { level, records, sim, players, replication, saved }.apply(snapshot);
    // A respawn stores nothing, so the stored records may be a cycle behind the bodies.
    scene.records.respawn(now_ms);
    scene.sim.settle_in(&scene.records, now_ms);
    saves.into_iter().for_each(|save| scene.saved.learn_save(save));
    let saved = scene.saved.game().cloned();
    game.started(&mut scene, saved.as_ref());
    for pawn in pawns {
        if scene.pawn(pawn).is_some() {
            let saved = scene.saved.pawn(pawn).cloned();
            game.spawned(&mut scene, pawn, saved.as_ref());
        }
    }
    if !returned.is_empty() {
        // Otherwise a portal that is reached in the first step would count as arrived on.
        scene.sim.spawn_pending_objects();
        find_touches(&mut scene);
    }
    returned.into_iter().for_each(|player| game.joined(&mut scene, player));
    Ok(scene)
}
