//! Logs, summaries, quality and sweeps.

use serde_json::Value;

use crate::folder::Folder;

pub fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(arguments)).unwrap()
}

pub fn table(folder: &Folder, name: &str) -> Vec<Vec<String>> {
    String::from_utf8(folder.read(name))
        .unwrap()
        .strip_prefix('\u{feff}')
        .expect("Excel needs the mark of UTF-8")
        .lines()
        .map(|line| line.split(',').map(Into::into).collect())
        .collect()
}

#[test]
fn train_logs_every_step_and_sums_up() {
    let folder = Folder::new();
    let summary =
        json(&folder, "train --data moons --width 8 --batch 4 --steps 30 --backend cpu --out model --log log.csv");
    assert_eq!([&summary["step"], &summary["samples_seen"]], [30, 120]);
    let log = table(&folder, "log.csv");
    assert_eq!((log.len(), log[0].join(","), log[30][0].as_str()), (31, "step,loss".into(), "30"));
    let last_tenth = log[28..].iter().map(|row| row[1].parse::<f64>().unwrap()).sum::<f64>() / 3.0;
    assert!((summary["loss"].as_f64().unwrap() - last_tenth).abs() < 1e-6);
    folder.refuse("train --resume model --steps 1 --backend cpu --out other --log ./model", "a file of its own");
}

#[test]
fn quality_follows_the_sampler_and_a_users_file_has_its_own_held_out_part() {
    let folder = Folder::new();
    let quality = |steps| {
        json(&folder, &format!("eval pretrained:spiral --quality --count 200 --steps {steps} --backend cpu"))["quality"]
            .clone()
    };
    let [coarse, fine] = [3, 50].map(quality);
    let value = |quality: &Value, name: &str| quality[name].as_f64().unwrap();
    assert!(value(&fine, "distance") < 1.2 * value(&fine, "floor") && value(&fine, "precision") > 0.9, "{fine}");
    assert!(value(&coarse, "distance") > 1.5 * value(&fine, "distance"), "{coarse}");
    folder.refuse("eval pretrained:spiral --steps 3", "add --quality");

    folder.succeed("sample pretrained:spiral --count 300 --steps 5 --backend cpu --out mine.csv");
    let train = "train --data mine.csv --width 8 --timesteps 10 --steps 1 --backend cpu --out model";
    folder.succeed(train);
    folder.succeed("train --resume model --steps 1 --backend cpu --out model");
    let report = json(&folder, "eval model --quality --backend cpu");
    assert!(report["count"] == 30 && report["quality"]["held_out"] == true, "{report}");
    folder.succeed(&format!("{train} --hold-out false"));
    folder.refuse("eval model --quality", "nothing is held out");
}

#[test]
fn a_sweep_has_a_row_for_each_run_that_train_would_give() {
    let folder = Folder::new();
    let shared = "--data moons --width 8 --steps 20 --warm-up 0 --hide-time --backend cpu";
    let printed = folder.succeed(&format!(
        "sweep {shared} --vary schedule=linear,cosine --vary rate=0.01,100 --seeds 2 --count 50 --out runs.csv"
    ));
    let rows = table(&folder, "runs.csv");
    assert_eq!((rows.len(), rows[0][..4].join(",")), (9, "schedule,rate,seed,loss".into()));
    let alone = json(&folder, &format!("train {shared} --schedule cosine --rate 0.01 --seed 1 --out model"));
    assert_eq!(rows[6][..4], ["cosine", "0.01", "1", &alone["loss"].to_string()]);
    assert_eq!(rows[3].last().unwrap(), "diverged");

    let [first, second] = [5, 6].map(|row| rows[row][3].parse::<f64>().unwrap());
    let spread = format!("{:.4} ± {:.4}", (first + second) / 2.0, (first - second).abs() / 2.0_f64.sqrt());
    assert!(printed.lines().count() == 5 && printed.lines().nth(3).unwrap().contains(&spread), "{printed}");
    for (vary, cause) in [
        ("rate", "a flag and its values"),
        ("colour=red", "cannot vary colour"),
        ("width=8,9", "multiple of 8"),
        ("rate=0.01 --vary rate=0.02", "rate is varied twice"),
    ] {
        folder.refuse(&format!("sweep {shared} --vary {vary} --out none.csv"), cause);
    }
    assert!(!folder.path("none.csv").exists());

    let diverged = Vec::from_iter(printed.lines().map(|line| line.rsplit(' ').next().unwrap()));
    assert_eq!(diverged, ["diverged", "0", "2", "0", "2"]);
    folder.refuse(&format!("sweep {shared} --vary rate=90,100 --seeds 1 --out lost.csv"), "every run diverged");
    assert_eq!(table(&folder, "lost.csv").len(), 3);
}

#[test]
fn a_sweep_gives_the_bound_that_eval_does_where_a_run_has_one() {
    let folder = Folder::new();
    let shared = "--data moons --width 8 --steps 5 --seed 2 --timesteps 50 --backend cpu";
    folder.succeed(&format!("sweep {shared} --vary coupling=independent,ot --seeds 1 --count 20 --out runs.csv"));
    let rows = table(&folder, "runs.csv");
    let column = rows[0].iter().position(|name| name == "bound").unwrap();
    folder.succeed(&format!("train {shared} --out model"));
    let alone = json(&folder, "eval model --count 20 --seed 2 --backend cpu");
    assert_eq!([&rows[1][column], &rows[2][column]], [&alone["bound"].to_string(), ""]);
}

#[test]
fn each_run_of_a_sweep_trains_on_its_own_share_of_the_data() {
    let folder = Folder::new();
    let shared = "--data moons --width 8 --steps 5 --backend cpu";
    folder.succeed(&format!("sweep {shared} --vary training-items=10,300 --seeds 1 --count 20 --out runs.csv"));
    for row in &table(&folder, "runs.csv")[1..] {
        let alone = json(&folder, &format!("train {shared} --training-items {} --out model", row[0]));
        assert_eq!(row[2], alone["loss"].to_string());
    }
}
