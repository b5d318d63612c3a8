//! The forward jump, typeset: in symbols, with its coefficients, and with one example's values.

use egui::Ui;

use super::formula_lines::{glossed, line, sum, value};
use crate::diffusion::Level;
use crate::lab::Example;
use crate::ui::figure::formula::tinted;
use crate::ui::figure::numbers::tex_number;
use crate::ui::session::Session;
use crate::ui::widgets::theme::Palette;

/// `example` comes with the index of the value to fill in.
pub fn show(ui: &mut Ui, session: &Session, level: Level, example: Option<(&Example, usize)>) {
    let palette = Palette::of(ui);
    let x = tinted(palette.state, "x_t");
    let clean = tinted(palette.estimate, "x_0");
    let noise = tinted(palette.noise, r"\varepsilon");
    if session.choices.overlays.stepwise && example.is_none() {
        let tex = format!(
            r"{x} = \sqrt{{1-\beta_t}}\,x_{{t-1}} + \sqrt{{\beta_t}}\,{}",
            tinted(palette.noise, r"\varepsilon_t")
        );
        line(ui, &tex, "One forward step: shrink a little, and add a little fresh noise.");
    }
    glossed(
        ui,
        &format!(r"{x} = \sqrt{{\bar\alpha_t}}\,{clean} + \sqrt{{1-\bar\alpha_t}}\,{noise}"),
        "data plus noise",
        "The forward jump: t steps at once. ᾱₜ is the product of 1 − β up to t, and ε is standard normal noise.",
    );
    let combined = |clean: &str, noise: &str| sum(&[(level.signal(), clean), (level.noise(), noise)]);
    line(
        ui,
        &format!("{} = {}", tinted(palette.state, &format!("x_{{{level}}}")), combined(&clean, &noise)),
        "The same jump with its coefficients.",
    );
    let Some((example, at)) = example else { return };
    let right = combined(&value(palette.estimate, example.clean[at]), &value(palette.noise, example.noise[at]));
    line(
        ui,
        &format!("{} = {right}", tinted(palette.state, &tex_number(example.noisy[at].into(), 4))),
        "The same jump with the values that ran.",
    );
    let predicted = tinted(palette.mean, r"\varepsilon_\theta");
    let numbers = [example.weight, example.mean_square, example.loss()].map(|value| tex_number(value, 3));
    let tex = format!(
        r"w_t\,\text{{mean}}\,({noise} - {predicted})^2 = {} \cdot {} = {}",
        numbers[0], numbers[1], numbers[2]
    );
    line(ui, &tex, "This example's loss. A training step lowers the mean of this over a batch.");
}
