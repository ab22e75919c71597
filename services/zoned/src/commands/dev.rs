use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use zoned_credentials::BearerSecret;
use zoned_gateway::{Admission, Gateway, GatewayConfig};
use zoned_node::{Node, NodeConfig};
use zoned_store::{EmbeddedStore, random_id};

use crate::App;
use crate::built_in::DEMO_WORLD;
use crate::failure::{Failure, print};
use crate::secrets::{AdminToken, JwtSecret};
use crate::startup::{self, Feed, Keys, Ports};

/// With one node there is nobody to fail over to, so only the renewals matter: they set the clock.
const LEASE_MS: u64 = 6000;

const MAX_INSTANCES: u32 = 1000;
const STOP_WITHIN: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The world's folder [default: the built-in demo world]
    #[arg(env = "ZONED_WORLD")]
    world: Option<PathBuf>,

    #[command(flatten)]
    ports: Ports,

    /// Where state is kept
    #[arg(long, env = "ZONED_DATA", default_value = "zoned-data", value_name = "DIR")]
    data: PathBuf,

    #[command(flatten)]
    keys: Keys,

    #[command(flatten)]
    feed: Feed,

    #[command(flatten)]
    jwt_secret: JwtSecret,

    #[command(flatten)]
    admin_token: AdminToken,
}

pub(crate) async fn run(args: Args, App { games, extensions }: App) -> Result<(), Failure> {
    let admission = Admission { token_key: args.jwt_secret.key()?, trusts_names: true };
    let admin_token = args.admin_token.secret()?;
    let world = match &args.world {
        Some(folder) => startup::load_world(folder, &extensions),
        None => startup::accept_world(
            zoned_content::check_files(DEMO_WORLD, &extensions),
            "the built-in world",
        ),
    }?;
    let (players, admins) = args.ports.bind().await?;
    let store = Arc::new(EmbeddedStore::open(
        &args.data,
        args.keys.options(&world, args.feed.feed_capacity),
    )?);

    let links = startup::bind("127.0.0.1:0", "the node's port").await?;
    let cluster_secret = Some(BearerSecret::new(&format!("{:x}{:x}", random_id(), random_id()))?);
    let node = Node::start(NodeConfig {
        name: "dev".into(),
        advertise: links.local_addr()?.to_string(),
        lease_ms: LEASE_MS,
        max_instances: MAX_INSTANCES,
        rebalance: None,
        stop_within: STOP_WITHIN,
        cluster_secret: cluster_secret.clone(),
        world: world.clone(),
        games,
        store: store.clone(),
    })
    .await?;

    let stop = startup::stop_signal()?;
    let headline = format!(
        "zoned dev is running world {:?}, with its state in {}",
        world.name,
        args.data.display()
    );
    startup::announce_gateway(&headline, &players, &admins)?;
    let url = format!("http://{}", startup::local_address(&players)?);
    print(format!(
        "Play in a browser: {url}/\nOr in a terminal: zoned play --url {url} --name ann"
    ))?;
    let page = zoned_page::FILES;
    let gateway = GatewayConfig { world, store, admission, admin_token, cluster_secret, page };
    tokio::select! {
        served = Gateway::serve(gateway, players, admins) => Ok(served?),
        served = node.serve(links, stop) => Ok(served?),
    }
}
