use glam::Vec2;

use crate::Grid;
use crate::tolerances::TOUCHING;

/// Rounds of pushing in one pass. Each spreads a push by at least one more body.
const MAX_ROUNDS: usize = 4;

/// A body is paired with at most this many later ones, so a pile costs memory in proportion to
/// its size. Six fit around a body that nothing overlaps.
const MAX_PARTNERS: usize = 24;

/// Radians between the directions in which bodies on the very same spot part.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A circle that moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Its centre.
    pub position: Vec2,
    /// Its radius.
    pub radius: f32,
}

/// Pushes overlapping bodies apart.
#[derive(Debug, Default)]
pub struct ContactPass {
    grid: Grid,
    pairs: Vec<(usize, usize)>,
}

impl ContactPass {
    /// Finds the pairs that touch or soon may, lowest index first, and keeps those that `allowed`
    /// accepts.
    pub fn pair(&mut self, bodies: &[Body], allowed: impl Fn(usize, usize) -> bool) {
        self.pairs.clear();
        let Some(largest) = bodies.iter().map(|body| body.radius).reduce(f32::max) else {
            return;
        };
        // A push can close a gap of about one radius during the rounds.
        let range = 3.0 * largest;
        self.grid.rebuild(range, bodies.iter().map(|body| body.position));
        for (a, body) in bodies.iter().enumerate() {
            let partners = self
                .grid
                .near(body.position)
                .filter(|&b| a < b && body.position.distance(bodies[b].position) < range)
                .filter(|&b| allowed(a, b));
            self.pairs.extend(partners.take(MAX_PARTNERS).map(|b| (a, b)));
        }
    }

    /// Separates the pairs. `push` is given a body and a move, and says where walls let it end.
    ///
    /// Each of a pair gives way by half, and one that is pinned leaves its share to the other.
    pub fn separate(&self, bodies: &mut [Body], mut push: impl FnMut(usize, Body, Vec2) -> Vec2) {
        for _ in 0..MAX_ROUNDS {
            let mut settled = true;
            for &(a, b) in &self.pairs {
                let offset = bodies[b].position - bodies[a].position;
                let mut depth = bodies[a].radius + bodies[b].radius - offset.length();
                let normal = || offset.try_normalize().unwrap_or_else(|| arbitrary_direction(b));
                for (index, share, sign) in [(a, 0.5, -1.0), (b, 1.0, 1.0), (a, 1.0, -1.0)] {
                    if depth <= TOUCHING {
                        break;
                    }
                    let (body, away) = (bodies[index], normal() * sign);
                    bodies[index].position = push(index, body, away * depth * share);
                    depth -= (bodies[index].position - body.position).dot(away);
                    settled = false;
                }
            }
            if settled {
                break;
            }
        }
    }
}

fn arbitrary_direction(index: usize) -> Vec2 {
    let (sin, cos) = libm::sincosf(index as f32 * GOLDEN_ANGLE);
    Vec2::new(cos, sin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_line(xs: &[f32]) -> Vec<Body> {
        xs.iter().map(|&x| Body { position: Vec2::new(x, 0.0), radius: 0.5 }).collect()
    }

    fn resolve(bodies: &mut [Body], wall_x: f32) {
        let mut pass = ContactPass::default();
        pass.pair(bodies, |_, _| true);
        pass.separate(bodies, |_, body, delta| {
            let end = body.position + delta;
            end.with_x(end.x.min(wall_x))
        });
    }

    #[test]
    fn a_pair_splits_its_overlap() {
        let mut bodies = on_a_line(&[0.0, 0.5]);
        resolve(&mut bodies, f32::MAX);
        assert_eq!(bodies, on_a_line(&[-0.25, 0.75]));
    }

    #[test]
    fn a_pinned_body_leaves_the_whole_push_to_the_other() {
        for (start, end) in [([0.0, 0.5], [-0.5, 0.5]), ([0.5, 0.0], [0.5, -0.5])] {
            let mut bodies = on_a_line(&start);
            resolve(&mut bodies, 0.5);
            assert_eq!(bodies, on_a_line(&end));
        }
    }

    #[test]
    fn bodies_on_one_spot_spread_out() {
        let mut bodies = on_a_line(&[0.0; 40]);
        for _ in 0..60 {
            resolve(&mut bodies, f32::MAX);
        }
        for (index, a) in bodies.iter().enumerate() {
            for b in &bodies[..index] {
                assert!(a.position.distance(b.position) > 0.99, "{a:?} overlaps {b:?}");
            }
        }
    }
}
