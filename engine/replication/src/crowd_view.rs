use crate::entity_set::EntitySet;
use crate::ranked::Ranked;

/// What a view of a crowd keeps in place of an entry for each entity.
#[derive(Default)]
pub(crate) struct CrowdView {
    /// The entities that the client has.
    pub(crate) held: EntitySet,
    /// Those of them with a change that the client has not been told.
    pub(crate) behind: EntitySet,
    /// Those of them that no shared update will put right, so the client needs their whole state.
    pub(crate) missed: EntitySet,
    /// The entities that may enter, farthest first.
    pub(crate) entering: Vec<Ranked>,
    /// The world states that it last looked from.
    pub(crate) world_states: Option<u32>,
    /// How far away the last of the nearest movers was, which is where the next search starts.
    pub(crate) near_radius: f32,
    /// What may be sent now about the nearest entities.
    pub(crate) near_allowance_bytes: i64,
}

impl CrowdView {
    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        let words = [&self.held, &self.behind, &self.missed].map(|it| it.words.capacity());
        size_of::<Self>()
            + words.iter().sum::<usize>() * size_of::<u64>()
            + self.entering.capacity() * size_of::<Ranked>()
    }

    /// Reads each cache line of the sets that every tick needs. The result means nothing.
    pub(crate) fn touch(&self) -> u64 {
        let lines = self.held.words.iter().step_by(8).chain(self.behind.words.iter().step_by(8));
        lines.fold(self.missed.words.len() as u64, |any, word| any ^ word)
    }

    /// The client has been told all there is to say of an entity.
    #[inline]
    pub(crate) fn settle(&mut self, entity: u32) {
        self.behind.remove(entity);
        self.missed.remove(entity);
    }
}
