// Glowing rock under a crust that drifts.
#include "builtin/shaders/model.wgsl"

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let at = point.position.xz;
    let flow = 0.65 * noise(at * 0.3 + view.time * 0.08) + 0.35 * noise(at * 0.9 - view.time * 0.15);
    let vein = 1.0 - smoothstep(0.0, 0.2, abs(flow - 0.5));
    let color = mix(vec3f(0.22, 0.012, 0.004), vec3f(1.5, 0.33, 0.02), vein * vein);
    return vec4f(mix(color, vec3f(0.11, 0.017, 0.014), fog_at(point.position)), 1.0);
}
