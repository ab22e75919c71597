//! Shapes as editors draw them, which any affine transform takes to others of their kind.

use std::f64::consts::TAU;

use glam::{DAffine2, DVec2};
use serde_json::{Value as Json, json};

/// Lengths that differ by less are the same, but for rounding.
const EPSILON: f64 = 1e-6;

/// How far inside an ellipse the polygon that stands for it may lie.
const MAX_SAG: f64 = 0.001;

/// The size of an object that is drawn as a point or a line.
const MIN_SIZE: f64 = 0.001;

#[derive(Clone, Debug)]
pub(super) enum DrawnShape {
    /// The square from (0, 0) to (1, 1), transformed.
    Box(DAffine2),
    /// The disc inside that square, transformed.
    Ellipse(DAffine2),
    Polygon(Vec<DVec2>),
    Line(Vec<DVec2>),
    Point(DVec2),
}

/// An axis-aligned rectangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) min: DVec2,
    pub(super) max: DVec2,
}

impl Extent {
    /// The extent of nothing, which a union leaves no trace of.
    pub(super) const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };

    pub(super) fn new(min: DVec2, size: DVec2) -> Self {
        Self { min, max: min + size }
    }

    pub(super) fn of(shapes: &[DrawnShape]) -> Self {
        shapes.iter().map(DrawnShape::extent).fold(Self::EMPTY, Self::union)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn moved(self, offset: DVec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    pub(super) fn centre(self) -> DVec2 {
        self.min.midpoint(self.max)
    }

    pub(super) fn size(self) -> DVec2 {
        self.max - self.min
    }

    /// What takes the square from (0, 0) to (1, 1) here.
    pub(super) fn frame(self) -> DAffine2 {
        DAffine2::from_translation(self.min) * DAffine2::from_scale(self.size())
    }

    pub(super) fn footprint(self) -> Json {
        let size = self.size().max(DVec2::splat(MIN_SIZE));
        json!({"at": self.centre().to_array(), "size": size.to_array()})
    }

    pub(super) fn json(self) -> Json {
        json!({"min": self.min.to_array(), "max": self.max.to_array()})
    }
}

impl DrawnShape {
    /// A box with half discs at its ends.
    pub(super) fn capsule(extent: Extent) -> Vec<Self> {
        let end = DVec2::splat(extent.size().min_element());
        let inset = (extent.size() - end).normalize_or_zero() * end / 2.0;
        let ends =
            [extent.min, extent.max - end].map(|it| Self::Ellipse(Extent::new(it, end).frame()));
        if inset == DVec2::ZERO {
            return ends[..1].to_vec();
        }
        let middle = Extent { min: extent.min + inset, max: extent.max - inset };
        ends.into_iter().chain([Self::Box(middle.frame())]).collect()
    }

    pub(super) fn transformed(&self, by: DAffine2) -> Self {
        let each = |points: &[DVec2]| points.iter().map(|it| by.transform_point2(*it)).collect();
        match self {
            Self::Box(frame) => Self::Box(by * *frame),
            Self::Ellipse(frame) => Self::Ellipse(by * *frame),
            Self::Polygon(points) => Self::Polygon(each(points)),
            Self::Line(points) => Self::Line(each(points)),
            Self::Point(point) => Self::Point(by.transform_point2(*point)),
        }
    }

    pub(super) fn moved(&self, offset: DVec2) -> Self {
        self.transformed(DAffine2::from_translation(offset))
    }

    pub(super) fn extent(&self) -> Extent {
        if let Self::Ellipse(frame) = self {
            let size = DVec2::from([0, 1].map(|axis| frame.matrix2.row(axis).length()));
            return Extent::new(centre(frame) - size / 2.0, size);
        }
        let corners = self.corners().into_iter().map(|it| Extent::new(it, DVec2::ZERO));
        corners.fold(Extent::EMPTY, Extent::union)
    }

    /// The points of its outline, in order.
    pub(super) fn corners(&self) -> Vec<DVec2> {
        match self {
            Self::Box(frame) => [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y]
                .map(|corner| frame.transform_point2(corner))
                .to_vec(),
            Self::Ellipse(frame) => {
                let radius = sides(frame).max_element() / 2.0;
                let count = (TAU * (radius / (8.0 * MAX_SAG)).sqrt()).clamp(16.0, 512.0) as u32;
                let count = count.next_multiple_of(4);
                let rim =
                    (0..count).map(|it| DVec2::from_angle(TAU * f64::from(it) / f64::from(count)));
                rim.map(|it| frame.transform_point2(it / 2.0 + 0.5)).collect()
            }
            Self::Polygon(points) | Self::Line(points) => points.clone(),
            Self::Point(point) => vec![*point],
        }
    }

    /// The points of an endless walk around a polygon, or along a line and back.
    pub(super) fn round_trip(&self) -> Option<Vec<DVec2>> {
        match self {
            Self::Polygon(points) => Some(points.clone()),
            Self::Line(points) => Some(match &points[..] {
                [first, .., last] if first == last => points[..points.len() - 1].to_vec(),
                [_, between @ .., _] => {
                    points.iter().chain(between.iter().rev()).copied().collect()
                }
                _ => points.clone(),
            }),
            _ => None,
        }
    }

    /// Whether it is a box or an ellipse without width or without length.
    pub(super) fn is_flat(&self) -> bool {
        matches!(self, Self::Box(it) | Self::Ellipse(it) if sides(it).min_element() < MIN_SIZE)
    }

    /// Whether it is a box whose sides run along the axes.
    pub(super) fn is_upright_box(&self) -> bool {
        let is_on_axis = |side: DVec2| side.abs().min_element() < EPSILON;
        matches!(self, Self::Box(it) if is_on_axis(it.x_axis) && is_on_axis(it.y_axis))
    }

    /// The keys that give a placement this very shape, if a zone file has any.
    pub(super) fn footprint(&self) -> Option<Json> {
        let frame = match self {
            Self::Box(frame) | Self::Ellipse(frame) => frame,
            Self::Point(_) => return Some(self.extent().footprint()),
            Self::Polygon(_) | Self::Line(_) => return None,
        };
        let (at, size) = (centre(frame).to_array(), sides(frame).max(DVec2::splat(MIN_SIZE)));
        if frame.x_axis.dot(frame.y_axis).abs() > EPSILON * size.element_product() {
            return None;
        }
        let across = frame.x_axis.try_normalize().unwrap_or(-frame.y_axis.perp());
        // Yaw turns from Z toward X, against the editors' clockwise angles.
        let yaw = if across == DVec2::ZERO { 0.0 } else { -across.to_angle() };
        match self {
            Self::Ellipse(_) if (size.x - size.y).abs() > EPSILON => None,
            Self::Ellipse(_) => Some(json!({"at": at, "radius": (size.x / 2.0).max(MIN_SIZE)})),
            _ if yaw.abs() < EPSILON => Some(json!({"at": at, "size": size.to_array()})),
            _ => Some(json!({"at": at, "size": size.to_array(), "yaw": yaw})),
        }
    }

    /// What a designer would call it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Box(_) => "a skewed box",
            Self::Ellipse(_) => "an ellipse",
            Self::Polygon(_) => "a polygon",
            Self::Line(_) => "a polyline",
            Self::Point(_) => "a point",
        }
    }
}

fn centre(frame: &DAffine2) -> DVec2 {
    frame.transform_point2(DVec2::splat(0.5))
}

fn sides(frame: &DAffine2) -> DVec2 {
    DVec2::new(frame.x_axis.length(), frame.y_axis.length())
}
