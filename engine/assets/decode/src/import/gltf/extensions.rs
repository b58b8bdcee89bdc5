//! Which of glTF's extensions are followed, and what the `gltf` crate must be spared.

use lindwurm_assets::refuse;
use serde_json::{Value, json};

use super::compression::{DRACO, MESHOPT};
use crate::Result;
use crate::import::linked::Linked;
use crate::import::text::quoted;

/// With those that say nothing of how a model looks.
const FOLLOWED: [&str; 18] = [
    DRACO,
    MESHOPT,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn index(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}

fn objects_in<'v>(holder: &'v mut Value, list: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    holder.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter(|item| item.is_object())
}

pub(super) fn prepare(json: &mut Value, linked: &mut Linked) -> Result<()> {
    let unknown =
        |list: &str| items(&json[list]).iter().filter_map(Value::as_str).filter(|name| !FOLLOWED.contains(name));
    // Without one of these a model still has its shape and its colours.
    let is_a_finish = |name: &str| name.starts_with("KHR_materials_") || name == "KHR_animation_pointer";
    if let Some(required) = unknown("extensionsRequired").find(|name| !is_a_finish(name)) {
        refuse!("it requires the extension {}, which is not supported; export it without that", quoted(required));
    }
    for name in unknown("extensionsUsed") {
        linked.warn(format!("what it says by the extension {} is left out", quoted(name)));
    }
    for scene in objects_in(json, "scenes").filter(|scene| scene["nodes"].is_null()) {
        scene["nodes"] = json!([]);
    }
    for channels in objects_in(json, "animations").filter_map(|animation| animation.get_mut("channels")?.as_array_mut())
    {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
    for texture in objects_in(json, "textures") {
        let source = |extension: &str| index(&texture["extensions"][extension]["source"]);
        // A plain picture beside a compressed one is the better of the two.
        if let Some(source) = source("EXT_texture_webp").or(index(&texture["source"])).or(source("KHR_texture_basisu"))
        {
            texture["source"] = source.into();
        }
    }
    Ok(())
}
