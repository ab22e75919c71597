//! Shows that a process exists, by a subscription to a channel of its own.
//!
//! The system closes a dead process's sockets, so Redis ends its subscription at once. A process
//! that is busy or frozen keeps it. Nothing is published there, so Redis never drops it as too slow.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use redis::{PushInfo, PushKind, cmd};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::layout::Layout;
use super::primary::Primary;
use crate::{Presence, Result};

/// Pings keep firewalls from dropping the connection as idle.
const PING_INTERVAL: Duration = Duration::from_secs(1);

/// Gives nothing if the server's access rules forbid it, or if the server does not count it.
pub(super) async fn open(
    layout: &Layout,
    primary: Arc<Primary>,
    process: u64,
) -> Result<Option<Presence>> {
    let has_ended = Arc::new(Notify::new());
    let ending = has_ended.clone();
    let on_push = move |push: PushInfo| {
        if matches!(push.kind, PushKind::Disconnection | PushKind::SUnsubscribe) {
            ending.notify_one();
        }
    };
    let mut redis = primary.connect_again(on_push).await?;
    let subscribing = async {
        let command = if layout.is_cluster() { "SSUBSCRIBE" } else { "SUBSCRIBE" };
        cmd(command).arg(channel(layout, process)).exec_async(&mut redis).await?;
        count_subscribers(layout, &primary, process).await
    };
    match subscribing.await {
        Ok(1..) => {}
        Ok(0) => return Ok(None),
        Err(error) if matches!(error.code(), Some("NOPERM" | "ERR")) => return Ok(None),
        Err(error) => return Err(primary.refusal(&error)),
    }

    let server = primary.run_id().to_owned();
    let ended = async move {
        let pinging = async {
            // The pause comes first, since a Redis whose disk has failed refuses every ping at once.
            loop {
                sleep(PING_INTERVAL).await;
                if primary.is_closed() || cmd("PING").exec_async(&mut redis).await.is_err() {
                    break;
                }
            }
        };
        tokio::select! {
            () = has_ended.notified() => {}
            () = pinging => {}
        }
    };
    Ok(Some(Presence { server, ended: ended.boxed() }))
}

/// After a restart or a failover of Redis nobody is subscribed, which says nothing of the process.
/// So only the run of the server on which it has subscribed can tell.
pub(super) async fn is_absent(
    layout: &Layout,
    primary: &Primary,
    process: u64,
    server: &str,
) -> Result<bool> {
    if primary.run_id() != server {
        return Ok(false);
    }
    let count = count_subscribers(layout, primary, process).await;
    Ok(count.map_err(|error| primary.refusal(&error))? == 0)
}

async fn count_subscribers(
    layout: &Layout,
    primary: &Primary,
    process: u64,
) -> redis::RedisResult<u64> {
    let question = if layout.is_cluster() { "SHARDNUMSUB" } else { "NUMSUB" };
    let (_, count): (String, u64) = cmd("PUBSUB")
        .arg((question, channel(layout, process)))
        .query_async(&mut primary.redis())
        .await?;
    Ok(count)
}

fn channel(layout: &Layout, process: u64) -> String {
    layout.key(0, &format!("presence:{process}"))
}
