// How the probe atlas is laid out. Each row is half as high as it is wide, and has one probe at five roughnesses. Each of
// those is a square into which all directions are folded, by way of an octahedron.

// Where a square begins and how wide it is, as shares of the row's width.
fn engine_tile(level: f32) -> vec2f {
    return vec2f(1.0 - exp2(-level), max(exp2(-level - 1.0), 0.0625));
}

fn engine_tile_level(roughness: f32) -> f32 {
    return 4.0 * pow(clamp(roughness, 1e-6, 1.0), 2.0 / 3.0);
}

fn engine_tile_roughness(level: f32) -> f32 {
    return level / 4.0 * sqrt(level / 4.0);
}

fn engine_fold(flat: vec2f, is_below: bool) -> vec2f {
    return select(flat, (1.0 - abs(flat.yx)) * select(vec2f(-1.0), vec2f(1.0), flat >= vec2f(0.0)), is_below);
}

fn engine_to_square(direction: vec3f) -> vec2f {
    return engine_fold(direction.xz / dot(abs(direction), vec3f(1.0)), direction.y < 0.0) * 0.5 + 0.5;
}

fn engine_from_square(uv: vec2f) -> vec3f {
    let flat = uv * 2.0 - 1.0;
    let height = 1.0 - abs(flat.x) - abs(flat.y);
    let folded = engine_fold(flat, height < 0.0);
    return normalize(vec3f(folded.x, height, folded.y));
}
