use glam::DVec2;

use crate::LookupError;

/// Why a thing cannot be imported, in words that follow its name.
#[derive(Debug, thiserror::Error)]
pub(super) enum ImportError {
    #[error("has no {property:?} to put in {template:?}")]
    MissingProperty { property: String, template: String },
    #[error("refers to the missing level {iid:?}")]
    MissingLevel { iid: String },
    #[error("needs an object, or an object's name")]
    NotAReference,
    #[error("in {map:?}, refers to the {error}")]
    UnknownObject { map: String, error: LookupError },
    #[error("refers to {object} in {map:?}, but only portals reach another zone")]
    ObjectInAnotherZone { object: String, map: String },
    #[error("leads to {written:?}, which may be any of {choices}; name one of those")]
    AmbiguousMap { written: String, choices: String },
    #[error("needs two numbers for {key:?}, not {found}")]
    NotAPair { key: &'static str, found: String },
    #[error("arrives at {0}, which lies outside any zone")]
    ArrivalOutOfRange(DVec2),
    #[error("arrives in the {0}")]
    UnknownZone(LookupError),
    #[error("is a portal that leads nowhere: it has no \"to\"")]
    PortalWithoutDestination,
    #[error("is a spawner with neither a \"kind\" nor a name")]
    SpawnerWithoutKind,
    #[error("has no class, so its rule must set a \"definition\"")]
    ObjectWithoutDefinition,
    #[error("cannot be a wall: {0}")]
    InvalidWall(#[from] zoned_contact::Error),
    /// This one is said of a whole map.
    #[error(
        "its walls have more than {max_boxes} boxes, or more than {max_corners} corners once merged"
    )]
    TooManyWalls { max_boxes: usize, max_corners: usize },
}
