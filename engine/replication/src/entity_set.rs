/// The entities that one word of a set covers.
pub(crate) const WORD: usize = u64::BITS as usize;

/// A bit for each entity number, so that one instruction works on 64 entities.
#[derive(Default)]
pub(crate) struct EntitySet {
    pub(crate) words: Vec<u64>,
}

impl EntitySet {
    /// Makes room for the numbers below `count`. Those beyond the last word are not in the set.
    pub(crate) fn cover(&mut self, count: usize) {
        self.words.resize(count.div_ceil(WORD), 0);
    }

    /// Empties the set, and makes room for the numbers below `count`.
    pub(crate) fn reset(&mut self, count: usize) {
        self.words.clear();
        self.cover(count);
    }

    #[inline]
    pub(crate) fn contains(&self, entity: u32) -> bool {
        self.words.get(entity as usize / WORD).is_some_and(|word| word & bit(entity) != 0)
    }

    #[inline]
    pub(crate) fn insert(&mut self, entity: u32) {
        if self.words.len() <= entity as usize / WORD {
            self.cover(entity as usize + 1);
        }
        self.words[entity as usize / WORD] |= bit(entity);
    }

    /// Says whether the entity was in the set.
    #[inline]
    pub(crate) fn remove(&mut self, entity: u32) -> bool {
        let Some(word) = self.words.get_mut(entity as usize / WORD) else { return false };
        let was_in = *word & bit(entity) != 0;
        *word &= !bit(entity);
        was_in
    }

    /// Says whether the set has any entity. If not, it drops its words, so that asking again is free.
    pub(crate) fn trim(&mut self) -> bool {
        if self.words.iter().all(|word| *word == 0) {
            self.words.clear();
        }
        !self.words.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        self.words.iter().enumerate().flat_map(|(index, word)| members(index, *word))
    }
}

/// The entities in a set's word of that index.
#[inline]
pub(crate) fn members(index: usize, mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let entity = (word != 0).then(|| (index * WORD) as u32 + word.trailing_zeros());
        word &= word.wrapping_sub(1);
        entity
    })
}

#[inline]
fn bit(entity: u32) -> u64 {
    1 << (entity as usize % WORD)
}
