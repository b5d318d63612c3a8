//! Where the tab's panels go, on a wide screen and in one column.

use egui::{Context, Frame, Margin, Panel, ScrollArea, Sense, Ui, vec2};

use super::dialogs::Dialogs;
use super::items::ItemViews;
use super::recording::Recording;
use super::schedule_plots::PLOTS;
use crate::ui::banner::why_not_open;

use super::transport::Transport;
use super::{filmstrip, inspector, memorisation, progress, stage, stage_bar, transport};
use crate::ui::figure::export::main_figure;
use crate::ui::session::{EditedItems, ModelSlot, Session};
use crate::ui::view::{Region, View};
use crate::ui::widgets::layout::side_frame;
use crate::ui::widgets::record;

/// What the inspector needs to show a whole step.
const INSPECTOR_HEIGHT: f32 = 385.0;

#[derive(Default)]
pub struct ExploreTab {
    items: ItemViews,

    dialogs: Dialogs,
    recording: Option<Recording>,
}

impl ExploreTab {
    /// The panel to the right of the stage, on a wide screen.
    pub fn side_panel(&mut self, ui: &mut Ui, session: Option<&Session>, view: &View) {
        if !view.shows_any(&[Region::Step, Region::Plots]) {
            return;
        }
        // In fours, so that its edge is on a whole pixel at any zoom.
        let width = 4.0 * (0.08 * ui.available_width()).clamp(80.0, 105.0).round();
        Panel::right("step").frame(side_frame(ui)).resizable(false).exact_size(width).show(ui, |ui| {
            let Some(session) = session else { return };
            let room = ui.available_height();
            if !view.shows(Region::Step) {
                return plots(ui, session, room);
            }
            if view.shows(Region::Plots) {
                let height = (room - INSPECTOR_HEIGHT).clamp(240.0, (0.46 * room).max(240.0));
                let frame = Frame::new().inner_margin(Margin { top: 6, ..Margin::ZERO });
                Panel::bottom("plots")
                    .frame(frame)
                    .resizable(false)
                    .exact_size(height)
                    .show(ui, |ui| plots(ui, session, height - 6.0));
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.inspector(ui, session));
        });
    }

    fn inspector(&mut self, ui: &mut Ui, session: &Session) {
        let shown = ui.scope(|ui| inspector::show(ui, session, self.items.of(session).details));
        record(ui.ctx(), "Inspector", shown.response.rect);
    }

    /// The finished samples' distances from the training set, without the rest of the inspector.
    pub fn memorisation(&mut self, ui: &mut Ui, session: &Session) {
        memorisation::summary(ui, session, self.items.of(session).details);
    }

    /// In a page that scrolls. It is no taller than the window, and has Train beside it.
    pub fn stacked_stage(&mut self, ui: &mut Ui, model: &ModelSlot, view: &View, room: f32) {
        let height = (ui.available_width() + 215.0).min(room).max(300.0);
        self.stage_or_message(ui, model, view, height, view.shows(Region::Model));
    }

    pub fn stacked_inspector(&mut self, ui: &mut Ui, session: &Session, view: &View) {
        if view.shows(Region::Step) {
            ui.separator();
            self.inspector(ui, session);
        }
        if view.shows(Region::Plots) {
            ui.separator();
            plots(ui, session, 400.0);
        }
    }

    /// Until the model is open, a message takes the stage's room.
    pub fn stage_or_message(&mut self, ui: &mut Ui, model: &ModelSlot, view: &View, height: f32, with_train: bool) {
        if let Some(session) = model.session() {
            return self.stage(ui, session, view, height, with_train);
        }
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        stage::message(ui, area, &why_not_open(model));
    }

    /// Those of the stage's bar.
    pub fn dialogs(&mut self, context: &Context, session: &Session, edited: &mut EditedItems) {
        self.dialogs.show(context, session, &self.items.of(session), edited);
    }

    /// The stage, with its bar above it and the filmstrip and the transport below, in `height` in all.
    pub fn stage(&mut self, ui: &mut Ui, session: &Session, view: &View, height: f32, with_train: bool) {
        transport::keys(ui, session);
        progress::pass_on(ui, session);
        let items = self.items.of(session);
        let bottom = ui.cursor().top() + height;
        let width = ui.available_width();
        if view.shows(Region::Caption) {
            stage_bar::show(ui, session, items.pane, &mut self.dialogs.wanted);
        }
        let strip = view.shows(Region::Filmstrip) && height > 400.0;
        let transport = Transport { directions: view.tab == crate::ui::view::Tab::Explore, train: with_train };
        let buttons = view.shows(Region::Transport);
        let room = |shown: bool, height: f32| if shown { height + ui.spacing().item_spacing.y } else { 0.0 };
        let below = room(strip, filmstrip::height(width)) + room(buttons, transport.height(width));
        let size = vec2(width, (bottom - ui.cursor().top() - below).max(80.0));
        let caption = stage_bar::subtitle(session);
        main_figure(ui, "Stage", &caption, size.y, |ui| stage::show(ui, session, items.pane));
        if strip {
            filmstrip::show(ui, session, items.pane);
        }
        if buttons {
            transport.show(ui, session);
        }
        Recording::update(&mut self.recording, ui.ctx(), session, items.pane, size);
    }
}

fn plots(ui: &mut Ui, session: &Session, height: f32) {
    let gap = ui.spacing().item_spacing.y;
    let size = vec2(ui.available_width(), (height + gap) / PLOTS.len() as f32 - gap);
    let shown = ui.scope(|ui| PLOTS.into_iter().for_each(|plot| drop(ui.allocate_ui(size, |ui| plot(ui, session)))));
    record(ui.ctx(), "The three plots", shown.response.rect);
}
