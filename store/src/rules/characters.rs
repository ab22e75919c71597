//! Characters: entering a zone, reading and erasing.

use std::collections::HashMap;

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::keys::Owner;
use super::listings::{self, Listing};
use super::{Step, disbanding, parse, replies, reservations, row, values, zones};
use crate::backend::Read;
use crate::{
    Entered, Entry, Fence, Login, Reply, Result, StoredCharacter, VersionedValue, ZoneFence,
};

/// The fields of a character's table, beside its replies.
const HEAD: &str = "head";
pub(super) const VALUE: &str = "value";
pub(super) const POSITION: &str = "position";
pub(super) const STATE: &str = "state";

/// The most heads that a process remembers. Beyond it, it starts afresh.
const MAX_REMEMBERED_HEADS: usize = 1 << 17;

/// The small part of a character. It changes whenever any part does, so a rule that rests on it
/// rests on all.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) fence: Fence,
    pub(crate) zone: String,
    /// The zone's fence, for as long as the zone lists the character.
    #[serde(rename = "listed")]
    pub(crate) listed_under: Option<Fence>,
    pub(crate) login: String,
    /// An imported character has none.
    pub(crate) connection: Option<u64>,
    /// The highest number that the login has had stored.
    #[serde(rename = "last")]
    pub(crate) last_request: u32,
    /// Of the character's value.
    pub(crate) revision: u64,
    /// That revision when a commit last wrote the game state. Earlier checkpoints do not count.
    #[serde(default, rename = "state")]
    pub(crate) state_revision: u64,
    /// How many replies have gone into the ring.
    pub(crate) unpacked: u64,
    pub(crate) changes: u64,
}

/// All that is stored of a character, with what its zone has checkpointed.
pub(crate) struct Character {
    pub(crate) head: Head,
    pub(crate) value: Vec<u8>,
    pub(crate) position: Option<Vec<u8>>,
    pub(crate) state: Vec<u8>,
}

/// The heads that this process has last written, which spare a commit from reading them. They are
/// only guesses: each commit checks its own.
#[derive(Default)]
pub(crate) struct Heads(Mutex<HashMap<String, Bytes>>);

impl Default for Head {
    fn default() -> Self {
        Self {
            fence: Fence { epoch: 0, token: 0 },
            zone: String::new(),
            listed_under: None,
            login: String::new(),
            connection: None,
            last_request: 0,
            revision: 0,
            state_revision: 0,
            unpacked: 0,
            changes: 0,
        }
    }
}

impl Head {
    /// Voids the fence.
    pub(super) fn renew_fence(&mut self, step: &Step<'_>) {
        self.fence = Fence { epoch: self.fence.epoch + 1, token: step.tx.random() };
    }
}

pub(super) fn wanted_head(step: &Step<'_>, player: &str) -> Read {
    Read::field(&step.keys.character(player), HEAD)
}

fn wanted(step: &Step<'_>, player: &str) -> Read {
    Read::Fields(step.keys.character(player), [HEAD, VALUE, POSITION, STATE].map(Into::into).into())
}

/// Reads a character's head, and rests on it.
pub(super) async fn head(step: &mut Step<'_>, player: &str) -> Result<Option<Head>> {
    step.get(&step.keys.character(player), HEAD).await
}

/// Takes the head to be as this process last wrote it, if it remembers that and it `is_usable`.
pub(super) fn guess_head(step: &mut Step<'_>, player: &str, is_usable: impl Fn(&Head) -> bool) {
    let key = step.keys.character(player);
    let remembered = step.world.heads.0.lock().get(player).cloned();
    if let Some(head) = remembered.filter(|it| parse(&key, it).is_ok_and(|it| is_usable(&it))) {
        step.tx.guess(&key, HEAD, Some(head));
    }
}

pub(super) fn set_head(step: &mut Step<'_>, player: &str, mut head: Head) {
    head.changes += 1;
    let stored = row(&head);
    step.tx.put(&step.keys.character(player), HEAD, stored.clone());
    let mut heads = step.world.heads.0.lock();
    if heads.len() >= MAX_REMEMBERED_HEADS {
        heads.clear();
    }
    match head.listed_under {
        Some(_) => heads.insert(player.into(), stored),
        None => heads.remove(player),
    };
}

pub(crate) async fn enter(step: &mut Step<'_>, zone: &ZoneFence, login: &Login) -> Result<Entry> {
    let player = &*login.player;
    let reads = [
        wanted(step, player),
        replies::wanted(step, player),
        zones::wanted(step, &zone.zone),
        reservations::wanted(step, &zone.zone, player),
        Read::Size(step.keys.reservations(&zone.zone)),
    ];
    step.tx.fetch(reads).await?;
    if !zones::holds(step, zone).await? {
        return Ok(Entry::ZoneFenced);
    }
    let found = head(step, player).await?;
    if let Some(refusal) = refusal(found.as_ref(), &zone.zone, login) {
        return Ok(refusal);
    }
    let place =
        match reservations::find_place(step, &zone.zone, player, login.room.as_ref()).await? {
            Ok(place) => place,
            Err(refusal) => return Ok(Entry::Barred(refusal)),
        };

    let key = step.keys.character(player);
    let mut head = found.clone().unwrap_or_default();
    if found.is_some() {
        // The character needs no more memory than it has.
        step.tx.allow_when_full();
        listings::fold(step, player, &mut head).await?;
        reservations::cancel(step, &head.zone, player);
    }
    if head.zone != zone.zone {
        step.tx.delete(&key, POSITION);
    }
    if head.login != login.id {
        head.login.clone_from(&login.id);
        head.last_request = 0;
    }
    head.renew_fence(step);
    head.connection = Some(login.connection);
    head.zone = place;
    reservations::reserve(step, &head.zone, player, head.fence.token).await?;
    if head.zone != zone.zone {
        set_head(step, player, head);
        return Ok(Entry::Elsewhere);
    }

    let replies = replies::all(step, player, &head).await?;
    let Character { mut head, value, position, state } = with_fields(step, player, head).await?;
    let character = VersionedValue { revision: head.revision, value };
    let entered = Entered { fence: head.fence, character, position, state, replies };
    head.listed_under = Some(zone.fence);
    Listing { player: player.into(), token: head.fence.token }.add(step, &zone.zone);
    set_head(step, player, head);
    Ok(Entry::Entered(entered))
}

/// Why `login` may not take a character into `zone`.
fn refusal(head: Option<&Head>, zone: &str, login: &Login) -> Option<Entry> {
    let Some(head) = head else { return login.resume.then_some(Entry::Erased) };
    if login.resume && head.login != login.id {
        Some(Entry::Superseded)
    } else if login.rejoin && head.connection.is_some_and(|it| it != login.connection) {
        Some(Entry::Reconnected)
    } else if head.zone != zone && Some(&head.zone) != login.rescue_from.as_ref() {
        Some(Entry::Elsewhere)
    } else {
        None
    }
}

async fn with_fields(step: &mut Step<'_>, player: &str, head: Head) -> Result<Character> {
    let key = step.keys.character(player);
    Ok(Character {
        head,
        value: step.tx.peek(&key, VALUE).await?.unwrap_or_default().into(),
        position: step.tx.peek(&key, POSITION).await?.map(Vec::from),
        state: step.tx.peek(&key, STATE).await?.unwrap_or_default().into(),
    })
}

/// Reads a character, and rests on it.
async fn whole(step: &mut Step<'_>, player: &str) -> Result<Option<Character>> {
    step.tx.fetch([wanted(step, player)]).await?;
    let Some(head) = head(step, player).await? else { return Ok(None) };
    let mut character = with_fields(step, player, head).await?;
    if let Some(listing) = Listing::of(player, &character.head) {
        let saved = listing.saved(step, &character.head).await?;
        character.position = saved.position.or(character.position);
        character.state = saved.state.unwrap_or(character.state);
    }
    Ok(Some(character))
}

pub(crate) async fn read(step: &mut Step<'_>, player: &str) -> Result<Option<StoredCharacter>> {
    Ok(whole(step, player).await?.map(|Character { head, value, state, .. }| StoredCharacter {
        zone: head.zone,
        character: VersionedValue { revision: head.revision, value },
        fence: head.fence,
        state,
    }))
}

/// A character and its replies, for an export.
pub(crate) async fn save(
    step: &mut Step<'_>,
    player: &str,
) -> Result<Option<(Character, Vec<Reply>)>> {
    let Some(character) = whole(step, player).await? else { return Ok(None) };
    let replies = replies::all(step, player, &character.head).await?;
    Ok(Some((character, replies)))
}

/// Stores a character that is in no zone, as an import does.
pub(crate) fn restore(step: &mut Step<'_>, player: &str, character: Character, replies: &[Reply]) {
    let Character { head, value, position, state } = character;
    let key = step.keys.character(player);
    for (field, value) in [(VALUE, Some(value)), (POSITION, position), (STATE, Some(state))] {
        if let Some(value) = value {
            step.tx.put(&key, field, value);
        }
    }
    if !replies.is_empty() {
        replies::put_packed(step, player, replies);
    }
    set_head(step, player, head);
}

/// Gives the instances that the player holds alone, unless the character's fence is not `fence`.
pub(crate) async fn erase(
    step: &mut Step<'_>,
    player: &str,
    fence: Option<Fence>,
) -> Result<Option<Vec<String>>> {
    let head = head(step, player).await?;
    if head.as_ref().map(|it| it.fence) != fence {
        return Ok(None);
    }
    if let Some(head) = head {
        if let Some(listing) = Listing::of(player, &head) {
            listing.delete(step, &head.zone);
        }
        reservations::cancel(step, &head.zone, player);
        // A snapshot that waits for the zone's next owner may hold the player.
        step.tx.delete(&step.keys.zone(&head.zone), zones::SNAPSHOT);
    }
    step.world.heads.0.lock().remove(player);
    step.tx.clear(&step.keys.character(player));
    values::delete_groups(step, Owner::Player(player)).await?;
    disbanding::forget_holder(step, player).await?;
    let instances = step.tx.get_all(&step.keys.instances("solo", player)).await?;
    Ok(Some(instances.into_iter().map(|(zone, _)| zone).collect()))
}
