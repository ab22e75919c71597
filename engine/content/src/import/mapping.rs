//! `[import]` in `world.toml`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::keys::placeholders;
use super::property::{Properties, Property};
use super::sketch::{Sketch, Thing, same};
use crate::reader::{Table, Value};
use crate::unknown;

/// What a studio's own names mean. The default has no rules.
#[derive(Default)]
pub(crate) struct Mapping<'a> {
    /// Further files and folders to find maps in.
    pub(crate) paths: Vec<Value<'a>>,
    pub(super) keeps_neighbours_apart: bool,
    pub(super) rules: Vec<Rule<'a>>,
    /// Keys of a zone file, by the name of the map that they are added to.
    pub(super) zones: Vec<(&'a str, Value<'a>)>,
}

/// What a thing becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Object,
    Wall,
    Portal,
    Spawn,
    Spawner,
    Ignore,
}

pub(super) struct Rule<'a> {
    pub(super) role: Role,
    /// Keys of a zone file, with placeholders.
    pub(super) keys: Properties,
    pub(super) links: Vec<Properties>,
    /// The classes of tile colliders that are walls. With none, all are.
    pub(super) colliders: Vec<&'a str>,
    classes: Vec<&'a str>,
    layers: Vec<&'a str>,
    names: Vec<&'a str>,
    tags: Vec<&'a str>,
    referrers: Vec<&'a str>,
    required: Vec<&'a str>,
    values: Properties,
    place: Value<'a>,
    has_matched: Cell<bool>,
    /// The placeholders that nothing matched so far has a property for.
    unmet: RefCell<BTreeSet<String>>,
}

impl<'a> Mapping<'a> {
    pub(crate) fn read(file: Option<&Table<'a>>) -> Self {
        let Some(table) = file.and_then(|file| file.read("import", Value::table)) else {
            return Self::default();
        };
        Self {
            paths: table.read("paths", Value::list).unwrap_or_default(),
            keeps_neighbours_apart: table.read("neighbours", Value::boolean) == Some(false),
            rules: table.each("rules", Rule::read),
            zones: table.read("zones", Value::entries).unwrap_or_default(),
        }
    }

    /// The first rule that fits `thing`.
    pub(super) fn rule_for(&self, thing: &Thing) -> Option<&Rule<'a>> {
        let rule = self.rules.iter().find(|rule| rule.fits(thing))?;
        rule.has_matched.set(true);
        rule.unmet.borrow_mut().retain(|name| thing.property(name).is_none());
        Some(rule)
    }

    pub(super) fn keys_of(&self, map: &str) -> Option<&Value<'a>> {
        self.zones.iter().find(|(name, _)| *name == map).map(|(_, keys)| keys)
    }

    /// Reports the names here that no map has, which are most likely misspelt.
    pub(super) fn report_unused(&self, sketches: &[Sketch]) {
        let maps = sketches.iter().map(|it| &*it.name);
        for (name, keys) in self.zones.iter().filter(|(name, _)| maps.clone().all(|it| it != *name))
        {
            keys.error::<()>(unknown("imported map", name, maps.clone()));
        }
        let things = sketches.iter().flat_map(|it| &it.things);
        let classes: BTreeSet<_> = things.clone().map(|it| &*it.class).collect();
        let layers: BTreeSet<_> =
            things.flat_map(|it| it.layer.outward()).map(|it| &*it.name).collect();
        for rule in &self.rules {
            if rule.has_matched.get() {
                for name in rule.unmet.take() {
                    rule.place
                        .warn(format!("nothing that the rule matches has a property {name:?}"));
                }
                continue;
            }
            let hint = |kind, wanted: &[&str], known: &BTreeSet<&str>| {
                let absent = wanted.iter().find(|it| !known.iter().any(|known| same(it, known)))?;
                let known = known.iter().copied().filter(|it| !it.is_empty());
                Some(format!(": {}", unknown(kind, absent, known)))
            };
            let hint = hint("class", &rule.classes, &classes)
                .or_else(|| hint("class", &rule.referrers, &classes))
                .or_else(|| hint("layer", &rule.layers, &layers));
            rule.place.warn(format!("the rule applies to nothing{}", hint.unwrap_or_default()));
        }
    }
}

impl Role {
    const NAMED: [(&str, Self); 6] = [
        ("object", Self::Object),
        ("wall", Self::Wall),
        ("portal", Self::Portal),
        ("spawn", Self::Spawn),
        ("spawner", Self::Spawner),
        ("ignore", Self::Ignore),
    ];
}

impl<'a> Rule<'a> {
    fn read(value: &Value<'a>) -> Option<Self> {
        let table = value.table()?;
        let texts = |key| {
            let items =
                table.read(key, |it| if it.is_list() { it.list() } else { Some(vec![it.clone()]) });
            items.iter().flatten().filter_map(|it| Some(it.text()?.trim())).collect::<Vec<_>>()
        };
        let [classes, layers, names, tags, referrers, required, colliders] =
            ["class", "layer", "name", "tag", "target_of", "has", "colliders"].map(texts);
        let [values, keys] =
            ["where", "set"].map(|key| table.read(key, properties).unwrap_or_default());
        let links = table.each("links", properties);
        let role =
            table.optional("as").map_or(Some(Role::Object), |it| it.one_of("role", Role::NAMED))?;

        let takes_keys = !matches!(role, Role::Spawn | Role::Ignore);
        for (key, is_amiss, fault) in [
            ("set", !takes_keys, "means nothing for a spawn or for what is ignored"),
            ("set", keys.contains_key("id"), "cannot change an \"id\", which is the editor's"),
            ("links", role != Role::Object, "are for objects alone"),
            ("colliders", role != Role::Wall, "are for walls alone"),
        ] {
            table.read::<()>(key, |it| {
                if is_amiss { it.error(format!("{key:?} {fault}")) } else { None }
            });
        }
        let templates = links.iter().chain([&keys]).flat_map(|it| it.values());
        let unmet = RefCell::new(templates.flat_map(placeholders).collect());
        let (place, has_matched) = (value.clone(), Cell::new(false));
        Some(Self {
            role,
            keys,
            links,
            colliders,
            classes,
            layers,
            names,
            tags,
            referrers,
            required,
            values,
            place,
            has_matched,
            unmet,
        })
    }

    fn fits(&self, thing: &Thing) -> bool {
        let any = |wanted: &[&str], fits: &dyn Fn(&str) -> bool| {
            wanted.is_empty() || wanted.iter().any(|it| fits(it))
        };
        let has_value = |(name, wanted): (&String, &Property)| {
            let found = thing.property(name).map_or(&[][..], Property::items);
            let mut wanted = wanted.items().iter().filter_map(Property::text);
            wanted
                .any(|wanted| found.iter().filter_map(Property::text).any(|it| same(&it, &wanted)))
        };
        any(&self.classes, &|it| same(it, &thing.class))
            && any(&self.layers, &|it| thing.layer.is_called(it))
            && any(&self.names, &|it| same(it, &thing.name) || !thing.is_tile() && it == thing.id)
            && any(&self.tags, &|it| thing.tags.iter().any(|tag| same(it, tag)))
            && any(&self.referrers, &|it| thing.referrers.iter().any(|class| same(it, class)))
            && self.required.iter().all(|it| thing.property(it).is_some_and(Property::is_set))
            && self.values.iter().all(has_value)
    }
}

fn properties(value: &Value<'_>) -> Option<Properties> {
    value.entries()?.iter().map(|(key, it)| Some(((*key).to_owned(), it.json()?.into()))).collect()
}
