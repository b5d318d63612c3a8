//! `diffusion_pytorch_model.safetensors`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::data::files::File;
use crate::error::{Error, Result};
use crate::nn::{Parameter, Parameters};

/// What attention's layers are called now, and what they were called before diffusers 0.17.
const OLD_NAMES: [[&str; 2]; 4] =
    [[".to_q.", ".query."], [".to_k.", ".key."], [".to_v.", ".value."], [".to_out.0.", ".proj_attn."]];

fn values(tensor: &TensorView) -> Option<Vec<f32>> {
    let halves = tensor.data().as_chunks().0.iter();
    Some(match tensor.dtype() {
        Dtype::F32 => tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        Dtype::F16 => halves.map(|&bytes| f16::from_le_bytes(bytes).into()).collect(),
        Dtype::BF16 => halves.map(|&bytes| bf16::from_le_bytes(bytes).into()).collect(),
        _ => return None,
    })
}

pub fn read(file: &File, parameters: &Parameters) -> Result<Arc<[f32]>> {
    let refuse = |cause: String| Error::Checkpoint(format!("{} {cause}", file.name));
    if file.bytes.starts_with(b"version https://git-lfs") {
        return Err(refuse("is only Git LFS's pointer to the weights. Fetch them with git lfs pull".into()));
    }
    let tensors = SafeTensors::deserialize(&file.bytes)
        .map_err(|error| refuse(format!("is not a whole safetensors file: it may be cut short ({error})")))?;
    let mut unused = BTreeSet::from_iter(tensors.names());
    let weights = parameters.assemble(|Parameter { name, shape, .. }| {
        let old_name = OLD_NAMES.iter().fold(name.clone(), |name, [new, old]| name.replace(new, old));
        let found = unused.take(name.as_str()).or_else(|| unused.take(old_name.as_str()));
        let tensor = found
            .and_then(|name| tensors.tensor(name).ok())
            .ok_or_else(|| refuse(format!("lacks the tensor {name}")))?;
        if tensor.shape() != shape {
            return Err(refuse(format!(
                "has {name} of shape {:?}, but the configuration gives {shape:?}",
                tensor.shape()
            )));
        }
        let values =
            values(&tensor).ok_or_else(|| refuse(format!("has {name} as {}, not F32, F16 or BF16", tensor.dtype())))?;
        if !values.iter().all(|value| value.is_finite()) {
            return Err(refuse(format!("has a value in {name} that is not finite")));
        }
        Ok(values)
    })?;
    match unused.first() {
        Some(name) => Err(refuse(format!("has the tensor {name}, for which the configuration has no place"))),
        None => Ok(weights),
    }
}

/// The last layer is multiplied by `sign`.
pub fn write(parameters: &Parameters, weights: &[f32], sign: f32) -> Vec<u8> {
    let tensors = Vec::from_iter(parameters.iter().map(|(id, parameter)| {
        let factor = if parameter.name.starts_with("conv_out.") { sign } else { 1.0 };
        (parameter, Vec::from_iter(parameters.values(id, weights).into_iter().map(|value| factor * value)))
    }));
    let views = tensors.iter().map(|(Parameter { name, shape, .. }, values)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).expect("a tensor fills its shape"),
        )
    });
    safetensors::serialize(views, Some(HashMap::from([("format".into(), "pt".into())]))).expect("the tensors are sound")
}
