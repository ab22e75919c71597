/// What counts as a crowd, and the work that one is given. Tests lower these, so that a small world
/// takes every path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// A view that holds more entities than this is a view of a crowd.
    pub(crate) crowd: usize,
    /// The same in an overloaded zone, so that more views have far updates to put off.
    pub(crate) overloaded_crowd: usize,
    /// How many of a crowd's movers count as near, apart from the avatar.
    pub(crate) nearest: usize,
    /// A tick's scans test about this many entities. In a larger crowd the views take turns.
    pub(crate) scanned_per_tick: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { crowd: 256, overloaded_crowd: 64, nearest: 50, scanned_per_tick: 1 << 20 }
    }
}
