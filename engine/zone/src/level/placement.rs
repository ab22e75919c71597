use std::fmt;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Rect, Separation, Shape};
use zoned_content::World;
use zoned_objects::{Definition, Properties, Record, Scope};

/// A placement with its definition.
pub(crate) struct Object {
    pub(crate) placement: zoned_content::Placement,
    pub(crate) definition: Arc<Definition>,
    /// What every owner without a record of its own sees.
    pub(crate) initial: Record,
}

impl Object {
    pub(super) fn new(world: &World, placement: zoned_content::Placement) -> Self {
        let definition = world.definitions[&placement.definition].clone();
        Self { placement, initial: definition.initial_record(), definition }
    }

    /// Its centre at `now_ms`, for the owner of `record`.
    pub(crate) fn centre(&self, record: &Record, now_ms: u64) -> Vec3 {
        self.placement
            .path
            .as_ref()
            .map_or(self.placement.at, |path| path.position(record.stamp_ms, now_ms))
    }

    /// How `point` lies to the footprint, when the object's centre is at `centre`.
    pub(crate) fn separation(&self, centre: Vec3, point: Vec2) -> Separation {
        self.placement.footprint.separation(point - (centre - self.placement.at).xz())
    }

    /// Which way it faces as it is placed.
    pub(crate) fn yaw(&self) -> f32 {
        match self.placement.footprint {
            Shape::RotatedBox { axis, .. } => libm::atan2f(-axis.y, axis.x),
            _ => 0.0,
        }
    }

    /// How far from where it is placed it ever reaches.
    pub(crate) fn extent(&self) -> f32 {
        let zoned_content::Placement { footprint, at, path, .. } = &self.placement;
        let own = match *footprint {
            Shape::Circle { radius, .. } => radius,
            Shape::RotatedBox { half, .. } => half.length(),
            _ => footprint.bounds().max.distance(at.xz()),
        };
        own + path.iter().flat_map(|it| &it.points).map(|it| it.distance(*at)).fold(0.0, f32::max)
    }

    /// All the ground that it ever covers.
    pub(super) fn range(&self) -> Shape {
        let zoned_content::Placement { footprint, at, path, .. } = &self.placement;
        let Some(path) = path else { return *footprint };
        let Rect { min, max } = footprint.bounds();
        let shifts = path.points.iter().map(|point| (*point - *at).xz());
        let (low, high) =
            shifts.fold((Vec2::ZERO, Vec2::ZERO), |(low, high), it| (low.min(it), high.max(it)));
        Shape::Box(Rect { min: min + low, max: max + high })
    }
}

/// What the map and the catalog say of an object.
#[derive(Clone, Copy)]
pub struct Placement<'a>(&'a Object);

impl<'a> Placement<'a> {
    pub(crate) fn new(object: &'a Object) -> Self {
        Self(object)
    }

    /// Its id in the map.
    pub fn id(self) -> &'a str {
        &self.0.placement.id
    }

    /// The `properties` that the map gives it. Clients are told only those that its definition
    /// lists as `public_properties`.
    pub fn properties(self) -> &'a Properties {
        &self.0.placement.properties
    }

    /// The id of its definition.
    pub fn definition(self) -> &'a str {
        &self.0.definition.id
    }

    /// The definition's `kind`, such as `chest`.
    pub fn kind(self) -> &'a str {
        &self.0.definition.family
    }

    /// Who shares its record.
    pub fn scope(self) -> Scope {
        self.0.definition.scope
    }

    /// The value of a new record.
    pub fn initial_value(self) -> i32 {
        self.0.definition.initial_value
    }
}

impl fmt::Debug for Placement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placement").field("id", &self.id()).finish_non_exhaustive()
    }
}
