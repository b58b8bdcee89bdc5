// What is behind everything: the Sky with its sun and clouds, or else the scene's background colour.
#include "builtin/shaders/screen.wgsl"
#include "builtin/shaders/surroundings.wgsl"

override CLOUDS: bool = false;
// It is drawn for a probe. The sun lights surfaces by itself, and would count twice.
override ENGINE_CAPTURE: bool = false;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    if !SKY {
        return vec4f(view.background.rgb, 1.0) * view.background.a;
    }
    let direction = view_direction(pixel);
    var light = sky_light(direction, 0.0);
    if ENGINE_CAPTURE && SKY_MAP {
        let level = max(log2(f32(textureDimensions(sky_map).x) / view.size.x), 0.0);
        light = min(textureSampleLevel(sky_map, sky_sampler, on_cube(direction), level).rgb * view.sky.brightness, vec3f(6e4));
    }
    if SUN && !SKY_MAP && !ENGINE_CAPTURE {
        let away = distance(direction, -view.lights[0].direction) / max(view.sky.sun_radius, 1e-6);
        let shown = smoothstep(-0.02, 0.02, direction.y);
        light += view.lights[0].color * (6.0 * (1.0 - smoothstep(0.85, 1.0, away)) + 0.6 / (1.0 + 0.12 * away * away)) * shown;
    }
    if CLOUDS {
        let at = direction.xz / (max(direction.y, 0.0) + 0.15) * 1.6 + view.time * vec2f(0.02, 0.007);
        let density = 0.58 * noise(at) + 0.29 * noise(at * 2.3 + 7.0) + 0.13 * noise(at * 5.7);
        let cover = smoothstep(0.0, 0.28, density - mix(0.75, 0.1, view.sky.clouds)) * smoothstep(0.0, 0.2, direction.y);
        let lit = mix(view.background.rgb, vec3f(luminance(view.background.rgb) * 1.7), 0.75) * view.sky.brightness;
        light = mix(light, lit * (1.25 - 0.5 * density), cover * 0.92);
    }
    if ENGINE_HEIGHT_FOG && !ENGINE_CAPTURE {
        light = mix(view.background.rgb, light, engine_through_height_fog(view.eye + direction * 2000.0));
    }
    return vec4f(light, 1.0);
}
