// The scene's background colour, behind all that a camera sees.
#include "builtin/shaders/screen.wgsl"

@fragment
fn fragment() -> @location(0) vec4f {
    return view.background;
}
