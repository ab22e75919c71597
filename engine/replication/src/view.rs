use crate::Audience;
use crate::changes::Parts;
use crate::lag::Lag;

const CACHE_LINE_BYTES: usize = 64;

/// What one session has been told, and what it is owed.
#[derive(Default)]
pub(crate) struct View {
    pub(crate) session: u64,
    pub(crate) avatar: u32,
    pub(crate) entries: Vec<Entry>,
    /// Entities that the client still has, and must be told have left.
    pub(crate) left: Vec<u32>,
    /// Each with the owner-only groups that are owed. The avatar is the first.
    pub(crate) owned: Vec<(u32, u8)>,
    /// Entities whose owner-only fields the client must be told to forget.
    pub(crate) disowned: Vec<u32>,
    pub(crate) audiences: [Audience; 2],
    pub(crate) has_new_audiences: bool,
    /// This tick's frame must not wait.
    pub(crate) is_urgent: bool,
    pub(crate) lag: Lag,
    /// The tick of the last frame. Without one, the next is a reset.
    pub(crate) told_tick: Option<u64>,
    /// When tick 0 was, as the client reckons it.
    pub(crate) epoch_ms: i64,
    /// What may be sent now. The last record of a frame can take it below 0.
    pub(crate) allowance_bytes: i64,
}

/// An entity that the client has.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) entity: u32,
    pub(crate) owed: Parts,
    /// For how many frames the budget has held back what is owed.
    pub(crate) waited: u16,
}

impl View {
    pub(crate) fn owns(&self, entity: u32) -> bool {
        self.owned.iter().any(|(owned, _)| *owned == entity)
    }

    /// Reads from all over the struct. The result means nothing.
    pub(crate) fn touch_fields(&self) -> usize {
        self.entries.len()
            ^ self.owned.len()
            ^ self.disowned.len()
            ^ self.avatar as usize
            ^ self.session as usize
    }

    /// Reads each cache line of the lists that every tick needs. The result means nothing.
    pub(crate) fn touch_lists(&self) -> u64 {
        let entries = self.entries.iter().step_by(CACHE_LINE_BYTES / size_of::<Entry>());
        let entities = entries.map(|it| it.entity).chain(self.owned.first().map(|it| it.0));
        entities.fold(self.lag.oldest().unwrap_or(0), |any, entity| any ^ u64::from(entity))
    }

    pub(crate) fn start_over(&mut self) {
        self.entries.clear();
        self.left.clear();
        self.disowned.clear();
        self.told_tick = None;
    }
}
