use super::*;

pub(super) async fn a_commit_writes_everything_once(store: &Store) {
    let (zone, ann) = town_with_ann(store).await;
    assert_eq!((&ann.character, &ann.position), (&VersionedValue::default(), &None));
    let commit = loot(&zone, &ann, 1);
    assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
    assert_eq!(store.commit(&commit).await, Ok(Committed::Repeated(AWKWARD.into())));
    claim(store, "town", &lease("a", 1)).await;
    assert_eq!(store.commit(&commit).await, Ok(Committed::Repeated(AWKWARD.into())));

    let written = VersionedValue { revision: 1, value: AWKWARD.into() };
    assert_eq!(store.load(&[chest().group]).await, Ok(vec![(chest(), written.clone())]));
    assert_eq!(
        store.character("ann").await,
        Ok(Some(StoredCharacter {
            fence: ann.fence,
            state: Vec::new(),
            zone: "town".into(),
            character: written
        }))
    );
    assert_eq!(feed(store, 0, 9).await, (vec![(1, AWKWARD.into())], 1));
}

pub(super) async fn a_commit_saves_game_state_without_a_new_revision(store: &Store) {
    let (zone, old_ann) = town_with_ann(store).await;
    let ann = enter(store, &zone, &login("first", true)).await;
    for (entered, number, state, answer, saved) in [
        (&ann, 1, Some(AWKWARD), Committed::Applied, AWKWARD),
        (&old_ann, 2, Some(b"fenced"), Committed::CharacterFenced(0), AWKWARD),
        (&ann, 3, None, Committed::Applied, AWKWARD),
        (&ann, 4, Some(b""), Committed::Applied, b""),
    ] {
        let mut commit = nod(&zone, entered, number);
        commit.characters[0].state = state.map(Vec::from);
        assert_eq!(store.commit(&commit).await, Ok(answer));
        let stored = store.character("ann").await.unwrap().unwrap();
        assert_eq!((&*stored.state, stored.character.revision), (saved, 0), "{number}");
    }
}

pub(super) async fn a_refused_commit_writes_nothing(store: &Store) {
    let (old_zone, old_ann) = town_with_ann(store).await;
    let (zone, ann) = town_with_ann(store).await;
    let twin_zone =
        ZoneFence { fence: Fence { token: !zone.fence.token, ..zone.fence }, ..zone.clone() };
    let stale_ann =
        Entered { character: VersionedValue { revision: 1, value: Vec::new() }, ..ann.clone() };
    let lever = key("ann", "cave", "lever");
    store.commit(&by_admin(&zone, "pull", vec![write(&lever, b"on")])).await.unwrap();
    let reading = |key: &ValueKey, revision| Commit {
        reads: vec![(chest(), 0), (key.clone(), revision)],
        ..loot(&zone, &ann, 1)
    };

    for (commit, answer) in [
        (loot(&old_zone, &ann, 1), Committed::ZoneFenced),
        (loot(&twin_zone, &ann, 1), Committed::ZoneFenced),
        (loot(&zone, &old_ann, 1), Committed::CharacterFenced(0)),
        (loot(&zone, &stale_ann, 1), Committed::CharacterFenced(0)),
        (
            reading(&lever, 0),
            Committed::Conflict(vec![(
                lever.clone(),
                VersionedValue { revision: 1, value: b"on".into() },
            )]),
        ),
        (reading(&chest(), 4), Committed::Conflict(vec![(chest(), VersionedValue::default())])),
    ] {
        assert_eq!(store.commit(&commit).await, Ok(answer));
    }
    assert_eq!(store.enter(&old_zone, &login("second", false)).await, Ok(Entry::ZoneFenced));
    assert_eq!(
        (store.load(&[chest().group]).await, feed(store, 0, 9).await),
        (Ok(vec![]), (vec![], 0))
    );
    assert_eq!(store.commit(&reading(&lever, 1)).await, Ok(Committed::Applied));
}

pub(super) async fn a_request_outside_the_window_never_runs(store: &Store) {
    let (zone, ann) = town_with_ann(store).await;
    for number in (1..=50).filter(|number| ![34, 35].contains(number)) {
        assert_eq!(store.commit(&nod(&zone, &ann, number)).await, Ok(Committed::Applied));
    }
    for (number, answer) in [
        (1, Committed::Expired),
        (33, Committed::Repeated(AWKWARD.into())),
        (34, Committed::Expired),
        (35, Committed::Applied),
        (u32::MAX, Committed::Applied),
    ] {
        assert_eq!(store.commit(&nod(&zone, &ann, number)).await, Ok(answer), "{number}");
    }

    let ann = enter(store, &zone, &login("second", false)).await;
    assert_eq!(ann.replies.len(), REMEMBERED_REPLIES);
    let mut fresh = nod(&zone, &ann, 1);
    if let Request::Player { login, .. } = &mut fresh.request {
        "second".clone_into(login);
    }
    assert_eq!(store.commit(&fresh).await, Ok(Committed::Applied));
}

pub(super) async fn a_resumed_login_keeps_its_replies_and_yields_to_a_newer_one(store: &Store) {
    let (town, ann) = town_with_ann(store).await;
    store.commit(&loot(&town, &ann, 7)).await.unwrap();
    let cave = claim(store, "cave", &lease("b", 2)).await;
    let resumed = enter(store, &cave, &rescue("first", "town")).await;
    assert_eq!((resumed.fence.epoch, &*resumed.character.value), (2, AWKWARD));
    let [reply] = &*resumed.replies else { panic!("{resumed:?}") };
    assert_eq!(
        (reply.number_in("first"), reply.number_in("second"), &*reply.value),
        (Some(7), None, AWKWARD)
    );

    enter(store, &town, &rescue("second", "cave")).await;
    assert_eq!(store.enter(&cave, &login("first", true)).await, Ok(Entry::Superseded));
}

pub(super) async fn a_checkpoint_is_fenced_and_ordered(store: &Store) {
    let (zone, old_ann) = town_with_ann(store).await;
    let ann = enter(store, &zone, &login("first", true)).await;
    let save = async |zone: &ZoneFence, number, ann: &Entered, value: &str| {
        store.checkpoint(zone, &checkpoint(number, "ann", ann, value)).await.unwrap()
    };
    assert!(save(&zone, 5, &ann, "well").await);
    assert!(save(&zone, 4, &ann, "late").await);
    assert!(save(&zone, 6, &old_ann, "fenced").await);
    let new_zone = claim(store, "town", &lease("a", 1)).await;
    assert!(!save(&zone, 7, &ann, "superseded").await);
    let ann = enter(store, &new_zone, &login("first", true)).await;
    assert_eq!((ann.position.as_deref(), ann.character.revision), (Some(&b"well"[..]), 0));
    assert_eq!(ann.state, b"well");

    assert!(save(&new_zone, 1, &ann, "gate").await);
    assert_eq!(enter(store, &new_zone, &login("first", true)).await.position, Some(b"gate".into()));
    let cave = claim(store, "cave", &lease("a", 1)).await;
    let ann = enter(store, &cave, &rescue("first", "town")).await;
    assert_eq!((ann.position, ann.state), (None, b"gate".into()));
    let again = store.claim("town", &lease("a", 1).node).await.unwrap();
    assert!(matches!(again, Claim::Granted { state, .. } if state == b"gate"));
}

pub(super) async fn names_cannot_reach_into_other_keys(store: &Store) {
    let zone = claim(store, "town", &lease("a", 1)).await;
    let keys = [
        key("a:b", "c", "r:x"),
        key("a", "b:c", "r:x"),
        key("a%3Ab", "c", "r:x"),
        key("{a}", "b", "é *\n"),
    ];
    for (index, (key, id)) in keys.iter().zip(["1", "1\n", "1\\n", "11"]).enumerate() {
        let commit = by_admin(&zone, id, vec![write(key, &[index as u8])]);
        assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
        assert_eq!(store.commit(&commit).await, Ok(Committed::Repeated(id.into())));
    }
    let values = keys
        .iter()
        .zip(0..)
        .map(|(key, index)| (key.clone(), VersionedValue { revision: 1, value: vec![index] }));
    assert_eq!(store.load(&keys.clone().map(|key| key.group)).await, Ok(values.collect()));
}

pub(super) async fn the_feed_keeps_its_newest_entries(store: &Store) {
    let zone = claim(store, "town", &lease("a", 1)).await;
    for (id, feed) in [("a", vec![vec![1], vec![2]]), ("b", vec![vec![3], vec![4], vec![5]])] {
        store.commit(&Commit { feed, ..by_admin(&zone, id, Vec::new()) }).await.unwrap();
    }
    assert_eq!(feed(store, 0, 2).await, (vec![(3, vec![3]), (4, vec![4])], 5));
    assert_eq!(feed(store, 4, 9).await, (vec![(5, vec![5])], 5));
    assert_eq!(feed(store, u64::MAX, 9).await, (vec![], 5));
}

pub(super) async fn a_redacted_entry_keeps_its_place_in_the_feed(store: &Store) {
    let append = async |values: &[u8]| {
        let feed = values.iter().map(|it| vec![*it]).collect();
        store.commit(&Commit { feed, ..Commit::default() }).await.unwrap();
    };
    append(&[1, 2, 3, 4]).await;
    assert_eq!(feed(store, 0, 1).await, (vec![(2, vec![2])], 4));
    let redacted = |id| (id, AWKWARD.to_vec());
    store.redact_feed(&[redacted(1), redacted(2), redacted(4)]).await.unwrap();
    assert_eq!(feed(store, 0, 9).await, (vec![redacted(2), (3, vec![3]), redacted(4)], 4));
    assert_eq!(feed(store, 0, 2).await.0, [redacted(2), (3, vec![3])]);
    for (after, previous_id) in [(1, None), (2, Some(2)), (3, Some(3)), (9, Some(4))] {
        assert_eq!(store.feed(after, 1).await.unwrap().previous_id, previous_id);
    }

    append(&[5, 6]).await;
    assert_eq!(feed(store, 0, 9).await, (vec![redacted(4), (5, vec![5]), (6, vec![6])], 6));
    append(&[7]).await;
    assert_eq!(feed(store, 0, 1).await, (vec![(5, vec![5])], 7));
}

pub(super) async fn a_zones_own_commit_runs_once_under_its_fence(store: &Store) {
    let own = |zone: &ZoneFence, number| Commit {
        request: Request::Own { number, oldest_open: 1 },
        ..by_admin(zone, "reply", vec![write(&chest(), b"open")])
    };
    let old = claim(store, "town", &lease("a", 1)).await;
    for number in 1..=40 {
        assert_eq!(store.commit(&own(&old, number)).await, Ok(Committed::Applied));
    }
    assert_eq!(store.commit(&own(&old, 1)).await, Ok(Committed::Repeated(b"reply".into())));

    let new = claim(store, "town", &lease("a", 1)).await;
    assert_eq!(store.commit(&own(&new, 1)).await, Ok(Committed::Applied));
    assert_eq!(store.commit(&own(&old, 1)).await, Ok(Committed::ZoneFenced));
    let values = store.read(&[key("ann", "town", "other"), chest()]).await.unwrap();
    assert_eq!(
        values,
        [VersionedValue::default(), VersionedValue { revision: 41, value: b"open".into() }]
    );
}

pub(super) async fn a_transfer_leaves_a_character_in_one_zone(store: &Store) {
    let (town, ann) = town_with_ann(store).await;
    let cave = claim(store, "cave", &lease("b", 2)).await;
    assert_eq!(store.enter(&cave, &login("first", true)).await, Ok(Entry::Elsewhere));

    let mut commit = nod(&town, &ann, 1);
    commit.characters[0].transfer = Some(Transfer {
        to: Target::Zone("cave".into()),
        room: None,
        position: Some(b"mouth".into()),
        state: AWKWARD.into(),
    });
    assert_eq!(store.commit(&commit).await, Ok(Committed::Applied));
    assert_eq!(store.commit(&loot(&town, &ann, 2)).await, Ok(Committed::CharacterFenced(0)));
    assert_eq!(store.enter(&town, &login("first", true)).await, Ok(Entry::Elsewhere));
    store.checkpoint(&town, &checkpoint(1, "ann", &ann, "well")).await.unwrap();
    let ann = enter(store, &cave, &login("first", true)).await;
    assert_eq!((ann.position, ann.state), (Some(b"mouth".into()), AWKWARD.into()));
}

pub(super) async fn a_shared_write_is_invalidated(store: &Store) {
    let mut invalidations = store.invalidations().await.unwrap();
    let shared = |name| Write { is_shared: true, ..write(&key("", "town", name), b"on") };
    let refused =
        Commit { reads: vec![(chest(), 9)], writes: vec![shared("refused")], ..Commit::default() };
    let applied =
        Commit { writes: vec![write(&chest(), b"on"), shared("relic")], ..Commit::default() };
    store.commit(&refused).await.unwrap();
    store.commit(&applied).await.unwrap();
    assert_eq!(invalidations.recv().await, Ok(Invalidation::Changed(shared("relic").key)));
}

pub(super) async fn a_commit_changes_all_its_characters_and_their_items_or_none(store: &Store) {
    let town = claim(store, "town", &lease("a", 1)).await;
    let sword = |player| ValueKey { group: economy::items(player), name: "sword".into() };
    let mut trade = Commit { zone: Some(town.clone()), ..Commit::default() };
    for player in ["ann", "bob"] {
        let fence = enter(store, &town, &arriving(player, None)).await.fence;
        let unchanged = CharacterWrite::unchanged(player, fence, 0);
        let (value, feed) = (Some(AWKWARD.into()), vec![player.into()]);
        trade.characters.push(CharacterWrite { value, feed, ..unchanged });
    }
    let gift = Commit {
        characters: trade.characters[1..].into(),
        writes: vec![write(&sword("bob"), b"sharp")],
        ..Commit::default()
    };
    assert_eq!(store.commit(&gift).await, Ok(Committed::Applied));
    let holders = async || {
        let values = store.read(&[sword("ann"), sword("bob")]).await.unwrap().into_iter();
        let ann = store.character("ann").await.unwrap().unwrap().character.revision;
        (Vec::from_iter(values.map(|it| it.revision)), ann)
    };

    trade.writes = vec![write(&sword("ann"), b"sharp"), write(&sword("bob"), b"")];
    assert_eq!(store.commit(&trade).await, Ok(Committed::CharacterChanged(1)));
    assert_eq!(holders().await, (vec![0, 1], 0));
    trade.characters[1].revision = 1;
    assert_eq!(store.commit(&trade).await, Ok(Committed::Applied));
    assert_eq!(holders().await, (vec![1, 0], 1));
    assert_eq!(store.feed(0, 10).await.unwrap().last_id, 3);

    store.erase("ann", Some(trade.characters[0].fence)).await.unwrap();
    assert_eq!(store.load(&[economy::items("ann")]).await, Ok(Vec::new()));
}
