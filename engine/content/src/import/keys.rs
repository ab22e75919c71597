//! Fills a rule's keys from a thing's properties, and follows the references among them.

use std::collections::BTreeMap;
use std::path::Path;

use glam::DVec2;
use serde_json::{Map, Value as Json, json};

use super::MAP_EXTENSIONS;
use super::figure::Figure;
use super::mapping::Mapping;
use super::property::{Properties, Property};
use super::sketch::{Sketch, Thing};
use crate::files::extension;
use crate::unknown;

/// Keys of a zone file.
pub(super) type Keys = Map<String, Json>;

/// Why a thing cannot be imported, in words that follow its name.
pub(super) type Fault = String;

/// Every imported map, for references between them.
pub(super) struct Sketchbook<'a> {
    pub(super) mapping: &'a Mapping<'a>,
    by_zone: BTreeMap<&'a str, &'a Sketch>,
    by_iid: BTreeMap<&'a str, &'a Sketch>,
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
pub(super) fn fill(templates: &Properties, thing: &Thing) -> Result<Properties, Fault> {
    let filled = templates.iter().map(|(key, it)| Ok((key.clone(), fill_one(it, thing)?)));
    filled.filter(|it| !matches!(it, Ok((_, filled)) if !filled.is_set())).collect()
}

fn fill_one(template: &Property, thing: &Thing) -> Result<Property, Fault> {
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
                filled += &value.ok_or_else(|| format!("has no {name:?} to put in {text:?}"))?;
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

impl<'a> Sketchbook<'a> {
    pub(super) fn new(mapping: &'a Mapping<'a>, sketches: &'a [Sketch]) -> Self {
        let by_iid = sketches.iter().filter_map(|it| Some((it.iid.as_deref()?, it))).collect();
        let mut book = Self { mapping, by_zone: BTreeMap::new(), by_iid };
        book.by_zone = sketches.iter().map(|it| (book.zone_id(&it.name), it)).collect();
        book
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
        home: &'a Sketch,
        reference: &Property,
    ) -> Result<(&'a Sketch, &'a Thing), Fault> {
        let sketch = match reference {
            Property::Object { level: Some(iid), .. } if home.iid.as_ref() != Some(iid) => self
                .by_iid
                .get(&**iid)
                .ok_or_else(|| format!("refers to the missing level {iid:?}"))?,
            _ => home,
        };
        let name = reference.text().ok_or("needs an object, or an object's name")?;
        let thing = sketch.find(&name).ok_or_else(|| {
            let names = sketch.things.iter().map(|it| &*it.name).filter(|it| !it.is_empty());
            format!("in {:?}, refers to the {}", sketch.name, unknown("object", &name, names))
        })?;
        thing.is_referred_to.set(true);
        Ok((sketch, thing))
    }

    /// An object of `home` itself.
    pub(super) fn follow_within(
        &self,
        home: &'a Sketch,
        reference: &Property,
    ) -> Result<&'a Thing, Fault> {
        match self.follow(home, reference)? {
            (sketch, thing) if std::ptr::eq(sketch, home) => Ok(thing),
            (sketch, thing) => Err(format!(
                "refers to {thing} in {:?}, but only portals reach another zone",
                sketch.name
            )),
        }
    }

    /// Filled keys as a zone file has them: a reference becomes an id or points, as its key needs.
    pub(super) fn resolve(&self, home: &'a Sketch, keys: &Properties) -> Result<Keys, Fault> {
        let resolve = |key: &str, value: &Property| match (key, value) {
            ("route", _) => self.route(home, value).map(Json::from),
            ("points", _) => self.points(home, value).map(Json::from),
            ("id" | "parent", _) => Ok(Json::from(&*self.follow_within(home, value)?.id)),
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

    /// A portal's keys. `to` may be a zone, a map's file or an object, and `arrive` an object
    /// there.
    pub(super) fn resolve_portal(
        &self,
        home: &'a Sketch,
        mut keys: Properties,
    ) -> Result<Keys, Fault> {
        let (to, arrive) = (keys.remove("to"), keys.remove("arrive"));
        let mut keys = self.resolve(home, &keys)?;
        let (mut zone, arrive) = match to {
            Some(object @ Property::Object { .. }) => (
                Some(self.zone_id(&self.follow(home, &object)?.0.name).to_owned()),
                arrive.or(Some(object)),
            ),
            to => (
                to.and_then(|it| it.text()).map(|it| self.zone_id(&map_name(it)).to_owned()),
                arrive,
            ),
        };
        let destination = zone.as_deref().map_or(Some(home), |it| self.by_zone.get(it).copied());
        let arrive = match (arrive, destination) {
            (Some(point @ (Property::Point(_) | Property::Trail(..) | Property::List(_))), _) => {
                Some(plain(&point))
            }
            (Some(object), Some(destination)) => {
                let (sketch, thing) = self.follow(destination, &object)?;
                zone.get_or_insert_with(|| self.zone_id(&sketch.name).to_owned());
                Some(json!(thing.extent().centre().to_array()))
            }
            (Some(_), None) => {
                let zones = self.by_zone.keys().copied();
                return Err(format!(
                    "arrives at an object of the {}",
                    unknown("imported zone", &zone.unwrap_or_default(), zones)
                ));
            }
            (None, _) => None,
        };
        keys.insert(
            "to".to_owned(),
            zone.ok_or("is a portal that leads nowhere: it has no \"to\"")?.into(),
        );
        keys.extend(arrive.map(|it| ("arrive".to_owned(), it)));
        Ok(keys)
    }

    /// Points as they are, the corners of a polyline or polygon, or the centre of any other object.
    fn points(&self, home: &'a Sketch, value: &Property) -> Result<Vec<Json>, Fault> {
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
            match &thing.figures[..] {
                [Figure::Line(corners) | Figure::Polygon(corners)] => points.extend(pairs(corners)),
                _ => points.push(json!(thing.extent().centre().to_array())),
            }
        }
        Ok(points)
    }

    /// Like [`Self::points`], but a line is walked back as well.
    fn route(&self, home: &'a Sketch, value: &Property) -> Result<Vec<Json>, Fault> {
        let drawn = match value {
            Property::Trail(_, line) => line.round_trip(),
            Property::Point(_) | Property::List(_) => None,
            _ => self.follow_within(home, value)?.figures.first().and_then(Figure::round_trip),
        };
        drawn.map_or_else(|| self.points(home, value), |it| Ok(pairs(&it)))
    }
}

fn pairs(points: &[DVec2]) -> Vec<Json> {
    points.iter().map(|it| json!(it.to_array())).collect()
}

/// A property as JSON, with an object's id for a reference and `[x, z]` for a point.
fn plain(property: &Property) -> Json {
    match property {
        Property::Plain(json) => json.clone(),
        Property::Object { id, .. } => json!(id),
        Property::Point(point) => json!(point.to_array()),
        Property::Trail(points, _) => plain(points),
        Property::List(items) => items.iter().map(plain).collect(),
        Property::Table(table) => table.iter().map(|(key, it)| (key, plain(it))).collect(),
    }
}

/// The name of the map that a path is to. Any other text is a name already.
fn map_name(text: String) -> String {
    let path = text.replace('\\', "/");
    let path = Path::new(&path);
    let stem = path.file_stem().filter(|_| MAP_EXTENSIONS.contains(&&*extension(path)));
    stem.map_or(text, |it| it.to_string_lossy().into_owned())
}
