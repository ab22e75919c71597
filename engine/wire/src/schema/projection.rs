use serde::{Deserialize, Serialize};

use super::error::SchemaError;
use crate::Field;
use crate::codec::quantize::limit;

/// What travels of one kind of entity, whose state is a `T`.
#[must_use]
pub struct Projection<T> {
    pub(crate) name: String,
    pub(crate) motion: Option<Motion>,
    pub(crate) is_static: bool,
    pub(crate) fields: Vec<Field<T>>,
}

impl<T> Projection<T> {
    /// Entities that move. Clients extrapolate them between segments.
    pub fn moving(name: &str, motion: Motion) -> Self {
        Self { motion: Some(motion), ..Self::fixed(name) }
    }

    /// Entities that stay where they are put, and whose fields may change.
    pub fn fixed(name: &str) -> Self {
        Self { name: name.into(), motion: None, is_static: false, fields: Vec::new() }
    }

    /// A static archetype: entities that neither move nor change. Every field is on-enter.
    pub fn unchanging(name: &str) -> Self {
        Self { is_static: true, ..Self::fixed(name) }
    }

    /// Adds a field.
    pub fn with(mut self, field: Field<T>) -> Self {
        self.fields.push(if self.is_static { field.on_enter() } else { field });
        self
    }
}

/// A type that says which of its fields travel. `#[derive(Projected)]` writes this from attributes.
pub trait Projected: Sized {
    /// Its fields, for an archetype of its own or as further fields of players or objects.
    fn fields() -> Vec<Field<Self>>;

    /// Its own archetype.
    fn projection() -> Projection<Self>;
}

/// When a mover's clients get a new segment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
#[non_exhaustive]
pub struct Motion {
    /// In units a second. A faster jump is a teleport.
    #[doc(hidden)]
    pub max_speed: f64,
    pub(crate) bits: u8,
    /// How far an extrapolation may drift. Clients are not told, and have 0.
    #[serde(skip)]
    #[doc(hidden)]
    pub tolerance: f32,
    /// The age at which a moving segment is renewed. Clients are not told, and have 0.
    #[serde(skip)]
    #[doc(hidden)]
    pub heartbeat_ms: u32,
}

impl Motion {
    /// Up to `max_speed` units a second, within 5 cm, and renewed every 5 seconds.
    pub fn new(max_speed: f32) -> Self {
        Self { max_speed: max_speed.into(), bits: 32, tolerance: 0.05, heartbeat_ms: 5000 }
    }

    /// Sets the tolerance, in world units.
    pub fn tolerance(self, tolerance: f32) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the heartbeat.
    pub fn heartbeat_ms(self, heartbeat_ms: u32) -> Self {
        Self { heartbeat_ms, ..self }
    }

    /// The size of a step of velocity.
    pub(crate) fn scale(&self) -> f64 {
        self.max_speed / limit(self.bits)
    }

    /// Takes the narrowest velocity whose rounding spends under half the tolerance in a heartbeat.
    pub(crate) fn sized(self) -> Result<Self, SchemaError> {
        let tolerance = f64::from(self.tolerance);
        if ![self.max_speed, tolerance].iter().all(|it| *it > 0.0 && it.is_finite()) {
            return Err(SchemaError::MotionOutOfRange);
        } else if !(1..=3_600_000).contains(&self.heartbeat_ms) {
            return Err(SchemaError::HeartbeatOutOfRange);
        }
        let mut widths = [8, 16, 24].map(|bits| Self { bits, ..self }).into_iter();
        let seconds = f64::from(self.heartbeat_ms) / 1000.0;
        Ok(widths.find(|it| it.scale() * seconds <= tolerance / 2.0).unwrap_or(self))
    }
}
