// `base_color`: a material's colour before any light falls on it.
#include "builtin/shaders/vertex.wgsl"

override DIFFUSE_MAP: bool = false;
override CUTOUT: bool = false;

var diffuse_map: texture_2d<f32>;
var map_sampler: sampler;

// The diffuse colour and opacity, with the map and the tint. It drops what is below `alpha_cutoff`.
fn base_color(point: Point) -> vec4f {
    var color = material.diffuse * point.tint;
    if DIFFUSE_MAP {
        color *= textureSample(diffuse_map, map_sampler, point.uv);
    }
    if CUTOUT && color.a < material.alpha_cutoff {
        discard;
    }
    return color;
}
