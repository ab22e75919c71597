use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use crate::{Error, Presence, Rect, Shape};

/// Something that never moves: a wall, a door, a whole layer of tiles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Obstacle {
    /// The pieces that it is made of.
    pub shapes: Vec<Shape>,
    /// Its layer, world states and heights.
    pub presence: Presence,
}

impl From<Shape> for Obstacle {
    fn from(shape: Shape) -> Self {
        vec![shape].into()
    }
}

impl From<Vec<Shape>> for Obstacle {
    fn from(shapes: Vec<Shape>) -> Self {
        Self { shapes, presence: Presence::default() }
    }
}

/// Obstacles indexed by their bounds. An obstacle is known by its place in the list.
#[derive(Debug)]
pub struct Obstacles {
    /// Each shape with the index of its obstacle.
    shapes: Vec<(usize, Shape)>,
    presences: Vec<Presence>,
    index: StaticAABB2DIndex<f32>,
}

impl Default for Obstacles {
    fn default() -> Self {
        Self::new(None::<Shape>).expect("an empty list holds nothing invalid")
    }
}

impl Obstacles {
    /// Checks and indexes `obstacles`.
    pub fn new(obstacles: impl IntoIterator<Item = impl Into<Obstacle>>) -> Result<Self, Error> {
        let (mut shapes, mut presences) = (Vec::new(), Vec::new());
        for (index, obstacle) in obstacles.into_iter().map(Into::into).enumerate() {
            obstacle.presence.validate()?;
            obstacle.shapes.iter().try_for_each(Shape::validate)?;
            presences.push(obstacle.presence);
            shapes.extend(obstacle.shapes.into_iter().map(|shape| (index, shape)));
        }
        let mut builder = StaticAABB2DIndexBuilder::new(shapes.len());
        for Rect { min, max } in shapes.iter().map(|(_, shape)| shape.bounds()) {
            builder.add(min.x, min.y, max.x, max.y);
        }
        let index = builder.build().expect("every shape was added");
        Ok(Self { shapes, presences, index })
    }

    /// The presence of each obstacle, by its index.
    pub fn presences(&self) -> &[Presence] {
        &self.presences
    }

    /// Changes an obstacle's layer, world states and heights.
    pub fn set_presence(&mut self, obstacle: usize, presence: Presence) -> Result<(), Error> {
        presence.validate()?;
        *self.presences.get_mut(obstacle).ok_or(Error::NoSuchObstacle(obstacle))? = presence;
        Ok(())
    }

    /// The shapes whose bounds touch `area`, each with the index of its obstacle, which can thus
    /// come more than once. `stack` is scratch space.
    pub fn within<'a>(
        &'a self,
        area: Rect,
        stack: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = (usize, &'a Shape)> {
        let Rect { min, max } = area;
        self.index
            .query_iter_with_stack(min.x, min.y, max.x, max.y, stack)
            .map(|index| (self.shapes[index].0, &self.shapes[index].1))
    }
}
