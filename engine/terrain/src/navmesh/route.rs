//! Finds the way from one place to another.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pathfinding::directed::astar::astar;
use serde::{Deserialize, Serialize};

use super::{Link, Navmesh, Place};

/// A* needs whole numbers, so it counts centimetres.
const COST_PER_METRE: f32 = 100.0;

/// The most polygons that a straight line is followed across before a search is made.
const MAX_CROSSINGS: u32 = 64;

/// How far a body may be from free ground and still find a way, beyond its own radius.
const MAX_START_GAP: f32 = 1.0;

/// A point to go to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Waypoint {
    /// On the floor at this height.
    Exact(Vec3),
    /// On the floor that is nearest to the body's own height, of those that it can get to.
    AnyFloor(Vec2),
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The corners of the way, last first, if there is one.
    pub corners: Option<Vec<Vec2>>,
    /// How many polygons the search has looked at.
    pub steps: u32,
}

/// A polygon that the search has entered, and the polygon and link that it came by.
type Node = (u32, Option<(u32, usize)>);

struct Search<'a> {
    navmesh: &'a Navmesh,
    is_solid: &'a dyn Fn(usize) -> bool,
    steps: u32,
    max_steps: u32,
}

impl Waypoint {
    /// Where it is, seen from above.
    pub fn xz(self) -> Vec2 {
        match self {
            Self::Exact(point) => point.xz(),
            Self::AnyFloor(point) => point,
        }
    }
}

impl Navmesh {
    /// The way from `feet` to free ground that is `within` some distance of `goal`, around the objects
    /// that are solid. `place` is where the body stands, if that is known.
    pub fn route(
        &self,
        (feet, place): (Vec3, Option<Place>),
        goal: Waypoint,
        within: f32,
        is_solid: &dyn Fn(usize) -> bool,
        max_steps: u32,
    ) -> Route {
        let mut search = Search { navmesh: self, is_solid, steps: 1, max_steps };
        let corners = search.run(feet, place, goal, within);
        Route { corners, steps: search.steps }
    }
}

impl Search<'_> {
    fn run(
        &mut self,
        feet: Vec3,
        place: Option<Place>,
        goal: Waypoint,
        within: f32,
    ) -> Option<Vec<Vec2>> {
        let navmesh = self.navmesh;
        let start = place.filter(|it| self.is_free(it.polygon)).or_else(|| {
            let mut near = navmesh.near(feet, navmesh.size.radius + MAX_START_GAP);
            near.retain(|it| self.is_free(it.polygon));
            navmesh.nearest_of(near, feet)
        })?;
        // Most goals are on the ground itself, which is much quicker to look for.
        let reach = within.max(navmesh.size.radius);
        let end = self.end(start, goal, 0.0).or_else(|| self.end(start, goal, reach))?;
        let mut corners = if self.is_straight(start, end) {
            vec![end.at.xz()]
        } else {
            pull_taut(start.at.xz(), &self.links(start, end)?, end.at.xz())
        };
        if Some(start) != place {
            corners.push(start.at.xz());
        }
        Some(corners)
    }

    fn is_free(&self, polygon: u32) -> bool {
        !self.navmesh.polygon(polygon).surface.blockers.iter().any(|it| (self.is_solid)(*it))
    }

    /// The best place within `reach` of `goal` on the island of `start`.
    fn end(&self, start: Place, goal: Waypoint, reach: f32) -> Option<Place> {
        let navmesh = self.navmesh;
        let (wanted_y, most) = match goal {
            Waypoint::Exact(point) => (point.y, navmesh.size.height.max(reach)),
            Waypoint::AnyFloor(_) => (start.at.y, f32::INFINITY),
        };
        let mut places = navmesh.floors(goal.xz(), reach);
        places.retain(|it| {
            (it.at.y - wanted_y).abs() <= most
                && navmesh.island(*it) == navmesh.island(start)
                && self.is_free(it.polygon)
        });
        super::nearest(places.into_iter(), Vec3::new(goal.xz().x, wanted_y, goal.xz().y))
    }

    fn is_straight(&mut self, start: Place, end: Place) -> bool {
        let (from, to, mut polygon) = (start.at.xz(), end.at.xz(), start.polygon);
        let is_crossed = |link: &&Link| {
            let [right, left] = link.ends;
            (to - from).perp_dot(right - from) <= 0.0
                && (to - from).perp_dot(left - from) >= 0.0
                && (left - right).perp_dot(to - right) < 0.0
        };
        for _ in 0..MAX_CROSSINGS {
            if polygon == end.polygon {
                return true;
            }
            match self.navmesh.polygon(polygon).links.iter().find(is_crossed) {
                Some(link) if self.is_free(link.to) => polygon = link.to,
                _ => break,
            }
        }
        false
    }

    /// The ends of each link on the shortest way.
    fn links(&mut self, start: Place, end: Place) -> Option<Vec<[Vec2; 2]>> {
        let (navmesh, from, to) = (self.navmesh, start.at.xz(), end.at.xz());
        let ends = |(polygon, link): (u32, usize)| navmesh.polygon(polygon).links[link].ends;
        let point = |(_, by): &Node| by.map_or(from, |it| crossing(ends(it), from, to));
        let cost = |a: Vec2, b: Vec2| (a.distance(b) * COST_PER_METRE) as u32;
        let successors = |node: &Node| {
            self.steps += 1;
            let links = navmesh.polygon(node.0).links.iter().enumerate();
            let links = links.filter(|(_, link)| {
                let is_back = node.1.is_some_and(|(polygon, _)| polygon == link.to);
                self.steps <= self.max_steps && !is_back && self.is_free(link.to)
            });
            let (here, nodes) = (point(node), links.map(|(at, it)| (it.to, Some((node.0, at)))));
            nodes.map(|it| (it, cost(here, point(&it)))).collect::<Vec<_>>()
        };
        let estimate = |node: &Node| cost(point(node), to);
        let (nodes, _) =
            astar(&(start.polygon, None), successors, estimate, |it| it.0 == end.polygon)?;
        Some(nodes.into_iter().filter_map(|(_, by)| by.map(ends)).collect())
    }
}

/// The point of a link that is nearest to the straight line from `from` to `to`. Measuring a way by
/// these, and not by the links' middles, keeps it straight across large polygons.
fn crossing([a, b]: [Vec2; 2], from: Vec2, to: Vec2) -> Vec2 {
    let [side_a, side_b] = [a, b].map(|it| (to - from).perp_dot(it - from));
    let detour = |it: Vec2| it.distance(from) + it.distance(to);
    if side_a * side_b < 0.0 {
        a.lerp(b, side_a / (side_a - side_b))
    } else if detour(a) < detour(b) {
        a
    } else {
        b
    }
}

/// The corners of the shortest line through `links`, last first. This is the funnel algorithm.
fn pull_taut(from: Vec2, links: &[[Vec2; 2]], to: Vec2) -> Vec<Vec2> {
    let link = |index: usize| links.get(index).copied().unwrap_or([to; 2]);
    let (mut corners, mut apex, mut next) = (Vec::new(), from, 0);
    // The funnel's right and left edge, each with the index of the link that it ends at.
    let mut edges = [(from, 0); 2];
    'links: while next <= links.len() {
        for (side, inwards) in [(0, 1.0), (1, -1.0)] {
            let (point, (other, other_link)) = (link(next)[side], edges[1 - side]);
            let turn = |edge: Vec2| (edge - apex).perp_dot(point - apex) * inwards;
            if turn(edges[side].0) < 0.0 {
                continue;
            }
            if turn(other) <= 0.0 {
                edges[side] = (point, next);
                continue;
            }
            corners.push(other);
            apex = other;
            edges = [(other, other_link); 2];
            next = other_link + 1;
            continue 'links;
        }
        next += 1;
    }
    corners.push(to);
    corners.dedup();
    corners.reverse();
    corners
}
