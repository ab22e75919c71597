//! A kind of object: its states, and the transitions between them.

mod preset;

use std::ops::RangeInclusive;

use zoned_ids::Name;

pub use self::preset::Preset;
use crate::{CustomRule, Effects, Properties, Record, Scope};

/// The verb of a definition that names none.
pub const DEFAULT_VERB: &str = "use";

/// A kind of object in the catalog.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// What placements call it.
    pub id: Name,
    /// Its name for people, passed on to clients.
    pub label: String,
    /// The catalog's `kind`, such as `chest`, passed on to clients.
    pub family: String,
    /// Where its transitions come from.
    pub kind: Kind,
    /// Who shares its records.
    pub scope: Scope,
    /// What a request without a verb means.
    pub verb: Name,
    /// How far a player reaches for it, before slack. Without one, any distance will do.
    pub reach: Option<f32>,
    /// Whether nothing solid may stand between it and the player.
    pub line_of_sight: bool,
    /// The tags that a player must have to use it.
    pub required_tags: Vec<Name>,
    /// Whose touch sets off the transitions that are marked `on_touch`.
    pub touched_by: Vec<Toucher>,
    /// The contact profile of its objects, if they are bodies that contact can move.
    pub profile: Option<Name>,
    /// The names of the placements' properties that clients are told.
    pub public_properties: Vec<Name>,
    /// An index into `states`.
    pub initial_state: usize,
    /// The value of a new record.
    pub initial_value: i32,
    /// Never empty.
    pub states: Vec<State>,
    /// In authored order: the first that matches wins.
    pub transitions: Vec<Transition>,
}

/// A kind of entity that can touch an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toucher {
    /// An avatar.
    Player,
    /// Something that the server drives.
    Pawn,
    /// Another object, which has a contact profile.
    Object,
}

impl Toucher {
    /// Each with the name that content gives it.
    pub const NAMED: [(&str, Self); 3] =
        [("players", Self::Player), ("pawns", Self::Pawn), ("objects", Self::Object)];
}

/// Where a definition's transitions come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// The catalog lists them.
    Authored,
    /// A built-in rule stands for them.
    Preset(Preset),
    /// Game code decides in their place.
    Custom(Box<CustomRule>),
}

/// One object state.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// What records and transitions call it.
    pub id: Name,
    /// What a client draws.
    pub visual_variant: String,
    /// What a client offers the player.
    pub prompt: String,
    /// Whether the footprint stops bodies.
    pub collision_enabled: bool,
    /// Whether the object takes players' verbs.
    pub interactable: bool,
    /// An absent object is not seen, met or used.
    pub present: bool,
    /// Its earlier ids, which stored records may still have.
    pub formerly: Vec<Name>,
}

impl State {
    /// A state that is present and takes verbs, and is not solid.
    pub fn new(id: Name) -> Self {
        let (visual_variant, prompt) = Default::default();
        Self {
            id,
            visual_variant,
            prompt,
            formerly: Vec::new(),
            collision_enabled: false,
            interactable: true,
            present: true,
        }
    }

    /// Whether the object stops bodies.
    pub fn is_solid(&self) -> bool {
        self.present && self.collision_enabled
    }
}

/// A way from one object state to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    /// What the feed calls it.
    pub id: Name,
    /// What sets it off.
    pub verb: Name,
    /// Whether a player's touch sets it off too.
    pub on_touch: bool,
    /// An index into the definition's states.
    pub from: usize,
    /// An index into the definition's states.
    pub to: usize,
    /// The record's values at which it applies.
    pub values: RangeInclusive<i32>,
    /// What it adds to the value.
    pub step: i32,
    /// Whether it stamps the time.
    pub stamps: bool,
    /// What it asks and what it gives.
    pub effects: Effects,
}

impl Transition {
    /// A transition that applies at any value and leaves value and stamp alone.
    pub fn new(id: Name, verb: Name, from: usize, to: usize, effects: Effects) -> Self {
        Self {
            id,
            verb,
            on_touch: false,
            from,
            to,
            values: i32::MIN..=i32::MAX,
            step: 0,
            stamps: false,
            effects,
        }
    }
}

impl Definition {
    /// The record of an object that nobody has touched.
    pub fn initial_record(&self) -> Record {
        let state = self.states[self.initial_state].id.clone();
        Record { state, value: self.initial_value, ..Record::default() }
    }

    /// The effects of everything that a verb can do to the object, as far as content says.
    pub fn effects(&self) -> impl Iterator<Item = &Effects> {
        let custom =
            if let Kind::Custom(custom) = &self.kind { Some(&custom.effects) } else { None };
        self.transitions.iter().map(|transition| &transition.effects).chain(custom)
    }

    /// Whether all the players in a zone meet the same record of an object.
    pub fn is_shared(&self) -> bool {
        matches!(self.scope, Scope::PerInstance | Scope::Global)
    }

    /// The public ones among a placement's `properties` as a JSON object, or no text if it has none.
    pub fn public_json(&self, properties: &Properties) -> String {
        let public = self.public_properties.iter().filter_map(|it| properties.get_key_value(&**it));
        let public: Properties = public.map(|(name, it)| (name.clone(), it.clone())).collect();
        if public.is_empty() {
            String::new()
        } else {
            serde_json::Value::Object(public).to_string()
        }
    }

    /// The state that `record` is in, unless the catalog no longer has it.
    pub fn state_of(&self, record: &Record) -> Option<&State> {
        let own = self.states.iter().find(|state| state.id == record.state);
        own.or_else(|| self.states.iter().find(|state| state.formerly.contains(&record.state)))
    }

    /// How `record` looks and blocks. One in a state that the catalog has lost looks new.
    pub fn look_of(&self, record: &Record) -> &State {
        self.state_of(record).unwrap_or(&self.states[self.initial_state])
    }

    /// What `record` has turned into by `now_ms`, if its respawn is due. Respawn writes nothing, so
    /// the revision stays.
    pub fn respawned(&self, record: &Record, now_ms: u64) -> Option<Record> {
        let due = record.respawn_at_ms.is_some_and(|at_ms| at_ms <= now_ms);
        due.then(|| Record { cooldown_until_ms: record.cooldown_until_ms, ..self.rewound(record) })
    }

    /// The record that a reset writes over `record`, unless it is as good as new.
    pub fn reset(&self, record: &Record, now_ms: u64) -> Option<Record> {
        let mut current = self.respawned(record, now_ms).unwrap_or_else(|| record.clone());
        current.cooldown_until_ms.take_if(|until_ms| *until_ms <= now_ms);
        let fresh = self.rewound(record);
        (Record { cycle: current.cycle, ..fresh.clone() } != current)
            .then(|| Record { revision: record.revision.next(), ..fresh })
    }

    fn rewound(&self, record: &Record) -> Record {
        Record {
            revision: record.revision,
            cycle: record.cycle + 1,
            unknown: record.unknown.clone(),
            ..self.initial_record()
        }
    }
}
