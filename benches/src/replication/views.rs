//! Plain interest: a grid that recomputes and diffs every view in each tick.

use glam::Vec2;

use super::scenario::Scenario;

/// What became of a mover in one view.
pub enum Sight {
    /// It is new there.
    Entered,
    /// It was there before.
    Stayed,
    /// It is gone.
    Left,
}

/// Each observer's movers.
pub struct Views {
    /// A radius wide, in rows.
    cells: Vec<Vec<(Vec2, u32)>>,
    columns: usize,
    radius: f32,
    held: Vec<Vec<u32>>,
    before: Vec<u32>,
    /// By mover: `stamp` if the view at hand held it and has yet to find it again.
    marks: Vec<u32>,
    stamp: u32,
}

impl Views {
    /// Empty views.
    pub fn new(scenario: &Scenario) -> Self {
        let columns = (scenario.side / scenario.view_radius) as usize + 1;
        Self {
            cells: vec![Vec::new(); columns * columns],
            columns,
            radius: scenario.view_radius,
            held: vec![Vec::new(); scenario.observers],
            before: Vec::new(),
            marks: vec![0; scenario.positions.len()],
            stamp: 0,
        }
    }

    /// Sorts the movers into cells.
    pub fn index(&mut self, scenario: &Scenario) {
        self.cells.iter_mut().for_each(Vec::clear);
        for (mover, &at) in (0..).zip(&scenario.positions) {
            let [column, row] = cell_of(at, self.radius);
            self.cells[row * self.columns + column].push((at, mover));
        }
    }

    /// Recomputes the view of an observer who is at `eye`.
    pub fn diff(&mut self, observer: usize, eye: Vec2, mut tell: impl FnMut(u32, Sight)) {
        let Self { cells, columns, radius, held, before, marks, stamp } = self;
        let (held, radius) = (&mut held[observer], *radius);
        std::mem::swap(held, before);
        held.clear();
        *stamp += 1;
        before.iter().for_each(|mover| marks[*mover as usize] = *stamp);

        let [across, down] =
            cell_of(eye, radius).map(|it| it.saturating_sub(1)..(it + 2).min(*columns));
        for row in down {
            for (at, mover) in cells[row * *columns..][across.clone()].iter().flatten() {
                if at.distance_squared(eye) <= radius * radius {
                    held.push(*mover);
                }
            }
        }
        for &mover in held.iter() {
            let was_held = std::mem::take(&mut marks[mover as usize]) == *stamp;
            tell(mover, if was_held { Sight::Stayed } else { Sight::Entered });
        }
        let gone = before.iter().filter(|mover| marks[**mover as usize] == *stamp);
        gone.for_each(|mover| tell(*mover, Sight::Left));
    }
}

fn cell_of(at: Vec2, radius: f32) -> [usize; 2] {
    (at / radius).to_array().map(|it| it as usize)
}
