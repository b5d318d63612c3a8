//! The recipes, samplers and measurements that are written in σ, on the command line.

use serde_json::Value;

use crate::experiments::json;
use crate::folder::{Folder, read_npy};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn report(folder: &Folder, arguments: &str) -> Value {
    folder.succeed(&format!("sample {arguments} --backend cpu --out out.npy --trace trace.npy --report report.json"));
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

#[test]
fn every_recipe_runs_with_every_sampler_and_reports_its_frames_and_calls() {
    let folder = Folder::new();
    let samplers = [
        ("euler", 13, 12),
        ("heun", 13, 23),
        ("sde", 13, 12),
        ("pc --langevin-steps 2", 35, 34),
        ("langevin --langevin-steps 9", 110, 109),
    ];
    for model in ["spiral", "spiral-score", "spiral-edm", "spiral-flow"] {
        for (sampler, frames, calls) in samplers {
            let report = report(
                &folder,
                &format!("pretrained:{model} --count 2 --steps 12 --spacing karras --sampler {sampler}"),
            );
            assert_eq!(read_npy(&folder.path("trace.npy")).0, [frames, 2, 2]);
            assert!(
                report["sigma"].as_array().unwrap().len() as u64 == frames && report["network_calls"] == calls,
                "{report}"
            );
        }
    }
    for (flags, cause) in [
        ("--shift 3", "--spacing flow"),
        ("--langevin-steps 3", "langevin or pc"),
        ("--sampler pc --langevin-steps 9999", "from 1 to 400"),
        ("--report out.npy", "of its own"),
    ] {
        folder.refuse(&format!("sample pretrained:spiral --count 1 --out out.npy {flags}"), cause);
    }
}

#[test]
fn a_trace_is_in_the_coordinates_that_the_model_was_trained_in() {
    let folder = Folder::new();
    let spread = |model: &str, frame: usize| {
        let report = report(&folder, &format!("{model} --count 1000 --steps 4 --sampler euler --spacing flow"));
        let (_, values) = read_npy(&folder.path("trace.npy"));
        let xs = Vec::from_iter(values[2000 * frame..][..2000].iter().step_by(2).map(|&x| f64::from(x)));
        let mean = xs.iter().sum::<f64>() / 1000.0;
        ((xs.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 1000.0).sqrt(), number(&report["sigma"][frame]))
    };
    let (unit, _) = spread("exact:spiral --recipe edm", 0);
    let (exploded, sigma) = spread("pretrained:spiral-edm", 0);
    assert!(
        (sigma - 80.0).abs() < 1e-9 && (exploded / unit / sigma.hypot(1.0) - 1.0).abs() < 1e-5,
        "{exploded} {unit}"
    );
    // At high noise x̂₀ is near the mean, so Euler's first step shrinks z to about τ times the noise. In x it would be 0.95.
    let (straight, sigma) = spread("pretrained:spiral-flow", 1);
    assert!((sigma - 3.0).abs() < 0.02 && (straight / unit - 0.75).abs() < 0.04, "{straight} {unit}");
}

#[test]
fn the_ode_gives_a_gaussians_entropy() {
    let folder = Folder::new();
    // A sunflower's seeds, at the quantiles of the radius, are a Gaussian with little sampling error.
    let row = |index: u32| {
        let radius = (-2.0 * (1.0 - (f64::from(index) + 0.5) / 3000.0).ln()).sqrt();
        let (sine, cosine) = (2.399_963 * f64::from(index)).sin_cos();
        format!("{},{}\n", 5.0 + 2.0 * radius * cosine, 1.8 * radius * cosine + 0.5 * radius * sine)
    };
    folder.write("gaussian.csv", format!("x,y\n{}", String::from_iter((0..3000).map(row))));
    folder.succeed(
        "train --data gaussian.csv --recipe flow --width 32 --timesteps 300 --steps 1500 --backend cpu --out model",
    );
    let report = json(&folder, "eval model --likelihood ode --invert --backend cpu");
    // Its covariance has determinant 1.
    let entropy = 0.5 * (std::f64::consts::TAU * std::f64::consts::E).log2();
    let errors = number(&report["nll_error"]) + number(&report["standard_errors"]["bound"]);
    assert!(
        (number(&report["nll"]) - entropy).abs() < 0.05 && number(&report["nll"]) < number(&report["bound"]) + errors,
        "{report}"
    );
    assert!(number(&report["inversion_error"]) < 0.01, "{report}");
    folder.refuse("eval pretrained:mnist --likelihood ode", "--likelihood ode does not apply to images");
}

#[test]
fn a_learned_schedule_steadies_the_bound_and_resumes_exactly() {
    let folder = Folder::new();
    let train = "train --data moons --width 32 --timesteps 200 --backend cpu";
    let variance = |schedule: &str| {
        folder.succeed(&format!("{train} --steps 700 --schedule {schedule} --out {schedule}"));
        number(&json(&folder, &format!("eval {schedule} --count 300 --backend cpu"))["single_draw_variance"])
    };
    let [linear, learned] = ["linear", "learned"].map(variance);
    assert!(learned < 0.5 * linear, "{learned} against {linear}");
    folder.succeed(&format!("{train} --steps 300 --schedule learned --out parts"));
    folder.succeed("train --resume parts --schedule learned --steps 400 --backend cpu --out parts");
    assert!(folder.read("parts") == folder.read("learned"));
}

#[test]
fn a_schedule_is_read_back_as_printed_or_refused_at_its_step() {
    let folder = Folder::new();
    let printed = folder.succeed("schedule --schedule cosine --timesteps 40");
    let column = |table: &str| {
        Vec::from_iter(table.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse::<f64>().unwrap()))
    };
    let european = format!("\u{feff}{}", printed.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    for text in [&printed, &european] {
        folder.write("cosine.csv", text);
        folder.succeed("train --data moons --width 8 --steps 1 --schedule-file cosine.csv --backend cpu --out model");
        let read = column(&folder.succeed("schedule --model model"));
        assert!(
            read.len() == 40
                && read.iter().zip(column(&printed)).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-9)
        );
    }
    // The textbook's formula, from t = 0 to ᾱ = 0, is the built-in schedule once its last β is capped.
    let signal = |t: u32| ((f64::from(t) / 40.0 + 0.008) / 1.008 * std::f64::consts::FRAC_PI_2).cos().powi(2);
    let rows: String = (0..=40).map(|t| format!("{t},{:e}\n", signal(t) / signal(0))).collect();
    for text in [format!("t,alpha_bar\n{rows}"), format!(",alpha_bar\n{rows}")] {
        folder.write("textbook.csv", text);
        let read = column(&folder.succeed("schedule --schedule-file textbook.csv"));
        assert!(read.len() == 40 && read.iter().zip(column(&printed)).all(|(a, b)| (a / b - 1.0).abs() < 1e-9));
    }
    for (text, cause) in [
        ("t,beta\n1,0.1\n2,1\n3,0.6\n", "at step 2; β is usually capped at 0.999"),
        ("t,alpha_bar\n1,0.9\n2,0.5\n3,0.6\n", "not monotone: its noise does not grow at step 3"),
        ("t,alpha_bar\n1,0.9\n2,0.9\n3,0.6\n", "at step 2"),
        ("t,beta\n1,0.1\n2,-0.1\n3,0.6\n", "at step 2"),
        ("t,beta,alpha_bar\n1,0.1,0.9\n2,0.5,0.3\n", "disagree at step 2"),
        ("t,beta\n1,0.1\n3,0.2\n", "step 2 has t = 3"),
        ("x,y\n1,2\n3,4\n", "no column named beta or alpha_bar"),
    ] {
        folder.write("bad.csv", text);
        folder.refuse("train --data moons --steps 1 --schedule-file bad.csv --out none", cause);
    }
}

#[test]
fn one_column_is_read_as_points_on_a_line_when_asked() {
    let folder = Folder::new();
    folder.write("line.csv", "height\n1.5\n2.5\n5.0\n");
    folder.refuse("inspect line.csv", "only if you choose it as x");
    assert_eq!(json(&folder, "inspect line.csv --columns height")["mean"], serde_json::json!([3.0, 0.0]));
}
