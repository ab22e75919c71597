//! The store on Redis. Each step is one Lua script, and `docs/storage.md` lists the keys.

mod commit;
mod connection;

use std::sync::LazyLock;

use async_trait::async_trait;
use redis::{Script, Value};
use tokio::sync::broadcast;

use self::connection::Connection;
use crate::directory::{HeldClaim, HeldLease};
use crate::{
    Cell, CellKey, Claim, Commit, Committed, Directory, Entered, Entry, FeedPage, Fence, Hint,
    Lease, Login, Node, Position, Renewal, Reply, Result, Shelf, Store, StoreError, StoreOptions,
    StoredCharacter, ZoneFence, random_id,
};

macro_rules! script {
    ($name:ident, $file:literal) => {
        static $name: LazyLock<Script> = LazyLock::new(|| {
            Script::new(concat!(include_str!("prelude.lua"), include_str!($file)))
        });
    };
}

script!(RENEW, "renew.lua");
script!(DIRECTORY, "directory.lua");
script!(CLAIM, "claim.lua");
script!(ENTER, "enter.lua");
script!(LOAD, "load.lua");
script!(READ, "read.lua");
script!(FEED, "feed.lua");
script!(COMMIT, "commit.lua");
script!(CHECKPOINT, "checkpoint.lua");

/// A [`Store`] that any number of processes share.
pub struct RedisStore {
    connection: Connection,
    options: StoreOptions,
}

impl RedisStore {
    /// Connects to the Redis at `url`. A connection that is lost later is made again when needed.
    ///
    /// # Errors
    /// The URL is malformed, Redis does not answer, or it holds another format under the prefix.
    pub async fn open(url: &str, options: StoreOptions) -> Result<Self> {
        let connection =
            Connection::open(url, options.key(&["format"]), options.key(&["hints"])).await?;
        Ok(Self { connection, options })
    }

    fn key(&self, name: &str) -> String {
        self.options.key(&[name])
    }

    fn character_key(&self, player: &str) -> String {
        self.options.key(&["character", player])
    }

    fn shelf_key(&self, Shelf { kind, owner, map }: &Shelf) -> String {
        self.options.key(&["shelf", kind, owner, map])
    }
}

#[async_trait]
impl Store for RedisStore {
    async fn renew(&self, lease: &Lease) -> Result<Renewal> {
        let Lease { node, length_ms, load, is_first } = lease;
        let mut call = RENEW.key(self.key("nodes"));
        call.arg((&node.name, node.incarnation, &node.address, length_ms, load, is_first));
        Ok(match self.connection.run(&call).await? {
            (now_ms, None) => Renewal::Held { now_ms },
            (deadline_ms, Some(address)) => Renewal::NameTaken { address, deadline_ms },
        })
    }

    async fn directory(&self, zone: Option<&str>) -> Result<Directory> {
        type Leases = Vec<(String, u64, String, u64, u64)>;
        let mut call = DIRECTORY.key((self.key("nodes"), self.key("zones")));
        call.arg(zone);
        let (now_ms, leases, claims): (u64, Leases, Vec<_>) = self.connection.run(&call).await?;
        let leases = leases.into_iter().map(|(name, incarnation, address, deadline_ms, load)| {
            HeldLease { node: Node { name, incarnation, address }, deadline_ms, load }
        });
        let claims = claims.into_iter().map(|(zone, epoch, incarnation)| HeldClaim {
            zone,
            epoch,
            incarnation,
        });
        Ok(Directory::at(now_ms, leases.collect(), claims.collect()))
    }

    async fn claim(&self, zone: &str, node: &Node) -> Result<Claim> {
        let token = random_id();
        let mut call = CLAIM.key(&["nodes", "zones", "checkpoints"].map(|name| self.key(name)));
        call.key(self.options.key(&["own", zone])).arg((zone, &node.name, node.incarnation, token));
        Ok(match self.connection.run(&call).await? {
            (Some(epoch), _) => {
                Claim::Granted(ZoneFence { zone: zone.to_owned(), fence: Fence { epoch, token } })
            }
            (None, Some(owner)) => Claim::OwnedBy(owner),
            (None, None) => Claim::NoLease,
        })
    }

    async fn enter(&self, zone: &ZoneFence, login: &Login) -> Result<Entry> {
        let token = random_id();
        let replies = self.options.key(&["replies", "character", &login.player]);
        let mut call = ENTER.key((self.key("zones"), self.character_key(&login.player), replies));
        call.arg((
            &zone.zone,
            zone.fence.to_string(),
            &login.id,
            login.resume,
            token,
            &login.rescue_from,
        ));
        let (status, details): (String, Value) = self.connection.run(&call).await?;
        Ok(match status.as_str() {
            "zone_fenced" => Entry::ZoneFenced,
            "elsewhere" => Entry::Elsewhere,
            "superseded" => Entry::Superseded,
            _ => {
                let (epoch, revision, value, position, replies): (_, _, _, _, Vec<_>) =
                    parse(details)?;
                Entry::Entered(Entered {
                    fence: Fence { epoch, token },
                    character: Cell { revision, value },
                    position,
                    replies: replies
                        .into_iter()
                        .map(|(request_id, value)| Reply { request_id, value })
                        .collect(),
                })
            }
        })
    }

    async fn character(&self, player: &str) -> Result<Option<StoredCharacter>> {
        let mut command = redis::cmd("HMGET");
        command.arg((self.character_key(player), "zone", "revision", "value"));
        let (zone, revision, value): (Option<_>, Option<_>, Option<_>) =
            self.connection.query(&command).await?;
        let character = Cell { revision: revision.unwrap_or(0), value: value.unwrap_or_default() };
        Ok(zone.map(|zone| StoredCharacter { zone, character }))
    }

    async fn load(&self, shelves: &[Shelf]) -> Result<Vec<(CellKey, Cell)>> {
        let keys: Vec<_> = shelves.iter().map(|shelf| self.shelf_key(shelf)).collect();
        let found: Vec<(usize, _, _, _)> = self.connection.run(&LOAD.key(keys)).await?;
        let cells = found.into_iter().map(|(index, name, revision, value)| {
            (CellKey { shelf: shelves[index].clone(), name }, Cell { revision, value })
        });
        Ok(cells.collect())
    }

    async fn read(&self, keys: &[CellKey]) -> Result<Vec<Cell>> {
        let mut call = READ.prepare_invoke();
        for key in keys {
            call.key(self.shelf_key(&key.shelf)).arg(&key.name);
        }
        let cells: Vec<_> = self.connection.run(&call).await?;
        Ok(cells.into_iter().map(|(revision, value)| Cell { revision, value }).collect())
    }

    async fn hints(&self) -> Result<broadcast::Receiver<Hint>> {
        self.connection.hints().await
    }

    async fn commit(&self, commit: &Commit) -> Result<Committed> {
        let mut call = COMMIT.prepare_invoke();
        self.describe_commit(commit, &mut call);
        let (status, details): (String, Value) = self.connection.run(&call).await?;
        Ok(match status.as_str() {
            "applied" => Committed::Applied,
            "repeated" => Committed::Repeated(parse(details)?),
            "expired" => Committed::Expired,
            "zone_fenced" => Committed::ZoneFenced,
            "character_fenced" => Committed::CharacterFenced,
            _ => {
                let stale = parse::<Vec<(usize, _, _)>>(details)?.into_iter();
                let cell = |(index, revision, value): (usize, _, _)| {
                    (commit.reads[index].0.clone(), Cell { revision, value })
                };
                Committed::Conflict(stale.map(cell).collect())
            }
        })
    }

    async fn checkpoint(
        &self,
        zone: &ZoneFence,
        number: u64,
        positions: &[Position],
    ) -> Result<bool> {
        let mut call = CHECKPOINT.key((self.key("zones"), self.key("checkpoints")));
        call.arg((&zone.zone, zone.fence.to_string(), number));
        for Position { player, fence, value } in positions {
            call.key(self.character_key(player)).arg((fence.to_string(), value));
        }
        self.connection.run(&call).await
    }

    async fn feed(&self, after: u64, limit: usize) -> Result<FeedPage> {
        let mut call = FEED.key((self.key("feed"), self.key("feed_length")));
        call.arg((after.saturating_add(1), limit));
        let (entries, last_id) = self.connection.run(&call).await?;
        Ok(FeedPage { entries, last_id })
    }
}

fn parse<T: redis::FromRedisValue>(value: Value) -> Result<T> {
    redis::from_redis_value(value).map_err(|error| {
        StoreError::Unavailable(format!("Redis gave an unexpected answer: {error}"))
    })
}
