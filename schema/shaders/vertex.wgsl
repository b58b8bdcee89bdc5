// A model's vertices and material, for a program that has its own `@vertex` function.
#include "builtin/shaders/view.wgsl"
#include "builtin/shaders/posing.wgsl"

struct Material {
    // With the opacity in `a`.
    diffuse: vec4f,
    specular: vec3f,
    shine: f32,
    ambient: vec3f,
    metallic: f32,
    emissive: vec3f,
    roughness: f32,
    map_repeat: vec2f,
    alpha_cutoff: f32,
    reflectivity: f32,
    bumpiness: f32,
    // How much of the occlusion map's shade counts.
    occlusion: f32,
    coat_bumpiness: f32,
    // Two rows for each map that `map_uv` knows.
    placements: array<vec4f, 14>,
    glass: f32,
    glass_thickness: f32,
    refractive_index: f32,
    clear_coat: f32,
    glass_filter: vec3f,
    clear_coat_roughness: f32,
}

var<uniform> material: Material;

// The renderer sets the capitalised constants for each draw, so that what is not needed is compiled out.
override BILLBOARD: bool = false;
override VERTEX_COLORS: bool = false;
override ENGINE_DECAL: bool = false;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // The rows of the model's world matrix.
    @location(3) row0: vec4f,
    @location(4) row1: vec4f,
    @location(5) row2: vec4f,
    @location(6) srgb_tint: vec4f,
    // The part of the maps that the model shows, such as a sprite's frame: corner and size.
    @location(7) crop: vec4f,
    @location(8) tangent: vec4f,
    @location(9) srgb_color: vec4f,
    @location(10) second_uv: vec2f,
}

// A point of a model, in the world.
struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // The model's tint times the vertex's colour.
    @location(3) tint: vec4f,
    @location(4) tangent: vec4f,
    @location(5) second_uv: vec2f,
    @location(6) crop: vec4f,
}

// Where the model's entity is.
fn origin(vertex: Vertex) -> vec3f {
    return vec3f(vertex.row0.w, vertex.row1.w, vertex.row2.w);
}

fn place(vertex: Vertex) -> Point {
    var axes = transpose(mat3x3f(vertex.row0.xyz, vertex.row1.xyz, vertex.row2.xyz));
    if BILLBOARD {
        axes = mat3x3f(view.axes[0] * length(axes[0]), view.axes[1] * length(axes[1]), view.axes[2] * length(axes[2]));
    }
    // The cofactors keep normals upright under any scale, and the determinant's sign under a mirror.
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let side = select(1.0, -1.0, dot(axes[0], cofactors[0]) < 0.0);
    // A flipped sprite's maps run the other way.
    let flip = select(vec2f(1.0), vec2f(-1.0), vertex.crop.zw < vec2f(0.0));
    let position = axes * vertex.position + origin(vertex);
    var tint = vec4f(from_srgb(vertex.srgb_tint.rgb), saturate(vertex.srgb_tint.a));
    if VERTEX_COLORS {
        tint *= vec4f(from_srgb(vertex.srgb_color.rgb), vertex.srgb_color.a);
    }
    var clip = view.view_projection * vec4f(position, 1.0);
    if ENGINE_DECAL {
        // Far away, depth is too coarse to tell it from what it lies on.
        clip.z = min(clip.z * select(1.002, 1.00001, ORTHOGRAPHIC), max(clip.z, clip.w));
    }
    return Point(
        clip,
        position,
        normalize(cofactors * vertex.normal) * side,
        vertex.crop.xy + vertex.uv * material.map_repeat * vertex.crop.zw,
        tint,
        vec4f(axes * vertex.tangent.xyz * flip.x, vertex.tangent.w * side * flip.x * flip.y),
        vertex.second_uv,
        vertex.crop,
    );
}

// The point, moved within the world.
fn moved(point: Point, by: vec3f) -> Point {
    var result = point;
    result.position += by;
    result.clip = view.view_projection * vec4f(result.position, 1.0);
    return result;
}
