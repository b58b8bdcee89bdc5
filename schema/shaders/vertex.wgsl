// A model's vertices and material, for a program that has its own `@vertex` function.
#include "builtin/shaders/view.wgsl"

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
}

@group(1) @binding(0) var<uniform> material: Material;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // The rows of the model's world matrix.
    @location(3) row0: vec4f,
    @location(4) row1: vec4f,
    @location(5) row2: vec4f,
    @location(6) srgb_tint: vec4f,
}

// A point of a model, in the world.
struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) @interpolate(flat, either) tint: vec4f,
}

fn world_position(vertex: Vertex) -> vec3f {
    return vec4f(vertex.position, 1.0) * mat3x4f(vertex.row0, vertex.row1, vertex.row2);
}

fn place(vertex: Vertex) -> Point {
    let x = vertex.row0.xyz;
    let y = vertex.row1.xyz;
    let z = vertex.row2.xyz;
    // The cofactors keep normals upright under any scale, and the determinant's sign under a mirror.
    let normal = vertex.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let side = select(1.0, -1.0, dot(x, cross(y, z)) < 0.0);
    let position = world_position(vertex);
    return Point(
        view.view_projection * vec4f(position, 1.0),
        position,
        normalize(normal) * side,
        vertex.uv * material.map_repeat,
        vec4f(from_srgb(vertex.srgb_tint.rgb), saturate(vertex.srgb_tint.a)),
    );
}
