//! Made-up files that are shaped like public data sets, through the command line.

use std::path::Path;

use serde_json::Value;

use crate::folder::{Folder, read_npy};

/// A folder with a copy of `tests/fixtures/files`.
fn with_files() -> Folder {
    let folder = Folder::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/files");
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let copy = folder.path(entry.path().strip_prefix(&root).unwrap().to_str().unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(entry.path(), copy).unwrap();
    }
    folder
}

fn inspect(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(format!("inspect {arguments}").trim_end())).unwrap()
}

/// The exact denoiser gives back training items.
fn samples(folder: &Folder, data: &str) -> Vec<f32> {
    folder.succeed(&format!("sample exact:{data} --count 8 --steps 10 --backend cpu --out samples.npy"));
    read_npy(&folder.path("samples.npy")).1
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(|| vec![value.as_f64().unwrap()], |list| list.iter().flat_map(numbers).collect())
}

#[test]
fn each_file_has_its_expected_reading() {
    let folder = with_files();
    let expected: serde_json::Map<String, Value> = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    assert_eq!(expected.len(), 14);
    for (name, fields) in &expected {
        let found = inspect(&folder, &format!("{name} {}", fields["flags"].as_str().unwrap_or("")));
        let level = |value: f32| f64::from(value + 1.0) * 127.5;
        for (field, wanted) in fields.as_object().unwrap() {
            let (actual, tolerance) = match field.as_str() {
                "flags" | "note" => continue,
                "count" | "classes" => (numbers(&found[field]), 0.0),
                "mean" => (numbers(&found[field]), 1e-3),
                "brightest" => (vec![samples(&folder, name).into_iter().map(level).fold(0.0, f64::max)], 0.5),
                "sampled_y" => (vec![samples(&folder, name)[1].into()], 1e-9),
                "channel_means" => {
                    let values = samples(&folder, name);
                    let planes = values[..values.len() / 8].chunks(values.len() / 24);
                    (planes.map(|plane| level(plane.iter().sum::<f32>() / plane.len() as f32)).collect(), 8.0)
                }
                _ => panic!("{name} has the unknown field {field}"),
            };
            let wanted = numbers(wanted);
            let is_close = actual.iter().zip(&wanted).all(|(actual, wanted)| (actual - wanted).abs() <= tolerance);
            assert!(is_close && actual.len() == wanted.len(), "{name}: {field} is {actual:?}, not {wanted:?}");
        }
        let warning = match name.as_str() {
            "constant_column.csv" => Some(r#"The column "y" is constant"#),
            "places_one_zero.csv" => Some("a far outlier in data row 601 (line 602)"),
            _ => None,
        };
        let warnings = found["warnings"].as_array().cloned().unwrap_or_default();
        assert_eq!(warnings.len(), warning.iter().len(), "{name}: {warnings:?}");
        assert!(warning.is_none_or(|part| warnings[0].as_str().unwrap().contains(part)), "{name}: {warnings:?}");
    }
}

#[test]
fn the_range_and_the_order_of_channels_can_be_set() {
    let folder = with_files();
    let dark = inspect(&folder, "levels_0_16.csv --range 0,255");
    assert!(dark["warnings"][0].as_str().unwrap().contains("nearly black"), "{dark}");
    // From −16 to 16, what was black is grey and what was white stays white.
    let usual = inspect(&folder, "levels_0_16.csv")["mean"].as_f64().unwrap();
    let lifted = inspect(&folder, "levels_0_16.csv --range -16,16")["mean"].as_f64().unwrap();
    assert!((lifted - (usual + 1.0) / 2.0).abs() < 0.005, "{lifted} from {usual}");
    folder.refuse("inspect levels_0_16.csv --range 16,0", "a finite black below a finite white");
    folder.refuse("inspect levels_0_16.csv --range 16", "two numbers");
    assert!(samples(&folder, "interleaved_rgb.csv --channels planar") != samples(&folder, "interleaved_rgb.csv"));
}

#[test]
fn a_test_split_is_held_out_and_is_what_eval_measures() {
    let folder = with_files();
    let found = inspect(&folder, "splits");
    assert_eq!([&found["count"], &found["held_out"]], [10, 2]);
    folder.succeed("train --data splits --width 8 --batch 2 --timesteps 10 --steps 1 --backend cpu --out model");
    let bound: Value = serde_json::from_str(&folder.succeed("eval model --backend cpu")).unwrap();
    assert_eq!(bound["count"], 2);
}

#[test]
fn a_model_remembers_how_its_data_was_read_and_heads_its_samples_by_its_columns() {
    let folder = with_files();
    folder.write("wide.csv", "=a,b,c,kind\n1.5,2.5,3.5,p\n0.5,7.5,1.25,q\n2.5,0.5,6.5,p\n");
    let quick = "--steps 1 --backend cpu";
    for data in ["uneven.data --labels uneven.labels", "levels_0_16.csv --range 0,20", "wide.csv --columns c,=a"] {
        folder.succeed(&format!("train --data {data} --width 8 --batch 2 --timesteps 10 {quick} --out model"));
        folder.succeed(&format!("train --resume model {quick} --out model"));
        folder.succeed("export model --out model.zip");
    }
    folder.succeed(&format!("sample model --count 1 {quick} --out samples.csv"));
    assert!(folder.read("samples.csv").starts_with("\u{feff}c,'=a,kind\n".as_bytes()));
    folder.write("other.csv", "x,y,label\n1,2,p\n3,1,q\n");
    for data in ["wide.csv", "other.csv"] {
        folder.succeed(&format!("eval model --data {data} --backend cpu"));
    }
}

#[test]
fn points_beyond_f32_are_exported_in_f64() {
    let folder = Folder::new();
    folder.write("far.csv", "x,y\n1e39,1\n3e39,2\n");
    folder.succeed("sample exact:far.csv --count 4 --backend cpu --out far.npy");
    let values: Vec<f64> = npyz::NpyFile::new(&folder.read("far.npy")[..]).unwrap().into_vec().unwrap();
    assert!(values.chunks(2).all(|point| (point[0] / 1e39 - (2.0 * point[1] - 1.0)).abs() < 1e-3), "{values:?}");
}

#[test]
fn outliers_are_left_out_unless_a_model_was_trained_with_them() {
    let folder = Folder::new();
    let rows: String = (0..400).map(|row| format!("{},{}\n", row % 20, row / 20)).collect();
    folder.write("grid.csv", format!("x,y\n{rows}-9999,3\n"));
    let found = inspect(&folder, "grid.csv");
    assert_eq!((numbers(&found["count"]), numbers(&found["outliers"])), (vec![401.0], vec![1.0]));
    assert!(numbers(&found["mean"]).iter().all(|mean| (mean - 9.5).abs() < 1e-9), "{found}");

    let quick = "--steps 1 --backend cpu --out model";
    folder.succeed(&format!("train --data grid.csv --keep-outliers --width 8 --timesteps 10 {quick}"));
    // The first release kept outliers, and its checkpoints do not say so.
    let mut model = folder.read("model");
    let field = model.windows(13).position(|window| window == b"keep_outliers").unwrap();
    model[field] = b'_';
    folder.write("old", model);
    assert!(inspect(&folder, "old")["data"]["reading"]["keep_outliers"].is_null());
    folder.succeed("eval old --backend cpu");
    folder.succeed("export old --out old.zip");
    folder.succeed(&format!("train --resume old {quick}"));
    let scaling = |name: &str| inspect(&folder, name)["data"]["scaling"].clone();
    assert!(scaling("model") == scaling("old") && numbers(&scaling("old")["deviation"])[0] > 400.0);
}

#[test]
fn our_own_table_is_read_back_with_its_classes() {
    let folder = Folder::new();
    folder.write("signs.csv", "x,y,label\n1,2,+\n3,1,-\n2,5,=é\n");
    folder.succeed("sample exact:signs.csv --count 3 --backend cpu --out ours.csv");
    assert!(String::from_utf8(folder.read("ours.csv")).unwrap().contains(",'+\n"));
    assert_eq!(inspect(&folder, "ours.csv")["class_names"], serde_json::json!(["+", "-", "=é"]));
}
