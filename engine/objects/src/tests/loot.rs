//! Loot tables, rolled with fixed seeds.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;

/// Rolls gold, two swords or nothing, by these weights.
fn goblin(rolls: u32, [gold, swords, nothing]: [u32; 3]) -> Effects {
    let sword = Uniques { kind: "sword".into(), data: json!({"damage": 7}), quantity: 2 };
    let entries = vec![
        LootEntry { weight: gold, grants: vec![stack("gold", 1)], unique_grants: vec![] },
        LootEntry { weight: swords, grants: vec![], unique_grants: vec![sword] },
        LootEntry { weight: nothing, grants: vec![], unique_grants: vec![] },
    ];
    let table = LootTable { id: "goblin".into(), rolls, entries };
    Effects { tables: vec![table.into()], ..Effects::default() }
}

fn roll(roll_seed: u64, id_seed: u128) -> Effects {
    goblin(64, [1, 1, 1]).rolled(&mut Dice::new(roll_seed, id_seed))
}

#[test]
fn entries_come_up_by_their_weights() {
    const ROLLS: u32 = 4;
    const SEEDS: u32 = 5000;
    for (weights, shares) in [([6, 1, 3], [0.6, 0.1]), ([u32::MAX; 3], [1.0 / 3.0; 2])] {
        let mut counts = [0; 2];
        for seed in 0..SEEDS {
            let loot = goblin(ROLLS, weights).rolled(&mut Dice::new(seed.into(), 0));
            counts[0] += loot.grants.len();
            counts[1] += loot.new_items.len() / 2;
        }
        for (count, share) in counts.into_iter().zip(shares) {
            let found = count as f64 / f64::from(ROLLS * SEEDS);
            assert!((found - share).abs() < 0.015, "{weights:?} gave {counts:?}");
        }
    }
}

#[test]
fn equal_dice_give_equal_loot_and_only_the_roll_seed_picks_it() {
    let picks = |loot: Effects| (loot.grants.len(), loot.new_items.len());
    assert_eq!(roll(1, 1), roll(1, 1));
    assert_eq!(picks(roll(1, 1)), picks(roll(1, 2)));
    assert_ne!(picks(roll(1, 1)), picks(roll(2, 1)));
}

#[test]
fn no_two_items_share_an_id() {
    let mut items = Vec::new();
    for id_seed in (0..20).chain([1 << 64, 1 << 127]) {
        let mut dice = Dice::new(1, id_seed);
        for _ in 0..2 {
            items.extend(goblin(64, [1, 1, 1]).rolled(&mut dice).new_items);
        }
    }
    assert!(items.len() > 1000);
    assert_eq!(BTreeSet::from_iter(items.iter().map(|it| &it.id)).len(), items.len());
}

#[test]
fn a_decision_gives_the_actor_what_it_rolled() {
    let scene = Scene::new(Preset::ClaimOnce, 0, &goblin(64, [1, 1, 1]));
    assert!(scene.definition.may_grant(&scene.record, Trigger::Player(None)));
    let Decision { effects, character, .. } = scene.decide(Trigger::Player(None), true, 0).unwrap();
    let Character { inventory, items, .. } = character.unwrap();
    assert_eq!(inventory.count("gold"), effects.grants.len() as u64);
    assert_eq!(items.count(), effects.new_items.len());
    let sword = items.iter().next().unwrap();
    assert_eq!((&*sword.kind, &sword.data, sword.revision), ("sword", &json!({"damage": 7}), 1));

    let unowned = scene.decide(Trigger::Server(None), false, 0).unwrap().effects;
    assert!(!unowned.may_pay() && unowned.new_items.is_empty());
}
