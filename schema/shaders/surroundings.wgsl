// `sky_light`: what the Sky shows in a direction, for drawing it and for reflecting it.
#include "builtin/shaders/view.wgsl"

override SKY: bool = false;
override SKY_MAP: bool = false;

var sky_map: texture_cube<f32>;
var sky_sampler: sampler;

// Cube maps are laid out left-handed.
fn on_cube(direction: vec3f) -> vec3f {
    return vec3f(direction.xy, -direction.z);
}

// The level of a cube map that is as blurred as a surface of this roughness shows it.
fn blur_level(side: u32, roughness: f32) -> f32 {
    return max(log2(f32(side) * roughness * (0.15 + 0.6 * roughness) + 1e-6), 0.0);
}

fn sky_light(direction: vec3f, roughness: f32) -> vec3f {
    if SKY_MAP {
        let level = blur_level(textureDimensions(sky_map).x, roughness);
        return textureSampleLevel(sky_map, sky_sampler, on_cube(direction), level).rgb * view.sky.brightness;
    }
    if SKY {
        let above = saturate(direction.y);
        let upper = mix(view.sky.zenith, view.background.rgb, (1.0 - above) * (1.0 - above) * (1.0 - above));
        let below = smoothstep(0.0, 0.25 + roughness, -direction.y);
        return mix(upper, view.sky.ground, below) * view.sky.brightness;
    }
    return view.ambient * (1.4 + mix(1.0, 0.35, roughness) * direction.y);
}
