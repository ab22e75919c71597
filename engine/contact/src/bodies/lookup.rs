use super::slot::Slot;
use crate::Rect;
use crate::broad_phase::{Disc, Strips};

/// How many bodies may change before the index is built anew. Every query tests them all.
const MAX_CHANGED: usize = 64;

/// Finds bodies by place for queries. A tick without a query does not pay for it.
#[derive(Debug, Default)]
pub(crate) struct Lookup {
    /// Scratch space for finding obstacles.
    pub(crate) stack: Vec<usize>,
    is_built: bool,
    /// The slots that moved or grew since the index was built.
    changed: Vec<u32>,
    discs: Vec<Disc>,
    strips: Strips,
}

impl Lookup {
    pub(crate) fn note_step(&mut self) {
        self.is_built = false;
    }

    pub(crate) fn note_change(&mut self, slot: u32) {
        self.is_built &= self.changed.len() < MAX_CHANGED;
        if self.is_built {
            self.changed.push(slot);
        }
    }

    /// The bodies with a profile that may touch `area`, some of them more than once.
    pub(crate) fn near<'a>(
        &'a mut self,
        slots: &'a [Slot],
        area: Rect,
    ) -> impl Iterator<Item = &'a Slot> {
        if !std::mem::replace(&mut self.is_built, true) {
            self.changed.clear();
            self.discs.clear();
            self.discs.extend(slots.iter().filter(|slot| slot.has_profile).map(|slot| Disc {
                centre: slot.position,
                radius: slot.profile.footprint.outer_radius(),
                index: slot.id.index() as u32,
            }));
            self.strips.rebuild(&self.discs);
            self.strips.prepare_search();
        }
        (self.strips.near(area).map(|disc| disc.index))
            .chain(self.changed.iter().copied())
            .map(|index| &slots[index as usize])
            .filter(|slot| slot.has_profile)
    }
}
