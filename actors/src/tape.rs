use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc;
use zoned_objects::Name;

/// A zone writes two entries a tick. A reader who is further behind than this loses the rest.
const MAX_UNREAD: usize = 1024;

/// The zone's end of a recording, if there is one. It never holds the zone up.
#[derive(Default)]
pub(crate) struct Tape(Option<mpsc::Sender<Vec<u8>>>);

/// The recordings that wait for their zones to start.
#[derive(Default)]
pub struct Tapes(Mutex<BTreeMap<Name, Tape>>);

impl Tape {
    pub(crate) fn write(&mut self, entry: impl FnOnce() -> Vec<u8>) {
        self.0.take_if(|reader| reader.try_send(entry()).is_err());
    }
}

impl Tapes {
    /// The next run of `zone` is recorded to the receiver.
    pub(crate) fn insert(&self, zone: Name) -> mpsc::Receiver<Vec<u8>> {
        let (writer, reader) = mpsc::channel(MAX_UNREAD);
        self.waiting().insert(zone, Tape(Some(writer)));
        reader
    }

    pub(crate) fn take(&self, zone: &str) -> Tape {
        self.waiting().remove(zone).unwrap_or_default()
    }

    fn waiting(&self) -> MutexGuard<'_, BTreeMap<Name, Tape>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
