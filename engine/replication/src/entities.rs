use std::collections::BTreeMap;

use glam::Vec3;
use zoned_wire::{Archetype, EntityRef, OutOfRange, Schema, Space};

use crate::Settings;
use crate::body::Body;
use crate::changes::Changes;
use crate::grid::BYTES_PER_MEMBER;
use crate::proxy::{Kind, Proxy};
use crate::track::{Rules, Track};

/// An extent of more than this share of the view radius would widen every search of a grid too
/// much.
const WIDE_SHARE: f32 = 0.25;

const BYTES_PER_ENTITY: usize =
    size_of::<Proxy>() + size_of::<Track>() + size_of::<Body>() + BYTES_PER_MEMBER;

/// Those who share a variant of an entity, such as one player or one party.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Audience(pub u64);

/// The zone has no memory left for replication.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the zone's entities and views have used up the {0} bytes of replication.state_budget_bytes"
)]
pub struct OverBudget(usize);

/// All that can be seen in a zone, in flat arrays by entity number.
///
/// An [`EntityRef`] must not be used after its entity is removed.
pub struct Entities {
    pub(crate) proxies: Vec<Proxy>,
    pub(crate) tracks: Vec<Track>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) variants: BTreeMap<(Audience, u32), Variant>,
    /// By archetype number.
    pub(crate) rules: Vec<Rules>,
    pub(crate) changes: Changes,
    pub(crate) tick: u64,
    /// The set of fixed or wide entities has changed since interest last indexed it.
    pub(crate) is_rearranged: bool,
    pub(crate) clamps: u64,
    /// The memory of the views, as of the last tick's end.
    pub(crate) view_bytes: usize,
    vacant: Vec<u32>,
    space: Space,
    settings: Settings,
    heap_bytes: usize,
    scratch: Vec<u8>,
}

/// How one audience has an entity.
#[derive(Default)]
pub(crate) struct Variant {
    pub(crate) body: Body,
    pub(crate) is_hidden: bool,
    pub(crate) changed_tick: u64,
}

impl Entities {
    /// Adds an entity at rest, in every world state.
    ///
    /// # Errors
    /// A field does not fit its codec. Nothing is added.
    pub fn spawn<T>(
        &mut self,
        archetype: &Archetype<T>,
        at: Vec3,
        state: &T,
    ) -> Result<EntityRef, OutOfRange> {
        self.clamps += u64::from(archetype.encode(state, &[], &mut self.scratch)?.clamps);
        let number = self.vacant.pop().unwrap_or_else(|| {
            grow(&mut self.proxies);
            grow(&mut self.tracks);
            grow(&mut self.bodies);
            self.proxies.len() as u32 - 1
        });
        let (index, position, archetype) = (number as usize, self.confine(at), archetype.number());
        self.proxies[index] =
            Proxy { position, world_states: u32::MAX, archetype, ..Proxy::default() };
        self.bodies[index].set(&self.scratch, &mut self.heap_bytes);
        self.restart(index);
        Ok(EntityRef(number))
    }

    /// Takes an entity's state. Under another archetype than before, it leaves each view and enters
    /// again. Under a static one it keeps its first state.
    ///
    /// # Errors
    /// A field does not fit its codec. The entity stays as it was.
    pub fn update<T>(
        &mut self,
        entity: EntityRef,
        archetype: &Archetype<T>,
        state: &T,
    ) -> Result<(), OutOfRange> {
        let index = entity.0 as usize;
        let (proxy, body) = (&mut self.proxies[index], &mut self.bodies[index]);
        let has_new_archetype = proxy.archetype != archetype.number();
        if archetype.is_static() && !has_new_archetype {
            return Ok(());
        }
        let before = if has_new_archetype { &[] } else { body.bytes() };
        let encoded = archetype.encode(state, before, &mut self.scratch)?;
        self.clamps += u64::from(encoded.clamps);
        body.set(&self.scratch, &mut self.heap_bytes);
        if has_new_archetype {
            proxy.archetype = archetype.number();
            self.changes.note(entity.0, proxy).is_withdrawn = true;
            self.restart(index);
        } else if encoded.public | encoded.owner != 0 {
            let change = self.changes.note(entity.0, proxy);
            change.parts.groups |= encoded.public;
            change.owner_groups |= encoded.owner;
        }
        Ok(())
    }

    /// Says where an entity is. A mover needs this once in each tick, so that its stop is noticed.
    /// An entity without motion that has moved leaves each view and enters again.
    #[inline]
    pub fn move_to(&mut self, entity: EntityRef, to: Vec3) {
        let (index, to) = (entity.0 as usize, self.confine(to));
        let proxy = &mut self.proxies[index];
        let (from, rules) =
            (std::mem::replace(&mut proxy.position, to), &self.rules[usize::from(proxy.archetype)]);
        if rules.quantizer.has_motion() {
            if self.tracks[index].follow(rules, from, to, self.tick) {
                self.changes.note(entity.0, proxy).parts.segment = true;
            }
        } else if from != to {
            self.changes.note(entity.0, proxy).is_withdrawn = true;
            self.tracks[index] = Track::resting(rules, to);
            // What has moved once may move in every tick, and must not have the fixed grid rebuilt.
            if proxy.kind == Kind::Fixed {
                proxy.kind = Kind::Moving;
                self.is_rearranged = true;
            }
        }
    }

    /// Has an entity leave each view and enter again, so that clients get its on-enter fields anew.
    pub fn reenter(&mut self, entity: EntityRef) {
        self.changes.note(entity.0, &mut self.proxies[entity.0 as usize]).is_withdrawn = true;
    }

    /// Sets the world states that an entity is in. It is seen by those who share one.
    #[inline]
    pub fn set_world_states(&mut self, entity: EntityRef, mask: u32) {
        self.proxies[entity.0 as usize].world_states = mask;
    }

    /// Whether an entity was last said to be at this place, and in these world states.
    pub fn is_at(&self, entity: EntityRef, position: Vec3, world_states: u32) -> bool {
        let proxy = &self.proxies[entity.0 as usize];
        proxy.position == position && proxy.world_states == world_states
    }

    /// Lets an entity be seen from `extent` further away: its size, or infinity for always.
    pub fn set_extent(&mut self, entity: EntityRef, extent: f32) {
        self.proxies[entity.0 as usize].extent = extent.max(0.0);
        self.classify(entity.0 as usize);
    }

    /// Hides an entity from all but its owner, and those who have a variant that is not hidden.
    pub fn set_hidden(&mut self, entity: EntityRef, is_hidden: bool) {
        let proxy = &mut self.proxies[entity.0 as usize];
        if std::mem::replace(&mut proxy.is_hidden, is_hidden) != is_hidden {
            self.changes.note(entity.0, proxy);
        }
    }

    /// Gives `audience` its own state of an entity, under the archetype that the entity keeps for
    /// good.
    ///
    /// # Errors
    /// A field does not fit its codec. The variant stays as it was.
    pub fn vary<T>(
        &mut self,
        (entity, audience): (EntityRef, Audience),
        archetype: &Archetype<T>,
        state: &T,
        is_hidden: bool,
    ) -> Result<(), OutOfRange> {
        self.clamps += u64::from(archetype.encode(state, &[], &mut self.scratch)?.clamps);
        let variant = self.variants.entry((audience, entity.0)).or_default();
        variant.body.set(&self.scratch, &mut self.heap_bytes);
        variant.is_hidden = is_hidden;
        variant.changed_tick = self.tick;
        let proxy = &mut self.proxies[entity.0 as usize];
        proxy.is_scoped = true;
        self.changes.note(entity.0, proxy);
        Ok(())
    }

    /// Drops the variants of an audience that no view is in.
    pub fn forget(&mut self, audience: Audience) {
        let variants = self.variants.extract_if((audience, 0)..=(audience, u32::MAX), |_, _| true);
        self.heap_bytes -= variants.map(|(_, variant)| variant.body.heap_bytes()).sum::<usize>();
    }

    /// The memory that the entities take, with their share of the grids.
    pub fn state_bytes(&self) -> usize {
        (self.proxies.len() - self.vacant.len()) * BYTES_PER_ENTITY
            + self.variants.len() * size_of::<((Audience, u32), Variant)>()
            + self.heap_bytes
    }

    /// Whether the entities and the views leave room for another entity. It is for the caller to
    /// ask, who knows which entities can be done without.
    ///
    /// # Errors
    /// The budget is spent.
    pub fn check_budget(&self) -> Result<(), OverBudget> {
        let budget = self.settings.state_budget_bytes;
        let needed = self.state_bytes() + self.view_bytes + BYTES_PER_ENTITY;
        (needed <= budget).then_some(()).ok_or(OverBudget(budget))
    }

    pub(crate) fn new(schema: &Schema, space: Space, settings: Settings) -> Self {
        Self {
            proxies: Vec::new(),
            tracks: Vec::new(),
            bodies: Vec::new(),
            variants: BTreeMap::new(),
            rules: schema.layouts().iter().map(|it| Rules::new(it.clone(), &space)).collect(),
            changes: Changes::new(),
            tick: 0,
            is_rearranged: false,
            clamps: 0,
            view_bytes: 0,
            vacant: Vec::new(),
            space,
            settings,
            heap_bytes: 0,
            scratch: Vec::new(),
        }
    }

    pub(crate) fn remove(&mut self, EntityRef(number): EntityRef) {
        let proxy = &mut self.proxies[number as usize];
        self.is_rearranged |= std::mem::take(&mut proxy.kind) != Kind::Moving;
        self.changes.note(number, proxy).is_withdrawn = true;
        self.bodies[number as usize].set(&[], &mut self.heap_bytes);
        if proxy.is_scoped {
            let variants = self.variants.extract_if(.., |(_, entity), _| *entity == number);
            self.heap_bytes -= variants.map(|(_, it)| it.body.heap_bytes()).sum::<usize>();
        }
    }

    /// Ends a tick. Only now, when no view holds them, can removed entities' numbers be used again.
    pub(crate) fn clear_changes(&mut self) {
        self.changes.records.clear();
        for change in self.changes.list.drain(1..) {
            let proxy = &mut self.proxies[change.entity as usize];
            proxy.change = 0;
            if proxy.kind == Kind::Vacant {
                self.vacant.push(change.entity);
            }
        }
    }

    /// The variant that a view in `audiences` has, if any.
    #[inline]
    pub(crate) fn variant(&self, entity: u32, audiences: &[Audience]) -> Option<&Variant> {
        if !self.proxies[entity as usize].is_scoped {
            return None;
        }
        audiences.iter().find_map(|audience| self.variants.get(&(*audience, entity)))
    }

    #[inline]
    pub(crate) fn rules_of(&self, entity: u32) -> &Rules {
        &self.rules[usize::from(self.proxies[entity as usize].archetype)]
    }

    #[inline]
    fn confine(&mut self, position: Vec3) -> Vec3 {
        let inside = position.max(self.space.min).min(self.space.max);
        self.clamps += u64::from(inside != position);
        inside
    }

    fn restart(&mut self, index: usize) {
        self.tracks[index] =
            Track::resting(self.rules_of(index as u32), self.proxies[index].position);
        self.classify(index);
    }

    fn classify(&mut self, index: usize) {
        let kind = match self.rules_of(index as u32).quantizer.has_motion() {
            _ if self.proxies[index].extent > self.settings.view_radius * WIDE_SHARE => Kind::Wide,
            true => Kind::Moving,
            false => Kind::Fixed,
        };
        let before = std::mem::replace(&mut self.proxies[index].kind, kind);
        self.is_rearranged |= kind != Kind::Moving || matches!(before, Kind::Fixed | Kind::Wide);
    }
}

/// Adds a blank. Doubling would leave up to half of a large zone's memory unused.
fn grow<T: Default>(array: &mut Vec<T>) {
    if array.len() == array.capacity() {
        array.reserve_exact(array.len() / 32 + 8);
    }
    array.push(T::default());
}
