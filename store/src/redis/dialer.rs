//! Makes clients from URLs and addresses, and puts their errors into words.

use redis::{
    Client, ClientTlsConfig, ConnectionInfo, IntoConnectionInfo, ProtocolVersion, RedisError,
    TlsCertificates,
};

use super::options::RedisOptions;
use crate::{OptionsError, Result};

const ACCESS_RULES: &str = "~zoned:* &zoned:* +@all -@dangerous +info +config|get";

/// Makes clients for the addresses that a URL, Sentinels or a cluster give.
pub(super) struct Dialer {
    scheme: String,
    /// The primary's, with the `@` that ends them.
    credentials: String,
    /// The primary's, with the `/` before it.
    database: String,
    options: RedisOptions,
}

impl Dialer {
    pub(super) fn new(
        scheme: &str,
        credentials: &str,
        database: &str,
        options: &RedisOptions,
    ) -> Self {
        Self {
            scheme: scheme.into(),
            credentials: credentials.into(),
            database: database.into(),
            options: options.clone(),
        }
    }

    pub(super) fn primary(&self, address: &str) -> Result<Client> {
        let Self { scheme, credentials, database, options } = self;
        client(parse(&format!("{scheme}://{credentials}{address}{database}"))?, options)
    }

    pub(super) fn sentinel(&self, address: &str) -> Result<Client> {
        let mut info = parse(&format!("{}://{address}", self.scheme))?;
        if let Some(password) = &self.options.sentinel_password {
            let settings = info.redis_settings().clone().set_password(password);
            info = info.set_redis_settings(settings);
        }
        client(info, &self.options)
    }
}

/// `HOST:PORT`, with brackets around an IPv6 host.
pub(super) fn address(host: &str, port: &str) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// The parser's own account of a stranger's greeting runs to several lines.
pub(super) fn describe(error: &RedisError) -> String {
    match error.kind() {
        redis::ErrorKind::Parse => "what answers there is not Redis".to_owned(),
        // Redis repeats the arguments of a command that it does not know, and HELLO's hold the
        // password.
        _ if error.to_string().contains("unknown command") => {
            "it lacks a command that zoned needs; use Redis 6 or later, with none renamed"
                .to_owned()
        }
        _ if matches!(error.code(), Some("MOVED" | "ASK" | "TRYAGAIN")) => {
            "a slot of the cluster is moving or has just moved".to_owned()
        }
        _ if error.code() == Some("HISTORY") => "another import or migration has begun".to_owned(),
        _ if error.code() == Some("NOAUTH") => "it needs a password".to_owned(),
        _ if error.code() == Some("NOPERM") => {
            format!("{error}; zoned's user needs the access rules {ACCESS_RULES}")
        }
        _ if error.to_string().contains("when used memory > 'maxmemory'") => {
            "its memory is full; raise its maxmemory".to_owned()
        }
        _ if error.to_string().contains("NOREPLICAS") => {
            "it has fewer replicas than its min-replicas-to-write; zoned waits for replicas by \
             itself, so run `CONFIG SET min-replicas-to-write 0`"
                .to_owned()
        }
        _ => error.to_string().replace('\n', " "),
    }
}

fn parse(url: &str) -> Result<ConnectionInfo> {
    url.into_connection_info().map_err(|error| OptionsError::MalformedUrl(error.to_string()).into())
}

fn client(
    info: ConnectionInfo,
    RedisOptions { ca, identity, .. }: &RedisOptions,
) -> Result<Client> {
    // A game may have chosen a provider of its own.
    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    drop(rustls::crypto::ring::default_provider().install_default());
    // RESP3 reports a closed connection at once, so the next call is known not to have been sent.
    let settings = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
    let info = info.set_redis_settings(settings);
    if ca.is_none() && identity.is_none() {
        return Client::open(info)
            .map_err(|error| OptionsError::UnusableUrl(error.to_string()).into());
    }
    let client_tls = identity
        .clone()
        .map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
    Client::build_with_tls(info, TlsCertificates { client_tls, root_cert: ca.clone() })
        .map_err(|error| OptionsError::InvalidCertificates(error.to_string()).into())
}
