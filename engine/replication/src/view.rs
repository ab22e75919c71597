use crate::changes::Parts;
use crate::crowd_view::CrowdView;
use crate::lag::Lag;
use crate::{Audience, Entities};

const CACHE_LINE_BYTES: usize = 64;

/// A view of a crowd counts what it holds this often.
const RECOUNT_TICKS: u64 = 16;

/// What one session has been told, and what it is owed.
#[derive(Default)]
pub(crate) struct View {
    pub(crate) session: u64,
    pub(crate) avatar: u32,
    pub(crate) entries: Vec<Entry>,
    /// In a crowd, this takes the place of the entries.
    pub(crate) crowd: Option<Box<CrowdView>>,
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

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.entries.capacity() * size_of::<Entry>()
            + self.owned.capacity() * size_of::<(u32, u8)>()
            + (self.left.capacity() + self.disowned.capacity()) * size_of::<u32>()
            + self.lag.heap_bytes()
            + self.crowd.as_ref().map_or(0, |it| it.bytes())
    }

    /// Notes the owner-only fields that have changed in this tick.
    #[inline]
    pub(crate) fn end_review(&mut self, entities: &Entities) {
        self.has_new_audiences = false;
        for (entity, groups) in &mut self.owned {
            *groups |= entities.changes.of(&entities.proxies[*entity as usize]).owner_groups;
        }
    }

    /// Makes it a view of a crowd if it holds over `limit` entities, and an ordinary one again when
    /// it holds a quarter less. That must be between two ticks' reviews.
    #[inline]
    pub(crate) fn choose_form(&mut self, limit: usize, entities: &Entities) {
        if self.entries.len() > limit {
            self.join_crowd();
        } else if entities.tick.is_multiple_of(RECOUNT_TICKS)
            && let Some(crowd) = self.crowd.take_if(|it| it.held.len() < limit - limit / 4)
        {
            self.leave_crowd(&crowd, entities);
        }
    }

    fn join_crowd(&mut self) {
        let crowd = self.crowd.insert(Box::default());
        crowd.near_allowance_bytes = self.allowance_bytes.max(0);
        for entry in std::mem::take(&mut self.entries) {
            crowd.held.insert(entry.entity);
            if !entry.owed.is_empty() {
                crowd.behind.insert(entry.entity);
                crowd.missed.insert(entry.entity);
            }
        }
    }

    fn leave_crowd(&mut self, crowd: &CrowdView, entities: &Entities) {
        for entity in crowd.held.iter() {
            let is_behind = crowd.behind.contains(entity);
            let owed = if is_behind { entities.rules_of(entity).parts() } else { Parts::default() };
            self.entries.push(Entry { entity, owed, waited: 0 });
        }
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
        let others =
            self.lag.oldest().unwrap_or(0) ^ self.crowd.as_ref().map_or(0, |it| it.touch());
        entities.fold(others, |any, entity| any ^ u64::from(entity))
    }

    pub(crate) fn start_over(&mut self) {
        self.entries.clear();
        self.crowd = None;
        self.left.clear();
        self.disowned.clear();
        self.told_tick = None;
    }
}
