//! Bringing what a view of a crowd holds up to date.

use crate::Entities;
use crate::crowd_view::CrowdView;
use crate::entity_set::{EntitySet, members};
use crate::interest::{may_see, note_variant};
use crate::proxy::Viewpoint;
use crate::ranked::Ranked;
use crate::view::View;

pub(super) struct Review<'a> {
    pub(super) view: &'a mut View,
    pub(super) crowd: &'a mut CrowdView,
    pub(super) entities: &'a Entities,
    pub(super) viewpoint: Viewpoint,
    pub(super) hysteresis: f32,
}

impl Review<'_> {
    /// Examines what cannot wait for a scan: the zone's `disturbed` entities, and those that have
    /// changed for this view alone.
    pub(super) fn examine_changes(&mut self, disturbed: &[u32]) {
        disturbed.iter().for_each(|entity| self.examine(*entity));
        for index in 0..self.view.disowned.len() {
            self.examine(self.view.disowned[index]);
        }
        if self.view.has_new_audiences {
            for index in 0..self.crowd.held.words.len() {
                members(index, self.crowd.held.words[index]).for_each(|it| self.examine(it));
            }
        }
    }

    /// Examines each entity on which the view and a scan disagree.
    pub(super) fn examine_differences(&mut self, reached: &EntitySet) {
        for (index, reached) in reached.words.iter().enumerate() {
            members(index, reached ^ self.crowd.held.words[index]).for_each(|it| self.examine(it));
        }
    }

    fn examine(&mut self, entity: u32) {
        let Self { view, crowd, entities, viewpoint, hysteresis } = self;
        let proxy = &entities.proxies[entity as usize];
        if crowd.held.contains(entity) {
            let change = entities.changes.of(proxy);
            let is_seen = may_see(view, &viewpoint.widened(*hysteresis), entities, entity);
            if !change.is_withdrawn && (is_seen || view.owns(entity)) {
                let has_news = !change.parts.is_empty() || crowd.behind.contains(entity);
                if proxy.is_scoped && (note_variant(view, entities, entity) || has_news) {
                    crowd.missed.insert(entity);
                }
                return;
            }
            crowd.held.remove(entity);
            crowd.settle(entity);
            view.left.push(entity);
        }
        if may_see(view, viewpoint, entities, entity) {
            crowd.entering.push(Ranked::new(viewpoint.distance_squared(proxy), entity));
        }
    }
}
