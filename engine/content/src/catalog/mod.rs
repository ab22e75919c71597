//! `world_object_catalog.json`.

mod machine;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_objects::{Condition, DEFAULT_VERB, Definition, Name, Scope};

pub use self::machine::BUILT_IN_RULES;
use self::machine::{Defaults, Machine};
use crate::reader::{Document, Ids, Table, Value};
use crate::suggestion::nearest;
use crate::{Extensions, Settings, unknown};

#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) definitions: BTreeMap<Name, Arc<Definition>>,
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
        let listed = file.require("definitions", Value::list)?;
        let read: Vec<_> =
            listed.iter().filter_map(|it| definition(it, &mut ids, settings, extensions)).collect();
        warn_of_misspelt_costs(&read);
        let definitions = read.into_iter().map(|(it, _)| (it.id.clone(), Arc::new(it))).collect();
        Some(Self { definitions, ids })
    }
}

fn definition<'a>(
    value: &Value<'a>,
    ids: &mut Ids,
    settings: &Settings,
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
    let defaults = Defaults {
        verb: table.read("verb", Value::name).unwrap_or_else(|| DEFAULT_VERB.into()),
        on_touch: switch("on_touch", false),
        initial_value: table.read("initial_value", any_value).unwrap_or(0),
    };
    let Machine { kind, initial_state, states, transitions } =
        Machine::read(&table, &defaults, extensions)?;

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
    Some((definition, table.whole().clone()))
}

pub(crate) fn unknown_state(definition: &Definition, state: &str) -> Option<String> {
    let states = definition.states.iter().map(|it| &*it.id);
    states.clone().all(|it| it != state).then(|| unknown("state", state, states))
}

/// Items are not declared anywhere, and game code can grant any. So only a near miss is suspect.
fn warn_of_misspelt_costs(definitions: &[(Definition, Value<'_>)]) {
    let effects = definitions.iter().flat_map(|(definition, _)| definition.effects());
    let granted: BTreeSet<_> = effects.flat_map(|it| &it.grants).map(|it| &*it.item_id).collect();
    let granted = Vec::from_iter(granted);
    for (definition, place) in definitions {
        let costs: BTreeSet<_> =
            definition.effects().flat_map(|it| &it.costs).map(|it| &*it.item_id).collect();
        for cost in costs.into_iter().filter(|cost| granted.binary_search(cost).is_err()) {
            if let Some(near) = nearest(cost, &granted) {
                place.warn(format!(
                    "costs {cost:?}, which nothing here grants; did you mean {near:?}?"
                ));
            }
        }
    }
}

fn text(table: &Table<'_>, key: &'static str) -> String {
    table.read(key, Value::text).unwrap_or_default().to_owned()
}

fn any_value(value: &Value<'_>) -> Option<i32> {
    value.integer(i32::MIN..=i32::MAX)
}
