//! glTF's materials, whose colours are linear.

use std::sync::Arc;

use glam::Vec3;
use gltf::json::material::AlphaMode;
use gltf::json::texture::MagFilter;
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};

use lindwurm_assets::{Alpha, Map, MeshMaterial, Response, Wrapping, refuse};
use lindwurm_base::math;

use super::document::{Document, embedded, path_of};
use super::placements::{self, Coordinates};
use super::{extensions, finish, glossy};
use crate::Result;
use crate::import::linked::Linked;

pub(super) fn to_srgb(linear: f32) -> f32 {
    match linear {
        1.0 => 1.0,
        0.003_130_8.. => 1.055 * math::pow(linear.min(1e4), 1.0 / 2.4) - 0.055,
        _ => linear.max(0.0) * 12.92,
    }
}

pub(super) fn read(document: &Document, index: Index<json::Material>, linked: &mut Linked) -> Result<MeshMaterial> {
    let (source, json) = (document.get(index, "material")?, &document.json["materials"][index.value()]);
    let (pbr, extensions) = (&source.pbr_metallic_roughness, source.extensions.clone().unwrap_or_default());
    let (textures, coordinates, is_unlit) =
        (placements::textures(json), Coordinates::of(json), extensions.unlit.is_some());
    if coordinates.lacks_a_set(json) {
        linked.warn(format!(
            "its material {index} uses more than two sets of texture coordinates, and the others are left out"
        ));
    }
    let mut placed = coordinates.placements(&document.json, json);
    let is_placed = placed.is_some();
    let read_texture = |texture: &serde_json::Value, linked: &mut Linked| {
        let repeats = is_placed || placements::wrapping(&document.json, texture)[0] == Wrapping::Repeat;
        let index = extensions::index(&texture["index"]).map(|index| Index::new(index as u32));
        index.map_or(Ok(None), |index| read_map(document, index, repeats, linked))
    };
    let [diffuse_map, emissive_map, normal_map, roughness_map, occlusion_map, first_finish_map, coat_normal_map] =
        textures.map(|texture| read_texture(texture, linked));
    let (color, share) = (pbr.base_color_factor.0, |amount: f32| amount.clamp(0.0, 1.0));
    let strength = if is_unlit { 0.0 } else { extensions.emissive_strength.map_or(1.0, |it| it.emissive_strength.0) };
    let lit = Response::Pbr { metallic: share(pbr.metallic_factor.0), roughness: share(pbr.roughness_factor.0) };
    let mut material = MeshMaterial {
        name: source.name.clone().unwrap_or_default(),
        response: if is_unlit { Response::Unlit } else { lit },
        diffuse_color: Vec3::from_slice(&color).map(to_srgb).extend(share(color[3])),
        emissive_color: (Vec3::from(source.emissive_factor.0) * strength).map(to_srgb),
        alpha: match source.alpha_mode {
            Valid(AlphaMode::Blend) => Alpha::Blended,
            Valid(AlphaMode::Mask) => Alpha::Cutoff(source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            _ => Alpha::Ignored,
        },
        two_sided: source.double_sided,
        diffuse_map: diffuse_map?,
        emissive_map: emissive_map?,
        normal_map: normal_map?,
        roughness_map: roughness_map?,
        occlusion_map: occlusion_map?,
        finish_map: if first_finish_map?.is_some() { finish::map(json, linked, read_texture)? } else { None },
        coat_normal_map: coat_normal_map?,
        finish: finish::factors(json),
        bumpiness: source.normal_texture.as_ref().map_or(1.0, |texture| texture.scale),
        occlusion: source.occlusion_texture.as_ref().map_or(1.0, |texture| share(texture.strength.0)),
        ..MeshMaterial::default()
    };
    if let Some(glossy) = extensions.pbr_specular_glossiness.as_ref().filter(|_| !is_unlit) {
        let [colors, glosses] = [0, 3].map(|map| placements::source(textures[map]));
        glossy::convert(&mut material, glossy, colors.zip(glosses).is_none_or(|(colors, glosses)| colors == glosses));
        // A map that is made from the other one lies as that does.
        if let Some(placed) = &mut placed {
            (placed[0], placed[3]) =
                (placed[if colors.is_some() { 0 } else { 3 }], placed[if glosses.is_some() { 3 } else { 0 }]);
        }
        if material.roughness_map.as_ref().is_some_and(|made| !linked.count(&made.bitmap)) {
            refuse!("its specular-glossiness pictures are too large in all; export it as metallic-roughness");
        }
    }
    Ok(MeshMaterial { placements: placed.map(Arc::new), ..material })
}

fn read_map(
    document: &Document,
    index: Index<json::Texture>,
    repeats: bool,
    linked: &mut Linked,
) -> Result<Option<Map>> {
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
    Ok(bitmap.map(|bitmap| Map { bitmap, crisp, repeats }))
}
