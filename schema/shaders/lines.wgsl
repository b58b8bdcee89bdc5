// Lines of an even width on the screen.
#include "builtin/shaders/view.wgsl"

struct Line {
    // With the width in `w`, in pixels of a viewport 720 high.
    @location(0) start: vec4f,
    @location(1) srgb_color: vec4f,
    @location(2) end: vec4f,
}

struct Stroke {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat, either) color: vec4f,
}

// Moves an end that is behind the near plane onto it.
fn in_front(end: vec4f, other: vec4f) -> vec4f {
    let behind = end.z - end.w;
    let other_behind = other.z - other.w;
    return select(end, mix(end, other, behind / (behind - other_behind) * 1.001), behind > 0.0 && other_behind < 0.0);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, line: Line) -> Stroke {
    let whole = array(view.view_projection * vec4f(line.start.xyz, 1.0), view.view_projection * vec4f(line.end.xyz, 1.0));
    let start = in_front(whole[0], whole[1]);
    let end = in_front(whole[1], whole[0]);
    let along = normalize((end.xy / end.w - start.xy / start.w) * view.size + vec2f(1e-6, 0.0));
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
    let reach = (along * corner.x + vec2f(-along.y, along.x) * corner.y) * max(line.start.w * view.size.y / 720.0, 1.0);
    let clip = select(start, end, corner.x > 0.0);
    // A little nearer than it is, so that a line on a surface shows.
    let placed = vec4f(clip.xy + reach / view.size * clip.w, min(clip.z * select(1.002, 1.00001, ORTHOGRAPHIC), max(clip.z, clip.w)), clip.w);
    return Stroke(placed, vec4f(from_srgb(line.srgb_color.rgb), 1.0) * saturate(line.srgb_color.a));
}

@fragment
fn fragment(stroke: Stroke) -> @location(0) vec4f {
    return stroke.color;
}
