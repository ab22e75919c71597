//! What an editor's map shows, before anything in it has a meaning. Lengths are in world units.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::rc::Rc;

use glam::{DAffine2, DVec2};
use serde_json::{Value as Json, json};

use super::grid::Grid;
use super::level::NodeRef;
use super::property::{self, Properties, Property};
use super::shape::{DrawnShape, Extent};
use crate::Severity;
use crate::reader::Document;

/// A Tiled map, an LDtk level or a glTF level.
pub(super) struct EditorMap {
    /// The file that every offset here counts into.
    pub(super) document: Rc<Document>,
    pub(super) offset: usize,
    /// The file that the editor opens, which for an LDtk level is its project.
    pub(super) source: PathBuf,
    /// What the editor calls it.
    pub(super) own_name: String,
    /// The same, with its folders in front if another map has that name too.
    pub(super) name: String,
    /// What an LDtk reference calls the level.
    pub(super) iid: Option<String>,
    pub(super) bounds: Extent,
    pub(super) grid: Grid,
    pub(super) position: Option<WorldPosition>,
    pub(super) things: Vec<Thing>,
    /// The names of the properties that are set on the map itself.
    pub(super) own_properties: Vec<String>,
    /// The things by id and by name.
    pub(super) index: OnceCell<BTreeMap<String, usize>>,
}

/// Where a map lies among its neighbours.
#[derive(Clone)]
pub(super) struct WorldPosition {
    /// Only maps on the same plane adjoin.
    pub(super) plane: String,
    /// In pixels.
    pub(super) origin: DVec2,
}

#[derive(Default)]
pub(super) struct Layer {
    pub(super) offset: usize,
    pub(super) name: String,
    pub(super) class: String,
    pub(super) properties: Properties,
    pub(super) has_parallax: bool,
    pub(super) is_int_grid: bool,
    pub(super) group: Option<Rc<Self>>,
}

/// An object, an entity or a node, or all the cells of a layer that hold the same tile or value.
#[derive(Clone, Default)]
pub(super) struct Thing {
    pub(super) offset: usize,
    pub(super) layer: Rc<Layer>,
    /// An object's id, or the number of a tile or value.
    pub(super) id: String,
    pub(super) name: String,
    pub(super) class: String,
    pub(super) tags: Vec<String>,
    pub(super) properties: Properties,
    /// What is drawn. Only a capsule takes more than one.
    pub(super) shapes: Vec<DrawnShape>,
    /// Its tile's collision shapes, each with its class.
    pub(super) colliders: Vec<(String, DrawnShape)>,
    /// How far the shapes are moved for each cell. An object has none.
    pub(super) cells: Vec<DVec2>,
    /// The classes of the things in its map that have a reference to it.
    pub(super) referrers: BTreeSet<String>,
    /// Whether a rule has made use of such a reference.
    pub(super) is_referred_to: Cell<bool>,
    /// What it is in a glTF level. Its one shape is then the node's origin, seen from above.
    pub(super) node: Option<NodeRef>,
}

impl EditorMap {
    pub(super) fn is_level(&self) -> bool {
        self.document.model().is_some()
    }

    /// The object with this id, or else the first with this name.
    pub(super) fn find(&self, id_or_name: &str) -> Option<&Thing> {
        let index = self.index.get_or_init(|| {
            let objects = self.things.iter().enumerate().rev().filter(|(_, it)| !it.is_tile());
            let names = objects.clone().map(|(index, it)| (it.name.clone(), index));
            let ids = objects.map(|(index, it)| (it.id.clone(), index));
            let mut index = BTreeMap::new();
            index.extend(names.chain(ids).filter(|(key, _)| !key.is_empty()));
            index
        });
        index.get(id_or_name).map(|index| &self.things[*index])
    }

    pub(super) fn note_referrers(&mut self) {
        let mut classes = BTreeMap::<_, BTreeSet<_>>::new();
        for thing in &self.things {
            for id in thing.properties.values().flat_map(Property::references) {
                classes.entry(id.to_owned()).or_default().insert(thing.class.clone());
            }
        }
        for thing in self.things.iter_mut().filter(|it| !it.is_tile()) {
            thing.referrers = classes.remove(&thing.id).unwrap_or_default();
        }
    }

    pub(super) fn warn(&self, offset: usize, message: impl Display) {
        self.document.report(Severity::Warning, offset, None, message.to_string());
    }

    pub(super) fn error(&self, offset: usize, message: impl Display) {
        self.document.report(Severity::Error, offset, None, message.to_string());
    }
}

impl Layer {
    /// This layer and the groups around it.
    pub(super) fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.group.as_deref())
    }

    /// Whether it or a group around it has `name` as its name or class, in any case.
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.outward().any(|it| same(&it.name, name) || same(&it.class, name))
    }
}

impl Thing {
    pub(super) fn is_tile(&self) -> bool {
        !self.cells.is_empty()
    }

    pub(super) fn is_point(&self) -> bool {
        matches!(self.shapes[..], [DrawnShape::Point(_)])
    }

    /// The id of what it becomes at one of its places. A tile has no id but where it lies.
    pub(super) fn id_at(&self, place: DVec2) -> String {
        if self.is_tile() {
            format!("{}:{},{}", self.layer.name, place.x, place.y)
        } else {
            self.id.clone()
        }
    }

    /// How far the shapes are moved, for each time that they are drawn.
    pub(super) fn places(&self) -> &[DVec2] {
        if self.is_tile() { &self.cells } else { &[DVec2::ZERO] }
    }

    /// The point that it marks, as a zone file has it.
    pub(super) fn point(&self) -> Json {
        match &self.node {
            Some(node) => json!(node.volume().at.to_array()),
            None => json!((self.extent().centre() + self.places()[0]).to_array()),
        }
    }

    pub(super) fn extent(&self) -> Extent {
        Extent::of(&self.shapes)
    }

    pub(super) fn transformed(mut self, by: DAffine2) -> Self {
        let colliders = self.colliders.iter_mut().map(|(_, shape)| shape);
        self.shapes.iter_mut().chain(colliders).for_each(|it| *it = it.transformed(by));
        self
    }

    /// Its own property, or else its layer's.
    pub(super) fn property(&self, name: &str) -> Option<&Property> {
        let inherited = self.layer.outward().map(|layer| &layer.properties);
        std::iter::once(&self.properties).chain(inherited).find_map(|it| property::find(it, name))
    }

    /// About how many bytes it takes.
    pub(super) fn weight(&self) -> usize {
        let shapes = self.shapes.iter().chain(self.colliders.iter().map(|(_, it)| it));
        let points = shapes.map(|shape| match shape {
            DrawnShape::Polygon(points) | DrawnShape::Line(points) => 4 + points.len(),
            _ => 4,
        });
        let labels = self.colliders.iter().map(|(class, _)| class).chain([&self.name, &self.class]);
        size_of::<Self>()
            + points.sum::<usize>() * size_of::<DVec2>()
            + labels.map(String::len).sum::<usize>()
            + property::weight(&self.properties)
    }
}

/// What a message calls it.
impl Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_tile(), &*self.class) {
            (true, _) => write!(f, "tile {} on layer {:?}", self.id, self.layer.name),
            (false, "") => write!(f, "object {:?}", self.id),
            (false, class) => write!(f, "{class} {:?}", self.id),
        }
    }
}

/// Whether two names differ in case at most.
pub(super) fn same(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}
