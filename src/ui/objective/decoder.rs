//! The last step, from a Gaussian onto one item.

use egui::Ui;

use super::item_pages::ItemPages;
use super::measuring::{choose_item, choose_variance, chosen_variance, measured_split, progress_note};

use crate::lab::MeasurementKind;
use crate::lab::measure::decoding::Decoding;
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::paragraph;

pub fn show(ui: &mut Ui, session: &Session) {
    let pages = ItemPages::of(&session.data);
    paragraph(ui, pages.decoder_text);
    let kind = MeasurementKind::Decoding(session.choices.objective.item);
    let variance = chosen_variance(session);
    let measurement = session.measurements().follow(Topic::of::<Decoding>(), variance, kind);
    ui.horizontal_wrapped(|ui| {
        choose_item(ui, session);
        choose_variance(ui, session);
    });
    let progress = format!("One {} item, noised to t = 1", measured_split(&session.data));
    progress_note(ui, session, measurement.as_deref(), &progress);
    if let Some(decoding) = measurement.as_ref().and_then(|measurement| measurement.found()) {
        session.choose(|choices| (pages.decoder_figures)(ui, decoding, &mut choices.objective.value));
    }
}
