//! Reads parts of a glTF file and of its buffers. Textures are most of a file, and are never read.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::ModelError;

/// The header of a `.glb`, and that of each chunk in it.
const HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

/// Bytes in memory, or a stretch of a file.
pub(crate) enum Bytes<'a> {
    Memory(Cow<'a, [u8]>),
    Disk { path: PathBuf, start: u64, length: u64 },
}

impl Bytes<'_> {
    pub(crate) fn of_file(path: &Path) -> Result<Self, ModelError> {
        let metadata = fs::metadata(path)?;
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            return Err(ModelError::NotRegular);
        }
        Ok(Self::Disk { path: path.to_owned(), start: 0, length: metadata.len() })
    }

    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk { length, .. } => *length,
        }
    }

    pub(super) fn part(&self, offset: u64, length: u64) -> Result<Bytes<'_>, ModelError> {
        let end = offset.saturating_add(length);
        if end > self.len() {
            return Err(ModelError::CutShort { found: self.len(), needed: end });
        }
        Ok(match self {
            Self::Memory(bytes) => Bytes::Memory(bytes[offset as usize..end as usize].into()),
            Self::Disk { path, start, .. } => {
                Bytes::Disk { path: path.clone(), start: start + offset, length }
            }
        })
    }

    pub(super) fn read(&self) -> Result<Cow<'_, [u8]>, ModelError> {
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Disk { path, start, length } => {
                let mut file = File::open(path)?;
                let mut bytes = vec![0; *length as usize];
                file.seek(SeekFrom::Start(*start))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }

    pub(super) fn starts_with(&self, prefix: &[u8]) -> bool {
        self.part(0, prefix.len() as u64).is_ok_and(|it| it.read().is_ok_and(|it| *it == *prefix))
    }

    /// The JSON of a file in either form, and the binary chunk of a `.glb`.
    pub(super) fn chunks(&self) -> Result<(Bytes<'_>, Option<Bytes<'_>>), ModelError> {
        if !self.starts_with(b"glTF") {
            return Ok((self.part(0, self.len())?, None));
        }
        let version = self.number_at(4)?;
        if version != 2 {
            return Err(ModelError::Version(version.to_string()));
        }
        let end = self.part(0, self.number_at(8)?)?.len();
        let json = self.chunk(HEADER_BYTES, b"JSON")?;
        let json = json.ok_or_else(|| ModelError::Damaged("its first chunk is not JSON".into()))?;
        let next = HEADER_BYTES + CHUNK_HEADER_BYTES + json.len();
        Ok((json, if next < end { self.chunk(next, b"BIN\0")? } else { None }))
    }

    fn chunk(&self, offset: u64, kind: &[u8]) -> Result<Option<Bytes<'_>>, ModelError> {
        let chunk = self.part(offset + CHUNK_HEADER_BYTES, self.number_at(offset)?)?;
        Ok(self.part(offset + 4, 4)?.starts_with(kind).then_some(chunk))
    }

    fn number_at(&self, offset: u64) -> Result<u64, ModelError> {
        Ok(unsigned(&self.part(offset, 4)?.read()?).into())
    }
}

/// A little-endian number of up to four bytes.
pub(super) fn unsigned(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u32::from(*byte))
}
