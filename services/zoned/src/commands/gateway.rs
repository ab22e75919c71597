use zoned_content::Extensions;
use zoned_gateway::{Admission, Gateway, GatewayConfig};
use zoned_store::StoreOptions;

use crate::failure::Failure;
use crate::secrets::{AdminToken, ClusterSecret, Insecure, JwtSecret};
use crate::startup::{self, Cluster, Ports};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    cluster: Cluster,

    #[command(flatten)]
    ports: Ports,

    #[command(flatten)]
    jwt_secret: JwtSecret,

    #[command(flatten)]
    admin_token: AdminToken,

    #[command(flatten)]
    cluster_secret: ClusterSecret,

    #[command(flatten)]
    insecure: Insecure,
}

pub(crate) async fn run(args: Args, extensions: &Extensions) -> Result<(), Failure> {
    let token_key = args.jwt_secret.key()?;
    let (admin_token, cluster_secret) = (args.admin_token.secret()?, args.cluster_secret.secret()?);
    let warning = args.insecure.require(&[
        (JwtSecret::VARIABLE, token_key.is_some()),
        (AdminToken::VARIABLE, admin_token.is_some()),
        (ClusterSecret::VARIABLE, cluster_secret.is_some()),
    ])?;
    let world = args.cluster.load_world(extensions)?;
    let (players, admins) = args.ports.bind().await?;
    let mut stop = std::pin::pin!(startup::stop_signal()?);
    let store = tokio::select! {
        store = args.cluster.open_store(&world, StoreOptions::FEED_CAPACITY) => store?,
        () = &mut stop => return Ok(()),
    };

    let unsafe_settings = store.warnings().await?;
    warning
        .into_iter()
        .chain(args.jwt_secret.weakness())
        .chain(unsafe_settings)
        .for_each(|it| tracing::warn!("{it}"));
    startup::announce_gateway(
        &format!("zoned gateway is serving world {:?}", world.name),
        &players,
        &admins,
    )?;
    let admission = Admission { trusts_names: token_key.is_none(), token_key };
    let config = GatewayConfig { world, store, admission, admin_token, cluster_secret, page: &[] };
    tokio::select! {
        served = Gateway::serve(config, players, admins) => Ok(served?),
        () = stop => Ok(()),
    }
}
