/// What a program does around a bake. `()` shows nothing and keeps nothing.
#[expect(unused_variables, reason = "the defaults ignore their arguments")]
pub trait Bakery: Sync {
    /// Another tile is done. It is called from several threads, and not at all for a cached bake.
    fn progress(&self, done: usize, total: usize) {}

    /// What was last stored for this level. Bytes that are damaged or outdated are not used.
    fn load(&self) -> Option<Vec<u8>> {
        None
    }

    /// Keeps a bake for the next process.
    fn store(&self, bytes: Vec<u8>) {}
}

impl Bakery for () {}
