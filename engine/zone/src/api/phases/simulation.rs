//! The phases in which things move.

use glam::Vec2;

use crate::api::{Game, Scene};
use crate::durable::{Asker, Task};
use crate::ids::{Entity, ObjectId};
use crate::sim::{Arrival, ContactChange, ContactRules, Touch};

/// Spreads a large population over several ticks.
const MAX_SPAWNS_PER_TICK: usize = 512;

/// Keeps each of the map's spawners at its number of pawns.
pub(crate) fn run_spawners(scene: &mut Scene, game: &mut dyn Game) {
    for _ in 0..MAX_SPAWNS_PER_TICK {
        let Some(slot) = scene.sim.spawners().next_due(scene.now_ms) else { return };
        match scene.replication.add_pawn(&mut scene.sim, |sim| sim.fill_slot(slot, None)) {
            Ok(pawn) => game.spawned(scene, pawn, None),
            Err(_) => scene.sim.spawners_mut().postpone(slot, scene.now_ms),
        }
    }
}

pub(crate) fn ring_timers(scene: &mut Scene, game: &mut dyn Game) {
    while let Some((owner, name)) = scene.sim.timers_mut().pop_due(scene.now_ms) {
        match owner {
            Some(entity) => game.entity_timer(scene, entity, &name),
            None => game.timer(scene, &name),
        }
    }
}

/// Leads pawns on their ways. One hook may remove the pawn of the next.
pub(crate) fn navigate(scene: &mut Scene, game: &mut dyn Game) {
    for arrival in scene.sim.navigate(&scene.records, scene.now_ms) {
        match arrival {
            Arrival::Arrived(pawn) if scene.pawn(pawn).is_some() => game.arrived(scene, pawn),
            Arrival::GaveUp(pawn) if scene.pawn(pawn).is_some() => game.gave_up(scene, pawn),
            _ => {}
        }
    }
}

pub(crate) fn move_bodies(scene: &mut Scene, game: &mut dyn Game) {
    let changes = scene.sim.move_bodies(&scene.records, scene.now_ms, game);
    scene.players.follow_bodies(scene.sim.bodies());
    for change in changes {
        match change {
            ContactChange::Began { a, b, depth } => game.contact_began(scene, a, b, depth),
            ContactChange::Ended { a, b } => game.contact_ended(scene, a, b),
        }
    }
}

/// Brings back what has fallen out of a 3D level. One hook may remove the body of the next.
pub(crate) fn catch_fallen(scene: &mut Scene, game: &mut dyn Game) {
    for entity in scene.sim.bodies().fallen() {
        if !scene.sim.bodies().has_fallen(entity) {
            continue;
        }
        match entity {
            Entity::Player(player) => scene.return_to_spawn(player),
            Entity::Object(ObjectId(index)) => scene.sim.bodies_mut().put_back(index),
            Entity::Pawn(_) => {}
        }
        game.fell(scene, entity);
        if let Entity::Pawn(pawn) = entity
            && scene.sim.bodies().has_fallen(entity)
        {
            scene.despawn(pawn);
        }
    }
}

/// Makes a request of each portal and object that a body has just set off by touching it.
pub(crate) fn find_touches(scene: &mut Scene) {
    for Touch { player, kind } in scene.sim.find_touches(&scene.records, scene.now_ms) {
        let actor = scene.players.get(player).map(|it| it.player().clone());
        scene.requests.submit(Asker::Body(player), actor, Task::of_touch(&kind), scene.now_ms);
    }
    for (toucher, object) in scene.sim.find_pawn_touches(&scene.records, scene.now_ms) {
        scene.requests.submit(Asker::Pawn, None, Task::PawnTouch(toucher, object), scene.now_ms);
    }
}

impl ContactRules for dyn Game {
    fn may_collide(&self, a: Entity, b: Entity) -> bool {
        Game::may_collide(self, a, b)
    }

    fn soft_push(&mut self, entity: Entity, push: Vec2) -> bool {
        Game::soft_push(self, entity, push)
    }

    fn impulse(&mut self, entity: Entity, velocity: Vec2, spin: f32) -> bool {
        Game::impulse(self, entity, velocity, spin)
    }

    fn displace(&mut self, entity: Entity, offset: Vec2) -> bool {
        Game::displace(self, entity, offset)
    }
}
