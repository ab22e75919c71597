//! Commits, alone and in batches.
//!
//! A commit says what it has read. So its first try reads nothing, takes all of that to be still
//! true, and has the back end check it. Only if it is not does a second try read, to say why.

use std::collections::{BTreeSet, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::characters::{self, Head};
use super::keys::Owner;
use super::listings::Listing;
use super::{PRESENT, Step, World, feed, histories, replies, reservations, values, zones};
use crate::backend::{Durability, Read};
use crate::kinds::ITEM_GROUPS;
use crate::transaction::transact;
use crate::{
    BatchEnd, CharacterWrite, Commit, Committed, REQUEST_WINDOW, Reply, Request, Result,
    StoreError, Transfer, ValueKey, ZoneFence, admin_replies,
};

/// About one in this many of a zone's own commits deletes the notes of those that are settled.
const OWN_COMMITS_PER_CLEANUP: u64 = 32;

/// Runs `commits`, of which there is at least one, and gives the answer to the last that ran. If
/// the batch `is_resent`, any of it may be stored already.
pub(crate) async fn run(world: &World, commits: &[Commit], is_resent: bool) -> Result<BatchEnd> {
    let (mut done, mut longest) = (0, commits.len());
    loop {
        let rest = &commits[done..];
        let together = &rest[..run_length(rest).min(longest)];
        let end = match run_together(world, together).await {
            Ok(end) => end,
            Err(error @ StoreError::InDoubt(_)) => return Err(error),
            // The error may be one member's alone, so they go one by one to find it.
            Err(error) if together.len() > 1 && concerns_one_part(world, &error) => {
                longest = 1;
                continue;
            }
            Err(error) if done == 0 => return Err(error),
            Err(error) if is_resent && !matches!(error, StoreError::Damaged(_)) => {
                return Err(error);
            }
            Err(_) => return Ok(BatchEnd { index: done, answer: Committed::NotTried }),
        };
        let end = BatchEnd { index: done + end.index, ..end };
        done = end.index + 1;
        if done == commits.len() || !commits[end.index].is_stored_by(&end.answer) {
            return Ok(end);
        }
    }
}

fn concerns_one_part(world: &World, error: &StoreError) -> bool {
    matches!(error, StoreError::Damaged(_)) || world.keys.0 > 1
}

/// How many of `commits` can be one transaction. A transfer counts what is stored of its target, so
/// it goes alone. A player's second request would have to find the first one's reply.
fn run_length(commits: &[Commit]) -> usize {
    let mut askers = HashSet::new();
    let stands_apart = |commit: &Commit| match (commit.characters.first(), &commit.request) {
        (Some(CharacterWrite { transfer: Some(_), .. }), _) => true,
        (Some(character), Request::Player { .. }) => !askers.insert(character.player.clone()),
        _ => false,
    };
    commits.iter().position(stands_apart).unwrap_or(commits.len()).max(1)
}

async fn run_together(world: &World, commits: &[Commit]) -> Result<BatchEnd> {
    let mut step = world.step(Durability::Counted);
    Ok(transact!(step.tx, try_together(&mut step, commits).await?))
}

async fn try_together(step: &mut Step<'_>, commits: &[Commit]) -> Result<BatchEnd> {
    let is_guessing = step.tx.is_first_try() && commits.iter().all(|it| transfer_of(it).is_none());
    let mut reads = Vec::new();
    for commit in commits {
        if is_guessing {
            guess(step, commit);
        } else {
            reads.extend(wanted(step, commit));
        }
        reads.extend(commit.characters.iter().map(|it| characters::wanted_head(step, &it.player)));
    }
    step.tx.fetch(reads).await?;

    let mut end = BatchEnd { index: 0, answer: Committed::NotTried };
    let mut shared = BTreeSet::new();
    for (index, commit) in commits.iter().enumerate() {
        end = BatchEnd { index, answer: try_one(step, commit).await? };
        if end.answer == Committed::Applied {
            shared.extend(commit.writes.iter().filter(|it| it.is_shared).map(|it| &it.key));
        } else if is_guessing {
            step.tx.start_over();
            break;
        } else if !commit.is_stored_by(&end.answer) {
            break;
        }
    }
    shared.into_iter().for_each(|key| values::invalidate(step, key));
    Ok(end)
}

fn transfer_of(commit: &Commit) -> Option<&Transfer> {
    commit.characters.first()?.transfer.as_ref()
}

/// Where an operator's request is remembered, if the commit is one.
fn admin_keys(commit: &Commit) -> Vec<ValueKey> {
    let (Request::Admin { id, .. }, Some(zone)) = (&commit.request, &commit.zone) else {
        return Vec::new();
    };
    let key =
        |is_one_off| ValueKey { group: admin_replies(&zone.zone, is_one_off), name: id.clone() };
    vec![key(false), key(true)]
}

/// Takes all to be as the commit's maker believes, and the commit to be new.
fn guess(step: &mut Step<'_>, commit: &Commit) {
    if let Some(zone) = &commit.zone {
        zones::guess_that_it_holds(step, zone);
        if let Request::Own { number, .. } = commit.request {
            step.tx.guess(&step.keys.own_commits(&zone.zone), &number.to_string(), None);
        }
    }
    for character in &commit.characters {
        characters::guess_head(step, &character.player, |head| !may_be_repeat(commit, head));
    }
    commit.reads.iter().for_each(|(key, revision)| values::guess(step, key, *revision));
    commit.writes.iter().for_each(|it| values::guess(step, &it.key, 0));
    admin_keys(commit).iter().for_each(|key| values::guess(step, key, 0));
}

/// What is sure to be read. The zone's fence is not, since its partition may be away.
fn wanted(step: &Step<'_>, commit: &Commit) -> Vec<Read> {
    let admin_keys = admin_keys(commit);
    let keys =
        commit.reads.iter().map(|(key, _)| key).chain(commit.writes.iter().map(|it| &it.key));
    let mut reads = Vec::from_iter(keys.chain(&admin_keys).map(|key| values::wanted(step, key)));
    if let (Request::Own { number, .. }, Some(zone)) = (&commit.request, &commit.zone) {
        reads.push(Read::field(&step.keys.own_commits(&zone.zone), number.to_string()));
        reads.push(zones::wanted(step, &zone.zone));
    }
    reads
}

/// Whether the commit is a player's request that may be among the character's replies.
fn may_be_repeat(commit: &Commit, head: &Head) -> bool {
    matches!(&commit.request, Request::Player { login, number }
        if *login != head.login || *number <= head.last_request)
}

async fn try_one(step: &mut Step<'_>, commit: &Commit) -> Result<Committed> {
    let mut heads = Vec::new();
    for character in &commit.characters {
        heads.push(characters::head(step, &character.player).await?);
    }
    if let Some(answer) = check(step, commit, &heads).await? {
        return Ok(answer);
    }
    for (write, mut head) in commit.characters.iter().zip(heads.into_iter().flatten()) {
        if let Some(Transfer { to, room, .. }) = &write.transfer {
            match reservations::find_target(step, to, &write.player, room.as_ref()).await? {
                Ok(place) => transfer(step, write, &mut head, place).await?,
                Err(refusal) => return Ok(Committed::Barred(refusal)),
            }
        }
        write_character(step, commit, write, head);
    }

    for write in &commit.writes {
        if write.key.group.kind == ITEM_GROUPS || write.value.is_empty() {
            values::replace(step, &write.key, &write.value);
        } else {
            values::write(step, &write.key, &write.value).await?;
        }
    }
    if let Some(reply) = commit.admin_reply() {
        values::write(step, &reply.key, &reply.value).await?;
    }
    if let (Request::Own { number, oldest_open }, Some(zone)) = (&commit.request, &commit.zone) {
        note_own(step, &zone.zone, *number, *oldest_open).await?;
    }
    let subject = match (commit.characters.first(), &commit.zone) {
        (Some(character), _) => Owner::Player(&character.player),
        (None, Some(zone)) => Owner::Zone(&zone.zone),
        (None, None) => Owner::World,
    };
    feed::add(step, subject, &commit.feed);
    Ok(Committed::Applied)
}

/// The answer to a commit that must not be written.
async fn check(
    step: &mut Step<'_>,
    commit: &Commit,
    heads: &[Option<Head>],
) -> Result<Option<Committed>> {
    let head = heads.first().and_then(Option::as_ref);
    if let Some(reply) = earlier_reply(step, commit, head).await? {
        return Ok(Some(Committed::Repeated(reply)));
    }
    if let (Request::Player { login, number }, Some(head)) = (&commit.request, head)
        && head.login == *login
        && head.last_request.saturating_sub(*number) >= REQUEST_WINDOW
    {
        return Ok(Some(Committed::Expired));
    }

    if let Some(zone) = &commit.zone {
        if !head.is_some_and(|it| listing_suffices(commit, zone, it))
            && !zones::holds(step, zone).await?
        {
            return Ok(Some(Committed::ZoneFenced));
        }
        // A zone's own numbers mean something only under its fence.
        if let Request::Own { number, .. } = commit.request
            && step.tx.get(&step.keys.own_commits(&zone.zone), &number.to_string()).await?.is_some()
        {
            return Ok(Some(Committed::Repeated(commit.reply.clone())));
        }
    }
    for (index, (write, head)) in commit.characters.iter().zip(heads).enumerate() {
        match head.as_ref().filter(|it| it.fence == write.fence).map(|it| it.revision) {
            Some(revision) if revision == write.revision => {}
            Some(revision) if revision > write.revision => {
                return Ok(Some(Committed::CharacterChanged(index)));
            }
            _ => return Ok(Some(Committed::CharacterFenced(index))),
        }
    }

    let mut stale = Vec::new();
    for (key, revision) in &commit.reads {
        let stored = values::get(step, key).await?;
        if stored.revision != *revision {
            stale.push((key.clone(), stored));
        }
    }
    Ok((!stale.is_empty()).then_some(Committed::Conflict(stale)))
}

/// Whether the character's listing can stand in for the zone's fence, which spares the commit the
/// zone's partition. The zone's next owner ends that listing before it reads anything.
fn listing_suffices(commit: &Commit, zone: &ZoneFence, head: &Head) -> bool {
    let [CharacterWrite { fence, transfer: None, .. }] = &commit.characters[..] else {
        return false;
    };
    let mut keys =
        commit.reads.iter().map(|(it, _)| it).chain(commit.writes.iter().map(|it| &it.key));
    matches!(commit.request, Request::Player { .. })
        && head.listed_under == Some(zone.fence)
        && head.fence == *fence
        && keys.all(|key| !matches!(Owner::of(&key.group), Owner::Zone(_)))
}

async fn earlier_reply(
    step: &mut Step<'_>,
    commit: &Commit,
    head: Option<&Head>,
) -> Result<Option<Vec<u8>>> {
    for key in admin_keys(commit) {
        let stored = values::get(step, &key).await?;
        if stored.revision > 0 {
            return Ok(Some(stored.value));
        }
    }
    let (Some(character), Some(head)) = (commit.characters.first(), head) else { return Ok(None) };
    if !may_be_repeat(commit, head) {
        return Ok(None);
    }
    let (replies, id) = (replies::all(step, &character.player, head).await?, commit.request.id());
    Ok(replies.into_iter().find(|it| Some(&it.request_id) == id.as_ref()).map(|it| it.value))
}

/// Assigns a character to `place`. What its old zone has checkpointed no longer counts.
async fn transfer(
    step: &mut Step<'_>,
    CharacterWrite { player, transfer, .. }: &CharacterWrite,
    head: &mut Head,
    place: String,
) -> Result<()> {
    if let Some(listing) = Listing::of(player, head) {
        listing.delete(step, &head.zone);
    }
    reservations::cancel(step, &head.zone, player);
    head.renew_fence(step);
    head.listed_under = None;
    head.zone = place;
    let key = step.keys.character(player);
    match transfer.as_ref().and_then(|it| it.position.clone()) {
        Some(position) => step.tx.put(&key, characters::POSITION, position),
        None => step.tx.delete(&key, characters::POSITION),
    }
    reservations::reserve(step, &head.zone, player, head.fence.token).await
}

fn write_character(step: &mut Step<'_>, commit: &Commit, write: &CharacterWrite, mut head: Head) {
    let (player, key) = (&*write.player, step.keys.character(&write.player));
    if let Some(value) = &write.value {
        head.revision += 1;
        step.tx.put(&key, characters::VALUE, value.clone());
    }
    if let Some(state) = write.transfer.as_ref().map(|it| &it.state).or(write.state.as_ref()) {
        step.tx.put(&key, characters::STATE, state.clone());
        head.state_revision = head.revision;
    }
    if let (Request::Player { number, .. }, Some(request_id)) =
        (&commit.request, commit.request.id())
        && commit.characters[0].player == player
    {
        head.last_request = head.last_request.max(*number);
        replies::remember(
            step,
            player,
            &mut head,
            &Reply { request_id, value: commit.reply.clone() },
        );
    }
    if let Some(change) = &write.history {
        histories::add(step, player, change);
    }
    feed::add(step, Owner::Player(player), &write.feed);
    characters::set_head(step, player, head);
}

async fn note_own(step: &mut Step<'_>, zone: &str, number: u64, oldest_open: u64) -> Result<()> {
    let key = step.keys.own_commits(zone);
    step.tx.put(&key, &number.to_string(), PRESENT);
    if xxh3_64(&number.to_le_bytes()).is_multiple_of(OWN_COMMITS_PER_CLEANUP) {
        for (field, _) in step.tx.scan(&key).await? {
            if field.parse().is_ok_and(|it: u64| it < oldest_open) {
                step.tx.delete(&key, &field);
            }
        }
    }
    Ok(())
}
