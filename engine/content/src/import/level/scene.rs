//! A model's nodes, each with its place in the level.

use std::rc::Rc;

use glam::{Affine3A, BVec3, Mat4, Quat, Vec3};
use gltf::json::Node;
use serde_json::{Value as Json, json};

use super::geometry::{Geometry, MeshSummary, box_around, summaries};
use super::naming::Mark;
use super::physics::Physics;
use crate::reader::model::{INSTANCING, Model, ModelError, item};

const MAX_DEPTH: usize = 128;

/// The most times that meshes may be drawn through [`INSTANCING`].
const MAX_INSTANCES: usize = 1_000_000;

/// The least size of an object along any axis. A door or a portal may be modelled as a plane.
const MIN_SIZE: f32 = 0.1;

pub(in crate::import) struct Scene {
    pub(super) model: Rc<Model>,
    pub(super) meshes: Vec<MeshSummary>,
    /// Each node comes straight before its descendants.
    pub(super) nodes: Vec<SceneNode>,
}

pub(super) struct SceneNode {
    /// Its index in the file.
    pub(super) source: usize,
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    /// The index after that of its last descendant.
    pub(super) end: usize,
    /// From its own coordinates to the level's.
    pub(super) transform: Affine3A,
    pub(super) mark: Mark,
    pub(super) mesh: Option<Geometry>,
    /// The transform of each copy of its mesh.
    pub(super) instances: Vec<Affine3A>,
    pub(super) physics: Physics,
}

/// The box around a node, turned by its yaw.
#[derive(Clone, Copy)]
pub(in crate::import) struct Volume {
    /// The middle of its bottom.
    pub(in crate::import) at: Vec3,
    pub(in crate::import) size: Vec3,
    yaw: f32,
    /// Whether the node has neither a mesh nor a scale to give it a size.
    pub(in crate::import) is_point: bool,
}

/// Walks a model from its roots.
struct Walk {
    scene: Scene,
    is_seen: Vec<bool>,
    instance_count: usize,
}

impl Scene {
    pub(super) fn of(model: &Rc<Model>) -> Result<Self, ModelError> {
        let scene = Self { model: model.clone(), meshes: summaries(model)?, nodes: Vec::new() };
        let mut walk = Walk { scene, is_seen: vec![false; model.nodes.len()], instance_count: 0 };
        model.roots.iter().try_for_each(|root| walk.visit(*root, None, 1))?;
        Ok(walk.scene)
    }

    /// The box around the meshes and colliders of a node and its descendants.
    pub(super) fn volume(&self, index: usize) -> Volume {
        let node = &self.nodes[index];
        let (origin, axes) = (Vec3::from(node.transform.translation), node.transform.matrix3);
        // A node that lies on its side may have an upright X axis.
        let is_upright = axes.x_axis.normalize_or_zero().y.abs() > 0.9;
        let across = if is_upright { axes.y_axis } else { axes.x_axis };
        let yaw = libm::atan2f(-across.z, across.x);
        let turn = Affine3A::from_rotation_translation(Quat::from_rotation_y(yaw), origin);
        let unturn = turn.inverse();

        let drawn = self.nodes[index..node.end].iter().flat_map(SceneNode::drawn);
        let points = drawn.filter_map(|(geometry, transform)| {
            let [min, max] = geometry.summary(&self.meshes).corners?;
            let corner =
                |it: u8| Vec3::select(BVec3::new(it & 1 > 0, it & 2 > 0, it & 4 > 0), max, min);
            Some(
                [0, 1, 2, 3, 4, 5, 6, 7]
                    .map(|it| (unturn * transform).transform_point3(corner(it))),
            )
        });
        let (at, size, is_point) = match box_around(points.flatten()) {
            Some([min, max]) => {
                (turn.transform_point3(min.midpoint(max).with_y(min.y)), max - min, false)
            }
            None => {
                let size = Vec3::from((unturn.matrix3 * axes).abs() * glam::Vec3A::ONE);
                (origin, size, size.abs_diff_eq(Vec3::ONE, 1e-3))
            }
        };
        Volume { at, size: size.max(Vec3::splat(MIN_SIZE)), yaw, is_point }
    }
}

impl SceneNode {
    /// Each copy of its mesh, and its collider or trigger, with the transform that places it.
    pub(super) fn drawn(&self) -> impl Iterator<Item = (Geometry, Affine3A)> {
        self.copies().chain(self.physics.shape.map(|it| (it, self.transform)))
    }

    pub(super) fn copies(&self) -> impl Iterator<Item = (Geometry, Affine3A)> {
        self.instances.iter().filter_map(|it| Some((self.mesh?, *it)))
    }
}

impl Volume {
    /// The keys that give an object or a portal this box.
    pub(in crate::import) fn json(self) -> Json {
        let Self { at, size, yaw, .. } = self;
        let mut json =
            json!({"at": at.to_array(), "size": [size.x, size.z], "heights": [0, size.y]});
        if yaw.abs() > 1e-5 {
            json["yaw"] = yaw.into();
        }
        json
    }
}

impl Walk {
    fn visit(
        &mut self,
        source: usize,
        parent: Option<usize>,
        depth: usize,
    ) -> Result<(), ModelError> {
        let model = self.scene.model.clone();
        let node = item(&model.nodes, "node", source)?;
        if std::mem::replace(&mut self.is_seen[source], true) {
            let fault = format!("node {source} has two parents, or is its own ancestor");
            return Err(ModelError::Damaged(fault));
        } else if depth > MAX_DEPTH {
            return Err(ModelError::TooMany { what: "nodes within each other", limit: MAX_DEPTH });
        }
        let name = node.name.as_deref().unwrap_or_default().trim();
        let mesh = node.mesh.map(|it| item(&model.meshes, "mesh", it.value())).transpose()?;
        let mark = match Mark::of(name) {
            Mark::Absent => return Ok(()),
            Mark::None => self.inherited_mark(mesh.and_then(|it| it.name.as_deref()), parent),
            mark => mark,
        };
        let mut physics = Physics::of(node, &model)?;
        if let Some(Geometry::Mesh { index, .. }) = physics.shape {
            item(&model.meshes, "mesh", index)?;
        }
        let mut transform = local_transform(node);
        if let Some(parent) = parent.map(|it| &self.scene.nodes[it]) {
            transform = parent.transform * transform;
            physics.is_loose |= parent.physics.is_loose;
            physics.is_trigger |= parent.physics.is_trigger && has_no_body(node);
        }
        let instances = self.instances(node, transform)?;
        let mesh =
            node.mesh.map(|it| Geometry::Mesh { index: it.value(), is_convex: mark.is_convex() });
        let (index, name) = (self.scene.nodes.len(), name.to_owned());
        let placed =
            SceneNode { source, name, parent, end: 0, transform, mark, mesh, instances, physics };
        self.scene.nodes.push(placed);
        for child in node.children.iter().flatten() {
            self.visit(child.value(), Some(index), depth + 1)?;
        }
        self.scene.nodes[index].end = self.scene.nodes.len();
        Ok(())
    }

    /// The mark in the name of a node's mesh, or else that of the group that the node is in.
    fn inherited_mark(&self, mesh_name: Option<&str>, parent: Option<usize>) -> Mark {
        let group = parent.map(|it| &self.scene.nodes[it]);
        let group = group.filter(|it| it.mesh.is_none() && it.physics.shape.is_none());
        match mesh_name.map_or(Mark::None, Mark::of) {
            Mark::None => group.map_or(Mark::None, |it| it.mark),
            Mark::Absent => Mark::Passable,
            mark => mark,
        }
    }

    fn instances(&mut self, node: &Node, transform: Affine3A) -> Result<Vec<Affine3A>, ModelError> {
        let extension = node.extensions.as_ref().and_then(|it| it.others.get(INSTANCING));
        let [moves, turns, scales] = ["TRANSLATION", "ROTATION", "SCALE"].map(|name| {
            self.scene.model.accessors.get(extension?["attributes"][name].as_u64()? as usize)
        });
        let Some(count) = [moves, turns, scales].iter().flatten().map(|it| it.count()).min() else {
            return Ok(vec![transform]);
        };
        self.instance_count += count;
        if self.instance_count > MAX_INSTANCES {
            return Err(ModelError::TooMany { what: "instances of meshes", limit: MAX_INSTANCES });
        }
        let instance = |index| {
            let translation = moves.map(|it| it.vector(index)).transpose()?;
            let rotation = turns.map(|it| it.vector(index)).transpose()?;
            let scale = scales.map(|it| it.vector(index)).transpose()?;
            Ok(transform * composed(translation, rotation, scale))
        };
        (0..count).map(instance).collect()
    }
}

fn has_no_body(node: &Node) -> bool {
    let bodies = ["OMI_physics_body", "KHR_physics_rigid_bodies"];
    node.extensions
        .as_ref()
        .is_none_or(|it| bodies.iter().all(|name| !it.others.contains_key(*name)))
}

fn local_transform(node: &Node) -> Affine3A {
    match &node.matrix {
        Some(matrix) => Affine3A::from_mat4(Mat4::from_cols_array(matrix)),
        None => composed(node.translation, node.rotation.map(|it| it.0), node.scale),
    }
}

fn composed(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Affine3A {
    let rotation = rotation.and_then(|it| glam::Vec4::from(it).try_normalize());
    Affine3A::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        translation.map_or(Vec3::ZERO, Vec3::from),
    )
}
