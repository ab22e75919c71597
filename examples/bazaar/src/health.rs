//! Health is the game's own state. It is saved with the character, and clients get it as a field.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zoned::{Declarations, Field, PlayerId, Saved, Scene, Transaction};

use crate::game::{Result, tell};

const FULL: u8 = 100;
const BITE: u8 = 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Hero {
    health: u8,
}

#[derive(Default)]
pub(crate) struct Healths(BTreeMap<PlayerId, Hero>);

impl Default for Hero {
    fn default() -> Self {
        Self { health: FULL }
    }
}

impl Healths {
    pub(crate) fn declare(declarations: &mut Declarations) {
        declarations.player_fields([Field::exact("health", |it: &Hero| it.health)]);
    }

    pub(crate) fn load(&mut self, scene: &mut Scene, player: PlayerId) {
        let saved = scene.player(player).and_then(|it| it.saved()?.read().ok());
        self.set(scene, player, saved.unwrap_or_default());
    }

    pub(crate) fn save(&self, player: PlayerId) -> Option<Saved> {
        self.0.get(&player).map(Saved::of)
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.0.remove(&player);
    }

    pub(crate) fn bite(&mut self, scene: &mut Scene, player: PlayerId) -> Result<()> {
        let hero = self.0.get(&player).ok_or("you have left")?;
        self.set(scene, player, Hero { health: hero.health.saturating_sub(BITE) });
        Ok(())
    }

    /// The potion and the healing are stored together, so a crash cannot keep one without the other.
    pub(crate) fn drink(name: &str) -> Transaction {
        Transaction::repeatable("potion")
            .take(name, "potion", 1)
            .save_player(name, Saved::of(&Hero { health: FULL }))
    }

    /// Brings the game's own copy up to date, once that transaction is stored.
    pub(crate) fn heal(&mut self, scene: &mut Scene, name: &str) {
        if let Some(player) = scene.find_player(name).filter(|it| self.0.contains_key(it)) {
            self.set(scene, player, Hero { health: FULL });
            tell(scene, name, "healed", "");
        }
    }

    fn set(&mut self, scene: &mut Scene, player: PlayerId, hero: Hero) {
        scene.project_player(player, hero).expect("the player is here, and health was declared");
        self.0.insert(player, hero);
    }
}
