//! A tile layer's data, in each of its encodings.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use flate2::read::{GzDecoder, ZlibDecoder};
use glam::{DVec2, dvec2};
use ruzstd::decoding::StreamingDecoder;

use super::Importer;
use crate::reader::Value;

/// Why a layer's data cannot be read, in words that follow the layer's name.
#[derive(Debug, thiserror::Error)]
enum DataError {
    #[error("has the unknown encoding {0:?}")]
    UnknownEncoding(String),
    #[error("has the unknown compression {0:?}")]
    UnknownCompression(String),
    #[error("is not base64: {0}")]
    NotBase64(#[from] base64::DecodeError),
    #[error("has broken {compression} data: {source}")]
    Corrupt { compression: String, source: io::Error },
    #[error("has {0:?} among its tile ids")]
    NotATileId(String),
    #[error("has {found} tiles, not {width} by {height}")]
    WrongCount { found: usize, width: usize, height: usize },
    #[error("has more than its {0} tiles")]
    TooLong(usize),
}

/// The cells of `layer` that hold each global tile id, row by row.
pub(super) fn read(
    importer: &Importer<'_>,
    layer: &Value<'_>,
) -> Option<BTreeMap<u32, Vec<DVec2>>> {
    let chunks = layer.get("chunks").map_or_else(|| Some(vec![layer.clone()]), |it| it.list())?;
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for chunk in &chunks {
        // An empty layer of an infinite map has no data at all.
        let Some(data) = chunk.get("data") else { continue };
        let [width, height] =
            ["width", "height"].map(|key| Some(chunk.need(key)?.natural()? as usize));
        let (width, height) = (width?, height?);
        let count = width.saturating_mul(height);
        importer.spend(count.saturating_mul(size_of::<u32>()), chunk)?;

        let gids = match (data.as_text(), layer.label("encoding")) {
            (Some(text), "base64") => unpack(text, layer.label("compression"), count),
            (Some(text), "csv" | "") => text.trim().split_terminator(',').map(gid).collect(),
            (Some(_), other) => Err(DataError::UnknownEncoding(other.into())),
            (None, _) => Ok(data.list()?.iter().map(Value::natural).collect::<Option<_>>()?),
        };
        let gids = gids.and_then(|gids: Vec<_>| match gids.len() {
            found if found == count => Ok(gids),
            found => Err(DataError::WrongCount { found, width, height }),
        });
        let name = layer.label("name");
        let gids = gids.map_or_else(|fault| data.error(format!("layer {name:?} {fault}")), Some)?;

        let filled = gids.into_iter().enumerate().filter(|(_, gid)| *gid != 0);
        importer.spend(filled.clone().count() * size_of::<DVec2>(), chunk)?;
        let origin = chunk.coordinates(["x", "y"]);
        for (index, gid) in filled {
            let cell = dvec2((index % width) as f64, (index / width) as f64);
            cells.entry(gid).or_default().push(origin + cell);
        }
    }
    Some(cells)
}

fn gid(text: &str) -> Result<u32, DataError> {
    let text = text.trim();
    let shown = &text[..text.floor_char_boundary(16)];
    let digits = text.strip_suffix(".0").unwrap_or(text);
    digits.parse().map_err(|_| DataError::NotATileId(shown.into()))
}

/// Inflates no more than `count` tiles, whatever the data would grow to.
fn unpack(text: &str, compression: &str, count: usize) -> Result<Vec<u32>, DataError> {
    let digits: Vec<_> = text.bytes().filter(|it| !it.is_ascii_whitespace()).collect();
    let packed = STANDARD_PAD_INDIFFERENT.decode(digits)?;
    let broken = |source| DataError::Corrupt { compression: compression.into(), source };
    let reader: Box<dyn Read> = match compression {
        "" => Box::new(&packed[..]),
        "zlib" => Box::new(ZlibDecoder::new(&packed[..])),
        "gzip" => Box::new(GzDecoder::new(&packed[..])),
        "zstd" => {
            Box::new(StreamingDecoder::new(&packed[..]).map_err(io::Error::other).map_err(broken)?)
        }
        other => return Err(DataError::UnknownCompression(other.into())),
    };
    let mut bytes = Vec::new();
    reader.take(4 * count as u64 + 1).read_to_end(&mut bytes).map_err(broken)?;
    if bytes.len() > 4 * count {
        return Err(DataError::TooLong(count));
    }
    Ok(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect())
}
