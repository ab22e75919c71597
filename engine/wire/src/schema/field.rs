use super::Section;
use super::error::SchemaError;
use crate::codec::{Encoder, Fit};
use crate::{Codec, Encodable};

type Write<T> = dyn Fn(&T, &Codec, &mut Encoder<'_>) + Send + Sync;

/// One value that travels with an entity whose state is a `T`.
///
/// Unless it is told otherwise, everyone who sees the entity gets it on entering, and again
/// whenever it or another field of the default group changes.
#[must_use]
pub struct Field<T> {
    pub(crate) name: String,
    pub(crate) codec: Option<Codec>,
    pub(crate) group: Option<String>,
    pub(crate) saturates: bool,
    /// In radians, for a heading.
    pub(crate) dead_band: Option<f64>,
    pub(crate) write: Box<Write<T>>,
    fit: fn(&Codec) -> Fit,
    is_on_enter: bool,
    is_owner_only: bool,
}

impl<T> Field<T> {
    /// What `read` returns, under `codec`.
    pub fn new<V: Encodable>(
        name: &str,
        codec: Codec,
        read: impl Fn(&T) -> V + Send + Sync + 'static,
    ) -> Self {
        Self::of::<V>(name, Some(codec), Box::new(move |it, codec, to| read(it).encode(codec, to)))
    }

    /// Like [`Field::new`], for text and lists that should not be copied to be read.
    pub fn borrowed<V: Encodable + ?Sized>(
        name: &str,
        codec: Codec,
        read: impl Fn(&T) -> &V + Send + Sync + 'static,
    ) -> Self {
        Self::of::<V>(name, Some(codec), Box::new(move |it, codec, to| read(it).encode(codec, to)))
    }

    /// A `bool`, `f32`, entity or integer of up to 32 bits, under the codec that loses nothing.
    pub fn exact<V: Encodable>(name: &str, read: impl Fn(&T) -> V + Send + Sync + 'static) -> Self {
        Self::of::<V>(name, V::IMPLICIT, Box::new(move |it, codec, to| read(it).encode(codec, to)))
    }

    /// A value over its maximum, from 0 to 1, as for a health bar. A maximum of 0 gives 0.
    pub fn fraction<V: Into<f64>>(
        name: &str,
        bits: u8,
        read: impl Fn(&T) -> (V, V) + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Codec::Unorm { bits }, move |it| {
            let (value, max) = read(it);
            let max: f64 = max.into();
            if max == 0.0 { 0.0 } else { value.into() / max }
        })
    }

    /// An angle that is sent again only once it has turned by more than `dead_band`, in radians.
    pub fn heading(
        name: &str,
        bits: u8,
        dead_band: f32,
        read: impl Fn(&T) -> f32 + Send + Sync + 'static,
    ) -> Self {
        Self { dead_band: Some(dead_band.into()), ..Self::new(name, Codec::Angle { bits }, read) }
    }

    /// Sends it with the other fields of this group, whenever one of them changes. Public and
    /// owner-only fields may each have 8 groups, the default one included.
    pub fn group(self, name: &str) -> Self {
        Self { group: Some(name.into()), ..self }
    }

    /// Sends it only when the entity enters a view.
    pub fn on_enter(self) -> Self {
        Self { is_on_enter: true, ..self }
    }

    /// Sends it only to the player who owns the entity.
    pub fn owner_only(self) -> Self {
        Self { is_owner_only: true, ..self }
    }

    /// Clamps an integer, or cuts short a text or list, that would otherwise be refused.
    pub fn saturate(self) -> Self {
        Self { saturates: true, ..self }
    }

    fn of<V: Encodable + ?Sized>(name: &str, codec: Option<Codec>, write: Box<Write<T>>) -> Self {
        Self {
            name: name.into(),
            codec,
            group: None,
            saturates: false,
            dead_band: None,
            write,
            fit: V::fit,
            is_on_enter: false,
            is_owner_only: false,
        }
    }

    /// The same field of a larger state, in which `find` finds the `T`.
    pub(crate) fn within<U>(self, find: impl Fn(&U) -> &T + Send + Sync + 'static) -> Field<U>
    where
        T: 'static,
    {
        let Self {
            name,
            codec,
            group,
            saturates,
            dead_band,
            write,
            fit,
            is_on_enter,
            is_owner_only,
        } = self;
        let write: Box<Write<U>> = Box::new(move |whole, codec, to| write(find(whole), codec, to));
        Field { name, codec, group, saturates, dead_band, write, fit, is_on_enter, is_owner_only }
    }

    pub(crate) fn section(&self) -> Section {
        match (self.is_on_enter, self.is_owner_only) {
            (true, _) => Section::Enter,
            (false, false) => Section::Public,
            (false, true) => Section::Owner,
        }
    }

    pub(crate) fn checked_codec(&self) -> Result<Codec, SchemaError> {
        let codec = self.codec.clone().ok_or(SchemaError::NoImplicitCodec)?;
        codec.validate()?;
        match (self.fit)(&codec) {
            Fit::No => Err(SchemaError::WrongCodec),
            Fit::Narrows if !self.saturates => Err(SchemaError::NarrowCodec),
            _ if self.is_on_enter && (self.is_owner_only || self.group.is_some()) => {
                Err(SchemaError::OnEnterWithGroupOrOwner)
            }
            _ if self.dead_band.is_some_and(|it| !(0.0..std::f64::consts::PI).contains(&it)) => {
                Err(SchemaError::DeadBandOutOfRange)
            }
            _ => Ok(codec),
        }
    }
}
