//! A glTF mesh's triangles, in its own space.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};

use super::document::Document;
use super::materials::to_srgb;
use super::placements::{self, Coordinates};
use crate::Result;
use crate::import::linked::Linked;
use lindwurm_assets::rig::Influence;
use lindwurm_assets::{Mesh, Vertex, refuse};

pub(super) struct Primitive {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub material: Option<Index<json::Material>>,
    /// One for each vertex, or none.
    pub influences: Vec<Influence>,
    /// Each moves every vertex's position and normal.
    pub morphs: Vec<Vec<[Vec3; 2]>>,
}

pub(super) fn read(document: &Document, mesh: &json::Mesh, linked: &mut Linked) -> Result<Vec<Primitive>> {
    let (mut primitives, mut triangles, mut vertices) = (Vec::new(), 0, 0);
    for primitive in &mesh.primitives {
        if primitive.attributes.contains_key(&Valid(Semantic::Joints(2))) {
            linked.warn(format!("a vertex follows {} joints at most, and the others are left out", Influence::MOST));
        }
        let Some(primitive) = Primitive::read(document, primitive)? else {
            linked.warn("its points and lines are left out".to_owned());
            continue;
        };
        triangles += primitive.triangles.len();
        vertices += primitive.vertices.len();
        Mesh::within_limits(triangles, vertices)?;
        primitives.push(primitive);
    }
    Ok(primitives)
}

fn triangles(indices: &[u32], mode: Mode) -> Vec<[u32; 3]> {
    let windows = indices.array_windows();
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => {
            windows.enumerate().map(|(at, &[a, b, c])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] }).collect()
        }
        Mode::TriangleFan => windows.map(|&[_, b, c]| [indices[0], b, c]).collect(),
        _ => Vec::new(),
    }
}

/// The numbers of an attribute, which must cover every vertex.
fn covering<T>(values: Option<Result<Vec<T>>>, count: usize) -> Result<Vec<T>> {
    match values.transpose()? {
        Some(values) if values.len() < count => {
            refuse!("an attribute has {} values for {count} vertices", values.len())
        }
        values => Ok(values.unwrap_or_default()),
    }
}

impl Primitive {
    fn read(document: &Document, source: &json::mesh::Primitive) -> Result<Option<Self>> {
        let attribute = |semantic| source.attributes.get(&Valid(semantic)).copied();
        let Valid(mode) = source.mode else { refuse!("a primitive's mode is unknown") };
        let Some(positions) = attribute(Semantic::Positions) else { return Ok(None) };
        let accessor = document.get(positions, "accessor")?;
        if accessor.buffer_view.is_none() && accessor.sparse.is_none() {
            refuse!("its positions are in no buffer");
        }
        let positions = document.floats::<3>(positions)?;
        let count = positions.len();
        let indices = match source.indices {
            Some(indices) => document.integers::<1>(indices)?.into_flattened(),
            None => (0..count as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
            refuse!("a face names vertex {index}, and there are {count}");
        }
        let triangles = triangles(&indices, mode);
        if triangles.is_empty() {
            return Ok(None);
        }
        Mesh::within_limits(triangles.len(), count)?;

        source.material.map(|material| document.get::<json::Material>(material, "material")).transpose()?;
        let material = source.material.map(|index| &document.json["materials"][index.value()]);
        let Coordinates { first: (uv_set, uv_transform), second } = material.map(Coordinates::of).unwrap_or_default();
        let set = |set| {
            let uvs = attribute(Semantic::TexCoords(set)).or(attribute(Semantic::TexCoords(0)));
            covering(uvs.map(|index| document.floats::<2>(index)), count)
        };
        let (uvs, second_uvs) = (set(uv_set)?, second.map(set).transpose()?.unwrap_or_default());
        let normals = covering(attribute(Semantic::Normals).map(|index| document.floats::<3>(index)), count)?;
        let fours = |semantic| covering(attribute(semantic).map(|index| document.floats::<4>(index)), count);
        let (tangents, colors) = (fours(Semantic::Tangents)?, fours(Semantic::Colors(0))?);
        let vertex = |(at, position): (usize, [f32; 3])| {
            let uv = uvs.get(at).map(|&uv| uv_transform.transform_point2(uv.into())).filter(|uv| uv.is_finite());
            let normal = normals.get(at).map_or(Vec3::ZERO, |&normal| Vec3::from(normal).normalize_or_zero());
            let mut vertex = Vertex::new(position.into(), normal, uv.unwrap_or(Vec2::ZERO));
            vertex.second_uv =
                second_uvs.get(at).map(|&uv| Vec2::from(uv)).filter(|uv| uv.is_finite()).unwrap_or_default();
            if let Some(&[red, green, blue, alpha]) = colors.get(at) {
                vertex.color =
                    [to_srgb(red), to_srgb(green), to_srgb(blue), alpha].map(|part| (part * 255.0 + 0.5) as u8);
            }
            if let Some(&[x, y, z, side]) = tangents.get(at) {
                vertex.tangent = [x, y, z, if side < 0.0 { -1.0 } else { 1.0 }];
            }
            vertex
        };
        let vertices = positions.into_iter().enumerate().map(vertex).collect();

        let joints = |set| -> Result<Vec<_>> {
            let bones = covering(attribute(Semantic::Joints(set)).map(|index| document.integers::<4>(index)), count)?;
            Ok(bones.into_iter().zip(fours(Semantic::Weights(set))?).collect())
        };
        let further = joints(1)?.into_iter().chain(std::iter::repeat(Default::default()));
        let influences =
            joints(0)?.into_iter().zip(further).map(|(first, further)| influence([first, further])).collect();
        let morph = |target: &json::mesh::MorphTarget| {
            document.spend(count)?;
            let offsets = |index: Option<_>| covering(index.map(|index| document.floats::<3>(index)), count);
            let parts = [offsets(target.positions)?, offsets(target.normals)?];
            let finite = |offset: Option<&[f32; 3]>| offset.map(|&offset| Vec3::from(offset)).filter(|v| v.is_finite());
            Ok((0..count).map(|at| parts.each_ref().map(|part| finite(part.get(at)).unwrap_or_default())).collect())
        };
        let morphs = source.targets.iter().flatten().map(morph).collect::<Result<_>>()?;

        let mut primitive = Self { vertices, triangles, material: source.material, influences, morphs };
        if primitive.vertices.iter().any(|vertex| vertex.normal == Vec3::ZERO) {
            document.spend(3 * primitive.triangles.len() * primitive.morphs.len())?;
            primitive.flatten_where_normals_lack();
        }
        if tangents.is_empty() || normals.is_empty() {
            lindwurm_assets::vertex::average_tangents(&mut primitive.vertices, &primitive.triangles);
            if material.is_some_and(placements::has_normal_map) {
                document.spend(3 * primitive.triangles.len() * primitive.morphs.len())?;
                primitive.use_mikktspace();
            }
        }
        Ok(Some(primitive))
    }

    /// Gives each corner the vertex that `change` makes for it, by the corner's number.
    fn split(&mut self, change: impl Fn(usize, Vertex) -> Vertex) {
        let (mut origins, mut vertices, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for (corner, index) in self.triangles.as_flattened_mut().iter_mut().enumerate() {
            let vertex = change(corner, self.vertices[*index as usize]);
            let key = (*index, vertex.normal.to_array().map(f32::to_bits), vertex.tangent.map(f32::to_bits));
            *index = *known.entry(key).or_insert_with(|| {
                origins.push(key.0 as usize);
                vertices.push(vertex);
                vertices.len() as u32 - 1
            });
        }
        self.vertices = vertices;
        self.influences = origins.iter().filter_map(|&origin| self.influences.get(origin).copied()).collect();
        for morph in &mut self.morphs {
            *morph = origins.iter().map(|&origin| morph[origin]).collect();
        }
    }

    fn flatten_where_normals_lack(&mut self) {
        let normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize].position);
            (b - a).cross(c - a).normalize_or(Vec3::Y)
        };
        let flat: Vec<_> = self.triangles.iter().map(normal).collect();
        self.split(|corner, vertex| if vertex.normal == Vec3::ZERO { vertex.facing(flat[corner / 3]) } else { vertex });
    }

    /// These are the tangents that normal maps are baked for.
    fn use_mikktspace(&mut self) {
        let mut corners = Corners { primitive: self, tangents: vec![None; 3 * self.triangles.len()] };
        if self.vertices.iter().all(Vertex::is_finite) && bevy_mikktspace::generate_tangents(&mut corners).is_ok() {
            let tangents = corners.tangents;
            self.split(|corner, vertex| Vertex { tangent: tangents[corner].unwrap_or(vertex.tangent), ..vertex });
        }
    }
}

fn influence(sets: [([u32; 4], [f32; 4]); 2]) -> Influence {
    let bones: [u32; 8] = bytemuck::cast(sets.map(|set| set.0));
    let weights: [f32; 8] = bytemuck::cast(sets.map(|set| set.1));
    let weights = weights.map(|weight| if weight > 0.0 { weight.min(65535.0) } else { 0.0 });
    let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let weights = weights.map(|weight| weight / total);
    // A joint with no weight is often left at any number.
    Influence { bones: std::array::from_fn(|at| if weights[at] > 0.0 { bones[at] } else { 0 }), weights }
}

struct Corners<'a> {
    primitive: &'a Primitive,
    tangents: Vec<Option<[f32; 4]>>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> &Vertex {
        &self.primitive.vertices[self.primitive.triangles[face][corner] as usize]
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.primitive.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).position.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).normal.into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.vertex(face, corner).uv;
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.tangents[3 * face + corner] = space.map(|space| space.tangent_encoded());
    }
}
