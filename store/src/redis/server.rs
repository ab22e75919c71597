//! What a URL says of where Redis is.

use redis::Client;

use super::dialer::Dialer;
use super::options::RedisOptions;
use super::sentinels::Sentinels;
use crate::{OptionsError, Result};

/// How one primary is found, and who knows its replicas.
pub(super) enum Server {
    Fixed(Box<Client>),
    Watched(Box<Sentinels>),
    /// A primary of a Redis Cluster.
    Member(Box<Client>),
}

/// The servers that a URL lists.
pub(super) enum Listed {
    Sentinels(Box<Sentinels>),
    /// One primary, or any members of a cluster.
    Servers(Box<Dialer>, Vec<String>),
}

impl Listed {
    pub(super) fn new(options: &RedisOptions) -> Result<Self> {
        let (scheme, rest) = options.url.split_once("://").unwrap_or_default();
        if !scheme.starts_with("rediss") && (options.ca.is_some() || options.identity.is_some()) {
            return Err(OptionsError::CertificatesWithoutTls.into());
        }
        if rest.contains(",redis") && rest.contains("://") {
            return Err(OptionsError::SeveralUrls.into());
        }
        let (credentials, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let (hosts, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));

        let Some(scheme) = scheme.strip_suffix("+sentinel") else {
            if options.sentinel_password.is_some() {
                return Err(OptionsError::PasswordWithoutSentinels.into());
            }
            let dialer = Dialer::new(scheme, credentials, path, options);
            let addresses = Vec::from_iter(hosts.split(',').map(String::from));
            addresses.iter().try_for_each(|it| dialer.primary(it).map(drop))?;
            return Ok(Self::Servers(dialer.into(), addresses));
        };
        let path = path.strip_prefix('/').unwrap_or_default();
        let (master, database) = path.split_at(path.find('/').unwrap_or(path.len()));
        if master.is_empty() {
            return Err(OptionsError::NoMaster.into());
        }
        let with_port = |host: &str| {
            let has_port = host.rsplit(']').next().is_some_and(|it| it.contains(':'));
            if has_port { host.to_owned() } else { format!("{host}:26379") }
        };
        let dialer = Dialer::new(scheme, credentials, database, options);
        let addresses = Vec::from_iter(hosts.split(',').map(with_port));
        Ok(Self::Sentinels(Sentinels::new(&addresses, master, dialer)?.into()))
    }
}
