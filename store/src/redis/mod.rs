//! The back end on Redis and on Redis Cluster. `docs/storage.md` lists the keys.

mod archive;
mod cluster;
mod connection;
mod dialer;
mod history;
mod layout;
mod names;
mod options;
mod presence;
mod primary;
mod program;
mod replicas;
mod report;
mod router;
mod scripts;
mod sentinels;
mod server;
mod settings;
mod status;
mod subscriptions;

pub use self::archive::{Accepted, Migrated, RedisArchivist};
use self::connection::Connection;
pub use self::options::RedisOptions;
pub use self::status::RedisStatus;
use crate::{Result, Store, StoreOptions};

/// Opens a world that any number of processes share. A connection that is lost later is made again
/// when needed.
///
/// # Errors
/// The URL is malformed, Redis does not answer, it is a replica, its settings could lose writes, it
/// has lost the world, or it holds another format under the prefix.
pub async fn open_redis(redis: &RedisOptions, world: StoreOptions) -> Result<Store> {
    Ok(Store::new(Connection::open(redis, &world).await?, world))
}
