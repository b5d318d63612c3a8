//! A CSV of x,y, with or without a header.

use glam::DVec2;

use super::Dataset;
use crate::error::{Error, Result};

pub const MAX_POINTS: usize = 1_000_000;

pub fn read(file: &[u8]) -> Result<Dataset> {
    let text = str::from_utf8(file)
        .map_err(|error| Error::Data(format!("it is not UTF-8 text ({error}); save it as CSV UTF-8")))?;
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let mut points = Vec::new();
    let (mut may_be_header, mut swapped) = (true, false);
    for record in reader.records() {
        let record = record.map_err(|error| Error::Data(error.to_string()))?;
        let line = record.position().map_or(0, csv::Position::line);
        let refuse = |cause: String| Err(Error::Data(format!("line {line} {cause}")));
        let mut cells: Vec<&str> = record.iter().collect();
        // Spreadsheets pad rows, and leave empty ones.
        while cells.last() == Some(&"") {
            cells.pop();
        }
        let numbers: Vec<Option<f64>> = cells.iter().map(|cell| cell.parse().ok()).collect();
        match (cells.as_slice(), numbers.as_slice()) {
            ([], _) => continue,
            (_, &[Some(x), Some(y)]) if x.is_finite() && y.is_finite() => {
                points.push(if swapped { DVec2::new(y, x) } else { DVec2::new(x, y) })
            }
            ([first, second], [None, None]) if may_be_header && !cells.iter().any(|cell| looks_numeric(cell)) => {
                swapped = first.eq_ignore_ascii_case("y") && second.eq_ignore_ascii_case("x");
            }
            ([_, _], _) => {
                return refuse(format!("holds {cells:?}, which is not two finite numbers with a point for decimals"));
            }
            _ => {
                return refuse(format!(
                    "holds {cells:?}; each line must be x,y: two numbers with a comma between them"
                ));
            }
        }
        may_be_header = false;
        if points.len() > MAX_POINTS {
            return Err(Error::Data("it has more than the limit of 1,000,000 points".into()));
        }
    }
    Dataset::from_points(&points, points.len(), None, Vec::new())
}

/// A first row of mistyped numbers must not pass for a header.
fn looks_numeric(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_ways_of_saving_give_the_same_points() {
        let clean = read(b"1,10\n3,30\n").unwrap();
        assert_eq!(clean.training.values(0..2), [-1.0, -1.0, 1.0, 1.0]);
        assert_eq!(clean.info.scaling.unwrap().mean, [2.0, 20.0]);
        for variant in
            ["x,y\n1,10\n3,30", "\u{feff}1,10\r\n3,30\r\n", "\"x\",\"y\"\r\"1\", 10\r\r,\r3 ,3e1,\r", "Y,X\n10,1\n30,3"]
        {
            assert_eq!(read(variant.as_bytes()).unwrap().info, clean.info, "{variant:?}");
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_cause() {
        for (file, cause) in [
            ("x,y\n", "no points"),
            ("x,y\n1,2\n3,NaN", "line 3"),
            ("x,y\n1,2\n3,", "line 3"),
            ("x;y\n1;2", "a comma between"),
            ("1,2,3", "line 1"),
            ("\"1,5\",\"2,5\"\n1,2", "a point for decimals"),
            ("1e200,0\n-1e200,0", "too far apart"),
        ] {
            let message = read(file.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{file:?} gave {message}");
        }
    }

    #[test]
    fn a_constant_axis_is_centred_but_not_stretched() {
        let data = read(b"0.1,1\n0.1,2\n0.1,3").unwrap();
        assert_eq!(data.info.scaling.unwrap().deviation[0], 1.0);
        assert_eq!(data.training.item(1), [0.0, 0.0]);
    }
}
