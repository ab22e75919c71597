use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zoned::{
    Declarations, Entity, Field, Game, Motion, PawnId, PlayerId, Projection, Saved, Scene,
    SceneError,
};

const FULL_HEALTH: u32 = 100;
const DAMAGE: u32 = 25;
const SWING_MS: u64 = 400;
const SNIFF_MS: u64 = 250;

/// Distances between centres, in world units.
const REACH: f32 = 2.0;
const SCENT: f32 = 8.0;
const HEEL: f32 = 1.2;

#[derive(Serialize, Deserialize)]
struct Wolf {
    health: u32,
}

#[derive(Default)]
pub(crate) struct Hunt {
    wolves: BTreeMap<PawnId, Wolf>,
}

impl Game for Hunt {
    fn declare(&self, declarations: &mut Declarations) {
        let health = Field::fraction("health", 8, |wolf: &Wolf| (wolf.health, FULL_HEALTH));
        declarations.archetype(Projection::moving("wolf", Motion::new(10.0)).with(health));
    }

    fn spawned(&mut self, scene: &mut Scene, pawn: PawnId, saved: Option<&Saved>) {
        let wolf = saved.and_then(|it| it.read().ok()).unwrap_or(Wolf { health: FULL_HEALTH });
        scene.project(pawn, &wolf).expect("wolves were declared");
        scene.set_entity_timer(pawn, "sniff", SNIFF_MS).expect("the wolf is here");
        self.wolves.insert(pawn, wolf);
    }

    fn save_pawn(&self, _: &Scene, pawn: PawnId) -> Option<Saved> {
        self.wolves.get(&pawn).map(Saved::of)
    }

    fn entity_timer(&mut self, scene: &mut Scene, entity: Entity, name: &str) {
        if let (Entity::Pawn(wolf), "sniff") = (entity, name) {
            sniff(scene, wolf).expect("a timer rings only for a wolf that is here");
        }
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, _payload: &[u8]) {
        if kind == "attack" && !scene.has_entity_timer(player, "swing") {
            self.attack(scene, player).expect("a message comes only from a player who is here");
        }
    }
}

fn sniff(scene: &mut Scene, wolf: PawnId) -> Result<(), SceneError> {
    match nearest(scene, wolf, scene.players().map(|(id, _)| id), SCENT) {
        Some(prey) => scene.follow(wolf, prey, HEEL)?,
        None => scene.resume(wolf)?,
    }
    scene.set_entity_timer(wolf, "sniff", SNIFF_MS)
}

impl Hunt {
    fn attack(&mut self, scene: &mut Scene, player: PlayerId) -> Result<(), SceneError> {
        scene.set_entity_timer(player, "swing", SWING_MS)?;
        let Some(pawn) = nearest(scene, player, self.wolves.keys().copied(), REACH) else {
            return Ok(());
        };
        let wolf = self.wolves.get_mut(&pawn).ok_or(SceneError::NoSuchEntity)?;
        wolf.health = wolf.health.saturating_sub(DAMAGE);
        if wolf.health > 0 {
            return scene.project(pawn, wolf);
        }
        if let Some(bounty) = scene.bounty(pawn) {
            scene.grant(player, bounty.item("pelt", 1));
        }
        self.wolves.remove(&pawn);
        scene.despawn(pawn);
        Ok(())
    }
}

/// Which of `others` is nearest to `entity`, if any is within `range`.
fn nearest<T: Copy + Into<Entity>>(
    scene: &Scene,
    entity: impl Into<Entity>,
    others: impl Iterator<Item = T>,
    range: f32,
) -> Option<T> {
    let here = scene.position(entity)?;
    let measured = others.filter_map(|it| Some((it, scene.position(it)?.distance(here))));
    let near = measured.filter(|(_, distance)| *distance <= range);
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(it, _)| it)
}
