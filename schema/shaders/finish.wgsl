// What `shade` adds for a surface's finish and for the light around it: occlusion, glass and clear coat.
#include "builtin/shaders/indirect.wgsl"

override ENGINE_OCCLUDED: bool = false;
override ENGINE_GLASS: bool = false;
override ENGINE_SEES_BEHIND: bool = false;
override ENGINE_CLEAR_COAT: bool = false;
override ENGINE_FINISH_MAP: bool = false;
override ENGINE_COAT_NORMAL_MAP: bool = false;

// The ambient occlusion; for glass, the picture so far.
var engine_screen: texture_2d<f32>;

// A material's glass and clear coat at one point.
struct EngineFinish {
    glass: f32,
    // As a share of the material's.
    thickness: f32,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
}

fn engine_finish(point: Point, front: vec3f, side: f32) -> EngineFinish {
    var shares = vec4f(1.0);
    if ENGINE_FINISH_MAP {
        shares = textureSample(specular_map, map_sampler, map_uv(point, 5u, textureDimensions(specular_map)));
    }
    var normal = front;
    if ENGINE_COAT_NORMAL_MAP {
        let texel = textureSample(bump_map, map_sampler, map_uv(point, 6u, textureDimensions(bump_map)));
        normal = engine_tilted(point, front, texel.rgb * 2.0 - 1.0, material.coat_bumpiness);
    }
    return EngineFinish(
        material.glass * shares.r, shares.g, material.clear_coat * shares.b, material.clear_coat_roughness * shares.a, normal * side,
    );
}

fn engine_on_screen(uv: vec2f) -> vec4f {
    return textureSampleLevel(engine_screen, sky_sampler, view.viewport.xy + saturate(uv) * view.viewport.zw, 0.0);
}

// Light that bounces within a corner brightens it again, the more so the paler it is (Jimenez and others, 2016).
fn engine_unoccluded(pixel: vec2f, color: vec3f) -> vec3f {
    let open = engine_on_screen((pixel - view.corner) / view.size).r;
    let pale = saturate(color) * 0.8;
    let bounced = ((open * (2.0404 * pale - 0.3324) + 0.6417 - 4.7951 * pale) * open + 2.7552 * pale + 0.6903) * open;
    return clamp(bounced, vec3f(open), vec3f(1.0));
}

// The share of all light that a surface mirrors at once is `head_on * x + y` (Karis, 2014).
fn engine_mirror_terms(facing: f32, roughness: f32) -> vec2f {
    let fit = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    return vec2f(-1.04, 1.04) * (min(fit.x * fit.x, exp2(-9.28 * facing)) * fit.x + fit.y) + fit.zw;
}

fn engine_mirrored_at(at: Shaded, normal: vec3f, roughness: f32, indirect: EngineIndirect) -> vec3f {
    if REFLECTION_MAP {
        return mirrored_light(at, roughness);
    }
    // A rough surface mirrors what is nearer to its normal.
    let direction = mix(reflect(-at.to_eye, normal), normal, roughness * roughness * roughness);
    return engine_mirrored(at.position, normalize(direction + 1e-6), roughness, indirect);
}

// What is not mirrored at once is mirrored later or scattered, so white loses nothing (Fdez-Agüera, 2019).
fn engine_surrounding_light(at: Shaded) -> vec3f {
    let indirect = engine_indirect(at.position, at.smooth_normal, at.normal);
    var light = at.color * indirect.diffuse;
    if PBR {
        let terms = engine_mirror_terms(saturate(dot(at.normal, at.to_eye)), at.roughness);
        let once = saturate(head_on(at) * terms.x + terms.y);
        let lost = saturate(1.0 - terms.x - terms.y);
        let mean = head_on(at) + (1.0 - head_on(at)) / 21.0;
        let later = lost * once * mean / (1.0 - mean * lost);
        light = light * (1.0 - at.metallic) * (1.0 - once - later) + indirect.diffuse * later;
        light += engine_mirrored_at(at, at.normal, at.roughness, indirect) * once;
    } else if REFLECTS {
        light = mix(light, engine_mirrored_at(at, at.normal, 0.0, indirect), material.reflectivity);
    }
    if ENGINE_CLEAR_COAT {
        let coat = engine_mirrored_at(at, at.finish.coat_normal, at.finish.coat_roughness, indirect);
        light = mix(light, coat, engine_coat_share(at, dot(at.finish.coat_normal, at.to_eye)));
    }
    return light;
}

fn engine_coat_share(at: Shaded, facing: f32) -> f32 {
    return at.finish.coat * mix(0.04, 1.0, fifth_power(1.0 - saturate(facing)));
}

// What a surface sends to the eye under a light, given what it would without its coat.
fn engine_coated(at: Shaded, to_light: vec3f, below: vec3f) -> vec3f {
    let normal = at.finish.coat_normal;
    let half = normalize(to_light + at.to_eye + normal * 1e-5);
    let alpha = max(at.finish.coat_roughness * at.finish.coat_roughness, 0.004);
    let aligned = saturate(dot(normal, half));
    let peak = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    let glancing = max(dot(half, at.to_eye), 0.05);
    let highlight = peak * peak * 0.25 / (glancing * glancing) * saturate(dot(normal, to_light));
    return below * (1.0 - engine_coat_share(at, dot(normal, at.to_eye))) + highlight * engine_coat_share(at, glancing);
}

// The light that comes through glass, in a model of this scale.
fn engine_seen_through(at: Shaded, scale: f32) -> vec3f {
    let inside = refract(-at.to_eye, at.normal, 1.0 / material.refractive_index);
    let blur = at.roughness * saturate(material.refractive_index * 2.0 - 2.0);
    let thickness = material.glass_thickness * at.finish.thickness;
    var light = vec3f(0.0);
    if ENGINE_SEES_BEHIND {
        let clip = view.view_projection * vec4f(at.position + inside * thickness * scale, 1.0);
        let uv = clip.xy / max(clip.w, 1e-4) * vec2f(0.5, -0.5) + 0.5;
        let reach = blur * blur * 0.15 * vec2f(view.size.y / view.size.x, 1.0);
        for (var tap = 0.0; tap < 24.0; tap += 1.0) {
            let offset = vec2f(cos(tap * 2.39996323), sin(tap * 2.39996323)) * (tap + 0.5) / 24.0;
            light += engine_on_screen(uv + offset * reach).rgb / 24.0;
        }
        // The picture has the fog before the glass already, and `shade` adds that again.
        let fog = min(fog_at(at.position), 0.99);
        light = (light - fog * view.background.rgb) / (1.0 - fog);
    } else {
        light = sky_light(select(-at.to_eye, inside, thickness > 0.0), blur);
    }
    let terms = engine_mirror_terms(saturate(dot(at.normal, at.to_eye)), at.roughness);
    let left = pow(max(material.glass_filter, vec3f(1e-30)), vec3f(max(at.finish.thickness * scale, 1e-6)));
    return light * left * (1.0 - saturate(head_on(at) * terms.x + terms.y));
}
