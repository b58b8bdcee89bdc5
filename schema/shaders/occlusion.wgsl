// How much of its surroundings each point sees, as far as the picture's depth tells.
#include "builtin/shaders/camera_space.wgsl"

struct Parameters {
    ambient_occlusion: f32,
    ambient_occlusion_radius: f32,
}

var<uniform> parameters: Parameters;

const TAPS = 12.0;

// The point in the middle of the depth's texel, or a flat floor would look like stairs.
fn point_at(uv: vec2f) -> vec3f {
    let size = vec2f(textureDimensions(texture0));
    let middle = (floor(on_target(uv) * size) + 0.5) / size;
    return in_camera_space((middle - view.viewport.xy) / view.viewport.zw, read_depth(texture0, middle));
}

// Towards the neighbour that is on the same surface.
fn slope(here: vec3f, uv: vec2f, step: vec2f) -> vec3f {
    let ahead = point_at(uv + step) - here;
    let behind = here - point_at(uv - step);
    return select(behind, ahead, (abs(ahead.z) < abs(behind.z) && any(ahead != vec3f(0.0))) || all(behind == vec3f(0.0)));
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let texel = 1.0 / (vec2f(textureDimensions(texture0)) * view.viewport.zw);
    let uv = pixel.uv - 0.25 * texel;
    let here = point_at(uv);
    let normal = normalize(cross(slope(here, uv, vec2f(0.0, texel.y)), slope(here, uv, vec2f(texel.x, 0.0))));
    let radius = parameters.ambient_occlusion_radius;
    let zoom = 0.5 * vec2f(view.projection[0].x, view.projection[1].y) / select(-here.z, 1.0, ORTHOGRAPHIC);
    let reach = zoom * min(radius, 0.2 / zoom.y);
    // Sixteen turns of the pattern, which the smoothing adds up.
    let cell = vec2u(pixel.position.xy) & vec2u(3u);
    let turn = f32(cell.x * 4u + cell.y);
    var hidden = 0.0;
    for (var tap = 0.0; tap < TAPS; tap += 1.0) {
        let angle = tap * 2.39996323 + turn * 0.39269908;
        let offset = point_at(uv + vec2f(cos(angle), sin(angle)) * reach * (tap + 0.1 + fract(turn * 0.618034)) / TAPS) - here;
        let squared = dot(offset, offset) + 1e-8;
        let rise = saturate((dot(offset, normal) + here.z * 0.001) * inverseSqrt(squared) - 0.05);
        hidden += rise * saturate(2.0 - squared / (radius * radius));
    }
    let open = max(1.0 - 2.0 * hidden / TAPS, 0.02);
    return vec4f(pow(open, parameters.ambient_occlusion), min(-here.z, 6e4), 0.0, 1.0);
}
