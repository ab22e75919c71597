//! The Rust, JavaScript, C# and Godot clients in one zone, whose node dies in the middle of trades.

use serde_json::{Value, json};
use tokio::process::Command;

use crate::harness::{Fault, Fleet, Player, Proxy, Redis, eventually, zoned};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const NAMES: [&str; 4] = ["rust", "javascript", "csharp", "godot"];

/// Each of these reads the commands of `zoned play`.
fn client(name: &str, url: &str) -> Command {
    let (program, argument) = match name {
        "javascript" => ("target/js-tools/bin/node", "clients/js/test/live/player.js"),
        "csharp" => ("scripts/test-csharp", "play"),
        "godot" => ("scripts/test-godot", "play"),
        _ => return zoned(&["play", "--url", url, "--name", name]),
    };
    let mut command = Command::new(format!("{ROOT}/{program}"));
    command.args([argument, url, name]).current_dir(ROOT).kill_on_drop(true);
    command
}

/// What a player has, from a client's `look` or the admin API.
fn belongings(player: &Value) -> Value {
    let items = player["items"].as_array().into_iter().flatten();
    let mut items = Vec::from_iter(items.map(|it| json!([it["id"], it["kind"], it["data"]])));
    items.sort_by_key(Value::to_string);
    json!({"inventory": player["inventory"], "items": items})
}

async fn until_told(player: &mut Player, kind: &str) {
    let has_kind = |it: &Value| it["kind"] == kind;
    let is_told = |it: &Value| it["messages"].as_array().unwrap().iter().any(has_kind);
    eventually(async || player.ask("messages").await, is_told).await;
}

/// Returns what each has, once every client shows what the server has stored.
async fn agreed(fleet: &Fleet, players: &mut [Player]) -> Vec<Value> {
    let mut all = Vec::new();
    for (player, name) in players.iter_mut().zip(NAMES) {
        // Only a running zone answers, so what the client shows after this is from that zone.
        assert_eq!(player.use_("nothing").await, "unknown_object", "{name}");
        let stored = belongings(&fleet.admin(&["player", name]).await.json());
        let mut others = Vec::from_iter(NAMES.into_iter().filter(|it| *it != name));
        others.sort_unstable();
        player.look_until(|it| belongings(it) == stored && it["players"] == json!(others)).await;
        all.push(stored);
    }
    all
}

#[tokio::test]
#[ignore = "needs Node, .NET and Godot: run scripts/test-clients together"]
async fn all_agree_with_the_server_after_its_node_dies_in_the_middle_of_a_trade() {
    let mut fleet = Fleet::new(tempfile::tempdir().unwrap(), Redis::start().await);
    let line = Proxy::to(&fleet.redis.address).await;
    fleet.set("ZONED_WORLD", format!("{ROOT}/examples/bazaar/world"));
    fleet.set("ZONED_TEST_GAME", "bazaar").launch("", 2).await;
    fleet.set("ZONED_REDIS", Redis::url_at(&line.address)).launch("a", 0).await;

    let (mut players, mut swords) = (Vec::new(), Vec::new());
    for (index, name) in NAMES.into_iter().enumerate() {
        players.push(Player::start(client(name, &fleet.url(index.min(1)))).await);
        let data = json!({"smith": name, "sharpness": 3}).to_string();
        swords.push(fleet.admin(&["give", name, "sword", &data]).await.json()["id"].take());
        fleet.admin(&["grant", name, "copper=5"]).await.json();
    }

    // Each client offers its sword to the next. Every other trade is stored before the node dies.
    let mut before = agreed(&fleet, &mut players).await;
    for (maker, [node, next_node]) in
        [["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"]].iter().enumerate()
    {
        let (taker, is_stored) = ((maker + 1) % NAMES.len(), maker % 2 == 0);
        let offer =
            json!({"to": NAMES[taker], "give_items": [swords[maker]], "want": {"copper": 2}});
        players[maker].ask(&format!("send offer {offer}")).await;
        until_told(&mut players[taker], "offered").await;

        line.set(if is_stored { Fault::LoseAnswer } else { Fault::LoseCommit });
        players[taker].ask(&format!("send accept {}", json!({"from": NAMES[maker]}))).await;
        line.until_cut().await;
        fleet.server(node).kill().await;
        line.set(Fault::None);
        fleet.launch(next_node, 0).await;

        let after = agreed(&fleet, &mut players).await;
        if is_stored {
            let copper =
                |all: &[Value], it: usize| all[it]["inventory"]["copper"].as_i64().unwrap();
            let gains = [maker, taker].map(|it| copper(&after, it) - copper(&before, it));
            let has_sword = |it: &Value| {
                it["items"].as_array().unwrap().iter().any(|it| it[0] == swords[maker])
            };
            let holders = Vec::from_iter((0..NAMES.len()).filter(|it| has_sword(&after[*it])));
            assert_eq!((gains, holders), ([2, -2], vec![taker]), "{after:?}");
        } else {
            assert_eq!(after, before);
        }
        before = after;
    }
    for player in players {
        assert_eq!(player.leave().await, Some(0));
    }
}
