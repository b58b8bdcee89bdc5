// Veins that run through the model, from a volume texture.
#include "builtin/shaders/model.wgsl"

struct Parameters {
    vein_color: vec3f,
    size: f32,
}

var<uniform> parameters: Parameters;
var cloud: texture_3d<f32>;
var cloud_sampler: sampler;

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let density = textureSample(cloud, cloud_sampler, point.position / parameters.size).r;
    let vein = pow(1.0 - abs(sin(density * 9.0)), 4.0);
    return shade(point, mix(base_color(point), vec4f(parameters.vein_color, 1.0), vein));
}
