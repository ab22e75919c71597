//! Who sees what.

use glam::Vec3Swizzles;

use crate::grid::Grid;
use crate::spot::{Eye, Kind};
use crate::view::{Entry, View};
use crate::{Entities, Settings};

/// The width of a cell, as a share of the view radius.
const CELL_SHARE: f32 = 0.4;

/// The index of a zone's entities, and what it found for the view last looked at.
#[derive(Default)]
pub(crate) struct Interest {
    moving: Grid,
    fixed: Grid,
    wide: Vec<u32>,
    scratch: Vec<u32>,
    /// The mark of the entities that the view holds.
    pub(crate) stamp: u32,
    /// The places of the view's entries that are owed something.
    pub(crate) due: Vec<Ranked>,
    /// The entities that may enter it.
    pub(crate) entering: Vec<Ranked>,
}

/// Something to send. The lowest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked {
    rank: u32,
    pub(crate) number: u32,
}

impl Ranked {
    /// Floats that are not negative sort as their bits do.
    fn new(rank: f32, number: u32) -> Self {
        Self { rank: rank.to_bits(), number }
    }
}

pub(crate) fn eye(view: &View, entities: &Entities, settings: &Settings) -> Eye {
    let avatar = &entities.spots[view.avatar as usize];
    let (radius, height) = (settings.view_radius, settings.view_height);
    Eye { position: avatar.position, world_states: avatar.world_states, radius, height }
}

impl Interest {
    pub(crate) fn index(&mut self, entities: &mut Entities, settings: &Settings) {
        let (spots, size) = (&entities.spots, settings.view_radius * CELL_SHARE);
        self.moving.rebuild(spots, Kind::Moving, size);
        if std::mem::take(&mut entities.is_rearranged) {
            self.fixed.rebuild(spots, Kind::Fixed, size);
            self.wide.clear();
            self.wide
                .extend((0..).zip(spots).filter(|(_, it)| it.kind == Kind::Wide).map(|it| it.0));
        }
    }

    /// Goes through what a view holds: drops what it may no longer see, and notes what it is owed.
    #[inline]
    pub(crate) fn review(&mut self, view: &mut View, eye: Eye, entities: &mut Entities) {
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            entities.spots.iter_mut().for_each(|spot| spot.mark = 0);
            1
        });
        self.due.clear();
        let (stamp, is_rescoped) = (self.stamp, view.has_new_audiences);
        let mut place = 0;
        while let Some(entry) = view.entries.get(place) {
            let spot = &mut entities.spots[entry.entity as usize];
            spot.mark = stamp;
            let is_quiet = (spot.change == 0) & entry.owed.is_empty() & !is_rescoped;
            if (is_quiet & eye.reaches(spot)) || self.examine(view, place, &eye, entities) {
                place += 1;
            } else {
                let Entry { entity, .. } = view.entries.swap_remove(place);
                entities.spots[entity as usize].mark = 0;
                view.left.push(entity);
            }
        }
        view.has_new_audiences = false;
        for (entity, groups) in &mut view.owned {
            *groups |= entities.changes.of(&entities.spots[*entity as usize]).owner_groups;
        }
    }

    /// Finds what the view that was just reviewed may see and does not hold, apart from what it
    /// owns.
    pub(crate) fn search(&mut self, view: &View, eye: Eye, entities: &Entities) {
        let Self { moving, fixed, wide, scratch, stamp, entering, .. } = self;
        entering.clear();
        let mut consider = |candidates: &[u32]| {
            for &entity in candidates {
                let spot = &entities.spots[entity as usize];
                if spot.mark != *stamp && eye.reaches(spot) && !view.owns(entity) {
                    let variant = entities.variant(entity, &view.audiences);
                    if !variant.map_or(spot.is_hidden, |it| it.is_hidden) {
                        entering.push(Ranked::new(eye.distance_squared(spot), entity));
                    }
                }
            }
        };
        consider(moving.near(eye.position.xz(), eye.radius, scratch));
        consider(fixed.near(eye.position.xz(), eye.radius, scratch));
        consider(wide);
    }

    /// Says whether an entry stays.
    fn examine(&mut self, view: &mut View, place: usize, eye: &Eye, entities: &Entities) -> bool {
        let entity = view.entries[place].entity;
        let spot = &entities.spots[entity as usize];
        let (change, variant) =
            (entities.changes.of(spot), entities.variant(entity, &view.audiences));
        let is_seen = eye.reaches(spot) && !variant.map_or(spot.is_hidden, |it| it.is_hidden);
        if change.is_withdrawn || !(is_seen || view.owns(entity)) {
            return false;
        }

        let entry = &mut view.entries[place];
        entry.owed |= change.parts;
        let is_varied = variant.is_some_and(|it| it.changed_tick == entities.tick);
        if is_varied || (spot.is_scoped && view.has_new_audiences) {
            let layout = &entities.rules_of(entity).layout;
            entry.owed.groups = layout.public_groups();
            let owned = view.owned.iter_mut().filter(|(owned, _)| *owned == entity);
            owned.for_each(|(_, groups)| *groups = layout.owner_groups());
        }
        if !entry.owed.is_empty() {
            // Waiting counts as coming nearer, so that the far are slowed and never starved.
            let patience = f32::from(entry.waited) + 1.0;
            let rank = (eye.distance_squared(spot) + 1.0) / (patience * patience);
            self.due.push(Ranked::new(rank, place as u32));
        }
        true
    }
}
