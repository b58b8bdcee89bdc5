// Brings the scene into the screen's range, and smooths its edges. `parameters.x` is the exposure in stops.
#include "builtin/shaders/screen.wgsl"

// Colours that the screen can show stay as they are. Brighter ones keep their hue and pale towards white.
fn tone_map(light: vec3f) -> vec3f {
    let color = max(light * exp2(parameters.x), vec3f(0.0));
    let peak = max(max(color.r, color.g), max(color.b, 1.0));
    return mix(color / peak, vec3f(1.0), (peak - 1.0) / (peak + 3.0));
}

fn brightness(texel: vec2i, last: vec2i) -> f32 {
    let color = textureLoad(texture0, clamp(texel, vec2i(0), last), 0).rgb;
    return sqrt(saturate(dot(color, vec3f(0.3, 0.55, 0.15))));
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(texture0));
    let last = vec2i(size) - 1;
    let texel = vec2i(pixel.uv * size);
    let a = brightness(texel + vec2i(-1, -1), last);
    let b = brightness(texel + vec2i(1, -1), last);
    let c = brightness(texel + vec2i(-1, 1), last);
    let d = brightness(texel + vec2i(1, 1), last);
    // Blurring along an edge, never across it, melts its steps and keeps it sharp.
    let along = vec2f(c + d - a - b, a + c - b - d);
    let strength = max(abs(along.x), abs(along.y));
    let reach = along / max(strength, 1e-4) * saturate(strength * 12.0 - 0.5) * 0.9 / size;
    let before = tone_map(read(texture0, pixel.uv - reach).rgb);
    let after = tone_map(read(texture0, pixel.uv + reach).rgb);
    return vec4f((before + after) * 0.5, 1.0);
}
