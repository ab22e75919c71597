//! How many commits a second Redis takes from 50 callers, beside a bare compare-and-set script.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{AsyncCommands, Script};
use tokio::task::JoinSet;
use zoned_store::{
    CellKey, CharacterWrite, Claim, Commit, Committed, Entry, Fence, Lease, Login, Node,
    RedisOptions, RedisStore, Request, Shelf, Store, StoreOptions, Write, ZoneFence, history,
};

use super::fleet::Redis;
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

trait Caller: Send + 'static {
    /// Says whether the commit was applied.
    fn commit(&mut self) -> impl Future<Output = Result<bool>> + Send;
}

/// Commits what a zone does for a player who loots: under both fences, a record, the character,
/// its history, a feed entry and the reply.
struct Looter {
    store: Arc<RedisStore>,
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
    let store =
        RedisStore::open(&RedisOptions::new(&redis.url), StoreOptions::new("bench")).await?;
    let store = Arc::new(store);
    let mut looters = looters(&store).await?;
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

async fn looters(store: &Arc<RedisStore>) -> Result<Vec<Looter>> {
    let node = Node { name: "bench".into(), incarnation: 1, address: "127.0.0.1:1".into() };
    store.renew(&Lease::new(node.clone(), 600_000)).await?;
    let Claim::Granted { fence: zone, .. } = store.claim("town", &node).await? else {
        return Err("the town was not granted".into());
    };
    let mut looters = Vec::new();
    for player in (0..CALLERS).map(|it| format!("looter-{it}")) {
        let login = Login { player: player.clone(), id: player.clone(), ..Login::default() };
        let Entry::Entered(entered) = store.enter(&zone, &login).await? else {
            return Err("a looter did not get in".into());
        };
        looters.push(Looter {
            store: store.clone(),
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
        let shelf = Shelf { kind: "player".into(), owner: player.clone(), map: "town".into() };
        let key = CellKey { shelf, name: "mine".into() };
        let mut commit = Commit {
            zone: Some(self.zone.clone()),
            request: Request::Player { login: player.clone(), number: self.revision as u32 },
            character: Some(CharacterWrite {
                player,
                fence: self.fence,
                revision,
                value: Some(VALUE.into()),
                transfer: None,
            }),
            reply: VALUE.into(),
            reads: vec![(key.clone(), revision)],
            writes: vec![Write { key, value: VALUE.into(), is_shared: false }],
            feed: vec![FEED_ENTRY.into()],
        };
        history::note(&mut commit, vec![std::str::from_utf8(&FEED_ENTRY)?]);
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
