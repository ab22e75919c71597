/// Why a call on the [`Scene`](crate::Scene) did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The entity has left the zone.
    #[error("the entity is not in the zone")]
    NoSuchEntity,
    /// The world declares no layer, tag, world state or profile of that name.
    #[error("{0}")]
    UnknownName(String),
    /// The place is in a wall or out of bounds.
    #[error("there is no room there")]
    NoRoom,
    /// The call is not for this kind of entity.
    #[error("{0}")]
    WrongKind(&'static str),
    /// A number is out of range, a list is empty, or a limit is reached.
    #[error("{0}")]
    Invalid(String),
}

impl From<zoned_contact::EmptyHeights> for SceneError {
    fn from(error: zoned_contact::EmptyHeights) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[doc(hidden)]
impl From<zoned_contact::Error> for SceneError {
    fn from(error: zoned_contact::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[doc(hidden)]
impl From<zoned_wire::OutOfRange> for SceneError {
    fn from(error: zoned_wire::OutOfRange) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[doc(hidden)]
impl From<zoned_replication::OverBudget> for SceneError {
    fn from(error: zoned_replication::OverBudget) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[doc(hidden)]
impl From<zoned_content::LookupError> for SceneError {
    fn from(error: zoned_content::LookupError) -> Self {
        Self::UnknownName(error.to_string())
    }
}

/// Why a zone cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The world has no map for the zone's name.
    #[error(transparent)]
    UnknownZone(#[from] zoned_content::LookupError),
    /// An archetype or field that the game declared breaks a limit.
    #[error(transparent)]
    Declaration(#[from] zoned_wire::DeclarationError),
    /// The game declared the Rust type of this name twice.
    #[error("the type {0} is declared twice")]
    DeclaredTwice(&'static str),
    /// The default value of the game's player or object fields does not fit their codecs.
    #[error("by default, {0}")]
    DefaultOutOfRange(zoned_wire::OutOfRange),
}
