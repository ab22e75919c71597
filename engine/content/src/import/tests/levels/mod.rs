//! glTF levels, which are built here in code.

mod files;
mod meshes;
mod nodes;
mod standing;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{Vec3, vec3};
use serde_json::{Value as Json, json};
use zoned_terrain::{Filter, cuboid};

use super::*;

/// A coarse bake keeps the tests quick.
const COARSE: &str = "terrain.voxel_size = 0.2\n";

/// A glTF file. Mesh 0 is a cube of one metre that stands on its origin.
#[derive(Clone)]
struct Gltf {
    json: Json,
    data: Vec<u8>,
}

impl Gltf {
    fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]});
        let mut gltf = Self { json, data: Vec::new() };
        let cube = cuboid(vec3(-0.5, 0.0, -0.5), vec3(0.5, 1.0, 0.5));
        let positions = gltf.vectors(cube.as_flattened());
        gltf.mesh(json!({"attributes": {"POSITION": positions}}));
        gltf
    }

    /// A floor from -6 to 6 whose top is at 0, and a spawn in its corner.
    fn yard() -> Self {
        let spawn = json!({"name": "Spawn", "translation": [-4, 0, -4]});
        Self::new().with(block("Floor", [0.0, -1.0, 0.0], [12.0, 1.0, 12.0])).with(spawn)
    }

    fn push(&mut self, list: &str, item: Json) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len()});
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, kind: &str, count: usize) -> usize {
        let view = self.view(bytes);
        let accessor =
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count});
        self.push("accessors", accessor)
    }

    fn vectors(&mut self, points: &[Vec3]) -> usize {
        self.accessor(&floats(points), 5126, "VEC3", points.len())
    }

    fn mesh(&mut self, primitive: Json) -> usize {
        self.push("meshes", json!({"primitives": [primitive]}))
    }

    /// Adds a node, whose `children` are given as nodes themselves.
    fn node(&mut self, mut node: Json) -> usize {
        if let Some(children) = node["children"].as_array().cloned() {
            node["children"] = children.into_iter().map(|it| self.node(it)).collect();
        }
        self.push("nodes", node)
    }

    fn with(mut self, node: Json) -> Self {
        let index = self.node(node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        self
    }

    fn with_buffer(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.data.len(), "uri": uri}]);
        json.to_string()
    }

    fn text(&self) -> String {
        self.with_buffer(Some(&format!(
            "data:application/gltf-buffer;base64,{}",
            STANDARD.encode(&self.data)
        )))
    }

    fn glb(&self) -> Vec<u8> {
        let json = self.with_buffer(None);
        let json = format!("{json:0$}", json.len().next_multiple_of(4));
        let number = |it: usize| (it as u32).to_le_bytes();
        let header = [*b"glTF", number(2), number(28 + json.len() + self.data.len())];
        let chunks = [[number(json.len()), *b"JSON"], [number(self.data.len()), *b"BIN\0"]];
        let [first, second] = chunks.each_ref().map(|it| it.as_flattened());
        [header.as_flattened(), first, json.as_bytes(), second, &self.data].concat()
    }

    fn check(&self, settings: &str) -> Report {
        world(&format!("{COARSE}{settings}"), &[("map.gltf", &self.text())])
    }

    #[track_caller]
    fn import(&self, settings: &str) -> Map {
        sound(self.check(settings)).remove(0)
    }
}

fn floats(points: &[Vec3]) -> Vec<u8> {
    points.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes).collect()
}

/// A box with the middle of its bottom `at`.
fn block(name: &str, at: [f32; 3], size: [f32; 3]) -> Json {
    json!({"name": name, "mesh": 0, "translation": at, "scale": size})
}

fn cube(name: &str, x: f32, z: f32) -> Json {
    block(name, [x, 0.0, z], [1.0; 3])
}

fn with_extras(mut node: Json, extras: Json) -> Json {
    node["extras"] = extras;
    node
}

fn triangles(map: &Map) -> usize {
    map.terrain.as_ref().unwrap().mesh().triangle_count()
}

/// The height of the highest triangle at a point, to the hundredth.
fn top(map: &Map, x: f32, z: f32) -> Option<f32> {
    let view = map.terrain.as_ref().unwrap().mesh().view(Filter::ALL);
    view.raycast(vec3(x, 50.0, z), Vec3::NEG_Y, 100.0)
        .map(|it| (it.point.y * 100.0).round() / 100.0)
}

fn object_ids(map: &Map) -> Vec<&str> {
    map.objects.iter().map(|it| &*it.id).collect()
}

#[track_caller]
fn assert_near(found: Vec3, expected: [f32; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 0.01), "{found} is not {expected:?}");
}
