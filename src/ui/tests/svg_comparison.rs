//! Whether two saved figures show the same, apart from what another machine may round otherwise.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

/// A picture's levels may differ by this much on average.
const MEAN_LEVELS: f64 = 1.0;
/// This share of a kind's places may have none near it in the other figure, since a chain can magnify a rounding.
const STRAY_SHARE: f64 = 0.02;

/// What follows each `start`, up to the closing quote.
fn values<'a>(svg: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    svg.split(start).skip(1).filter_map(|rest| rest.split('"').next())
}

fn number_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.as_bytes().chunk_by(|a, b| [a, b].iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.')));
    let spans = runs.scan(0, |end, run| Some(std::mem::replace(end, *end + run.len())..*end));
    spans.filter(|span| text.get(span.clone()).is_some_and(|run| run.parse::<f64>().is_ok()))
}

/// The same words, and the same numbers but for one in the last of their decimal places.
fn labels_agree(first: &str, second: &str) -> bool {
    let words = |label: &str| label.replace(|c: char| c.is_ascii_digit(), "");
    let agree = |(a, b): (Range<usize>, Range<usize>)| {
        let digits = [&first[a], &second[b]].map(|number| number.replace('.', "").parse::<i64>().unwrap());
        digits[0].abs_diff(digits[1]) <= u64::from(first.contains('.'))
    };
    let count = |label| number_spans(label).count();
    words(first) == words(second)
        && count(first) == count(second)
        && number_spans(first).zip(number_spans(second)).all(agree)
}

/// The pixels of the places that `start` leads to, in every element that has one.
fn places(svg: &str, start: &str) -> Vec<[i32; 2]> {
    let pairs = |list: &str| {
        let numbers = Vec::from_iter(number_spans(list).map(|span| list[span].parse::<f64>().unwrap() as i32));
        numbers.as_chunks().0.to_vec()
    };
    values(svg, start).flat_map(pairs).collect()
}

fn share_astray(places: &[[i32; 2]], others: &[[i32; 2]]) -> f64 {
    let others = HashSet::<_>::from_iter(others);
    let is_near = |&[x, y]: &[i32; 2]| (0..9).any(|step| others.contains(&[x + step % 3 - 1, y + step / 3 - 1]));
    places.iter().filter(|place| !is_near(place)).count() as f64 / places.len().max(1) as f64
}

fn pictures(svg: &str) -> Vec<image::RgbaImage> {
    let decode = |text| image::load_from_memory(&BASE64_STANDARD.decode(text).unwrap()).unwrap().into_rgba8();
    values(svg, "data:image/png;base64,").map(decode).collect()
}

fn pictures_agree(first: &image::RgbaImage, second: &image::RgbaImage) -> bool {
    let sum: f64 = first.iter().zip(second.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    first.dimensions() == second.dimensions() && sum <= MEAN_LEVELS * first.len() as f64
}

pub fn compare_figures(stored: &str, new: &str) -> Result<(), String> {
    let [before, now] = [stored, new].map(|svg| Vec::from_iter(values(svg, r#"aria-label=""#)));
    if let Some((before, now)) = before.iter().zip(&now).find(|(before, now)| !labels_agree(before, now)) {
        return Err(format!("the label {before:?} is now {now:?}"));
    }
    if before.len() != now.len() {
        return Err(format!("there are {} labels, not {}", now.len(), before.len()));
    }
    for (kind, start) in [("dots", r#"<path d=""#), ("lines", r#" points=""#)] {
        let [before, now] = [stored, new].map(|svg| places(svg, start));
        let astray = share_astray(&before, &now).max(share_astray(&now, &before));
        if astray > STRAY_SHARE {
            return Err(format!("{:.0}% of the {kind} have moved", 100.0 * astray));
        }
    }
    let [before, now] = [stored, new].map(pictures);
    let agree = before.len() == now.len() && before.iter().zip(&now).all(|(before, now)| pictures_agree(before, now));
    agree.then_some(()).ok_or_else(|| "a picture has changed".into())
}

#[test]
fn a_changed_word_number_dot_line_or_picture_is_a_difference_and_a_rounding_is_not() {
    let png = |level| {
        let mut file = std::io::Cursor::new(Vec::new());
        image::GrayImage::from_pixel(2, 2, [level].into()).write_to(&mut file, image::ImageFormat::Png).unwrap();
        BASE64_STANDARD.encode(file.into_inner())
    };
    let stored = format!(
        r#"<g aria-label="50 steps"/><g aria-label="σ = 0.86"/><path d="M20.0 30.0h.01"/>
        <polyline points="1.00,2.00 40.00,50.00 "/><image href="data:image/png;base64,{}"/>"#,
        png(100)
    );
    let accepts = |from: &str, to: &str| compare_figures(&stored, &stored.replace(from, to)).is_ok();
    for (from, to) in [("0.86", "0.87"), ("M20.0", "M19.9"), ("50.00", "49.99"), (&png(100), &png(101))] {
        assert!(accepts(from, to), "{to}");
    }
    for (from, to) in [
        ("σ", "t"),
        ("50 steps", "51 steps"),
        ("0.86", "0.68"),
        ("0.86", "−0.86"),
        (r#"<g aria-label="σ = 0.86"/>"#, ""),
        ("M20.0", "M25.0"),
        ("<path d=", "<g d="),
        ("50.00", "60.00"),
        (&png(100), &png(110)),
    ] {
        assert!(!accepts(from, to), "{from} to {to}");
    }
}
