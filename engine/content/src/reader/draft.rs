use serde_json::Value as Json;

use super::syntax::{Data, Field, Node};

/// A table that is put together from another file's parts. Each part keeps its offset in that file,
/// so that a problem with it is reported where its author can see it.
pub(crate) struct Draft {
    offset: usize,
    fields: Vec<Field>,
}

impl Draft {
    pub(crate) fn new(offset: usize) -> Self {
        Self { offset, fields: Vec::new() }
    }

    pub(crate) fn set(&mut self, key: &str, value: Json, offset: usize) {
        self.fields.retain(|field| field.key != key);
        self.fields.push(field(key.to_owned(), value, offset));
    }

    /// Adds to the list under `key`.
    pub(crate) fn push(&mut self, key: &str, item: Json, offset: usize) {
        match self.fields.iter_mut().find(|it| it.key == key).map(|it| &mut it.value.data) {
            Some(Data::List(items)) => items.push(node(item, offset)),
            _ => self.set(key, Json::Array(vec![item]), offset),
        }
    }

    pub(super) fn into_node(self) -> Node {
        Node { offset: self.offset, data: Data::Table(self.fields) }
    }
}

fn field(key: String, value: Json, offset: usize) -> Field {
    Field { key, key_offset: offset, value: node(value, offset) }
}

fn node(value: Json, offset: usize) -> Node {
    let data = match value {
        Json::Null => Data::Null,
        Json::Bool(boolean) => Data::Boolean(boolean),
        Json::Number(number) => Data::Number(number.as_f64().unwrap_or(f64::NAN)),
        Json::String(text) => Data::Text(text),
        Json::Array(items) => Data::List(items.into_iter().map(|it| node(it, offset)).collect()),
        Json::Object(fields) => {
            Data::Table(fields.into_iter().map(|(key, it)| field(key, it, offset)).collect())
        }
    };
    Node { offset, data }
}
