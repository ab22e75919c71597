use std::fmt::Display;
use std::ops::RangeInclusive;
use std::rc::Rc;

use zoned_ids::{Name, check_name};

use super::syntax::{Data, Node};
use super::{Document, Table};
use crate::{Severity, Vocabulary, unknown};

/// A place in a document.
#[derive(Clone)]
pub(crate) struct Value<'a> {
    pub(super) document: &'a Document,
    pub(super) node: &'a Node,
    /// The key that the value, or the list that holds it, stands under.
    pub(super) key: &'a str,
    pub(super) subject: Rc<Subject>,
}

/// What a problem is about.
#[derive(Default)]
pub(super) struct Subject {
    /// Such as `definition "door", state "shut"`.
    pub(super) description: String,
    /// The first id in the description.
    pub(super) id: Option<Name>,
}

impl<'a> Value<'a> {
    pub(super) fn root(document: &'a Document, node: &'a Node) -> Self {
        Self { document, node, key: "", subject: Rc::default() }
    }

    /// Reports an error here, and is the `None` that stands for it.
    pub(crate) fn error<T>(&self, message: impl Display) -> Option<T> {
        self.report(Severity::Error, self.node.offset, message);
        None
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.report(Severity::Warning, self.node.offset, message);
    }

    /// Reports a problem whose severity the caller does not decide.
    pub(crate) fn note(&self, (severity, message): (Severity, String)) {
        self.report(severity, self.node.offset, message);
    }

    pub(super) fn report(&self, severity: Severity, offset: usize, message: impl Display) {
        let Subject { description, id } = &*self.subject;
        let separator = if description.is_empty() { "" } else { ": " };
        let message = format!("{description}{separator}{message}");
        self.document.report(severity, offset, id.clone(), message);
    }

    /// Reports that this is not `wanted`, and says what it is.
    pub(crate) fn expected<T>(&self, wanted: impl Display) -> Option<T> {
        let found = match &self.node.data {
            Data::Null => "null".to_owned(),
            Data::Boolean(boolean) => boolean.to_string(),
            Data::Number(number) if number.abs() < 1e21 => number.to_string(),
            Data::Number(number) => format!("{number:e}"),
            Data::Text(text) => format!("the text {text:?}"),
            Data::List(items) => format!("a list of {}", items.len()),
            Data::Table(_) => "a table".to_owned(),
        };
        match self.key {
            "" => self.error(format!("the file must hold {wanted}, not {found}")),
            key => self.error(format!("{key:?} must be {wanted}, not {found}")),
        }
    }

    pub(crate) fn vocabulary(&self) -> Option<&'a Vocabulary> {
        self.document.vocabulary.get().map(|it| &**it)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.node.data, Data::Text(_))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.node.data, Data::Null)
    }

    pub(crate) fn boolean(&self) -> Option<bool> {
        let boolean = match &self.node.data {
            Data::Boolean(boolean) => Some(*boolean),
            Data::Text(text) if self.document.is_restated() => truth(text),
            Data::Number(number) if self.document.is_restated() => truth(&number.to_string()),
            _ => None,
        };
        boolean.or_else(|| self.expected("true or false"))
    }

    /// An editor's properties are text unless they are given a type, so there text may be a number.
    fn as_number(&self) -> Option<f64> {
        match &self.node.data {
            Data::Number(number) => Some(*number),
            Data::Text(text) if self.document.is_restated() => text.trim().parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&'a str> {
        match &self.node.data {
            Data::Text(text) => Some(text),
            _ => self.expected("text"),
        }
    }

    pub(crate) fn name(&self) -> Option<Name> {
        let text = self.text()?;
        match check_name(text) {
            Ok(()) => Some(text.into()),
            Err(fault) => self.error(format!("{} {text:?} {fault}", self.key)),
        }
    }

    pub(crate) fn number(&self, range: RangeInclusive<f32>) -> Option<f32> {
        match self.as_number() {
            Some(number) if range.contains(&(number as f32)) => Some(number as f32),
            _ => self.expected(format!("a number from {} to {}", range.start(), range.end())),
        }
    }

    /// A whole number, which may be written as `2.0`.
    pub(crate) fn integer<T>(&self, range: RangeInclusive<T>) -> Option<T>
    where
        T: TryFrom<i64> + PartialOrd + Display,
    {
        let whole = match self.as_number() {
            Some(number) if number.fract() == 0.0 => T::try_from(number as i64).ok(),
            _ => None,
        };
        whole.filter(|whole| range.contains(whole)).or_else(|| {
            self.expected(format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// What `choices` holds under this name.
    pub(crate) fn one_of<'n, T>(
        &self,
        kind: &str,
        choices: impl IntoIterator<Item = (&'n str, T)> + Clone,
    ) -> Option<T> {
        let text = self.text()?;
        let found = choices.clone().into_iter().find(|(name, _)| *name == text);
        let names = choices.into_iter().map(|(name, _)| name);
        found.map(|(_, choice)| choice).or_else(|| self.error(unknown(kind, text, names)))
    }

    pub(crate) fn list(&self) -> Option<Vec<Self>> {
        match &self.node.data {
            Data::List(items) => {
                Some(items.iter().map(|node| Self { node, ..self.clone() }).collect())
            }
            _ => self.expected("a list"),
        }
    }

    /// The keys and values of a table whose keys are the author's own.
    pub(crate) fn entries(&self) -> Option<Vec<(&'a str, Self)>> {
        let Data::Table(fields) = &self.node.data else {
            return self.expected("a table of keys and values");
        };
        Some(
            fields
                .iter()
                .map(|it| (&*it.key, Self { node: &it.value, key: &it.key, ..self.clone() }))
                .collect(),
        )
    }

    /// Whatever is here, for game code to make sense of.
    pub(crate) fn json(&self) -> Option<serde_json::Value> {
        Some(match self.node.data {
            Data::Null => serde_json::Value::Null,
            Data::Boolean(boolean) => boolean.into(),
            Data::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                (number as i64).into()
            }
            Data::Number(number) => number.into(),
            Data::Text(ref text) => text.as_str().into(),
            Data::List(_) => self.list()?.iter().filter_map(Self::json).collect(),
            Data::Table(_) => {
                self.entries()?.iter().filter_map(|(key, it)| Some((*key, it.json()?))).collect()
            }
        })
    }

    /// The same place, for things whose own id is enough to find them by.
    pub(crate) fn apart(&self) -> Self {
        Self { subject: Rc::default(), ..self.clone() }
    }

    pub(crate) fn table(&self) -> Option<Table<'a>> {
        match &self.node.data {
            Data::Table(fields) => Some(Table::new(self.clone(), fields)),
            _ => self.expected("a table of keys and values"),
        }
    }
}

/// What text says, if it is one of the ways in which people type a switch.
pub(crate) fn truth(text: &str) -> Option<bool> {
    match &*text.trim().to_lowercase() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}
