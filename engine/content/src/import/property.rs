use std::collections::BTreeMap;

use glam::DVec2;
use serde_json::Value as Json;

use super::shape::DrawnShape;

pub(super) type Properties = BTreeMap<String, Property>;

/// A Tiled property or an LDtk field.
#[derive(Clone, Debug)]
pub(super) enum Property {
    /// Null, a boolean, a number or text.
    Plain(Json),
    /// Another object, which lies in the same map unless an LDtk level is named.
    Object {
        id: String,
        level: Option<String>,
    },
    Point(DVec2),
    /// One or more points, with the line or loop that LDtk draws from their entity through them.
    Trail(Box<Self>, DrawnShape),
    List(Vec<Self>),
    Table(Properties),
}

impl Property {
    pub(super) const UNSET: Self = Self::Plain(Json::Null);

    /// Editors write a field that nobody filled in as null or as empty.
    pub(super) fn is_set(&self) -> bool {
        match self {
            Self::Plain(json) => !json.is_null() && json != "",
            Self::List(items) => !items.is_empty(),
            _ => true,
        }
    }

    /// How it reads within a name, if it is one thing.
    pub(super) fn text(&self) -> Option<String> {
        match self {
            Self::Plain(Json::String(text)) | Self::Object { id: text, .. } => {
                Some(text.trim().to_owned())
            }
            Self::Plain(Json::Number(number)) => Some(number.as_f64()?.to_string()),
            Self::Plain(Json::Bool(boolean)) => Some(boolean.to_string()),
            _ => None,
        }
    }

    /// The items of a list, or else the one thing that it is.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The ids of the objects that it refers to.
    pub(super) fn references(&self) -> Vec<&str> {
        match self {
            Self::Object { id, .. } => vec![id],
            Self::List(items) => items.iter().flat_map(Self::references).collect(),
            Self::Table(table) => table.values().flat_map(Self::references).collect(),
            _ => Vec::new(),
        }
    }

    /// About how many bytes it takes.
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Plain(json) => json.as_str().map_or(0, str::len),
                Self::List(items) => items.iter().map(Self::weight).sum(),
                Self::Table(table) => weight(table),
                Self::Object { id, .. } => id.len(),
                Self::Trail(points, _) => points.weight(),
                Self::Point(_) => 0,
            }
    }
}

impl From<Json> for Property {
    fn from(json: Json) -> Self {
        match json {
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(fields) => {
                Self::Table(fields.into_iter().map(|(key, it)| (key, it.into())).collect())
            }
            plain => Self::Plain(plain),
        }
    }
}

/// The property `name`, or the member of one that a name such as `lock.key` picks.
pub(super) fn find<'a>(properties: &'a Properties, name: &str) -> Option<&'a Property> {
    properties.get(name).or_else(|| {
        let (outer, member) = name.split_once('.')?;
        let Property::Table(members) = properties.get(outer)? else { return None };
        find(members, member)
    })
}

/// `own` laid over `inherited`, member by member.
pub(super) fn overlay(mut inherited: Properties, own: Properties) -> Properties {
    for (name, property) in own {
        let merged = match (inherited.remove(&name), property) {
            (Some(Property::Table(below)), Property::Table(above)) => {
                Property::Table(overlay(below, above))
            }
            (_, property) => property,
        };
        inherited.insert(name, merged);
    }
    inherited
}

pub(super) fn weight(properties: &Properties) -> usize {
    properties.iter().map(|(name, property)| name.len() + property.weight()).sum()
}
