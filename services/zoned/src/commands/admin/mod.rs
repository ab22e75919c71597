mod answers;

use std::time::Duration;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};
use zoned_credentials::Present;
use zoned_objects::Scope;
use zoned_proto::v1::admin_service_client::AdminServiceClient;
use zoned_proto::v1::create_instance_request::Holder;
use zoned_proto::v1::{
    CreateInstanceRequest, DrainNodeRequest, GetPlayerRequest, ListZonesRequest, ReadFeedRequest,
    ReleaseInstanceRequest, ResetZoneRequest, SetPartyRequest,
};

use self::answers::Answer;
use super::{check_url, is_from_variable};
use crate::failure::{Failure, print};
use crate::secrets::{self, AdminToken};

/// Longer than a gateway waits for a zone, so that its reason arrives first.
const PATIENCE: Duration = Duration::from_secs(30);

type Client = AdminServiceClient<InterceptedService<Channel, Present>>;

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
    /// Return a zone's objects to their initial state
    Reset {
        /// The zone's name
        zone: String,

        /// Whose records. Of per_player and per_party ones, those of the players in the zone
        #[arg(long, env = "ZONED_SCOPE", value_delimiter = ',', default_value = "per_instance")]
        #[arg(value_parser = PossibleValuesParser::new(Scope::NAMED.map(|(name, _)| name)))]
        scope: Vec<String>,

        /// Makes a retry harmless: any of the zone's last 32 ids gets its first answer again
        #[arg(long, env = "ZONED_REQUEST_ID", value_name = "ID")]
        request_id: Option<String>,
    },
    /// Make or release an instance
    #[command(subcommand)]
    Instance(InstanceCall),
    /// Hand a node's zones to the others, and keep new ones off it
    Drain {
        /// The node's name
        node: String,

        /// Let it take zones again
        #[arg(long, env = "ZONED_UNDO", value_parser = BoolishValueParser::new())]
        undo: bool,
    },
    /// Change a party
    #[command(subcommand)]
    Party(PartyCall),
    /// Show a player's zone, inventory, flags and party
    Player {
        /// The player
        name: String,
    },
    /// Read grants and events, oldest first
    Feed {
        /// The cursor of an earlier read [default: from the oldest entry kept]
        #[arg(long, env = "ZONED_AFTER", value_name = "CURSOR")]
        after: Option<u64>,

        /// How many entries at most
        #[arg(long, env = "ZONED_LIMIT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: u32,
    },
}

#[derive(clap::Subcommand)]
enum InstanceCall {
    /// Make an instance and print its name. A party, player or key that has one gets it again
    Create {
        /// A template's id, or a prefix in instances.templates
        prefix: String,

        /// The party that portals lead to it
        #[arg(long, env = "ZONED_PARTY", group = "holder")]
        party: Option<String>,

        /// The lone player that portals lead to it
        #[arg(long, env = "ZONED_PLAYER", group = "holder")]
        player: Option<String>,

        /// The key by which game code sends players to it
        #[arg(long, env = "ZONED_KEY", group = "holder")]
        key: Option<String>,
    },
    /// Delete an empty instance and all its state
    Release {
        /// Its name, prefix:id
        zone: String,
    },
}

#[derive(clap::Subcommand)]
enum PartyCall {
    /// Make these players the whole party, taking them out of any other
    Set {
        /// The party's name
        party: String,
        /// Its members. With none, it is disbanded
        players: Vec<String>,
    },
}

pub(crate) async fn run(Args { call, url, token, json }: Args) -> Result<(), Failure> {
    check_url(&url, &["http://"])?;
    // A shell that plays may well have a player's token in ZONED_TOKEN.
    let admin_token = std::env::var(AdminToken::VARIABLE).ok().filter(|it| !it.is_empty());
    let token = if is_from_variable(token.as_deref(), "ZONED_TOKEN") {
        admin_token.or(token)
    } else {
        token.or(admin_token)
    };
    let token = Present(secrets::bearer("the admin token", token.as_deref())?);
    let channel = Endpoint::from_shared(url.clone())?
        .connect_timeout(PATIENCE)
        .timeout(PATIENCE)
        .connect_lazy();
    let answer = call.make(AdminServiceClient::with_interceptor(channel, token), &url).await?;
    print(if json { answer.json.to_string() } else { answer.text })
}

impl Call {
    async fn make(self, mut client: Client, url: &str) -> Result<Answer, Failure> {
        let failed = |status| Failure::Failed(describe(url, &status));
        Ok(match self {
            Self::Zones => answers::zones(
                client.list_zones(ListZonesRequest {}).await.map_err(failed)?.get_ref(),
            ),
            Self::Reset { zone, scope: scopes, request_id } => {
                let request_id =
                    request_id.unwrap_or_else(|| format!("{:016x}", zoned_store::random_id()));
                let retry =
                    format!("; it may yet happen, so retry with --request-id {request_id:?}");
                let reset = client
                    .reset_zone(ResetZoneRequest { zone: zone.clone(), request_id, scopes })
                    .await;
                let reset = reset.map_err(|status| match status.code() {
                    Code::Unavailable | Code::Unknown | Code::Cancelled => {
                        Failure::Failed(describe(url, &status) + &retry)
                    }
                    _ => failed(status),
                })?;
                answers::reset(&zone, reset.get_ref().reset)
            }
            Self::Instance(InstanceCall::Create { prefix, party, player, key }) => {
                let holder = party
                    .map(Holder::Party)
                    .or(player.map(Holder::Player))
                    .or(key.map(Holder::Key));
                let created =
                    client.create_instance(CreateInstanceRequest { prefix, holder }).await;
                answers::created(&created.map_err(failed)?.get_ref().zone)
            }
            Self::Instance(InstanceCall::Release { zone }) => {
                client
                    .release_instance(ReleaseInstanceRequest { zone: zone.clone() })
                    .await
                    .map_err(failed)?;
                answers::released(&zone)
            }
            Self::Drain { node, undo } => {
                let drained =
                    client.drain_node(DrainNodeRequest { node: node.clone(), undo }).await;
                answers::drained(&node, undo, drained.map_err(failed)?.get_ref().moved)
            }
            Self::Party(PartyCall::Set { party, players }) => {
                let set = client
                    .set_party(SetPartyRequest { party: party.clone(), members: players })
                    .await;
                answers::party(&party, &set.map_err(failed)?.get_ref().members)
            }
            Self::Player { name } => answers::player(
                client
                    .get_player(GetPlayerRequest { player: name })
                    .await
                    .map_err(failed)?
                    .get_ref(),
            ),
            Self::Feed { after, limit } => answers::feed(
                client.read_feed(ReadFeedRequest { after, limit }).await.map_err(failed)?.get_ref(),
            ),
        })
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
