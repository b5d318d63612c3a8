//! Every sampler and spacing, as the page shows it.

use strum::VariantArray as _;

use super::*;
use crate::compute::testing::assert_close;
use crate::diffusion::{Level, Role, Sampler, SamplerKind, Spacing, Variance};
use crate::lab::Inspection;

const ETA: f64 = 0.5;

fn alpha_bar(level: Level) -> f64 {
    level.signal().powi(2)
}

/// Half the log SNR.
fn lambda(level: Level) -> f64 {
    (level.signal() / level.noise()).ln()
}

/// Value `at` of the next frame, as the sampler's paper writes it. `earlier` is the transition before.
fn textbook_step(kind: SamplerKind, seen: &Inspection, earlier: Option<&Inspection>, at: usize) -> f64 {
    let x = f64::from(seen.x[at]);
    let noise = f64::from(seen.noise[at]);
    let clean = f64::from(seen.estimate[at]);
    let z = f64::from(seen.z[at]);
    let a = alpha_bar(seen.step.from);
    let a_next = alpha_bar(seen.step.to);
    let beta = 1.0 - a / a_next;
    assert!((x - a.sqrt() * clean - (1.0 - a).sqrt() * noise).abs() < 1e-5 * x.abs().max(1.0));
    if seen.step.to.is_data() {
        return clean;
    }
    let ddim = |sigma: f64| a_next.sqrt() * clean + (1.0 - a_next - sigma * sigma).sqrt() * noise + sigma * z;
    let y = x / a.sqrt();
    let [sigma, sigma_next] = [seen.step.from, seen.step.to].map(|level| (-lambda(level)).exp());
    let score = (clean - y) / (sigma * sigma);
    let langevin = |size: f64| a_next.sqrt() * (y + size * score + (2.0 * size).sqrt() * z);
    match kind {
        SamplerKind::Typed(_) => panic!("the menu has only named samplers"),
        // The form in ε̂ divides by √α, which f32's ε̂ cannot bear where that is tiny. The posterior's form is equal.
        SamplerKind::Ddpm if beta > 0.99 => {
            (a_next.sqrt() * beta * clean + (1.0 - beta).sqrt() * (1.0 - a_next) * x) / (1.0 - a) + beta.sqrt() * z
        }
        SamplerKind::Ddpm => (x - beta / (1.0 - a).sqrt() * noise) / (1.0 - beta).sqrt() + beta.sqrt() * z,
        SamplerKind::Ddim => ddim(ETA * (beta * (1.0 - a_next) / (1.0 - a)).sqrt()),
        SamplerKind::DpmSolver => {
            let h = lambda(seen.step.to) - lambda(seen.step.from);
            let slope = earlier.map_or(0.0, |earlier| h / (2.0 * (lambda(seen.step.from) - lambda(earlier.step.from))));
            let target = clean + slope * (clean - f64::from(seen.previous[at]));
            ((1.0 - a_next) / (1.0 - a)).sqrt() * x - a_next.sqrt() * (-h).exp_m1() * target
        }
        SamplerKind::Euler => a_next.sqrt() * (y + (sigma_next - sigma) * (y - clean) / sigma),
        SamplerKind::PredictorCorrector if seen.step.role == Role::Langevin => langevin(2.0 * (0.16 * sigma).powi(2)),
        SamplerKind::Sde | SamplerKind::PredictorCorrector => {
            let fall = sigma * sigma - sigma_next * sigma_next;
            a_next.sqrt() * (y + fall * score + fall.sqrt() * z)
        }
        SamplerKind::Langevin => langevin(1e-5 * (sigma / 0.01).powi(2)),
        SamplerKind::Heun => {
            let Some(start) = earlier.filter(|_| seen.step.role == Role::Corrector) else { return ddim(0.0) };
            // From the step's start, in y = x/√ᾱ, along the mean of the slopes (y − x̂₀)/σ at its two ends.
            let sigma = |end: &Inspection| (-lambda(end.step.from)).exp();
            let y = |end: &Inspection| f64::from(end.x[at]) / end.step.from.signal();
            let slope = |end: &Inspection| (y(end) - f64::from(end.estimate[at])) / sigma(end);
            a.sqrt() * (y(start) + (sigma(seen) - sigma(start)) * (slope(start) + slope(seen)) / 2.0)
        }
    }
}

/// Steps through the whole chain on the stage, with sample 2 followed.
fn check_each_frame(app: &mut TestApp, kind: SamplerKind, what: &str) {
    let mut earlier = None;
    for frame in 0..app.times().len() - 1 {
        let seen = app.inspection().unwrap();
        let what = format!("{what}, frame {frame}");
        assert_eq!([seen.step.from.time, app.status().t], [app.times()[frame]; 2], "{what}");
        let expected =
            Vec::from_iter((0..seen.x.len()).map(|at| textbook_step(kind, &seen, earlier.as_ref(), at) as f32));
        // Heun's form subtracts two states, and multiplies their rounding by the step's ratio of σ.
        let tolerance = if seen.step.role == Role::Corrector { 1e-3 } else { 1e-5 };
        assert_close(&seen.next, &expected, tolerance, &what);
        let parts = Vec::from_iter(seen.mean.iter().zip(&seen.kick).map(|(mean, kick)| mean + kick));
        assert_close(&parts, &expected, tolerance, format_args!("μ + σz of {what}"));
        app.send("next");
        app.idle();
        assert_close(&app.on_stage(2), &expected, 5e-3, format_args!("the stage's quantised values of {what}"));
        // Drawing typesets the formula, which differs only in the first, the middle and the last frames.
        if frame < 2 || seen.step.to.is_data() {
            app.settle();
        }
        earlier = Some(seen);
    }
    assert_eq!(app.status().t, 0.0);
}

#[test]
fn the_inspectors_numbers_lead_to_the_next_frame() {
    for (data, spacings) in [("spiral", Spacing::VARIANTS), ("mnist", &[Spacing::Even])] {
        let mut app = TestApp::pretrained(data, 8);
        let start = app.on_stage(2);
        app.follow(2);
        for (&kind, &spacing) in SamplerKind::VARIANTS
            .iter()
            .filter(|kind| !kind.is_written_in_y())
            .flat_map(|kind| spacings.iter().map(move |spacing| (kind, spacing)))
        {
            app.edit(|Experiment { sampler, .. }| {
                sampler.kind = kind;
                sampler.spacing = spacing;
                sampler.variance = Variance::Beta;
                sampler.eta = ETA;
                sampler.guidance = 2.0;
            });
            app.seek(1000.0);
            app.settle();
            assert_eq!(app.on_stage(2), start, "x_T stays");
            assert_eq!(app.inspection().unwrap().guidance_pair.is_some(), data == "mnist");
            assert_eq!(app.times().len(), if kind == SamplerKind::Heun { 16 } else { 9 });
            check_each_frame(&mut app, kind, &format!("{kind}, {spacing}, on {data}"));
        }
    }
}

#[test]
fn so_do_those_of_the_samplers_in_y_on_every_new_recipe() {
    let kinds = SamplerKind::VARIANTS.iter().filter(|kind| kind.is_written_in_y());
    for (&kind, name) in kinds.zip(["spiral-flow", "spiral-edm", "spiral-score", "spiral-epsilon"]) {
        let mut app = TestApp::pretrained(name, 8);
        app.follow(2);
        app.edit(|experiment| {
            experiment.sampler =
                Sampler { kind, steps: 14, spacing: Spacing::Karras, langevin_steps: Some(2), ..experiment.sampler }
        });
        app.seek(1000.0);
        app.settle();
        check_each_frame(&mut app, kind, &format!("{kind} on {name}"));
    }
}

#[test]
fn heun_is_chosen_stepped_shared_and_branched_on_the_screen() {
    let mut app = TestApp::pretrained("spiral", 40);
    app.click("Sampler settings");
    app.choose("Sampler", "Heun");
    app.settle();
    app.assert_shows("Heun sampler, 40 steps, Karras's spacing");
    // With all three chosen it does as it is told.
    app.choose("Spacing", "even in t");
    app.settle();
    app.assert_shows("too long for this sampler");
    app.choose("Spacing", "Karras");
    app.settle();
    app.assert_shows("Heun sampler, 40 steps, Karras's spacing");
    assert!(!app.shows("too long for this sampler"));

    // Frame 69 is a first guess between two whole steps, past the first keyframe.
    app.follow(0);
    (0..69).for_each(|_| app.send("next"));
    let guess = app.settle().t;
    assert!(
        guess.fract() != 0.0
            && app.inspection().unwrap().step.role == Role::Corrector
            && app.session().stage().branching().is_none()
    );
    let (link, _) = app.share();
    let reopened = TestApp::at(&link);
    assert_eq!((reopened.status().t, reopened.experiment()), (guess, app.experiment()));
    assert_close(&reopened.on_stage(0), &app.on_stage(0), 1e-3, "the link opens on the guess");

    let before = app.on_stage(0);
    app.click("Next");
    assert!(app.settle().t == guess && app.on_stage(0) != before, "the correction stays at the level");
    app.choose("Intervene", "Branch here");
    app.settle();
    assert_eq!((app.times()[0], app.times().len()), (guess, 10));
    app.assert_shows("This sampler adds no noise");
}
