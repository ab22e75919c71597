//! Makes an [`EditorMap`] of a glTF level. Each node is a thing, and its ancestors are its layers.

mod extras;
mod geometry;
mod ids;
mod naming;
mod physics;
mod roles;
mod scene;
mod selection;
mod terrain;

use std::path::Path;
use std::rc::Rc;

use glam::{DVec2, Vec3, Vec3Swizzles};

pub(super) use self::ids::settle_ids;
pub(super) use self::naming::class_of;
pub(super) use self::roles::{assign, report_left_out};
use self::scene::Scene;
pub(super) use self::scene::Volume;
pub(crate) use self::selection::ModelFile;
pub(super) use self::selection::add_levels;
pub(super) use self::terrain::write_terrain;
use super::editor_map::{EditorMap, Layer, Thing};
use super::grid::Grid;
use super::property::{self, Properties};
use super::shape::{DrawnShape, Extent};
use crate::Severity;
use crate::reader::model::ModelError;
use crate::reader::{Document, stem};

/// The most bytes that the properties of all nodes may take. Many nodes may share a mesh's.
const MAX_PROPERTY_BYTES: u64 = 256 << 20;

/// The node that a thing is. Its index is also the thing's own among [`EditorMap::things`].
#[derive(Clone)]
pub(super) struct NodeRef {
    scene: Rc<Scene>,
    index: usize,
    /// Whether its class comes from its `extras`, and not from its name.
    has_own_class: bool,
}

impl NodeRef {
    pub(super) fn volume(&self) -> Volume {
        self.scene.volume(self.index)
    }

    /// Whether it or a node below it has a mesh, and the box around them has a longer side than this.
    fn is_larger_than(&self, metres: f32) -> bool {
        let nodes = &self.scene.nodes[self.index..self.scene.nodes[self.index].end];
        nodes.iter().any(|it| it.mesh.is_some()) && self.volume().size.max_element() > metres
    }

    /// The points of its children in their order, or else its own.
    pub(super) fn points(&self) -> Vec<Vec3> {
        let nodes = &self.scene.nodes;
        let below = self.index + 1..nodes[self.index].end;
        let children = below.filter(|it| nodes[*it].parent == Some(self.index));
        let points: Vec<_> = children.map(|it| self.scene.volume(it).at).collect();
        if points.is_empty() { vec![self.volume().at] } else { points }
    }
}

/// What a glTF file shows. If it cannot be read, that is reported.
fn editor_map(document: &Rc<Document>) -> Option<EditorMap> {
    let things = Scene::of(document.model()?).and_then(|it| things(&Rc::new(it)));
    let report = |fault| document.report(Severity::Error, 0, None, format!("the level {fault}"));
    let name = stem(Path::new(document.file())).trim().to_owned();
    Some(EditorMap {
        things: things.map_err(report).ok()?,
        document: document.clone(),
        offset: 0,
        source: document.file().into(),
        own_name: name.clone(),
        name,
        iid: None,
        // A level's bounds follow from the meshes that turn out to be its terrain.
        bounds: Extent::EMPTY,
        grid: Grid::orthogonal(DVec2::ONE),
        position: None,
        own_properties: Vec::new(),
        index: Default::default(),
    })
}

fn things(scene: &Rc<Scene>) -> Result<Vec<Thing>, ModelError> {
    let of_meshes: Vec<_> =
        scene.model.meshes.iter().map(|it| extras::properties(&it.extras)).collect();
    let (mut things, mut layers) = (Vec::new(), Vec::<Option<Rc<Layer>>>::new());
    let (top, mut bytes) = (Rc::<Layer>::default(), 0);
    for (index, node) in scene.nodes.iter().enumerate() {
        let source = &scene.model.nodes[node.source];
        let of_mesh = source.mesh.map(|it| of_meshes[it.value()].clone()).unwrap_or_default();
        let mut properties = property::overlay(of_mesh, extras::properties(&source.extras));
        bytes += property::weight(&properties) as u64;
        if bytes > MAX_PROPERTY_BYTES {
            let advice = "export it with fewer custom properties";
            return Err(ModelError::TooLarge { what: "extras", limit: MAX_PROPERTY_BYTES, advice });
        }
        let own_class = take_class(&mut properties);
        let has_own_class = own_class.is_some();
        let class = own_class.unwrap_or_else(|| class_of(&node.name));
        let group = node.parent.and_then(|it| layers[it].clone());
        layers.push((node.end > index + 1).then(|| {
            let (name, class, properties) = (node.name.clone(), class.clone(), properties.clone());
            Rc::new(Layer { name, class, properties, group: group.clone(), ..Layer::default() })
        }));
        things.push(Thing {
            layer: group.unwrap_or_else(|| top.clone()),
            id: node.name.clone(),
            name: node.name.clone(),
            class,
            properties,
            shapes: vec![DrawnShape::Point(node.transform.translation.xz().as_dvec2())],
            node: Some(NodeRef { scene: scene.clone(), index, has_own_class }),
            ..Thing::default()
        });
    }
    Ok(things)
}

/// `type` stays a property where there is a `class`.
fn take_class(properties: &mut Properties) -> Option<String> {
    let is_class =
        |key: &&str| properties.get(*key).is_some_and(|it| it.is_set() && it.text().is_some());
    let key = ["class", "type"].into_iter().find(is_class)?;
    properties.remove(key)?.text()
}
