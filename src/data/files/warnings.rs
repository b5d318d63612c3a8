//! Data that is read rightly but will make a poor model.

use std::collections::HashMap;

use glam::DVec2;

use crate::data::{DataInfo, Dataset};

fn axis_name(info: &DataInfo, axis: usize) -> &str {
    info.columns[axis].as_deref().unwrap_or(["x", "y"][axis])
}

pub fn of_constant_axes(info: &DataInfo) -> impl Iterator<Item = String> {
    let constant = |axis: usize| {
        Some(format!(
            "The column {:?} is constant: it is {} in every row. A model learns nothing from it, and exported samples have that value.",
            axis_name(info, axis),
            info.scaling?.mean[axis]
        ))
    };
    (0..2).filter(|&axis| info.constant[axis]).filter_map(constant)
}

/// `place` says where in the file the `first` of them is.
pub fn of_outliers(info: &DataInfo, count: usize, kept: bool, first: DVec2, place: &str) -> String {
    let which = if count == 1 { "a far outlier".into() } else { format!("{count} far outliers, the first") };
    let (fate, reason) = if kept {
        ("Kept", "Outliers set the scale, and squeeze the other points together")
    } else {
        ("Left out", "Outliers would set the scale, and squeeze the other points together")
    };
    let [x, y] = [0, 1].map(|axis| format!("{} = {}", axis_name(info, axis), first[axis]));
    format!("{fate} {which} in {place}, with {x} and {y}. {reason}.")
}

/// If all but a thousandth of the values lie in the darkest or the lightest quarter.
pub fn of_images(data: &Dataset, [black, white]: [f64; 2]) -> Option<String> {
    let levels = data.training.bytes();
    let few =
        |is_other: fn(u8) -> bool| levels.iter().filter(|&&level| is_other(level)).nth(levels.len() / 1000).is_none();
    let shade = if few(|level| level >= 64) { "black" } else { few(|level| level < 192).then_some("white")? };
    Some(format!(
        "The images are nearly {shade}, with {} read as black and {} as white. If that is wrong, set the range.",
        black as f32, white as f32
    ))
}

/// If two classes look like one that was typed in two ways.
pub fn of_classes(classes: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    classes.iter().filter(|name| name.chars().filter(|c| c.is_alphabetic()).count() > 2).find_map(|name| {
        let letters: String = name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        let other = seen.insert(letters, name)?;
        Some(format!("{other:?} and {name:?} are read as two classes, but differ only in capitals or signs."))
    })
}
