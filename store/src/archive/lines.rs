//! An archive as JSON Lines: a header, one line for each item, and a line that counts them and
//! gives their checksum.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Archive, Item, Lineage, format1};
use crate::{feed, is_instance};

/// Rises when a reader of the last version would misread or refuse a file.
const VERSION: u64 = 3;

/// Files of this version and later have a checksum.
const CHECKSUM_VERSION: u64 = 2;

/// Files before this version are of the store's format 1.
const FORMAT_2_VERSION: u64 = 3;

/// No store counts this far, and JSON's readers lose precision beyond it.
const MAX_NUMBER: u64 = 1 << 53;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    zoned_export: u64,
    #[serde(default)]
    pub(super) world: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) lineage: Option<Lineage>,
    #[serde(default)]
    pub(super) at_ms: u64,
}

/// The last line.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct End {
    /// The number of items.
    end: usize,
    /// Of the lines before it, without their line ends.
    xxh3: Option<String>,
}

/// Why a file is no archive. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The reader failed.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It has no header.
    #[error(transparent)]
    Foreign(ForeignFile),
    /// Another version of zoned wrote it.
    #[error("is an export of version {0}, and this version of zoned reads only up to {VERSION}")]
    Version(u64),
    /// Its last line is missing.
    #[error("is cut short after line {0}")]
    CutShort(usize),
    /// Something in it has changed since it was written.
    #[error("is damaged: its checksum does not match its contents")]
    Checksum,
    /// One line is wrong, or contradicts another.
    #[error("is damaged at line {0}: {1}")]
    Damaged(usize, LineFault),
}

/// What a file without an export's header is instead. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ForeignFile {
    /// It has no bytes.
    #[error("is not an export of zoned: it is empty")]
    Empty,
    /// It starts as a gzip file does.
    #[error("is not an export of zoned: it is compressed, so unpack it first")]
    Compressed,
    /// It starts with the byte order mark of UTF-16.
    #[error("is not an export of zoned: it is UTF-16, so convert it to UTF-8")]
    Utf16,
    /// It is anything else.
    #[error("is not an export of zoned")]
    Unknown,
}

/// What is wrong with one line of an export.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LineFault {
    /// It is not JSON of the expected shape.
    // The parser saw one line, so its own count of lines would mislead.
    #[error("{}", .0.to_string().replace(" at line 1 ", " at "))]
    Malformed(serde_json::Error),
    /// The last line came before it.
    #[error("it follows the end")]
    AfterEnd,
    /// It is the last line, and its count of items is wrong.
    #[error("it counts {stated} items, not {found}")]
    WrongCount {
        /// What the line says.
        stated: usize,
        /// How many items came before it.
        found: usize,
    },
    /// It is an instance without a holder, or another zone with one.
    #[error("an instance must have a holder, and no other zone may")]
    WrongHolder,
    /// No store would have written its number.
    #[error("its revision, epoch or id is out of range")]
    OutOfRange,
    /// A listed reply's id has a line break.
    #[error("a request id spans lines")]
    BrokenRequestId,
    /// It is a feed entry that does not follow the one before.
    #[error("the feed has a gap before it")]
    FeedGap,
    /// It is the second line for one zone, character, value or feed entry.
    #[error("another line names the same thing")]
    Duplicate,
}

impl Archive {
    /// Writes and flushes it.
    ///
    /// # Errors
    /// The writer failed.
    pub fn write(&self, mut to: impl Write) -> io::Result<()> {
        let header = Header {
            zoned_export: VERSION,
            world: self.world.clone(),
            lineage: self.lineage.clone(),
            at_ms: self.at_ms,
        };
        let mut checksum = Xxh3::new();
        let items = self.items.iter().map(serde_json::to_vec);
        for line in std::iter::once(serde_json::to_vec(&header)).chain(items) {
            let line = line?;
            checksum.update(&line);
            to.write_all(&line)?;
            to.write_all(b"\n")?;
        }
        serde_json::to_writer(&mut to, &End { end: self.items.len(), xxh3: Some(hex(&checksum)) })?;
        to.write_all(b"\n")?;
        to.flush()
    }

    /// Reads all that [`write`](Self::write) wrote, or nothing.
    ///
    /// # Errors
    /// It is anything else.
    pub fn read(mut from: impl BufRead) -> Result<Self, ReadError> {
        let mut checksum = Xxh3::new();
        let Header { zoned_export: version, world, lineage, at_ms } =
            read_header(&mut from, &mut checksum)?;
        let mut items = Vec::new();
        let mut last_line = 1;
        let mut end = None;
        for (text, line) in from.split(b'\n').zip(2..) {
            let text = text?;
            let text = text.trim_ascii();
            if text.is_empty() {
                continue;
            }
            let damaged = |fault| Err(ReadError::Damaged(line, fault));
            match (serde_json::from_slice::<Item>(text), &end) {
                (_, Some(_)) => return damaged(LineFault::AfterEnd),
                (Ok(item), None) => {
                    checksum.update(text);
                    items.push((item, line));
                }
                (Err(error), None) => match serde_json::from_slice::<End>(text) {
                    Ok(found) if found.end == items.len() => end = Some(found),
                    Ok(End { end: stated, .. }) => {
                        return damaged(LineFault::WrongCount { stated, found: items.len() });
                    }
                    Err(_) => return damaged(LineFault::Malformed(error)),
                },
            }
            last_line = line;
        }
        match end.ok_or(ReadError::CutShort(last_line))?.xxh3 {
            Some(written) if written == hex(&checksum) => {}
            None if version < CHECKSUM_VERSION => {}
            _ => return Err(ReadError::Checksum),
        }

        items.sort();
        for (index, (item, line)) in items.iter().enumerate() {
            let before = index.checked_sub(1).map(|it| &items[it].0);
            if let Some(fault) = fault(item).or_else(|| clash(before?, item)) {
                return Err(ReadError::Damaged(*line, fault));
            }
        }
        let mut items = Vec::from_iter(items.into_iter().map(|(item, _)| item));
        if version < FORMAT_2_VERSION {
            items = items.into_iter().flat_map(format1::upgrade).collect();
        }
        Ok(Self { lineage, ..Self::new(&world, at_ms, items) })
    }
}

fn hex(checksum: &Xxh3) -> String {
    format!("{:016x}", checksum.digest())
}

pub(super) fn read_header(
    from: &mut impl BufRead,
    checksum: &mut Xxh3,
) -> Result<Header, ReadError> {
    let mut line = Vec::new();
    from.read_until(b'\n', &mut line)?;
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
    checksum.update(text);
    let header = serde_json::from_slice(text);
    match (header, &*line) {
        (Ok(Header { zoned_export, .. }), _) if !(1..=VERSION).contains(&zoned_export) => {
            Err(ReadError::Version(zoned_export))
        }
        (Ok(header @ Header { .. }), _) if !header.world.is_empty() => Ok(header),
        (Err(error), _) if String::from_utf8_lossy(&line).contains("\"zoned_export\"") => {
            Err(ReadError::Damaged(1, LineFault::Malformed(error)))
        }
        (_, []) => Err(ReadError::Foreign(ForeignFile::Empty)),
        (_, [0x1f, 0x8b, ..]) => Err(ReadError::Foreign(ForeignFile::Compressed)),
        (_, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => Err(ReadError::Foreign(ForeignFile::Utf16)),
        _ => Err(ReadError::Foreign(ForeignFile::Unknown)),
    }
}

/// What no store would have written.
fn fault(item: &Item) -> Option<LineFault> {
    let (number, least, replies) = match item {
        Item::Zone(it) if it.holder.is_some() != is_instance(&it.name) => {
            return Some(LineFault::WrongHolder);
        }
        Item::Zone(it) => (it.epoch, 0, &it.replies[..]),
        Item::Character(it) => (it.revision, 0, &it.replies[..]),
        Item::VersionedValue(it) => (it.revision, 1, &[][..]),
        Item::Change(_) => return None,
        Item::Feed(it) => (it.id, 1, &[][..]),
    };
    if !(least..MAX_NUMBER).contains(&number) {
        return Some(LineFault::OutOfRange);
    }
    replies.iter().any(|(id, _)| id.contains('\n')).then_some(LineFault::BrokenRequestId)
}

/// What is wrong with two neighbours in order.
fn clash(before: &Item, item: &Item) -> Option<LineFault> {
    let is_repeat = match (before, item) {
        (Item::Zone(a), Item::Zone(b)) => a.name == b.name,
        (Item::Character(a), Item::Character(b)) => a.player == b.player,
        (Item::VersionedValue(a), Item::VersionedValue(b)) => {
            (&a.kind, &a.owner, &a.map, &a.name) == (&b.kind, &b.owner, &b.map, &b.name)
        }
        (Item::Feed(a), Item::Feed(b)) if a.id != b.id && !feed::follows(a.id, b.id) => {
            return Some(LineFault::FeedGap);
        }
        (Item::Feed(a), Item::Feed(b)) => a.id == b.id,
        _ => false,
    };
    is_repeat.then_some(LineFault::Duplicate)
}
