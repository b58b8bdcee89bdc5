// What every program is given. Colours are linear light, and depth runs from 1 near to 0 far.

struct Light {
    position: vec3f,
    // Zero for a directional light.
    inverse_range: f32,
    direction: vec3f,
    tile_count: u32,
    color: vec3f,
    first_tile: u32,
    // Scale and offset that take the cosine from the light's axis to 0..1.
    cone: vec2f,
    cascade_ends: vec4f,
}

// One light's view, drawn into one square of the shadow map.
struct ShadowTile {
    view_projection: mat4x4f,
    corner: vec2f,
    texel_metres: f32,
}

struct View {
    view_projection: mat4x4f,
    view: mat4x4f,
    projection: mat4x4f,
    eye: vec3f,
    time: f32,
    ambient: vec3f,
    light_count: u32,
    background: vec4f,
    fog_color: vec4f,
    // Of the viewport, in pixels.
    size: vec2f,
    fog_start: f32,
    fog_per_metre: f32,
    shadow_texel: vec2f,
    shadow_tile_size: vec2f,
    lights: array<Light, 64>,
    shadow_tiles: array<ShadowTile, 64>,
}

@group(0) @binding(0) var<uniform> view: View;

@group(1) @binding(1) var texture_sampler: sampler;
@group(1) @binding(2) var texture0: texture_2d<f32>;
@group(1) @binding(3) var texture1: texture_2d<f32>;
@group(1) @binding(4) var texture2: texture_2d<f32>;
@group(1) @binding(5) var texture3: texture_2d<f32>;
@group(1) @binding(6) var texture4: texture_2d<f32>;
@group(1) @binding(7) var texture5: texture_2d<f32>;
@group(1) @binding(8) var texture6: texture_2d<f32>;
@group(1) @binding(9) var texture7: texture_2d<f32>;

fn from_srgb(color: vec3f) -> vec3f {
    let c = max(color, vec3f(0.0));
    return select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045));
}
