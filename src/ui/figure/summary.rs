//! What can be said of a curve, a cloud or a picture from its values.

use glam::Vec2;

use super::axis::Axis;
use super::description::Part;
use super::numbers::{count, number};
use crate::compute::Shape;

/// A table has every point of a curve that has no more than this, and otherwise those nearest to `SAMPLES` places.
const MOST_POINTS: usize = 25;
const SAMPLES: usize = 11;

/// A place on an axis: a whole number in full, and any other to four digits.
pub fn place(x: f64) -> String {
    if x.fract() == 0.0 && x.abs() < 1e9 { x.to_string().replace('-', "−") } else { number(x, 4) }
}

pub fn nearest(points: &[[f64; 2]], x: f64) -> Option<[f64; 2]> {
    points.iter().copied().min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()))
}

/// Its ends, and any extreme that lies between them.
pub fn course(points: &[[f64; 2]], x_name: &str) -> String {
    let finite = points.iter().copied().filter(|point| point[1].is_finite());
    let extremes = |axis: usize| {
        let order = |a: &[f64; 2], b: &[f64; 2]| a[axis].total_cmp(&b[axis]);
        finite.clone().min_by(order).zip(finite.clone().max_by(order))
    };
    let Some(((first, last), (least, greatest))) = extremes(0).zip(extremes(1)) else { return "nothing yet".into() };
    let say = |[x, y]: [f64; 2]| format!("{} at {x_name} = {}", number(y, 4), place(x));
    if first == last {
        return say(first);
    }
    if least[1] == greatest[1] {
        return format!("{} throughout", number(least[1], 4));
    }
    let between = [("least", least), ("greatest", greatest)]
        .into_iter()
        .filter(|(_, point)| ![first[1], last[1]].contains(&point[1]));
    between.fold(format!("from {} to {}", say(first), say(last)), |words, (word, point)| {
        format!("{words}, {word} {}", say(point))
    })
}

/// A row for each x, with a column for each of these named curves. Every number is a plotted one.
pub fn rows(curves: &[(&str, &[[f64; 2]])], x_name: &str, axis: Axis, cursor: Option<f64>) -> Vec<Part> {
    let along = (0..SAMPLES)
        .map(|index| axis.value(egui::lerp(axis.ends[0]..=axis.ends[1], index as f64 / (SAMPLES - 1) as f64)));
    let mut cells = Vec::new();
    for &(name, points) in curves {
        let mut chosen = if points.len() <= MOST_POINTS {
            points.to_vec()
        } else {
            along.clone().chain(cursor).filter_map(|x| nearest(points, x)).collect()
        };
        chosen.sort_by(|a, b| a[0].total_cmp(&b[0]));
        chosen.dedup();
        cells.extend(chosen.into_iter().map(|point| (name, point)));
    }
    cells.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    // Two points of one curve may share an x.
    let rows = cells.chunk_by(|a, b| a.1[0] == b.1[0] && a.0 != b.0).map(|row| Part::Row {
        name: format!("{x_name} = {}", place(row[0].1[0])),
        cells: row.iter().map(|&(name, [_, y])| (name.into(), y)).collect(),
    });
    rows.collect()
}

/// The mean and the standard deviation.
fn moments(values: impl Iterator<Item = f32> + Clone) -> (f64, f64) {
    let total = values.clone().count() as f64;
    let mean = values.clone().map(f64::from).sum::<f64>() / total;
    (mean, (values.map(|value| (f64::from(value) - mean).powi(2)).sum::<f64>() / total).sqrt())
}

/// `values` are pairs.
pub fn cloud(name: &str, values: &[f32]) -> Option<Part> {
    let points = Some(values.len() / 2).filter(|&points| points > 0)?;
    let [(across, wide), (up, high)] = [0, 1].map(|axis| moments(values.iter().skip(axis).step_by(2).copied()));
    let size = ([across, wide, up, high].iter().map(|part| part * part).sum::<f64>() / 2.0).sqrt();
    let [x, y, width, height] = [across, up, wide, high].map(|value| number(value, 3));
    let phrase =
        format!("{} points about ({x}, {y}), with deviations {width} across and {height} up", count(points as u64));
    let cells = vec![
        ("points", points as f64),
        ("mean across", across),
        ("mean up", up),
        ("deviation across", wide),
        ("deviation up", high),
        ("root mean square", size),
    ];
    Some(Part::Set { name: name.into(), phrase, cells })
}

pub fn point(name: String, at: Vec2) -> Part {
    let [across, up] = at.as_dvec2().to_array();
    let phrase = format!("at ({}, {})", number(across, 3), number(up, 3));
    Part::Set { name, phrase, cells: vec![("across", across), ("up", up)] }
}

/// NaN marks a gap in a picture.
pub fn picture(shape: Shape, values: &[f32]) -> Option<Part> {
    let known = values.iter().copied().filter(|value| !value.is_nan());
    let least = f64::from(known.clone().reduce(f32::min)?);
    let greatest = f64::from(known.clone().reduce(f32::max)?);
    let (mean, deviation) = moments(known);
    let cells = vec![("mean", mean), ("deviation", deviation), ("least", least), ("greatest", greatest)];
    let [mean, deviation, least, greatest] = [mean, deviation, least, greatest].map(|value| number(value, 3));
    let Shape { width, height, .. } = shape;
    let phrase =
        format!("{width} by {height} pixels from {least} to {greatest}, with mean {mean} and deviation {deviation}");
    Some(Part::Set { name: "picture".into(), phrase, cells })
}
