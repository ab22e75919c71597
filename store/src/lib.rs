//! The one truth of a zoned cluster: leases, the zone directory, characters, records and the feed.
//!
//! The store knows no game rules and treats values as opaque bytes. Each method of [`Store`] is
//! one atomic step, on [`RedisStore`] and [`EmbeddedStore`] alike.

mod character;
mod commit;
#[cfg(any(test, feature = "conformance"))]
pub mod conformance;
mod directory;
mod embedded;
mod error;
mod options;
pub mod parties;
mod redis;
pub mod value;

use async_trait::async_trait;
use tokio::sync::broadcast;

pub use self::character::{Entered, Entry, Login, Position, StoredCharacter};
pub use self::commit::{
    Cell, CellKey, CharacterWrite, Commit, Committed, FeedPage, Hint, Reply, Request, Shelf,
    Transfer, Write,
};
pub use self::directory::{Claim, Directory, Fence, Lease, Node, Ownership, Renewal, ZoneFence};
pub use self::embedded::EmbeddedStore;
pub use self::error::StoreError;
pub use self::options::StoreOptions;
pub use self::redis::RedisStore;

/// The version of the layout of keys and tables. A store that records another is refused.
pub const FORMAT_VERSION: u64 = 1;

/// A login's request this many numbers behind its latest commit is refused as expired.
pub const REQUEST_WINDOW: u32 = 16;

/// The replies kept for each character and zone. Fewer than this can follow a request that is
/// still inside the window, so such a request is always found if it ran.
const REMEMBERED_REPLIES: usize = 2 * REQUEST_WINDOW as usize;

/// Hints that may wait for one listener. Beyond it the listener is told that it has lagged.
const MAX_UNREAD_HINTS: usize = 4096;

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, StoreError>;

/// Where a world's durable state lives.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Starts or extends a node's lease. A lease of length 0 ends it.
    async fn renew(&self, lease: &Lease) -> Result<Renewal>;

    /// The live nodes, and which of them owns `zone`, or each zone.
    async fn directory(&self, zone: Option<&str>) -> Result<Directory>;

    /// Makes `node` the one writer of `zone`, unless another live node owns it.
    async fn claim(&self, zone: &str, node: &Node) -> Result<Claim>;

    /// Gives a character a new fence in a zone and loads it. An unknown player gets an empty one.
    async fn enter(&self, zone: &ZoneFence, login: &Login) -> Result<Entry>;

    /// Reads a character without claiming it.
    async fn character(&self, player: &str) -> Result<Option<StoredCharacter>>;

    /// Reads every cell on each of `shelves`.
    async fn load(&self, shelves: &[Shelf]) -> Result<Vec<(CellKey, Cell)>>;

    /// Reads each of `keys`, in order.
    async fn read(&self, keys: &[CellKey]) -> Result<Vec<Cell>>;

    /// Listens for writes to shared cells from now on.
    async fn hints(&self) -> Result<broadcast::Receiver<Hint>>;

    /// Checks the request id, then the fences, then the revisions, and writes all or nothing.
    ///
    /// After [`StoreError::InDoubt`], sending the same commit again settles it.
    async fn commit(&self, commit: &Commit) -> Result<Committed>;

    /// Saves the positions whose fences hold, unless a checkpoint of this or a later `number` has
    /// been saved under the zone's fence. Says whether the zone's fence holds.
    async fn checkpoint(
        &self,
        zone: &ZoneFence,
        number: u64,
        positions: &[Position],
    ) -> Result<bool>;

    /// Up to `limit` feed entries with ids above `after`.
    async fn feed(&self, after: u64, limit: usize) -> Result<FeedPage>;
}

/// 64 bits that nobody else will draw, for tokens, incarnations and logins.
///
/// # Panics
/// If the operating system has no source of randomness.
pub fn random_id() -> u64 {
    getrandom::u64().expect("the operating system provides randomness")
}
