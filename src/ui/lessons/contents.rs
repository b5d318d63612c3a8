//! The lessons by title, and how many of them the reader has done.

use egui::{RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::text::{GLOSSARY, title};
use super::{LESSONS, place_of};
use crate::ui::view::{LessonId, View};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, selectable};

pub fn source(lesson: LessonId) -> &'static str {
    place_of(lesson).map_or(GLOSSARY, |place| LESSONS[place].source)
}

pub fn open(view: &mut View, lesson: LessonId) {
    view.tried &= view.lesson == lesson;
    view.lesson = lesson;
}

fn is_done(view: &View, lesson: LessonId) -> bool {
    view.lessons_done.contains(&lesson)
}

pub fn show(ui: &mut Ui, view: &mut View) {
    ui.horizontal(|ui| {
        ui.menu_button("Contents", |ui| titles(ui, view)).response.named("Contents", "Every lesson by its title.");
        if selectable(ui, view.lesson == LessonId::Glossary, "Glossary")
            .named("Glossary", "Every symbol and its meaning.")
            .clicked()
        {
            open(view, LessonId::Glossary);
        }
        let done = LESSONS.iter().filter(|lesson| is_done(view, lesson.id)).count();
        let here = place_of(view.lesson)
            .map_or_else(String::new, |place| format!("Lesson {} of {} · ", place + 1, LESSONS.len()));
        note(ui, format!("{here}{done} done")).on_hover_text("A lesson is done once you have tried its prediction.");
    });
    progress(ui, view);
}

fn titles(ui: &mut Ui, view: &mut View) {
    for (number, lesson) in (1..).zip(LESSONS.iter().map(|lesson| lesson.id)) {
        let title = title(source(lesson));
        let text = format!("{number}.  {title}");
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
        for (number, lesson) in (1..).zip(LESSONS.iter().map(|lesson| lesson.id)) {
            let (rect, response) = ui.allocate_exact_size(vec2(width.floor(), 20.0), Sense::click());
            let name = format!("Lesson {number}");
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, view.lesson == lesson, &name));
            let colour = match is_done(view, lesson) {
                _ if view.lesson == lesson => palette.state,
                true => palette.estimate,
                false => palette.rule,
            };
            let is_marked = view.lesson == lesson || response.hovered() || response.has_focus();
            ui.painter().rect_filled(rect.shrink2(vec2(1.5, if is_marked { 5.0 } else { 7.0 })), 3, colour);
            if response.named(&name, &format!("{number}. {}", title(source(lesson)))).clicked() {
                open(view, lesson);
            }
        }
    });
}
