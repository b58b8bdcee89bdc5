// Mottled ground, with another colour along the shore.
#include "builtin/shaders/model.wgsl"

struct Parameters {
    shore_color: vec4f,
    mottling: f32,
}

var<uniform> parameters: Parameters;

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let grain = noise(point.position.xz * 0.45) - 0.5;
    let dry = smoothstep(-0.8, -0.45, point.position.y + grain * 0.4);
    let color = mix(parameters.shore_color, base_color(point), dry);
    return shade(point, vec4f(color.rgb * (1.0 + grain * parameters.mottling), 1.0));
}
