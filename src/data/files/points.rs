//! Points from a table or an array, as a data set.

use glam::DVec2;

use super::columns::{Column, heading};
use super::labels::Labels;
use super::{Outcome, ReadReport, Reading, warnings};
use crate::data::Dataset;
use crate::data::outliers::outliers;

/// `chosen` are the columns of x, y and any label. `place` says where in the file a point is.
pub fn finish(
    points: &[DVec2],
    labels: Labels,
    chosen: &[&Column],
    place: &dyn Fn(usize) -> String,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<Dataset> {
    if points.is_empty() {
        return Err("every row lacks its x, its y or its label, or has one that is no finite number".into());
    }
    let (labels, classes) = labels.sorted();
    let far = outliers(points, labels.as_deref());
    let dataset = |keep: bool| {
        let kept = || (0..points.len()).filter(|&at| keep || !far[at]);
        let points = Vec::from_iter(kept().map(|at| points[at]));
        let labels = labels.as_ref().map(|labels| kept().map(|at| labels[at]).collect());
        Dataset::from_points(&points, points.len(), labels, classes.clone()).map_err(|error| error.to_string())
    };
    let first = far.iter().position(|&far| far);
    // A model that has the scaling of all these points was trained on all of them.
    let trained_on_all =
        || reading.scaling.is_some() && dataset(true).is_ok_and(|all| all.info.scaling == reading.scaling);
    let keep = reading.keep_outliers.unwrap_or_else(|| first.is_some() && trained_on_all());
    let mut data = dataset(keep)?;
    data.info.columns = [0, 1, 2].map(|role| heading(chosen.get(role)?));
    report.used.keep_outliers = Some(keep);
    report.outliers = far.iter().filter(|&&far| far).count();
    report.warnings.extend(warnings::of_constant_axes(&data.info));
    report
        .warnings
        .extend(first.map(|at| warnings::of_outliers(&data.info, report.outliers, keep, points[at], &place(at))));
    Ok(data)
}
