//! Decals: the triangles within a box, cut to it and drawn once more with its picture.

use std::hash::BuildHasher;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use lindwurm_assets::Alpha;
use lindwurm_base::native;
use lindwurm_frame::{Instance, Layers, Map, Material, MaterialMap, Mesh, Vertex};
use lindwurm_program::Program;
use lindwurm_vm::{ObjectId, Ref};
use lindwurm_world::{MatrixReader, columns};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::canvas::Canvas;
use super::shapes::{Shape, box_around, tree_of};

/// In metres, so that the surface does not show through.
const LIFT: f32 = 0.004;

columns! { struct DecalColumns for Decal { texture: ObjectId, material: ObjectId, size: Vec3, tint: Vec4, layers: Ref } }

struct Decal {
    id: ObjectId,
    /// Takes the box from -0.5 to 0.5 into the scene.
    world: Affine3A,
    layers: Layers,
    material: Option<u32>,
    /// Newer ones lie over older ones.
    rank: f32,
}

type Cut = (Option<Arc<Mesh>>, Arc<Mesh>, bool);

pub(super) struct Decals {
    columns: DecalColumns,
    /// By a hash of what they were cut from, with whether this frame has shown them. The mesh that they lie on keeps its address.
    cut: FxHashMap<u64, Cut>,
}

impl Decals {
    pub fn new(program: &Program) -> Self {
        Self { columns: DecalColumns::bind(program), cut: FxHashMap::default() }
    }
}

/// Keeps the part of a polygon that is within the box. Each corner has its place there, and the vertex in the scene.
fn clip(polygon: &mut Vec<(Vec3, Vertex)>) {
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
        let whole = std::mem::take(polygon);
        for (&(from, a), &(to, b)) in whole.iter().zip(whole.iter().cycle().skip(1)) {
            let [here, there] = [from, to].map(|place| 0.5 - place.dot(side));
            polygon.extend((here >= 0.0).then_some((from, a)));
            if (here >= 0.0) != (there >= 0.0) {
                let share = here / (here - there);
                polygon.push((
                    from.lerp(to, share),
                    Vertex::new(a.position.lerp(b.position, share), a.normal.lerp(b.normal, share), Vec2::ZERO),
                ));
            }
        }
    }
}

/// Its vertices are along the scene's axes, from the decal's middle.
fn cut(shape: &Shape, receiver: &Affine3A, decal: &Affine3A) -> Option<Mesh> {
    let (to_box, up) = (decal.inverse(), Vec3::from(decal.y_axis).try_normalize()?);
    let (mut vertices, mut triangles, mut polygon) = (Vec::new(), Vec::new(), Vec::new());
    for triangle in shape.tree.intersect_aabb(&box_around(&(receiver.inverse() * *decal), Vec3::ZERO, Vec3::ONE)) {
        polygon.clear();
        polygon.extend(
            shape
                .corners(triangle)
                .map(|corner| corner.transformed(receiver))
                .map(|corner| (to_box.transform_point3(corner.position), corner)),
        );
        if polygon.iter().all(|(_, corner)| corner.normal.dot(up) < 0.15) {
            continue;
        }
        if receiver.matrix3.determinant() < 0.0 {
            polygon.reverse();
        }
        clip(&mut polygon);
        let first = vertices.len() as u32;
        triangles.extend((2..polygon.len() as u32).map(|corner| [first, first + corner - 1, first + corner]));
        vertices.extend(polygon.iter().map(|(place, corner)| {
            let normal = corner.normal.normalize_or(up);
            // It fades where it would be smeared.
            let opacity = ((normal.dot(up) - 0.15) * 4.0).clamp(0.0, 1.0);
            let position = corner.position - Vec3::from(decal.translation) + normal * LIFT;
            Vertex {
                color: [u8::MAX, u8::MAX, u8::MAX, (opacity * 255.0) as u8],
                ..Vertex::new(position, normal, Vec2::new(place.x, place.z) + 0.5)
            }
        }));
    }
    Mesh::new(vertices, triangles).ok()
}

impl Canvas<'_> {
    pub(super) fn decals(&mut self, matrices: &MatrixReader) {
        let (store, columns, mut decals) = (self.store, self.scenery.decals.columns, Vec::new());
        self.each_shown(matrices, native!("Decal"), |_, id, (_, matrix)| {
            let (world, layers) =
                (matrix * Affine3A::from_scale(store.get(id, columns.size)), store.get(id, columns.layers));
            let layers = Layers::of(layers.list().into_iter().flat_map(|list| &list.words).map(|&layer| layer as i64));
            decals.extend((world.is_finite() && world.inverse().is_finite()).then_some(Decal {
                id,
                world,
                layers,
                material: None,
                rank: 0.0,
            }));
        });
        if !decals.is_empty() {
            self.cast_decals(&mut decals);
        }
        self.scenery.decals.cut.retain(|_, (.., is_shown)| std::mem::take(is_shown));
    }

    fn cast_decals(&mut self, decals: &mut [Decal]) {
        decals.sort_unstable_by_key(|decal| decal.id);
        decals.iter_mut().rev().zip(0..).for_each(|(decal, rank)| decal.rank = rank as f32);
        let tree = tree_of(decals.iter().map(|decal| box_around(&decal.world, Vec3::ZERO, Vec3::ONE)));
        for number in 0..self.frame.instances.len() {
            let receiver = self.frame.instances[number];
            let model = &self.frame.models[receiver.model as usize];
            if model.is_flat || model.is_animated() || receiver.tint.w <= 0.0 {
                continue;
            }
            let around = box_around(&receiver.world, model.mesh.bounds().center(), model.mesh.bounds().size());
            for found in tree.intersect_aabb(&around) {
                self.cast_decal(&mut decals[found as usize], &receiver);
            }
        }
    }

    fn cast_decal(&mut self, decal: &mut Decal, receiver: &Instance) -> Option<()> {
        let under =
            Some(&self.frame.models[receiver.model as usize]).filter(|model| decal.layers.has(model.layer))?.clone();
        let key = FxBuildHasher.hash_one((
            Arc::as_ptr(&under.mesh),
            [receiver.world, decal.world].map(|world| world.to_cols_array().map(f32::to_bits)),
        ));
        let super::Scenery { decals, shapes, .. } = &mut *self.scenery;
        let make =
            || (cut(&shapes.get(&under.mesh), &receiver.world, &decal.world).map(Arc::new), under.mesh.clone(), true);
        let (mesh, _, is_shown) = decals.cut.entry(key).or_insert_with(make);
        *is_shown = true;
        let (mesh, columns) = (mesh.clone()?, decals.columns);
        let material = *decal.material.get_or_insert_with(|| {
            let mut material = Material {
                is_decal: true,
                has_vertex_alpha: true,
                alpha: Alpha::Blended,
                ..self.material(self.store.get(decal.id, columns.material))
            };
            if let Some(map) = self.scenery.map(self.store, self.assets, self.store.get(decal.id, columns.texture)) {
                material.maps[MaterialMap::Diffuse as usize] = Some(Map { repeats: false, ..map });
            }

            self.add_material(material)
        });
        self.frame.submesh_materials.push(material);
        let number = self.frame.add_model(mesh);
        let model = &mut self.frame.models[number as usize];
        (model.casts_shadow, model.layer, model.distances) = (false, under.layer, under.distances);
        // A click on it is one on what it lies on.
        let instance = Instance::new(
            receiver.owner,
            number,
            Affine3A::from_translation(decal.world.translation.into()),
            self.store.get(decal.id, columns.tint),
        );
        self.frame.instances.push(Instance { rank: decal.rank, ..instance });
        Some(())
    }
}
