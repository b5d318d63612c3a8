use rand::RngExt as _;
use serde_json::{Value, json};
use strum::VariantArray as _;

use super::effect::Effect;
use super::known::references;
use super::parser::DEEPEST_NESTING;
use super::postfix::Op;
use super::slips::Slip;
use super::symbol::{Function, Symbol};
use super::table::Steps;
use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::{
    BetaRange, Output, Sampler, SamplerKind, Schedule, ScheduleKind, ScheduleSettings, Spacing, Variance, Weighting,
};

const MEAN: &str = "(x - beta/sqrt(1-abar)*eps)/sqrt(alpha)";
const TILDE: &str = "((1-abar_prev)/(1-abar)*beta)";

fn typed(line: Line, text: &str) -> TypedFormula {
    TypedFormula::parse(line, text).unwrap_or_else(|fault| panic!("{text}: {fault}"))
}

fn schedule(kind: ScheduleKind, timesteps: usize) -> Schedule {
    Schedule::new(&ScheduleSettings::new(kind, timesteps)).unwrap()
}

fn verdict(line: Line, text: &str) -> Verdict {
    Verdict::of(line, typed(line, text), &schedule(ScheduleKind::Linear, 100)).unwrap()
}

fn matches(line: Line, text: &str) -> Vec<String> {
    verdict(line, text).matches.into_iter().map(|rule| rule.name).collect()
}

fn ddim(eta: f64) -> String {
    format!("sqrt(abar_prev)*x0 + sqrt(1 - abar_prev - {eta}**2*{TILDE})*eps + {eta}*sqrt({TILDE})*z")
}

#[test]
fn numbers_and_operators_mean_what_they_do_in_python() {
    let cases = [
        ("2 + 3*4 - 1", 13.0),
        ("8/4/2", 1.0),
        ("8 - 4 - 2", 2.0),
        ("-2^2", -4.0),
        ("2**-1", 0.5),
        ("2^3^2", 512.0),
        ("2 ** -1 ** 2 * 3", 1.5),
        ("- -+3", 3.0),
        (".5 + 1. + 1e-1 + 2E+1", 21.6),
        ("np.cos(math.pi) + torch.sin(π/2)*3", 2.0),
        ("log(exp(2)) + ln(1)", 2.0),
        ("min(1, 2) + torch.maximum(3, 4) + clip(7, 0, 5) + np.clip(-1, 0, 5)", 10.0),
        ("(1 + 3).sqrt().clamp(0, 1.5)", 1.5),
        ("√4 × 3² − 6÷2", 15.0),
        (" t\n/ T ", 0.3),
    ];
    for (text, value) in cases {
        let found = typed(Line::Beta, text).at(&Scalars::of_time(3, 10)).number;
        assert!((found - value).abs() < 1e-12, "{text} is {found}");
    }
}

#[test]
fn a_symbol_has_its_usual_spellings() {
    let spellings = [
        (Symbol::X, "x x_t xt xₜ x[t] x_{t}"),
        (Symbol::X0, "x0 x_0 x₀ x̂₀ x_{0} x0_hat pred_x0 x_start"),
        (Symbol::Eps, "eps epsilon ε ϵ ε̂ ε_θ eps_theta eps_pred"),
        (Symbol::Alpha, "alpha α αₜ alpha_t alphas[t]"),
        (Symbol::Beta, "beta β β_t betas[t]"),
        (Symbol::AlphaBar, "abar alpha_bar alpha_bar_t ᾱ ᾱₜ α\u{304} alphas_cumprod[t] α_bar"),
        (Symbol::PreviousAlphaBar, "abar_prev alpha_bar_prev alpha_bar_t_prev ᾱₜ₋₁ ᾱ_prev abar_{t-1} alpha_bar[t-1]"),
    ];
    for (symbol, all) in spellings {
        for spelling in all.split(' ') {
            let text = if symbol.is_tensor() { spelling.into() } else { format!("{spelling}*z") };
            assert_eq!(typed(Line::Update, &text).postfix().nodes[0].op, Op::Symbol(symbol), "{spelling}");
        }
    }
}

#[test]
fn a_refusal_points_at_its_place() {
    let deep = format!("{}x{}", "(".repeat(DEEPEST_NESTING + 1), ")".repeat(DEEPEST_NESTING + 1));
    let long = format!("x{}+z", " ".repeat(MOST_CHARACTERS - 1));
    let cases = [
        (Line::Update, "x - sigma*z", "sigma", "unknown name"),
        (Line::Update, "x_T", "x_T", "unknown name"),
        (Line::Update, "alpha[t-1]*x", "alpha[t-1]", "unknown name"),
        (Line::Update, "tan(t)*x", "tan", "unknown function"),
        (Line::Update, "x - eps(x, t)", "eps", "no function"),
        (Line::Update, "min(t)*x", "min", "two arguments, not 1"),
        (Line::Update, "sqrt*x", "sqrt", "needs brackets"),
        (Line::Update, "z + x*eps", "x*eps", "two tensors"),
        (Line::Update, "z + 1/x", "1/x", "divides by a tensor"),
        (Line::Update, "z + x^2", "x^2", "in a power"),
        (Line::Update, "z + clip(x0, -1, 1)", "clip(x0, -1, 1)", "inside a function"),
        (Line::Update, "2*(x + 1)", "(x + 1)", "plain number"),
        (Line::Update, "beta", "beta", "needs a tensor"),
        (Line::Noising, "x0 + z", "z", "no value in this line"),
        (Line::Weight, "eps", "eps", "no value in this line"),
        (Line::Beta, "1 - ᾱ", "ᾱ", "may use t and T"),
        (Line::Update, "√ᾱ x", "x", "needs an operator"),
        (Line::Update, "2eps", "eps", "needs an operator"),
        (Line::Update, "x + ", "+", "something after it"),
        (Line::Update, "x + * z", "*", "cannot stand here"),
        (Line::Update, "sqrt(abar*x", "(", "never closed"),
        (Line::Update, "x)", ")", "closes no bracket"),
        (Line::Update, "x_prev = x", "=", "right-hand side"),
        (Line::Update, r"\beta*x", r"\", "LaTeX"),
        (Line::Update, "1e999*x", "1e999", "too large"),
        (Line::Update, "  ", "", "empty"),
        (Line::Update, &deep, "(", "limit of 32"),
        (Line::Update, &long, "+z", "limit of 1000"),
    ];
    for (line, text, place, cause) in cases {
        let fault = TypedFormula::parse(line, text).expect_err(text);
        assert!(&text[fault.place.clone()] == place && fault.cause.contains(cause), "{text}: {fault}");
    }
    assert!(TypedFormula::parse(Line::Update, "β*x + y").unwrap_err().to_string().starts_with("at character 7, “y”"));
    typed(Line::Update, &deep[1..deep.len() - 1]);
    typed(Line::Update, &long[..MOST_CHARACTERS]);
}

#[test]
fn a_value_that_is_not_finite_is_refused_with_its_place_and_its_t() {
    let fault = |line, text| Verdict::of(line, typed(line, text), &usual_schedule()).unwrap_err().cause;
    assert_eq!(fault(Line::Update, "x + 2*sqrt(500 - t)*eps"), "“sqrt(500 - t)” is not finite at t = 501");
    assert_eq!(fault(Line::Weight, "1 + 1/(1 - abar_prev)"), "“1/(1 - abar_prev)” is not finite at t = 1");
    assert_eq!(fault(Line::Weight, "min(1, log(3 - t))"), "“log(3 - t)” is not finite at t = 3");
    assert!(fault(Line::Beta, "t/500").contains("gives β = 1 at t = 500"));
    assert!(fault(Line::AlphaBar, "t/T").contains("at t = 2, and ᾱ must fall"));
    // z is 0 on the last step, whatever it is multiplied by.
    assert!(Verdict::of(Line::Update, typed(Line::Update, "x + z/(t - 1)"), &usual_schedule()).is_ok());
}

#[test]
fn typed_ddpm_and_ddim_have_the_built_in_plans() {
    let built_in = |kind, variance, eta| Sampler { variance, eta, ..Sampler::plain(kind, 1) };
    let pairs = [
        (Line::Update.usual().into(), built_in(SamplerKind::Ddpm, Variance::Beta, 0.0)),
        (format!("{MEAN} + sqrt({TILDE})*z"), built_in(SamplerKind::Ddpm, Variance::Posterior, 0.0)),
        (format!("{MEAN} + sqrt(beta/alpha)*z"), built_in(SamplerKind::Sde, Variance::Beta, 0.0)),
        (ddim(0.0), built_in(SamplerKind::Ddim, Variance::Beta, 0.0)),
        (ddim(0.4), built_in(SamplerKind::Ddim, Variance::Beta, 0.4)),
    ];
    for kind in [ScheduleKind::Linear, ScheduleKind::Cosine, ScheduleKind::Geometric] {
        let schedule = schedule(kind, 200);
        for (text, sampler) in &pairs {
            let known = verdict(Line::Update, text).reference.sampler.unwrap();
            assert_eq!(Sampler { steps: 9, ..known }.plan(&schedule), Sampler { steps: 9, ..*sampler }.plan(&schedule));
            for (steps, spacing) in [(200, Spacing::Even), (13, Spacing::Quadratic), (9, Spacing::Karras)] {
                let theirs = Sampler { steps, spacing, ..*sampler };
                let ours = Sampler { kind: SamplerKind::Typed(typed(Line::Update, text)), ..theirs };
                ours.check_formula(&schedule).unwrap();
                for (ours, theirs) in ours.plan(&schedule).transitions.iter().zip(theirs.plan(&schedule).transitions) {
                    let gaps = [
                        ours.from_x - theirs.from_x,
                        ours.from_estimate - theirs.from_estimate,
                        ours.sigma - theirs.sigma,
                    ];
                    assert!(gaps.iter().all(|gap| gap.abs() < 1e-8) && ours.draw == theirs.draw, "{text}: {gaps:?}");
                }
            }
        }
    }
}

#[test]
fn each_named_schedule_output_and_weighting_is_known_by_what_its_own_code_gives() {
    let linear = schedule(ScheduleKind::Linear, 60);
    let steps = Steps::of(&linear);
    let known = |line, row: &dyn Fn(usize) -> [f64; 3]| {
        let table = Vec::from_iter((1..=60).map(row));
        let all = references(line, &steps, &table).into_iter();
        Vec::from_iter(all.filter(|known| known.gives(&steps, &table)).map(|known| known.rule.name))
    };
    for &kind in ScheduleKind::VARIANTS.iter().filter(|kind| !kind.has_curve()) {
        for beta_range in [BetaRange::Scaled, BetaRange::Given { start: 1e-4, end: 0.02 }] {
            let own = Schedule::new(&ScheduleSettings { beta_range, ..ScheduleSettings::new(kind, 60) }).unwrap();
            assert_eq!(known(Line::Beta, &|t| [own.beta(t), 0.0, 0.0]), [kind.to_string()]);
        }
    }
    for &output in Output::VARIANTS {
        let row = |t| output.target(&linear, linear.level(t));
        assert_eq!(known(Line::Target, &|t| [row(t)[0], row(t)[1], 0.0]), [output.to_string()]);
    }
    for &weighting in Weighting::VARIANTS {
        let row = |t| [weighting.weight(&linear, t, Variance::Beta), 0.0, 0.0];
        assert_eq!(known(Line::Weight, &row), [weighting.to_string()]);
    }
}

#[test]
fn a_typed_target_converts_as_the_named_one_does() {
    let schedule = schedule(ScheduleKind::Cosine, 50);
    let texts = [(Output::V, "sqrt(abar)*eps - sqrt(1-abar)*x0"), (Output::Mean, MEAN), (Output::Flow, "eps - x0")];
    for (named, text) in texts {
        let ours = Output::Typed(typed(Line::Target, text));
        assert_eq!(ours.named(&schedule), named);
        for level in schedule.levels().into_iter().skip(1) {
            let factors = |it: Output| [it.to_estimate(&schedule, level), it.to_noise(&schedule, level)].concat();
            for (ours, theirs) in factors(ours).into_iter().zip(factors(named)) {
                assert!((ours - theirs).abs() < 1e-7 * (1.0 + theirs.abs()), "{text} at {level}: {ours}, {theirs}");
            }
        }
    }
}

#[test]
fn a_known_rule_is_named_however_it_is_written() {
    assert_eq!(matches(Line::Update, Line::Update.usual()), ["ddpm, variance beta"]);
    assert_eq!(matches(Line::Update, &ddim(1.0)), ["ddpm, variance posterior", "ddim, eta 1"]);
    assert_eq!(matches(Line::Update, &ddim(0.35)), ["ddim, eta 0.35"]);
    let in_x0 = "sqrt(abar_prev)*x0 + sqrt((1-abar_prev)/(1-abar))*(x - sqrt(abar)*x0)";
    assert_eq!(matches(Line::Update, in_x0), ["ddim, eta 0"]);
    assert_eq!(matches(Line::Target, "(x - sqrt(abar)*x0)/sqrt(1 - abar)"), ["epsilon"]);
    assert_eq!(matches(Line::Noising, "0 + ᾱ**.5*x_0 + (1-ᾱ)**.5*ε"), ["forward-jump"]);
    assert_eq!(matches(Line::Beta, Line::Beta.usual()), ["linear"]);
    assert_eq!(matches(Line::AlphaBar, Line::AlphaBar.usual()), ["cosine"]);
    assert_eq!(matches(Line::Weight, "min(abar/(1-abar), 5) / (abar/(1-abar))"), ["min-snr"]);
    for nearly in [format!("{MEAN} + 1.00001*sqrt(beta)*z"), format!("{MEAN} + sqrt(beta)*z*clip(100 - t, 0, 1)")] {
        assert_eq!(matches(Line::Update, &nearly), [""; 0]);
    }
}

#[test]
fn a_common_slip_is_named_with_its_term_and_its_first_t() {
    use Slip::*;
    let cases: [(Line, &str, &[Slip], &str, usize); 13] = [
        (Line::Update, "(x - beta/sqrt(1-alpha)*eps)/sqrt(alpha) + sqrt(beta)*z", &[AlphaForAlphaBar], "eps", 2),
        (Line::Update, "(x - beta/sqrt(1-abar)*eps)/sqrt(abar) + sqrt(beta)*z", &[AlphaBarForAlpha], "x", 2),
        (Line::Update, &format!("{MEAN} + beta*z"), &[VarianceForDeviation], "z", 2),
        (Line::Update, &format!("{MEAN} + {TILDE}*z"), &[VarianceForDeviation], "z", 2),
        (Line::Update, "(x - beta/(1-abar)*eps)/sqrt(alpha) + sqrt(beta)*z", &[LostSquareRoot], "eps", 1),
        (Line::Update, "(x + beta/sqrt(1-abar)*eps)/sqrt(alpha) + sqrt(beta)*z", &[Sign], "eps", 1),
        (Line::Update, MEAN, &[MissingTerm], "z", 2),
        (Line::Update, "sqrt(abar)*x0 + sqrt(1-abar_prev)*eps", &[OffByOne], "x0", 1),
        (Line::Noising, "sqrt(alpha)*x0 + sqrt(beta)*eps", &[AlphaForAlphaBar], "eps", 2),
        (Line::Noising, "abar*x0 + (1-abar)*eps", &[LostSquareRoot, VarianceForDeviation], "eps", 1),
        (Line::Noising, "sqrt(abar_prev)*x0 + sqrt(1-abar_prev)*eps", &[OffByOne], "eps", 1),
        (Line::Beta, "1e-4 + (0.02 - 1e-4)*t/T", &[OffByOne], "beta", 1),
        (Line::Update, &format!("{MEAN} + sqrt(beta)*z + max(0, t - 70)*x0/100"), &[], "x0", 71),
    ];
    for (line, text, slips, term, t) in cases {
        let verdict = verdict(line, text);
        let difference = verdict.difference.as_ref().expect(text);
        assert_eq!((&difference.slips[..], difference.term, difference.t), (slips, term, t), "{text}");
        assert!(verdict.matches.is_empty() && verdict.words().contains(&format!("first at t = {t},")));
    }
}

#[test]
fn a_weight_that_is_not_positive_is_not_passed_off_as_harmless() {
    assert!(verdict(Line::Weight, "40 - t").words().ends_with("where the weight is 0 or less, as at t = 40."));
    assert!(!verdict(Line::Weight, "t").words().contains("0 or less"));
}

#[test]
fn a_formula_is_checked_against_one_answer() {
    let against = |text: &str, answer: &str| {
        let [text, answer] = [text, answer].map(|text| typed(Line::Update, text));
        Verdict::against(Line::Update, text, answer, &schedule(ScheduleKind::Linear, 100)).unwrap()
    };
    assert_eq!(against("x - eps/T", "(T*x - eps)/T").words(), "This equals the answer at every t.");
    let other_rule = against(&ddim(0.0), Line::Update.usual());
    assert!(
        !other_rule.is_equal() && other_rule.words().starts_with("This is DDIM with η = 0. It differs from the answer")
    );
    // The slip is made in another way of writing the answer.
    let slipped = against("(x - beta/sqrt(1-alpha)*eps)/sqrt(alpha) + sqrt((1-abar_prev)/(1-abar)*beta)*z", &ddim(1.0));
    assert_eq!(slipped.difference.unwrap().slips, [Slip::AlphaForAlphaBar]);
}

#[test]
fn the_effect_on_gaussian_data_is_that_of_a_simulated_chain() {
    let schedule = schedule(ScheduleKind::Linear, 100);
    let simulated = |noising: &dyn Fn(f64) -> [f64; 2], kick: &dyn Fn(f64) -> f64| {
        let end = |chain: u32| {
            let noise = |draw: usize| Stream::new(0, Purpose::Reverse, chain).normal_pair(draw as u32)[0];
            (1..=100).rev().fold(noise(0), |x, t| {
                let beta = schedule.beta(t);
                let [a, b] = noising(schedule.alpha_bar(t));
                let eps = b * (x - 0.5 * a) / (0.25 * a * a + b * b);
                let mean = (x - beta / (1.0 - schedule.alpha_bar(t)).sqrt() * eps) / (1.0 - beta).sqrt();
                mean + if t > 1 { kick(beta) * noise(t) } else { 0.0 }
            })
        };
        let ends = Vec::from_iter((0..3000).map(end));
        let mean = ends.iter().sum::<f64>() / 3000.0;
        [mean, (ends.iter().map(|end| (end - mean).powi(2)).sum::<f64>() / 3000.0).sqrt()]
    };
    let usual = |alpha_bar: f64| [alpha_bar.sqrt(), (1.0 - alpha_bar).sqrt()];
    let cases = [
        (Line::Update, format!("{MEAN} + beta*z"), simulated(&usual, &|beta| beta)),
        (Line::Noising, "abar*x0 + (1-abar)*eps".into(), simulated(&|it| [it, 1.0 - it], &f64::sqrt)),
    ];
    for (line, text, [their_mean, their_deviation]) in cases {
        let effects = verdict(line, &text).difference.unwrap().gaussian;
        let Effect::Samples { mean, deviation } = effects.typed else { panic!("{text} has samples") };
        assert!(
            (mean - their_mean).abs() < 0.06 * deviation && (deviation / their_deviation - 1.0).abs() < 0.04,
            "{text}"
        );
        let Effect::Samples { mean, deviation } = effects.reference else { panic!("{text} has samples") };
        assert!((mean - 0.5).abs() < 0.01 && (deviation - 0.5).abs() < 0.02, "{mean}, {deviation}");
    }
}

/// The same formula in other words, by identities that are chosen at random.
fn rewritten(formula: TypedFormula, line: Line, mut pick: impl FnMut(usize) -> usize) -> String {
    formula.postfix().fold(|_, op, arguments: &[String]| {
        let [a, b] = [0, 1].map(|index| arguments.get(index).cloned().unwrap_or_default());
        let fixed = |ways: &[&str]| Vec::from_iter(ways.iter().map(|way| way.to_string()));
        let ways = match op {
            Op::Number(value) => vec![format!("{value}"), format!("{value:e}"), format!("({}/4)", 4.0 * value)],
            Op::Symbol(Symbol::Eps) if line != Line::Noising => fixed(&["ε", "((x - sqrt(abar)*x0)/sqrt(1-abar))"]),
            Op::Symbol(Symbol::X) => fixed(&["x_t", "(sqrt(abar)*x0 + sqrt(1-abar)*eps)"]),
            Op::Symbol(Symbol::Beta) => fixed(&["β", "(1-alpha)"]),
            Op::Symbol(Symbol::Alpha) => fixed(&["αₜ", "(1-beta)", "(abar/abar_prev)"]),
            Op::Symbol(Symbol::AlphaBar) => fixed(&["alpha_bar", "(alpha*abar_prev)"]),
            Op::Symbol(symbol) => fixed(&[symbol.name()]),
            Op::Negate => vec![format!("(-{a})"), format!("(-1*{a})")],
            Op::Add => vec![format!("({b}+{a})"), format!("({a}- -{b})")],
            Op::Subtract => vec![format!("({a}-{b})"), format!("(-{b}+{a})"), format!("(-({b}-{a}))")],
            Op::Multiply => vec![format!("({a}*{b})"), format!("({b}*{a})"), format!("(2*{a}*{b}/2)")],
            Op::Divide => vec![format!("({a}/{b})"), format!("(1/{b}*{a})"), format!("({a}*{b}^-1)")],
            Op::Power => vec![format!("({a}**{b})"), format!("({a}^{b})")],
            Op::Call(Function::Sqrt) => vec![format!("np.sqrt({a})"), format!("({a}**.5)"), format!("(√{a})")],
            Op::Call(function) => {
                vec![format!("torch.{}({})", format!("{function:?}").to_lowercase(), arguments.join(","))]
            }
        };
        ways[pick(ways.len())].clone()
    })
}

fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => ours.iter().all(|(key, value)| is_same(value, &theirs[key])),
        (Value::Number(ours), Value::Number(theirs)) => {
            let [ours, theirs] = [ours, theirs].map(|number| number.as_f64().unwrap());
            (ours - theirs).abs() <= 1e-6 * ours.abs()
        }
        _ => ours == theirs,
    }
}

#[test]
fn seeded_rewritings_of_a_formula_get_the_same_verdict() {
    let mut random = Stream::new(1, Purpose::Start, 0).in_order();
    let mut formulas = Vec::from_iter(Line::VARIANTS.iter().map(|&line| (line, line.usual().to_owned())));
    formulas.extend([ddim(0.0), ddim(0.7), format!("{MEAN} + beta*z"), MEAN.into()].map(|text| (Line::Update, text)));
    formulas.extend(
        [
            (Line::Update, "(x + beta/sqrt(1-abar)*eps)/sqrt(alpha) + sqrt(beta)*z"),
            (Line::Update, "0.9*x + 0.1*x0 + 0.05*z"),
            (Line::Noising, "sqrt(alpha)*x0 + sqrt(1-alpha)*eps"),
            (Line::Target, "sqrt(abar)*eps + sqrt(1-abar)*x0"),
            (Line::Weight, "beta^2/(2*alpha*(1-abar))"),
            (Line::Beta, "1e-4 + (0.02 - 1e-4)*t/T"),
        ]
        .map(|(line, text)| (line, text.into())),
    );
    for (line, text) in formulas {
        let first = verdict(line, &text);
        for _ in 0..6 {
            let other = rewritten(typed(line, &text), line, |ways| random.random_range(0..ways));
            let again = verdict(line, &other);
            assert!(is_same(&json!(first), &json!(again)), "{text}\n{other}\n{}\n{}", json!(first), json!(again));
            assert_eq!(first.words(), again.words());
        }
    }
}

/// Seeded texts: formulas by the grammar, and those with pieces put in and taken out.
pub fn fuzzed_texts(count: usize) -> Vec<String> {
    const PIECES: [&str; 30] = [
        "(",
        ")",
        ",",
        "**",
        "^",
        "-",
        "√",
        "²",
        ".",
        "e",
        "1e308",
        "0",
        "_",
        "_{",
        "[t",
        "]",
        "\u{304}",
        "ₜ₋₁",
        "np.",
        " ",
        "\n",
        "\0",
        "=",
        "\\",
        "😀",
        "x",
        "sqrt(",
        ".clamp(",
        "}",
        "#",
    ];
    fn scalar(pick: &mut dyn FnMut(usize) -> usize, depth: usize) -> String {
        if depth == 0 || pick(6) == 0 {
            return ["t", "T", "alpha", "β", "abar", "abar_prev", "pi", "0", "2.5", "1e-300", "1e300"][pick(11)].into();
        }
        let deep = scalar(pick, depth - 1);
        let shallow = scalar(pick, depth / 4);
        let ways = ["A+B", "(B-A)", "A*B", "B/(A)", "A/B", "B^(A)", "(A)^B", "-A", "sqrt(A)", "log(A)", "clip(A,B,1)"];
        ways[pick(ways.len())].replace('B', &shallow).replace('A', &deep)
    }
    let mut random = Stream::new(2, Purpose::Start, 0).in_order();
    let pick = &mut |ways: usize| random.random_range(0..ways);
    let text = |_| {
        let depth = pick(24);
        let number = scalar(pick, depth);
        let tensor = format!("({number})*x0 + ({})*eps", scalar(pick, 2));
        let mut letters = Vec::from_iter(if pick(3) == 0 { number } else { tensor }.chars());
        for _ in 0..pick(3) {
            let at = pick(letters.len() + 1);
            letters.splice(at..(at + pick(3)).min(letters.len()), PIECES[pick(PIECES.len())].chars());
        }
        String::from_iter(letters)
    };
    let longest =
        ["-", "2^", "√", "2/", "t+"].map(|piece| piece.repeat((MOST_CHARACTERS - 1) / piece.chars().count()) + "t");
    (0..count).map(text).chain(longest).collect()
}

#[test]
fn a_seeded_fuzz_finds_no_panic() {
    let schedule = schedule(ScheduleKind::Cosine, 4);
    let mut outcomes = [0; 3];
    for (index, text) in fuzzed_texts(4000).into_iter().enumerate() {
        for line in [Line::Weight, Line::VARIANTS[index % Line::VARIANTS.len()]] {
            let parsed = TypedFormula::parse(line, &text);
            // The search for slips takes most of the time, and its own formulas are ours.
            let checked = parsed.clone().and_then(|typed| match index % 8 {
                0..6 if index < 600 => Verdict::of(line, typed, &schedule).map(|verdict| verdict.words()),
                6 if index < 600 => Verdict::against(line, typed, typed, &schedule).map(|verdict| verdict.words()),
                _ => typed.check(line, [Scalars::at(&schedule, schedule.level(1))]).map(|()| typed.to_string()),
            });
            assert!(checked.as_ref().err().is_none_or(|fault| text.get(fault.place.clone()).is_some()), "{text}");
            outcomes[usize::from(parsed.is_ok()) + usize::from(checked.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "refused, not finite and sound: {outcomes:?}");
}

#[test]
fn tex_has_the_brackets_that_the_meaning_needs() {
    let notation = Notation { x: "x", x0: "x_0", eps: "e", z: "z", previous: "s" };
    let cases = [
        ("((x)) - (z + eps)", "x - (z + e)"),
        ("(x - z)/sqrt(abar_prev)", r"\frac{x - z}{\sqrt{\bar\alpha_{s}}}"),
        ("x + -2*3*z", r"x + (-2 \cdot 3\,z)"),
        ("(-t)^2*x*(1/T)", r"{(-t)}^{2}\,x \cdot \frac{1}{T}"),
        ("2.5e-4*min(t, 1e-4)*z", r"2.5{\times}10^{-4}\,\text{min}(t, 10^{-4})\,z"),
    ];
    for (text, tex) in cases {
        assert_eq!(typed(Line::Update, text).tex(&notation), tex);
    }
}
