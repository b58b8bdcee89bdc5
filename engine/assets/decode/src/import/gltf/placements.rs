//! How each of a material's maps lies on a mesh.

use glam::{Affine2, Vec2};
use lindwurm_assets::{MapPlacement, MapPlacements, Wrapping};
use lindwurm_base::math;
use serde_json::Value;

use super::extensions::index;
use super::finish;

const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

/// Which of a mesh's sets of texture coordinates a map uses, and their transform.
pub(super) type Source = (u32, Affine2);

/// The references to textures, in the order of [`MapPlacements`].
pub(super) fn textures(material: &Value) -> [&Value; 7] {
    let (pbr, glossy) =
        (&material["pbrMetallicRoughness"], &material["extensions"]["KHR_materials_pbrSpecularGlossiness"]);
    if material["extensions"]["KHR_materials_unlit"].is_object() {
        return std::array::from_fn(|map| if map == 0 { &pbr["baseColorTexture"] } else { &Value::Null });
    }
    let [emissive, normal, occlusion] =
        ["emissiveTexture", "normalTexture", "occlusionTexture"].map(|name| &material[name]);
    let [diffuse, roughness] = if glossy.is_object() {
        [&glossy["diffuseTexture"], &glossy["specularGlossinessTexture"]]
    } else {
        [&pbr["baseColorTexture"], &pbr["metallicRoughnessTexture"]]
    };
    [diffuse, emissive, normal, roughness, occlusion, finish::first_texture(material), finish::coat_normals(material)]
}

pub(super) fn has_normal_map(material: &Value) -> bool {
    material["normalTexture"].is_object() || finish::coat_normals(material).is_object()
}

pub(super) fn source(texture: &Value) -> Option<Source> {
    let moved = &texture["extensions"]["KHR_texture_transform"];
    let number = |value: &Value, default| value.as_f64().map_or(default, |number| number as f32);
    let pair = |name: &str, default| Vec2::from([0, 1].map(|axis| number(&moved[name][axis], default)));
    let ((sin, cos), scale) = (math::sin_cos(number(&moved["rotation"], 0.0)), pair("scale", 1.0));
    let transform =
        Affine2::from_cols(Vec2::new(cos, -sin) * scale.x, Vec2::new(sin, cos) * scale.y, pair("offset", 0.0));
    let set = index(&moved["texCoord"]).or(index(&texture["texCoord"])).unwrap_or(0);
    texture.is_object().then_some((set as u32, transform))
}

pub(super) fn wrapping(json: &Value, texture: &Value) -> [Wrapping; 2] {
    let sampler = index(&texture["index"]).and_then(|at| index(&json["textures"][at]["sampler"]));
    ["wrapS", "wrapT"].map(|axis| match sampler.map(|sampler| &json["samplers"][sampler][axis]) {
        Some(mode) if *mode == CLAMP_TO_EDGE => Wrapping::Clamp,
        Some(mode) if *mode == MIRRORED_REPEAT => Wrapping::Mirror,
        _ => Wrapping::Repeat,
    })
}

/// The two pairs of coordinates that a material's vertices get.
#[derive(Clone, Copy, Default)]
pub(super) struct Coordinates {
    /// As the first of its maps has them, so that a Material of the game's own lies right too.
    pub first: Source,
    /// The set that the other maps use, if they cannot follow the first.
    pub second: Option<u32>,
}

impl Coordinates {
    pub fn of(material: &Value) -> Self {
        let mut sources = textures(material).into_iter().filter_map(source);
        let own = Self { first: sources.next().unwrap_or_default(), second: None };
        Self { second: sources.find(|&other| own.after_first(other).is_none()).map(|(set, _)| set), ..own }
    }

    fn after_first(&self, other: Source) -> Option<Affine2> {
        if other == self.first {
            return Some(Affine2::IDENTITY);
        }
        (other.0 == self.first.0 && self.first.1.matrix2.determinant().is_normal())
            .then(|| other.1 * self.first.1.inverse())
    }

    pub fn lacks_a_set(&self, material: &Value) -> bool {
        textures(material)
            .into_iter()
            .filter_map(source)
            .any(|(set, _)| set != self.first.0 && Some(set) != self.second)
    }

    /// `None` if one sampler and the first coordinates do for all maps.
    pub fn placements(&self, json: &Value, material: &Value) -> Option<MapPlacements> {
        let placed = textures(material).map(|texture| {
            let (source, wrapping) = (source(texture)?, wrapping(json, texture));
            let following = self.after_first(source);
            Some(MapPlacement {
                uses_second_uv: following.is_none(),
                transform: following.unwrap_or(source.1),
                wrapping,
            })
        });
        let is_plain = |mode| {
            placed.iter().flatten().all(|own| *own == MapPlacement { wrapping: [mode; 2], ..Default::default() })
        };
        (!is_plain(Wrapping::Repeat) && !is_plain(Wrapping::Clamp)).then(|| placed.map(Option::unwrap_or_default))
    }
}
