use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use zoned_content::BrokenPortals;
use zoned_credentials::BearerSecret;
use zoned_gateway::{Admission, Dialler, Gateway, GatewayConfig};
use zoned_node::{Node, NodeConfig};
use zoned_ports::Health;
use zoned_store::{embedded, random_id};

use crate::content_edits::Storage;
use crate::failure::{Failure, print};
use crate::game_code::GameCode;
use crate::secrets::{AdminToken, AdminTokens, PlayerTokens};
use crate::startup::{self, Capacities, HangLimit, Keys, Ports};
use crate::tls::Certificate;
use crate::{limits, listen, operations};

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
    capacities: Capacities,

    #[command(flatten)]
    hang_limit: HangLimit,

    #[command(flatten)]
    player_tokens: PlayerTokens,

    #[command(flatten)]
    admin_token: AdminTokens,

    #[command(flatten)]
    certificate: Certificate,

    #[command(flatten)]
    limits: limits::Args,
}

pub(crate) async fn run(
    args: Args,
    GameCode { games, services, extensions }: GameCode,
) -> Result<(), Failure> {
    let verifier = args.player_tokens.verifier()?;
    let display_name_claim = args.player_tokens.jwt_display_name_claim;
    let admission = Admission { trusts_names: verifier.is_none(), verifier, display_name_claim };
    let admin_tokens = args.admin_token.accepted()?;
    let source_changed = startup::watch_source(&extensions);
    let (world, origin) =
        startup::load_world(args.world.as_deref(), &extensions, BrokenPortals::Close)?;
    let _telemetry = operations::start_telemetry("dev", None)?;
    let (players, admins) = args.ports.bind(args.certificate.identity()?.as_ref()).await?;
    let prefix = match args.keys.prefix() {
        Some(prefix) => prefix.to_owned(),
        None => Storage::Folder(&args.data).prefix_of(&world).await?,
    };
    let store = Arc::new(embedded::open(&args.data, args.capacities.options(prefix))?);
    args.keys.pay_again().adopt(&world, &store, Duration::ZERO).await?;

    let links = listen::bind("127.0.0.1:0", "the node's port", None).await?;
    let cluster_secret = Some(BearerSecret::new(&format!("{:x}{:x}", random_id(), random_id()))?);
    let node = Node::start(NodeConfig {
        name: "dev".into(),
        advertise: links.local_address()?.to_string(),
        listens_at_advertised: true,
        hang_limit: args.hang_limit.duration(),
        lease_ms: LEASE_MS,
        max_instances: MAX_INSTANCES,
        rebalance: None,
        stop_within: STOP_WITHIN,
        cluster_secrets: Vec::from_iter(cluster_secret.clone()),
        world: world.clone(),
        origin: origin.clone(),
        games,
        services,
        store: store.clone(),
    })
    .await?;

    let stop = startup::stop_signal()?;
    if let Some(warning) = args.limits.reserve_files() {
        tracing::debug!("{warning}");
    }
    if !players.bound_address()?.ip().is_loopback() && admission.trusts_names {
        tracing::warn!("anyone who can reach --listen may play under any name");
    }
    if !admins.bound_address()?.ip().is_loopback() && admin_tokens.is_empty() {
        tracing::warn!(
            "anyone who can reach --admin-listen may call it; set {}",
            AdminToken::VARIABLE
        );
    }
    let headline = format!(
        "zoned dev is running world {:?}, with its state in {}",
        world.name,
        args.data.display()
    );
    startup::announce_gateway(&headline, &players, &admins)?;
    let url = players.url("http")?;
    print(if admission.trusts_names {
        format!("Play in a browser: {url}/\nOr in a terminal: zoned play --url {url} --name ann")
    } else {
        format!("Players need a token: zoned play --url {url} --token TOKEN")
    })?;
    let health = Health::new(Gateway::SERVICES).await;
    let gateway = GatewayConfig {
        world,
        origin,
        reloads_on_save: true,
        source_changed,
        store,
        admission,
        limits: args.limits.limits(),
        admin_tokens,
        dialler: Dialler { cluster_secret, tls: None },
        page: zoned_page::FILES,
        health: health.clone(),
        shows_metrics: true,
    };
    tokio::select! {
        never = Gateway::serve(gateway, players, admins) => match never {},
        served = node.serve(links, &health, stop) => Ok(served?),
    }
}
