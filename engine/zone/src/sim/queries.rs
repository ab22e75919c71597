//! Rays, sphere casts and overlaps.

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::{ALL, ContactWorld, Error, Heights, QueryFilter, Shape, Target};
use zoned_terrain::{Filter, View};

use super::bodies::Bodies;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId};
use crate::records::Records;

/// What a query sees. By default that is the walls, the solid objects and the bodies with a
/// profile, on every layer, in the zone's world state.
///
/// ```
/// # use zoned_zone::*;
/// # use glam::Vec3;
/// # fn shoot(scene: &Scene, archer: PlayerId, eye: Vec3, aim: Vec3) -> Result<(), SceneError> {
/// let hit = scene.raycast(eye, aim, 30.0, Query::by(archer).layers(&["default", "enemies"]))?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Query<'a> {
    layers: Option<&'a [&'a str]>,
    world_states: States<'a>,
    asker: Option<Entity>,
    ignored: Option<Entity>,
}

#[derive(Clone, Copy, Debug, Default)]
enum States<'a> {
    /// The asker's, or else the zone's.
    #[default]
    Own,
    Named(&'a [&'a str]),
    All,
}

impl<'a> Query<'a> {
    /// The default query. It meets `per_player` and `per_party` objects in their initial state.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sees what an entity meets, in its world states and by its own records, and not the entity.
    pub fn by(entity: impl Into<Entity>) -> Self {
        Self { asker: Some(entity.into()), ..Self::default() }
    }

    /// Sees only these layers.
    pub fn layers(self, names: &'a [&'a str]) -> Self {
        Self { layers: Some(names), ..self }
    }

    /// Sees these world states instead.
    pub fn world_states(self, names: &'a [&'a str]) -> Self {
        Self { world_states: States::Named(names), ..self }
    }

    /// Sees every world state.
    pub fn all_world_states(self) -> Self {
        Self { world_states: States::All, ..self }
    }

    /// Does not see this entity.
    pub fn ignoring(self, entity: impl Into<Entity>) -> Self {
        Self { ignored: Some(entity.into()), ..self }
    }
}

/// What a query found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Found {
    /// A player, a pawn or an object.
    Entity(Entity),
    /// A wall, a triangle of a 3D level, or the zone's bounds.
    Wall,
}

/// The first thing in the way of a cast.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What was hit.
    pub found: Found,
    /// How far the cast went. It is 0 for one that starts inside.
    pub distance: f32,
    /// Where the surface was touched.
    pub point: Vec3,
    /// The unit normal of the surface there.
    pub normal: Vec3,
}

/// A query, with the zone that it is put to.
pub(crate) struct Querying<'a> {
    pub(crate) query: Query<'a>,
    pub(crate) bodies: &'a Bodies,
    pub(crate) records: &'a Records,
}

impl Querying<'_> {
    pub(crate) fn sphere_cast(
        &self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        max_distance: f32,
    ) -> Result<Option<Hit>, SceneError> {
        let (hit, triangles) =
            self.ask(|it, filter| it.sphere_cast(origin, radius, direction, max_distance, filter))?;
        let hit = hit.map(|zoned_contact::Hit { target, distance, point, normal }| Hit {
            found: self.found(target),
            distance,
            point,
            normal,
        });
        let limit = hit.map_or(max_distance, |it| it.distance);
        let nearer =
            triangles.and_then(|it| it.sphere_cast(origin, radius, direction.normalize(), limit));
        let wall = |zoned_terrain::Hit { distance, point, normal }| Hit {
            found: Found::Wall,
            distance,
            point,
            normal,
        };
        Ok(nearer.map(wall).or(hit))
    }

    pub(crate) fn overlap_sphere(
        &self,
        centre: Vec3,
        radius: f32,
    ) -> Result<Vec<Found>, SceneError> {
        let mut targets = Vec::new();
        let ((), triangles) =
            self.ask(|it, filter| it.overlap_sphere(centre, radius, filter, &mut targets))?;
        Ok(self.all_found(targets, triangles.is_some_and(|it| it.touches_sphere(centre, radius))))
    }

    pub(crate) fn overlap_box(
        &self,
        centre: Vec3,
        size: Vec3,
        yaw: f32,
    ) -> Result<Vec<Found>, SceneError> {
        let (half, mut targets) = (size / 2.0, Vec::new());
        let shape = Shape::rotated_box(centre.xz(), half.xz(), yaw);
        let heights = Heights::new(centre.y - half.y, centre.y + half.y)?;
        let ((), triangles) =
            self.ask(|it, filter| it.overlap_shape(&shape, heights, filter, &mut targets))?;
        Ok(self.all_found(targets, triangles.is_some_and(|it| it.touches_box(centre, half, yaw))))
    }

    /// What `run` finds among the shapes, and the triangles of a 3D level that the query sees.
    fn ask<T>(
        &self,
        run: impl FnOnce(&ContactWorld, &QueryFilter<'_>) -> Result<T, Error>,
    ) -> Result<(T, Option<View<'_>>), SceneError> {
        let Self { query, bodies, records } = *self;
        let asker = query.asker.map(|it| bodies.existing(it)).transpose()?;
        let viewpoint = asker.and_then(|it| bodies.viewpoint_of(it));
        let ignored = [asker, query.ignored];
        let filter = QueryFilter {
            layers: query.layers.map_or(Ok(ALL), |names| bodies.level.layer_mask(names))?,
            world_states: match query.world_states {
                States::Own => {
                    asker.map_or(records.world_state_mask(), |it| bodies.world_states(it))
                }
                States::Named(names) => bodies.level.world_state_mask(names)?,
                States::All => ALL,
            },
            ignore: ignored.map(|it| Some(bodies.mover(it?).ok()?.body)),
            is_solid: &|it| {
                !ignored.contains(&Some(ObjectId(it).into())) && records.is_solid(viewpoint, it)
            },
        };
        let parts = Filter { layers: filter.layers, world_states: filter.world_states };
        Ok((run(&bodies.contact, &filter)?, bodies.level.terrain().map(|it| it.mesh().view(parts))))
    }

    fn found(&self, target: Target) -> Found {
        match target {
            Target::Body(body) => Found::Entity(self.bodies.owners.of(body)),
            Target::Obstacle(it) if it < self.bodies.level.objects().len() => {
                Found::Entity(ObjectId(it).into())
            }
            Target::Obstacle(_) => Found::Wall,
        }
    }

    fn all_found(&self, targets: Vec<Target>, touches_triangles: bool) -> Vec<Found> {
        let mut found: Vec<_> = targets.into_iter().map(|it| self.found(it)).collect();
        found.extend(touches_triangles.then_some(Found::Wall));
        found.sort_unstable();
        found.dedup();
        found
    }
}
