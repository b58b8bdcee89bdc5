//! Numbers as people type them into spreadsheets.

use crate::Number;

/// What a point and a comma mean in a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `1,000.5`
    Point,
    /// `1.000,5`
    Comma,
    /// The file does not tell, so `1,000` and `1.000` are not read.
    Unknown,
    /// The file has numbers and lists of its own, so a text is never cut into several values.
    Exact,
}

impl Notation {
    /// The one in which alone this is a number.
    pub fn shown_by(text: &str) -> Option<Self> {
        match (read(text, '.', ','), read(text, ',', '.')) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// Whether it is one number with a decimal point, and another with a decimal comma.
    pub fn decides(text: &str) -> bool {
        matches!((read(text, '.', ','), read(text, ',', '.')), (Some(a), Some(b)) if a != b)
    }

    pub(crate) fn number(self, text: &str) -> Option<Number> {
        let (with_point, with_comma) = (read(text, '.', ','), read(text, ',', '.'));
        match self {
            Self::Point | Self::Exact => with_point,
            Self::Comma => with_comma,
            Self::Unknown => with_point.or(with_comma).filter(|_| !Self::decides(text)),
        }
    }
}

fn read(text: &str, decimal: char, grouping: char) -> Option<Number> {
    let (text, divisor) = text.strip_suffix('%').map_or((text, 1.0), |share| (share.trim_end(), 100.0));
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let groups: Vec<_> = whole.trim_start_matches(['+', '-', '−']).split([grouping, '\u{a0}', '\u{202f}']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !is_grouped || !text.contains(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let whole = whole.replace([grouping, '\u{a0}', '\u{202f}'], "").replace('−', "-");
    if !text.contains(decimal) && divisor == 1.0 {
        return whole.parse().map(Number::Int).ok().or_else(|| whole.parse().ok().map(whole_if_it_is));
    }
    format!("{whole}.{fraction}").parse().ok().map(|value: f64| whole_if_it_is(value / divisor))
}

/// Most programs have only one type of number.
fn whole_if_it_is(value: f64) -> Number {
    if value.fract() == 0.0 && value.abs() < 1e15 { Number::Int(value as i128) } else { Number::Float(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_only_where_it_can_mean_one_thing() {
        let all = |text| {
            [Notation::Point, Notation::Comma, Notation::Unknown].map(|it| it.number(text).map(Number::as_float))
        };
        assert_eq!(all("0,5"), [None, Some(0.5), Some(0.5)]);
        assert_eq!(all("1.250"), [Some(1.25), Some(1250.0), None]);
        assert_eq!(all("-1,250.5"), [Some(-1250.5), None, Some(-1250.5)]);
        assert_eq!(all("25 %"), [Some(0.25); 3]);
        assert_eq!(all("1E+03"), [Some(1000.0); 3]);
        assert_eq!(["1,2,3", "inf", "", "1-2"].map(all), [[None; 3]; 4]);
    }
}
