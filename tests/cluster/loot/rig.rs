//! Two real zones and their zone_stores on a real store, stepped by hand in virtual time.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use zoned_actors::{Opened, ZoneStore};
use zoned_ids::Revision;
use zoned_objects::{Character, Owner, Refusal, Scope, Stack};
use zoned_store::value::{decode, decode_or_default};
use zoned_store::{Holder, InstanceRequest, Lease, Login, Node, PartyChange, Store, parties};
use zoned_zone::{
    Action, AdminChange, AdminRequest, Done, Input, Key, Levels, Message, Outcome, Outputs,
    SessionId, Settlement, Watch, WatchKey, Zone,
};

use super::model::{Inventories, OBJECTS, PLAYERS};

/// Stands for the operator among the askers, who are otherwise players.
const OPERATOR: usize = usize::MAX;

/// What befalls the first commit of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mishap {
    None,
    NeverSent,
    AnswerLost,
    /// The zone restarts, and the commit reaches the store only afterwards.
    CrashBefore,
    CrashAfter,
}

impl Mishap {
    pub(super) const ALL: [Self; 4] =
        [Self::NeverSent, Self::AnswerLost, Self::CrashBefore, Self::CrashAfter];
}

struct Run {
    zone: Zone,
    zone_store: ZoneStore,
    inputs: Vec<Input>,
    watch_keys: Vec<WatchKey>,
}

#[derive(Clone, Copy)]
enum Ask {
    Use(u32, &'static str),
    Reset(usize, Scope, u64),
}

pub(super) struct Rig {
    pub(super) now_ms: u64,
    store: Arc<Store>,
    node: Node,
    levels: Levels,
    zones: Vec<String>,
    runs: BTreeMap<usize, Run>,
    /// By asker. A restarted zone is asked again, as a gateway would.
    unanswered: BTreeMap<usize, Ask>,
    numbers: [u32; PLAYERS.len()],
    last_committed: BTreeMap<usize, (Ask, Done)>,
    resets: u64,
    revisions: BTreeMap<Key, Revision>,
}

impl Rig {
    pub(super) async fn start(store: Arc<Store>) -> Self {
        let node = Node { name: "a".into(), incarnation: 1, address: String::new() };
        store.renew(&Lease { is_first: true, ..Lease::new(node.clone(), 600_000) }).await.unwrap();
        let mut zones = Vec::new();
        for key in ["a", "b"] {
            let wanted = InstanceRequest {
                prefix: "cave".into(),
                holder: Holder::Key(key.into()),
                max_held: 1,
            };
            zones.push(store.provide(&wanted).await.unwrap().unwrap());
        }
        let (runs, unanswered, numbers, last_committed, resets, revisions) = Default::default();
        let mut rig = Self {
            now_ms: 1,
            store,
            node,
            levels: levels(),
            zones,
            runs,
            unanswered,
            numbers,
            last_committed,
            resets,
            revisions,
        };
        rig.restart(0).await;
        rig.restart(1).await;
        rig
    }

    pub(super) async fn restart(&mut self, index: usize) {
        let name = self.zones[index].as_str().into();
        let Opened { zone_store, records, .. } =
            ZoneStore::open(self.store.clone(), &self.node, &name, self.levels.world().clone())
                .await
                .unwrap();
        let mut inputs = Vec::new();
        for player in (index..PLAYERS.len()).step_by(2) {
            let login = Login {
                player: PLAYERS[player].into(),
                id: "login".into(),
                resume: self.store.character(PLAYERS[player]).await.unwrap().is_some(),
                ..Login::default()
            };
            let arrival = zone_store.admit(SessionId(player as u64), &login).await.unwrap();
            inputs.push(Input::Join(Box::new(arrival)));
        }
        let start = zoned_zone::Start { name, records, ..Default::default() };
        let zone = Zone::start(&self.levels, start, Box::new(())).unwrap();
        self.runs.insert(index, Run { zone, zone_store, inputs, watch_keys: Vec::new() });
        for (asker, ask) in self.unanswered.clone() {
            if zone_of(asker, ask) == index {
                self.ask(asker, ask);
            }
        }
    }

    /// Returns who was granted, in the order of their commits, and who was refused by a rule.
    pub(super) async fn race(
        &mut self,
        players: &[usize],
        placement: &'static str,
        mishap: Mishap,
    ) -> (Vec<usize>, Vec<usize>) {
        for &player in players {
            self.numbers[player] += 1;
            self.ask(player, Ask::Use(self.numbers[player], placement));
        }
        let (mut granted, mut refused) = (Vec::new(), Vec::new());
        for (player, outcome) in self.run(mishap).await {
            match outcome {
                Ok(done @ Done::Interacted { revision, .. }) => {
                    granted.push((revision, player));
                    let ask = Ask::Use(self.numbers[player], placement);
                    self.last_committed.insert(player, (ask, done));
                }
                Err(Refusal::StoreUnavailable) => assert_eq!(mishap, Mishap::NeverSent),
                _ => refused.push(player),
            }
        }
        granted.sort();
        (granted.into_iter().map(|(_, player)| player).collect(), refused)
    }

    pub(super) async fn retry(&mut self, player: usize) {
        let Some((ask, done)) = self.last_committed.get(&player).cloned() else { return };
        self.ask(player, ask);
        assert_eq!(self.run(Mishap::None).await, [(player, Ok(done))]);
    }

    /// Says whether it happened.
    pub(super) async fn reset(&mut self, zone: usize, scope: Scope, mishap: Mishap) -> bool {
        self.resets += 1;
        self.ask(OPERATOR, Ask::Reset(zone, scope, self.resets));
        self.run(mishap).await[0].1.is_ok()
    }

    pub(super) async fn set_party(&self, party: &str, members: &[usize]) {
        let change = PartyChange::Set(members.iter().map(|&it| PLAYERS[it].into()).collect());
        parties::change(&self.store, party, &change).await.unwrap().unwrap();
    }

    pub(super) async fn tell(&mut self) {
        self.run(Mishap::None).await;
        for run in self.runs.values_mut() {
            run.inputs.push(run.zone_store.refresh(run.watch_keys.clone(), &[]).await.unwrap());
        }
        self.run(Mishap::None).await;
    }

    pub(super) async fn stored_inventories(&self) -> Inventories {
        let mut inventories = Inventories::default();
        for (inventory, player) in inventories.iter_mut().zip(PLAYERS) {
            let stored = self.store.character(player).await.unwrap().unwrap();
            let character: Character = decode_or_default(&stored.character).unwrap();
            inventory.extend(character.inventory.iter().map(|(item, count)| (item.into(), count)));
        }
        inventories
    }

    pub(super) async fn inventories_by_the_feed(&self) -> Inventories {
        let mut inventories = Inventories::default();
        for (_, bytes) in self.store.feed(0, 10_000).await.unwrap().entries {
            let entry: Value = decode(&bytes).unwrap();
            let inventory =
                &mut inventories[PLAYERS.iter().position(|it| entry["player"] == *it).unwrap()];
            for (list, sign) in [("grants", 1), ("costs", -1)] {
                for stack in serde_json::from_value::<Vec<Stack>>(entry[list].clone()).unwrap() {
                    let count = inventory.entry(stack.item_id.to_string()).or_default();
                    *count = count.checked_add_signed(sign * i64::from(stack.quantity)).unwrap();
                }
            }
            inventory.retain(|_, count| *count > 0);
        }
        inventories
    }

    pub(super) async fn assert_no_revision_fell(&mut self) {
        let players = PLAYERS.map(|it| [Owner::Player(it.into()), Owner::PartyOfOne(it.into())]);
        let owners = (players.into_iter().flatten())
            .chain(["red", "blue", "green"].map(|it| Owner::Party(it.into())))
            .chain(self.zones.iter().map(|it| Owner::Instance(it.as_str().into())))
            .chain([Owner::Global]);
        let loaded =
            self.runs[&0].zone_store.refresh(owners.map(WatchKey::Records).collect(), &[]).await;
        let Ok(Input::Learned { facts, .. }) = loaded else { panic!("{loaded:?}") };
        let now: BTreeMap<_, _> = facts.into_iter().map(|it| (it.key, it.revision)).collect();
        for (key, before) in &self.revisions {
            assert!(now.get(key) >= Some(before), "{key:?}");
        }
        self.revisions = now;
    }

    fn ask(&mut self, asker: usize, ask: Ask) {
        self.unanswered.insert(asker, ask);
        self.runs.get_mut(&zone_of(asker, ask)).unwrap().inputs.push(match ask {
            Ask::Use(number, placement) => Input::Request {
                session: SessionId(asker as u64),
                number,
                zone: String::new(),
                action: Action::Interact {
                    placement: placement.into(),
                    verb: None,
                    payload: Vec::new(),
                },
            },
            Ask::Reset(_, scope, number) => Input::Admin(
                number,
                AdminRequest {
                    request_id: number.to_string().into(),
                    is_one_off: false,
                    player: None,
                    change: AdminChange::Reset(vec![scope]),
                },
            ),
        });
    }

    /// Steps both zones until neither has anything left to hear, and returns their answers.
    async fn run(&mut self, mut mishap: Mishap) -> Vec<(usize, Outcome)> {
        let mut answers = Vec::new();
        while self.runs.values().any(|run| !run.inputs.is_empty()) {
            for index in 0..self.zones.len() {
                let (run, mut out) = (self.runs.get_mut(&index).unwrap(), Outputs::default());
                run.zone.step(self.now_ms, run.inputs.drain(..), &mut out);
                for (session, message) in std::mem::take(&mut out.messages) {
                    if let Message::Reply(_, outcome) = message {
                        answers.push((session.0 as usize, outcome));
                    }
                }
                answers.extend(out.admin_answers.drain(..).map(|(_, it)| (OPERATOR, it)));
                self.unanswered.retain(|asker, _| answers.iter().all(|(it, _)| it != asker));
                self.serve(index, out, &mut mishap).await;
            }
        }
        assert!(self.unanswered.is_empty());
        answers
    }

    async fn serve(&mut self, index: usize, out: Outputs, mishap: &mut Mishap) {
        let run = self.runs.get_mut(&index).unwrap();
        for watch in out.watches {
            match watch {
                Watch::Stop(watch_key) => run.watch_keys.retain(|it| *it != watch_key),
                Watch::Start(watch_key) => {
                    run.watch_keys.push(watch_key.clone());
                    run.inputs.push(run.zone_store.refresh(vec![watch_key], &[]).await.unwrap());
                }
            }
        }
        for batch in out.batches {
            let mishap = std::mem::replace(mishap, Mishap::None);
            if matches!(mishap, Mishap::AnswerLost | Mishap::CrashAfter) {
                run.zone_store.settle(&batch, 0).await.unwrap();
            }
            let (id, settlement) = match mishap {
                Mishap::None | Mishap::AnswerLost => {
                    run.zone_store.settle(&batch, 0).await.unwrap()
                }
                Mishap::NeverSent => (batch[0].id, Settlement::Unavailable),
                Mishap::CrashBefore | Mishap::CrashAfter => {
                    let crashed = self.runs.remove(&index).unwrap();
                    self.restart(index).await;
                    return drop(crashed.zone_store.settle(&batch, 0).await);
                }
            };
            run.inputs.push(Input::Settled(id, settlement));
        }
    }
}

fn zone_of(asker: usize, ask: Ask) -> usize {
    if let Ask::Reset(zone, ..) = ask { zone } else { asker % 2 }
}

fn levels() -> Levels {
    let definitions = OBJECTS.map(|it| {
        let one = |item| json!([{"item_id": item, "quantity": 1}]);
        json!({
            "id": it.id, "rule": it.rule, "initial_value": it.uses, "reach_check": false,
            "scope": Scope::NAMED.iter().find(|(_, scope)| *scope == it.scope).unwrap().0,
            "grants": one(it.id), "costs": it.cost.map(one), "respawn_after_ms": it.respawn_ms,
        })
    });
    let objects =
        OBJECTS.map(|it| json!({"id": it.id, "definition": it.id, "at": [9, 9], "radius": 1}));
    let map = |id: &str| {
        let bounds = json!({"min": [0, 0], "max": [20, 20]});
        json!({
            "id": id, "template": id == "cave", "bounds": bounds, "spawn": [3, 3],
            "objects": objects,
        })
    };
    let files = [
        ("world.toml", "name = 'loot'\nstart_zone = 'town'".to_owned()),
        ("world_object_catalog.json", json!({"definitions": definitions}).to_string()),
        ("zones/town.json", map("town").to_string()),
        ("zones/cave.json", map("cave").to_string()),
    ];
    let files = files.iter().map(|(path, text)| (*path, &**text));
    Levels::new(Arc::new(
        zoned_content::check_files(files, &Default::default()).into_world().unwrap(),
    ))
}
