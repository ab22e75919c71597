use std::time::Duration;

use zoned_objects::check_name;

use crate::failure::{Failure, print};
use crate::secrets::JwtSecret;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The player
    name: String,

    /// How long the token is good for
    #[arg(long, env = "ZONED_LIFETIME_S", default_value_t = 24 * 60 * 60, value_name = "SECONDS")]
    lifetime_s: u32,

    #[command(flatten)]
    jwt_secret: JwtSecret,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    check_name(&args.name).map_err(|fault| Failure::Misuse(format!("the name {fault}")))?;
    let missing =
        || Failure::Misuse(format!("set {} to the gateway's secret", JwtSecret::VARIABLE));
    print(
        args.jwt_secret
            .sign(&args.name, Duration::from_secs(args.lifetime_s.into()))?
            .ok_or_else(missing)?,
    )
}
