//! Reads a world that Redis holds in format 1, and keeps the processes out that wrote it.
//!
//! Its keys are `zoned:PREFIX:KIND:…` on one primary, with `%` and `:` escaped in each part.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::{Duration, Instant};

use super::pinned::Pinned;
use crate::archive::{self, Bytes, Item, Replies};
use crate::kinds::CONTENT_GROUPS;
use crate::redis::scripts::REPLACE;
use crate::{Damage, Result, StoreError, StoreOptions};

/// The kinds of key that only running processes needed, or that are read with another.
const OTHER_KINDS: &str = "history nodes heard hosted checkpoints own seats export shelves instances \
                           zones state snapshot holder replies feed feed_length feed_rewritten";

/// A gateway reads the content's group four times a second. Redis counts idle time in whole
/// seconds, so this much shows that none does.
const IDLE_S: u64 = 2;

/// How many feed entries one call reads.
const FEED_PAGE: usize = 1000;

type Fields = BTreeMap<String, Vec<u8>>;

/// A key that is read by itself.
pub(super) enum Unit {
    Character(String),
    /// Its kind, owner and map.
    Group([String; 3]),
}

pub(super) fn key(world: &StoreOptions, parts: &[&str]) -> String {
    let parts = Vec::from_iter(parts.iter().map(|it| it.replace('%', "%25").replace(':', "%3A")));
    format!("{}{}", world.format_key().trim_end_matches("format"), parts.join(":"))
}

/// The parts of a key after its prefix.
fn parts_of(key: &str) -> Vec<String> {
    key.split(':').skip(2).map(|part| part.replace("%3A", ":").replace("%25", "%")).collect()
}

/// Every script of format 1 reads this hash before it answers. As a string, it makes them all fail.
pub(super) fn barrier_key(world: &StoreOptions) -> String {
    key(world, &["history"])
}

/// Whether the key shows that somebody has played.
pub(super) fn is_state(world: &StoreOptions, key: &str) -> bool {
    match unit_of(world, key) {
        Ok(Some(Unit::Group([kind, ..]))) => kind != CONTENT_GROUPS,
        Ok(None) => false,
        Ok(Some(Unit::Character(_))) | Err(_) => true,
    }
}

/// Refuses what it does not know, since nothing may be left behind unseen.
pub(super) fn unit_of(world: &StoreOptions, key: &str) -> Result<Option<Unit>> {
    match &*parts_of(key) {
        [kind, player] if kind == "character" => Ok(Some(Unit::Character(player.clone()))),
        [shelf, kind, owner, map] if shelf == "shelf" => {
            Ok(Some(Unit::Group([kind, owner, map].map(Clone::clone))))
        }
        [kind, ..] if OTHER_KINDS.split_whitespace().any(|it| it == kind) => Ok(None),
        _ => Err(unknown(world, key)),
    }
}

/// The nodes that hold a lease, or else "a gateway" if one is reading.
pub(super) async fn running_processes(pinned: &Pinned) -> Result<Vec<String>> {
    let world = &pinned.layout.world;
    let (now_s, now_us): (u64, u64) = pinned.ask(0, "TIME", None::<u8>).await?;
    let leases: BTreeMap<String, String> = pinned.ask(0, "HGETALL", key(world, &["nodes"])).await?;
    let is_live = |lease: &String| {
        let deadline_ms = lease.split(' ').nth(1).and_then(|it| it.parse::<u64>().ok());
        deadline_ms.is_some_and(|it| it > now_s * 1000 + now_us / 1000)
    };
    let nodes =
        Vec::from_iter(leases.into_iter().filter(|(_, it)| is_live(it)).map(|(name, _)| name));
    if nodes.is_empty() && is_gateway_reading(pinned).await? {
        return Ok(vec!["a gateway".into()]);
    }
    Ok(nodes)
}

/// A Redis that counts uses in place of idle time cannot tell. [`bar_old_processes`] then still
/// keeps a gateway from storing anything.
async fn is_gateway_reading(pinned: &Pinned) -> Result<bool> {
    let polled = key(&pinned.layout.world, &["shelf", CONTENT_GROUPS, "", ""]);
    let exists: bool = pinned.ask(0, "EXISTS", &polled).await?;
    if !exists {
        let mut call = REPLACE.key(&polled);
        call.arg(("HSET", "placeholder", ""));
        pinned.run::<()>(0, call).await?;
    }
    let started = Instant::now();
    let mut is_reading = true;
    while is_reading && started.elapsed() < Duration::from_secs(IDLE_S + 2) {
        let idle_s = pinned.ask::<u64>(0, "OBJECT", ("IDLETIME", &polled)).await;
        is_reading = idle_s.is_ok_and(|it| it < IDLE_S);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    if !exists {
        pinned.ask::<()>(0, "HDEL", (&polled, "placeholder")).await?;
    }
    Ok(is_reading)
}

/// Keeps even a process that was frozen from having a write acknowledged. Returns the world's id and
/// the loss that was noted, where it had them.
pub(super) async fn bar_old_processes(pinned: &Pinned) -> Result<[Option<String>; 2]> {
    let barrier = barrier_key(&pinned.layout.world);
    if pinned.ask::<String>(0, "TYPE", &barrier).await? == "string" {
        let kept: String = pinned.ask(0, "GET", &barrier).await?;
        return Ok(serde_json::from_str(&kept).unwrap_or_default());
    }
    let (id, loss) = pinned.ask(0, "HMGET", (&barrier, "world", "lost")).await?;
    let mut call = REPLACE.key(barrier);
    call.arg(("SET", serde_json::json!([id, loss]).to_string()));
    pinned.run::<()>(0, call).await.map(|()| [id, loss])
}

/// Every zone's name and epoch.
pub(super) async fn zones(pinned: &Pinned) -> Result<Vec<(String, u64)>> {
    let (world, key) = (&pinned.layout.world, key(&pinned.layout.world, &["zones"]));
    let claims: BTreeMap<String, String> = pinned.ask(0, "HGETALL", &key).await?;
    let epoch = |claim: &str| claim.split('/').next()?.parse().ok();
    let zones = claims.into_iter().map(|(zone, claim)| Some((zone, epoch(&claim)?)));
    zones.collect::<Option<_>>().ok_or_else(|| unknown(world, &key))
}

pub(super) async fn read_zone(pinned: &Pinned, name: &str, epoch: u64) -> Result<Vec<Item>> {
    let key = |parts: &[&str]| key(&pinned.layout.world, &[parts, &[name]].concat());
    let blobs = (key(&["state"]), key(&["snapshot"]));
    let (state, snapshot): (Option<Vec<u8>>, Option<Vec<u8>>) =
        pinned.ask(0, "MGET", blobs).await?;
    let index: Option<String> = pinned.ask(0, "HGET", (key(&["holder"]), "index")).await?;
    let holder = index.and_then(|it| <[_; 3]>::try_from(parts_of(&it)).ok());
    Ok(archive::format1::upgrade(Item::Zone(archive::Zone {
        name: name.into(),
        epoch,
        holder: holder.map(|[_, kind, name]| (kind, name)),
        state: Bytes(state.unwrap_or_default()),
        snapshot: Bytes(snapshot.unwrap_or_default()),
        replies: read_replies(pinned, &key(&["replies", "zone"])).await?,
    })))
}

/// What the key `name` holds, and the keys that go with it.
pub(super) async fn read_unit(
    pinned: &Pinned,
    name: &str,
    unit: &Unit,
) -> Result<(Vec<Item>, Vec<String>)> {
    let world = &pinned.layout.world;
    let fields: Fields = pinned.ask(0, "HGETALL", name).await?;
    let mut keys = vec![name.to_owned()];
    let items = match unit {
        // Another migration has just moved it.
        _ if fields.is_empty() => Some(Vec::new()),
        Unit::Character(player) => {
            keys.push(key(world, &["replies", "character", player]));
            character(player, fields, read_replies(pinned, &keys[1]).await?).map(|it| vec![it])
        }
        Unit::Group(group) => values(group, &fields),
    };
    Ok((items.ok_or_else(|| unknown(world, name))?, keys))
}

fn character(player: &str, fields: Fields, replies: Replies) -> Option<Item> {
    let mut character = archive::Character { player: player.into(), replies, ..Default::default() };
    for (field, value) in fields {
        match &*field {
            "zone" => character.zone = parse(&value)?,
            "revision" => character.revision = parse(&value)?,
            "value" => character.value = Bytes(value),
            "position" => character.position = Some(Bytes(value)),
            "state" => character.state = Bytes(value),
            "login" => character.login = parse(&value)?,
            "last_request" => character.last_request = parse(&value)?,
            "fence" | "connection" => {}
            _ => return None,
        }
    }
    Some(Item::Character(character))
}

/// A value has two fields: `r:NAME` for its revision, and `v:NAME`.
fn values([kind, owner, map]: &[String; 3], fields: &Fields) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    for (field, revision) in fields {
        let Some(name) = field.strip_prefix("r:") else { continue };
        items.extend(archive::format1::upgrade(Item::VersionedValue(archive::VersionedValue {
            kind: kind.clone(),
            owner: owner.clone(),
            map: map.clone(),
            name: name.into(),
            revision: parse(revision)?,
            value: Bytes(fields.get(&format!("v:{name}"))?.clone()),
        })));
    }
    Some(items)
}

async fn read_replies(pinned: &Pinned, key: &str) -> Result<Replies> {
    let entries: Vec<Vec<u8>> = pinned.ask(0, "LRANGE", (key, 0, -1)).await?;
    let replies = entries.iter().map(|it| split_at(it, b'\n').map(|(id, it)| (id, Bytes(it))));
    replies.collect::<Option<_>>().ok_or_else(|| unknown(&pinned.layout.world, key))
}

/// The keys of the feed.
pub(super) fn feed_keys(world: &StoreOptions) -> [String; 3] {
    ["feed", "feed_rewritten", "feed_length"].map(|it| key(world, &[it]))
}

/// The feed's entries in order, and the highest id that it has used.
pub(super) async fn read_feed(pinned: &Pinned) -> Result<(Vec<Item>, u64)> {
    let world = &pinned.layout.world;
    let [stream, rewritten, length] = feed_keys(world);
    let mut entries = BTreeMap::<u64, Vec<u8>>::new();
    loop {
        let from = format!("0-{}", entries.last_key_value().map_or(1, |(id, _)| id + 1));
        let range = (&stream, from, "+", "COUNT", FEED_PAGE);
        let page: Vec<(String, (String, Vec<u8>))> = pinned.ask(0, "XRANGE", range).await?;
        if page.is_empty() {
            break;
        }
        for (id, (_, value)) in page {
            let id = id.strip_prefix("0-").and_then(|it| it.parse().ok());
            entries.insert(id.ok_or_else(|| unknown(world, &stream))?, value);
        }
    }
    for member in pinned.ask::<Vec<Vec<u8>>>(0, "ZRANGE", (&rewritten, 0, -1)).await? {
        let (id, value) = split_at(&member, b' ').ok_or_else(|| unknown(world, &rewritten))?;
        entries.insert(id, value);
    }
    let items =
        entries.into_iter().map(|(id, it)| Item::Feed(archive::FeedEntry { id, value: Bytes(it) }));
    Ok((items.collect(), pinned.ask::<Option<u64>>(0, "GET", length).await?.unwrap_or(0)))
}

fn split_at<T: FromStr>(bytes: &[u8], separator: u8) -> Option<(T, Vec<u8>)> {
    let mut parts = bytes.splitn(2, |it| *it == separator);
    Some((parse(parts.next()?)?, parts.next()?.into()))
}

fn parse<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

fn unknown(world: &StoreOptions, key: &str) -> StoreError {
    Damage::UnknownKey { world: world.prefix.clone(), key: key.into() }.into()
}
