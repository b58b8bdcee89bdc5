// Morphs and skins a vertex. Every `@vertex` function that takes a `Vertex` gets it from here.
#include "builtin/shaders/data.wgsl"

override ENGINE_POSED: bool = false;

// The mesh's influences and morphs.
var engine_mesh: texture_2d<f32>;

fn engine_mesh_datum(index: u32) -> vec4f {
    return textureLoad(engine_mesh, vec2u(index & 1023u, index >> 10u), 0);
}

fn engine_bone(palette: u32, bone: f32, weight: f32) -> mat3x4f {
    let first = palette + 2u + 3u * u32(bone);
    return mat3x4f(engine_datum(first), engine_datum(first + 1u), engine_datum(first + 2u)) * weight;
}

fn engine_four_bones(palette: u32, influence: u32) -> mat3x4f {
    let bones = engine_mesh_datum(influence);
    let weights = engine_mesh_datum(influence + 1u);
    return engine_bone(palette, bones.x, weights.x) + engine_bone(palette, bones.y, weights.y)
        + engine_bone(palette, bones.z, weights.z) + engine_bone(palette, bones.w, weights.w);
}

fn engine_posed(given: Vertex, index: u32) -> Vertex {
    var posed = given;
    if !ENGINE_POSED {
        return posed;
    }
    let palette = view.data.x + u32(given.crop.x);
    posed.crop = vec4f(0.0, 0.0, 1.0, 1.0);
    let morphs = vec2u(engine_datum(palette + 1u).xy);
    for (var number = 0u; number < morphs.x; number++) {
        let weighed = engine_datum(palette + morphs.y + number);
        let morph = vec3u(engine_mesh_datum(1u + u32(weighed.x)).xyz);
        if index >= morph.y && index < morph.z {
            let offset = morph.x + 2u * (index - morph.y);
            posed.position += engine_mesh_datum(offset).xyz * weighed.y;
            posed.normal += engine_mesh_datum(offset + 1u).xyz * weighed.y;
        }
    }
    let influences = vec2u(engine_mesh_datum(0u).xy);
    if influences.x > 0u {
        var rows = mat3x4f();
        for (var four = 0u; four < influences.x; four += 2u) {
            rows += engine_four_bones(palette, influences.y + influences.x * index + four);
        }
        let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
        let side = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);
        let tangent = vec4f(posed.tangent.xyz, 0.0) * rows;
        posed.position = vec4f(posed.position, 1.0) * rows;
        posed.normal = posed.normal * cofactors * side;
        posed.tangent = vec4f(tangent * inverseSqrt(max(dot(tangent, tangent), 1e-30)), posed.tangent.w * side);
    }
    posed.normal *= inverseSqrt(max(dot(posed.normal, posed.normal), 1e-30));
    return posed;
}
