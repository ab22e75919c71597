use zoned_objects::Refusal;

use super::arena::{Heard, Witness};
use super::rig::Rig;
use super::spawners::den;
use crate::*;

impl Rig {
    /// Grants one gold too, and returns how much `player` then has in the store.
    fn pay(&mut self, player: &str, grant: Grant) -> u64 {
        let id = self.player(player);
        self.scene().grant(id, grant.item("gold", 1));
        self.run(4);
        self.stored.characters.get(player).map_or(0, |(it, _)| it.inventory.count("gold"))
    }

    fn slay(&mut self) -> u64 {
        let pawn = self.pawns()[0];
        let bounty = self.scene().bounty(pawn).unwrap();
        self.scene().despawn(pawn);
        self.pay("ann", bounty)
    }
}

#[test]
fn each_guard_pays_as_often_as_it_says() {
    let witness = Witness::default();
    let mut rig = den(r#""count": 1"#, witness.clone());
    rig.join_at("bob", 10.0, 10.0);
    let payments = [
        ("ann", Grant::once("boss"), 1),
        ("bob", Grant::once("boss"), 0),
        ("bob", Grant::once("boss").share(1), 1),
        ("ann", Grant::round("wave", 3), 2),
        ("ann", Grant::round("wave", 2), 2),
        ("ann", Grant::round("wave", 4), 3),
        ("ann", Grant::once_per_player("met"), 4),
        ("ann", Grant::once_per_player("met"), 4),
        ("bob", Grant::once_per_player("met"), 2),
        ("ann", Grant::repeatable("toll").cost("gold", 4), 1),
        ("ann", Grant::repeatable("toll").cost("gold", 4), 1),
        ("ann", Grant::repeatable("gift").item("", 1), 1),
    ];
    for (player, grant, gold) in payments {
        assert_eq!(rig.pay(player, grant.clone()), gold, "{player} {grant:?}");
    }
    let refusals = [Refusal::AlreadyClaimed, Refusal::AlreadyClaimed, Refusal::AlreadyClaimed];
    let refusals = refusals.into_iter().chain([Refusal::ConditionFailed, Refusal::InvalidName]);
    assert_eq!(witness.take(), Vec::from_iter(refusals.map(Heard::Refused)));
    let feed: Vec<_> = rig.stored.feed.iter().map(|it| &*it.transition).collect();
    assert_eq!(feed, ["boss", "boss", "wave", "wave", "met", "met", "toll"]);
}

#[test]
fn a_pawn_that_a_crash_revives_pays_nothing_but_the_next_one_does() {
    let mut rig = den(r#""respawn_ms": 3000"#, ());
    for life in 1..=3 {
        rig.settle();
        let checkpoint = rig.stored.zone_state.clone();
        assert_eq!(rig.slay(), life);
        rig.stored.zone_state = checkpoint;
        rig.restart(());
        rig.join("ann");
        assert_eq!(rig.slay(), life);
        rig.run(60);
    }
}

#[test]
fn no_checkpoint_holds_a_death_whose_loot_is_not_stored() {
    let mut rig = den(r#""count": 1"#, ());
    rig.store_is_slow = true;
    assert_eq!(rig.slay(), 0);
    rig.run(80);
    rig.store_is_slow = false;
    rig.restart(());
    rig.join("ann");
    assert_eq!(rig.slay(), 1);
    rig.run(40);
    rig.restart(());
    rig.run(1);
    assert!(rig.pawns().is_empty());
}

#[test]
fn a_spawner_that_is_removed_and_restored_pays_for_its_next_pawn() {
    let mut rig = den(r#""respawn_ms": 500"#, ());
    assert_eq!(rig.slay(), 1);
    for world in [super::arena::arena("", "", "").into(), rig.levels.world().clone()] {
        rig.levels = Levels::new(world);
        rig.hand_over(&["ann".into()], Box::new(()));
        rig.run(20);
    }
    assert_eq!(rig.slay(), 2);
}
