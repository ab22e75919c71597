//! Turns outlines as people draw them into polygons that a wall can have.

use earcut::Earcut;
use glam::DVec2;
use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use zoned_contact::Shape;

/// Whether a zone file's wall may have these corners.
pub(super) fn check(corners: &[DVec2]) -> Result<(), zoned_contact::Error> {
    let corners: Vec<_> = corners.iter().map(|it| it.as_vec2()).collect();
    Shape::polygon(&corners).map(drop)
}

/// Simple polygons that cover what `outlines` enclose. These may touch and cross themselves.
pub(super) fn simple_pieces(outlines: &[Vec<DVec2>], rule: FillRule) -> Vec<Vec<DVec2>> {
    let outlines: Vec<Vec<[f64; 2]>> =
        outlines.iter().map(|it| it.iter().map(DVec2::to_array).collect()).collect();
    let mut pieces = Vec::new();
    for rings in outlines.simplify_shape_as::<i64>(rule) {
        let corners: Vec<_> = rings.iter().flatten().map(|it| DVec2::from(*it)).collect();
        if rings.len() == 1 && check(&corners).is_ok() {
            pieces.push(corners);
        } else {
            pieces.extend(triangles(&rings, &corners).filter(|it| check(it).is_ok()));
        }
    }
    pieces
}

/// The triangles of an outline with holes. `corners` are those of all the `rings`.
fn triangles(rings: &[Vec<[f64; 2]>], corners: &[DVec2]) -> impl Iterator<Item = Vec<DVec2>> {
    let (mut holes, mut start) = (Vec::new(), 0);
    for ring in rings.iter().take(rings.len().saturating_sub(1)) {
        start += ring.len();
        holes.push(start);
    }
    let mut indices = Vec::<usize>::new();
    Earcut::new().earcut(corners.iter().map(DVec2::to_array), &holes, &mut indices);
    let triangles: Vec<_> = indices.as_chunks::<3>().0.into();
    triangles.into_iter().map(|triangle| triangle.map(|index| corners[index]).into())
}
