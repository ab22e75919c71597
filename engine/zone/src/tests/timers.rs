use super::arena::{Heard, Witness, arena};
use super::rig::Rig;
use crate::*;

#[test]
fn timers_ring_once_in_order_unless_replaced_cancelled_or_orphaned() {
    let witness = Witness::default();
    let mut rig = Rig::new(&arena("", "", ""), witness.clone());
    let (kept, gone) = (rig.spawn("ball", 10.0, 10.0), rig.spawn("ball", 20.0, 10.0));
    let scene = rig.scene();
    for (name, after_ms) in [("late", 50), ("late", 120), ("never", 50)] {
        scene.set_timer(name, after_ms).unwrap();
    }
    [kept, gone].into_iter().for_each(|pawn| scene.set_entity_timer(pawn, "bite", 110).unwrap());
    assert!(scene.cancel_timer("never") && scene.despawn(gone) && scene.has_timer("late"));
    assert!(scene.set_entity_timer(gone, "bite", 1).is_err() && scene.set_timer("", 1).is_err());
    assert!(scene.has_entity_timer(kept, "bite") && !scene.has_entity_timer(gone, "bite"));
    assert!(!scene.has_timer("bite") && !scene.cancel_entity_timer(kept, "late"));

    rig.run(2);
    assert_eq!(witness.take(), []);
    rig.run(10);
    let bite = Heard::Rang(Some(kept.into()), "bite".into());
    assert_eq!(witness.take(), [bite, Heard::Rang(None, "late".into())]);
}

#[test]
fn a_timer_that_sets_itself_rings_once_a_tick() {
    struct Metronome(u32);
    impl Game for Metronome {
        fn started(&mut self, scene: &mut Scene, _: Option<&Saved>) {
            scene.set_timer("beat", 0).unwrap();
        }
        fn timer(&mut self, scene: &mut Scene, name: &str) {
            self.0 += 1;
            scene.set_timer(name, 0).unwrap();
        }
    }
    let games = || Box::new(Metronome(0)) as Box<dyn Game>;
    let mut zone = super::rig::test_zone(arena("", "", ""), games);
    zone.advance_ms(500);
    assert_eq!(zone.game::<Metronome>().unwrap().0, 10);
}
