use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{broadcast, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::service::interceptor::InterceptedService;
use zoned_actors::{
    Alarms, Clock, Games, Host, Invalidations, LoadCounter, PendingRecordings, Services,
    Supervisor, Watchdog,
};
use zoned_content::{Origin, World};
use zoned_credentials::{BearerSecret, Require};
use zoned_ids::Name;
use zoned_ports::{Health, Port, Rules};
use zoned_proto::v1::node_service_server::NodeServiceServer;
use zoned_store::topics::Topics;
use zoned_store::{Invalidation, Lease, Store};
use zoned_zone::Levels;

use crate::error::NodeError;
use crate::health::HealthMonitor;
use crate::hosting::Hosting;
use crate::identity::CallGuard;
use crate::lease::{self, LeaseKeeper};
use crate::reload::Reloader;
use crate::service::Service;
use crate::{admin_requests, drain, manifest, tasks};

/// A gateway that has not answered a ping for this long is gone, and so are its players.
const KEEPALIVE: Duration = Duration::from_secs(5);

/// What a node needs to start.
pub struct NodeConfig {
    /// What operators call it. No two live nodes of a world share one.
    pub name: String,
    /// Where gateways reach it.
    pub advertise: String,
    /// Whether that is the very address it listens on, and not a proxy's. It then need not wait out
    /// the lease of a predecessor that crashed there.
    pub listens_at_advertised: bool,
    /// How long one call of game code may take before its zone has hung.
    pub hang_limit: Duration,
    /// How long it may be silent before its zones are given to others.
    pub lease_ms: u64,
    /// How many instances it takes.
    pub max_instances: u32,
    /// The time between two zones that it hands to a node which has joined. Without it, none moves.
    pub rebalance: Option<Duration>,
    /// How long it may take to stop.
    pub stop_within: Duration,
    /// Gateways must show one of these. With none, anyone may call.
    pub cluster_secrets: Vec<BearerSecret>,
    /// The content.
    pub world: Arc<World>,
    /// Where a reload finds it.
    pub origin: Arc<Origin>,
    /// The game's code.
    pub games: Games,
    /// The game's async services, by name.
    pub services: BTreeMap<Name, zoned_actors::Service>,
    /// The store.
    pub store: Arc<Store>,
}

/// A node that holds its lease.
pub struct Node {
    hosting: Hosting,
    lease: Arc<LeaseKeeper>,
    origin: Arc<Origin>,
    rebalance: Option<Duration>,
    stop_within: Duration,
    invalidations: broadcast::Receiver<Invalidation>,
    cluster_secrets: Vec<BearerSecret>,
    joined: CancellationToken,
    /// Zones and services each have their own, so that neither can cost the node its lease.
    _threads: [Threads; 2],
}

/// A runtime that can be dropped from within another.
struct Threads(Option<Runtime>);

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Node {
    /// The gRPC services that a health check may name.
    pub const SERVICES: &[&str] = &["zoned.v1.NodeService"];

    /// The usual [`NodeConfig::hang_limit`], in milliseconds.
    pub const HANG_MS: u64 = 10_000;

    /// Takes the node's lease. From then on gateways may send it players.
    ///
    /// # Errors
    /// The store is away, or another live node has the name.
    pub async fn start(config: NodeConfig) -> Result<Self, NodeError> {
        let NodeConfig {
            name,
            advertise,
            listens_at_advertised,
            hang_limit,
            lease_ms,
            max_instances,
            rebalance,
            stop_within,
            cluster_secrets,
            world,
            origin,
            games,
            services,
            store,
        } = config;
        let node =
            zoned_store::Node { name, incarnation: zoned_store::random_id(), address: advertise };
        let lease = Lease {
            max_instances: max_instances.into(),
            ..Lease::new(node.clone(), lease::length_ms(lease_ms))
        };
        let levels = Levels::new(world);
        let invalidations = store.invalidations().await?;
        let clock =
            Clock::starting_at(lease::acquire(&store, &lease, listens_at_advertised).await?);
        let runtime = Builder::new_multi_thread().thread_name("services").enable_all().build();
        let runtime = runtime.map_err(NodeError::Threads)?;
        let services = Services::new(services, runtime.handle().clone());
        let service_threads = Threads(Some(runtime));
        let host = Arc::new(Host {
            content: Arc::new(levels).into(),
            recordings: PendingRecordings::default(),
            games,
            watchdog: Watchdog::new(hang_limit),
            services,
            topics: Topics::new(store.clone()),
            store,
            adopted_restorations: watch::Sender::new(0),
            invalidations: Arc::new(Invalidations::default()),
            node,
            clock,
            alarms: Alarms::default(),
            io: Handle::current(),
            load: LoadCounter::default(),
        });

        let runtime = Builder::new_multi_thread()
            .thread_name("zones")
            .enable_time()
            .build()
            .map_err(NodeError::Threads)?;
        let starting = runtime.spawn(Supervisor::start(host.clone()));
        let zone_threads = Threads(Some(runtime));
        let started = starting.await.map_err(NodeError::Task)?;
        let supervisor = started.map_err(NodeError::Supervisor)?;
        Ok(Self {
            lease: Arc::new(LeaseKeeper::new(host.clone(), lease, lease_ms)),
            hosting: Hosting { host, supervisor },
            origin,
            rebalance,
            stop_within,
            invalidations,
            cluster_secrets,
            joined: CancellationToken::new(),
            _threads: [zone_threads, service_threads],
        })
    }

    /// Ends once the node is serving and, if gateways are running, one has tried to reach it.
    pub fn joined(&self) -> impl Future<Output = ()> + use<> {
        self.joined.clone().cancelled_owned()
    }

    /// Serves gateways until `stop`, then hands its zones over.
    ///
    /// # Errors
    /// Another process took the node's name, or a restored world does not fit its content.
    pub async fn serve(
        self,
        port: Port,
        health: &Health,
        stop: impl Future<Output = ()>,
    ) -> Result<(), NodeError> {
        let Self {
            hosting,
            lease,
            origin,
            rebalance,
            stop_within,
            invalidations,
            cluster_secrets,
            joined,
            ..
        } = self;
        let require = Require { secrets: cluster_secrets, name: "cluster secret" };
        let guard = CallGuard::new(require, hosting.host.node.clone());
        let service = Service::new(hosting.clone(), lease.clone(), Reloader::new(origin));
        let service = NodeServiceServer::new(service).max_decoding_message_size(usize::MAX);
        let routes = health.grpc().add_service(InterceptedService::new(service, guard));
        let server = port.serve(
            routes.into_axum_router(),
            Rules { ping_after: Some(KEEPALIVE), ..Rules::default() },
        );
        let gaps = invalidations.resubscribe();
        let execute_zone_call = |call| admin_requests::execute_zone_call(&hosting, call);
        let work = async {
            tokio::select! {
                never = tasks::adopt_strays(&hosting) => match never {},
                never = tasks::rebalance(&hosting, rebalance) => match never {},
                never = HealthMonitor::new(&hosting, &lease, health).run(joined) => match never {},
                () = stop => {}
            }
            health.set_ready(false).await;
            let retiring = async {
                drain::retire(&hosting, &lease).await;
                lease.end().await;
            };
            if timeout(stop_within, retiring).await.is_err() {
                tracing::warn!(
                    "stopping at the deadline; zones that were not handed over restart from their checkpoints"
                );
            }
        };
        tokio::select! {
            never = server => match never {},
            never = hosting.host.store.keep_up() => match never {},
            never = hosting.host.topics.relay() => match never {},
            never = hosting.host.serve_zone_calls(execute_zone_call) => match never {},
            never = lease.keep_presence() => match never {},
            error = lease.keep() => Err(error),
            error = manifest::keep_current(&hosting, gaps) => Err(error),
            () = hosting.host.invalidations.relay(invalidations) => Ok(()),
            () = work => Ok(()),
        }
    }
}
