//! Which entities a view of a crowd should hold.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};

use crate::entity_set::{EntitySet, WORD};
use crate::proxy::{Kind, Proxy, Viewpoint};
use crate::{Entities, Settings};

const LANES: usize = 4;

/// A step of more than this share of the view radius must not wait for a view's next scan.
const JUMP_SHARE: f32 = 0.05;

/// A copy of the proxies that is laid out for vector instructions.
#[derive(Default)]
pub(super) struct Sight {
    /// One group for each word of a set.
    groups: Vec<[Lanes; WORD / LANES]>,
    /// By entity: the world states in which somebody may see it.
    world_states: Vec<u32>,
    /// The entities that share a world state with each mask that a view has asked for.
    by_mask: BTreeMap<u32, EntitySet>,
    /// The entities that may have come or gone in this tick other than by walking, in order.
    disturbed: Vec<u32>,
    /// The lowest and the highest corner of a box around the entities that somebody may see.
    bounds: [Vec3; 2],
}

#[derive(Clone, Copy, Default)]
struct Lanes {
    x: Vec4,
    y: Vec4,
    z: Vec4,
    extent: Vec4,
}

impl Sight {
    pub(super) fn update(&mut self, entities: &Entities, settings: &Settings) {
        let count = entities.proxies.len();
        if count != self.world_states.len() {
            self.groups.resize(count.div_ceil(WORD), Default::default());
            self.world_states.resize(count, 0);
            self.by_mask.clear();
        }
        self.disturbed.clear();
        self.bounds = [Vec3::MAX, Vec3::MIN];
        let jump_squared = (settings.view_radius * JUMP_SHARE).powi(2);
        for (index, proxy) in entities.proxies.iter().enumerate() {
            let lanes = &mut self.groups[index / WORD][index % WORD / LANES];
            let (position, extent) = lanes.replace(index % LANES, proxy);
            let is_shown = proxy.kind != Kind::Vacant && (proxy.is_scoped || !proxy.is_hidden);
            let world_states = if is_shown { proxy.world_states } else { 0 };
            if is_shown {
                let [low, high] = self.bounds;
                self.bounds = [low.min(proxy.position), high.max(proxy.position)];
            }
            let is_restated = self.world_states[index] != world_states;
            if is_restated {
                self.world_states[index] = world_states;
                self.by_mask.clear();
            }
            if is_restated
                || extent != proxy.extent
                || position.distance_squared(proxy.position) > jump_squared
                || (proxy.is_scoped && proxy.change != 0)
                || entities.changes.of(proxy).is_withdrawn
            {
                self.disturbed.push(index as u32);
            }
        }
    }

    pub(super) fn disturbed(&self) -> &[u32] {
        &self.disturbed
    }

    /// Finds the entities that `viewpoint` reaches, apart from those that are hidden from everyone.
    pub(super) fn scan(&mut self, viewpoint: &Viewpoint, found: &mut EntitySet) {
        let mask = viewpoint.world_states;
        let sharing = self.by_mask.entry(mask).or_insert_with(|| {
            let mut sharing = EntitySet::default();
            sharing.cover(self.world_states.len());
            let shared = (0..).zip(&self.world_states).filter(|(_, states)| **states & mask != 0);
            shared.for_each(|(entity, _)| sharing.insert(entity));
            sharing
        });
        found.words.clear();
        // A view that reaches the box's farthest corner reaches all that is in it.
        let [low, high] = self.bounds.map(|corner| (corner - viewpoint.position).abs());
        let Vec3 { x, y, z } = low.max(high);
        if x * x + z * z <= viewpoint.radius * viewpoint.radius && y <= viewpoint.height {
            return found.words.extend(&sharing.words);
        }
        found.words.extend(self.groups.iter().zip(&sharing.words).map(|(group, sharing)| {
            let reached = group.iter().rev().map(|lanes| lanes.reached_from(viewpoint));
            sharing & reached.fold(0, |word, bits| word << LANES | u64::from(bits))
        }));
    }
}

impl Lanes {
    /// Returns the position and extent that the lane had.
    fn replace(&mut self, lane: usize, proxy: &Proxy) -> (Vec3, f32) {
        let before = (Vec3::new(self.x[lane], self.y[lane], self.z[lane]), self.extent[lane]);
        self.x[lane] = proxy.position.x;
        self.y[lane] = proxy.position.y;
        self.z[lane] = proxy.position.z;
        self.extent[lane] = proxy.extent;
        before
    }

    /// A bit for each lane. The arithmetic is that of [`Viewpoint::reaches`], so the two agree.
    #[inline]
    fn reached_from(&self, viewpoint: &Viewpoint) -> u32 {
        let Viewpoint { position, radius, height, .. } = *viewpoint;
        let (x, z, radius) = (self.x - position.x, self.z - position.z, self.extent + radius);
        let is_level = (self.y - position.y).abs().cmple(self.extent + height);
        ((x * x + z * z).cmple(radius * radius) & is_level).bitmask()
    }
}
