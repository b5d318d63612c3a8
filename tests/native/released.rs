//! This build against what the first release printed and wrote. `tests/fixtures/released/README.md` says how that
//! was recorded.

use std::collections::BTreeMap;
use std::path::PathBuf;

use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::folder::{Folder, read_npy};

/// Processors and adapters sum in different orders, so results agree to this share of an array's largest value.
const TOLERANCE: f64 = 2e-4;
/// A long array is recorded as this many values from along its length.
const RECORDED_VALUES: usize = 48;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures/released", name].iter().collect()
}

fn released_program() -> Option<PathBuf> {
    std::env::var_os("BACKSTEP_RECORD_FROM").map(Into::into)
}

/// A folder that holds the checkpoints which the release wrote.
fn with_checkpoints(folder: Folder) -> Folder {
    for name in ["epsilon.safetensors", "learned-variance.safetensors"] {
        std::fs::copy(fixture(name), folder.path(name)).unwrap();
    }
    folder
}

/// What the release gave for `observe`, and what this build gives.
fn both(name: &str, observe: impl Fn(&Folder) -> Value) -> [Value; 2] {
    if let Some(program) = released_program() {
        let recorded = observe(&with_checkpoints(Folder::with_program(program)));
        let lines: Vec<String> =
            recorded.as_object().unwrap().iter().map(|(key, value)| format!("{}: {value}", json!(key))).collect();
        std::fs::write(fixture(name), format!("{{\n{}\n}}\n", lines.join(",\n"))).unwrap();
    }
    let recorded = serde_json::from_slice(&std::fs::read(fixture(name)).unwrap()).unwrap();
    [recorded, observe(&with_checkpoints(Folder::new()))]
}

/// An object may have gained keys since the release. Nothing else may differ.
fn assert_keeps(recorded: &Value, now: &Value, scale: f64, place: &str) {
    match (recorded, now) {
        (Value::Object(fields), _) => {
            fields.iter().for_each(|(key, value)| assert_keeps(value, &now[key], 0.0, &format!("{place} / {key}")));
        }
        (Value::Array(values), Value::Array(others)) if values.len() == others.len() => {
            let largest = values.iter().filter_map(Value::as_f64).fold(0.0, |most, value| value.abs().max(most));
            for (index, (value, other)) in values.iter().zip(others).enumerate() {
                assert_keeps(value, other, largest, &format!("{place} / {index}"));
            }
        }
        (Value::Number(value), Value::Number(other)) if value.is_f64() => {
            let value = value.as_f64().unwrap();
            let allowed = TOLERANCE * scale.max(value.abs());
            assert!((value - other.as_f64().unwrap()).abs() <= allowed, "{place} was {value}, and is now {other}");
        }
        _ => assert_eq!(recorded, now, "{place}"),
    }
}

fn assert_unchanged(name: &str, commands: &[&str], observe: impl Fn(&Folder, &str) -> Value) {
    let [recorded, now] = both(name, |folder| commands.iter().map(|&line| (line, observe(folder, line))).collect());
    assert_eq!(recorded.as_object().unwrap().len(), commands.len(), "every command has been recorded");
    assert_keeps(&recorded, &now, 0.0, name);
}

fn excerpt(values: &[f32]) -> Value {
    // An odd stride does not stay in one column of an image.
    let stride = values.len().div_ceil(RECORDED_VALUES) | 1;
    let shortest = |value: &f32| value.to_string().parse::<f64>().unwrap();
    values.iter().step_by(stride).map(shortest).collect()
}

/// Every frame of the chain.
fn chain(folder: &Folder, command: &str) -> Value {
    folder.succeed(&format!("{command} --seed 7 --out samples.npy --trace trace.npy"));
    let (shape, trace) = read_npy(&folder.path("trace.npy"));
    let frames: Vec<Value> = trace.chunks(trace.len() / shape[0] as usize).map(excerpt).collect();
    json!({ "shape": shape, "frames": frames })
}

fn printed(folder: &Folder, command: &str) -> Value {
    serde_json::from_str(&folder.succeed(command)).unwrap()
}

/// The header and the tensors of the checkpoint that the command writes as `model`.
fn trained(folder: &Folder, command: &str) -> Value {
    folder.succeed(&format!("{command} --out model"));
    let bytes = std::fs::read(folder.path("model")).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let mut groups = BTreeMap::<String, Vec<f32>>::new();
    for (name, tensor) in file.tensors().into_iter().collect::<BTreeMap<_, _>>() {
        let values = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        groups.entry(name.split('.').next().unwrap().into()).or_default().extend(values);
    }
    let tensors: Value = groups.iter().map(|(group, values)| (group.as_str(), excerpt(values))).collect();
    json!({ "inspect": printed(folder, "inspect model"), "tensors": tensors })
}

#[test]
fn every_samplers_chain_is_unchanged() {
    let commands = [
        "sample pretrained:spiral --count 3 --steps 7 --backend cpu",
        "sample pretrained:spiral --count 3 --steps 7 --variance beta --backend cpu",
        "sample pretrained:spiral --count 3 --steps 7 --sampler ddim --backend cpu",
        "sample pretrained:spiral --count 3 --steps 7 --sampler ddim --eta 0.6 --backend cpu",
        "sample pretrained:spiral --count 3 --steps 7 --sampler dpm++ --backend cpu",
        "sample pretrained:mnist --count 2 --steps 4 --backend cpu",
        "sample pretrained:mnist --count 1 --steps 4 --sampler ddim --eta 1 --class 4 --guidance 3 --backend cpu",
        "sample pretrained:fashion --count 1 --steps 4 --sampler dpm++ --guidance 1 --clip false --backend cpu",
        "sample epsilon.safetensors --count 3 --steps 12 --backend cpu",
        "sample epsilon.safetensors --count 3 --steps 5 --sampler dpm++ --backend gpu --tiles small-register",
        "sample learned-variance.safetensors --count 4 --steps 6 --guidance 2 --backend cpu",
        "sample learned-variance.safetensors --count 4 --steps 6 --guidance 2 --backend gpu --tiles small-register",
        "sample exact:labelled-pinwheel --schedule sigmoid --timesteps 90 --count 3 --steps 4 --backend cpu",
    ];
    assert_unchanged("chains.json", &commands, chain);
}

#[test]
fn resumed_steps_are_unchanged() {
    let commands = [
        "train --resume epsilon.safetensors --steps 5 --backend cpu",
        "train --resume learned-variance.safetensors --steps 5 --backend cpu",
        "train --resume learned-variance.safetensors --steps 5 --backend gpu --tiles small-register",
    ];
    assert_unchanged("training.json", &commands, trained);
}

#[test]
fn a_recipes_name_means_its_present_settings() {
    let folder = with_checkpoints(Folder::new());
    let resume = "train --resume epsilon.safetensors --steps 1 --backend cpu --out model";
    folder.refuse(&format!("{resume} --recipe ddpm"), "--resume alone keeps every setting");
    folder.succeed(resume);
}

#[test]
fn the_bound_is_unchanged() {
    let commands = [
        "eval epsilon.safetensors --count 20 --terms --backend cpu",
        "eval epsilon.safetensors --count 20 --variance posterior --seed 1 --backend cpu",
        "eval learned-variance.safetensors --count 20 --backend cpu",
        "eval learned-variance.safetensors --count 20 --backend gpu --tiles small-register",
        "eval pretrained:spiral --count 4 --backend cpu",
        "eval exact:moons --timesteps 30 --count 10 --backend cpu",
    ];
    assert_unchanged("bound.json", &commands, printed);
}
