//! The frame around the tabs. It hands each tab its part of the workspace.

use egui::scroll_area::{DragScroll, ScrollSource};
use egui::{CentralPanel, Panel, Role, ScrollArea, Ui};

use super::homework::HomeworkTasks;
use super::title_bar::TitleBar;
use super::tour_bar::TourBar;
use super::{Workspace, banners, questions, status_bar};
use crate::ui::break_it::BreakItTab;
use crate::ui::compare::CompareTab;
use crate::ui::explore::{ExploreTab, progress, transport};
use crate::ui::figure::chart;
use crate::ui::flows::FlowsTab;
use crate::ui::lessons::LessonsTab;
use crate::ui::network::NetworkTab;
use crate::ui::{banner, objective};

use crate::ui::settings::SettingsPanel;
use crate::ui::view::{LessonId, Region, Tab, View};
use crate::ui::widgets::is_touch;
use crate::ui::widgets::layout::{ask_for_stage, landmark, page_frame, side_frame, strip_frame};
use crate::ui::widgets::reading_order::Reserved;

/// Below this width the panels are stacked.
const WIDE: f32 = 960.0;
const PHONE: f32 = 600.0;
const MAIN: &str = "The tab in view";
const LARGE_TYPE: f32 = 1.3;
/// A window that is a quarter larger than this each way, in the system's own points, has everything enlarged to match.
const USUAL_SIZE: egui::Vec2 = egui::vec2(1440.0, 740.0);

#[derive(Default)]
pub struct Screen {
    title_bar: TitleBar,
    tour_bar: TourBar,
    homework: HomeworkTasks,
    break_it: BreakItTab,
    settings: SettingsPanel,
    explore: ExploreTab,

    network: NetworkTab,
    flows: FlowsTab,
    compare: CompareTab,
    lessons: LessonsTab,
    /// As last set, so that the user's own zooming lasts.
    zoom: f32,
}

impl Screen {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        self.set_zoom_and_theme(ui.ctx(), &workspace.view);
        if workspace.view.shows(Region::Tabs) {
            Panel::top("title").frame(strip_frame(ui)).show(ui, |ui| {
                landmark(ui, Role::Banner, "Tabs and menus");
                self.title_bar.show(ui, workspace);
            });
        }
        // On a phone the tour needs the room.
        let is_crowded = ui.available_width() < PHONE && workspace.tour.stop().is_some();
        if workspace.view.shows(Region::Status) && !(is_crowded && workspace.view.tab == Tab::Explore) {
            let training = workspace.main.session().map(|session| &session.training);
            Panel::bottom("status").frame(strip_frame(ui)).show(ui, |ui| {
                landmark(ui, Role::ContentInfo, "Status");
                status_bar::show(
                    ui,
                    &workspace.device,
                    training,
                    &workspace.files.autosaves,
                    &mut workspace.device_dialog,
                )
            });
        }
        self.homework.show(ui, workspace);
        let view = workspace.view.clone();
        chart::set_scales(ui.ctx(), view.log_scales.clone());
        let wide = ui.available_width() >= WIDE;
        self.tour_bar.show(ui, workspace);
        if let Some(session) = workspace.main.session().filter(|_| matches!(view.tab, Tab::Objective | Tab::Network)) {
            transport::keys(ui, session);
        }
        let has_settings = matches!(view.tab, Tab::Explore | Tab::Objective | Tab::Network | Tab::Flows)
            && view.shows_any(&[Region::Data, Region::Model, Region::Sampler, Region::Progress]);
        let settings = Panel::left("controls").frame(side_frame(ui)).exact_size(232.0);
        let settings = (wide && has_settings).then(|| Reserved::new(ui, settings));
        // With nothing to stack below it, an embedded stage fills its frame at any width.
        let stage_alone = !has_settings && !view.shows_any(&[Region::Step, Region::Plots]);
        match view.tab {
            Tab::Explore if wide || stage_alone => self.wide_explore(ui, workspace),
            Tab::Lessons if wide => self.wide_lessons(ui, workspace),
            tab => {
                // egui would learn of a touch screen from the first swipe, too late to scroll by it.
                let drag = if is_touch(ui) { DragScroll::Always } else { DragScroll::OnTouch };
                let source = ScrollSource { drag, ..ScrollSource::default() };
                let scrolled = ScrollArea::vertical().id_salt(tab.to_string()).auto_shrink(false).scroll_source(source);
                CentralPanel::default().frame(page_frame(ui)).show(ui, |ui| {
                    landmark(ui, Role::Main, MAIN);
                    // A figure's height follows its width, so a scroll bar that took room would come and go for ever.
                    let width = ui.available_width() - ui.spacing().scroll.allocated_width();
                    scrolled.show(ui, |ui| {
                        ui.set_max_width(width);
                        self.stacked(ui, workspace, has_settings && !wide);
                    })
                });
            }
        }
        if let Some(panel) = settings {
            panel.fill(ui, Role::Complementary, "Data, model and sampler", |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.settings(ui, workspace));
            });
        }
        workspace.view.log_scales = chart::scales(ui.ctx());
        if let Some(session) = workspace.main.session().filter(|_| view.tab == Tab::Explore) {
            self.explore.dialogs(ui.ctx(), session, &mut workspace.edited_items);
        }
        self.homework.finish(ui.ctx(), workspace);
        self.tour_bar.point(ui);
        workspace.device_dialog.show(ui.ctx(), &workspace.client);
        let Workspace { main, files, view, .. } = workspace;
        files.show_dialogs(ui.ctx(), main, view);
        questions::ask_before_replacing(ui.ctx(), main);
    }

    fn settings(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let Workspace { main, files, view, .. } = workspace;
        if let Some(spec) = self.settings.show(ui, main, files, view, progress::show) {
            main.propose(spec);
            ask_for_stage(ui);
            ui.ctx().request_repaint();
        }
    }

    fn wide_explore(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let view = workspace.view.clone();
        let side = ExploreTab::reserve_side_panel(ui, &view);
        CentralPanel::default().frame(page_frame(ui)).show(ui, |ui| {
            landmark(ui, Role::Main, MAIN);
            banners::show(ui, workspace);
            self.explore.stage_or_message(ui, &workspace.main, &view, ui.available_height(), false);
        });
        if let Some((panel, session)) = side.zip(workspace.main.session()) {
            panel.fill(ui, Role::Region, "This step", |ui| self.explore.side_panel(ui, session, &view));
        }
    }

    fn wide_lessons(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let lesson = workspace.view.lesson;
        let page = CentralPanel::default().frame(page_frame(ui));
        let scrolled = ScrollArea::vertical().auto_shrink(false);
        // The glossary has no demo to stand beside.
        if lesson == LessonId::Glossary {
            page.show(ui, |ui| {
                landmark(ui, Role::Main, MAIN);
                scrolled.show(ui, |ui| self.stacked_lessons(ui, workspace))
            });
            return;
        }
        self.lessons.text_panel(ui, &mut workspace.view, workspace.files.host.address().as_deref());
        page.show(ui, |ui| {
            landmark(ui, Role::Main, MAIN);
            banners::show(ui, workspace);
            scrolled
                .id_salt(lesson)
                .show(ui, |ui| self.lessons.demo(ui, workspace.lesson_demo.as_mut(), &mut workspace.view.gaussians));
        });
    }

    fn stacked_lessons(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        self.lessons.stacked_text(ui, &mut workspace.view);
        self.lessons.demo(ui, workspace.lesson_demo.as_mut(), &mut workspace.view.gaussians);
        self.lessons.ending(ui, &mut workspace.view, workspace.files.host.address().as_deref());
    }

    /// The tab as one scrolling column.
    fn stacked(&mut self, ui: &mut Ui, workspace: &mut Workspace, with_settings: bool) {
        let view = workspace.view.clone();
        banners::show(ui, workspace);
        match view.tab {
            Tab::Explore => self.explore.stacked(ui, &workspace.main, &view, workspace.tour.stop()),
            Tab::Objective => objective::show(ui, &workspace.main, &mut workspace.view.page),
            Tab::Network => {
                if let Some(session) = banner::session_or_note(ui, &workspace.main) {
                    self.network.show(ui, session, workspace.device.tiles, with_settings, view.reduced_motion);
                }
            }
            Tab::Flows => self.flows.show(ui, &workspace.main, &mut workspace.view.flows),
            Tab::Compare if workspace.main.session().is_some_and(|main| main.training.source.is_some()) => {
                let text = "Compare trains two new models on the open data, and this model was trained elsewhere. Choose a data set on the Explore tab.";
                crate::ui::widgets::layout::paragraph(ui, text);
            }
            Tab::Compare => {
                if let Some((main, comparison)) =
                    banner::session_or_note(ui, &workspace.main).zip(workspace.comparison.as_mut())
                {
                    self.compare.show(ui, comparison, main, &mut workspace.view.compare);
                }
            }
            Tab::BreakIt => self.break_it.show(ui, &mut workspace.view, workspace.slip_demo.as_mut()),
            Tab::Lessons => self.stacked_lessons(ui, workspace),
        }
        if with_settings {
            ui.separator();
            self.settings(ui, workspace);
        }
        self.tour_bar.reveal_stage(ui);
    }

    fn set_zoom_and_theme(&mut self, context: &egui::Context, view: &View) {
        let size = context.content_rect().size() * context.zoom_factor();
        let zoom =
            ((4.0 * (size / USUAL_SIZE).min_elem()).floor() / 4.0).max(1.0) * if view.large { LARGE_TYPE } else { 1.0 };
        if std::mem::replace(&mut self.zoom, zoom) != zoom {
            context.set_zoom_factor(zoom);
        }
        view.dark.into_iter().for_each(|dark| context.set_theme(egui::Theme::from_dark_mode(dark)));
    }
}
