//! Finding the Redis that takes writes.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, ConnectionInfo, IntoConnectionInfo,
    ProtocolVersion, RedisError, TlsCertificates,
};

use super::report::NO_CLUSTER;
use crate::{Result, StoreError};

/// How long one Sentinel may take before the next is asked.
const SENTINEL_TIMEOUT: Duration = Duration::from_secs(1);

/// How to reach Redis.
#[derive(Clone, Default)]
pub struct RedisOptions {
    /// `redis://[[USER]:PASSWORD@]HOST:PORT[/DB]`, or
    /// `redis+sentinel://[[USER]:PASSWORD@]HOST:PORT[,HOST:PORT…]/MASTER[/DB]`. `rediss` uses TLS.
    pub url: String,
    /// What Sentinels ask for. The URL's password is the primary's.
    pub sentinel_password: Option<String>,
    /// PEM certificates to trust instead of the system's.
    pub ca: Option<Vec<u8>>,
    /// A PEM certificate and its key, to show to Redis.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    /// How many replicas must have a write before it counts as made.
    pub wait_for_replicas: u32,
    /// How long to keep trying for the first connection.
    pub patience: Duration,
}

impl RedisOptions {
    /// The Redis at `url`, and nothing more.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}

pub(super) enum Server {
    Fixed(Box<Client>),
    Watched(Box<Sentinels>),
}

pub(super) struct Sentinels {
    clients: Vec<Client>,
    master: String,
    /// The primary's URL, before and after its address.
    url: (String, String),
    options: RedisOptions,
}

impl Server {
    pub(super) fn new(options: &RedisOptions) -> Result<Self> {
        let (scheme, rest) = options.url.split_once("://").unwrap_or_default();
        if scheme.contains("cluster") {
            return Err(StoreError::Unavailable(NO_CLUSTER.into()));
        } else if !scheme.starts_with("rediss")
            && (options.ca.is_some() || options.identity.is_some())
        {
            return Err(StoreError::Unavailable(
                "certificates for Redis need a rediss:// URL".into(),
            ));
        }
        let Some(scheme) = scheme.strip_suffix("+sentinel") else {
            if options.sentinel_password.is_some() {
                return Err(StoreError::Unavailable(
                    "a Sentinel password needs a redis+sentinel:// URL".into(),
                ));
            }
            return Ok(Self::Fixed(client(parse(&options.url)?, options)?.into()));
        };

        let (credentials, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (master, database) = path.split_at(path.find('/').unwrap_or(path.len()));
        if master.is_empty() {
            return Err(invalid("try redis+sentinel://HOST:PORT,HOST:PORT/MASTER"));
        }
        let sentinel = |host: &str| {
            let port = if host.rsplit(']').next().is_some_and(|it| it.contains(':')) {
                ""
            } else {
                ":26379"
            };
            let mut info = parse(&format!("{scheme}://{host}{port}"))?;
            if let Some(password) = &options.sentinel_password {
                let settings = info.redis_settings().clone().set_password(password);
                info = info.set_redis_settings(settings);
            }
            client(info, options)
        };
        Ok(Self::Watched(Box::new(Sentinels {
            clients: hosts.split(',').map(sentinel).collect::<Result<_>>()?,
            master: master.to_owned(),
            url: (format!("{scheme}://{credentials}"), database.to_owned()),
            options: options.clone(),
        })))
    }

    /// A client of what is the primary now.
    pub(super) async fn primary(&self) -> Result<Client> {
        let sentinels = match self {
            Self::Fixed(client) => return Ok(Client::clone(client)),
            Self::Watched(sentinels) => sentinels,
        };
        let mut faults = Vec::new();
        for sentinel in &sentinels.clients {
            let fault = match sentinels.ask(sentinel).await {
                Ok(Some((host, port))) => {
                    let host = if host.contains(':') { format!("[{host}]") } else { host };
                    let (before, after) = &sentinels.url;
                    return client(
                        parse(&format!("{before}{host}:{port}{after}"))?,
                        &sentinels.options,
                    );
                }
                Ok(None) => "it watches no such master".to_owned(),
                Err(error) => describe(&error),
            };
            faults.push(format!("{}: {fault}", sentinel.get_connection_info().addr()));
        }
        let master = &sentinels.master;
        Err(StoreError::Unavailable(format!(
            "no Sentinel names the master {master:?} ({})",
            faults.join("; ")
        )))
    }
}

impl Sentinels {
    async fn ask(&self, sentinel: &Client) -> redis::RedisResult<Option<(String, u16)>> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(SENTINEL_TIMEOUT))
            .set_response_timeout(Some(SENTINEL_TIMEOUT));
        let mut sentinel = sentinel.get_multiplexed_async_connection_with_config(&config).await?;
        redis::cmd("SENTINEL")
            .arg(("GET-MASTER-ADDR-BY-NAME", &self.master))
            .query_async(&mut sentinel)
            .await
    }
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
        _ if error.code() == Some("NOAUTH") => "it needs a password".to_owned(),
        _ => error.to_string().replace('\n', " "),
    }
}

fn parse(url: &str) -> Result<ConnectionInfo> {
    url.into_connection_info().map_err(|error| invalid(&format!("try redis://HOST:PORT: {error}")))
}

fn invalid(hint: &str) -> StoreError {
    StoreError::Unavailable(format!("invalid Redis URL ({hint})"))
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
        return Client::open(info).map_err(|error| invalid(&error.to_string()));
    }
    let client_tls = identity
        .clone()
        .map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
    Client::build_with_tls(info, TlsCertificates { client_tls, root_cert: ca.clone() }).map_err(
        |error| StoreError::Unavailable(format!("invalid certificates for Redis: {error}")),
    )
}
