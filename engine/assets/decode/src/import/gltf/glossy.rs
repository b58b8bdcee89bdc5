//! Specular-glossiness materials as metallic-roughness ones, by the conversion that the extension's authors give.

use glam::{Vec3, Vec4};
use gltf::json::extensions::material::PbrSpecularGlossiness;
use lindwurm_assets::{Bitmap, Map, MeshMaterial, Response};
use lindwurm_base::math;

use super::materials::to_srgb;

/// What anything but a metal mirrors, seen from straight ahead.
const DIELECTRIC: f32 = 0.04;

fn brightness(color: Vec3) -> f32 {
    (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt()
}

/// The base colour and the metalness that look most like these linear colours.
fn as_metal(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let (mirrored, diffuse) =
        (brightness(specular), diffuse * (1.0 - specular.max_element()).max(0.0) / (1.0 - DIELECTRIC));
    let (b, c) = (brightness(diffuse) + mirrored - 2.0 * DIELECTRIC, DIELECTRIC - mirrored);
    let metallic =
        if c < 0.0 { (((b * b - 4.0 * DIELECTRIC * c).sqrt() - b) / (2.0 * DIELECTRIC)).clamp(0.0, 1.0) } else { 0.0 };
    let of_specular = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-6);
    (
        (diffuse / (1.0 - metallic).max(1e-6)).lerp(of_specular, metallic * metallic).clamp(Vec3::ZERO, Vec3::ONE),
        metallic,
    )
}

/// The material has the extension's two maps as its diffuse and its roughness map. `lie_alike` says whether their
/// texels can be paired; if not, it is taken for no metal.
pub(super) fn convert(material: &mut MeshMaterial, source: &PbrSpecularGlossiness, lie_alike: bool) {
    let (diffuse, specular) = (Vec4::from(source.diffuse_factor.0), Vec3::from(source.specular_factor.0));
    let (glossiness, opacity) = (source.glossiness_factor.0.clamp(0.0, 1.0), diffuse.w.clamp(0.0, 1.0));
    let (colors, glosses) = (material.diffuse_map.clone(), material.roughness_map.clone());
    let Some(any) = colors.as_ref().or(glosses.as_ref()) else {
        let (color, metallic) = as_metal(diffuse.truncate(), specular);
        material.diffuse_color = color.map(to_srgb).extend(opacity);
        material.response = Response::Pbr { metallic, roughness: 1.0 - glossiness };
        return;
    };
    let linear: [f32; 256] = std::array::from_fn(|level| match level as f32 / 255.0 {
        share @ ..0.04045 => share / 12.92,
        share => math::pow((share + 0.055) / 1.055, 2.4),
    });
    let (byte, rgb) = (
        |share: f32| (share * 255.0 + 0.5) as u8,
        |texel: [u8; 4]| Vec3::from([0, 1, 2].map(|at| linear[usize::from(texel[at])])),
    );
    let texel = |map: &Option<Map>, at, size| map.as_ref().map_or([u8::MAX; 4], |map| map.bitmap.under(at, size));
    let converted = |at, size| {
        as_metal(diffuse.truncate() * rgb(texel(&colors, at, size)), specular * rgb(texel(&glosses, at, size)))
    };
    let both = || colors.iter().chain(&glosses).map(|map| &*map.bitmap);
    let roughness = Bitmap::mixed(both(), |at, size| {
        let metallic = if lie_alike { converted(at, size).1 } else { 0.0 };
        [0, byte(1.0 - glossiness * f32::from(texel(&glosses, at, size)[3]) / 255.0), byte(metallic), u8::MAX]
    });
    material.roughness_map = Some(Map { bitmap: roughness.into(), ..any.clone() });
    material.response = Response::Pbr { metallic: 1.0, roughness: 1.0 };
    material.diffuse_color = if lie_alike { Vec3::ONE } else { diffuse.truncate().map(to_srgb) }.extend(opacity);
    if lie_alike {
        let level = |light: f32| linear.partition_point(|&known| known < light * 0.996).min(255) as u8;
        let base = Bitmap::mixed(both(), |at, size| {
            let [red, green, blue] = converted(at, size).0.to_array().map(level);
            [red, green, blue, texel(&colors, at, size)[3]]
        });
        material.diffuse_map = Some(Map { bitmap: base.into(), ..any.clone() });
    }
}
