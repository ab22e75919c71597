//! A zone's dealings with the store, under its fence.

use std::sync::Arc;
use std::time::Duration;

use zoned_objects::{Character, Name, Owner, Record, Revision};
use zoned_store::{
    self as store, Claim, Committed, Entry, Fence, Login, Store, StoreError, ZoneFence,
};
use zoned_zone::{
    Arrival, CharacterFence, Commit, RecordKey, RequestId, SavedPosition, SessionId, Settlement,
};

use crate::stored::{self, decode, encode};

/// The pause before a call that must get through is sent again.
const RETRY_PAUSE: Duration = Duration::from_millis(200);

const FENCED: &str = "it has been claimed since";

/// An error that is a `String` ends the zone, and says why.
pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    fence: ZoneFence,
    map: Name,
}

/// Why a player did not get in.
pub(crate) enum Barred {
    /// Another attempt may do better.
    ForNow(String),
    /// With a reason and a message for the client.
    ForGood(&'static str, String),
    /// The zone cannot go on.
    ZoneEnds(String),
}

impl Ledger {
    /// Claims `zone`, and loads the records that all its players share.
    pub(crate) async fn open(
        store: Arc<dyn Store>,
        node: &store::Node,
        zone: &Name,
        map: Name,
    ) -> Result<(Self, Vec<(RecordKey, Record)>), String> {
        let fence = match store.claim(zone, node).await.map_err(|error| error.to_string())? {
            Claim::Granted(fence) => fence,
            Claim::OwnedBy(owner) => return Err(format!("node {owner:?} owns it")),
            Claim::NoLease => return Err(format!("the lease of node {:?} has lapsed", node.name)),
        };
        let ledger = Self { store, fence, map };
        let owners = [Owner::Instance(zone.clone()), Owner::Global];
        let cells = ledger.load(&owners).await.map_err(|error| error.to_string())?;
        Ok((ledger, stored::records(cells, owners.iter())?))
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.fence.fence.epoch
    }

    /// Claims a character, then loads its records. In that order, any commit of an earlier session
    /// is either in what is loaded or fenced.
    pub(crate) async fn admit(&self, session: SessionId, login: &Login) -> Result<Arrival, Barred> {
        let for_now = |error: StoreError| Barred::ForNow(error.to_string());
        let entered = match self.store.enter(&self.fence, login).await.map_err(for_now)? {
            Entry::Entered(entered) => entered,
            Entry::Superseded => return Err(Barred::taken_over()),
            Entry::ZoneFenced => return Err(Barred::ZoneEnds(FENCED.into())),
        };
        let player = Name::from(&*login.player);
        let owners = [Owner::Player(player.clone()), Owner::PartyOfOne(player.clone())];
        let cells = self.load(&owners).await.map_err(for_now)?;

        let unreadable = |message: String| {
            tracing::error!(player = login.player, "{message}");
            Barred::ForGood("unreadable_state", message)
        };
        let character = match entered.character.revision {
            0 => Ok(Character::default()),
            _ => decode(&entered.character.value),
        };
        // A reply that cannot be read must not be forgotten: the store would still find it.
        let answers = entered.replies.iter().filter_map(|reply| {
            let number = reply.number_in(&login.id)?;
            Some(decode(&reply.value).map(|reply: stored::Reply| (number, reply.done)))
        });
        let position =
            entered.position.as_ref().and_then(|bytes| decode::<stored::Position>(bytes).ok());
        Ok(Arrival {
            session,
            player,
            login: login.id.as_str().into(),
            fence: CharacterFence { epoch: entered.fence.epoch, token: entered.fence.token },
            character: character
                .map_err(|fault| unreadable(format!("the stored character {fault}")))?,
            revision: Revision(entered.character.revision),
            position: position.map(|position| position.at.into()),
            records: stored::records(cells, owners.iter()).map_err(unreadable)?,
            answers: answers
                .collect::<Result<_, _>>()
                .map_err(|fault| unreadable(format!("a stored reply {fault}")))?,
        })
    }

    /// Sends `commit` until its fate is known. Once an answer has been lost, only the store can
    /// say what happened, however long that takes.
    pub(crate) async fn settle(&self, commit: &Commit) -> Result<Settlement, String> {
        let sent = self.translate(commit);
        let mut is_in_doubt = false;
        let answer = loop {
            match self.store.commit(&sent).await {
                Ok(answer) => break answer,
                Err(StoreError::InDoubt(_)) => is_in_doubt = true,
                Err(_) if is_in_doubt => {}
                Err(error) => {
                    tracing::debug!(zone = self.fence.zone, "a commit was not sent: {error}");
                    return Ok(Settlement::Unavailable);
                }
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        };
        Ok(match answer {
            Committed::Applied => Settlement::Applied,
            Committed::Repeated(reply) if reply == sent.reply => Settlement::Applied,
            Committed::Repeated(reply) => {
                let reply: stored::Reply =
                    decode(&reply).map_err(|fault| format!("a stored reply {fault}"))?;
                Settlement::Repeated(reply.done)
            }
            Committed::Expired => Settlement::Expired,
            Committed::CharacterFenced => Settlement::ActorFenced,
            Committed::ZoneFenced => return Err(FENCED.into()),
            Committed::Conflict(cells) => {
                let records =
                    stored::records(cells, commit.reads.iter().map(|(key, _)| &key.owner))?;
                let has_fallen = |(key, record): &(RecordKey, Record)| {
                    commit
                        .reads
                        .iter()
                        .any(|(read, revision)| read == key && record.revision < *revision)
                };
                if records.iter().any(has_fallen) {
                    return Err("the store has gone back to an earlier state".into());
                }
                Settlement::Conflict(records)
            }
        })
    }

    /// Sends a checkpoint until the store has answered it.
    pub(crate) async fn checkpoint(
        &self,
        number: u64,
        positions: Vec<SavedPosition>,
    ) -> Result<(), String> {
        let positions: Vec<_> = (positions.into_iter())
            .map(|saved| store::Position {
                player: saved.player.to_string(),
                fence: fence(saved.fence),
                value: encode(&stored::Position { at: saved.position.into() }),
            })
            .collect();
        loop {
            match self.store.checkpoint(&self.fence, number, &positions).await {
                Ok(holds) => return holds.then_some(()).ok_or_else(|| FENCED.into()),
                Err(_) => tokio::time::sleep(RETRY_PAUSE).await,
            }
        }
    }

    async fn load(&self, owners: &[Owner]) -> store::Result<Vec<(store::CellKey, store::Cell)>> {
        let shelves: Vec<_> = owners.iter().map(|owner| stored::shelf(owner, &self.map)).collect();
        self.store.load(&shelves).await
    }

    fn translate(&self, commit: &Commit) -> store::Commit {
        let request = match &commit.request {
            RequestId::Admin(id) => store::Request::Server(id.to_string()),
            RequestId::Player { login, number, actor } => store::Request::Player {
                login: login.to_string(),
                number: *number,
                character: store::CharacterWrite {
                    player: actor.player.to_string(),
                    fence: fence(actor.fence),
                    revision: actor.revision.0,
                    value: actor.character.as_ref().map(encode),
                },
            },
        };
        let key = |key| stored::cell_key(key, &self.map);
        store::Commit {
            zone: self.fence.clone(),
            request,
            reply: encode(&stored::Reply {
                done: commit.done.clone(),
                commit: [self.epoch(), commit.id.0],
            }),
            reads: commit.reads.iter().map(|(it, revision)| (key(it), revision.0)).collect(),
            writes: commit.writes.iter().map(|(it, record)| (key(it), encode(record))).collect(),
            feed: commit.feed.iter().map(encode).collect(),
        }
    }
}

impl Barred {
    pub(crate) fn taken_over() -> Self {
        Self::ForGood("taken_over", "the player has logged in elsewhere".into())
    }
}

fn fence(CharacterFence { epoch, token }: CharacterFence) -> Fence {
    Fence { epoch, token }
}
