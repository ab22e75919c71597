//! A zone whose game only notes what it hears, so that a test can play the game's part.

use std::collections::BTreeMap;
use std::fs;
use std::ops::{Deref, DerefMut};

use zoned::{
    App, CallId, Game, GameRecord, GameRecordKey, Item, Json, PlayerId, Refusal, Saved, Scene,
    TestZone, Transaction, json,
};

#[derive(Default)]
pub(crate) struct Listener {
    finished: BTreeMap<CallId, Result<(), Refusal>>,
    records: BTreeMap<CallId, GameRecord>,
    /// What each checkpoint saves for the zone and for every player.
    pub(crate) state: Option<u32>,
}

pub(crate) struct Market(TestZone);

impl Game for Listener {
    fn started(&mut self, _: &mut Scene, saved: Option<&Saved>) {
        self.state = saved.map(|it| it.read().unwrap());
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        self.state.as_ref().map(Saved::of)
    }

    fn save_player(&self, scene: &Scene, _: PlayerId) -> Option<Saved> {
        self.save(scene)
    }

    fn call_finished(&mut self, _: &mut Scene, call: CallId, result: Result<(), Refusal>) {
        assert_eq!(self.finished.insert(call, result), None, "a call finishes once");
    }

    fn record_read(&mut self, _: &mut Scene, call: CallId, record: &GameRecord) {
        self.records.insert(call, record.clone());
    }
}

impl Market {
    /// Ann and bob are in it with 10 gold each.
    pub(crate) fn open() -> Self {
        let mut market = Self(town(App::new(|_| Listener::default())));
        for player in ["ann", "bob"] {
            market.join(player);
            market.run(plain().give(player, "gold", 10)).unwrap();
        }
        market
    }

    pub(crate) fn listener(&mut self) -> &mut Listener {
        self.game().unwrap()
    }

    /// Steps until the call has finished, and once more for its frame. An error is a refusal's reason.
    pub(crate) fn finish(&mut self, call: CallId) -> Result<(), String> {
        let result = self.until(|it| it.finished.get(&call).cloned());
        self.step();
        result.map_err(|it| it.reason().into())
    }

    pub(crate) fn run(&mut self, transaction: Transaction) -> Result<(), String> {
        let call = self.scene().transact(transaction);
        self.finish(call)
    }

    /// The reason for which the transaction is refused.
    pub(crate) fn refusal(&mut self, transaction: Transaction) -> String {
        self.run(transaction).unwrap_err()
    }

    pub(crate) fn read(&mut self, key: GameRecordKey) -> GameRecord {
        let call = self.scene().read_record(key).unwrap();
        self.until(|it| it.records.remove(&call))
    }

    /// Makes a sword for a player.
    pub(crate) fn sword(&mut self, player: &str) -> Item {
        let before = self.items(player);
        self.run(plain().make_item(player, "sword", json!({"sharpness": 3}))).unwrap();
        self.items(player).into_iter().find(|it| !before.contains(it)).unwrap()
    }

    /// Ann's and bob's.
    pub(crate) fn gold(&self) -> [u64; 2] {
        ["ann", "bob"].map(|it| self.item_count(it, "gold"))
    }

    fn until<T>(&mut self, mut found: impl FnMut(&mut Listener) -> Option<T>) -> T {
        let mut steps = (0..500).map(|_| found(self.listener()).ok_or_else(|| self.step()));
        steps.find_map(Result::ok).expect("the call ends")
    }
}

impl Deref for Market {
    type Target = TestZone;

    fn deref(&self) -> &TestZone {
        &self.0
    }
}

impl DerefMut for Market {
    fn deref_mut(&mut self) -> &mut TestZone {
        &mut self.0
    }
}

pub(crate) fn plain() -> Transaction {
    Transaction::repeatable("test")
}

/// An empty town, whose objects are within reach of the spawn.
pub(crate) fn town(app: App) -> TestZone {
    let counter = |id: &str, mut more: Json| {
        more["id"] = id.into();
        more["rule"] = "counter".into();
        more["initial_value"] = 1000.into();
        more
    };
    let key = json!({"unique": "key", "data": {"door": "crypt"}});
    let definitions = [
        counter("rack", json!({"grants": [key]})),
        counter("door", json!({"conditions": [{"has_item": key}], "event_ids": ["creak"]})),
        counter("lock", json!({"costs": [key]})),
        counter("urn", json!({"scope": "per_player", "grants": [{"table": "urn"}]})),
    ];
    let entries = json!([
        {"weight": 3, "grants": [{"item_id": "bone", "quantity": 1}]},
        {"weight": 1, "grants": [{"unique": "ring"}]},
    ]);
    let objects = definitions
        .iter()
        .map(|it| json!({"id": it["id"], "definition": it["id"], "at": [6.5, 5], "radius": 0.1}));
    let town = json!({
        "id": "town", "bounds": {"min": [0, 0], "max": [30, 10]}, "spawn": [5, 5],
        "objects": Json::from_iter(objects),
    });
    let catalog =
        json!({"definitions": definitions, "loot_tables": [{"id": "urn", "entries": entries}]});

    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("zones")).unwrap();
    for (file, text) in [
        ("world.toml", "name = 'market'\nstart_zone = 'town'".into()),
        ("world_object_catalog.json", catalog.to_string()),
        ("zones/town.json", town.to_string()),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    app.test(folder.path(), "town").unwrap()
}

/// Lists inside each other.
pub(crate) fn nested(levels: usize) -> Json {
    (0..levels).fold(Json::Null, |inner, _| json!([inner]))
}
