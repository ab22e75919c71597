//! The three secrets. One that is given is always enforced, and an empty one is not given.

use clap::builder::BoolishValueParser;
use zoned_credentials::{BearerSecret, TokenKey};

use crate::failure::Failure;

/// HS256 is only as strong as its key is long.
const SOUND_JWT_SECRET_BYTES: usize = 32;

#[derive(clap::Args)]
pub(crate) struct JwtSecret {
    /// The secret that player tokens are signed with
    #[arg(long, env = "ZONED_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_secret: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct AdminToken {
    /// What calls to the admin API must show
    #[arg(long, env = "ZONED_ADMIN_TOKEN", hide_env_values = true, value_name = "SECRET")]
    admin_token: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct ClusterSecret {
    /// What gateways must show to nodes
    #[arg(long, env = "ZONED_CLUSTER_SECRET", hide_env_values = true, value_name = "SECRET")]
    cluster_secret: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Insecure {
    /// Start although secrets are missing, leaving what they guard open to anyone
    #[arg(long, env = "ZONED_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
}

impl JwtSecret {
    pub(crate) const VARIABLE: &str = "ZONED_JWT_SECRET";

    pub(crate) fn key(&self) -> Result<Option<TokenKey>, Failure> {
        let key = given(self.jwt_secret.as_deref()).map(TokenKey::new).transpose();
        key.map_err(|error| Failure::Misuse(format!("{} is unfit: {error}", Self::VARIABLE)))
    }

    /// A warning, if the secret deserves one.
    pub(crate) fn weakness(&self) -> Option<String> {
        let is_weak = given(self.jwt_secret.as_deref())?.len() < SOUND_JWT_SECRET_BYTES;
        is_weak.then(|| {
            format!(
                "{} is under {SOUND_JWT_SECRET_BYTES} bytes, and could be guessed",
                Self::VARIABLE
            )
        })
    }
}

impl AdminToken {
    pub(crate) const VARIABLE: &str = "ZONED_ADMIN_TOKEN";

    pub(crate) fn secret(&self) -> Result<Option<BearerSecret>, Failure> {
        bearer(Self::VARIABLE, self.admin_token.as_deref())
    }
}

impl ClusterSecret {
    pub(crate) const VARIABLE: &str = "ZONED_CLUSTER_SECRET";

    pub(crate) fn secret(&self) -> Result<Option<BearerSecret>, Failure> {
        bearer(Self::VARIABLE, self.cluster_secret.as_deref())
    }
}

impl Insecure {
    /// Refuses to start without all of `secrets`, each a variable and whether it is given. With
    /// `--insecure` it returns a warning instead, to be logged once the start has succeeded.
    pub(crate) fn require(&self, secrets: &[(&str, bool)]) -> Result<Option<String>, Failure> {
        let missing =
            secrets.iter().filter(|(_, is_given)| !is_given).map(|(variable, _)| *variable);
        match missing.collect::<Vec<_>>().join(", ") {
            missing if missing.is_empty() => Ok(None),
            missing if self.insecure => Ok(Some(format!("insecure: running without {missing}"))),
            missing => {
                Err(Failure::Misuse(format!("set {missing}, or give --insecure to run without")))
            }
        }
    }
}

pub(crate) fn bearer(name: &str, text: Option<&str>) -> Result<Option<BearerSecret>, Failure> {
    given(text)
        .map(BearerSecret::new)
        .transpose()
        .map_err(|fault| Failure::Misuse(format!("{name} {fault}")))
}

fn given(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.is_empty())
}
