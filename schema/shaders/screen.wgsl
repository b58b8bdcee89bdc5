// All that a screen pass or a sky needs but its `@fragment` function.
#include "builtin/shaders/view.wgsl"

@group(1) @binding(0) var<uniform> parameters: vec4f;

struct Pixel {
    @builtin(position) position: vec4f,
    // In 0..1 from the top left.
    @location(0) uv: vec2f,
}

// One triangle that covers the viewport.
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Pixel {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Pixel(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn read(image: texture_2d<f32>, uv: vec2f) -> vec4f {
    return textureSampleLevel(image, texture_sampler, uv, 0.0);
}

// In a sky: where in the world the camera looks through this pixel.
fn view_direction(pixel: Pixel) -> vec3f {
    let across = (pixel.uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0)) / vec2f(view.projection[0].x, view.projection[1].y);
    return normalize((vec4f(across, -1.0, 0.0) * view.view).xyz);
}
