// Brings the scene into the screen's range, as the scene's PostEffects says.
#include "builtin/shaders/screen.wgsl"
#include "builtin/shaders/tone_curves.wgsl"

struct Parameters {
    exposure: f32,
    grayscale: f32,
    vignette: f32,
    grade_contrast: f32,
    grade_saturation: f32,
    grade_warmth: f32,
    grade_color: vec4f,
}

var<uniform> parameters: Parameters;
override smooth_edges: bool = false;

override tone_curve: u32 = 0u;
override is_graded: bool = false;

var grade_table: texture_2d<f32>;
var grade_sampler: sampler;

fn graded(light: vec3f) -> vec3f {
    let warmth = exp2(vec3f(0.35, 0.0, -0.6) * parameters.grade_warmth);
    let tinted = light * parameters.grade_color.rgb * warmth / luminance(warmth);
    let vivid = max(mix(vec3f(luminance(tinted)), tinted, parameters.grade_saturation), vec3f(1e-8));
    return 0.18 * pow(vivid / 0.18, vec3f(parameters.grade_contrast));
}

// The table is a row of squares: red runs across each, green down it, and blue from square to square.
fn looked_up(color: vec3f) -> vec3f {
    let size = vec2f(textureDimensions(grade_table));
    let srgb = select(1.055 * pow(color + 1e-9, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
    let at = saturate(srgb) * (size.y - 1.0);
    let square = min(floor(at.b), size.y - 2.0);
    let uv = (at.rg + vec2f(square * size.y, 0.0) + 0.5) / size;
    let below = textureSampleLevel(grade_table, grade_sampler, uv, 0.0).rgb;
    let above = textureSampleLevel(grade_table, grade_sampler, uv + vec2f(size.y / size.x, 0.0), 0.0).rgb;
    return select(color, mix(below, above, at.b - square), size.y > 1.0);
}

// With no curve, colours that the screen can show stay as they are. Brighter ones keep their hue and pale towards white.
fn curved(color: vec3f) -> vec3f {
    if tone_curve == 1u {
        return neutral_curve(color);
    } else if tone_curve == 2u {
        return agx_curve(color);
    } else if tone_curve == 3u {
        return aces_curve(color);
    }
    let peak = max(max(color.r, color.g), max(color.b, 1.0));
    return mix(color / peak, vec3f(1.0), (peak - 1.0) / (peak + 3.0));
}

fn tone_mapped(uv: vec2f) -> vec4f {
    let light = read(texture0, uv);
    let color = max(light.rgb * exp2(parameters.exposure), vec3f(0.0));
    if is_graded {
        return vec4f(looked_up(curved(graded(color))), saturate(light.a));
    }
    return vec4f(curved(color), saturate(light.a));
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
