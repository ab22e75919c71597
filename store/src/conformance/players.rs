//! A player's history, and erasing a player.

use serde_json::{Value, json};

use super::*;

pub(super) async fn a_history_keeps_its_newest_changes_and_a_ticket_is_honoured_once(
    store: &Store,
) {
    let (zone, mut ann) = town_with_ann(store).await;
    for revision in 1..=9 {
        let mut commit = Commit { reads: Vec::new(), ..loot(&zone, &ann, revision as u32) };
        history::note(
            &mut commit.characters[0],
            Vec::from_iter((revision != 7).then_some(revision)),
        );
        assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
        ann.character.revision = revision;
    }
    let changes = history::of::<u64>(store, "ann").await.unwrap();
    assert_eq!(Vec::from_iter(changes.into_iter().flat_map(|it| it.entries)), [9, 8, 6, 5]);
    assert_eq!(history::of::<u64>(store, "an").await, Ok(Vec::new()));
    store.erase("ann", Some(ann.fence)).await.unwrap();
    assert_eq!(history::of::<u64>(store, "ann").await, Ok(Vec::new()));

    let mut commit = Commit::default();
    history::honour(&mut commit, "ann", "order 1", &json!({"gold": 5}));
    assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
    assert!(matches!(store.commit(&commit).await, Ok(Committed::Conflict(_))));
    assert_eq!(history::honoured(store, "ann", "order 1").await, Ok(Some(json!({"gold": 5}))));
    assert_eq!(history::honoured::<Value>(store, "bob", "order 1").await, Ok(None));
}

pub(super) async fn a_value_that_cannot_be_read_is_damage_and_no_outage(store: &Store) {
    let writes = vec![write(&parties::membership_key("ann"), br#"{"v":2}"#)];
    store.commit(&Commit { writes, ..Commit::default() }).await.unwrap();
    let error = parties::of(store, "ann").await.unwrap_err();
    assert!(matches!(error, StoreError::Damaged(Damage::Party(..))), "{error:?}");
    assert_eq!(
        error.to_string(),
        "the party of \"ann\" has version 2, and this version of zoned reads only 1"
    );
}

pub(super) async fn erasing_is_fenced_and_takes_one_player(store: &Store) {
    let (zone, before) = town_with_ann(store).await;
    let neighbour = key("anna", "town", "chest");
    let mut commit = loot(&zone, &before, 1);
    commit.writes.extend([write(&key("ann", "crypt", "door"), b"x"), write(&neighbour, b"x")]);
    assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
    let request =
        InstanceRequest { prefix: "crypt".into(), holder: Holder::Solo("ann".into()), max_held: 1 };
    let crypt = store.provide(&request).await.unwrap().unwrap();

    let ann = enter(store, &zone, &login("first", true)).await;
    for stale in [None, Some(before.fence)] {
        assert_eq!(store.erase("ann", stale).await, Ok(None));
    }
    assert_eq!(store.character("ann").await.unwrap().unwrap().fence, ann.fence);
    assert_eq!(store.erase("ann", Some(ann.fence)).await, Ok(Some(vec![crypt])));

    assert_eq!(store.commit(&nod(&zone, &ann, 2)).await, Ok(Committed::CharacterFenced(0)));
    assert_eq!(store.checkpoint(&zone, &checkpoint(1, "ann", &ann, "late")).await, Ok(true));
    assert_eq!(store.character("ann").await, Ok(None));
    let values = store.read(&[chest(), key("ann", "crypt", "door"), neighbour]).await.unwrap();
    assert_eq!(Vec::from_iter(values.iter().map(|it| it.revision)), [0, 0, 1]);
    assert_eq!(store.erase("nobody", None).await, Ok(Some(Vec::new())));
    assert_eq!(store.enter(&zone, &login("first", true)).await, Ok(Entry::Erased));
    assert_eq!(enter(store, &zone, &login("first", false)).await.replies, []);
}

pub(super) async fn erasing_deletes_the_snapshot_that_holds_the_player(store: &Store) {
    let (zone, ann) = town_with_ann(store).await;
    let vacancy = Vacancy { snapshot: b"ann".into(), successor: Successor::Nobody };
    store.vacate(&zone, &vacancy).await.unwrap();
    assert_eq!(store.erase("ann", Some(ann.fence)).await, Ok(Some(Vec::new())));
    let claim = store.claim("town", &lease("a", 1).node).await;
    assert!(matches!(claim, Ok(Claim::Granted { snapshot: None, .. })), "{claim:?}");
}

pub(super) async fn a_zone_goes_to_the_chosen_node_or_else_the_best(store: &Store) {
    let (a, b, c) = (lease("a", 1), lease("b", 2), Lease { load: 50, ..lease("c", 3) });
    for it in [&b, &c] {
        store.renew(it).await.unwrap();
    }
    for (name, chosen, expected) in [("town", c.node.incarnation, "c"), ("keep", 7, "b")] {
        let vacancy = Vacancy { snapshot: Vec::new(), successor: Successor::Chosen(chosen, 1) };
        store.vacate(&claim(store, name, &a).await, &vacancy).await.unwrap();
        assert_eq!(store.directory(Some(name)).await.unwrap().zones[0].node.name, expected);
    }
}
