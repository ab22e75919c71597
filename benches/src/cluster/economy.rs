//! What a trade costs beside a chest, and a change to an item in a bag of 1,000 beside one in a bag of
//! ten. The cost is the CPU time of the node and of Redis, beyond what they take while nobody acts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use tokio::time::{sleep, timeout};
use zoned::{CallId, Game, PlayerId, Refusal, Scene, Transaction, json};
use zoned_client::Client;

use super::fleet::Fleet;
use super::{Options, Result, TIMEOUT, worlds};
use crate::report::Report;

/// How many players act at once, each as soon as their last action is stored.
const ACTORS: usize = 50;

/// The sides take turns, of which the first is a warm-up.
const TURNS: usize = 6;
const TURN: Duration = Duration::from_secs(2);

/// Answers each message with `done` or `refused`.
#[derive(Default)]
pub struct Merchants(BTreeMap<CallId, PlayerId>);

/// What the actors do in one turn.
#[derive(Clone, Copy)]
enum Side {
    Chest,
    Trade,
    Polish,
}

pub async fn measure(options: &Options) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::market()?, 1).await?;
    let small = join(&fleet, "small", 10).await?;
    let large = join(&fleet, "large", 1000).await?;
    let _partners = join(&fleet, "partner", 10).await?;
    let sides = [
        (Side::Chest, &small[..]),
        (Side::Trade, &small),
        (Side::Polish, &small),
        (Side::Polish, &large),
    ];
    let cpu = || -> Result<[f64; 2]> {
        Ok([fleet.nodes[0].process.cpu_time()?, fleet.redis.cpu_time()?].map(|it| it.as_secs_f64()))
    };

    // For each side: the node's seconds, Redis's, and the commits.
    let mut totals = [[0.0; 3]; 4];
    for turn in 0..TURNS {
        let before = cpu()?;
        sleep(TURN).await;
        let idle = [cpu()?[0] - before[0], cpu()?[1] - before[1]];
        for ((side, players), total) in sides.iter().zip(&mut totals) {
            let (started, before) = (Instant::now(), cpu()?);
            let acting =
                players.iter().enumerate().map(|(at, it)| act(it, at, *side, started + TURN));
            let count: u64 = try_join_all(acting).await?.iter().sum();
            let (after, turns) = (cpu()?, started.elapsed().div_duration_f64(TURN));
            if turn > 0 {
                (0..2).for_each(|it| total[it] += after[it] - before[it] - idle[it] * turns);
                total[2] += count as f64;
            }
        }
    }

    let mut report = Report::default();
    let micros = totals.map(|[node, redis, count]| [node, redis].map(|it| it * 1e6 / count));
    for (name, [node, redis]) in ["chest", "trade", "small_bag", "large_bag"].iter().zip(micros) {
        report.add(&format!("{name}_node_us"), node);
        report.add(&format!("{name}_redis_us"), redis);
    }
    let [chest, trade, small_bag, large_bag] = micros.map(|[node, redis]| node + redis);
    report.add("trade_ratio", trade / chest);
    report.add("bag_ratio", large_bag / small_bag);
    Ok(report)
}

async fn join(fleet: &Fleet, group: &str, items: usize) -> Result<Vec<Client>> {
    let mut players = Vec::new();
    for number in 0..ACTORS {
        let player = fleet.player(format!("{group}-{number}")).await?;
        ask(&player, "fill", &items.to_string()).await?;
        players.push(player);
    }
    for player in &players {
        timeout(TIMEOUT, player.wait_until(|it| it.items().len() == items)).await??;
    }
    Ok(players)
}

/// Returns how many commits it has made.
async fn act(player: &Client, number: usize, side: Side, end: Instant) -> Result<u64> {
    let mut count = 0;
    while Instant::now() < end {
        match side {
            Side::Chest => drop(timeout(TIMEOUT, player.interact(worlds::COUNTER, None)).await??),
            Side::Trade => ask(player, "trade", &format!("partner-{number}")).await?,
            Side::Polish => ask(player, "polish", "").await?,
        }
        count += 1;
    }
    Ok(count)
}

async fn ask(player: &Client, kind: &str, text: &str) -> Result<()> {
    player.send_message(kind, text.as_bytes()).await?;
    let answer = timeout(TIMEOUT, player.next_message()).await??;
    if answer.kind == "done" { Ok(()) } else { Err(format!("{kind} was refused").into()) }
}

impl Game for Merchants {
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        super::game::scatter(scene, player);
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        let text = &*String::from_utf8_lossy(payload);
        let avatar = scene.player(player).expect("the player is here");
        let (name, blank) = (avatar.name(), Transaction::repeatable(kind));
        let transaction = match (kind, avatar.items().next()) {
            ("polish", Some(item)) => {
                blank.set_item_data(name, item, json!({"shine": scene.tick()}))
            }
            // An item for gold. The two take turns to sell, so that neither runs out.
            ("trade", _) => {
                let partner = scene.find_player(text).and_then(|it| scene.player(it));
                let mut pair = [avatar, partner.expect("the partner is here")];
                pair.sort_by_key(|it| it.item_count("gold"));
                let item = pair[0].items().next().expect("the seller has an item");
                let [seller, buyer] = pair.map(zoned::Avatar::name);
                blank.move_item(seller, buyer, &item.id).move_count(buyer, seller, "gold", 5)
            }
            _ => (0..text.parse().expect("it is a count"))
                .fold(blank.give(name, "gold", 100), |it, _: u32| {
                    it.make_item(name, "sword", json!({"shine": 0}))
                }),
        };
        self.0.insert(scene.transact(transaction), player);
    }

    fn call_finished(
        &mut self,
        scene: &mut Scene,
        call: CallId,
        result: std::result::Result<(), Refusal>,
    ) {
        let player = self.0.remove(&call).expect("the call is the game's");
        scene.send(player, result.map_or("refused", |()| "done"), b"").expect("the player is here");
    }
}
