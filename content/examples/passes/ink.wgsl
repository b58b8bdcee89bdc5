#include "builtin/shaders/screen.wgsl"

var<uniform> ink: f32;

// The inverse of the distance runs straight across a flat face, so a bend in it is an edge.
fn bend(uv: vec2f, step: vec2f) -> f32 {
    let here = read_depth(texture1, uv);
    return abs(here / read_depth(texture1, uv + step) + here / read_depth(texture1, uv - step) - 2.0);
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let step = max(round(view.size.y / 400.0), 1.0) / view.size;
    let edge = bend(pixel.uv, vec2f(step.x, 0.0)) + bend(pixel.uv, vec2f(0.0, step.y));
    let line = smoothstep(0.4, 0.8, edge / step.y);
    return vec4f(mix(read(texture0, pixel.uv).rgb, vec3f(0.02, 0.015, 0.03), line * ink), 1.0);
}
