//! Moves a body along the ground.

use glam::{Vec2, Vec3Swizzles};

use super::surface::nearest_on;
use super::{Navmesh, Place};

/// A longer move is made in parts, so that it cannot find its way round a wall.
const MAX_STRIDE: f32 = 0.5;

/// The most polygons that one stride looks at.
const MAX_VISITS: usize = 32;

/// A stride that gains less than this has met a wall head on.
const STANDSTILL: f32 = 1e-4;

impl Navmesh {
    /// Where a body gets that heads straight for `to`, and slides along the edge of the ground. It
    /// only ever crosses links, so nothing takes it through a wall or a floor. Objects do not stop it.
    pub fn walk(&self, from: Place, to: Vec2) -> Place {
        let (mut polygon, mut at) = (from.polygon, from.at.xz());
        if self.polygon(polygon).surface.contains(to) {
            return self.place(polygon, to);
        }
        let strides = (at.distance(to) / MAX_STRIDE).ceil().max(1.0);
        let (start, mut lost) = (at, Vec2::ZERO);
        for number in 1..=strides as u32 {
            let aim =
                if number == strides as u32 { to } else { start.lerp(to, number as f32 / strides) };
            let before = at;
            (polygon, at) = self.stride(polygon, at, aim + lost);
            lost = at - aim;
            if at.distance(before) < STANDSTILL {
                break;
            }
        }
        self.place(polygon, at)
    }

    /// The nearest point to `to` among the polygons that are linked within the circle over the way.
    fn stride(&self, start: u32, from: Vec2, to: Vec2) -> (u32, Vec2) {
        let (centre, radius) = (from.midpoint(to), from.distance(to) / 2.0 + 1e-3);
        let (mut best, mut visits, mut count) = ((start, from), [start; MAX_VISITS], 1);
        let mut next = 0;
        while next < count {
            let (index, polygon) = (visits[next], self.polygon(visits[next]));
            let at = polygon.surface.nearest(to);
            if at == to {
                return (index, to);
            } else if at.distance_squared(to) < best.1.distance_squared(to) {
                best = (index, at);
            }
            for link in &polygon.links {
                let is_near = nearest_on(link.ends, centre).distance(centre) <= radius;
                if is_near && count < MAX_VISITS && !visits[..count].contains(&link.to) {
                    visits[count] = link.to;
                    count += 1;
                }
            }
            next += 1;
        }
        best
    }
}
