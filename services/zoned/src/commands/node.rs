use zoned_node::{Node, NodeConfig};
use zoned_objects::check_name;

use crate::App;
use crate::failure::{Failure, print};
use crate::secrets::{ClusterSecret, Insecure};
use crate::startup::{self, Cluster, Feed};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    cluster: Cluster,

    /// Where gateways connect
    #[arg(long, env = "ZONED_LISTEN", default_value = "127.0.0.1:7710", value_name = "ADDRESS", value_parser = startup::address)]
    listen: String,

    /// What operators call this node. No two running nodes of a world share a name
    #[arg(long, env = "ZONED_NAME")]
    name: String,

    /// Where gateways reach this node [default: the address it listens on]
    #[arg(long, env = "ZONED_ADVERTISE", value_name = "ADDRESS", value_parser = startup::address)]
    advertise: Option<String>,

    /// How long this node may be silent before others take its zones
    #[arg(long, env = "ZONED_LEASE_MS", default_value_t = 3000, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u64).range(300..=600_000))]
    lease_ms: u64,

    #[command(flatten)]
    feed: Feed,

    #[command(flatten)]
    cluster_secret: ClusterSecret,

    #[command(flatten)]
    insecure: Insecure,
}

pub(crate) async fn run(args: Args, App { games, extensions }: App) -> Result<(), Failure> {
    let Args { cluster, listen, name, advertise, lease_ms, feed, cluster_secret, insecure } = args;
    check_name(&name).map_err(|fault| Failure::Misuse(format!("--name {fault}")))?;
    let cluster_secret = cluster_secret.secret()?;
    let warning = insecure.require(&[(ClusterSecret::VARIABLE, cluster_secret.is_some())])?;
    let world = cluster.load_world(&extensions)?;
    let listener = startup::bind(&listen, "--listen").await?;
    let store = cluster.open_store(&world, feed.feed_capacity).await?;

    let is_unadvertised = advertise.is_none() && listener.local_addr()?.ip().is_unspecified();
    let advertise = advertise.unwrap_or(startup::local_address(&listener)?.to_string());
    let headline = format!("zoned node {name:?} is hosting world {:?} at {advertise}", world.name);
    let node =
        Node::start(NodeConfig { name, advertise, lease_ms, cluster_secret, world, games, store })
            .await?;

    let stop = startup::stop_signal()?;
    let unadvertised = is_unadvertised
        .then(|| "without --advertise, only gateways on this machine can reach it".into());
    warning.into_iter().chain(unadvertised).for_each(|it| tracing::warn!("{it}"));
    print(headline)?;
    Ok(node.serve(listener, stop).await?)
}
