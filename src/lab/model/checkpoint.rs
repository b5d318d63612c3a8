//! A model as one safetensors file. `docs/formats.md` describes it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::teacher::{PairPlan, Teacher};
use super::{Experiment, Model};
use crate::compute::gpu::Tiles;
use crate::data::{DataInfo, Drawing};
use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::nn::{Network, OptimiserState};

const FORMAT: u64 = 1;
/// One key holds all the metadata, because safetensors writes several in random order.
const METADATA_KEY: &str = "backstep";
/// A tensor, not a field of the header, since a program that trains a model further copies the header as it finds it.
const CHECKSUM: &str = "checksum";

#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    experiment: Experiment,
    data: DataInfo,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    drawing: Option<Drawing>,
    step: u32,
    samples_seen: u64,
    #[serde(default)]
    new_data_step: u32,
    /// Absent when the file holds only the average.
    optimiser_updates: Option<u32>,
    tiles: Option<Tiles>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    teacher: Option<TeacherHeader>,
}

#[derive(Serialize, Deserialize)]
struct TeacherHeader {
    experiment: Experiment,
    step: u32,
    samples_seen: u64,
    pairs: Option<PairPlan>,
}

impl Model {
    /// The model as a safetensors file.
    pub fn to_bytes(&self) -> Vec<u8> {
        write(self)
    }

    /// Reads what [`Model::to_bytes`] wrote, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        read(bytes)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Checkpoint(format!("the checkpoint is damaged: {cause}"))
}

/// The CRC-32 of the other tensors' bytes, in the order of their names, as an I64's bytes.
fn checksum(tensors: &[(String, TensorView)]) -> [u8; 8] {
    let by_name = BTreeMap::from_iter(tensors.iter().map(|(name, view)| (name.as_str(), view.data())));
    let mut crc = flate2::Crc::new();
    by_name.into_iter().filter(|&(name, _)| name != CHECKSUM).for_each(|(_, bytes)| crc.update(bytes));
    i64::from(crc.sum()).to_le_bytes()
}

fn write(model: &Model) -> Vec<u8> {
    let parameters = Network::new(&model.architecture()).parameters;
    let mut groups = vec![("average", &model.average)];
    if let Some(state) = &model.optimiser {
        groups.extend([("weights", &model.weights), ("first_moment", &state.first), ("second_moment", &state.second)]);
    }
    let teacher = model.teacher.as_ref();
    groups.extend(teacher.map(|teacher| ("teacher", &teacher.average)));
    let mut tensors = vec![("losses".to_owned(), vec![model.losses.len()], model.losses.clone())];
    for (group, flat) in groups {
        tensors.extend(parameters.iter().map(|(id, parameter)| {
            let values = parameters.values(id, flat);
            (format!("{group}.{}", parameter.name), parameter.shape.clone(), values)
        }));
    }
    let header = Header {
        format: FORMAT,
        experiment: model.experiment.clone(),
        data: model.data.clone(),
        drawing: model.drawing.clone(),
        step: model.step(),
        samples_seen: model.samples_seen,
        new_data_step: model.new_data_step,
        optimiser_updates: model.optimiser.as_ref().map(|state| state.updates),
        tiles: model.tiles,
        teacher: teacher.map(|teacher| TeacherHeader {
            experiment: teacher.experiment.clone(),
            step: teacher.step,
            samples_seen: teacher.samples_seen,
            pairs: Some(teacher.pairs),
        }),
    };
    let metadata =
        HashMap::from([(METADATA_KEY.into(), serde_json::to_string(&header).expect("a header is plain data"))]);
    let view = |dtype, shape, bytes| TensorView::new(dtype, shape, bytes).expect("a tensor fills its shape");
    let views =
        Vec::from_iter(tensors.iter().map(|(name, shape, values)| {
            (name.clone(), view(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)))
        }));
    let sum = checksum(&views);
    let views = views.into_iter().chain([(CHECKSUM.to_owned(), view(Dtype::I64, Vec::new(), &sum))]);
    safetensors::serialize(views, Some(metadata)).expect("the tensors are sound")
}

fn read(bytes: &[u8]) -> Result<Model> {
    let unreadable = |error| Error::Checkpoint(format!("it is not a whole safetensors file ({error})"));
    let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    let json = metadata.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
    let header = read_header(
        json.ok_or_else(|| Error::Checkpoint("it is a safetensors file, but not one of Backstep's".into()))?,
    )?;
    // The first release wrote none.
    if file.tensor(CHECKSUM).is_ok_and(|stored| stored.data() != checksum(&file.tensors())) {
        return Err(damaged(
            "its weights do not match its checksum. Copy it again or, if you changed them yourself, remove the tensor \
             called checksum",
        ));
    }

    let parameters = Network::new(&header.experiment.architecture(&header.data)).parameters;
    let group = |group: &str| -> Result<Arc<[f32]>> {
        let mut flat = vec![0.0; parameters.buffer_len()];
        for (id, parameter) in parameters.iter() {
            let values = read_tensor(&file, &format!("{group}.{}", parameter.name), &parameter.shape)?;
            parameters.positions(id).into_iter().zip(values).for_each(|(position, value)| flat[position] = value);
        }
        Ok(flat.into())
    };
    let average = group("average")?;
    let (weights, optimiser) = match header.optimiser_updates {
        Some(updates) => (
            group("weights")?,
            Some(OptimiserState { first: group("first_moment")?, second: group("second_moment")?, updates }),
        ),
        None => (average.clone(), None),
    };
    let losses = read_tensor(&file, "losses", &[header.step as usize])?;
    let Header { experiment, data, drawing, samples_seen, new_data_step, tiles, teacher, .. } = header;
    let mut model = Model {
        experiment,
        data,
        drawing,
        samples_seen,
        new_data_step,
        losses,
        weights,
        average,
        optimiser,
        tiles,
        teacher: None,
    };
    if let Some(TeacherHeader { experiment, step, samples_seen, pairs }) = teacher {
        let pairs = pairs.unwrap_or(PairPlan::usual(model.data.shape));
        pairs.validate(model.data.shape).map_err(damaged)?;
        let average = group("teacher")?;
        model.teacher = Some(Teacher { experiment, step, samples_seen, average, pairs, made: Default::default() });
    }
    Ok(model)
}

fn read_header(json: &str) -> Result<Header> {
    let Version { format } = serde_json::from_str(json).map_err(damaged)?;
    if format != FORMAT {
        return Err(Error::Checkpoint(format!(
            "it has format {format}, and this release reads format {FORMAT}; update Backstep"
        )));
    }
    let header: Header = serde_json::from_str(json).map_err(damaged)?;
    header.experiment.validate(header.data.shape).map_err(damaged)?;
    header.experiment.architecture(&header.data).validate().map_err(damaged)?;
    if let Some(teacher) = &header.teacher {
        teacher.experiment.validate(header.data.shape).map_err(damaged)?;
        let [ours, theirs] =
            [&header.experiment, &teacher.experiment].map(|it| (it.architecture(&header.data), it.schedule, &it.curve));
        if ours != theirs || teacher.step > header.step || header.experiment.coupling != Coupling::Reflow {
            return Err(damaged("its teacher does not fit it"));
        }
    }
    if !header.data.is_consistent()
        || header.optimiser_updates > Some(header.step)
        || header.new_data_step > header.step
        || header.drawing.as_ref().is_some_and(|drawing| !drawing.suits(header.data.shape))
    {
        return Err(damaged("its header contradicts itself"));
    }
    Ok(header)
}

fn read_tensor(file: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let tensor = file.tensor(name).map_err(|_| damaged(format!("it lacks the tensor {name}")))?;
    if tensor.dtype() != Dtype::F32 || tensor.shape() != shape {
        return Err(damaged(format!("{name} is {} {:?}, not F32 {shape:?}", tensor.dtype(), tensor.shape())));
    }
    let values: Vec<f32> = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    if !values.iter().all(|value| value.is_finite()) {
        return Err(damaged(format!("{name} holds a value that is not finite")));
    }
    Ok(values)
}
