// Darkens the pixels whose neighbours face another way.
#include "builtin/shaders/screen.wgsl"

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let step = 1.0 / view.size;
    let change = distance(read(texture1, pixel.uv), read(texture1, pixel.uv + step));
    return vec4f(read(texture0, pixel.uv).rgb * (1.0 - smoothstep(0.4, 0.6, change)), 1.0);
}
