use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use zoned_ids::{Fence, Name, Revision};
use zoned_objects::{Character, Item, Refusal};

use crate::io::{
    Actor, Announcement, Arrival, Checkpoint, Commit, Destination, Fact, FeedEntry, Input,
    JournalId, Key, Membership, Party, PartyCall, RecordKey, SavedState, Settlement,
    StoredCharacter, Value, WatchKey,
};
use crate::{Claimed, GameRecord, GameRecordKey, SessionId, TestStore};

/// Stands in for the store, with all that it holds open to a test that wants to look or to meddle.
#[derive(Default)]
pub(crate) struct FakeStore {
    pub(crate) facts: BTreeMap<Key, Fact>,
    pub(crate) destinations: Vec<Destination>,
    pub(crate) feed: Vec<FeedEntry>,
    pub(crate) states: BTreeMap<Name, SavedState>,
    pub(crate) zone_state: SavedState,
    pub(crate) positions: BTreeMap<Name, Vec3>,
    /// The last destination of each player.
    pub(crate) sent_to: BTreeMap<Name, Name>,
    pub(crate) characters: BTreeMap<Name, (Character, Revision)>,
    /// Each character's latest fence has its epoch for a token.
    pub(crate) epochs: BTreeMap<Name, u64>,
    /// The characters that have been sent elsewhere and have not come back.
    pub(crate) away: BTreeSet<Name>,
    pub(crate) journal: BTreeMap<JournalId, Announcement>,
}

impl FakeStore {
    pub(crate) fn records(&self) -> impl Iterator<Item = (RecordKey, zoned_objects::Record)> {
        self.facts.values().filter_map(|fact| match (&fact.key, &fact.value) {
            (Key::Record(key), Value::Record(record)) => Some((key.clone(), record.clone())),
            _ => None,
        })
    }

    pub(crate) fn write(&mut self, key: Key, mut value: Value) {
        let revision = self.facts.get(&key).map(|it| it.revision).unwrap_or_default().next();
        if let Value::Record(record) = &mut value {
            record.revision = revision;
        }
        self.facts.insert(key.clone(), Fact { key, revision, value });
    }

    fn commit(&mut self, commit: Commit) -> Settlement {
        for (index, actor) in commit.actors.iter().enumerate() {
            let stored = self.character(&actor.player).filter(|it| it.fence == actor.fence);
            match stored.map(|it| it.revision) {
                Some(revision) if revision == actor.revision => {}
                Some(revision) if revision > actor.revision => {
                    return Settlement::ActorChanged(index);
                }
                _ => return Settlement::ActorFenced(index),
            }
        }
        let stale = commit
            .reads
            .iter()
            .filter_map(|(key, read)| self.facts.get(key).filter(|it| it.revision != *read));
        let stale: Vec<_> = stale.cloned().collect();
        if !stale.is_empty() {
            return Settlement::Conflict(stale);
        }
        commit.writes.into_iter().for_each(|(key, value)| self.write(key, value));
        self.feed.extend(commit.feed);
        self.journal.extend(commit.journal);
        for Actor { player, revision, mut character, destination, state, .. } in commit.actors {
            character.iter_mut().for_each(|it| drop(it.items.settle()));
            if let Some(state) = state {
                self.states.insert(player.clone(), state);
            }
            *self.epochs.entry(player.clone()).or_default() += u64::from(destination.is_some());
            if let Some(to) = destination {
                self.sent_to.insert(player.clone(), to.zone.clone());
                self.states.insert(player.clone(), to.state.clone());
                self.positions.remove(&player);
                self.away.insert(player.clone());
                self.destinations.push(to);
            }
            self.characters.extend(character.map(|it| (player, (it, revision.next()))));
        }
        Settlement::Applied
    }
}

impl TestStore for FakeStore {
    fn set_time(&mut self, _: u64) {}

    fn claim(&mut self, _: Option<&[u8]>) -> Claimed {
        let journal = self.journal.clone().into_iter().collect();
        Claimed {
            records: self.records().collect(),
            containers: Vec::new(),
            journal,
            state: self.zone_state.clone(),
        }
    }

    fn admit(&mut self, session: SessionId, player: &str, login: &str) -> Arrival {
        let epoch = self.epochs.get(player).unwrap_or(&0) + 1;
        self.epochs.insert(player.into(), epoch);
        self.away.remove(player);
        let (character, revision) = self.characters.get(player).cloned().unwrap_or_default();
        let (membership_revision, membership) = match self
            .facts
            .get(&Key::Membership(player.into()))
        {
            Some(Fact { revision, value: Value::Membership(it), .. }) => (*revision, it.clone()),
            _ => Default::default(),
        };
        Arrival {
            membership,
            membership_revision,
            session,
            player: player.into(),
            account: crate::Account::default(),
            login: login.into(),
            state: self.states.get(player).cloned().unwrap_or_default(),
            fence: Fence { epoch, token: epoch },
            items: items_of(&character),
            character,
            revision,
            position: self.positions.get(player).copied(),
            records: self.records().collect(),
            answers: Vec::new(),
        }
    }

    fn save(&mut self, Checkpoint { state, players, announced }: Checkpoint) {
        announced.iter().for_each(|id| drop(self.journal.remove(id)));
        self.zone_state = state.unwrap_or(self.zone_state.clone());
        for (player, saved) in players {
            if self.away.contains(&player) {
                continue;
            }
            self.states.extend(saved.state.map(|it| (player.clone(), it)));
            self.positions.insert(player, saved.position);
        }
    }

    fn load(&self, watch_key: WatchKey) -> Input {
        let belongs = |fact: &&Fact| match (&fact.key, &watch_key) {
            (Key::Record(key), WatchKey::Records(owner)) => key.owner == *owner,
            (Key::Membership(player), WatchKey::Membership(watched)) => player == watched,
            _ => false,
        };
        Input::Learned {
            facts: self.facts.values().filter(belongs).cloned().collect(),
            loaded: vec![watch_key],
        }
    }

    fn character(&self, player: &str) -> Option<StoredCharacter> {
        let epoch = *self.epochs.get(player)?;
        let (character, revision) = self.characters.get(player).cloned().unwrap_or_default();
        let (fence, is_here) = (Fence { epoch, token: epoch }, !self.away.contains(player));
        Some(StoredCharacter { fence, items: items_of(&character), character, revision, is_here })
    }

    fn game_record(&self, _: GameRecordKey) -> GameRecord {
        unreachable!("the tests of a game's records use the real store's rules")
    }

    fn settle(&mut self, batch: Vec<Commit>) -> Input {
        let last = batch.last().expect("a batch has a commit").id;
        for commit in batch {
            let (id, settlement) = (commit.id, self.commit(commit));
            if settlement != Settlement::Applied {
                return Input::Settled(id, settlement);
            }
        }
        Input::Settled(last, Settlement::Applied)
    }

    /// Every change sets the party, and leaves its earlier members as they are.
    fn change_party(&mut self, call: &PartyCall) -> Result<Vec<Name>, Refusal> {
        let members = call.change.players().to_vec();
        let party = Some(Party::new(call.party.clone(), members.clone()));
        let membership =
            Membership { party: party.filter(|it| !it.name.is_empty()), ..Membership::default() };
        for member in &members {
            self.write(Key::Membership(member.clone()), Value::Membership(membership.clone()));
        }
        Ok(members)
    }

    fn destination(&self, player: &str) -> Option<&str> {
        self.sent_to.get(player).map(|it| &**it)
    }
}

fn items_of(character: &Character) -> Vec<Item> {
    character.items.iter().map(|it| Item::clone(it)).collect()
}
