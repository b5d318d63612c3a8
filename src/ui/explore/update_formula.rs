//! The step at the cursor, typeset: in symbols, with its coefficients, and with one item's values.

use egui::Ui;

use crate::diffusion::{Output, SamplerKind, Transition, Variance};
use crate::lab::{ChainRequest, Denoiser, Example, Inspection};
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::numbers::{number, tex_number};
use crate::ui::session::Session;
use crate::ui::widgets::theme::Palette;

const SIZE: f32 = 15.0;

/// The symbols, each in its colour.
struct Symbols {
    x: String,
    noise: String,
    estimate: String,
    previous: String,
    mean: String,
    z: String,
}

impl Symbols {
    fn new(palette: &Palette) -> Self {
        Self {
            x: tinted(palette.state, "x_t"),
            noise: tinted(palette.noise, r"\hat\varepsilon"),
            estimate: tinted(palette.estimate, r"\hat x_0"),
            previous: tinted(palette.estimate, r"\hat x_0'"),
            mean: tinted(palette.mean, r"\mu"),
            z: tinted(palette.kick, "z"),
        }
    }
}

fn line(ui: &mut Ui, tex: &str, help: &str) {
    formula(ui, tex, SIZE).on_hover_text(help);
}

/// ± factor × symbol, or nothing if the factor is 0.
fn term(factor: f64, symbol: &str) -> String {
    let sign = if factor < 0.0 { '-' } else { '+' };
    if factor == 0.0 { String::new() } else { format!(r"{sign}{}\,{symbol}", tex_number(factor.abs(), 4)) }
}

fn sum(terms: &[(f64, &str)]) -> String {
    terms.iter().map(|&(factor, symbol)| term(factor, symbol)).collect::<String>().trim_start_matches('+').to_owned()
}

fn value(colour: egui::Color32, value: f32) -> String {
    tinted(colour, &format!("({})", tex_number(value.into(), 4)))
}

/// `followed` is an inspected item and the index of the value to fill in.
pub fn reverse(
    ui: &mut Ui,
    session: &Session,
    request: &ChainRequest,
    step: &Transition,
    followed: Option<(&Inspection, usize)>,
) {
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
    let sampler = &session.training.experiment.sampler;
    let Symbols { x, noise, estimate, previous, mean, z } = Symbols::new(&palette);
    let t = step.from;
    let s = if step.to + 1 == step.from { "{t-1}" } else { "s" };

    if request.guidance != 1.0 {
        let tex = format!(
            r"{noise} = \hat\varepsilon_{{\text{{none}}}} + {}\,(\hat\varepsilon_{{\text{{class}}}} - \hat\varepsilon_{{\text{{none}}}})",
            tex_number(request.guidance, 2)
        );
        line(
            ui,
            &tex,
            "Guidance: start from the prediction without the class, and move toward the one with it, or beyond.",
        );
    }
    let solved = format!(r"({x} - \sqrt{{1-\bar\alpha_t}}\,{noise})\,/\sqrt{{\bar\alpha_t}}");
    match &request.denoiser {
        Denoiser::Network(frozen) => {
            let (tex, help) = match frozen.output {
                Output::Epsilon => {
                    (solved, "The forward jump, solved for x₀, with the network's ε̂ in the place of the true noise.")
                }
                Output::V => (
                    format!(r"\sqrt{{\bar\alpha_t}}\,{x} - \sqrt{{1-\bar\alpha_t}}\,\hat v"),
                    "The network predicts v, from which follow the estimate x̂₀ of the clean data and the noise ε̂ that it implies.",
                ),
                Output::X0 => (format!(r"x_\theta({x}, t)"), "The network predicts the clean data itself."),
                Output::Mean => (
                    format!(
                        r"\tfrac{{(1-\bar\alpha_t)\,\mu_\theta - \sqrt{{\alpha_t}}(1-\bar\alpha_{{t-1}})\,{x}}}{{\sqrt{{\bar\alpha_{{t-1}}}}\,\beta_t}}"
                    ),
                    "The network predicts the mean of one step. This solves the posterior's mean for x₀.",
                ),
            };
            line(
                ui,
                &if request.clip {
                    format!(r"{estimate} = \text{{clip}}\big[{tex}\big]")
                } else {
                    format!("{estimate} = {tex}")
                },
                help,
            );
        }
        Denoiser::Exact | Denoiser::Known(_) => line(
            ui,
            &format!(
                r"{estimate} = \textstyle\sum_i w_i x_i,\;\; w_i \propto e^{{-\|{x} - \sqrt{{\bar\alpha_t}}x_i\|^2 / 2(1-\bar\alpha_t)}}"
            ),
            "The training items, averaged by how likely each is to have led to xₜ.",
        ),
    }

    let (rule, help) = match sampler.kind {
        SamplerKind::Ddpm => {
            let [alpha, beta] =
                [r"\alpha", r"\beta"].map(|symbol| if s == "s" { symbol.to_owned() } else { format!("{symbol}_t") });
            (
                format!(
                    r"\frac{{1}}{{\sqrt{{{alpha}}}}}\Big({x} - \frac{{{beta}}}{{\sqrt{{1-\bar\alpha_t}}}}\,{noise}\Big)"
                ),
                "The mean of the posterior, with x̂₀ for x₀. A stride from t to s has α = ᾱₜ/ᾱₛ and β = 1 − α.",
            )
        }
        SamplerKind::Ddim => (
            format!(r"\sqrt{{\bar\alpha_{s}}}\,{estimate} + \sqrt{{1-\bar\alpha_{s}-\sigma^2}}\,{noise}"),
            "The forward jump to the next time, from x̂₀ and with ε̂ as most of its noise. σ is η √β̃.",
        ),
        SamplerKind::DpmSolver => {
            let target = if step.from_previous == 0.0 {
                estimate.clone()
            } else {
                format!(r"\big({estimate} + \tfrac{{h}}{{2h'}}({estimate} - {previous})\big)")
            };
            (
                format!(
                    r"\sqrt{{\tfrac{{1-\bar\alpha_{s}}}{{1-\bar\alpha_t}}}}\,{x} + \sqrt{{\bar\alpha_{s}}}\,(1-e^{{-h}})\,{target}"
                ),
                "h is half this step's rise in log SNR. A prime marks the step before, which the first and last steps do without.",
            )
        }
    };
    line(ui, &format!("{mean} = {rule}"), help);
    let variance = match sampler.kind {
        _ if step.sigma == 0.0 => "0",
        SamplerKind::Ddpm if sampler.variance == Variance::Beta => r"\beta",
        SamplerKind::Ddpm if step.log_variance_gap != 0.0 => r"\beta^f\tilde\beta^{1-f}",
        SamplerKind::Ddpm => r"\tilde\beta",
        _ => r"\eta^2\tilde\beta",
    };
    line(
        ui,
        &format!(r"x_{s} = {mean} + {},\quad \sigma^2 = {variance}", tinted(palette.kick, r"\sigma z")),
        "The mean plus fresh standard normal noise z. The step that lands on t = 0 adds none.",
    );

    let start = tinted(palette.state, &format!("x_{{{t}}}"));
    let learned = format!(r"e^{{{}f}}{z}", tex_number(step.log_variance_gap / 2.0, 2));
    let z = if step.log_variance_gap == 0.0 { z } else { learned };
    let right = sum(&[
        (step.from_x, &start),
        (step.from_estimate, &estimate),
        (step.from_previous, &previous),
        (step.sigma, &z),
    ]);
    let help = format!("The same step with the coefficients that run. Here ᾱₜ = {}.", number(schedule.alpha_bar(t), 4));
    line(ui, &format!("x_{{{}}} = {right}", step.to), &help);
    let Some((item, at)) = followed else { return };
    let (terms, help) = match request.inpainting.as_ref().filter(|inpainting| inpainting.mask[at] != 0.0) {
        Some(kept) => (
            vec![
                (schedule.signal(step.to), palette.text, kept.known[at]),
                (schedule.spread(step.to), palette.kick, item.z[at]),
            ],
            "This value is kept: the step's result is replaced by the known value, noised to the new time.",
        ),
        None => (
            vec![
                (step.from_x, palette.state, item.x[at]),
                (step.from_estimate, palette.estimate, item.estimate[at]),
                (step.from_previous, palette.estimate, item.previous[at]),
                (item.sigma[at], palette.kick, item.z[at]),
            ],
            "The same step with the values that ran.",
        ),
    };
    // Two terms to a line keep it legible.
    let terms: Vec<String> = terms
        .into_iter()
        .map(|(factor, colour, ran)| term(factor, &value(colour, ran)))
        .filter(|term| !term.is_empty())
        .collect();
    let (first, second) = terms.split_at(terms.len().min(2));
    line(ui, &format!(r"\quad = {}", first.concat().trim_start_matches('+')), help);
    line(ui, &format!(r"\quad {{}}{} = {}", second.concat(), tex_number(item.next[at].into(), 4)), help);
}

pub fn forward(ui: &mut Ui, session: &Session, t: usize, example: Option<(&Example, usize)>) {
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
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
    line(
        ui,
        &format!(r"{x} = \sqrt{{\bar\alpha_t}}\,{clean} + \sqrt{{1-\bar\alpha_t}}\,{noise}"),
        "The forward jump: t steps at once. ᾱₜ is the product of 1 − β up to t, and ε is standard normal noise.",
    );
    let combined = |clean: &str, noise: &str| sum(&[(schedule.signal(t), clean), (schedule.spread(t), noise)]);
    line(
        ui,
        &format!("{} = {}", tinted(palette.state, &format!("x_{{{t}}}")), combined(&clean, &noise)),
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
