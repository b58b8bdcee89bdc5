/* Shader 3 source */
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
struct Point {
    vec4 clip;
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 tint;
    vec4 tangent;
};
struct Shaded {
    vec3 position;
    vec3 smooth_normal;
    vec3 normal;
    vec3 to_eye;
    vec3 color;
    vec3 specular;
    float metallic;
    float roughness;
};
const bool ORTHOGRAPHIC = false;
const bool SUN = false;
const bool DIFFUSE_MAP = false;
const bool CUTOUT = false;
const bool LETTERING = false;
const bool soft_shadows = true;
const bool SKY = false;
const bool SKY_MAP = false;
const bool UNLIT = false;
const bool PBR = false;
const bool BLENDED = false;
const bool TWO_SIDED = false;
const bool REFLECTS = false;
const bool SUN_SHADOWS = false;
const bool LAMPS = true;
const bool LAMP_SHADOWS = false;
const bool NORMAL_MAP = false;
const bool BUMP_MAP = false;
const bool SPECULAR_MAP = false;
const bool EMISSIVE_MAP = false;
const bool ROUGHNESS_MAP = false;
const bool AMBIENT_MAP = false;
const bool OCCLUSION_MAP = false;
const bool REFLECTION_MAP = false;

layout(std140) uniform View_block_0Fragment { View _group_0_binding_0_fs; };

layout(std140) uniform Material_block_1Fragment { Material _group_1_binding_0_fs; };

uniform sampler2D _group_1_binding_3_fs;

uniform sampler2DShadow _group_0_binding_1_fs;

uniform samplerCube _group_0_binding_3_fs;

uniform sampler2D _group_1_binding_9_fs;

uniform sampler2D _group_1_binding_10_fs;

uniform sampler2D _group_1_binding_11_fs;

uniform sampler2D _group_1_binding_12_fs;

uniform sampler2D _group_1_binding_13_fs;

uniform sampler2D _group_1_binding_14_fs;

uniform samplerCube _group_1_binding_15_fs;

smooth in vec3 _vs2fs_location0;
smooth in vec3 _vs2fs_location1;
smooth in vec2 _vs2fs_location2;
smooth in vec4 _vs2fs_location3;
smooth in vec4 _vs2fs_location4;
layout(location = 0) out vec4 _fs2p_location0;

float fog_at(vec3 position) {
    vec3 _e3 = _group_0_binding_0_fs.eye;
    float _e7 = _group_0_binding_0_fs.fog_start;
    float _e11 = _group_0_binding_0_fs.fog_per_metre;
    return clamp(((distance(_e3, position) - _e7) * _e11), 0.0, 1.0);
}

vec4 base_color(Point point_1) {
    vec4 color = vec4(0.0);
    vec4 texel = vec4(0.0);
    bool local = false;
    vec4 _e3 = _group_1_binding_0_fs.diffuse;
    color = (_e3 * point_1.tint);
    if (DIFFUSE_MAP) {
        vec4 _e11 = texture(_group_1_binding_3_fs, vec2(point_1.uv));
        texel = _e11;
        if (LETTERING) {
            vec2 texels = fwidth((point_1.uv * vec2(uvec2(textureSize(_group_1_binding_3_fs, 0).xy))));
            float _e22 = texel.w;
            texel.w = clamp((((_e22 - 0.5) / clamp(max(texels.x, texels.y), 0.01, 1.0)) + 0.5), 0.0, 1.0);
        }
        vec4 _e35 = color;
        vec4 _e36 = texel;
        color = (_e35 * _e36);
    }
    if (CUTOUT) {
        float _e42 = color.w;
        float _e45 = _group_1_binding_0_fs.alpha_cutoff;
        local = (_e42 < _e45);
    } else {
        local = false;
    }
    bool _e48 = local;
    if (_e48) {
        discard;
    }
    vec4 _e49 = color;
    return _e49;
}

float view_depth(vec3 position_1) {
    vec3 _e3 = _group_0_binding_0_fs.eye;
    vec3 _e8 = _group_0_binding_0_fs.axes[2];
    return dot((_e3 - position_1), _e8);
}

float shadow_fade(float depth, float end) {
    return clamp((((depth / end) - 0.85) / 0.15), 0.0, 1.0);
}

float unshadowed(vec3 position_2, vec3 normal, ShadowTile tile) {
    float texel_1 = (tile.texel_metres * (tile.view_projection * vec4(position_2, 1.0)).w);
    vec4 clip = (tile.view_projection * vec4((position_2 + ((normal * texel_1) * 2.0)), 1.0));
    vec3 seen = (clip.xyz / vec3(clip.w));
    vec2 _e32 = _group_0_binding_0_fs.shadow_tile_size;
    vec2 inside = (((seen.xy * vec2(0.5, -0.5)) + vec2(0.5)) * _e32);
    vec2 _e37 = _group_0_binding_0_fs.shadow_texel;
    vec2 _e42 = _group_0_binding_0_fs.shadow_tile_size;
    vec2 _e45 = _group_0_binding_0_fs.shadow_texel;
    vec2 uv_1 = (tile.corner + clamp(inside, (_e37 * 1.5), (_e42 - (_e45 * 1.5))));
    if (false) {
        float _e55 = textureLod(_group_0_binding_1_fs, vec3(uv_1, seen.z), 0.0);
        return _e55;
    }
    vec2 _e58 = _group_0_binding_0_fs.shadow_texel;
    vec2 step_ = (_e58 * 0.5);
    float _e65 = textureLod(_group_0_binding_1_fs, vec3((uv_1 + step_), seen.z), 0.0);
    float _e70 = textureLod(_group_0_binding_1_fs, vec3((uv_1 - step_), seen.z), 0.0);
    float _e80 = textureLod(_group_0_binding_1_fs, vec3((uv_1 + vec2(step_.x, -(step_.y))), seen.z), 0.0);
    float _e90 = textureLod(_group_0_binding_1_fs, vec3((uv_1 - vec2(step_.x, -(step_.y))), seen.z), 0.0);
    return (0.25 * (((_e65 + _e70) + _e80) + _e90));
}

float sun_unshadowed(vec3 position_3, vec3 normal_1) {
    ShadowTile tile_1 = ShadowTile(mat4x4(0.0), vec2(0.0), 0.0);
    float _e2 = view_depth(position_3);
    vec4 ends = _group_0_binding_0_fs.lights[0].cascade_ends;
    ShadowTile _e11 = _group_0_binding_0_fs.shadow_tiles[0];
    tile_1 = _e11;
    if ((_e2 > ends.x)) {
        ShadowTile _e18 = _group_0_binding_0_fs.shadow_tiles[1];
        tile_1 = _e18;
    }
    if ((_e2 > ends.y)) {
        ShadowTile _e24 = _group_0_binding_0_fs.shadow_tiles[2];
        tile_1 = _e24;
    }
    ShadowTile _e25 = tile_1;
    float _e26 = unshadowed(position_3, normal_1, _e25);
    float _e28 = shadow_fade(_e2, ends.z);
    return max(_e26, _e28);
}

float lamp_unshadowed(vec3 position_4, vec3 normal_2, Light lamp) {
    uint tile_2 = 0u;
    float fade = 0.0;
    if ((lamp.inverse_range == 0.0)) {
        float _e10 = view_depth(position_4);
        tile_2 = (uint((_e10 > lamp.cascade_ends.x)) + uint((_e10 > lamp.cascade_ends.y)));
        float _e22 = shadow_fade(_e10, lamp.cascade_ends.z);
        fade = _e22;
    } else {
        if ((lamp.tile_count == 6u)) {
            vec3 from_lamp = (position_4 - lamp.position);
            vec3 size = abs(from_lamp);
            uint axis = ((size.x >= max(size.y, size.z)) ? 0u : ((size.y >= size.z) ? 1u : 2u));
            tile_2 = ((2u * axis) + uint((from_lamp[axis] < 0.0)));
        }
    }
    uint _e52 = tile_2;
    ShadowTile _e55 = _group_0_binding_0_fs.shadow_tiles[(lamp.first_tile + _e52)];
    float _e56 = unshadowed(position_4, normal_2, _e55);
    float _e57 = fade;
    return max(_e56, _e57);
}

vec3 on_cube(vec3 direction) {
    return vec3(direction.xy, -(direction.z));
}

float blur_level(uint side, float roughness) {
    return max(log2((((float(side) * roughness) * (0.15 + (0.6 * roughness))) + 1e-6)), 0.0);
}

vec3 sky_light(vec3 direction_1, float roughness_1) {
    if (SKY_MAP) {
        float _e6 = blur_level(uvec2(textureSize(_group_0_binding_3_fs, 0).xy).x, roughness_1);
        vec3 _e9 = on_cube(direction_1);
        vec4 _e10 = textureLod(_group_0_binding_3_fs, vec3(_e9), _e6);
        float _e15 = _group_0_binding_0_fs.sky.brightness;
        return (_e10.xyz * _e15);
    }
    if (SKY) {
        float above = clamp(direction_1.y, 0.0, 1.0);
        vec3 _e23 = _group_0_binding_0_fs.sky.zenith;
        vec4 _e26 = _group_0_binding_0_fs.background;
        vec3 upper = mix(_e23, _e26.xyz, (((1.0 - above) * (1.0 - above)) * (1.0 - above)));
        float below = smoothstep(0.0, (0.25 + roughness_1), -(direction_1.y));
        vec3 _e46 = _group_0_binding_0_fs.sky.ground;
        float _e51 = _group_0_binding_0_fs.sky.brightness;
        return (mix(upper, _e46, below) * _e51);
    }
    vec3 _e55 = _group_0_binding_0_fs.ambient;
    return (_e55 * (1.4 + (mix(1.0, 0.35, roughness_1) * direction_1.y)));
}

vec3 bent(Point point_2, vec3 normal_3) {
    bool local_1 = false;
    vec3 local_2 = vec3(0.0, 0.0, 1.0);
    if (true) {
        local_1 = BUMP_MAP;
    } else {
        local_1 = true;
    }
    bool _e7 = local_1;
    if (!(_e7)) {
        return normal_3;
    }
    if (NORMAL_MAP) {
        vec4 _e18 = texture(_group_1_binding_9_fs, vec2(point_2.uv));
        local_2 = ((_e18.xyz * 2.0) - vec3(1.0));
    }
    if (BUMP_MAP) {
        vec2 step_1 = (vec2(1.0) / vec2(uvec2(textureSize(_group_1_binding_10_fs, 0).xy)));
        vec4 _e35 = texture(_group_1_binding_10_fs, vec2(point_2.uv));
        float here = _e35.x;
        vec4 _e44 = texture(_group_1_binding_10_fs, vec2((point_2.uv + vec2(step_1.x, 0.0))));
        float right = _e44.x;
        vec4 _e53 = texture(_group_1_binding_10_fs, vec2((point_2.uv - vec2(0.0, step_1.y))));
        float above_1 = _e53.x;
        vec3 _e55 = local_2;
        local_2 = (_e55 + vec3((((vec2(here) - vec2(right, above_1)) / step_1) * 0.02), 0.0));
    }
    vec3 along = (point_2.tangent.xyz - (normal_3 * dot(normal_3, point_2.tangent.xyz)));
    vec3 right_1 = (along * inversesqrt(max(dot(along, along), 1e-20)));
    vec3 up = (cross(normal_3, right_1) * sign(point_2.tangent.w));
    float _e83 = local_2.x;
    float _e86 = local_2.y;
    float _e91 = _group_1_binding_0_fs.bumpiness;
    float _e94 = local_2.z;
    return normalize(((((right_1 * _e83) + (up * _e86)) * _e91) + (normal_3 * max(_e94, 0.001))));
}

Shaded shaded(Point point_3, vec3 color_1) {
    float side_1 = 1.0;
    Shaded at = Shaded(vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0), 0.0, 0.0);
    vec3 _e4 = _group_0_binding_0_fs.eye;
    vec3 _e11 = _group_0_binding_0_fs.axes[2];
    vec3 to_eye = (ORTHOGRAPHIC ? _e11 : normalize((_e4 - point_3.position)));
    vec3 front = normalize(point_3.normal);
    if (TWO_SIDED) {
        vec3 _e20 = dFdx(point_3.position);
        vec3 _e22 = dFdy(point_3.position);
        vec3 face = cross(_e20, _e22);
        side_1 = (((dot(face, to_eye) * dot(face, front)) < 0.0) ? -1.0 : 1.0);
    }
    float _e33 = side_1;
    vec3 _e35 = bent(point_3, front);
    float _e36 = side_1;
    vec3 _e40 = _group_1_binding_0_fs.specular;
    float _e43 = _group_1_binding_0_fs.metallic;
    float _e46 = _group_1_binding_0_fs.roughness;
    at = Shaded(point_3.position, (front * _e33), (_e35 * _e36), to_eye, color_1, _e40, _e43, _e46);
    if (SPECULAR_MAP) {
        vec3 _e51 = at.specular;
        vec4 _e55 = texture(_group_1_binding_11_fs, vec2(point_3.uv));
        at.specular = (_e51 * _e55.xyz);
    }
    if (ROUGHNESS_MAP) {
        vec4 texel_2 = texture(_group_1_binding_13_fs, vec2(point_3.uv));
        float _e64 = at.roughness;
        at.roughness = (_e64 * texel_2.y);
        float _e68 = at.metallic;
        at.metallic = (_e68 * texel_2.z);
    }
    Shaded _e71 = at;
    return _e71;
}

float fifth_power(float x) {
    return ((((x * x) * x) * x) * x);
}

vec3 head_on(Shaded at_1) {
    float _e3 = _group_1_binding_0_fs.reflectivity;
    return mix(vec3(max(0.04, _e3)), at_1.color, at_1.metallic);
}

vec3 mirrored_light(Shaded at_2, float roughness_2) {
    vec3 direction_2 = reflect(-(at_2.to_eye), at_2.normal);
    if (REFLECTION_MAP) {
        float _e10 = blur_level(uvec2(textureSize(_group_1_binding_15_fs, 0).xy).x, roughness_2);
        vec3 _e13 = on_cube(direction_2);
        vec4 _e14 = textureLod(_group_1_binding_15_fs, vec3(_e13), _e10);
        return _e14.xyz;
    }
    vec3 _e16 = sky_light(direction_2, roughness_2);
    return _e16;
}

vec3 ambient_light(Shaded at_3, vec2 uv) {
    vec3 share = vec3(0.0);
    bool local_3 = false;
    vec3 _e4 = _group_1_binding_0_fs.ambient;
    share = _e4;
    if (true) {
        local_3 = OCCLUSION_MAP;
    } else {
        local_3 = true;
    }
    bool _e11 = local_3;
    if (_e11) {
        vec4 texel_3 = texture(_group_1_binding_14_fs, vec2(uv));
        vec3 _e15 = share;
        share = (_e15 * (OCCLUSION_MAP ? texel_3.xxx : texel_3.xyz));
    }
    vec3 _e23 = _group_0_binding_0_fs.ambient;
    vec3 _e24 = share;
    vec3 diffuse = (((_e23 * _e24) * (1.0 + (0.35 * at_3.normal.y))) * at_3.color);
    if (PBR) {
        float _e42 = fifth_power((1.0 - clamp(dot(at_3.normal, at_3.to_eye), 0.0, 1.0)));
        float grazing = (_e42 * (1.0 - at_3.roughness));
        vec3 _e47 = head_on(at_3);
        vec3 mirror = mix(_e47, vec3(1.0), grazing);
        vec3 _e56 = mirrored_light(at_3, at_3.roughness);
        vec3 _e57 = share;
        return ((diffuse * (1.0 - at_3.metallic)) + ((_e56 * _e57) * mirror));
    }
    if (REFLECTS) {
        float _e64 = _group_1_binding_0_fs.reflectivity;
        vec3 _e69 = mirrored_light(at_3, 0.0);
        float _e72 = _group_1_binding_0_fs.reflectivity;
        return ((diffuse * (1.0 - _e64)) + (_e69 * _e72));
    }
    return diffuse;
}

vec3 reflected(Shaded at_4, vec3 to_light) {
    float facing = clamp(dot(at_4.normal, to_light), 0.0, 1.0);
    if (PBR) {
        vec3 half_ = normalize(((to_light + at_4.to_eye) + (at_4.normal * 1e-5)));
        float alpha = max((at_4.roughness * at_4.roughness), 0.004);
        float aligned = clamp(dot(at_4.normal, half_), 0.0, 1.0);
        float seen_1 = max(dot(at_4.normal, at_4.to_eye), 0.001);
        float peak = (alpha / (((aligned * aligned) * ((alpha * alpha) - 1.0)) + 1.0));
        float visible = (0.5 / mix(((2.0 * facing) * seen_1), (facing + seen_1), alpha));
        vec3 _e41 = head_on(at_4);
        float _e49 = fifth_power((1.0 - clamp(dot(half_, at_4.to_eye), 0.0, 1.0)));
        vec3 fresnel = mix(_e41, vec3(1.0), _e49);
        return ((((at_4.color * (1.0 - at_4.metallic)) * (vec3(1.0) - fresnel)) + (((fresnel * peak) * peak) * visible)) * facing);
    }
    float mirrored = max(dot(reflect(-(to_light), at_4.normal), at_4.to_eye), 1e-6);
    float _e75 = _group_1_binding_0_fs.shine;
    vec3 highlight = ((at_4.specular * pow(mirrored, _e75)) * clamp((facing * 8.0), 0.0, 1.0));
    float _e86 = _group_1_binding_0_fs.reflectivity;
    return (((at_4.color * facing) * (REFLECTS ? (1.0 - _e86) : 1.0)) + highlight);
}

uint lowest_bit(uint bits) {
    return ((floatBitsToUint(float((bits & (~(bits) + 1u)))) >> 23u) - 127u);
}

vec3 lamp_light(Shaded at_5, vec2 pixel) {
    uvec2 mask = uvec2(0u);
    vec3 light = vec3(0.0);
    float strength = 0.0;
    bool local_4 = false;
    bool local_5 = false;
    vec2 _e4 = _group_0_binding_0_fs.corner;
    vec2 _e11 = _group_0_binding_0_fs.size;
    uvec2 part = min(uvec2(((max((pixel - _e4), vec2(0.0)) / _e11) * 16.0)), uvec2(15u));
    uvec4 pair = _group_0_binding_0_fs.light_masks[((part.y * 8u) + (part.x / 2u))];
    mask = (((part.x & 1u) == 1u) ? pair.zw : pair.xy);
    while(true) {
        uint _e43 = mask.x;
        uint _e45 = mask.y;
        if (((_e43 | _e45) != 0u)) {
        } else {
            break;
        }
        {
            uint _e50 = mask.x;
            bool low = (_e50 != 0u);
            uint _e57 = mask.y;
            uint _e58 = lowest_bit(_e57);
            uint _e61 = mask.x;
            uint _e62 = lowest_bit(_e61);
            Light lamp_1 = _group_0_binding_0_fs.lights[(low ? _e62 : (32u + _e58))];
            uvec2 _e66 = mask;
            uvec2 _e67 = mask;
            mask = (_e66 & (_e67 - (low ? uvec2(1u, 0u) : uvec2(0u, 1u))));
            vec3 offset = ((lamp_1.inverse_range == 0.0) ? -(lamp_1.direction) : (lamp_1.position - at_5.position));
            float squared = max(dot(offset, offset), 1e-8);
            vec3 to_light_1 = (offset * inversesqrt(squared));
            float reach = clamp((1.0 - ((squared * lamp_1.inverse_range) * lamp_1.inverse_range)), 0.0, 1.0);
            float cone = clamp(((dot(-(to_light_1), lamp_1.direction) * lamp_1.cone.x) + lamp_1.cone.y), 0.0, 1.0);
            strength = (((reach * reach) * cone) * cone);
            if (LAMP_SHADOWS) {
                local_4 = (lamp_1.tile_count > 0u);
            } else {
                local_4 = false;
            }
            bool _e119 = local_4;
            if (_e119) {
                float _e122 = strength;
                local_5 = (_e122 > 0.0);
            } else {
                local_5 = false;
            }
            bool _e126 = local_5;
            if (_e126) {
                float _e127 = strength;
                float _e130 = lamp_unshadowed(at_5.position, at_5.smooth_normal, lamp_1);
                strength = (_e127 * _e130);
            }
            vec3 _e132 = light;
            float _e134 = strength;
            vec3 _e136 = reflected(at_5, to_light_1);
            light = (_e132 + ((lamp_1.color * _e134) * _e136));
        }
    }
    vec3 _e139 = light;
    return _e139;
}

vec4 shade(Point point_4, vec4 color_2) {
    vec3 light_1 = vec3(0.0);
    vec3 sun = vec3(0.0);
    vec3 glow = vec3(0.0);
    light_1 = color_2.xyz;
    if (true) {
        Shaded _e6 = shaded(point_4, color_2.xyz);
        vec3 _e8 = ambient_light(_e6, point_4.uv);
        light_1 = _e8;
        if (SUN) {
            vec3 _e14 = _group_0_binding_0_fs.lights[0].color;
            vec3 _e19 = _group_0_binding_0_fs.lights[0].direction;
            vec3 _e21 = reflected(_e6, -(_e19));
            sun = (_e14 * _e21);
            if (SUN_SHADOWS) {
                vec3 _e25 = sun;
                float _e28 = sun_unshadowed(_e6.position, _e6.smooth_normal);
                sun = (_e25 * _e28);
            }
            vec3 _e30 = light_1;
            vec3 _e31 = sun;
            light_1 = (_e30 + _e31);
        }
        if (LAMPS) {
            vec3 _e34 = light_1;
            vec3 _e37 = lamp_light(_e6, point_4.clip.xy);
            light_1 = (_e34 + _e37);
        }
    }
    vec3 _e41 = _group_1_binding_0_fs.emissive;
    glow = _e41;
    if (EMISSIVE_MAP) {
        vec3 _e44 = glow;
        vec4 _e48 = texture(_group_1_binding_12_fs, vec2(point_4.uv));
        glow = (_e44 * _e48.xyz);
    }
    vec3 _e51 = light_1;
    vec3 _e52 = glow;
    vec4 _e59 = _group_0_binding_0_fs.background;
    float _e62 = fog_at(point_4.position);
    vec3 seen_2 = mix(min((_e51 + _e52), vec3(1000.0)), _e59.xyz, _e62);
    return vec4(seen_2, (BLENDED ? color_2.w : 1.0));
}

void main() {
    Point point = Point(gl_FragCoord, _vs2fs_location0, _vs2fs_location1, _vs2fs_location2, _vs2fs_location3, _vs2fs_location4);
    vec4 _e1 = base_color(point);
    vec4 _e2 = shade(point, _e1);
    _fs2p_location0 = _e2;
    return;
}


/* Compile status: ok */
/* Log Info: */
