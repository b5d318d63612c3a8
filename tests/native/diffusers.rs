//! Models in diffusers' layout, on the command line.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::folder::{Folder, read_npy};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/unet2d").join(name)
}

/// With a copy of the fixture, since the repository's path may have spaces.
fn folder_with(name: &str) -> Folder {
    let folder = Folder::new();
    for entry in walkdir::WalkDir::new(fixture(name)).into_iter().map(Result::unwrap) {
        let copy = folder.path(name).join(entry.path().strip_prefix(fixture(name)).unwrap());
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy).unwrap();
        } else {
            std::fs::copy(entry.path(), copy).unwrap();
        }
    }
    folder
}

fn inspect(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("inspect {name}"))).unwrap()
}

fn samples(folder: &Folder, model: &str) -> Vec<f32> {
    folder.succeed(&format!("sample {model} --count 2 --steps 5 --backend cpu --out samples.npy"));
    read_npy(&folder.path("samples.npy")).1
}

#[test]
fn a_model_is_sampled_measured_fine_tuned_and_exported() {
    let folder = folder_with("bare");
    folder.refuse("eval bare", "came without data; give --data");
    folder.succeed("sample bare --count 6 --backend cpu --out own.npy");
    assert_eq!(read_npy(&folder.path("own.npy")).0, [6, 1, 4, 4]);
    let report: Value = serde_json::from_str(&folder.succeed("eval bare --data own.npy --backend cpu")).unwrap();
    assert!(report["count"] == 6 && report["bound"].as_f64() > Some(0.0), "{report}");

    let train = "train --steps 3 --backend cpu --out tuned.safetensors --resume";
    folder.refuse(&format!("{train} bare --data own.npy"), "add --data DATA --new-data");
    folder.refuse(&format!("{train} bare --data own.npy --new-data --output v"), "fine-tuning keeps");
    folder.refuse(&format!("{train} bare --data mnist --new-data"), "it holds 28×28 grey images");
    folder.succeed(&format!("{train} bare --data own.npy --new-data --rate 0.01 --batch 2"));
    folder.succeed(&format!("{train} tuned.safetensors"));
    let tuned = inspect(&folder, "tuned.safetensors");
    assert_eq!((&tuned["samples_seen"], &tuned["source"]), (&json!(12), &json!({ "name": "bare", "revision": null })));

    folder.refuse("export tuned.safetensors --format diffusers --out bare", "already holds files");
    folder.succeed("export tuned.safetensors --format diffusers --out new/tuned");
    folder.succeed("export tuned.safetensors --out tuned.zip");
    let ours = samples(&folder, "tuned.safetensors");
    assert_ne!(ours, samples(&folder, "bare"));
    for copy in ["new/tuned", "tuned.zip"] {
        assert!(samples(&folder, copy).iter().zip(&ours).all(|(a, b)| (a - b).abs() < 1e-5), "{copy}");
    }
    folder.refuse("export pretrained:spiral --format diffusers --out spiral", "--network unet2d");
    assert!(!folder.path("spiral").exists());
}

#[test]
fn a_new_network_with_attention_trains_and_keeps_its_classes_in_an_export() {
    let folder = Folder::new();
    let train = "train --network unet2d --width 8 --batch 2 --steps 1 --backend cpu --out new.safetensors --data";
    folder.refuse(&format!("{train} spiral"), "needs images");
    folder.refuse(&format!("{train} mnist --recipe flow"), "cannot have output flow");
    folder.succeed(&format!("{train} mnist"));
    folder.succeed("export new.safetensors --format diffusers --out new");
    let config: Value = serde_json::from_slice(&folder.read("new/unet/config.json")).unwrap();
    assert_eq!((&config["block_out_channels"], &config["num_class_embeds"]), (&json!([8, 16, 16]), &json!(11)));
    assert_eq!(inspect(&folder, "new")["parameters"], inspect(&folder, "new.safetensors")["parameters"]);
}

#[test]
fn the_files_variance_is_for_the_steps_that_the_user_names_and_the_default_chain_has_no_grain() {
    let folder = folder_with("paper");
    let sample = |flags: &str| {
        let command = format!("sample paper --count 1 --backend cpu --out a.npy --report r.json {flags}");
        let output = folder.command(command.trim_end()).output().unwrap();
        assert!(output.status.success());
        let report: Value = serde_json::from_slice(&folder.read("r.json")).unwrap();
        let warns = String::from_utf8(output.stderr).unwrap().contains("leaves grain");
        (report["sampler"]["variance"].clone(), warns)
    };
    assert_eq!(sample(""), (json!("posterior"), false));
    assert_eq!(sample("--steps 5"), (json!("beta"), true));
    assert_eq!(sample("--steps 5 --variance beta"), (json!("beta"), false));
    assert!(!sample("--steps 5 --sampler ddim").1);
}

#[test]
fn a_pickle_or_a_lone_file_is_refused_with_what_to_do() {
    let folder = folder_with("paper");
    let sample = |model: &str| format!("sample {model} --count 1 --out a.png");
    folder.refuse(&sample("paper/diffusion_pytorch_model.safetensors"), "Open the model's whole folder");
    std::fs::remove_file(folder.path("paper/diffusion_pytorch_model.safetensors")).unwrap();
    folder.write("paper/diffusion_pytorch_model.bin", b"PK\x03\x04");
    for model in ["paper", "paper/diffusion_pytorch_model.bin"] {
        folder.refuse(&sample(model), "save_pretrained(FOLDER, safe_serialization=True)");
    }
}
