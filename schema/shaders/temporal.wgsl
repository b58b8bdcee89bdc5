// Mixes the picture with the last ones, which were each shifted by a part of a pixel. It reads the picture, its depth
// and its own last result.
#include "builtin/shaders/camera_space.wgsl"

// One glinting pixel must not outweigh its neighbours.
fn squeezed(light: vec4f) -> vec4f {
    let color = max(light.rgb, vec3f(0.0));
    return vec4f(color / (1.0 + max(color.r, max(color.g, color.b))), light.a);
}

fn unsqueezed(color: vec4f) -> vec4f {
    return vec4f(color.rgb / max(1.0 - max(color.r, max(color.g, color.b)), 1e-3), color.a);
}

// A Catmull-Rom filter in five reads: a plainer one would blur a little more in each frame.
fn past_at(uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(texture2));
    let middle = floor(uv * size - 0.5) + 0.5;
    let t = uv * size - middle;
    let before = t * (-0.5 + t * (1.0 - 0.5 * t));
    let after = t * t * (-0.5 + 0.5 * t);
    let inner = 1.0 - before - after;
    let at = (middle + t * (0.5 + t * (2.0 - 1.5 * t)) / inner) / size;
    let low = (middle - 1.0) / size;
    let high = (middle + 2.0) / size;
    let sum = read(texture2, at) * inner.x * inner.y
        + (read(texture2, vec2f(low.x, at.y)) * before.x + read(texture2, vec2f(high.x, at.y)) * after.x) * inner.y
        + (read(texture2, vec2f(at.x, low.y)) * before.y + read(texture2, vec2f(at.x, high.y)) * after.y) * inner.x;
    return sum / (1.0 - (1.0 - inner.x) * (1.0 - inner.y));
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let now = squeezed(read(texture0, on_target(pixel.uv)));
    var low = now;
    var high = now;
    var depth = 1e9;
    for (var tap = 0u; tap < 9u; tap++) {
        let uv = on_target(pixel.uv + (vec2f(f32(tap % 3u), f32(tap / 3u)) - 1.0) / view.size);
        let near = squeezed(read(texture0, uv));
        low = min(low, near);
        high = max(high, near);
        depth = min(depth, read_depth(texture1, uv));
    }
    let world = view.eye + view.axes * in_camera_space(pixel.uv + view.jitter, depth);
    let clip = view.previous_view_projection * vec4f(world, 1.0);
    let then = clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
    if view.age == 0u || clip.w <= 0.0 || any(then != saturate(then)) {
        return unsqueezed(now);
    }
    // What is unlike all that is around it now has moved or changed, and is soon forgotten.
    let past = squeezed(past_at(on_target(then)));
    let likely = clamp(past, low, high);
    let doubt = saturate(length(past - likely) * 8.0) + saturate(length((then - pixel.uv) * view.size) / 16.0);
    return unsqueezed(mix(likely, now, max(1.0 / f32(view.age + 1u), 0.1 + 0.3 * doubt)));
}
