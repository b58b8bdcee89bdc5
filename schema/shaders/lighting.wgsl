// `base_color` and `shade`: a material under the scene's lights, shadows and fog.
#include "builtin/shaders/vertex.wgsl"

const PHONG = 0u;
const PBR = 1u;
const UNLIT = 2u;

// The renderer sets these for each draw, so that what is not needed is compiled out.
override SHADING: u32 = PHONG;
override TEXTURED: bool = false;
// Whether the first light is a directional one. All other lights are lamps.
override SUN: bool = false;
override SUN_SHADOWS: bool = false;
override LAMPS: bool = false;
override LAMP_SHADOWS: bool = false;

@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

struct Shaded {
    position: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    color: vec3f,
}

// The material's diffuse colour and opacity, with its map and the model's tint.
fn base_color(point: Point) -> vec4f {
    var color = material.diffuse * point.tint;
    if TEXTURED {
        color *= textureSample(texture0, texture_sampler, point.uv);
    }
    return color;
}

fn shade(point: Point, color: vec4f) -> vec4f {
    let distance = distance(view.eye, point.position);
    var light = color.rgb;
    if SHADING != UNLIT {
        let at = Shaded(point.position, normalize(point.normal), (view.eye - point.position) / distance, color.rgb);
        light = ambient_light(at);
        if SUN {
            light += sun_light(at);
        }
        if LAMPS {
            for (var index = u32(SUN); index < view.light_count; index++) {
                light += lamp_light(at, index);
            }
        }
    }
    let fog = saturate((distance - view.fog_start) * view.fog_per_metre);
    // The limit keeps a highlight within what a 16-bit float holds.
    return vec4f(mix(min(light + material.emissive, vec3f(1000.0)), view.fog_color.rgb, fog), color.a);
}

// A little more comes from above than from below, so that shapes can be read in the shade.
fn ambient_light(at: Shaded) -> vec3f {
    let light = view.ambient * material.ambient;
    let diffuse = light * (1.0 + 0.35 * at.normal.y);
    if SHADING == PBR {
        let mirrored = reflect(-at.to_eye, at.normal);
        let sky = light * (1.4 + mix(1.0, 0.35, material.roughness) * mirrored.y);
        let grazing = fifth_power(1.0 - saturate(dot(at.normal, at.to_eye))) * (1.0 - material.roughness);
        let mirror = mix(mix(vec3f(0.04), at.color, material.metallic), vec3f(1.0), grazing);
        return diffuse * at.color * (1.0 - material.metallic) + sky * mirror;
    }
    return diffuse * at.color;
}

fn sun_light(at: Shaded) -> vec3f {
    var light = view.lights[0].color * reflected(at, -view.lights[0].direction);
    if SUN_SHADOWS {
        // Constant indices cost a software GPU far less than computed ones.
        let depth = view_depth(at.position);
        let ends = view.lights[0].cascade_ends;
        var tile = view.shadow_tiles[0];
        if depth > ends.x { tile = view.shadow_tiles[1]; }
        if depth > ends.y { tile = view.shadow_tiles[2]; }
        light *= max(unshadowed(at, tile), shadow_fade(depth, ends.z));
    }
    return light;
}

fn lamp_light(at: Shaded, index: u32) -> vec3f {
    let lamp = view.lights[index];
    let offset = select(lamp.position - at.position, -lamp.direction, lamp.inverse_range == 0.0);
    let squared = max(dot(offset, offset), 1e-8);
    let to_light = offset * inverseSqrt(squared);
    let reach = saturate(1.0 - squared * lamp.inverse_range * lamp.inverse_range);
    let cone = saturate(dot(-to_light, lamp.direction) * lamp.cone.x + lamp.cone.y);
    var strength = reach * reach * cone * cone;
    if LAMP_SHADOWS && lamp.tile_count > 0u && strength > 0.0 {
        strength *= lamp_unshadowed(at, lamp, -offset);
    }
    return lamp.color * strength * reflected(at, to_light);
}

// What the point sends to the eye under a white light of intensity 1.
fn reflected(at: Shaded, to_light: vec3f) -> vec3f {
    let facing = saturate(dot(at.normal, to_light));
    if SHADING == PBR {
        // GGX with Smith's visibility and Schlick's Fresnel term, all times π so that it is as bright as Phong.
        let half = normalize(to_light + at.to_eye + at.normal * 1e-5);
        let alpha = max(material.roughness * material.roughness, 0.004);
        let aligned = saturate(dot(at.normal, half));
        let seen = max(dot(at.normal, at.to_eye), 1e-3);
        let peak = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
        let visible = 0.5 / mix(2.0 * facing * seen, facing + seen, alpha);
        let head_on = mix(vec3f(0.04), at.color, material.metallic);
        let fresnel = mix(head_on, vec3f(1.0), fifth_power(1.0 - saturate(dot(half, at.to_eye))));
        return (at.color * (1.0 - material.metallic) * (1.0 - fresnel) + fresnel * peak * peak * visible) * facing;
    }
    let mirrored = max(dot(reflect(-to_light, at.normal), at.to_eye), 1e-6);
    // The highlight ends softly where the light only grazes the surface.
    return at.color * facing + material.specular * pow(mirrored, material.shine) * saturate(facing * 8.0);
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}

fn view_depth(position: vec3f) -> f32 {
    return -(view.view * vec4f(position, 1.0)).z;
}

fn shadow_fade(depth: f32, end: f32) -> f32 {
    return saturate((depth / end - 0.85) / 0.15);
}

fn lamp_unshadowed(at: Shaded, lamp: Light, from_lamp: vec3f) -> f32 {
    var tile = 0u;
    var fade = 0.0;
    if lamp.inverse_range == 0.0 {
        let depth = view_depth(at.position);
        tile = u32(depth > lamp.cascade_ends.x) + u32(depth > lamp.cascade_ends.y);
        fade = shadow_fade(depth, lamp.cascade_ends.z);
    } else if lamp.tile_count == 6u {
        let size = abs(from_lamp);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        tile = 2u * axis + u32(from_lamp[axis] < 0.0);
    }
    return max(unshadowed(at, view.shadow_tiles[lamp.first_tile + tile]), fade);
}

// How much of a light reaches the point, from 0 to 1.
fn unshadowed(at: Shaded, tile: ShadowTile) -> f32 {
    // The point is lifted off its surface by the filter's reach, or the surface would shadow itself.
    let texel = tile.texel_metres * (tile.view_projection * vec4f(at.position, 1.0)).w;
    let clip = tile.view_projection * vec4f(at.position + at.normal * texel * 2.0, 1.0);
    let seen = clip.xyz / clip.w;
    let inside = (seen.xy * vec2f(0.5, -0.5) + 0.5) * view.shadow_tile_size;
    let uv = tile.corner + clamp(inside, view.shadow_texel * 1.5, view.shadow_tile_size - view.shadow_texel * 1.5);
    let step = view.shadow_texel * 0.5;
    return 0.25 * (
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv + step, seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv - step, seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv + vec2f(step.x, -step.y), seen.z) +
        textureSampleCompareLevel(shadow_map, shadow_sampler, uv - vec2f(step.x, -step.y), seen.z)
    );
}
