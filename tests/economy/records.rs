use zoned::{GameRecord, GameRecordKey, Json, Transaction, json};

use crate::market::{Market, nested, plain};

#[test]
fn a_record_of_each_scope_is_its_own_and_outlasts_a_crash() {
    let mut market = Market::open();
    market.set_party("ann", &["ann"]);
    let keys = [
        GameRecordKey::player("ann", "log"),
        GameRecordKey::player("bob", "log"),
        GameRecordKey::party("ann", "log"),
        GameRecordKey::zone("town", "log"),
        GameRecordKey::global("log"),
    ];
    for (number, key) in keys.iter().enumerate() {
        let record = market.read(key.clone());
        assert_eq!(record, GameRecord::unwritten(key.clone()));
        market.run(plain().put_record(&record, json!(number))).unwrap();
    }
    market.crash();
    for (number, key) in keys.into_iter().enumerate() {
        let record = market.read(key);
        assert_eq!((record.revision.0, record.value), (1, json!(number)));
    }
}

#[test]
fn of_two_deposits_on_one_revision_the_second_takes_nothing() {
    let mut market = Market::open();
    let bank = market.read(GameRecordKey::global("bank"));
    let deposit = |player, bank: &GameRecord| {
        plain()
            .take(player, "gold", 4)
            .put_record(bank, json!(bank.value.as_u64().unwrap_or(0) + 4))
    };
    let calls = ["ann", "bob"].map(|it| market.scene().transact(deposit(it, &bank)));
    assert_eq!(calls.map(|it| market.finish(it)), [Ok(()), Err("record_changed".into())]);
    assert_eq!(market.gold(), [6, 10]);
    assert_eq!(
        market.refusal(plain().give("bob", "gold", 1).require_record(&bank)),
        "record_changed"
    );

    let bank = market.read(bank.key);
    market.run(deposit("bob", &bank)).unwrap();
    assert_eq!((market.gold(), market.game_record(bank.key).value), ([6, 6], json!(8)));
}

#[test]
fn a_repeat_is_told_from_a_changed_record() {
    let mut market = Market::open();
    let plot = GameRecord::unwritten(GameRecordKey::global("plot"));
    let claim = || Transaction::once("claim").put_record(&plot, json!("ann"));
    market.run(claim()).unwrap();
    market.crash();
    assert_eq!(market.refusal(claim()), "already_claimed");
}

#[test]
fn a_record_has_at_most_64_kib_and_a_fit_name() {
    let mut market = Market::open();
    let book = GameRecord::unwritten(GameRecordKey::global("book"));
    let write = |length| plain().put_record(&book, Json::from("x".repeat(length)));
    assert_eq!(market.refusal(write(65_535)), "record_too_large");
    assert_eq!(market.refusal(plain().put_record(&book, nested(65))), "record_too_large");
    assert_eq!(
        market.refusal(plain().save_zone(zoned::Saved::of(&nested(65)))),
        "record_too_large"
    );
    market.run(write(65_534)).unwrap();
    assert!(market.scene().read_record(GameRecordKey::global("")).is_err());
}

#[test]
fn a_player_who_does_not_exist_gets_no_record() {
    let mut market = Market::open();
    let log = GameRecord::unwritten(GameRecordKey::player("erased", "log"));
    assert_eq!(market.refusal(plain().put_record(&log, json!(1))), "not_in_world");
    assert_eq!(market.game_record(log.key.clone()), log);
}

#[test]
fn reads_have_a_bound() {
    let mut market = Market::open();
    let key = GameRecordKey::global("bank");
    let taken = (0..2000).filter(|_| market.scene().read_record(key.clone()).is_ok()).count();
    assert_eq!(taken, 1024);
    market.advance_ms(200);
    assert_eq!(market.read(key).revision.0, 0);
}

#[test]
fn a_party_that_takes_the_name_of_a_disbanded_one_does_not_get_its_bank() {
    let mut market = Market::open();
    market.set_party("red", &["ann"]);
    let bank = GameRecord::unwritten(GameRecordKey::party("red", "bank"));
    market.run(plain().put_record(&bank, json!(500))).unwrap();
    market.set_party("red", &["ann", "bob"]);
    assert_eq!(market.read(bank.key.clone()).value, 500);
    market.set_party("red", &[]);
    market.set_party("red", &["bob"]);
    assert_eq!(market.read(bank.key.clone()), bank);
}
