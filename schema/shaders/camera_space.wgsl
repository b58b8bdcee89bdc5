// For a screen pass that runs `per_camera`, whose `pixel.uv` is within that camera's viewport.
#include "builtin/shaders/screen.wgsl"

// Where a point of the viewport is in a target.
fn on_target(uv: vec2f) -> vec2f {
    return view.viewport.xy + saturate(uv) * view.viewport.zw;
}

// The point that shows at `uv` so many metres ahead, with the camera at the origin and looking along -Z.
fn in_camera_space(uv: vec2f, depth: f32) -> vec3f {
    let flat = ((uv - view.jitter) * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0)) / vec2f(view.projection[0].x, view.projection[1].y);
    return vec3f(flat * select(depth, 1.0, ORTHOGRAPHIC), -depth);
}
