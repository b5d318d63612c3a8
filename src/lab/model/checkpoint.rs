//! A model as one safetensors file. `docs/formats.md` describes it.

use std::borrow::Cow;
use std::collections::HashMap;

use safetensors::{Dtype, SafeTensors, View};
use serde::{Deserialize, Serialize};

use super::diffusers::Source;
use super::teacher::{PairPlan, Teacher};
use super::{Experiment, Model};
use crate::compute::gpu::Tiles;
use crate::data::{DataInfo, Drawing};
use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::nn::{Network, OptimiserState, ParameterId, Parameters};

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<Source>,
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
fn checksum(tensors: &[(String, impl View)]) -> [u8; 8] {
    let mut by_name = Vec::from_iter(tensors.iter().filter(|(name, _)| name != CHECKSUM));
    by_name.sort_by_key(|(name, _)| name);
    let mut crc = flate2::Crc::new();
    by_name.into_iter().for_each(|(_, tensor)| crc.update(&tensor.data()));
    i64::from(crc.sum()).to_le_bytes()
}

/// A tensor to write. A parameter's values are gathered only then, since a copy of them all may not fit.
enum Stored<'a> {
    Parameter(&'a Parameters, ParameterId, &'a [f32]),
    Losses(&'a [f32], [usize; 1]),
    Checksum([u8; 8]),
}

impl View for Stored<'_> {
    fn dtype(&self) -> Dtype {
        if matches!(self, Self::Checksum(_)) { Dtype::I64 } else { Dtype::F32 }
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::Parameter(parameters, id, _) => &parameters.get(*id).shape,
            Self::Losses(_, shape) => shape,
            Self::Checksum(_) => &[],
        }
    }

    fn data(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Parameter(parameters, id, flat) => {
                bytemuck::cast_slice(&parameters.values(*id, flat)).to_vec().into()
            }
            Self::Losses(losses, _) => bytemuck::cast_slice(losses).into(),
            Self::Checksum(bytes) => bytes.into(),
        }
    }

    fn data_len(&self) -> usize {
        self.shape().iter().product::<usize>() * self.dtype().bitsize() / 8
    }
}

fn write(model: &Model) -> Vec<u8> {
    let parameters = Network::new(&model.architecture()).parameters;
    let mut groups = vec![("average", &model.average)];
    if let Some(state) = &model.optimiser {
        groups.extend([("weights", &model.weights), ("first_moment", &state.first), ("second_moment", &state.second)]);
    }
    let teacher = model.teacher.as_ref();
    groups.extend(teacher.map(|teacher| ("teacher", &teacher.average)));
    let mut tensors = vec![("losses".to_owned(), Stored::Losses(&model.losses, [model.losses.len()]))];
    for (group, flat) in groups {
        let each = parameters.iter();
        tensors.extend(each.map(|(id, it)| (format!("{group}.{}", it.name), Stored::Parameter(&parameters, id, flat))));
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
        source: model.source.clone(),
    };
    let metadata =
        HashMap::from([(METADATA_KEY.into(), serde_json::to_string(&header).expect("a header is plain data"))]);
    tensors.push((CHECKSUM.into(), Stored::Checksum(checksum(&tensors))));
    safetensors::serialize(tensors, Some(metadata)).expect("the tensors are sound")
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
    let group = |group: &str| parameters.assemble(|it| read_tensor(&file, &format!("{group}.{}", it.name), &it.shape));
    let average = group("average")?;
    let (weights, optimiser) = match header.optimiser_updates {
        Some(updates) => (
            group("weights")?,
            Some(OptimiserState { first: group("first_moment")?, second: group("second_moment")?, updates }),
        ),
        None => (average.clone(), None),
    };
    let losses = read_tensor(&file, "losses", &[header.step as usize])?;
    let Header { experiment, data, drawing, samples_seen, new_data_step, tiles, teacher, source, .. } = header;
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
        source,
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
