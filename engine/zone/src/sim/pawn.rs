use glam::Vec3;
use zoned_ids::Name;

use super::mover::Mover;
use super::spawners::SpawnSlot;
use super::walker::{Order, Walker};
use crate::io::Intent;

/// An entity that the server drives: a monster, a cart, a thrown rock.
#[derive(Debug)]
pub struct Pawn {
    pub(super) kind: Name,
    pub(super) mover: Mover,
    pub(super) walker: Walker,
    /// Where it belongs, if a spawner made it.
    pub(super) slot: Option<SpawnSlot>,
}

impl Pawn {
    /// What it was spawned as.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Where it stands.
    pub fn position(&self) -> Vec3 {
        self.mover.position
    }

    pub(crate) fn mover(&self) -> &Mover {
        &self.mover
    }

    pub(crate) fn slot(&self) -> Option<SpawnSlot> {
        self.slot
    }

    pub(crate) fn order(&self) -> Option<&Order> {
        self.walker.order.as_ref()
    }

    /// Starts on `order`, unless that is what it is doing.
    pub(crate) fn set_order(&mut self, order: Option<Order>) {
        self.walker.assign(order, &mut self.mover);
    }

    /// Drops its order, and walks by `intent` whatever is in the way.
    pub(crate) fn steer(&mut self, intent: Intent) {
        self.set_order(None);
        self.mover.intent = intent;
    }

    /// The point of a patrol's route that it heads for.
    pub(crate) fn patrol_stop(&self) -> usize {
        self.walker.stop
    }

    /// Goes on with an order from a snapshot, and keeps the way that it is walking.
    pub(crate) fn restore_order(&mut self, order: Option<Order>, patrol_stop: usize) {
        self.walker.order = order;
        self.walker.stop = patrol_stop;
    }
}
