//! The rules that have a name. Tests hold each formula here to the code that the name selects.

use serde::{Serialize, Serializer};

use super::Line;
use super::parser::parse;
use super::postfix::Postfix;
use super::table::{Row, Steps};
use crate::diffusion::{Sampler, SamplerKind, Variance};

const POSTERIOR_VARIANCE: &str = "((1 - abar_prev) / (1 - abar) * beta)";
const NOISE_MEAN: &str = "(x - beta / sqrt(1 - abar) * eps) / sqrt(alpha)";
const POSTERIOR_MEAN: &str =
    "sqrt(abar_prev) * beta / (1 - abar) * x0 + sqrt(alpha) * (1 - abar_prev) / (1 - abar) * x";
const REVERSE_SDE: &str = "(x - beta / sqrt(1 - abar) * eps + sqrt(beta) * z) / sqrt(alpha)";
const ESTIMATE: &str = "(x - sqrt(1 - abar) * eps) / sqrt(abar)";

#[derive(Clone, Debug, PartialEq)]
pub struct KnownRule {
    /// In the words of the flags that select it.
    pub name: String,
    /// As a sentence would have it.
    pub title: String,
    /// For an update, the built-in sampler, of one step.
    pub sampler: Option<Sampler>,
}

impl Serialize for KnownRule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

/// A rule with the usual ways of writing it, since a slip is made in one of those.
#[derive(Clone)]
pub struct Reference {
    pub rule: KnownRule,
    /// That of its writings. For a schedule it may be either.
    pub line: Line,
    pub writings: Vec<Postfix>,
}

impl Reference {
    fn new(line: Line, name: &str, title: &str, texts: &[impl AsRef<str>]) -> Self {
        let writings = texts.iter().map(|text| parse(line, text.as_ref()).expect("our formulas parse")).collect();
        Self { rule: KnownRule { name: name.into(), title: title.into(), sampler: None }, line, writings }
    }

    fn of_sampler(sampler: Sampler, name: &str, title: &str, texts: &[impl AsRef<str>]) -> Self {
        let mut reference = Self::new(Line::Update, name, title, texts);
        reference.rule.sampler = Some(sampler);
        reference
    }

    pub fn table(&self, steps: &Steps) -> Vec<Row> {
        steps.table(self.line, &self.writings[0])
    }

    pub fn gives(&self, steps: &Steps, table: &[Row]) -> bool {
        steps.gives(self.line, &self.writings[0], table)
    }
}

/// Those that a formula with this table could be.
pub fn references(line: Line, steps: &Steps, table: &[Row]) -> Vec<Reference> {
    let named = |kind: &str, rules: &[(&str, &str)]| {
        Vec::from_iter(
            rules.iter().map(|(name, text)| Reference::new(line, name, &format!("the {name} {kind}"), &[text])),
        )
    };
    match line {
        Line::Beta | Line::AlphaBar => schedules(),
        Line::Noising => vec![Reference::new(line, "forward-jump", "the forward jump", &[line.usual()])],
        Line::Target => named(
            "output",
            &[
                ("epsilon", "eps"),
                ("v", "sqrt(abar) * eps - sqrt(1 - abar) * x0"),
                ("x0", "x0"),
                ("mean", POSTERIOR_MEAN),
                ("score", "-eps"),
                ("edm", "sqrt(1 - abar) * x0 - sqrt(abar) * eps"),
                ("flow", "eps - x0"),
            ],
        ),
        Line::Weight => named(
            "weighting",
            &[
                ("simple", "1"),
                ("bound", "beta / (2 * alpha * (1 - abar))"),
                ("mean-error", "beta^2 / (alpha * (1 - abar))"),
                ("v-error", "1 / abar"),
                ("min-snr", "min(1, 5 * (1 - abar) / abar)"),
                ("flow-error", "(1 + sqrt((1 - abar) / abar))^2"),
            ],
        ),
        Line::Update => updates(eta_of(steps, table)),
    }
}

fn schedules() -> Vec<Reference> {
    let mut all = Vec::new();
    let mut add = |line, name: &str, remark: &str, text: &str| {
        all.push(Reference::new(line, name, &format!("the {name} schedule{remark}"), &[text]));
    };
    for (start, end, remark) in [("0.1/T", "20/T", ""), ("1e-4", "0.02", " from 0.0001 to 0.02")] {
        let along = "(t - 1) / (T - 1)";
        let families = [
            ("linear", format!("{start} + ({end} - {start}) * {along}")),
            ("quadratic", format!("(sqrt({start}) + (sqrt({end}) - sqrt({start})) * {along})^2")),
            ("sigmoid", format!("{start} + ({end} - {start}) / (1 + exp(6 - 12 * {along}))")),
        ];
        families.iter().for_each(|(name, text)| add(Line::Beta, name, remark, &format!("min({text}, 0.999)")));
    }
    add(Line::AlphaBar, "cosine", "", Line::AlphaBar.usual());
    add(Line::AlphaBar, "geometric", "", "1 / (1 + (0.002 * (80 / 0.002)^((t - 1) / (T - 1)))^2)");
    add(Line::AlphaBar, "flow", "", "1 / (1 + (t / (T + 1 - t))^2)");
    all
}

/// The η with which DDIM adds as much fresh noise as this update does in mid-chain.
fn eta_of(steps: &Steps, table: &[Row]) -> f64 {
    let t = steps.middle();
    let step = steps.0[t - 1].1;
    let eta = table[t - 1][2] / ((1.0 - step.previous_alpha_bar) / (1.0 - step.alpha_bar) * step.beta).sqrt();
    (eta * 1e9).round() / 1e9
}

fn updates(fitted_eta: f64) -> Vec<Reference> {
    let ddpm = |variance, symbol: &str, text: &str| {
        let texts = [NOISE_MEAN, POSTERIOR_MEAN].map(|mean| format!("{mean} + sqrt({text}) * z"));
        let sampler = Sampler { variance, ..Sampler::plain(SamplerKind::Ddpm, 1) };
        Reference::of_sampler(
            sampler,
            &format!("ddpm, variance {variance}"),
            &format!("DDPM with σₜ² = {symbol}"),
            &texts,
        )
    };
    let ddim = |eta: f64| {
        let rest = match eta {
            0.0 => "sqrt(1 - abar_prev) * eps".into(),
            _ => format!(
                "sqrt(1 - abar_prev - {eta}^2 * {POSTERIOR_VARIANCE}) * eps + {eta} * sqrt({POSTERIOR_VARIANCE}) * z"
            ),
        };
        let texts = ["x0", ESTIMATE].map(|estimate| format!("sqrt(abar_prev) * {estimate} + {rest}"));
        let sampler = Sampler { eta, ..Sampler::plain(SamplerKind::Ddim, 1) };
        let title = format!("DDIM with η = {}", (1e4 * eta).round() / 1e4);
        Reference::of_sampler(sampler, &format!("ddim, eta {eta}"), &title, &texts)
    };
    let mut all = vec![
        ddpm(Variance::Beta, "βₜ", "beta"),
        ddpm(Variance::Posterior, "β̃ₜ", POSTERIOR_VARIANCE),
        ddim(0.0),
        ddim(1.0),
        Reference::of_sampler(Sampler::plain(SamplerKind::Sde, 1), "sde", "the reverse SDE's step", &[REVERSE_SDE]),
    ];
    all.extend((0.0 < fitted_eta && fitted_eta < 1.0).then(|| ddim(fitted_eta)));
    all
}
