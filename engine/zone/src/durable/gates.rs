//! What a client's request must pass before any rule sees it.

use glam::{Vec2, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Body, Heights, Rect, Shape};
use zoned_objects::Refusal;

use super::context::Context;
use crate::ids::Entity;
use crate::io::Container;
use crate::level::Level;
use crate::players::Avatar;

/// The width of a line of sight, and how far short of its target that width ends.
const BEAM_RADIUS: f32 = 3.0 * SKIN;
const BEAM_GAP: f32 = 0.1;

/// The gate that a reset passes as it arrives, before it counts against the player's allowance.
/// `target` is the zone to reset, and `meant` the one that the client believes itself to be in.
pub(crate) fn check_reset_zone(
    zone: &str,
    meant: &str,
    target: &str,
    level: &Level,
) -> Result<(), Refusal> {
    if meant.len().max(target.len()) > level.settings().objects.max_zone_name_bytes {
        return Err(Refusal::NameTooLong);
    }
    same_zone(zone, meant)
}

/// A request that names no zone is for whichever the player is in.
fn same_zone(zone: &str, meant: &str) -> Result<(), Refusal> {
    if meant.is_empty() || meant == zone { Ok(()) } else { Err(Refusal::WrongZone) }
}

/// The gates of an interaction, in order. Returns the object.
pub(super) fn interaction(
    context: Context<'_>,
    actor: &Avatar,
    meant_zone: &str,
    placement: &str,
    payload: &[u8],
) -> Result<usize, Refusal> {
    let Context { zone, level, records, sim, now_ms, .. } = context;
    let (settings, bodies) = (&level.settings().objects, sim.bodies());
    same_zone(zone, meant_zone)?;
    let index = level.find(placement).ok_or(Refusal::UnknownObject)?;
    if bodies.presence(index).world_states & bodies.world_states(actor.id().into()) == 0 {
        return Err(Refusal::WrongWorldState);
    }
    if payload.len() > settings.max_payload_bytes {
        return Err(Refusal::PayloadTooLarge);
    }

    let object = level.object(index);
    let slot = records.slot(actor.viewpoint(), index);
    let centre = bodies.centre(slot, records, now_ms);
    let footprint = bodies.footprint(slot, records, now_ms);
    let separation = footprint.separation(actor.position().xz());
    let along_ground = separation.distance.max(0.0);
    let distance = Vec2::new(along_ground, actor.position().y - centre.y).length();
    if object.definition.reach.is_some_and(|reach| distance > reach + settings.reach_slack) {
        return Err(Refusal::OutOfReach);
    }
    if object.definition.line_of_sight
        && is_obstructed(context, actor, index, -separation.normal * along_ground, centre.y)
    {
        return Err(Refusal::Obstructed);
    }
    let rise = object.centre(records.get(slot), now_ms).y - object.placement.at.y;
    if (object.definition.reach.is_some() || object.definition.line_of_sight)
        && is_hidden(context, actor, &footprint, bodies.presence(index).heights.raised(rise))
    {
        return Err(Refusal::Obstructed);
    }
    tags(context, actor.id().into(), index).map(|()| index)
}

/// The gates of using a drop or container.
pub(super) fn container(
    context: Context<'_>,
    actor: &Avatar,
    meant_zone: &str,
    container: &Container,
) -> Result<(), Refusal> {
    let settings = &context.level.settings().objects;
    same_zone(context.zone, meant_zone)?;
    let line = container.position() - actor.position();
    let reach = Container::RADIUS + settings.reach + settings.reach_slack;
    let shape = Shape::Circle { centre: container.position().xz(), radius: 0.0 };
    let heights = Heights::new(0.0, 2.0 * Container::RADIUS).unwrap_or_default();
    if !actor.may_use(container) {
        Err(Refusal::UnknownObject)
    } else if settings.reach_check && line.length() > reach {
        Err(Refusal::OutOfReach)
    } else if settings.line_of_sight
        && is_obstructed(context, actor, usize::MAX, line.xz(), container.position().y)
        || (settings.reach_check || settings.line_of_sight)
            && is_hidden(context, actor, &shape, heights.raised(container.position().y))
    {
        Err(Refusal::Obstructed)
    } else {
        Ok(())
    }
}

/// The one gate that a touch has not passed by happening.
pub(super) fn tags(context: Context<'_>, toucher: Entity, object: usize) -> Result<(), Refusal> {
    let mut required = context.level.object(object).definition.required_tags.iter();
    let has_all = required.all(|tag| context.sim.tags().has(toucher, tag));
    has_all.then_some(()).ok_or(Refusal::MissingTag)
}

/// Whether the triangles of a 3D level hide a thing from `actor`. Nobody reaches through those.
fn is_hidden(context: Context<'_>, actor: &Avatar, shape: &Shape, heights: Heights) -> bool {
    let bodies = context.sim.bodies();
    bodies.probe(bodies.avatar(actor.id()).mover()).is_some_and(|probe| {
        !probe.view().sees_object(actor.position(), probe.size().height, shape, heights)
    })
}

/// Whether a wall, or another object that is solid for `actor`, lies along `line` from it, at any
/// height from its own to the target's `y`.
fn is_obstructed(context: Context<'_>, actor: &Avatar, target: usize, line: Vec2, y: f32) -> bool {
    let bodies = context.sim.bodies();
    let obstacles = bodies.obstacles();
    let mut stance = bodies.stance(bodies.avatar(actor.id()).mover());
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
            && context.records.is_solid(Some(actor.viewpoint()), obstacle)
            && (shape.separation(from).distance < 0.0
                || Body::circle(from, 0.0).runs_into(shape, line)
                || Body::circle(from, BEAM_RADIUS).runs_into(shape, beam))
    })
}
