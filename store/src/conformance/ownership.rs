use super::*;

pub(super) async fn a_name_has_one_live_holder(store: &dyn Store) {
    let is_held =
        async |lease: Lease| matches!(store.renew(&lease).await.unwrap(), Renewal::Held { .. });
    let mut elsewhere = Lease { is_first: true, ..lease("a", 3) };
    elsewhere.node.address = "elsewhere:1".into();

    assert!(is_held(lease("a", 1)).await);
    assert!(!is_held(elsewhere.clone()).await);
    assert!(is_held(Lease { is_first: true, ..lease("a", 2) }).await);
    assert!(!is_held(lease("a", 1)).await);
    assert!(is_held(Lease { length_ms: 0, ..lease("a", 2) }).await);
    assert!(is_held(Lease { load: 5, ..elsewhere.clone() }).await);
    assert!(is_held(lease("b c", 4)).await);
    let nodes = store.directory(None).await.unwrap().nodes.into_iter().map(|it| it.node);
    assert_eq!(Vec::from_iter(nodes), [lease("b c", 4).node, elsewhere.node]);
}

pub(super) async fn a_zone_has_one_owner_while_its_lease_holds(store: &dyn Store) {
    let (a, b) = (lease("a", 1), lease("b", 2));
    assert_eq!(store.claim("town", &a.node).await, Ok(Claim::NoLease));
    assert_eq!(claim(store, "town", &a).await.fence.epoch, 1);
    assert_eq!(claim(store, "town", &a).await.fence.epoch, 2);
    claim(store, "cave", &b).await;
    assert_eq!(store.claim("town", &b.node).await, Ok(Claim::OwnedBy("a".into())));
    let town =
        Ownership { zone: "town".into(), node: a.node.clone(), epoch: 2, is_quarantined: false };
    assert_eq!(store.directory(Some("town")).await.unwrap().zones, [town]);
    assert_eq!(store.directory(Some("moon")).await.unwrap().zones, []);

    store.renew(&Lease { length_ms: 0, ..a }).await.unwrap();
    let cave =
        Ownership { zone: "cave".into(), node: b.node.clone(), epoch: 1, is_quarantined: false };
    assert_eq!(store.directory(None).await.unwrap().zones, [cave]);
    assert_eq!(claim(store, "town", &b).await.fence.epoch, 3);
}

async fn route(store: &dyn Store, zone: &str) -> String {
    match store.route(zone).await.unwrap() {
        Route::Nodes(nodes) => nodes.into_iter().map(|it| it.name).collect(),
        other => format!("{other:?}"),
    }
}

pub(super) async fn zones_are_placed_by_load_and_standing(store: &dyn Store) {
    assert_eq!(route(store, "town").await, "");
    let (a, b) = (Lease { load: 2, ..lease("a", 1) }, lease("b", 2));
    let drained = Lease { standing: Standing::Drained, ..lease("c", 3) };
    for lease in [&a, &b, &drained, &Lease { standing: Standing::Stopping, ..lease("d", 4) }] {
        store.renew(lease).await.unwrap();
    }
    for (zone, nodes) in [("1", "bac"), ("1", "bac"), ("2", "bac"), ("3", "abc"), ("4", "bac")] {
        assert_eq!(route(store, zone).await, nodes, "{zone}");
    }
    claim(store, "1", &b).await;
    assert_eq!([route(store, "1").await, route(store, "crypt:1").await], ["b", "Gone"]);

    for lease in [a, b] {
        store.renew(&Lease { length_ms: 0, ..lease }).await.unwrap();
    }
    assert_eq!(route(store, "1").await, "c");
}

pub(super) async fn a_snapshot_serves_the_next_claim_only(store: &dyn Store) {
    let (a, b) = (lease("a", 1), Lease { load: 9, ..lease("b", 2) });
    let snapshot = async |lease: &Lease| match store.claim("town", &lease.node).await.unwrap() {
        Claim::Granted { fence, snapshot, .. } => (fence, snapshot),
        refused => panic!("{refused:?}"),
    };
    let (town, ann) = town_with_ann(store).await;
    store.renew(&b).await.unwrap();
    store
        .vacate(&town, &Vacancy { snapshot: AWKWARD.into(), successor: Successor::Another(2) })
        .await
        .unwrap();
    store
        .vacate(&town, &Vacancy { snapshot: b"late".into(), successor: Successor::Nobody })
        .await
        .unwrap();
    assert_eq!(store.commit(&loot(&town, &ann, 1)).await, Ok(Committed::ZoneFenced));
    assert_eq!(route(store, "town").await, "ba");
    assert_eq!(store.directory(None).await.unwrap().nodes[1].load, 11);
    assert_eq!(snapshot(&b).await.1, Some(AWKWARD.into()));
    let (town, none) = snapshot(&b).await;
    assert_eq!(none, None);

    store
        .vacate(&town, &Vacancy { snapshot: b"asleep".into(), successor: Successor::Nobody })
        .await
        .unwrap();
    assert_eq!(store.strays(&b.node, 0).await.unwrap().zones, [""; 0]);
    assert_eq!(store.directory(None).await.unwrap().zones, []);
    let (town, asleep) = snapshot(&a).await;
    assert_eq!((town.fence.epoch, asleep), (4, Some(b"asleep".into())));

    store.renew(&Lease { load: 99, ..a }).await.unwrap();
    store.vacate(&town, &Vacancy { snapshot: vec![], successor: Successor::Same }).await.unwrap();
    assert_eq!(route(store, "town").await, "ab");
}

pub(super) async fn a_quarantine_ends_with_its_node(store: &dyn Store) {
    let (a, b) = (lease("a", 1), lease("b", 2));
    let (town, ann) = town_with_ann(store).await;
    claim(store, "cave", &b).await;
    store.quarantine("cave", &a.node, 600_000).await.unwrap();
    assert_eq!(route(store, "cave").await, "b");
    store.quarantine("cave", &b.node, 0).await.unwrap();
    claim(store, "cave", &b).await;

    store.quarantine("cave", &b.node, 600_000).await.unwrap();
    assert_eq!(route(store, "cave").await, "Quarantined");
    assert_eq!(store.claim("cave", &b.node).await, Ok(Claim::Quarantined));
    assert!(store.directory(Some("cave")).await.unwrap().zones[0].is_quarantined);
    let going = transfer(&town, &ann, "ann", Target::Zone("cave".into()), None);
    assert_eq!(store.commit(&going).await, Ok(Committed::Barred(Barrier::Quarantined)));

    store.renew(&Lease { length_ms: 0, ..b }).await.unwrap();
    assert_eq!(route(store, "cave").await, "a");
}

pub(super) async fn zones_that_lose_their_node_are_found(store: &dyn Store) {
    let (a, b) = (lease("a", 1), lease("b", 2));
    claim(store, "town", &a).await;
    claim(store, "cave", &b).await;
    store.renew(&Lease { length_ms: 0, ..a }).await.unwrap();
    assert_eq!(
        store.strays(&b.node, 0).await,
        Ok(Strays { zones: vec!["cave".into()], cursor: 0 })
    );
    assert_eq!(store.directory(Some("town")).await.unwrap().zones[0].node, b.node);
}

pub(super) async fn an_earlier_connection_gives_way(store: &dyn Store) {
    let (town, _) = town_with_ann(store).await;
    let over = |connection, rejoin| Login { connection, rejoin, ..login("first", true) };
    enter(store, &town, &over(0, true)).await;
    enter(store, &town, &over(u64::MAX, false)).await;
    assert_eq!(store.enter(&town, &over(0, true)).await, Ok(Entry::Reconnected));
    enter(store, &town, &over(u64::MAX, true)).await;
}
