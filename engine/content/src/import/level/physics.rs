//! The colliders and triggers of OMI_physics_body and KHR_physics_rigid_bodies.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, vec3};
use gltf::json::Node;
use serde_json::Value as Json;

use super::geometry::Geometry;
use crate::reader::model::{Model, ModelError, item};

/// A round shape has this many sides, and this many rings from its equator to a pole.
const SIDES: u8 = 16;
const RINGS: u8 = 4;

/// The size of a plane that has no end.
const ENDLESS: f32 = 2048.0;

/// What the extensions say of one node.
#[derive(Default)]
pub(super) struct Physics {
    pub(super) shape: Option<Geometry>,
    /// Whether it is a trigger, which stops nobody.
    pub(super) is_trigger: bool,
    /// Whether the client's physics moves it, so that a server cannot know where it is.
    pub(super) is_loose: bool,
}

impl Physics {
    pub(super) fn of(node: &Node, model: &Model) -> Result<Self, ModelError> {
        let extension = |name| {
            node.extensions.as_ref().and_then(|it| it.others.get(name)).unwrap_or(&Json::Null)
        };
        let (omi, khr) = (extension("OMI_physics_body"), extension("KHR_physics_rigid_bodies"));
        // Godot 4.2 wrote the kind of body, and the shape, one level higher.
        let kind = omi["motion"]["type"].as_str().or(omi["type"].as_str());
        let shapes = [&omi["collider"], &omi["trigger"], extension("OMI_physics_shape")];
        let geometries = [&khr["collider"]["geometry"], &khr["trigger"]["geometry"]];
        let shape = if let Some(shape) = shapes.iter().find_map(|it| index(&it["shape"])) {
            Some(listed(model, "OMI_physics_shape", shape)?)
        } else {
            geometries.iter().find(|it| it.is_object()).map(|it| geometry(it, model)).transpose()?
        };
        let has = |key| omi[key].is_object() || khr[key].is_object();
        Ok(Self {
            shape,
            is_trigger: kind == Some("trigger") || has("trigger") && !has("collider"),
            is_loose: matches!(kind, Some("dynamic" | "rigid" | "character" | "vehicle"))
                || khr["motion"].is_object() && khr["motion"]["isKinematic"] != true,
        })
    }
}

fn geometry(json: &Json, model: &Model) -> Result<Geometry, ModelError> {
    if let Some(shape) = index(&json["shape"]) {
        return listed(model, "KHR_implicit_shapes", shape);
    }
    let node = index(&json["node"]).map(|it| item(&model.nodes, "node", it)).transpose()?;
    let mesh = index(&json["mesh"]).or_else(|| Some(node?.mesh?.value()));
    let index = mesh.ok_or_else(|| ModelError::Shape("a node without a mesh".into()))?;
    Ok(Geometry::Mesh { index, is_convex: json["convexHull"] == true })
}

fn listed(model: &Model, extension: &str, number: usize) -> Result<Geometry, ModelError> {
    let shapes = model.extensions.get(extension).and_then(|it| it["shapes"].as_array());
    let shape = item(shapes.map_or(&[][..], |it| it), "shape", number)?;
    let kind = shape["type"].as_str().unwrap_or_default();
    let json = shape.get(kind).unwrap_or(shape);
    let length = |key: &str| json[key].as_f64().map(|it| it as f32);
    let radius = length("radius").unwrap_or(0.5);
    let radii = ["radiusBottom", "radiusTop"].map(|key| length(key).unwrap_or(radius));
    Ok(match kind {
        "trimesh" | "convex" | "hull" => {
            let no_mesh = || ModelError::Damaged(format!("shape {number} has no mesh"));
            let index = index(&json["mesh"]).ok_or_else(no_mesh)?;
            Geometry::Mesh { index, is_convex: kind != "trimesh" }
        }
        "box" => {
            let size = [0, 1, 2].map(|axis| json["size"][axis].as_f64().unwrap_or(1.0) as f32);
            Geometry::Box { half: Vec3::from(size).abs() / 2.0 }
        }
        "plane" => {
            let [x, z] = ["sizeX", "sizeZ"].map(|key| length(key).unwrap_or(ENDLESS));
            Geometry::Box { half: vec3(x, 0.0, z).abs() / 2.0 }
        }
        "sphere" => Geometry::Round { radii, height: 0.0, has_caps: true },
        "cylinder" => {
            Geometry::Round { radii, height: length("height").unwrap_or(2.0), has_caps: false }
        }
        "capsule" => {
            // The height includes the caps unless each has a radius of its own.
            let caps = if length("radiusTop").is_some() { 0.0 } else { 2.0 * radius };
            let height = length("height").map_or(1.0, |it| (it - caps).max(0.0));
            Geometry::Round { radii, height, has_caps: true }
        }
        _ => return Err(ModelError::Shape(kind.to_owned())),
    })
}

/// Points on the surface of a [`Geometry::Round`].
pub(super) fn round_points(radii: [f32; 2], height: f32, has_caps: bool) -> Vec<Vec3> {
    let mut points = Vec::new();
    for (side, radius) in [-1.0, 1.0].into_iter().zip(radii) {
        let middle = Vec3::Y * side * height / 2.0;
        points.extend(has_caps.then_some(middle + Vec3::Y * side * radius));
        for ring in 0..if has_caps { RINGS } else { 1 } {
            let tilt = Vec2::from_angle(FRAC_PI_2 * f32::from(ring) / f32::from(RINGS)) * radius;
            let turns =
                (0..SIDES).map(|it| Vec2::from_angle(TAU * f32::from(it) / f32::from(SIDES)));
            points
                .extend(turns.map(|it| middle + vec3(it.x * tilt.x, side * tilt.y, it.y * tilt.x)));
        }
    }
    points
}

/// The extensions write -1 for none.
fn index(json: &Json) -> Option<usize> {
    json.as_u64().map(|it| it as usize)
}
