//! `world_object_catalog.json`.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_objects::{DEFAULT_VERB, Definition, Name, Preset, Scope, State, Transition};

use crate::reader::{Document, Ids, Table, Value};
use crate::{effects, unknown};

#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) definitions: BTreeMap<Name, Arc<Definition>>,
    /// Broken definitions are listed too, so that their placements are not blamed.
    pub(crate) ids: Ids,
}

/// A definition's states and transitions, whether authored or from a preset.
struct Machine {
    initial_state: usize,
    states: Vec<State>,
    transitions: Vec<Transition>,
}

impl Catalog {
    pub(crate) fn read(document: &Document) -> Option<Self> {
        let mut catalog = Self::default();
        for value in document.root()?.table()?.require("definitions", Value::list)? {
            if let Some(definition) = definition(&value, &mut catalog.ids) {
                catalog.definitions.insert(definition.id.clone(), Arc::new(definition));
            }
        }
        Some(catalog)
    }
}

fn definition(value: &Value<'_>, ids: &mut Ids) -> Option<Definition> {
    let mut table = value.table()?;
    let id = table.identify("definition", ids);
    let (label, kind) = (text(&table, "label"), text(&table, "kind"));
    let scope = table.read("scope", |it| it.one_of("scope", Scope::NAMED)).unwrap_or_default();
    let verb = table.read("verb", Value::name).unwrap_or_else(|| DEFAULT_VERB.into());
    let initial_value = table.read("initial_value", any_value);
    let Machine { initial_state, states, transitions } = match table.optional("rule") {
        Some(rule) => preset(&table, &rule, &verb, initial_value),
        None => authored(&table, &verb),
    }?;
    let initial_value = initial_value.unwrap_or(0);
    Some(Definition {
        id: id?,
        label,
        kind,
        scope,
        verb,
        initial_state,
        initial_value,
        states,
        transitions,
    })
}

fn preset(table: &Table<'_>, rule: &Value<'_>, verb: &Name, value: Option<i32>) -> Option<Machine> {
    const RULES: [&str; 5] = ["claim_once", "durability", "counter", "flag", "clock_epoch"];
    let effects = effects::read(table);
    for key in ["initial_state_id", "states", "transitions"] {
        if let Some(extra) = table.optional(key) {
            extra.error::<()>(format!("{key:?} cannot stand beside \"rule\", which sets it"));
        }
    }

    let (name, initial_value) = (rule.text()?, value.unwrap_or(0));
    let switch = |key| table.read(key, Value::boolean).unwrap_or(false);
    let preset = match name.to_lowercase().as_str() {
        "claim_once" => Preset::ClaimOnce,
        "durability" if initial_value < 1 => {
            return rule
                .error("durability needs an \"initial_value\" of 1 or more: the hits it takes");
        }
        "durability" => Preset::Durability,
        "counter" => match table.read("limit", any_value).unwrap_or(0) {
            limit if limit == initial_value => {
                return rule.error(format!(
                    "a counter's \"initial_value\" and \"limit\" are both {limit}"
                ));
            }
            limit => Preset::Counter { limit },
        },
        "flag" => Preset::Flag { latch: switch("latch") },
        "clock_epoch" => Preset::ClockEpoch { once: switch("once") },
        _ => {
            table.excuse(&["limit", "latch", "once"]);
            return rule.error(unknown("rule", name, RULES));
        }
    };
    let transitions = preset.transitions(verb, initial_value, &effects);
    Some(Machine { initial_state: 0, states: preset.states(), transitions })
}

fn authored(table: &Table<'_>, verb: &Name) -> Option<Machine> {
    let initial_state = table.required("initial_state_id");
    let listed = table.require("states", Value::list);
    let mut state_ids = Ids::default();
    let (states, places): (Vec<_>, Vec<_>) =
        listed.iter().flatten().filter_map(|it| state(it, &mut state_ids)).unzip();
    let find_state = |value: &Value<'_>| {
        // Without a list of states, every mention of one would be blamed.
        listed.as_ref()?;
        value.one_of("state", states.iter().enumerate().map(|(index, it)| (&*it.id, index)))
    };

    let mut transition_ids = Ids::default();
    let transitions = table.each("transitions", |value| {
        Some(transition(value, &mut transition_ids, verb, find_state))
    });
    let initial_state = find_state(&initial_state?);
    let transitions: Vec<_> = transitions.into_iter().collect::<Option<_>>()?;
    let machine = Machine { initial_state: initial_state?, states, transitions };
    for index in machine.unreachable_states() {
        places[index].error::<()>("unreachable: no transition leads here from the initial state");
    }
    Some(machine)
}

fn state<'a>(value: &Value<'a>, ids: &mut Ids) -> Option<(State, Value<'a>)> {
    let mut table = value.table()?;
    let id = table.identify("state", ids);
    let switch = |key, default| table.read(key, Value::boolean).unwrap_or(default);
    let state = State {
        visual_variant: text(&table, "visual_variant"),
        prompt: text(&table, "prompt"),
        collision_enabled: switch("collision_enabled", false),
        interactable: switch("interactable", true),
        present: switch("present", true),
        id: id?,
    };
    Some((state, table.whole().clone()))
}

fn transition(
    value: &Value<'_>,
    ids: &mut Ids,
    default_verb: &Name,
    find_state: impl Fn(&Value<'_>) -> Option<usize>,
) -> Option<Transition> {
    let mut table = value.table()?;
    let id = table.identify("transition", ids);
    let [from, to] = ["from_state_id", "to_state_id"].map(|key| table.require(key, &find_state));
    let verb = table.read("verb", Value::name).unwrap_or_else(|| default_verb.clone());
    let effects = effects::read(&table);
    Some(Transition::new(id?, verb, from?, to?, effects))
}

fn text(table: &Table<'_>, key: &'static str) -> String {
    table.read(key, Value::text).unwrap_or_default().to_owned()
}

fn any_value(value: &Value<'_>) -> Option<i32> {
    value.integer(i32::MIN..=i32::MAX)
}

impl Machine {
    fn unreachable_states(&self) -> impl Iterator<Item = usize> {
        let mut reached = vec![false; self.states.len()];
        let mut frontier = vec![self.initial_state];
        while let Some(state) = frontier.pop() {
            if !std::mem::replace(&mut reached[state], true) {
                frontier
                    .extend(self.transitions.iter().filter(|it| it.from == state).map(|it| it.to));
            }
        }
        (0..reached.len()).filter(move |index| !reached[*index])
    }
}
