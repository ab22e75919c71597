use std::ops::{BitOrAssign, Range};

use crate::proxy::Proxy;

/// The parts of an entity that everyone who sees it is told.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Parts {
    pub(crate) segment: bool,
    pub(crate) groups: u8,
}

/// What happened to one entity in this tick.
#[derive(Clone, Default)]
pub(crate) struct Change {
    pub(crate) entity: u32,
    pub(crate) parts: Parts,
    pub(crate) owner_groups: u8,
    /// It must leave every view: it is gone, or no record can say what became of it.
    pub(crate) is_withdrawn: bool,
    /// Where the records of `parts` lie in [`Changes::records`].
    pub(crate) records: Range<usize>,
    /// How many of those bytes are the segment's, which comes before the fields.
    pub(crate) segment_bytes: u8,
}

/// This tick's changes. The first is a blank, for entities that have none.
pub(crate) struct Changes {
    pub(crate) list: Vec<Change>,
    pub(crate) records: Vec<u8>,
}

impl Parts {
    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl BitOrAssign for Parts {
    fn bitor_assign(&mut self, more: Self) {
        self.segment |= more.segment;
        self.groups |= more.groups;
    }
}

impl Changes {
    pub(crate) fn new() -> Self {
        Self { list: vec![Change::default()], records: Vec::new() }
    }

    #[inline]
    pub(crate) fn of(&self, proxy: &Proxy) -> &Change {
        &self.list[proxy.change as usize]
    }

    /// The record of the fields in `change`, if it has any.
    #[inline]
    pub(crate) fn field_record(&self, change: &Change) -> &[u8] {
        &self.records[change.records.start + usize::from(change.segment_bytes)..change.records.end]
    }

    /// The entity's change, which makes each view that holds it take a closer look.
    pub(crate) fn note(&mut self, entity: u32, proxy: &mut Proxy) -> &mut Change {
        if proxy.change == 0 {
            proxy.change = self.list.len() as u32;
            self.list.push(Change { entity, ..Change::default() });
        }
        &mut self.list[proxy.change as usize]
    }
}
