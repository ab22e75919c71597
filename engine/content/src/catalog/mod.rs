//! `world_object_catalog.json`.

pub(crate) mod condition;
mod effects;
mod items;
mod loot;
mod machine;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_ids::Name;
use zoned_objects::{Condition, DEFAULT_VERB, Definition, Kind, Scope, Stack, Toucher, Uniques};

pub(crate) use self::effects::MAX_DELAY_MS;
use self::loot::LootTables;
pub use self::machine::BUILT_IN_RULES;
use self::machine::{Defaults, Machine};
use crate::diagnostics::nearest;
use crate::reader::{Document, Ids, Table, Value};
use crate::{Extensions, Settings, unknown};

#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) definitions: BTreeMap<Name, Arc<Definition>>,
    pub(crate) loot_tables: LootTables,
    /// Broken definitions are listed too, so that their placements are not blamed.
    pub(crate) ids: Ids,
}

impl Catalog {
    pub(crate) fn read(
        document: &Document,
        settings: &Settings,
        extensions: &Extensions,
    ) -> Option<Self> {
        let mut ids = Ids::default();
        let file = document.root()?.table()?;
        file.allow_schema();
        let loot_tables = loot::read(&file);
        let listed = file.require("definitions", Value::list)?;
        let read: Vec<_> = listed
            .iter()
            .filter_map(|it| definition(it, &mut ids, settings, &loot_tables, extensions))
            .collect();
        warn_of_misspelt_costs(&read, &loot_tables);
        let definitions = read.into_iter().map(|(it, _)| (it.id.clone(), Arc::new(it))).collect();
        Some(Self { definitions, loot_tables, ids })
    }
}

fn definition<'a>(
    value: &Value<'a>,
    ids: &mut Ids,
    settings: &Settings,
    loot_tables: &LootTables,
    extensions: &Extensions,
) -> Option<(Definition, Value<'a>)> {
    let mut table = value.table()?;
    let id = table.identify("definition", ids);
    let switch = |key, default| table.read(key, Value::boolean).unwrap_or(default);
    let (label, family) = (text(&table, "label"), text(&table, "kind"));
    let scope = table.read("scope", |it| it.one_of("scope", Scope::NAMED)).unwrap_or_default();
    let own_reach = table.read("reach", |it| it.number(0.0..=MAX_COORDINATE));
    let checks_reach = switch("reach_check", settings.objects.reach_check || own_reach.is_some());
    let line_of_sight = switch("line_of_sight", settings.objects.line_of_sight);
    let required_tags = table.each("required_tags", Value::tag);
    let mut touched_by = table.each("touched_by", |it| it.one_of("toucher", Toucher::NAMED));
    if !table.has("touched_by") {
        touched_by.push(Toucher::Player);
    }
    let profile = table.read("profile", |it| settings.contact.named(it).and_then(|_| it.name()));
    let public_properties = table.each("public_properties", Value::name);
    let defaults = Defaults {
        verb: table.read("verb", Value::name).unwrap_or_else(|| DEFAULT_VERB.into()),
        on_touch: switch("on_touch", false),
        initial_value: table.read("initial_value", any_value).unwrap_or(0),
    };
    let Machine { kind, initial_state, states, transitions } =
        Machine::read(&table, &defaults, loot_tables, extensions)?;

    let Defaults { verb, initial_value, .. } = defaults;
    let reach = checks_reach.then_some(own_reach.unwrap_or(settings.objects.reach));
    let definition = Definition {
        id: id?,
        label,
        family,
        kind,
        scope,
        verb,
        reach,
        line_of_sight,
        required_tags,
        touched_by,
        profile,
        public_properties,
        initial_state,
        initial_value,
        states,
        transitions,
    };
    let tests =
        definition.effects().flat_map(|it| &it.conditions).flat_map(Condition::object_tests);
    for state in tests.filter(|test| test.id.is_none()).filter_map(|test| test.state.as_ref()) {
        if let Some(fault) = unknown_state(&definition, state) {
            table.whole().error::<()>(format!("a condition tests the {fault}"));
        }
    }
    check_bodies(&definition, table.whole());
    Some((definition, table.whole().clone()))
}

/// Pawns and pushed objects are the same for every player.
fn check_bodies(definition: &Definition, place: &Value<'_>) {
    const SHARED: &str = "needs the scope \"per_instance\" or \"global\"";
    if definition.profile.is_some() && !definition.is_shared() {
        place.error::<()>(format!("a \"profile\" {SHARED}, since a body has one position"));
    }
    if definition.touched_by.iter().all(|it| *it == Toucher::Player) {
        return;
    }
    let is_touchable = match &definition.kind {
        Kind::Custom(custom) => custom.on_touch,
        _ => definition.transitions.iter().any(|it| it.on_touch),
    };
    if !definition.is_shared() {
        place.error::<()>(format!("a touch by pawns or objects {SHARED}"));
    } else if !is_touchable {
        place.error::<()>("\"touched_by\" does nothing without \"on_touch\"");
    }
}

pub(crate) fn unknown_state(definition: &Definition, state: &str) -> Option<String> {
    let states = definition.states.iter().map(|it| &*it.id);
    states.clone().all(|it| it != state).then(|| unknown("state", state, states))
}

/// Items are not declared anywhere, and game code can grant any. So only a near miss is suspect.
fn warn_of_misspelt_costs(definitions: &[(Definition, Value<'_>)], loot_tables: &LootTables) {
    let effects = definitions.iter().flat_map(|(definition, _)| definition.effects());
    let entries = loot_tables.values().flat_map(|it| &it.entries);
    let mut granted = ItemNames::default();
    effects.for_each(|it| granted.add(&it.grants, &it.unique_grants));
    entries.for_each(|it| granted.add(&it.grants, &it.unique_grants));
    let counted = Vec::from_iter(granted.counted.iter().copied());
    let unique = Vec::from_iter(granted.unique.iter().copied());

    for (definition, place) in definitions {
        let mut costs = ItemNames::default();
        definition.effects().for_each(|it| costs.add(&it.costs, &it.unique_costs));
        for cost in costs.counted.difference(&granted.counted) {
            if granted.unique.contains(cost) {
                place.warn(format!(
                    "costs {cost:?} by \"item_id\", but it is granted here only as \"unique\""
                ));
            } else if let Some(near) = nearest(cost, &counted) {
                place.warn(format!(
                    "costs {cost:?}, which nothing here grants; did you mean {near:?}?"
                ));
            }
        }
        for cost in costs.unique.difference(&granted.unique) {
            if granted.counted.contains(cost) {
                place.warn(format!(
                    "costs {cost:?} as \"unique\", but it is granted here only by \"item_id\""
                ));
            } else if let Some(near) = nearest(cost, &unique) {
                place.warn(format!(
                    "costs a unique {cost:?}, which nothing here grants; did you mean {near:?}?"
                ));
            }
        }
    }
}

/// A counted item never pays for a unique one of the same name, nor the other way round.
#[derive(Default)]
struct ItemNames<'a> {
    counted: BTreeSet<&'a str>,
    unique: BTreeSet<&'a str>,
}

impl<'a> ItemNames<'a> {
    fn add(&mut self, stacks: &'a [Stack], uniques: &'a [Uniques]) {
        self.counted.extend(stacks.iter().map(|it| &*it.item_id));
        self.unique.extend(uniques.iter().map(|it| &*it.kind));
    }
}

fn text(table: &Table<'_>, key: &'static str) -> String {
    table.read(key, Value::text).unwrap_or_default().to_owned()
}

fn any_value(value: &Value<'_>) -> Option<i32> {
    value.integer(i32::MIN..=i32::MAX)
}
