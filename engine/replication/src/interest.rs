//! Who sees what.

use glam::Vec3Swizzles;

use crate::grid::Grid;
use crate::proxy::{Kind, Viewpoint};
use crate::ranked::Ranked;
use crate::view::{Entry, View};
use crate::{Entities, Settings};

/// The width of a cell, as a share of the view radius.
const CELL_SHARE: f32 = 0.4;

/// The index of a zone's entities, and what it found for the view last looked at.
#[derive(Default)]
pub(crate) struct Interest {
    moving: Grid,
    pub(crate) fixed: Grid,
    pub(crate) wide: Vec<u32>,
    scratch: Vec<u32>,
    /// The mark of the entities that the view holds.
    pub(crate) stamp: u32,
    /// The places of the view's entries that are owed something.
    pub(crate) due: Vec<Ranked>,
    /// The entities that may enter it.
    pub(crate) entering: Vec<Ranked>,
}

pub(crate) fn viewpoint(view: &View, entities: &Entities, settings: &Settings) -> Viewpoint {
    let avatar = &entities.proxies[view.avatar as usize];
    let (radius, height) = (settings.view_radius, settings.view_height);
    Viewpoint { position: avatar.position, world_states: avatar.world_states, radius, height }
}

/// Whether a view may see an entity, leaving aside what it owns.
#[inline]
pub(crate) fn may_see(
    view: &View,
    viewpoint: &Viewpoint,
    entities: &Entities,
    entity: u32,
) -> bool {
    let proxy = &entities.proxies[entity as usize];
    viewpoint.reaches(proxy)
        && proxy.kind != Kind::Vacant
        && !entities.variant(entity, &view.audiences).map_or(proxy.is_hidden, |it| it.is_hidden)
}

/// Says whether a view's variant of a scoped entity may have changed in this tick. If so, and the
/// view owns the entity, it is owed every owner-only field.
pub(crate) fn note_variant(view: &mut View, entities: &Entities, entity: u32) -> bool {
    let variant = entities.variant(entity, &view.audiences);
    let has_changed =
        view.has_new_audiences || variant.is_some_and(|it| it.changed_tick == entities.tick);
    if has_changed {
        let owned = view.owned.iter_mut().filter(|(owned, _)| *owned == entity);
        owned.for_each(|(_, groups)| *groups = entities.rules_of(entity).layout.owner_groups());
    }
    has_changed
}

impl Interest {
    pub(crate) fn index(&mut self, entities: &mut Entities, settings: &Settings) {
        let (proxies, size) = (&entities.proxies, settings.view_radius * CELL_SHARE);
        self.moving.rebuild(proxies, |kind| kind == Kind::Moving, size);
        if std::mem::take(&mut entities.is_rearranged) {
            self.fixed.rebuild(proxies, |kind| kind == Kind::Fixed, size);
            self.wide.clear();
            self.wide
                .extend((0..).zip(proxies).filter(|(_, it)| it.kind == Kind::Wide).map(|it| it.0));
        }
    }

    /// Goes through what a view holds: drops what it may no longer see, and notes what it is owed.
    #[inline]
    pub(crate) fn review(
        &mut self,
        view: &mut View,
        viewpoint: Viewpoint,
        entities: &mut Entities,
    ) {
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            entities.proxies.iter_mut().for_each(|proxy| proxy.mark = 0);
            1
        });
        self.due.clear();
        let (stamp, is_rescoped) = (self.stamp, view.has_new_audiences);
        let mut place = 0;
        while let Some(entry) = view.entries.get(place) {
            let proxy = &mut entities.proxies[entry.entity as usize];
            proxy.mark = stamp;
            let is_quiet = (proxy.change == 0) & entry.owed.is_empty() & !is_rescoped;
            if (is_quiet & viewpoint.reaches(proxy))
                || self.examine(view, place, &viewpoint, entities)
            {
                place += 1;
            } else {
                let Entry { entity, .. } = view.entries.swap_remove(place);
                entities.proxies[entity as usize].mark = 0;
                view.left.push(entity);
            }
        }
        view.end_review(entities);
    }

    /// Finds what the view that was just reviewed may see and does not hold, apart from what it
    /// owns.
    pub(crate) fn search(&mut self, view: &View, viewpoint: Viewpoint, entities: &Entities) {
        let Self { moving, fixed, wide, scratch, stamp, entering, .. } = self;
        entering.clear();
        let mut consider = |candidates: &[u32]| {
            for &entity in candidates {
                let proxy = &entities.proxies[entity as usize];
                if proxy.mark != *stamp
                    && may_see(view, &viewpoint, entities, entity)
                    && !view.owns(entity)
                {
                    entering.push(Ranked::new(viewpoint.distance_squared(proxy), entity));
                }
            }
        };
        consider(moving.near(viewpoint.position.xz(), viewpoint.radius, scratch));
        consider(fixed.near(viewpoint.position.xz(), viewpoint.radius, scratch));
        consider(wide);
    }

    /// Says whether an entry stays.
    fn examine(
        &mut self,
        view: &mut View,
        place: usize,
        viewpoint: &Viewpoint,
        entities: &Entities,
    ) -> bool {
        let entity = view.entries[place].entity;
        let proxy = &entities.proxies[entity as usize];
        let change = entities.changes.of(proxy);
        if change.is_withdrawn || !(may_see(view, viewpoint, entities, entity) || view.owns(entity))
        {
            return false;
        }

        let is_varied = proxy.is_scoped && note_variant(view, entities, entity);
        let entry = &mut view.entries[place];
        entry.owed |= change.parts;
        if is_varied {
            entry.owed.groups = entities.rules_of(entity).layout.public_groups();
        }
        if !entry.owed.is_empty() {
            // Waiting counts as coming nearer, so that the far are slowed and never starved.
            let frames_owed = f32::from(entry.waited) + 1.0;
            let rank = (viewpoint.distance_squared(proxy) + 1.0) / (frames_owed * frames_owed);
            self.due.push(Ranked::new(rank, place as u32));
        }
        true
    }
}
