//! The zone's keys and values as the store holds them.

use std::ops::Deref;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_content::{StoredNames, World};
use zoned_ids::{Name, Revision};
use zoned_objects::{Owner, Record, Refusal, Scope};
use zoned_store::parties::{Roster, membership_key};
use zoned_store::value::{decode, encode};
use zoned_store::{
    self as store, EntryRefusal, InstanceRequest, RECEIPT_GROUPS, RecordGroup, Room, Target,
    Transfer, ValueKey, VersionedValue, Write, economy, history,
};
use zoned_zone::{
    Destination, Done, Fact, FeedEntry, Key, Membership, Party, RecordKey, RoundScope, Value,
    WatchKey,
};

use super::error::ReadError;

/// No map has this id, so an owner's group for it holds no records. It holds the game's paid rounds.
const NO_MAP: &str = "";

/// A zone's map: its id, with the names under which its records are stored.
#[derive(Clone)]
pub(crate) struct StoredMap(Arc<StoredNames>);

impl StoredMap {
    pub(super) fn new(world: &World, id: &Name) -> Self {
        Self(world.stored_names(id))
    }

    /// Its name in the store, if that is not its id.
    pub(crate) fn alias(&self) -> Option<Name> {
        (*self.0.map() != **self.0.map_id()).then(|| self.0.map().into())
    }
}

impl Deref for StoredMap {
    type Target = Name;

    fn deref(&self) -> &Name {
        self.0.map_id()
    }
}

/// Where a player stands.
#[derive(Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) at: [f32; 3],
}

/// The last write to a character by anyone but its zone.
#[derive(Serialize, Deserialize)]
pub(super) struct Payment {
    /// The character's, after that write.
    pub(super) revision: Revision,
}

/// One of a game's own records.
#[derive(Serialize, Deserialize)]
pub(super) struct GameValue<T> {
    pub(super) value: T,
}

/// What the store remembers of a request.
#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) done: Done,
    /// The zone's epoch and commit number, by which a commit that is sent again knows its own reply.
    pub(super) commit: [u64; 2],
    /// When it was sent, if it is to be deleted after a while.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) at_ms: Option<u64>,
}

/// A feed entry, with the claim under which it was written.
#[derive(Serialize)]
struct Feed<'a> {
    #[serde(flatten)]
    entry: &'a FeedEntry,
    epoch: u64,
}

/// Adds `entries` to the feed, and those that move items to their players' histories.
pub(super) fn report(commit: &mut store::Commit, entries: &[FeedEntry], epoch: u64) {
    for character in &mut commit.characters {
        let own = entries.iter().filter(|it| it.player.as_deref() == Some(&character.player));
        let mut own = Vec::from_iter(own.map(|entry| Feed { entry, epoch }));
        character.feed.extend(own.iter().map(encode));
        own.retain(|it| it.entry.has_items());
        history::note(character, own);
    }
    let has_character = |entry: &FeedEntry| {
        commit.characters.iter().any(|it| entry.player.as_deref() == Some(&it.player))
    };
    let others = entries.iter().filter(|it| !has_character(it));
    let others = Vec::from_iter(others.map(|entry| encode(&Feed { entry, epoch })));
    commit.feed.extend(others);
}

/// Makes `commit` conflict if an operator's ticket among `entries` has been honoured before.
pub(super) fn honour_tickets(commit: &mut store::Commit, entries: &[FeedEntry], epoch: u64) {
    for entry in entries {
        if let Some((player, ticket)) = entry.player.as_ref().zip(entry.ticket.as_ref()) {
            history::honour(commit, player, &ticket.request_id, &Feed { entry, epoch });
        }
    }
}

pub(super) fn position(at: Vec3) -> Vec<u8> {
    encode(&Position { at: at.into() })
}

pub(super) fn transfer(world: &World, to: &Destination) -> Transfer {
    let instance = to.holder.as_ref().map(|holder| InstanceRequest {
        prefix: to.zone.to_string(),
        holder: holder.clone(),
        max_held: world.settings.hosting.max_instances_per_party,
    });
    Transfer {
        to: instance.map_or_else(|| Target::Zone(to.zone.to_string()), Target::Instance),
        room: room(world, &to.zone, &to.party),
        position: to.position.map(position),
        state: to.state.to_vec(),
    }
}

/// The cap of the zone, or of the instances of the prefix, `name`.
pub(super) fn room(world: &World, name: &str, party: &[Name]) -> Option<Room> {
    let map = world.template_of(name).or_else(|| world.map_of(name).ok())?;
    let party = party.iter().map(ToString::to_string).collect();
    Some(Room { max_players: map.max_players?, overflows: map.overflow, party })
}

pub(super) fn refusal(refusal: EntryRefusal) -> Refusal {
    match refusal {
        EntryRefusal::Gone => Refusal::UnknownZone,
        EntryRefusal::Quarantined => Refusal::ZoneQuarantined,
        EntryRefusal::ZoneFull => Refusal::ZoneFull,
        EntryRefusal::HolderFull => Refusal::TooManyInstances,
        EntryRefusal::ClusterFull => Refusal::NoCapacity,
    }
}

pub(super) fn group(watch_key: &WatchKey, StoredMap(names): &StoredMap) -> RecordGroup {
    let (kind, owner) = match watch_key {
        WatchKey::Membership(player) => return membership_key(player).group,
        WatchKey::Records(owner) => names.owner(owner),
    };
    RecordGroup { kind: kind.to_owned(), owner: owner.to_owned(), map: names.map().to_owned() }
}

pub(super) fn value_key(key: &Key, zone: &str, map: &StoredMap) -> ValueKey {
    let names = &map.0;
    match key {
        Key::Membership(player) => membership_key(player),
        Key::Payment(player) => economy::payment(player),
        Key::Container(id) => ValueKey { group: economy::containers(zone), name: id.to_string() },
        Key::Game(key) => economy::game_record(key.owner(), key.name()),
        Key::Record(RecordKey { owner, placement }) => ValueKey {
            group: group(&WatchKey::Records(owner.clone()), map),
            name: names.placement(placement).to_owned(),
        },
        Key::Round { scope, name } => {
            let name = names.round(name);
            let (owner, name) = match scope {
                RoundScope::Zone(zone) => (Owner::Instance(zone.clone()), name),
                // No name has a control character, so no other key has this form.
                RoundScope::Map => (Owner::Global, format!("{}\n{name}", names.map())),
                RoundScope::World => (Owner::Global, name),
            };
            let records = group(&WatchKey::Records(owner), map);
            ValueKey { group: RecordGroup { map: NO_MAP.to_owned(), ..records }, name }
        }
        Key::Receipt { player, placement } => ValueKey {
            group: RecordGroup {
                kind: RECEIPT_GROUPS.into(),
                owner: player.to_string(),
                map: names.map().to_owned(),
            },
            name: names.placement(placement).to_owned(),
        },
    }
}

/// The key of the value `name` in the group of `watch_key`, unless this content has no use for it.
pub(super) fn key_in(
    watch_key: &WatchKey,
    name: &str,
    StoredMap(names): &StoredMap,
) -> Option<Key> {
    Some(match watch_key {
        WatchKey::Records(owner) => {
            let placement = names.placement_at(name)?.into();
            Key::Record(RecordKey { owner: owner.clone(), placement })
        }
        WatchKey::Membership(player) if name == economy::PAYMENT => Key::Payment(player.clone()),
        WatchKey::Membership(player) => Key::Membership(player.clone()),
    })
}

pub(super) fn write(key: &Key, value: &Value, zone: &str, map: &StoredMap) -> Option<Write> {
    let is_shared = matches!(key, Key::Record(it) if matches!(it.owner.scope(), Scope::PerParty | Scope::Global));
    let value = match value {
        Value::Record(record) => encode(record),
        Value::Receipt(receipt) => encode(receipt),
        Value::Round(rounds) => encode(rounds),
        Value::Container(container) => container.as_ref().map(encode).unwrap_or_default(),
        Value::Game(value) => encode(&GameValue { value }),
        // A party is written whole by `zoned_store::parties`, and a payment with its character.
        Value::Membership(_) | Value::Payment(_) => return None,
    };
    Some(Write { key: value_key(key, zone, map), value, is_shared })
}

pub(super) fn fact(key: Key, stored: &VersionedValue) -> Result<Fact, ReadError> {
    if stored.revision == 0 {
        return Err(ReadError::Missing(key));
    }
    let revision = Revision(stored.revision);
    let value = match &key {
        Key::Record(_) => decode(&stored.value).map(|mut record: Record| {
            record.revision = revision;
            Value::Record(record)
        }),
        Key::Round { .. } => decode(&stored.value).map(Value::Round),
        Key::Receipt { .. } => decode(&stored.value).map(Value::Receipt),
        Key::Membership(_) => decode(&stored.value).map(membership).map(Value::Membership),
        Key::Payment(_) => decode(&stored.value).map(|it: Payment| Value::Payment(it.revision)),
        Key::Container(_) => decode(&stored.value).map(|it| Value::Container(Some(it))),
        Key::Game(_) => decode(&stored.value).map(|it: GameValue<_>| Value::Game(it.value)),
    };
    match value {
        Ok(value) => Ok(Fact { key, revision, value }),
        Err(fault) => Err(ReadError::Value(key, fault)),
    }
}

fn membership(Roster { party, members, invitations, .. }: Roster) -> Membership {
    let members = members.into_iter().map(Name::from).collect();
    Membership {
        party: party.map(|name| Party::new(name.into(), members)),
        invitations: invitations.into_iter().map(|(party, until)| (party.into(), until)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use zoned_objects::{Character, Owner};

    use super::*;

    #[test]
    fn fields_from_a_later_version_are_written_back() {
        let record = br#"{"v":1,"state":"open","value":-3,"respawn_at_ms":9007199254740993,"glow":{"hue":[1]}}"#;
        assert_eq!(encode(&decode::<Record>(record).unwrap()), record);
        let character = br#"{"v":1,"inventory":{"gold":18446744073709551615},"title":"Dame"}"#;
        assert_eq!(encode(&decode::<Character>(character).unwrap()), character);
    }

    #[test]
    fn the_store_deletes_groups_under_the_kinds_that_they_are_written_with() {
        let name = || Name::from("ann");
        assert_eq!(Owner::Instance(name()).stored_as().0, store::INSTANCE_GROUPS);
        assert_eq!(Owner::Party(name()).stored_as().0, store::PARTY_GROUPS);
        for owner in [Owner::Player(name()), Owner::PartyOfOne(name())] {
            assert!(store::PLAYER_GROUPS.contains(&owner.stored_as().0));
        }
    }

    #[test]
    fn another_version_is_refused_by_name() {
        let error = decode::<Character>(br#"{"v":2,"bag":[]}"#).unwrap_err();
        assert_eq!(error.to_string(), "has version 2, and this version of zoned reads only 1");
    }
}
