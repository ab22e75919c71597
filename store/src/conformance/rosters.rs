//! Parties: their members, invitations and ends.

use futures_util::future::join_all;
use serde_json::{Value, json};
use zoned_ids::Name;

use super::*;
use crate::PartyChange::{Accept, Add, Invite, Remove, Set};
use crate::parties::PartyRefusal;

/// Each letter is a player.
fn players(letters: &str) -> Vec<Name> {
    letters.chars().map(|it| it.to_string().into()).collect()
}

/// The party's members afterwards, end to end.
async fn change(
    store: &Store,
    party: &str,
    change: PartyChange,
) -> std::result::Result<String, PartyRefusal> {
    parties::change(store, party, &change).await.unwrap().map(String::from_iter)
}

async fn set_party(store: &Store, party: &str, members: &str) {
    assert_eq!(change(store, party, Set(players(members))).await.unwrap(), members);
}

pub(super) async fn a_player_is_in_one_party(store: &Store) {
    let set = async |party, members| set_party(store, party, members).await;
    let everyone = async || {
        let mut found = Vec::new();
        for player in ["a", "b", "c", "d"] {
            let roster = parties::of(store, player).await.unwrap();
            found.push(format!(
                "{}:{}",
                roster.party.unwrap_or_default(),
                String::from_iter(roster.members)
            ));
        }
        found
    };
    set("red", "abc").await;
    set("blue", "cd").await;
    assert_eq!(everyone().await, ["red:ab", "red:ab", "blue:cd", "blue:cd"]);
    set("red", "bd").await;
    assert_eq!(everyone().await, [":", "red:bd", "blue:c", "red:bd"]);

    tokio::join!(set("red", "ac"), set("blue", "ac"));
    let [a, b, c, d] = everyone().await.try_into().unwrap();
    assert!(a == c && a.ends_with(":ac") && b == ":" && d == ":", "{a} {b} {c} {d}");
}

pub(super) async fn changes_to_a_party_that_race_lose_nobody(store: &Store) {
    set_party(store, "red", "axy").await;
    for player in players("bcde") {
        assert_eq!(change(store, "red", Invite(player)).await.unwrap(), "axy");
    }
    let accepts = players("bcde").into_iter().map(Accept);
    let changes = accepts.chain([Add(players("fg")), Remove(players("x")), Remove(players("yz"))]);
    let outcomes = join_all(changes.map(|it| change(store, "red", it))).await;
    assert!(outcomes.iter().all(|it| it.is_ok()), "{outcomes:?}");
    for player in players("abcdefg") {
        let roster = parties::of(store, &player).await.unwrap();
        assert_eq!(String::from_iter(roster.members), "abcdefg");
        assert!(roster.invitations.is_empty());
    }
    assert_eq!(parties::of(store, "x").await.unwrap().party, None);
}

pub(super) async fn an_invitation_admits_its_player_once(store: &Store) {
    let invite = async |party| change(store, party, Invite("b".into())).await;
    let accept = async |party| change(store, party, Accept("b".into())).await;
    assert_eq!(invite("red").await, Err(PartyRefusal::Empty));
    set_party(store, "red", "a").await;
    set_party(store, "blue", "bc").await;
    assert_eq!(accept("red").await, Err(PartyRefusal::NotInvited));

    invite("red").await.unwrap();
    change(store, "red", Remove(players("b"))).await.unwrap();
    assert_eq!(accept("red").await, Err(PartyRefusal::NotInvited));
    assert_eq!(parties::of(store, "b").await.unwrap().party.unwrap(), "blue");

    invite("red").await.unwrap();
    assert_eq!([accept("red").await.unwrap(), accept("red").await.unwrap()], ["ab"; 2]);
    assert_eq!(String::from_iter(parties::of(store, "c").await.unwrap().members), "c");
    parties::leave(store, "b").await.unwrap();
    assert_eq!(accept("red").await, Err(PartyRefusal::NotInvited));

    invite("red").await.unwrap();
    set_party(store, "red", "").await;
    assert_eq!(accept("red").await, Err(PartyRefusal::NotInvited));
}

pub(super) async fn members_and_invitations_are_bounded(store: &Store) {
    let crowd = Vec::from_iter((1..parties::MAX_MEMBERS).map(|it| Name::from(it.to_string())));
    change(store, "red", Set(crowd)).await.unwrap();
    assert_eq!(change(store, "red", Add(players("ab"))).await, Err(PartyRefusal::Full));
    for player in players("ab") {
        change(store, "red", Invite(player)).await.unwrap();
    }
    let racing = players("ab").into_iter().map(|it| change(store, "red", Accept(it)));
    let refusals = Vec::from_iter(join_all(racing).await.into_iter().filter_map(|it| it.err()));
    assert_eq!(refusals, [PartyRefusal::Full]);

    let mut outcomes = Vec::new();
    for host in players("ABCDEFGHIJKLMNOPQ") {
        set_party(store, &host, &host).await;
        outcomes.push(change(store, &host, Invite("z".into())).await.err());
    }
    assert_eq!(outcomes.pop(), Some(Some(PartyRefusal::TooManyInvitations)));
    assert_eq!(outcomes, [None; 16]);
}

pub(super) async fn a_disbanded_party_goes_and_its_receipts_keep_its_records(store: &Store) {
    let value_of = |kind: &str, owner: &str| ValueKey {
        group: RecordGroup { kind: kind.into(), owner: owner.into(), map: "town".into() },
        name: "hoard".into(),
    };
    let set = async |party, members| set_party(store, party, members).await;
    let keys = [(PARTY_GROUPS, "red"), (RECEIPT_GROUPS, "a"), (RECEIPT_GROUPS, "b")];
    let keys = keys.map(|(kind, owner)| value_of(kind, owner));
    let values = async || {
        let values = store.read(&keys).await.unwrap().into_iter();
        Vec::from_iter(values.map(|it| serde_json::from_slice(&it.value).unwrap_or(Value::Null)))
    };
    let record = json!({"v": 1, "state": "open", "cycle": 3});
    let [from_red, from_blue] = ["red", "blue"].map(|it| json!({"v": 1, "party": it, "cycle": 3}));
    set("red", "ab").await;
    for written in [[&record, &from_red, &from_red], [&record, &from_red, &from_blue]] {
        let writes =
            keys.iter().zip(written).map(|(key, it)| write(key, it.to_string().as_bytes()));
        store.commit(&Commit { writes: writes.collect(), ..Commit::default() }).await.unwrap();
    }

    let delete_disbanded = async || {
        for (party, mark) in rules::disbanding::waiting(&store.world).await.unwrap() {
            rules::disbanding::delete(&store.world, &party, &mark).await.unwrap();
        }
    };
    set("red", "").await;
    set("red", "b").await;
    delete_disbanded().await;
    assert_eq!(values().await, [record, from_red, from_blue.clone()]);
    set("blue", "ab").await;
    delete_disbanded().await;
    assert_eq!(rules::disbanding::waiting(&store.world).await, Ok(Vec::new()));
    let kept = json!({"v": 1, "party": "red", "cycle": 3, "source": {"state": "open", "cycle": 3}});
    assert_eq!(values().await, [Value::Null, kept, from_blue]);
}
