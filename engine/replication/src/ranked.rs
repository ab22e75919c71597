/// Something to send, by its number. The lowest rank goes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked(u64);

impl Ranked {
    /// Floats that are not negative sort as their bits do.
    #[inline]
    pub(crate) fn new(rank: f32, number: u32) -> Self {
        Self(u64::from(rank.to_bits()) << u32::BITS | u64::from(number))
    }

    #[inline]
    pub(crate) fn rank(self) -> f32 {
        f32::from_bits((self.0 >> u32::BITS) as u32)
    }

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0 as u32
    }
}

/// Keeps the `count` lowest, in order.
pub(crate) fn keep_lowest(list: &mut Vec<Ranked>, count: usize) {
    if list.len() > count {
        list.select_nth_unstable(count);
        list.truncate(count);
    }
    list.sort_unstable();
}
