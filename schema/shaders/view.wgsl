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
    // Zero but for a Light2D: its height, and its row of `flat_shadows` from 1.
    planar: vec2f,
    cascade_ends: vec4f,
}

// One light's view, drawn into one square of the shadow map.
struct ShadowTile {
    view_projection: mat4x4f,
    corner: vec2f,
    texel_metres: f32,
}

struct Sky {
    zenith: vec3f,
    brightness: f32,
    ground: vec3f,
    clouds: f32,
    // In radians.
    sun_radius: f32,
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
    // The camera's right, up and backward directions. A light's shadow gets those of the camera that it is for.
    axes: mat3x3f,
    // Of the viewport, in pixels.
    size: vec2f,
    corner: vec2f,
    fog_start: f32,
    fog_per_metre: f32,
    shadow_texel: vec2f,
    shadow_tile_size: vec2f,
    sky: Sky,
    lights: array<Light, 64>,
    shadow_tiles: array<ShadowTile, 64>,
    // For each of 16 by 16 parts of the viewport, 64 bits that say which lights reach it.
    light_masks: array<vec4u, 128>,
    // The last frame's `view_projection`, without its jitter.
    previous_view_projection: mat4x4f,
    // Its part of the target: x, y, width and height in 0..1.
    viewport: vec4f,
    // The density, the height at which it has that, and how quickly it thins out.
    height_fog: vec3f,
    // Of the target's levels, the one that is being drawn.
    level: u32,
    // Where the poses, the clusters of lamps, the grid of light probes and the reflection probes are in `engine_data`.
    data: vec4u,
    // How far the picture is shifted in this frame, in 0..1 of the viewport.
    jitter: vec2f,
    // For how many frames in a row this camera has drawn before.
    age: u32,
    level_count: u32,
}

var<uniform> view: View;

override ORTHOGRAPHIC: bool = false;
// Whether the first light is a directional one. All other lights are lamps.
override SUN: bool = false;

fn from_srgb(color: vec3f) -> vec3f {
    let c = max(color, vec3f(0.0));
    return select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045));
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

override ENGINE_HEIGHT_FOG: bool = false;

// What is left of the light that goes from a point to the eye through the fog that lies low.
fn engine_through_height_fog(position: vec3f) -> f32 {
    let heights = clamp((vec2f(view.eye.y, position.y) - view.height_fog.y) * view.height_fog.z, vec2f(-20.0), vec2f(1e4));
    let densities = exp(-heights);
    let rise = heights.y - heights.x;
    let mean = select((densities.x - densities.y) / rise, densities.x, abs(rise) < 1e-3);
    return exp(-view.height_fog.x * mean * distance(view.eye, position));
}

// How far the fog has hidden a point, from 0 to 1.
fn fog_at(position: vec3f) -> f32 {
    let far = saturate((distance(view.eye, position) - view.fog_start) * view.fog_per_metre);
    if ENGINE_HEIGHT_FOG {
        return 1.0 - (1.0 - far) * engine_through_height_fog(position);
    }
    return far;
}

// Smooth noise from 0 to 1, with about one bump to a unit.
fn noise(at: vec2f) -> f32 {
    let cell = floor(at);
    let within = smoothstep(vec2f(0.0), vec2f(1.0), at - cell);
    let x = vec4u(vec4i(i32(cell.x)) + vec4i(0, 1, 0, 1)) * 374761393u;
    let y = vec4u(vec4i(i32(cell.y)) + vec4i(0, 0, 1, 1)) * 668265263u;
    let mixed = ((x + y) ^ ((x + y) >> vec4u(13u))) * 1274126177u;
    let corners = vec4f(mixed >> vec4u(8u)) / 16777216.0;
    let rows = mix(corners.xz, corners.yw, within.x);
    return mix(rows.x, rows.y, within.y);
}
