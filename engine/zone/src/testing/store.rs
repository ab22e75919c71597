use zoned_ids::{Name, Revision};
use zoned_objects::{Record, Refusal};

use crate::ids::SessionId;
use crate::io::{
    Announcement, Arrival, Checkpoint, Commit, Container, GameRecord, GameRecordKey, Input,
    JournalId, PartyCall, RecordKey, SavedState, StoredCharacter, WatchKey,
};

/// The store behind a [`TestZone`](super::TestZone). It answers every call at once.
#[doc(hidden)]
pub trait TestStore {
    /// Sets its clock.
    fn set_time(&mut self, now_ms: u64);

    /// Claims the zone anew. After a handover, its last run has left `snapshot`.
    fn claim(&mut self, snapshot: Option<&[u8]>) -> Claimed;

    /// Claims and loads a character, from whichever zone it is in.
    fn admit(&mut self, session: SessionId, player: &str, login: &str) -> Arrival;

    /// Stores the commits of a batch in order, up to the first that fails.
    fn settle(&mut self, batch: Vec<Commit>) -> Input;

    /// Reads a group whole.
    fn load(&self, watch_key: WatchKey) -> Input;

    /// A character as anyone may read it, unless it has never entered.
    fn character(&self, player: &str) -> Option<StoredCharacter>;

    /// Reads one of the game's own records.
    fn game_record(&self, key: GameRecordKey) -> GameRecord;

    /// Stores a checkpoint.
    fn save(&mut self, checkpoint: Checkpoint);

    /// Changes a party, and returns the players whose membership may have changed. An empty name
    /// leaves each of the named players alone.
    fn change_party(&mut self, call: &PartyCall) -> Result<Vec<Name>, Refusal>;

    /// The zone, or the prefix of the instance, that a transfer last sent a player to.
    fn destination(&self, player: &str) -> Option<&str>;
}

/// What a zone starts from.
#[doc(hidden)]
pub struct Claimed {
    /// The records that all its players share.
    pub records: Vec<(RecordKey, Record)>,
    /// Its drops and containers.
    pub containers: Vec<(Revision, Container)>,
    /// The commits that its last checkpoint knows nothing of.
    pub journal: Vec<(JournalId, Announcement)>,
    /// The game state of its last checkpoint.
    pub state: SavedState,
}
