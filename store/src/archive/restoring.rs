//! Turns an archive's items into writes, for a world that nobody else is using.

use std::collections::BTreeMap;

use super::{Character, Item, VersionedValue, Zone};
use crate::backend::{Durability, Operation, Partition};
use crate::rules::characters::{self, Head};
use crate::rules::feed::{self, Runs};
use crate::rules::zones::{self, ZoneRow};
use crate::rules::{Step, World, histories, values};
use crate::{RecordGroup, Reply, ValueKey};

/// The operation for each partition that has any.
pub(crate) type Writes = BTreeMap<Partition, Operation>;

/// Restores items a page at a time. The feed's entries must come in order, into an empty feed.
pub(crate) struct Restorer<'a> {
    world: &'a World,
    runs: Runs,
    feed_length: u64,
}

impl<'a> Restorer<'a> {
    pub(crate) fn new(world: &'a World) -> Self {
        Self { world, runs: Runs::default(), feed_length: 0 }
    }

    pub(crate) fn page<'i>(&mut self, items: impl IntoIterator<Item = &'i Item>) -> Writes {
        let mut step = self.world.step(Durability::Advisory);
        items.into_iter().for_each(|item| self.restore(&mut step, item.clone()));
        step.tx.into_writes()
    }

    /// The id of the last feed entry so far, or 0.
    pub(crate) fn last_feed_id(&self) -> u64 {
        self.runs.id_at(self.feed_length) - 1
    }

    /// The last writes. The feed's next entry will have the id that follows `used_feed_id`.
    pub(crate) fn finish(mut self, used_feed_id: u64) -> Writes {
        let mut step = self.world.step(Durability::Advisory);
        self.runs.continue_with(self.feed_length, used_feed_id.max(self.last_feed_id()) + 1);
        feed::set_runs(&mut step, &self.runs);
        step.tx.into_writes()
    }

    /// The items are taken apart in full, so that a new field cannot be forgotten here.
    fn restore(&mut self, step: &mut Step<'_>, item: Item) {
        match item {
            Item::Zone(Zone { name, epoch, holder, state, snapshot, replies: _ }) => {
                let fields = [(zones::STATE, &*state.0), (zones::SNAPSHOT, &*snapshot.0)];
                zones::restore(step, &name, &ZoneRow { epoch, holder }, &fields);
            }
            Item::Character(character) => {
                #[rustfmt::skip]
                let Character {
                    player, zone, revision, value, position, state, login, last_request, replies,
                } = character;
                let character = characters::Character {
                    head: Head { zone, revision, login, last_request, ..Head::default() },
                    value: value.0,
                    position: position.map(|it| it.0),
                    state: state.0,
                };
                let replies =
                    replies.into_iter().map(|(request_id, it)| Reply { request_id, value: it.0 });
                characters::restore(step, &player, character, &Vec::from_iter(replies));
            }
            Item::VersionedValue(VersionedValue { kind, owner, map, name, revision, value }) => {
                let key = ValueKey { group: RecordGroup { kind, owner, map }, name };
                values::put(step, &key, revision, &value.0, true);
            }
            Item::Change(change) => histories::restore(step, &change.player, &change.value.0),
            Item::Feed(entry) => {
                self.runs.continue_with(self.feed_length, entry.id);
                self.feed_length += 1;
                feed::restore(step, vec![entry.value.0.into()]);
            }
        }
    }
}

/// `items` in the order in which to restore them. Changes go by their age, so that the oldest are
/// the first to make room.
pub(crate) fn in_order(items: &[Item]) -> Vec<&Item> {
    let mut ordered = Vec::from_iter(items);
    ordered.sort_by_cached_key(|item| match item {
        Item::Change(change) => Some(change.when()),
        _ => None,
    });
    ordered
}
