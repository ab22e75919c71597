//! Getters for other programs' files, whose unknown keys are none of our business.

use glam::DVec2;

use super::syntax::Data;
use super::{Document, Value, truth};

/// No pixel count comes near this, and products of a few such numbers stay finite.
const MAX_MAGNITUDE: f64 = 1e12;

impl<'a> Value<'a> {
    pub(crate) fn document(&self) -> &'a Document {
        self.document
    }

    /// Bytes from the start of the file.
    pub(crate) fn offset(&self) -> usize {
        self.node.offset
    }

    /// The value under `key`, if this is a table that has one. `null` counts as absent.
    pub(crate) fn get(&self, key: &str) -> Option<Self> {
        self.written(key).filter(|it| !it.is_null())
    }

    /// The value under `key`, even if it is `null`.
    pub(crate) fn written(&self, key: &str) -> Option<Self> {
        let Data::Table(fields) = &self.node.data else { return None };
        let field = fields.iter().find(|field| field.key == key)?;
        Some(Self { node: &field.value, key: &field.key, ..self.clone() })
    }

    /// The value under `key`, which must be there.
    pub(crate) fn need(&self, key: &str) -> Option<Self> {
        match self.written(key) {
            Some(value) if value.is_null() => value.error(format!("{key:?} is null")),
            value => value.or_else(|| self.error(format!("missing {key:?}"))),
        }
    }

    /// The items of the list under `key`, which may be absent.
    pub(crate) fn items(&self, key: &str) -> Vec<Self> {
        self.get(key).and_then(|it| it.list()).unwrap_or_default()
    }

    /// The text under `key` without stray spaces, or none.
    pub(crate) fn label(&self, key: &str) -> &'a str {
        self.get(key).and_then(|it| it.text()).unwrap_or_default().trim()
    }

    /// Whether there is a value under `key` that is true.
    pub(crate) fn flag(&self, key: &str) -> bool {
        self.get(key).is_some_and(|it| it.is_true())
    }

    /// As JSON or XML writes that.
    pub(crate) fn is_true(&self) -> bool {
        match &self.node.data {
            Data::Text(text) => truth(text) == Some(true),
            Data::Number(number) => *number != 0.0,
            _ => self.boolean().unwrap_or(false),
        }
    }

    /// The text here, without complaint if it is something else.
    pub(crate) fn as_text(&self) -> Option<&'a str> {
        if let Data::Text(text) = &self.node.data { Some(text) } else { None }
    }

    pub(crate) fn is_table(&self) -> bool {
        matches!(self.node.data, Data::Table(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.node.data, Data::List(_))
    }

    /// A number, which may be written as text.
    pub(crate) fn decimal(&self) -> Option<f64> {
        let number = match &self.node.data {
            Data::Number(number) => Some(*number),
            Data::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        match number {
            Some(number) if number.abs() <= MAX_MAGNITUDE => Some(number),
            Some(_) => self.expected(format!("a number within ±{MAX_MAGNITUDE:e}")),
            None => self.expected("a number"),
        }
    }

    /// A whole number that is not negative, which may be written as text or as `2.0`.
    pub(crate) fn natural(&self) -> Option<u32> {
        let number = self.decimal()?;
        let is_natural = f64::from(number as u32) == number;
        is_natural.then_some(number as u32).or_else(|| self.expected("a whole number from 0"))
    }

    /// The numbers under two keys, each `default` if it is absent.
    pub(crate) fn pair(&self, keys: [&str; 2], default: f64) -> DVec2 {
        keys.map(|key| self.get(key).and_then(|it| it.decimal()).unwrap_or(default)).into()
    }

    /// A position or a size, which is 0 where it is left out. A script writes `null` where its
    /// arithmetic has failed, so that is an error.
    pub(crate) fn coordinates(&self, keys: [&str; 2]) -> DVec2 {
        keys.map(|key| self.written(key).and_then(|it| it.decimal()).unwrap_or(0.0)).into()
    }

    /// The numbers under two keys, which must be there and above 0.
    pub(crate) fn size(&self, keys: [&str; 2]) -> Option<DVec2> {
        let [x, y] = keys.map(|key| {
            let value = self.need(key)?;
            let number = value.decimal()?;
            (number > 0.0).then_some(number).or_else(|| value.expected("above 0"))
        });
        Some(DVec2::new(x?, y?))
    }
}
