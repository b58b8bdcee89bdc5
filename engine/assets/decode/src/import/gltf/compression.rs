//! Unpacks meshopt's buffer views and Draco's primitives into buffers of their own, so that all else reads a plain file.

use bytemuck::{cast_slice, pod_collect_to_vec};
use bytes::Bytes;
use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};
use lindwurm_assets::{AssetError, Mesh, refuse};
use meshopt_rs::index::{buffer::decode_index_buffer, sequence::decode_index_sequence};
use meshopt_rs::vertex::{buffer::decode_vertex_buffer, filter};
use serde_json::{Value, json};

use super::extensions::{index, items};
use crate::{MAX_FILE_BYTES, Result};

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: &str = "EXT_meshopt_compression";
const UNSIGNED_INT: u32 = 5125;

struct Unpacker<'a> {
    json: &'a mut Value,
    buffers: &'a mut Vec<Bytes>,
    bytes_left: usize,
}

pub(super) fn unpack(json: &mut Value, buffers: &mut Vec<Bytes>) -> Result<()> {
    let mut unpacker = Unpacker { json, buffers, bytes_left: 2 * MAX_FILE_BYTES as usize };
    for view in 0..items(&unpacker.json["bufferViews"]).len() {
        let packed = unpacker.json["bufferViews"][view]["extensions"][MESHOPT].clone();
        if packed.is_object() {
            unpacker.meshopt(view, &packed).map_err(|why| why.within(format!("buffer view {view}")))?;
        }
    }
    let primitives = items(&unpacker.json["meshes"]).iter().flat_map(|mesh| items(&mesh["primitives"]));
    let packed: Vec<_> = primitives.filter(|primitive| primitive["extensions"][DRACO].is_object()).cloned().collect();
    packed.iter().try_for_each(|primitive| unpacker.draco(primitive))
}

fn damaged(why: impl std::fmt::Debug) -> AssetError {
    AssetError(format!("its compressed data is damaged ({why:?})"))
}

fn vertices(count: usize, stride: usize, packed: &[u8]) -> Result<Vec<u8>> {
    macro_rules! by_stride {
        ($($stride:literal)*) => {
            match stride {
                $($stride => {
                    let mut all = vec![[0u8; $stride]; count];
                    decode_vertex_buffer(&mut all, packed).map_err(damaged)?;
                    Ok(all.into_flattened())
                })*
                _ => refuse!("compressed vertices of {stride} bytes are not supported"),
            }
        };
    }
    by_stride!(4 8 12 16 20 24 28 32 36 40 44 48 52 56 60 64)
}

fn filtered<T: bytemuck::Pod>(bytes: &[u8], filter: fn(&mut [T])) -> Vec<u8> {
    let mut elements = pod_collect_to_vec(bytes);
    filter(&mut elements);
    cast_slice(&elements).to_vec()
}

impl Unpacker<'_> {
    fn spend(&mut self, count: usize, stride: usize) -> Result<()> {
        let Some(left) = count.checked_mul(stride).and_then(|bytes| self.bytes_left.checked_sub(bytes)) else {
            refuse!("it may take {} MB when it is unpacked", (2 * MAX_FILE_BYTES) >> 20);
        };
        self.bytes_left = left;
        Ok(())
    }

    fn bytes_of(&self, view: &Value) -> Result<Bytes> {
        let (start, buffer) =
            (index(&view["byteOffset"]).unwrap_or(0), index(&view["buffer"]).and_then(|at| self.buffers.get(at)));
        match buffer.zip(index(&view["byteLength"]).and_then(|length| length.checked_add(start))) {
            Some((buffer, end)) if end <= buffer.len() => Ok(buffer.slice(start..end)),
            _ => refuse!("its compressed data reaches outside its buffer"),
        }
    }

    /// Gives a buffer view of them.
    fn keep(&mut self, bytes: Vec<u8>) -> Value {
        let view = json!({ "buffer": self.buffers.len(), "byteLength": bytes.len() });
        self.buffers.push(bytes.into());
        view
    }

    fn meshopt(&mut self, view: usize, packed: &Value) -> Result<()> {
        let (bytes, [count, stride]) =
            (self.bytes_of(packed)?, ["count", "byteStride"].map(|name| index(&packed[name]).unwrap_or(0)));
        self.spend(count, stride.max(4))?;
        let plain = match (packed["mode"].as_str(), stride) {
            (Some("ATTRIBUTES"), _) => vertices(count, stride, &bytes)?,
            (Some(mode @ ("TRIANGLES" | "INDICES")), 2 | 4) if mode == "INDICES" || count % 3 == 0 => {
                let mut indices = vec![0u32; count];
                let decode = if mode == "INDICES" { decode_index_sequence::<u32> } else { decode_index_buffer::<u32> };
                decode(&mut indices, &bytes).map_err(damaged)?;
                indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect()
            }
            _ => refuse!("its way of compression is unknown"),
        };
        let plain = match (packed["filter"].as_str(), stride) {
            (None | Some("NONE"), _) => plain,
            (Some("OCTAHEDRAL"), 4) => filtered(&plain, filter::decode_filter_oct_8),
            (Some("OCTAHEDRAL"), 8) => filtered(&plain, filter::decode_filter_oct_16),
            (Some("QUATERNION"), 8) => filtered(&plain, filter::decode_filter_quat),
            (Some("EXPONENTIAL"), _) => filtered(&plain, filter::decode_filter_exp),
            _ => refuse!("its filter is unknown"),
        };
        let mut own = self.keep(plain);
        own["byteStride"] = self.json["bufferViews"][view]["byteStride"].take();
        self.json["bufferViews"][view] = own;
        Ok(())
    }

    fn draco(&mut self, primitive: &Value) -> Result<()> {
        let packed = &primitive["extensions"][DRACO];
        let bytes = self.bytes_of(&self.json["bufferViews"][index(&packed["bufferView"]).unwrap_or(usize::MAX)])?;
        let (mut mesh, limits) = (draco_core::Mesh::new(), DecodeLimits::default());
        let mut limits = limits.with_max_points(Mesh::MAX_VERTICES as u64).with_max_faces(Mesh::MAX_TRIANGLES as u64);
        // Sixteen floats for each point of the largest mesh.
        limits.max_decoded_bytes = 64 * Mesh::MAX_VERTICES as u64;
        MeshDecoder::new().decode(&mut DecoderBuffer::new(&bytes).with_limits(limits), &mut mesh).map_err(damaged)?;
        for (name, id) in packed["attributes"].as_object().into_iter().flatten() {
            let Some(attribute) = index(id).and_then(|id| mesh.attribute_by_unique_id(id as u32)) else {
                refuse!("its compressed data lacks an attribute");
            };
            let (stride, data) = (attribute.byte_stride() as usize, attribute.buffer().data());
            self.spend(mesh.num_points(), stride)?;
            let value = |point| {
                data.get((attribute.mapped_index(PointIndex(point)).0 as usize).checked_mul(stride)?..)?.get(..stride)
            };
            let values: Option<Vec<_>> = (0..mesh.num_points() as u32).map(value).collect();
            self.fill(&primitive["attributes"][name], mesh.num_points(), values.ok_or_else(|| damaged(name))?.concat());
        }
        self.spend(mesh.num_faces(), 12)?;
        let corners = mesh.faces().as_flattened().iter().flat_map(|corner| corner.0.to_le_bytes()).collect();
        if let Some(accessor) = self.fill(&primitive["indices"], 3 * mesh.num_faces(), corners) {
            accessor["componentType"] = UNSIGNED_INT.into();
        }
        Ok(())
    }

    /// Has an accessor read these bytes, if there is one.
    fn fill(&mut self, accessor: &Value, count: usize, bytes: Vec<u8>) -> Option<&mut Value> {
        let view = self.keep(bytes);
        let views = self.json.get_mut("bufferViews")?.as_array_mut()?;
        views.push(view);
        let view = views.len() - 1;
        let accessor =
            self.json.get_mut("accessors")?.get_mut(index(accessor)?).filter(|accessor| accessor.is_object())?;
        for (name, value) in [("bufferView", view), ("byteOffset", 0), ("count", count)] {
            accessor[name] = value.into();
        }
        Some(accessor)
    }
}
