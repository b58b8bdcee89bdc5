// The light that comes from all around a point: from the Sky, the grid of light probes and the reflection probes.
#include "builtin/shaders/data.wgsl"
#include "builtin/shaders/probe_tiles.wgsl"
#include "builtin/shaders/surroundings.wgsl"

override ENGINE_SKY_LIGHT: bool = false;
override ENGINE_LIGHT_GRID: bool = false;
override ENGINE_REFLECTION_PROBES: bool = false;

// The probe atlas. The Sky has the first row.
var engine_reflections: texture_2d<f32>;

fn engine_tile_light(row: f32, level: f32, square: vec2f) -> vec3f {
    let size = vec2f(textureDimensions(engine_reflections));
    let tile = engine_tile(level) * size.x;
    let texel = vec2f(tile.x, row * size.x * 0.5) + 0.5 + square * (tile.y - 1.0);
    return textureSampleLevel(engine_reflections, sky_sampler, texel / size, 0.0).rgb;
}

fn engine_probe_light(row: f32, direction: vec3f, roughness: f32) -> vec3f {
    let level = engine_tile_level(roughness);
    let sharper = min(floor(level), 3.0);
    let square = engine_to_square(direction);
    var light = engine_tile_light(row, sharper, square);
    if SKY_MAP && row + sharper == 0.0 {
        light = sky_light(direction, 0.0);
    }
    return mix(light, engine_tile_light(row, sharper + 1.0, square), level - sharper);
}

// The light of the nearest probe, which the others make up as far as it fades out.
fn engine_mirrored_by_probes(position: vec3f, direction: vec3f, roughness: f32) -> vec4f {
    var sum = vec4f(0.0);
    let count = u32(engine_datum(view.data.w).x);
    for (var number = 0u; number < count; number++) {
        let probe = view.data.w + 1u + 5u * number;
        // The box runs from -1 to 1.
        let local = engine_through(probe, vec4f(position, 1.0));
        let edges = saturate(1.0 - (abs(local) - 1.0) * engine_datum(probe + 3u).xyz);
        let weight = edges.x * edges.y * edges.z * (1.0 - sum.a);
        if weight > 0.0 {
            // What is mirrored is taken to be on the box's walls.
            let along = engine_through(probe, vec4f(direction, 0.0));
            let ways = (1.0 - local * sign(along)) / max(abs(along), vec3f(1e-9));
            let wall = position + direction * max(min(ways.x, min(ways.y, ways.z)), 0.0) - engine_datum(probe + 4u).xyz;
            let seen = mix(normalize(wall + direction * 1e-4), direction, roughness * roughness);
            sum += vec4f(engine_probe_light(f32(number + 1u), seen, roughness), 1.0) * weight;
        }
    }
    return sum;
}

// The light that has bounced towards a surface, and in `a` how much of the sky that sees.
fn engine_grid_light(position: vec3f, normal: vec3f) -> vec4f {
    let corner = engine_datum(view.data.z);
    let counts = engine_datum(view.data.z + 1u).xyz;
    let place = (position - corner.xyz) / corner.w + normal * 0.2;
    let cell = clamp(floor(place), vec3f(0.0), counts - 2.0);
    let within = saturate(place - cell);
    let faces = vec3u(0u, 2u, 4u) + vec3u(normal < vec3f(0.0));
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var number = 0u; number < 8u; number++) {
        let is_far = vec3u(number & 1u, (number >> 1u) & 1u, number >> 2u);
        let own = cell + vec3f(is_far);
        let probe = view.data.z + 2u + 20u * u32((own.z * counts.y + own.y) * counts.x + own.x);
        // A probe knows the walls between it and its neighbours, and gives nothing to what is behind them.
        let offset = vec4f(place - own, 1.0);
        let walls = probe + vec3u(6u, 8u, 10u) + is_far;
        let before = vec3f(dot(engine_datum(walls.x), offset), dot(engine_datum(walls.y), offset), dot(engine_datum(walls.z), offset));
        let open = saturate(vec4f(before, dot(engine_datum(probe + 12u + number), offset)) * 8.0 + 0.2);
        let shares = mix(1.0 - within, within, vec3f(is_far)) + 0.01;
        let weight = shares.x * shares.y * shares.z * (open.x * open.y * open.z * open.w + 1e-9);
        let light = mat3x4f(engine_datum(probe + faces.x), engine_datum(probe + faces.y), engine_datum(probe + faces.z));
        sum += light * (normal * normal) * weight;
        total += weight;
    }
    let outside = saturate(length(place - clamp(place, vec3f(0.0), counts - 1.0)) - 0.25);
    return mix(sum / total, vec4f(0.0, 0.0, 0.0, 1.0), outside);
}

struct EngineIndirect {
    // What a white, matt surface shows.
    diffuse: vec3f,
    // As `engine_grid_light` gives it.
    bounced: vec4f,
}

fn engine_indirect(position: vec3f, smooth_normal: vec3f, normal: vec3f) -> EngineIndirect {
    var bounced = vec4f(0.0, 0.0, 0.0, 1.0);
    if ENGINE_LIGHT_GRID {
        bounced = engine_grid_light(position, smooth_normal);
    }
    var sky = view.ambient * (1.0 + 0.35 * normal.y);
    if ENGINE_SKY_LIGHT {
        // What hides the sky is mostly below it.
        sky = engine_tile_light(0.0, 4.0, engine_to_square(normal + vec3f(1e-5, 1.0 - bounced.a, 0.0)));
    }
    return EngineIndirect(bounced.rgb + sky * bounced.a, bounced);
}

fn engine_mirrored(position: vec3f, direction: vec3f, roughness: f32, indirect: EngineIndirect) -> vec3f {
    var light: vec3f;
    if ENGINE_SKY_LIGHT {
        light = engine_probe_light(0.0, direction, roughness);
    } else {
        light = sky_light(direction, roughness);
    }
    if ENGINE_LIGHT_GRID {
        light = mix(indirect.diffuse, light, smoothstep(0.05, 0.5, indirect.bounced.a));
    }
    if ENGINE_REFLECTION_PROBES {
        let near = engine_mirrored_by_probes(position, direction, roughness);
        light = light * (1.0 - near.a) + near.rgb;
    }
    return light;
}
