//! What a client's request must pass before any rule sees it.

use glam::{Vec2, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Body, Heights, Rect};
use zoned_content::ObjectSettings;
use zoned_objects::Refusal;

use crate::{Avatar, PlayerId, Scene};

/// The width of a line of sight, and how far short of its target that width ends.
const BEAM_RADIUS: f32 = 3.0 * SKIN;
const BEAM_GAP: f32 = 0.1;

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
        && is_obstructed(scene, actor, index, -separation.normal * along_ground, centre.y)
    {
        return Err(Refusal::Obstructed);
    }
    tags(scene, scene.by_session[&actor.session], index).map(|()| index)
}

/// The one gate that a touch has not passed by happening.
pub(crate) fn tags(scene: &Scene, actor: PlayerId, object: usize) -> Result<(), Refusal> {
    let required = &scene.level.objects[object].definition.required_tags;
    required.iter().all(|tag| scene.has_tag(actor, tag)).then_some(()).ok_or(Refusal::MissingTag)
}

/// Whether a wall, or another object that is solid for `actor`, lies along `line` from it, at any
/// height from its own to the target's `y`.
fn is_obstructed(scene: &Scene, actor: &Avatar, target: usize, line: Vec2, y: f32) -> bool {
    let (obstacles, mut stance) = (scene.ground.contact.obstacles(), scene.stance(&actor.mover));
    let own = stance.presence.heights;
    stance.presence.heights = Heights::new(own.bottom().min(y), own.top().max(y)).unwrap_or(own);
    let from = actor.position().xz();
    let area = Rect { min: from.min(from + line), max: from.max(from + line) }.grown(BEAM_RADIUS);
    // A bare line would slip through the seam of two walls, and a beam would graze the target's
    // own.
    let beam = line.clamp_length_max((line.length() - BEAM_GAP).max(0.0));
    obstacles.within(area, &mut Vec::new()).any(|(obstacle, shape)| {
        obstacle != target
            && obstacles.stops(obstacle, &stance.presence, stance.mask)
            && scene.records.is_solid(Some(actor.viewpoint), obstacle)
            && (shape.separation(from).distance < 0.0
                || Body::circle(from, 0.0).runs_into(shape, line)
                || Body::circle(from, BEAM_RADIUS).runs_into(shape, beam))
    })
}
