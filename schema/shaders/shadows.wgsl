// How much of each light gets past the shadow casters.
#include "builtin/shaders/view.wgsl"

override soft_shadows: bool = true;
override ENGINE_PENUMBRA: bool = false;

var shadow_map: texture_depth_2d;
var shadow_sampler: sampler_comparison;

fn view_depth(position: vec3f) -> f32 {
    return dot(view.eye - position, view.axes[2]);
}

fn shadow_fade(depth: f32, end: f32) -> f32 {
    return saturate((depth / end - 0.85) / 0.15);
}

fn sun_unshadowed(position: vec3f, normal: vec3f) -> f32 {
    // Constant indices cost a software GPU far less than computed ones.
    let depth = view_depth(position);
    let ends = view.lights[0].cascade_ends;
    var tile = view.shadow_tiles[0];
    if depth > ends.x { tile = view.shadow_tiles[1]; }
    if depth > ends.y { tile = view.shadow_tiles[2]; }
    if ENGINE_PENUMBRA && soft_shadows {
        return max(engine_penumbra(position, normal, tile, ends.w), shadow_fade(depth, ends.z));
    }
    return max(unshadowed(position, normal, tile), shadow_fade(depth, ends.z));
}

// The mean over a disc that lies on the surface. It is as wide in every cascade, so their borders do not show.
fn engine_penumbra(position: vec3f, normal: vec3f, tile: ShadowTile, width: f32) -> f32 {
    let radius = max(width * 0.5, tile.texel_metres * 1.2);
    let right = normalize(cross(normal, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.7)));
    let center = (tile.view_projection * vec4f(position + normal * (tile.texel_metres * 1.5 + radius * 0.25), 1.0)).xyz;
    let axes = mat2x3f((tile.view_projection * vec4f(right, 0.0)).xyz, (tile.view_projection * vec4f(cross(normal, right), 0.0)).xyz);
    var sum = 0.0;
    for (var tap = 0.0; tap < 24.0; tap += 1.0) {
        let seen = center + axes * (vec2f(cos(tap * 2.39996323), sin(tap * 2.39996323)) * sqrt((tap + 0.5) / 24.0) * radius);
        let inside = (seen.xy * vec2f(0.5, -0.5) + 0.5) * view.shadow_tile_size;
        let uv = tile.corner + clamp(inside, view.shadow_texel, view.shadow_tile_size - view.shadow_texel);
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, uv, seen.z);
    }
    return sum / 24.0;
}

fn lamp_unshadowed(position: vec3f, normal: vec3f, lamp: Light) -> f32 {
    var tile = 0u;
    var fade = 0.0;
    if lamp.inverse_range == 0.0 {
        let depth = view_depth(position);
        tile = u32(depth > lamp.cascade_ends.x) + u32(depth > lamp.cascade_ends.y);
        fade = shadow_fade(depth, lamp.cascade_ends.z);
    } else if lamp.tile_count == 6u {
        let from_lamp = position - lamp.position;
        let size = abs(from_lamp);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        tile = 2u * axis + u32(from_lamp[axis] < 0.0);
    }
    return max(unshadowed(position, normal, view.shadow_tiles[lamp.first_tile + tile]), fade);
}

fn unshadowed(position: vec3f, normal: vec3f, tile: ShadowTile) -> f32 {
    // The point is lifted off its surface by the filter's reach, or the surface would shadow itself.
    let texel = tile.texel_metres * (tile.view_projection * vec4f(position, 1.0)).w;
    let clip = tile.view_projection * vec4f(position + normal * texel * select(1.5, 2.0, soft_shadows), 1.0);
    let seen = clip.xyz / clip.w;
    let inside = (seen.xy * vec2f(0.5, -0.5) + 0.5) * view.shadow_tile_size;
    let uv = tile.corner + clamp(inside, view.shadow_texel * 1.5, view.shadow_tile_size - view.shadow_texel * 1.5);
    if !soft_shadows {
        return textureSampleCompareLevel(shadow_map, shadow_sampler, uv, seen.z);
    }
    let step = view.shadow_texel * 0.5;
    return 0.25 * (
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv + step, seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv - step, seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv + vec2f(step.x, -step.y), seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv - vec2f(step.x, -step.y), seen.z)
    );
}
