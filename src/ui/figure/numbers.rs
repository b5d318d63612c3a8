//! Numbers as a figure would print them.

/// The digits, and the power of ten if the number is too large or small to write out.
fn parts(value: f64, digits: usize) -> (String, Option<i32>) {
    let scientific = format!("{value:.*e}", digits - 1);
    match scientific.split_once('e').and_then(|(mantissa, power)| Some((mantissa, power.parse::<i32>().ok()?))) {
        _ if value == 0.0 => ("0".into(), None),
        Some((_, power @ -3..=4)) => (format!("{value:.*}", (digits as i32 - 1 - power).max(0) as usize), None),
        Some((mantissa, power)) => (mantissa.into(), Some(power)),
        None => (scientific.replace("inf", "∞"), None),
    }
}

/// To `digits` significant digits, as in 0.0123 or 1.23×10⁻⁴.
pub fn number(value: f64, digits: usize) -> String {
    let (mantissa, power) = parts(value, digits);
    mantissa.replace('-', "−") + &power.map_or_else(String::new, |power| format!("×{}", power_of_ten(power)))
}

/// To a fixed number of decimals, for values near 1 that are compared by eye.
pub fn fixed(value: impl Into<f64>, decimals: usize) -> String {
    let value = value.into();
    let digits = format!("{:.decimals$}", value.abs());
    if value < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit)) { format!("−{digits}") } else { digits }
}

pub fn tex_number(value: f64, digits: usize) -> String {
    let (mantissa, power) = parts(value, digits);
    mantissa + &power.map_or_else(String::new, |power| format!(r"{{\times}}10^{{{power}}}"))
}

pub fn power_of_ten(power: i32) -> String {
    let raise = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    format!("10{}", power.to_string().chars().map(raise).collect::<String>())
}

/// With commas between thousands.
pub fn count(value: impl Into<u64>) -> String {
    let digits: Vec<char> = value.into().to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
}

pub fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}

/// In millions of bytes, as the Hub counts them.
pub fn megabytes(bytes: u64) -> String {
    let megabytes = bytes as f64 / 1e6;
    format!("{} MB", if megabytes < 10.0 { number(megabytes, 2) } else { count(megabytes.round() as u64) })
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{seconds:.0} s"),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_significant_digits() {
        let cases = [
            (0.012_345, "0.0123"),
            (-1.0, "−1.00"),
            (0.999_96, "1.00"),
            (499.5, "500"),
            (2.429e-9, "2.43×10⁻⁹"),
            (0.0, "0"),
            (f64::INFINITY, "∞"),
        ];
        for (value, text) in cases {
            assert_eq!(number(value, 3), text);
        }
        assert_eq!(tex_number(-4.1e8, 2), r"-4.1{\times}10^{8}");
        assert_eq!([fixed(-0.0001, 2), fixed(-1.256, 2)], ["0.00", "−1.26"]);
        assert_eq!(count(1_234_567_u32), "1,234,567");
    }
}
