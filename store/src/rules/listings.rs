//! The characters that a zone may write, with their checkpoints.
//!
//! A zone lists a character from its entry until it leaves, or until the zone's next claim. For so
//! long the character names the zone's fence, so the player's requests need not check it in the
//! zone's partition. Checkpoints update the listing, and so stay in that partition. Whoever ends a
//! listing folds it into the character.

use super::characters::{self, Head};
use super::{Step, World, damaged, replies, reservations, values, zones};
use crate::backend::{Durability, Read};
use crate::transaction::transact;
use crate::{Position, Result, ZoneFence};

/// How many listings one transaction ends.
const PAGE: usize = 128;

/// How a listing's state starts if a checkpoint has saved one, and what it is otherwise. The
/// character's revision at that time follows, and then the state.
const HAS_STATE: &[u8] = b"=";
const NO_STATE: &[u8] = b"-";

/// What a zone has said of a character. It is the first byte of a listing's value, and the position
/// follows. The listing's revision is the number of its checkpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    /// Nothing, since it has only just entered.
    Expected = b'?' as isize,
    Here = b'+' as isize,
    Left = b'-' as isize,
}

/// Names one entry of one character, so that a late checkpoint cannot reach a later entry.
#[derive(Clone)]
pub(super) struct Listing {
    pub(super) player: String,
    /// Of the character's fence.
    pub(super) token: u64,
}

/// What a zone's checkpoints have saved of a character.
#[derive(Default)]
pub(super) struct Saved {
    pub(super) position: Option<Vec<u8>>,
    pub(super) state: Option<Vec<u8>>,
}

impl Listing {
    pub(super) fn of(player: &str, head: &Head) -> Option<Self> {
        head.listed_under.map(|_| Self { player: player.into(), token: head.fence.token })
    }

    fn field(&self) -> String {
        format!("{} {}", self.token, self.player)
    }

    pub(super) fn wanted(&self, step: &Step<'_>, zone: &str) -> [Read; 2] {
        [step.keys.listings(zone), step.keys.states(zone)].map(|it| Read::field(&it, self.field()))
    }

    pub(super) fn add(&self, step: &mut Step<'_>, zone: &str) {
        let value = values::encode(0, &[Presence::Expected as u8]);
        step.tx.put(&step.keys.listings(zone), &self.field(), value);
        step.tx.put(&step.keys.states(zone), &self.field(), NO_STATE);
    }

    pub(super) fn delete(&self, step: &mut Step<'_>, zone: &str) {
        step.tx.delete(&step.keys.listings(zone), &self.field());
        step.tx.delete(&step.keys.states(zone), &self.field());
    }

    /// Absent if there is no such listing. It does not rest on the answer.
    pub(super) async fn presence(
        &self,
        step: &mut Step<'_>,
        zone: &str,
    ) -> Result<Option<Presence>> {
        let value = step.tx.peek(&step.keys.listings(zone), &self.field()).await?;
        Ok(match value.as_ref().and_then(|it| it.get(values::revision_length(it))) {
            Some(it) if *it == Presence::Here as u8 => Some(Presence::Here),
            Some(it) if *it == Presence::Left as u8 => Some(Presence::Left),
            Some(_) => Some(Presence::Expected),
            None => None,
        })
    }

    /// It rests on the answer. A new state comes with a new revision of the listing.
    pub(super) async fn saved(&self, step: &mut Step<'_>, head: &Head) -> Result<Saved> {
        let zone = &*head.zone;
        step.tx.fetch(self.wanted(step, zone)).await?;
        let (key, field) = (step.keys.listings(zone), self.field());
        let Some(value) = step.tx.get_by(&key, &field, values::revision_length).await? else {
            return Ok(Saved::default());
        };
        let value = values::decode(&key, &value)?;
        let position = value.value.get(1..).filter(|_| value.revision > 0).map(Vec::from);
        let state = step.tx.get_by(&step.keys.states(zone), &field, |it| it.len().min(1)).await?;
        let state = state.as_ref().and_then(|it| it.strip_prefix(HAS_STATE));
        let state = state.map(|it| values::decode(&key, it)).transpose()?;
        let state = state.filter(|it| it.revision >= head.state_revision).map(|it| it.value);
        Ok(Saved { position, state })
    }
}

/// Saves a character's part of checkpoint `number`, if the character is still listed.
pub(super) fn save(step: &mut Step<'_>, zone: &str, number: u64, saved: &Position) {
    let field = Listing { player: saved.player.clone(), token: saved.fence.token }.field();
    let presence = if saved.has_left { Presence::Left } else { Presence::Here };
    let value = values::encode(number, &[&[presence as u8], &*saved.value].concat());
    step.tx.update(&step.keys.listings(zone), &field, value);
    if let Some(state) = &saved.state {
        let state = [HAS_STATE, &values::encode(saved.revision, state)].concat();
        step.tx.update(&step.keys.states(zone), &field, state);
    }
}

/// Ends the listing that `head` has, if any, and moves what it holds into the character. The caller
/// stores `head`.
pub(super) async fn fold(step: &mut Step<'_>, player: &str, head: &mut Head) -> Result<()> {
    let Some(listing) = Listing::of(player, head) else { return Ok(()) };
    let Saved { position, state } = listing.saved(step, head).await?;
    let key = step.keys.character(player);
    for (field, value) in [(characters::POSITION, position), (characters::STATE, state)] {
        if let Some(value) = value {
            step.tx.put(&key, field, value);
        }
    }
    listing.delete(step, &head.zone);
    head.listed_under = None;
    Ok(())
}

/// A zone's listings. It does not rest on them.
pub(super) async fn all(step: &mut Step<'_>, zone: &str) -> Result<Vec<Listing>> {
    let key = step.keys.listings(zone);
    let parse = |field: &str| {
        let (token, player) = field.split_once(' ')?;
        Some(Listing { player: player.into(), token: token.parse().ok()? })
    };
    let fields = step.tx.scan(&key).await?;
    fields.iter().map(|(field, _)| parse(field).ok_or_else(|| damaged(&key))).collect()
}

/// Folds `listings`. A player who was in the zone keeps a reservation for a while, and one who has
/// left gives it up.
pub(super) async fn end(step: &mut Step<'_>, zone: &str, listings: &[Listing]) -> Result<()> {
    let mut reads = Vec::new();
    for it in listings {
        reads.extend(it.wanted(step, zone));
        reads.push(characters::wanted_head(step, &it.player));
        reads.push(reservations::wanted(step, zone, &it.player));
    }
    step.tx.fetch(reads).await?;
    for listing in listings {
        let player = &*listing.player;
        let head = characters::head(step, player).await?;
        let is_current = |it: &Head| it.listed_under.is_some() && it.fence.token == listing.token;
        let Some(mut head) = head.filter(is_current) else {
            listing.delete(step, zone);
            continue;
        };
        match listing.presence(step, zone).await? {
            Some(Presence::Here) => reservations::extend(step, zone, player).await?,
            Some(Presence::Left) => {
                reservations::cancel(step, zone, player);
                replies::pack(step, player, &mut head).await?;
            }
            Some(Presence::Expected) | None => {}
        }
        fold(step, player, &mut head).await?;
        characters::set_head(step, player, head);
    }
    Ok(())
}

/// Ends every listing of a zone that has just been claimed, so that no earlier owner can write.
pub(super) async fn end_all(world: &World, zone: &ZoneFence) -> Result<()> {
    let mut step = world.vital_step(Durability::Advisory);
    let listings = transact!(step.tx, {
        let (_, lapsed) = reservations::count(&mut step, &zone.zone).await?;
        reservations::drop_lapsed(&mut step, &zone.zone, &lapsed).await?;
        all(&mut step, &zone.zone).await?
    });
    let ending = listings.chunks(PAGE).map(|page| async move {
        let mut step = world.vital_step(Durability::Counted);
        transact!(step.tx, {
            // After a later claim, the listings may be that owner's.
            if zones::holds(&mut step, zone).await? {
                end(&mut step, &zone.zone, page).await?;
            }
        });
        Ok(())
    });
    futures_util::future::try_join_all(ending).await.map(drop)
}
