//! Reads what a server needs of a glTF file: the nodes, and the positions and indices of the meshes.
//!
//! That much can be written as a `.gltf` that needs no other file, and reads back as the same. A
//! world's sources hold a level in that form, so its textures are in no fingerprint or recording.

mod accessor;
mod bytes;
mod error;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Buffer, Index, Mesh, Node, buffer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value as Json, json};

pub(crate) use self::accessor::Numbers;
use self::accessor::Unpacker;
pub(crate) use self::bytes::Bytes;
pub(crate) use self::error::{ModelError, item};
use super::syntax::MAX_VALUES;

/// A `.gltf` may hold its textures as text.
const MAX_JSON_BYTES: u64 = 256 << 20;

const MAX_NODES: usize = 200_000;

const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(crate) const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// The extensions of the root that list the shapes of colliders.
const SHAPE_LISTS: [&str; 2] = ["OMI_physics_shape", "KHR_implicit_shapes"];

/// The other extensions that are read, or that say nothing about where a mesh is.
const UNDERSTOOD: [&str; 8] = [
    INSTANCING,
    "KHR_mesh_quantization",
    "OMI_physics_body",
    "KHR_physics_rigid_bodies",
    "KHR_node_visibility",
    "KHR_animation_pointer",
    "KHR_techniques_webgl",
    "GODOT_single_root",
];

/// Opens a buffer, given its path from the glTF file.
pub(super) type OpenBuffer<'a> = dyn Fn(&str) -> Result<Bytes<'static>, ModelError> + 'a;

/// The default scene of a glTF file. Its indices into `accessors` are sound, and no others need be.
pub(crate) struct Model {
    pub(crate) roots: Vec<usize>,
    pub(crate) nodes: Vec<Node>,
    /// Each primitive has no attribute but its positions.
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) accessors: Vec<Numbers>,
    pub(crate) extensions: Map<String, Json>,
}

/// What decides whether a file is worth parsing. Reading this takes next to no memory.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Asset,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct Asset {
    version: String,
}

#[derive(Deserialize)]
struct Counts {
    #[serde(default)]
    nodes: Vec<IgnoredAny>,
}

/// Materials, images and animations are skipped, so nothing that is wrong with them matters.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Root {
    scene: Option<usize>,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    accessors: Vec<Accessor>,
    buffer_views: Vec<buffer::View>,
    buffers: Vec<Buffer>,
    extensions: Map<String, Json>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scene {
    nodes: Vec<usize>,
}

impl Model {
    pub(super) fn read(file: &Bytes<'_>, open: &OpenBuffer<'_>) -> Result<Self, ModelError> {
        if file.starts_with(LFS_POINTER) {
            return Err(ModelError::LfsPointer);
        }
        let (json, chunk) = file.chunks()?;
        // A level in a world's sources has all its buffers in its text, and may be larger.
        if matches!(json, Bytes::Disk { length, .. } if length > MAX_JSON_BYTES) {
            let advice = "export it as a .glb";
            return Err(ModelError::TooLarge { what: "JSON", limit: MAX_JSON_BYTES, advice });
        }
        let mut root = parse(&json.read()?)?;
        let roots = default_scene(&root)?;
        let mut nodes = std::mem::take(&mut root.nodes);
        let mut meshes = std::mem::take(&mut root.meshes);
        let mut extensions = std::mem::take(&mut root.extensions);
        extensions.retain(|name, _| SHAPE_LISTS.contains(&&**name));

        let mut unpacker = Unpacker::new(&root, chunk, open);
        meshes.iter_mut().try_for_each(|it| condense_mesh(it, &mut unpacker))?;
        nodes.iter_mut().try_for_each(|it| condense_node(it, &mut unpacker))?;
        Ok(Self { roots, nodes, meshes, accessors: unpacker.unpacked, extensions })
    }

    /// The text of a `.gltf` that holds just this.
    pub(super) fn text(&self) -> String {
        let (mut accessors, mut data) = (Vec::new(), Vec::new());
        for numbers in &self.accessors {
            accessors.push(numbers.json(data.len()));
            data.extend(&numbers.bytes);
        }
        let mut file = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": self.roots}],
            "nodes": self.nodes,
            "meshes": self.meshes,
            "extensions": self.extensions,
            "bufferViews": [{"buffer": 0, "byteLength": data.len()}],
            "buffers": [{"byteLength": data.len()}],
        });
        file["accessors"] = accessors.into();
        let mut uri = "data:application/octet-stream;base64,".to_owned();
        STANDARD.encode_string(data, &mut uri);
        file["buffers"][0]["uri"] = uri.into();
        file.to_string()
    }
}

fn parse(json: &[u8]) -> Result<Root, ModelError> {
    // Some exporters start with a byte order mark, and some pad a chunk with zeros.
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let json = &json[..json.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1)];
    if json.iter().filter(|it| matches!(it, b',' | b'[' | b'{')).nth(MAX_VALUES).is_some() {
        return Err(ModelError::TooMany { what: "values", limit: MAX_VALUES });
    }
    let Preamble { asset, extensions_required } = serde_json::from_slice(json)?;
    if asset.version.split('.').next() != Some("2") {
        return Err(ModelError::Version(asset.version));
    }
    if let Some(name) = extensions_required.into_iter().find(|it| !is_understood(it)) {
        let is_compression = name.contains("compression");
        return Err(if is_compression { ModelError::Compressed } else { ModelError::Extension }(
            name,
        ));
    }
    if serde_json::from_slice::<Counts>(json)?.nodes.len() > MAX_NODES {
        return Err(ModelError::TooMany { what: "nodes", limit: MAX_NODES });
    }
    Ok(serde_json::from_slice(json)?)
}

fn is_understood(extension: &str) -> bool {
    let is_for_looks = |word: &str| {
        ["material", "texture", "light", "image"].iter().any(|it| word.starts_with(it))
    };
    UNDERSTOOD.contains(&extension)
        || SHAPE_LISTS.contains(&extension)
        || extension.split('_').any(is_for_looks)
}

/// A file without scenes shows every node that has no parent.
fn default_scene(root: &Root) -> Result<Vec<usize>, ModelError> {
    if !root.scenes.is_empty() {
        return Ok(item(&root.scenes, "scene", root.scene.unwrap_or(0))?.nodes.clone());
    }
    let children = root.nodes.iter().flat_map(|it| it.children.iter().flatten());
    let children: std::collections::BTreeSet<_> = children.map(Index::value).collect();
    Ok((0..root.nodes.len()).filter(|it| !children.contains(it)).collect())
}

fn condense_mesh(mesh: &mut Mesh, unpacker: &mut Unpacker<'_>) -> Result<(), ModelError> {
    mesh.extensions = None;
    mesh.weights = None;
    for primitive in &mut mesh.primitives {
        if primitive.mode == Checked::Invalid {
            return Err(ModelError::Damaged("a mesh has an unknown mode".into()));
        }
        primitive.attributes.retain(|name, _| *name == Checked::Valid(Semantic::Positions));
        primitive.extensions = None;
        primitive.extras = None;
        primitive.material = None;
        primitive.targets = None;
        for accessor in primitive.attributes.values_mut().chain(&mut primitive.indices) {
            *accessor = Index::new(unpacker.keep(accessor.value())? as u32);
        }
    }
    Ok(())
}

fn condense_node(node: &mut Node, unpacker: &mut Unpacker<'_>) -> Result<(), ModelError> {
    node.weights = None;
    let instancing = node.extensions.as_mut().and_then(|it| it.others.get_mut(INSTANCING));
    let attributes = instancing.and_then(|it| it.get_mut("attributes")?.as_object_mut());
    for (name, accessor) in attributes.into_iter().flatten() {
        let index = accessor.as_u64().ok_or_else(|| {
            ModelError::Damaged(format!("the {name} of a node's instances is not an accessor"))
        })?;
        *accessor = unpacker.keep(index as usize)?.into();
    }
    Ok(())
}
