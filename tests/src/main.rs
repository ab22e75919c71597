//! `zoned` as the tests start it. Cargo gives a test only its own package's binaries.
//!
//! With `ZONED_TEST_GAME` set it carries game code, as a studio's binary would.

use zoned::{Game, PlayerId, Scene};

struct Rules;

impl Game for Rules {
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let is_saboteur = scene.player(player).is_some_and(|it| it.name() == "saboteur");
        assert!(!(is_saboteur && scene.players().count() > 1 && scene.tick() > 20), "sabotage");
    }

    fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
        scene.player(player).is_some_and(|it| it.name() == "warden")
    }
}

fn main() -> std::process::ExitCode {
    if std::env::var_os("ZONED_TEST_GAME").is_some() {
        zoned::run(|_| Rules)
    } else {
        zoned::run(|_| ())
    }
}
