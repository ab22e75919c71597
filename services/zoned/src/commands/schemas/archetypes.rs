//! The fields that a game declares, gathered from all the zones of a world.

use std::collections::BTreeMap;

use zoned_content::World;
use zoned_node::Games;
use zoned_wire::{Codec, Schema};
use zoned_zone::{StartError, schema_of};

pub(super) struct Archetype {
    pub(super) name: String,
    pub(super) fields: Vec<Field>,
}

pub(super) struct Field {
    pub(super) name: String,
    /// Of its value, or of each item if it is a list.
    pub(super) codec: Codec,
    pub(super) is_list: bool,
    pub(super) is_owner_only: bool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum AccessorError {
    #[error("the zone {zone:?} would not start: {cause}")]
    NotDeclared { zone: String, cause: StartError },
    #[error(
        "this binary's game declares no fields, so there is nothing to write; run this command with \
         your game's own binary"
    )]
    NoFields,
    #[error(
        "the field {field:?} of the archetype {archetype:?} has another type in the zone {zone:?} \
         than in an earlier one, so one accessor cannot read both"
    )]
    TwoTypes { archetype: String, field: String, zone: String },
    #[error("{first:?} and {second:?} would both be called {identifier} in {scope}; rename one")]
    SameIdentifier { first: String, second: String, identifier: String, scope: String },
}

/// What a codec's values are to a client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind<'a> {
    Bool,
    /// Fits 32 signed bits.
    Int,
    Uint,
    Int64,
    Uint64,
    Tick,
    Float,
    Enum(&'a [String]),
    Vec2,
    Vec3,
    Quat,
    Entity,
    Text,
    Bytes,
}

impl Field {
    pub(super) fn kind(&self) -> Kind<'_> {
        match &self.codec {
            Codec::Bool => Kind::Bool,
            Codec::U8 | Codec::I8 | Codec::U16 | Codec::I16 | Codec::I32 | Codec::VarInt => {
                Kind::Int
            }
            Codec::Bits { bits: ..32 } => Kind::Int,
            Codec::U32 | Codec::VarUint | Codec::Bits { .. } => Kind::Uint,
            Codec::VarInt64 => Kind::Int64,
            Codec::VarUint64 => Kind::Uint64,
            Codec::TickLo => Kind::Tick,
            Codec::F32 | Codec::F16 | Codec::Quant { .. } => Kind::Float,
            Codec::Unorm { .. } | Codec::Snorm { .. } | Codec::Angle { .. } => Kind::Float,
            Codec::Enum { names, .. } => Kind::Enum(names),
            Codec::Vec2 { .. } => Kind::Vec2,
            Codec::Vec3 { .. } => Kind::Vec3,
            Codec::Quat3 => Kind::Quat,
            Codec::EntityRef => Kind::Entity,
            Codec::Str { .. } => Kind::Text,
            Codec::Blob { .. } | Codec::Bytes { .. } => Kind::Bytes,
            other => unreachable!("accessors have no type for {other:?}"),
        }
    }
}

/// The archetypes that have fields of the game's, by name. Each zone may declare its own.
pub(super) fn declared(world: &World, games: &Games) -> Result<Vec<Archetype>, AccessorError> {
    let mut all = BTreeMap::new();
    for (id, map) in &world.maps {
        let zone = if map.template { format!("{id}:1") } else { id.to_string() };
        match schema_of(&*games(&zone), world) {
            Ok(schema) => merge(&mut all, &schema, &zone)?,
            Err(cause) => return Err(AccessorError::NotDeclared { zone, cause }),
        }
    }
    let all = Vec::from_iter(all.into_iter().map(|(name, fields)| Archetype { name, fields }));
    if all.is_empty() { Err(AccessorError::NoFields) } else { Ok(all) }
}

fn merge(
    all: &mut BTreeMap<String, Vec<Field>>,
    schema: &Schema,
    zone: &str,
) -> Result<(), AccessorError> {
    for layout in schema.layouts() {
        for (name, codec, is_owner_only) in layout.game_fields() {
            let (codec, is_list) = match codec {
                Codec::List { of, .. } => (Codec::clone(of), true),
                codec => (codec.clone(), false),
            };
            let field = Field { name: name.into(), codec, is_list, is_owner_only };
            let fields = all.entry(layout.name().into()).or_default();
            match fields.iter_mut().find(|it| it.name == name) {
                None => fields.push(field),
                Some(known) if known.kind() == field.kind() && known.is_list == is_list => {
                    known.is_owner_only |= is_owner_only;
                }
                Some(_) => {
                    return Err(AccessorError::TwoTypes {
                        archetype: layout.name().into(),
                        field: field.name,
                        zone: zone.into(),
                    });
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use zoned_wire::Projection;

    use super::*;

    fn wolf(name: &str, codec: Codec) -> Schema {
        let field = zoned_wire::Field::new(name, codec, |it: &u8| *it);
        let mut schema = Schema::default();
        schema.declare(Projection::fixed("wolf").with(field)).unwrap();
        schema
    }

    #[test]
    fn zones_may_declare_different_fields_but_not_one_field_with_two_types() {
        let mut all = BTreeMap::new();
        merge(&mut all, &wolf("hp", Codec::U8), "town").unwrap();
        merge(&mut all, &wolf("hp", Codec::U16), "woods").unwrap();
        merge(&mut all, &wolf("rage", Codec::U8), "den").unwrap();
        assert_eq!(Vec::from_iter(all["wolf"].iter().map(|it| &*it.name)), ["hp", "rage"]);

        let error = merge(&mut all, &wolf("hp", Codec::VarUint64), "moon").unwrap_err();
        assert!(matches!(error, AccessorError::TwoTypes { zone, .. } if zone == "moon"));
    }
}
