use std::sync::Arc;

use glam::Vec2;
use zoned_contact::tolerances::MIN_RADIUS;
use zoned_contact::{Body, Obstacles, Rect, Shape, Stance};

/// Looking at this many shapes counts as one more step of work.
const SHAPES_PER_STEP: usize = 16;

/// What is in one pawn's way, as it was when the pawn asked. A search may outlast the tick.
#[derive(Clone)]
pub(super) struct Terrain {
    pub(super) obstacles: Obstacles,
    /// Whether each level object is solid. Obstacles beyond the list are walls.
    pub(super) solid: Arc<[bool]>,
    pub(super) stance: Stance,
}

/// Where a pawn wants to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub(super) at: Vec2,
    /// How near is near enough.
    pub(super) within: f32,
    /// The level object that stands there, and so does not hide the place.
    pub(super) object: Option<usize>,
}

/// Answers questions about a [`Terrain`], and counts the work.
#[derive(Default)]
pub(super) struct Surveyor {
    stack: Vec<usize>,
    shapes: Vec<(usize, Shape)>,
    pub(super) steps: u32,
}

impl Terrain {
    /// A box may turn on its way, so it plans as the circle around it.
    pub(super) fn radius(&self) -> f32 {
        self.stance.body.outer_radius()
    }
}

impl Surveyor {
    /// Whether the pawn can walk straight from one point to another.
    pub(super) fn is_clear(&mut self, terrain: &Terrain, from: Vec2, to: Vec2) -> bool {
        self.look(terrain, Rect { min: from.min(to), max: from.max(to) });
        self.allows(terrain, from, to)
    }

    /// Whether nothing stands between `from` and the goal, or on it.
    pub(super) fn sees(&mut self, terrain: &Terrain, from: Vec2, goal: &Goal) -> bool {
        self.look(terrain, Rect { min: from.min(goal.at), max: from.max(goal.at) });
        let mut others = self.shapes.iter().filter(|(index, _)| Some(*index) != goal.object);
        others.all(|(_, shape)| {
            shape.separation(goal.at).distance >= 0.0
                && !Body::circle(from, MIN_RADIUS).runs_into(shape, goal.at - from)
        })
    }

    /// Gathers what the pawn could meet with its centre in `area`.
    pub(super) fn look(&mut self, Terrain { obstacles, solid, stance }: &Terrain, area: Rect) {
        let near = obstacles.within(area.grown(stance.body.outer_radius()), &mut self.stack);
        let stopping = near.filter(|(index, _)| {
            obstacles.stops(*index, &stance.presence, stance.mask)
                && solid.get(*index).is_none_or(|it| *it)
        });
        self.shapes.clear();
        self.shapes.extend(stopping.map(|(index, shape)| (index, *shape)));
        self.steps += 1 + (self.shapes.len() / SHAPES_PER_STEP) as u32;
    }

    /// [`Surveyor::is_clear`] within the area that was last looked at.
    pub(super) fn allows(&self, terrain: &Terrain, from: Vec2, to: Vec2) -> bool {
        let body = Body::circle(from, terrain.radius());
        !self.shapes.iter().any(|(_, shape)| body.runs_into(shape, to - from))
    }
}
