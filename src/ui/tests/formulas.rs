//! Writing the lines of Break it.

use egui::Role;
use strum::VariantArray as _;

use super::*;
use crate::diffusion::formula::tests::fuzzed_texts;
use crate::diffusion::formula::{Line, TypedFormula, Verdict, usual_schedule};
use crate::diffusion::{Output, SamplerKind, ScheduleKind, Weighting};
use crate::ui::break_it::ChainPair;
use crate::ui::figure::formula_field::formula_field;
use crate::ui::lessons::write_it;
use crate::ui::packed::{pack, unpack};
use crate::ui::session::Slip;
use crate::ui::view::{LessonId, Lines, Tab, View};
use crate::ui::widgets::theme;

const DDIM: &str = "sqrt(abar_prev)*x0 + sqrt(1-abar_prev)*eps";

fn at_break_it(address: &str) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(&format!("data=moons&{address}"), shrink);
    app
}

/// The largest gap between the two sides' samples.
fn gap(app: &TestApp) -> f32 {
    let workspace = app.workspace();
    let ChainPair { correct, broken, .. } = workspace.slip_demo.as_ref().unwrap().opened().unwrap().chains().unwrap();
    assert!(correct.is_complete() && correct.frames[0].x == broken.frames[0].x);
    last_frame(correct).iter().zip(last_frame(broken)).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max)
}

fn lines(app: &TestApp) -> Lines {
    app.workspace().view.lines.clone()
}

#[test]
fn a_typed_update_is_typeset_checked_and_run_beside_the_right_one() {
    let mut app = at_break_it("update=");
    app.until_ready();
    app.assert_shows("Fill in the line for xₜ₋₁");

    app.write("Update", "sqrt(abar_prev)*x0 + sigma*z");
    app.assert_shows("At character 22, “sigma” is an unknown name");
    app.retype("Update", "x + log(t - 9)*z");
    app.assert_shows("“log(t - 9)” is not finite at t = 2");

    // Drawing fails on a letter that the fonts lack.
    app.retype("Update", "√ᾱₜ₋₁ × x̂₀ + √(1 − ᾱₜ₋₁)·ε_θ + 0*(π² ÷ βₜ³)*ε̂");
    app.assert_shows("This equals DDIM");
    app.retype("Update", DDIM);
    app.settle();
    app.assert_shows("This equals DDIM with η = 0 at every t.");
    app.assert_shows("sampled by DDIM with η = 0");
    assert!(app.formulas().iter().any(|tex| tex.contains(r"\sqrt{1 - \bar\alpha_{t-1}}")));
    assert!(gap(&app) < 1e-2, "{}", gap(&app));
    app.assert_complete();
    app.assert_controls_are_named();

    app.retype("Update", &DDIM.replace('+', "-"));
    app.settle();
    app.assert_shows("where the factor on eps is −0.01 in place of 0.01. It looks as if a sign is wrong.");
    assert!(gap(&app) > 0.5 && app.has("Save factor on eps"));

    let typed = lines(&app);
    let (link, _) = app.share();
    app.open(&link);
    assert!(lines(&app) == typed && app.workspace().view.tab == Tab::BreakIt);
}

#[test]
fn a_changed_line_of_training_trains_both_and_a_rewritten_one_trains_neither() {
    let mut app = at_break_it("noising=sqrt(1-abar)*eps+x0*abar^.5&update=");
    let settings = |app: &mut TestApp| {
        app.until_ready();
        let mut workspace = app.workspace_mut();
        workspace.slip_demo.as_mut().unwrap().models().map(|model| (model.settings().unwrap().clone(), model.step()))
    };
    assert!(settings(&mut app).iter().all(|(_, step)| *step == 30_000));

    app.retype("Noising", "abar*x0 + (1-abar)*eps");
    app.write("Update", Line::Update.usual());
    app.wait(|app| settings(app).iter().all(|(_, step)| (20..30_000).contains(step)));
    app.assert_shows("Training two networks");
    let [(mut correct, _), (typed, _)] = settings(&mut app);
    assert_eq!(typed.objective.noising.unwrap().text(), "abar*x0 + (1-abar)*eps");
    correct.objective.noising = typed.objective.noising;
    correct.sampler.kind = typed.sampler.kind;
    assert_eq!(correct, typed);

    app.workspace_mut()
        .slip_demo
        .as_mut()
        .unwrap()
        .models()
        .into_iter()
        .for_each(|model| model.carry_out(Action::Pause));
    app.settle();
    app.assert_shows("Two networks trained on the same batches");
    assert!(gap(&app) > 0.5 && app.shows("yours, step ") && app.has("Scrubber"));
}

#[test]
fn a_mistake_is_a_preset_of_a_line_and_replacing_the_users_lines_can_be_undone() {
    let mut app = at_break_it("weight=1.0");
    let own = lines(&app);
    app.click("No fresh noise");
    assert!(lines(&app) == own && app.workspace().view.slip == Some(Slip::NoNoise) && !app.shows("It differs"));
    app.click("Just show me");
    app.assert_shows("a term is left out");

    app.retype("Update", DDIM);
    assert!(lines(&app) == Lines::from([(Line::Update, DDIM.into())]) && app.workspace().view.slip.is_none());
    app.click("Undo");
    assert_eq!(lines(&app), own);
    app.click("Restore the paper's");
    assert!(lines(&app).is_empty());
    app.click("Undo");
    assert_eq!(lines(&app), own);
}

#[test]
fn a_lesson_leads_to_its_lines_as_blanks_and_that_can_be_undone() {
    let mut app = TestApp::blank();
    app.open_without_lab("target=x0&weight=2&lesson=algorithms");
    let own = lines(&app);
    app.click("Write it yourself");
    assert_eq!(lines(&app), Lines::from([Line::Noising, Line::Target, Line::Update].map(|line| (line, "".into()))));
    assert!(app.has("Noising") && app.workspace().view.tab == Tab::BreakIt);
    app.assert_shows("To write for lesson 8: both algorithms.");
    app.click("Undo");
    assert!(lines(&app) == own && !app.shows("To write"));

    app.workspace_mut().view.replace_with(View { tab: Tab::BreakIt, ..View::default() });
    assert!(lines(&app).is_empty());
    app.click("Undo");
    assert_eq!(lines(&app), own);
}

#[test]
fn what_a_lesson_asks_for_is_a_known_rule_when_it_is_copied_from_the_lesson() {
    let sigma = "sqrt((1-abar)/abar)";
    let tilde = "sqrt(abar_prev)*beta/(1-abar)*x0 + sqrt(alpha)*(1-abar_prev)/(1-abar)*x";
    let y = "x/sqrt(abar)";
    let h = "(1/abar - 1/abar_prev)";
    let euler = format!("sqrt(abar_prev)*({y} + (sqrt((1-abar_prev)/abar_prev) - {sigma})*({y} - x0)/{sigma})");
    let answers = [
        (LessonId::Forward, Line::Noising.usual().into(), "forward-jump"),
        (LessonId::Reverse, format!("{tilde} + sqrt((1-abar_prev)/(1-abar)*beta)*z"), "ddpm, variance posterior"),
        (LessonId::Noise, Line::Update.usual().into(), "ddpm, variance beta"),
        (LessonId::Weights, "beta^2/(2*beta*alpha*(1-abar))".into(), "bound"),
        (LessonId::Algorithms, Line::Noising.usual().into(), "forward-jump"),
        (LessonId::Guidance, DDIM.into(), "ddim, eta 0"),
        (LessonId::Score, format!("{sigma}*(x0 - {y})/{sigma}^2"), "score"),
        (LessonId::Sde, format!("sqrt(abar_prev)*({y} - {h}*eps/{sigma} + sqrt({h})*z)"), "sde"),
        (LessonId::Solvers, euler, "ddim, eta 0"),
        (LessonId::Flow, "eps - x0".into(), "flow"),
    ];
    assert_eq!(LessonId::VARIANTS.iter().filter_map(|&lesson| write_it::task(lesson)).count(), answers.len());
    for (lesson, text, rule) in answers {
        let line = write_it::task(lesson).unwrap().0[0];
        let verdict = Verdict::of(line, TypedFormula::parse(line, &text).unwrap(), &usual_schedule()).unwrap();
        assert_eq!(verdict.matches.first().map(|found| found.name.as_str()), Some(rule), "{lesson}");
    }
}

#[test]
fn the_keyboard_reaches_and_edits_every_line_and_no_field_moves_meanwhile() {
    let typed = [
        (Line::Beta, "0.02*t/T"),
        (Line::Noising, "x0 + eps"),
        (Line::Target, "x0"),
        (Line::Weight, "t"),
        (Line::Update, "x - eps/9"),
    ];
    for size in [LAPTOP, PHONE] {
        let mut app = TestApp::blank();
        app.open_without_lab("beta=&noising=&target=&weight=&update=");
        app.resize(size);
        let fields = app.controls(Role::TextInput).into_iter().map(|(name, _)| name);
        assert_eq!(Vec::from_iter(fields), typed.map(|(line, _)| line.label()));
        for (line, text) in typed {
            app.tab_to(line.label());
            app.type_over(text);
        }
        assert_eq!(lines(&app), Lines::from(typed.map(|(line, text)| (line, text.into()))));
    }

    let mut app = at_break_it("update=x");
    app.resize(PHONE);
    app.click("Update");
    app.settle();
    let top = app.rect("Noising").top();
    app.type_over("x +");
    app.settle();
    app.assert_shows("needs something after it");
    assert_eq!(app.rect("Noising").top(), top);
}

#[test]
fn a_chain_that_blows_up_shows_its_frames_until_it_does_and_its_figure_keeps_the_text() {
    let mut app = at_break_it("update=3*x - 0.001*eps");
    app.settle();
    app.assert_shows("yours, stopped at t = ");
    app.assert_shows("correct, t = 0");
    assert!(app.main_figure().unwrap().contains("Update: 3*x - 0.001*eps."));
    let workspace = app.workspace();
    let ChainPair { broken, .. } = workspace.slip_demo.as_ref().unwrap().opened().unwrap().chains().unwrap();
    let sizes = Vec::from_iter((0..broken.frames.len()).map(|index| broken.size(index)));
    assert!(sizes.len() > 6 && sizes.windows(2).all(|pair| (pair[1] / pair[0] - 3.0).abs() < 0.02), "{sizes:?}");
}

#[test]
fn a_link_of_format_1_opens_on_its_mistake() {
    let mut link: serde_json::Value = serde_json::from_slice(&unpack(FORMAT_1, 1 << 20).unwrap()).unwrap();
    let mut app = TestApp::blank();
    link["view"]["tab"] = "break-it".into();
    for (slip, shown) in [
        ("no-noise", "a term is left out"),
        ("plus-sign", "a sign is wrong"),
        ("short-chain", "Broken on purpose: a short chain"),
        ("no-time", "Broken on purpose: no t"),
        ("no-annealing", "Broken on purpose: no annealing"),
    ] {
        link["view"]["slip"] = slip.into();
        app.open_without_lab(&format!("s={}", pack(link.to_string().as_bytes())));
        app.assert_shows(shown);
    }
}

#[test]
fn a_model_with_typed_lines_is_shown_as_such_and_comes_back_from_its_link() {
    let typed = |line, text| TypedFormula::parse(line, text).unwrap();
    let mut app = TestApp::blank();
    app.open_with("data=moons", |experiment| {
        shrink(experiment);
        experiment.schedule.kind = ScheduleKind::Beta(typed(Line::Beta, "0.9*t/T"));
        experiment.schedule.timesteps = 12;
        experiment.objective.noising = Some(typed(Line::Noising, "abar*x0 + eps"));
        experiment.objective.output = Output::Typed(typed(Line::Target, "eps - 2*x0"));
        experiment.objective.skip = false;
        experiment.objective.weighting = Weighting::Typed(typed(Line::Weight, "t - 3"));
        experiment.sampler.kind = SamplerKind::Typed(typed(Line::Update, "0.5*x0 + 0.25*x - 0.125*z"));
        experiment.sampler.steps = 4;
    });
    app.idle();
    app.train(3);
    app.send("sample");
    app.settle();
    app.assert_shows("Typed sampler");
    app.assert_shows("weight: typed");
    app.click("Settings");
    app.click("Sampler settings");
    for (menu, text) in [
        ("Schedule", "0.9*t/T"),
        ("Noising", "abar*x0 + eps"),
        ("Output", "eps - 2*x0"),
        ("Weighting", "t - 3"),
        ("Sampler", "0.5*x0 + 0.25*x - 0.125*z"),
    ] {
        app.click(menu);
        assert!(app.is_selected("typed"), "{menu}");
        assert!(
            app.controls(Role::Button).contains(&("typed".into(), text.into())),
            "{:?}",
            app.controls(Role::Button)
        );
        app.press(Key::Escape);
    }
    assert!(app.formulas().iter().any(|tex| tex.contains("0.125")));
    for place in ["Objective", "Loss by t", "Weightings", "Outputs", "Network", "Flows", "Explore"] {
        app.click(place);
        app.settle();
    }
    let experiment = app.experiment();
    let (link, _) = app.share();
    app.open(&link);
    app.idle();
    assert_eq!(app.experiment(), experiment);
}

#[test]
fn a_field_draws_whatever_is_typed_in_it() {
    let context = egui::Context::default();
    theme::install(&context, true);
    let texts = fuzzed_texts(300);
    let mut typeset = 0;
    for (index, mut text) in texts.into_iter().enumerate() {
        let line = [Line::Weight, Line::VARIANTS[index % Line::VARIANTS.len()]];
        typeset += line.iter().filter(|&&line| TypedFormula::parse(line, &text).is_ok()).count();
        let mut output = context.run_ui(egui::RawInput::default(), |ui| {
            (0..2).for_each(|at| _ = formula_field(ui, ["a", "b"][at], line[at], &mut text, None));
        });
        output.textures_delta.clear();
    }
    assert!(typeset > 60, "{typeset}");
}
