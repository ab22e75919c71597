use zoned_ids::{Name, Revision};

use super::*;

mod items;
mod loot;

fn stack(item_id: &str, quantity: u32) -> Stack {
    Stack::new(item_id, quantity)
}

impl Facts for Option<Character> {
    fn actor(&self) -> Option<(&str, &Character)> {
        Some(("ann", self.as_ref()?))
    }

    fn party_size(&mut self) -> Option<u32> {
        self.as_ref().map(|_| 1)
    }

    fn record(&mut self, _: &str) -> Option<&Record> {
        None
    }

    fn has_tag(&self, _: Option<&str>, _: &str) -> bool {
        false
    }

    fn tagged(&mut self, _: &str) -> u32 {
        0
    }

    fn is_in(&mut self, _: &str) -> bool {
        false
    }

    fn zone_is_in(&mut self, _: &str) -> bool {
        false
    }
}

fn gold() -> Effects {
    Effects { grants: vec![stack("gold", 1)], ..Effects::default() }
}

/// An object and the one player who uses it.
struct Scene {
    definition: Definition,
    record: Record,
    actor: Character,
}

impl Scene {
    fn new(preset: Preset, initial_value: i32, effects: &Effects) -> Self {
        let verb = Name::from(DEFAULT_VERB);
        let definition = Definition {
            id: "thing".into(),
            label: String::new(),
            family: String::new(),
            kind: Kind::Preset(preset),
            reach: None,
            line_of_sight: false,
            required_tags: Vec::new(),
            touched_by: Vec::new(),
            profile: None,
            public_properties: Vec::new(),
            scope: Scope::default(),
            initial_state: 0,
            initial_value,
            states: preset.states(),
            transitions: preset.transitions(&verb, initial_value, effects),
            verb,
        };
        Self { record: definition.initial_record(), definition, actor: Character::default() }
    }

    fn give(&mut self, item_id: &str, quantity: u32) {
        let inventory = self.actor.inventory.clone();
        self.actor.inventory = inventory.plus(&[stack(item_id, quantity)]).unwrap();
    }

    fn decide(
        &self,
        trigger: Trigger<'_>,
        has_actor: bool,
        now_ms: u64,
    ) -> Result<Decision, Refusal> {
        let name = &Name::from("here");
        let properties = &Properties::new();
        let attempt = Attempt {
            trigger,
            payload: b"",
            zone: name,
            placement: name,
            properties,
            position: None,
            now_ms,
            dice: Dice::new(1, now_ms.into()),
        };
        self.definition.decide(&self.record, attempt, &mut has_actor.then(|| self.actor.clone()))
    }

    /// Uses the object, and describes the result as "state value gold" or by its reason.
    fn use_at(&mut self, now_ms: u64) -> String {
        match self.decide(Trigger::Player(None), true, now_ms) {
            Ok(Decision { record, character, .. }) => {
                assert_eq!(record.revision, self.record.revision.next());
                self.record = record;
                self.actor = character.unwrap();
                let gold = self.actor.inventory.count("gold");
                format!("{} {} {gold}", self.record.state, self.record.value)
            }
            Err(refusal) => refusal.reason().to_owned(),
        }
    }
}

#[test]
fn each_preset_runs_its_course() {
    const DONE: &str = "not_interactable";
    for (preset, initial_value, course) in [
        (Preset::ClaimOnce, 0, ["claimed 0 1", DONE, DONE]),
        (Preset::Durability, 2, ["intact 1 0", "destroyed 0 1", DONE]),
        (Preset::Counter { limit: 0 }, 2, ["ready 1 1", "spent 0 2", DONE]),
        (Preset::Counter { limit: 7 }, 5, ["ready 6 1", "spent 7 2", DONE]),
        (Preset::Flag { latch: false }, 0, ["on 0 1", "off 0 1", "on 0 2"]),
        (Preset::Flag { latch: true }, 0, ["on 0 1", DONE, DONE]),
        (Preset::ClockEpoch { once: true }, 0, ["running 0 1", DONE, DONE]),
    ] {
        let mut scene = Scene::new(preset, initial_value, &gold());
        assert_eq!([0; 3].map(|now_ms| scene.use_at(now_ms)), course, "{preset:?}");
    }
}

#[test]
fn a_clock_stamps_every_use() {
    let mut scene = Scene::new(Preset::ClockEpoch { once: false }, 0, &Effects::default());
    for now_ms in [70, 90] {
        scene.use_at(now_ms);
        assert_eq!(scene.record.stamp_ms, Some(now_ms));
    }
}

#[test]
fn a_cost_is_paid_whole_or_not_at_all() {
    let costs = vec![stack("key", 1), stack("key", 1)];
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &Effects { costs, ..gold() });
    scene.give("key", 1);
    assert_eq!(scene.use_at(0), "condition_failed");
    scene.give("key", 1);
    assert_eq!(scene.use_at(0), "claimed 0 1");
    assert_eq!(scene.actor.inventory.iter().collect::<Vec<_>>(), [("gold", 1)]);
}

#[test]
fn conditions_combine() {
    let has = |item_id, quantity| Condition::HasItem(stack(item_id, quantity));
    let conditions = vec![Condition::All(vec![
        Condition::Any(vec![has("key", 1), has("pick", 2)]),
        Condition::Not(Box::new(has("curse", 1))),
    ])];
    let mut scene = Scene::new(Preset::Counter { limit: 9 }, 0, &Effects { conditions, ..gold() });
    for (item_id, result) in
        [("pick", "condition_failed"), ("pick", "ready 1 1"), ("curse", "condition_failed")]
    {
        scene.give(item_id, 1);
        assert_eq!(scene.use_at(0), result);
    }
}

#[test]
fn the_first_transition_that_the_actor_qualifies_for_wins() {
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &gold());
    let mut locked = Transition { id: "unlock".into(), ..scene.definition.transitions[0].clone() };
    locked.effects.costs.push(stack("key", 1));
    scene.definition.transitions.insert(0, locked);
    let taken = |scene: &Scene| scene.decide(Trigger::Player(None), true, 0).unwrap().transition;
    assert_eq!(&*taken(&scene), "claim");
    scene.give("key", 1);
    assert_eq!(&*taken(&scene), "unlock");
}

#[test]
fn another_verb_or_a_touch_has_no_transition() {
    let scene = Scene::new(Preset::ClaimOnce, 0, &gold());
    for trigger in [Trigger::Player(Some("hit")), Trigger::Touch] {
        assert_eq!(scene.decide(trigger, true, 0), Err(Refusal::NoTransition));
    }
}

#[test]
fn without_an_actor_nothing_is_granted_and_nothing_can_be_paid() {
    let free =
        Scene::new(Preset::ClaimOnce, 0, &gold()).decide(Trigger::Server(None), false, 0).unwrap();
    assert_eq!(
        (&*free.record.state, free.effects.grants, free.character),
        ("claimed", vec![], None)
    );
    let priced =
        Scene::new(Preset::ClaimOnce, 0, &Effects { costs: vec![stack("key", 1)], ..gold() });
    assert_eq!(priced.decide(Trigger::Server(None), false, 0), Err(Refusal::ConditionFailed));
}

#[test]
fn the_server_ignores_cooldowns_but_cannot_unlatch() {
    let effects = Effects { cooldown_ms: Some(100), ..gold() };
    for (latch, expected) in [(false, Ok("off".into())), (true, Err(Refusal::NoTransition))] {
        let mut scene = Scene::new(Preset::Flag { latch }, 0, &effects);
        scene.use_at(0);
        assert_eq!(
            scene.decide(Trigger::Server(None), false, 0).map(|it| it.record.state),
            expected
        );
    }
}

#[test]
fn a_set_value_brings_the_state_that_goes_with_it() {
    for (preset, value, expected) in [
        (Preset::Durability, -4, ("destroyed", 0)),
        (Preset::Durability, 9, ("intact", 9)),
        (Preset::Counter { limit: 5 }, 5, ("spent", 5)),
        (Preset::Counter { limit: 0 }, 5, ("ready", 5)),
        (Preset::Flag { latch: true }, 1, ("on", 3)),
    ] {
        let Scene { definition, record, .. } = Scene::new(preset, 3, &gold());
        let record = definition.with_value(&record, value);
        assert_eq!(
            ((&*record.state, record.value), record.revision),
            (expected, Revision(1)),
            "{preset:?}"
        );
    }
}

#[test]
fn cooldown_and_respawn_end_on_their_deadlines() {
    let effects = Effects { cooldown_ms: Some(100), respawn_after_ms: Some(500), ..gold() };
    let mut scene = Scene::new(Preset::Durability, 2, &effects);
    assert_eq!(
        [0, 99, 100, 599, 600].map(|now_ms| scene.use_at(now_ms)),
        ["intact 1 0", "cooldown", "destroyed 0 1", "not_interactable", "intact 1 1"]
    );
}

#[test]
fn a_reset_raises_the_revision_of_what_has_changed() {
    let effects = Effects { cooldown_ms: Some(100), respawn_after_ms: Some(500), ..gold() };
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &effects);
    assert_eq!(scene.definition.reset(&scene.record, 0), None);
    scene.use_at(0);
    let fresh = Record { revision: Revision(2), cycle: 1, ..scene.definition.initial_record() };
    assert_eq!(scene.definition.reset(&scene.record, 499), Some(fresh));
    assert_eq!(scene.definition.reset(&scene.record, 500), None);
}

#[test]
fn a_state_that_left_the_catalog_pays_nothing() {
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &gold());
    scene.record.state = "taken".into();
    assert_eq!(scene.use_at(0), "not_interactable");
}

#[test]
fn a_grant_that_would_overflow_is_refused() {
    let mut scene = Scene::new(Preset::ClaimOnce, 0, &gold());
    scene.actor =
        serde_json::from_value(serde_json::json!({"inventory": {"gold": u64::MAX}})).unwrap();
    assert_eq!(scene.use_at(0), "inventory_full");
}
