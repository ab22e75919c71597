//! An inner class for each archetype, with a typed property for each field.

use super::NOTICE;
use super::archetypes::{AccessorError, Archetype, Field, Kind};
use super::names::{Case, Scope, quoted};

/// Keywords, built-in types, members of `RefCounted`, and the written class's own names.
const RESERVED: &str = "and as assert await bool break breakpoint class class_name const continue \
    elif else entity enum extends false float for func if in int is match namespace not null of or \
    pass preload return script script_changed property_list_changed self signal static super trait \
    true var void when while yield list_item list_items wrapped wrapper";

pub(super) fn write(archetypes: &[Archetype]) -> Result<String, AccessorError> {
    let mut types = Scope::new("GDScript", Case::Pascal, "ZonedFields");
    let (mut enums, mut classes) = (String::new(), String::new());
    for archetype in archetypes {
        let name = types.add(&format!("{} fields", archetype.name))?;
        let mut members = Scope::new(&name, Case::Snake, RESERVED);
        let mut properties = String::new();
        for field in &archetype.fields {
            let item = match field.kind() {
                Kind::Enum(names) => {
                    let name = types.add(&format!("{} {}", archetype.name, field.name))?;
                    enums += &enumeration(&name, names)?;
                    // Otherwise a game's own class of this name would hide it.
                    format!("ZonedFields.{name}")
                }
                kind => type_of(kind).into(),
            };
            properties += &property(field, &members.add(&field.name)?, &item);
        }
        classes += &class(&name, &archetype.name, &properties);
    }
    Ok(format!(
        "# {NOTICE}
class_name ZonedFields
extends RefCounted
## The game's fields, with their types. They follow an entity as frames change it.

@warning_ignore_start(\"shadowed_global_identifier\", \"shadowed_variable_base_class\")
{enums}{classes}"
    ))
}

fn class(name: &str, archetype: &str, properties: &str) -> String {
    format!(
        "

class {name}:
\textends RefCounted

\tvar entity: ZonedEntity
{properties}
\t## Returns null unless the entity is of this archetype.
\tstatic func of(wrapped: ZonedEntity) -> {name}:
\t\tif wrapped.archetype != {}:
\t\t\treturn null
\t\tvar wrapper := {name}.new()
\t\twrapper.entity = wrapped
\t\treturn wrapper
",
        quoted(archetype)
    )
}

fn property(field: &Field, member: &str, item: &str) -> String {
    let name = quoted(&field.name);
    let by_name = |names: &[String], value: &str| {
        let names = Vec::from_iter(names.iter().map(|it| quoted(it))).join(", ");
        format!("[{names}].find({value}) as {item}")
    };
    let value = |default: &str| format!("return entity.get_field({name}, {default})");
    let body = match field.kind() {
        kind if field.is_list => {
            let each = match kind {
                Kind::Enum(names) => by_name(names, "list_item"),
                _ => "list_item".into(),
            };
            format!(
                "var list_items: Array[{item}] = []
\t\t\tfor list_item: Variant in entity.get_list({name}):
\t\t\t\tlist_items.append({each})
\t\t\treturn list_items"
            )
        }
        Kind::Enum(names) => {
            format!("return {}", by_name(names, &format!("entity.get_enum_name({name})")))
        }
        Kind::Vec2 => format!("return entity.get_vector2({name})"),
        Kind::Vec3 => format!("return entity.get_vector3({name})"),
        Kind::Quat => format!("return entity.get_quaternion({name})"),
        Kind::Bool => value("false"),
        Kind::Int | Kind::Uint | Kind::Int64 | Kind::Uint64 | Kind::Tick => value("0"),
        Kind::Float => value("0.0"),
        Kind::Entity => value("ZonedEntity.NONE"),
        Kind::Text => value("\"\""),
        Kind::Bytes => value("PackedByteArray()"),
    };
    let comment = if field.is_owner_only {
        "\t## Zero or empty unless the player owns the entity.\n"
    } else {
        ""
    };
    let whole = if field.is_list { format!("Array[{item}]") } else { item.into() };
    format!("{comment}\tvar {member}: {whole}:\n\t\tget:\n\t\t\t{body}\n")
}

fn type_of(kind: Kind<'_>) -> &'static str {
    match kind {
        Kind::Bool => "bool",
        Kind::Int | Kind::Uint | Kind::Int64 | Kind::Uint64 => "int",
        Kind::Tick | Kind::Entity | Kind::Enum(_) => "int",
        Kind::Float => "float",
        Kind::Vec2 => "Vector2",
        Kind::Vec3 => "Vector3",
        Kind::Quat => "Quaternion",
        Kind::Text => "String",
        Kind::Bytes => "PackedByteArray",
    }
}

/// Values are found by name, so the server may add names or reorder them.
fn enumeration(name: &str, names: &[String]) -> Result<String, AccessorError> {
    let mut members = Scope::new(name, Case::Constant, "INF NAN PI TAU UNRECOGNIZED");
    let mut text = format!("\nenum {name} {{\n\tUNRECOGNIZED = -1,\n");
    for member in names {
        text += &format!("\t{},\n", members.add(member)?);
    }
    Ok(text + "}\n")
}
