/* Shader 5 source */
#version 330 core
struct Pixel {
    vec4 position;
    vec2 uv;
};
smooth out vec2 _vs2fs_location0;

void main() {
    uint index = uint(gl_VertexID);
    vec2 uv = (vec2(float((index & 1u)), float((index >> 1u))) * 2.0);
    Pixel _tmp_return = Pixel(vec4(((uv.x * 2.0) - 1.0), (1.0 - (uv.y * 2.0)), 0.0, 1.0), uv);
    gl_Position = _tmp_return.position;
    _vs2fs_location0 = _tmp_return.uv;
    gl_Position.yz = vec2(-gl_Position.y, gl_Position.z * 2.0 - gl_Position.w);
    gl_PointSize = 1.0;
    return;
}


/* Compile status: ok */
/* Log Info: */
