//! Works out the C expression of `n` with which a PO file chooses among plural forms.

/// Languages tell counts apart by their last two digits, so the second hundred stands for all that follow.
const COUNTS: u64 = 200;
const LONGEST: usize = 500;
/// From the loosest to the tightest. One that begins another follows it.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// The form of each count from 0. `None` if it is no such expression.
pub(crate) fn forms(expression: &str) -> Option<Vec<u8>> {
    let form = |n| {
        let mut evaluation = Evaluation { rest: expression, n };
        let value = evaluation.choice()?;
        u8::try_from(value).ok().filter(|_| evaluation.rest.trim().is_empty())
    };
    (expression.len() <= LONGEST).then(|| (0..COUNTS).map(form).collect())?
}

struct Evaluation<'t> {
    rest: &'t str,
    n: u64,
}

impl Evaluation<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn choice(&mut self) -> Option<u64> {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Some(condition);
        }
        let (then, otherwise) = (self.choice()?, self.take(":").then(|| self.choice())??);
        Some(if condition != 0 { then } else { otherwise })
    }

    fn binary(&mut self, level: usize) -> Option<u64> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.binary(level + 1)?;
            left = match operator {
                "||" => (left != 0 || right != 0).into(),
                "&&" => (left != 0 && right != 0).into(),
                "==" => (left == right).into(),
                "!=" => (left != right).into(),
                "<=" => (left <= right).into(),
                ">=" => (left >= right).into(),
                "<" => (left < right).into(),
                ">" => (left > right).into(),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<u64> {
        if self.take("n") {
            return Some(self.n);
        } else if self.take("!") {
            return Some((self.operand()? == 0).into());
        } else if self.take("(") {
            return self.choice().filter(|_| self.take(")"));
        }
        let digits = self.rest.trim_start();
        self.rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
        digits[..digits.len() - self.rest.len()].parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::forms;

    #[test]
    fn polish_has_three_forms_and_junk_has_none() {
        let polish = forms("(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)").unwrap();
        assert_eq!([0, 1, 2, 5, 12, 22, 101, 112].map(|count| polish[count]), [2, 0, 1, 2, 2, 1, 2, 2]);
        assert_eq!(["EXPRESSION", "n / 0", "(n", "n ? 1"].map(forms), [None, None, None, None]);
    }
}
