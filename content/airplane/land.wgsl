// Colours the ground by its height and slope, from the sea bed up to the snow.
#include "builtin/shaders/model.wgsl"

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let patches = noise(point.position.xz * 0.02);
    let height = point.position.y;
    let slope = 1.0 - normalize(point.normal).y + (noise(point.position.xz * 0.11) - 0.5) * 0.09;

    var color = mix(vec3f(0.0, 0.05, 0.2), vec3f(0.02, 0.55, 0.55), smoothstep(-45.0, -3.0, height));
    color = mix(color, vec3f(0.85, 0.72, 0.42), smoothstep(-5.0, 0.5, height));
    let grass = mix(vec3f(0.24, 0.46, 0.07), vec3f(0.07, 0.24, 0.06), saturate(patches * 0.7 + height * 0.004));
    color = mix(color, grass, smoothstep(3.0, 7.0, height));
    let rock = max(smoothstep(0.2, 0.23, slope), smoothstep(130.0, 160.0, height + patches * 30.0));
    color = mix(color, vec3f(0.36, 0.3, 0.24) * (1.2 - slope), rock * smoothstep(4.0, 12.0, height));
    color = mix(color, vec3f(0.92, 0.94, 1.0), smoothstep(180.0, 190.0, height + patches * 40.0 - slope * 60.0));
    return shade(point, vec4f(color, 1.0));
}
