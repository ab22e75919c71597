use zoned::{Condition, Grant, Saved, Transaction};

use crate::market::{Market, plain};

#[test]
fn a_step_that_fails_undoes_those_before_it() {
    let mut market = Market::open();
    let sword = market.sword("ann");
    let sale = |price| {
        plain()
            .move_item("ann", "bob", &sword.id)
            .flag("ann", "seller")
            .move_count("bob", "ann", "gold", price)
    };
    assert_eq!(market.refusal(sale(11)), "condition_failed");
    assert_eq!((market.gold(), market.items("ann")), ([10, 10], vec![sword.clone()]));
    let is_seller = Condition::parse(r#"{"has_flag": "seller"}"#).unwrap();
    assert_eq!(market.refusal(plain().require("ann", &is_seller)), "condition_failed");

    market.run(sale(10).require("ann", &is_seller)).unwrap();
    assert_eq!(
        (market.gold(), market.items("ann").len(), market.items("bob").len()),
        ([20, 0], 0, 1)
    );
    assert_eq!(market.replica("ann").inventory()["gold"], 20);
    assert_eq!(market.refusal(sale(0)), "unknown_item");
}

#[test]
fn a_key_counts_once_through_a_crash_although_the_first_has_used_up_what_the_second_needs() {
    let mut market = Market::open();
    let toll = || Transaction::once("toll").move_count("ann", "bob", "gold", 10);
    market.run(toll()).unwrap();
    assert_eq!(market.refusal(toll()), "already_claimed");
    market.crash();
    assert_eq!(market.refusal(toll()), "already_claimed");
    assert_eq!(market.gold(), [0, 20]);

    let prize = |round| Transaction::round("prize", round).give("ann", "gold", 1);
    assert_eq!([2, 2, 1, 3].map(|it| market.run(prize(it)).is_ok()), [true, false, false, true]);
}

#[test]
fn of_two_sales_of_one_item_in_one_tick_the_first_wins() {
    let mut market = Market::open();
    market.join("cy");
    let sword = market.sword("ann");
    let calls =
        ["bob", "cy"].map(|to| market.scene().transact(plain().move_item("ann", to, &sword.id)));
    assert_eq!(calls.map(|it| market.finish(it)), [Ok(()), Err("unknown_item".into())]);
    assert_eq!(["ann", "bob", "cy"].map(|it| market.items(it).len()), [0, 1, 0]);
}

#[test]
fn transactions_in_flight_together_see_each_other() {
    let mut market = Market::open();
    let sword = market.sword("ann");
    let passes = [("ann", "bob"), ("bob", "ann")].into_iter().cycle().take(21);
    let calls = Vec::from_iter(passes.map(|(from, to)| {
        market
            .scene()
            .transact(plain().move_item(from, to, &sword.id).move_count(to, from, "gold", 10))
    }));
    calls.into_iter().for_each(|it| market.finish(it).unwrap());
    assert_eq!((market.gold(), market.items("bob")[0].revision), ([20, 0], 22));
    assert!(market.replica("ann").items().is_empty() && market.replica("bob").items().len() == 1);
}

#[test]
fn a_player_who_is_offline_is_paid_once_and_a_stranger_is_not() {
    let mut market = Market::open();
    let sword = market.sword("ann");
    market.leave("bob");
    market.crash();
    let mail =
        || Transaction::once("mail").move_item("ann", "bob", &sword.id).take("bob", "gold", 1);
    market.run(mail()).unwrap();
    assert_eq!(market.refusal(mail()), "already_claimed");
    let call = market.scene().grant_by_name("bob", Grant::repeatable("gift").item("gold", 5));
    market.finish(call).unwrap();

    let is_common = Condition::parse(r#"{"not": {"has_flag": "king"}}"#).unwrap();
    assert_eq!(market.refusal(plain().require("bob", &is_common)), "not_in_world");

    market.join("bob");
    market.step();
    assert_eq!(
        (market.replica("bob").inventory()["gold"], market.replica("bob").items().len()),
        (14, 1)
    );
    assert_eq!(market.refusal(plain().move_count("ann", "nobody", "gold", 1)), "not_in_world");
    assert_eq!(market.gold(), [10, 14]);
}

#[test]
fn sixty_four_players_take_part_and_each_limit_has_its_own_refusal() {
    let mut market = Market::open();
    let names = Vec::from_iter((0..65).map(|it| format!("raider {it}")));
    names.iter().for_each(|it| _ = market.join(it));
    let pay = |names: &[String]| names.iter().fold(plain(), |all, it| all.give(it, "gold", 1));
    assert_eq!(market.refusal(pay(&names)), "too_many_players");
    market.run(pay(&names[..64])).unwrap();
    assert_eq!(names.iter().map(|it| market.item_count(it, "gold")).sum::<u64>(), 64);

    assert_eq!(market.refusal(pay(&vec!["ann".into(); 1025])), "too_many_steps");
    assert_eq!(market.refusal(plain().give("ann", "", 1)), "invalid_name");
    assert_eq!(market.refusal(plain().roll("ann", "nothing")), "unknown_loot_table");
}

#[test]
fn saved_state_is_stored_with_the_change_and_an_earlier_checkpoint_does_not_undo_it() {
    let mut market = Market::open();
    market.listener().state = Some(1);
    market.checkpoint();
    let saves = |price| {
        plain()
            .take("ann", "gold", price)
            .save_player("ann", Saved::of(&2))
            .save_zone(Saved::of(&2))
    };
    let states = |market: &mut Market| {
        market.crash();
        let ann = market.scene().find_player("ann").unwrap();
        let own: u32 = market.scene().player(ann).unwrap().saved().unwrap().read().unwrap();
        (own, market.listener().state)
    };
    assert_eq!(market.refusal(saves(11)), "condition_failed");
    assert_eq!(states(&mut market), (1, Some(1)));

    market.run(saves(1)).unwrap();
    assert_eq!(states(&mut market), (2, Some(2)));

    market.listener().state = Some(3);
    market.checkpoint();
    assert_eq!(states(&mut market), (3, Some(3)));
}
