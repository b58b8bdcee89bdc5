#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    /// Also an integer too long for `Int`.
    Float(f64),
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub(crate) fn from_kdl(text: &str) -> Option<Self> {
        match text {
            "#inf" => return Some(Self::Float(f64::INFINITY)),
            "#-inf" => return Some(Self::Float(f64::NEG_INFINITY)),
            "#nan" => return Some(Self::Float(f64::NAN)),
            _ => {}
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        if is_plain_decimal(unsigned) {
            return text.parse().ok().map(Self::Float);
        }
        let sign = if text.starts_with('-') { -1 } else { 1 };
        for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
            if let Some(digits) = unsigned.strip_prefix(prefix) {
                return integer(digits, radix, sign);
            }
        }
        if !unsigned.contains(['.', 'e', 'E']) {
            return integer(unsigned, 10, sign);
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if ![whole, fraction, exponent].iter().all(|digits| are_digits(digits, 10)) {
            return None;
        }
        text.parse().or_else(|_| text.replace('_', "").parse()).ok().map(Self::Float)
    }

    /// XLML also takes what C does: `.5`, `5.` and `0.5f`.
    pub(crate) fn from_xlml(text: &str) -> Option<Self> {
        Self::from_kdl(text).or_else(|| {
            let text = text.strip_suffix('f').filter(|text| text.contains('.')).unwrap_or(text);
            text.contains(|c: char| c.is_ascii_digit()).then(|| text.parse().ok().map(Self::Float))?
        })
    }
}

/// Digits on both sides of one point, as most of a level's numbers are.
fn is_plain_decimal(text: &str) -> bool {
    let whole = text.bytes().take_while(u8::is_ascii_digit).count();
    matches!(&text.as_bytes()[whole..], [b'.', fraction @ ..]
        if whole > 0 && !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit))
}

fn are_digits(digits: &str, radix: u32) -> bool {
    digits.starts_with(|c: char| c.is_digit(radix)) && digits.chars().all(|c| c.is_digit(radix) || c == '_')
}

fn integer(digits: &str, radix: u32, sign: i128) -> Option<Number> {
    if !are_digits(digits, radix) {
        return None;
    }
    let values = || digits.chars().filter_map(|c| c.to_digit(radix));
    let exact = values().try_fold(0i128, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into()));
    Some(match exact {
        Some(value) => Number::Int(sign * value),
        None => Number::Float(sign as f64 * values().fold(0.0, |sum, digit| sum * f64::from(radix) + f64::from(digit))),
    })
}
