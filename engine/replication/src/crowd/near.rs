//! The entities whose changes a view of a crowd is told at once.

use glam::Vec3Swizzles;

use super::far::FarUpdates;
use crate::crowd_view::CrowdView;
use crate::grid::Grid;
use crate::interest::Interest;
use crate::proxy::{Kind, Viewpoint};
use crate::ranked::Ranked;
use crate::{Entities, Settings};

/// The width of a cell, as a share of the view radius.
const CELL_SHARE: f32 = 1.0 / 32.0;

/// A search reaches this much further than the last one needed to, so that it is seldom repeated.
const MARGIN: f32 = 1.08;

#[derive(Default)]
pub(super) struct Near {
    /// How many movers count as near, apart from the avatar.
    count: usize,
    movers: Grid,
    /// Entities that are seen from afar, such as a boss, count as near while there are few of them.
    landmarks: Vec<u32>,
    candidates: Vec<Ranked>,
    scratch: Vec<u32>,
}

impl Near {
    pub(super) fn new(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    pub(super) fn index(
        &mut self,
        entities: &Entities,
        interest: &Interest,
        far: &FarUpdates,
        settings: &Settings,
    ) {
        let size = settings.view_radius * CELL_SHARE;
        self.movers.rebuild(
            &entities.proxies,
            |kind| matches!(kind, Kind::Moving | Kind::Wide),
            size,
        );
        let waiting = interest.wide.iter().filter(|it| !far.waiting(**it).is_empty());
        self.landmarks.clear();
        self.landmarks.extend(waiting.take(self.count));
    }

    /// Lists what the view is behind on among its nearest movers, the fixed entities that are as
    /// near, and the landmarks.
    pub(super) fn find(
        &mut self,
        view: &mut CrowdView,
        viewpoint: &Viewpoint,
        entities: &Entities,
        interest: &Interest,
        found: &mut Vec<Ranked>,
    ) {
        let centre = viewpoint.position.xz();
        let mut radius = view.near_radius * MARGIN;
        let nearest = loop {
            let is_held = |entity| view.held.contains(entity);
            let within = self.movers.within(centre, radius, is_held, &mut self.candidates);
            if within.len() > self.count {
                view.near_radius = within.select_nth_unstable(self.count).1.rank().sqrt();
                break &within[..=self.count];
            } else if radius >= viewpoint.radius {
                view.near_radius = viewpoint.radius;
                break within;
            }
            radius = (radius * 1.5).max(viewpoint.radius * CELL_SHARE);
        };

        // Whether one is behind cannot be predicted, so this does not branch on it.
        found.resize(nearest.len(), Ranked::default());
        let mut count = 0;
        for mover in nearest {
            found[count] = *mover;
            count += usize::from(view.behind.contains(mover.number()));
        }
        found.truncate(count);

        let fixed = interest.fixed.near(centre, view.near_radius, &mut self.scratch);
        for &entity in fixed.iter().chain(&self.landmarks).filter(|it| view.behind.contains(**it)) {
            let distance_squared = viewpoint.distance_squared(&entities.proxies[entity as usize]);
            found.push(Ranked::new(distance_squared, entity));
        }
    }
}
