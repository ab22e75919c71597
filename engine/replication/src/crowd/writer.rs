//! Writing the records of one view of a crowd.

use super::far::FarUpdates;
use crate::Entities;
use crate::composer::{write_enter, write_parts};
use crate::crowd_view::CrowdView;
use crate::entity_set::{EntitySet, members};
use crate::interest::may_see;
use crate::proxy::Viewpoint;
use crate::ranked::Ranked;
use crate::view::View;

/// With this much for each near update, all are likely to fit, so their order does not matter.
const AMPLE_BYTES: usize = 64;

pub(super) struct Writer<'a> {
    pub(super) view: &'a View,
    pub(super) crowd: &'a mut CrowdView,
    /// What the view was behind on before this tick's changes.
    pub(super) was_behind: &'a EntitySet,
    pub(super) far: &'a FarUpdates,
    pub(super) entities: &'a Entities,
    pub(super) out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    pub(super) fn write_owned(&mut self) {
        self.view.owned.iter().for_each(|(entity, _)| self.catch_up(*entity));
    }

    /// Returns how many of them the budget held back.
    pub(super) fn write_near(&mut self, near: &mut [Ranked], max_bytes: usize) -> usize {
        if max_bytes < near.len() * AMPLE_BYTES {
            near.sort_unstable();
        }
        let end = self.out.len() + max_bytes;
        for (count, entity) in near.iter().enumerate() {
            if self.out.len() >= end {
                return near.len() - count;
            }
            self.catch_up(entity.number());
        }
        0
    }

    /// Writes what a reply may speak of: any object, and this tick's changes of movers' fields.
    pub(super) fn write_urgent(&mut self) {
        let entities = self.entities;
        for index in 0..self.crowd.behind.words.len() {
            for entity in members(index, self.crowd.behind.words[index]) {
                let proxy = &entities.proxies[entity as usize];
                if proxy.is_scoped || !entities.rules_of(entity).quantizer.has_motion() {
                    self.catch_up(entity);
                } else {
                    let change = entities.changes.of(proxy);
                    if change.parts.groups != 0 {
                        self.out.extend_from_slice(entities.changes.field_record(change));
                    }
                }
            }
        }
    }

    pub(super) fn write_enters(
        &mut self,
        viewpoint: &Viewpoint,
        max_count: usize,
        max_bytes: usize,
    ) {
        let (end, mut count) = (self.out.len() + max_bytes, 0);
        while count < max_count
            && self.out.len() < end
            && let Some(entity) = self.crowd.entering.pop().map(Ranked::number)
        {
            // The list may be some ticks old.
            if !self.crowd.held.contains(entity)
                && may_see(self.view, viewpoint, self.entities, entity)
            {
                write_enter(self.out, self.entities, entity, &self.view.audiences);
                self.crowd.held.insert(entity);
                count += 1;
            }
        }
    }

    /// Each tick starts at another word, so that no entity is starved.
    pub(super) fn write_missed(&mut self, max_bytes: usize) {
        let (end, words) = (self.out.len() + max_bytes, self.crowd.missed.words.len());
        let first = (self.entities.tick % words as u64) as usize;
        for index in (first..words).chain(0..first) {
            for entity in members(index, self.crowd.missed.words[index]) {
                if self.out.len() >= end {
                    return;
                }
                self.catch_up(entity);
            }
        }
    }

    /// Tells the client whatever it lacks of an entity.
    #[inline]
    fn catch_up(&mut self, entity: u32) {
        let Self { view, crowd, was_behind, far, entities, out } = self;
        if !crowd.behind.remove(entity) {
            return;
        }
        if crowd.missed.remove(entity) {
            write_parts(out, entities, entity, entities.rules_of(entity).parts(), &view.audiences);
        } else if was_behind.contains(entity) {
            write_parts(out, entities, entity, far.waiting(entity), &[]);
        } else {
            let change = entities.changes.of(&entities.proxies[entity as usize]);
            out.extend_from_slice(&entities.changes.records[change.records.clone()]);
        }
    }
}
