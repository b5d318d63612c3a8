//! Where each named tensor lives in the flat parameter buffer.

use std::sync::Arc;

use rand::RngExt as _;

use crate::compute::random::{Purpose, Stream};
use crate::compute::{ALIGNMENT, BufferView};
use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub enum Init {
    Zero,
    One,
    /// Uniform within ±1/√`fan_in`, as PyTorch's layers start.
    Uniform {
        fan_in: usize,
    },
    Normal {
        deviation: f64,
    },
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name and shape in PyTorch.
    pub name: String,
    pub shape: Vec<usize>,
    /// The step in our buffer along each of those axes.
    pub strides: Vec<usize>,
    /// Its rows and columns in our buffer, with any padding.
    pub stored: [usize; 2],
    pub init: Init,
    /// A matrix that touches neither the inputs nor the output, which Muon may train.
    pub hidden: bool,
}

impl Parameter {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn stored_len(&self) -> usize {
        self.stored[0] * self.stored[1]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ParameterId(usize);

/// Hidden matrices come first in the buffer, those of one shape together, so that Muon takes each shape as one batch.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    tensors: Vec<Parameter>,
    layers: Vec<(String, Vec<ParameterId>)>,
}

impl Parameters {
    pub fn add(&mut self, parameter: Parameter) -> ParameterId {
        self.tensors.push(parameter);
        ParameterId(self.tensors.len() - 1)
    }

    /// Names the parameters of one trained layer, and returns its number.
    pub fn add_layer(&mut self, name: &str, ids: Vec<ParameterId>) -> usize {
        self.layers.push((name.into(), ids));
        self.layers.len() - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = (ParameterId, &Parameter)> {
        self.tensors.iter().enumerate().map(|(index, parameter)| (ParameterId(index), parameter))
    }

    fn room(&self, counts: impl Fn(usize, &Parameter) -> bool) -> usize {
        self.iter()
            .filter(|(id, parameter)| counts(id.0, parameter))
            .map(|(_, parameter)| parameter.stored_len().next_multiple_of(ALIGNMENT))
            .sum()
    }

    pub fn buffer_len(&self) -> usize {
        self.room(|_, _| true)
    }

    pub fn hidden_len(&self) -> usize {
        self.room(|_, parameter| parameter.hidden)
    }

    /// The number of values, without padding.
    pub fn count(&self) -> usize {
        self.tensors.iter().map(Parameter::len).sum()
    }

    fn offset(&self, id: ParameterId) -> usize {
        let place = |index: usize, it: &Parameter| (!it.hidden, it.hidden.then_some(it.stored), index);
        self.room(|index, other| place(index, other) < place(id.0, self.get(id)))
    }

    /// The parameter's part of a buffer that is laid out like the weights.
    pub fn view(&self, id: ParameterId, buffer: BufferView) -> BufferView {
        buffer.slice(self.offset(id), self.tensors[id.0].stored_len())
    }

    /// The buffer position of each of the parameter's values, in PyTorch's order.
    pub fn positions(&self, id: ParameterId) -> Vec<usize> {
        let Parameter { shape, strides, .. } = &self.tensors[id.0];
        shape.iter().zip(strides).fold(vec![self.offset(id)], |outer, (&len, &stride)| {
            let mut inner = Vec::with_capacity(outer.len() * len);
            outer.into_iter().for_each(|start| inner.extend((0..len).map(|i| start + i * stride)));
            inner
        })
    }

    pub fn get(&self, id: ParameterId) -> &Parameter {
        &self.tensors[id.0]
    }

    /// The parameter's values in a buffer that is laid out like the weights, in PyTorch's order.
    pub fn values(&self, id: ParameterId, buffer: &[f32]) -> Vec<f32> {
        self.positions(id).into_iter().map(|position| buffer[position]).collect()
    }

    /// The reverse: a buffer from each parameter's values. It is filled in place, since a copy may not fit beside it.
    pub fn assemble(&self, mut values: impl FnMut(&Parameter) -> Result<Vec<f32>>) -> Result<Arc<[f32]>> {
        let mut buffer: Arc<[f32]> = std::iter::repeat_n(0.0, self.buffer_len()).collect();
        let slots = Arc::make_mut(&mut buffer);
        for (id, parameter) in self.iter() {
            let values = values(parameter)?;
            self.positions(id).into_iter().zip(values).for_each(|(position, value)| slots[position] = value);
        }
        Ok(buffer)
    }

    /// Each layer that is trained: its name, and its weight and any bias.
    pub fn layers(&self) -> &[(String, Vec<ParameterId>)] {
        &self.layers
    }

    pub fn initial(&self, seed: u32) -> Vec<f32> {
        self.drawn(seed, |init| init)
    }

    /// Weights with no layer at zero, so that every gradient depends on every op. For checks.
    pub fn scrambled(&self, seed: u32) -> Vec<f32> {
        self.drawn(seed, |init| match init {
            Init::Zero => Init::Uniform { fan_in: 200 },
            Init::One => Init::Normal { deviation: 1.0 },
            other => other,
        })
    }

    fn drawn(&self, seed: u32, choose: impl Fn(Init) -> Init) -> Vec<f32> {
        let mut weights = vec![0.0; self.buffer_len()];
        for (id, parameter) in self.iter() {
            let mut random = Stream::new(seed, Purpose::Weights, id.0 as u32).in_order();
            for position in self.positions(id) {
                weights[position] = match choose(parameter.init) {
                    Init::Zero => 0.0,
                    Init::One => 1.0,
                    Init::Uniform { fan_in } => (2.0 * random.random::<f64>() - 1.0) / (fan_in as f64).sqrt(),
                    Init::Normal { deviation } => deviation * random.normal_pair()[0],
                } as f32;
            }
        }
        weights
    }
}
