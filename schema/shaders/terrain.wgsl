// The program of TerrainSurface.
#include "builtin/shaders/model.wgsl"

struct Parameters {
    ground_color: vec4f,
    low_color: vec4f,
    high_color: vec4f,
    steep_color: vec4f,
    low_height: f32,
    high_height: f32,
    steep_angle: f32,
    tile_size: f32,
    transition: f32,
    mottling: f32,
}

var<uniform> parameters: Parameters;
var ground_map: texture_2d<f32>;
var ground_map_sampler: sampler;
var low_map: texture_2d<f32>;
var low_map_sampler: sampler;
var high_map: texture_2d<f32>;
var high_map_sampler: sampler;
var steep_map: texture_2d<f32>;
var steep_map_sampler: sampler;
var paint_map: texture_2d<f32>;
var paint_map_sampler: sampler;

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let normal = normalize(point.normal);
    let at = point.position / parameters.tile_size;
    let grain = (noise(at.xz * 0.13) + 0.6 * noise(at.xz * 0.71) + 0.4 * noise(at.xz * 3.1)) - 1.0;
    let height = point.position.y + grain * parameters.transition;
    let slope = degrees(acos(clamp(normal.y, 0.0, 1.0))) + grain * 6.0;
    let half = parameters.transition / 2.0;

    // White, grey and black paint nothing.
    let painted = textureSample(paint_map, paint_map_sampler, point.uv).rgb;
    let paint = painted - min(painted.r, min(painted.g, painted.b));
    let low = max(1.0 - smoothstep(-half, half, height - parameters.low_height), paint.r);
    let high = max(smoothstep(-half, half, height - parameters.high_height), paint.g);
    let steep = max(smoothstep(-4.0, 4.0, slope - parameters.steep_angle), paint.b);

    // Cliffs are textured from the two sides, or the map would be stretched down them.
    let sides = normal.xz * normal.xz + 1e-5;
    let from_x = textureSample(steep_map, steep_map_sampler, vec2f(at.z, -at.y));
    let from_z = textureSample(steep_map, steep_map_sampler, vec2f(at.x, -at.y));

    var color = parameters.ground_color * textureSample(ground_map, ground_map_sampler, at.xz);
    color = mix(color, parameters.low_color * textureSample(low_map, low_map_sampler, at.xz), low);
    color = mix(color, parameters.high_color * textureSample(high_map, high_map_sampler, at.xz), high);
    color = mix(color, parameters.steep_color * mix(from_z, from_x, sides.x / (sides.x + sides.y)), steep);
    return shade(point, vec4f(color.rgb * (1.0 + 2.0 * grain * parameters.mottling), 1.0) * base_color(point));
}
