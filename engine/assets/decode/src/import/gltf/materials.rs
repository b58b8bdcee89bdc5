//! glTF's materials, whose colours are linear.

use glam::{Affine2, Vec3};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use lindwurm_base::math;

use super::document::{Document, embedded, path_of};
use crate::Result;
use crate::import::linked::Linked;
use lindwurm_assets::{Alpha, Map, MeshMaterial, Response};

pub(super) fn to_srgb(linear: f32) -> f32 {
    match linear {
        1.0 => 1.0,
        0.003_130_8.. => 1.055 * math::pow(linear.min(1e4), 1.0 / 2.4) - 0.055,
        _ => linear.max(0.0) * 12.92,
    }
}

fn color_texture(material: &json::Material) -> Option<&Info> {
    let glossy = material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
    let base = material.pbr_metallic_roughness.base_color_texture.as_ref();
    glossy.and_then(|glossy| glossy.diffuse_texture.as_ref()).or(base)
}

/// The set of texture coordinates that the colour map uses, and their transform. All the maps get those.
pub(super) fn uv_source(material: &json::Material) -> (u32, Affine2) {
    let Some(texture) = color_texture(material).or(material.emissive_texture.as_ref()) else {
        return Default::default();
    };
    match texture.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref()) {
        Some(moved) => (
            moved.tex_coord.unwrap_or(texture.tex_coord),
            Affine2::from_scale_angle_translation(moved.scale.0.into(), -moved.rotation.0, moved.offset.0.into()),
        ),
        None => (texture.tex_coord, Affine2::IDENTITY),
    }
}

pub(super) fn read(document: &Document, index: Index<json::Material>, linked: &mut Linked) -> Result<MeshMaterial> {
    let source = document.get(index, "material")?;
    let (pbr, extensions) = (&source.pbr_metallic_roughness, source.extensions.clone().unwrap_or_default());
    let share = |amount: f32| amount.clamp(0.0, 1.0);
    let (color, response) = match &extensions.pbr_specular_glossiness {
        _ if extensions.unlit.is_some() => (pbr.base_color_factor.0, Response::Unlit),
        Some(glossy) => (
            glossy.diffuse_factor.0,
            Response::Pbr { metallic: 0.0, roughness: 1.0 - share(glossy.glossiness_factor.0) },
        ),
        None => (
            pbr.base_color_factor.0,
            Response::Pbr { metallic: share(pbr.metallic_factor.0), roughness: share(pbr.roughness_factor.0) },
        ),
    };
    let strength = extensions.emissive_strength.map_or(1.0, |extension| extension.emissive_strength.0);
    let mut map = |texture: Option<_>| texture.map_or(Ok(None), |texture| read_map(document, texture, linked));
    Ok(MeshMaterial {
        name: source.name.clone().unwrap_or_default(),
        response,
        diffuse_color: Vec3::from_slice(&color).map(to_srgb).extend(share(color[3])),
        emissive_color: (Vec3::from(source.emissive_factor.0) * strength).map(to_srgb),
        alpha: match source.alpha_mode {
            Valid(AlphaMode::Blend) => Alpha::Blended,
            Valid(AlphaMode::Mask) => Alpha::Cutoff(source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            _ => Alpha::Ignored,
        },
        two_sided: source.double_sided,
        diffuse_map: map(color_texture(source).map(|texture| texture.index))?,
        emissive_map: map(source.emissive_texture.as_ref().map(|texture| texture.index))?,
        normal_map: map(source.normal_texture.as_ref().map(|texture| texture.index))?,
        roughness_map: map(pbr.metallic_roughness_texture.as_ref().map(|texture| texture.index))?,
        occlusion_map: map(source.occlusion_texture.as_ref().map(|texture| texture.index))?,
        ..MeshMaterial::default()
    })
}

fn read_map(document: &Document, index: Index<json::Texture>, linked: &mut Linked) -> Result<Option<Map>> {
    let texture = document.get(index, "texture")?;
    let Some(image) = document.root.get(texture.source) else {
        linked.warn(format!("its texture {index} has no picture in a format that is read"));
        return Ok(None);
    };
    let name = format!("image {}", texture.source);
    let bitmap = match (image.buffer_view, image.uri.as_deref()) {
        (Some(view), _) => {
            let bytes = document.view(view)?;
            linked.picture_from(&name, |_| Some(Ok(bytes)))
        }
        (None, Some(uri)) if !uri.starts_with("data:") => {
            let path = path_of(uri, linked);
            linked.picture(&path)
        }
        (None, uri) => linked.picture_from(&name, |_| embedded(uri?)),
    };
    let sampler = texture.sampler.and_then(|sampler| document.root.get(sampler));
    let crisp = sampler.is_some_and(|sampler| sampler.mag_filter == Some(Valid(MagFilter::Nearest)));
    let clamps =
        sampler.is_some_and(|sampler| [sampler.wrap_s, sampler.wrap_t] == [Valid(WrappingMode::ClampToEdge); 2]);
    Ok(bitmap.map(|bitmap| Map { bitmap, crisp, repeats: !clamps }))
}
