use std::io;

/// Why a glTF file cannot be read, in words that follow its name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ModelError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not a regular file")]
    NotRegular,
    #[error("is a Git LFS pointer, not the file itself; run git lfs pull")]
    LfsPointer,
    #[error("is not valid glTF: {0}")]
    Json(#[from] serde_json::Error),
    #[error("is glTF {0}; export it as glTF 2.0")]
    Version(String),
    #[error("is cut short: it has {found} bytes, and needs {needed}")]
    CutShort { found: u64, needed: u64 },
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("is damaged: it refers to {kind} {index}, which it does not have")]
    Missing { kind: &'static str, index: usize },
    #[error("has more {what} than the limit of {limit}")]
    TooMany { what: &'static str, limit: usize },
    #[error("has more {what} than the limit of {} MiB; {advice}", .limit >> 20)]
    TooLarge { what: &'static str, limit: u64, advice: &'static str },
    #[error("requires the extension {0}, which zoned cannot read; export it without compression")]
    Compressed(String),
    #[error("requires the extension {0}, which zoned cannot read; export it without that")]
    Extension(String),
    #[error("needs the buffer {uri:?}, which {fault}")]
    Buffer { uri: String, fault: Box<Self> },
    #[error("is not a path to a file; export the level as one .glb")]
    NotAPath,
    #[error("has a collider of the kind {0:?}, which zoned cannot read; use a box or a mesh")]
    Shape(String),
}

/// Item `index` of a file's list of `kind`.
pub(crate) fn item<'a, T>(
    list: &'a [T],
    kind: &'static str,
    index: usize,
) -> Result<&'a T, ModelError> {
    list.get(index).ok_or(ModelError::Missing { kind, index })
}
