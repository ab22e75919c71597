//! The replies to a player's latest requests.
//!
//! While the player plays, each goes into the next field of a ring. When the player leaves they are
//! compressed into one field, so that an idle account takes little memory.

use std::io::{Read as _, Write as _};

use bytes::Bytes;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::characters::Head;
use super::{Step, damaged};
use crate::backend::Read;
use crate::commit::REMEMBERED_REPLIES;
use crate::{Reply, Result};

const PACKED: &str = "replies";

fn slot(number: u64) -> String {
    format!("reply {}", number % REMEMBERED_REPLIES as u64)
}

pub(super) fn wanted(step: &Step<'_>, player: &str) -> Read {
    let fields = (0..REMEMBERED_REPLIES as u64).map(slot).chain([PACKED.into()]);
    Read::Fields(step.keys.character(player), fields.collect())
}

/// Oldest first. The caller rests on `head`, and must have read it, not guessed it.
pub(super) async fn all(step: &mut Step<'_>, player: &str, head: &Head) -> Result<Vec<Reply>> {
    step.tx.fetch([wanted(step, player)]).await?;
    let key = step.keys.character(player);
    let mut entries: Vec<Bytes> = Vec::new();
    if let Some(packed) = step.tx.peek(&key, PACKED).await? {
        let mut plain = Vec::new();
        DeflateDecoder::new(&*packed).read_to_end(&mut plain).map_err(|_| damaged(&key))?;
        entries = ciborium::from_reader(&*plain).map_err(|_| damaged(&key))?;
    }
    for number in head.unpacked.saturating_sub(REMEMBERED_REPLIES as u64)..head.unpacked {
        entries.extend(step.tx.peek(&key, &slot(number)).await?);
    }
    let latest = &entries[entries.len().saturating_sub(REMEMBERED_REPLIES)..];
    latest.iter().map(|entry| parse(entry).ok_or_else(|| damaged(&key))).collect()
}

/// The caller stores `head`.
pub(super) fn remember(step: &mut Step<'_>, player: &str, head: &mut Head, reply: &Reply) {
    step.tx.put(&step.keys.character(player), &slot(head.unpacked), entry(reply));
    head.unpacked += 1;
}

/// Empties the ring into the compressed field. The caller stores `head`.
pub(super) async fn pack(step: &mut Step<'_>, player: &str, head: &mut Head) -> Result<()> {
    if head.unpacked > 0 {
        let replies = all(step, player, head).await?;
        put_packed(step, player, &replies);
        for number in 0..head.unpacked.min(REMEMBERED_REPLIES as u64) {
            step.tx.delete(&step.keys.character(player), &slot(number));
        }
        head.unpacked = 0;
    }
    Ok(())
}

pub(super) fn put_packed(step: &mut Step<'_>, player: &str, replies: &[Reply]) {
    let mut plain = Vec::new();
    ciborium::into_writer(&Vec::from_iter(replies.iter().map(entry)), &mut plain)
        .expect("bytes are plain data");
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
    let packed = packer.write_all(&plain).and_then(|()| packer.finish());
    step.tx.put(&step.keys.character(player), PACKED, packed.expect("memory takes every write"));
}

/// A request's id has no line break.
fn entry(reply: &Reply) -> Bytes {
    [reply.request_id.as_bytes(), b"\n", &reply.value].concat().into()
}

fn parse(entry: &[u8]) -> Option<Reply> {
    let mut parts = entry.splitn(2, |it| *it == b'\n');
    let request_id = str::from_utf8(parts.next()?).ok()?.into();
    Some(Reply { request_id, value: parts.next()?.into() })
}
