//! The tour's words and buttons along the bottom, and the pointer from them to what they name.

use egui::{Align, Id, LayerId, Order, Panel, Rect, Role, StrokeKind, Ui, pos2, vec2};

use super::Workspace;
use crate::ui::banner::titled_message;
use crate::ui::explore::TOUR_STOPS;
use crate::ui::view::Tab;
use crate::ui::widgets::layout::{is_stage_wanted, landmark, strip_frame};
use crate::ui::widgets::reading_order::left_to_right;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, position, primary_button, record};

#[derive(Default)]
pub struct TourBar {
    /// Its place and its stop, if it is on show.
    shown: Option<(Rect, usize)>,
    /// The stop for which the page was last scrolled.
    revealed: Option<usize>,
}

impl TourBar {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let stop = workspace.tour.stop().filter(|_| workspace.view.tab == Tab::Explore);
        self.shown = stop.map(|stop| {
            let title = format!("{} of {}: {}", stop + 1, TOUR_STOPS.len(), TOUR_STOPS[stop].title);
            let panel = Panel::bottom("tour").frame(strip_frame(ui)).resizable(false).show(ui, |ui| {
                landmark(ui, Role::Article, "The tour");
                titled_message(ui, Palette::of(ui).kick, &title, TOUR_STOPS[stop].text, |ui| {
                    left_to_right(ui, "buttons", |ui| buttons(ui, workspace, stop))
                });
            });
            record(ui.ctx(), "Tour", panel.response.rect);
            (panel.response.rect, stop)
        });
    }

    /// Scrolls a page of one column back to the stage: when a control asks, and once for each stop, whose target is near it.
    pub fn reveal_stage(&mut self, ui: &Ui) {
        let stop = self.shown.map(|(_, stop)| stop);
        let is_new_stop = std::mem::replace(&mut self.revealed, stop) != stop && stop.is_some();
        if is_new_stop || is_stage_wanted(ui) {
            ui.scroll_to_rect(ui.max_rect().with_max_y(ui.max_rect().top()), Some(Align::Min));
        }
    }

    /// Once all that it may name has been drawn.
    pub fn point(&self, ui: &Ui) {
        let Some((bar, stop)) = self.shown else { return };
        let above = ui.ctx().content_rect().with_max_y(bar.top()).shrink(3.0);
        let target = position(ui.ctx(), TOUR_STOPS[stop].target).map(|target| target.expand(4.0).intersect(above));
        let Some(target) = target.filter(Rect::is_positive) else { return };
        record(ui.ctx(), "Tour pointer", target);
        let stroke = (2.5, Palette::of(ui).kick);
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Middle, Id::unique("tour pointer")));
        painter.rect_stroke(target, 6, stroke, StrokeKind::Middle);
        let foot = target.left_bottom() - vec2(0.0, 6.0);
        painter.line_segment([foot, pos2(foot.x, bar.top() + 5.0)], stroke);
    }
}

fn buttons(ui: &mut Ui, workspace: &mut Workspace, stop: usize) {
    // It is there at the first stop too, so that the focus stays on Next stop.
    if ui.add_enabled_ui(stop > 0, |ui| button(ui, "Back", "The stop before this one.")).inner {
        workspace.go_to_tour_stop(stop - 1);
    }
    if stop + 1 < TOUR_STOPS.len() {
        if primary_button(ui, "Next stop", 84.0, "") {
            workspace.go_to_tour_stop(stop + 1);
        }
    } else if primary_button(ui, "To the lessons", 116.0, "The whole derivation, in short chapters.") {
        workspace.tour.end();
        workspace.view.tab = Tab::Lessons;
    }
    if button(ui, "End tour", "") {
        workspace.tour.end();
    }
}
