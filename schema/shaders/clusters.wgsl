// Lamps in great numbers. What a camera sees is cut into 16 by 16 by 16 clusters, and each has a list of its own.
#include "builtin/shaders/data.wgsl"

override ENGINE_CLUSTERS: bool = false;

fn engine_cluster_light(at: Shaded, part: vec2u) -> vec3f {
    // The scale and offset that take the logarithm of depth to a slice, and where the lamps and the lists begin.
    let header = engine_datum(view.data.y);
    let slice = u32(clamp(log2(max(view_depth(at.position), 1e-4)) * header.x + header.y, 0.0, 15.0));
    let list = vec2u(engine_datum(view.data.y + 1u + (slice * 16u + part.y) * 16u + part.x).xy);
    var light = vec3f(0.0);
    for (var entry = list.x; entry < list.y; entry++) {
        let first = view.data.y + u32(header.z + engine_datum(view.data.y + u32(header.w) + (entry >> 2u))[entry & 3u] * 4.0);
        let place = engine_datum(first);
        let shape = engine_datum(first + 3u);
        let lamp = Light(place.xyz, place.w, engine_datum(first + 1u).xyz, 0u, engine_datum(first + 2u).rgb, 0u, shape.xy, shape.zw, vec4f(0.0));
        light += engine_lamp_light(at, lamp);
    }
    return light;
}
