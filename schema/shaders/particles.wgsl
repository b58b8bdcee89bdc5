// Squares that face the camera.
#include "builtin/shaders/view.wgsl"

override DIFFUSE_MAP: bool = false;
// False for particles that glow.
override BLENDED: bool = false;

var diffuse_map: texture_2d<f32>;
var map_sampler: sampler;

struct Particle {
    // With the width in `w`.
    @location(0) position: vec4f,
    @location(1) srgb_color: vec4f,
    @location(2) angle: vec4f,
}

struct Speck {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) color: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, particle: Particle) -> Speck {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u));
    let corner = vec2f(uv.x - 0.5, 0.5 - uv.y) * particle.position.w;
    let turn = vec2f(cos(particle.angle.x), sin(particle.angle.x));
    let turned = vec3f(corner.x * turn.x - corner.y * turn.y, corner.x * turn.y + corner.y * turn.x, 0.0);
    let alpha = saturate(particle.srgb_color.a) * (1.0 - fog_at(particle.position.xyz));
    let clip = view.view_projection * vec4f(particle.position.xyz + view.axes * turned, 1.0);
    return Speck(clip, uv, vec4f(min(from_srgb(particle.srgb_color.rgb), vec3f(1000.0)), alpha));
}

@fragment
fn fragment(speck: Speck) -> @location(0) vec4f {
    var color = speck.color;
    if DIFFUSE_MAP {
        color *= textureSample(diffuse_map, map_sampler, speck.uv);
    } else {
        let inside = saturate(1.0 - 4.0 * dot(speck.uv - 0.5, speck.uv - 0.5));
        color.a *= inside * inside;
    }
    return vec4f(color.rgb * color.a, select(0.0, color.a, BLENDED));
}
