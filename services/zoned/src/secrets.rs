//! The three credentials. One that is given is always enforced and must be strong, and an
//! empty one is not given.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use zoned_credentials::{
    BearerSecret, ClaimRules, Claims, InvalidSecret, PublicKeys, Roots, SigningSecret, Verifier,
};

use crate::failure::Failure;

/// What it takes to sign a player's token.
#[derive(clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct JwtSecret {
    /// The secret that player tokens are signed with, of at least 32 bytes
    #[arg(long, env = "ZONED_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_secret: Option<String>,

    /// The `aud` of player tokens, or the `client_id` of those that have no `aud` [default: they have none]
    #[arg(long, env = "ZONED_JWT_AUDIENCE", value_name = "AUDIENCE")]
    jwt_audience: Option<String>,

    /// The `iss` of player tokens [default: any]
    #[arg(long, env = "ZONED_JWT_ISSUER", value_name = "ISSUER")]
    jwt_issuer: Option<String>,

    /// The claim of a token that names the player
    #[arg(long, env = "ZONED_JWT_PLAYER_CLAIM", default_value = "sub", value_name = "CLAIM")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    jwt_player_claim: String,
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

    /// A file or https:// URL with the public keys that player tokens are signed with: PEM, a JWKS or a JSON map of certificates. Changes are followed
    #[arg(long, env = "ZONED_JWT_KEYS", value_name = "FILE_OR_URL")]
    jwt_keys: Option<PathBuf>,

    /// The PEM certificates that vouch for that URL's server [default: the system's]
    #[arg(long, env = "ZONED_JWT_KEYS_CA", value_name = "FILE", requires = "jwt_keys")]
    jwt_keys_ca: Option<PathBuf>,

    /// The claim of a token with the name that other players are shown
    #[arg(long, env = "ZONED_JWT_DISPLAY_NAME_CLAIM", default_value = "display_name")]
    #[arg(value_name = "CLAIM", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) jwt_display_name_claim: String,
}

#[derive(clap::Args)]
pub(crate) struct AdminToken {
    /// What calls to the admin API must show, of at least 16 bytes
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
    /// What gateways must show to nodes, of at least 16 bytes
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

    /// A token for `player` with `more` claims, if there is a secret.
    pub(crate) fn sign(
        &self,
        player: &str,
        lifetime: Duration,
        more: Claims,
    ) -> Result<Option<String>, Failure> {
        Ok(self.secret()?.map(|it| it.sign(&self.rules(), player, lifetime, more)).transpose()?)
    }

    fn secret(&self) -> Result<Option<SigningSecret>, Failure> {
        parse(Self::VARIABLE, self.jwt_secret.as_deref(), SigningSecret::new)
    }

    fn rules(&self) -> ClaimRules {
        let audience = given(self.jwt_audience.as_deref());
        ClaimRules::new(audience, given(self.jwt_issuer.as_deref()), &self.jwt_player_claim)
    }
}

impl PlayerTokens {
    /// It needs a tokio runtime, in which keys at a URL are fetched from now on.
    pub(crate) fn verifier(&self) -> Result<Option<Verifier>, Failure> {
        let previous = self.jwt_previous_secret.as_deref();
        let previous = parse("ZONED_JWT_PREVIOUS_SECRET", previous, SigningSecret::new)?;
        let secrets: Vec<_> = self.current.secret()?.into_iter().chain(previous).collect();
        let keys = self.public_keys()?;
        let has_any = !secrets.is_empty() || keys.is_some();
        Ok(has_any.then(|| Verifier::new(secrets, keys, self.current.rules())))
    }

    fn public_keys(&self) -> Result<Option<PublicKeys>, Failure> {
        let Some(place) = &self.jwt_keys else { return Ok(None) };
        match place.to_str().filter(|it| it.contains("://")) {
            Some(url) => {
                let url =
                    url.parse().map_err(|fault| Failure::Misuse(format!("--jwt-keys {fault}")))?;
                Ok(Some(PublicKeys::fetch(url, Roots::load(self.jwt_keys_ca.as_deref())?)))
            }
            None if self.jwt_keys_ca.is_some() => {
                Err(Failure::Misuse("--jwt-keys-ca needs a URL as --jwt-keys".into()))
            }
            None => Ok(Some(PublicKeys::watch(place)?)),
        }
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
        let current = strong_bearer(AdminToken::VARIABLE, self.current.admin_token.as_deref())?;
        let previous =
            strong_bearer("ZONED_ADMIN_PREVIOUS_TOKEN", self.admin_previous_token.as_deref())?;
        Ok(current.into_iter().chain(previous).collect())
    }
}

impl ClusterSecrets {
    pub(crate) fn accepted(&self) -> Result<Vec<BearerSecret>, Failure> {
        let previous = strong_bearer(
            "ZONED_CLUSTER_PREVIOUS_SECRET",
            self.cluster_previous_secret.as_deref(),
        )?;
        Ok(self.current.secret()?.into_iter().chain(previous).collect())
    }
}

impl ClusterSecret {
    pub(crate) const VARIABLE: &str = "ZONED_CLUSTER_SECRET";

    pub(crate) fn secret(&self) -> Result<Option<BearerSecret>, Failure> {
        strong_bearer(Self::VARIABLE, self.cluster_secret.as_deref())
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

/// A secret for a command to show. Whether it is good enough is for the server to say.
pub(crate) fn bearer(name: &str, text: Option<&str>) -> Result<Option<BearerSecret>, Failure> {
    parse(name, text, BearerSecret::new)
}

fn strong_bearer(name: &str, text: Option<&str>) -> Result<Option<BearerSecret>, Failure> {
    parse(name, text, BearerSecret::strong)
}

fn parse<T>(
    name: &str,
    text: Option<&str>,
    secret: fn(&str) -> Result<T, InvalidSecret>,
) -> Result<Option<T>, Failure> {
    given(text).map(secret).transpose().map_err(|fault| Failure::Misuse(format!("{name} {fault}")))
}

fn given(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.is_empty())
}
