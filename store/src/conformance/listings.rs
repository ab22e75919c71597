//! What passes between a zone's partition and its players'.

use futures_util::future::join_all;

use super::*;

pub(super) async fn a_leaver_keeps_position_state_and_replies(store: &Store) {
    let (zone, mut ann) = town_with_ann(store).await;
    for (visit, numbers) in [(1, 1..=20), (2, 21..=40)] {
        for number in numbers {
            assert_eq!(store.commit(&nod(&zone, &ann, number)).await, Ok(Committed::Applied));
        }
        let mut last = checkpoint(visit, "ann", &ann, "door");
        last.positions[0].has_left = true;
        assert_eq!(store.checkpoint(&zone, &last).await, Ok(true));
        assert_eq!(store.character("ann").await.unwrap().unwrap().state, b"door");
        let repeated = store.commit(&nod(&zone, &ann, 20)).await;
        assert_eq!(repeated, Ok(Committed::Repeated(AWKWARD.into())));
        ann = enter(store, &zone, &login("first", true)).await;
        assert_eq!(ann.position, Some(b"door".into()));
    }
    assert!(ann.replies.iter().map(|it| it.number_in("first").unwrap()).eq(9..=40));
}

pub(super) async fn a_state_in_a_commit_outdates_the_checkpoints_before_it(store: &Store) {
    let (zone, mut ann) = town_with_ann(store).await;
    let state = async || store.character("ann").await.unwrap().unwrap().state;
    store.checkpoint(&zone, &checkpoint(1, "ann", &ann, "early")).await.unwrap();
    assert_eq!(state().await, b"early");
    let mut commit = nod(&zone, &ann, 1);
    commit.characters[0].value = Some(AWKWARD.into());
    commit.characters[0].state = Some(b"committed".into());
    assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
    assert_eq!(state().await, b"committed");
    store.checkpoint(&zone, &checkpoint(2, "ann", &ann, "taken early, stored late")).await.unwrap();
    ann.character.revision += 1;

    let mut moved = checkpoint(3, "ann", &ann, "well");
    moved.positions[0].state = None;
    store.checkpoint(&zone, &moved).await.unwrap();
    assert_eq!(state().await, b"committed");
    store.checkpoint(&zone, &checkpoint(4, "ann", &ann, "")).await.unwrap();
    assert_eq!(enter(store, &zone, &login("first", true)).await.state, b"");
}

pub(super) async fn a_new_owner_stops_the_last_from_writing_its_characters(store: &Store) {
    let old = claim(store, "town", &lease("a", 1)).await;
    let players = Vec::from_iter((0..300).map(|it| it.to_string()));
    let entering = players.iter().map(async |it| enter(store, &old, &arriving(it, None)).await);
    let entered = join_all(entering).await;
    claim(store, "town", &lease("a", 1)).await;
    for (player, entered) in players.iter().zip(entered) {
        let mut commit = nod(&old, &entered, 1);
        commit.characters[0].player.clone_from(player);
        assert_eq!(store.commit(&commit).await, Ok(Committed::ZoneFenced), "{player}");
        let mut shared = chest();
        shared.group.kind = kinds::GLOBAL_GROUPS.into();
        commit.writes.push(write(&shared, AWKWARD));
        assert_eq!(store.commit(&commit).await, Ok(Committed::ZoneFenced), "{player}");
    }
}

pub(super) async fn a_rush_of_logins_fills_a_zone_exactly(store: &Store) {
    let hut = claim(store, "hut", &lease("a", 1)).await;
    let logins = Vec::from_iter((0..200).map(|it| arriving(&it.to_string(), room(150, false, ""))));
    let entries = join_all(logins.iter().map(|it| store.enter(&hut, it))).await;
    let barred = entries.iter().filter(|it| **it == Ok(Entry::Barred(EntryRefusal::ZoneFull)));
    let entered = entries.iter().filter(|it| matches!(it, Ok(Entry::Entered(_))));
    assert_eq!((entered.count(), barred.count()), (150, 50));
}

/// A batch whose members do not fail is one transaction, so a reader sees all of it or none.
pub(super) async fn one_transaction_changes_several_characters(store: &Store) {
    let town = claim(store, "town", &lease("a", 1)).await;
    let mut commits = Vec::new();
    for player in ["a", "b", "c"] {
        let mut commit = loot(&town, &enter(store, &town, &arriving(player, None)).await, 1);
        commit.characters[0].player = player.into();
        commits.push(Commit { reads: Vec::new(), writes: Vec::new(), ..commit });
    }
    let revision = async |it| store.character(it).await.unwrap().unwrap().character.revision;
    let watch = async {
        while revision("a").await == 0 {}
        [revision("b").await, revision("c").await]
    };
    let (end, seen) = tokio::join!(biased; store.commit_batch(&commits), watch);
    assert_eq!((end.unwrap().answer, seen), (Committed::Applied, [1, 1]));
}

pub(super) async fn a_large_group_is_loaded_whole(store: &Store) {
    let writes = (0..5000).map(|it| write(&key("ann", "town", &it.to_string()), AWKWARD));
    store.commit(&Commit { writes: writes.collect(), ..Commit::default() }).await.unwrap();
    let loaded = store.load(&[chest().group]).await.unwrap();
    let names = std::collections::BTreeSet::from_iter(loaded.iter().map(|(key, _)| &key.name));
    assert_eq!((loaded.len(), names.len()), (5000, 5000));
}
