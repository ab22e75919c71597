use glam::{Vec2, Vec4};

use crate::buckets::Buckets;
use crate::pairing::Pair;
use crate::tolerances::TOUCHING;

/// A link with a wider gap is left out of focus.
const NEARLY_TOUCHING: f32 = 0.1;

const LANES: usize = 4;

/// Pairs of circles to be kept apart, pushed four at a time.
///
/// A link's level is one above that of any earlier link with which it shares a body. Links of one
/// level are thus independent, and going by level gives the result of going in the order added.
#[derive(Debug, Default)]
pub(crate) struct Links {
    added: Vec<Link>,
    by_level: Vec<Link>,
    /// For each body, the level of its next link.
    levels: Vec<u32>,
    /// The places in `by_level` of the links in focus.
    picked: Vec<u32>,
    quads: Vec<Quad>,
    buckets: Buckets,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    pair: Pair,
    normal: Vec2,
    distance: f32,
    share: f32,
    level: u32,
}

/// Four links of one level. A link may fill several lanes, which then write the same result.
#[derive(Debug)]
struct Quad {
    firsts: [u32; LANES],
    seconds: [u32; LANES],
    normal: [Vec4; 2],
    distance: Vec4,
    share: Vec4,
}

impl Links {
    pub(crate) fn clear(&mut self, body_count: usize) {
        self.added.clear();
        self.levels.clear();
        self.levels.resize(body_count, 0);
    }

    pub(crate) fn len(&self) -> usize {
        self.added.len()
    }

    /// Asks for the second body to lie at least `distance` from the first along `normal`. The first
    /// takes `share` of each push.
    #[inline]
    pub(crate) fn add(&mut self, pair: Pair, normal: Vec2, distance: f32, share: f32) {
        let [a, b] = pair.map(|index| index as usize);
        let level = self.levels[a].max(self.levels[b]);
        (self.levels[a], self.levels[b]) = (level + 1, level + 1);
        self.added.push(Link { pair, normal, distance, share, level });
    }

    /// Sorts the links, once all were added.
    pub(crate) fn arrange(&mut self) {
        let level_count = self.levels.iter().copied().max().unwrap_or(0) as usize;
        self.buckets.sort(&self.added, &mut self.by_level, level_count, |it| it.level as usize);
    }

    /// Picks the links that push, or are about to, and says whether any overlaps.
    pub(crate) fn focus(&mut self, positions: &[Vec2]) -> bool {
        self.picked.resize(self.by_level.len(), 0);
        let (mut count, mut any_overlaps) = (0, false);
        for (place, link) in self.by_level.iter().enumerate() {
            let [a, b] = link.pair.map(|index| positions[index as usize]);
            let depth = link.distance - (b - a).dot(link.normal);
            self.picked[count] = place as u32;
            count += usize::from(depth > -NEARLY_TOUCHING);
            any_overlaps |= depth > TOUCHING;
        }

        self.quads.clear();
        let mut rest = &self.picked[..count];
        while let Some(last) = rest.len().checked_sub(1) {
            let link = |lane: usize| &self.by_level[rest[lane.min(last)] as usize];
            let mut links = [link(0), link(1), link(2), link(3)];
            let mut taken = LANES;
            if links[LANES - 1].level != links[0].level {
                taken = links.iter().take_while(|it| it.level == links[0].level).count();
                let first = links[0];
                links[taken..].fill(first);
            }
            self.quads.push(Quad {
                firsts: links.map(|it| it.pair[0]),
                seconds: links.map(|it| it.pair[1]),
                normal: split(links.map(|it| it.normal)),
                distance: links.map(|it| it.distance).into(),
                share: links.map(|it| it.share).into(),
            });
            rest = &rest[taken.min(rest.len())..];
        }
        any_overlaps
    }

    /// Pushes each link in focus apart, once.
    pub(crate) fn relax(&self, positions: &mut [Vec2]) {
        for quad in &self.quads {
            let gather = |[a, b, c, d]: [u32; LANES]| {
                let at = |index: u32| positions[index as usize];
                split([at(a), at(b), at(c), at(d)])
            };
            let ([ax, az], [bx, bz]) = (gather(quad.firsts), gather(quad.seconds));
            let [nx, nz] = quad.normal;
            let depth = (quad.distance - (bx - ax) * nx - (bz - az) * nz).max(Vec4::ZERO);
            let (back, on) = (depth * quad.share, depth * (1.0 - quad.share));
            let (ax, az, bx, bz) = (ax - nx * back, az - nz * back, bx + nx * on, bz + nz * on);
            for lane in 0..LANES {
                positions[quad.firsts[lane] as usize] = Vec2::new(ax[lane], az[lane]);
                positions[quad.seconds[lane] as usize] = Vec2::new(bx[lane], bz[lane]);
            }
        }
    }
}

/// The Xs and the Zs.
#[inline]
fn split([a, b, c, d]: [Vec2; LANES]) -> [Vec4; 2] {
    [Vec4::new(a.x, b.x, c.x, d.x), Vec4::new(a.y, b.y, c.y, d.y)]
}
