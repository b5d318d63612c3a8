//! The few points that lie so far from the rest that they would set the scale, such as a −9999 for a missing value.

use std::collections::HashSet;

use glam::DVec2;

/// A point is far if it lies this many times the width of the other points away from them.
const WIDTHS: f64 = 5.0;
/// More than one in this many are a part of the data, however far they lie.
const FEW: usize = 10;

/// Whether each value is one of a few far ones. A value that repeats counts once towards the others' width, from
/// which a hundredth is left out at each end.
fn far_values(values: &[f64]) -> Vec<bool> {
    let mut distinct = values.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let trimmed = (distinct.len() / 100).max(1);
    let Some(&[low, .., high]) = distinct.get(trimmed..distinct.len().saturating_sub(trimmed)) else {
        return vec![false; values.len()];
    };
    let far: Vec<bool> = values.iter().map(|value| (low - value).max(value - high) > WIDTHS * (high - low)).collect();
    if FEW * far.iter().filter(|&&far| far).count() <= values.len() { far } else { vec![false; values.len()] }
}

/// Whether each point is an outlier. A class that lies far away as a whole has none.
pub fn outliers(points: &[DVec2], labels: Option<&[u32]>) -> Vec<bool> {
    let [x, y] = [0, 1].map(|axis| far_values(&Vec::from_iter(points.iter().map(|point| point[axis]))));
    let is_far = |&at: &usize| x[at] || y[at];
    let class = |at: usize| labels.map(|labels| labels[at]);
    let near_classes: HashSet<_> = (0..points.len()).filter(|at| !is_far(at)).map(class).collect();
    (0..points.len()).map(|at| is_far(&at) && near_classes.contains(&class(at))).collect()
}
