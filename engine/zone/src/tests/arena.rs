//! A world with layers, tags, world states and profiles.

use std::sync::{Arc, Mutex};

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_content::{Extensions, World};
use zoned_objects::Refusal;

use super::rig::{Rig, yard_with};
use crate::*;

const SETTINGS: &str = r#"
    layers = ["default", "ghosts", "glass"]
    tags = ["enemy", "gem", "priest"]
    world_states = ["present", "past", "dream"]
    contact.apart = [["ghosts", "default"]]
    contact.profiles.ball = {radius = 0.5}
    contact.profiles.boulder = {radius = 0.4, weight = 3}
    contact.profiles.statue = {size = [1, 3], immovable = true}
    contact.profiles.ghost = {radius = 0.5, layer = "ghosts"}
    contact.profiles.bird = {radius = 0.5, heights = [0, 1], mask = ["default"]}
    contact.profiles.shard = {radius = 0.5, debris = true}
    contact.profiles.puck = {radius = 0.5, resolution = "impulse"}
"#;

/// `settings` are further lines of `world.toml`, as dotted keys.
pub(super) fn arena(settings: &str, definitions: &str, contents: &str) -> World {
    let contents = if contents.is_empty() { r#""walls": []"# } else { contents };
    yard_with(&format!("{SETTINGS}\n{settings}"), definitions, contents, &Extensions::default())
}

pub(super) fn at(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

impl Rig {
    pub(super) fn scene(&mut self) -> &mut Scene {
        self.zone.scene_mut()
    }

    pub(super) fn spawn(&mut self, kind: &str, x: f32, z: f32) -> PawnId {
        self.scene().spawn(kind, at(x, z)).unwrap()
    }

    pub(super) fn pawns(&mut self) -> Vec<PawnId> {
        self.scene().pawns().map(|(id, _)| id).collect()
    }

    pub(super) fn player(&mut self, name: &str) -> PlayerId {
        self.scene().find_player(name).unwrap()
    }

    pub(super) fn object(&mut self, placement: &str) -> ObjectId {
        self.scene().resolve(placement).unwrap()
    }

    /// Where an entity really is, to the hundredth.
    pub(super) fn place(&mut self, entity: impl Into<Entity>) -> [f32; 2] {
        let position = self.scene().position(entity).unwrap();
        position.xz().to_array().map(|it| (it * 100.0).round() / 100.0)
    }

    /// Has a pawn head for a point for ten seconds, and returns where that ends.
    pub(super) fn send(&mut self, pawn: PawnId, x: f32, z: f32) -> [f32; 2] {
        self.scene().walk_to(pawn, Vec2::new(x, z)).unwrap();
        self.run(200);
        self.scene().walk(pawn, Vec2::ZERO).unwrap();
        self.place(pawn)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Heard {
    Began(Entity, Entity),
    Ended(Entity, Entity),
    Switched(String, String),
    Refused(Refusal),
    Offered(&'static str, Entity),
    Arrived(PawnId),
    GaveUp(PawnId),
    Fell(Entity),
    Rang(Option<Entity>, String),
}

/// A game that notes what it hears, and may take over what the resolvers are offered.
#[derive(Clone, Default)]
pub(super) struct Witness {
    heard: Arc<Mutex<Vec<Heard>>>,
    takes_over: bool,
}

impl Witness {
    pub(super) fn taking_over() -> Self {
        Self { takes_over: true, ..Self::default() }
    }

    pub(super) fn take(&self) -> Vec<Heard> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    fn note(&self, heard: Heard) {
        self.heard.lock().unwrap().push(heard);
    }

    fn offer(&self, resolver: &'static str, entity: Entity) -> bool {
        if self.takes_over {
            self.note(Heard::Offered(resolver, entity));
        }
        self.takes_over
    }
}

impl Game for Witness {
    fn contact_began(&mut self, _: &mut Scene, a: Entity, b: Entity, _: f32) {
        self.note(Heard::Began(a, b));
    }
    fn contact_ended(&mut self, _: &mut Scene, a: Entity, b: Entity) {
        self.note(Heard::Ended(a, b));
    }
    fn world_state_changed(&mut self, _: &mut Scene, from: &str, to: &str) {
        self.note(Heard::Switched(from.into(), to.into()));
    }
    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        result.unwrap_or_else(|refusal| self.note(Heard::Refused(refusal)));
    }
    fn arrived(&mut self, _: &mut Scene, pawn: PawnId) {
        self.note(Heard::Arrived(pawn));
    }
    fn gave_up(&mut self, _: &mut Scene, pawn: PawnId) {
        self.note(Heard::GaveUp(pawn));
    }
    fn fell(&mut self, _: &mut Scene, entity: Entity) {
        self.note(Heard::Fell(entity));
    }
    fn timer(&mut self, _: &mut Scene, name: &str) {
        self.note(Heard::Rang(None, name.into()));
    }
    fn entity_timer(&mut self, _: &mut Scene, entity: Entity, name: &str) {
        self.note(Heard::Rang(Some(entity), name.into()));
    }
    fn soft_push(&mut self, entity: Entity, _: Vec2) -> bool {
        self.offer("soft_push", entity)
    }
    fn impulse(&mut self, entity: Entity, _: Vec2, _: f32) -> bool {
        self.offer("impulse", entity)
    }
    fn displace(&mut self, entity: Entity, _: Vec2) -> bool {
        self.offer("displace", entity)
    }
}
