//! Transactions from a hook that a crash repeats.

use zoned::{App, CallId, Game, Grant, ObjectChange, Refusal, Saved, Scene, Transaction, Vec3};

use crate::market::town;

/// Counts the uses of the rack in its saved state, and drops a sack for each use of the urn.
#[derive(Default)]
struct Counter {
    uses: u32,
    counting: Option<CallId>,
    sack: Option<String>,
}

impl Game for Counter {
    fn started(&mut self, _: &mut Scene, saved: Option<&Saved>) {
        self.uses = saved.map_or(0, |it| it.read().unwrap());
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        Some(Saved::of(&self.uses))
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        if &*change.placement == "rack" {
            let count = Transaction::repeatable("count").save_zone(Saved::of(&(self.uses + 1)));
            self.counting = Some(scene.transact(count));
        } else {
            let sack = scene.new_drop(Vec3::new(5.0, 0.0, 5.0));
            scene.drop_loot(&sack, Grant::repeatable("shards").item("shard", 1));
            self.sack = Some(sack.id().into());
        }
    }

    fn call_finished(&mut self, _: &mut Scene, call: CallId, result: Result<(), Refusal>) {
        self.uses += u32::from(self.counting == Some(call) && result.is_ok());
    }
}

#[test]
fn saved_state_changes_once_and_a_drop_keeps_its_id() {
    let mut zone = town(App::new(|_| Counter::default()));
    zone.join("ann");
    zone.checkpoint();
    for placement in ["rack", "urn"] {
        zone.interact("ann", placement, None, b"").unwrap();
    }
    for _ in 0..2 {
        zone.advance_ms(300);
        let sacks = Vec::from_iter(zone.scene().containers().map(|it| it.id().to_owned()));
        let game = zone.game::<Counter>().unwrap();
        assert!(game.counting.is_some(), "the hook has run since the zone started");
        assert_eq!((game.uses, vec![game.sack.clone().unwrap()]), (1, sacks));
        zone.crash();
    }
}
