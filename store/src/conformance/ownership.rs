use super::*;

pub(super) async fn a_name_has_one_live_holder(store: &Store) {
    let is_held =
        async |lease: Lease| matches!(store.renew(&lease).await.unwrap(), Renewal::Held { .. });
    let mut elsewhere = Lease { is_first: true, ..lease("a", 3) };
    elsewhere.node.address = "elsewhere:1".into();

    assert!(is_held(lease("a", 1)).await);
    assert!(!is_held(elsewhere.clone()).await);
    let twin = Lease { is_first: true, ..lease("a", 2) };
    let Ok(Renewal::NameTaken { deadline_ms, .. }) = store.renew(&twin).await else {
        panic!("a twin at the same address has taken the name");
    };
    assert!(!is_held(Lease { replaces_deadline_ms: Some(deadline_ms - 1), ..twin.clone() }).await);
    assert!(is_held(Lease { replaces_deadline_ms: Some(deadline_ms), ..twin }).await);
    assert!(!is_held(lease("a", 1)).await);
    assert!(is_held(Lease { length_ms: 0, ..lease("a", 2) }).await);
    assert!(is_held(Lease { load: 5, ..elsewhere.clone() }).await);
    assert!(is_held(lease("b c", 4)).await);
    let nodes = store.directory(None).await.unwrap().nodes.into_iter().map(|it| it.node);
    assert_eq!(Vec::from_iter(nodes), [lease("b c", 4).node, elsewhere.node]);
}

pub(super) async fn a_zone_has_one_owner_while_its_lease_holds(store: &Store) {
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

async fn route(store: &Store, zone: &str) -> String {
    match store.route(zone).await.unwrap() {
        Route::Nodes(nodes) => nodes.into_iter().map(|it| it.name).collect(),
        other => format!("{other:?}"),
    }
}

pub(super) async fn zones_are_placed_by_load_and_standing(store: &Store) {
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

pub(super) async fn a_snapshot_serves_the_next_claim_only(store: &Store) {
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
    assert_eq!(store.commit(&loot_shared(&town, &ann, 1)).await, Ok(Committed::ZoneFenced));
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

pub(super) async fn a_quarantine_ends_with_its_node(store: &Store) {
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
    assert_eq!(store.commit(&going).await, Ok(Committed::Barred(EntryRefusal::Quarantined)));

    store.renew(&Lease { length_ms: 0, ..b }).await.unwrap();
    assert_eq!(route(store, "cave").await, "a");
}

pub(super) async fn an_unreachable_node_is_given_no_zones(store: &Store) {
    let (a, b) = (lease("a", 1), Lease { load: 50, ..lease("b", 2) });
    let report = async |lease: &Lease, failure: Option<&str>| {
        let probe = Probe { incarnation: lease.node.incarnation, failure: failure.map(Into::into) };
        store.report_probes(&[probe]).await.unwrap();
        let nodes = store.directory(None).await.unwrap().nodes;
        nodes.into_iter().find(|it| it.node == lease.node).unwrap().reachability
    };
    store.renew(&a).await.unwrap();
    assert_eq!(route(store, "placed").await, "a");
    let refused = Reachability::Unreachable("it refused".into());
    assert_eq!(report(&a, Some("it refused")).await, refused);
    assert_eq!(route(store, "town").await, "a");
    assert_eq!(store.directory(None).await.unwrap().zones, []);

    let town = claim(store, "town", &b).await;
    assert_eq!(route(store, "placed").await, "b");
    let successor = Successor::Chosen(a.node.incarnation, 1);
    store.vacate(&town, &Vacancy { snapshot: vec![], successor }).await.unwrap();
    assert_eq!(route(store, "town").await, "b");

    assert_eq!(report(&a, None).await, Reachability::Reachable);
    assert_eq!(report(&a, Some("one gateway is cut off")).await, Reachability::Reachable);
    store.renew(&Lease { load: 99, ..a }).await.unwrap();
    assert_eq!(route(store, "cave").await, "ab", "a node that has been reached comes first");
}

pub(super) async fn a_hung_zone_goes_to_another_node(store: &Store) {
    let (town, ann) = town_with_ann(store).await;
    let a = Lease { hung_zones: vec!["town".into(), "a b".into()], ..lease("a", 1) };
    store.renew(&a).await.unwrap();
    store.renew(&Lease { load: 50, ..lease("b", 2) }).await.unwrap();
    store.quarantine("town", &a.node, 0).await.unwrap();
    assert_eq!(store.commit(&loot_shared(&town, &ann, 1)).await, Ok(Committed::ZoneFenced));
    assert_eq!(store.claim("town", &a.node).await, Ok(Claim::OwnedBy("b".into())));
    assert_eq!(route(store, "town").await, "b");
    let nodes = store.directory(None).await.unwrap().nodes;
    assert_eq!(nodes[0].load, 52, "ann has kept her reservation");
    assert_eq!(nodes[1].hung_zones, a.hung_zones);

    store.renew(&lease("a", 1)).await.unwrap();
    assert_eq!(route(store, "cave").await, "ab");
}

pub(super) async fn zones_that_lose_their_node_are_found(store: &Store) {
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

pub(super) async fn an_earlier_connection_gives_way(store: &Store) {
    let (town, _) = town_with_ann(store).await;
    let over = |connection, rejoin| Login { connection, rejoin, ..login("first", true) };
    enter(store, &town, &over(0, true)).await;
    enter(store, &town, &over(u64::MAX, false)).await;
    assert_eq!(store.enter(&town, &over(0, true)).await, Ok(Entry::Reconnected));
    enter(store, &town, &over(u64::MAX, true)).await;
}
