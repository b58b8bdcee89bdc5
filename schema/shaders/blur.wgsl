// Blurs by about one pixel of what it reads. Halving the size with it and doubling it again blurs far and cheaply.
#include "builtin/shaders/screen.wgsl"

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let step = 0.9 / vec2f(textureDimensions(texture0));
    let across = vec2f(step.x, -step.y);
    let corners = read(texture0, pixel.uv + step) + read(texture0, pixel.uv - step)
        + read(texture0, pixel.uv + across) + read(texture0, pixel.uv - across);
    return read(texture0, pixel.uv) * 0.28 + corners * 0.18;
}
