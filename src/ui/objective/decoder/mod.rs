//! The last step, from a Gaussian onto one item: in `bins` for an image, and as a `density` for a point.

pub mod bins;
pub mod density;

use egui::Ui;

use super::item_pages::ItemPages;
use super::measuring::{MeasureChoices, measured_split, progress_note};
use crate::lab::MeasurementKind;
use crate::lab::measure::decoding::Decoding;
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::paragraph;

/// Draws a decoding, and may let the user pick one of the item's values.
pub type DecoderFigures = fn(&mut Ui, &Decoding, picked: &mut Option<usize>);

#[derive(Default)]
pub struct DecoderPage {
    picked: Option<usize>,
}

impl DecoderPage {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, choices: &mut MeasureChoices) {
        let pages = ItemPages::of(session);
        paragraph(ui, pages.decoder_text);
        let kind = MeasurementKind::Decoding(choices.item);
        let variance = choices.variance(session);
        let measurement = session.measurements().follow(Topic::of::<Decoding>(), variance, kind);
        ui.horizontal_wrapped(|ui| {
            choices.choose_item(ui);
            choices.choose_variance(ui, session);
        });
        let progress = format!("One {} item, noised to t = 1", measured_split(session));
        progress_note(ui, session, measurement.as_deref(), &progress);
        if let Some(decoding) = measurement.as_ref().and_then(|measurement| measurement.found()) {
            (pages.decoder_figures)(ui, decoding, &mut self.picked);
        }
    }
}
