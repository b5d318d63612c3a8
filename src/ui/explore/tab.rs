//! Where the tab's panels go, on a wide screen and in one column.

use egui::{Context, Frame, Margin, Panel, Role, ScrollArea, Sense, Ui, vec2};

use super::dialogs::Dialogs;
use super::items::ItemViews;
use super::recording::Recording;
use super::schedule_plots::PLOTS;
use super::tour::TOUR_STOPS;
use super::transport::Transport;
use super::{filmstrip, inspector, memorisation, stage, stage_bar, transport};
use crate::diffusion::Sampler;
use crate::lab::service::protocol::RunId;
use crate::ui::banner::why_not_open;
use crate::ui::figure::export::main_figure;
use crate::ui::session::{Denoisers, Direction, EditedItems, ModelSlot, Overlays, Session};
use crate::ui::view::{Region, View};
use crate::ui::widgets::layout::{height_in_view, side_frame};
use crate::ui::widgets::reading_order::Reserved;
use crate::ui::widgets::record;

/// What the inspector needs to show a usual step.
const INSPECTOR_HEIGHT: f32 = 385.0;
/// The three plots give way to a longer step, down to this height.
const LEAST_PLOTS_HEIGHT: f32 = 204.0;

/// What decides how many lines the inspector has.
#[derive(Clone, Copy, PartialEq)]
struct StepKind {
    run: RunId,
    sampler: Sampler,
    direction: Direction,
    denoisers: Denoisers,
    overlays: Overlays,
    intervention: Option<usize>,
}

impl StepKind {
    fn of(Session { training, choices, .. }: &Session) -> Self {
        Self {
            run: training.run.id,
            sampler: training.experiment.sampler,
            direction: choices.direction,
            denoisers: choices.denoisers,
            overlays: choices.overlays,
            intervention: choices.intervention.as_ref().map(|_| choices.interventions),
        }
    }
}

#[derive(Default)]
pub struct ExploreTab {
    items: ItemViews,
    step_kind: Option<StepKind>,
    /// The most that a step of that kind has needed, so that the plots keep still during playback.
    inspector_height: f32,
    dialogs: Dialogs,
    recording: Option<Recording>,
}

impl ExploreTab {
    /// The room to the right of the stage, on a wide screen.
    pub fn reserve_side_panel(ui: &mut Ui, view: &View) -> Option<Reserved> {
        // In fours, so that its edge is on a whole pixel at any zoom.
        let width = 4.0 * (0.08 * ui.available_width()).clamp(80.0, 105.0).round();
        let panel = Panel::right("step").frame(side_frame(ui)).exact_size(width);
        view.shows_any(&[Region::Step, Region::Plots]).then(|| Reserved::new(ui, panel))
    }

    pub fn side_panel(&mut self, ui: &mut Ui, session: &Session, view: &View) {
        let room = ui.available_height();
        if !view.shows(Region::Step) {
            return plots(ui, session, room);
        }
        let kind = Some(StepKind::of(session));
        if std::mem::replace(&mut self.step_kind, kind) != kind {
            self.inspector_height = 0.0;
        }
        let usual = (room - INSPECTOR_HEIGHT).clamp(240.0, (0.46 * room).max(240.0));
        let height = usual.min(room - self.inspector_height).max(LEAST_PLOTS_HEIGHT);
        let frame = Frame::new().inner_margin(Margin { top: 6, ..Margin::ZERO });
        let panel = Panel::bottom("plots").frame(frame).exact_size(height);
        let below = view.shows(Region::Plots).then(|| Reserved::new(ui, panel));
        let shown = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.inspector(ui, session));
        let overflow = shown.content_size.y - shown.inner_rect.height();
        let Some(below) = below else { return };
        if overflow > 0.5 && height > LEAST_PLOTS_HEIGHT {
            self.inspector_height = (room - height + overflow).ceil();
            ui.ctx().request_repaint();
        }
        below.fill(ui, Role::Region, "The three plots", |ui| plots(ui, session, height - 6.0));
    }

    fn inspector(&mut self, ui: &mut Ui, session: &Session) {
        let shown = ui.scope(|ui| inspector::show(ui, session, self.items.of(session).details));
        record(ui.ctx(), "Inspector", shown.response.rect);
    }

    /// The finished samples' distances from the training set, without the rest of the inspector.
    pub fn memorisation(&mut self, ui: &mut Ui, session: &Session) {
        memorisation::summary(ui, session, self.items.of(session).details);
    }

    /// In a page that scrolls. The stage is no taller than the window, and has Train beside it. At a stop of the
    /// tour, it shares the window with what the stop points at.
    pub fn stacked(&mut self, ui: &mut Ui, model: &ModelSlot, view: &View, tour_stop: Option<usize>) {
        let room = height_in_view(ui) - 6.0;
        let tallest = ui.available_width() + 215.0;
        let target = tour_stop.map(|stop| TOUR_STOPS[stop].region);
        let only = |regions: &[Region]| View { embedded: Some(regions.into()), ..view.clone() };
        match target {
            Some(Region::Step | Region::Plots) => {
                let height = (room - INSPECTOR_HEIGHT).max(240.0).min(room / 2.0);
                self.stage_or_message(ui, model, &only(&[Region::Transport]), tallest.min(height), false)
            }
            Some(region) if room < 480.0 => {
                self.stage_or_message(ui, model, &only(&[Region::Transport, region]), tallest.min(room), true)
            }
            _ => self.stage_or_message(ui, model, view, tallest.min(room).max(300.0), view.shows(Region::Model)),
        }
        let Some(session) = model.session() else { return };
        let is_at_plots = target == Some(Region::Plots);
        if view.shows(Region::Step) && !is_at_plots {
            ui.separator();
            self.inspector(ui, session);
        }
        if view.shows(Region::Plots) {
            ui.separator();
            let height = if is_at_plots { height_in_view(ui) - 6.0 } else { 400.0 };
            plots(ui, session, height.clamp(LEAST_PLOTS_HEIGHT, 400.0));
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
        let items = self.items.of(session);
        let bottom = ui.cursor().top() + height;
        let width = ui.available_width();
        if view.shows(Region::Caption) {
            stage_bar::show(ui, session, items.pane, &mut self.dialogs.wanted);
        }
        let strip = view.shows(Region::Filmstrip) && height > if view.shows(Region::Caption) { 400.0 } else { 300.0 };
        let transport = Transport { directions: view.tab == crate::ui::view::Tab::Explore, train: with_train };
        let buttons = view.shows(Region::Transport);
        let room = |shown: bool, height: f32| if shown { height + ui.spacing().item_spacing.y } else { 0.0 };
        let below = room(strip, filmstrip::height(width)) + room(buttons, transport.height(width));
        let size = vec2(width, (bottom - ui.cursor().top() - below).max(80.0));
        let caption = format!("t = {} · {}", session.stage().level(), stage_bar::subtitle(session));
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
