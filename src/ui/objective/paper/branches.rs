//! Samples that share one xₜ, for several t.

use egui::Ui;

use super::controls;
use super::sheet::{Cell, Row, Sheet};
use crate::diffusion::{SamplerKind, Variance};
use crate::lab::MeasurementKind;
use crate::lab::measure::branches::{Branch, Branches};
use crate::ui::objective::measuring::progress_note;
use crate::ui::session::Session;
use crate::ui::widgets::layout::paragraph;

const WHAT: &str =
    "The left column has states of one chain. Each row's samples all go on from its xₜ, with noise of their own.";

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(ui, format!("{WHAT} What they have in common was decided by that t."));
    let mut chains = controls::chains_of_one_class(session, 0);
    let mut remark = "";
    if chains.sampler.is_deterministic() {
        chains.sampler.kind = SamplerKind::Ddpm;
        remark = " (the chosen sampler adds no noise, so it would give copies)";
    }
    let how = controls::describe(session, &chains);
    let asked = (Variance::Beta, MeasurementKind::Branches(chains));
    let measurement =
        controls::show(ui, session, asked, |it: &Branches| it.size, |ui| controls::new_noise(ui, session));
    progress_note(ui, session, measurement.as_deref(), &format!("{how}{remark}"));
    let Some((measurement, found)) = measurement.as_deref().and_then(|it| Some((it, it.found::<Branches>()?))) else {
        return;
    };

    let shape = session.data.info.shape;
    let rows = found.branches.iter().map(|Branch { level, x, outcomes }| {
        let samples = (0..found.samples).map(|sample| Cell::of_outcome(outcomes, shape, sample));
        Row { label: format!("t = {level}"), cells: std::iter::once(Cell::of(x, shape, 0)).chain(samples).collect() }
    });
    let columns = std::iter::once("xₜ").chain(std::iter::repeat_n("x₀", found.samples)).map(Into::into).collect();
    let sheet = Sheet { shape, corner: "", columns, rows: rows.collect(), margin: 68.0 };
    sheet.show(ui, "Samples that share a state", &controls::caption(session, measurement, WHAT, &how));
}
