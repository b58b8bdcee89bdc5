// Water or lava: bright veins that drift. It needs no light, so a wide lake is quick to draw.
#include "builtin/shaders/model.wgsl"

struct Parameters {
    calm_color: vec4f,
    vein_color: vec4f,
    vein_width: f32,
}

var<uniform> parameters: Parameters;

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let at = point.position.xz;
    let ripple = sin(at.x * 1.3 + view.time) * sin(at.y * 1.1 - view.time * 0.8);
    let flow = noise(at * 0.35 + view.time * 0.08) + 0.07 * ripple;
    let vein = 1.0 - smoothstep(0.0, parameters.vein_width, abs(flow - 0.5));
    let color = mix(parameters.calm_color.rgb, parameters.vein_color.rgb, vein * vein);
    return vec4f(mix(color, view.background.rgb, fog_at(point.position)), 1.0);
}
