//! Penner's easing curves. The crates that have them use the system's maths.

use std::f32::consts::{FRAC_PI_2, TAU};

use lindwurm_base::math;

/// How far along `curve`, a word of the schema's `Easing`, is at `t`, from 0 to 1.
pub fn ease(curve: &str, t: f32) -> f32 {
    let Some((shape, ends)) = curve.split_once('_').filter(|_| t != 0.0 && t != 1.0) else { return t };
    let both = ends == "in_out";
    let ease_in = |t: f32| match shape {
        "sine" => 1.0 - math::cos(t * FRAC_PI_2),
        "quad" => t * t,
        "cubic" => t * t * t,
        "expo" => math::exp2(10.0 * t - 10.0),
        "back" => back(t, if both { 1.70158 * 1.525 } else { 1.70158 }),
        "elastic" => elastic(t, if both { 0.45 } else { 0.3 }),
        "bounce" => 1.0 - bounce_out(1.0 - t),
        _ => t,
    };
    match ends {
        "in" => ease_in(t),
        "out" => 1.0 - ease_in(1.0 - t),
        _ if t < 0.5 => ease_in(2.0 * t) / 2.0,
        _ => 1.0 - ease_in(2.0 - 2.0 * t) / 2.0,
    }
}

fn back(t: f32, overshoot: f32) -> f32 {
    t * t * ((overshoot + 1.0) * t - overshoot)
}

fn elastic(t: f32, period: f32) -> f32 {
    math::exp2(10.0 * t - 10.0) * math::cos((t - 1.0) * TAU / period)
}

/// A fall, and three hops that each take half as long as the last.
fn bounce_out(t: f32) -> f32 {
    let time = 2.75 * t;
    let (middle, half) = match time {
        ..1.0 => (0.0, 1.0),
        ..2.0 => (1.5, 0.5),
        ..2.5 => (2.25, 0.25),
        _ => (2.625, 0.125),
    };
    1.0 + (time - middle) * (time - middle) - half * half
}

#[cfg(test)]
mod tests {
    use super::ease;

    #[test]
    fn the_curves_are_the_usual_ones() {
        let at_a_third = [
            ("linear", 0.3),
            ("sine_in_out", 0.206_107),
            ("quad_out", 0.51),
            ("cubic_in_out", 0.108),
            ("expo_out", 0.875),
            ("back_in", -0.080_200),
            ("back_in_out", -0.078_833),
            ("elastic_out", 0.875),
            ("elastic_in_out", 0.023_939),
            ("bounce_in", 0.069_375),
            ("bounce_out", 0.680_625),
        ];
        for (curve, expected) in at_a_third {
            assert!((ease(curve, 0.3) - expected).abs() < 1e-5, "{curve}: {}", ease(curve, 0.3));
            assert_eq!([0.0, 1.0].map(|end| ease(curve, end)), [0.0, 1.0]);
        }
    }
}
