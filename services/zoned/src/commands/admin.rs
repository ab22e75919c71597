use std::time::Duration;

use clap::builder::BoolishValueParser;
use serde_json::{Value, json};
use tonic::transport::Endpoint;
use tonic::{Code, Status};
use zoned_credentials::Present;
use zoned_proto::v1::admin_service_client::AdminServiceClient;
use zoned_proto::v1::{ListZonesRequest, ResetZoneRequest, ZoneSummary};

use crate::failure::{Failure, print};
use crate::secrets::{self, AdminToken};

/// Longer than a gateway waits for a zone, so that its reason arrives first.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    call: Call,

    /// A gateway's admin port
    #[arg(long, env = "ZONED_URL", global = true, default_value = "http://127.0.0.1:7701")]
    url: String,

    /// The admin token [default: ZONED_ADMIN_TOKEN]
    #[arg(long, env = "ZONED_TOKEN", global = true, hide_env_values = true)]
    token: Option<String>,

    /// Print JSON, for scripts
    #[arg(long, env = "ZONED_JSON", global = true, value_parser = BoolishValueParser::new())]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Call {
    /// List the running zones
    Zones,
    /// Return a zone's per_instance objects to their initial state
    Reset {
        /// The zone's name
        zone: String,

        /// Makes a retry harmless: the same id gets the first answer and changes nothing
        #[arg(long, env = "ZONED_REQUEST_ID", value_name = "ID")]
        request_id: Option<String>,
    },
}

pub(crate) async fn run(Args { call, url, token, json }: Args) -> Result<(), Failure> {
    let token = token.or_else(|| std::env::var(AdminToken::VARIABLE).ok());
    let token = Present(secrets::bearer("the admin token", token.as_deref())?);
    let endpoint = Endpoint::from_shared(url.clone()).ok().filter(|_| url.starts_with("http://"));
    let endpoint = endpoint
        .ok_or_else(|| Failure::Misuse(format!("--url must be http://HOST:PORT, not {url:?}")))?;
    let channel = endpoint.connect_timeout(PATIENCE).timeout(PATIENCE).connect_lazy();
    let mut client = AdminServiceClient::with_interceptor(channel, token);
    let failed = |status| Failure::Failed(describe(&url, &status));

    match call {
        Call::Zones => {
            let zones =
                client.list_zones(ListZonesRequest {}).await.map_err(failed)?.into_inner().zones;
            print(if json {
                zones.iter().map(zone_json).collect::<Value>().to_string()
            } else {
                zone_table(&zones)
            })
        }
        Call::Reset { zone, request_id } => {
            let request =
                ResetZoneRequest { zone: zone.clone(), request_id: request_id.unwrap_or_default() };
            let reset = client.reset_zone(request).await.map_err(failed)?.into_inner().reset;
            print(if json {
                json!({"reset": reset}).to_string()
            } else {
                format!("objects reset in {zone}: {reset}")
            })
        }
    }
}

fn describe(url: &str, status: &Status) -> String {
    match std::iter::successors(std::error::Error::source(status), |error| error.source()).last() {
        Some(cause) => format!("cannot reach {url}: {cause}"),
        None if status.code() == Code::Unimplemented => {
            format!("{url} is not a gateway's admin port")
        }
        None => status.message().to_owned(),
    }
}

fn zone_json(ZoneSummary { zone, node, epoch, players }: &ZoneSummary) -> Value {
    json!({"zone": zone, "node": node, "epoch": epoch, "players": players})
}

fn zone_table(zones: &[ZoneSummary]) -> String {
    let rows = zones.iter().map(|ZoneSummary { zone, node, epoch, players }| {
        [
            zone.clone(),
            node.clone(),
            epoch.to_string(),
            players.map_or("?".into(), |it| it.to_string()),
        ]
    });
    let rows: Vec<_> = std::iter::once(["ZONE", "NODE", "EPOCH", "PLAYERS"].map(String::from))
        .chain(rows)
        .collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [a, b, c] = [0, 1, 2].map(width);
    let lines = rows
        .iter()
        .map(|[zone, node, epoch, players]| format!("{zone:a$}  {node:b$}  {epoch:c$}  {players}"));
    lines.collect::<Vec<_>>().join("\n")
}
