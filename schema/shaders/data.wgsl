// What is too large for `view`: poses, lamps and probes, as a list that is folded into a texture.
#include "builtin/shaders/view.wgsl"

var engine_data: texture_2d<f32>;

fn engine_datum(index: u32) -> vec4f {
    return textureLoad(engine_data, vec2u(index & 1023u, index >> 10u), 0);
}

// A point through the three rows of a matrix that begin at `index`.
fn engine_through(index: u32, point: vec4f) -> vec3f {
    return vec3f(dot(engine_datum(index), point), dot(engine_datum(index + 1u), point), dot(engine_datum(index + 2u), point));
}
