//! One of `[[import.rules]]`.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::editor_map::{Thing, same};
use super::keys::placeholders;
use super::portal::ARRIVAL_KEYS;
use super::property::{Properties, Property};
use super::script;
use crate::reader::Value;
use crate::unknown;

/// What a thing becomes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// The maps that it is confined to. With none, it applies in all.
    pub(super) maps: Vec<&'a str>,
    classes: Vec<&'a str>,
    layers: Vec<&'a str>,
    names: Vec<&'a str>,
    tags: Vec<&'a str>,
    referrers: Vec<&'a str>,
    required: Vec<&'a str>,
    /// Patterns for a line of script.
    scripts: Vec<&'a str>,
    values: Properties,
    place: Value<'a>,
    has_matched: Cell<bool>,
    /// The placeholders that nothing matched so far has a property for.
    unmet: RefCell<BTreeSet<String>>,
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
    /// The first of `rules` that fits `thing`.
    pub(super) fn first_for<'r>(rules: &[&'r Self], thing: &Thing) -> Option<&'r Self> {
        let rule = *rules.iter().find(|rule| rule.fits(thing))?;
        rule.has_matched.set(true);
        let thing = rule.with_arguments(thing);
        rule.unmet.borrow_mut().retain(|name| thing.property(name).is_none());
        Some(rule)
    }

    pub(super) fn read(value: &Value<'a>) -> Option<Self> {
        let table = value.table()?;
        let texts = |key| {
            let items =
                table.read(key, |it| if it.is_list() { it.list() } else { Some(vec![it.clone()]) });
            items.iter().flatten().filter_map(|it| Some(it.text()?.trim())).collect::<Vec<_>>()
        };
        let [maps, classes, layers, names, tags, referrers, required, colliders] =
            ["map", "class", "layer", "name", "tag", "target_of", "has", "colliders"].map(texts);
        let scripts = texts("script");
        let [values, keys] =
            ["where", "set"].map(|key| table.read(key, properties).unwrap_or_default());
        let links = table.each("links", properties);
        let role =
            table.optional("as").map_or(Some(Role::Object), |it| it.one_of("role", Role::NAMED))?;

        let arrivals = ARRIVAL_KEYS.iter().filter(|it| keys.contains_key(**it)).count();
        let takes_keys = !matches!(role, Role::Spawn | Role::Ignore);
        for (key, is_amiss, fault) in [
            ("set", !takes_keys, "means nothing for a spawn or for what is ignored"),
            ("set", keys.contains_key("id"), "cannot change an \"id\", which is the editor's"),
            ("set", arrivals > 1, "may have only one of arrive, arrive_tile and arrive_pixel"),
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
            maps,
            classes,
            layers,
            names,
            tags,
            referrers,
            required,
            scripts,
            values,
            place,
            has_matched,
            unmet,
        })
    }

    /// `thing`, with the arguments of its line of script among its properties.
    pub(super) fn with_arguments<'t>(&self, thing: &'t Thing) -> Cow<'t, Thing> {
        let mut thing = Cow::Borrowed(thing);
        if let Some(arguments) = self.scripts.iter().find_map(|it| script::arguments(it, &thing)) {
            thing.to_mut().properties.extend(arguments);
        }
        thing
    }

    /// Whether the numbers in its `arrive` come from a thing's properties.
    pub(super) fn fills_in_arrival(&self) -> bool {
        self.keys.get("arrive").is_some_and(|it| !placeholders(it).is_empty())
    }

    pub(super) fn tested_properties(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str).chain(self.required.iter().copied())
    }

    /// Warns if it fitted nothing, with a hint from the names that the world has, or if one of its
    /// placeholders was never filled.
    pub(super) fn report_unused(
        &self,
        maps: &BTreeSet<&str>,
        classes: &BTreeSet<&str>,
        layers: &BTreeSet<&str>,
    ) {
        if self.has_matched.get() {
            for name in self.unmet.take() {
                self.place.warn(format!("nothing that the rule matches has a property {name:?}"));
            }
            return;
        }
        let hint = |kind, wanted: &[&str], known: &BTreeSet<&str>| {
            let absent = wanted.iter().find(|it| !known.iter().any(|known| same(it, known)))?;
            let known = known.iter().copied().filter(|it| !it.is_empty());
            Some(format!(": {}", unknown(kind, absent, known)))
        };
        let hint = hint("map", &self.maps, maps)
            .or_else(|| hint("class", &self.classes, classes))
            .or_else(|| hint("class", &self.referrers, classes))
            .or_else(|| hint("layer", &self.layers, layers));
        self.place.warn(format!("the rule applies to nothing{}", hint.unwrap_or_default()));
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
            && any(&self.scripts, &|it| script::arguments(it, thing).is_some())
    }
}

fn properties(value: &Value<'_>) -> Option<Properties> {
    value.entries()?.iter().map(|(key, it)| Some(((*key).to_owned(), it.json()?.into()))).collect()
}
