//! A backend's transaction. It goes through no zone: it rests on its characters' revisions, and the
//! zones of those who are online then read them again.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zoned_ids::{Name, Revision};
use zoned_objects::{Character, Dice, Holdings, ItemHolder, Refusal, Stack, Step};
use zoned_store::value::{decode_or_default, encode};
use zoned_store::{
    CharacterWrite, Commit, Committed, Result, Store, StoredCharacter, ValueKey, Write, economy,
    history, random_id,
};
use zoned_zone::{FeedEntry, GameRecordKey, Ticket};

use super::error::{Loaded, ReadError};
use super::stored::GameValue;
use super::{items, stored};

/// How often a transaction starts over because one of its players has been written meanwhile.
const MAX_ATTEMPTS: usize = 8;

/// What a backend has asked for.
pub struct BackendTransaction {
    /// Its request id and reason.
    pub ticket: Ticket,
    /// Of its steps, which tells a retry from another use of the request id.
    pub digest: u64,
    /// Each player whom its steps name, once. The first keeps the ticket.
    pub players: Vec<Name>,
    /// In order.
    pub steps: Vec<BackendStep>,
}

/// One part of a [`BackendTransaction`].
pub enum BackendStep {
    /// Changes what players have.
    Items(Step),
    /// Needs the player to have this flag, or to lack it.
    RequireFlag(Name, Name, bool),
    /// Needs the player to have at least this.
    RequireCount(Name, Stack),
    /// Needs a game's record to be at this revision, and writes any value to it.
    Record(GameRecordKey, u64, Option<Value>),
}

/// A transaction that is stored.
pub struct Transacted {
    /// The ids of the items that it has made, in order.
    pub made: Vec<Name>,
    /// Whether an earlier call had stored it.
    pub is_repeat: bool,
}

/// Why a transaction has not been stored.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    /// The step at this index cannot be taken.
    #[error("step {} is refused: {}", .0 + 1, .1.reason())]
    Step(usize, Refusal),
    /// It names somebody who has no character.
    #[error("no player {0:?} has ever joined")]
    UnknownPlayer(Name),
    /// Its request id stands for another transaction.
    #[error("the request id has been used for other steps")]
    IdInUse,
    /// Its characters have been written again and again. A retry may do better.
    #[error("the characters keep changing")]
    Contended,
    /// A character or an item is damaged.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
}

/// What a ticket remembers.
#[derive(Serialize, Deserialize)]
struct Receipt {
    digest: u64,
    made: Vec<Name>,
}

type Attempt = std::result::Result<Vec<Name>, Rejection>;

impl BackendTransaction {
    /// Stores it, unless it has been stored before.
    ///
    /// # Errors
    /// The store failed, and may or may not have taken it.
    pub async fn run(
        &self,
        store: &Store,
        now_ms: u64,
    ) -> Result<std::result::Result<Transacted, Rejection>> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let rejection = match self.attempt(store, now_ms).await? {
                Ok(made) => return Ok(Ok(Transacted { made, is_repeat: false })),
                Err(rejection) => rejection,
            };
            // A retry may be refused just because the first call has worked.
            let (player, ticket) = self.ticket_name();
            match history::honoured::<Receipt>(store, player, &ticket).await? {
                Some(it) if it.digest != self.digest => return Ok(Err(Rejection::IdInUse)),
                Some(it) => return Ok(Ok(Transacted { made: it.made, is_repeat: true })),
                None if matches!(rejection, Rejection::Contended) && attempts < MAX_ATTEMPTS => {}
                None => return Ok(Err(rejection)),
            }
        }
    }

    async fn attempt(&self, store: &Store, now_ms: u64) -> Result<Attempt> {
        let mut holdings = Holdings::default();
        let mut characters = BTreeMap::new();
        let reads = try_join_all(self.players.iter().map(|it| read(store, it))).await?;
        for (player, read) in self.players.iter().zip(reads) {
            match read {
                Ok(Some((stored, character))) => {
                    holdings.add(player.into(), character);
                    characters.insert(player.clone(), stored);
                }
                Ok(None) => return Ok(Err(Rejection::UnknownPlayer(player.clone()))),
                Err(error) => return Ok(Err(error.into())),
            }
        }

        let mut commit = Commit::default();
        let mut dice =
            Dice::new(random_id(), u128::from(random_id()) << 64 | u128::from(random_id()));
        let mut made = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            match step.take(&mut holdings, &mut dice, &mut commit) {
                Ok(ids) => made.extend(ids),
                Err(refusal) => return Ok(Err(Rejection::Step(index, refusal))),
            }
        }
        self.write_characters(&mut commit, holdings, &characters, now_ms);
        let receipt = Receipt { digest: self.digest, made };
        let (player, ticket) = self.ticket_name();
        history::honour(&mut commit, player, &ticket, &receipt);

        Ok(match store.commit(&commit).await? {
            Committed::Applied => Ok(receipt.made),
            Committed::Conflict(changed) => {
                let has_changed = |key| changed.iter().any(|(it, _)| *it == key);
                let step = self.steps.iter().position(|it| it.record().is_some_and(has_changed));
                Err(step
                    .map_or(Rejection::Contended, |it| Rejection::Step(it, Refusal::RecordChanged)))
            }
            _ => Err(Rejection::Contended),
        })
    }

    fn write_characters(
        &self,
        commit: &mut Commit,
        holdings: Holdings,
        characters: &BTreeMap<Name, StoredCharacter>,
        now_ms: u64,
    ) {
        let mut entries = Vec::new();
        for (holder, holding) in holdings.finish() {
            let ItemHolder::Player(player) = holder else { continue };
            let StoredCharacter { zone, fence, character, .. } = &characters[&player];
            let mut write = CharacterWrite::unchanged(&player, *fence, character.revision);
            if holding.has_changed() {
                write.value = Some(encode(&holding.after));
                commit.writes.extend(items::writes(&player, &holding.after));
                commit.writes.push(items::payment(&player, Revision(character.revision).next()));
            }
            commit.characters.push(write);
            let entry = FeedEntry {
                at_ms: now_ms,
                zone: zone.as_str().into(),
                player: Some(player),
                transition: "admin".into(),
                ticket: Some(self.ticket.clone()),
                ..FeedEntry::default()
            };
            entries.extend(Some(entry.of(&holding)).filter(FeedEntry::has_items));
        }
        stored::report(commit, &entries, 0);
    }

    /// No request id has a control character, so no grant's ticket has this form.
    fn ticket_name(&self) -> (&str, String) {
        let player = self.players.first().map_or("", |it| it);
        (player, format!("transact\n{}", self.ticket.request_id))
    }
}

impl BackendStep {
    /// Returns the ids of the items that it makes.
    fn take(
        &self,
        holdings: &mut Holdings,
        dice: &mut Dice,
        commit: &mut Commit,
    ) -> std::result::Result<Vec<Name>, Refusal> {
        let holds = match self {
            Self::Items(step) => {
                return Ok(holdings.apply(step, dice)?.into_iter().map(|it| it.id).collect());
            }
            Self::RequireFlag(player, flag, is_wanted) => {
                holdings.get(&player.into()).is_some_and(|it| it.flags.contains(flag) == *is_wanted)
            }
            Self::RequireCount(player, Stack { item_id, quantity }) => holdings
                .get(&player.into())
                .is_some_and(|it| it.inventory.count(item_id) >= u64::from(*quantity)),
            Self::Record(key, revision, value) => {
                key.check(value.as_ref())?;
                let key = economy::game_record(key.owner(), key.name());
                commit.reads.push((key.clone(), *revision));
                if let Some(value) = value {
                    commit.writes.retain(|it| it.key != key);
                    commit.writes.push(Write {
                        key,
                        value: encode(&GameValue { value }),
                        is_shared: false,
                    });
                }
                true
            }
        };
        holds.then(Vec::new).ok_or(Refusal::ConditionFailed)
    }

    fn record(&self) -> Option<ValueKey> {
        let Self::Record(key, ..) = self else { return None };
        Some(economy::game_record(key.owner(), key.name()))
    }
}

async fn read(store: &Store, player: &str) -> Loaded<Option<(StoredCharacter, Character)>> {
    let Some(stored) = store.character(player).await? else { return Ok(Ok(None)) };
    let items = items::load(store, player).await?;
    Ok(items.and_then(|items| {
        let mut character: Character =
            decode_or_default(&stored.character).map_err(ReadError::Character)?;
        character.items = items.into_iter().collect();
        Ok(Some((stored, character)))
    }))
}
