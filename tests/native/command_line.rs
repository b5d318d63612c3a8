//! The binary, as a user runs it.

use crate::folder::{Folder, read_npy};

#[test]
fn schedule_prints_a_row_for_each_t() {
    let table = Folder::new().succeed("schedule --schedule linear --timesteps 50 --beta-start 0.0001 --beta-end 0.02");
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let value =
        |t: usize, column| rows[t][rows[0].iter().position(|name| *name == column).unwrap()].parse::<f64>().unwrap();
    assert_eq!((rows.len(), value(50, "t"), value(1, "beta"), value(1, "posterior_variance")), (51, 50.0, 1e-4, 0.0));
    assert!((value(50, "alpha_bar") - 0.602_952).abs() < 1e-6 && (value(1, "weight_bound") - 0.50005).abs() < 1e-6);
}

#[test]
fn a_csv_trains_and_its_samples_come_back_in_its_own_units() {
    let folder = Folder::new();
    let clusters = [[500.0, -40.0], [700.0, -42.0]];
    let rows: String =
        (0..200).map(|i| format!("{},{}\n", clusters[i % 2][0] + (i % 7) as f32, clusters[i % 2][1])).collect();
    std::fs::write(folder.path("points.csv"), format!("x,y\n{rows}")).unwrap();
    for backend in ["cpu", "gpu"] {
        folder.succeed(&format!(
            "train --data points.csv --steps 500 --width 32 --backend {backend} --out model.safetensors"
        ));
        folder.succeed(&format!(
            "sample model.safetensors --count 200 --steps 20 --backend {backend} --trace trace.npy --out samples.npy"
        ));
        let (shape, samples) = read_npy(&folder.path("samples.npy"));
        let (trace_shape, trace) = read_npy(&folder.path("trace.npy"));
        assert_eq!((shape, trace_shape, &trace[20 * 400..]), (vec![200, 2], vec![21, 200, 2], &samples[..]));
        let near = clusters.map(|[x, y]| {
            samples.chunks(2).filter(|point| (point[0] - x).abs() < 20.0 && (point[1] - y).abs() < 0.2).count()
        });
        assert!(near[0] > 60 && near[1] > 60 && near[0] + near[1] > 180, "{backend}: {near:?}");
    }
    folder.succeed("sample exact:points.csv --schedule linear --timesteps 30 --count 3 --backend cpu --out exact.csv");
    let exact = std::fs::read_to_string(folder.path("exact.csv")).unwrap();
    assert_eq!(exact.lines().count(), 4);
    for line in exact.lines().skip(1) {
        let y: f64 = line.split_once(',').unwrap().1.parse().unwrap();
        assert!((y + 40.0).abs().min((y + 42.0).abs()) < 1e-5, "{line}");
    }
}

#[test]
fn images_come_out_by_class_as_arrays_and_pictures() {
    let folder = Folder::new();
    let ink = |class: &str| {
        folder.succeed(&format!(
            "sample pretrained:mnist --count 6 --steps 6 --sampler dpm++ --class {class} --backend cpu --out digits.npy"
        ));
        let (shape, values) = read_npy(&folder.path("digits.npy"));
        assert!(shape == [6, 1, 28, 28] && values.iter().all(|value| value.abs() <= 1.0));
        values.iter().map(|value| value + 1.0).sum::<f32>()
    };
    assert!(ink("0") > 1.5 * ink("1"));
    folder.succeed("sample pretrained:fashion --count 20 --steps 2 --backend cpu --out clothes.png");
    assert_eq!(image::image_dimensions(folder.path("clothes.png")).unwrap(), (302, 62));
}

#[test]
fn heun_traces_a_frame_for_each_step_and_ends_where_many_ddim_steps_do() {
    let folder = Folder::new();
    let chain = |flags: &str| {
        folder
            .succeed(&format!("sample pretrained:spiral --count 100 {flags} --backend cpu --trace t.npy --out s.npy"));
        (read_npy(&folder.path("t.npy")).0[0], read_npy(&folder.path("s.npy")).1)
    };
    let (_, solution) = chain("--sampler ddim --steps 1000");
    let median_error = |samples: Vec<f32>| {
        let mut errors = Vec::from_iter(samples.iter().zip(&solution).map(|(ours, exact)| (ours - exact).abs()));
        errors.sort_by(f32::total_cmp);
        errors[errors.len() / 2]
    };
    let (frames, heun) = chain("--sampler heun --spacing karras --steps 40");
    // The same number of network calls.
    let (_, euler) = chain("--sampler ddim --spacing karras --steps 79");
    let heun = median_error(heun);
    let euler = median_error(euler);
    assert!(frames == 41 && heun < euler, "{frames} frames; errors of {heun} and {euler}");
}

#[test]
fn resuming_continues_the_same_run_and_refuses_conflicts() {
    let folder = Folder::new();
    folder.succeed("train --data moons --steps 9 --seed 3 --backend cpu --out whole");
    folder.succeed("train --data moons --steps 4 --seed 3 --backend cpu --out part");
    folder.succeed("train --data moons --steps 5 --batch 256 --resume part --backend cpu --out part");
    assert!(std::fs::read(folder.path("part")).unwrap() == std::fs::read(folder.path("whole")).unwrap());
    folder.refuse("train --steps 1 --batch 8 --resume part --backend cpu --out other", "optimiser batch 256, not 8");
    folder.refuse("train --steps 1 --recipe ddpm --resume part --backend cpu --out other", "conflicting flag");
    folder.refuse("train --data rings --steps 1 --resume part --backend cpu --out other", "--new-data");
    folder.succeed("train --data rings --steps 1 --resume part --new-data --backend cpu --out other");
    folder
        .refuse("train --data mnist --steps 1 --resume part --new-data --backend cpu --out other", "shape or classes");
}

#[test]
fn a_diverged_run_fails_but_saves_its_last_good_weights() {
    let folder = Folder::new();
    folder.refuse("train --data moons --steps 500 --rate 50 --backend cpu --out kept", "diverged");
    assert!(backstep::Model::open(folder.path("kept")).unwrap().step() < 50);
}

#[test]
fn bad_input_is_refused_with_its_cause_and_writes_nothing() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("schedule --timesteps 0", "from 2 to 4000"),
        ("schedule --timesteps -3", "from 2 to 4000"),
        ("schedule --beta-end 1.5", "beta-end must be above 0 and below 1"),
        ("schedule --beta-start -0.1", "beta-start must be above 0 and below 1"),
        ("train --data mnist --steps 1 --batch 100000 --out m", "must be from 1 to 512"),
        ("train --data moons --steps 1 --width 20 --out m", "multiple of 8"),
        ("train --data moons --steps 1 --rate nan --out m", "rate must be from"),
        ("train --data nothing --steps 1 --out m", "neither a file nor a built-in"),
        ("train --data moons --steps 1 --out missing/m", "cannot write missing/m"),
        ("sample missing --count 1 --out s.npy", "cannot read missing"),
        ("sample pretrained:cats --count 1 --out s.npy", "spiral-epsilon, mnist-flow, mnist-reflow, mnist, fashion"),
        ("sample pretrained:mnist --count 1 --steps 1001 --out s.npy", "from 1 to T = 1000"),
        ("sample pretrained:mnist --count 1 --class 10 --out s.npy", "no class \"10\""),
        ("sample pretrained:spiral --count 1 --class 0 --out s.npy", "has no classes"),
        ("sample pretrained:spiral --count 0 --out s.npy", "count must be from 1"),
        ("sample pretrained:spiral --count 1 --out s.txt", ".npy, .csv, .png, .gif"),
        ("sample pretrained:spiral --count 1 --timesteps 10 --out s.npy", "keeps its own schedule"),
    ] {
        folder.refuse(arguments, cause);
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn bench_reports_whole_steps_and_kernels() {
    let report: serde_json::Value =
        serde_json::from_str(&Folder::new().succeed("bench --backend cpu --seconds 1")).unwrap();
    assert!(["image_train", "point_train", "image_sample"].iter().all(|key| report[key].as_f64().unwrap() > 0.0));
    assert!(report["kernels"].as_array().unwrap().iter().any(|time| time["kernel"] == "conv_weight_gradient"));
}

#[test]
fn inspect_says_what_a_file_holds_or_what_is_unclear() {
    let folder = Folder::new();
    let json = |arguments: &str| serde_json::from_str::<serde_json::Value>(&folder.succeed(arguments)).unwrap();
    std::fs::write(folder.path("table.tsv"), "kind\ta\tb\tc\r\nu\t1,5\t2\t0,5\r\nv\t2,5\t6\t1,5\r\nv\tNA\t1\t2,5\r\n")
        .unwrap();
    folder.refuse("inspect table.tsv", "Its columns are kind, a, b, c; choose with --columns");
    let table = json("inspect table.tsv --columns a,b");
    let expected = serde_json::json!({
        "kind": "points", "count": 2, "shape": [2], "classes": 2, "class_names": ["u", "v"], "mean": [2.0, 4.0], "skipped_rows": 1,
    });
    assert_eq!(table, expected);
    assert_eq!(json("inspect mnist")["shape"], serde_json::json!([1, 28, 28]));

    folder.succeed("train --data table.tsv --columns a,b --steps 3 --timesteps 9 --backend cpu --out model");
    folder.succeed("export model --columns a,b --out bundle.zip");
    assert!(["model", "bundle.zip"].iter().all(|name| json(&format!("inspect {name}"))["step"] == 3));
    let bound = json("eval model --data table.tsv --columns a,b --backend cpu");
    let parts: f64 = ["prior", "steps", "decoder"].iter().map(|part| bound[part].as_f64().unwrap()).sum();
    assert!((parts / bound["bound"].as_f64().unwrap() - 1.0).abs() < 1e-12 && bound.get("terms").is_none());
    let listed = json("eval model --data table.tsv --columns a,b --backend cpu --terms");
    let terms = listed["terms"].as_array().unwrap();
    let mut sum = bound["prior"].as_f64().unwrap();
    for (term, t) in terms.iter().zip((1..=9).rev()) {
        sum += term["term"].as_f64().unwrap();
        assert!(term["t"] == t && (sum / term["running_sum"].as_f64().unwrap() - 1.0).abs() < 1e-12);
    }
    assert_eq!((&terms[8]["term"], &terms[8]["running_sum"]), (&bound["decoder"], &bound["bound"]));
    assert_eq!(terms[8]["running_sum_error"], bound["standard_errors"]["bound"]);

    std::fs::remove_file(folder.path("table.tsv")).unwrap();
    folder.succeed("sample model --count 5 --class v --backend cpu --out chain.gif");
    let animation = image::codecs::gif::GifDecoder::new(std::io::BufReader::new(
        std::fs::File::open(folder.path("chain.gif")).unwrap(),
    ));
    assert_eq!(image::AnimationDecoder::into_frames(animation.unwrap()).count(), 10);
}
