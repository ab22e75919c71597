//! The admin calls that say where zones run: instances, and draining.

use std::time::Instant;

use futures_util::{StreamExt, stream};
use tonic::{Code, Status};
use zoned_content::unknown;
use zoned_proto::v1::create_instance_request::Holder as Asked;
use zoned_proto::v1::{
    CreateInstanceRequest, DrainNodeRequest, NodeServiceDrainRequest, StartRequest,
};
use zoned_store::{Holder, Node, Released, Wanted, is_instance, random_id};

use crate::admin::{check, unavailable};
use crate::attach::{ZONE_PATIENCE, pause_after};
use crate::link::{self, NodeClient};
use crate::router::{Detour, Router};

/// Zones of a drained node that are started at once.
const MAX_STARTING: usize = 32;

impl Router {
    pub(crate) async fn create_instance(
        &self,
        request: CreateInstanceRequest,
    ) -> Result<String, Status> {
        let CreateInstanceRequest { prefix, holder } = request;
        self.world.template(&prefix).map_err(Status::not_found)?;
        let holder = match holder {
            Some(Asked::Party(name)) => {
                check("the party's name", &name).map(|()| Holder::Party(name))
            }
            Some(Asked::Player(name)) => {
                check("the player's name", &name).map(|()| Holder::Solo(name))
            }
            Some(Asked::Key(key)) => check("the key", &key).map(|()| Holder::Key(key)),
            None => Ok(Holder::Key(format!("{:016x}", random_id()))),
        }?;
        let wanted = Wanted {
            prefix,
            holder,
            max_held: self.world.settings.hosting.max_instances_per_party,
        };
        let zone = self.store.provide(&wanted).await.map_err(unavailable)?;
        let zone = zone.map_err(|barrier| Status::resource_exhausted(barrier.to_string()))?;
        self.start(&zone).await.map(|()| zone)
    }

    /// Its owner finds out at its next step in the store.
    pub(crate) async fn release_instance(&self, zone: &str) -> Result<(), Status> {
        if !is_instance(zone) {
            return Err(Status::invalid_argument(format!(
                "{zone:?} is not an instance's name, prefix:id"
            )));
        }
        match self.store.release(zone, None).await.map_err(unavailable)? {
            Released::Done => Ok(()),
            Released::Missing => Err(Status::not_found(format!("there is no instance {zone:?}"))),
            Released::Occupied(count) => Err(Status::failed_precondition(format!(
                "players are in {zone:?} or on the way there: {count}"
            ))),
        }
    }

    /// Returns when the zones that moved are running again, and says how many they are.
    pub(crate) async fn drain(
        &self,
        DrainNodeRequest { node, undo }: DrainNodeRequest,
    ) -> Result<u32, Status> {
        let nodes = self.store.directory(Some("")).await.map_err(unavailable)?.nodes;
        let nodes = nodes.iter().map(|it| &it.node);
        let missing =
            || Status::not_found(unknown("node", &node, nodes.clone().map(|it| &*it.name)));
        let node = nodes.clone().find(|it| it.name == node).ok_or_else(missing)?;
        let drained = self
            .client(node)
            .map_err(Status::unavailable)?
            .drain(NodeServiceDrainRequest { undo })
            .await;
        let zones = drained.map_err(|status| relayed(node, &status))?.into_inner().zones;
        let starting = stream::iter(zones).map(|zone| async move { drop(self.start(&zone).await) });
        Ok(starting.buffer_unordered(MAX_STARTING).count().await as u32)
    }

    /// Makes `call` on the node that has `zone`, and again while the zone is between nodes.
    pub(crate) async fn call_zone<T, F>(
        &self,
        zone: &str,
        call: impl Fn(NodeClient) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let (started, mut failed_attempts) = (Instant::now(), 0);
        loop {
            let status = match self.node_for(zone, failed_attempts).await {
                Ok(node) => match call(self.client(&node).map_err(Status::unavailable)?).await {
                    Ok(answer) => return Ok(answer),
                    Err(status) => relayed(&node, &status),
                },
                Err(Detour::ForNow(why)) => Status::unavailable(why),
                Err(Detour::Gone) => Status::not_found(format!("there is no instance {zone:?}")),
                Err(Detour::Quarantined) => {
                    Status::failed_precondition(format!("zone {zone:?} is quarantined"))
                }
            };
            if status.code() != Code::Unavailable || started.elapsed() >= ZONE_PATIENCE {
                return Err(status);
            }
            tokio::time::sleep(pause_after(failed_attempts)).await;
            failed_attempts += 1;
        }
    }

    async fn start(&self, zone: &str) -> Result<(), Status> {
        let start = |mut node: NodeClient| async move {
            node.start(StartRequest { zone: zone.into() }).await
        };
        self.call_zone(zone, start).await.map(drop)
    }
}

/// A node's refusal, as the admin API gives it.
fn relayed(node: &Node, status: &Status) -> Status {
    let code = match status.code() {
        code @ (Code::NotFound
        | Code::AlreadyExists
        | Code::ResourceExhausted
        | Code::FailedPrecondition
        | Code::DeadlineExceeded) => code,
        // It is the gateway's secret that is wrong, not the caller's token.
        Code::Unauthenticated => Code::FailedPrecondition,
        _ => Code::Unavailable,
    };
    Status::new(code, link::describe(node, status))
}
