//! x̂₀ along the reverse chain.

use egui::Ui;

use super::controls;
use super::sheet::{Cell, Row, Sheet};
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::progression::Progression;
use crate::ui::objective::measuring::progress_note;
use crate::ui::session::Session;
use crate::ui::widgets::layout::paragraph;

const WHAT: &str = "Each row is one chain, and shows x̂₀, the network's estimate of where it will end, as t falls.";

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(ui, format!("{WHAT} The last column has the samples."));
    let chains = controls::usual_chains(session);
    let how = controls::describe(session, &chains);
    let asked = (Variance::Beta, MeasurementKind::Progression(chains));
    let measurement =
        controls::show(ui, session, asked, |it: &Progression| it.size, |ui| controls::new_noise(ui, session));
    progress_note(ui, session, measurement.as_deref(), &how);
    let Some((measurement, found)) = measurement.as_deref().and_then(|it| Some((it, it.found::<Progression>()?)))
    else {
        return;
    };

    let shape = session.data.info.shape;
    let cell = |sample, column| {
        found.estimates.get(column).map_or(Cell::Awaited, |values: &Vec<f32>| Cell::of(values, shape, sample))
    };
    let row = |sample| Row {
        label: r"\hat x_0".into(),
        cells: (0..found.levels.len()).map(|column| cell(sample, column)).collect(),
    };
    let columns = found.levels.iter().map(ToString::to_string).collect();
    let sheet = Sheet { shape, corner: "t", columns, rows: (0..found.samples).map(row).collect(), margin: 26.0 };
    sheet.show(ui, "Progressive generation", &controls::caption(session, measurement, WHAT, &how));
}
