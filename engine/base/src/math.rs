//! Maths that gives the same bits on every machine.
//!
//! Each system's own library rounds a sine or a power in its own way. Whatever can reach a game's state uses these
//! instead, and `clippy.toml` forbids the others. Arithmetic, square roots and rounding are exact everywhere.

/// `f32` or `f64`.
pub trait Float: Copy + PartialOrd {
    fn apply(self, single: fn(f32) -> f32, double: fn(f64) -> f64) -> Self;
    fn apply_with(self, other: Self, single: fn(f32, f32) -> f32, double: fn(f64, f64) -> f64) -> Self;
}

impl Float for f32 {
    #[inline]
    fn apply(self, single: fn(f32) -> f32, _: fn(f64) -> f64) -> Self {
        single(self)
    }

    #[inline]
    fn apply_with(self, other: Self, single: fn(f32, f32) -> f32, _: fn(f64, f64) -> f64) -> Self {
        single(self, other)
    }
}

impl Float for f64 {
    #[inline]
    fn apply(self, _: fn(f32) -> f32, double: fn(f64) -> f64) -> Self {
        double(self)
    }

    #[inline]
    fn apply_with(self, other: Self, _: fn(f32, f32) -> f32, double: fn(f64, f64) -> f64) -> Self {
        double(self, other)
    }
}

macro_rules! of_one {
    ($($name:ident: $single:ident $double:ident,)*) => {$(
        #[inline]
        pub fn $name<F: Float>(x: F) -> F {
            x.apply(libm::$single, libm::$double)
        }
    )*};
}

of_one! {
    sin: sinf sin,
    cos: cosf cos,
    tan: tanf tan,
    asin: asinf asin,
    acos: acosf acos,
    atan: atanf atan,
    exp: expf exp,
    exp2: exp2f exp2,
    ln: logf log,
    log2: log2f log2,
    log10: log10f log10,
    cbrt: cbrtf cbrt,
}

#[inline]
pub fn sin_cos<F: Float>(x: F) -> (F, F) {
    (sin(x), cos(x))
}

#[inline]
pub fn atan2<F: Float>(y: F, x: F) -> F {
    y.apply_with(x, libm::atan2f, libm::atan2)
}

#[inline]
pub fn pow<F: Float>(base: F, exponent: F) -> F {
    base.apply_with(exponent, libm::powf, libm::pow)
}

/// As `f64::min`, which may give either of `0.0` and `-0.0`. This gives the first.
#[inline]
pub fn min(a: f64, b: f64) -> f64 {
    if b < a || a.is_nan() { b } else { a }
}

#[inline]
pub fn max(a: f64, b: f64) -> f64 {
    if b > a || a.is_nan() { b } else { a }
}
