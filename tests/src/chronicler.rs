//! The game of the fixtures. It saves a little of everything, and says what it has.
//!
//! Old sets hold what it saved and said then, so it may only gain things.

use std::collections::BTreeMap;

use zoned::{
    CallId, Declarations, Entity, Field, Game, Grant, Motion, PawnId, PlayerId, Projection,
    Refusal, Saved, Scene, SceneError, Vec3,
};

/// A timer that is set for this long rings in no run of the tests.
const MILLENNIUM_MS: u64 = 1000 * 365 * 24 * 60 * 60 * 1000;

#[derive(Default)]
pub(crate) struct Chronicler {
    zone: u32,
    entities: BTreeMap<Entity, u32>,
}

struct Wolf {
    hp: u32,
}

impl Game for Chronicler {
    fn declare(&self, declarations: &mut Declarations) {
        let hp = Field::exact("hp", |it: &Wolf| it.hp);
        declarations.archetype(Projection::moving("wolf", Motion::new(12.0)).with(hp));
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        match kind {
            "furnish" => self.furnish(scene, player).expect("the world allows it"),
            "relic" => _ = scene.grant(player, Grant::once("relic").item("relic", 1)),
            "report" => _ = scene.send(player, kind, self.report(scene).as_bytes()),
            _ => _ = scene.send(player, kind, payload),
        }
    }

    fn call_finished(&mut self, scene: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        let outcome = result.as_ref().map_or_else(Refusal::reason, |()| "paid");
        scene.broadcast("relic", outcome.as_bytes()).expect("it is short");
    }

    fn started(&mut self, _: &mut Scene, saved: Option<&Saved>) {
        self.zone = number(saved);
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let saved = scene.player(player).and_then(|it| it.saved());
        self.entities.insert(player.into(), number(saved.as_ref()));
    }

    fn spawned(&mut self, scene: &mut Scene, pawn: PawnId, saved: Option<&Saved>) {
        self.entities.insert(pawn.into(), number(saved));
        scene.project(pawn, &Wolf { hp: number(saved) }).expect("wolves are declared");
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        Some(Saved::of(&self.zone))
    }

    fn save_pawn(&self, _: &Scene, pawn: PawnId) -> Option<Saved> {
        self.entities.get(&pawn.into()).map(Saved::of)
    }

    fn save_player(&self, _: &Scene, player: PlayerId) -> Option<Saved> {
        self.entities.get(&player.into()).map(Saved::of)
    }
}

impl Chronicler {
    fn furnish(&mut self, scene: &mut Scene, player: PlayerId) -> Result<(), SceneError> {
        let wolf = scene.spawn("wolf", Vec3::new(12.0, 0.0, 3.0))?;
        self.spawned(scene, wolf, Some(&Saved::of(&30)));
        self.entities.insert(player.into(), 3);
        self.zone = 7;
        for entity in [Entity::from(wolf), player.into()] {
            scene.set_speed(entity, 4.0)?;
            scene.add_tag(entity, "marked")?;
            scene.set_entity_timer(entity, "doom", MILLENNIUM_MS)?;
        }
        scene.set_timer("doom", MILLENNIUM_MS)
    }

    /// A line for the zone, and then one for each player and pawn in order of name.
    fn report(&self, scene: &Scene) -> String {
        let mark = |is_so: bool, word: &'static str| if is_so { word } else { "" };
        let players = scene.players().map(|(id, it)| (it.name(), Entity::from(id)));
        let pawns = scene.pawns().map(|(id, it)| (it.kind(), Entity::from(id)));
        let mut lines =
            vec![format!("zone {}{}", self.zone, mark(scene.has_timer("doom"), ", doomed"))];
        lines.extend(players.chain(pawns).map(|(name, it)| {
            let Vec3 { x, z, .. } = scene.position(it).unwrap_or_default();
            format!(
                "{name} {} at {x:.1} {z:.1}, speed {}{}{}",
                self.entities[&it],
                scene.speed(it).unwrap_or_default(),
                mark(scene.has_tag(it, "marked"), ", marked"),
                mark(scene.has_entity_timer(it, "doom"), ", doomed"),
            )
        }));
        lines[1..].sort();
        lines.join("\n")
    }
}

fn number(saved: Option<&Saved>) -> u32 {
    saved.map_or(0, |it| it.read().expect("a number was saved"))
}
