/*VERTEX_PROGRAM*/
uniform mat4 in_ModelViewProjectionMatrix;
uniform mat4 in_NormalMatrix;
in vec4 in_Vertex;
in vec4 in_TexCoord;
in vec3 in_Normal;
out vec2 Uv;
out float Facing;

void main()
{
    Uv = in_TexCoord.xy * vec2(4.0, 2.0);
    Facing = normalize(mat3(in_NormalMatrix) * in_Normal).z;
    gl_Position = in_ModelViewProjectionMatrix * in_Vertex;
}

/*FRAGMENT_PROGRAM*/
uniform sampler2D Texture0;
uniform float ENGINE_TIME;
uniform float Heat = 0.2;
in vec2 Uv;
in float Facing;
out vec4 out_FragColor;

void main()
{
    vec3 glow = texture(Texture0, Uv + vec2(0.0, ENGINE_TIME * 0.1)).rgb * Heat;
#ifdef DARK_RIM
    glow *= Facing;
#endif
    out_FragColor = vec4(glow, 1.0);
}
