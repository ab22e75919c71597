//! The faults of a Redis that has replicas and Sentinels.

use super::weather::Kind;
use crate::harness::{Redis, Sentinels};

/// The replica stays connected and applies nothing, for longer than any fault lasts.
pub(super) const PAUSE: [&str; 4] = ["CLIENT", "PAUSE", "120000", "WRITE"];

/// They take turns, so that even a short run has the first few.
pub(super) const KINDS: [Kind; 7] = [
    Kind::PlannedFailover,
    Kind::KillReplica,
    Kind::LagReplica,
    Kind::KillPrimary,
    Kind::LagReplicasThenKillPrimary,
    Kind::RestartRedis,
    Kind::FlushScripts,
];

pub(super) async fn strike(group: &mut Sentinels, primary: &mut Redis, kind: Kind) {
    match kind {
        Kind::PlannedFailover => group.begin_failover().await,
        Kind::KillReplica => group.replicas[0].kill().await,
        Kind::LagReplica => group.replicas[0].query(&PAUSE).await.unwrap(),
        Kind::LagReplicasThenKillPrimary => {
            for replica in &group.replicas {
                replica.fall_behind().await;
            }
        }
        Kind::KillPrimary | Kind::RestartRedis => primary.kill().await,
        Kind::FlushScripts => primary.query(&["SCRIPT", "FLUSH"]).await.unwrap(),
        _ => unreachable!("{kind:?} does not befall Redis"),
    }
}

/// Returns when every replica has caught up, since promoting one that has not is a real loss.
pub(super) async fn cure(group: &mut Sentinels, primary: &mut Redis, kind: Kind) {
    match kind {
        Kind::PlannedFailover => _ = group.finish_failover(primary).await,
        Kind::KillReplica => group.replicas[0].restart().await,
        Kind::LagReplica => group.replicas[0].query(&["CLIENT", "UNPAUSE"]).await.unwrap(),
        Kind::LagReplicasThenKillPrimary => {
            primary.kill().await;
            for replica in &group.replicas {
                replica.catch_up().await;
            }
            group.until_promoted(primary).await.restart().await;
        }
        Kind::KillPrimary => group.until_promoted(primary).await.restart().await,
        Kind::RestartRedis => primary.restart().await,
        _ => {}
    }
    group.settle(primary).await;
}
