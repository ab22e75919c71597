//! What a zone keeps for itself: its replies to operators, and values that checkpoints delete.

use super::*;

fn journal(zone: &str, name: impl ToString) -> ValueKey {
    let group =
        RecordGroup { kind: INSTANCE_GROUPS.into(), owner: zone.into(), map: " journal".into() };
    ValueKey { group, name: name.to_string() }
}

fn deleting(number: u64, deletions: &[ValueKey]) -> Checkpoint {
    Checkpoint { number, deletions: deletions.into(), ..Checkpoint::default() }
}

fn one_off(zone: &ZoneFence, id: &str, writes: Vec<Write>) -> Commit {
    let request = Request::Admin { id: id.into(), is_one_off: true };
    Commit { request, ..by_admin(zone, id, writes) }
}

async fn names_in(store: &Store, group: RecordGroup) -> Vec<String> {
    store.load(&[group]).await.unwrap().into_iter().map(|(key, _)| key.name).collect()
}

pub(super) async fn a_checkpoint_deletes_under_its_fence_and_in_order(store: &Store) {
    let old = claim(store, "town", &lease("a", 1)).await;
    let zone = claim(store, "town", &lease("a", 1)).await;
    let mut keys = Vec::from_iter((0..10_000).map(|it| journal("town", it)));
    keys.insert(5000, chest());
    let kept = journal("town", "kept");
    for page in keys.chunks(1000) {
        let writes = page.iter().chain([&kept]).map(|key| write(key, AWKWARD)).collect();
        store.commit(&Commit { writes, ..Commit::default() }).await.unwrap();
    }

    assert_eq!(store.checkpoint(&old, &deleting(9, &keys)).await, Ok(false));
    // A checkpoint takes its number even if it finds nothing to delete.
    assert_eq!(store.checkpoint(&zone, &deleting(2, &[journal("town", "none")])).await, Ok(true));
    assert_eq!(store.checkpoint(&zone, &deleting(2, &keys)).await, Ok(true));
    let written = VersionedValue { revision: 1, value: AWKWARD.into() };
    assert_eq!(store.read(&keys[4999..5001]).await, Ok(vec![written; 2]));

    assert_eq!(store.checkpoint(&zone, &deleting(3, &keys)).await, Ok(true));
    assert_eq!(names_in(store, kept.group).await, ["kept"]);
    assert_eq!(store.read(&keys[4999..5001]).await, Ok(vec![VersionedValue::default(); 2]));

    store.commit(&by_admin(&zone, "again", vec![write(&chest(), b"new")])).await.unwrap();
    assert_eq!(store.checkpoint(&zone, &deleting(3, &keys)).await, Ok(true));
    let written = VersionedValue { revision: 1, value: b"new".into() };
    assert_eq!(store.read(&[chest()]).await, Ok(vec![written]));
}

pub(super) async fn an_operators_request_runs_once_however_many_follow(store: &Store) {
    let old = claim(store, "town", &lease("a", 1)).await;
    let opening = || vec![write(&chest(), b"open")];
    let silent = Commit { reply: Vec::new(), ..by_admin(&old, "silent", opening()) };
    let first = [by_admin(&old, "kept", opening()), one_off(&old, "brief", opening()), silent];
    let others = (0..100).map(|it| by_admin(&old, &it.to_string(), Vec::new()));
    let commits = Vec::from_iter(first.iter().cloned().chain(others));
    assert_eq!(store.commit_batch(&commits).await.unwrap().answer, Committed::Applied);

    let zone = claim(store, "town", &lease("a", 1)).await;
    let mixed_up = [one_off(&zone, "kept", opening()), by_admin(&zone, "brief", opening())];
    for commit in first.iter().chain(&mixed_up) {
        assert_eq!(store.commit(commit).await, Ok(Committed::Repeated(commit.reply.clone())));
    }
    assert_eq!(names_in(store, admin_replies("town", false)).await.len(), 102);
    let brief = ValueKey { group: admin_replies("town", true), name: "brief".into() };
    let reply = VersionedValue { revision: 1, value: b"brief".into() };
    assert_eq!(store.load(&[admin_replies("town", true)]).await, Ok(vec![(brief.clone(), reply)]));

    store.checkpoint(&zone, &deleting(1, &[brief])).await.unwrap();
    assert_eq!(store.commit(&one_off(&zone, "brief", opening())).await, Ok(Committed::Applied));
    let cave = claim(store, "cave", &lease("a", 1)).await;
    assert_eq!(store.commit(&by_admin(&cave, "kept", opening())).await, Ok(Committed::Applied));
    assert_eq!(store.read(&[chest()]).await.unwrap()[0].revision, 5);
}

pub(super) async fn a_release_takes_what_a_zone_keeps_for_itself(store: &Store) {
    store.renew(&lease("a", 1)).await.unwrap();
    let name = store.provide(&instance_for("crypt", "red")).await.unwrap().unwrap();
    let crypt = claim(store, &name, &lease("a", 1)).await;
    let entry = |number: u32| write(&journal(&name, number), b"hit");
    // The journal is emptied, filled again, and then emptied in part.
    store.commit(&by_admin(&crypt, "1", vec![entry(1)])).await.unwrap();
    store.checkpoint(&crypt, &deleting(1, &[entry(1).key])).await.unwrap();
    store.commit(&one_off(&crypt, "2", vec![entry(1), entry(2)])).await.unwrap();
    store.checkpoint(&crypt, &deleting(2, &[entry(2).key])).await.unwrap();

    let groups = [entry(1).key.group, admin_replies(&name, false), admin_replies(&name, true)];
    assert_eq!(store.load(&groups).await.unwrap().len(), 3);
    assert_eq!(store.release(&name, Some(crypt.fence)).await, Ok(Released::Done));
    assert_eq!(store.load(&groups).await, Ok(Vec::new()));
}

/// `import` gives a store that holds an archive and nothing else.
pub async fn archives_carry_what_a_zone_keeps_for_itself(
    import: impl AsyncFn(&Archive) -> Store,
    export: impl AsyncFn() -> Archive,
) {
    // Release 0.1.0 listed a zone's replies with the zone.
    let file = r#"{"zoned_export":1,"world":"world"}
        {"zone":{"name":"town","epoch":7,"holder":null,"state":"","replies":[["o\\nld","o\nld"]]}}
        {"end":1}"#;
    let store = import(&Archive::read(file.as_bytes()).unwrap()).await;
    let zone = claim(&store, "town", &lease("a", 1)).await;
    let entries = ["kept", "deleted"].map(|it| write(&journal("town", it), AWKWARD));
    let commits = [
        by_admin(&zone, "o\nld", vec![write(&chest(), b"twice")]),
        by_admin(&zone, "n\new", entries.into()),
        one_off(&zone, "brief", Vec::new()),
    ];
    assert_eq!(store.commit_batch(&commits).await.unwrap().answer, Committed::Applied);
    store.checkpoint(&zone, &deleting(1, &[journal("town", "deleted")])).await.unwrap();
    let paid = manifest::read(&store, |(): &()| vec!["town".into()]).await.unwrap().paid;
    assert!(paid.is_empty(), "{paid:?}");

    let mut file = Vec::new();
    drop(store);
    export().await.write(&mut file).unwrap();
    let archive = Archive::read(&file[..]).unwrap();
    assert!(archive.is_empty());
    assert_eq!(archive.to_string(), "characters: 0, records: 0, zones: 1, feed entries: 0");
    let store = import(&archive).await;
    for commit in commits {
        assert_eq!(store.commit(&commit).await, Ok(Committed::Repeated(commit.reply)));
    }
    assert_eq!(names_in(&store, journal("town", "").group).await, ["kept"]);
}
