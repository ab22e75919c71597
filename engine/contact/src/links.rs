use glam::{Vec2, Vec4, Vec4Swizzles};

use crate::pairing::Pair;

/// Pairs of circles to be kept apart, pushed two at a time.
///
/// A link's level is one above that of any earlier link with which it shares a body. Links of one
/// level are thus independent, and going by level gives the result of going in the order added.
#[derive(Debug, Default)]
pub(crate) struct Links {
    added: Vec<Link>,
    /// For each body, the level of its next link.
    levels: Vec<u32>,
    /// For each level, the place of its next link, counting two to a twin.
    places: Vec<u32>,
    twins: Vec<Twin>,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    pair: Pair,
    normal: Vec2,
    distance: f32,
    share: f32,
    level: u32,
}

/// Two links of one level, or one link twice. The lanes are X and Z of one and then of the other,
/// which is how two positions lie in memory, so that nothing needs to be transposed.
#[derive(Clone, Copy, Debug, Default)]
struct Twin {
    pairs: [Pair; 2],
    normal: Vec4,
    distance: Vec4,
    share: Vec4,
    /// The sum of the pushes so far, which is as much as a later round may take back.
    pushed: Vec4,
}

impl Twin {
    #[inline]
    fn set(&mut self, half: usize, link: &Link) {
        self.pairs[half] = link.pair;
        // By way of arrays, because indexing a `Vec4` is a branch, and an unpredictable one here.
        let write = |lanes: &mut Vec4, values: [f32; 2]| {
            lanes.as_mut()[2 * half..][..2].copy_from_slice(&values);
        };
        write(&mut self.normal, link.normal.into());
        write(&mut self.distance, [link.distance; 2]);
        write(&mut self.share, [link.share; 2]);
        self.pushed = Vec4::ZERO;
    }

    fn repeat_first(&mut self) {
        self.pairs[1] = self.pairs[0];
        for lanes in [&mut self.normal, &mut self.distance, &mut self.share] {
            *lanes = lanes.xyxy();
        }
    }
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

    /// Sorts the links by level, once all were added. Each level starts a new twin.
    pub(crate) fn arrange(&mut self) {
        self.places.clear();
        self.places.resize(self.levels.iter().copied().max().unwrap_or(0) as usize, 0);
        for link in &self.added {
            self.places[link.level as usize] += 1;
        }
        let mut total = 0;
        for place in &mut self.places {
            total += std::mem::replace(place, total).next_multiple_of(2);
        }
        self.twins.resize(total as usize / 2, Twin::default());
        for link in &self.added {
            let place = &mut self.places[link.level as usize];
            self.twins[*place as usize / 2].set(*place as usize % 2, link);
            *place += 1;
        }
        for end in self.places.iter().filter(|end| *end % 2 == 1) {
            self.twins[*end as usize / 2].repeat_first();
        }
    }

    /// Whether any link is short by more than `depth`.
    pub(crate) fn any_overlaps(&self, positions: &[Vec2], depth: f32) -> bool {
        self.added.iter().any(|link| {
            let [a, b] = link.pair.map(|index| positions[index as usize]);
            link.distance - (b - a).dot(link.normal) > depth
        })
    }

    /// Pushes each link apart once, by `gain` times its overlap. One that earlier pushes have left
    /// with a gap is drawn back in the same way.
    pub(crate) fn relax(&mut self, positions: &mut [Vec2], gain: f32) {
        for twin in &mut self.twins {
            let [[a0, b0], [a1, b1]] = twin.pairs.map(|pair| pair.map(|index| index as usize));
            let a = Vec4::from((positions[a0], positions[a1]));
            let b = Vec4::from((positions[b0], positions[b1]));
            let along = (b - a) * twin.normal;
            let overlap = twin.distance - (along + along.yxwz());
            let pushed = (twin.pushed + overlap * gain).max(Vec4::ZERO);
            let push = (pushed - std::mem::replace(&mut twin.pushed, pushed)) * twin.normal;
            let back = push * twin.share;
            let (a, b) = (a - back, b + (push - back));
            (positions[a0], positions[a1]) = (a.xy(), a.zw());
            (positions[b0], positions[b1]) = (b.xy(), b.zw());
        }
    }
}
