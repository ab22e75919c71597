//! An archive as JSON Lines: a header, one line for each item, and a line that counts them.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};

use super::{Archive, Item};
use crate::is_instance;

/// Rises when a reader of the last version would misread or refuse a file.
const VERSION: u64 = 1;

/// Redis counts revisions and epochs in Lua, where larger numbers lose precision.
const MAX_NUMBER: u64 = 1 << 53;

#[derive(Serialize, Deserialize)]
struct Header {
    zoned_export: u64,
    #[serde(default)]
    world: String,
    #[serde(default)]
    at_ms: u64,
}

/// Why a file is no archive. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The reader failed.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It has no header.
    #[error("is not an export of zoned{0}")]
    Foreign(&'static str),
    /// Another version of zoned wrote it.
    #[error("is an export of version {0}, and this version of zoned reads only {VERSION}")]
    Version(u64),
    /// Its last line is missing.
    #[error("is cut short after line {0}")]
    CutShort(usize),
    /// One line is wrong, or contradicts another.
    #[error("is damaged at line {0}: {1}")]
    Damaged(usize, String),
}

impl Archive {
    /// Writes and flushes it.
    ///
    /// # Errors
    /// The writer failed.
    pub fn write(&self, mut to: impl Write) -> io::Result<()> {
        let header = Header { zoned_export: VERSION, world: self.world.clone(), at_ms: self.at_ms };
        serde_json::to_writer(&mut to, &header)?;
        for item in self.items.iter().chain([&Item::End(self.items.len())]) {
            to.write_all(b"\n")?;
            serde_json::to_writer(&mut to, item)?;
        }
        to.write_all(b"\n")?;
        to.flush()
    }

    /// Reads all that [`write`](Self::write) wrote, or nothing.
    ///
    /// # Errors
    /// It is anything else.
    pub fn read(mut from: impl BufRead) -> Result<Self, ReadError> {
        let Header { world, at_ms, .. } = read_header(&mut from)?;
        let (mut items, mut last_line, mut has_ended) = (Vec::new(), 1, false);
        for (text, line) in from.split(b'\n').zip(2..) {
            let text = text?;
            if text.trim_ascii().is_empty() {
                continue;
            }
            let damaged = |fault| Err(ReadError::Damaged(line, fault));
            match serde_json::from_slice(&text) {
                _ if has_ended => return damaged("it follows the end".into()),
                Ok(Item::End(count)) if count == items.len() => has_ended = true,
                Ok(Item::End(count)) => {
                    return damaged(format!("it counts {count} items, not {}", items.len()));
                }
                Ok(item) => items.push((item, line)),
                Err(error) => return damaged(describe(&error)),
            }
            last_line = line;
        }
        if !has_ended {
            return Err(ReadError::CutShort(last_line));
        }

        items.sort();
        for (index, (item, line)) in items.iter().enumerate() {
            let before = index.checked_sub(1).map(|it| &items[it].0);
            if let Some(fault) = fault(item).or_else(|| clash(before?, item)) {
                return Err(ReadError::Damaged(*line, fault.into()));
            }
        }
        Ok(Self { world, at_ms, items: items.into_iter().map(|(item, _)| item).collect() })
    }
}

fn read_header(from: &mut impl BufRead) -> Result<Header, ReadError> {
    let mut line = Vec::new();
    from.read_until(b'\n', &mut line)?;
    let header = serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
    match (header, &*line) {
        (Ok(Header { zoned_export, .. }), _) if zoned_export != VERSION => {
            Err(ReadError::Version(zoned_export))
        }
        (Ok(header @ Header { .. }), _) if !header.world.is_empty() => Ok(header),
        (Err(error), _) if String::from_utf8_lossy(&line).contains("\"zoned_export\"") => {
            Err(ReadError::Damaged(1, describe(&error)))
        }
        (_, []) => Err(ReadError::Foreign(": it is empty")),
        (_, [0x1f, 0x8b, ..]) => Err(ReadError::Foreign(": it is compressed, so unpack it first")),
        (_, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            Err(ReadError::Foreign(": it is UTF-16, so convert it to UTF-8"))
        }
        _ => Err(ReadError::Foreign("")),
    }
}

/// The parser saw one line, so its own count of lines would mislead.
fn describe(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 ", " at ")
}

/// What no store would have written.
fn fault(item: &Item) -> Option<&'static str> {
    let (number, least, replies) = match item {
        Item::Zone(it) if it.holder.is_some() != is_instance(&it.name) => {
            return Some("an instance must have a holder, and no other zone may");
        }
        Item::Zone(it) => (it.epoch, 0, &it.replies[..]),
        Item::Character(it) => (it.revision, 0, &it.replies[..]),
        Item::Cell(it) => (it.revision, 1, &[][..]),
        Item::Feed(it) => (it.id, 1, &[][..]),
        Item::End(_) => return None,
    };
    if !(least..MAX_NUMBER).contains(&number) {
        return Some("its revision, epoch or id is out of range");
    }
    replies.iter().any(|(id, _)| id.contains('\n')).then_some("a request id spans lines")
}

/// What is wrong with two neighbours in order.
fn clash(before: &Item, item: &Item) -> Option<&'static str> {
    let is_repeat = match (before, item) {
        (Item::Zone(a), Item::Zone(b)) => a.name == b.name,
        (Item::Character(a), Item::Character(b)) => a.player == b.player,
        (Item::Cell(a), Item::Cell(b)) => {
            (&a.kind, &a.owner, &a.map, &a.name) == (&b.kind, &b.owner, &b.map, &b.name)
        }
        (Item::Feed(a), Item::Feed(b)) if a.id + 1 < b.id => {
            return Some("the feed has a gap before it");
        }
        (Item::Feed(a), Item::Feed(b)) => a.id == b.id,
        _ => false,
    };
    is_repeat.then_some("another line names the same thing")
}
