//! The Lessons tab: the derivation, with a live figure for each chapter.

mod algorithms;
mod gaussians;
pub mod prose;
pub mod scenes;
pub mod text;

use egui::{CentralPanel, Panel, ScrollArea, Ui};

use crate::ui::explore::Explore;
use crate::ui::objective::ObjectiveTab;
use crate::ui::settings::{Draft, sampler};
use crate::ui::shell::{View, Workspace, banners};
use crate::ui::widgets::layout::{page_frame, side_frame};
use crate::ui::widgets::{Named as _, button, note, primary_button};
pub use scenes::{LESSONS, Live};
use text::{GLOSSARY, title};

#[derive(Default)]
pub struct Lessons {
    gaussians: gaussians::Gaussians,
    /// The state of the live view, and the scene that it is for.
    live: Option<((usize, bool), LiveState)>,
}

#[derive(Default)]
struct LiveState {
    explore: Explore,
    objective: ObjectiveTab,
    draft: Draft,
    algorithms: algorithms::Algorithms,
}

fn source(lesson: usize) -> &'static str {
    LESSONS.get(lesson).map_or(GLOSSARY, |lesson| lesson.source)
}

impl Lessons {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let lesson = workspace.view.lesson;
        if lesson == LESSONS.len() {
            let page =
                |ui: &mut Ui| ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.stacked(ui, workspace));
            CentralPanel::default().frame(page_frame(ui)).show(ui, page);
            return;
        }
        let width = (0.34 * ui.available_width()).clamp(380.0, 560.0);
        Panel::left("lesson").frame(side_frame(ui)).resizable(false).exact_size(width).show(ui, |ui| {
            chapters(ui, &mut workspace.view);
            ScrollArea::vertical().id_salt(lesson).auto_shrink(false).show(ui, |ui| {
                ui.set_width(ui.available_width() - 8.0);
                text(ui, workspace);
            });
        });
        CentralPanel::default().frame(page_frame(ui)).show(ui, |ui| {
            banners::show(ui, workspace);
            ScrollArea::vertical().id_salt(lesson).auto_shrink(false).show(ui, |ui| self.live(ui, workspace));
        });
    }

    pub fn stacked(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        ui.set_max_width(ui.available_width().min(820.0));
        chapters(ui, &mut workspace.view);
        ui.push_id(workspace.view.lesson, |ui| text(ui, workspace));
        ui.separator();
        self.live(ui, workspace);
    }

    fn live(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let Some(classroom) = &mut workspace.classroom else { return };
        self.live.take_if(|(place, _)| *place != classroom.place);
        let (_, state) = self.live.get_or_insert_with(|| (classroom.place, LiveState::default()));
        classroom.session.iter_mut().for_each(|session| banners::error(ui, session));
        match (classroom.scene.live, &mut classroom.session) {
            (Live::Gaussians { product }, _) => self.gaussians.show(ui, product),
            (Live::Page(page), Some(session)) => state.objective.page(ui, session, page),
            (Live::Algorithm { sampling }, Some(session)) => {
                state.algorithms.show(ui, session, sampling, workspace.view.calm)
            }
            (Live::Stage, Some(session)) => {
                let view = View::default();
                let height = ui.clip_rect().height() - 8.0;
                let mut details = |ui: &mut Ui, explore: &mut Explore, session: &mut _| {
                    explore.inspector.show(ui, session);
                    ui.separator();
                    state.draft.edit(ui, session, sampler::show);
                };
                if ui.available_width() < 760.0 {
                    state.explore.stacked_stage(ui, session, &view);
                    return details(ui, &mut state.explore, session);
                }
                let column = egui::Layout::top_down(egui::Align::Min);
                ui.horizontal_top(|ui| {
                    let size = egui::vec2(ui.available_width() - 318.0, height);
                    ui.allocate_ui_with_layout(size, column, |ui| {
                        state.explore.stage(ui, session, &view, height.min(size.x + 200.0))
                    });
                    ui.add_space(8.0);
                    ui.allocate_ui_with_layout(egui::vec2(300.0, height), column, |ui| {
                        details(ui, &mut state.explore, session)
                    });
                });
            }
            (_, None) => {}
        }
    }
}

fn chapters(ui: &mut Ui, view: &mut View) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for lesson in 0..=LESSONS.len() {
            let (label, name) = if lesson < LESSONS.len() {
                ((lesson + 1).to_string(), format!("Lesson {}", lesson + 1))
            } else {
                ("Glossary".into(), "Glossary".into())
            };
            if ui.selectable_value(&mut view.lesson, lesson, label).named(&name, title(source(lesson))).changed() {
                view.tried = false;
            }
        }
    });
}

fn text(ui: &mut Ui, workspace: &mut Workspace) {
    let lesson = workspace.view.lesson;
    let view = &mut workspace.view;
    prose::show(ui, source(lesson), &mut view.tried);
    if lesson < LESSONS.len() {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if lesson + 1 < LESSONS.len() && primary_button(ui, "Next lesson", 104.0, title(source(lesson + 1))) {
                view.lesson = lesson + 1;
                view.tried = false;
            }
            if let Some(address) =
                workspace.file_host.address().filter(|_| button(ui, "Copy its link", "A link that opens this lesson."))
            {
                ui.ctx().copy_text(format!("{address}?lesson={}", lesson + 1));
            }
        });
        note(ui, "Lessons use shipped models, so your own run is safe.");
    }
}
