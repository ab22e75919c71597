//! The game of the tests that run many nodes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use zoned::{CallId, Game, Grant, ObjectChange, PlayerId, Refusal, Saved, Scene};

#[derive(Default)]
pub(crate) struct Keeper {
    is_winding: bool,
    /// Once there is a file at this path, `save` never returns.
    save_trap: Option<PathBuf>,
    prayers: u32,
    own_prayers: BTreeMap<PlayerId, u32>,
}

impl Game for Keeper {
    /// With the player `timekeeper` or a `looter` in it, a zone writes several times a second
    /// unasked. So does one that wrongly believes itself the owner.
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

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        if kind == "beg" {
            scene.grant(player, Grant::repeatable("alms").item("alms", 1));
            scene.announce("begged");
        } else if kind == "flood" {
            for _ in 0..300_000 {
                scene.send(player, kind, payload).expect("the player is here");
            }
        } else if kind == "stall" {
            stall(&String::from_utf8_lossy(payload));
        } else if kind == "stall_in_save" {
            self.save_trap = Some(String::from_utf8_lossy(payload).into_owned().into());
        }
    }

    fn call_finished(&mut self, _: &mut Scene, _: CallId, _: Result<(), Refusal>) {
        self.is_winding = false;
    }

    fn started(&mut self, scene: &mut Scene, saved: Option<&Saved>) {
        if std::env::var("ZONED_TEST_STALL_AT_START").is_ok_and(|it| scene.name().starts_with(&it))
        {
            stall("");
        }
        self.prayers = count(saved);
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        if self.save_trap.as_ref().is_some_and(|it| it.exists()) {
            stall("");
        }
        Some(Saved::of(&self.prayers))
    }

    fn save_player(&self, _: &Scene, player: PlayerId) -> Option<Saved> {
        self.own_prayers.get(&player).map(Saved::of)
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        self.own_prayers
            .insert(player, count(scene.player(player).and_then(|it| it.saved()).as_ref()));
        let is_cursed = scene.player(player).is_some_and(|it| it.name() == "cursed");
        assert!(!is_cursed || scene.name() == "town", "a curse");
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        let Some(player) = change.player.as_ref().and_then(|it| scene.find_player(it)) else {
            return;
        };
        match &*change.placement {
            "bomb" => assert!(HAS_GONE_OFF.swap(true, Ordering::Relaxed), "a bomb"),
            "volcano" => panic!("an eruption"),
            "tar_pit" => stall(""),
            "abyss" => std::process::abort(),
            "ferry" => _ = scene.transfer_by_key(player, "cave", "match", None),
            // Counts prayers in the zone's game state and in the character's.
            "altar" => {
                let own = self.own_prayers.entry(player).or_default();
                (self.prayers, *own) = (self.prayers + 1, *own + 1);
                let here = self.prayers;
                scene.announce(&format!("prayers: {here} here, {own} own"));
            }
            _ => {}
        }
    }
}

/// The bomb goes off once in each process, so its hook does no harm when it comes again.
static HAS_GONE_OFF: AtomicBool = AtomicBool::new(false);

/// A hook that is stuck until there is a file at `path`, which for an empty path is never.
fn stall(path: &str) {
    while !Path::new(path).exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

fn count(saved: Option<&Saved>) -> u32 {
    saved.map_or(0, |it| it.read().expect("a count was saved"))
}
