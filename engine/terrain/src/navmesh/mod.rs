//! Where one size of body can stand, as convex polygons that are linked at their sides.

mod links;
mod relief;
mod route;
mod surface;
mod tile;
mod walk;

use std::fmt;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use parry3d::partitioning::Bvh;

pub(crate) use self::relief::Relief;
pub use self::route::{Route, Waypoint};
pub(crate) use self::surface::Surface;
pub(crate) use self::tile::{Side, Tile, TilePolygon};
use crate::mesh::{aabb, tree};
use crate::{Mesh, Size, View};

/// A point that is this near to a polygon is on it. Frames and stores round positions.
const ON_POLYGON: f32 = 0.01;

/// An island is large if it has this share of the area of the largest.
const LARGE_ISLAND: f32 = 0.4;

/// A navigation mesh.
pub struct Navmesh {
    mesh: Arc<Mesh>,
    parts: u64,
    size: Size,
    step: f32,
    polygons: Vec<Polygon>,
    tree: Bvh,
}

/// A point on the ground, with its polygon. It means nothing to another [`Navmesh`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Where it is.
    pub at: Vec3,
    polygon: u32,
}

/// One polygon, for drawing.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// Its corners, on the ground.
    pub corners: Vec<Vec3>,
    /// Its area, seen from above.
    pub area: f32,
    /// See [`Navmesh::island`].
    pub island: u32,
}

struct Polygon {
    surface: Arc<Surface>,
    links: Vec<Link>,
    island: u32,
}

/// A stretch of a polygon's side that leads to another polygon.
#[derive(Clone, Copy)]
struct Link {
    to: u32,
    /// In the order of the polygon's corners.
    ends: [Vec2; 2],
}

impl Navmesh {
    pub(crate) fn new(mesh: Arc<Mesh>, parts: u64, size: Size, step: f32, tiles: &[&Tile]) -> Self {
        let polygons = links::join(tiles, View { mesh: &mesh, parts }, step);
        let tree = tree(polygons.iter().map(|it| it.surface.bounds()));
        Self { mesh, parts, size, step, polygons, tree }
    }

    /// The area that a body's centre can be on, in square metres seen from above.
    pub fn area(&self) -> f64 {
        self.polygons.iter().map(|it| f64::from(it.surface.area())).sum()
    }

    /// Every polygon.
    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        self.polygons.iter().map(|Polygon { surface, island, .. }| Outline {
            corners: surface.corners.iter().map(|it| surface.ground(*it, self.view())).collect(),
            area: surface.area(),
            island: *island,
        })
    }

    /// A number that two places share if one can walk between them while no object is solid.
    pub fn island(&self, place: Place) -> u32 {
        self.polygon(place.polygon).island
    }

    /// The place under a body that stands at `feet`, if it is on the mesh.
    pub fn locate(&self, feet: Vec3) -> Option<Place> {
        let reach = Vec3::new(ON_POLYGON, self.step, ON_POLYGON);
        let places = self.places(feet.xz(), [feet - reach, feet + reach], ON_POLYGON);
        nearest(places.into_iter().filter(|it| (it.at.y - feet.y).abs() <= self.step), feet)
    }

    /// The nearest place of each polygon that comes within `distance` of `point`.
    pub fn near(&self, point: Vec3, distance: f32) -> Vec<Place> {
        let mut places = self.places(point.xz(), [point - distance, point + distance], distance);
        places.retain(|it| it.at.distance(point) <= distance);
        places
    }

    /// The nearest of those that no triangle hides from a body at `point`.
    pub fn nearest(&self, point: Vec3, distance: f32) -> Option<Place> {
        self.nearest_of(self.near(point, distance), point)
    }

    /// The place of each floor that comes within `distance` of `point`, seen from above.
    pub fn floors(&self, point: Vec2, distance: f32) -> Vec<Place> {
        let corner = |it: Vec2, y| Vec3::new(it.x, y, it.y);
        let area = [corner(point - distance, f32::MIN), corner(point + distance, f32::MAX)];
        self.places(point, area, distance)
    }

    /// The ground at `point` that is on the island of `home`, and nearest to its height.
    pub fn ground_like(&self, home: Vec3, point: Vec2) -> Option<Vec3> {
        let island = self.island(self.nearest(home, self.size.height)?);
        let floors = self.floors(point, 0.0).into_iter().filter(|it| self.island(*it) == island);
        nearest(floors, home.with_xz(point)).map(|it| it.at)
    }

    /// A place near the middle of the lowest large island, for a level that marks no spawn. The very
    /// largest is often a roof.
    pub fn middle(&self) -> Option<Place> {
        let (mut areas, mut heights) =
            (vec![0.0; self.polygons.len()], vec![0.0; self.polygons.len()]);
        for Polygon { surface, island, .. } in &self.polygons {
            areas[*island as usize] += surface.area();
            heights[*island as usize] += surface.area() * surface.bounds()[0].y;
        }
        let least = areas.iter().copied().fold(0.0, f32::max) * LARGE_ISLAND;
        let large = (0..areas.len()).filter(|it| areas[*it] >= least);
        let middles =
            large.filter_map(|it| Some((self.middle_of(it, areas[it])?, heights[it] / areas[it])));
        let is_buried = |it: &Place| self.view().is_underground(it.at + Vec3::Y * self.step);
        let best =
            middles.min_by(|a, b| is_buried(&a.0).cmp(&is_buried(&b.0)).then(a.1.total_cmp(&b.1)));
        best.map(|(place, _)| place)
    }

    fn middle_of(&self, island: usize, area: f32) -> Option<Place> {
        let members = (0..).zip(&self.polygons).filter(|(_, it)| it.island as usize == island);
        let moments = members.clone().map(|(_, it)| it.surface.centre() * it.surface.area());
        let middle = moments.sum::<Vec2>() / area;
        // A sliver beside a wall is a poor place to start, so small polygons count as further away.
        let cost = |it: &Polygon| it.surface.centre().distance(middle) + 4.0 / it.surface.area();
        let free = members.filter(|(_, it)| it.surface.blockers.is_empty());
        let (index, best) = free.min_by(|a, b| cost(a.1).total_cmp(&cost(b.1)))?;
        Some(self.place(index, best.surface.centre()))
    }

    fn nearest_of(&self, mut places: Vec<Place>, point: Vec3) -> Option<Place> {
        places
            .sort_by(|a, b| a.at.distance_squared(point).total_cmp(&b.at.distance_squared(point)));
        let waist = Vec3::Y * self.size.height / 2.0;
        places.into_iter().find(|it| self.view().sees(point + waist, it.at + waist))
    }

    /// The nearest place to `point` of each polygon in `area` that is within `distance` from above.
    fn places(&self, point: Vec2, area: [Vec3; 2], distance: f32) -> Vec<Place> {
        let place = |index: u32| {
            let at = self.polygon(index).surface.nearest(point);
            (at.distance(point) <= distance).then(|| self.place(index, at))
        };
        let mut places: Vec<_> = self.tree.intersect_aabb(&aabb(area)).filter_map(place).collect();
        places.sort_unstable_by_key(|it| it.polygon);
        places
    }

    fn place(&self, polygon: u32, at: Vec2) -> Place {
        Place { at: self.polygon(polygon).surface.ground(at, self.view()), polygon }
    }

    fn polygon(&self, index: u32) -> &Polygon {
        &self.polygons[index as usize]
    }

    fn view(&self) -> View<'_> {
        View { mesh: &self.mesh, parts: self.parts }
    }
}

impl fmt::Debug for Navmesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Navmesh").field("polygons", &self.polygons.len()).finish_non_exhaustive()
    }
}

fn nearest(places: impl Iterator<Item = Place>, to: Vec3) -> Option<Place> {
    places.min_by(|a, b| a.at.distance_squared(to).total_cmp(&b.at.distance_squared(to)))
}
