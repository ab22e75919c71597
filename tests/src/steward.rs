//! A game that pays from its hooks, for the tests of durable requests.

use std::collections::BTreeMap;

use zoned::{CallId, Game, Grant, ObjectChange, PlayerId, Refusal, Saved, Scene};

#[derive(Default)]
pub(crate) struct Steward {
    /// How often each player has left a zone, which is their saved state.
    farewells: BTreeMap<PlayerId, u32>,
}

impl Game for Steward {
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let saved = scene.player(player).and_then(|it| it.saved());
        let farewells = saved.map_or(0, |it| it.read().expect("a count was saved"));
        self.farewells.insert(player, farewells);
        scene.announce(&format!("farewells: {farewells}"));
    }

    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {
        *self.farewells.entry(player).or_default() += 1;
        scene.grant(player, Grant::repeatable("farewell").item("souvenir", 1));
    }

    fn save_player(&self, _: &Scene, player: PlayerId) -> Option<Saved> {
        self.farewells.get(&player).map(Saved::of)
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        if kind == "tip" {
            let name = String::from_utf8_lossy(payload);
            scene.grant_by_name(&name, Grant::repeatable("tip").item("tip", 1));
        } else if kind == "slay" {
            scene.grant(player, Grant::once("dragon").item("scale", 1));
            scene.grant(player, Grant::once("dragon").in_map().item("tooth", 1));
            scene.grant(player, Grant::once("dragon").in_world().item("crown", 1));
        }
        scene.grant(player, Grant::repeatable("wage").item("wage", 1));
        scene.announce("granted");
    }

    fn call_finished(&mut self, scene: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        if let Err(refusal) = result {
            scene.announce(&format!("refused: {}", refusal.reason()));
        }
    }

    fn destroyed(&mut self, scene: &mut Scene, hit: &ObjectChange) {
        if let Some(player) = hit.player.as_ref().and_then(|it| scene.find_player(it)) {
            scene.grant(player, Grant::repeatable("wrecker").item("rubble", 1));
        }
        scene.announce("destroyed");
    }
}
