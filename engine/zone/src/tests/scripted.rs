//! A market with contended objects, and a game whose hooks a test writes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use zoned_content::{Extensions, World};
use zoned_objects::{Change, Refusal, Rule, RuleCall};

use super::rig::{Rig, placed, yard};
use crate::*;

const THINGS: &str = r#"
    {"id": "well", "rule": "counter", "limit": 1000000},
    {"id": "tap", "rule": "counter", "limit": 1000000, "scope": "global"},
    {"id": "stall", "rule": "counter", "limit": 2,
     "grants": [{"item_id": "gold", "quantity": 1}]},
    {"id": "lever", "rule": "flag"},
    {"id": "gift", "rule": "claim_once", "scope": "per_player",
     "conditions": [{"object": {"id": "lever", "state": "on"}}],
     "grants": [{"item_id": "gold", "quantity": 1}]},
    {"id": "wall", "rule": "durability", "initial_value": 2},
    {"id": "echo", "rule": "echo", "initial_state_id": "here", "states": [{"id": "here"}]}"#;

/// Makes the payload the name of whatever the verb says.
fn echo(call: &RuleCall<'_>) -> Result<Change, Refusal> {
    let name = &String::from_utf8_lossy(call.payload);
    Ok(match call.verb {
        "flag" => Change::new().flag(name, true),
        "event" => Change::new().event(name),
        _ => Change::new().grant(name, 1),
    })
}

/// Every object is within reach of the spawn.
pub(super) fn market() -> World {
    let rule: Arc<dyn Rule> = Arc::new(echo);
    let extensions = Extensions { rules: [("echo".into(), rule)].into(), source: None };
    let ids = ["well", "tap", "stall", "lever", "gift", "wall", "echo"];
    let things = THINGS.replace(r#""rule""#, r#""reach_check": false, "rule""#);
    yard("", &things, &placed(&ids.map(|id| (id, id, [30.0, 30.0]))), &extensions)
}

type Hook = Arc<dyn Fn(&mut Scene, Option<PlayerId>) + Send + Sync>;

/// Notes what it hears. Its clones share the notes and the hooks, but not what they save.
#[derive(Clone, Default)]
pub(super) struct Scripted {
    heard: Arc<Mutex<Vec<String>>>,
    hooks: BTreeMap<&'static str, Hook>,
    /// How often each player has been seen to leave, which is their saved state.
    farewells: BTreeMap<PlayerId, u32>,
}

impl Scripted {
    pub(super) fn on(
        mut self,
        hook: &'static str,
        run: impl Fn(&mut Scene, Option<PlayerId>) + Send + Sync + 'static,
    ) -> Self {
        self.hooks.insert(hook, Arc::new(run));
        self
    }

    pub(super) fn open(&self) -> Rig {
        Rig::new(&market(), self.clone())
    }

    pub(super) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    fn hear(&self, hook: &str, detail: &str, scene: &mut Scene, player: Option<PlayerId>) {
        self.heard.lock().unwrap().push(format!("{hook} {detail}").trim().into());
        if let Some(run) = self.hooks.get(hook) {
            run(scene, player);
        }
    }

    fn hear_of(&self, hook: &str, change: &ObjectChange, scene: &mut Scene) {
        let player = change.player.as_ref().and_then(|it| scene.find_player(it));
        self.hear(hook, &format!("{} {}", change.placement, change.record.value), scene, player);
    }
}

impl Game for Scripted {
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let saved = scene.player(player).unwrap().saved();
        self.farewells.insert(player, saved.map_or(0, |it| it.read().unwrap()));
    }

    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {
        *self.farewells.get_mut(&player).unwrap() += 1;
        if let Some(run) = self.hooks.get("leaving") {
            run(scene, Some(player));
        }
    }

    fn save_player(&self, _: &Scene, player: PlayerId) -> Option<Saved> {
        self.farewells.get(&player).map(Saved::of)
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        self.hear_of("changed", change, scene);
    }

    fn destroyed(&mut self, scene: &mut Scene, hit: &ObjectChange) {
        self.hear_of("destroyed", hit, scene);
    }

    fn world_state_changed(&mut self, scene: &mut Scene, from: &str, to: &str) {
        self.hear("switched", &format!("{from} {to}"), scene, None);
    }

    fn call_finished(&mut self, scene: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        let reason = result.as_ref().err().map_or("", Refusal::reason);
        self.hear("finished", reason, scene, scene.find_player("ann"));
    }
}

pub(super) fn gold(quantity: u32) -> Grant {
    Grant::repeatable("wage").item("gold", quantity)
}

impl Rig {
    pub(super) fn grant(&mut self, player: &str, grant: Grant) {
        let player = self.player(player);
        self.scene().grant(player, grant);
    }

    /// How much gold a player has in the store.
    pub(super) fn gold(&self, player: &str) -> u64 {
        self.stored.characters.get(player).map_or(0, |(it, _)| it.inventory.count("gold"))
    }

    /// How many commits each batch in flight has.
    pub(super) fn batch_sizes(&self) -> Vec<usize> {
        self.unsettled.iter().map(Vec::len).collect()
    }

    pub(super) fn crowd(&mut self, count: usize) -> Vec<SessionId> {
        let arrivals: Vec<_> = (0..count).map(|it| self.arrival(&format!("p{it}"))).collect();
        let sessions = arrivals.iter().map(|it| it.session).collect();
        self.inputs.extend(arrivals.into_iter().map(Input::Join));
        self.run(2);
        sessions
    }
}
