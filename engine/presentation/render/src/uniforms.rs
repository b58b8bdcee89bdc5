//! The data that programs read, laid out as `schema/shaders` declares it.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};
use lindwurm_assets::Alpha;
pub(crate) use lindwurm_frame::linear;
use lindwurm_frame::{Instance, Material};

pub(crate) const MAX_LIGHTS: usize = 64;
pub(crate) const MAX_SHADOW_TILES: usize = 64;
/// Into how many parts, each way, a viewport is cut for finding its lamps.
pub(crate) const MASK_SIDE: usize = 16;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct ViewUniforms {
    pub view_projection: Mat4,
    pub view: Mat4,
    pub projection: Mat4,
    pub eye: Vec3,
    pub time: f32,
    pub ambient: Vec3,
    pub light_count: u32,
    pub background: Vec4,
    pub axes: [Vec4; 3],
    pub size: Vec2,
    pub corner: Vec2,
    pub fog_start: f32,
    pub fog_per_metre: f32,
    pub shadow_texel: Vec2,
    pub shadow_tile_size: Vec2,
    pub padding: Vec2,
    pub sky: [Vec4; 3],
    pub lights: [LightUniforms; MAX_LIGHTS],
    pub shadow_tiles: [TileUniforms; MAX_SHADOW_TILES],
    pub light_masks: [[u32; 2]; MASK_SIDE * MASK_SIDE],
    pub previous_view_projection: Mat4,
    pub viewport: Vec4,
    pub height_fog: Vec3,
    pub level: u32,
    pub data: DataPlaces,
    pub jitter: Vec2,
    pub age: u32,
    pub level_count: u32,
}

/// Where things begin in the plan's data.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct DataPlaces {
    pub poses: u32,
    pub clusters: u32,
    pub light_grid: u32,
    pub reflection_probes: u32,
}

const _: () = assert!(size_of::<ViewUniforms>() == lindwurm_shader::VIEW_BYTES as usize);

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct LightUniforms {
    pub position: Vec3,
    /// Zero for a directional light.
    pub inverse_range: f32,
    pub direction: Vec3,
    pub tile_count: u32,
    pub color: Vec3,
    pub first_tile: u32,
    /// Scale and offset that take the cosine from the light's axis to 0..1.
    pub cone: Vec2,
    /// Of a flat light: its height, and its row of shadows from 1.
    pub planar: Vec2,
    pub cascade_ends: Vec4,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct TileUniforms {
    pub view_projection: Mat4,
    pub corner: Vec2,
    /// The width of a texel in metres; under a perspective, at a distance of 1 m.
    pub texel_metres: f32,
    pub padding: f32,
}

pub(crate) fn material_uniforms(material: &Material) -> [Vec4; 22] {
    let (opacity, cutoff) = match material.alpha {
        Alpha::Ignored => (1.0, 0.0),
        Alpha::Cutoff(cutoff) => (material.diffuse_color.w, cutoff),
        Alpha::Blended => (material.diffuse_color.w, 1e-3),
    };
    let plain = [
        linear(material.diffuse_color).extend(opacity.clamp(0.0, 1.0)),
        (linear(material.specular_color) * material.shine_strength).extend(material.shine.max(1.0)),
        linear(material.ambient_color).extend(material.metallic),
        linear(material.emissive_color).extend(material.roughness),
        material.map_repeat.extend(cutoff).extend(material.reflectivity),
        Vec4::new(material.bumpiness, material.occlusion, material.finish.coat_bumpiness, 0.0),
    ];
    let (mut all, finish) = ([Vec4::ZERO; 22], material.finish);
    all[20] = Vec4::new(
        finish.glass.min(1.0),
        finish.glass_thickness,
        finish.refractive_index.max(1.0),
        finish.clear_coat.min(1.0),
    );
    all[21] = finish.glass_filter.extend(finish.clear_coat_roughness);
    all[..plain.len()].copy_from_slice(&plain);
    for (rows, placed) in
        all[plain.len()..].as_chunks_mut().0.iter_mut().zip(material.placements.iter().flat_map(|all| all.iter()))
    {
        let set = if placed.uses_second_uv { 4.0 } else { 0.0 };
        let [across, down, offset] = placed.transform.to_cols_array_2d();
        *rows = [0, 1].map(|axis| {
            Vec4::new(across[axis], down[axis], offset[axis], set + f32::from(placed.wrapping[axis] as u8))
        });
    }
    all
}

/// The rows of the world matrix, the tint and the crop.
#[inline]
pub(crate) fn instance_attributes(instance: &Instance) -> [Vec4; 5] {
    let rows = Mat4::from(instance.world).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis, instance.tint, instance.crop]
}
