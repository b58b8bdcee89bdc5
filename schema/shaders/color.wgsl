// `base_color`: a material's colour before any light falls on it.
#include "builtin/shaders/vertex.wgsl"

override DIFFUSE_MAP: bool = false;
override CUTOUT: bool = false;
override LETTERING: bool = false;
override PLACED_MAPS: bool = false;
override CROPPED: bool = false;
override SMOOTH_SHEET: bool = false;

var diffuse_map: texture_2d<f32>;
var map_sampler: sampler;

// The nearest place that is so far inside the part of the maps that the model shows.
fn within_crop(point: Point, uv: vec2f, inset: vec2f) -> vec2f {
    let middle = point.crop.xy + point.crop.zw * 0.5;
    let reach = max(abs(point.crop.zw) * 0.5 - inset, vec2f(0.0));
    return clamp(uv, middle - reach, middle + reach);
}

// A sheet's smaller levels mix neighbouring frames. So it is read four times from a larger level, away from the frame's edges.
fn sheet_texel(point: Point) -> vec4f {
    let size = vec2f(textureDimensions(diffuse_map));
    let right = dpdx(point.uv);
    let down = dpdy(point.uv);
    let texels = max(length(right * size), length(down * size));
    let side = abs(point.crop.zw) * size;
    let level = max(floor(log2(max(min(texels * 0.5, min(side.x, side.y) * 0.25), 1.0))), 0.0);
    let inset = select(1.5 * exp2(level), 0.5, level == 0.0) / size;
    let spread = 0.25 * saturate(texels - 1.0);
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = (vec2f(f32(tap & 1u), f32(tap >> 1u)) * 2.0 - 1.0) * spread;
        let uv = within_crop(point, point.uv + right * corner.x + down * corner.y, inset);
        let texel = textureSampleLevel(diffuse_map, map_sampler, uv, level);
        sum += vec4f(texel.rgb, 1.0) * (texel.a + 1e-5);
    }
    return vec4f(sum.rgb / sum.a, saturate(sum.a * 0.25 - 2e-5));
}

// Where one of a mesh file's maps is read: from 0 to 6, the diffuse, emissive, normal, roughness, occlusion, finish or
// coat normal map.
// A row's last number is 1 to clamp or 2 to mirror, and 4 more for the second coordinates.
fn map_uv(point: Point, map: u32, size: vec2u) -> vec2f {
    if CROPPED {
        // With several samples to a pixel, its centre may lie outside the triangle, and so in a neighbouring frame.
        return within_crop(point, point.uv, 0.5 / vec2f(size));
    }
    if !PLACED_MAPS {
        return point.uv;
    }
    let across = material.placements[2u * map];
    let down = material.placements[2u * map + 1u];
    let given = vec3f(select(point.uv, point.second_uv, across.w > 3.5), 1.0);
    let uv = vec2f(dot(across.xyz, given), dot(down.xyz, given));
    let wrapping = vec2f(across.w, down.w) - select(0.0, 4.0, across.w > 3.5);
    let mirrored = 1.0 - abs(fract(uv / 2.0) * 2.0 - 1.0);
    let edge = 0.5 / vec2f(size);
    return select(uv, clamp(select(uv, mirrored, wrapping > vec2f(1.5)), edge, 1.0 - edge), wrapping > vec2f(0.5));
}

// The diffuse colour and opacity, with the map and the tint. It drops what is below `alpha_cutoff`.
fn base_color(point: Point) -> vec4f {
    var color = material.diffuse * point.tint;
    if DIFFUSE_MAP {
        var texel: vec4f;
        if SMOOTH_SHEET {
            texel = sheet_texel(point);
        } else {
            texel = textureSample(diffuse_map, map_sampler, map_uv(point, 0u, textureDimensions(diffuse_map)));
        }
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
