//! A player who writes down all that they are told.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{sleep, timeout};
use zoned_client::{Client, Credential, Error, Intent, Vec2};

use super::market;
use crate::harness::Adventurer;

const LOOT: [&str; 7] = ["mine", "mine", "well", "hoard", "shrine", "forge", "coin"];

#[derive(Clone, Debug, Default)]
pub(super) struct Journal {
    pub(super) grants: Vec<Grant>,
    /// The player and placement of each request whose outcome was never learned.
    pub(super) doubts: Vec<(String, String)>,
    /// What each player's client showed at the end.
    pub(super) inventories: BTreeMap<String, BTreeMap<String, u64>>,
    pub(super) items: BTreeMap<String, Vec<String>>,
    /// Those whom looters trade with. It is empty before and after the time for that.
    pub(super) traders: Vec<String>,
    /// Transfers, reconnects, refusals and the like.
    pub(super) incidents: BTreeMap<String, u64>,
}

/// An interaction that was acknowledged.
#[derive(Clone, Debug)]
pub(super) struct Grant {
    pub(super) player: String,
    pub(super) zone: String,
    pub(super) placement: String,
    pub(super) revision: u64,
}

impl Journal {
    fn note(&mut self, incident: &str, count: u64) {
        *self.incidents.entry(incident.into()).or_default() += count;
    }
}

pub(super) async fn play(
    name: &str,
    urls: &str,
    seed: u64,
    journal: &RefCell<Journal>,
    is_over: &Cell<bool>,
) {
    let mut random = Rng::with_seed(seed);
    loop {
        let Ok(client) = Client::connect(urls, Credential::Name(name.into())).await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        journal.borrow_mut().note("logins", 1);
        while !is_over.get() && client.ending().is_none() {
            let zone = client.zone();
            let traders = journal.borrow().traders.clone();
            match random.u32(0..100) {
                0 => break,
                1..12 => travel(&client).await,
                12..45 if !traders.is_empty() => {
                    market::haggle(&client, &traders, &mut random).await
                }
                _ => loot(&client, name, LOOT[random.usize(..LOOT.len())], journal).await,
            }
            sleep(Duration::from_millis(random.u64(..50))).await;
            journal.borrow_mut().note("transfers", (client.zone() != zone).into());
        }
        journal.borrow_mut().note("reconnects", client.traffic().lost_connections);
        if let Some(ending) = client.ending() {
            journal.borrow_mut().note(&format!("ended: {}", ending.reason()), 1);
        } else if is_over.get()
            && client
                .interact("nothing", None)
                .await
                .is_err_and(|it| it.reason() == "unknown_object")
        {
            journal
                .borrow_mut()
                .inventories
                .insert(name.into(), client.replica().inventory().clone());
            drop(client.wait_until(|it| it.has_all_items()).await);
            let items = client.replica().items().keys().cloned().collect();
            journal.borrow_mut().items.insert(name.into(), items);
            return client.leave().await;
        }
        client.leave().await;
    }
}

/// A request in doubt is made again, which settles it as long as the player is in the same zone.
async fn loot(client: &Client, player: &str, placement: &str, journal: &RefCell<Journal>) {
    let (player, zone) = (player.to_owned(), client.zone());
    loop {
        let answer = client.interact(placement, None).await;
        let mut journal = journal.borrow_mut();
        match answer {
            Ok(done) => {
                return journal.grants.push(Grant {
                    player,
                    zone,
                    placement: placement.into(),
                    revision: done.revision,
                });
            }
            Err(Error::Refused(reason)) if reason != "outcome_unknown" => {
                return journal.note(&reason, 1);
            }
            Err(Error::Refused(_)) if client.zone() == zone && client.ending().is_none() => {
                journal.note("retries", 1)
            }
            Err(_) => return journal.doubts.push((player, placement.into())),
        }
    }
}

/// A player who stands on a portal has to step off it first.
async fn travel(client: &Client) {
    let from = client.zone();
    let z = if client.position().z > 7.0 { 5.0 } else { 9.0 };
    client.steer(Intent::Target(Vec2::new(5.0, z)));
    drop(timeout(Duration::from_millis(500), client.wait_until(|it| it.zone().name != from)).await);
}
