//! Finds what a body touches, and notices when a pawn or a pushed object begins to.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3Swizzles};
use zoned_contact::{Presence, Rect, Shape, Stance};
use zoned_objects::{Toucher, Trigger};

use super::bodies::Bodies;
use super::mover::Mover;
use super::object_bodies::ObjectBody;
use crate::ids::{Entity, ObjectId};
use crate::records::Records;

/// A body that rests against a solid object is this near to it or nearer.
const TOUCH_MARGIN: f32 = 0.02;

/// The way that a body has come in one tick. After a teleport it is only where that ended.
pub(super) struct Trail {
    pub(super) stance: Stance,
    from: Vec2,
}

/// The level's objects as they stand in one tick.
#[derive(Clone, Copy)]
pub(super) struct Touchables<'a> {
    pub(super) bodies: &'a Bodies,
    pub(super) records: &'a Records,
    pub(super) now_ms: u64,
}

/// Where a body was at the last run, and what it touched there, in order.
pub(super) struct Contacts<T> {
    pub(super) position: Vec2,
    pub(super) touched: Vec<T>,
}

/// The touches of the bodies that no client steers.
#[derive(Default)]
pub(super) struct PawnTouches {
    contacts: BTreeMap<Entity, Contacts<usize>>,
    touched_now: Vec<usize>,
    stack: Vec<usize>,
}

impl Trail {
    pub(super) fn of(mover: &Mover, from: Vec2, bodies: &Bodies) -> Self {
        let (step, to) = (mover.speed * bodies.level.tick_seconds(), mover.position.xz());
        Self {
            stance: bodies.stance(mover),
            from: if from.distance(to) <= 2.0 * step { from } else { to },
        }
    }

    /// The ground within which it may have touched anything.
    pub(super) fn area(&self) -> Rect {
        let to = self.stance.body.position;
        Rect { min: self.from.min(to), max: self.from.max(to) }.grown(self.reach())
    }

    pub(super) fn touches(&self, shape: &Shape) -> bool {
        let way = self.stance.body.position - self.from;
        let samples = (way.length() / self.reach()).ceil().max(1.0);
        let mut steps_back = (0..samples as u32).map(|it| way * (it as f32 / samples));
        steps_back.any(|back| self.stance.body.gap(&shape.moved(back)).distance <= TOUCH_MARGIN)
    }

    fn reach(&self) -> f32 {
        self.stance.body.outer_radius() + TOUCH_MARGIN
    }
}

impl Touchables<'_> {
    /// The objects on `trail` that have something to do when `toucher` touches them.
    pub(super) fn on<'s>(
        &'s self,
        trail: &'s Trail,
        toucher: Entity,
        stack: &'s mut Vec<usize>,
    ) -> impl Iterator<Item = usize> + 's {
        let Self { bodies, .. } = *self;
        let near = bodies.level.obstacles().within(trail.area(), stack).map(|(index, _)| index);
        let in_place = near.filter(move |it| {
            *it < bodies.level.objects().len() && bodies.object_body(*it).is_none()
        });
        let area = trail.area();
        let is_near = move |body: &ObjectBody| {
            area.grown(body.profile.footprint.outer_radius()).contains(body.position().xz())
        };
        let movable =
            bodies.object_bodies().filter(move |(_, it)| is_near(it)).map(|(index, _)| index);
        in_place.chain(movable).filter(move |it| self.is_set_off(*it, trail, toucher))
    }

    fn is_set_off(&self, index: usize, trail: &Trail, toucher: Entity) -> bool {
        let Self { bodies, records, now_ms } = *self;
        let object = bodies.level.object(index);
        let kind = match toucher {
            Entity::Player(_) => Toucher::Player,
            Entity::Pawn(_) => Toucher::Pawn,
            Entity::Object(_) => Toucher::Object,
        };
        let Some(slot) = records.slot_from(bodies.viewpoint_of(toucher), index) else {
            return false;
        };
        let (record, state) = (records.get(slot), records.state(slot));
        let is_ready = object.definition.touched_by.contains(&kind)
            && toucher != ObjectId(index).into()
            && state.present
            && state.interactable
            && object.definition.answers(record, Trigger::Touch);
        if !is_ready {
            return false;
        }
        let presence = bodies.presence(index);
        let rise = object.centre(record, now_ms).y - object.placement.at.y;
        trail.stance.meets(&Presence { heights: presence.heights.raised(rise), ..presence })
            && trail.touches(&bodies.footprint(slot, records, now_ms))
    }
}

impl PawnTouches {
    /// Each pawn or object that has begun to touch an object, with that object's index.
    pub(super) fn run(&mut self, touchables: Touchables<'_>) -> Vec<(Entity, usize)> {
        let (bodies, mut begun) = (touchables.bodies, Vec::new());
        if !bodies.level.heeds_other_touches() {
            return begun;
        }
        for (entity, mover) in bodies.pawns_and_objects() {
            let position = mover.position.xz();
            let contacts =
                self.contacts.entry(entity).or_insert(Contacts { position, touched: Vec::new() });
            let trail = Trail::of(mover, contacts.position, bodies);
            self.touched_now.clear();
            // A crate's wreck has no profile, and presses nothing.
            if matches!(entity, Entity::Pawn(_)) || bodies.profile_of(mover).is_some() {
                self.touched_now.extend(touchables.on(&trail, entity, &mut self.stack));
            }
            self.touched_now.sort_unstable();
            let new =
                self.touched_now.iter().filter(|it| contacts.touched.binary_search(it).is_err());
            begun.extend(new.map(|object| (entity, *object)));
            contacts.position = position;
            std::mem::swap(&mut contacts.touched, &mut self.touched_now);
        }
        begun
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        self.contacts.remove(&entity);
    }
}
