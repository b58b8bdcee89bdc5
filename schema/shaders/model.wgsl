// All that a surface needs but its `@fragment` function.
#include "builtin/shaders/lighting.wgsl"

@vertex
fn vertex(vertex: Vertex) -> Point {
    return place(vertex);
}
