// Blurs the ambient occlusion among points that are about as far away.
#include "builtin/shaders/camera_space.wgsl"

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let uv = on_target(pixel.uv);
    let depth = min(read_depth(texture1, uv), 6e4);
    let size = vec2f(textureDimensions(texture0));
    var sum = vec2f(1e-4);
    for (var tap = 0u; tap < 16u; tap++) {
        let at = clamp(uv * size + vec2f(f32(tap & 3u), f32(tap >> 2u)) - 1.5, vec2f(0.0), size - 1.0);
        let texel = textureLoad(texture0, vec2u(at), 0);
        sum += vec2f(texel.r, 1.0) * saturate(2.0 - abs(texel.g - depth) / (0.025 * depth));
    }
    return vec4f(vec3f(sum.x / sum.y), 1.0);
}
