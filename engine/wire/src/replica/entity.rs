use std::sync::Arc;

use crate::codec::{Cursor, FrameError};
use crate::schema::{Column, Section};
use crate::standard::is_standard;
use crate::{Codec, Layout, Segment, Value};

/// Anything in view, with the fields that its archetype declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub(crate) layout: Arc<Layout>,
    pub(crate) segment: Segment,
    /// In the layout's order. Owner-only fields are missing for all but the owner.
    values: Vec<Option<Value>>,
}

impl Entity {
    /// The name of its archetype.
    pub fn archetype(&self) -> &str {
        &self.layout.name
    }

    /// Where it is and how it moves.
    pub fn segment(&self) -> &Segment {
        &self.segment
    }

    /// The speed above which its movement counts as a teleport, or 0 if it never moves.
    pub fn max_speed(&self) -> f32 {
        self.layout.motion.map_or(0.0, |motion| motion.max_speed as f32)
    }

    /// The fields that this player knows, by name.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        let fields = self.layout.fields.iter().zip(&self.values);
        fields.filter_map(|(column, value)| Some((&*column.name, value.as_ref()?)))
    }

    /// Those of its [fields](Entity::fields) that the game has declared.
    pub fn game_fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields().filter(|(name, _)| !is_standard(self.archetype(), name))
    }

    /// A field, if its archetype has it and this player may know it.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields().find(|(it, _)| *it == name).map(|(_, value)| value)
    }

    /// The name that an enum field stands for.
    pub fn enum_name(&self, field: &str) -> Option<&str> {
        let column = self.layout.fields.iter().find(|column| column.name == field)?;
        let Codec::Enum { names, .. } = &column.codec else { return None };
        names.get(self.field(field)?.integer::<usize>()?).map(String::as_str)
    }

    pub(crate) fn take(
        layout: Arc<Layout>,
        segment: Segment,
        from: &mut Cursor<'_>,
        tick: u64,
    ) -> Result<Self, FrameError> {
        let mut entity = Self { values: vec![None; layout.fields.len()], layout, segment };
        entity.take_fields(from, tick, |column| column.section != Section::Owner)?;
        Ok(entity)
    }

    pub(crate) fn take_groups(
        &mut self,
        from: &mut Cursor<'_>,
        tick: u64,
        (section, mask): (Section, u8),
    ) -> Result<(), FrameError> {
        if mask & !self.layout.groups(section) != 0 {
            return Err(FrameError::Invalid("group"));
        } else if mask == 0 {
            let fields = self.layout.fields.iter().zip(&mut self.values);
            fields.filter(|(column, _)| column.section == section).for_each(|(_, it)| *it = None);
        }
        self.take_fields(from, tick, |column| column.bit(section) & mask != 0)
    }

    fn take_fields(
        &mut self,
        from: &mut Cursor<'_>,
        tick: u64,
        wanted: impl Fn(&Column) -> bool,
    ) -> Result<(), FrameError> {
        let fields = self.layout.fields.iter().zip(&mut self.values);
        for (column, value) in fields.filter(|(column, _)| wanted(column)) {
            *value = Some(Value::take(&column.codec, from, tick)?);
        }
        Ok(())
    }
}
