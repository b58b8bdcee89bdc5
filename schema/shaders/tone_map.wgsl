// Brings the scene into the screen's range, as the scene's PostEffects says.
#include "builtin/shaders/screen.wgsl"

struct Parameters {
    exposure: f32,
    grayscale: f32,
    vignette: f32,
}

var<uniform> parameters: Parameters;
override smooth_edges: bool = false;

// Colours that the screen can show stay as they are. Brighter ones keep their hue and pale towards white.
fn tone_mapped(uv: vec2f) -> vec4f {
    let light = read(texture0, uv);
    let color = max(light.rgb * exp2(parameters.exposure), vec3f(0.0));
    let peak = max(max(color.r, color.g), max(color.b, 1.0));
    return vec4f(mix(color / peak, vec3f(1.0), (peak - 1.0) / (peak + 3.0)), saturate(light.a));
}

fn brightness(uv: vec2f) -> f32 {
    return sqrt(saturate(luminance(read(texture0, uv).rgb)));
}

// Blurring along an edge, never across it, melts its steps and keeps it sharp.
fn along_edge(uv: vec2f) -> vec2f {
    let texel = 1.0 / vec2f(textureDimensions(texture0));
    let falling = brightness(uv + texel * 0.5) - brightness(uv - texel * 0.5);
    let rising = brightness(uv + texel * vec2f(-0.5, 0.5)) - brightness(uv + texel * vec2f(0.5, -0.5));
    let along = vec2f(rising + falling, rising - falling);
    let major = max(abs(along.x), abs(along.y));
    let minor = min(abs(along.x), abs(along.y));
    // A flat edge has long steps.
    return along / (minor + 0.3 * major + 1e-4) * 0.55 * saturate(major * 24.0 - 0.5) * texel;
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    var color = tone_mapped(pixel.uv);
    if smooth_edges {
        let reach = along_edge(pixel.uv);
        color = color * 0.24 + (tone_mapped(pixel.uv - reach) + tone_mapped(pixel.uv + reach)) * 0.38;
    }
    let off_centre = dot(pixel.uv - 0.5, pixel.uv - 0.5) * 2.0;
    let grey = mix(color.rgb, vec3f(luminance(color.rgb)), parameters.grayscale);
    return vec4f(grey * (1.0 - parameters.vignette * off_centre * (2.0 - off_centre)), color.a);
}
