//! `[import]` in `world.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::editor_map::EditorMap;
use super::rule::Rule;
use crate::diagnostics::HintBudget;
use crate::reader::{Table, Value, composed, folded};
use crate::unknown;

/// What a studio's own names mean. The default has no rules.
#[derive(Default)]
pub(crate) struct Mapping<'a> {
    /// Further files and folders to find maps in.
    pub(crate) paths: Vec<Value<'a>>,
    /// Files and folders whose maps are left out.
    pub(crate) excluded: Vec<Value<'a>>,
    /// The world's folder. A lone map has none.
    pub(super) folder: Option<PathBuf>,
    /// The keys of `[instances.templates]`, which portals may lead to.
    pub(super) instance_prefixes: Vec<&'a str>,
    /// The start zone and the templates of `[instances.templates]`.
    zones_in_use: Vec<&'a str>,
    pub(super) keeps_neighbours_apart: bool,
    rules: Vec<Rule<'a>>,
    /// Keys of a zone file, by the name of the map that they are added to.
    zones: BTreeMap<String, Value<'a>>,
    /// The indices of the rules for any map, and of those for each map that a rule names.
    general_rules: Vec<usize>,
    rules_by_map: BTreeMap<String, Vec<usize>>,
    /// The properties that a rule's filter tests.
    tested: BTreeSet<String>,
}

impl<'a> Mapping<'a> {
    pub(crate) fn read(file: Option<&Table<'a>>) -> Self {
        let Some(file) = file else { return Self::default() };
        let templates = file.whole().get("instances").and_then(|it| it.get("templates"));
        let templates = templates.filter(Value::is_table).and_then(|it| it.entries());
        let start = file.whole().get("start_zone");
        let in_use = templates.iter().flatten().map(|(_, it)| it).chain(&start);
        let mut mapping = Self {
            zones_in_use: in_use.filter_map(Value::as_text).collect(),
            folder: Some(Path::new(file.whole().document().file()).with_file_name("")),
            instance_prefixes: templates.iter().flatten().map(|(prefix, _)| *prefix).collect(),
            ..Self::default()
        };
        let Some(table) = file.read("import", Value::table) else { return mapping };
        mapping.paths = table.read("paths", Value::list).unwrap_or_default();
        mapping.excluded = table.read("exclude", Value::list).unwrap_or_default();
        mapping.keeps_neighbours_apart = table.read("neighbours", Value::boolean) == Some(false);
        table.each("rules", Rule::read).into_iter().for_each(|rule| mapping.add(rule));
        let zones = table.read("zones", Value::entries).into_iter().flatten();
        mapping.zones = zones.map(|(name, keys)| (composed(name).into_owned(), keys)).collect();
        mapping
    }

    fn add(&mut self, rule: Rule<'a>) {
        let index = self.rules.len();
        if rule.maps.is_empty() {
            self.general_rules.push(index);
        }
        for map in &rule.maps {
            self.rules_by_map.entry(folded(map)).or_default().push(index);
        }
        self.tested.extend(rule.tested_properties().map(Into::into));
        self.rules.push(rule);
    }

    /// The rules that apply in `editor_map`, in their order.
    pub(super) fn rules_in(&self, editor_map: &EditorMap) -> Vec<&Rule<'a>> {
        let own = self.rules_by_map.get(&folded(&editor_map.name)).into_iter().flatten();
        let indices: BTreeSet<_> = self.general_rules.iter().chain(own).collect();
        indices.into_iter().map(|index| &self.rules[*index]).collect()
    }

    /// Whether a rule gives `property` its meaning.
    pub(super) fn tests_property(&self, property: &str) -> bool {
        self.tested.contains(property)
    }

    /// The zones and maps that `world.toml` names.
    pub(super) fn zone_names(&self) -> impl Iterator<Item = &str> {
        let of_maps = self.zones.keys().chain(self.rules_by_map.keys());
        of_maps.map(String::as_str).chain(self.zones_in_use.iter().map(|it| &**it))
    }

    /// The tables under `import.zones`.
    pub(super) fn additions(&self) -> impl Iterator<Item = &Value<'a>> {
        self.zones.values()
    }

    pub(super) fn keys_of(&self, map: &str) -> Option<&Value<'a>> {
        self.zones.get(&*composed(map))
    }

    /// Reports the names here that no map has, which are most likely misspelt.
    pub(super) fn report_unused(&self, editor_maps: &[EditorMap]) {
        let maps: BTreeSet<_> = editor_maps.iter().map(|it| &*it.name).collect();
        let spellings: BTreeSet<_> = maps.iter().map(|it| composed(it)).collect();
        let hints = HintBudget::default();
        for (name, keys) in self.zones.iter().filter(|(name, _)| !spellings.contains(name.as_str()))
        {
            keys.error::<()>(unknown("imported map", name, hints.spend(maps.iter().copied())));
        }
        let things = editor_maps.iter().flat_map(|it| &it.things);
        let classes: BTreeSet<_> = things.clone().map(|it| &*it.class).collect();
        let layers: BTreeSet<_> =
            things.flat_map(|it| it.layer.outward()).map(|it| &*it.name).collect();
        self.rules.iter().for_each(|rule| rule.report_unused(&maps, &classes, &layers));
    }
}
