//! The game of the tests that run many nodes.

use zoned::{CallId, Game, ObjectChange, PlayerId, Refusal, Scene};

#[derive(Default)]
pub(crate) struct Keeper {
    is_winding: bool,
}

impl Game for Keeper {
    /// With the player `timekeeper` or a `looter` in it, a zone writes several times a second unasked.
    /// So does one that wrongly believes itself the owner.
    fn tick(&mut self, scene: &mut Scene) {
        let winds = |name: &str| name == "timekeeper" || name.starts_with("looter");
        if scene.tick().is_multiple_of(5)
            && scene.players().any(|(_, it)| winds(it.name()))
            && let Some(clock) = scene.resolve("clock")
            && !std::mem::replace(&mut self.is_winding, true)
        {
            scene.apply_verb(clock, None, &[], None);
        }
    }

    fn call_finished(&mut self, _: &mut Scene, _: CallId, _: Result<(), Refusal>) {
        self.is_winding = false;
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let is_cursed = scene.player(player).is_some_and(|it| it.name() == "cursed");
        assert!(!is_cursed || scene.name() == "town", "a curse");
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        let Some(player) = change.player.as_ref().and_then(|it| scene.find_player(it)) else {
            return;
        };
        match &*change.placement {
            "bomb" => panic!("a bomb"),
            "ferry" => _ = scene.transfer_by_key(player, "cave", "match", None),
            // Counts prayers in the zone's game state and in the character's.
            "altar" => {
                let next = |state: &[u8]| state.first().map_or(1, |count| count + 1);
                let own = scene.player(player).map_or(0, |it| next(it.saved_state()));
                let here = next(scene.saved_state());
                scene.save_state(&[here]);
                scene.save_player_state(player, &[own]);
                scene.announce(&format!("prayers: {here} here, {own} own"));
            }
            _ => {}
        }
    }
}
