use zoned::{Grant, Json, TestZone, Vec2, json};

const WORLD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/world");

/// Ann has 10 gold, a potion and a sword, whose id comes too. Bob has 2 copper.
fn open(zone: &str) -> (TestZone, String) {
    let mut zone = crate::app().test(WORLD, zone).unwrap();
    let (ann, bob) = (zone.join("ann"), zone.join("bob"));
    let kit = Grant::repeatable("kit").item("gold", 10).item("potion", 1);
    zone.scene().grant(ann, kit.unique("sword", json!({"sharpness": 3})));
    zone.scene().grant(bob, Grant::repeatable("kit").item("copper", 2));
    zone.advance_ms(200);
    let sword = zone.items("ann")[0].id.to_string();
    (zone, sword)
}

/// Returns the kind of the last message that the player has had afterwards.
fn ask(zone: &mut TestZone, player: &str, kind: &str, text: impl ToString) -> String {
    zone.send(player, kind, text.to_string().as_bytes());
    zone.advance_ms(400);
    zone.messages(player).last().map_or("", |it| it.0).into()
}

fn offer(zone: &mut TestZone, sword: &str, copper: u32) {
    let terms = json!({"to": "bob", "give": {"gold": 5}, "give_items": [sword], "want": {"copper": copper}});
    ask(zone, "ann", "offer", terms);
}

fn accept(zone: &mut TestZone) -> String {
    ask(zone, "bob", "accept", json!({"from": "ann"}))
}

/// Gold, copper and unique items.
fn wealth(zone: &TestZone, player: &str) -> [u64; 3] {
    [
        zone.item_count(player, "gold"),
        zone.item_count(player, "copper"),
        zone.items(player).len() as u64,
    ]
}

fn health(zone: &TestZone) -> Option<u8> {
    let replica = zone.replica("ann");
    replica.entity(replica.zone().avatar)?.field("health")?.integer()
}

fn sacks(zone: &TestZone, player: &str) -> Vec<String> {
    zone.replica(player).objects().map(|it| it.placement.clone()).collect()
}

#[test]
fn a_trade_moves_everything_and_an_offer_outlasts_a_handover() {
    let (mut zone, sword) = open("market");
    offer(&mut zone, &sword, 2);
    zone.hand_over();
    assert_eq!(accept(&mut zone), "traded");
    assert_eq!(zone.messages("ann").last(), Some(&("traded", &b"bob"[..])));
    assert_eq!([wealth(&zone, "ann"), wealth(&zone, "bob")], [[5, 2, 0], [5, 0, 1]]);
    assert_eq!(zone.replica("bob").items()[&sword].data, json!({"sharpness": 3}));
    assert!(zone.replica("ann").items().is_empty());
}

#[test]
fn a_trade_that_one_side_cannot_pay_moves_nothing() {
    let (mut zone, sword) = open("market");
    offer(&mut zone, &sword, 3);
    assert_eq!(accept(&mut zone), "trade_failed");
    assert_eq!([wealth(&zone, "ann"), wealth(&zone, "bob")], [[10, 0, 1], [0, 2, 0]]);
}

#[test]
fn a_crash_does_not_bring_back_an_accepted_offer() {
    let (mut zone, _) = open("market");
    ask(&mut zone, "ann", "offer", json!({"to": "bob", "give": {"gold": 5}}));
    zone.checkpoint();
    assert_eq!(accept(&mut zone), "traded");
    zone.crash();
    assert_eq!(accept(&mut zone), "trade_failed");
    assert_eq!(zone.item_count("ann", "gold"), 5);
}

#[test]
fn a_dropped_item_outlasts_a_crash_and_goes_to_one_player() {
    let (mut zone, sword) = open("market");
    assert_eq!(ask(&mut zone, "ann", "drop", json!({"item": sword})), "dropped");
    zone.crash();
    let [sack] = &sacks(&zone, "bob")[..] else { panic!("there is one sack") };
    zone.interact("bob", sack, None, b"").unwrap();
    assert_eq!(zone.interact("ann", sack, None, b"").unwrap_err().reason(), "unknown_object");
    assert_eq!((&*zone.items("bob")[0].id, zone.items("ann").len()), (&*sword, 0));
}

#[test]
fn a_rat_drops_once_and_a_potion_heals_through_a_crash() {
    let (mut zone, _) = open("cellar");
    zone.walk("ann", Vec2::new(10.0, 5.0));
    zone.checkpoint();
    for _ in 0..2 {
        (0..3).for_each(|_| drop(ask(&mut zone, "ann", "attack", "")));
        assert_eq!((sacks(&zone, "ann").len(), health(&zone)), (3, Some(70)));
        zone.crash();
    }

    ask(&mut zone, "ann", "attack", "");
    zone.checkpoint();
    assert_eq!(ask(&mut zone, "ann", "drink", ""), "healed");
    zone.crash();
    assert_eq!((zone.item_count("ann", "potion"), health(&zone)), (0, Some(100)));
    assert_eq!(ask(&mut zone, "ann", "drink", ""), "drink_failed");
}

#[test]
fn a_purchase_is_paid_once_although_a_crash_repeats_its_answer() {
    let (mut zone, _) = open("market");
    zone.fake_service("shop", |_| Ok(json!({"ware": "potion", "price": 4, "stats": Json::Null})));
    zone.checkpoint();
    assert_eq!(ask(&mut zone, "ann", "buy", "potion"), "bought");
    zone.crash();
    zone.advance_ms(200);
    assert_eq!((zone.item_count("ann", "gold"), zone.item_count("ann", "potion")), (6, 2));
}

#[test]
fn a_taker_who_repeats_the_terms_is_safe_from_a_new_offer() {
    let (mut zone, sword) = open("market");
    for (swaps, answer) in [(true, "trade_failed"), (false, "traded")] {
        offer(&mut zone, &sword, 1);
        let seen = String::from_utf8_lossy(zone.messages("bob").last().unwrap().1).into_owned();
        if swaps {
            offer(&mut zone, &sword, 2);
        }
        assert_eq!(ask(&mut zone, "bob", "accept", seen), answer);
    }
    assert_eq!(wealth(&zone, "bob"), [5, 1, 1]);
}
