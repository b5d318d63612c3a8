//! The frame around the tabs.

use egui::{CentralPanel, Panel, ScrollArea, Ui};

use super::title_bar::TitleBar;
use super::{Part, Tab, View, Workspace, banners, dialogs, status_bar};
use crate::ui::break_it;
use crate::ui::compare::Compare;
use crate::ui::explore::{Explore, transport};
use crate::ui::files::import_dialog;
use crate::ui::lessons::Lessons;
use crate::ui::network::NetworkTab;
use crate::ui::objective::ObjectiveTab;
use crate::ui::settings::Controls;
use crate::ui::widgets::layout::{page_frame, side_frame, strip_frame};

/// Below this width the panels are stacked.
const WIDE: f32 = 960.0;
const LARGE_TYPE: f32 = 1.3;
/// A wider window than this, in the system's own points, has everything enlarged to match.
const WIDEST: f32 = 2000.0;

#[derive(Default)]
pub struct Screen {
    title_bar: TitleBar,
    controls: Controls,
    explore: Explore,
    objective: ObjectiveTab,
    network: NetworkTab,
    compare: Compare,
    lessons: Lessons,
    /// As last set, so that the user's own zooming lasts.
    zoom: f32,
}

impl Screen {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        self.adapt(ui.ctx(), &workspace.view);
        let view = workspace.view.clone();
        let wide = ui.available_width() >= WIDE;
        if view.shows(Part::Tabs) {
            Panel::top("title").frame(strip_frame(ui)).show(ui, |ui| self.title_bar.show(ui, workspace));
        }
        if view.shows(Part::Status) {
            Panel::bottom("status").frame(strip_frame(ui)).show(ui, |ui| status_bar::show(ui, &workspace.main));
        }
        let on_main = matches!(view.tab, Tab::Explore | Tab::Objective | Tab::Network);
        if matches!(view.tab, Tab::Objective | Tab::Network) {
            transport::keys(ui, &mut workspace.main);
        }
        let controlled = on_main && [Part::Data, Part::Model, Part::Sampler].into_iter().any(|part| view.shows(part));
        if wide && controlled {
            Panel::left("controls").frame(side_frame(ui)).resizable(false).exact_size(232.0).show(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.controls.show(ui, workspace));
            });
        }
        // With nothing to stack below it, an embedded stage fills its frame at any width.
        let alone = !controlled && ![Part::Step, Part::Progress, Part::Plots].into_iter().any(|part| view.shows(part));
        match view.tab {
            Tab::Explore if wide || alone => self.explore.show(ui, workspace),
            Tab::Lessons if wide => self.lessons.show(ui, workspace),
            tab => {
                let page = |ui: &mut Ui| self.page(ui, workspace, controlled && !wide);
                let scrolled = ScrollArea::vertical().id_salt(tab.to_string()).auto_shrink(false);
                CentralPanel::default().frame(page_frame(ui)).show(ui, |ui| scrolled.show(ui, page));
            }
        }
        self.controls.dialogs(ui.ctx(), workspace);
        import_dialog::show(ui.ctx(), workspace);
        dialogs::confirm_change(ui.ctx(), &mut workspace.main);
    }

    fn page(&mut self, ui: &mut Ui, workspace: &mut Workspace, with_controls: bool) {
        let view = workspace.view.clone();
        banners::show(ui, workspace);
        match view.tab {
            Tab::Explore => self.explore.stacked_stage(ui, workspace.staged(), &view),
            Tab::Objective => self.objective.show(ui, &mut workspace.main, &mut workspace.view.page),
            Tab::Network => self.network.show(ui, &mut workspace.main),
            Tab::Compare => self.compare.show(ui, workspace),
            Tab::BreakIt => break_it::show(ui, workspace),
            Tab::Lessons => self.lessons.stacked(ui, workspace),
        }
        if with_controls {
            ui.separator();
            self.controls.show(ui, workspace);
        }
        if view.tab == Tab::Explore {
            self.explore.stacked_details(ui, workspace.staged(), &view);
        }
    }

    fn adapt(&mut self, context: &egui::Context, view: &View) {
        let width = context.content_rect().width() * context.zoom_factor();
        let zoom = ((4.0 * width / WIDEST).round() / 4.0).max(1.0) * if view.large { LARGE_TYPE } else { 1.0 };
        if std::mem::replace(&mut self.zoom, zoom) != zoom {
            context.set_zoom_factor(zoom);
        }
        view.dark.into_iter().for_each(|dark| context.set_theme(egui::Theme::from_dark_mode(dark)));
    }
}
