use earcut::Earcut;
use glam::{DVec2, Vec2};

use crate::{Error, Shape};

/// The check for crossing sides takes time by the square of this.
const MAX_CORNERS: usize = 4096;

impl Shape {
    /// Cuts a polygon into triangles. It may be concave and wind either way, but its sides must
    /// not cross or touch.
    pub fn polygon(outline: &[Vec2]) -> Result<Vec<Self>, Error> {
        outline.iter().copied().try_for_each(Error::check_corner)?;
        let mut corners = outline.to_vec();
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            return Err(Error::Polygon("must have from 3 to 4096 corners"));
        }
        let exact: Vec<_> = corners.iter().map(|corner| corner.as_dvec2()).collect();
        if crosses_itself(&exact) {
            return Err(Error::Polygon("must not cross or touch itself"));
        }

        let mut indices = Vec::<usize>::new();
        Earcut::new().earcut(exact.iter().map(|corner| corner.to_array()), &[], &mut indices);
        let triangles = indices.chunks_exact(3).filter_map(|indices| {
            let [a, b, c] = [0, 1, 2].map(|corner| corners[indices[corner]]);
            [[a, b, c], [a, c, b]].map(Self::Triangle).into_iter().find(|it| it.validate().is_ok())
        });
        let triangles: Vec<_> = triangles.collect();
        if triangles.is_empty() { Err(Error::Polygon("must have an area")) } else { Ok(triangles) }
    }
}

fn crosses_itself(corners: &[DVec2]) -> bool {
    let count = corners.len();
    let side = |index: usize| [corners[index], corners[(index + 1) % count]];
    let straddles = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) <= 0.0 && a.min(b).cmple(c.max(d)).all()
    };
    (0..count).any(|first| {
        // The last side is a neighbour of the first.
        let mut later = (first + 2..count - usize::from(first == 0)).map(side);
        later.any(|second| straddles(side(first), second) && straddles(second, side(first)))
    })
}
