//! A lesson's text and its demo. `address` is the page's own, which a window does not have.

use egui::{Panel, ScrollArea, Ui};

use super::algorithms::AlgorithmStepper;
use super::gaussians::GaussianPair;
use super::list::DemoKind;
use super::text::{GLOSSARY, title};
use super::{DemoId, LESSONS, LessonDemo, prose};
use crate::ui::banner;
use crate::ui::explore::ExploreTab;
use crate::ui::objective::ObjectiveTab;
use crate::ui::session::Session;
use crate::ui::settings::{Draft, sampler};
use crate::ui::view::View;
use crate::ui::widgets::layout::side_frame;
use crate::ui::widgets::{Named as _, button, note, primary_button};

#[derive(Default)]
pub struct LessonsTab {
    /// These stay where they were dragged, from one demo to the next.
    gaussians: GaussianPair,
    panels: DemoPanels,
}

/// The panels' state, which starts afresh with each demo.
#[derive(Default)]
struct DemoPanels {
    demo: Option<DemoId>,
    explore: ExploreTab,
    objective: ObjectiveTab,
    draft: Draft,
    algorithm: AlgorithmStepper,
}

impl LessonsTab {
    /// The text as a panel at the left of a wide screen.
    pub fn text_panel(ui: &mut Ui, view: &mut View, address: Option<&str>) {
        let lesson = view.lesson;
        let width = (0.34 * ui.available_width()).clamp(380.0, 560.0);
        Panel::left("lesson").frame(side_frame(ui)).resizable(false).exact_size(width).show(ui, |ui| {
            chapters(ui, view);
            ScrollArea::vertical().id_salt(lesson).auto_shrink(false).show(ui, |ui| {
                ui.set_width(ui.available_width() - 8.0);
                text(ui, view, address);
            });
        });
    }

    /// The text at the top of a column, for the demo to follow.
    pub fn stacked_text(ui: &mut Ui, view: &mut View, address: Option<&str>) {
        ui.set_max_width(ui.available_width().min(820.0));
        chapters(ui, view);
        ui.push_id(view.lesson, |ui| text(ui, view, address));
        ui.separator();
    }

    pub fn demo(&mut self, ui: &mut Ui, demo: Option<&mut LessonDemo>) {
        let Some(demo) = demo else { return };
        let panels = &mut self.panels;
        if panels.demo != Some(demo.id) {
            *panels = DemoPanels { demo: Some(demo.id), ..DemoPanels::default() };
        }
        demo.session.iter_mut().for_each(|session| banner::error(ui, session));
        match (demo.spec.kind, &mut demo.session) {
            (DemoKind::Gaussians { product }, _) => self.gaussians.show(ui, product),
            (DemoKind::Page(page), Some(session)) => panels.objective.page(ui, session, page),
            (DemoKind::Algorithm { sampling }, Some(session)) => {
                panels.algorithm.show(ui, session, sampling, demo.reduced_motion)
            }
            (DemoKind::Stage, Some(session)) => panels.stage_and_details(ui, session),
            (_, None) => {}
        }
    }
}

impl DemoPanels {
    fn stage_and_details(&mut self, ui: &mut Ui, session: &mut Session) {
        let view = View::default();
        let height = ui.clip_rect().height() - 8.0;
        if ui.available_width() < 760.0 {
            self.explore.stacked_stage(ui, session, &view);
            return self.details(ui, session);
        }
        let column = egui::Layout::top_down(egui::Align::Min);
        ui.horizontal_top(|ui| {
            let size = egui::vec2(ui.available_width() - 318.0, height);
            let stage_height = height.min(size.x + 200.0);
            ui.allocate_ui_with_layout(size, column, |ui| self.explore.stage(ui, session, &view, stage_height));
            ui.add_space(8.0);
            ui.allocate_ui_with_layout(egui::vec2(300.0, height), column, |ui| self.details(ui, session));
        });
    }

    fn details(&mut self, ui: &mut Ui, session: &mut Session) {
        self.explore.inspector(ui, session);
        ui.separator();
        self.draft.edit(ui, session, sampler::show);
    }
}

fn source(lesson: usize) -> &'static str {
    LESSONS.get(lesson).map_or(GLOSSARY, |lesson| lesson.source)
}

fn chapters(ui: &mut Ui, view: &mut View) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for lesson in 0..=LESSONS.len() {
            let is_glossary = lesson == LESSONS.len();
            let label = if is_glossary { "Glossary".into() } else { (lesson + 1).to_string() };
            let name = if is_glossary { label.clone() } else { format!("Lesson {label}") };
            if ui.selectable_value(&mut view.lesson, lesson, label).named(&name, title(source(lesson))).changed() {
                view.tried = false;
            }
        }
    });
}

fn text(ui: &mut Ui, view: &mut View, address: Option<&str>) {
    let lesson = view.lesson;
    prose::show(ui, source(lesson), &mut view.tried);
    if lesson < LESSONS.len() {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if lesson + 1 < LESSONS.len() && primary_button(ui, "Next lesson", 104.0, title(source(lesson + 1))) {
                view.lesson = lesson + 1;
                view.tried = false;
            }
            if let Some(address) = address.filter(|_| button(ui, "Copy its link", "A link that opens this lesson.")) {
                ui.ctx().copy_text(format!("{address}?lesson={}", lesson + 1));
            }
        });
        note(ui, "Lessons use shipped models, so your own run is safe.");
    }
}
