// The program of every plain Material.
#include "builtin/shaders/model.wgsl"

@fragment
fn fragment(point: Point, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    var facing = point;
    facing.normal = select(-point.normal, point.normal, front);
    return shade(facing, base_color(point));
}
