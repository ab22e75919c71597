//! The plaza's game, which tells one player where everyone really is.

use std::collections::BTreeMap;

use glam::{Vec2, vec2};
use zoned::{Game, PlayerId, Scene, Vec3};
use zoned_wire::EntityRef;

use crate::cluster::worlds::PLAZA_SIDE;
use crate::freshness::Truth;

/// A checked player's name is this and its index.
pub(super) const NAME_PREFIX: &str = "player-";

/// Players start anywhere. Those of `zoned bots` have other names, and nobody is told of them.
#[derive(Default)]
pub struct Plaza {
    players: BTreeMap<usize, PlayerId>,
}

impl Game for Plaza {
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let [x, z] = [(); 2].map(|()| 1.0 + scene.random() * (PLAZA_SIDE - 2.0));
        scene.teleport(player, Vec3::new(x, 0.0, z)).expect("the plaza has no walls");
        let name = scene.player(player).expect("it has just joined").name();
        if let Some(index) = name.strip_prefix(NAME_PREFIX).and_then(|it| it.parse().ok()) {
            self.players.insert(index, player);
        }
    }

    /// Nothing has moved yet, so the positions are those at the end of the last tick.
    fn tick(&mut self, scene: &mut Scene) {
        let Some(&first) = self.players.get(&0) else { return };
        let mut payload = Vec::from((scene.tick() as u32 - 1).to_le_bytes());
        for player in (0..).map_while(|index| self.players.get(&index)) {
            let Some((entity, at)) = scene.entity_ref(*player).zip(scene.position(*player)) else {
                return;
            };
            for word in [entity.0, at.x.to_bits(), at.z.to_bits()] {
                payload.extend(word.to_le_bytes());
            }
        }
        scene.send(first, "truth", &payload).expect("2,000 players fit in a message");
    }
}

/// Reads the game's message.
pub(super) fn read_truth(payload: &[u8]) -> Truth {
    let words = Vec::from_iter(payload.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)));
    let player = |[entity, x, z]: &[u32; 3]| -> (EntityRef, Vec2) {
        (EntityRef(*entity), vec2(f32::from_bits(*x), f32::from_bits(*z)))
    };
    Truth { tick: words[0].into(), players: words[1..].as_chunks().0.iter().map(player).collect() }
}
