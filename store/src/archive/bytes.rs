use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

/// An opaque value. In a file it is text where it can be, so that people can search it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string, or an object with `base64`")]
enum Written {
    Text(String),
    Binary { base64: String },
}

#[derive(Debug, thiserror::Error)]
#[error("bad base64: {0}")]
pub(crate) struct BadBase64(base64::DecodeError);

impl From<Bytes> for Written {
    fn from(Bytes(bytes): Bytes) -> Self {
        let binary = |bytes| Self::Binary { base64: STANDARD.encode(bytes) };
        String::from_utf8(bytes).map_or_else(|error| binary(error.into_bytes()), Self::Text)
    }
}

impl TryFrom<Written> for Bytes {
    type Error = BadBase64;

    fn try_from(written: Written) -> Result<Self, BadBase64> {
        match written {
            Written::Text(text) => Ok(Self(text.into())),
            Written::Binary { base64 } => STANDARD.decode(base64).map(Self).map_err(BadBase64),
        }
    }
}
