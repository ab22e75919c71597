//! Puts bots in parties, so that they share instances.

use std::time::Duration;

use tonic::Code;
use tonic::transport::Endpoint;
use zoned_credentials::Present;
use zoned_proto::v1::SetPartyRequest;
use zoned_proto::v1::admin_service_client::AdminServiceClient;

use crate::commands::check_url;
use crate::failure::Failure;
use crate::secrets::AdminToken;
use crate::tls::Trust;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[group(id = "party flags")]
pub(super) struct Args {
    /// Put the bots in parties of this size, through the admin API
    #[arg(long, env = "ZONED_PARTY_SIZE", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    party_size: Option<u8>,

    /// A gateway's admin port, for --party-size
    #[arg(
        long,
        env = "ZONED_ADMIN_URL",
        default_value = "http://127.0.0.1:7701",
        value_name = "URL"
    )]
    admin_url: String,

    #[command(flatten)]
    admin_token: AdminToken,
}

impl Args {
    /// Each party is named after its first member.
    pub(super) async fn form(&self, names: &[String], trust: &Trust) -> Result<(), Failure> {
        let Some(size) = self.party_size else { return Ok(()) };
        let url = &self.admin_url;
        let misuse = |_| {
            Failure::Misuse(format!(
                "--admin-url must be http:// or https:// and HOST:PORT, not {url:?}"
            ))
        };
        check_url(url, &["http://", "https://"]).map_err(misuse)?;
        let tls = url.starts_with("https://").then(|| trust.for_grpc(url)).transpose()?.flatten();
        let channel = tls
            .into_iter()
            .try_fold(Endpoint::from_shared(url.clone())?, Endpoint::tls_config)?
            .connect_timeout(TIMEOUT)
            .timeout(TIMEOUT)
            .connect_lazy();
        let mut admin =
            AdminServiceClient::with_interceptor(channel, Present(self.admin_token.secret()?));
        for members in names.chunks(size.into()) {
            let set = admin
                .set_party(SetPartyRequest { party: members[0].clone(), members: members.into() })
                .await;
            set.map_err(|it| {
                let is_wrong_port = it.code() == Code::Unimplemented;
                let why = if is_wrong_port { "it is not an admin port" } else { it.message() };
                Failure::Failed(format!("cannot form parties at {url} (--admin-url): {why}"))
            })?;
        }
        Ok(())
    }
}
