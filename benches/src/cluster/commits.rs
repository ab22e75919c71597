//! How many commits a second Redis takes from 50 callers, beside a bare compare-and-set script,
//! and what each costs a cluster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{AsyncCommands, Script};
use tokio::task::JoinSet;
use zoned_store::{
    CharacterWrite, Claim, Commit, Committed, Entry, Fence, Lease, Login, Node, RecordGroup,
    RedisOptions, Request, Store, StoreOptions, ValueKey, Write, ZoneFence, history, open_redis,
};

use super::servers::Redis;
use super::{Options, Result};
use crate::report::Report;
use crate::timings::Timings;

const CALLERS: usize = 50;

/// The sides take turns, of which the first is a warm-up.
const TURNS: usize = 6;
const TURN: Duration = Duration::from_secs(2);

const BARE_SCRIPT: &str = "
for _, key in ipairs(KEYS) do
  if (redis.call('HGET', key, 'revision') or '0') ~= ARGV[1] then return 0 end
end
for _, key in ipairs(KEYS) do redis.call('HSET', key, 'revision', ARGV[2], 'value', ARGV[3]) end
return 1";

/// About the sizes of what a zone writes.
const VALUE: [u8; 64] = [b'v'; 64];
const FEED_ENTRY: [u8; 224] = [b'f'; 224];

/// A player's own chest, and one that everyone shares.
const OWN: &str = "player";
const SHARED: &str = "global";

trait Caller: Send + 'static {
    /// Says whether the commit was applied.
    fn commit(&mut self) -> impl Future<Output = Result<bool>> + Send;
}

/// Commits what a zone does for a player who loots: under its fences, a record, the character,
/// its history, a feed entry and the reply.
struct Looter {
    store: Arc<Store>,
    /// The kind of group that its record is in.
    scope: &'static str,
    zone: ZoneFence,
    player: String,
    fence: Fence,
    revision: u64,
}

/// Compares and sets four keys.
struct Bare {
    redis: MultiplexedConnection,
    script: Script,
    keys: [String; 4],
    revision: u64,
}

pub async fn compare(options: &Options) -> Result<Report> {
    let redis = Redis::start(options).await?;
    let store = open(&redis, "bench").await?;
    let mut looters = looters(&store, CALLERS, OWN).await?;
    // A node's callers share one connection, so the peer runs that way too.
    let (mut bare, mut piped, pipe) = (Vec::new(), Vec::new(), redis.connect().await?);
    for caller in 0..CALLERS {
        bare.push(Bare::new(redis.connect().await?, caller));
        piped.push(Bare::new(pipe.clone(), CALLERS + caller));
    }

    let [mut ours, mut theirs, mut theirs_piped] = <[Timings; 3]>::default();
    for turn in 0..TURNS {
        if turn == 1 {
            [ours, theirs, theirs_piped] = Default::default();
        }
        looters = take_turn(looters, &mut ours).await?;
        bare = take_turn(bare, &mut theirs).await?;
        piped = take_turn(piped, &mut theirs_piped).await?;
    }

    let mut report = Report::new(&ours, "a bare script", &theirs);
    let rate = |it: &Timings| it.count() as f64 / (TURN * (TURNS as u32 - 1)).as_secs_f64();
    report.add("commits_per_s", rate(&ours));
    report.add("peer_commits_per_s", rate(&theirs));
    report.add("share_of_peer", rate(&ours) / rate(&theirs));
    report.add("share_of_peer_on_one_connection", rate(&ours) / rate(&theirs_piped));
    let made: u64 = looters.iter().map(|it| it.revision).sum();
    report
        .require(store.feed(0, 1).await?.last_id == made, "the feed has counted each commit once");
    let stored: u64 = redis.connect().await?.hget(&bare[0].keys[0], "revision").await?;
    report.require(stored == bare[0].revision, "the peer has stored its commits");
    Ok(report)
}

/// Redis's CPU time for a commit on three primaries, beside that on one. It includes collecting the
/// feed and sweeping up. Two cores cannot show the throughput of three primaries.
pub async fn compare_cluster(options: &Options) -> Result<Report> {
    let setups = [Redis::start(options).await?, Redis::start_cluster(options).await?];
    let mut report = Report::default();
    for (name, scope) in [("own", OWN), ("shared", SHARED)] {
        let (mut sides, mut upkeep) = (Vec::new(), JoinSet::new());
        for redis in &setups {
            let store = open(redis, name).await?;
            let looters = looters(&store, CALLERS, scope).await?;
            let keeper = store.clone();
            upkeep.spawn(async move { keeper.keep_up().await });
            sides.push((store, looters, Timings::default()));
        }
        let mut before = Vec::new();
        for turn in 0..TURNS {
            if turn == 1 {
                before = setups.iter().map(Redis::cpu_time).collect::<Result<_>>()?;
                sides.iter_mut().for_each(|(_, _, timings)| *timings = Timings::default());
            }
            for (_, looters, timings) in &mut sides {
                *looters = take_turn(std::mem::take(looters), timings).await?;
            }
        }
        let mut micros = Vec::new();
        for ((redis, before), (store, looters, timings)) in setups.iter().zip(before).zip(&sides) {
            let made: u64 = looters.iter().map(|it| it.revision).sum();
            report
                .require(store.feed(0, 1).await?.last_id == made, "the feed has each commit once");
            micros.push((redis.cpu_time()? - before).as_secs_f64() * 1e6 / timings.count() as f64);
        }
        report.add(&format!("{name}_us_on_one_primary"), micros[0]);
        report.add(&format!("{name}_us_on_cluster"), micros[1]);
        report.add(&format!("{name}_ratio"), micros[1] / micros[0]);
    }
    Ok(report)
}

/// Fills a world's feed and histories, as long play does.
pub async fn age(redis: &Redis, prefix: &str) -> Result<()> {
    let store = open(redis, prefix).await?;
    let mut looters = looters(&store, 40 * CALLERS, OWN).await?;
    // Some logs of history have fewer players than others, and fill later.
    while looters.iter().map(|it| it.revision).sum::<u64>() < 2 * StoreOptions::HISTORY_CAPACITY {
        looters = take_turn(looters, &mut Timings::default()).await?;
    }
    store.renew(&Lease::new(node(), 0)).await?;
    Ok(())
}

/// It keeps as much as a node does by default.
async fn open(redis: &Redis, prefix: &str) -> Result<Arc<Store>> {
    let world = StoreOptions {
        prefix: prefix.into(),
        feed_capacity: StoreOptions::FEED_CAPACITY,
        history_capacity: StoreOptions::HISTORY_CAPACITY,
    };
    Ok(open_redis(&RedisOptions::new(&redis.url), world).await?.into())
}

fn node() -> Node {
    Node { name: "bench".into(), incarnation: 1, address: "127.0.0.1:1".into() }
}

async fn looters(store: &Arc<Store>, count: usize, scope: &'static str) -> Result<Vec<Looter>> {
    let node = node();
    store.renew(&Lease::new(node.clone(), 600_000)).await?;
    let Claim::Granted { fence: zone, .. } = store.claim("quarry", &node).await? else {
        return Err("the zone was not granted".into());
    };
    let mut looters = Vec::new();
    for player in (0..count).map(|it| format!("looter-{it}")) {
        let login = Login { player: player.clone(), id: player.clone(), ..Login::default() };
        let Entry::Entered(entered) = store.enter(&zone, &login).await? else {
            return Err("a looter did not get in".into());
        };
        looters.push(Looter {
            store: store.clone(),
            scope,
            zone: zone.clone(),
            player,
            fence: entered.fence,
            revision: 0,
        });
    }
    Ok(looters)
}

async fn take_turn<C: Caller>(callers: Vec<C>, timings: &mut Timings) -> Result<Vec<C>> {
    let (started, mut running) = (Instant::now(), JoinSet::<Result<_>>::new());
    for mut caller in callers {
        running.spawn(async move {
            let mut times = Vec::new();
            while let (asked, true) = (Instant::now(), started.elapsed() < TURN) {
                caller.commit().await?.then_some(()).ok_or("a commit was refused")?;
                times.push(asked.elapsed());
            }
            Ok((caller, times))
        });
    }
    let finished = running.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;
    finished.iter().flat_map(|(_, times)| times).for_each(|it| timings.note(*it));
    Ok(finished.into_iter().map(|(caller, _)| caller).collect())
}

impl Caller for Looter {
    async fn commit(&mut self) -> Result<bool> {
        let (player, revision) = (self.player.clone(), self.revision);
        self.revision += 1;
        let is_shared = self.scope == SHARED;
        // Each has a shared record to itself, so that no commit is a conflict.
        let (owner, name) = if is_shared { ("", &*player) } else { (&*player, "mine") };
        let group =
            RecordGroup { kind: self.scope.into(), owner: owner.into(), map: "town".into() };
        let key = ValueKey { group, name: name.into() };
        let mut character = CharacterWrite {
            value: Some(VALUE.into()),
            feed: vec![FEED_ENTRY.into()],
            ..CharacterWrite::unchanged(&player, self.fence, revision)
        };
        history::note(&mut character, vec![std::str::from_utf8(&FEED_ENTRY)?]);
        let commit = Commit {
            zone: Some(self.zone.clone()),
            request: Request::Player { login: player, number: self.revision as u32 },
            characters: vec![character],
            reply: VALUE.into(),
            reads: vec![(key.clone(), revision)],
            writes: vec![Write { key, value: VALUE.into(), is_shared }],
            feed: Vec::new(),
        };
        Ok(self.store.commit(&commit).await? == Committed::Applied)
    }
}

impl Bare {
    fn new(redis: MultiplexedConnection, caller: usize) -> Self {
        let keys = [0, 1, 2, 3].map(|it| format!("bare:{caller}:{it}"));
        Self { redis, script: Script::new(BARE_SCRIPT), keys, revision: 0 }
    }
}

impl Caller for Bare {
    async fn commit(&mut self) -> Result<bool> {
        self.revision += 1;
        let mut call = self.script.key(&self.keys[..]);
        Ok(call
            .arg((self.revision - 1, self.revision, &VALUE[..]))
            .invoke_async(&mut self.redis)
            .await?)
    }
}
