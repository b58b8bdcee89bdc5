// All that a screen pass or a sky needs but its `@fragment` function.
#include "builtin/shaders/view.wgsl"

// The targets in the pass's `reads`.
var texture0: texture_2d<f32>;
var texture1: texture_2d<f32>;
var texture2: texture_2d<f32>;
var texture3: texture_2d<f32>;
var texture_sampler: sampler;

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

// From a depth target: how many metres ahead of the first camera the nearest thing is.
fn read_depth(image: texture_2d<f32>, uv: vec2f) -> f32 {
    let size = vec2f(textureDimensions(image));
    let depth = textureLoad(image, vec2i(clamp(uv * size, vec2f(0.0), size - 1.0)), 0).r;
    let lens = view.projection;
    return (depth * lens[3].w - lens[3].z) / (depth * lens[2].w - lens[2].z);
}

// Where in the world the camera looks through this pixel.
fn view_direction(pixel: Pixel) -> vec3f {
    let zoom = select(vec2f(view.projection[0].x, view.projection[1].y), vec2f(view.size.y / view.size.x, 1.0) * 1.7, ORTHOGRAPHIC);
    return normalize(view.axes * vec3f((pixel.uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0)) / zoom, -1.0));
}
