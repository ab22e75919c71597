//! `zoned` as the tests start it. Cargo gives a test only its own package's binaries.
//!
//! With `ZONED_TEST_GAME` set it carries game code, as a studio's binary would.

mod chronicler;
mod envoy;
mod keeper;
mod menagerie;
mod steward;
mod surveyor;
mod trader;

use zoned::{
    App, Change, Declarations, Field, Game, Motion, PlayerId, Projection, Refusal, RuleCall, Scene,
    Vec2, Vec3,
};

struct Rules;

struct Wolf {
    hp: u8,
    loyalty: u8,
}

impl Game for Rules {
    fn declare(&self, declarations: &mut Declarations) {
        declarations.archetype(
            Projection::moving("wolf", Motion::new(12.0))
                .with(Field::exact("hp", |it: &Wolf| it.hp))
                .with(Field::exact("loyalty", |it: &Wolf| it.loyalty).owner_only()),
        );
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        let done = match kind {
            "echo" => scene.send(player, kind, payload),
            "summon" => scene.spawn("wolf", Vec3::new(10.0, 0.0, 5.0)).and_then(|wolf| {
                scene.project(wolf, &Wolf { hp: 30, loyalty: 7 })?;
                scene.set_owner(wolf, Some(player))?;
                scene.walk_to(wolf, Vec2::new(14.0, 5.0))
            }),
            _ => Ok(()),
        };
        done.expect("the test's world allows it");
    }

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
    match std::env::var("ZONED_TEST_GAME").as_deref() {
        Ok("chronicler") => zoned::run(|_| chronicler::Chronicler::default()),
        Ok("envoy") => envoy::app().run(),
        Ok("keeper") => zoned::run(|_| keeper::Keeper::default()),
        Ok("menagerie") => zoned::run(|_| menagerie::Menagerie),
        Ok("steward") => zoned::run(|_| steward::Steward::default()),
        Ok("surveyor") => surveyor::app().run(),
        Ok("trader") => zoned::run(|_| trader::Trader::default()),
        Ok("bazaar") => bazaar::app().run(),
        Ok("hunt") => hunt::app().run(),
        Ok(_) => App::new(|_| Rules).rule("barter", barter).run(),
        Err(_) => zoned::run(|_| ()),
    }
}
