//! The lessons by title, and how many of them the reader has done.

use egui::{RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::LESSONS;
use super::text::{GLOSSARY, title};
use crate::ui::view::View;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note};

/// The glossary comes after the last.
pub fn source(lesson: usize) -> &'static str {
    LESSONS.get(lesson).map_or(GLOSSARY, |lesson| lesson.source)
}

pub fn open(view: &mut View, lesson: usize) {
    view.tried &= view.lesson == lesson;
    view.lesson = lesson;
}

fn is_done(view: &View, lesson: usize) -> bool {
    view.lessons_done >> lesson & 1 == 1
}

pub fn show(ui: &mut Ui, view: &mut View) {
    ui.horizontal(|ui| {
        ui.menu_button("Contents", |ui| titles(ui, view)).response.named("Contents", "Every lesson by its title.");
        if ui
            .selectable_label(view.lesson == LESSONS.len(), "Glossary")
            .named("Glossary", "Every symbol and its meaning.")
            .clicked()
        {
            open(view, LESSONS.len());
        }
        let done = (0..LESSONS.len()).filter(|&lesson| is_done(view, lesson)).count();
        let here = if view.lesson < LESSONS.len() {
            format!("Lesson {} of {} · ", view.lesson + 1, LESSONS.len())
        } else {
            String::new()
        };
        note(ui, format!("{here}{done} done")).on_hover_text("A lesson is done once you have tried its prediction.");
    });
    progress(ui, view);
}

fn titles(ui: &mut Ui, view: &mut View) {
    for (lesson, title) in LESSONS.iter().map(|lesson| title(lesson.source)).enumerate() {
        let text = format!("{}.  {title}", lesson + 1);
        let mark =
            RichText::new(if is_done(view, lesson) { "done" } else { "" }).small().color(Palette::of(ui).estimate);
        if ui.add(egui::Button::selectable(view.lesson == lesson, text).right_text(mark)).named(title, "").clicked() {
            open(view, lesson);
        }
    }
}

/// A bar with a part for each lesson.
fn progress(ui: &mut Ui, view: &mut View) {
    let palette = Palette::of(ui);
    let width = ui.available_width().min(560.0) / LESSONS.len() as f32;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for lesson in 0..LESSONS.len() {
            let (rect, response) = ui.allocate_exact_size(vec2(width.floor(), 20.0), Sense::click());
            let name = format!("Lesson {}", lesson + 1);
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, view.lesson == lesson, &name));
            let colour = match is_done(view, lesson) {
                _ if view.lesson == lesson => palette.state,
                true => palette.estimate,
                false => palette.rule,
            };
            let is_marked = view.lesson == lesson || response.hovered() || response.has_focus();
            ui.painter().rect_filled(rect.shrink2(vec2(1.5, if is_marked { 5.0 } else { 7.0 })), 3, colour);
            if response.named(&name, &format!("{}. {}", lesson + 1, title(source(lesson)))).clicked() {
                open(view, lesson);
            }
        }
    });
}
