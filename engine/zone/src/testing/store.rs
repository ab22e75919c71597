use std::collections::BTreeMap;

use glam::Vec3;
use zoned_objects::{Character, Name, Revision};

use crate::{
    Actor, Checkpoint, Commit, Destination, Fact, FeedEntry, Input, Key, RecordKey, SavedState,
    Settlement, Topic, Value,
};

/// What the store does for one zone, in memory.
#[derive(Default)]
pub(crate) struct Stored {
    pub(crate) facts: BTreeMap<Key, Fact>,
    pub(crate) destinations: Vec<Destination>,
    pub(crate) feed: Vec<FeedEntry>,
    pub(crate) states: BTreeMap<Name, SavedState>,
    pub(crate) zone_state: SavedState,
    pub(crate) positions: BTreeMap<Name, Vec3>,
    /// The last destination of each player.
    pub(crate) sent_to: BTreeMap<Name, Name>,
    pub(crate) characters: BTreeMap<Name, (Character, Revision)>,
    pub(crate) epochs: BTreeMap<Name, u64>,
}

impl Stored {
    pub(crate) fn records(&self) -> impl Iterator<Item = (RecordKey, zoned_objects::Record)> {
        self.facts.values().filter_map(|fact| match (&fact.key, &fact.value) {
            (Key::Record(key), Value::Record(record)) => Some((key.clone(), record.clone())),
            _ => None,
        })
    }

    pub(crate) fn save(&mut self, Checkpoint { state, players }: Checkpoint) {
        self.zone_state = state.unwrap_or(self.zone_state.clone());
        for (player, saved) in players {
            self.states.extend(saved.state.map(|it| (player.clone(), it)));
            self.positions.insert(player, saved.position);
        }
    }

    pub(crate) fn write(&mut self, key: Key, mut value: Value) {
        let revision = self.facts.get(&key).map(|it| it.revision).unwrap_or_default().next();
        if let Value::Record(record) = &mut value {
            record.revision = revision;
        }
        self.facts.insert(key.clone(), Fact { key, revision, value });
    }

    pub(crate) fn load(&self, topic: Topic) -> Input {
        let belongs = |fact: &&Fact| match (&fact.key, &topic) {
            (Key::Record(key), Topic::Records(owner)) => key.owner == *owner,
            (Key::Membership(player), Topic::Membership(watched)) => player == watched,
            _ => false,
        };
        Input::Learned {
            facts: self.facts.values().filter(belongs).cloned().collect(),
            loaded: vec![topic],
        }
    }

    pub(crate) fn commit(&mut self, commit: Commit) -> Settlement {
        if commit.actor.as_ref().is_some_and(|it| self.epochs[&it.player] != it.fence.epoch) {
            return Settlement::ActorFenced;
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
        if let Some(Actor { player, revision, character, destination, .. }) = commit.actor {
            *self.epochs.entry(player.clone()).or_default() += u64::from(destination.is_some());
            if let Some(to) = destination {
                self.sent_to.insert(player.clone(), to.zone.clone());
                self.states.insert(player.clone(), to.state.clone());
                self.positions.remove(&player);
                self.destinations.push(to);
            }
            self.characters.extend(character.map(|it| (player, (it, revision.next()))));
        }
        Settlement::Applied
    }
}
