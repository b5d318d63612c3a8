use clap::Args;
use serde_json::json;

use super::data_flags::DataFlags;
use super::print_json;
use crate::data::{Storage, built_in_names};
use crate::error::Result;
use crate::lab::{Model, recent_loss};
use crate::native::is_checkpoint;
use crate::nn::Network;

#[derive(Args)]
pub struct Arguments {
    /// A data file or folder, a model's, a built-in set's name, pretrained:NAME or hub:OWNER/NAME
    file: String,
    #[command(flatten)]
    reading: DataFlags,
}

fn describe(model: &Model) -> serde_json::Value {
    json!({
        "kind": "model",
        "step": model.step(),
        "samples_seen": model.samples_seen,
        "loss": recent_loss(&model.losses),
        "has_optimiser_state": model.optimiser.is_some(),
        "experiment": model.experiment,
        "data": model.data,
        "parameters": Network::new(&model.architecture()).parameters.count(),
        "source": model.source,
    })
}

pub fn run(Arguments { file, reading }: &Arguments) -> Result<()> {
    // A checkpoint may be larger than the files that the data's reader takes.
    let is_named = file.starts_with("pretrained:") || file.starts_with("hub:");
    if is_named || (file.ends_with(".safetensors") && is_checkpoint(file.as_ref())) {
        return print_json(&describe(&Model::open(file)?));
    }
    print_json(&match reading.open(file)? {
        (Some(model), ..) => describe(&model),
        (None, data, report) => {
            let data = data.expect("a file holds a model or data");
            let info = &data.info;
            let mean = data.mean();
            let mut description = json!({
                "kind": Storage::of(info.shape).name,
                "count": info.count,
                "shape": info.item_shape(),
                "classes": info.classes.len(),
                "class_names": info.classes,
                "mean": if let [grey] = mean[..] { json!(grey) } else { json!(mean) },
                "skipped_rows": report.skipped,
            });
            // A built-in set counts as its training items, and files as all that was read from them.
            let held_out = data.held_out.count();
            let outliers = report.outliers_left_out();
            if !built_in_names().contains(&file.as_str()) {
                description["count"] = json!(info.count + held_out + outliers);
                for (field, count) in [("held_out", held_out), ("outliers", outliers)] {
                    if count > 0 {
                        description[field] = json!(count);
                    }
                }
            }
            if !report.warnings.is_empty() {
                description["warnings"] = json!(report.warnings);
            }
            description
        }
    })
}
