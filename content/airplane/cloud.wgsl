// A heap of cloud on a quad that faces the camera. It thins out as the camera comes near, and in the distance.
#include "builtin/shaders/color.wgsl"

@vertex
fn vertex(vertex: Vertex) -> Point {
    var point = place(vertex);
    point.tangent = vec4f(fract(origin(vertex).xz * 0.013) * 50.0, 0.0, 0.0);
    return point;
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let at = point.uv * vec2f(5.0, 2.6) + point.tangent.xy;
    let billows = 0.65 * noise(at) + 0.35 * noise(at * 2.7);
    let from_middle = (point.uv - vec2f(0.5, 0.68)) * vec2f(2.0, select(1.5, 3.4, point.uv.y > 0.68));
    let thickness = smoothstep(0.0, 0.3, 1.0 - length(from_middle) - 0.65 * billows);
    let color = mix(vec3f(1.0), vec3f(0.62, 0.7, 0.85), smoothstep(0.4, 1.0, point.uv.y + (billows - 0.5) * 0.5));
    let away = distance(point.position, view.eye);
    return vec4f(color, thickness * 0.92 * smoothstep(20.0, 160.0, away) * (1.0 - smoothstep(1200.0, 1550.0, away)));
}
