// Keeps the light above the threshold, at a quarter of the size.
#include "builtin/shaders/screen.wgsl"

var<uniform> bloom_threshold: f32;

fn excess(uv: vec2f) -> vec3f {
    let light = read(texture0, uv).rgb;
    let peak = max(max(light.r, light.g), max(light.b, 1e-4));
    // The limit keeps one glinting pixel from flashing over a wide patch.
    return light * (clamp(peak - bloom_threshold, 0.0, 8.0) / peak);
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let step = 0.25 / view.size;
    let across = vec2f(step.x, -step.y);
    let sum = excess(pixel.uv + step) + excess(pixel.uv - step) + excess(pixel.uv + across) + excess(pixel.uv - across);
    return vec4f(sum * 0.25, 0.0);
}
