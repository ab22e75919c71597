//! Reruns a recorded zone, and compares it with its recording.

use std::io::ErrorKind;

use ciborium::de::Error;
use serde::de::DeserializeOwned;
use zoned_content::{Extensions, Report, check_files_in};

use crate::api::Game;
use crate::error::StartError;
use crate::io::{Input, Outputs};
use crate::level::Levels;
use crate::save::Start;
use crate::save::recording::{Entry, Header, SIGNATURE, VERSION};
use crate::zone::Zone;

/// A recording whose header has been read.
pub struct Replay<'a> {
    header: Header<Start>,
    entries: &'a [u8],
}

/// How a rerun compared with its recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// How many ticks were run and compared.
    pub ticks: u64,
    /// The state hash after the last of them.
    pub hash: u64,
    /// The recorded hash of that tick, if it is another.
    pub expected: Option<u64>,
}

/// Why a file cannot be replayed. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// It does not begin as a recording does.
    #[error("is not a recording of a zone")]
    NotARecording,
    /// Its first line does not end.
    #[error("has no version")]
    NoVersion,
    /// Another build of zoned wrote it, in this version of the format.
    #[error("has version {0}, and this zoned reads only {VERSION}")]
    Version(String),
    /// It ends within its header.
    #[error("is cut off before its first tick")]
    CutOff,
    /// An entry does not have the expected shape, for this reason.
    #[error("is damaged: {0}")]
    Damaged(String),
    /// Its entries cannot be parsed.
    #[error("is damaged: it is not well-formed CBOR")]
    NotCbor,
    /// The zone does not start with this content and game.
    #[error("holds a zone that does not start: {0}")]
    Start(#[from] StartError),
}

impl<'a> Replay<'a> {
    /// # Errors
    /// The bytes are not a recording that this build reads.
    pub fn open(bytes: &'a [u8]) -> Result<Self, ReplayError> {
        let rest = bytes.strip_prefix(SIGNATURE.as_bytes()).ok_or(ReplayError::NotARecording)?;
        let end = rest.iter().take(16).position(|it| *it == b'\n').ok_or(ReplayError::NoVersion)?;
        let (version, mut entries) = (String::from_utf8_lossy(&rest[..end]), &rest[end + 1..]);
        if version != VERSION.to_string() {
            return Err(ReplayError::Version(version.into_owned()));
        }
        let header = next(&mut entries)?.ok_or(ReplayError::CutOff)?;
        Ok(Self { header, entries })
    }

    /// The zone's name.
    pub fn zone(&self) -> &str {
        &self.header.start.name
    }

    /// Checks the world that the zone ran in.
    pub fn world(&self, extensions: &Extensions) -> Report {
        let files = self.header.files.iter().map(|(path, text)| (&**path, &**text));
        check_files_in(&self.header.folder, files, extensions)
    }

    /// Reruns the zone until the end, or until a tick differs. `before` is told each tick's number.
    ///
    /// # Errors
    /// The file is damaged, or the zone does not start.
    pub fn run(
        mut self,
        levels: &Levels,
        game: Box<dyn Game>,
        mut before: impl FnMut(u64),
    ) -> Result<Verdict, ReplayError> {
        let mut zone = Zone::start(levels, self.header.start, game)?;
        let (mut verdict, mut hash) = (Verdict { ticks: 0, hash: 0, expected: None }, 0);
        let mut tick = 0;
        while verdict.expected.is_none()
            && let Some(entry) = next::<Entry<Vec<Input>>>(&mut self.entries)?
        {
            match entry {
                Entry::Step { now_ms, is_frozen, inputs } => {
                    let mut out = Outputs::default();
                    tick += 1;
                    before(tick);
                    zone.set_frozen(is_frozen);
                    zone.step(now_ms, inputs, &mut out);
                    hash = zone.hash(&out);
                }
                Entry::Decision { now_ms, inputs } => {
                    let mut out = Outputs::default();
                    zone.decide(now_ms, inputs, &mut out);
                    hash = zone.hash(&out);
                }
                Entry::Hash(recorded) => {
                    let expected = Some(recorded).filter(|it| *it != hash);
                    verdict = Verdict { ticks: tick, hash, expected };
                }
            }
        }
        Ok(verdict)
    }
}

/// A recording may end anywhere, since its node may have died.
fn next<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<Option<T>, ReplayError> {
    match ciborium::from_reader(bytes) {
        Ok(value) => Ok(Some(value)),
        Err(Error::Io(error)) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        Err(Error::Semantic(_, fault)) => Err(ReplayError::Damaged(fault)),
        Err(_) => Err(ReplayError::NotCbor),
    }
}
