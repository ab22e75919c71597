//! What a game declares about its entities, and the layouts that come of it.

mod archetype;
mod error;
mod field;
mod projection;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::archetype::parts;
pub use self::archetype::{Archetype, Encoded, OutOfRange};
pub use self::error::DeclarationError;
use self::error::SchemaError;
pub use self::field::Field;
pub use self::projection::{Motion, Projected, Projection};
use crate::Codec;
use crate::standard::is_standard;

/// An archetype's number is a byte.
const MAX_ARCHETYPES: usize = 255;

/// A group mask is a byte.
const MAX_GROUPS: usize = 8;

/// The archetypes of a game, as clients learn them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    archetypes: Vec<Arc<Layout>>,
}

/// How the entities of one archetype lie in frames.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) motion: Option<Motion>,
    pub(crate) fields: Vec<Column>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) section: Section,
    pub(crate) group: u8,
    pub(crate) codec: Codec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Section {
    Enter,
    Public,
    Owner,
}

impl Schema {
    /// Checks a projection and gives it the next archetype number.
    ///
    /// # Errors
    /// Names the field, and the limit that it breaks.
    pub fn declare<T>(
        &mut self,
        projection: Projection<T>,
    ) -> Result<Archetype<T>, DeclarationError> {
        let Projection { name, motion, is_static, mut fields } = projection;
        let error = |field, cause| DeclarationError { archetype: name.clone(), field, cause };
        if self.archetypes.len() == MAX_ARCHETYPES {
            return Err(error(None, SchemaError::TooManyArchetypes));
        } else if self.archetypes.iter().any(|it| it.name == name) {
            return Err(error(None, SchemaError::DuplicateArchetype));
        }
        let motion = motion.map(Motion::sized).transpose().map_err(|cause| error(None, cause))?;

        fields.sort_by_key(|field| field.section());
        let mut columns = Vec::<Column>::new();
        for section in fields.chunk_by(|a, b| a.section() == b.section()) {
            let mut groups = Vec::new();
            for field in section {
                let error = |cause| error(Some(field.name.clone()), cause);
                let group = groups.iter().position(|it| *it == &field.group).unwrap_or_else(|| {
                    groups.push(&field.group);
                    groups.len() - 1
                });
                if group == MAX_GROUPS {
                    return Err(error(SchemaError::TooManyGroups));
                } else if columns.iter().any(|it| it.name == field.name) {
                    return Err(error(SchemaError::DuplicateField));
                }
                let (name, codec) = (field.name.clone(), field.checked_codec().map_err(error)?);
                columns.push(Column { name, section: field.section(), group: group as u8, codec });
            }
        }

        let (number, layout) =
            (self.archetypes.len() as u8, Layout { name, motion, fields: columns });
        let layout = Arc::new(layout);
        self.archetypes.push(layout.clone());
        Ok(Archetype { number, layout, is_static, fields })
    }

    /// Each archetype, by its number.
    pub fn layouts(&self) -> &[Arc<Layout>] {
        &self.archetypes
    }

    /// Refuses a received schema that decoding could not safely follow.
    pub(crate) fn validate(&self) -> Result<(), SchemaError> {
        for layout in &self.archetypes {
            if let Some(motion) = layout.motion {
                Codec::Vec3 { scale: motion.max_speed, bits: motion.bits }.validate()?;
            }
            for column in &layout.fields {
                column.codec.validate()?;
                if usize::from(column.group) >= MAX_GROUPS {
                    return Err(SchemaError::GroupOutOfRange);
                }
            }
        }
        Ok(())
    }
}

impl Layout {
    /// The archetype's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name and codec of each field that the game has declared, and whether only the entity's
    /// owner is sent it.
    pub fn game_fields(&self) -> impl Iterator<Item = (&str, &Codec, bool)> {
        let own = self.fields.iter().filter(|it| !is_standard(&self.name, &it.name));
        own.map(|it| (&*it.name, &it.codec, it.section == Section::Owner))
    }

    /// How its entities move, if they do.
    pub fn motion(&self) -> Option<&Motion> {
        self.motion.as_ref()
    }

    /// The mask of its public groups.
    pub fn public_groups(&self) -> u8 {
        self.groups(Section::Public)
    }

    /// The mask of its owner-only groups.
    pub fn owner_groups(&self) -> u8 {
        self.groups(Section::Owner)
    }

    pub(crate) fn groups(&self, section: Section) -> u8 {
        self.fields.iter().fold(0, |mask, column| mask | column.bit(section))
    }
}

impl Column {
    /// Its group's bit, if it is in `section`.
    pub(crate) fn bit(&self, section: Section) -> u8 {
        u8::from(self.section == section) << self.group
    }
}
