//! Unpacks the numbers of accessors. The readers of the `gltf` crate take no quantised positions,
//! and panic on offsets that are out of range.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Buffer};
use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};

use super::bytes::{Bytes, unsigned};
use super::{ModelError, OpenBuffer, Root, item};

/// The most bytes of positions, indices and instances.
const MAX_GEOMETRY_BYTES: u64 = 256 << 20;

/// Other attributes may lie between the positions, and are read with them.
const MAX_READ_BYTES: u64 = 4 * MAX_GEOMETRY_BYTES;

/// The elements of an accessor, with nothing between them.
pub(crate) struct Numbers {
    component: ComponentType,
    kind: Type,
    is_normalized: bool,
    pub(super) bytes: Vec<u8>,
}

/// Reads accessors, each once, and numbers them anew in the order in which they are asked for.
pub(super) struct Unpacker<'a> {
    root: &'a Root,
    chunk: Option<Bytes<'a>>,
    open: &'a OpenBuffer<'a>,
    buffers: BTreeMap<usize, Bytes<'a>>,
    indices: BTreeMap<usize, usize>,
    unpacked_bytes: u64,
    read_bytes: u64,
    pub(super) unpacked: Vec<Numbers>,
}

/// Where the elements of an accessor lie in a buffer view.
struct Layout {
    view: usize,
    offset: u64,
    count: u64,
    element_bytes: usize,
}

impl Numbers {
    pub(crate) fn count(&self) -> usize {
        self.bytes.len() / (self.component.size() * self.kind.multiplicity())
    }

    pub(crate) fn vector<const N: usize>(&self, index: usize) -> Result<[f32; N], ModelError> {
        if self.kind.multiplicity() != N {
            return Err(ModelError::Damaged(format!("an accessor is not of the type VEC{N}")));
        }
        let (element, size) = (self.element(index)?, self.component.size());
        Ok(std::array::from_fn(|axis| self.float(&element[axis * size..][..size])))
    }

    /// The element `index` of a mesh's indices.
    pub(crate) fn index(&self, index: usize) -> Result<usize, ModelError> {
        if self.kind != Type::Scalar || self.component == ComponentType::F32 {
            return Err(ModelError::Damaged("a mesh's indices are not whole numbers".into()));
        }
        Ok(unsigned(self.element(index)?) as usize)
    }

    fn element(&self, index: usize) -> Result<&[u8], ModelError> {
        let size = self.component.size() * self.kind.multiplicity();
        self.bytes
            .chunks_exact(size)
            .nth(index)
            .ok_or(ModelError::Missing { kind: "vertex", index })
    }

    /// An accessor for these numbers, at `offset` in the first buffer view.
    pub(super) fn json(&self, offset: usize) -> Json {
        json!({
            "bufferView": 0,
            "byteOffset": offset,
            "componentType": self.component.as_gl_enum(),
            "normalized": self.is_normalized,
            "count": self.count(),
            "type": self.kind,
        })
    }

    fn float(&self, bytes: &[u8]) -> f32 {
        let bits = unsigned(bytes);
        let (number, greatest) = match self.component {
            ComponentType::F32 => return f32::from_bits(bits),
            ComponentType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            ComponentType::U8 => (bits as f32, f32::from(u8::MAX)),
            ComponentType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            ComponentType::U16 => (bits as f32, f32::from(u16::MAX)),
            ComponentType::U32 => (bits as f32, u32::MAX as f32),
        };
        if self.is_normalized { (number / greatest).max(-1.0) } else { number }
    }
}

impl<'a> Unpacker<'a> {
    pub(super) fn new(root: &'a Root, chunk: Option<Bytes<'a>>, open: &'a OpenBuffer<'a>) -> Self {
        Self {
            root,
            chunk,
            open,
            buffers: BTreeMap::new(),
            indices: BTreeMap::new(),
            unpacked_bytes: 0,
            read_bytes: 0,
            unpacked: Vec::new(),
        }
    }

    /// The place in [`Self::unpacked`] of the file's accessor `index`.
    pub(super) fn keep(&mut self, index: usize) -> Result<usize, ModelError> {
        if let Some(known) = self.indices.get(&index) {
            return Ok(*known);
        }
        let numbers = self.unpack(item(&self.root.accessors, "accessor", index)?)?;
        self.indices.insert(index, self.unpacked.len());
        self.unpacked.push(numbers);
        Ok(self.unpacked.len() - 1)
    }

    fn unpack(&mut self, accessor: &Accessor) -> Result<Numbers, ModelError> {
        let (component, kind) = (valid(accessor.component_type)?.0, valid(accessor.type_)?);
        let (count, element_bytes) = (accessor.count.0, component.size() * kind.multiplicity());
        let length = count.saturating_mul(element_bytes as u64);
        spend(&mut self.unpacked_bytes, length, MAX_GEOMETRY_BYTES)?;
        let offset = accessor.byte_offset.map_or(0, |it| it.0);
        let mut bytes = match accessor.buffer_view {
            Some(view) => self.read(Layout { view: view.value(), offset, count, element_bytes })?,
            None => vec![0; length as usize],
        };
        if let Some(sparse) = &accessor.sparse {
            let index_bytes = valid(sparse.indices.component_type)?.0.size();
            let indices = self.read(Layout {
                view: sparse.indices.buffer_view.value(),
                offset: sparse.indices.byte_offset.0,
                count: sparse.count.0,
                element_bytes: index_bytes,
            })?;
            let values = self.read(Layout {
                view: sparse.values.buffer_view.value(),
                offset: sparse.values.byte_offset.0,
                count: sparse.count.0,
                element_bytes,
            })?;
            for (index, value) in indices.chunks(index_bytes).zip(values.chunks(element_bytes)) {
                let index = unsigned(index) as usize;
                let element = bytes.chunks_exact_mut(element_bytes).nth(index);
                element
                    .ok_or(ModelError::Missing { kind: "vertex", index })?
                    .copy_from_slice(value);
            }
        }
        Ok(Numbers { component, kind, is_normalized: accessor.normalized, bytes })
    }

    fn read(&mut self, layout: Layout) -> Result<Vec<u8>, ModelError> {
        let Layout { view: index, offset, count, element_bytes } = layout;
        let view = item(&self.root.buffer_views, "buffer view", index)?;
        let stride = view.byte_stride.map_or(0, |it| it.0).max(element_bytes);
        let Some(last) = count.checked_sub(1) else { return Ok(Vec::new()) };
        let length = last.saturating_mul(stride as u64).saturating_add(element_bytes as u64);
        if offset.saturating_add(length) > view.byte_length.0 {
            let fault = format!("an accessor reaches past the end of buffer view {index}");
            return Err(ModelError::Damaged(fault));
        }
        spend(&mut self.read_bytes, length, MAX_READ_BYTES)?;
        let start = view.byte_offset.map_or(0, |it| it.0).saturating_add(offset);
        let part = self.buffer(view.buffer.value())?.part(start, length).map_err(|_| {
            ModelError::Damaged(format!("buffer view {index} reaches past the end of its buffer"))
        })?;
        Ok(part.read()?.chunks(stride).flat_map(|it| &it[..element_bytes]).copied().collect())
    }

    fn buffer(&mut self, index: usize) -> Result<&Bytes<'a>, ModelError> {
        let vacant = match self.buffers.entry(index) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let damaged = |fault| ModelError::Damaged(format!("buffer {index} {fault}"));
        let Buffer { uri, byte_length, .. } = item(&self.root.buffers, "buffer", index)?;
        let bytes = match uri {
            None => self.chunk.take().ok_or_else(|| damaged("has no data"))?,
            Some(uri) if uri.starts_with("data:") => {
                let data = uri.split_once(";base64,").map(|(_, data)| data);
                let bytes = data.and_then(|it| STANDARD_PAD_INDIFFERENT.decode(it).ok());
                Bytes::Memory(bytes.ok_or_else(|| damaged("is not base64"))?.into())
            }
            Some(uri) => external(uri, byte_length.0, self.open)
                .map_err(|fault| ModelError::Buffer { uri: uri.clone(), fault: fault.into() })?,
        };
        Ok(vacant.insert(bytes))
    }
}

fn external(uri: &str, needed: u64, open: &OpenBuffer<'_>) -> Result<Bytes<'static>, ModelError> {
    if uri.contains("://") {
        return Err(ModelError::NotAPath);
    }
    // Some exporters write a file's name as it is, percent signs included.
    let decoded = percent_decode_str(uri).decode_utf8_lossy();
    let bytes = open(&decoded).or_else(|fault| open(uri).map_err(|_| fault))?;
    if bytes.starts_with(super::LFS_POINTER) {
        return Err(ModelError::LfsPointer);
    } else if bytes.len() < needed {
        return Err(ModelError::CutShort { found: bytes.len(), needed });
    }
    Ok(bytes)
}

fn valid<T>(checked: Checked<T>) -> Result<T, ModelError> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(ModelError::Damaged("an accessor has an unknown type".into())),
    }
}

fn spend(spent: &mut u64, bytes: u64, limit: u64) -> Result<(), ModelError> {
    *spent = spent.saturating_add(bytes);
    if *spent > limit {
        let advice = "export only the collision and the markers";
        return Err(ModelError::TooLarge { what: "mesh data", limit, advice });
    }
    Ok(())
}
