//! `zoned` as the tests start it. Cargo gives a test only its own package's binaries.
//!
//! With `ZONED_TEST_GAME` set it carries game code, as a studio's binary would.

mod keeper;

use zoned::{App, Change, Game, PlayerId, Refusal, RuleCall, Scene};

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

/// Grants what the definition's `params` list for the word in the payload, and counts its sales.
fn barter(call: &RuleCall<'_>) -> Result<Change, Refusal> {
    let item = call.params[&*String::from_utf8_lossy(call.payload)].as_str();
    let item = item.ok_or(Refusal::Custom("not_stocked".into()))?;
    Ok(Change::new().grant(item, 1).value(call.record.value + 1))
}

fn main() -> std::process::ExitCode {
    if std::env::var("ZONED_TEST_GAME").is_ok_and(|it| it == "keeper") {
        zoned::run(|_| keeper::Keeper::default())
    } else if std::env::var_os("ZONED_TEST_GAME").is_some() {
        App::new(|_| Rules).rule("barter", barter).run()
    } else {
        zoned::run(|_| ())
    }
}
