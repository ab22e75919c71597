use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use crate::{Rect, Shape};

/// Shapes that never move, indexed by their bounds. A shape is known by its place in the list.
#[derive(Debug)]
pub struct Obstacles {
    shapes: Vec<Shape>,
    index: StaticAABB2DIndex<f32>,
}

impl Obstacles {
    /// Indexes `shapes`, whose coordinates must be finite.
    pub fn new(shapes: Vec<Shape>) -> Self {
        let mut builder = StaticAABB2DIndexBuilder::new(shapes.len());
        for Rect { min, max } in shapes.iter().map(Shape::bounds) {
            builder.add(min.x, min.y, max.x, max.y);
        }
        let index = builder.build().expect("every shape was added");
        Self { shapes, index }
    }

    /// The shapes whose bounds touch `area`. `stack` is scratch space.
    pub fn within<'a>(
        &'a self,
        area: Rect,
        stack: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = (usize, &'a Shape)> {
        let Rect { min, max } = area;
        self.index
            .query_iter_with_stack(min.x, min.y, max.x, max.y, stack)
            .map(|index| (index, &self.shapes[index]))
    }
}
