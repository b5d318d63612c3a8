//! Which of a folder's files make the model.

use crate::error::{Error, Result};

pub const INDEX: &str = "model_index.json";
pub const NETWORK: &str = "config.json";
pub const SCHEDULER: &str = "scheduler_config.json";
pub const WEIGHTS_STEM: &str = "diffusion_pytorch_model.";
/// The most precise comes first.
const WEIGHTS_ENDINGS: [&str; 3] = ["safetensors", "fp16.safetensors", "bf16.safetensors"];

/// The full name of each file.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub index: Option<String>,
    pub network: String,
    pub scheduler: String,
    pub weights: String,
}

/// The folder, with its last slash, and the file's own name.
fn split(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}

/// The folder of the whole model, if this file can only be part of one.
fn root_of(name: &str) -> Option<&str> {
    let (folder, file) = split(name);
    let is_part = [INDEX, SCHEDULER].contains(&file) || file.starts_with(WEIGHTS_STEM);
    let (above, own) = split(folder.trim_end_matches('/'));
    is_part.then_some(if file != INDEX && ["unet", "scheduler"].contains(&own) { above } else { folder })
}

impl Layout {
    /// Whether these files are meant as such a model, whole or not.
    pub fn is_among(names: &[&str]) -> bool {
        names.iter().any(|name| root_of(name).is_some())
    }

    /// A training run keeps its earlier states in folders below the model, so the topmost one is taken.
    pub fn find(names: &[&str]) -> Result<Self> {
        let refuse = |cause: String| Error::Checkpoint(cause);
        let depth = |root: &&str| root.matches('/').count();
        let roots = || names.iter().filter_map(|name| root_of(name));
        let root = roots().min_by_key(depth).ok_or_else(|| refuse("it holds no model in diffusers' layout".into()))?;
        if let Some(other) = roots().find(|other| *other != root && depth(other) == depth(&root)) {
            return Err(refuse(format!("there are several models, in {root} and {other}; open one at a time")));
        }
        let present = |name: String| names.contains(&name.as_str()).then_some(name);
        let config = |folder: &str, file: &str| {
            present(format!("{root}{folder}/{file}")).or_else(|| present(format!("{root}{file}")))
        };
        let network = config("unet", NETWORK);
        let folder = network.as_deref().map_or(root, |name| split(name).0);
        let stem = format!("{folder}{WEIGHTS_STEM}");
        let weights = WEIGHTS_ENDINGS.iter().find_map(|ending| present(format!("{stem}{ending}")));
        let has_ending = |ending| names.iter().any(|name| name.starts_with(&stem) && name.ends_with(ending));
        if weights.is_none() && has_ending(".bin") {
            return Err(refuse(
                "its weights are in a .bin file, which is a Python pickle and is not read. Convert the model in Python: \
                 DDPMPipeline.from_pretrained(MODEL).save_pretrained(FOLDER, safe_serialization=True)"
                    .into(),
            ));
        }
        let lacking = |file: &str, what: &str| {
            refuse(format!("there is no {file}, which holds {what}. Open the model's whole folder"))
        };
        Ok(Self {
            index: present(format!("{root}{INDEX}")),
            network: network.clone().ok_or_else(|| lacking(NETWORK, "the network's settings"))?,
            scheduler: config("scheduler", SCHEDULER).ok_or_else(|| lacking(SCHEDULER, "the noise schedule"))?,
            weights: weights
                .ok_or_else(|| lacking(&format!("{WEIGHTS_STEM}safetensors"), "the weights in one file"))?,
        })
    }

    /// The small files, which say what the model is.
    pub fn configs(&self) -> Vec<&str> {
        self.index.iter().chain([&self.network, &self.scheduler]).map(String::as_str).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        self.configs().into_iter().chain([self.weights.as_str()]).collect()
    }

    /// The name of the folder that holds it all, if it is in one.
    pub fn folder(&self) -> Option<&str> {
        root_of(&self.weights)?.rsplit('/').find(|part| !part.is_empty())
    }
}
