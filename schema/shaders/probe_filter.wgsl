// Fills a row of the probe atlas from a cube map, as surfaces of each roughness mirror it.
#include "builtin/shaders/screen.wgsl"
#include "builtin/shaders/probe_tiles.wgsl"

var captured: texture_cube<f32>;

fn captured_light(direction: vec3f, level: f32) -> vec3f {
    return textureSampleLevel(captured, texture_sampler, vec3f(direction.xy, -direction.z), level).rgb;
}

// Samples the GGX lobe. Each sample is read from the level at which it is as wide as its share of the lobe.
fn filtered(normal: vec3f, roughness: f32, count: u32) -> vec3f {
    let right = normalize(cross(normal, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999)));
    let axes = mat3x3f(right, cross(normal, right), normal);
    let alpha_squared = roughness * roughness * roughness * roughness;
    let side = f32(textureDimensions(captured).x);
    // The rest of the lobe is below the horizon.
    let above = 1.0 / (1.0 + alpha_squared);
    var sum = vec4f(0.0);
    for (var number = 0u; number < count; number++) {
        let share = (f32(number) + 0.5) / f32(count) * above;
        let cosine_squared = (1.0 - share) / (1.0 + (alpha_squared - 1.0) * share);
        let facing = 2.0 * cosine_squared - 1.0;
        let angle = f32(number) * 2.39996323;
        let direction = vec3f(vec2f(cos(angle), sin(angle)) * sqrt(saturate(1.0 - facing * facing)), facing);
        let spread = cosine_squared * (alpha_squared - 1.0) + 1.0;
        let texels = 6.0 * side * side * spread * spread * above / (alpha_squared * f32(count));
        sum += vec4f(captured_light(axes * direction, max(0.5 * log2(texels) + 0.5, 0.0)), 1.0) * facing;
    }
    return sum.rgb / sum.a;
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let level = min(floor(-log2(1.0 - pixel.uv.x)), 4.0);
    let tile = engine_tile(level) * view.size.x;
    let uv = (pixel.uv * view.size - vec2f(tile.x, 0.0) - 0.5) / (tile.y - 1.0);
    if uv.y > 1.01 {
        return vec4f(0.0);
    }
    let direction = engine_from_square(saturate(uv));
    if level == 0.0 {
        return vec4f(captured_light(direction, 0.0), 1.0);
    }
    return vec4f(filtered(direction, engine_tile_roughness(level), 16u << u32(level)), 1.0);
}
