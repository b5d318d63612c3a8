//! The Explore tab: the stage with all that belongs to it, for the user's run and for a lesson's.

mod editor;
mod filmstrip;
mod formula_lines;
mod forward_check;
mod forward_formula;
pub mod inspector;
mod intro;
mod memorisation;
mod point_overlays;
pub mod point_step;
mod progress;
mod reverse_formula;
pub mod schedule_plots;
pub mod stage;
mod stage_bar;
pub mod step_values;
mod tour;
pub mod transport;

use egui::{Frame, Margin, Panel, ScrollArea, Ui, vec2};

use crate::ui::session::Session;
use crate::ui::view::{Region, View};
use crate::ui::widgets::layout::{page_frame, side_frame};
use editor::Editor;
use inspector::Inspector;
pub use intro::Intro;
use schedule_plots::PLOTS;
use stage::Stage;
pub use tour::{TOUR_STOPS, Tour};

#[derive(Default)]
pub struct ExploreTab {
    stage: Stage,
    pub inspector: Inspector,
    editor: Option<Editor>,
}

impl ExploreTab {
    /// The panels to the right of the stage and below it, on a wide screen.
    pub fn side_panels(&mut self, ui: &mut Ui, session: &mut Session, view: &View) {
        let size = ui.available_size();
        let plots_height = (0.21 * size.y).clamp(138.0, 230.0);
        if view.shows(Region::Step) || view.shows(Region::Progress) {
            let panel = Panel::right("step")
                .frame(side_frame(ui))
                .resizable(false)
                .exact_size((0.3 * size.x).clamp(320.0, 440.0));
            panel.show(ui, |ui| self.side(ui, session, view, plots_height));
        }
        if view.shows(Region::Plots) {
            Panel::bottom("plots").frame(page_frame(ui)).resizable(false).exact_size(plots_height + 8.0).show(
                ui,
                |ui| {
                    ui.spacing_mut().item_spacing.x = 16.0;
                    ui.columns(PLOTS.len(), |columns| {
                        columns.iter_mut().zip(PLOTS).for_each(|(ui, plot)| plot(ui, session))
                    });
                },
            );
        }
    }

    fn side(&mut self, ui: &mut Ui, session: &mut Session, view: &View, plots_height: f32) {
        if view.shows(Region::Progress) {
            // Following a sample needs the room more than the earlier previews do.
            let previews = session.choices.followed.is_none()
                && !self.inspector.is_tall(session)
                && !session.training.milestones.is_empty()
                && ui.available_height() > 520.0;
            let height = plots_height - 2.0 + if previews { progress::PREVIEWS_HEIGHT } else { 0.0 };
            let frame = Frame::new().inner_margin(Margin { top: 8, ..Margin::ZERO });
            Panel::bottom("progress")
                .frame(frame)
                .resizable(false)
                .exact_size(height)
                .show(ui, |ui| progress::show(ui, session, previews));
        }
        if view.shows(Region::Step) {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.inspector.show(ui, session));
        }
    }

    pub fn stacked_stage(&mut self, ui: &mut Ui, session: &mut Session, view: &View) {
        self.stage(
            ui,
            session,
            view,
            (0.7 * ui.available_width() + 240.0).min(600.0).min(ui.clip_rect().height().max(340.0)),
        );
    }

    pub fn stacked_details(&mut self, ui: &mut Ui, session: &mut Session, view: &View) {
        let width = ui.available_width();
        if view.shows(Region::Step) {
            ui.separator();
            self.inspector.show(ui, session);
        }
        if view.shows(Region::Progress) {
            ui.separator();
            let previews = !session.training.milestones.is_empty();
            let height = 160.0 + if previews { progress::PREVIEWS_HEIGHT } else { 0.0 };
            ui.allocate_ui(vec2(width, height), |ui| progress::show(ui, session, previews));
        }
        for plot in PLOTS.into_iter().filter(|_| view.shows(Region::Plots)) {
            ui.allocate_ui(vec2(width, 160.0), |ui| plot(ui, session));
        }
    }

    pub fn stage(&mut self, ui: &mut Ui, session: &mut Session, view: &View, height: f32) {
        transport::keys(ui, session);
        let bottom = ui.cursor().top() + height;
        let width = ui.available_width();
        if view.shows(Region::Caption) {
            stage_bar::show(ui, session, &mut self.editor);
        }
        let strip = view.shows(Region::Filmstrip) && height > 340.0;
        let buttons = view.shows(Region::Transport);
        let room = |shown: bool, height: f32| if shown { height + ui.spacing().item_spacing.y } else { 0.0 };
        let below = room(strip, filmstrip::height(width)) + room(buttons, transport::height(width));
        self.stage.show(ui, session, (bottom - ui.cursor().top() - below).max(80.0));
        if strip {
            filmstrip::show(ui, session);
        }
        if buttons {
            transport::show(ui, session, true);
        }
        self.editor.take_if(|editor| !editor.show(ui.ctx(), session));
    }
}
