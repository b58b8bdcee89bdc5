/* Shader 2 source */
#version 330 core
struct Light {
    vec3 position;
    float inverse_range;
    vec3 direction;
    uint tile_count;
    vec3 color;
    uint first_tile;
    vec2 cone;
    vec4 cascade_ends;
};
struct ShadowTile {
    mat4x4 view_projection;
    vec2 corner;
    float texel_metres;
};
struct Sky {
    vec3 zenith;
    float brightness;
    vec3 ground;
    float clouds;
    float sun_radius;
};
struct View {
    mat4x4 view_projection;
    mat4x4 view;
    mat4x4 projection;
    vec3 eye;
    float time;
    vec3 ambient;
    uint light_count;
    vec4 background;
    mat3x3 axes;
    vec2 size;
    vec2 corner;
    float fog_start;
    float fog_per_metre;
    vec2 shadow_texel;
    vec2 shadow_tile_size;
    Sky sky;
    Light lights[64];
    ShadowTile shadow_tiles[64];
    uvec4 light_masks[128];
};
struct Material {
    vec4 diffuse;
    vec3 specular;
    float shine;
    vec3 ambient;
    float metallic;
    vec3 emissive;
    float roughness;
    vec2 map_repeat;
    float alpha_cutoff;
    float reflectivity;
    float bumpiness;
};
struct Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 row0_;
    vec4 row1_;
    vec4 row2_;
    vec4 srgb_tint;
    vec4 crop;
    vec4 tangent;
    vec4 srgb_color;
};
struct Point {
    vec4 clip;
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 tint;
    vec4 tangent;
};
const bool BILLBOARD = false;
const bool VERTEX_COLORS = false;

layout(std140) uniform View_block_0Vertex { View _group_0_binding_0_vs; };

layout(std140) uniform Material_block_1Vertex { Material _group_1_binding_0_vs; };

layout(location = 0) in vec3 _p2vs_location0;
layout(location = 1) in vec3 _p2vs_location1;
layout(location = 2) in vec2 _p2vs_location2;
layout(location = 3) in vec4 _p2vs_location3;
layout(location = 4) in vec4 _p2vs_location4;
layout(location = 5) in vec4 _p2vs_location5;
layout(location = 6) in vec4 _p2vs_location6;
layout(location = 7) in vec4 _p2vs_location7;
layout(location = 8) in vec4 _p2vs_location8;
layout(location = 9) in vec4 _p2vs_location9;
smooth out vec3 _vs2fs_location0;
smooth out vec3 _vs2fs_location1;
smooth out vec2 _vs2fs_location2;
smooth out vec4 _vs2fs_location3;
smooth out vec4 _vs2fs_location4;

vec3 from_srgb(vec3 color) {
    vec3 c = max(color, vec3(0.0));
    return mix(pow(((c + vec3(0.055)) / vec3(1.055)), vec3(2.4)), (c / vec3(12.92)), lessThanEqual(c, vec3(0.04045)));
}

vec3 origin(Vertex vertex_2) {
    return vec3(vertex_2.row0_.w, vertex_2.row1_.w, vertex_2.row2_.w);
}

Point place(Vertex vertex_3) {
    mat3x3 axes = mat3x3(0.0);
    vec4 tint = vec4(0.0);
    axes = transpose(mat3x3(vertex_3.row0_.xyz, vertex_3.row1_.xyz, vertex_3.row2_.xyz));
    if (BILLBOARD) {
        vec3 _e14 = _group_0_binding_0_vs.axes[0];
        vec3 _e16 = axes[0];
        vec3 _e22 = _group_0_binding_0_vs.axes[1];
        vec3 _e24 = axes[1];
        vec3 _e30 = _group_0_binding_0_vs.axes[2];
        vec3 _e32 = axes[2];
        axes = mat3x3((_e14 * length(_e16)), (_e22 * length(_e24)), (_e30 * length(_e32)));
    }
    vec3 _e37 = axes[1];
    vec3 _e39 = axes[2];
    vec3 _e42 = axes[2];
    vec3 _e44 = axes[0];
    vec3 _e47 = axes[0];
    vec3 _e49 = axes[1];
    mat3x3 cofactors = mat3x3(cross(_e37, _e39), cross(_e42, _e44), cross(_e47, _e49));
    vec3 _e53 = axes[0];
    float side = ((dot(_e53, cofactors[0]) < 0.0) ? -1.0 : 1.0);
    mat3x3 _e61 = axes;
    vec3 _e64 = origin(vertex_3);
    vec3 position = ((_e61 * vertex_3.position) + _e64);
    vec3 _e68 = from_srgb(vertex_3.srgb_tint.xyz);
    tint = vec4(_e68, clamp(vertex_3.srgb_tint.w, 0.0, 1.0));
    if (VERTEX_COLORS) {
        vec4 _e75 = tint;
        vec3 _e78 = from_srgb(vertex_3.srgb_color.xyz);
        tint = (_e75 * vec4(_e78, vertex_3.srgb_color.w));
    }
    mat4x4 _e85 = _group_0_binding_0_vs.view_projection;
    vec2 _e98 = _group_1_binding_0_vs.map_repeat;
    vec4 _e104 = tint;
    mat3x3 _e105 = axes;
    return Point((_e85 * vec4(position, 1.0)), position, (normalize((cofactors * vertex_3.normal)) * side), (vertex_3.crop.xy + ((vertex_3.uv * _e98) * vertex_3.crop.zw)), _e104, vec4((_e105 * vertex_3.tangent.xyz), (vertex_3.tangent.w * side)));
}

void main() {
    Vertex vertex_1 = Vertex(_p2vs_location0, _p2vs_location1, _p2vs_location2, _p2vs_location3, _p2vs_location4, _p2vs_location5, _p2vs_location6, _p2vs_location7, _p2vs_location8, _p2vs_location9);
    Point _e1 = place(vertex_1);
    gl_Position = _e1.clip;
    _vs2fs_location0 = _e1.position;
    _vs2fs_location1 = _e1.normal;
    _vs2fs_location2 = _e1.uv;
    _vs2fs_location3 = _e1.tint;
    _vs2fs_location4 = _e1.tangent;
    gl_Position.yz = vec2(-gl_Position.y, gl_Position.z * 2.0 - gl_Position.w);
    gl_PointSize = 1.0;
    return;
}


/* Compile status: ok */
/* Log Info: */
