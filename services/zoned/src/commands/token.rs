use std::time::Duration;

use serde_json::Value;
use zoned_ids::check_name;

use crate::failure::{Failure, print};
use crate::secrets::JwtSecret;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The player
    name: String,

    /// How long the token is good for
    #[arg(long, env = "ZONED_LIFETIME_S", default_value_t = 24 * 60 * 60, value_name = "SECONDS")]
    lifetime_s: u32,

    /// Another claim, such as display_name=Ann or level=7. A value that is JSON is taken as that
    #[arg(long, env = "ZONED_CLAIM", value_name = "NAME=VALUE", value_parser = claim)]
    claim: Vec<(String, Value)>,

    #[command(flatten)]
    jwt_secret: JwtSecret,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    check_name(&args.name).map_err(|fault| Failure::Misuse(format!("the name {fault}")))?;
    let missing =
        || Failure::Misuse(format!("set {} to the gateway's secret", JwtSecret::VARIABLE));
    let lifetime = Duration::from_secs(args.lifetime_s.into());
    let claims = args.claim.iter().cloned().collect();
    print(args.jwt_secret.sign(&args.name, lifetime, claims)?.ok_or_else(missing)?)
}

fn claim(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, as in level=7")?;
    Ok((name.into(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}
