use zoned_content::Extensions;
use zoned_gateway::{Admission, Dialler, Gateway, GatewayConfig};
use zoned_ports::Health;
use zoned_store::StoreOptions;

use crate::failure::Failure;
use crate::secrets::{AdminToken, AdminTokens, ClusterSecret, Insecure, JwtSecret, PlayerTokens};
use crate::startup::{self, Cluster, Ports};
use crate::tls::{Certificate, NodeTrust};
use crate::{limits, operations};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    cluster: Cluster,

    #[command(flatten)]
    ports: Ports,

    #[command(flatten)]
    player_tokens: PlayerTokens,

    #[command(flatten)]
    admin_token: AdminTokens,

    #[command(flatten)]
    cluster_secret: ClusterSecret,

    #[command(flatten)]
    insecure: Insecure,

    #[command(flatten)]
    certificate: Certificate,

    #[command(flatten)]
    node_trust: NodeTrust,

    #[command(flatten)]
    limits: limits::Args,

    #[command(flatten)]
    operations: operations::Args,
}

pub(crate) async fn run(args: Args, extensions: &Extensions) -> Result<(), Failure> {
    let verifier = args.player_tokens.verifier()?;
    let (admin_tokens, cluster_secret) =
        (args.admin_token.accepted()?, args.cluster_secret.secret()?);
    let warning = args.insecure.require(&[
        (JwtSecret::VARIABLE, verifier.is_some()),
        (AdminToken::VARIABLE, !admin_tokens.is_empty()),
        (ClusterSecret::VARIABLE, cluster_secret.is_some()),
    ])?;
    let identity = args.certificate.identity()?;
    let dialler = Dialler { cluster_secret, tls: args.node_trust.config(identity.is_some())? };
    let source_changed = startup::watch_source(extensions);
    let (world, origin) = args.cluster.load_world(extensions)?;
    let _telemetry = operations::start_telemetry("gateway", None)?;
    let (players, admins) = args.ports.bind(identity.as_ref()).await?;
    let health = Health::new(Gateway::SERVICES).await;
    args.operations.serve(&health, identity.as_ref()).await?;
    let mut stop = std::pin::pin!(startup::stop_signal()?);
    let store = tokio::select! {
        store = args.cluster.open_store(&world, StoreOptions::new, &health) => store?,
        () = &mut stop => return Ok(()),
    };

    warning.into_iter().chain(args.limits.reserve_files()).for_each(|it| tracing::warn!("{it}"));
    startup::announce_gateway(
        &format!("zoned gateway is serving world {:?}", world.name),
        &players,
        &admins,
    )?;
    let config = GatewayConfig {
        world,
        origin,
        reloads_on_save: false,
        source_changed,
        store,
        admission: Admission {
            trusts_names: verifier.is_none(),
            verifier,
            display_name_claim: args.player_tokens.jwt_display_name_claim,
        },
        limits: args.limits.limits(),
        admin_tokens,
        dialler,
        page: &[],
        health: health.clone(),
        shows_metrics: false,
    };
    tokio::select! {
        never = Gateway::serve(config, players, admins) => match never {},
        () = stop => health.set_ready(false).await,
    }
    Ok(())
}
