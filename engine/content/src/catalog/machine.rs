//! A definition's states and transitions: written out, from a preset, or left to a custom rule.

use zoned_ids::Name;
use zoned_objects::{CustomRule, Kind, Preset, State, Transition};

use super::loot::LootTables;
use super::{any_value, effects, text};
use crate::reader::{Ids, Table, Value};
use crate::{Extensions, unknown};

/// The built-in rules. A custom rule cannot take one of these names.
pub const BUILT_IN_RULES: [&str; 5] =
    ["claim_once", "durability", "counter", "flag", "clock_epoch"];

pub(super) struct Machine {
    pub(super) kind: Kind,
    pub(super) initial_state: usize,
    pub(super) states: Vec<State>,
    pub(super) transitions: Vec<Transition>,
}

/// What a definition says that its transitions inherit.
pub(super) struct Defaults {
    pub(super) verb: Name,
    pub(super) on_touch: bool,
    pub(super) initial_value: i32,
}

impl Machine {
    pub(super) fn read(
        table: &Table<'_>,
        defaults: &Defaults,
        loot_tables: &LootTables,
        extensions: &Extensions,
    ) -> Option<Self> {
        let Some(rule) = table.optional("rule") else {
            return authored(table, defaults, loot_tables);
        };
        let effects = effects::read(table, loot_tables);
        forbid(table, "transitions");
        let name = rule.text()?.to_lowercase();
        if let Some(code) = extensions.rules.get(&name) {
            let params = table.read("params", Value::json).unwrap_or_default();
            let custom = CustomRule {
                name: name.into(),
                rule: code.clone(),
                params,
                effects,
                on_touch: defaults.on_touch,
            };
            let (initial_state, states) = match table.optional("states") {
                Some(_) => States::read(table).finish()?,
                None => (0, vec![State::new("ready".into())]),
            };
            return Some(Self {
                kind: Kind::Custom(Box::new(custom)),
                initial_state,
                states,
                transitions: Vec::new(),
            });
        }

        let Some(preset) = preset(table, &rule, defaults.initial_value, extensions) else {
            table.excuse(&["limit", "latch", "once", "params", "states", "initial_state_id"]);
            return None;
        };
        forbid(table, "initial_state_id");
        let mut states = preset.states();
        let mut restyled = Ids::default();
        table.each("states", |value| restyle(value, &mut restyled, &mut states));
        let mut transitions = preset.transitions(&defaults.verb, defaults.initial_value, &effects);
        transitions.iter_mut().for_each(|transition| transition.on_touch = defaults.on_touch);
        Some(Self { kind: Kind::Preset(preset), initial_state: 0, states, transitions })
    }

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

fn forbid(table: &Table<'_>, key: &'static str) {
    table.read::<()>(key, |it| {
        it.error(format!("{key:?} cannot stand beside \"rule\", which sets it"))
    });
}

fn preset(
    table: &Table<'_>,
    rule: &Value<'_>,
    initial_value: i32,
    extensions: &Extensions,
) -> Option<Preset> {
    let switch = |key| table.read(key, Value::boolean).unwrap_or(false);
    let name = rule.text()?;
    Some(match name.to_lowercase().as_str() {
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
            let known =
                BUILT_IN_RULES.into_iter().chain(extensions.rules.keys().map(String::as_str));
            return rule.error(unknown("rule", name, known));
        }
    })
}

fn authored(table: &Table<'_>, defaults: &Defaults, loot_tables: &LootTables) -> Option<Machine> {
    let states = States::read(table);
    let mut ids = Ids::default();
    let transitions = table.each("transitions", |value| {
        Some(transition(value, &mut ids, defaults, &states, loot_tables))
    });
    let places = states.places.clone();
    let (initial_state, states) = states.finish()?;
    let (transitions, transition_places): (Vec<_>, Vec<_>) =
        transitions.into_iter().collect::<Option<_>>()?;

    for (index, later) in transitions.iter().enumerate() {
        let is_sure = |it: &Transition| it.effects.conditions.is_empty() && !it.effects.has_costs();
        let shadows = |it: &&Transition| {
            (it.from, &it.verb) == (later.from, &later.verb) && it.on_touch >= later.on_touch
        };
        if let Some(earlier) = transitions[..index].iter().filter(shadows).find(|it| is_sure(it)) {
            transition_places[index]
                .warn(format!("never taken: {:?} comes first and always matches", earlier.id));
        }
    }
    let machine = Machine { kind: Kind::Authored, initial_state, states, transitions };
    for index in machine.unreachable_states() {
        places[index].error::<()>("unreachable: no transition leads here from the initial state");
    }
    Some(machine)
}

/// The states that a definition lists.
struct States<'a> {
    /// Without a list, every mention of a state would be blamed.
    is_listed: bool,
    states: Vec<State>,
    places: Vec<Value<'a>>,
    initial: Option<Value<'a>>,
}

impl<'a> States<'a> {
    fn read(table: &Table<'a>) -> Self {
        let initial = table.required("initial_state_id");
        let listed = table.require("states", Value::list);
        let mut ids = Ids::default();
        let read = |value: &Value<'a>| {
            let mut table = value.table()?;
            let id = table.identify("state", &mut ids);
            let state = style(&table, State::new(id.clone().unwrap_or_default()));
            id.map(|_| (state, table.whole().clone()))
        };
        let (states, places) = listed.iter().flatten().filter_map(read).unzip();
        Self { is_listed: listed.is_some(), states, places, initial }
    }

    fn find(&self, value: &Value<'_>) -> Option<usize> {
        self.is_listed.then(|| find_state(value, &self.states))?
    }

    fn finish(self) -> Option<(usize, Vec<State>)> {
        Some((self.find(self.initial.as_ref()?)?, self.states))
    }
}

fn find_state(value: &Value<'_>, states: &[State]) -> Option<usize> {
    value.one_of("state", states.iter().enumerate().map(|(index, it)| (&*it.id, index)))
}

/// Changes how one of a preset's states looks and blocks.
fn restyle(value: &Value<'_>, ids: &mut Ids, states: &mut [State]) -> Option<()> {
    let mut table = value.table()?;
    let index =
        table.identify("state", ids).and_then(|_| table.read("id", |id| find_state(id, states)));
    let styled = style(&table, states[index.unwrap_or(0)].clone());
    states[index?] = styled;
    Some(())
}

fn style(table: &Table<'_>, state: State) -> State {
    let switch = |key, default| table.read(key, Value::boolean).unwrap_or(default);
    State {
        visual_variant: text(table, "visual_variant"),
        prompt: text(table, "prompt"),
        collision_enabled: switch("collision_enabled", state.collision_enabled),
        interactable: switch("interactable", state.interactable),
        present: switch("present", state.present),
        formerly: table.each("formerly", Value::name),
        id: state.id,
    }
}

fn transition<'a>(
    value: &Value<'a>,
    ids: &mut Ids,
    defaults: &Defaults,
    states: &States<'_>,
    loot_tables: &LootTables,
) -> Option<(Transition, Value<'a>)> {
    let mut table = value.table()?;
    let id = table.identify("transition", ids);
    let [from, to] =
        ["from_state_id", "to_state_id"].map(|key| table.require(key, |it| states.find(it)));
    let verb = table.read("verb", Value::name).unwrap_or_else(|| defaults.verb.clone());
    let on_touch = table
        .read("on_touch", Value::boolean)
        .unwrap_or(defaults.on_touch && verb == defaults.verb);
    let step = table.read("add_value", any_value).unwrap_or(0);
    let stamps = table.read("stamp", Value::boolean).unwrap_or(false);
    let effects = effects::read(&table, loot_tables);
    let transition =
        Transition { on_touch, step, stamps, ..Transition::new(id?, verb, from?, to?, effects) };
    Some((transition, table.whole().clone()))
}
