//! A lesson's text, with its proofs and its prediction.

use egui::{RichText, Ui};

use super::text::{Prediction, TextBlock, blocks, title};
use crate::ui::figure::formula::formula;
use crate::ui::widgets::layout::{banner, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, note, primary_button, theme};

const PAPERS: &str = "Papers";

/// All but its papers. `tried` is whether the prediction has been put to the test.
pub fn show(ui: &mut Ui, source: &str, tried: &mut bool) {
    ui.spacing_mut().item_spacing.y = 8.0;
    ui.add(egui::Label::new(RichText::new(title(source)).font(theme::bold(19.0))).wrap()).into_heading(2);
    for block in blocks(source) {
        match block {
            TextBlock::Heading(PAPERS) | TextBlock::Paper(..) => {}
            TextBlock::Heading(text) => {
                ui.add_space(4.0);
                ui.label(RichText::new(text).font(theme::bold(14.0))).into_heading(3);
            }
            TextBlock::Paragraph(text) => paragraph(ui, text),
            TextBlock::Formula(tex) => drop(ui.indent(tex, |ui| formula(ui, tex, 17.0))),
            TextBlock::Term(tex, meaning) => term(ui, tex, meaning),
            TextBlock::Proof(claim, lines) => proof(ui, claim, &lines),
            TextBlock::Prediction(prediction) => predict(ui, &prediction, tried),
        }
    }
}

pub fn papers(ui: &mut Ui, source: &str) {
    for block in blocks(source) {
        match block {
            TextBlock::Heading(PAPERS) => drop(ui.label(RichText::new(PAPERS).font(theme::bold(14.0))).into_heading(3)),
            TextBlock::Paper(citation, address) => drop(ui.add(
                egui::Hyperlink::from_label_and_url(RichText::new(citation).small(), address).open_in_new_tab(true),
            )),
            _ => {}
        }
    }
}

fn term(ui: &mut Ui, tex: &str, meaning: &str) {
    ui.horizontal_top(|ui| {
        let left = ui.cursor().left();
        ui.allocate_ui_with_layout(egui::vec2(104.0, 18.5), egui::Layout::left_to_right(egui::Align::Center), |ui| {
            formula(ui, tex, 16.0)
        });
        ui.add_space((left + 110.0 - ui.cursor().left()).max(0.0));
        ui.vertical(|ui| paragraph(ui, meaning));
    });
}

fn proof(ui: &mut Ui, claim: &str, lines: &[(&str, &str)]) {
    let id = egui::Id::unique(claim);
    let mut shown: usize = ui.data(|data| data.get_temp(id)).unwrap_or(0);
    banner(ui, Palette::of(ui).muted, |ui| {
        ui.spacing_mut().item_spacing.y = 5.0;
        ui.add(egui::Label::new(RichText::new(format!("Proof: {claim}")).font(theme::bold(13.0))).wrap());
        for (tex, reason) in &lines[..shown] {
            note(ui, *reason);
            formula(ui, tex, 16.0);
        }
        ui.horizontal(|ui| {
            if shown == lines.len() {
                shown *= usize::from(!button(ui, "Fold the proof", ""));
            } else {
                shown += usize::from(button(
                    ui,
                    if shown == 0 { "First line" } else { "Next line" },
                    "Try to guess it first.",
                ));
                if button(ui, "All lines", "") {
                    shown = lines.len();
                }
            }
        });
    });
    ui.data_mut(|data| data.insert_temp(id, shown));
}

fn predict(ui: &mut Ui, prediction: &Prediction, tried: &mut bool) {
    let palette = Palette::of(ui);
    let id = egui::Id::unique(prediction.question);
    let mut guess: Option<usize> = ui.data(|data| data.get_temp(id)).flatten();
    banner(ui, palette.state, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(RichText::new("Predict, then try").font(theme::bold(13.0)));
        paragraph(ui, prediction.question);
        for (index, (answer, _)) in prediction.answers.iter().enumerate() {
            ui.scope(|ui| {
                ui.visuals_mut().widgets.inactive.bg_stroke = egui::Stroke::new(1.0, palette.muted);
                ui.radio_value(&mut guess, Some(index), *answer).named(answer, "");
            });
        }
        if !*tried {
            *tried = primary_button(ui, "Try it", 84.0, "Change the live view, and see.");
            return;
        }
        let right = prediction.answers.iter().position(|answer| answer.1);
        let verdict = guess.map_or("", |_| if guess == right { "Yes. " } else { "Not so. " });
        paragraph(ui, format!("{verdict}{}", prediction.outcome));
        *tried = !button(ui, "Back to the first view", "");
    });
    ui.data_mut(|data| data.insert_temp(id, guess));
}
