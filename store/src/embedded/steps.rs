//! The steps that write. Each has a Lua twin, and the conformance suite keeps the two alike.

use super::leases::Leases;
use super::tables::{CharacterRow, ReplyRow, Result, Tables, ZoneRow};
use crate::{
    CharacterWrite, Claim, Commit, Committed, Entered, Entry, Fence, Login, Node, Position,
    REMEMBERED_REPLIES, REQUEST_WINDOW, Reply, Request, ZoneFence, random_id,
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
        replies,
        ..ZoneRow::default()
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
    let is_assigned = |it: &String| *it == zone.zone || Some(it) == login.rescue_from.as_ref();
    if found.as_ref().is_some_and(|row| !is_assigned(&row.zone)) {
        return Ok(Entry::Elsewhere);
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

pub(super) fn commit(tables: &Tables<'_>, commit: &Commit) -> Result<Committed> {
    let zone = commit.zone.as_ref().map(|it| tables.zone(&it.zone)).transpose()?;
    let character = commit.character.as_ref().map(|it| tables.character(&it.player)).transpose()?;
    let (mut zone, mut character) =
        (zone.flatten().unwrap_or_default(), character.flatten().unwrap_or_default());
    if let Some(refusal) = check(tables, commit, &zone, &character)? {
        return Ok(refusal);
    }

    commit.writes.iter().try_for_each(|write| tables.write_cell(&write.key, &write.value))?;
    commit.feed.iter().try_for_each(|entry| tables.append_to_feed(entry))?;
    match commit.request {
        Request::Player { number, .. } => {
            character.last_request = character.last_request.max(number);
            remember(&mut character.replies, commit);
        }
        Request::Admin(_) => remember(&mut zone.replies, commit),
        Request::Own { number, oldest_open } => {
            zone.own.push(number);
            zone.own.retain(|number| *number >= oldest_open);
        }
        Request::Unnamed => {}
    }
    if let (Some(fence), Request::Admin(_) | Request::Own { .. }) = (&commit.zone, &commit.request)
    {
        tables.set_zone(&fence.zone, &zone)?;
    }
    if let Some(CharacterWrite { player, fence, value, transfer, .. }) = commit.character.clone() {
        if let Some(value) = value {
            (character.revision, character.value) = (character.revision + 1, value);
        }
        if let Some(transfer) = transfer {
            Fence { epoch: character.epoch, token: character.token } = fence.next();
            (character.zone, character.position) = (transfer.zone, transfer.position);
        }
        tables.set_character(&player, &character)?;
    }
    Ok(Committed::Applied)
}

/// The answer to a commit that must not be written.
fn check(
    tables: &Tables<'_>,
    commit: &Commit,
    zone: &ZoneRow,
    character: &CharacterRow,
) -> Result<Option<Committed>> {
    let request_id = commit.request.id();
    let replies = if matches!(commit.request, Request::Player { .. }) {
        &character.replies
    } else {
        &zone.replies
    };
    if let Some(reply) = replies.iter().find(|reply| Some(&reply.request_id) == request_id.as_ref())
    {
        return Ok(Some(Committed::Repeated(reply.value.clone())));
    }
    if let Request::Player { login, number } = &commit.request
        && character.login == *login
        && character.last_request.saturating_sub(*number) >= REQUEST_WINDOW
    {
        return Ok(Some(Committed::Expired));
    }

    if commit.zone.as_ref().is_some_and(|it| it.fence != zone.fence()) {
        return Ok(Some(Committed::ZoneFenced));
    }
    if matches!(commit.request, Request::Own { number, .. } if zone.own.contains(&number)) {
        return Ok(Some(Committed::Repeated(commit.reply.clone())));
    }
    if commit
        .character
        .as_ref()
        .is_some_and(|it| (it.fence, it.revision) != (character.fence(), character.revision))
    {
        return Ok(Some(Committed::CharacterFenced));
    }

    let mut stale = Vec::new();
    for (key, revision) in &commit.reads {
        let cell = tables.cell(key)?;
        stale.extend((cell.revision != *revision).then(|| (key.clone(), cell)));
    }
    Ok((!stale.is_empty()).then_some(Committed::Conflict(stale)))
}

fn remember(replies: &mut Vec<ReplyRow>, commit: &Commit) {
    replies.extend(
        commit.request.id().map(|request_id| ReplyRow { request_id, value: commit.reply.clone() }),
    );
    replies.drain(..replies.len().saturating_sub(REMEMBERED_REPLIES));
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
