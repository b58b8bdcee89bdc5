// The views: rounded rectangles, glyphs and pictures.
#include "builtin/shaders/view.wgsl"

const GRADIENT = 0.0;
const GLYPH = 1.0;
const LIVE = 3.0;
const COLOR_GLYPH = 4.0;

// Whether this draw has pictures, and not glyphs.
override DIFFUSE_MAP: bool = false;

// The picture, or the atlas of glyphs.
var diffuse_map: texture_2d<f32>;
var map_sampler: sampler;

struct Quad {
    // In pixels of the target.
    @location(0) rect: vec4f,
    @location(1) srgb_color: vec4f,
    // The kind of fill, the corner radius, the width of the edge, and that of the rim.
    @location(2) look: vec4f,
    // The colour at the bottom, the glyph's corner and size in the atlas, or the part of the picture.
    @location(3) fill: vec4f,
    @location(4) clip: vec4f,
    // What a step to the right becomes, and the shift that follows.
    @location(5) turn: vec4f,
}

struct Spot {
    @builtin(position) clip: vec4f,
    // In pixels from the quad's top left, and within the texture.
    @location(0) local: vec4f,
    @location(1) srgb_color: vec4f,
    @location(2) @interpolate(flat, either) size: vec2f,
    @location(3) @interpolate(flat, either) look: vec4f,
    // How many pixels it is inside each side of the clip.
    @location(4) inside: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, quad: Quad) -> Spot {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u));
    let edge = select(quad.look.z * 0.5, 0.0, quad.look.x == GLYPH || quad.look.x == COLOR_GLYPH);
    var unturned = quad.rect.xy + corner * (quad.rect.zw + 2.0 * edge) - edge;
    if all(quad.turn == vec4f(1.0, 0.0, 0.0, 0.0)) {
        unturned = min(max(unturned, quad.clip.xy), max(quad.clip.zw, quad.clip.xy));
    }
    let pixel = quad.turn.xy * unturned.x + vec2f(-quad.turn.y, quad.turn.x) * unturned.y + quad.turn.zw;
    let local = unturned - quad.rect.xy;
    let share = local / max(quad.rect.zw, vec2f(1e-3));
    let color = select(quad.srgb_color, mix(quad.srgb_color, quad.fill, saturate(share.y)), quad.look.x == GRADIENT);
    let clip = vec4f(pixel / view.size * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0);
    let inside = vec4f(pixel - quad.clip.xy, quad.clip.zw - pixel);
    return Spot(clip, vec4f(local, quad.fill.xy + share * quad.fill.zw), color, quad.rect.zw, quad.look, inside);
}

@fragment
fn fragment(spot: Spot) -> @location(0) vec4f {
    var color = vec4f(from_srgb(spot.srgb_color.rgb), saturate(spot.srgb_color.a));
    let radius = spot.look.y;
    let beyond = abs(spot.local.xy - spot.size * 0.5) - spot.size * 0.5 + radius;
    let outside = length(max(beyond, vec2f(0.0))) + min(max(beyond.x, beyond.y), 0.0) - radius;
    let hollow = select(0.0, smoothstep(0.0, 1.0, 0.5 - (outside + spot.look.w) / spot.look.z), spot.look.w > 0.0);
    var cover = smoothstep(0.0, 1.0, 0.5 - outside / spot.look.z) - hollow;
    if DIFFUSE_MAP {
        let texel = textureSample(diffuse_map, map_sampler, spot.local.zw);
        // A scene's colours are already multiplied by its opacity.
        color *= vec4f(texel.rgb / select(1.0, max(texel.a, 1e-3), spot.look.x == LIVE), texel.a);
    } else {
        let texel = textureSampleLevel(diffuse_map, map_sampler, spot.local.zw / vec2f(textureDimensions(diffuse_map)), 0.0);
        let glyph = texel.a;
        color = select(color, vec4f(from_srgb(texel.rgb), color.a), spot.look.x == COLOR_GLYPH);
        // Blending in linear light thickens bright letters and thins dark ones; this evens them out.
        let even = mix(glyph * (2.0 - glyph), glyph * (0.4 + 0.6 * glyph), sqrt(saturate(luminance(color.rgb))));
        cover = select(cover, even, spot.look.x == GLYPH || spot.look.x == COLOR_GLYPH);
    }
    return vec4f(color.rgb, select(0.0, color.a * cover, all(spot.inside >= vec4f(0.0))));
}
