//! Where a bot goes next. It walks in straight lines and knows nothing of walls.

use fastrand::Rng;
use glam::{Vec2, Vec3Swizzles};
use zoned_client::content::Shape;
use zoned_client::{ObjectView, Replica};

/// The farthest that a bot strolls in one leg, in world units.
const MAX_LEG: f32 = 30.0;

/// How wide a berth a strolling bot gives portals, beyond their own size.
const PORTAL_BERTH: f32 = 1.0;

/// A point to stroll to, on a line that keeps clear of portals if one is found.
pub(super) fn stroll(replica: &Replica, from: Vec2, random: &mut Rng) -> Vec2 {
    let space = replica.zone().space;
    let (min, max) = (space.min.xz().max(from - MAX_LEG), space.max.xz().min(from + MAX_LEG));
    let points = [(); 16].map(|()| min + (max - min) * Vec2::new(random.f32(), random.f32()));
    points.into_iter().find(|to| is_clear(replica, from, *to)).unwrap_or(from)
}

/// The middle of one of the zone's portals.
pub(super) fn portal(replica: &Replica, random: &mut Rng) -> Option<Vec2> {
    let (min, max) = bounds(&random.choice(&replica.content().portals)?.shape)?;
    Some(min.midpoint(max))
}

/// One of the nearest objects that take a verb, and how far the bot has to walk towards it.
pub(super) fn nearby_object<'a>(
    replica: &'a Replica,
    from: Vec2,
    random: &mut Rng,
) -> Option<(&'a ObjectView, f32)> {
    let walk = |object: &ObjectView| {
        let reach = replica.content().definitions.get(&object.definition).and_then(|it| it.reach);
        reach.map_or(0.0, |reach| (from.distance(object.at.xz()) - reach).max(0.0))
    };
    let objects = replica.objects().filter(|it| it.state.interactable).map(|it| (it, walk(it)));
    let objects = objects.filter(|(it, walk)| *walk == 0.0 || is_clear(replica, from, it.at.xz()));
    let weighed = objects.map(|(it, walk)| (it, walk, (walk + 1.0) * (1.0 + random.f32())));
    weighed.min_by(|a, b| a.2.total_cmp(&b.2)).map(|(it, walk, _)| (it, walk))
}

/// Whether a line leads no nearer to any portal than is safe. One that leads away always does.
fn is_clear(replica: &Replica, from: Vec2, to: Vec2) -> bool {
    let steps = (2.0 * from.distance(to) / PORTAL_BERTH).ceil().max(1.0);
    replica.content().portals.iter().filter_map(|it| bounds(&it.shape)).all(|(min, max)| {
        let distance = |point: Vec2| point.distance(point.clamp(min, max));
        let least = distance(from).min(PORTAL_BERTH);
        (1..=steps as u32).all(|step| distance(from.lerp(to, step as f32 / steps)) >= least)
    })
}

fn bounds(shape: &Shape) -> Option<(Vec2, Vec2)> {
    let around =
        |centre: [f32; 2], radius: f32| (Vec2::from(centre) - radius, Vec2::from(centre) + radius);
    match *shape {
        Shape::Box { min, max } => Some((min.into(), max.into())),
        Shape::Circle { centre, radius } => Some(around(centre, radius)),
        Shape::RotatedBox { centre, half, .. } => Some(around(centre, Vec2::from(half).length())),
        _ => None,
    }
}
