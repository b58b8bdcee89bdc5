// Adds up the brightness of the 8 by 8 pixels of the smallest level, in millionths.
#include "builtin/shaders/view.wgsl"

var small: texture_2d<f32>;
var<storage, read_write> brightness: atomic<u32>;

@compute @workgroup_size(8, 8)
fn meter(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&brightness, u32(saturate(luminance(textureLoad(small, id.xy, 3).rgb)) * 1e6));
}
