// `base_color`: a material's colour before any light falls on it.
#include "builtin/shaders/vertex.wgsl"

override DIFFUSE_MAP: bool = false;
override CUTOUT: bool = false;
override LETTERING: bool = false;

var diffuse_map: texture_2d<f32>;
var map_sampler: sampler;

// The diffuse colour and opacity, with the map and the tint. It drops what is below `alpha_cutoff`.
fn base_color(point: Point) -> vec4f {
    var color = material.diffuse * point.tint;
    if DIFFUSE_MAP {
        var texel = textureSample(diffuse_map, map_sampler, point.uv);
        if LETTERING {
            // An edge is a texel wide, and is narrowed to a pixel where that is less.
            let texels = fwidth(point.uv * vec2f(textureDimensions(diffuse_map)));
            texel.a = saturate((texel.a - 0.5) / clamp(max(texels.x, texels.y), 0.01, 1.0) + 0.5);
        }
        color *= texel;
    }
    if CUTOUT && color.a < material.alpha_cutoff {
        discard;
    }
    return color;
}
