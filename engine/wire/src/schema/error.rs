use crate::codec::CodecError;

/// Why a projection was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "archetype {archetype:?}{}: {cause}",
    .field.as_ref().map(|it| format!(", field {it:?}")).unwrap_or_default()
)]
pub struct DeclarationError {
    pub(super) archetype: String,
    pub(super) field: Option<String>,
    pub(super) cause: SchemaError,
}

impl DeclarationError {
    /// For an owner-only field of an archetype whose entities have no owner.
    pub(crate) fn ownerless(archetype: &str, field: &str) -> Self {
        Self { archetype: archetype.into(), field: Some(field.into()), cause: SchemaError::NoOwner }
    }
}

/// The limit that an archetype or a field breaks, in words that follow its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SchemaError {
    #[error("there can be no more than 255 archetypes")]
    TooManyArchetypes,
    #[error("another archetype has that name")]
    DuplicateArchetype,
    #[error("its top speed and tolerance must be above 0 and finite")]
    MotionOutOfRange,
    #[error("its heartbeat must be from 1 ms to an hour")]
    HeartbeatOutOfRange,
    #[error("a section can have no more than 8 change groups")]
    TooManyGroups,
    #[error("a group is above 7")]
    GroupOutOfRange,
    #[error("another field has that name")]
    DuplicateField,
    #[error(
        "its type has no implicit codec, as no 64-bit number, text, vector or list has; name one"
    )]
    NoImplicitCodec,
    #[error("its codec does not take its type")]
    WrongCodec,
    #[error("its codec is narrower than its 64-bit integer; widen it, or saturate the field")]
    NarrowCodec,
    #[error("an on-enter field can have neither a group nor an owner")]
    OnEnterWithGroupOrOwner,
    #[error("it cannot be owner-only, since an object has no owner")]
    NoOwner,
    #[error("a dead band must be at least 0 and below π radians")]
    DeadBandOutOfRange,
    #[error(transparent)]
    Codec(#[from] CodecError),
}
