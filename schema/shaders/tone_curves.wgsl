// Curves that take any light into the screen's range, as film does.

// Stephen Hill's fit of the ACES transforms for an sRGB screen.
fn aces_curve(light: vec3f) -> vec3f {
    let wide = light / 0.6 * mat3x3f(0.59719, 0.35458, 0.04823, 0.076, 0.90834, 0.01566, 0.0284, 0.13383, 0.83777);
    let shown = (wide * (wide + 0.0245786) - 0.000090537) / (wide * (0.983729 * wide + 0.432951) + 0.238081);
    return saturate(shown * mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602));
}

// Troy Sobotka's AgX: the primaries are drawn in, so that bright colours pale, and 16.5 stops go through a sigmoid.
fn agx_curve(light: vec3f) -> vec3f {
    let inset = mat3x3f(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143) * light;
    let x = saturate((log2(max(inset, vec3f(1e-10))) + 12.47393) / 16.5);
    let shown = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    let outset = mat3x3f(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.09903, -0.098961, 1.151074) * shown;
    return pow(clamp(outset, vec3f(1e-6), vec3f(1.0)), vec3f(2.2));
}

// Khronos PBR Neutral: a surface under white light shows its own colour.
fn neutral_curve(light: vec3f) -> vec3f {
    let least = min(light.r, min(light.g, light.b));
    let color = light - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(max(color.r, color.g), max(color.b, 0.76));
    let shown = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3f(shown), color * shown / peak, 1.0 / (0.15 * (peak - shown) + 1.0));
}
