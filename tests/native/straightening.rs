//! Reflow, optimal transport and the newer kinds of guidance, on the command line.

use crate::experiments::json;
use crate::folder::{Folder, read_npy};

const TRAIN: &str = "train --backend cpu --data moons --width 16 --batch 32";

#[test]
fn a_coupled_model_refuses_by_name_whatever_needs_independent_noise() {
    let folder = Folder::new();
    folder.succeed(&format!("{TRAIN} --steps 20 --out first.st"));
    folder.succeed(&format!("{TRAIN} --steps 20 --coupling ot --out ot.st"));
    assert_eq!(json(&folder, "train --backend cpu --reflow first.st --steps 15 --out reflow.st")["step"], 35);
    for (model, method) in [("ot.st", "optimal transport"), ("reflow.st", "reflow")] {
        let cause =
            |what: &str| format!("{what} assumes that noise and data are independent, and in this model {method} has");
        let sample = format!("sample {model} --backend cpu --count 3 --out out.npy");
        for sampler in ["ddpm", "sde", "langevin", "pc"] {
            folder.refuse(&format!("{sample} --sampler {sampler}"), &cause(&format!("sampler {sampler}")));
        }
        folder.refuse(&format!("{sample} --sampler ddim --eta 0.5"), &cause("ddim with eta above 0"));
        for flags in ["", " --terms --quality"] {
            folder.refuse(&format!("eval {model}{flags}"), &cause("the bound"));
        }
        folder.succeed(&format!("{sample} --sampler heun"));
        let report = json(&folder, &format!("eval {model} --backend cpu --quality --straightness --count 20"));
        assert!(
            report.get("bound").is_none() && report["straightness"].is_f64() && report["quality"]["recall"].is_f64()
        );
        folder.succeed(&format!("train --backend cpu --resume {model} --steps 2 --out more.st"));
    }
    for (flags, cause) in [
        ("--coupling reflow", "--reflow MODEL"),
        ("--coupling ot --variance learned", "learned variance"),
        ("--coupling ot --schedule learned", "learned schedule"),
    ] {
        folder.refuse(&format!("{TRAIN} --steps 1 --out no.st {flags}"), cause);
    }
    folder.refuse("train --reflow first.st --steps 1 --out first.st", "of its own");
    folder.refuse("train --reflow first.st --steps 1 --out no.st --width 32", "keeps the model's");
    folder.succeed(&format!("{TRAIN} --steps 0 --out blank.st"));
    folder.refuse("train --reflow blank.st --steps 1 --out no.st", "needs a trained model");
}

#[test]
fn the_shipped_reflow_draws_its_spiral_in_one_step_and_its_teacher_does_not() {
    let folder = Folder::new();
    let [before, after] = ["flow", "reflow"].map(|name| {
        let report =
            json(&folder, &format!("eval pretrained:spiral-{name} --backend cpu --quality --steps 1 --count 500"));
        ["precision", "recall"].map(|key| report["quality"][key].as_f64().unwrap())
    });
    assert!(before[1] < 0.3 && after[0] > 0.85 && after[1] > 0.95, "{before:?} {after:?}");
}

#[test]
fn autoguidance_needs_no_classes_and_an_interval_saves_calls() {
    let folder = Folder::new();
    folder.succeed(&format!("{TRAIN} --steps 5 --out early.st"));
    folder.succeed("train --backend cpu --resume early.st --steps 60 --out late.st");
    let sample = "sample late.st --backend cpu --count 4 --steps 10 --out out.npy --report report.json";
    let run = |flags: &str| {
        folder.succeed(&format!("{sample}{flags}"));
        let report: serde_json::Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
        (read_npy(&folder.path("out.npy")).1, report["network_calls"].as_u64().unwrap())
    };
    let guided = " --autoguide early.st --guidance 2";
    let [plain, all, some, none] =
        ["", guided, &format!("{guided} --guidance-interval 0.5 3"), &format!("{guided} --guidance-interval 0 0")]
            .map(run);
    assert!(plain == none && plain.0 != some.0 && some.0 != all.0);
    assert!(plain.1 == 10 && all.1 == 20 && (11..20).contains(&some.1));
    folder.refuse(&format!("{sample}{guided} --guidance-interval 3 1"), "least σ");
    folder.refuse(&format!("{sample} --guidance-interval 1 3"), "needs a --guidance");
    folder.refuse(&format!("{sample} --autoguide pretrained:spiral-flow --guidance 2"), "cannot guide this model");
}
