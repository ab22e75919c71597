use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use zoned_ids::check_name;
use zoned_node::{Node, NodeConfig};
use zoned_ports::Health;

use crate::failure::{Failure, print};
use crate::game_code::GameCode;
use crate::secrets::{ClusterSecret, ClusterSecrets, Insecure};
use crate::startup::{self, Capacities, Cluster};
use crate::tls::Certificate;
use crate::{listen, operations};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    cluster: Cluster,

    /// Where gateways connect
    #[arg(long, env = "ZONED_LISTEN", default_value = "127.0.0.1:7710", value_name = "ADDRESS", value_parser = listen::address)]
    listen: String,

    /// What operators call this node. No two running nodes of a world share a name
    #[arg(long, env = "ZONED_NAME")]
    name: String,

    /// Where gateways reach this node [default: the address it listens on]
    #[arg(long, env = "ZONED_ADVERTISE", value_name = "ADDRESS", value_parser = listen::address)]
    advertise: Option<String>,

    /// How long this node may be silent before others take its zones
    #[arg(long, env = "ZONED_LEASE_MS", default_value_t = 3000, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u64).range(300..=600_000))]
    lease_ms: u64,

    #[command(flatten)]
    hang_limit: startup::HangLimit,

    /// How many instances this node takes. Only those that have lost their own node go beyond it
    #[arg(long, env = "ZONED_MAX_INSTANCES", default_value_t = 1000, value_name = "COUNT")]
    max_instances: u32,

    /// The time between two zones that this node hands to one that has joined, or 0 for none
    #[arg(long, env = "ZONED_REBALANCE_MS", default_value_t = 2000, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u64).range(0..=600_000))]
    rebalance_ms: u64,

    /// How long this node may take to hand its zones over after SIGTERM
    #[arg(long, env = "ZONED_STOP_MS", default_value_t = 5000, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u64).range(100..=600_000))]
    stop_ms: u64,

    #[command(flatten)]
    capacities: Capacities,

    #[command(flatten)]
    cluster_secret: ClusterSecrets,

    #[command(flatten)]
    insecure: Insecure,

    #[command(flatten)]
    certificate: Certificate,

    #[command(flatten)]
    operations: operations::Args,
}

pub(crate) async fn run(
    args: Args,
    GameCode { games, services, extensions }: GameCode,
) -> Result<(), Failure> {
    let Args {
        cluster,
        listen,
        name,
        advertise,
        lease_ms,
        capacities,
        cluster_secret,
        insecure,
        ..
    } = args;
    check_name(&name).map_err(|fault| Failure::Misuse(format!("--name {fault}")))?;
    let cluster_secrets = cluster_secret.accepted()?;
    let warning = insecure.require(&[(ClusterSecret::VARIABLE, !cluster_secrets.is_empty())])?;
    let (world, origin) = cluster.load_world(&extensions)?;
    let _telemetry = operations::start_telemetry("node", Some(&name))?;
    let identity = args.certificate.identity()?;
    let port = listen::bind(&listen, "--listen", identity.as_ref()).await?;
    let health = Health::new(Node::SERVICES).await;
    args.operations.serve(&health, identity.as_ref()).await?;
    // From the moment of its lease it may be given zones, which SIGTERM must hand over.
    let mut stop = std::pin::pin!(startup::stop_signal()?);
    let store = tokio::select! {
        store = cluster.open_store(&world, |prefix| capacities.options(prefix), &health) => store?,
        () = &mut stop => return Ok(()),
    };

    let is_unadvertised = advertise.is_none() && port.bound_address()?.ip().is_unspecified();
    let advertise = advertise.unwrap_or(port.local_address()?.to_string());
    let headline = format!("zoned node {name:?} is hosting world {:?} at {advertise}", world.name);
    let starting = Node::start(NodeConfig {
        name,
        listens_at_advertised: leads_to(&advertise, port.bound_address()?).await,
        advertise,
        hang_limit: args.hang_limit.duration(),
        lease_ms,
        max_instances: args.max_instances,
        rebalance: (args.rebalance_ms > 0).then(|| Duration::from_millis(args.rebalance_ms)),
        stop_within: Duration::from_millis(args.stop_ms),
        cluster_secrets,
        world,
        origin,
        games,
        services,
        store,
    });
    let node = tokio::select! {
        node = starting => node?,
        () = &mut stop => return Ok(()),
    };

    let unadvertised = is_unadvertised
        .then(|| "without --advertise, only gateways on this machine can reach it".into());
    warning.into_iter().chain(unadvertised).for_each(|it| tracing::warn!("{it}"));
    let joined = node.joined();
    let mut serving = std::pin::pin!(node.serve(port, &health, stop));
    tokio::select! {
        () = joined => print(headline)?,
        served = &mut serving => return Ok(served?),
    }
    Ok(serving.await?)
}

/// Whether a connection to `address` from this machine would arrive at the socket `bound`.
async fn leads_to(address: &str, bound: SocketAddr) -> bool {
    // Only an address of this machine can be bound.
    let is_local = |it: SocketAddr| UdpSocket::bind((it.ip(), 0)).is_ok();
    let resolved = tokio::net::lookup_host(address).await;
    resolved.into_iter().flatten().any(|it| {
        it == bound || (bound.ip().is_unspecified() && it.port() == bound.port() && is_local(it))
    })
}
