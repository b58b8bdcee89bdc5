// The depth of shadow casters.
#include "builtin/shaders/vertex.wgsl"

@vertex
fn vertex(vertex: Vertex) -> @builtin(position) vec4f {
    return view.view_projection * vec4f(world_position(vertex), 1.0);
}
