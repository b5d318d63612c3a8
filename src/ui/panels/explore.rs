//! The Explore screen's layout.

use egui::{CentralPanel, Frame, Margin, Panel, RichText, ScrollArea, Ui, vec2};

use super::data_picker::DataPicker;
use super::editor::Editor;
use super::inspector::Inspector;
use super::schedule_plots::SchedulePlots;
use super::stage::Stage;
use super::{dialogs, filmstrip, model, progress, sampler, stage_bar, status_bar, transport};
use crate::lab::Experiment;
use crate::ui::draw::theme::{self, Palette};
use crate::ui::draw::widgets::{button, note};
use crate::ui::state::Session;

/// Below this width the panels are stacked.
const WIDE: f32 = 1100.0;

#[derive(Default)]
pub struct Explore {
    data_picker: DataPicker,
    stage: Stage,
    inspector: Inspector,
    plots: SchedulePlots,
    editor: Option<Editor>,
    /// Settings in mid-drag, which count only once the pointer is released.
    draft: Option<Experiment>,
}

impl Explore {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let palette = Palette::of(ui);
        let side = Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(12, 10));
        let strip = side.inner_margin(Margin::symmetric(12, 4));
        let page = Frame::new().fill(palette.page).inner_margin(Margin::symmetric(14, 8));
        if self.editor.is_none() && session.proposed.is_none() {
            transport::keys(ui, session);
        }
        Panel::top("title").frame(strip).show(ui, title);
        Panel::bottom("status").frame(strip).show(ui, |ui| status_bar::show(ui, session));

        let size = ui.available_size();
        let plots_height = (0.21 * size.y).clamp(138.0, 230.0);
        if size.x >= WIDE {
            Panel::left("controls").frame(side).resizable(false).exact_size(232.0).show(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.controls(ui, session));
            });
            Panel::right("step").frame(side).resizable(false).exact_size((0.25 * size.x).clamp(320.0, 440.0)).show(
                ui,
                |ui| {
                    let frame = Frame::new().inner_margin(Margin { top: 8, ..Margin::ZERO });
                    // Following a sample needs the room more than the earlier previews do.
                    let previews = session.choices.followed.is_none() && !self.inspector.is_tall(session);
                    let height = plots_height - 2.0 + if previews { progress::PREVIEWS_HEIGHT } else { 0.0 };
                    Panel::bottom("progress")
                        .frame(frame)
                        .resizable(false)
                        .exact_size(height)
                        .show(ui, |ui| progress::show(ui, session, previews));
                    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.inspector.show(ui, session));
                },
            );
            Panel::bottom("plots").frame(page).resizable(false).exact_size(plots_height + 8.0).show(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 16.0;
                ui.columns(3, |columns| {
                    columns.iter_mut().enumerate().for_each(|(index, ui)| self.plots.show(ui, session, index))
                });
            });
            CentralPanel::default().frame(page).show(ui, |ui| self.stage(ui, session, ui.available_height()));
        } else {
            CentralPanel::default()
                .frame(page)
                .show(ui, |ui| ScrollArea::vertical().show(ui, |ui| self.stacked(ui, session)));
        }

        dialogs::confirm_change(ui.ctx(), session);
        self.editor.take_if(|editor| !editor.show(ui.ctx(), session));
    }

    fn stacked(&mut self, ui: &mut Ui, session: &mut Session) {
        let width = ui.available_width();
        self.stage(ui, session, (0.6 * width + 230.0).min(600.0));
        ui.separator();
        self.controls(ui, session);
        ui.separator();
        self.inspector.show(ui, session);
        ui.separator();
        ui.allocate_ui(vec2(width, 160.0 + progress::PREVIEWS_HEIGHT), |ui| progress::show(ui, session, true));
        (0..3).for_each(|index| drop(ui.allocate_ui(vec2(width, 160.0), |ui| self.plots.show(ui, session, index))));
    }

    fn stage(&mut self, ui: &mut Ui, session: &mut Session, height: f32) {
        let top = ui.cursor().top();
        dialogs::error_banner(ui, session);
        stage_bar::show(ui, session, &mut self.editor);
        let below = filmstrip::height(ui.available_width())
            + transport::height(ui.available_width())
            + 2.0 * ui.spacing().item_spacing.y;
        self.stage.show(ui, session, (top + height - ui.cursor().top() - below).max(80.0));
        filmstrip::show(ui, session);
        transport::show(ui, session);
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session) {
        let mut draft = self.draft.take().unwrap_or_else(|| session.training.experiment.clone());
        let before = session.training.experiment.clone();
        self.data_picker.show(ui, session, &mut draft);
        ui.add_space(6.0);
        model::show(ui, session, &mut draft);
        ui.add_space(6.0);
        sampler::show(ui, session, &mut draft);
        if draft != before {
            if ui.input(|input| input.pointer.any_down()) {
                self.draft = Some(draft);
            } else {
                session.edit(draft);
            }
        }
    }
}

fn title(ui: &mut Ui) {
    ui.horizontal(|ui| {
        ui.set_height(28.0);
        ui.label(RichText::new("Backstep").font(theme::bold(17.0)));
        if ui.available_width() > 560.0 {
            ui.add_space(6.0);
            note(ui, "Train a diffusion model, then take its reverse chain apart.");
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let (label, other) =
                if ui.visuals().dark_mode { ("Light", egui::Theme::Light) } else { ("Dark", egui::Theme::Dark) };
            if button(ui, label, "Switch between the light and the dark theme.") {
                ui.ctx().set_theme(other);
            }
        });
    });
}
