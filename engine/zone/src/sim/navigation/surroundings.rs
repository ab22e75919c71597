use std::sync::Arc;

use glam::Vec2;
use zoned_contact::tolerances::MIN_RADIUS;
use zoned_contact::{Body, Obstacles, Rect, Shape, Stance};

use crate::sim::walker::Goal;

/// Looking at this many shapes counts as one more step of work.
const SHAPES_PER_STEP: usize = 16;

/// What is in one pawn's way, as it was when the pawn asked. A search may outlast the tick.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub(super) obstacles: Obstacles,
    /// Whether each level object is solid. Obstacles beyond the list are walls.
    pub(super) solid: Arc<[bool]>,
    pub(super) stance: Stance,
}

/// Answers questions about a [`Surroundings`], and counts the work.
#[derive(Default)]
pub(super) struct Surveyor {
    stack: Vec<usize>,
    shapes: Vec<(usize, Shape)>,
    pub(super) steps: u32,
}

impl Surroundings {
    /// A box may turn on its way, so it plans as the circle around it.
    pub(super) fn radius(&self) -> f32 {
        self.stance.body.outer_radius()
    }
}

impl Surveyor {
    /// Whether the pawn can walk straight from one point to another.
    pub(super) fn is_clear(&mut self, surroundings: &Surroundings, from: Vec2, to: Vec2) -> bool {
        self.look(surroundings, Rect { min: from.min(to), max: from.max(to) });
        self.allows(surroundings, from, to)
    }

    /// Whether nothing stands between `from` and the goal, or on it.
    pub(super) fn sees(&mut self, surroundings: &Surroundings, from: Vec2, goal: &Goal) -> bool {
        self.look(surroundings, Rect { min: from.min(goal.at.xz()), max: from.max(goal.at.xz()) });
        let mut others = self.shapes.iter().filter(|(index, _)| Some(*index) != goal.object);
        others.all(|(_, shape)| {
            shape.separation(goal.at.xz()).distance >= 0.0
                && !Body::circle(from, MIN_RADIUS).runs_into(shape, goal.at.xz() - from)
        })
    }

    /// Gathers what the pawn could meet with its centre in `area`.
    pub(super) fn look(
        &mut self,
        Surroundings { obstacles, solid, stance }: &Surroundings,
        area: Rect,
    ) {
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
    pub(super) fn allows(&self, surroundings: &Surroundings, from: Vec2, to: Vec2) -> bool {
        let body = Body::circle(from, surroundings.radius());
        !self.shapes.iter().any(|(_, shape)| body.runs_into(shape, to - from))
    }
}
