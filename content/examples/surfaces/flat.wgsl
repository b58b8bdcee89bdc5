// One colour, on a model that is made thicker.
#include "builtin/shaders/vertex.wgsl"

struct Parameters {
    color: vec4f,
    thickness: f32,
}

var<uniform> parameters: Parameters;

@vertex
fn vertex(vertex: Vertex) -> Point {
    let point = place(vertex);
    return moved(point, point.normal * parameters.thickness);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return parameters.color;
}
