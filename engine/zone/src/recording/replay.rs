use std::io::ErrorKind;

use ciborium::de::Error;
use serde::de::DeserializeOwned;

use super::{Entry, Header, SIGNATURE, VERSION};
use crate::{Game, Input, Levels, Outputs, Start, Zone};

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

impl<'a> Replay<'a> {
    /// # Errors
    /// What is wrong, in words that follow the file's name.
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        let rest =
            bytes.strip_prefix(SIGNATURE.as_bytes()).ok_or("is not a recording of a zone")?;
        let end = rest.iter().take(16).position(|it| *it == b'\n').ok_or("has no version")?;
        let (version, mut entries) = (String::from_utf8_lossy(&rest[..end]), &rest[end + 1..]);
        if version != VERSION.to_string() {
            return Err(format!("has version {version}, and this zoned reads only {VERSION}"));
        }
        let header = next(&mut entries)?.ok_or("is cut off before its first tick")?;
        Ok(Self { header, entries })
    }

    /// The zone's name.
    pub fn zone(&self) -> &str {
        &self.header.start.name
    }

    /// The files of the world that the zone ran in.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header.files.iter().map(|(path, text)| (&**path, &**text))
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
    ) -> Result<Verdict, String> {
        let zone = Zone::start(levels, self.header.start, game);
        let mut zone =
            zone.map_err(|fault| format!("holds a zone that does not start: {fault}"))?;
        let (mut verdict, mut hash) = (Verdict { ticks: 0, hash: 0, expected: None }, 0);
        while verdict.expected.is_none()
            && let Some(entry) = next::<Entry<Vec<Input>>>(&mut self.entries)?
        {
            match entry {
                Entry::Step { now_ms, is_frozen, inputs } => {
                    let mut out = Outputs::default();
                    before(verdict.ticks + 1);
                    zone.set_frozen(is_frozen);
                    zone.step(now_ms, inputs, &mut out);
                    hash = super::hash(&zone.scene, &out);
                }
                Entry::Hash(recorded) => {
                    let expected = Some(recorded).filter(|it| *it != hash);
                    verdict = Verdict { ticks: verdict.ticks + 1, hash, expected };
                }
            }
        }
        Ok(verdict)
    }
}

/// A recording may end anywhere, since its node may have died.
fn next<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<Option<T>, String> {
    match ciborium::from_reader(bytes) {
        Ok(value) => Ok(Some(value)),
        Err(Error::Io(error)) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        Err(Error::Semantic(_, fault)) => Err(format!("is damaged: {fault}")),
        Err(_) => Err("is damaged: it is not well-formed CBOR".into()),
    }
}
