use std::ops::Range;

use glam::Vec2;

use super::constraints::{Constraint, NEVER};
use crate::tolerances::{SKIN, TOUCHING};
use crate::{Body, Separation, Shape};

/// The walls around each member that may be pushed, as straight lines that it must not cross.
///
/// A wall is convex, so it lies wholly behind the line through its nearest point. The lines only
/// tell the solver where there is room: the push that it finds still goes through the sweep.
#[derive(Debug, Default)]
pub(crate) struct Planes {
    /// Each is between the ground and a member.
    constraints: Vec<Constraint>,
    /// For each member, its part of `constraints`.
    ranges: Vec<Range<u32>>,
    waiting: Vec<Waiting>,
    /// The walls of one member.
    near: Vec<(Separation, Shape)>,
}

/// A wall that a member does not touch yet. Its plane is held back until the member is pushed into
/// the wall itself, since it would stop one that only passes by a corner.
#[derive(Debug)]
struct Waiting {
    /// Its place among the constraints.
    place: usize,
    /// The plane as it was where the member was last found clear of the wall.
    plane: Constraint,
    body: Body,
    shape: Shape,
}

impl Planes {
    pub(crate) fn clear(&mut self, member_count: usize) {
        self.constraints.clear();
        self.waiting.clear();
        self.ranges.clear();
        self.ranges.resize(member_count, 0..0);
    }

    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// Gives the member at `index` a plane for each of `shapes` that is within `range` of `body`.
    pub(crate) fn add(&mut self, index: u32, body: Body, range: f32, shapes: &[(usize, Shape)]) {
        self.near.clear();
        let gaps = shapes.iter().map(|&(_, shape)| (body.gap(&shape), shape));
        self.near.extend(gaps.filter(|(gap, _)| gap.distance < range));
        self.near.sort_unstable_by(|a, b| a.0.distance.total_cmp(&b.0.distance));

        let (start, ground) = (self.constraints.len() as u32, self.ranges.len() as u32);
        let mut kept = 0;
        for place in 0..self.near.len() {
            let (gap, shape) = self.near[place];
            // A wall behind a nearer one's plane adds nothing, and its corner would be a bump in
            // the seam between the two.
            let is_hidden = self.near[..kept].iter().any(|(Separation { normal, .. }, nearer)| {
                shape.extent(*normal) <= nearer.extent(*normal) + SKIN
            });
            if is_hidden {
                continue;
            }
            self.near.swap(kept, place);
            kept += 1;
            // A body that rests in a wall's skin is not pushed out of it.
            let mut plane = Constraint {
                pair: [ground, index],
                normal: gap.normal,
                overlap: -gap.distance.max(0.0),
                share: 0.0,
            };
            if gap.distance > TOUCHING {
                self.waiting.push(Waiting { place: self.constraints.len(), plane, body, shape });
                plane.overlap = NEVER;
            }
            self.constraints.push(plane);
        }
        self.ranges[index as usize] = start..self.constraints.len() as u32;
    }

    /// Puts the planes in force whose walls `pushes` have entered, and gives `changed` each with its
    /// place among the constraints.
    pub(crate) fn admit(&mut self, pushes: &[Vec2], mut changed: impl FnMut(usize, &Constraint)) {
        self.waiting.retain_mut(|Waiting { place, plane, body, shape }| {
            if plane.overlap_after(pushes) <= TOUCHING {
                return true;
            }
            let push = pushes[plane.pair[1] as usize];
            let gap = body.moved(push).gap(shape);
            if gap.distance < -SKIN {
                self.constraints[*place] = *plane;
                changed(*place, plane);
                return false;
            }
            plane.normal = gap.normal;
            plane.overlap = push.dot(gap.normal) - gap.distance.max(0.0);
            true
        });
    }

    /// Whether the member at `index` has any plane.
    #[inline]
    pub(crate) fn holds(&self, index: u32) -> bool {
        !self.ranges[index as usize].is_empty()
    }

    /// `push`, less what would take the member at `index` across its planes.
    #[inline]
    pub(crate) fn clip(&self, index: u32, mut push: Vec2) -> Vec2 {
        for plane in self.of(index) {
            push += plane.normal * (plane.overlap - push.dot(plane.normal)).max(0.0);
        }
        push
    }

    #[inline]
    fn of(&self, index: u32) -> &[Constraint] {
        let range = &self.ranges[index as usize];
        &self.constraints[range.start as usize..range.end as usize]
    }
}
