//! Writing one view's records within its budgets.

use zoned_wire::frame;

use crate::changes::{Change, Parts};
use crate::interest::Interest;
use crate::ranked::{Ranked, keep_lowest};
use crate::view::{Entry, View};
use crate::{Audience, Entities};

pub(crate) struct Composer<'a> {
    pub(crate) view: &'a mut View,
    pub(crate) entities: &'a Entities,
    pub(crate) out: &'a mut Vec<u8>,
}

/// Writes each of this tick's changes once, for the views to copy.
pub(crate) fn encode_changes(entities: &mut Entities) {
    let mut records = std::mem::take(&mut entities.changes.records);
    for index in 1..entities.changes.list.len() {
        let Change { entity, parts, is_withdrawn, .. } = entities.changes.list[index];
        let parts = if is_withdrawn { Parts::default() } else { parts };
        let start = records.len();
        write_parts(&mut records, entities, entity, Parts { groups: 0, ..parts }, &[]);
        let segment_bytes = (records.len() - start) as u8;
        write_parts(&mut records, entities, entity, Parts { segment: false, ..parts }, &[]);

        let change = &mut entities.changes.list[index];
        change.records = start..records.len();
        change.segment_bytes = segment_bytes;
    }
    entities.changes.records = records;
}

impl Composer<'_> {
    /// Writes what `interest` found, and returns how many updates the budget held back.
    pub(crate) fn write(&mut self, interest: &mut Interest, max_enters: usize) -> usize {
        // Entries and updates each get a share, so that neither can shut the other out.
        let (allowance, start) = (self.view.allowance_bytes.max(0) as usize, self.out.len());
        self.write_enters(&mut interest.entering, max_enters, allowance.div_ceil(2));
        let entered_bytes = self.out.len() - start;
        self.view.allowance_bytes -= entered_bytes as i64;
        self.write_updates(&mut interest.due, allowance - entered_bytes.min(allowance / 2))
    }

    /// Writes what is outside the budgets: what has left, and what the player owns, which is always
    /// in view. `stamp` is that of an ordinary view's review.
    pub(crate) fn write_unbudgeted(&mut self, stamp: u32) {
        let entities = self.entities;
        let is_held = |view: &View, entity: u32| match &view.crowd {
            Some(crowd) => crowd.held.contains(entity),
            None => entities.proxies[entity as usize].mark == stamp,
        };
        self.view.left.drain(..).for_each(|entity| frame::leave(self.out, entity));
        for &entity in self.view.disowned.iter().filter(|it| is_held(self.view, **it)) {
            frame::owner(self.out, entity, &entities.rules_of(entity).layout, 0, &[]);
        }
        self.view.disowned.clear();
        for index in 0..self.view.owned.len() {
            let (entity, owed) = &mut self.view.owned[index];
            let (entity, mut owed) = (*entity, std::mem::take(owed));
            let layout = &entities.rules_of(entity).layout;
            if !is_held(self.view, entity) {
                self.enter(entity);
                owed = layout.owner_groups();
            }
            if owed != 0 {
                frame::owner(
                    self.out,
                    entity,
                    layout,
                    owed,
                    body(entities, entity, &self.view.audiences),
                );
            }
        }
    }

    fn write_enters(&mut self, entering: &mut Vec<Ranked>, max_count: usize, max_bytes: usize) {
        keep_lowest(entering, max_count);
        let end = self.out.len() + max_bytes;
        for nearest in entering {
            if self.out.len() < end {
                self.enter(nearest.number());
            }
        }
    }

    fn write_updates(&mut self, due: &mut [Ranked], max_bytes: usize) -> usize {
        let Self { view, entities, out } = self;
        let shared = |entry: &Entry| {
            let proxy = &entities.proxies[entry.entity as usize];
            let change = entities.changes.of(proxy);
            (change.parts == entry.owed && !proxy.is_scoped).then(|| change.records.clone())
        };
        let sizes = due.iter().map(|it| Some(shared(&view.entries[it.number() as usize])?.len()));
        if sizes.sum::<Option<usize>>().is_none_or(|bytes| bytes > max_bytes) {
            due.sort_unstable();
        }

        let (mut spent, mut held_back) = (0, 0);
        for place in due.iter().map(|it| it.number() as usize) {
            let (entry, start) = (view.entries[place], out.len());
            let is_free = view.owns(entry.entity);
            if spent >= max_bytes && !is_free && !(view.is_urgent && entry.owed.groups != 0) {
                view.entries[place].waited = entry.waited.saturating_add(1);
                held_back += 1;
                continue;
            }
            match shared(&entry) {
                Some(records) => out.extend_from_slice(&entities.changes.records[records]),
                None => write_parts(out, entities, entry.entity, entry.owed, &view.audiences),
            }
            view.entries[place] = Entry { owed: Parts::default(), waited: 0, ..entry };
            spent += if is_free { 0 } else { out.len() - start };
        }
        view.allowance_bytes -= spent as i64;
        held_back
    }

    fn enter(&mut self, entity: u32) {
        write_enter(self.out, self.entities, entity, &self.view.audiences);
        match &mut self.view.crowd {
            Some(crowd) => crowd.held.insert(entity),
            None => self.view.entries.push(Entry { entity, owed: Parts::default(), waited: 0 }),
        }
    }
}

pub(crate) fn write_enter(
    out: &mut Vec<u8>,
    entities: &Entities,
    entity: u32,
    audiences: &[Audience],
) {
    let (rules, track) = (entities.rules_of(entity), &entities.tracks[entity as usize]);
    frame::enter(
        out,
        entity,
        (entities.proxies[entity as usize].archetype, &rules.layout),
        (&track.code, &rules.quantizer, track.age(entities.tick)),
        body(entities, entity, audiences),
    );
}

#[inline]
pub(crate) fn write_parts(
    out: &mut Vec<u8>,
    entities: &Entities,
    entity: u32,
    parts: Parts,
    audiences: &[Audience],
) {
    let rules = entities.rules_of(entity);
    if parts.segment {
        let track = &entities.tracks[entity as usize];
        frame::motion(out, entity, (&track.code, &rules.quantizer, track.age(entities.tick)));
    }
    if parts.groups != 0 {
        frame::change(out, entity, &rules.layout, parts.groups, body(entities, entity, audiences));
    }
}

fn body<'a>(entities: &'a Entities, entity: u32, audiences: &[Audience]) -> &'a [u8] {
    let variant = entities.variant(entity, audiences);
    variant.map_or(&entities.bodies[entity as usize], |variant| &variant.body).bytes()
}
