//! The three credentials. One that is given is always enforced, and an empty one is not given.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use zoned_credentials::{BearerSecret, Parties, Verifier};

use crate::failure::Failure;

/// HS256 is only as strong as its key is long.
const SOUND_JWT_SECRET_BYTES: usize = 32;

/// What it takes to sign a player's token.
#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct JwtSecret {
    /// The secret that player tokens are signed with
    #[arg(long, env = "ZONED_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_secret: Option<String>,

    /// The `aud` of player tokens [default: they have none]
    #[arg(long, env = "ZONED_JWT_AUDIENCE", value_name = "AUDIENCE")]
    jwt_audience: Option<String>,

    /// The `iss` of player tokens [default: any]
    #[arg(long, env = "ZONED_JWT_ISSUER", value_name = "ISSUER")]
    jwt_issuer: Option<String>,
}

/// What it takes to check one.
#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct PlayerTokens {
    #[command(flatten)]
    current: JwtSecret,

    /// A second secret that is accepted, while you change it
    #[arg(long, env = "ZONED_JWT_PREVIOUS_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_previous_secret: Option<String>,

    /// The public keys that player tokens are signed with, as PEM or a JWKS. It is read again when it changes
    #[arg(long, env = "ZONED_JWT_KEYS", value_name = "FILE")]
    jwt_keys: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct AdminToken {
    /// What calls to the admin API must show
    #[arg(long, env = "ZONED_ADMIN_TOKEN", hide_env_values = true, value_name = "SECRET")]
    admin_token: Option<String>,
}

/// A gateway's side of it.
#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct AdminTokens {
    #[command(flatten)]
    current: AdminToken,

    /// A second token that is accepted, while you change it
    #[arg(long, env = "ZONED_ADMIN_PREVIOUS_TOKEN", hide_env_values = true, value_name = "SECRET")]
    admin_previous_token: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct ClusterSecret {
    /// What gateways must show to nodes
    #[arg(long, env = "ZONED_CLUSTER_SECRET", hide_env_values = true, value_name = "SECRET")]
    cluster_secret: Option<String>,
}

/// A node's side of it.
#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct ClusterSecrets {
    #[command(flatten)]
    current: ClusterSecret,

    /// A second secret that is accepted, while you change it
    #[arg(
        long,
        env = "ZONED_CLUSTER_PREVIOUS_SECRET",
        hide_env_values = true,
        value_name = "SECRET"
    )]
    cluster_previous_secret: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct Insecure {
    /// Start although secrets are missing, leaving what they guard open to anyone
    #[arg(long, env = "ZONED_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
}

impl JwtSecret {
    pub(crate) const VARIABLE: &str = "ZONED_JWT_SECRET";

    /// A token for `player`, if there is a secret.
    pub(crate) fn sign(&self, player: &str, lifetime: Duration) -> Result<Option<String>, Failure> {
        let sign = |secret| zoned_credentials::sign(secret, &self.parties(), player, lifetime);
        Ok(given(self.jwt_secret.as_deref()).map(sign).transpose()?)
    }

    fn parties(&self) -> Parties {
        let [audience, issuer] = [&self.jwt_audience, &self.jwt_issuer]
            .map(|it| given(it.as_deref()).map(str::to_owned));
        Parties { audience, issuer }
    }
}

impl PlayerTokens {
    pub(crate) fn verifier(&self) -> Result<Option<Verifier>, Failure> {
        let (secrets, keys) =
            (Vec::from_iter(self.secrets().map(|(_, it)| it)), self.jwt_keys.as_deref());
        let has_any = !secrets.is_empty() || keys.is_some();
        Ok(has_any.then(|| Verifier::new(&secrets, keys, self.current.parties())).transpose()?)
    }

    /// A warning for each secret that deserves one.
    pub(crate) fn weaknesses(&self) -> impl Iterator<Item = String> {
        let weak = self.secrets().filter(|(_, secret)| secret.len() < SOUND_JWT_SECRET_BYTES);
        weak.map(|(variable, _)| {
            format!("{variable} is under {SOUND_JWT_SECRET_BYTES} bytes, and could be guessed")
        })
    }

    fn secrets(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let secrets = [
            (JwtSecret::VARIABLE, &self.current.jwt_secret),
            ("ZONED_JWT_PREVIOUS_SECRET", &self.jwt_previous_secret),
        ];
        secrets.into_iter().filter_map(|(variable, it)| Some((variable, given(it.as_deref())?)))
    }
}

impl AdminToken {
    pub(crate) const VARIABLE: &str = "ZONED_ADMIN_TOKEN";

    pub(crate) fn secret(&self) -> Result<Option<BearerSecret>, Failure> {
        bearer(Self::VARIABLE, self.admin_token.as_deref())
    }
}

impl AdminTokens {
    pub(crate) fn accepted(&self) -> Result<Vec<BearerSecret>, Failure> {
        let previous = bearer("ZONED_ADMIN_PREVIOUS_TOKEN", self.admin_previous_token.as_deref())?;
        Ok(self.current.secret()?.into_iter().chain(previous).collect())
    }
}

impl ClusterSecrets {
    pub(crate) fn accepted(&self) -> Result<Vec<BearerSecret>, Failure> {
        let previous =
            bearer("ZONED_CLUSTER_PREVIOUS_SECRET", self.cluster_previous_secret.as_deref())?;
        Ok(self.current.secret()?.into_iter().chain(previous).collect())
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
