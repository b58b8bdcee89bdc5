// Copies what it reads.
#include "builtin/shaders/camera_space.wgsl"

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    return read(texture0, on_target(pixel.uv));
}
