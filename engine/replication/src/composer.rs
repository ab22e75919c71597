//! Writing one view's records within its budgets.

use zoned_wire::frame;

use crate::changes::Parts;
use crate::interest::{Interest, Ranked};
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
        let (start, change) = (records.len(), &entities.changes.list[index]);
        if !change.is_withdrawn {
            write_parts(&mut records, entities, change.entity, change.parts, &[]);
        }
        entities.changes.list[index].records = start..records.len();
    }
    entities.changes.records = records;
}

impl Composer<'_> {
    /// Writes what `interest` found, and returns how many updates the budget held back.
    pub(crate) fn write(&mut self, interest: &mut Interest, max_enters: usize) -> usize {
        self.view.left.drain(..).for_each(|entity| frame::leave(self.out, entity));
        self.write_ownership(interest.stamp);

        // Entries and updates each get a share, so that neither can shut the other out.
        let (allowance, start) = (self.view.allowance_bytes.max(0) as usize, self.out.len());
        self.write_enters(&mut interest.entering, max_enters, allowance.div_ceil(2));
        let entered_bytes = self.out.len() - start;
        self.view.allowance_bytes -= entered_bytes as i64;
        self.write_updates(&mut interest.due, allowance - entered_bytes.min(allowance / 2))
    }

    /// What a player owns is always in view, and outside the budgets.
    fn write_ownership(&mut self, stamp: u32) {
        let entities = self.entities;
        let is_held = |entity: u32| entities.spots[entity as usize].mark == stamp;
        for entity in self.view.disowned.drain(..).filter(|entity| is_held(*entity)) {
            frame::owner(self.out, entity, &entities.rules_of(entity).layout, 0, &[]);
        }
        for index in 0..self.view.owned.len() {
            let (entity, owed) = &mut self.view.owned[index];
            let (entity, mut owed) = (*entity, std::mem::take(owed));
            let layout = &entities.rules_of(entity).layout;
            if !is_held(entity) {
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
        if entering.len() > max_count {
            entering.select_nth_unstable(max_count);
            entering.truncate(max_count);
        }
        entering.sort_unstable();
        let end = self.out.len() + max_bytes;
        for nearest in entering {
            if self.out.len() < end {
                self.enter(nearest.number);
            }
        }
    }

    fn write_updates(&mut self, due: &mut [Ranked], max_bytes: usize) -> usize {
        let Self { view, entities, out } = self;
        let shared = |entry: &Entry| {
            let spot = &entities.spots[entry.entity as usize];
            let change = entities.changes.of(spot);
            (change.parts == entry.owed && !spot.is_scoped).then(|| change.records.clone())
        };
        let sizes = due.iter().map(|it| Some(shared(&view.entries[it.number as usize])?.len()));
        if sizes.sum::<Option<usize>>().is_none_or(|bytes| bytes > max_bytes) {
            due.sort_unstable();
        }

        let (mut spent, mut held_back) = (0, 0);
        for place in due.iter().map(|it| it.number as usize) {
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
        let (entities, index) = (self.entities, entity as usize);
        let (rules, track) = (entities.rules_of(entity), &entities.tracks[index]);
        frame::enter(
            self.out,
            entity,
            (entities.spots[index].archetype, &rules.layout),
            (&track.code, &rules.quantizer, track.age(entities.tick)),
            body(entities, entity, &self.view.audiences),
        );
        self.view.entries.push(Entry { entity, owed: Parts::default(), waited: 0 });
    }
}

fn write_parts(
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
