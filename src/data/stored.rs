//! A data set as one safetensors file, for autosaves and for the PyTorch twin. `docs/formats.md` describes it.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{DataInfo, Dataset, Items, Storage};
use crate::error::{Error, Result};

const FORMAT: u64 = 1;
const METADATA_KEY: &str = "backstep_data";

#[derive(Serialize, Deserialize)]
struct DatasetHeader {
    format: u64,
    data: DataInfo,
}

fn header(bytes: &[u8]) -> Option<serde_json::Value> {
    let (_, metadata) = SafeTensors::read_metadata(bytes).ok()?;
    serde_json::from_str(metadata.metadata().as_ref()?.get(METADATA_KEY)?).ok()
}

/// The names of the values and labels of the training items, and of any held-out ones.
const TENSORS: [[&str; 2]; 2] = [["values", "labels"], ["held_out_values", "held_out_labels"]];

fn tensors<'a>(items: &'a Items, names: [&'a str; 2]) -> impl Iterator<Item = (&'a str, TensorView<'a>)> {
    let count = items.count();
    let storage = Storage::of(items.shape);
    let layout = (storage.dtype, [vec![count], (storage.stored_axes)(items.shape)].concat());
    let labels =
        items.labels.as_ref().map(|labels| (names[1], (Dtype::I32, vec![count]), bytemuck::cast_slice(labels)));
    let present = [(names[0], layout, items.bytes())].into_iter().chain(labels).filter(move |_| count > 0);
    present.map(|(name, (dtype, shape), bytes)| {
        (name, TensorView::new(dtype, shape, bytes).expect("a tensor fills its shape"))
    })
}

/// The items in these tensors, unless they contradict `info`.
fn items(file: &SafeTensors, names: [&str; 2], info: &DataInfo) -> Option<Items> {
    let [values, labels] = names.map(|name| file.tensor(name).map_or(&[][..], |tensor| tensor.data()));
    let labels: Vec<u32> = labels.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let shape = info.shape;
    let value_bytes = Storage::of(shape).dtype.bitsize() / 8;
    let item_bytes = [shape.height, shape.width, shape.channels].into_iter().fold(value_bytes, usize::saturating_mul);
    let count = values.len().checked_div(item_bytes)?;
    let sound = item_bytes.is_multiple_of(4)
        && item_bytes * count == values.len()
        && labels.len() == if info.classes.is_empty() { 0 } else { count }
        && labels.iter().all(|&label| (label as usize) < info.classes.len());
    sound.then(|| Items::from_bytes(shape, values, (!info.classes.is_empty()).then(|| labels.into())))
}

impl Dataset {
    pub fn to_bytes(&self) -> Vec<u8> {
        let views = tensors(&self.training, TENSORS[0]).chain(tensors(&self.held_out, TENSORS[1]));
        let header = serde_json::to_string(&DatasetHeader { format: FORMAT, data: self.info.clone() })
            .expect("a header is plain data");
        safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.into(), header)])))
            .expect("the tensors are sound")
    }

    pub fn is_stored_in(bytes: &[u8]) -> bool {
        header(bytes).is_some()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Data("the stored data set is damaged".into());
        let header = header(bytes).ok_or_else(damaged)?;
        if header["format"] != FORMAT {
            return Err(Error::Data(format!(
                "the data set has format {}, and this release reads format {FORMAT}; update Backstep",
                header["format"]
            )));
        }
        let DatasetHeader { data: info, .. } = serde_json::from_value(header).map_err(|_| damaged())?;
        let file = SafeTensors::deserialize(bytes).map_err(|_| damaged())?;
        let training = items(&file, TENSORS[0], &info).filter(|items| !items.bytes().is_empty()).ok_or_else(damaged)?;
        let held_out = items(&file, TENSORS[1], &info).ok_or_else(damaged)?;
        let found = Self::whole(training, info.classes.clone(), info.scaling);
        if found.info != info || !info.is_consistent() {
            return Err(damaged());
        }
        Ok(Self { info, training: found.training, held_out })
    }
}
