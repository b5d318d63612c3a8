//! The way from a lesson's formula to Break it, where it can be typed and run.

use egui::Ui;

use crate::diffusion::formula::Line;
use crate::ui::view::{LessonId, Tab, View};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::{button, note};

/// The lines that a lesson has derived, and the task in words.
pub fn task(lesson: LessonId) -> Option<(&'static [Line], &'static str)> {
    Some(match lesson {
        LessonId::Forward => (&[Line::Noising], "the jump from x₀ to xₜ"),
        LessonId::Reverse => (&[Line::Update], "a draw from the posterior, with the network's x0"),
        LessonId::Noise => (&[Line::Update], "the mean in terms of eps, plus fresh noise"),
        LessonId::Weights => (&[Line::Weight], "the bound's weight, with σₜ² = βₜ"),
        LessonId::Algorithms => (&[Line::Noising, Line::Target, Line::Update], "both algorithms"),
        LessonId::Guidance => (&[Line::Update], "DDIM's step"),
        LessonId::Score => (&[Line::Target], "the target that is σ times the score"),
        LessonId::Sde => (&[Line::Update], "a step of the reverse SDE, in x"),
        LessonId::Solvers => (&[Line::Update], "Euler's step, in x"),
        LessonId::Flow => (&[Line::Target], "the velocity u"),
        _ => return None,
    })
}

/// Its lines become blanks, and the others the paper's.
pub fn offer(ui: &mut Ui, view: &mut View) {
    let Some((lines, words)) = task(view.lesson) else { return };
    ui.add_space(6.0);
    ui.horizontal_wrapped(|ui| {
        if button(ui, "Write it yourself", "Type this formula in Break it, have it checked, and watch it run.") {
            view.replace_lines(lines.iter().map(|&line| (line, String::new())).collect());
            view.tab = Tab::BreakIt;
            view.slip = None;
        }
        note(ui, sentence(words));
    });
}
