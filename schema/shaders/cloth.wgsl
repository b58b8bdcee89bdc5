// Cloth that ripples in the wind, held along one edge of its mesh.
#include "builtin/shaders/lighting.wgsl"

struct Parameters {
    held_at: vec2f,
    speed: f32,
    sway: f32,
    waves: f32,
}

var<uniform> parameters: Parameters;

fn rippled(at: vec2f, time: f32) -> f32 {
    let free = saturate(0.5 - dot(at, parameters.held_at));
    let across = dot(at, parameters.held_at.yx);
    let phase = 6.2832 * parameters.waves * free - time * 5.0;
    return (sin(phase + across * 2.5) + 0.35 * sin(phase * 2.1 - across * 6.0 + 1.0)) * parameters.sway * free;
}

@vertex
fn vertex(vertex: Vertex) -> Point {
    let time = view.time * parameters.speed + dot(origin(vertex), vec3f(0.9, 0.0, 1.3));
    let at = vertex.position.xy;
    let here = rippled(at, time);
    let slope = (vec2f(rippled(at + vec2f(0.01, 0.0), time), rippled(at + vec2f(0.0, 0.01), time)) - here) / 0.01;
    var waved = vertex;
    waved.position.z += here;
    waved.normal = vertex.normal - vec3f(slope, 0.0) * vertex.normal.z;
    return place(waved);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return shade(point, base_color(point));
}
