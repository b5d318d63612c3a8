//! A data set as one safetensors file, for autosaves and for the PyTorch twin. `docs/formats.md` describes it.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{DataInfo, Dataset, Items};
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

impl Dataset {
    /// Only the training items are stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        let count = self.info.count;
        let shape = self.info.shape;
        let values = if shape.is_image() {
            (Dtype::U8, vec![count, shape.height, shape.width, shape.channels])
        } else {
            (Dtype::F32, vec![count, 2])
        };
        let labels = self
            .training
            .labels
            .as_ref()
            .map(|labels| ("labels", (Dtype::I32, vec![count]), bytemuck::cast_slice(labels)));
        let tensors = [("values", values, self.training.bytes())].into_iter().chain(labels);
        let views = tensors.map(|(name, (dtype, shape), bytes)| {
            (name, TensorView::new(dtype, shape, bytes).expect("a tensor fills its shape"))
        });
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
        let values = file.tensor("values").map_err(|_| damaged())?.data();
        let labels: Vec<u32> = file.tensor("labels").map_or(Vec::new(), |labels| {
            labels.data().as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
        });
        let item_bytes = if info.shape.is_image() {
            info.shape.height.saturating_mul(info.shape.width).saturating_mul(info.shape.channels)
        } else {
            8
        };
        let sound = !values.is_empty()
            && item_bytes.is_multiple_of(4)
            && item_bytes.checked_mul(info.count) == Some(values.len())
            && labels.len() == if info.classes.is_empty() { 0 } else { info.count }
            && labels.iter().all(|&label| (label as usize) < info.classes.len())
            && info.scaling.is_some() != info.shape.is_image();
        let items = sound
            .then(|| Items::from_bytes(info.shape, values, (!labels.is_empty()).then(|| labels.into())))
            .ok_or_else(damaged)?;
        Some(Self::whole(items, info.classes.clone(), info.scaling))
            .filter(|data| data.info == info)
            .ok_or_else(damaged)
    }
}
