#include "builtin/shaders/model.wgsl"

struct Outputs {
    @location(0) color: vec4f,
    @location(1) normal: vec4f,
}

@fragment
fn fragment(point: Point) -> Outputs {
    return Outputs(shade(point, base_color(point)), vec4f(normalize(point.normal), 1.0));
}
