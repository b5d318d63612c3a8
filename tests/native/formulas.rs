//! Typed formulas on the command line. An argument ends at a space here, so they have none.

use serde_json::{Value, json};

use crate::folder::{Folder, read_npy};

const MEAN: &str = "(x-beta/sqrt(1-abar)*eps)/sqrt(alpha)";
const TILDE: &str = "((1-abar_prev)/(1-abar)*beta)";

fn printed(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(arguments)).unwrap()
}

fn trace(folder: &Folder, arguments: &str) -> Vec<f32> {
    folder.succeed(&format!("sample {arguments} --out out.npy --trace trace.npy"));
    read_npy(&folder.path("trace.npy")).1
}

#[track_caller]
fn assert_near(ours: &[f32], theirs: &[f32], tolerance: f32) {
    let gap = ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max);
    assert!(!ours.is_empty() && ours.len() == theirs.len() && gap <= tolerance, "they are {gap} apart");
}

fn losses(folder: &Folder, flags: &str) -> Vec<f32> {
    let arguments = format!("train --data moons --width 16 --steps 8 --backend cpu --out m.st --log log.csv {flags}");
    folder.succeed(arguments.trim_end());
    let log = String::from_utf8(folder.read("log.csv")).unwrap();
    log.lines().skip(1).map(|row| row.split_once(',').unwrap().1.parse().unwrap()).collect()
}

#[test]
fn typed_ddpm_and_ddim_give_the_built_in_chains() {
    let folder = Folder::new();
    let ddim = format!("sqrt(abar_prev)*x0+sqrt(1-abar_prev-{TILDE}/4)*eps+.5*sqrt({TILDE})*z");
    let pairs = [
        ("pretrained:spiral", format!("{MEAN}+sqrt(beta)*z"), "ddpm --variance beta"),
        ("exact:moons", format!("{MEAN}+sqrt({TILDE})*z"), "ddpm --variance posterior"),
        ("pretrained:spiral-edm", ddim.clone(), "ddim --eta 0.5"),
        // With classes, guidance and clipping.
        ("pretrained:mnist", ddim, "ddim --eta 0.5"),
    ];
    for (model, update, sampler) in pairs {
        let run = |rule: &str| trace(&folder, &format!("{model} --count 2 --steps 6 --backend cpu {rule}"));
        assert_near(&run(&format!("--update {update}")), &run(&format!("--sampler {sampler}")), 1e-4);
    }
}

#[test]
fn a_rule_that_is_not_shipped_matches_numpy_frame_by_frame() {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/numpy_update.json")).unwrap();
    let frames: Vec<f32> = serde_json::from_value(fixture["frames"].clone()).unwrap();
    let folder = Folder::new();
    folder.write("points.csv", fixture["points"].as_str().unwrap());
    for backend in ["cpu", "gpu"] {
        let arguments = format!("exact:points.csv --backend {backend} {}", fixture["flags"].as_str().unwrap());
        assert_near(&trace(&folder, &arguments), &frames, 1e-3);
    }
}

#[test]
fn typed_lines_train_as_the_named_ones_do_and_a_checkpoint_keeps_their_text() {
    let folder = Folder::new();
    let linear = "1e-4+(0.02-1e-4)*(t-1)/(T-1)";
    let jump = "√ᾱ*x₀+√(1-ᾱ)*ε";
    let pairs = [
        ("--target sqrt(abar)*eps-sqrt(1-abar)*x0 --weight 1/abar".into(), "--output v --weighting v-error"),
        ("--recipe ddpm --target x0".into(), "--recipe ddpm --output x0"),
        ("--recipe ddpm --target -eps --skip false".into(), "--recipe ddpm --output score --skip false"),
        (format!("--recipe ddpm --beta {linear} --noising {jump} --target eps --weight 1"), "--recipe ddpm"),
    ];
    for (typed, named) in pairs {
        assert_near(&losses(&folder, named), &losses(&folder, &typed), 1e-5);
    }
    folder.succeed("train --resume m.st --steps 1 --backend cpu --out m.st --target eps");
    folder.refuse("train --resume m.st --steps 1 --out m.st --target x0", "conflicting flag");
    let experiment = &printed(&folder, "inspect m.st")["experiment"];
    let objective = &experiment["objective"];
    assert_eq!(
        json!([experiment["schedule"]["kind"], objective["noising"], objective["output"], objective["weighting"]]),
        json!([{ "beta": linear }, jump, { "typed": "eps" }, { "typed": "1" }])
    );
}

#[test]
fn a_bad_formula_runs_as_written() {
    let folder = Folder::new();
    let first = |flags: &str| losses(&folder, &format!("--recipe ddpm --skip false --times uniform {flags}"))[0];
    let usual = first("");
    // With the target ε/u, the first loss is ‖u·output − ε‖², so three values of u fix the parabola.
    let u = 1.0 / 500.0;
    let on_parabola = usual * (u + 1.0) * (u - 0.5) + first("--target -eps") * (u - 1.0) * (u - 0.5) / 3.0
        - first("--target 2*eps") * (u * u - 1.0) / 0.75;
    assert_near(&[first("--weight -3"), first("--target 500*eps")], &[-3.0 * usual, on_parabola], 1e-4);
    assert_ne!(losses(&folder, "--noising x0")[1..], losses(&folder, "")[1..]);
    losses(&folder, "--beta 1e-4");
    assert_eq!(printed(&folder, "inspect m.st")["experiment"]["schedule"]["timesteps"], 1000);

    // A model whose noise was paired refuses DDPM, and no spacing would save this rule.
    let frames = trace(&folder, "pretrained:spiral-reflow --count 1 --steps 3 --backend cpu --update 3*x+z");
    assert_eq!(frames.len(), 4 * 2);
    let blowing_up = "sample exact:moons --count 2 --steps 20 --backend cpu --update 30*x --trace t.npy";
    folder.refuse(&format!("{blowing_up} --out up.npy"), "diverged by t = 850, so its frames end there");
    assert!(read_npy(&folder.path("t.npy")).0 == [3, 2, 2] && !folder.path("up.npy").exists());
    folder.refuse(&format!("{blowing_up} --out up.strip.png"), "diverged");
    assert!(folder.path("up.strip.png").exists());
}

#[test]
fn a_formula_that_cannot_run_is_refused_with_its_place_and_its_t() {
    let folder = Folder::new();
    let sample = "sample pretrained:spiral --count 1 --out out.npy --steps 10";
    let train = "train --data moons --steps 1 --out m.st";
    for (arguments, cause) in [
        (format!("{sample} --update x+sigma*z"), "at character 3, “sigma” is an unknown name"),
        (format!("{sample} --update x*eps"), "multiplies two tensors"),
        (format!("{sample} --update x/(t-300)"), "“x/(t-300)” is not finite at t = 300"),
        (format!("{sample} --update x --sampler ddim"), "cannot be used with"),
        (format!("{train} --noising x0+z"), "“z” has no value in this line"),
        (format!("{train} --weight log(t-1)"), "“log(t-1)” is not finite at t = 1"),
        (format!("{train} --target 2*x"), "is a multiple of x at t = 1"),
        ("schedule --beta t/10".into(), "gives β = 1 at t = 10"),
        ("schedule --beta 0.01 --alpha-bar 0.5".into(), "cannot be used with"),
        ("check".into(), "required"),
        ("check --update x --weight 1".into(), "cannot be used with"),
    ] {
        folder.refuse(&arguments, cause);
    }
}

#[test]
fn check_prints_the_rules_that_match_or_else_the_difference() {
    let folder = Folder::new();
    for (flags, rules) in [
        (format!("--update {MEAN}+sqrt(beta)*z --schedule cosine"), json!(["ddpm, variance beta"])),
        ("--alpha-bar cos((t/T+.008)/1.008*pi/2)^2/cos(.008/1.008*pi/2)^2".into(), json!(["cosine"])),
        ("--target -eps --beta 0.01".into(), json!(["score"])),
        ("--weight 1/abar".into(), json!(["v-error"])),
    ] {
        let report = printed(&folder, &format!("check {flags}"));
        assert!(report["matches"] == rules && report["difference"].is_null(), "{report}");
    }
    let report = printed(&folder, &format!("check --update {MEAN} --coefficients"));
    let difference = &report["difference"];
    assert_eq!(
        json!([report["matches"], difference["term"], difference["t"], difference["slips"]]),
        json!([[], "z", 2, ["missing-term"]])
    );
    // The figure that the lesson on slips gives.
    assert!((difference["gaussian"]["typed"]["deviation"].as_f64().unwrap() - 0.0016).abs() < 5e-5, "{report}");
    assert_eq!(report["coefficients"][2]["reference"].as_array().unwrap().len(), 1000);
}
