//! What never moves, and how one body moves among it.

mod body;
mod stance;
mod sweep;

use std::sync::Arc;

use glam::Vec2;
use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

pub use self::body::Body;
pub use self::stance::Stance;
pub use self::sweep::Sweep;
pub(crate) use self::sweep::slide_among;
use crate::tolerances::SKIN;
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
///
/// Clones share their memory, except for presences once those differ.
#[derive(Clone, Debug)]
pub struct Obstacles {
    /// Each shape with the index of its obstacle.
    shapes: Arc<[(usize, Shape)]>,
    /// Those of each shape.
    bounds: Arc<[Rect]>,
    presences: Arc<[Presence]>,
    index: Arc<StaticAABB2DIndex<f32>>,
    /// The obstacle that stops every body, whatever its filters.
    enclosure: Option<usize>,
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
        let bounds: Arc<[Rect]> = shapes.iter().map(|(_, shape)| shape.bounds()).collect();
        for Rect { min, max } in bounds.iter() {
            builder.add(min.x, min.y, max.x, max.y);
        }
        let index = builder.build().expect("every shape was added");
        let (shapes, presences) = (shapes.into(), presences.into());
        Ok(Self { shapes, bounds, presences, index: index.into(), enclosure: None })
    }

    /// `obstacles`, and after them one more around `bounds` that no body is let through.
    pub fn enclosed(mut obstacles: Vec<Obstacle>, bounds: Rect) -> Result<Self, Error> {
        let enclosure = Some(obstacles.len());
        obstacles.push(bounds.enclosure().to_vec().into());
        Ok(Self { enclosure, ..Self::new(obstacles)? })
    }

    /// Whether filters let `obstacle` stop a body at `presence` that meets the layers in `mask`.
    #[inline]
    pub fn stops(&self, obstacle: usize, presence: &Presence, mask: u32) -> bool {
        self.presences[obstacle].is_met_by(presence, mask) || self.enclosure == Some(obstacle)
    }

    /// Whether `stance` is clear of the obstacles that it meets and that are `solid`.
    pub fn has_room(&self, stance: &Stance, solid: impl Fn(usize) -> bool) -> bool {
        self.entered(stance, solid, &mut Vec::new()).next().is_none()
    }

    /// How much of `rise`, which is negative for a fall, `stance` can take before it meets an
    /// obstacle that is `solid`.
    pub fn headroom(&self, stance: &Stance, rise: f32, solid: impl Fn(usize) -> bool) -> f32 {
        let (own, way) = (stance.presence.heights, stance.stretched(rise + SKIN.copysign(rise)));
        self.entered(&way, solid, &mut Vec::new()).fold(rise, |rise, index| {
            let other = self.presences[index].heights;
            if rise > 0.0 {
                rise.min((other.bottom() - own.top() - SKIN).max(0.0))
            } else {
                rise.max((other.top() - own.bottom() + SKIN).min(0.0))
            }
        })
    }

    fn entered<'a>(
        &'a self,
        stance: &Stance,
        solid: impl Fn(usize) -> bool,
        stack: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = usize> {
        let area = Rect::around(stance.body.position, Vec2::splat(stance.body.outer_radius()));
        self.within(area, stack).filter_map(move |(index, shape)| {
            let stops = self.stops(index, &stance.presence, stance.mask) && solid(index);
            (stops && stance.is_in(shape)).then_some(index)
        })
    }

    /// The presence of each obstacle, by its index.
    pub fn presences(&self) -> &[Presence] {
        &self.presences
    }

    /// Changes an obstacle's layer, world states and heights.
    pub fn set_presence(&mut self, obstacle: usize, presence: Presence) -> Result<(), Error> {
        presence.validate()?;
        self.presence_mut(obstacle).map(|it| *it = presence)
    }

    pub(crate) fn presence_mut(&mut self, obstacle: usize) -> Result<&mut Presence, Error> {
        Arc::make_mut(&mut self.presences).get_mut(obstacle).ok_or(Error::NoSuchObstacle(obstacle))
    }

    /// The shapes whose bounds touch `area`, each with the index of its obstacle, which can thus
    /// come more than once. `stack` is scratch space.
    pub fn within<'a>(
        &'a self,
        area: Rect,
        stack: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = (usize, &'a Shape)> {
        self.shapes_within(area, stack).map(|index| self.shape(index))
    }

    /// The indices of the shapes whose bounds touch `area`. Any two come in the same order for
    /// every area.
    pub(crate) fn shapes_within<'a>(
        &'a self,
        Rect { min, max }: Rect,
        stack: &'a mut Vec<usize>,
    ) -> impl Iterator<Item = usize> {
        self.index.query_iter_with_stack(min.x, min.y, max.x, max.y, stack)
    }

    /// The shape at `index`, after the index of its obstacle.
    #[inline]
    pub(crate) fn shape(&self, index: usize) -> (usize, &Shape) {
        (self.shapes[index].0, &self.shapes[index].1)
    }

    /// The bounds of the shape at `index`.
    #[inline]
    pub(crate) fn bounds(&self, index: usize) -> Rect {
        self.bounds[index]
    }
}
