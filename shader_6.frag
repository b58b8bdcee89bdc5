/* Shader 6 source */
#version 330 core
struct Pixel {
    vec4 position;
    vec2 uv;
};
struct Parameters {
    float exposure;
    float grayscale;
    float vignette;
};
const bool smooth_edges = true;

uniform sampler2D _group_1_binding_2_fs;

layout(std140) uniform Parameters_block_0Fragment { Parameters _group_1_binding_7_fs; };

smooth in vec2 _vs2fs_location0;
layout(location = 0) out vec4 _fs2p_location0;

float luminance(vec3 color_1) {
    return dot(color_1, vec3(0.2126, 0.7152, 0.0722));
}

vec4 read(sampler2D image, vec2 uv) {
    vec4 _e4 = textureLod(image, vec2(uv), 0.0);
    return _e4;
}

vec4 tone_mapped(vec2 uv_1) {
    vec4 _e2 = read(_group_1_binding_2_fs, uv_1);
    float _e6 = _group_1_binding_7_fs.exposure;
    vec3 color_2 = max((_e2.xyz * exp2(_e6)), vec3(0.0));
    float peak = max(max(color_2.x, color_2.y), max(color_2.z, 1.0));
    return vec4(mix((color_2 / vec3(peak)), vec3(1.0), ((peak - 1.0) / (peak + 3.0))), clamp(_e2.w, 0.0, 1.0));
}

float brightness(vec2 uv_2) {
    vec4 _e2 = read(_group_1_binding_2_fs, uv_2);
    float _e4 = luminance(_e2.xyz);
    return sqrt(clamp(_e4, 0.0, 1.0));
}

vec2 along_edge(vec2 uv_3) {
    vec2 texel = (vec2(1.0) / vec2(uvec2(textureSize(_group_1_binding_2_fs, 0).xy)));
    float _e10 = brightness((uv_3 + (texel * 0.5)));
    float _e14 = brightness((uv_3 - (texel * 0.5)));
    float falling = (_e10 - _e14);
    float _e21 = brightness((uv_3 + (texel * vec2(-0.5, 0.5))));
    float _e27 = brightness((uv_3 + (texel * vec2(0.5, -0.5))));
    float rising = (_e21 - _e27);
    vec2 along = vec2((rising + falling), (rising - falling));
    float major = max(abs(along.x), abs(along.y));
    float minor = min(abs(along.x), abs(along.y));
    return ((((along / vec2(((minor + (0.3 * major)) + 0.0001))) * 0.55) * clamp(((major * 24.0) - 0.5), 0.0, 1.0)) * texel);
}

void main() {
    Pixel pixel = Pixel(gl_FragCoord, _vs2fs_location0);
    vec4 color = vec4(0.0);
    vec4 _e2 = tone_mapped(pixel.uv);
    color = _e2;
    if (smooth_edges) {
        vec2 _e6 = along_edge(pixel.uv);
        vec4 _e7 = color;
        vec4 _e12 = tone_mapped((pixel.uv - _e6));
        vec4 _e15 = tone_mapped((pixel.uv + _e6));
        color = ((_e7 * 0.24) + ((_e12 + _e15) * 0.38));
    }
    float off_centre = (dot((pixel.uv - vec2(0.5)), (pixel.uv - vec2(0.5))) * 2.0);
    vec4 _e31 = color;
    vec4 _e33 = color;
    float _e35 = luminance(_e33.xyz);
    float _e39 = _group_1_binding_7_fs.grayscale;
    vec3 grey = mix(_e31.xyz, vec3(_e35), _e39);
    float _e43 = _group_1_binding_7_fs.vignette;
    float _e52 = color.w;
    _fs2p_location0 = vec4((grey * (1.0 - ((_e43 * off_centre) * (2.0 - off_centre)))), _e52);
    return;
}


/* Compile status: ok */
/* Log Info: */
