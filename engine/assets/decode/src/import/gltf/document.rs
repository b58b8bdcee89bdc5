//! A glTF file's JSON and buffers. The `gltf` crate's own readers trust the file's indices and sizes, so these do not
//! use them.

use serde_json::Value;
use std::cell::Cell;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, Root};

use crate::binary::Reader;
use crate::import::linked::Linked;
use crate::import::text;
use crate::{MAX_FILE_BYTES, Result};
use lindwurm_assets::{AssetError, Mesh, refuse};

pub(super) struct Document {
    pub root: Root,
    /// The same without its buffers, for the extensions that `root` does not know.
    pub json: Value,
    buffers: Vec<Bytes>,
    /// How many more numbers may be read. Accessors can overlap, and so describe far more than the file holds.
    allowance: Cell<usize>,
}

/// The JSON, and the binary chunk if there is one.
fn chunks(bytes: &Bytes) -> Result<(&[u8], Option<Bytes>)> {
    let mut file = Reader(bytes);
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    if file.take(12)?[4] != 2 {
        refuse!("it is glTF {}, and only glTF 2 is read", bytes[4]);
    }
    let mut chunk = || {
        let (length, kind) = (file.size()?, file.take(4)?);
        file.take(length).map(|content| (kind, content))
    };
    let (_, json) = chunk()?;
    let has_more = bytes.len() >= 28 + json.len();
    let binary = has_more.then(chunk).transpose()?.filter(|(kind, _)| kind == b"BIN\0");
    Ok((json, binary.map(|(_, content)| bytes.slice_ref(content))))
}

/// The content of a `data:` URI, if this is one.
pub(super) fn embedded(uri: &str) -> Option<Result<Bytes, String>> {
    let (kind, content) = uri.strip_prefix("data:")?.split_once(',')?;
    if !kind.ends_with("base64") {
        return Some(Ok(percent_encoding::percent_decode_str(content).collect()));
    }
    let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient.with_decode_allow_trailing_bits(true));
    Some(engine.decode(content).map(Bytes::from).map_err(|why| format!("its embedded data is damaged: {why}")))
}

/// A URI as a path. Some exporters do not escape theirs, which shows where a name has a `%`.
pub(super) fn path_of(uri: &str, linked: &mut Linked) -> String {
    let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    if path != uri && linked.find(&path).is_none() && linked.find(uri).is_some() { uri.to_owned() } else { path.into() }
}

fn size(number: json::validation::USize64) -> usize {
    usize::try_from(number.0).unwrap_or(usize::MAX)
}

fn component(kind: ComponentType, normalized: bool, bytes: &[u8]) -> f64 {
    let (value, most) = match (kind, bytes) {
        (ComponentType::I8, &[a]) => (f64::from(a.cast_signed()), 127.0),
        (_, &[a]) => (f64::from(a), 255.0),
        (ComponentType::I16, &[a, b]) => (f64::from(i16::from_le_bytes([a, b])), 32767.0),
        (_, &[a, b]) => (f64::from(u16::from_le_bytes([a, b])), 65535.0),
        (ComponentType::F32, &[a, b, c, d]) => return f64::from(f32::from_le_bytes([a, b, c, d])),
        (_, &[a, b, c, d]) => (f64::from(u32::from_le_bytes([a, b, c, d])), f64::from(u32::MAX)),
        _ => return 0.0,
    };
    if normalized { (value / most).max(-1.0) } else { value }
}

impl Document {
    pub fn open(bytes: &Bytes, linked: &mut Linked) -> Result<Self> {
        let (json, mut binary) = chunks(bytes)?;
        text::check_encoding(json, |line| line)?;
        let json = text::decode(json);
        let json = json.trim_end_matches('\0');
        let unreadable = |why| AssetError(format!("not a readable glTF file: {why}"));
        let mut json: Value = serde_json::from_str(json).map_err(unreadable)?;
        if json["nodes"].is_object() || json["meshes"].is_object() {
            refuse!("it is glTF 1, and only glTF 2 is read");
        }
        let listed = json.as_object_mut().and_then(|json| json.remove("buffers")).unwrap_or(Value::Array(Vec::new()));
        let stands_in = |number: usize| listed[number]["extensions"][super::compression::MESHOPT]["fallback"] == true;
        super::extensions::prepare(&mut json, linked)?;
        let (mut buffers, mut total) = (Vec::new(), 0);
        let described: Vec<json::Buffer> = serde_json::from_value(listed.clone()).map_err(unreadable)?;
        for (number, buffer) in described.iter().enumerate() {
            if stands_in(number) {
                buffers.push(Bytes::new());
                continue;
            }
            let content = match buffer.uri.as_deref().map(|uri| (uri, embedded(uri))) {
                Some((_, Some(content))) => content.map_err(AssetError)?,
                Some((uri, None)) => {
                    let path = path_of(uri, linked);
                    linked.require(&path)?
                }
                None => binary.take().unwrap_or_default(),
            };
            if content.len().next_multiple_of(4) < size(buffer.byte_length) {
                refuse!("buffer {number} should have {} bytes, and has {}", buffer.byte_length.0, content.len());
            }
            total += content.len();
            if total as u64 > 2 * MAX_FILE_BYTES {
                refuse!("its buffers may have {} MB in all", (2 * MAX_FILE_BYTES) >> 20);
            }
            buffers.push(content);
        }
        super::compression::unpack(&mut json, &mut buffers)?;
        let (root, total) =
            (serde_json::from_value(json.clone()).map_err(unreadable)?, buffers.iter().map(Bytes::len).sum::<usize>());
        Ok(Self { root, json, buffers, allowance: Cell::new((16 << 20) + 8 * total.min(32 << 20)) })
    }

    pub fn get<T>(&self, index: Index<T>, what: &str) -> Result<&T>
    where
        Root: json::root::Get<T>,
    {
        self.root.get(index).ok_or_else(|| AssetError(format!("it names {what} {index}, which does not exist")))
    }

    pub fn view(&self, index: Index<json::buffer::View>) -> Result<Bytes> {
        let view = self.get(index, "buffer view")?;
        let (start, length) = (view.byte_offset.map_or(0, size), size(view.byte_length));
        match self.buffers.get(view.buffer.value()).zip(start.checked_add(length)) {
            Some((buffer, end)) if end <= buffer.len() => Ok(buffer.slice(start..end)),
            _ => refuse!("buffer view {index} reaches outside its buffer"),
        }
    }

    pub fn spend(&self, numbers: usize) -> Result<()> {
        let Some(left) = self.allowance.get().checked_sub(numbers) else {
            refuse!("its accessors describe far more data than its buffers hold");
        };
        self.allowance.set(left);
        Ok(())
    }

    /// An element with fewer than `N` numbers is filled up with ones.
    pub fn floats<const N: usize>(&self, index: Index<json::Accessor>) -> Result<Vec<[f32; N]>> {
        self.elements(index, |number| number as f32).map_err(|why| why.within(format!("accessor {index}")))
    }

    pub fn integers<const N: usize>(&self, index: Index<json::Accessor>) -> Result<Vec<[u32; N]>> {
        self.elements(index, |number| number as u32).map_err(|why| why.within(format!("accessor {index}")))
    }

    fn elements<T: Copy, const N: usize>(
        &self,
        index: Index<json::Accessor>,
        cast: fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.get(index, "accessor")?;
        let (Valid(kind), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            refuse!("its type is unknown")
        };
        let (kind, count, given) = (kind.0, size(accessor.count), shape.multiplicity());
        if given != N && (given, N) != (3, 4) {
            refuse!("it has {given} numbers to an element, where {N} are needed");
        }
        if count > 3 * Mesh::MAX_TRIANGLES {
            refuse!("it claims {count} elements");
        }
        let length = given * kind.size();
        let element = |bytes: &[u8]| {
            let mut numbers = bytes.chunks_exact(kind.size()).map(|bytes| component(kind, accessor.normalized, bytes));
            std::array::from_fn(|_| cast(numbers.next().unwrap_or(1.0)))
        };
        let mut elements: Vec<[T; N]> = match accessor.buffer_view {
            Some(view) => {
                let stride = self.get(view, "buffer view")?.byte_stride.map_or(0, |stride| stride.0).max(length);
                let (view, start) = (self.view(view)?, accessor.byte_offset.map_or(0, size));
                let end = count.saturating_sub(1).saturating_mul(stride).saturating_add(start).saturating_add(length);
                if count > 0 && end > view.len() {
                    refuse!("its {count} elements do not fit in its buffer view");
                }
                self.spend(count * N)?;
                (0..count).map(|at| element(&view[start + at * stride..][..length])).collect()
            }
            None => self.spend(count * N).map(|()| vec![[cast(0.0); N]; count])?,
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(index_kind) = sparse.indices.component_type else { refuse!("its type is unknown") };
            let (places, values) = (self.view(sparse.indices.buffer_view)?, self.view(sparse.values.buffer_view)?);
            let changed = size(sparse.count).min(count);
            let places = Reader(&places).at(size(sparse.indices.byte_offset))?.records(changed, index_kind.0.size())?;
            for (place, value) in
                places.zip(Reader(&values).at(size(sparse.values.byte_offset))?.records(changed, length)?)
            {
                let Some(slot) = elements.get_mut(component(index_kind.0, false, place.0) as usize) else {
                    refuse!("a sparse index is out of range");
                };
                *slot = element(value.0);
            }
        }
        Ok(elements)
    }
}
