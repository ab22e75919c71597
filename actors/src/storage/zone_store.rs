//! A zone's dealings with the store, under its fence.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use zoned_content::World;
use zoned_ids::{Name, Revision, check_name};
use zoned_objects::{Owner, Record, Refusal};
use zoned_store::parties::PartyRefusal;
use zoned_store::value::{decode, decode_or_default};
use zoned_store::{
    self as store, Claim, Released, Route, Store, StoreError, Vacancy, ValueKey, VersionedValue,
    ZoneFence, economy, journal, parties,
};
use zoned_zone::{
    Announcement, Checkpoint, Container, Fact, GameRecord, GameRecordKey, Input, JournalId, Key,
    PartyCall, RecordKey, StoredCharacter, Value, WatchKey,
};

use super::error::{Loaded, OpenError, ReadError};
use super::items;
use super::one_off_replies::OneOffReplies;
use super::stored::{self, StoredMap};

/// The pauses before a call that must get through is sent again.
const PAUSES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(200)).without_max_times();

/// Loads and commits for one run of one zone.
pub struct ZoneStore {
    pub(super) store: Arc<Store>,
    pub(super) fence: ZoneFence,
    pub(super) world: Arc<World>,
    pub(super) one_off_replies: OneOffReplies,
    map: StoredMap,
}

/// A zone that has been claimed.
pub struct Opened {
    /// Its way to the store.
    pub zone_store: ZoneStore,
    /// The records that all its players share.
    pub records: Vec<(RecordKey, Record)>,
    /// Its drops and containers.
    pub containers: Vec<(Revision, Container)>,
    /// The commits that its last checkpoint knows nothing of.
    pub journal: Vec<(JournalId, Announcement)>,
    /// What its last owner left.
    pub snapshot: Option<Vec<u8>>,
    /// The game state of its last checkpoint.
    pub state: Vec<u8>,
}

impl ZoneStore {
    /// Claims `zone`, and loads the records that all its players share.
    ///
    /// # Errors
    /// Another node has it, the store failed, or a record is unreadable.
    pub async fn open(
        store: Arc<Store>,
        node: &store::Node,
        zone: &Name,
        world: Arc<World>,
    ) -> Result<Opened, OpenError> {
        let map = StoredMap::new(&world, &world.map_of(zone)?.id);
        let (fence, snapshot, state) = match store.claim(zone, node).await? {
            Claim::Granted { fence, snapshot, state } => (fence, snapshot, state),
            Claim::OwnedBy(owner) => return Err(OpenError::OwnedBy(owner)),
            Claim::NoLease => return Err(OpenError::NoLease(node.name.clone())),
            Claim::Quarantined => return Err(OpenError::Quarantined),
            Claim::Gone => return Err(OpenError::Released),
        };
        let one_off_replies = OneOffReplies::default();
        let zone_store = Self { store, fence, world, map, one_off_replies };
        let shared = [Owner::Instance(zone.clone()), Owner::Global].map(WatchKey::Records);
        let load_journal = || retry_forever(|| zone_store.load_journal());
        let (facts, containers, journal) = tokio::join!(
            retry_forever(|| zone_store.load(&shared)),
            retry_forever(|| zone_store.load_containers()),
            load_journal()
        );
        let mut journal = journal?;
        if snapshot.is_none() && !journal.is_empty() {
            // A store that only reads must not keep the zone from starting.
            if let Err(error) = journal::count_start(&zone_store.store, zone).await {
                tracing::debug!(zone = &**zone, "its start was not noted in its journal: {error}");
            }
            journal = load_journal().await?;
        }
        let (records, containers) = (records(facts?), containers?);
        Ok(Opened { zone_store, records, containers, journal, snapshot, state })
    }

    /// Keeps the hooks of an entry in the journal from being called again.
    pub(crate) async fn give_up_entry(&self, id: JournalId) -> store::Result<()> {
        journal::give_up(&self.store, self.zone(), id.0).await
    }

    pub(crate) fn zone(&self) -> &str {
        &self.fence.zone
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.fence.fence.epoch
    }

    pub(crate) fn map(&self) -> &StoredMap {
        &self.map
    }

    /// Reads `watch_keys` whole, and `keys`, however long the store takes.
    ///
    /// # Errors
    /// Something that the zone depends on is unreadable.
    pub async fn refresh(
        &self,
        watch_keys: Vec<WatchKey>,
        keys: &[Key],
    ) -> Result<Input, ReadError> {
        let mut facts = if watch_keys.is_empty() {
            Vec::new()
        } else {
            retry_forever(|| self.load(&watch_keys)).await?
        };
        if !keys.is_empty() {
            let value_keys: Vec<_> =
                keys.iter().map(|key| stored::value_key(key, self.zone(), &self.map)).collect();
            let values = retry_forever(|| self.store.read(&value_keys)).await;
            for (key, value) in keys.iter().zip(values).filter(|(_, value)| value.revision > 0) {
                facts.push(stored::fact(key.clone(), &value)?);
            }
        }
        Ok(Input::Learned { facts, loaded: watch_keys })
    }

    /// Reads a character, however long the store takes. One that cannot be read counts as gone.
    pub(crate) async fn read_character(&self, player: &str) -> Option<Box<StoredCharacter>> {
        let stored = retry_unless_damaged(|| self.store.character(player)).await.ok()??;
        let items = retry_unless_damaged(|| items::load(&self.store, player)).await.ok()?;
        Some(Box::new(StoredCharacter {
            fence: stored.fence,
            character: decode_or_default(&stored.character).ok()?,
            items: items.ok()?,
            revision: Revision(stored.character.revision),
            is_here: stored.zone == self.zone(),
        }))
    }

    /// Reads one of the game's own records, however long the store takes, unless it is damaged.
    pub(crate) async fn read_game_record(&self, key: GameRecordKey) -> Option<GameRecord> {
        let keys = [economy::game_record(key.owner(), key.name())];
        let stored = retry_unless_damaged(|| self.store.read(&keys)).await.ok()?.pop()?;
        let mut record = GameRecord::unwritten(key);
        if stored.revision > 0 {
            record.revision = Revision(stored.revision);
            record.value = decode::<stored::GameValue<_>>(&stored.value).ok()?.value;
        }
        Some(record)
    }

    /// Sends a checkpoint once. Says whether the zone's fence holds.
    ///
    /// # Errors
    /// The store failed.
    pub async fn checkpoint(
        &self,
        number: u64,
        Checkpoint { state, players, announced }: &Checkpoint,
        now_ms: u64,
    ) -> store::Result<bool> {
        let positions = players.iter().map(|(player, it)| store::Position {
            player: player.to_string(),
            fence: it.fence,
            value: stored::position(it.position),
            state: it.state.as_deref().map(Vec::from),
            revision: it.revision.0,
            has_left: it.has_left,
        });
        let expired = self.one_off_replies.expired(now_ms);
        let replies = expired.iter().map(|it| ValueKey {
            group: store::admin_replies(self.zone(), true),
            name: it.request_id.clone(),
        });
        let entries = announced.iter().map(|id| journal::key(self.zone(), id.0));
        let checkpoint = store::Checkpoint {
            number,
            state: state.as_deref().map(Vec::from),
            positions: positions.collect(),
            deletions: entries.chain(replies).collect(),
        };
        let holds = self.store.checkpoint(&self.fence, &checkpoint).await?;
        self.one_off_replies.forget(&expired);
        Ok(holds)
    }

    pub(crate) async fn vacate(&self, vacancy: &Vacancy) -> store::Result<()> {
        self.store.vacate(&self.fence, vacancy).await
    }

    pub(crate) async fn release(&self) -> store::Result<Released> {
        self.store.release(self.zone(), Some(self.fence.fence)).await
    }

    /// The node that gateways would route the zone's players to, if the store answers.
    pub(crate) async fn next_owner(&self) -> Option<store::Node> {
        match self.store.route(self.zone()).await {
            Ok(Route::Nodes(nodes)) => nodes.into_iter().next(),
            _ => None,
        }
    }

    pub(crate) async fn change_party(
        &self,
        PartyCall { party, change }: &PartyCall,
    ) -> Result<(), Refusal> {
        if change.players().len() > parties::MAX_MEMBERS
            || change.players().iter().chain([party]).any(|it| check_name(it).is_err())
        {
            return Err(Refusal::InvalidParty);
        }
        Err(match parties::change(&self.store, party, change).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(PartyRefusal::Full)) => Refusal::PartyFull,
            Ok(Err(PartyRefusal::Empty)) => Refusal::InvalidParty,
            Ok(Err(PartyRefusal::NotInvited)) => Refusal::NotInvited,
            Ok(Err(PartyRefusal::TooManyInvitations)) => Refusal::TooManyInvitations,
            Err(StoreError::InDoubt(_)) => Refusal::OutcomeUnknown,
            // The zone would try again for ever if it heard that the store was away.
            Err(StoreError::Damaged(damage)) => {
                tracing::error!(zone = self.zone(), "a party cannot be changed: {damage}");
                Refusal::InvalidParty
            }
            Err(_) => Refusal::StoreUnavailable,
        })
    }

    pub(super) async fn load(&self, watch_keys: &[WatchKey]) -> Loaded<Vec<Fact>> {
        let groups: Vec<_> =
            watch_keys.iter().map(|watch_key| stored::group(watch_key, &self.map)).collect();
        let values = self.store.load(&groups).await?;
        let watch_keys = BTreeMap::from_iter(groups.iter().zip(watch_keys));
        let facts = values.iter().filter_map(|(key, value)| {
            let watch_key = watch_keys.get(&key.group)?;
            Some(stored::fact(stored::key_in(watch_key, &key.name, &self.map)?, value))
        });
        Ok(facts.collect())
    }

    async fn load_containers(&self) -> Loaded<Vec<(Revision, Container)>> {
        let values = self.store.load(&[economy::containers(self.zone())]).await?;
        let containers = values.into_iter().map(|(key, stored)| match decode(&stored.value) {
            Ok(container) => Ok((Revision(stored.revision), container)),
            Err(fault) => Err(ReadError::Value(Key::Container(key.name.into()), fault)),
        });
        Ok(containers.collect())
    }

    /// Reads the journal, and notes the one-off replies that earlier runs have left.
    async fn load_journal(&self) -> Loaded<Vec<(JournalId, Announcement)>> {
        let groups = [journal::group(self.zone()), store::admin_replies(self.zone(), true)];
        let mut journal = Vec::new();
        for (key, VersionedValue { value, .. }) in self.store.load(&groups).await? {
            if key.group == groups[1] {
                let at_ms = decode::<stored::Reply>(&value).ok().and_then(|it| it.at_ms);
                self.one_off_replies.add(&key.name, at_ms.unwrap_or(0));
            } else if let Ok(id) = key.name.parse() {
                journal.push(decode(&value).map(|entry| (JournalId(id), entry)));
            }
        }
        Ok(journal.into_iter().collect::<Result<_, _>>().map_err(ReadError::Journal))
    }
}

/// Makes a call that is safe to repeat until it has an answer.
pub(crate) async fn retry_forever<T, F: Future<Output = store::Result<T>>>(
    call: impl Fn() -> F,
) -> T {
    call.retry(PAUSES).await.expect("the call is repeated until it succeeds")
}

/// Like [`retry_forever`], but gives up on damage, which waiting would not mend.
pub(super) async fn retry_unless_damaged<T, F: Future<Output = store::Result<T>>>(
    call: impl Fn() -> F,
) -> store::Result<T> {
    call.retry(PAUSES).when(|error| !matches!(error, StoreError::Damaged(_))).await
}

pub(super) fn records(facts: Vec<Fact>) -> Vec<(RecordKey, Record)> {
    let record = |fact| match fact {
        Fact { key: Key::Record(key), value: Value::Record(record), .. } => Some((key, record)),
        _ => None,
    };
    facts.into_iter().filter_map(record).collect()
}
