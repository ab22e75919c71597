//! Asks Sentinels which server is the primary, and which replicas they could promote.
//!
//! The `redis` crate's `sentinel` module (as of 1.8) answers only "give me a client", and so cannot
//! do this job:
//!
//! - It believes the first Sentinel in the list that names a working primary. One that missed a
//!   failover then leads to the old primary. We ask them all, and go by the highest `config-epoch`.
//! - It gives no Sentinel's own answer and never asks for their peers, so there is no majority to
//!   count.
//! - It leaves out the replicas that are down or that it cannot reach, and hides their flags and
//!   run ids. A write must wait for just such a replica until a majority says that it is down.
//! - It checks each server with `ROLE`, over a connection of its own with the library's default
//!   timeouts. We need no connection to a replica, and our timeouts are longer.
//!
//! It does cover separate credentials and TLS, but only for the clients that it finds itself. The
//! connections, TLS and parsing here are the crate's own.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, RedisError, RedisResult};
use tokio::sync::Mutex;

use super::dialer::{Dialer, address, describe};
use crate::{Result, StoreError};

/// How long a Sentinel may take to accept a connection or to answer.
const TIMEOUT: Duration = Duration::from_secs(1);

type Fields = HashMap<String, String>;

/// The Sentinels that the URL lists.
pub(super) struct Sentinels {
    listed: Vec<Sentinel>,
    master: String,
    dialer: Dialer,
}

struct Sentinel {
    client: Client,
    connection: Mutex<Option<MultiplexedConnection>>,
}

/// What one Sentinel believes.
#[derive(Clone, Debug, Default)]
pub(super) struct View {
    pub(super) primary: String,
    /// Rises with each failover.
    pub(super) epoch: u64,
    /// The primary is up, and no failover is under way.
    pub(super) is_settled: bool,
    pub(super) replicas: Vec<Listed>,
    /// The other Sentinels.
    pub(super) peers: Vec<String>,
}

/// A replica as a Sentinel lists it.
#[derive(Clone, Debug, Default)]
pub(super) struct Listed {
    pub(super) address: String,
    /// Empty until the Sentinel has reached it. A server with two addresses is listed under both.
    pub(super) run_id: String,
    /// It has not answered for the Sentinel's `down-after-milliseconds`.
    pub(super) is_down: bool,
    /// The Sentinel has no connection to it at this moment.
    pub(super) is_disconnected: bool,
    /// Its `replica-priority` is 0.
    pub(super) is_never_promoted: bool,
}

impl Sentinels {
    pub(super) fn new(addresses: &[String], master: &str, dialer: Dialer) -> Result<Self> {
        let listed = addresses.iter().map(|it| dialer.sentinel(it).map(Sentinel::new));
        Ok(Self { listed: listed.collect::<Result<_>>()?, master: master.into(), dialer })
    }

    pub(super) fn dialer(&self) -> &Dialer {
        &self.dialer
    }

    /// The views of those that answer, newest first. There is at least one.
    pub(super) async fn survey(&self) -> Result<Vec<View>> {
        let answers = join_all(self.listed.iter().map(|it| it.view(&self.master))).await;
        let (mut views, mut faults) = (Vec::new(), Vec::new());
        for (sentinel, answer) in self.listed.iter().zip(answers) {
            match answer {
                Ok(view) => views.push(view),
                Err(error) => {
                    let address = sentinel.client.get_connection_info().addr();
                    faults.push(format!("{address}: {}", explain(&error)));
                }
            }
        }
        if views.is_empty() {
            return Err(StoreError::Unavailable(format!(
                "no Sentinel names the master {:?} ({})",
                self.master,
                faults.join("; ")
            )));
        }
        views.sort_by_key(|it| std::cmp::Reverse(it.epoch));
        Ok(views)
    }

    /// The views of the Sentinels that `view` names, which the URL need not list. Together with
    /// `view` they are a majority, or else there are none.
    pub(super) async fn majority_with(&self, view: &View) -> Option<Vec<View>> {
        let ask = async |peer: &String| {
            Sentinel::new(self.dialer.sentinel(peer).ok()?).view(&self.master).await.ok()
        };
        let answers = join_all(view.peers.iter().map(ask)).await;
        let views = Vec::from_iter(answers.into_iter().flatten());
        (2 * (views.len() + 1) > view.peers.len() + 1).then_some(views)
    }
}

impl Sentinel {
    fn new(client: Client) -> Self {
        Self { client, connection: Mutex::default() }
    }

    /// A connection that fails is dropped, and the next call makes another.
    async fn view(&self, master: &str) -> RedisResult<View> {
        let mut kept = self.connection.lock().await;
        let mut connection = match kept.take() {
            Some(connection) => connection,
            None => {
                let config = AsyncConnectionConfig::new()
                    .set_connection_timeout(Some(TIMEOUT))
                    .set_response_timeout(Some(TIMEOUT));
                self.client.get_multiplexed_async_connection_with_config(&config).await?
            }
        };
        let mut questions = redis::pipe();
        for question in ["GET-MASTER-ADDR-BY-NAME", "MASTER", "SLAVES", "SENTINELS"] {
            questions.cmd("SENTINEL").arg((question, master));
        }
        let ((host, port), watched, replicas, peers): (
            (String, String),
            Fields,
            Vec<Fields>,
            Vec<Fields>,
        ) = questions.query_async(&mut connection).await?;
        *kept = Some(connection);

        // During a failover the leader names the new primary, and still lists it as a replica of
        // the old one.
        let primary = address(&host, &port);
        let servers = replicas.iter().chain([&watched]).map(listed);
        Ok(View {
            epoch: field(&watched, "config-epoch").parse().unwrap_or(0),
            is_settled: field(&watched, "flags") == "master",
            replicas: servers.filter(|it| it.address != primary).collect(),
            peers: peers.iter().map(|it| listed(it).address).collect(),
            primary,
        })
    }
}

fn field<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

fn listed(fields: &Fields) -> Listed {
    let has_flag = |flag| field(fields, "flags").split(',').any(|it| it == flag);
    Listed {
        address: address(field(fields, "ip"), field(fields, "port")),
        run_id: field(fields, "runid").into(),
        is_down: has_flag("s_down"),
        is_disconnected: has_flag("disconnected"),
        is_never_promoted: field(fields, "slave-priority") == "0",
    }
}

fn explain(error: &RedisError) -> String {
    if error.to_string().contains("No such master") {
        "it watches no such master".into()
    } else {
        describe(error)
    }
}
