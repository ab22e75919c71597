//! Sends a zone's batches to the store, and finds out what has become of them.

use zoned_objects::Refusal;
use zoned_store::value::{decode, encode};
use zoned_store::{self as store, BatchEnd, Committed, PARTY_GROUPS, StoreError};
use zoned_zone::{Actor, Commit, CommitId, Key, RequestId, Settlement};

use super::error::{ReadError, ZoneStoreError};
use super::zone_store::{ZoneStore, retry_unless_damaged};
use super::{items, stored};

impl ZoneStore {
    /// Sends `batch` until its fate is known, and names the commit that it ended with. Once an
    /// answer has been lost, only the store can say what happened, however long that takes.
    ///
    /// # Errors
    /// The zone has lost its fence, or can no longer trust its copies.
    pub async fn settle(
        &self,
        batch: &[Commit],
        now_ms: u64,
    ) -> Result<(CommitId, Settlement), ZoneStoreError> {
        let sent: Vec<_> = batch.iter().map(|commit| self.translate(commit, now_ms)).collect();
        let (end, refusal) = match self.store.commit_batch(&sent).await {
            Err(StoreError::InDoubt(_)) => {
                let end = retry_unless_damaged(|| self.store.resend_batch(&sent)).await;
                (end, Refusal::OutcomeUnknown)
            }
            end => (end, Refusal::StoreUnavailable),
        };
        let BatchEnd { index, answer } = match end {
            Ok(end) => end,
            // Only a batch's first commit fails like this. Waiting would not mend it.
            Err(StoreError::Damaged(damage)) => {
                tracing::error!(zone = self.zone(), "a commit cannot be stored: {damage}");
                return Ok((batch[0].id, Settlement::Refused(refusal)));
            }
            Err(error) => {
                tracing::debug!(zone = self.zone(), "a commit was not sent: {error}");
                return Ok((batch[0].id, Settlement::Unavailable));
            }
        };
        // Not before now, since a batch that is sent again knows itself by its replies.
        for commit in &batch[..=index] {
            if let RequestId::Admin { id, is_one_off: true } = &commit.request {
                self.one_off_replies.add(id, now_ms);
            }
        }
        Ok((batch[index].id, settlement(&batch[index], &sent[index], answer)?))
    }

    fn translate(&self, commit: &Commit, now_ms: u64) -> store::Commit {
        let character = |actor: &Actor| store::CharacterWrite {
            player: actor.player.to_string(),
            fence: actor.fence,
            revision: actor.revision.0,
            value: actor.character.as_ref().map(encode),
            transfer: actor.destination.as_ref().map(|to| stored::transfer(&self.world, to)),
            state: actor.state.as_deref().map(Vec::from),
            feed: Vec::new(),
            history: None,
        };
        let mut reply = stored::Reply {
            done: commit.done.clone(),
            commit: [self.epoch(), commit.id.0],
            at_ms: None,
        };
        let request = match &commit.request {
            RequestId::Player(login, number) => {
                store::Request::Player { login: login.to_string(), number: *number }
            }
            RequestId::Admin { id, is_one_off } => {
                reply.at_ms = is_one_off.then_some(now_ms);
                store::Request::Admin { id: id.to_string(), is_one_off: *is_one_off }
            }
            RequestId::Own { oldest_open } => {
                store::Request::Own { number: commit.id.0, oldest_open: oldest_open.0 }
            }
        };
        let (zone, map) = (self.zone(), self.map());
        let reads = commit.reads.iter();
        let writes = commit.writes.iter().filter_map(|(key, it)| stored::write(key, it, zone, map));
        let journal = commit.journal.as_ref().map(|(id, entry)| store::Write {
            key: store::journal::key(self.zone(), id.0),
            value: encode(entry),
            is_shared: false,
        });
        let mut sent = store::Commit {
            zone: Some(self.fence.clone()),
            characters: commit.actors.iter().map(character).collect(),
            request,
            reply: encode(&reply),
            reads: reads.map(|(key, it)| (stored::value_key(key, zone, map), it.0)).collect(),
            writes: writes.chain(journal).collect(),
            ..store::Commit::default()
        };
        for Actor { player, character, revision, is_absent, .. } in &commit.actors {
            if let Some(character) = character {
                sent.writes.extend(items::writes(player, character));
                sent.writes.extend(is_absent.then(|| items::payment(player, revision.next())));
            }
        }
        stored::report(&mut sent, &commit.feed, self.epoch());
        stored::honour_tickets(&mut sent, &commit.feed, self.epoch());
        sent
    }
}

/// What the store's `answer` to `sent` means for the zone's `commit`.
fn settlement(
    commit: &Commit,
    sent: &store::Commit,
    answer: Committed,
) -> Result<Settlement, ZoneStoreError> {
    Ok(match answer {
        Committed::Applied => Settlement::Applied,
        Committed::Repeated(reply) => {
            Settlement::Repeated(decode::<stored::Reply>(&reply).map_err(ReadError::Reply)?.done)
        }
        Committed::Expired => Settlement::Expired,
        Committed::CharacterFenced(index) => Settlement::ActorFenced(index),
        Committed::CharacterChanged(index) => Settlement::ActorChanged(index),
        Committed::Barred(refusal) => Settlement::Refused(stored::refusal(refusal)),
        Committed::ZoneFenced => return Err(ZoneStoreError::Fenced),
        // It is decided again, and then leads a batch.
        Committed::NotTried => Settlement::Conflict(Vec::new()),
        Committed::Conflict(values) => {
            let changed = |key| values.iter().find(|(it, _)| it == key).map(|(_, value)| value);
            // Beyond the zone's own reads there is only a ticket's, which has been honoured before.
            if sent.reads[commit.reads.len()..].iter().any(|(key, _)| changed(key).is_some()) {
                return Ok(Settlement::Repeated(commit.done.clone()));
            }
            let mut facts = Vec::new();
            let mut has_record_changed = false;
            for ((key, read), (value_key, _)) in commit.reads.iter().zip(&sent.reads) {
                match changed(value_key) {
                    Some(_) if matches!(key, Key::Game(_)) => has_record_changed = true,
                    // The party has been disbanded, which a membership or a receipt tells.
                    Some(value)
                        if value.revision < read.0 && value_key.group.kind == PARTY_GROUPS => {}
                    Some(value) if value.revision < read.0 => {
                        return Err(ZoneStoreError::RolledBack);
                    }
                    Some(value) => facts.push(stored::fact(key.clone(), value)?),
                    None => {}
                }
            }
            // The facts come first, since they may show that the commit repeats an earlier one.
            if !facts.is_empty() {
                Settlement::Conflict(facts)
            } else if has_record_changed {
                Settlement::Refused(Refusal::RecordChanged)
            } else {
                return Err(ZoneStoreError::RolledBack);
            }
        }
    })
}
