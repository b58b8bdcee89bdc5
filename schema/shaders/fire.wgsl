// A flame that sways and burns away towards the top of its mesh.
#include "builtin/shaders/color.wgsl"

struct Parameters {
    core_color: vec4f,
    tip_color: vec4f,
    speed: f32,
    sway: f32,
}

var<uniform> parameters: Parameters;

@vertex
fn vertex(vertex: Vertex) -> Point {
    // Each flame keeps its own time.
    let time = view.time * parameters.speed + dot(origin(vertex), vec3f(1.7, 0.0, 2.3));
    let height = saturate(vertex.position.y + 0.5);
    var swayed = vertex;
    swayed.position.x += (noise(vec2f(height * 1.5 - time * 2.0, 3.0)) - 0.5) * 2.0 * parameters.sway * height;
    swayed.position.y += (noise(vec2f(time * 3.0, 9.0)) - 0.5) * parameters.sway * height;
    var point = place(swayed);
    point.tangent = vec4f(vertex.position.x * 2.0, height, time, 0.0);
    return point;
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let at = point.tangent.xy;
    let time = point.tangent.z;
    let tongues = 0.65 * noise(at * vec2f(3.0, 3.5) - vec2f(0.0, time * 4.0)) + 0.35 * noise(at * vec2f(7.0, 8.0) - vec2f(0.0, time * 7.0));
    let width = sqrt(at.y + 1e-4) * (1.0 - at.y) * 2.5;
    let body = saturate(1.0 - at.x * at.x / max(width * width, 1e-4)) * (1.0 - 0.75 * at.y);
    let heat = saturate(body * 1.35 - tongues * (0.25 + 0.75 * at.y));
    let color = mix(parameters.tip_color, parameters.core_color, heat * heat) * base_color(point);
    return vec4f(color.rgb * (1.0 + 0.3 * heat), color.a * smoothstep(0.0, 0.3, heat) * (1.0 - fog_at(point.position)));
}
