//! Turns a game's names, which may be any text, into identifiers.

use std::collections::BTreeMap;

use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use super::archetypes::AccessorError;

#[derive(Clone, Copy)]
pub(super) enum Case {
    Pascal,
    Camel,
    Snake,
    Constant,
}

/// The identifiers of one file, type or enum.
pub(super) struct Scope {
    about: String,
    case: Case,
    /// Words of the language or of the written code, with spaces between.
    reserved: String,
    /// For each identifier, the name that it stands for.
    taken: BTreeMap<String, String>,
}

impl Scope {
    /// `about` names the scope in an error.
    pub(super) fn new(about: &str, case: Case, reserved: &str) -> Self {
        Self { about: about.into(), case, reserved: reserved.into(), taken: BTreeMap::new() }
    }

    /// An identifier that cannot start as `name` does, or is reserved, gains the word "value".
    pub(super) fn add(&mut self, name: &str) -> Result<String, AccessorError> {
        let mut identifier = self.cased(name);
        if !identifier.starts_with(char::is_alphabetic) {
            identifier = self.cased(&format!("value {name}"));
        }
        if self.reserved.split_whitespace().any(|it| it == identifier) {
            identifier = self.cased(&format!("{name} value"));
        }
        match self.taken.insert(identifier.clone(), name.into()) {
            None => Ok(identifier),
            Some(first) => Err(AccessorError::SameIdentifier {
                first,
                second: name.into(),
                identifier,
                scope: self.about.clone(),
            }),
        }
    }

    fn cased(&self, name: &str) -> String {
        match self.case {
            Case::Pascal => name.to_upper_camel_case(),
            Case::Camel => name.to_lower_camel_case(),
            Case::Snake => name.to_snake_case(),
            Case::Constant => name.to_shouty_snake_case(),
        }
    }
}

/// A string literal. All three languages read JSON's.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier_and_two_that_meet_are_refused() {
        let mut scope = Scope::new("wolf", Case::Snake, "class if");
        let names = ["maxHp", "class", "2nd wind", "größe", "?"].map(|it| scope.add(it).unwrap());
        assert_eq!(names, ["max_hp", "class_value", "value_2nd_wind", "größe", "value"]);
        assert_eq!(
            scope.add("max-hp").unwrap_err().to_string(),
            r#""maxHp" and "max-hp" would both be called max_hp in wolf; rename one"#
        );
    }
}
