use glam::Vec2;

use crate::Options;
use crate::tolerances::TOUCHING;

/// The part of their way at which two bodies met, if they went on to sink too deep.
///
/// The offset between their centres went from `from` to `to`, and `depth` measures an offset. A
/// pair that touched from the start is stopped at the greatest depth allowed, so that it can shove.
pub(crate) fn meeting(
    from: Vec2,
    to: Vec2,
    options: &Options,
    depth: impl Fn(Vec2) -> f32,
) -> Option<f32> {
    let way = to - from;
    let depth_at = |part: f32| depth(from + way * part);
    let at_start = depth_at(0.0);
    if way == Vec2::ZERO || at_start > options.max_penetration {
        return None;
    }
    let nearest = (-from.dot(way) / way.length_squared()).clamp(0.0, 1.0);
    let mut late = [nearest, 1.0].into_iter().find(|&it| depth_at(it) > options.max_penetration)?;
    let level = if at_start < -TOUCHING { 0.0 } else { options.max_penetration };
    let mut early = 0.0;
    for _ in 0..options.swept_iterations {
        let middle = (early + late) / 2.0;
        if depth_at(middle) > level {
            late = middle;
        } else {
            early = middle;
        }
    }
    Some(late)
}
