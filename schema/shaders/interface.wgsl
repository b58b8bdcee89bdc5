// The views: rounded rectangles, and glyphs from the atlas in `texture0`.
#include "builtin/shaders/view.wgsl"

// The size in pixels that the views were laid out for.
@group(1) @binding(0) var<uniform> canvas: vec2f;

struct Quad {
    @location(0) rect: vec4f,
    @location(1) srgb_color: vec4f,
    // The glyph's corner in the atlas (negative for a rectangle), the corner radius, and the width of the edge.
    @location(2) look: vec4f,
}

struct Spot {
    @builtin(position) clip: vec4f,
    // In pixels from the quad's top left.
    @location(0) local: vec2f,
    @location(1) @interpolate(flat, either) size: vec2f,
    @location(2) @interpolate(flat, either) color: vec4f,
    @location(3) @interpolate(flat, either) look: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, quad: Quad) -> Spot {
    let corner = vec2f(f32(index & 1u), f32(index >= 2u && index <= 4u));
    let rim = select(0.0, quad.look.w * 0.5, quad.look.x < 0.0);
    let local = corner * (quad.rect.zw + 2.0 * rim) - rim;
    let across = (quad.rect.xy + local) / canvas;
    let color = vec4f(from_srgb(quad.srgb_color.rgb), quad.srgb_color.a);
    return Spot(vec4f(across.x * 2.0 - 1.0, 1.0 - across.y * 2.0, 0.0, 1.0), local, quad.rect.zw, color, quad.look);
}

@fragment
fn fragment(spot: Spot) -> @location(0) vec4f {
    let radius = spot.look.z;
    let beyond = abs(spot.local - spot.size * 0.5) - spot.size * 0.5 + radius;
    let outside = length(max(beyond, vec2f(0.0))) + min(max(beyond.x, beyond.y), 0.0) - radius;
    let shape = smoothstep(0.0, 1.0, 0.5 - outside / spot.look.w);
    let glyph = textureLoad(texture0, max(vec2i(spot.look.xy + spot.local), vec2i(0)), 0).a;
    // Blending in linear light thickens bright letters and thins dark ones; this evens them out.
    let even = mix(glyph * (2.0 - glyph), glyph * (0.4 + 0.6 * glyph), sqrt(dot(spot.color.rgb, vec3f(0.3, 0.55, 0.15))));
    return vec4f(spot.color.rgb, spot.color.a * select(even, shape, spot.look.x < 0.0));
}
