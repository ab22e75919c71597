use super::*;

pub(super) fn instance_for(prefix: &str, party: &str) -> InstanceRequest {
    InstanceRequest { prefix: prefix.into(), holder: Holder::Party(party.into()), max_held: 2 }
}

pub(super) fn room(max_players: u32, overflows: bool, party: &str) -> Option<Room> {
    Some(Room { max_players, overflows, party: party.chars().map(String::from).collect() })
}

pub(super) fn arriving(player: &str, room: Option<Room>) -> Login {
    Login { player: player.into(), room, ..login("first", false) }
}

pub(super) fn transfer(
    from: &ZoneFence,
    entered: &Entered,
    player: &str,
    to: Target,
    room: Option<Room>,
) -> Commit {
    let mut commit = Commit { request: Request::Unnamed, ..nod(from, entered, 0) };
    let character = &mut commit.characters[0];
    character.player = player.into();
    character.transfer = Some(Transfer { to, room, position: None, state: Vec::new() });
    commit
}

pub(super) async fn zone_of(store: &Store, player: &str) -> String {
    store.character(player).await.unwrap().unwrap().zone
}

async fn leave(store: &Store, zone: &ZoneFence, player: &str, entered: &Entered) {
    let mut last = checkpoint(1, player, entered, "door");
    last.positions[0].has_left = true;
    assert!(store.checkpoint(zone, &last).await.unwrap());
}

pub(super) async fn a_holder_has_one_instance_for_each_prefix_within_the_caps(store: &Store) {
    let provide = async |prefix, party| store.provide(&instance_for(prefix, party)).await.unwrap();
    assert_eq!(provide("crypt", "red").await, Err(EntryRefusal::ClusterFull));
    store.renew(&Lease { max_instances: 1, ..lease("a", 1) }).await.unwrap();
    store.renew(&Lease { max_instances: 2, load: 9, ..lease("b", 2) }).await.unwrap();

    let (crypt, again) = tokio::join!(provide("crypt", "red"), provide("crypt", "red"));
    assert!(crypt == again && crypt.clone().unwrap().starts_with("crypt:"), "{crypt:?} {again:?}");
    provide("mine", "red").await.unwrap();
    assert_eq!(provide("tower", "red").await, Err(EntryRefusal::HolderFull));
    assert_ne!(provide("crypt", "blue").await.unwrap(), crypt.clone().unwrap());
    assert_eq!(provide("crypt", "green").await, Err(EntryRefusal::ClusterFull));

    assert_eq!(store.release(&crypt.unwrap(), None).await, Ok(Released::Done));
    let tower = provide("tower", "red").await.unwrap();
    assert_eq!(store.directory(Some(&tower)).await.unwrap().zones[0].node.name, "a");
}

pub(super) async fn a_release_waits_for_players_and_leaves_nothing(store: &Store) {
    let (town, ann) = town_with_ann(store).await;
    let descent =
        transfer(&town, &ann, "ann", Target::Instance(instance_for("crypt", "red")), None);
    assert_eq!(store.commit(&descent).await, Ok(Committed::Applied));
    let name = zone_of(store, "ann").await;
    assert_eq!(store.release(&name, None).await, Ok(Released::Occupied(1)));

    let crypt = claim(store, &name, &lease("a", 1)).await;
    let ann = enter(store, &crypt, &login("first", true)).await;
    let group =
        RecordGroup { kind: INSTANCE_GROUPS.into(), owner: name.clone(), map: "crypt".into() };
    let gate = ValueKey { group: group.clone(), name: "gate".into() };
    store
        .commit(&by_admin(&crypt, "1", vec![write(&gate, b"open"), write(&chest(), b"open")]))
        .await
        .unwrap();
    assert_eq!(store.release(&name, Some(crypt.fence)).await, Ok(Released::Occupied(1)));
    leave(store, &crypt, "ann", &ann).await;
    assert_eq!(store.release(&name, Some(town.fence)).await, Ok(Released::Missing));
    assert_eq!(store.release("town", None).await, Ok(Released::Missing));
    assert_eq!(store.release(&name, Some(crypt.fence)).await, Ok(Released::Done));

    assert_eq!(store.load(&[group, chest().group]).await.unwrap().len(), 1);
    assert_eq!(store.claim(&name, &lease("a", 1).node).await, Ok(Claim::Gone));
    let ann = enter(store, &town, &rescue("first", &name)).await;
    let back = transfer(&town, &ann, "ann", Target::Zone(name.clone()), None);
    assert_eq!(store.commit(&back).await, Ok(Committed::Barred(EntryRefusal::Gone)));
    assert_ne!(store.provide(&instance_for("crypt", "red")).await.unwrap().unwrap(), name);
}

pub(super) async fn a_full_zone_refuses_and_the_character_stays(store: &Store) {
    let (town, ann) = town_with_ann(store).await;
    let hut = claim(store, "hut", &lease("a", 1)).await;
    enter(store, &hut, &arriving("b", room(1, false, ""))).await;
    let b = enter(store, &hut, &arriving("b", room(1, false, ""))).await;
    let refused = store.enter(&hut, &arriving("c", room(1, false, "bc"))).await;
    assert_eq!(refused, Ok(Entry::Barred(EntryRefusal::ZoneFull)));

    let going = transfer(&town, &ann, "ann", Target::Zone("hut".into()), room(1, false, ""));
    assert_eq!(store.commit(&going).await, Ok(Committed::Barred(EntryRefusal::ZoneFull)));
    assert_eq!(store.commit(&nod(&town, &ann, 1)).await, Ok(Committed::Applied));
    leave(store, &hut, "b", &b).await;
    assert_eq!(store.commit(&going).await, Ok(Committed::Applied));
}

pub(super) async fn overflow_keeps_parties_together(store: &Store) {
    let town = claim(store, "town", &lease("a", 1)).await;
    let lands = async |player, party| {
        store.enter(&town, &arriving(player, room(3, true, party))).await.unwrap();
        zone_of(store, player).await
    };
    assert_eq!([lands("a", "").await, lands("b", "bz").await], ["town", "town"]);
    let copy = lands("c", "cd").await;
    assert!(copy.starts_with("town:"), "{copy}");
    assert_eq!(
        [lands("d", "cd").await, lands("e", "").await, lands("f", "").await],
        [&*copy, "town", &*copy]
    );
    assert_eq!(lands("z", "bz").await, "town");
    let third = lands("g", "").await;
    assert!(third.starts_with("town:") && third != copy, "{third}");
}
