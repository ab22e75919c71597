//! What every back end must do. A case that fails panics.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod batches;
mod bookkeeping;
mod commits;
mod instances;
mod listings;
mod messages;
mod ownership;
mod players;
mod rosters;

pub use self::batches::a_commit_that_meets_damage_ends_its_batch;
use self::batches::*;
pub use self::bookkeeping::archives_carry_what_a_zone_keeps_for_itself;
use self::bookkeeping::*;
use self::commits::*;
use self::instances::*;
use self::listings::*;
use self::ownership::*;
use self::players::*;
use self::rosters::*;
use crate::commit::REMEMBERED_REPLIES;
use crate::*;

/// Runs every case, each on a store that `open` makes under a prefix of its own.
pub async fn run(open: impl AsyncFn(StoreOptions) -> Store) {
    macro_rules! cases {
        ($($case:ident),* $(,)?) => {$(
            let options = StoreOptions::new(stringify!($case));
            let options = StoreOptions { feed_capacity: 3, history_capacity: 1024, ..options };
            $case(&open(options).await).await;
        )*};
    }
    cases![
        a_name_has_one_live_holder,
        a_zone_has_one_owner_while_its_lease_holds,
        a_commit_writes_everything_once,
        a_refused_commit_writes_nothing,
        a_request_outside_the_window_never_runs,
        a_resumed_login_keeps_its_replies_and_yields_to_a_newer_one,
        a_checkpoint_is_fenced_and_ordered,
        names_cannot_reach_into_other_keys,
        the_feed_keeps_its_newest_entries,
        a_redacted_entry_keeps_its_place_in_the_feed,
        a_zones_own_commit_runs_once_under_its_fence,
        a_transfer_leaves_a_character_in_one_zone,
        a_shared_write_is_invalidated,
        a_player_is_in_one_party,
        changes_to_a_party_that_race_lose_nobody,
        an_invitation_admits_its_player_once,
        members_and_invitations_are_bounded,
        zones_are_placed_by_load_and_standing,
        a_snapshot_serves_the_next_claim_only,
        a_quarantine_ends_with_its_node,
        an_unreachable_node_is_given_no_zones,
        a_hung_zone_goes_to_another_node,
        zones_that_lose_their_node_are_found,
        an_earlier_connection_gives_way,
        a_holder_has_one_instance_for_each_prefix_within_the_caps,
        a_release_waits_for_players_and_leaves_nothing,
        a_full_zone_refuses_and_the_character_stays,
        overflow_keeps_parties_together,
        a_history_keeps_its_newest_changes_and_a_ticket_is_honoured_once,
        a_disbanded_party_goes_and_its_receipts_keep_its_records,
        a_leaver_keeps_position_state_and_replies,
        a_state_in_a_commit_outdates_the_checkpoints_before_it,
        a_new_owner_stops_the_last_from_writing_its_characters,
        a_rush_of_logins_fills_a_zone_exactly,
        one_transaction_changes_several_characters,
        a_commit_changes_all_its_characters_and_their_items_or_none,
        a_large_group_is_loaded_whole,
        a_value_that_cannot_be_read_is_damage_and_no_outage,
        erasing_is_fenced_and_takes_one_player,
        erasing_deletes_the_snapshot_that_holds_the_player,
        a_zone_goes_to_the_chosen_node_or_else_the_best,
        a_commit_saves_game_state_without_a_new_revision,
        a_full_batch_runs_in_order_and_once,
        a_batch_ends_at_its_first_refusal,
        only_a_repeat_with_another_reply_ends_a_batch,
        a_batch_ends_before_it_would_forget_its_own_replies,
        transfers_in_a_batch_see_each_other,
        a_batch_invalidates_each_value_once,
        a_checkpoint_deletes_under_its_fence_and_in_order,
        an_operators_request_runs_once_however_many_follow,
        a_release_takes_what_a_zone_keeps_for_itself,
    ];
    let store = open(StoreOptions::new("topics")).await.into();
    messages::a_listener_goes_on_from_another_until_messages_expire(store).await;
}

/// Opens one store under several prefixes, one at a time.
pub async fn prefixes_keep_worlds_apart(open: impl AsyncFn(StoreOptions) -> Store) {
    let store = open(StoreOptions::new("a")).await;
    let (zone, ann) = town_with_ann(&store).await;
    assert_eq!(store.commit(&loot(&zone, &ann, 1)).await, Ok(Committed::Applied));
    drop(store);

    for (prefix, found) in [("a:character", 0), ("b", 0), ("a", 1)] {
        let store = open(StoreOptions::new(prefix)).await;
        assert_eq!(store.load(&[chest().group]).await.unwrap().len(), found, "{prefix}");
        assert_eq!(store.character("ann").await.unwrap().iter().len(), found, "{prefix}");
    }
}

/// Not text, and with a number that a double cannot hold.
const AWKWARD: &[u8] = b"\0\xff\n9007199254740993";

fn lease(name: &str, incarnation: u64) -> Lease {
    let node = Node {
        name: name.into(),
        incarnation: u64::MAX - incarnation,
        address: format!("{name}:1"),
    };
    Lease::new(node, 600_000)
}

fn login(id: &str, resume: bool) -> Login {
    Login { player: "ann".into(), id: id.into(), resume, ..Login::default() }
}

fn key(owner: &str, map: &str, name: &str) -> ValueKey {
    ValueKey {
        group: RecordGroup { kind: "player".into(), owner: owner.into(), map: map.into() },
        name: name.into(),
    }
}

fn chest() -> ValueKey {
    key("ann", "town", "chest")
}

async fn claim(store: &Store, zone: &str, lease: &Lease) -> ZoneFence {
    assert!(matches!(store.renew(lease).await, Ok(Renewal::Held { .. })));
    match store.claim(zone, &lease.node).await.unwrap() {
        Claim::Granted { fence, .. } => fence,
        refused => panic!("{refused:?}"),
    }
}

async fn enter(store: &Store, zone: &ZoneFence, login: &Login) -> Entered {
    match store.enter(zone, login).await.unwrap() {
        Entry::Entered(entered) => entered,
        refused => panic!("{refused:?}"),
    }
}

async fn town_with_ann(store: &Store) -> (ZoneFence, Entered) {
    let zone = claim(store, "town", &lease("a", 1)).await;
    let ann = enter(store, &zone, &login("first", false)).await;
    (zone, ann)
}

/// Saves `value` as the position, the character's state and the zone's.
fn checkpoint(number: u64, player: &str, entered: &Entered, value: &str) -> Checkpoint {
    let (player, fence, state) = (player.into(), entered.fence, Some(Vec::from(value)));
    let position = Position {
        player,
        fence,
        value: value.into(),
        state: state.clone(),
        revision: entered.character.revision,
        has_left: false,
    };
    Checkpoint { number, state, positions: vec![position], deletions: Vec::new() }
}

fn write(key: &ValueKey, value: &[u8]) -> Write {
    Write { key: key.clone(), value: value.into(), is_shared: false }
}

/// A request of ann's first login that changes nothing.
fn nod(zone: &ZoneFence, ann: &Entered, number: u32) -> Commit {
    let (fence, revision) = (ann.fence, ann.character.revision);
    Commit {
        zone: Some(zone.clone()),
        characters: vec![CharacterWrite::unchanged("ann", fence, revision)],
        request: Request::Player { login: "first".into(), number },
        reply: AWKWARD.into(),
        ..Commit::default()
    }
}

/// A request that opens the chest, and writes the character and the feed.
fn loot(zone: &ZoneFence, ann: &Entered, number: u32) -> Commit {
    let mut commit = nod(zone, ann, number);
    commit.characters[0].value = Some(AWKWARD.into());
    Commit {
        reads: vec![(chest(), 0)],
        writes: vec![write(&chest(), AWKWARD)],
        feed: vec![AWKWARD.into()],
        ..commit
    }
}

/// A request that rests on the zone's own fence, since it writes one of the zone's records.
fn loot_shared(zone: &ZoneFence, ann: &Entered, number: u32) -> Commit {
    let mut commit = loot(zone, ann, number);
    let mut lever = key(&zone.zone, "town", "lever");
    lever.group.kind = crate::INSTANCE_GROUPS.into();
    commit.writes.push(write(&lever, b"on"));
    commit
}

fn by_admin(zone: &ZoneFence, id: &str, writes: Vec<Write>) -> Commit {
    let request = Request::Admin { id: id.into(), is_one_off: false };
    Commit { zone: Some(zone.clone()), request, reply: id.into(), writes, ..Commit::default() }
}

fn rescue(id: &str, from: &str) -> Login {
    Login { rescue_from: Some(from.into()), ..login(id, id == "first") }
}

async fn feed(store: &Store, after: u64, limit: usize) -> (Vec<(u64, Vec<u8>)>, u64) {
    let FeedPage { entries, last_id, .. } = store.feed(after, limit).await.unwrap();
    (entries, last_id)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::backend::{Backend, Memory, Operation, Outcome, Partition};

    #[tokio::test]
    async fn memory_conforms_with_one_partition_and_with_many() {
        for partitions in [1, 2, 64] {
            let memory = || Arc::new(Memory::new(partitions, 1_000_000));
            super::run(async |options| Store::new(memory(), options)).await;
        }
    }

    #[tokio::test]
    async fn lapsed_reservations_make_room_and_are_deleted() {
        let memory = Arc::new(Memory::new(1, 1_000_000));
        let store = Store::new(memory.clone(), StoreOptions::new("world"));
        let reserved = async |zone| {
            let mut step = store.world.step(crate::backend::Durability::Advisory);
            step.tx.size(&store.world.keys.reservations(zone)).await.unwrap()
        };
        let town = claim(&store, "town", &lease("a", 1)).await;
        for (player, to) in [("a", "hut"), ("b", "field")] {
            let entered = enter(&store, &town, &arriving(player, None)).await;
            let going = transfer(&town, &entered, player, Target::Zone(to.into()), None);
            assert_eq!(store.commit(&going).await, Ok(Committed::Applied));
        }
        let hut = claim(&store, "hut", &lease("a", 1)).await;
        let login = arriving("c", room(1, false, ""));
        assert_eq!(store.enter(&hut, &login).await, Ok(Entry::Barred(EntryRefusal::ZoneFull)));

        memory.set_time(1_000_000 + crate::destination::RESERVATION_HOLD_MS);
        enter(&store, &hut, &login).await;
        claim(&store, "field", &lease("a", 1)).await;
        assert_eq!([reserved("hut").await, reserved("field").await], [1, 0]);
    }

    /// A store in memory, one of whose partitions can be taken away.
    struct Failing(Memory, parking_lot::Mutex<Option<Partition>>);

    #[async_trait::async_trait]
    impl Backend for Failing {
        fn partitions(&self) -> Partition {
            self.0.partitions()
        }

        async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
            if *self.1.lock() == Some(partition) {
                return Err(StoreError::Unavailable("it is away".into()));
            }
            self.0.execute(partition, operation).await
        }

        async fn subscribe(&self) -> Result<tokio::sync::broadcast::Receiver<Invalidation>> {
            self.0.subscribe().await
        }
    }

    #[tokio::test]
    async fn a_batch_that_is_sent_again_never_calls_a_stored_commit_untried() {
        let backend = Arc::new(Failing(Memory::new(64, 1_000_000), None.into()));
        let store = Store::new(backend.clone(), StoreOptions::new("world"));
        let (town, ann) = town_with_ann(&store).await;
        let commits = [by_admin(&town, "first", Vec::new()), loot(&town, &ann, 1)];
        let anns = Some(store.world.keys.character("ann").partition);

        *backend.1.lock() = anns;
        let untried = BatchEnd { index: 1, answer: Committed::NotTried };
        assert_eq!(store.commit_batch(&commits).await, Ok(untried));
        *backend.1.lock() = None;
        assert_eq!(store.commit_batch(&commits).await.unwrap().answer, Committed::Applied);
        *backend.1.lock() = anns;
        store.resend_batch(&commits).await.unwrap_err();
    }
}
