//! Glass and clear coat, from the extensions for transmission, volume, index of refraction and clear coat.

use lindwurm_assets::{Bitmap, Finish, Map};
use lindwurm_base::math;
use serde_json::Value;

use super::placements;
use crate::Result;
use crate::import::linked::Linked;

/// What each channel of a finish map is made from: an extension, its texture, and a channel of that.
const CHANNELS: [(&str, &str, usize); 4] = [
    ("KHR_materials_transmission", "transmissionTexture", 0),
    ("KHR_materials_volume", "thicknessTexture", 1),
    ("KHR_materials_clearcoat", "clearcoatTexture", 0),
    ("KHR_materials_clearcoat", "clearcoatRoughnessTexture", 1),
];

fn textures(material: &Value) -> [&Value; 4] {
    CHANNELS.map(|(extension, texture, _)| &material["extensions"][extension][texture])
}

/// The finish map lies as this does.
pub(super) fn first_texture(material: &Value) -> &Value {
    textures(material).into_iter().find(|texture| texture.is_object()).unwrap_or(&Value::Null)
}

pub(super) fn coat_normals(material: &Value) -> &Value {
    &material["extensions"]["KHR_materials_clearcoat"]["clearcoatNormalTexture"]
}

pub(super) fn factors(material: &Value) -> Finish {
    let [glass, volume, coat, bending] = ["transmission", "volume", "clearcoat", "ior"]
        .map(|name| &material["extensions"][format!("KHR_materials_{name}")]);
    let number =
        |value: &Value, default: f32, most: f32| value.as_f64().map_or(default, |it| it as f32).clamp(0.0, most);
    let thickness = number(&volume["thicknessFactor"], 0.0, 1e6);
    let depth = thickness / number(&volume["attenuationDistance"], f32::MAX, f32::MAX).max(1e-6);
    Finish {
        glass: number(&glass["transmissionFactor"], 0.0, 1.0),
        glass_thickness: thickness,
        glass_filter: [0, 1, 2]
            .map(|lane| math::pow(number(&volume["attenuationColor"][lane], 1.0, 1.0).max(1e-6), depth))
            .into(),
        refractive_index: number(&bending["ior"], 1.5, 10.0).max(1.0),
        clear_coat: number(&coat["clearcoatFactor"], 0.0, 1.0),
        clear_coat_roughness: number(&coat["clearcoatRoughnessFactor"], 0.0, 1.0),
        coat_bumpiness: coat_normals(material)["scale"].as_f64().map_or(1.0, |scale| scale.clamp(-1e3, 1e3) as f32),
    }
}

/// The material's four textures in one, since a device binds only 16 in all.
pub(super) fn map(
    material: &Value,
    linked: &mut Linked,
    read: impl Fn(&Value, &mut Linked) -> Result<Option<Map>>,
) -> Result<Option<Map>> {
    let (source, mut maps) = (placements::source(first_texture(material)), <[Option<Map>; 4]>::default());
    for ((texture, map), (_, name, _)) in textures(material).into_iter().zip(&mut maps).zip(CHANNELS) {
        if placements::source(texture) == source {
            *map = read(texture, linked)?;
        } else if texture.is_object() {
            linked.warn(format!(
                "its {name} is left out, since it does not lie as the other maps of glass and clear coat do"
            ));
        }
    }
    let Some(first) = maps.iter().flatten().next() else { return Ok(None) };
    let bitmap = linked.made_from(&maps.each_ref().map(|map| map.as_ref().map(|map| &map.bitmap)), || {
        Bitmap::mixed(maps.iter().flatten().map(|map| &*map.bitmap), |at, size| {
            std::array::from_fn(|lane| {
                maps[lane].as_ref().map_or(u8::MAX, |map| map.bitmap.under(at, size)[CHANNELS[lane].2])
            })
        })
    })?;
    Ok(Some(Map { bitmap, ..first.clone() }))
}
