// The depth of shadow casters. The fragment function runs only for those that are cut out.
#include "builtin/shaders/color.wgsl"

@vertex
fn vertex(vertex: Vertex) -> Point {
    return place(vertex);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return base_color(point);
}
