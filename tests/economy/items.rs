use std::collections::BTreeSet;

use zoned::{Json, json};

use crate::market::{Market, nested, plain};

fn fill(market: &mut Market, count: u32) -> Result<(), String> {
    market.run((0..count).fold(plain(), |all, it| all.make_item("ann", "arrow", json!({"n": it}))))
}

fn used(market: &mut Market, placement: &str) -> Result<(), String> {
    market.interact("ann", placement, None, b"").map_err(|it| it.reason().into())
}

#[test]
fn the_catalog_makes_unique_items_and_asks_for_them() {
    let mut market = Market::open();
    market.run(plain().make_item("ann", "key", json!({"door": "cellar"}))).unwrap();
    assert_eq!(used(&mut market, "door"), Err("condition_failed".into()));
    assert_eq!(used(&mut market, "lock"), Err("condition_failed".into()));

    for placement in ["rack", "door", "door"] {
        used(&mut market, placement).unwrap();
    }
    assert_eq!(market.replica("ann").items().len(), 2);
    used(&mut market, "lock").unwrap();
    let left = Vec::from_iter(market.replica("ann").items().values().map(|it| it.data.clone()));
    assert_eq!(left, [json!({"door": "cellar"})]);
}

#[test]
fn a_table_pays_by_its_weights_with_ids_that_no_crash_repeats() {
    let mut market = Market::open();
    for round in 0..400 {
        if round % 100 == 0 {
            market.crash();
        }
        used(&mut market, "urn").unwrap();
        market.advance_ms(100);
    }
    let rings = BTreeSet::from_iter(market.items("ann").into_iter().map(|it| it.id)).len() as u64;
    assert_eq!(rings + market.item_count("ann", "bone"), 400);
    assert!((70..130).contains(&rings), "{rings}");
}

#[test]
fn a_keyed_roll_is_not_rolled_again_after_a_crash() {
    let mut market = Market::open();
    let boss = || zoned::Transaction::once("boss").roll("ann", "urn");
    market.run(boss()).unwrap();
    let loot = (market.items("ann"), market.item_count("ann", "bone"));
    market.crash();
    assert_eq!(market.refusal(boss()), "already_claimed");
    assert_eq!((market.items("ann"), market.item_count("ann", "bone")), loot);
}

#[test]
fn a_change_rests_on_the_item_as_it_was_read() {
    let mut market = Market::open();
    let sword = market.sword("ann");
    let whet =
        |sharpness: u32| plain().set_item_data("ann", &sword, json!({"sharpness": sharpness}));
    market.run(whet(4)).unwrap();
    assert_eq!(market.refusal(whet(5)), "condition_failed");
    assert_eq!(market.replica("ann").items()[&*sword.id].data["sharpness"], 4);

    market.run(plain().destroy_item("ann", &sword.id)).unwrap();
    assert!(market.items("ann").is_empty() && market.replica("ann").items().is_empty());
}

#[test]
fn a_full_bag_comes_back_whole_and_takes_no_more() {
    let mut market = Market::open();
    (0..4).for_each(|_| fill(&mut market, 1024).unwrap());
    assert_eq!(fill(&mut market, 1), Err("too_many_items".into()));
    let sword = market.sword("bob");
    assert_eq!(market.refusal(plain().move_item("bob", "ann", &sword.id)), "too_many_items");

    for restart in [zoned::TestZone::hand_over, zoned::TestZone::crash] {
        restart(&mut market);
        market.advance_ms(20_000);
        let replica = market.replica("ann");
        assert_eq!((replica.has_all_items(), replica.items().len()), (true, 4096));
    }
    assert_eq!(market.replica("bob").items().len(), 1);
}

#[test]
fn data_has_at_most_4096_bytes() {
    let mut market = Market::open();
    let scroll = |length| plain().make_item("ann", "scroll", Json::from("x".repeat(length)));
    assert_eq!(market.refusal(scroll(4095)), "item_too_large");
    market.run(scroll(4094)).unwrap();
}

#[test]
fn the_deepest_data_that_is_taken_can_be_read_back_from_a_bag_and_from_a_drop() {
    let mut market = Market::open();
    assert_eq!(market.refusal(plain().make_item("ann", "doll", nested(65))), "item_too_large");
    let sack = market.scene().new_drop(zoned::Vec3::new(5.0, 0.0, 5.0));
    let dolls = plain().make_item("ann", "doll", nested(64)).place(&sack);
    market.run(dolls.make_item(&sack, "doll", nested(64))).unwrap();
    market.crash();
    used(&mut market, sack.id()).unwrap();
    assert_eq!(
        Vec::from_iter(market.items("ann").into_iter().map(|it| it.data)),
        [64, 64].map(nested)
    );
}
