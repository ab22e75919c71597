//! Custom rules, the harm policy and the server's own calls.

use std::sync::{Arc, Mutex};

use zoned_content::Extensions;
use zoned_objects::{Change, Refusal, Rule, RuleCall, Scope};

use super::rig::{Rig, interact, placed, yard};
use crate::*;

const THINGS: &str = r#"
    {"id": "box", "rule": "Ordered-Dispenser", "params": {"order": ["sword", "shield"]},
     "event_ids": ["rattle"],
     "initial_state_id": "stocked", "states": [{"id": "stocked"}, {"id": "empty"}]},
    {"id": "wall", "rule": "durability", "initial_value": 2},
    {"id": "clock", "rule": "clock_epoch"},
    {"id": "gift", "rule": "claim_once", "scope": "per_player",
     "grants": [{"item_id": "gold", "quantity": 1}]}"#;

fn dispense(call: &RuleCall<'_>) -> Result<Change, Refusal> {
    match (call.verb, call.player, call.params["order"][call.record.value as usize].as_str()) {
        ("refill", None, _) => Ok(Change::new().state("stocked").value(0)),
        ("jam", ..) => Ok(Change::new().state("jammed")),
        (_, _, None) => Err(Refusal::Custom("sold_out".into())),
        (_, _, Some(item)) => {
            let change = Change::new()
                .value(call.record.value + 1)
                .grant(item, 1 + call.payload.len() as u32);
            Ok(if call.record.value == 1 { change.state("empty") } else { change })
        }
    }
}

type Script = Box<dyn FnOnce(&mut Scene) + Send>;

/// A game that runs scripts on its next tick, and notes what it hears.
#[derive(Clone, Default)]
struct Stagehand {
    scripts: Arc<Mutex<Vec<Script>>>,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Stagehand {
    fn rig(&self) -> Rig {
        let rule: Arc<dyn Rule> = Arc::new(dispense);
        let extensions =
            Extensions { rules: [("ordered-dispenser".into(), rule)].into(), source: None };
        let objects = placed(&["box", "wall", "clock", "gift"].map(|id| (id, id, [5.0, 7.0])));
        Rig::new(&yard("", THINGS, &objects, &extensions), self.clone())
    }

    /// Runs `script`, and returns what the game then hears.
    fn play(
        &self,
        town: &mut Rig,
        script: impl FnOnce(&mut Scene) + Send + 'static,
    ) -> Vec<String> {
        self.scripts.lock().unwrap().push(Box::new(script));
        town.run(12);
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    fn note(&self, line: String) {
        self.heard.lock().unwrap().push(line);
    }
}

impl Game for Stagehand {
    fn tick(&mut self, scene: &mut Scene) {
        self.scripts.lock().unwrap().drain(..).for_each(|script| script(scene));
    }
    fn object_changed(&mut self, _: &mut Scene, it: &ObjectChange) {
        self.note(format!("{} {} {}", it.placement, it.record.state, it.record.value));
    }
    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        result.unwrap_or_else(|refusal| self.note(refusal.reason().into()));
    }
    fn may_harm(&mut self, scene: &Scene, player: PlayerId, placement: &str) -> bool {
        (scene.player(player).unwrap().name(), placement) != ("ally", "wall")
    }
    fn harmed(&mut self, _: &mut Scene, hit: &ObjectChange) {
        self.note(format!("{} left {}", hit.player.as_ref().unwrap(), hit.record.value));
    }
    fn destroyed(&mut self, _: &mut Scene, hit: &ObjectChange) {
        self.note(format!("{} fell", hit.placement));
    }
}

#[test]
fn a_custom_rule_decides_with_and_without_an_actor() {
    let game = Stagehand::default();
    let mut town = game.rig();
    let ann = town.join("ann");
    assert_eq!(town.request(ann, interact("box", Some("jam"), b"")), "unknown_state");
    assert_eq!(town.request(ann, interact("box", None, b"xx")), "stocked@1");
    assert_eq!([(); 2].map(|()| town.use_(ann, "box")), ["empty@2", "sold_out"]);
    assert_eq!(
        (town.items(ann), town.events(ann)),
        (vec![("shield", 1), ("sword", 3)], vec!["rattle"; 2])
    );

    game.play(&mut town, |scene| {
        scene.apply_verb(scene.resolve("box").unwrap(), Some("refill"), b"", None);
    });
    assert_eq!(town.state(ann, "box"), Some("stocked"));
    let fed = town.stored.feed.iter().map(|entry| (&*entry.transition, entry.player.is_some()));
    assert!(fed.eq([true, true, false].map(|has_player| ("ordered-dispenser", has_player))));
}

#[test]
fn the_harm_policy_is_asked_before_a_hit_and_told_after() {
    let game = Stagehand::default();
    let mut town = game.rig();
    let (ally, foe) = (town.join("ally"), town.join("foe"));
    assert_eq!(
        [ally, foe, foe].map(|it| town.use_(it, "wall")),
        ["harm_refused", "intact@1", "destroyed@2"]
    );
    assert_eq!(
        game.play(&mut town, |_| {}),
        ["wall intact 1", "foe left 1", "wall destroyed 0", "foe left 0", "wall fell"]
    );
}

#[test]
fn the_server_sets_stamps_and_resets_in_the_order_that_it_asks() {
    let game = Stagehand::default();
    let mut town = game.rig();
    let ann = town.join("ann");
    let heard = game.play(&mut town, |scene| {
        let [wall, clock] = ["wall", "clock"].map(|id| scene.resolve(id).unwrap());
        assert_eq!((scene.resolve("dragon"), scene.object_count()), (None, 4));
        scene.set_value(wall, 1, None);
        scene.apply_verb(wall, None, b"", None);
        scene.set_state(wall, "intact", None);
        scene.reset(&[Scope::PerInstance]);
        scene.stamp(clock, 1 << 40, None);
    });
    assert_eq!(
        heard,
        ["wall intact 1", "wall destroyed 0", "wall intact 0", "wall intact 2", "clock running 0"]
    );
    assert_eq!(town.replica(ann).object("clock").unwrap().state.stamp_ms, Some(1 << 40));

    let heard = game.play(&mut town, |scene| {
        let [wall, gift] = ["wall", "gift"].map(|id| scene.resolve(id).unwrap());
        scene.stamp(wall, 1, None);
        scene.set_state(wall, "molten", None);
        scene.apply_verb(gift, None, b"", None);
        scene.apply_verb(gift, None, b"", Some(PlayerId::default()));
        scene.apply_verb(gift, None, b"", scene.find_player("ann"));
    });
    assert_eq!(
        heard,
        ["not_a_clock", "unknown_state", "player_required", "not_in_world", "gift claimed 0"]
    );
    assert_eq!(town.items(ann), [("gold", 1)]);
}

#[test]
fn game_code_sets_parties_and_tests_conditions() {
    let game = Stagehand::default();
    let mut town = game.rig();
    town.join("ann");
    let holds = |scene: &Scene| {
        let json =
            r#"{"all": [{"party_size": {"min": 2}}, {"object": {"id": "wall", "min_value": 2}}]}"#;
        scene.holds(&Condition::parse(json).unwrap(), scene.find_player("ann"))
    };
    game.play(&mut town, move |scene| {
        assert!(!holds(scene));
        scene.set_party("red", &["ann", "bob"]);
    });
    game.play(&mut town, move |scene| assert!(holds(scene)));
    let fault = Condition::parse(r#"{"has_flg": "a"}"#).unwrap_err().to_string();
    assert!(fault.contains("did you mean \"has_flag\"?"), "{fault}");
}

#[test]
fn game_code_and_rules_read_what_the_map_says_of_an_object() {
    let stocked = |call: &RuleCall<'_>| {
        assert_eq!(call.position, Some([5.0, 0.0, 5.0].into()));
        let item = format!("{}.{}", call.definition, call.properties["holds"].as_str().unwrap());
        Ok(Change::new().grant(&item, call.initial_value.unsigned_abs()))
    };
    let rule: Arc<dyn Rule> = Arc::new(stocked);
    let extensions = Extensions { rules: [("stocked".into(), rule)].into(), source: None };
    let urn = r#"{"id": "urn", "kind": "pot", "rule": "stocked", "initial_value": 3}"#;
    let objects = r#""objects": [
        {"id": "a", "definition": "urn", "at": [5, 6], "radius": 1, "properties": {"holds": "ash"}},
        {"id": "b", "definition": "urn", "at": [9, 9], "radius": 1}]"#;
    let mut town = Rig::new(&yard("", urn, objects, &extensions), ());
    let ann = town.join("ann");
    town.use_(ann, "a");
    assert_eq!(town.items(ann), [("urn.ash", 3)]);

    let scene = town.zone.view();
    assert!(scene.objects().map(|(_, it)| it.id()).eq(["a", "b"]));
    let object = scene.resolve("a").unwrap();
    let it = scene.placement(object).unwrap();
    assert_eq!(
        (it.definition(), it.kind(), it.scope(), it.initial_value()),
        ("urn", "pot", Scope::PerInstance, 3)
    );
    assert_eq!(it.properties()["holds"], "ash");

    let (replica, number) = (town.replica(ann), scene.entity_ref(object).unwrap());
    assert_eq!(replica.object_entity("a"), Some(number));
    assert_eq!(replica.object_of(number).unwrap().placement, "a");
    assert_eq!(replica.object_of(replica.zone().avatar), None);
}

#[test]
fn a_test_zone_asks_the_reset_policy() {
    struct Host;
    impl Game for Host {
        fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
            scene.player(player).unwrap().name() == "ann"
        }
    }
    let objects = placed(&[("a", "lamp", [5.0, 6.0])]);
    let world = yard("", r#"{"id": "lamp", "rule": "flag"}"#, &objects, &Extensions::default());
    let mut zone = super::rig::test_zone(world, || Box::new(Host));
    zone.join("ann");
    zone.join("bob");
    zone.interact("bob", "a", None, b"").unwrap();
    assert_eq!([zone.reset("bob"), zone.reset("ann")], [Err(Refusal::ResetRefused), Ok(1)]);
}
