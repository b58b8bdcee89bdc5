// The program of every plain Material.
#include "builtin/shaders/model.wgsl"

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return shade(point, base_color(point));
}
