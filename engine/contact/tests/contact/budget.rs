use glam::vec2;
use proptest::{collection::vec, prelude::*};
use zoned_contact::*;

use crate::stage::*;

fn sensors(max_checks: u32) -> Stage {
    Stage::new(options(|it| (it.push_out_fraction, it.max_checks) = (0.0, max_checks)))
}

#[test]
fn a_stampede_is_delayed_but_every_pair_begins_and_ends_once() {
    for step in [0.3, 2.0] {
        let mut stage = sensors(16);
        let ids = stage.line([0.0; 20], ball());
        for tick in 0..60 {
            let wishes = ids.map(|id| (id, vec2(step, if tick % 2 == 0 { 0.2 } else { -0.2 })));
            let work = stage.step(&wishes, &mut ());
            assert!(work.is_over_budget && work.checks <= 16);
        }
        assert_eq!((stage.events.len(), stage.world.touching().len()), (190, 190));

        stage.run(1, &[(ids[7], vec2(0.0, 5.0))]);
        stage.run(15, &[]);
        assert_eq!((stage.events.len(), stage.world.touching().len()), (190 + 19, 190 - 19));
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_broadphase_finds_what_brute_force_finds(
        bodies in vec(
            (
                prop_oneof![9 => point(8.0), 1 => point(10_000.0)],
                prop_oneof![20 => 0.05f32..2.0, 1 => 2f32..5000.0],
            ),
            1..60,
        ),
        max_checks in prop_oneof![Just(10_000), 20u32..60],
    ) {
        let mut stage = sensors(max_checks);
        let ids: Vec<_> =
            bodies.iter().map(|&(at, it)| stage.add(at, Profile::circle(it))).collect();
        let mut expected = Vec::new();
        for (a, first) in bodies.iter().enumerate() {
            for (b, second) in bodies.iter().enumerate().skip(a + 1) {
                if first.0.distance(second.0) < first.1 + second.1 {
                    expected.push([ids[a], ids[b]]);
                }
            }
        }
        stage.run(1 + 2 * (expected.len() + 20) / max_checks as usize, &[]);
        prop_assert_eq!(stage.world.touching(), &expected);
        prop_assert!(stage.events.iter().all(|it| matches!(it, Event::Began { .. })), "an end");
    }
}
