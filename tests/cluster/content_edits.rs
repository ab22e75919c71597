//! Edits of the content that would pay again, and the two ways past their refusal.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use zoned_client::{Client, Credential};

use crate::harness::{
    Adventurer, Deployment, Finished, Fleet, Redis, SECRETS, Server, Shape, Wire, eventually,
    free_address, patiently, run, world_of, zoned,
};

const SCOPES: [&str; 4] = ["per_player", "per_party", "per_instance", "global"];

fn chest(id: &str, scope: &str) -> Value {
    json!({"id": id, "rule": "claim_once", "scope": scope,
           "grants": [{"item_id": "gold", "quantity": 10}]})
}

/// A world whose town has one chest of `scope`, with these further keys.
fn one_chest(scope: &str, mut keys: Value) -> TempDir {
    keys["definition"] = json!("chest");
    keys["at"] = json!([6, 5]);
    keys["radius"] = json!(0.3);
    world_of(&json!([chest("chest", scope)]), json!({"objects": [keys]}))
}

/// A zone with a chest of each scope, whose id is the scope after `prefix`. If `is_renamed`, it
/// says that it was the town, and that its chests had no prefix.
fn every_scope(zone: &str, prefix: &str, is_renamed: bool) -> TempDir {
    let objects = SCOPES.iter().zip([4, 5, 6, 7]).map(|(scope, z)| {
        json!({"id": format!("{prefix}{scope}"), "definition": scope, "at": [6, z], "radius": 0.3,
               "formerly": is_renamed.then_some([scope])})
    });
    let definitions = SCOPES.iter().map(|it| chest(it, it)).collect();
    let world = world_of(&definitions, json!({"objects": objects.collect::<Value>()}));
    let file = world.path().join("zones/town.json");
    let mut map: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    map["id"] = json!(zone);
    map["formerly"] = json!(is_renamed.then_some(["town"]));
    fs::write(file, map.to_string()).unwrap();
    set_settings(&world, &format!("name = 'test'\nstart_zone = '{zone}'"));
    world
}

fn set_settings(world: &TempDir, text: &str) {
    fs::write(world.path().join("world.toml"), text).unwrap();
}

fn path(folder: &TempDir) -> &str {
    folder.path().to_str().unwrap()
}

/// Saves the files of `edited` over those in `folder`.
fn save(folder: &Path, edited: &TempDir) {
    for file in ["world.toml", "world_object_catalog.json", "zones/town.json"] {
        fs::copy(edited.path().join(file), folder.join(file)).unwrap();
    }
}

/// It failed, and said all of `words`.
#[track_caller]
fn assert_refused(finished: &Finished, words: &[&str]) {
    let text = [&*finished.stdout, &finished.stderr].concat();
    assert!(finished.status == Some(1) && words.iter().all(|it| text.contains(it)), "{finished:?}");
}

fn token_in(refusal: &Finished) -> String {
    let text = [&*refusal.stdout, &refusal.stderr].concat();
    text.split_once("--pay-again ").unwrap().1.split_whitespace().next().unwrap().to_owned()
}

/// Uses an object, and returns how much gold that paid.
async fn gain(player: &Client, placement: &str) -> u64 {
    let before = player.count("gold");
    if let Err(refusal) = player.interact(placement, None).await {
        assert!(["not_interactable", "already_claimed"].contains(&refusal.reason()), "{refusal}");
    }
    player.count("gold") - before
}

/// One data folder, on which `zoned dev` runs one release after another.
struct Desk {
    data: TempDir,
    players: String,
    admin: String,
}

impl Desk {
    fn new() -> Self {
        Self { data: tempfile::tempdir().unwrap(), players: free_address(), admin: free_address() }
    }

    fn dev(&self, world: &TempDir, flags: &[&str]) -> Command {
        let mut dev = zoned(&["dev", path(world), "--data", path(&self.data)]);
        dev.args(["--listen", &self.players, "--admin-listen", &self.admin]).args(flags);
        dev
    }

    async fn connect(&self) -> Client {
        let url = Wire::Grpc.url(&self.players);
        Client::connect(&url, Credential::Name("ann".into())).await.unwrap()
    }

    async fn admin(&self, args: &[&str]) -> Finished {
        run(zoned(&["admin", "--json", "--url", &Wire::Grpc.url(&self.admin)]).args(args)).await
    }

    /// Runs `world` for as long as it takes Ann to use `placement`, and returns what that paid.
    async fn play(&self, world: &TempDir, flags: &[&str], placement: &str) -> u64 {
        let mut dev = Server::start(self.dev(world, flags)).await;
        let paid = gain(&self.connect().await, placement).await;
        dev.kill().await;
        paid
    }
}

async fn start_fleet(world: TempDir) -> Fleet {
    let mut fleet = Fleet::new(world, Redis::start().await);
    fleet.without_game().launch("a", 1).await;
    fleet
}

/// What a node and a gateway say as they refuse to start.
async fn try_to_start(fleet: &Fleet) -> [Finished; 2] {
    let ports = ["gateway", "--listen", &free_address(), "--admin-listen", &free_address()];
    [run(&mut fleet.node("z", &free_address())).await, run(&mut fleet.command(&ports)).await]
}

/// Starts a node and a gateway beside those that run, and stops those.
async fn deploy(fleet: &mut Fleet, node: &str) {
    fleet.launch(node, 1).await;
    fleet.gateways.remove(0);
    for (_, mut old) in fleet.nodes.extract_if(.., |name, _| name != node) {
        old.signal("TERM").await;
        old.exit_status().await;
    }
}

#[tokio::test]
async fn dev_pays_again_only_for_the_edit_that_its_flag_names() {
    let desk = Desk::new();
    assert_eq!(desk.play(&one_chest("per_player", json!({"id": "a"})), &[], "a").await, 10);

    let shared = one_chest("global", json!({"id": "a"}));
    let refusal = run(&mut desk.dev(&shared, &[])).await;
    assert_refused(&refusal, &["town.json", "object \"a\"", "scope per_player again"]);
    let flag = ["--pay-again", &token_in(&refusal)];
    assert_eq!(desk.play(&shared, &flag, "a").await, 10);

    let renamed = one_chest("global", json!({"id": "b"}));
    assert_refused(&run(&mut desk.dev(&renamed, &flag)).await, &["\"formerly\": [\"a\"]"]);
    let renamed = one_chest("global", json!({"id": "b", "formerly": ["a"]}));
    assert_eq!(desk.play(&renamed, &[], "b").await, 0);
    assert_eq!(desk.play(&one_chest("per_player", json!({"id": "a"})), &[], "a").await, 0);
}

#[tokio::test]
async fn a_reload_is_refused_until_the_records_are_carried_over() {
    let world = every_scope("town", "", false);
    let folder = world.path().to_owned();
    let mut fleet = start_fleet(world).await;
    fleet.launch("", 1).await;
    let ann = fleet.connect("ann", 0).await;
    for scope in SCOPES {
        assert_eq!(gain(&ann, scope).await, 10);
    }

    save(&folder, &every_scope("city", "", false));
    let words = ["town.json", "\"global\"", "\"formerly\": [\"town\"]", "--pay-again city/"];
    assert_refused(&fleet.admin(&["reload"]).await, &words);
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &words));
    assert_eq!(fleet.zones().await["town"]["epoch"], 1);

    save(&folder, &every_scope("city", "new_", true));
    assert_eq!(fleet.admin(&["reload"]).await.status, Some(0));
    patiently("the new zone", ann.wait_until(|it| it.zone().name == "city")).await.unwrap();
    for scope in SCOPES {
        let id = format!("new_{scope}");
        assert_eq!(gain(&ann, &id).await, 0, "{scope}");
        for gateway in &fleet.gateways {
            let url = Wire::Grpc.url(&gateway.admin_address);
            let args = ["admin", "--json", "--url", &url, "object", "city", &id, "--player", "ann"];
            let read = async || run(&mut zoned(&args)).await;
            let found = eventually(read, |it| it.status == Some(0)).await;
            assert_eq!(found.json()["state"], "claimed", "{scope}");
        }
    }

    // The receipt follows too, or another party would pay her again.
    assert_eq!(fleet.admin(&["party", "set", "red", "ann"]).await.status, Some(0));
    let offered = ann.wait_until(|it| it.object("new_per_party").is_some());
    patiently("the party's chest", offered).await.unwrap();
    assert_eq!((gain(&ann, "new_per_party").await, ann.count("gold")), (0, 40));
}

#[tokio::test]
async fn a_rolling_deploy_and_its_rollback_pay_each_chest_once() {
    let (old, new) = (every_scope("town", "", false), every_scope("town", "new_", true));
    let mut fleet = start_fleet(every_scope("town", "", false)).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!([gain(&ann, "per_player").await, gain(&ann, "global").await], [10, 10]);

    fleet.set("ZONED_WORLD", path(&new)).launch("n", 0).await;
    assert_eq!(fleet.admin(&["move", "town", "n"]).await.status, Some(0));
    patiently("the new ids", ann.wait_until(|it| it.object("new_per_party").is_some()))
        .await
        .unwrap();
    for (scope, expected) in SCOPES.into_iter().zip([0, 10, 10, 0]) {
        assert_eq!(gain(&ann, &format!("new_{scope}")).await, expected, "{scope}");
    }
    drop(ann);

    deploy(fleet.set("ZONED_WORLD", path(&old)), "o").await;
    let ann = fleet.connect("ann", 0).await;
    for scope in SCOPES {
        assert_eq!(gain(&ann, scope).await, 0, "{scope}");
    }
    assert_eq!(ann.count("gold"), 40);
}

#[tokio::test]
async fn a_map_that_runs_under_both_its_names_at_once_pays_once() {
    let new = every_scope("city", "new_", true);
    let mut fleet = start_fleet(every_scope("town", "", false)).await;
    let ann = fleet.connect("ann", 0).await;
    fleet.set("ZONED_WORLD", path(&new)).launch("n", 1).await;
    let bob = Client::connect(&fleet.url(1), Credential::Name("bob".into())).await.unwrap();
    assert_eq!([ann.zone(), bob.zone()], ["town", "city"]);

    assert_eq!([gain(&ann, "per_instance").await, gain(&bob, "new_per_instance").await], [10, 0]);
    assert_eq!(gain(&bob, "new_global").await, 10);
    patiently("the news", ann.wait_until(|it| it.object("global").is_none())).await.unwrap();
}

#[tokio::test]
async fn an_earlier_release_becomes_the_latest_only_once_every_node_runs_it() {
    let old = one_chest("per_player", json!({"id": "a"}));
    let new = one_chest("global", json!({"id": "a"}));
    let mut fleet = start_fleet(one_chest("per_player", json!({"id": "a"}))).await;
    let [refusal, _] = try_to_start(fleet.set("ZONED_WORLD", path(&new))).await;
    deploy(fleet.set("ZONED_PAY_AGAIN", token_in(&refusal)), "b").await;

    // Which scope an unrelated edit may have tells which release it is compared with.
    let url = fleet.redis.url();
    let accepted_scopes = async || {
        let mut accepted = Vec::new();
        for scope in ["per_player", "global"] {
            let edited = one_chest(scope, json!({"id": "a", "formerly": "unused"}));
            let checked = run(&mut zoned(&["check", path(&edited), "--redis", &url])).await;
            accepted.extend((checked.status == Some(0)).then_some(scope));
        }
        accepted
    };
    fleet.set("ZONED_WORLD", path(&old)).launch("s", 1).await;
    let has_joined = ["HEXISTS", "zoned:test:{0}:values:content::", "rollbacks"];
    eventually(async || fleet.redis.query::<bool>(&has_joined).await.unwrap(), |it| *it).await;
    assert_eq!(accepted_scopes().await, ["global"]);

    deploy(&mut fleet, "o").await;
    eventually(accepted_scopes, |it| *it == ["per_player"]).await;
}

#[tokio::test]
async fn a_renamed_world_is_recognised_whatever_it_pays() {
    let bare = world_of(&json!([]), json!({}));
    let mut fleet = start_fleet(world_of(&json!([]), json!({}))).await;
    let _ann = fleet.connect("ann", 0).await;
    assert_eq!(fleet.admin(&["grant", "ann", "gold=100"]).await.status, Some(0));
    set_settings(&bare, "name = 'saga'\nstart_zone = 'town'");
    fleet.set("ZONED_WORLD", path(&bare));
    let words = ["formerly = [\"test\"]"];
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &words));
    forget_the_manifest(&fleet).await;
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &words));

    let (desk, world) = (Desk::new(), one_chest("per_player", json!({"id": "a"})));
    assert_eq!(desk.play(&world, &["--hang-ms", "20000"], "a").await, 10);
    let catalog = world.path().join("world_object_catalog.json");
    fs::write(&catalog, fs::read_to_string(&catalog).unwrap().replace("10", "12")).unwrap();
    set_settings(&world, "name = 'saga'\nstart_zone = 'town'");
    assert_refused(&run(&mut desk.dev(&world, &[])).await, &words);
}

/// Makes the store look as the first release would have left it.
async fn forget_the_manifest(fleet: &Fleet) {
    let delete = ["HDEL", "zoned:test:{0}:values:content::", "manifest"];
    assert_eq!(fleet.redis.query::<u32>(&delete).await.unwrap(), 1);
}

#[tokio::test]
async fn a_world_without_a_manifest_gets_one_and_keeps_its_records() {
    let mut fleet = start_fleet(one_chest("per_player", json!({"id": "a"}))).await;
    assert_eq!(gain(&fleet.connect("ann", 0).await, "a").await, 10);
    forget_the_manifest(&fleet).await;
    deploy(&mut fleet, "b").await;
    assert_eq!(gain(&fleet.connect("ann", 0).await, "a").await, 0);

    let renamed = one_chest("per_player", json!({"id": "b"}));
    fleet.set("ZONED_WORLD", path(&renamed));
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &["object \"b\""]));
}

#[tokio::test]
async fn a_renamed_world_is_refused_while_another_may_share_the_redis() {
    let mut fleet = start_fleet(one_chest("per_player", json!({"id": "a"}))).await;
    assert_eq!(gain(&fleet.connect("ann", 0).await, "a").await, 10);

    let other = every_scope("town", "", false);
    set_settings(&other, "name = 'other'\nstart_zone = 'town'");
    Server::start(fleet.set("ZONED_WORLD", path(&other)).node("x", &free_address())).await;

    let renamed = one_chest("per_player", json!({"id": "a"}));
    set_settings(&renamed, "name = 'saga'\nstart_zone = 'town'");
    fleet.set("ZONED_WORLD", path(&renamed));
    let words = ["world.toml", "formerly = [\"test\"]", "--prefix \"saga\""];
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &words));
    forget_the_manifest(&fleet).await;
    try_to_start(&fleet).await.iter().for_each(|it| assert_refused(it, &words));

    set_settings(&renamed, "name = 'saga'\nformerly = ['test']\nstart_zone = 'town'");
    deploy(&mut fleet, "b").await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!((gain(&ann, "a").await, ann.count("gold")), (0, 10));
    let keys = fleet.redis.query::<Vec<String>>(&["KEYS", "zoned:saga:*"]).await.unwrap();
    assert_eq!(keys, [""; 0]);
}

#[tokio::test]
async fn dev_starts_a_renamed_world_afresh_only_under_an_explicit_prefix() {
    let (desk, world) = (Desk::new(), one_chest("per_player", json!({"id": "a"})));
    assert_eq!(desk.play(&world, &[], "a").await, 10);
    set_settings(&world, "name = 'saga'\nstart_zone = 'town'");
    assert_refused(&run(&mut desk.dev(&world, &[])).await, &["formerly = [\"test\"]"]);
    set_settings(&world, "name = 'saga'\nformerly = 'test'\nstart_zone = 'town'");
    assert_eq!(desk.play(&world, &[], "a").await, 0);

    assert_eq!(desk.play(&world, &["--prefix", "saga"], "a").await, 10);
    assert_refused(&run(&mut desk.dev(&world, &[])).await, &["Choose one with --prefix"]);
}

/// Writes an LDtk project whose levels are numbered in order. Each has a chest named after its iid.
fn save_levels(world: &TempDir, iids: &[&str]) {
    let levels = iids.iter().enumerate().map(|(index, iid)| {
        let entity = |name, iid: String, x| {
            json!({"__identifier": name, "iid": iid, "px": [x, 32], "__pivot": [0, 0],
                   "width": 16, "height": 16})
        };
        let entities = [
            entity("Player", format!("start-{iid}"), 16),
            entity("chest", format!("in-{iid}"), 32),
        ];
        json!({"identifier": format!("Level_{index}"), "iid": iid, "pxWid": 96, "pxHei": 96,
               "layerInstances": [{"__identifier": "Things", "__type": "Entities",
                                   "__gridSize": 16, "entityInstances": entities}]})
    });
    let project = json!({"jsonVersion": "1.5.3", "defaultGridSize": 16, "defs": {},
                         "levels": levels.collect::<Value>()});
    fs::write(world.path().join("zones/game.ldtk"), project.to_string()).unwrap();
}

#[tokio::test]
async fn records_follow_an_ldtk_level_that_is_renumbered() {
    for scope in ["per_player", "per_instance"] {
        let (desk, world) = (Desk::new(), world_of(&json!([chest("chest", scope)]), json!({})));
        let visit = async |ann: &Client, level: &str, iid: &str| {
            for zone in ["town", level] {
                if ann.zone() != zone {
                    assert_eq!(desk.admin(&["teleport", "ann", zone]).await.status, Some(0));
                }
                patiently("a level", ann.wait_until(|it| it.zone().name == zone)).await.unwrap();
            }
            let paid = gain(ann, &format!("in-{iid}")).await;
            assert_eq!(desk.admin(&["teleport", "ann", "town"]).await.status, Some(0));
            patiently("the town", ann.wait_until(|it| it.zone().name == "town")).await.unwrap();
            paid
        };
        save_levels(&world, &["x", "y"]);
        let mut dev = Server::start(desk.dev(&world, &[])).await;
        let ann = desk.connect().await;
        assert_eq!(visit(&ann, "Level_1", "y").await, 10);

        save_levels(&world, &["y"]);
        eventually(async || dev.log(), |log| log.contains("has been reloaded")).await;
        assert_eq!(visit(&ann, "Level_0", "y").await, 0);
        drop(ann);

        dev.kill().await;
        save_levels(&world, &["x", "z", "y"]);
        dev.restart().await;
        let ann = desk.connect().await;
        assert_eq!([visit(&ann, "Level_2", "y").await, visit(&ann, "Level_1", "z").await], [0, 10]);
    }
}

/// A world whose town is a Tiled map with these objects.
fn tiled(objects: &str) -> TempDir {
    let world = world_of(&json!([chest("chest", "per_player")]), json!({}));
    fs::remove_file(world.path().join("zones/town.json")).unwrap();
    let map = format!(
        r#"<map orientation="orthogonal" width="9" height="9" tilewidth="16" tileheight="16">
        <objectgroup><object id="1" type="spawn" x="40" y="40"/>{objects}</objectgroup></map>"#
    );
    fs::write(world.path().join("zones/town.tmx"), map).unwrap();
    world
}

#[tokio::test]
async fn a_tiled_object_that_is_drawn_again_keeps_its_records_through_a_property() {
    let desk = Desk::new();
    let drawn = |id: u32, properties: &str| {
        tiled(&format!(
            r#"<object id="{id}" type="chest" x="{}" y="32" width="16" height="16">
            <properties>{properties}</properties></object>"#,
            48 + id
        ))
    };
    assert_eq!(desk.play(&drawn(2, ""), &[], "2").await, 10);
    Server::start(desk.dev(&tiled(""), &[])).await.kill().await;
    let words = ["town.tmx", "object \"3\"", "string property named formerly with the value 2."];
    assert_refused(&run(&mut desk.dev(&drawn(3, ""), &[])).await, &words);
    for (id, value) in [(3, "value='2'"), (4, "type='int' value='3'"), (5, r#"value='["4"]'"#)] {
        let carried = drawn(id, &format!("<property name='formerly' {value}/>"));
        assert_eq!(desk.play(&carried, &[], &id.to_string()).await, 0);
    }

    let renamed = drawn(5, "");
    let zones = renamed.path().join("zones");
    fs::rename(zones.join("town.tmx"), zones.join("city.tmx")).unwrap();
    let settings = "name = 'test'\nstart_zone = 'city'";
    set_settings(&renamed, settings);
    let words = ["formerly = [\"town\"] under [import.zones.city] in world.toml"];
    assert_refused(&run(&mut desk.dev(&renamed, &[])).await, &words);
    set_settings(&renamed, &format!("{settings}\n[import.zones.city]\nformerly = ['town']"));
    assert_eq!(desk.play(&renamed, &[], "5").await, 0);
}

#[tokio::test]
async fn check_finds_the_edit_in_the_last_release_a_redis_or_a_data_folder() {
    let first = || one_chest("per_player", json!({"id": "a"}));
    let (previous, desk, fleet) = (first(), Desk::new(), start_fleet(first()).await);
    desk.play(&previous, &[], "a").await;
    let edited = one_chest("per_player", json!({"id": "b"}));
    let carried = one_chest("per_player", json!({"id": "b", "formerly": "a"}));
    let renamed = first();
    set_settings(&renamed, "name = 'saga'\nstart_zone = 'town'");

    let url = fleet.redis.url();
    for baseline in
        [["--previous", path(&previous)], ["--redis", &url], ["--data", path(&desk.data)]]
    {
        let check = async |world: &TempDir, flags: &[&str]| {
            run(zoned(&["check", path(world)]).args(baseline).args(flags)).await
        };
        let token = token_in(&check(&edited, &[]).await);
        assert_eq!(check(&edited, &["--pay-again", &token]).await.status, Some(0));
        assert_eq!(check(&carried, &[]).await.status, Some(0));
        assert_refused(&check(&renamed, &[]).await, &["formerly = [\"test\"]"]);

        // None of that has changed the store.
        let report = check(&edited, &["--json"]).await.json();
        assert_eq!((&report["ok"], &report["problems"][0]["id"]), (&json!(false), &json!("b")));
        assert!(report["problems"][0]["file"].as_str().unwrap().ends_with("town.json"));
    }

    let empty = tempfile::tempdir().unwrap();
    let asked = run(&mut zoned(&["check", path(&edited), "--data", path(&empty)])).await;
    assert_refused(&asked, &["holds no world"]);
    let ambient = run(zoned(&["check", path(&edited)]).env("ZONED_DATA", path(&empty))).await;
    assert!(ambient.status == Some(0) && ambient.stdout.contains("not checked"), "{ambient:?}");
}

#[tokio::test]
async fn an_export_carries_the_manifest() {
    let (from, to) = (Desk::new(), Desk::new());
    let renamed = |keys| one_chest("per_player", keys);
    assert_eq!(from.play(&renamed(json!({"id": "a"})), &[], "a").await, 10);
    assert_eq!(from.play(&renamed(json!({"id": "b", "formerly": "a"})), &[], "b").await, 0);
    let file = from.data.path().join("backup");
    for (command, desk) in [("export", &from), ("import", &to)] {
        let done = run(zoned(&[command, "--data", path(&desk.data)]).arg(&file)).await;
        assert_eq!(done.status, Some(0), "{done:?}");
    }
    assert_eq!(to.play(&renamed(json!({"id": "b"})), &[], "b").await, 0);
}

#[tokio::test]
async fn dev_trusts_no_name_once_it_has_a_secret() {
    let dev = Deployment::start_with(Shape::Dev, &SECRETS[..1]).await;
    let url = Wire::Grpc.url(&dev.players_address);
    let refused = Client::connect(&url, Credential::Name("ann".into())).await.err().unwrap();
    assert!(refused.to_string().contains("needs a token"), "{refused}");
    let ann = Client::connect(&url, Credential::Token(Deployment::token("ann").await)).await;
    assert_eq!(ann.unwrap().zone(), "town");
}

#[tokio::test]
async fn a_map_that_no_default_grpc_client_could_receive_is_refused() {
    let walls = (0..45_000).map(|it| {
        let [x, z] = [it % 300, it / 300].map(|it| 100.125 + f64::from(it));
        json!({"at": [x, z], "radius": 0.25})
    });
    let huge = world_of(&json!([]), json!({}));
    let town = json!({"id": "town", "bounds": {"min": [0, 0], "max": [500, 500]}, "spawn": [5, 5],
                      "walls": walls.collect::<Value>()});
    fs::write(huge.path().join("zones/town.json"), town.to_string()).unwrap();
    let words = ["town.json", "zone \"town\"", "4 MiB"];
    assert_refused(&run(&mut zoned(&["check", path(&huge)])).await, &words);
    assert_refused(&run(&mut Desk::new().dev(&huge, &[])).await, &words);
}

#[tokio::test]
async fn a_member_who_is_removed_cannot_take_the_loot_of_the_partys_instance() {
    let portals = json!([{"id": "stairs", "at": [5, 8.5], "size": [4, 1], "to": "crypt"}]);
    let world = world_of(&json!([chest("chest", "per_instance")]), json!({"portals": portals}));
    let objects = ["first", "second"]
        .map(|id| json!({"id": id, "definition": "chest", "at": [5, 4], "radius": 0.3}));
    let crypt = json!({"id": "crypt", "template": true, "bounds": {"min": [0, 0], "max": [9, 9]},
                       "spawn": [5, 5], "objects": objects});
    fs::write(world.path().join("zones/crypt.json"), crypt.to_string()).unwrap();
    let mut fleet = start_fleet(world).await;
    assert_eq!(fleet.admin(&["party", "set", "red", "ann", "bob"]).await.status, Some(0));
    let ann = fleet.connect("ann", 0).await;
    let crypt = ann.travel().await;
    let bob = fleet.connect("bob", 0).await;
    assert_eq!(bob.travel().await, crypt);

    assert_eq!(fleet.admin(&["party", "set", "red", "ann"]).await.status, Some(0));
    // The reason depends on how far his eviction has got.
    bob.interact("first", None).await.unwrap_err();
    patiently("the eviction", bob.wait_until(|it| it.zone().name == "town")).await.unwrap();
    fleet.launch("b", 0).await;
    assert_eq!(fleet.admin(&["move", &crypt, "b"]).await.status, Some(0));
    assert_eq!((gain(&ann, "first").await, bob.count("gold")), (10, 0));

    assert_eq!(fleet.admin(&["party", "add", "red", "bob"]).await.status, Some(0));
    assert_eq!(fleet.admin(&["teleport", "bob", "crypt"]).await.json()["zone"], crypt);
    patiently("the return", bob.wait_until(|it| it.zone().name == crypt)).await.unwrap();
    assert_eq!(gain(&bob, "second").await, 10);
}

#[tokio::test]
async fn a_reload_pays_again_only_for_the_edit_that_its_flag_names() {
    let world = one_chest("per_player", json!({"id": "a"}));
    let folder = world.path().to_owned();
    let mut fleet = start_fleet(world).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!(gain(&ann, "a").await, 10);

    save(&folder, &one_chest("global", json!({"id": "a"})));
    let reload = ["reload", "--pay-again", &token_in(&fleet.admin(&["reload"]).await)];
    assert_eq!(fleet.admin(&reload).await.status, Some(0));
    patiently("the fresh chest", ann.wait_until(|it| it.object("a").is_some())).await.unwrap();
    assert_eq!(gain(&ann, "a").await, 10);
    fleet.launch("b", 1).await;

    save(&folder, &one_chest("per_party", json!({"id": "a"})));
    assert_refused(&fleet.admin(&reload).await, &["town.json", "scope global again"]);
}
