use std::ops::Range;

use glam::Vec2;

use crate::bodies::{Clearance, Slot};
use crate::tolerances::MAX_COORDINATE;
use crate::{Obstacles, Rect, Shape};

/// How much farther than it needs a body looks, so that it need not look every tick: in the open, and among walls.
const LOOK_AHEAD: [f32; 2] = [4.0, 1.5];

/// The most shapes remembered for one body, which makes an entry one cache line.
const CAPACITY: usize = 11;

const NOWHERE: Rect = Rect { min: Vec2::MAX, max: Vec2::MIN };

/// Remembers the shapes around each body, which spares most searches of the obstacles' index. It
/// leaves out no shape that the index would give and keeps their order, so a zone that is restored
/// without it runs alike.
#[derive(Debug, Default)]
pub(crate) struct WallCache {
    /// What lasts from step to step, by slot.
    entries: Vec<Entry>,
    /// What stops each body in this step, by slot.
    nearby: Vec<Nearby>,
    shapes: Vec<(usize, Shape)>,
    /// The result of the last search of the index.
    found: Vec<(usize, Shape)>,
    stack: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Nearby {
    area: Rect,
    /// The part of [`WallCache::shapes`] whose bounds touch `area`.
    shapes: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    area: Rect,
    /// How many shapes have bounds that touch `area`. If they do not all fit, none is of use.
    count: u32,
    shapes: [u32; CAPACITY],
}

impl Entry {
    const EMPTY: Self = Self { area: NOWHERE, count: 0, shapes: [0; CAPACITY] };
}

impl WallCache {
    /// Notes the `solid` shapes within `needed` of the body in `slot`, for this step. Gives the body
    /// a new clearance if that takes a search of the index.
    pub(crate) fn look_around(
        &mut self,
        obstacles: &Obstacles,
        slot: &Slot,
        needed: f32,
        solid: impl Fn(usize) -> bool,
    ) -> Option<Clearance> {
        let (index, centre) = (slot.id.index(), slot.position);
        if obstacles.presences().is_empty() {
            return Some(Clearance { centre, radius: 4.0 * MAX_COORDINATE });
        }
        let area = Rect::around(centre, Vec2::splat(needed));
        let is_known = self.entries.get(index).is_some_and(|entry| entry.area.encloses(area));
        let clearance = (!is_known).then(|| self.renew(obstacles, index, centre, needed));

        let (entry, start) = (&self.entries[index], self.shapes.len() as u32);
        let mut keep = |(obstacle, shape): (usize, &Shape)| {
            if solid(obstacle) {
                self.shapes.push((obstacle, *shape));
            }
        };
        match entry.shapes.get(..entry.count as usize) {
            Some(known) => (known.iter().map(|&it| it as usize))
                .filter(|&it| obstacles.bounds(it).touches(area))
                .for_each(|it| keep(obstacles.shape(it))),
            None => obstacles.within(area, &mut self.stack).for_each(keep),
        }
        self.nearby.resize(index, Nearby { area: NOWHERE, shapes: 0..0 });
        self.nearby.push(Nearby { area, shapes: start..self.shapes.len() as u32 });
        clearance
    }

    /// Forgets what was solid, which may change between steps.
    pub(crate) fn end_step(&mut self) {
        self.nearby.clear();
        self.shapes.clear();
    }

    fn renew(
        &mut self,
        obstacles: &Obstacles,
        slot: usize,
        centre: Vec2,
        needed: f32,
    ) -> Clearance {
        if self.entries.len() <= slot {
            self.entries.resize(slot + 1, Entry::EMPTY);
        }
        let entry = &mut self.entries[slot];
        let mut radius = needed + LOOK_AHEAD[usize::from(entry.count > 0)];
        entry.area = Rect::around(centre, Vec2::splat(radius));
        entry.count = 0;
        for index in obstacles.shapes_within(entry.area, &mut self.stack) {
            radius = radius.min(obstacles.shape(index).1.separation(centre).distance);
            if let Some(place) = entry.shapes.get_mut(entry.count as usize) {
                *place = index as u32;
            }
            entry.count += 1;
        }
        Clearance { centre, radius }
    }

    /// The shapes of `solid` obstacles whose bounds touch `area`, and perhaps some more that are
    /// near the body in `slot`.
    #[inline]
    pub(crate) fn within(
        &mut self,
        obstacles: &Obstacles,
        slot: usize,
        area: Rect,
        solid: impl Fn(usize) -> bool,
    ) -> &[(usize, Shape)] {
        if let Some(Nearby { shapes, .. }) =
            self.nearby.get(slot).filter(|it| it.area.encloses(area))
        {
            return &self.shapes[shapes.start as usize..shapes.end as usize];
        }
        let near = obstacles.within(area, &mut self.stack).filter(|it| solid(it.0));
        self.found.clear();
        self.found.extend(near.map(|(obstacle, shape)| (obstacle, *shape)));
        &self.found
    }
}
