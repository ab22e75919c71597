use zoned_ids::NameError;

use super::suggestion::hint;

/// Why the world has nothing under a name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    /// The world declares other things of this kind, but not this one.
    #[error("unknown {kind} {name:?}{hint}")]
    Unknown {
        /// What was looked for, such as "layer".
        kind: &'static str,
        /// The name that was given.
        name: String,
        /// The end of the message, which names the nearest name or the choices.
        hint: String,
    },
    /// The world declares nothing of this kind.
    #[error("unknown {kind} {name:?}; world.toml declares none")]
    NoneDeclared {
        /// What was looked for.
        kind: &'static str,
        /// The name that was given.
        name: String,
    },
    /// A zone was looked for, and this is a template's id.
    #[error("{0:?} is a template, not a zone")]
    Template(String),
    /// What follows the colon in this instance's name is not a legal name.
    #[error("the id of the instance {0:?} {1}")]
    InstanceId(String, NameError),
}

impl LookupError {
    pub(crate) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::Unknown { kind, name: name.to_owned(), hint: hint(name, known) }
    }
}
