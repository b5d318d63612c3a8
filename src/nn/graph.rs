use super::parameters::{ParameterId, Parameters};
use crate::compute::constants::TIME_FEATURES;
use crate::compute::{BufferContents, BufferView, Op, Operand, Program, Shape};

/// A batch of items of one shape.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub view: BufferView,
    pub shape: Shape,
}

impl Tensor {
    /// The same values, as one vector for each item.
    pub fn flattened(self) -> Self {
        Self { shape: Shape::vector(self.shape.len()), ..self }
    }
}

/// What a network is told besides xₜ.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// From [`time_table`].
    pub time_table: BufferView,
    /// Each item's row in that table. Without it, all share the row that the uniforms name.
    pub times: Option<BufferView>,
    /// Each item's class, for a network that has classes.
    pub labels: Option<BufferView>,
}

/// A row for each of `times`: its sines, then its cosines, at 16 frequencies. A table, because WGSL's own are
/// imprecise at such large angles.
pub fn time_table(times: &[f64]) -> BufferContents {
    const WAVES: usize = TIME_FEATURES / 2;
    let frequencies: [f64; WAVES] = std::array::from_fn(|i| 10_000_f64.powf(-(i as f64) / WAVES as f64));
    let row = |time: f64| [f64::sin, f64::cos].map(|wave| frequencies.map(|frequency| wave(time * frequency) as f32));
    BufferContents::Reals(times.iter().flat_map(|&time| row(time)).flatten().collect())
}

/// Where layers record their ops.
pub struct Graph<'a> {
    pub program: &'a mut Program,
    pub parameters: &'a Parameters,
    pub weights: BufferView,
    /// Laid out like the weights. Without it, a backward pass gives the gradient of the network's input instead.
    pub gradients: Option<BufferView>,
    /// The result of each op emitted so far.
    pub tensors: Vec<Tensor>,
}

impl<'a> Graph<'a> {
    pub fn new(
        program: &'a mut Program,
        parameters: &'a Parameters,
        weights: BufferView,
        gradients: Option<BufferView>,
    ) -> Self {
        Self { program, parameters, weights, gradients, tensors: Vec::new() }
    }

    pub fn weight(&self, id: ParameterId) -> BufferView {
        self.parameters.view(id, self.weights)
    }

    pub fn gradient(&self, id: ParameterId) -> BufferView {
        self.parameters.view(id, self.gradients.expect("a backward pass has a gradient buffer"))
    }

    /// Records `op` with a new tensor as its operand `name`.
    pub fn emit_as(&mut self, name: Operand, op: Op, shape: Shape) -> Tensor {
        let view = self.program.batch(shape.len());
        self.program.push(op.writes(name, view));
        self.tensors.push(Tensor { view, shape });
        Tensor { view, shape }
    }

    pub fn emit(&mut self, op: Op, shape: Shape) -> Tensor {
        self.emit_as(Operand::Y, op, shape)
    }
}
