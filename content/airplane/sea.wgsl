// Clear from above, and a mirror of the sky towards the horizon.
#include "builtin/shaders/model.wgsl"

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let way = point.position - view.eye;
    let at = point.position.xz * vec2f(0.07, 0.16);
    let ripple = vec2f(noise(at + view.time * 0.5), noise(at * 2.1 - view.time * 0.6)) - 0.5;
    let tilt = ripple * 0.3 / (1.0 + length(way) * 0.004);
    let mirrored = reflect(normalize(way), normalize(vec3f(tilt.x, 1.0, tilt.y)));
    let grazing = pow(1.0 - saturate(mirrored.y), 6.0);
    let glint = pow(saturate(dot(mirrored, -view.lights[0].direction)), 200.0);

    let color = mix(vec3f(0.0, 0.2, 0.45), view.background.rgb, grazing * 0.75) + glint * 2.0;
    let fog = fog_at(point.position);
    return vec4f(mix(color, view.background.rgb, fog), max(0.35 + 0.5 * grazing + glint, fog));
}
