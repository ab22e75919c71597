use std::rc::Rc;

use glam::{DAffine2, DVec2, dvec2};

use super::tileset::{Stamp, Tilesets};
use super::{Importer, class_of};
use crate::import::editor_map::Thing;
use crate::import::grid::{Grid, Orientation};
use crate::import::property::{Properties, overlay};
use crate::import::shape::{DrawnShape, Extent};
use crate::reader::Value;

/// All of an object that a template can give it.
#[derive(Clone, Default)]
pub(super) struct Object {
    name: String,
    class: String,
    properties: Properties,
    size: DVec2,
    /// In degrees, clockwise.
    rotation: f64,
    outline: Outline,
    stamp: Option<Stamp>,
}

#[derive(Clone, Default)]
enum Outline {
    /// A rectangle, or the frame of a text.
    #[default]
    Rectangle,
    Ellipse,
    Capsule,
    Fixed(DrawnShape),
}

impl Object {
    /// The object as saved, over its template if it has one.
    pub(super) fn read(
        importer: &Importer<'_>,
        value: &Value<'_>,
        tilesets: &Tilesets,
    ) -> Option<Self> {
        let mut object = match value.get("template") {
            Some(path) => Self::clone(&*Self::template(importer, &path)?),
            None => Self::default(),
        };
        for (field, own) in
            [(&mut object.name, value.label("name")), (&mut object.class, class_of(value))]
        {
            if !own.is_empty() {
                own.clone_into(field);
            }
        }
        let outline = Outline::read(value);
        let size = match outline {
            Some(Outline::Fixed(_)) => value.pair(["width", "height"], 0.0),
            _ => value.coordinates(["width", "height"]),
        };
        if size.min_element() > 0.0 || value.get("template").is_none() {
            object.size = size;
        }
        if let Some(rotation) = value.written("rotation") {
            object.rotation = rotation.decimal()?;
        }
        if let Some(gid) = value.get("gid") {
            object.stamp = tilesets.stamp(gid.natural()?, &gid);
        }
        object.outline = outline.unwrap_or(object.outline);
        object.properties = overlay(object.properties, importer.properties(value));
        Some(object)
    }

    /// A template counts tiles by its own tileset, not by the map's.
    fn template(importer: &Importer<'_>, path: &Value<'_>) -> Option<Rc<Self>> {
        importer.include("template", path, &importer.templates, |root| {
            let tilesets = Tilesets::read(importer, root.get("tileset").as_slice());
            Self::read(importer, &root.need("object")?, &tilesets).map(Rc::new)
        })
    }

    /// The object on the screen, with what its tile and its class give it. Nothing if the map has
    /// grown too large.
    pub(super) fn draw(
        self,
        importer: &Importer<'_>,
        value: &Value<'_>,
        grid: Grid,
    ) -> Option<Thing> {
        let placed = DAffine2::from_angle_translation(
            self.rotation.to_radians(),
            grid.pixels * value.coordinates(["x", "y"]),
        );
        let mut thing = match &self.stamp {
            Some(stamp) => {
                let size =
                    DVec2::select(self.size.cmpeq(DVec2::ZERO), stamp.tile().size, self.size);
                let usual =
                    dvec2(if grid.orientation == Orientation::Isometric { 0.5 } else { 0.0 }, 1.0);
                let target = Extent::new(-stamp.tileset.alignment.unwrap_or(usual) * size, size);
                stamp.thing(target, grid).transformed(placed)
            }
            None => Thing { shapes: self.outline.shapes(self.size), ..Thing::default() }
                .transformed(placed * DAffine2::from_mat2(grid.pixels)),
        };
        if !self.class.is_empty() {
            thing.class = self.class;
        }
        let inherited = overlay(importer.defaults_of(&thing.class), thing.properties);
        let id = value.get("id").and_then(|it| it.natural()).map(|it| it.to_string());
        let thing = Thing {
            offset: value.offset(),
            id: id.unwrap_or_default(),
            name: self.name,
            properties: overlay(inherited, self.properties),
            ..thing
        };
        importer.spend(thing.weight(), value).map(|()| thing)
    }
}

impl Outline {
    fn read(object: &Value<'_>) -> Option<Self> {
        let points = |key| {
            let points = object.get(key)?.list()?;
            let points: Vec<_> = points.iter().map(|it| it.coordinates(["x", "y"])).collect();
            if points.is_empty() {
                object.warn(format!("the {key} has no points"));
            }
            Some(points).filter(|it| !it.is_empty())
        };
        let flagged = [
            ("ellipse", Self::Ellipse),
            ("capsule", Self::Capsule),
            ("point", Self::Fixed(DrawnShape::Point(DVec2::ZERO))),
        ];
        (points("polygon")
            .map(DrawnShape::Polygon)
            .or_else(|| points("polyline").map(DrawnShape::Line)))
        .map(Self::Fixed)
        .or_else(|| flagged.into_iter().find(|(key, _)| object.flag(key)).map(|(_, it)| it))
    }

    fn shapes(self, size: DVec2) -> Vec<DrawnShape> {
        let extent = Extent::new(size.min(DVec2::ZERO), size.abs());
        match self {
            Self::Fixed(shape) => vec![shape],
            _ if size == DVec2::ZERO => vec![DrawnShape::Point(DVec2::ZERO)],
            Self::Rectangle => vec![DrawnShape::Box(extent.frame())],
            Self::Ellipse => vec![DrawnShape::Ellipse(extent.frame())],
            Self::Capsule => DrawnShape::capsule(extent),
        }
    }
}
