// Fills each level of a cube map from the one before it.
#include "builtin/shaders/screen.wgsl"

var captured: texture_cube<f32>;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let direction = view_direction(pixel);
    return textureSampleLevel(captured, texture_sampler, vec3f(direction.xy, -direction.z), 0.0);
}
