//! An interface for each archetype, and a function that reads an entity as that.

use super::NOTICE;
use super::archetypes::{AccessorError, Archetype, Field, Kind};
use super::names::{Case, Scope, quoted};

/// Enums are read by name, so the server may add names or reorder them.
const READ_NAMES: &str = r#"
function named(entity: Entity, name: string): unknown {
  const codec = entity.archetype.fields.find((field) => field.name === name)?.codec;
  const item = codec?.type === "list" ? codec.of : codec;
  const nameOf = (index: unknown) => (item?.type === "enum" ? item.names[Number(index)] : index);
  const value = entity.fields[name];
  return Array.isArray(value) ? value.map(nameOf) : nameOf(value);
}
"#;

pub(super) fn write(archetypes: &[Archetype]) -> Result<String, AccessorError> {
    let mut types = Scope::new("TypeScript", Case::Pascal, "");
    let mut text = format!("// {NOTICE}\n\nimport type {{ Entity }} from \"zoned-client\";\n");
    for archetype in archetypes {
        text += &declarations(&types.add(&format!("{} fields", archetype.name))?, archetype)?;
    }
    let mut fields = archetypes.iter().flat_map(|it| &it.fields);
    if fields.any(|it| matches!(it.kind(), Kind::Enum(_))) {
        text += READ_NAMES;
    }
    Ok(text)
}

fn declarations(name: &str, archetype: &Archetype) -> Result<String, AccessorError> {
    let mut members = Scope::new(name, Case::Camel, "");
    let (mut declared, mut read) = (String::new(), String::new());
    for field in &archetype.fields {
        let (member, key) = (members.add(&field.name)?, quoted(&field.name));
        if field.is_owner_only {
            declared += "  /** Undefined unless the player owns the entity. */\n";
        }
        declared += &format!("  readonly {member}: {};\n", type_of(field));
        read += &match field.kind() {
            Kind::Enum(_) => format!("    {member}: named(entity, {key}),\n"),
            _ => format!("    {member}: entity.fields[{key}],\n"),
        };
    }
    let archetype = quoted(&archetype.name);
    Ok(format!(
        "
export interface {name} {{
{declared}}}

/** The game's fields of an entity as of one frame, if it is of this archetype. */
export function read{name}(entity: Entity): {name} | undefined {{
  if (entity.archetype.name !== {archetype}) return undefined;
  return {{
{read}  }} as unknown as {name};
}}
"
    ))
}

fn type_of(field: &Field) -> String {
    let item = match field.kind() {
        Kind::Bool => "boolean".into(),
        Kind::Int | Kind::Uint | Kind::Tick | Kind::Float => "number".into(),
        Kind::Int64 | Kind::Uint64 => "bigint".into(),
        Kind::Enum(names) => Vec::from_iter(names.iter().map(|it| quoted(it))).join(" | "),
        Kind::Vec2 => "[x: number, y: number]".into(),
        Kind::Vec3 => "[x: number, y: number, z: number]".into(),
        Kind::Quat => "[x: number, y: number, z: number, w: number]".into(),
        Kind::Entity => "number | null".into(),
        Kind::Text => "string".into(),
        Kind::Bytes => "Uint8Array".into(),
    };
    let whole = if field.is_list { format!("ReadonlyArray<{item}>") } else { item };
    if field.is_owner_only { whole + " | undefined" } else { whole }
}
