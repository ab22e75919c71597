use crate::Schema;
use crate::content::Content;

/// A schema or a map's content, as it is sent to clients who lack it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// Stands for this exact text.
    pub hash: String,
    /// The text.
    pub json: String,
}

impl Document {
    fn of(value: &impl serde::Serialize) -> Self {
        let json = serde_json::to_string(value).expect("a document has only text for keys");
        Self { hash: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(json.as_bytes())), json }
    }
}

impl From<&Schema> for Document {
    fn from(schema: &Schema) -> Self {
        Self::of(schema)
    }
}

impl From<&Content> for Document {
    fn from(content: &Content) -> Self {
        Self::of(content)
    }
}
