//! Whether a number that was computed again is the one that a pin claims.

/// Another device sums in another order, which can move a number by this share of itself.
const TOLERANCE: f64 = 0.02;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Same,
    Close,
    Differs,
}

impl Agreement {
    /// A count, such as t or the training step, has no decimal point, and must be the same.
    pub fn of(claimed: &str, recomputed: Option<&str>) -> Self {
        let measured = |text: &str| read_number(text).filter(|_| text.contains('.'));
        match measured(claimed).zip(recomputed.and_then(measured)) {
            _ if recomputed == Some(claimed) => Self::Same,
            Some((claimed, found)) if (claimed - found).abs() <= TOLERANCE * found.abs() => Self::Close,
            _ => Self::Differs,
        }
    }
}

/// As it is typed, or as the screen prints it.
pub fn read_number(text: &str) -> Option<f64> {
    let lower = |c: char| match "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().position(|raised| raised == c) {
        Some(digit) => char::from(b'0' + digit as u8),
        None if "−⁻".contains(c) => '-',
        None => c,
    };
    let plain = text.trim().replace("×10", "e");
    // Without the times sign, raised digits would be read as more digits.
    let mantissa = plain.split('e').next()?;
    let is_flat = mantissa.chars().all(|c| c.is_ascii() || c == '−');
    String::from_iter(plain.chars().map(lower)).parse().ok().filter(|number: &f64| is_flat && number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::figure::numbers::number;

    #[test]
    fn what_the_screen_prints_is_read_back_and_compared() {
        for value in [0.00126, -1.44, 2.43e-9, -4.1e18, 0.0] {
            assert_eq!(read_number(&number(value, 3)), Some(value));
        }
        assert_eq!(["0,5", "2²", "inf", "NaN", "", "1e999"].map(read_number), [None; 6]);
        let cases = [
            ("0.00126", Some("0.00126"), Agreement::Same),
            ("0.00127", Some("0.00126"), Agreement::Close),
            ("9.99×10⁻⁴", Some("0.00100"), Agreement::Close),
            ("0.00769", Some("0.00126"), Agreement::Differs),
            ("−1.44", Some("1.44"), Agreement::Differs),
            ("301", Some("300"), Agreement::Differs),
            ("1.44", None, Agreement::Differs),
        ];
        for (claimed, recomputed, agreement) in cases {
            assert_eq!(Agreement::of(claimed, recomputed), agreement, "{claimed}");
        }
    }
}
