//! glTF's lights and cameras.

use std::f32::consts::{FRAC_PI_4, PI};

use lindwurm_base::{Span, math};
use lindwurm_syntax::Sketch;

use crate::json::Json;
use crate::parts::component;

/// Blender multiplies its watts by this, unless it is told to write them without a unit.
const LUMENS_TO_A_WATT: f32 = 683.0;
/// No light without a unit is so bright.
const LEAST_WITH_A_UNIT: f32 = 300.0;
/// A lamp with no range ends where it lights a surface by this share.
const FAINTEST: f32 = 0.1;

fn lights(root: Json) -> Json {
    root.get("extensions").get("KHR_lights_punctual").get("lights")
}

/// Since 3.4, Blender's exporter writes lumens by default.
fn is_from_recent_blender(root: Json) -> Option<bool> {
    let version = root.get("asset").get("generator").text()?.strip_prefix("Khronos glTF Blender I/O v")?;
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    Some((numbers.next()??, numbers.next()??) >= (3, 4))
}

/// What a file's intensities are multiplied by. A file says nothing of its exposure, so its maker or its brightest light must.
pub(super) fn scale(root: Json) -> f32 {
    let brightest = lights(root).items().filter_map(|light| light.get("intensity").number()).fold(0.0, f32::max);
    if brightest > LEAST_WITH_A_UNIT || is_from_recent_blender(root) == Some(true) {
        1.0 / LUMENS_TO_A_WATT
    } else {
        1.0
    }
}

/// A node's light and its camera, as objects.
pub(super) fn devices(root: Json, node: Json, scale: f32, span: Span) -> Vec<Sketch> {
    let own = lights(root).at(node.get("extensions").get("KHR_lights_punctual").get("light"));
    light(own, scale, span).into_iter().chain(camera(root.get("cameras").at(node.get("camera")), span)).collect()
}

fn to_srgb(linear: f32) -> f32 {
    if linear > 0.003_130_8 { 1.055 * math::pow(linear, 1.0 / 2.4) - 0.055 } else { linear.max(0.0) * 12.92 }
}

fn light(light: Json, scale: f32, span: Span) -> Option<Sketch> {
    let set = |field: &str, value: f32| Sketch::made(&format!("builtin.{field}"), [value], span);
    // A white surface sends back this share of what falls on it, in each direction.
    let strength = light.get("intensity").number().unwrap_or(1.0).max(0.0) * scale / PI;
    let range =
        light.get("range").number().filter(|&range| range > 0.0).unwrap_or((strength / FAINTEST).sqrt().max(1.0));
    // The engine's lamps fade by another curve than the inverse square. The two are made to agree at a third of the range.
    let lamp = [set("range", range), set("intensity", strength * 9.0 / (range * range) * 81.0 / 64.0)];
    let cone = |name, default| light.get("spot").get(name).number().unwrap_or(default);
    let (inner, outer) = (cone("innerConeAngle", 0.0), cone("outerConeAngle", FRAC_PI_4).max(1e-3));
    let made = match light.get("type").text()? {
        "directional" => component("DirectionalLight", span).with([set("intensity", strength)]),
        "spot" => component("SpotLight", span).with(lamp).with([
            set("angle", (2.0 * outer).to_degrees().clamp(1.0, 170.0)),
            set("softness", (1.0 - inner / outer).clamp(0.0, 1.0)),
        ]),
        _ => component("PointLight", span).with(lamp),
    };
    Some(
        made.with(
            light.get("color").numbers::<3>().map(|color| Sketch::made("builtin.color", color.map(to_srgb), span)),
        ),
    )
}

fn camera(camera: Json, span: Span) -> Option<Sketch> {
    let kind = camera.get("type").text()?;
    let set = |field: &str, name, fitted: fn(f32) -> f32| {
        camera
            .get(kind)
            .get(name)
            .number()
            .map(|value| Sketch::made(&format!("builtin.{field}"), [fitted(value)], span))
    };
    let settings = [
        Some(Sketch::made("builtin.projection", [kind], span)),
        set("fov", "yfov", |radians| radians.to_degrees().clamp(1.0, 179.0)),
        set("height", "ymag", |half| (2.0 * half.abs()).max(0.002)),
        set("near", "znear", |near| near.max(0.002)),
        set("far", "zfar", |far| far.max(0.02)),
    ];
    Some(component("Camera", span).with(settings.into_iter().flatten()))
}
