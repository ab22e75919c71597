//! What a client's request must pass before any rule sees it.

use glam::{Vec2, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Body, Sweep};
use zoned_content::ObjectSettings;
use zoned_objects::{Name, Refusal};

use crate::{Avatar, Scene};

/// The resets that a player may still ask for, as a bucket that refills.
#[derive(Debug, Default)]
pub(crate) struct ResetAllowance {
    spent: f32,
    at_ms: u64,
}

impl ResetAllowance {
    pub(crate) fn spend(&mut self, settings: &ObjectSettings, now_ms: u64) -> Result<(), Refusal> {
        let elapsed_s = (now_ms - std::mem::replace(&mut self.at_ms, now_ms)) as f32 / 1000.0;
        self.spent = (self.spent - elapsed_s * settings.resets_per_second).max(0.0);
        if self.spent + 1.0 > settings.reset_burst as f32 {
            return Err(Refusal::RateLimited);
        }
        self.spent += 1.0;
        Ok(())
    }
}

/// A request that names no zone is for whichever the player is in.
pub(crate) fn same_zone(scene: &Scene, zone: &str) -> Result<(), Refusal> {
    if zone.is_empty() || *zone == *scene.name { Ok(()) } else { Err(Refusal::WrongZone) }
}

/// The gates of an interaction, in order. Returns the object.
pub(crate) fn interaction(
    scene: &Scene,
    actor: &Avatar,
    zone: &str,
    placement: &str,
    payload: &[u8],
) -> Result<usize, Refusal> {
    let settings = &scene.world.settings.objects;
    same_zone(scene, zone)?;
    let index = scene.level.find(placement).ok_or(Refusal::UnknownObject)?;
    if scene.presence(index).world_states & actor.mover.world_states == 0 {
        return Err(Refusal::WrongWorldState);
    }
    if payload.len() > settings.max_payload_bytes {
        return Err(Refusal::PayloadTooLarge);
    }

    let object = &scene.level.objects[index];
    let centre =
        object.centre(scene.records.get(scene.records.slot(actor.viewpoint, index)), scene.now_ms);
    let separation = object.separation(centre, actor.position().xz());
    let along_ground = separation.distance.max(0.0);
    let distance = Vec2::new(along_ground, actor.position().y - centre.y).length();
    if object.definition.reach.is_some_and(|reach| distance > reach + settings.reach_slack) {
        return Err(Refusal::OutOfReach);
    }
    if object.definition.line_of_sight
        && is_obstructed(scene, actor, index, -separation.normal * along_ground)
    {
        return Err(Refusal::Obstructed);
    }
    let has = |tag: &Name| scene.has_tag(scene.by_session[&actor.session], tag);
    if !object.definition.required_tags.iter().all(has) {
        return Err(Refusal::MissingTag);
    }
    Ok(index)
}

/// Whether a wall, or another object that is solid for `actor`, lies along `line` from it.
fn is_obstructed(scene: &Scene, actor: &Avatar, target: usize, line: Vec2) -> bool {
    let (obstacles, stance) = (scene.ground.contact.obstacles(), scene.stance(&actor.mover));
    let eye = Body::circle(actor.position().xz(), 0.0);
    let solid = |obstacle| {
        obstacle != target
            && obstacles.stops(obstacle, &stance.presence, stance.mask)
            && scene.records.is_solid(Some(actor.viewpoint), obstacle)
    };
    Sweep::default().slide(obstacles, solid, eye, line).distance(eye.position + line) > SKIN
}
