Object("clRenderState")
{
    ShaderProgram "Lava.sp"
    BackfaceCulling True
    Images()
    {
        Texture 0 "lava.png"
    }
    Defines()
    {
        DARK_RIM
    }
    Uniforms()
    {
        Float "Heat"
    }
}
