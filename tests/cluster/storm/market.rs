//! The unique items and the crowns that looters trade, drop and pick up. None is ever made or destroyed
//! after the start.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use zoned_client::Client;
use zoned_client::content::CONTAINER;

use crate::harness::{Adventurer, Fleet, eventually};

const ITEMS_EACH: usize = 8;
const CROWNS_EACH: u64 = 1000;

/// What there is in the world.
#[derive(Clone, Debug, Default)]
pub(super) struct Stock {
    pub(super) items: Vec<String>,
    pub(super) crowns: u64,
}

/// Gives each player their share.
pub(super) async fn open(fleet: &Fleet, names: &[String]) -> Stock {
    let mut stock = Stock::default();
    for player in names {
        let mut steps = vec![json!({"player": player, "make": {"kind": "relic"}}); ITEMS_EACH];
        steps.push(json!({"player": player, "give": {"itemId": "crown", "quantity": CROWNS_EACH}}));
        let steps = Value::from(steps).to_string();
        let attempt = async || fleet.admin(&["transact", &steps, "--request-id", "stock"]).await;
        let made = eventually(attempt, |it| it.status == Some(0)).await.json()["made"].take();
        stock.items.extend(serde_json::from_value::<Vec<String>>(made).unwrap());
        stock.crowns += CROWNS_EACH;
    }
    stock
}

/// Trades with somebody who may be in any zone, drops something, or picks a drop up.
pub(super) async fn haggle(client: &Client, names: &[String], random: &mut Rng) {
    match (random.u32(0..5), drops(client).first()) {
        (0 | 1, Some(sack)) => drop(client.interact(sack, None).await),
        (0..3, _) => drop(client.send_message("drop", b"").await),
        _ => {
            drop(client.send_message("trade", names[random.usize(..names.len())].as_bytes()).await)
        }
    }
}

/// Has `sweeper` pick up all that lies in the town, so that players hold the whole stock.
pub(super) async fn sweep(fleet: &Fleet, sweeper: &str) {
    let client = fleet.connect(sweeper, 0).await;
    let is_in_town = async || {
        fleet.admin(&["teleport", sweeper, "town"]).await;
        client.zone() == "town"
    };
    eventually(is_in_town, |it| *it).await;
    let left = async || {
        // A reply follows the frames that show the drops.
        drop(client.interact("nothing", None).await);
        let sacks = drops(&client);
        for sack in &sacks {
            drop(client.interact(sack, None).await);
        }
        sacks
    };
    eventually(left, Vec::is_empty).await;
    client.leave().await;
}

/// How many entries of the feed have each transition.
pub(super) fn tally(feed: &[Value]) -> BTreeMap<&str, usize> {
    let count = |transition| {
        let gains =
            |it: &&Value| it["transition"] == transition && it.get("items_gained").is_some();
        (transition, feed.iter().filter(gains).count())
    };
    ["trade", "drop", "picked_up"].map(count).into()
}

fn drops(client: &Client) -> Vec<String> {
    let replica = client.replica();
    replica
        .objects()
        .filter(|it| it.definition == CONTAINER)
        .map(|it| it.placement.clone())
        .collect()
}
