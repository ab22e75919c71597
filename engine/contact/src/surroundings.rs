use std::ops::Range;

use glam::Vec2;

use crate::slot::Slot;
use crate::sweep::slide_among;
use crate::walls::Walls;
use crate::{Body, Hooks, Shape};

/// The walls around each body that is pushed in a stride, so that its many small pushes share one
/// search.
#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    /// For each member, its place in `sites`, once it has one.
    places: Vec<Option<u32>>,
    sites: Vec<Site>,
    shapes: Vec<(usize, Shape)>,
}

#[derive(Debug)]
struct Site {
    /// As it stood at its first push.
    body: Body,
    /// How far from there `shapes` holds every wall.
    range: f32,
    shapes: Range<usize>,
}

impl Surroundings {
    pub(crate) fn clear(&mut self, member_count: usize) {
        self.places.clear();
        self.places.resize(member_count, None);
        self.sites.clear();
        self.shapes.clear();
    }

    /// [`Walls::slide`] for the member at `index`, whose body is in `slot`.
    pub(crate) fn slide(
        &mut self,
        walls: &mut Walls<'_, impl Hooks + ?Sized>,
        (index, slot): (usize, &Slot),
        from: Vec2,
        delta: Vec2,
    ) -> Vec2 {
        let place = *self.places[index].get_or_insert_with(|| {
            let footprint = slot.profile.footprint;
            let (body, range) = (Body::new(footprint, from, slot.yaw), footprint.inner_radius());
            let start = self.shapes.len();
            let around = walls.around(slot, body, range).iter();
            self.shapes.extend(around.filter(|(_, shape)| body.gap(shape).distance <= range));
            self.sites.push(Site { body, range, shapes: start..self.shapes.len() });
            self.sites.len() as u32 - 1
        });
        let Site { mut body, range, ref shapes } = self.sites[place as usize];
        if ((from - body.position).abs() + delta.abs()).element_sum() > range {
            return walls.slide(slot, from, delta);
        }
        if shapes.is_empty() {
            return from + delta;
        }
        body.position = from;
        slide_among(&self.shapes[shapes.clone()], body, delta)
    }
}
