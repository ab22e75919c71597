//! Carries the entries of a recording from a zone to its reader.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use zoned_ids::Name;

/// A reader who is further behind than this loses the rest. The bound is in bytes, because a zone
/// writes two entries for each step and each decision: thousands of small ones a second.
const MAX_UNREAD_BYTES: usize = 64 << 20;

/// Roughly what an entry takes in the queue beyond its own bytes.
const ENTRY_OVERHEAD_BYTES: usize = 64;

/// The zone's end of a recording, if there is one. It never holds the zone up. Clones write to the
/// same recording.
#[derive(Clone, Default)]
pub(crate) struct Recorder(Arc<Mutex<Option<Writer>>>);

struct Writer {
    entries: mpsc::UnboundedSender<Entry>,
    free_bytes: Arc<Semaphore>,
}

struct Entry {
    bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

/// The reader's end of a recording.
pub struct Recording(mpsc::UnboundedReceiver<Entry>);

/// The recordings that wait for their zones to start.
#[derive(Default)]
pub struct PendingRecordings(Mutex<BTreeMap<Name, Recorder>>);

impl Recorder {
    /// `entry` is called only while there is a recording. One that does not fit ends the recording,
    /// so that it never has a gap.
    pub(crate) fn write(&self, entry: impl FnOnce() -> Vec<u8>) {
        self.0.lock().take_if(|writer| !writer.try_send(entry()));
    }

    /// Ends the recording for all clones.
    pub(crate) fn stop(&self) {
        *self.0.lock() = None;
    }
}

impl Writer {
    /// An entry that is larger than the bound fits into an empty queue.
    fn try_send(&self, bytes: Vec<u8>) -> bool {
        let size = (bytes.len() + ENTRY_OVERHEAD_BYTES).min(MAX_UNREAD_BYTES);
        let room = self.free_bytes.clone().try_acquire_many_owned(size as u32);
        room.is_ok_and(|room| self.entries.send(Entry { bytes, _room: room }).is_ok())
    }
}

impl Recording {
    /// The next entry, or `None` once the zone has stopped or the reader has fallen behind.
    pub async fn next_entry(&mut self) -> Option<Vec<u8>> {
        self.0.recv().await.map(|entry| entry.bytes)
    }
}

impl PendingRecordings {
    /// Has the next run of `zone` recorded.
    pub(crate) fn insert(&self, zone: Name) -> Recording {
        let (entries, reader) = mpsc::unbounded_channel();
        let writer = Writer { entries, free_bytes: Arc::new(Semaphore::new(MAX_UNREAD_BYTES)) };
        self.0.lock().insert(zone, Recorder(Arc::new(Mutex::new(Some(writer)))));
        Recording(reader)
    }

    pub(crate) fn take(&self, zone: &str) -> Recorder {
        self.0.lock().remove(zone).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn entries_kept(sizes: impl IntoIterator<Item = usize>) -> usize {
        let pending = PendingRecordings::default();
        let mut recording = pending.insert("town".into());
        let recorder = pending.take("town");
        sizes.into_iter().for_each(|size| recorder.write(|| vec![0; size]));
        recorder.stop();
        let mut count = 0;
        while recording.next_entry().await.is_some() {
            count += 1;
        }
        count
    }

    #[tokio::test]
    async fn a_reader_may_be_ten_seconds_of_decisions_behind() {
        assert_eq!(entries_kept(vec![100; 80_000]).await, 80_000);
    }

    #[tokio::test]
    async fn nothing_follows_an_entry_that_did_not_fit() {
        assert_eq!(entries_kept([MAX_UNREAD_BYTES / 2, MAX_UNREAD_BYTES / 2, 1]).await, 1);
    }
}
