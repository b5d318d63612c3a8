//! A lesson's text and its demo. `address` is the page's own, which a window does not have.

use egui::{Align, Panel, ScrollArea, Ui};

use super::algorithms::AlgorithmStepper;
use super::contents::{self, source};

use super::list::DemoKind;
use super::text::title;
use super::{DemoId, LESSONS, LessonDemo, figures, gaussians, place_of, prose, shares, write_it};
use crate::ui::explore::{ExploreTab, transport, true_step_figure};
use crate::ui::flows::{FlowsTab, before_and_after, orders};
use crate::ui::session::Session;
use crate::ui::{banner, objective};

use crate::ui::view::{GaussianPair, View};
use crate::ui::widgets::layout::{landmark, side_frame};
use crate::ui::widgets::{button, note, primary_button};

const VERDICT_HEIGHT: f32 = 140.0;

#[derive(Default)]
pub struct LessonsTab {
    panels: DemoPanels,
    /// What the text was last drawn for, so that a change can scroll to what is new.
    read: Option<DemoId>,
}

/// The panels' state, which starts afresh with each demo.
#[derive(Default)]
struct DemoPanels {
    demo: Option<DemoId>,
    explore: ExploreTab,

    flows: FlowsTab,

    algorithm: AlgorithmStepper,
}

impl LessonsTab {
    /// The text as a panel at the left of a wide screen.
    pub fn text_panel(&mut self, ui: &mut Ui, view: &mut View, address: Option<&str>) {
        let width = 4.0 * (0.085 * ui.available_width()).clamp(95.0, 140.0).round();
        Panel::left("lesson").frame(side_frame(ui)).resizable(false).exact_size(width).show(ui, |ui| {
            landmark(ui, egui::Role::Article, "The lesson");
            contents::show(ui, view);
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.set_width(ui.available_width() - 8.0);
                self.text(ui, view, false);
                self.ending(ui, view, address);
            });
        });
    }

    /// The text at the top of a column, for the demo to follow.
    pub fn stacked_text(&mut self, ui: &mut Ui, view: &mut View) {
        ui.set_max_width(ui.available_width().min(820.0));
        contents::show(ui, view);
        self.text(ui, view, true);
        ui.separator();
    }

    fn text(&mut self, ui: &mut Ui, view: &mut View, is_above_figure: bool) {
        let id = DemoId { lesson: view.lesson, tried: view.tried };
        let before = self.read.replace(id).unwrap_or(id);
        if before.lesson != id.lesson {
            ui.scroll_to_rect(ui.max_rect().with_max_y(ui.max_rect().top()), Some(Align::Min));
        }
        ui.push_id(id.lesson, |ui| prose::show(ui, source(id.lesson), &mut view.tried));
        view.lessons_done.extend((view.tried && !id.tried).then_some(id.lesson));
        if is_above_figure && before == (DemoId { tried: false, ..id }) && id.tried {
            // The verdict's last lines stay in view above the figure.
            ui.scroll_to_rect(
                ui.cursor().translate(egui::vec2(0.0, -VERDICT_HEIGHT)).with_max_y(ui.cursor().top()),
                Some(Align::Min),
            );
        }
    }

    /// What follows the text, or in a column the demo.
    pub fn ending(&self, ui: &mut Ui, view: &mut View, address: Option<&str>) {
        write_it::offer(ui, view);
        onward(ui, view, address);
        prose::papers(ui, source(view.lesson));
    }

    pub fn demo(&mut self, ui: &mut Ui, demo: Option<&mut LessonDemo>, pair: &mut GaussianPair) {
        let Some(demo) = demo else { return };
        let panels = &mut self.panels;
        if panels.demo != Some(demo.id) {
            *panels = DemoPanels { demo: Some(demo.id), ..DemoPanels::default() };
        }
        demo.model.iter_mut().for_each(|model| banner::error(ui, &mut model.error));
        let session = demo.model.as_ref().and_then(|model| banner::session_or_note(ui, model));
        let height = (ui.clip_rect().height() - 8.0).min(ui.available_width() + 220.0);
        match (demo.spec.kind, session) {
            (DemoKind::Gaussians { product }, _) => gaussians::show(ui, pair, product),
            (DemoKind::Page(page), Some(session)) => objective::page(ui, session, page),
            (DemoKind::Algorithm { sampling }, Some(session)) => {
                panels.algorithm.show(ui, session, sampling, demo.reduced_motion)
            }
            (DemoKind::Stage(above), Some(session)) => figures::stage(ui, &mut panels.explore, session, above, height),
            (DemoKind::TrueStep, Some(session)) => {
                transport::keys(ui, session);
                true_step_figure::show(ui, session, height);
            }
            (DemoKind::Flows(page), Some(session)) => panels.flows.page(ui, session, page),
            (DemoKind::Orders, Some(session)) => orders(ui, session),
            (DemoKind::Straightness, Some(session)) => before_and_after(ui, session),
            (DemoKind::Shares, Some(session)) => shares::show(ui, session),
            (DemoKind::PaperFigures, Some(session)) => paper_figures(ui, session),
            (_, None) => {}
        }
    }
}

fn paper_figures(ui: &mut Ui, session: &Session) {
    let shown = session.choices.paper.in_lesson;
    if let Some(figure) = objective::paper::choose(ui, Some(session), Some(shown)) {
        session.choose(|choices| choices.paper.in_lesson = figure);
    }
    ui.separator();
    objective::paper::show(ui, session, shown);
}

fn onward(ui: &mut Ui, view: &mut View, address: Option<&str>) {
    let lesson = view.lesson;
    if let Some(place) = place_of(lesson) {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if let Some(next) = LESSONS.get(place + 1)
                && primary_button(ui, "Next lesson", 104.0, title(next.source))
            {
                contents::open(view, next.id);
            }
            if let Some(address) = address.filter(|_| button(ui, "Copy its link", "A link that opens this lesson.")) {
                ui.ctx().copy_text(format!("{address}?lesson={lesson}"));
            }
        });
        note(ui, "Lessons use shipped models, so your own run is safe.");
    }
}
