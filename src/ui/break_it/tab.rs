//! The two algorithms to write in, the mistakes that can be made in them, and what comes of either.

use egui::{Align, Layout, RichText, Ui, vec2};
use strum::VariantArray as _;

use super::cases::{Case, Mistake};
use super::{SlipDemo, algorithms, figures};
use crate::diffusion::formula::Line;
use crate::ui::banner;
use crate::ui::explore::transport::{self, Transport};
use crate::ui::figure::formula::formula;
use crate::ui::lessons::text::{SLIPS, title};
use crate::ui::lessons::{place_of, prose, write_it};
use crate::ui::session::Slip;
use crate::ui::view::{Lines, View};
use crate::ui::widgets::layout::{self, height_in_view, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, button, folded, note, tabs, theme};

/// From this width on, the algorithms stand beside the figures.
const WIDE: f32 = 820.0;
const GAP: f32 = 18.0;

#[derive(Clone, Copy)]
enum Figure<'a> {
    /// For a mistake that is in no line.
    Models,
    Samples(&'a Lines),
    SamplesAndCharts(&'a Lines),
}

#[derive(Default)]
pub struct BreakItTab {
    /// The index of the user's answer, for the slip on show.
    guess: Option<usize>,
}

impl BreakItTab {
    pub fn show(&mut self, ui: &mut Ui, view: &mut View, demo: Option<&mut SlipDemo>) {
        let Some(demo) = demo else { return };
        let before = view.slip;
        let bottom = ui.cursor().top() + height_in_view(ui);
        let named = Slip::VARIANTS.iter().map(|&slip| (Some(slip), Case::of(slip).name, Case::of(slip).change));
        let own = (None, "Your own lines", "Change any line of the two algorithms, and watch it run.");
        tabs(ui, &mut view.slip, &Vec::<Choice<_>>::from_iter(std::iter::once(own).chain(named)));
        match Case::lines(demo.slip, &view.lines) {
            Some(lines) => self.written(ui, view, demo, &lines, bottom),
            None => self.outcome(ui, view, demo, Figure::Models, bottom),
        }
        folded(ui, title(SLIPS), "Mistakes that have been printed in derivations of DDPM.", |ui| {
            ui.set_max_width(ui.available_width().min(760.0));
            prose::show(ui, SLIPS, &mut false);
        });
        if view.slip != before {
            view.predicting = view.slip.is_some();
            self.guess = None;
        }
    }

    fn written(&mut self, ui: &mut Ui, view: &mut View, demo: &mut SlipDemo, lines: &Lines, bottom: f32) {
        let width = ui.available_width();
        if width < WIDE {
            let height = figures::samples_height(width, f32::INFINITY) + Transport::default().height(width);
            ui.scope(|ui| {
                // Its figures come and go as the user types, and the fields below must stay where they are.
                ui.set_min_height(height + 2.0 * GAP);
                self.outcome(ui, view, demo, Figure::Samples(lines), bottom);
            });
            ui.scope(|ui| edit(ui, view, lines));
            if let Some(demo) = demo.opened().filter(|_| !view.is_outcome_hidden()) {
                figures::below_lines(ui, demo, lines);
            }
            return;
        }
        let left = (0.38 * width).clamp(360.0, 560.0).round();
        let column = Layout::top_down(Align::Min);
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(vec2(left, 0.0), column, |ui| edit(ui, view, lines));
            ui.add_space(GAP - ui.spacing().item_spacing.x);
            ui.allocate_ui_with_layout(vec2(width - left - GAP, 0.0), column, |ui| {
                self.outcome(ui, view, demo, Figure::SamplesAndCharts(lines), bottom);
            });
        });
    }

    fn outcome(&mut self, ui: &mut Ui, view: &mut View, demo: &mut SlipDemo, figure: Figure, bottom: f32) {
        let was_hidden = view.predicting && demo.slip.is_some();
        if let Some(slip) = demo.slip {
            self.explain(ui, &Case::of(slip), &mut view.predicting);
        }
        let is_hidden = was_hidden && view.predicting;
        if was_hidden && !is_hidden {
            demo.play();
        }
        demo.models().into_iter().for_each(|model| banner::error(ui, &mut model.error));
        let waiting = demo.models().into_iter().find(|model| model.session().is_none());
        if let Some(model) = waiting {
            note(ui, banner::why_not_open(model));
        }
        let Some(demo) = demo.opened() else { return };
        let room = bottom - ui.cursor().top() - Transport::default().height(ui.available_width()) - 18.0;
        match figure {
            Figure::Models => figures::of_models(ui, demo, is_hidden, room),
            Figure::Samples(lines) => figures::of_samples(ui, demo, lines, is_hidden),
            Figure::SamplesAndCharts(lines) => figures::of_lines(ui, demo, lines, is_hidden, room),
        }
        if !is_hidden && !demo.is_training {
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
                note(ui, format!("{} Your own run is not touched.", case.change));
            });
            if let Mistake::Elsewhere { tex, .. } = case.mistake {
                formula(ui, &Case::marked(tex, palette.noise), 17.0);
            }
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

/// A change to a mistake's lines makes them the user's own.
fn edit(ui: &mut Ui, view: &mut View, shown: &Lines) {
    let is_asked = |(asked, _): &(&[Line], _)| view.slip.is_none() && asked.iter().all(|line| shown.contains_key(line));
    if let Some((place, (_, words))) = place_of(view.lesson).zip(write_it::task(view.lesson).filter(is_asked)) {
        paragraph(ui, format!("To write for lesson {}: {words}.", place + 1));
    }
    let mut lines = shown.clone();
    algorithms::show(ui, &mut lines, view.is_outcome_hidden());
    ui.horizontal(|ui| {
        let help = "Put every line back as the paper has it.";
        if ui.add_enabled_ui(!lines.is_empty(), |ui| button(ui, "Restore the paper's", help)).inner {
            lines.clear();
        }
        if view.replaced_lines.is_some() && button(ui, "Undo", "Bring back the lines that were replaced.") {
            view.slip = None;
            let earlier = view.replaced_lines.take().unwrap_or_default();
            view.replace_lines(earlier);
        }
    });
    if lines == *shown {
        return;
    }
    // A field has an undo of its own for what is typed in it.
    if view.slip.take().is_none() && shown.keys().all(|line| lines.contains_key(line)) {
        view.lines = lines;
    } else {
        view.replace_lines(lines);
    }
}
