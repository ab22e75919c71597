//! One tree, with positions, for every syntax.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use toml::de::{DeTable, DeValue};

/// Each value takes about 100 bytes while a file is parsed.
pub(super) const MAX_VALUES: usize = 8_000_000;

pub(super) struct Node {
    /// Bytes from the start of the text.
    pub(super) offset: usize,
    pub(super) data: Data,
}

pub(super) enum Data {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    /// In written order, repeats included.
    Table(Vec<Field>),
}

pub(super) struct Field {
    pub(super) key: String,
    pub(super) key_offset: usize,
    pub(super) value: Node,
}

pub(super) struct SyntaxError {
    pub(super) offset: usize,
    pub(super) message: String,
}

impl SyntaxError {
    /// Adds what stands at the error. A curly quote or a no-break space is hard to see otherwise.
    fn quoting(mut self, text: &str) -> Self {
        let rest = text.get(self.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let shown: String = rest.chars().take(16).collect();
        if let Some(odd) = shown.chars().find(|it| !it.is_ascii() && !it.is_alphanumeric()) {
            self.message +=
                &format!(", at {shown:?}, which has the character U+{:04X}", u32::from(odd));
        } else if !shown.is_empty() {
            self.message += &format!(", at {shown:?}");
        }
        self
    }
}

/// Tiled's files are told apart by their start, since any of their names can hold either syntax.
pub(super) fn parse(file: &str, text: &str) -> Result<Node, SyntaxError> {
    let is_xml = text.trim_start().starts_with('<') && !file.ends_with(".json");
    // Counting what comes before each value is quick, and never finds too few.
    let marks: &[u8] = if is_xml { b"<=" } else { b",[{=" };
    if text.len() > MAX_VALUES && text.bytes().filter(|it| marks.contains(it)).count() > MAX_VALUES
    {
        let message = format!("the file holds more than {MAX_VALUES} values");
        return Err(SyntaxError { offset: 0, message });
    }
    let parsed = match file.ends_with(".toml") {
        true => parse_toml(text),
        false if is_xml => super::tmx::parse(text),
        false => parse_json(text),
    };
    parsed.map_err(|error| error.quoting(text))
}

/// Comments and trailing commas are accepted: they are common and cannot change a meaning.
fn parse_json(text: &str) -> Result<Node, SyntaxError> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
        Ok(parsed) => (parsed.value.map(from_json))
            .ok_or_else(|| SyntaxError { offset: 0, message: "the file is empty".to_owned() }),
        Err(error) => Err(SyntaxError {
            offset: error.range().start,
            message: format!("invalid JSON: {}", error.kind()),
        }),
    }
}

fn parse_toml(text: &str) -> Result<Node, SyntaxError> {
    match DeTable::parse(text) {
        Ok(table) => Ok(from_toml(0, DeValue::Table(table.into_inner()))),
        Err(error) => Err(SyntaxError {
            offset: error.span().map_or(0, |span| span.start),
            message: format!("invalid TOML: {}", error.message()),
        }),
    }
}

fn from_json(value: ast::Value<'_>) -> Node {
    let offset = value.start();
    let data = match value {
        ast::Value::NullKeyword(_) => Data::Null,
        ast::Value::BooleanLit(literal) => Data::Boolean(literal.value),
        ast::Value::NumberLit(literal) => Data::Number(literal.value.parse().unwrap_or(f64::NAN)),
        ast::Value::StringLit(literal) => Data::Text(literal.value.into_owned()),
        ast::Value::Array(array) => Data::List(array.elements.into_iter().map(from_json).collect()),
        ast::Value::Object(object) => {
            let fields = object.properties.into_iter().map(|property| Field {
                key_offset: property.start(),
                key: property.name.into_string(),
                value: from_json(property.value),
            });
            Data::Table(fields.collect())
        }
    };
    Node { offset, data }
}

fn from_toml(offset: usize, value: DeValue<'_>) -> Node {
    let child =
        |child: toml::Spanned<DeValue<'_>>| from_toml(child.span().start, child.into_inner());
    let data = match value {
        DeValue::Boolean(boolean) => Data::Boolean(boolean),
        DeValue::Integer(integer) => {
            let parsed = i64::from_str_radix(integer.as_str(), integer.radix());
            Data::Number(parsed.map_or(f64::INFINITY, |integer| integer as f64))
        }
        DeValue::Float(float) => Data::Number(float.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::String(text) => Data::Text(text.into_owned()),
        DeValue::Datetime(datetime) => Data::Text(datetime.to_string()),
        DeValue::Array(array) => Data::List(array.into_iter().map(child).collect()),
        DeValue::Table(table) => {
            let mut fields: Vec<_> = (table.into_iter())
                .map(|(key, value)| Field {
                    key_offset: key.span().start,
                    key: key.into_inner().into_owned(),
                    value: child(value),
                })
                .collect();
            fields.sort_by_key(|field| field.key_offset);
            Data::Table(fields)
        }
    };
    Node { offset, data }
}
