// Brings the scene into the screen's range, and smooths its edges. `parameters.x` is the exposure in stops.
#include "builtin/shaders/screen.wgsl"

// Colours that the screen can show stay as they are. Brighter ones keep their hue and pale towards white.
fn tone_map(light: vec3f) -> vec3f {
    let color = max(light * exp2(parameters.x), vec3f(0.0));
    let peak = max(max(color.r, color.g), max(color.b, 1.0));
    return mix(color / peak, vec3f(1.0), (peak - 1.0) / (peak + 3.0));
}

fn brightness(uv: vec2f) -> f32 {
    return sqrt(saturate(dot(read(texture0, uv).rgb, vec3f(0.2, 0.65, 0.15))));
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let texel = 1.0 / vec2f(textureDimensions(texture0));
    let falling = brightness(pixel.uv + texel * 0.5) - brightness(pixel.uv - texel * 0.5);
    let rising = brightness(pixel.uv + texel * vec2f(-0.5, 0.5)) - brightness(pixel.uv + texel * vec2f(0.5, -0.5));
    // Blurring along an edge, never across it, melts its steps and keeps it sharp. A flat edge has long steps.
    let along = vec2f(rising + falling, rising - falling);
    let major = max(abs(along.x), abs(along.y));
    let minor = min(abs(along.x), abs(along.y));
    let reach = along / (minor + 0.3 * major + 1e-4) * 0.55 * saturate(major * 24.0 - 0.5) * texel;
    let middle = tone_map(read(texture0, pixel.uv).rgb);
    let before = tone_map(read(texture0, pixel.uv - reach).rgb);
    let after = tone_map(read(texture0, pixel.uv + reach).rgb);
    return vec4f(middle * 0.24 + (before + after) * 0.38, 1.0);
}
