mod answer;
mod caller;
mod content;
mod feed;
mod hosting;
mod objects;
mod parties;
mod players;
mod topics;
mod transactions;

use clap::builder::BoolishValueParser;

use self::caller::Caller;
use super::check_url;
use crate::failure::Failure;
use crate::secrets::{self, AdminToken};
use crate::tls::Trust;
use crate::variables::is_from_variable;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    call: Call,

    /// A gateway's admin port: http://ADDRESS, or https://ADDRESS for TLS
    #[arg(long, env = "ZONED_URL", global = true, default_value = "http://127.0.0.1:7701")]
    url: String,

    /// The admin token [default: ZONED_ADMIN_TOKEN]
    #[arg(long, env = "ZONED_TOKEN", global = true, hide_env_values = true)]
    token: Option<String>,

    /// Who you are, for the audit log [default: USER]
    #[arg(long, env = "ZONED_OPERATOR", global = true, value_name = "NAME")]
    operator: Option<String>,

    /// Print JSON, for scripts
    #[arg(long, env = "ZONED_JSON", global = true, value_parser = BoolishValueParser::new())]
    json: bool,

    #[command(flatten)]
    trust: Trust,
}

#[derive(clap::Subcommand)]
enum Call {
    #[command(flatten)]
    Hosting(hosting::Call),
    #[command(flatten)]
    Content(content::Call),
    #[command(flatten)]
    Objects(objects::Call),
    #[command(flatten)]
    Players(players::Call),
    #[command(flatten)]
    Transactions(transactions::Call),
    #[command(flatten)]
    Feed(feed::Call),
    #[command(flatten)]
    Topics(topics::Call),
}

pub(crate) async fn run(
    Args { call, url, token, operator, json, trust }: Args,
) -> Result<(), Failure> {
    check_url(&url, &["http://", "https://"])?;
    // A shell that plays may well have a player's token in ZONED_TOKEN.
    let admin_token = std::env::var(AdminToken::VARIABLE).ok().filter(|it| !it.is_empty());
    let token = if is_from_variable(token.as_deref(), "ZONED_TOKEN") {
        admin_token.or(token)
    } else {
        token.or(admin_token)
    };
    let token = secrets::bearer("the admin token", token.as_deref())?;
    let operator = operator.or_else(|| std::env::var("USER").ok());
    let caller = Caller::new(&url, trust.for_grpc(&url)?, token, operator, json)?;
    let answer = match call {
        Call::Hosting(call) => call.make(&caller).await?,
        Call::Content(call) => call.make(&caller).await?,
        Call::Objects(call) => call.make(&caller).await?,
        Call::Players(call) => call.make(&caller).await?,
        Call::Transactions(call) => call.make(&caller).await?,
        Call::Feed(call) => call.make(&caller).await?,
        Call::Topics(call) => call.make(&caller).await?,
    };
    caller.show(&answer)
}
