use std::collections::HashMap;
use std::fs;

use super::{PASSWORD, Redis, eventually};

const MASTER: &str = "main";
const SENTINELS: usize = 3;

type Fields = HashMap<String, String>;

/// The replicas of a primary, and the Sentinels that watch them. The primary is the caller's.
pub(crate) struct Sentinels {
    pub(crate) replicas: Vec<Redis>,
    pub(crate) sentinels: Vec<Redis>,
}

/// A server with a file of its own, in which it keeps its role through a restart.
async fn server(role: &str, flags: &[&str]) -> Redis {
    Redis::start_with(|folder| {
        let file = folder.join("redis.conf");
        fs::write(&file, role).unwrap();
        [&[file.to_str().unwrap()], flags].concat().into_iter().map(String::from).collect()
    })
    .await
}

impl Sentinels {
    /// Starts a primary too, and returns when any replica could be promoted.
    pub(crate) async fn start(replicas: usize) -> (Redis, Self) {
        let auth = ["--masterauth", PASSWORD];
        let mut primary = server("", &auth).await;
        let address = primary.address.replace(':', " ");
        let mut group = Self { replicas: Vec::new(), sentinels: Vec::new() };
        for _ in 0..replicas {
            group.replicas.push(server(&format!("replicaof {address}\n"), &auth).await);
        }
        until_replicated(&primary, replicas).await;
        let watch = format!(
            "sentinel monitor {MASTER} {address} 2\n\
             sentinel auth-pass {MASTER} {PASSWORD}\n\
             sentinel down-after-milliseconds {MASTER} 2000\n\
             sentinel failover-timeout {MASTER} 6000\n"
        );
        for _ in 0..SENTINELS {
            group.sentinels.push(server(&watch, &["--sentinel"]).await);
        }
        group.settle(&mut primary).await;
        (primary, group)
    }

    pub(crate) fn url(&self) -> String {
        Self::url_at(&Vec::from_iter(self.sentinels.iter().map(|it| &*it.address)).join(","))
    }

    pub(crate) fn url_at(addresses: &str) -> String {
        format!("redis+sentinel://:{PASSWORD}@{addresses}/{MASTER}")
    }

    /// `SENTINEL FAILOVER`, as soon as the Sentinel finds a replica fit for it.
    pub(crate) async fn begin_failover(&self) {
        let order = async || self.sentinels[0].query::<()>(&["SENTINEL", "FAILOVER", MASTER]).await;
        eventually(order, Result::is_ok).await.unwrap();
    }

    /// Waits for the promotion that [`begin_failover`](Self::begin_failover) has ordered. A Sentinel
    /// may give a failover up, and is then asked again.
    pub(crate) async fn finish_failover(&mut self, primary: &mut Redis) -> &mut Redis {
        while eventually(async || self.agreed_primary().await, Option::is_some).await.unwrap()
            == primary.address
        {
            self.begin_failover().await;
        }
        self.until_promoted(primary).await
    }

    /// Waits for a promotion. Then `primary` is the new one, and the old one is returned.
    pub(crate) async fn until_promoted(&mut self, primary: &mut Redis) -> &mut Redis {
        let is_new = |it: &Option<String>| it.as_ref().is_some_and(|it| *it != primary.address);
        let address = eventually(async || self.agreed_primary().await, is_new).await.unwrap();
        let promoted = self.replicas.iter_mut().find(|it| it.address == address).unwrap();
        std::mem::swap(primary, promoted);
        promoted
    }

    /// Waits until every server runs and follows one primary, which `primary` then is.
    pub(crate) async fn settle(&mut self, primary: &mut Redis) {
        let is_settled = async || {
            let Some(address) = self.agreed_primary().await else { return false };
            if let Some(promoted) = self.replicas.iter_mut().find(|it| it.address == address) {
                std::mem::swap(primary, promoted);
            }
            let count = self.replicas.len();
            let mut is_settled = primary.query(&["EVAL", TOUCH, "0"]).await == Ok(true)
                && replicas_that_follow(primary, count).await == count;
            for sentinel in &self.sentinels {
                for (question, flags, count) in
                    [("SLAVES", "slave", count), ("SENTINELS", "sentinel", SENTINELS - 1)]
                {
                    let listed: Vec<Fields> =
                        sentinel.query(&["SENTINEL", question, MASTER]).await.unwrap();
                    // Valkey goes on listing that a peer once saw the primary down.
                    let is_well = |it: &&Fields| it["flags"].replace(",master_down", "") == flags;
                    is_settled &= listed.iter().filter(is_well).count() == count;
                }
            }
            is_settled
        };
        eventually(is_settled, |it| *it).await;
    }

    async fn agreed_primary(&self) -> Option<String> {
        let mut named = Vec::new();
        for sentinel in &self.sentinels {
            let it: Fields = sentinel.query(&["SENTINEL", "MASTER", MASTER]).await.unwrap();
            named.push((it["flags"] == "master").then(|| format!("{}:{}", it["ip"], it["port"])));
        }
        named.dedup();
        <[_; 1]>::try_from(named).ok().and_then(|[only]| only)
    }
}

/// Succeeds only on a server that takes writes.
const TOUCH: &str = "return redis.call('INCR', 'mark') > 0";

/// How many replicas have all that `primary` has now.
async fn replicas_that_follow(primary: &Redis, count: usize) -> usize {
    let Ok(mut connection) = primary.connect().await else { return 0 };
    // A member of a cluster takes only keys of its own slots.
    let mut mark = String::new();
    for number in 0..64 {
        mark = format!("mark {number}");
        if redis::cmd("EXISTS").arg(&mark).exec_async(&mut connection).await.is_ok() {
            break;
        }
    }
    let mut questions = redis::pipe();
    questions.cmd("INCR").arg(mark).ignore().cmd("WAIT").arg((count, 200));
    questions.query_async(&mut connection).await.map_or(0, |(reached,)| reached)
}

/// Waits until `count` replicas have all that `primary` has now.
pub(crate) async fn until_replicated(primary: &Redis, count: usize) {
    eventually(async || replicas_that_follow(primary, count).await, |it| *it == count).await;
}
