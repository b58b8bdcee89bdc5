// `shade`: a material under the scene's lights, shadows, sky and fog.
#include "builtin/shaders/clusters.wgsl"
#include "builtin/shaders/color.wgsl"
#include "builtin/shaders/finish.wgsl"
#include "builtin/shaders/shadows.wgsl"
#include "builtin/shaders/surroundings.wgsl"

override UNLIT: bool = false;
override PBR: bool = false;
override BLENDED: bool = false;
override TWO_SIDED: bool = false;
override REFLECTS: bool = false;
override SUN_SHADOWS: bool = false;
override LAMPS: bool = false;
override LAMP_SHADOWS: bool = false;
override FLAT_LAMPS: bool = false;
override FLAT_LIT: bool = false;
override NORMAL_MAP: bool = false;
override BUMP_MAP: bool = false;
override SPECULAR_MAP: bool = false;
override EMISSIVE_MAP: bool = false;
override ROUGHNESS_MAP: bool = false;
override AMBIENT_MAP: bool = false;
override OCCLUSION_MAP: bool = false;
override REFLECTION_MAP: bool = false;

var normal_map: texture_2d<f32>;
// Holds the clear coat's normal map when there is one.
var bump_map: texture_2d<f32>;
// Holds the finish map when there is one.
var specular_map: texture_2d<f32>;
var emissive_map: texture_2d<f32>;
var roughness_map: texture_2d<f32>;
// Holds the occlusion map when there is one.
var ambient_map: texture_2d<f32>;
var reflection_map: texture_cube<f32>;
// How far each Light2D shines in each direction.
var flat_shadows: texture_2d<f32>;

struct Shaded {
    position: vec3f,
    // Before the maps have bent it.
    smooth_normal: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    color: vec3f,
    specular: vec3f,
    metallic: f32,
    roughness: f32,
    finish: EngineFinish,
}

fn shade(point: Point, color: vec4f) -> vec4f {
    var light = color.rgb;
    if !UNLIT {
        var at = shaded(point, color.rgb);
        var through = vec3f(0.0);
        if ENGINE_GLASS {
            let share = at.finish.glass * (1.0 - at.metallic);
            through = engine_seen_through(at, length(point.tangent.xyz)) * at.color * share;
            at.color *= 1.0 - share;
        }
        light = ambient_light(at, map_uv(point, 4u, textureDimensions(ambient_map))) + through;
        if ENGINE_OCCLUDED {
            light *= engine_unoccluded(point.clip.xy, at.color);
        }
        if SUN {
            var sun = view.lights[0].color * reflected(at, -view.lights[0].direction);
            if SUN_SHADOWS {
                sun *= sun_unshadowed(at.position, at.smooth_normal);
            }
            light += sun;
        }
        if LAMPS {
            light += lamp_light(at, point.clip.xy);
        }
    }
    if FLAT_LIT {
        light *= material.ambient;
        if FLAT_LAMPS {
            light += lamp_light(shaded(point, color.rgb), point.clip.xy);
        }
    }
    var glow = material.emissive;
    if EMISSIVE_MAP {
        glow *= textureSample(emissive_map, map_sampler, map_uv(point, 1u, textureDimensions(emissive_map))).rgb;
    }
    // The limit keeps a highlight within what a 16-bit float holds.
    let seen = mix(min(light + glow, vec3f(1000.0)), view.background.rgb, fog_at(point.position));
    return vec4f(seen, select(1.0, color.a, BLENDED));
}

fn shaded(point: Point, color: vec3f) -> Shaded {
    let to_eye = select(normalize(view.eye - point.position), view.axes[2], ORTHOGRAPHIC);
    let front = normalize(point.normal);
    var side = 1.0;
    if TWO_SIDED {
        let face = cross(dpdx(point.position), dpdy(point.position));
        side = select(1.0, -1.0, dot(face, to_eye) * dot(face, front) < 0.0);
    }
    var at = Shaded(
        point.position, front * side, bent(point, front) * side, to_eye,
        color, material.specular, material.metallic, material.roughness, engine_finish(point, front, side),
    );
    if SPECULAR_MAP {
        at.specular *= textureSample(specular_map, map_sampler, point.uv).rgb;
    }
    if ROUGHNESS_MAP {
        let texel = textureSample(roughness_map, map_sampler, map_uv(point, 3u, textureDimensions(roughness_map)));
        at.roughness *= texel.g;
        at.metallic *= texel.b;
    }
    return at;
}

// The normal under the normal map and the bump map.
fn bent(point: Point, normal: vec3f) -> vec3f {
    if !(NORMAL_MAP || BUMP_MAP) {
        return normal;
    }
    var local = vec3f(0.0, 0.0, 1.0);
    if NORMAL_MAP {
        local = textureSample(normal_map, map_sampler, map_uv(point, 2u, textureDimensions(normal_map))).rgb * 2.0 - 1.0;
    }
    if BUMP_MAP {
        // From black to white is a fiftieth of the map's width.
        let step = 1.0 / vec2f(textureDimensions(bump_map));
        let here = textureSample(bump_map, map_sampler, point.uv).r;
        let right = textureSample(bump_map, map_sampler, point.uv + vec2f(step.x, 0.0)).r;
        let above = textureSample(bump_map, map_sampler, point.uv - vec2f(0.0, step.y)).r;
        local += vec3f((here - vec2f(right, above)) / step * 0.02, 0.0);
    }
    return engine_tilted(point, normal, local, material.bumpiness);
}

// `local` is in tangent space.
fn engine_tilted(point: Point, normal: vec3f, local: vec3f, bumpiness: f32) -> vec3f {
    let along = point.tangent.xyz - normal * dot(normal, point.tangent.xyz);
    let right = along * inverseSqrt(max(dot(along, along), 1e-20));
    let up = cross(normal, right) * sign(point.tangent.w);
    return normalize((right * local.x + up * local.y) * bumpiness + normal * max(local.z, 1e-3));
}

fn mirrored_light(at: Shaded, roughness: f32) -> vec3f {
    let direction = reflect(-at.to_eye, at.normal);
    if REFLECTION_MAP {
        let level = blur_level(textureDimensions(reflection_map).x, roughness);
        return textureSampleLevel(reflection_map, sky_sampler, on_cube(direction), level).rgb;
    }
    return sky_light(direction, roughness);
}

// A little more comes from above than from below, so that shapes can be read in the shade.
fn ambient_light(at: Shaded, uv: vec2f) -> vec3f {
    var share = material.ambient;
    if AMBIENT_MAP || OCCLUSION_MAP {
        let texel = textureSample(ambient_map, map_sampler, uv);
        share *= select(texel.rgb, mix(vec3f(1.0), texel.rrr, material.occlusion), OCCLUSION_MAP);
    }
    if ENGINE_SKY_LIGHT || ENGINE_LIGHT_GRID || ENGINE_REFLECTION_PROBES || ENGINE_CLEAR_COAT {
        return engine_surrounding_light(at) * share;
    }
    let diffuse = view.ambient * share * (1.0 + 0.35 * at.normal.y) * at.color;
    if PBR {
        let grazing = fifth_power(1.0 - saturate(dot(at.normal, at.to_eye))) * (1.0 - at.roughness);
        let mirror = mix(head_on(at), vec3f(1.0), grazing);
        return diffuse * (1.0 - at.metallic) + mirrored_light(at, at.roughness) * share * mirror;
    }
    if REFLECTS {
        return diffuse * (1.0 - material.reflectivity) + mirrored_light(at, 0.0) * material.reflectivity;
    }
    return diffuse;
}

// OpenGL 3.3 and WebGL lack `firstTrailingBit`, so the bit's number is read from a float's exponent.
fn lowest_bit(bits: u32) -> u32 {
    return (bitcast<u32>(f32(bits & (~bits + 1u))) >> 23u) - 127u;
}

fn flat_lamp_light(at: Shaded, lamp: Light) -> vec3f {
    let away = at.position.xy - lamp.position.xy + vec2f(1e-5, 0.0);
    let share = length(away) * lamp.inverse_range;
    let reach = saturate(1.0 - share * share);
    let cone = saturate(dot(normalize(away), lamp.direction.xy) * lamp.cone.x + lamp.cone.y);
    var strength = reach * reach * cone * cone;
    if lamp.planar.y > 0.0 && strength > 0.0 {
        let size = vec2f(textureDimensions(flat_shadows));
        let column = (atan2(away.y, away.x) / 6.2831853 + 0.5) * size.x;
        var open = 0.0;
        for (var tap = -0.5; tap < 1.0; tap += 1.0) {
            let own = floor(column + tap) + 0.5;
            let uv = vec2f(fract(own / size.x), (lamp.planar.y - 0.5) / size.y);
            let texel = textureSampleLevel(flat_shadows, map_sampler, uv, 0.0);
            open += step(share, texel.r + texel.g / 255.0) * saturate(1.0 - abs(own - column));
        }
        strength *= open;
    }
    if FLAT_LIT {
        return lamp.color * strength * at.color;
    }
    return lamp.color * strength * reflected(at, normalize(vec3f(-away, lamp.planar.x)));
}

fn lamp_light(at: Shaded, pixel: vec2f) -> vec3f {
    let part = min(vec2u(max(pixel - view.corner, vec2f(0.0)) / view.size * 16.0), vec2u(15u));
    let pair = view.light_masks[part.y * 8u + part.x / 2u];
    var mask = select(pair.xy, pair.zw, (part.x & 1u) == 1u);
    var light = vec3f(0.0);
    while (mask.x | mask.y) != 0u {
        let low = mask.x != 0u;
        let lamp = view.lights[select(32u + lowest_bit(mask.y), lowest_bit(mask.x), low)];
        mask &= mask - select(vec2u(0u, 1u), vec2u(1u, 0u), low);

        light += engine_lamp_light(at, lamp);
    }
    if ENGINE_CLUSTERS {
        light += engine_cluster_light(at, part);
    }
    return light;
}

fn engine_lamp_light(at: Shaded, lamp: Light) -> vec3f {
    if FLAT_LAMPS && lamp.planar.x > 0.0 {
        return flat_lamp_light(at, lamp);
    }
    if FLAT_LIT {
        return vec3f(0.0);
    }
    let offset = select(lamp.position - at.position, -lamp.direction, lamp.inverse_range == 0.0);
    let squared = max(dot(offset, offset), 1e-8);
    let to_light = offset * inverseSqrt(squared);
    let reach = saturate(1.0 - squared * lamp.inverse_range * lamp.inverse_range);
    let cone = saturate(dot(-to_light, lamp.direction) * lamp.cone.x + lamp.cone.y);
    var strength = reach * reach * cone * cone;
    if LAMP_SHADOWS && lamp.tile_count > 0u && strength > 0.0 {
        strength *= lamp_unshadowed(at.position, at.smooth_normal, lamp);
    }
    return lamp.color * strength * reflected(at, to_light);
}

// What the point sends to the eye under a white light of intensity 1.
fn reflected(at: Shaded, to_light: vec3f) -> vec3f {
    if ENGINE_CLEAR_COAT {
        return engine_coated(at, to_light, engine_uncoated(at, to_light));
    }
    return engine_uncoated(at, to_light);
}

fn engine_uncoated(at: Shaded, to_light: vec3f) -> vec3f {
    let facing = saturate(dot(at.normal, to_light));
    if PBR {
        // GGX with Smith's visibility and Schlick's Fresnel term, all times π so that it is as bright as Phong.
        let half = normalize(to_light + at.to_eye + at.normal * 1e-5);
        let alpha = max(at.roughness * at.roughness, 0.004);
        let aligned = saturate(dot(at.normal, half));
        let seen = max(dot(at.normal, at.to_eye), 1e-3);
        let peak = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
        let visible = 0.5 / mix(2.0 * facing * seen, facing + seen, alpha);
        let fresnel = mix(head_on(at), vec3f(1.0), fifth_power(1.0 - saturate(dot(half, at.to_eye))));
        return (at.color * (1.0 - at.metallic) * (1.0 - fresnel) + fresnel * peak * peak * visible) * facing;
    }
    let mirrored = max(dot(reflect(-to_light, at.normal), at.to_eye), 1e-6);
    // The highlight ends softly where the light only grazes the surface.
    let highlight = at.specular * pow(mirrored, material.shine) * saturate(facing * 8.0);
    return at.color * facing * select(1.0, 1.0 - material.reflectivity, REFLECTS) + highlight;
}

// The share of light that a pbr surface mirrors when it is seen from straight ahead.
fn head_on(at: Shaded) -> vec3f {
    let of_glass = (material.refractive_index - 1.0) / (material.refractive_index + 1.0);
    return mix(vec3f(max(select(0.04, of_glass * of_glass, ENGINE_GLASS), material.reflectivity)), at.color, at.metallic);
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
