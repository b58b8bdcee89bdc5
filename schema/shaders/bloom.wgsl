// The glow that is added to the scene: the mean of four blurs.
#include "builtin/shaders/screen.wgsl"

var<uniform> bloom: f32;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    return read(texture0, pixel.uv) * bloom * 0.25;
}
