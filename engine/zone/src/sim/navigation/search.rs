//! A* on a lattice that is never built, a few steps at a time.
//!
//! `pathfinding`'s `astar` cannot be paused, but its Dijkstra iterator can. With each edge's cost
//! reduced by the fall in the estimate, the two visit the same points in the same order.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};
use pathfinding::directed::dijkstra::{DijkstraReachableItem, dijkstra_reach};
use zoned_contact::Rect;

use super::surroundings::{Surroundings, Surveyor};
use crate::sim::walker::Goal;

/// The costs of a step along an axis and of a diagonal one.
const STRAIGHT: i32 = 70;
const DIAGONAL: i32 = 99;

/// A point of the lattice, or else the pawn's own place.
type Node = Option<[i32; 2]>;

pub(super) struct Search {
    surroundings: Surroundings,
    start: Vec2,
    goal: Goal,
    cell_size: f32,
    steps_left: u32,
    frontier: Box<dyn Iterator<Item = DijkstraReachableItem<Node, i32>> + Send>,
    parents: BTreeMap<Node, Node>,
}

pub(super) enum Progress {
    Searching,
    /// The corners of the way, last first.
    Found(Vec<Vec2>),
    NoWay,
}

impl Search {
    pub(super) fn new(
        surroundings: Surroundings,
        goal: Goal,
        cell_size: f32,
        steps_left: u32,
    ) -> Self {
        let start = surroundings.stance.body.position;
        let (ground, mut surveyor) = (surroundings.clone(), Surveyor::default());
        let end = (goal.at.xz() / cell_size).round().as_ivec2();
        let estimate = move |point: IVec2| {
            let way = (point - end).abs();
            STRAIGHT * way.max_element() + (DIAGONAL - STRAIGHT) * way.min_element()
        };
        let successors = move |node: &Node| {
            let from = place(*node, start, cell_size);
            let centre = (from / cell_size).round().as_ivec2();
            let here = node.map_or(0, |_| estimate(centre));
            surveyor.look(&ground, Rect::around(from, Vec2::splat(1.5 * cell_size)));
            surveyor.steps = 0;
            let around: [_; 9] = std::array::from_fn(|index| {
                let step = IVec2::new(index as i32 % 3 - 1, index as i32 / 3 - 1);
                let cost = [0, STRAIGHT, DIAGONAL][step.length_squared() as usize];
                let next = Some((centre + step).to_array());
                let is_open = surveyor.allows(&ground, from, place(next, start, cell_size));
                is_open.then(|| (next, cost + estimate(centre + step) - here))
            });
            around.into_iter().flatten()
        };
        let frontier = Box::new(dijkstra_reach(&None, successors));
        Self {
            surroundings,
            start,
            goal,
            cell_size,
            steps_left,
            frontier,
            parents: BTreeMap::new(),
        }
    }

    /// Visits points until `surveyor` has counted `until` steps.
    pub(super) fn advance(&mut self, surveyor: &mut Surveyor, until: u32) -> Progress {
        let reach = self.goal.within.max(1.5 * self.cell_size);
        while surveyor.steps < until {
            let Some(visit) = self.frontier.next().filter(|_| self.steps_left > 0) else {
                return Progress::NoWay;
            };
            surveyor.steps += 1;
            self.steps_left -= 1;
            self.parents.extend(visit.parent.map(|parent| (visit.node, parent)));
            let at = place(visit.node, self.start, self.cell_size);
            if at.distance(self.goal.at.xz()) <= reach
                && surveyor.sees(&self.surroundings, at, &self.goal)
            {
                return Progress::Found(self.corners(visit.node, surveyor));
            }
        }
        Progress::Searching
    }

    /// Pulls the way taut, from its end backwards.
    fn corners(&self, last: Node, surveyor: &mut Surveyor) -> Vec<Vec2> {
        let nodes = std::iter::successors(Some(last), |node| self.parents.get(node).copied());
        let mut points = nodes.map(|node| place(node, self.start, self.cell_size)).peekable();
        let end = place(last, self.start, self.cell_size);
        let is_reachable = surveyor.is_clear(&self.surroundings, end, self.goal.at.xz());
        let mut corners = vec![if is_reachable { self.goal.at.xz() } else { end }];
        while let (Some(point), Some(before)) = (points.next(), points.peek()) {
            if !surveyor.is_clear(&self.surroundings, *before, corners[corners.len() - 1]) {
                corners.push(point);
            }
        }
        corners
    }
}

fn place(node: Node, start: Vec2, cell_size: f32) -> Vec2 {
    node.map_or(start, |point| IVec2::from(point).as_vec2() * cell_size)
}
