//! The steps that write. Each has a Lua twin, and the conformance suite keeps the two alike.

use super::leases::Leases;
use super::tables::{ReplyRow, Result, Tables, ZoneRow};
use crate::{
    Claim, Commit, Committed, Entered, Entry, Login, Node, Position, REMEMBERED_REPLIES,
    REQUEST_WINDOW, Reply, Request, ZoneFence, random_id,
};

pub(super) fn claim(
    tables: &Tables<'_>,
    leases: &Leases,
    zone: String,
    node: &Node,
) -> Result<Claim> {
    let directory = leases.directory(tables.claims(Some(&zone))?);
    if !directory.nodes.contains(node) {
        return Ok(Claim::NoLease);
    }
    if let Some(held) = directory.zones.into_iter().find(|held| held.node != *node) {
        return Ok(Claim::OwnedBy(held.node.name));
    }
    let ZoneRow { epoch, replies, .. } = tables.zone(&zone)?.unwrap_or_default();
    let row = ZoneRow {
        epoch: epoch + 1,
        token: random_id(),
        incarnation: node.incarnation,
        checkpoint: 0,
        replies,
    };
    tables.set_zone(&zone, &row)?;
    Ok(Claim::Granted(ZoneFence { zone, fence: row.fence() }))
}

pub(super) fn enter(tables: &Tables<'_>, zone: &ZoneFence, login: &Login) -> Result<Entry> {
    if fenced_zone(tables, zone)?.is_none() {
        return Ok(Entry::ZoneFenced);
    }
    let found = tables.character(&login.player)?;
    if login.resume && found.as_ref().is_some_and(|row| row.login != login.id) {
        return Ok(Entry::Superseded);
    }

    let mut row = found.unwrap_or_default();
    (row.epoch, row.token) = (row.epoch + 1, random_id());
    if row.login != login.id {
        (row.login, row.last_request) = (login.id.clone(), 0);
    }
    if row.zone != zone.zone {
        (row.zone, row.position) = (zone.zone.clone(), None);
    }
    tables.set_character(&login.player, &row)?;
    Ok(Entry::Entered(Entered {
        fence: row.fence(),
        character: row.cell(),
        position: row.position,
        replies: row
            .replies
            .into_iter()
            .map(|ReplyRow { request_id, value }| Reply { request_id, value })
            .collect(),
    }))
}

pub(super) fn commit(tables: &Tables<'_>, commit: Commit) -> Result<Committed> {
    let request_id = commit.request.id();
    let mut zone = tables.zone(&commit.zone.zone)?.unwrap_or_default();
    let mut actor = match commit.request {
        Request::Server(_) => None,
        Request::Player { login, number, character } => Some((
            tables.character(&character.player)?.unwrap_or_default(),
            login,
            number,
            character,
        )),
    };

    let replies = actor.as_ref().map_or(&zone.replies, |(row, ..)| &row.replies);
    if let Some(reply) = replies.iter().find(|reply| reply.request_id == request_id) {
        return Ok(Committed::Repeated(reply.value.clone()));
    }
    if let Some((row, login, number, _)) = &actor
        && row.login == *login
        && row.last_request.saturating_sub(*number) >= REQUEST_WINDOW
    {
        return Ok(Committed::Expired);
    }

    if zone.fence() != commit.zone.fence {
        return Ok(Committed::ZoneFenced);
    }
    if actor
        .as_ref()
        .is_some_and(|(row, .., it)| (row.fence(), row.revision) != (it.fence, it.revision))
    {
        return Ok(Committed::CharacterFenced);
    }

    let mut stale = Vec::new();
    for (key, revision) in commit.reads {
        let cell = tables.cell(&key)?;
        stale.extend((cell.revision != revision).then_some((key, cell)));
    }
    if !stale.is_empty() {
        return Ok(Committed::Conflict(stale));
    }

    commit.writes.iter().try_for_each(|(key, value)| tables.write_cell(key, value))?;
    commit.feed.iter().try_for_each(|entry| tables.append_to_feed(entry))?;
    let replies = actor.as_mut().map_or(&mut zone.replies, |(row, ..)| &mut row.replies);
    replies.push(ReplyRow { request_id, value: commit.reply });
    replies.drain(..replies.len().saturating_sub(REMEMBERED_REPLIES));
    match actor {
        None => tables.set_zone(&commit.zone.zone, &zone)?,
        Some((mut row, _, number, character)) => {
            row.last_request = row.last_request.max(number);
            if let Some(value) = character.value {
                (row.revision, row.value) = (row.revision + 1, value);
            }
            tables.set_character(&character.player, &row)?;
        }
    }
    Ok(Committed::Applied)
}

pub(super) fn checkpoint(
    tables: &Tables<'_>,
    zone: &ZoneFence,
    number: u64,
    positions: Vec<Position>,
) -> Result<bool> {
    let Some(row) = fenced_zone(tables, zone)? else { return Ok(false) };
    if number <= row.checkpoint {
        return Ok(true);
    }
    for Position { player, fence, value } in positions {
        if let Some(mut character) = tables.character(&player)?.filter(|it| it.fence() == fence) {
            character.position = Some(value);
            tables.set_character(&player, &character)?;
        }
    }
    if tables.have_changed() {
        tables.set_zone(&zone.zone, &ZoneRow { checkpoint: number, ..row })?;
    }
    Ok(true)
}

/// The zone's row, if its fence holds.
fn fenced_zone(tables: &Tables<'_>, zone: &ZoneFence) -> Result<Option<ZoneRow>> {
    Ok(tables.zone(&zone.zone)?.filter(|row| row.fence() == zone.fence))
}
