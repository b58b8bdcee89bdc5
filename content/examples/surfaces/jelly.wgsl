// Moves the vertices. The light and the shadow follow by themselves.
#include "builtin/shaders/lighting.wgsl"

var<uniform> wobble: f32;

@vertex
fn vertex(vertex: Vertex) -> Point {
    let point = place(vertex);
    return moved(point, point.normal * wobble * sin(vertex.position.y * 14.0 + view.time * 5.0));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return shade(point, base_color(point));
}
