//! The choice of a slip, the user's prediction, and then its explanation.

use egui::{RichText, Ui};
use strum::VariantArray as _;

use super::cards::Cards;
use super::cases::Case;
use super::{SlipDemo, figures};
use crate::ui::banner;
use crate::ui::explore::transport::{self, Transport};
use crate::ui::figure::formula::formula;
use crate::ui::lessons::prose;
use crate::ui::lessons::text::{SLIPS, title};
use crate::ui::session::Slip;
use crate::ui::view::View;
use crate::ui::widgets::layout::{self, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, button, folded, note, tabs, theme};

#[derive(Default)]
pub struct BreakItTab {
    /// Made when they are first shown.
    cards: Option<Cards>,
    /// The index of the user's answer, for the slip on show.
    guess: Option<usize>,
}

impl BreakItTab {
    pub fn show(&mut self, ui: &mut Ui, view: &mut View, demo: Option<&mut SlipDemo>) {
        let before = view.slip;
        match demo {
            Some(demo) => self.slip(ui, view, demo),
            None => self.choice(ui, view),
        }
        if view.slip != before {
            view.predicting = view.slip.is_some();
            self.guess = None;
            ui.scroll_to_rect(ui.max_rect().with_max_y(ui.max_rect().top()), Some(egui::Align::Min));
        }
    }

    fn choice(&mut self, ui: &mut Ui, view: &mut View) {
        ui.label(RichText::new("Choose a mistake, predict what it does, and watch it fail").font(theme::bold(14.0)));
        view.slip = self.cards.get_or_insert_default().show(ui).or(view.slip);
        folded(ui, title(SLIPS), "Mistakes that have been printed in derivations of DDPM.", |ui| {
            ui.set_max_width(ui.available_width().min(760.0));
            prose::show(ui, SLIPS, &mut false);
        });
    }

    fn slip(&mut self, ui: &mut Ui, view: &mut View, demo: &mut SlipDemo) {
        let named = Slip::VARIANTS.iter().map(|&slip| (Some(slip), Case::of(slip).name, Case::of(slip).change));
        let switches: Vec<Choice<_>> =
            std::iter::once((None, "All mistakes", "Back to the cards.")).chain(named).collect();
        let is_hidden = view.predicting;
        tabs(ui, &mut view.slip, &switches);
        self.explain(ui, &Case::of(demo.slip), &mut view.predicting);
        if is_hidden && !view.predicting {
            demo.play();
        }
        demo.models().into_iter().for_each(|model| banner::error(ui, &mut model.error));
        let waiting = demo.models().into_iter().find(|model| model.session().is_none());
        if let Some(model) = waiting {
            note(ui, banner::why_not_open(model));
        }
        let Some(demo) = demo.opened() else { return };
        figures::show(ui, demo, view.predicting);
        if !view.predicting {
            transport::keys(ui, demo.leader());
            Transport::default().show(ui, demo.leader());
        }
    }

    fn explain(&mut self, ui: &mut Ui, case: &Case, predicting: &mut bool) {
        let palette = Palette::of(ui);
        layout::banner(ui, palette.noise, |ui| {
            ui.horizontal_wrapped(|ui| {
                let title = format!("Broken on purpose: {}", case.name.to_lowercase());
                ui.label(RichText::new(title).font(theme::bold(14.0)).color(palette.noise));
                note(ui, "Your own run is not touched.");
            });
            formula(ui, &case.formula(palette.noise), 17.0);
            if !*predicting {
                let verdict =
                    self.guess.map_or("", |guess| if guess == case.right_answer { "Yes. " } else { "Not so. " });
                return paragraph(ui, format!("{verdict}{}", case.why));
            }
            paragraph(ui, format!("Predict first. {}", case.question));
            ui.horizontal_wrapped(|ui| {
                for (index, answer) in case.answers.into_iter().enumerate() {
                    if button(ui, answer, "") {
                        self.guess = Some(index);
                    }
                }
                *predicting = !button(ui, "Just show me", "") && self.guess.is_none();
            });
        });
    }
}
