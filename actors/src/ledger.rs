//! A zone's dealings with the store, under its fence.

use std::sync::Arc;
use std::time::Duration;

use zoned_objects::{Name, Owner, Record, Refusal, Revision, check_name};
use zoned_store::value::{decode, decode_or_default, encode};
use zoned_store::{
    self as store, Claim, Committed, Entry, Fence, Login, Store, StoreError, ZoneFence, parties,
};
use zoned_zone::{
    Actor, Arrival, CharacterFence, Commit, Fact, Input, Key, Party, RecordKey, RequestId,
    SavedPosition, SessionId, Settlement, Topic, Value,
};

use crate::stored;

/// The pause before a call that must get through is sent again.
const RETRY_PAUSE: Duration = Duration::from_millis(200);

const FENCED: &str = "it has been claimed since";

/// Loads and commits for one run of one zone. An error that is a `String` ends the zone, and says why.
pub struct Ledger {
    store: Arc<dyn Store>,
    fence: ZoneFence,
    map: Name,
}

/// Why a player did not get in.
#[derive(Debug)]
pub enum Barred {
    /// Another attempt may do better.
    ForNow(String),
    /// With a reason and a message for the client.
    ForGood(&'static str, String),
    /// The zone cannot go on.
    ZoneEnds(String),
}

/// The store may fail, and what it holds may be unreadable.
type Loaded<T> = store::Result<Result<T, String>>;

impl Ledger {
    /// Claims `zone`, and loads the records that all its players share.
    ///
    /// # Errors
    /// Another node owns it, or the store failed.
    pub async fn open(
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
        let shared = [Owner::Instance(zone.clone()), Owner::Global].map(Topic::Records);
        let facts = ledger.load(&shared).await.map_err(|error| error.to_string())??;
        Ok((ledger, records(facts)))
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.fence.fence.epoch
    }

    /// Claims a character, then loads its records. In that order, any commit of an earlier session
    /// is either in what is loaded or fenced.
    ///
    /// # Errors
    /// Why the player stays out.
    pub async fn admit(&self, session: SessionId, login: &Login) -> Result<Arrival, Barred> {
        let for_now = |error: StoreError| Barred::ForNow(error.to_string());
        let unreadable = |message: String| {
            tracing::error!(player = login.player, "{message}");
            Barred::ForGood("unreadable_state", message)
        };
        let entered = match self.store.enter(&self.fence, login).await.map_err(for_now)? {
            Entry::Entered(entered) => entered,
            Entry::Superseded => return Err(Barred::taken_over()),
            Entry::Elsewhere => {
                return Err(Barred::ForNow("the character is in another zone".into()));
            }
            Entry::ZoneFenced => return Err(Barred::ZoneEnds(FENCED.into())),
        };
        let player = Name::from(&*login.player);
        let mut membership = self
            .load(&[Topic::Membership(player.clone())])
            .await
            .map_err(for_now)?
            .map_err(unreadable)?;
        let (membership, party) = match membership.pop() {
            Some(Fact { revision, value: Value::Membership(party), .. }) => (revision, party),
            _ => (Revision::default(), None),
        };
        let owners = [
            Owner::Player(player.clone()),
            Owner::party_of(&player, party.as_ref().map(|it| &it.name)),
        ];
        let facts =
            self.load(&owners.map(Topic::Records)).await.map_err(for_now)?.map_err(unreadable)?;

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
            character: decode_or_default(&entered.character)
                .map_err(|fault| unreadable(format!("the stored character {fault}")))?,
            revision: Revision(entered.character.revision),
            position: position.map(|position| position.at.into()),
            party,
            membership,
            records: records(facts),
            answers: answers
                .collect::<Result<_, _>>()
                .map_err(|fault| unreadable(format!("a stored reply {fault}")))?,
        })
    }

    /// Sends `commit` until its fate is known. Once an answer has been lost, only the store can
    /// say what happened, however long that takes.
    ///
    /// # Errors
    /// The zone has lost its fence, or can no longer trust its copies.
    pub async fn settle(&self, commit: &Commit) -> Result<Settlement, String> {
        let sent = self.translate(commit);
        let answer = match self.store.commit(&sent).await {
            Ok(answer) => answer,
            Err(StoreError::InDoubt(_)) => insist(|| self.store.commit(&sent)).await,
            Err(error) => {
                tracing::debug!(zone = self.fence.zone, "a commit was not sent: {error}");
                return Ok(Settlement::Unavailable);
            }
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
                let facts = commit.reads.iter().zip(&sent.reads).filter_map(
                    |((key, read), (cell_key, _))| {
                        let (_, cell) = cells.iter().find(|(it, _)| it == cell_key)?;
                        let has_fallen = cell.revision < read.0;
                        Some(if has_fallen {
                            Err("the store has gone back to an earlier state".into())
                        } else {
                            stored::fact(key.clone(), cell)
                        })
                    },
                );
                Settlement::Conflict(facts.collect::<Result<_, _>>()?)
            }
        })
    }

    /// Reads `topics` whole, and `keys`, however long the store takes.
    ///
    /// # Errors
    /// Something that the zone depends on is unreadable.
    pub async fn refresh(&self, topics: Vec<Topic>, keys: &[Key]) -> Result<Input, String> {
        let mut facts =
            if topics.is_empty() { Vec::new() } else { insist(|| self.load(&topics)).await? };
        if !keys.is_empty() {
            let cell_keys: Vec<_> =
                keys.iter().map(|key| stored::cell_key(key, &self.map)).collect();
            let cells = insist(|| self.store.read(&cell_keys)).await;
            for (key, cell) in keys.iter().zip(cells).filter(|(_, cell)| cell.revision > 0) {
                facts.push(stored::fact(key.clone(), &cell)?);
            }
        }
        Ok(Input::Learned { facts, loaded: topics })
    }

    /// Sends a checkpoint until the store has answered it.
    pub(crate) async fn checkpoint(
        &self,
        number: u64,
        positions: Vec<SavedPosition>,
    ) -> Result<(), String> {
        let positions: Vec<_> = (positions.into_iter())
            .map(|it| store::Position {
                player: it.player.to_string(),
                fence: fence(it.fence),
                value: stored::position(it.position),
            })
            .collect();
        let holds = insist(|| self.store.checkpoint(&self.fence, number, &positions)).await;
        holds.then_some(()).ok_or_else(|| FENCED.into())
    }

    pub(crate) async fn set_party(
        &self,
        Party { name, members, .. }: &Party,
    ) -> Result<(), Refusal> {
        if members.len() > parties::MAX_MEMBERS
            || members.iter().chain([name]).any(|it| check_name(it).is_err())
        {
            return Err(Refusal::InvalidParty);
        }
        let members = members.iter().map(ToString::to_string).collect();
        parties::set(&*self.store, name, &members).await.map_err(|error| match error {
            StoreError::InDoubt(_) => Refusal::OutcomeUnknown,
            _ => Refusal::StoreUnavailable,
        })
    }

    async fn load(&self, topics: &[Topic]) -> Loaded<Vec<Fact>> {
        let shelves: Vec<_> = topics.iter().map(|topic| stored::shelf(topic, &self.map)).collect();
        let cells = self.store.load(&shelves).await?;
        let facts = cells.iter().filter_map(|(key, cell)| {
            let topic = &topics[shelves.iter().position(|shelf| *shelf == key.shelf)?];
            Some(stored::fact(stored::key_in(topic, &key.name), cell))
        });
        Ok(facts.collect())
    }

    fn translate(&self, commit: &Commit) -> store::Commit {
        let character =
            |Actor { player, fence: held, revision, character, destination }: &Actor| {
                store::CharacterWrite {
                    player: player.to_string(),
                    fence: fence(*held),
                    revision: revision.0,
                    value: character.as_ref().map(encode),
                    transfer: destination.as_ref().map(|to| store::Transfer {
                        zone: to.zone.to_string(),
                        position: to.position.map(stored::position),
                    }),
                }
            };
        store::Commit {
            zone: Some(self.fence.clone()),
            character: commit.actor.as_ref().map(character),
            request: match &commit.request {
                RequestId::Player(login, number) => {
                    store::Request::Player { login: login.to_string(), number: *number }
                }
                RequestId::Admin(id) => store::Request::Admin(id.to_string()),
                RequestId::Own { oldest_open } => {
                    store::Request::Own { number: commit.id.0, oldest_open: oldest_open.0 }
                }
            },
            reply: encode(&stored::Reply {
                done: commit.done.clone(),
                commit: [self.epoch(), commit.id.0],
            }),
            reads: commit
                .reads
                .iter()
                .map(|(key, revision)| (stored::cell_key(key, &self.map), revision.0))
                .collect(),
            writes: commit
                .writes
                .iter()
                .filter_map(|(key, value)| stored::write(key, value, &self.map))
                .collect(),
            feed: commit.feed.iter().map(encode).collect(),
        }
    }
}

impl Barred {
    pub(crate) fn taken_over() -> Self {
        Self::ForGood("taken_over", "the player has logged in elsewhere".into())
    }
}

/// Makes a call that is safe to repeat until it has an answer.
async fn insist<T, F: Future<Output = store::Result<T>>>(call: impl Fn() -> F) -> T {
    loop {
        if let Ok(answer) = call().await {
            return answer;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

fn records(facts: Vec<Fact>) -> Vec<(RecordKey, Record)> {
    let record = |fact| match fact {
        Fact { key: Key::Record(key), value: Value::Record(record), .. } => Some((key, record)),
        _ => None,
    };
    facts.into_iter().filter_map(record).collect()
}

fn fence(CharacterFence { epoch, token }: CharacterFence) -> Fence {
    Fence { epoch, token }
}
