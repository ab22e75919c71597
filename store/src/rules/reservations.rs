//! A character's place in a zone, and which zone or copy has one for it.
//!
//! A reservation counts until its deadline, or for as long as checkpoints say that the player is
//! there.

use serde::{Deserialize, Serialize};

use super::instances::{self, prefix_of};
use super::listings::{Listing, Presence};
use super::{Step, parse, placements, zones};
use crate::backend::{Condition, Read};
use crate::destination::RESERVATION_HOLD_MS;
use crate::{EntryRefusal, Result, Room, Target};

/// The name of the zone that a character goes to. Only then has anything been written.
pub(super) type Place = std::result::Result<String, EntryRefusal>;

#[derive(Serialize, Deserialize)]
struct Reservation {
    until_ms: u64,
    /// Of the character's fence, which names its listing if it has entered.
    token: u64,
}

pub(super) fn wanted(step: &Step<'_>, zone: &str, player: &str) -> Read {
    Read::field(&step.keys.reservations(zone), player)
}

/// Reserves a place for the character whose fence has `token`.
pub(super) async fn reserve(
    step: &mut Step<'_>,
    zone: &str,
    player: &str,
    token: u64,
) -> Result<()> {
    let key = step.keys.reservations(zone);
    let until_ms = step.tx.now_ms(&key).await? + RESERVATION_HOLD_MS;
    step.put(&key, player, &Reservation { until_ms, token });
    Ok(())
}

/// Gives a player who has a reservation the usual time from now.
pub(super) async fn extend(step: &mut Step<'_>, zone: &str, player: &str) -> Result<()> {
    match step.get::<Reservation>(&step.keys.reservations(zone), player).await? {
        Some(it) => reserve(step, zone, player, it.token).await,
        None => Ok(()),
    }
}

pub(super) fn cancel(step: &mut Step<'_>, zone: &str, player: &str) {
    step.tx.delete(&step.keys.reservations(zone), player);
}

pub(super) async fn find_target(
    step: &mut Step<'_>,
    to: &Target,
    player: &str,
    room: Option<&Room>,
) -> Result<Place> {
    let zone = match to {
        Target::Zone(zone) => zone.clone(),
        Target::Instance(request) => match instances::find(step, request).await? {
            Some(zone) => zone,
            None => return instances::make_for(step, request).await,
        },
    };
    step.tx.fetch([zones::wanted(step, &zone), placements::wanted(step, &zone)]).await?;
    if !zones::exists(step, &zone).await? {
        Ok(Err(EntryRefusal::Gone))
    } else if placements::is_quarantined(step, &zone).await? {
        Ok(Err(EntryRefusal::Quarantined))
    } else {
        find_place(step, &zone, player, room).await
    }
}

/// Where a player goes who wants `zone`, which exists and is not quarantined.
pub(super) async fn find_place(
    step: &mut Step<'_>,
    zone: &str,
    player: &str,
    room: Option<&Room>,
) -> Result<Place> {
    let Some(room) = room else { return Ok(Ok(zone.into())) };
    if room.overflows {
        find_copy(step, zone, player, room).await
    } else if has_reservation(step, zone, player).await?
        || has_room(step, zone, 1, room.max_players).await?
    {
        Ok(Ok(zone.into()))
    } else {
        Ok(Err(EntryRefusal::ZoneFull))
    }
}

/// Wherever the party is, or else the first copy with room for all of it, or else a new one.
async fn find_copy(step: &mut Step<'_>, zone: &str, player: &str, room: &Room) -> Result<Place> {
    let base = prefix_of(zone);
    let index = step.keys.instances(instances::COPIES, base);
    let mut copies = vec![zone.to_owned()];
    let others = step.tx.scan(&index).await?.into_iter().map(|(copy, _)| copy);
    copies.extend(std::iter::once(base.to_owned()).chain(others).filter(|it| it != zone));

    let party = Vec::from_iter(std::iter::once(player).chain(room.party.iter().map(|it| &**it)));
    let mut reads = Vec::new();
    for copy in &copies {
        let key = step.keys.reservations(copy);
        reads.push(Read::Fields(key.clone(), party.iter().map(ToString::to_string).collect()));
        reads.extend([Read::Size(key), zones::wanted(step, copy), placements::wanted(step, copy)]);
    }
    step.tx.fetch(reads).await?;
    let mut open = Vec::new();
    for copy in copies {
        if !placements::is_quarantined(step, &copy).await? {
            open.push(copy);
        }
    }

    for member in party {
        for copy in &open {
            if has_reservation(step, copy, member).await? && zones::exists(step, copy).await? {
                return Ok(Ok(copy.clone()));
            }
        }
    }
    // An empty copy takes a party of any size.
    let needed = (room.party.len() as u32).clamp(1, room.max_players.max(1));
    for copy in open {
        if has_room(step, &copy, needed, room.max_players.max(1)).await?
            && zones::exists(step, &copy).await?
        {
            return Ok(Ok(copy));
        }
    }
    step.tx.get_all(&index).await?;
    instances::make(step, base, (instances::COPIES, base)).await
}

/// If the player has one, it rests on that.
async fn has_reservation(step: &mut Step<'_>, zone: &str, player: &str) -> Result<bool> {
    let key = step.keys.reservations(zone);
    let Some(it) = step.peek::<Reservation>(&key, player).await? else { return Ok(false) };
    let counts = counts(step, zone, player, &it).await?;
    if counts {
        step.tx.get(&key, player).await?;
    }
    Ok(counts)
}

/// Whether `needed` more players fit. If so it rests on that, in a way that lets others enter
/// meanwhile for as long as there is room.
async fn has_room(step: &mut Step<'_>, zone: &str, needed: u32, max_players: u32) -> Result<bool> {
    let key = step.keys.reservations(zone);
    let Some(mut most) = max_players.checked_sub(needed).map(u64::from) else { return Ok(false) };
    if step.tx.size(&key).await? > most {
        let (taken, lapsed) = count(step, zone).await?;
        if u64::from(taken) > most {
            return Ok(false);
        }
        drop_lapsed(step, zone, &lapsed).await?;
        most += lapsed.len() as u64;
    }
    step.tx.require(&key, Condition::AtMostFields(key.clone(), most));
    Ok(true)
}

/// Rests on these reservations' staying lapsed. It deletes those that no checkpoint can revive.
pub(super) async fn drop_lapsed(step: &mut Step<'_>, zone: &str, players: &[String]) -> Result<()> {
    for player in players {
        if let Some(Reservation { token, .. }) =
            step.get(&step.keys.reservations(zone), player).await?
            && (Listing { player: player.clone(), token }).presence(step, zone).await?.is_none()
        {
            cancel(step, zone, player);
        }
    }
    Ok(())
}

/// How many of a zone's reservations count, and whose do not. It does not rest on that.
pub(super) async fn count(step: &mut Step<'_>, zone: &str) -> Result<(u32, Vec<String>)> {
    let key = step.keys.reservations(zone);
    step.tx.fetch([Read::Page(key.clone(), 0), Read::Page(step.keys.listings(zone), 0)]).await?;
    let (mut taken, mut lapsed) = (0, Vec::new());
    for (player, row) in step.tx.scan(&key).await? {
        if counts(step, zone, &player, &parse(&key, &row)?).await? {
            taken += 1;
        } else {
            lapsed.push(player);
        }
    }
    Ok((taken, lapsed))
}

async fn counts(step: &mut Step<'_>, zone: &str, player: &str, it: &Reservation) -> Result<bool> {
    let listing = Listing { player: player.into(), token: it.token };
    Ok(match listing.presence(step, zone).await? {
        Some(Presence::Here) => true,
        Some(Presence::Left) => false,
        _ => step.tx.now_ms(&step.keys.reservations(zone)).await? < it.until_ms,
    })
}
