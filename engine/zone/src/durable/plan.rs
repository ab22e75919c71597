use zoned_ids::Revision;
use zoned_objects::Refusal;

use crate::io::{Actor, Announcement, Done, Fact, FeedEntry, Key, Value};

/// What a request will change once it is committed.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) done: Done,
    /// The one who acts is first.
    pub(crate) actors: Vec<Actor>,
    pub(crate) writes: Vec<(Key, Value)>,
    pub(crate) announcement: Announcement,
    /// In order of key. Whatever it writes is among them.
    pub(super) reads: Vec<(Key, Revision)>,
    pub(super) feed: Vec<FeedEntry>,
    /// With one, the commit only confirms the reads and actors on which this refusal rests.
    pub(super) refusal: Option<Refusal>,
}

impl Plan {
    /// One that only adds to the journal.
    pub(super) fn of_entry(announcement: Announcement) -> Self {
        Self {
            done: Done::Changed,
            actors: Vec::new(),
            writes: Vec::new(),
            announcement,
            reads: Vec::new(),
            feed: Vec::new(),
            refusal: None,
        }
    }

    /// One that changes nothing, and ends in `refusal` if `reads` hold.
    pub(super) fn of_refusal(refusal: Refusal, reads: Vec<(Key, Revision)>) -> Self {
        Self { reads, refusal: Some(refusal), ..Self::of_entry(Announcement::default()) }
    }

    /// Its writes as the store will have them.
    pub(crate) fn results(&self) -> impl Iterator<Item = Fact> {
        self.writes.iter().map(|(key, value)| {
            let read = self.reads.binary_search_by(|(it, _)| it.cmp(key));
            let (_, revision) = self.reads[read.expect("a draft reads what it writes")];
            Fact { key: key.clone(), revision: revision.next(), value: value.clone() }
        })
    }
}
