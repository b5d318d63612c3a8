//! The transition at the cursor, typeset: in symbols, with its coefficients, and with one item's values.
//! Each sampler's own formula is beside its rule, in `src/diffusion/sampler/`.

use egui::{Color32, Ui};

use super::formula_lines::{glossed, line, sum, term, value};
use crate::compute::constants::LARGEST_PULL;
use crate::diffusion::formula::Notation;
use crate::diffusion::{Coordinates, Formula, Level, Output, Preconditioning, Sampler, Symbols, Transition};
use crate::lab::{ChainRequest, Denoiser, Inspection};
use crate::ui::figure::formula::tinted;
use crate::ui::figure::numbers::{number, tex_number};
use crate::ui::widgets::theme::Palette;

/// `followed` is an inspected item and the index of the value to fill in.
pub fn show(
    ui: &mut Ui,
    sampler: &Sampler,
    request: &ChainRequest,
    step: &Transition,
    followed: Option<(&Inspection, usize)>,
) {
    let symbols = symbols(&Palette::of(ui), step);
    if request.guidance_at(step.from) != 1.0 {
        guidance(ui, &symbols, request);
    }
    estimate(ui, &symbols, request, step.from);
    if request.steering.is_some() {
        pull(ui, &symbols, request, followed);
    }
    if let Some((item, at)) = followed
        && let Some(known) = request.inpainting.as_ref().and_then(|inpainting| inpainting.kept(at))
    {
        return kept_value(ui, &symbols, item, at, known);
    }
    update(ui, &symbols, sampler, step);
    coefficients(ui, &symbols, step);
    if let Some((item, at)) = followed {
        let palette = Palette::of(ui);
        let terms = [
            (step.from_x, palette.state, item.x[at]),
            (step.from_estimate, palette.estimate, item.estimate[at]),
            (step.from_previous, palette.estimate, item.previous[at]),
            (item.sigma[at], palette.kick, item.z[at]),
        ];
        values(ui, &terms, item.next[at]);
    }
}

/// A value that inpainting keeps takes the forward jump in place of the sampler's step.
fn kept_value(ui: &mut Ui, Symbols { to, .. }: &Symbols, item: &Inspection, at: usize, known: f32) {
    let palette = Palette::of(ui);
    let step = &item.step;
    let help = "This value is kept: the sampler's result is replaced by the known value, noised to the new time.";
    let kept = r"x_{\text{kept}}";
    let mean = tinted(palette.mean, r"\mu");
    let kick = tinted(palette.kick, r"\sigma z");
    line(ui, &format!(r"{mean} = \sqrt{{\bar\alpha_{{{to}}}}}\,{kept}"), help);
    line(ui, &format!(r"{} = {mean} + {kick},\quad \sigma^2 = 1-\bar\alpha_{{{to}}}", step.end().symbol(to)), help);
    let right = sum(&[(step.to.signal(), kept), (step.to.noise(), &tinted(palette.kick, "z"))]);
    line(ui, &format!("{} = {right}", step.end().numbered_symbol()), help);
    values(ui, &[(step.to.signal(), palette.text, known), (step.to.noise(), palette.kick, item.z[at])], item.next[at]);
}

fn symbols(palette: &Palette, step: &Transition) -> Symbols {
    Symbols {
        x: tinted(palette.state, &step.start().symbol("t")),
        noise: tinted(palette.noise, r"\hat\varepsilon"),
        estimate: tinted(palette.estimate, r"\hat x_0"),
        previous: tinted(palette.estimate, r"\hat x_0'"),
        y: tinted(palette.state, "y"),
        z: tinted(palette.kick, "z"),
        to: match step.from.time - step.to.time {
            0.0 => "t",
            1.0 => "t-1",
            _ => "s",
        },
    }
}

/// The two predictions that guidance mixes, each in TeX and in words.
pub fn guidance_names(request: &ChainRequest) -> [(&'static str, &'static str); 2] {
    if request.guide.is_some() {
        [
            (r"\hat\varepsilon_{\text{now}}", "The prediction of these weights."),
            (r"\hat\varepsilon_{\text{early}}", "The prediction of the earlier weights."),
        ]
    } else {
        [
            (r"\hat\varepsilon_{\text{class}}", "The prediction when told the class."),
            (r"\hat\varepsilon_{\text{none}}", "The prediction when not told the class."),
        ]
    }
}

fn guidance(ui: &mut Ui, Symbols { noise, .. }: &Symbols, request: &ChainRequest) {
    let [(strong, _), (weak, _)] = guidance_names(request);
    let help = "Guidance: start from the weaker prediction, and move toward the better one, or beyond.";
    line(ui, &format!(r"{noise} = {weak} + {}\,({strong} - {weak})", tex_number(request.guidance, 2)), help);
}

/// Guidance by a loss, as its own term.
fn pull(
    ui: &mut Ui,
    Symbols { estimate, .. }: &Symbols,
    request: &ChainRequest,
    followed: Option<(&Inspection, usize)>,
) {
    let colour = Palette::of(ui).mean;
    let pull = tinted(colour, r"\Delta");
    let ran = followed.map(|(item, at)| format!(" = {}", tinted(colour, &tex_number(item.pull[at].into(), 4))));
    let help = format!(
        "Taking the gradient of a loss ℓ from the score adds this to x̂₀, up to {LARGEST_PULL} in a value. ℓ is the strength times −log of the chance of the target, if x₀ is Gaussian around the network's own x̂₀ with variance 1 − ᾱₜ. Its gradient goes back through the network."
    );
    let formula = r"-(1-\bar\alpha_t)\,\nabla_{x_t}\ell\,/\sqrt{\bar\alpha_t}";
    glossed(ui, &format!("{pull} = {formula}{}", ran.unwrap_or_default()), "the pull", &help);
    let moved =
        if request.clip { format!(r"\text{{clip}}[{estimate} + {pull}]") } else { format!("{estimate} + {pull}") };
    glossed(ui, &format!(r"{estimate} \leftarrow {moved}"), "and ε̂ changes to match", &help);
}

/// How x̂₀ comes from the denoiser.
fn estimate(ui: &mut Ui, symbols: &Symbols, request: &ChainRequest, level: Level) {
    let Symbols { x, estimate, .. } = symbols;
    let Denoiser::Network(frozen) = &request.denoiser else {
        let weight = format!(r"e^{{-\|{x} - \sqrt{{\bar\alpha_t}}x_i\|^2 / 2(1-\bar\alpha_t)}}");
        let help = "The training items, averaged by how likely each is to have led to xₜ.";
        return line(ui, &format!(r"{estimate} = \textstyle\sum_i w_i x_i,\;\; w_i \propto {weight}"), help);
    };
    let output = frozen.named_output;
    // With guidance, ε̂ is the mixture on the line above.
    if output == Output::Epsilon && request.guidance_at(level) == 1.0 {
        let help = "The network is shown xₜ and t, and predicts the noise in xₜ. θ stands for its weights.";
        glossed(
            ui,
            &format!(r"{} = \varepsilon_\theta({x}, t)", symbols.noise),
            "the network's guess at the noise",
            help,
        );
    }
    if let Some((tex, gloss, help)) = own_output(output, symbols, level) {
        glossed(ui, &tex, gloss, &help);
    }
    if output == Output::V {
        let help = "The network predicts v = √ᾱₜ ε − √(1 − ᾱₜ) x₀, which is well scaled at every t.";
        glossed(ui, &format!(r"\hat v = v_\theta({x}, t)"), "its guess at √ᾱₜ ε − √(1 − ᾱₜ) x₀", help);
    }
    let (tex, help) = from_output(output, symbols, level);
    let tex = if request.clip && request.steering.is_none() { format!(r"\text{{clip}}\big[{tex}\big]") } else { tex };
    glossed(ui, &format!("{estimate} = {tex}"), "without that noise", help);
}

/// What the network of a model that is written in y or z is asked, with a gloss and its help.
fn own_output(
    output: Output,
    Symbols { x, y, estimate, noise, .. }: &Symbols,
    level: Level,
) -> Option<(String, &'static str, String)> {
    let as_y = format!(r"\;\; {y} = {}\,{x}", tex_number(Coordinates::Exploding.scale(level).min(f64::MAX), 4));
    let rescaled = "The network is shown the state rescaled to xₜ, and t.";
    Some(match output {
        Output::Score => (
            format!(r"\text{{score}} = s_\theta({y}, \sigma_t),{as_y}"),
            "the network's pull",
            format!("σₜ = √((1 − ᾱₜ)/ᾱₜ) is the noise in y. {rescaled}"),
        ),
        Output::Edm => {
            let Preconditioning { input, noise, .. } = Preconditioning::new(level.sigma(), Preconditioning::DEVIATION);
            let help = format!(
                "The factor is EDM's c_in. On a geometric schedule t is linear in its c_noise = ln σ / 4, which is {} here.",
                number(noise, 3)
            );
            (format!(r"F = F_\theta({}\,{y}, t),{as_y}", tex_number(input, 4)), "the network", help)
        }
        Output::Flow => (
            format!(
                r"\hat u = u_\theta(z_\tau, \tau),\;\; z_\tau = {}\,{x}",
                tex_number(Coordinates::Straight.scale(level), 4)
            ),
            "its guess at ε − x₀",
            format!("The state on the straight line is z = (1 − τ)x₀ + τε. {rescaled}"),
        ),
        Output::Typed(target) => {
            let notation = Notation { x, x0: estimate, eps: noise, z: "", previous: "t-1" };
            let help = "The network has learned this target. Together with xₜ, its output gives x̂₀ and ε̂.";
            (format!(r"\text{{output}} = {}", target.tex(&notation)), "the typed target", help.into())
        }
        Output::Epsilon | Output::V | Output::X0 | Output::Mean => return None,
    })
}

fn from_output(output: Output, Symbols { x, y, noise, .. }: &Symbols, level: Level) -> (String, &'static str) {
    match output {
        Output::Score => (
            format!(r"{y} + \sigma_t^2\,\text{{score}}"),
            "Tweedie's formula: the score points at the mean of the data that could have led here.",
        ),
        Output::Edm => {
            let Preconditioning { skip, output, .. } = Preconditioning::new(level.sigma(), Preconditioning::DEVIATION);
            (
                sum(&[(skip, y), (output, "F")]),
                "EDM's c_skip y + c_out F. The two factors keep the network's target at unit size.",
            )
        }
        Output::Flow => (
            format!(r"z_\tau - \tau\,\hat u,\;\; \tau = {}", tex_number(level.tau(), 4)),
            "Back along the straight line, all the way to τ = 0.",
        ),
        Output::Epsilon | Output::Typed(_) => (
            format!(r"({x} - \sqrt{{1-\bar\alpha_t}}\,{noise})\,/\sqrt{{\bar\alpha_t}}"),
            "The forward jump, solved for x₀, with the network's ε̂ in the place of the true noise.",
        ),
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
    }
}

/// The sampler's mean, and the noise that it adds.
fn update(ui: &mut Ui, symbols: &Symbols, sampler: &Sampler, step: &Transition) {
    let palette = Palette::of(ui);
    let (mean_tex, variance, about) = match (sampler.kind.rule().formula)(sampler, step, symbols) {
        Formula::Gaussian { mean, variance, about } => (mean, variance, about),
        Formula::Exploding { next, about } => return update_in_y(ui, symbols, step, &next, about),
        Formula::Whole { next, about } => {
            return line(ui, &format!("{} = {next}", step.end().symbol(symbols.to)), about);
        }
    };
    let mean = tinted(palette.mean, r"\mu");
    glossed(ui, &format!("{mean} = {mean_tex}"), "a step toward it", about);

    let next = step.end().symbol(symbols.to);
    let kick = tinted(palette.kick, r"\sigma z");
    let variance = if step.sigma == 0.0 { "0" } else { variance };
    let mut help = "The mean plus fresh standard normal noise z. The step that lands on t = 0 adds none.".to_owned();
    let mut gloss = if step.sigma == 0.0 { "no fresh noise" } else { "plus fresh noise z" }.to_owned();
    if symbols.to == "s" {
        help += " This is a stride of several steps, from t to s, with an α, a β and a β̃ of its own.";
        gloss = format!("s = {}, {gloss}", step.to);
    }
    glossed(ui, &format!(r"{next} = {mean} + {kick},\quad \sigma^2 = {variance}"), &gloss, &help);
}

fn update_in_y(ui: &mut Ui, Symbols { x, y, to, .. }: &Symbols, step: &Transition, next: &str, about: &str) {
    let [from_sigma, to_sigma] = [step.from, step.to].map(|level| tex_number(level.sigma().min(f64::MAX), 4));
    let landing = if step.from == step.to { String::new() } else { format!(r",\;\; \sigma_{{{to}}} = {to_sigma}") };
    let help = "This sampler is written in y = x₀ + σε, where σ = √((1 − ᾱ)/ᾱ). The chain keeps x = √ᾱ y.";
    line(ui, &format!(r"{y} = {x}/\sqrt{{\bar\alpha_t}},\;\; \sigma_t = {from_sigma}{landing}"), help);
    line(ui, &format!("y' = {next}"), about);
}

fn coefficients(ui: &mut Ui, Symbols { estimate, previous, .. }: &Symbols, step: &Transition) {
    let palette = Palette::of(ui);
    let start = tinted(palette.state, &step.start().numbered_symbol());
    let mut z = tinted(palette.kick, "z");
    if step.log_variance_gap != 0.0 {
        z = format!(r"e^{{{}f}}{z}", tex_number(step.log_variance_gap / 2.0, 2));
    }
    let right =
        sum(&[(step.from_x, &start), (step.from_estimate, estimate), (step.from_previous, previous), (step.sigma, &z)]);
    let help =
        format!("The same step with the coefficients that run. Here ᾱₜ = {}.", number(step.from.signal().powi(2), 4));
    line(ui, &format!("{} = {right}", step.end().numbered_symbol()), &help);
}

/// Each term is a factor, and a value that ran in its colour.
fn values(ui: &mut Ui, terms: &[(f64, Color32, f32)], result: f32) {
    let help = "The same step with the values that ran.";
    let terms = terms.iter().map(|&(factor, colour, ran)| term(factor, &value(colour, ran)));
    let terms: Vec<String> = terms.filter(|term| !term.is_empty()).collect();
    // Two terms to a line keep it legible.
    let (first, second) = terms.split_at(terms.len().min(2));
    line(ui, &format!(r"\quad = {}", first.concat().trim_start_matches('+')), help);
    line(ui, &format!(r"\quad {{}}{} = {}", second.concat(), tex_number(result.into(), 4)), help);
}
