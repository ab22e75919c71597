//! A zone's journal, as far as the store reads it.
//!
//! A zone's commits store an entry each, whose hooks it calls again after a crash. The zone gives an
//! entry its form. Only `call_key`, `player`, `service`, `interaction` and the owners in
//! `changes` are read here.

use serde_json::{Map, Value, json};

use crate::value::{decode, encode};
use crate::{Commit, INSTANCE_GROUPS, RecordGroup, Result, Store, ValueKey, VersionedValue, Write};

/// No map's id starts with a space.
const MAP: &str = " journal";

/// An entry is given up once its zone has started this often without saving what came of it. That
/// ends the harm of a hook that kills its process.
const MAX_STARTS: u64 = 3;

/// How many zones' journals one call of the store reads.
const SEARCH_PAGE: usize = 256;

type Fields = Map<String, Value>;

/// The group that holds the journal of `zone`.
pub fn group(zone: &str) -> RecordGroup {
    RecordGroup { kind: INSTANCE_GROUPS.into(), owner: zone.into(), map: MAP.into() }
}

/// Where the entry `id` of `zone` is stored.
pub fn key(zone: &str, id: u64) -> ValueKey {
    ValueKey { group: group(zone), name: id.to_string() }
}

/// Keeps the hooks of an entry from being called again.
///
/// # Errors
/// The store failed.
pub async fn give_up(store: &Store, zone: &str, id: u64) -> Result<()> {
    let keys = vec![key(zone, id)];
    let values = store.read(&keys).await?;
    rewrite(store, keys.into_iter().zip(values), |fields, _| without_hooks(fields)).await
}

/// Notes that `zone` starts after a crash, and gives up the entries that have seen too many starts.
/// An entry's revision does the counting.
///
/// # Errors
/// The store failed.
pub async fn count_start(store: &Store, zone: &str) -> Result<()> {
    let entries = store.load(&[group(zone)]).await?;
    let count =
        |fields, revision| if revision > MAX_STARTS { without_hooks(fields) } else { fields };
    rewrite(store, entries, count).await
}

/// Takes a player's name, own records, calls of services and interactions that the game took over out
/// of the journals of `zones`. The hooks still come for what the player did to shared objects.
///
/// # Errors
/// The store failed.
pub async fn erase_player(store: &Store, zones: &[String], player: &str) -> Result<()> {
    let owners = [json!({ "Player": player }), json!({ "PartyOfOne": player })];
    let redact = |mut fields: Fields, _| {
        if fields.get("player").is_some_and(|it| it == player) {
            fields.retain(|name, _| !["player", "service", "interaction"].contains(&&**name));
        }
        if let Some(Value::Array(changes)) = fields.get_mut("changes") {
            changes.retain(|change| !owners.contains(&change["key"]["owner"]));
        }
        fields
    };
    let groups = Vec::from_iter(zones.iter().map(|zone| group(zone)));
    for page in groups.chunks(SEARCH_PAGE) {
        for entry in store.load(page).await? {
            // One at a time, since a running zone may delete any of them meanwhile.
            if decode::<Fields>(&entry.1.value).is_ok_and(|it| redact(it.clone(), 0) != it) {
                rewrite(store, [entry], &redact).await?;
            }
        }
    }
    Ok(())
}

/// The key of a stored call stays, or the hook that made the call could pay again.
fn without_hooks(mut fields: Fields) -> Fields {
    fields.retain(|name, _| name == "call_key");
    fields
}

/// Stores what `edit` makes of each entry's fields and revision, unless any has changed since.
async fn rewrite(
    store: &Store,
    entries: impl IntoIterator<Item = (ValueKey, VersionedValue)>,
    edit: impl Fn(Fields, u64) -> Fields,
) -> Result<()> {
    let mut commit = Commit::default();
    for (key, VersionedValue { revision, value }) in entries {
        let Ok(fields) = decode(&value) else { continue };
        commit.reads.push((key.clone(), revision));
        commit.writes.push(Write { key, value: encode(&edit(fields, revision)), is_shared: false });
    }
    if !commit.writes.is_empty() {
        store.commit(&commit).await?;
    }
    Ok(())
}
