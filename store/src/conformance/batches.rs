//! Several commits in one step.

use super::*;

fn ended(index: usize, answer: Committed) -> Result<BatchEnd> {
    Ok(BatchEnd { index, answer })
}

/// The zone's own commit that takes the chest from `revision` to the next, and says so in the feed.
fn count(zone: &ZoneFence, revision: u64) -> Commit {
    let value = revision.to_string().into_bytes();
    Commit {
        zone: Some(zone.clone()),
        request: Request::Own { number: revision, oldest_open: 0 },
        reads: vec![(chest(), revision)],
        writes: vec![write(&chest(), &value)],
        feed: vec![value],
        ..Commit::default()
    }
}

/// The chest's revision, and the id of the feed's last entry.
async fn progress(store: &Store) -> (u64, u64) {
    (store.read(&[chest()]).await.unwrap()[0].revision, feed(store, 0, 1).await.1)
}

pub(super) async fn a_full_batch_runs_in_order_and_once(store: &Store) {
    let zone = claim(store, "town", &lease("a", 1)).await;
    let mut commits = Vec::from_iter((0..=256).map(|revision| count(&zone, revision)));
    // Together they have far more arguments than Lua can unpack.
    for commit in &mut commits {
        commit.reads.extend((0..20).map(|it| (key("ann", "cave", &it.to_string()), 0)));
    }
    assert_eq!(store.commit_batch(&[]).await, ended(0, Committed::NotTried));
    for _ in 0..2 {
        assert_eq!(store.commit_batch(&commits[..256]).await, ended(255, Committed::Applied));
        assert_eq!(progress(store).await, (256, 256));
    }
    assert_eq!(feed(store, 254, 9).await.0, [(255, b"254".into()), (256, b"255".into())]);

    assert_eq!(store.commit_batch(&commits).await, ended(256, Committed::NotTried));
    assert_eq!(store.commit_batch(&commits[250..]).await, ended(6, Committed::Applied));
    assert_eq!(progress(store).await, (257, 257));
}

pub(super) async fn a_batch_ends_at_its_first_refusal(store: &Store) {
    let (old_zone, old_ann) = town_with_ann(store).await;
    let (zone, ann) = town_with_ann(store).await;
    let lever = key("ann", "cave", "lever");
    let after = by_admin(&zone, "after", vec![write(&lever, b"on")]);
    let found = VersionedValue { revision: 3, value: b"2".into() };
    let nowhere = Target::Zone("crypt:1".into());
    let refusals = [
        (count(&old_zone, 1), Committed::ZoneFenced),
        (nod(&zone, &old_ann, 1), Committed::CharacterFenced(0)),
        (loot(&zone, &ann, 1), Committed::Conflict(vec![(chest(), found)])),
        (transfer(&zone, &ann, "ann", nowhere, None), Committed::Barred(EntryRefusal::Gone)),
    ];
    for (revision, (refused, answer)) in (0..).zip(refusals) {
        let commits = [count(&zone, revision), refused, after.clone()];
        assert_eq!(store.commit_batch(&commits).await, ended(1, answer));
        assert_eq!(progress(store).await, (revision + 1, revision + 1));
    }
    let commits = [nod(&zone, &ann, 50), nod(&zone, &ann, 2), after];
    assert_eq!(store.commit_batch(&commits).await, ended(1, Committed::Expired));
    assert_eq!(store.commit_batch(&commits[1..]).await, ended(0, Committed::Expired));
    assert_eq!(store.read(&[lever]).await, Ok(vec![VersionedValue::default()]));
}

pub(super) async fn only_a_repeat_with_another_reply_ends_a_batch(store: &Store) {
    let (zone, ann) = town_with_ann(store).await;
    let pull = by_admin(&zone, "pull", vec![write(&key("ann", "cave", "lever"), b"on")]);
    let commits = [loot(&zone, &ann, 1), pull, count(&zone, 1)];
    for length in 1..=3 {
        let end = store.commit_batch(&commits[..length]).await;
        assert_eq!(end, ended(length - 1, Committed::Applied));
    }
    for commit in &commits[..2] {
        let other = Commit { reply: b"other".into(), ..commit.clone() };
        let end = store.commit_batch(&[count(&zone, 1), other, count(&zone, 2)]).await;
        assert_eq!(end, ended(1, Committed::Repeated(commit.reply.clone())));
    }
    assert_eq!(progress(store).await, (2, 2));
}

pub(super) async fn a_batch_ends_before_it_would_forget_its_own_replies(store: &Store) {
    let (zone, ann) = town_with_ann(store).await;
    let commits = Vec::from_iter((1..=40).map(|number| nod(&zone, &ann, number)));
    for _ in 0..2 {
        assert_eq!(store.commit_batch(&commits).await, ended(32, Committed::NotTried));
    }
    assert_eq!(store.commit_batch(&commits[32..]).await, ended(7, Committed::Applied));
}

pub(super) async fn transfers_in_a_batch_see_each_other(store: &Store) {
    let town = claim(store, "town", &lease("a", 1)).await;
    let mut commits = vec![count(&town, 0)];
    for player in ["a", "b", "c"] {
        let entered = enter(store, &town, &arriving(player, None)).await;
        let crypt = Target::Instance(instance_for("crypt", "red"));
        commits.push(transfer(&town, &entered, player, crypt, room(2, false, "")));
    }
    let end = store.commit_batch(&commits).await;
    assert_eq!(end, ended(3, Committed::Barred(EntryRefusal::ZoneFull)));
    let crypt = zone_of(store, "a").await;
    assert!(crypt.starts_with("crypt:"), "{crypt}");
    assert_eq!([zone_of(store, "b").await, zone_of(store, "c").await], [&*crypt, "town"]);
}

pub(super) async fn a_batch_invalidates_each_value_once(store: &Store) {
    let mut invalidations = store.invalidations().await.unwrap();
    let sharing = |name| Commit {
        writes: vec![Write { is_shared: true, ..write(&key("", "town", name), b"on") }],
        ..Commit::default()
    };
    let refused = Commit { reads: vec![(chest(), 9)], ..sharing("refused") };
    let commits = [sharing("a"), sharing("b"), sharing("a"), refused, sharing("untried")];
    assert_eq!(store.commit_batch(&commits).await.unwrap().index, 3);
    store.commit(&sharing("b")).await.unwrap();
    for name in ["a", "b", "b"] {
        assert_eq!(invalidations.recv().await, Ok(Invalidation::Changed(key("", "town", name))));
    }
}

/// `damage` makes something unreadable that a transfer of ann from the town to the cave needs.
pub async fn a_commit_that_meets_damage_ends_its_batch(
    store: &Store,
    damage: impl Future<Output = ()>,
) {
    let (town, ann) = town_with_ann(store).await;
    let Commit { characters, .. } = transfer(&town, &ann, "ann", Target::Zone("cave".into()), None);
    let commits = [count(&town, 0), Commit { characters, ..count(&town, 1) }, count(&town, 2)];
    damage.await;

    assert_eq!(store.commit_batch(&commits).await, ended(1, Committed::NotTried));
    let error = store.commit_batch(&commits[1..]).await.unwrap_err();
    assert!(matches!(error, StoreError::Damaged(_)), "{error}");
    assert_eq!(progress(store).await, (1, 1));
}
