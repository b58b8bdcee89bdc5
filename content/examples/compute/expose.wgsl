// Brings the picture's mean to a middle grey.
#include "builtin/shaders/screen.wgsl"

var<storage> brightness: u32;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let mean = max(f32(brightness) / 64e6, 1e-4);
    return vec4f(read(texture0, pixel.uv).rgb * 0.18 / mean, 1.0);
}
