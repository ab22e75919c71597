//! Custom properties, and the types that a `.tiled-project` declares for them.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::Importer;
use crate::import::property::{Properties, Property, overlay, weight};
use crate::reader::Value;

/// How deeply classes within classes still get their members' defaults.
const CLASS_DEPTH: usize = 4;

/// How large a class's defaults may be, with those of the classes within it.
const MAX_CLASS_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Types {
    /// Maps leave out the members that have their class's default.
    classes: BTreeMap<String, Properties>,
    /// By class and member. JSON saves a member's value without its type.
    members: BTreeMap<(String, String), Type>,
    enums: BTreeMap<String, Enum>,
}

/// One of Tiled's own types, and the project's name for it if it is an enum or a class.
struct Type {
    base: String,
    custom: String,
}

struct Enum {
    names: Vec<String>,
    is_flags: bool,
}

impl Importer<'_> {
    pub(in crate::import) fn read_project(&mut self, project: &Value<'_>) {
        if let Some(file) = project.get("objectTypesFile").filter(|it| it.as_text() != Some("")) {
            file.warn(
                "the defaults in an object types file are not read: \
                 save the project with Tiled 1.9 or later",
            );
        }
        let types = project.items("propertyTypes");
        for it in types.iter().filter(|it| it.label("type") == "enum") {
            let names = it.items("values").iter().filter_map(Value::text).map(Into::into).collect();
            let read = Enum { names, is_flags: it.flag("valuesAsFlags") };
            self.types.enums.insert(it.label("name").to_owned(), read);
        }
        // A member's class may be declared later, so each round sees one level further.
        let classes = types.iter().filter(|it| it.label("type") == "class");
        for class in classes.clone() {
            for member in class.items("members") {
                let names = (class.label("name").to_owned(), member.label("name").to_owned());
                self.types.members.insert(names, Type::of(&member));
            }
        }
        for class in std::iter::repeat_n(classes, CLASS_DEPTH).flatten() {
            let members = self.named(&class.items("members"));
            if weight(&members) > MAX_CLASS_BYTES {
                let (name, most) = (class.label("name"), MAX_CLASS_BYTES >> 10);
                class.error::<()>(format!(
                    "the defaults of class {name:?} take more than {most} KiB"
                ));
                return;
            }
            self.types.classes.insert(class.label("name").to_owned(), members);
        }
    }

    pub(super) fn defaults_of(&self, class: &str) -> Properties {
        self.types.classes.get(class).cloned().unwrap_or_default()
    }

    /// The properties that `owner` itself has.
    pub(super) fn properties(&self, owner: &Value<'_>) -> Properties {
        let read = |it| self.properties_in(&it, owner.get("propertytypes"));
        owner.get("properties").map(read).unwrap_or_default()
    }

    /// Before Tiled 1.2, JSON had properties in one table and their `types` in another.
    pub(super) fn properties_in(&self, listed: &Value<'_>, types: Option<Value<'_>>) -> Properties {
        let Some(types) = types.filter(|_| listed.is_table()) else {
            return self.members(listed, "");
        };
        let property = |(name, value): (&str, Value<'_>)| {
            let kind = Type { base: types.label(name).to_owned(), custom: String::new() };
            let property =
                if value.is_null() { Property::UNSET } else { self.typed(&value, &kind)? };
            Some((name.to_owned(), property))
        };
        listed.entries().unwrap_or_default().into_iter().filter_map(property).collect()
    }

    /// A list of typed properties, or the plain table that JSON has for the members of `class`.
    fn members(&self, value: &Value<'_>, class: &str) -> Properties {
        if value.is_list() {
            return self.named(&value.list().unwrap_or_default());
        }
        let member = |(name, value): (&str, Value<'_>)| {
            let property = match self.types.members.get(&(class.to_owned(), name.to_owned())) {
                Some(declared) => self.typed(&value, declared)?,
                None => value.json()?.into(),
            };
            Some((name.to_owned(), property))
        };
        value.entries().unwrap_or_default().into_iter().filter_map(member).collect()
    }

    fn named(&self, listed: &[Value<'_>]) -> Properties {
        listed
            .iter()
            .filter_map(|it| Some((it.label("name").to_owned(), self.property(it)?)))
            .collect()
    }

    fn property(&self, property: &Value<'_>) -> Option<Property> {
        property
            .get("value")
            .map_or(Some(Property::UNSET), |it| self.typed(&it, &Type::of(property)))
    }

    fn typed(&self, value: &Value<'_>, Type { base, custom }: &Type) -> Option<Property> {
        Some(match (&**base, self.types.enums.get(custom)) {
            _ if value.as_text() == Some("") => Property::UNSET,
            ("int", Some(choices)) => Json::from(choices.name(value.natural()?)).into(),
            ("int" | "float", _) => Json::from(value.decimal()?).into(),
            ("bool", _) => Json::from(value.is_true()).into(),
            ("object", _) => match value.natural()? {
                0 => Property::UNSET,
                id => Property::Object { id: id.to_string(), level: None },
            },
            ("class", _) => {
                self.spend(self.types.classes.get(custom).map_or(0, weight), value)?;
                Property::Table(overlay(self.defaults_of(custom), self.members(value, custom)))
            }
            ("list", _) => {
                Property::List(value.list()?.iter().filter_map(|it| self.property(it)).collect())
            }
            _ => value.json()?.into(),
        })
    }
}

impl Type {
    fn of(property: &Value<'_>) -> Self {
        // Maps spell this key one way and projects the other.
        let custom = ["propertytype", "propertyType"].map(|key| property.label(key)).concat();
        Self { base: property.label("type").to_owned(), custom }
    }
}

impl Enum {
    /// What the editor shows for a value that is saved as a number.
    fn name(&self, number: u32) -> String {
        if !self.is_flags {
            return self.names.get(number as usize).cloned().unwrap_or_else(|| number.to_string());
        }
        let set = self.names.iter().zip(0..u32::BITS).filter(|(_, bit)| number >> bit & 1 == 1);
        set.map(|(name, _)| &**name).collect::<Vec<_>>().join(",")
    }
}
