//! The paper's two algorithms, with a field for each line that a formula decides.

use egui::{Frame, Label, RichText, Ui};

use super::writing::schedule_line;
use crate::diffusion::formula::{Line, TypedFormula};
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::formula_field::{checked, formula_field};
use crate::ui::view::{Lines, text_of};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{heading, note, segmented};

const SIZE: f32 = 14.0;

/// While `is_hidden`, no line has its check, which would give a prediction away.
pub fn show(ui: &mut Ui, lines: &mut Lines, is_hidden: bool) {
    let palette = Palette::of(ui);
    let x0 = tinted(palette.estimate, "x_0");
    let noise = tinted(palette.noise, r"\varepsilon");
    let guess = tinted(palette.noise, r"\hat\varepsilon");
    let state = tinted(palette.state, "x_t");
    ui.spacing_mut().item_spacing.y = 4.0;

    ui.horizontal(|ui| {
        heading(ui, "Schedule, with T = 1000");
        choose_schedule_line(ui, lines);
    });
    field(ui, lines, schedule_line(lines), is_hidden);

    ui.add_space(4.0);
    heading(ui, "Algorithm 1: training");
    let draws = format!(
        r"\text{{draw }} {x0} \text{{ from the data}},\; t \text{{ from }} 1 \ldots T,\; {noise} \sim \text{{N}}(0, I)"
    );
    formula(ui, &draws, SIZE);
    for line in [Line::Noising, Line::Target, Line::Weight] {
        field(ui, lines, line, is_hidden);
    }
    let step = format!(
        r"\text{{descend }} \nabla_\theta\, w_t\,\|{noise} - {guess}\|^2,\; \text{{with the }} {guess} \text{{ that the network's output implies}}"
    );
    formula(ui, &step, SIZE).on_hover_text("The network sees xₜ and t, and outputs its guess at the target.");

    ui.add_space(4.0);
    heading(ui, "Algorithm 2: sampling");
    let start = tinted(palette.state, "x_T");
    let fresh = tinted(palette.kick, "z");
    let walk = format!(
        r"{start} \sim \text{{N}}(0, I);\; \text{{for }} t = T \ldots 1,\; {fresh} \sim \text{{N}}(0, I) \text{{ if }} t > 1, \text{{ else }} 0"
    );
    formula(ui, &walk, SIZE);
    let estimate = tinted(palette.estimate, r"\hat x_0");
    formula(
        ui,
        &format!(r"\text{{ask the network for }} {guess} \text{{ and }} {estimate} \text{{ at }} {state}"),
        SIZE,
    );
    field(ui, lines, Line::Update, is_hidden);
    note(ui, format!("Change any line. Write as in Python, with {}.", Line::Update.names()));
}

fn choose_schedule_line(ui: &mut Ui, lines: &mut Lines) {
    let before = schedule_line(lines);
    let mut chosen = before;
    let choices = [
        (Line::Beta, "as βₜ", "Write the variance of each forward step."),
        (
            Line::AlphaBar,
            "as ᾱₜ",
            "Write the share of the data's variance that is left. It starts as the cosine schedule.",
        ),
    ];
    if segmented(ui, &mut chosen, &choices) {
        // βₜ's text is kept, since ᾱₜ only stands before it.
        match chosen {
            Line::AlphaBar => lines.insert(chosen, chosen.usual().into()),
            _ => lines.remove(&before),
        };
    }
}

fn field(ui: &mut Ui, lines: &mut Lines, line: Line, is_hidden: bool) {
    let palette = Palette::of(ui);
    let mut text = text_of(lines, line).to_owned();
    let check = checked(ui, line, &text, None);
    let frame = Frame::new().fill(palette.panel).corner_radius(6).inner_margin(6);
    frame.show(ui, |ui| {
        if formula_field(ui, line.label(), line, &mut text, (*check).as_ref().err()).changed() {
            lines.insert(line, text);
        }
        if let (Ok(verdict), true) = (&*check, lines.contains_key(&line) && !is_hidden) {
            // Another known target or weight is named too, but it is not the paper's line.
            let is_usual = || TypedFormula::parse(line, text_of(lines, line)).is_ok_and(|it| it.means_the_usual(line));
            let is_papers = verdict.is_equal() && (line == Line::Update || is_usual());
            let colour = if is_papers { palette.estimate } else { palette.text };
            ui.add(Label::new(RichText::new(verdict.words()).font(theme::small()).color(colour)).wrap());
        }
    });
}
