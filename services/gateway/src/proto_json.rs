//! Reads messages in every form that proto3's JSON mapping allows.
//!
//! The generated readers take only the form that protobuf's own libraries write. The mapping also
//! allows `null` for any field, and `1.0`, `1e2` or either in quotes for an integer or an enum.
//! Godot writes those, since it reads every JSON number as a float.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, Kind, MessageDescriptor};
use serde::de::DeserializeOwned;
use serde_json::{Number, Value};
use zoned_proto::{ADMIN_DESCRIPTORS, PLAY_DESCRIPTORS};

static DESCRIPTORS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let encoded = [PLAY_DESCRIPTORS, ADMIN_DESCRIPTORS].concat();
    DescriptorPool::decode(&*encoded).expect("the descriptors were made at build time")
});

/// Why a text is not the message that was expected.
#[derive(Debug, thiserror::Error)]
pub(crate) enum JsonError {
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error("`{field}` must be a whole number from {} to {}", range.start(), range.end())]
    NotAnInteger { field: String, range: RangeInclusive<i128> },
}

/// Reads a `T`, which is the message `name` of the package `zoned.v1`.
pub(crate) fn read<T: DeserializeOwned>(name: &str, json: &[u8]) -> Result<T, JsonError> {
    // Most clients write the usual form, and their messages are read in one pass.
    if let Ok(message) = serde_json::from_slice(json) {
        return Ok(message);
    }
    let mut value = serde_json::from_slice(json)?;
    let descriptor = DESCRIPTORS.get_message_by_name(&format!("zoned.v1.{name}"));
    normalize_message(&mut value, &descriptor.expect("callers name a generated message"))?;
    Ok(serde_json::from_value(value)?)
}

/// Rewrites a message in the usual form. Unknown fields are left for the generated reader to check.
fn normalize_message(message: &mut Value, descriptor: &MessageDescriptor) -> Result<(), JsonError> {
    let Value::Object(object) = message else { return Ok(()) };
    let find = |key: &str| {
        descriptor.get_field_by_json_name(key).or_else(|| descriptor.get_field_by_name(key))
    };
    object.retain(|key, value| !value.is_null() || find(key).is_none());
    for (key, value) in object {
        let Some(field) = find(key) else { continue };
        match (value, field.kind()) {
            (Value::Array(items), kind) if field.is_list() => {
                items.iter_mut().try_for_each(|it| normalize(it, &kind, key))?;
            }
            (Value::Object(entries), Kind::Message(entry)) if field.is_map() => {
                let kind = entry.map_entry_value_field().kind();
                entries.values_mut().try_for_each(|it| normalize(it, &kind, key))?;
            }
            (value, kind) => normalize(value, &kind, key)?,
        }
    }
    Ok(())
}

fn normalize(value: &mut Value, kind: &Kind, field: &str) -> Result<(), JsonError> {
    let range: RangeInclusive<i128> = match kind {
        Kind::Message(descriptor) => return normalize_message(value, descriptor),
        Kind::Enum(_) if value.as_str().is_some_and(|it| it.parse::<Number>().is_err()) => {
            return Ok(());
        }
        Kind::Enum(_) | Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
            i32::MIN.into()..=i32::MAX.into()
        }
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => i64::MIN.into()..=i64::MAX.into(),
        Kind::Uint32 | Kind::Fixed32 => 0..=u32::MAX.into(),
        Kind::Uint64 | Kind::Fixed64 => 0..=u64::MAX.into(),
        Kind::Double | Kind::Float | Kind::Bool | Kind::String | Kind::Bytes => return Ok(()),
    };
    let number = whole_number(value).filter(|it| range.contains(it)).and_then(Number::from_i128);
    *value = number.ok_or_else(|| JsonError::NotAnInteger { field: field.into(), range })?.into();
    Ok(())
}

/// Plain digits are read exactly, and any other notation as a double.
fn whole_number(value: &Value) -> Option<i128> {
    let number = match value {
        Value::Number(number) => number.clone(),
        Value::String(text) => text.parse().ok()?,
        _ => return None,
    };
    let from_double = || number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128);
    number.as_i128().or_else(from_double)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use zoned_proto::v1::PlayRequest;

    use super::*;

    fn rewritten(json: &str) -> String {
        let message = read::<PlayRequest>("PlayRequest", json.as_bytes());
        message.map_or_else(|error| error.to_string(), |it| json!(it).to_string())
    }

    #[test]
    fn an_integer_may_be_written_in_any_notation() {
        for number in ["100", "100.0", "1e2", "1.0E+2", r#""100""#, r#""100.0""#, r#""1e2""#] {
            let ping = format!(r#"{{"ping":{{"number":{number}}}}}"#);
            assert_eq!(rewritten(&ping), r#"{"ping":{"number":100}}"#, "{number}");
        }
        assert_eq!(
            rewritten(r#"{"ping":null,"ack":{"tick":"18446744073709551615"},"game":null}"#),
            r#"{"ack":{"tick":"18446744073709551615"}}"#
        );
    }

    #[test]
    fn what_is_not_an_integer_of_the_fields_size_is_named() {
        for number in ["1.5", r#""1.5""#, "-1.0", "4294967296", "1e30", r#""""#, r#""NaN""#, "true"]
        {
            assert_eq!(
                rewritten(&format!(r#"{{"ping":{{"number":{number}}}}}"#)),
                "`number` must be a whole number from 0 to 4294967295",
                "{number}"
            );
        }
    }

    #[test]
    fn null_leaves_a_field_out_but_is_no_item_of_a_list() {
        let hello = r#"{"hello":{"protocol_version":null,"name":"1.0","token":null,
            "resumeLogin":null,"knownDocuments":null,"later":null},"steer":null}"#;
        assert_eq!(rewritten(hello), r#"{"hello":{"name":"1.0"}}"#);
        assert!(rewritten(r#"{"hello":{"knownDocuments":[null]}}"#).contains("invalid type: null"));
    }

    /// No message of ours has an enum yet, so this borrows one of protobuf's own.
    #[test]
    fn an_enum_may_be_a_name_or_a_number_in_any_notation() {
        let name = "google.protobuf.FieldDescriptorProto";
        let descriptor = DescriptorPool::global().get_message_by_name(name).unwrap();
        for (label, expected) in [
            (json!(3.0), json!(3)),
            (json!("3"), json!(3)),
            (json!("LABEL_REPEATED"), json!("LABEL_REPEATED")),
        ] {
            let mut message = json!({"label": label});
            normalize_message(&mut message, &descriptor).unwrap();
            assert_eq!(message["label"], expected);
        }
    }
}
