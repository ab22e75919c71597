//! Fills a rule's keys from a thing's properties, and follows the references among them.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use serde_json::{Map, Value as Json, json};

use super::editor_map::{EditorMap, Thing};
use super::error::ImportError;
use super::mapping::Mapping;
use super::names::{Directory, map_name};
use super::property::{Properties, Property};
use super::shape::DrawnShape;
use crate::LookupError;
use crate::diagnostics::HintBudget;

/// Keys of a zone file.
pub(super) type Keys = Map<String, Json>;

/// Follows references within and between the imported maps.
pub(super) struct Resolver<'a> {
    pub(super) mapping: &'a Mapping<'a>,
    by_zone: BTreeMap<&'a str, &'a EditorMap>,
    by_iid: BTreeMap<&'a str, &'a EditorMap>,
    directory: Directory<'a>,
    /// Every name that a portal may lead to as it is spelt.
    names: BTreeSet<&'a str>,
    hints: HintBudget,
}

/// The properties that `template` names in braces.
pub(super) fn placeholders(template: &Property) -> Vec<String> {
    match template {
        Property::Plain(Json::String(text)) => {
            let names = text.split('{').skip(1).filter_map(|it| Some(it.split_once('}')?.0));
            names.filter(|it| !["@class", "@name"].contains(it)).map(Into::into).collect()
        }
        Property::List(items) => items.iter().flat_map(placeholders).collect(),
        Property::Table(table) => table.values().flat_map(placeholders).collect(),
        _ => Vec::new(),
    }
}

/// `templates` with the properties of `thing` in place of their names. A key that is just one
/// placeholder takes the property as it is, and is left out if that is not set.
pub(super) fn fill(templates: &Properties, thing: &Thing) -> Result<Properties, ImportError> {
    let filled = templates.iter().map(|(key, it)| Ok((key.clone(), fill_one(it, thing)?)));
    filled.filter(|it| !matches!(it, Ok((_, filled)) if !filled.is_set())).collect()
}

fn fill_one(template: &Property, thing: &Thing) -> Result<Property, ImportError> {
    let property = |name: &str| match name {
        "@class" => Json::from(&*thing.class).into(),
        "@name" => Json::from(&*thing.name).into(),
        _ => thing.property(name).cloned().unwrap_or(Property::UNSET),
    };
    match template {
        Property::Plain(Json::String(text)) => {
            let (mut filled, mut rest) = (String::new(), &**text);
            while let Some((before, inside)) = rest.split_once('{')
                && let Some((name, after)) = inside.split_once('}')
            {
                if name.len() + 2 == text.len() {
                    return Ok(property(name));
                }
                let value = property(name).text().filter(|it| !it.is_empty());
                filled += before;
                filled += &value.ok_or_else(|| ImportError::MissingProperty {
                    property: name.into(),
                    template: text.clone(),
                })?;
                rest = after;
            }
            Ok(Json::from(filled + rest).into())
        }
        Property::List(items) => {
            let items: Vec<_> =
                items.iter().map(|it| fill_one(it, thing)).collect::<Result<_, _>>()?;
            Ok(Property::List(items.into_iter().filter(Property::is_set).collect()))
        }
        Property::Table(table) => fill(table, thing).map(Property::Table),
        other => Ok(other.clone()),
    }
}

impl<'a> Resolver<'a> {
    /// `other_zones` are the ids in the world's zone files.
    pub(super) fn new(
        mapping: &'a Mapping<'a>,
        editor_maps: &'a [EditorMap],
        other_zones: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut resolver = Self {
            mapping,
            by_zone: BTreeMap::new(),
            by_iid: editor_maps.iter().filter_map(|it| Some((it.iid.as_deref()?, it))).collect(),
            directory: Directory::new(editor_maps),
            names: other_zones.chain(mapping.instance_prefixes.iter().copied()).collect(),
            hints: HintBudget::default(),
        };
        resolver.by_zone = editor_maps.iter().map(|it| (resolver.zone_id(&it.name), it)).collect();
        resolver.names.extend(editor_maps.iter().map(|it| &*it.name));
        resolver.names.extend(resolver.by_zone.keys());
        resolver
    }

    pub(super) fn imported(&self, zone: &str) -> Option<&'a EditorMap> {
        self.by_zone.get(zone).copied()
    }

    pub(super) fn level(&self, iid: &str) -> Option<&'a EditorMap> {
        self.by_iid.get(iid).copied()
    }

    /// The imported zones, for a hint at the one that was meant.
    pub(super) fn hints(&self) -> impl Iterator<Item = &'a str> {
        self.hints.spend(self.by_zone.keys().copied())
    }

    /// The zone that a portal of `home` means by `written`, a zone's id or a map's name or file.
    pub(super) fn zone_named(
        &self,
        home: &EditorMap,
        written: &str,
    ) -> Result<String, ImportError> {
        let name = map_name(written);
        let is_exact = self.names.contains(&*name) && !self.directory.is_shared(&name);
        let found = if is_exact { None } else { self.directory.find(home, written)? };
        Ok(self.zone_id(found.map_or(&name, |it| &it.name)).to_owned())
    }

    /// The zone that the map called `name` becomes.
    pub(super) fn zone_id<'n>(&self, name: &'n str) -> &'n str
    where
        'a: 'n,
    {
        self.mapping.keys_of(name).and_then(|it| it.get("id")?.as_text()).unwrap_or(name)
    }

    /// The object that `reference` is to, or has the id or name of, as seen from `home`.
    pub(super) fn follow(
        &self,
        home: &'a EditorMap,
        reference: &Property,
    ) -> Result<(&'a EditorMap, &'a Thing), ImportError> {
        let editor_map = match reference {
            Property::Object { level: Some(iid), .. } if home.iid.as_ref() != Some(iid) => self
                .by_iid
                .get(&**iid)
                .ok_or_else(|| ImportError::MissingLevel { iid: iid.to_string() })?,
            _ => home,
        };
        let name = reference.text().ok_or(ImportError::NotAReference)?;
        let thing = editor_map.find(&name).ok_or_else(|| {
            let names = editor_map.things.iter().map(|it| &*it.name).filter(|it| !it.is_empty());
            let error = LookupError::unknown("object", &name, names);
            ImportError::UnknownObject { map: editor_map.name.clone(), error }
        })?;
        thing.is_referred_to.set(true);
        Ok((editor_map, thing))
    }

    /// An object of `home` itself.
    pub(super) fn follow_within(
        &self,
        home: &'a EditorMap,
        reference: &Property,
    ) -> Result<&'a Thing, ImportError> {
        match self.follow(home, reference)? {
            (editor_map, thing) if std::ptr::eq(editor_map, home) => Ok(thing),
            (editor_map, thing) => Err(ImportError::ObjectInAnotherZone {
                object: thing.to_string(),
                map: editor_map.name.clone(),
            }),
        }
    }

    /// Filled keys as a zone file has them: a reference becomes an id or points, as its key needs.
    pub(super) fn resolve(
        &self,
        home: &'a EditorMap,
        keys: &Properties,
    ) -> Result<Keys, ImportError> {
        let resolve = |key: &str, value: &Property| match (key, value) {
            ("route", _) => self.route(home, value).map(Json::from),
            ("points", _) => self.points(home, value).map(Json::from),
            ("id" | "parent", _) => Ok(Json::from(&*self.follow_within(home, value)?.id)),
            ("kind" | "definition", Property::Plain(Json::Number(_))) => Ok(value.text().into()),
            ("properties", _) => Ok(plain(value)),
            (_, Property::Table(table)) => self.resolve(home, table).map(Json::Object),
            (_, Property::List(items)) => {
                let item = |item: &Property| match item {
                    Property::Table(table) => self.resolve(home, table).map(Json::Object),
                    other => Ok(plain(other)),
                };
                items.iter().map(item).collect()
            }
            _ => Ok(plain(value)),
        };
        keys.iter().map(|(key, value)| Ok((key.clone(), resolve(key, value)?))).collect()
    }

    /// Points as they are, the corners of a polyline or polygon, or the centre of any other object.
    fn points(&self, home: &'a EditorMap, value: &Property) -> Result<Vec<Json>, ImportError> {
        if let Property::Trail(points, _) = value {
            return Ok(points.items().iter().map(plain).collect());
        }
        let mut points = Vec::new();
        for item in value.items() {
            if matches!(item, Property::Point(_) | Property::List(_)) {
                points.push(plain(item));
                continue;
            }
            let thing = self.follow_within(home, item)?;
            if let Some(node) = &thing.node {
                points.extend(node.points().iter().map(|it| json!(it.to_array())));
                continue;
            }
            match &thing.shapes[..] {
                [DrawnShape::Line(corners) | DrawnShape::Polygon(corners)] => {
                    points.extend(pairs(corners))
                }
                _ => points.push(json!(thing.extent().centre().to_array())),
            }
        }
        Ok(points)
    }

    /// Like [`Self::points`], but a line is walked back as well.
    fn route(&self, home: &'a EditorMap, value: &Property) -> Result<Vec<Json>, ImportError> {
        let drawn = match value {
            Property::Trail(_, line) => line.round_trip(),
            Property::Point(_) | Property::List(_) => None,
            _ => self.follow_within(home, value)?.shapes.first().and_then(DrawnShape::round_trip),
        };
        drawn.map_or_else(|| self.points(home, value), |it| Ok(pairs(&it)))
    }
}

fn pairs(points: &[DVec2]) -> Vec<Json> {
    points.iter().map(|it| json!(it.to_array())).collect()
}

/// A property as JSON, with an object's id for a reference and `[x, z]` for a point.
pub(super) fn plain(property: &Property) -> Json {
    match property {
        Property::Plain(json) => json.clone(),
        Property::Object { id, .. } => json!(id),
        Property::Point(point) => json!(point.to_array()),
        Property::Trail(points, _) => plain(points),
        Property::List(items) => items.iter().map(plain).collect(),
        Property::Table(table) => table.iter().map(|(key, it)| (key, plain(it))).collect(),
    }
}
