use std::f64::consts::TAU;

use glam::{DVec2, Vec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use zoned_contact::{Rect, Shape};

/// The corners of the polygon that stands for a circle.
const CIRCLE_CORNERS: u32 = 256;

/// The area that `shapes` cover, counting overlaps once.
pub fn union_area<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> f64 {
    let outlines: Vec<Vec<[f64; 2]>> =
        shapes.into_iter().map(|it| outline(it).into_iter().map(Into::into).collect()).collect();
    // A hole winds the other way, and so counts against the outline around it.
    let union = outlines.simplify_shape_as::<i64>(FillRule::NonZero);
    union.iter().flatten().map(|outline| signed_area(outline)).sum::<f64>().abs()
}

/// The corners, turning from X toward Z.
fn outline(shape: &Shape) -> Vec<DVec2> {
    let corners = |it: Rect| [it.min, it.min.with_x(it.max.x), it.max, it.max.with_x(it.min.x)];
    match *shape {
        Shape::Box(rect) => corners(rect).map(DVec2::from).into(),
        Shape::RotatedBox { centre, half, axis } => corners(Rect::around(Vec2::ZERO, half))
            .map(|it| centre.as_dvec2() + axis.as_dvec2().rotate(it.into()))
            .into(),
        Shape::Triangle(corners) => corners.map(DVec2::from).into(),
        Shape::Circle { centre, radius } => {
            // A little wider than the circle, so as to have the same area.
            let step = TAU / f64::from(CIRCLE_CORNERS);
            let radius = f64::from(radius) * (step / libm::sin(step)).sqrt();
            let corner = |it| centre.as_dvec2() + DVec2::from_angle(step * f64::from(it)) * radius;
            (0..CIRCLE_CORNERS).map(corner).collect()
        }
    }
}

fn signed_area(outline: &[[f64; 2]]) -> f64 {
    let sides = outline.iter().zip(outline.iter().cycle().skip(1));
    sides.map(|(a, b)| DVec2::from(*a).perp_dot((*b).into())).sum::<f64>() / 2.0
}
