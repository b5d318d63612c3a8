use super::parameters::{ParameterId, Parameters};
use super::pass::{Backward, BackwardRule, Block, Layer, LayerKind, Outputs, Pass};
use crate::compute::constants::TIME_FEATURES;
use crate::compute::{BufferContents, BufferView, Kernel, Op, Operand, Program, Shape};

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
    /// From [`super::Architecture::time_table`].
    pub time_table: BufferView,
    /// Each item's row in that table. Without it, all share the row that the uniforms name.
    pub times: Option<BufferView>,
    /// Each item's class, for a network that has classes.
    pub labels: Option<BufferView>,
}

/// A row for each of `times`: its sines, then its cosines, at 16 frequencies. A table, because WGSL's own are
/// imprecise at such large angles.
pub(super) fn time_table(times: &[f64]) -> BufferContents {
    const WAVES: usize = TIME_FEATURES / 2;
    let frequencies: [f64; WAVES] = std::array::from_fn(|i| 10_000_f64.powf(-(i as f64) / WAVES as f64));
    let row = |time: f64| [f64::sin, f64::cos].map(|wave| frequencies.map(|frequency| wave(time * frequency) as f32));
    BufferContents::Reals(times.iter().flat_map(|&time| row(time)).flatten().collect())
}

/// What the forward pass under way has recorded of itself.
#[derive(Default)]
struct Recording {
    x: Option<BufferView>,
    /// Where the next layer's ops start.
    next_op: usize,
    layers: Vec<Layer>,
    rules: Vec<BackwardRule>,
    blocks: Vec<Block>,
}

/// Where layers record their ops, and networks their blocks.
pub struct Graph<'a> {
    pub program: &'a mut Program,
    pub parameters: &'a Parameters,
    pub weights: BufferView,
    /// Laid out like the weights. Without it, a backward pass gives the gradient of the network's input instead.
    pub gradients: Option<BufferView>,
    recording: Recording,
}

impl<'a> Graph<'a> {
    pub fn new(
        program: &'a mut Program,
        parameters: &'a Parameters,
        weights: BufferView,
        gradients: Option<BufferView>,
    ) -> Self {
        Self { program, parameters, weights, gradients, recording: Recording::default() }
    }

    pub fn weight(&self, id: ParameterId) -> BufferView {
        self.parameters.view(id, self.weights)
    }

    /// Records `op` with a new tensor as its operand `name`.
    pub fn emit_as(&mut self, name: Operand, op: Op, shape: Shape) -> Tensor {
        let view = self.program.buffer(BufferContents::Temporary(self.program.items * shape.len()));
        self.program.push(op.writes(name, view));
        Tensor { view, shape }
    }

    pub fn emit(&mut self, op: Op, shape: Shape) -> Tensor {
        self.emit_as(Operand::Y, op, shape)
    }

    /// Fusion needs the newer term first.
    pub fn emit_sum(&mut self, newer: Tensor, older: Tensor) -> Tensor {
        let op = Op::new(Kernel::Pointwise { len: newer.shape.len() }).reads(Operand::X, newer.view);
        self.emit(op.reads(Operand::Addend, older.view), newer.shape)
    }

    /// Records the ops since the last layer as one, and returns its result `y`. `backward` is given y's gradient.
    pub(super) fn layer(
        &mut self,
        kind: &'static LayerKind,
        y: Tensor,
        backward: impl Fn(&mut Backward, Tensor) + 'static,
    ) -> Tensor {
        self.push_layer(kind, None, y, Box::new(backward))
    }

    /// The same for a layer with weights. `number` is from [`Parameters::add_layer`].
    pub(super) fn trained_layer(
        &mut self,
        kind: &'static LayerKind,
        number: usize,
        y: Tensor,
        backward: impl Fn(&mut Backward, Tensor) + 'static,
    ) -> Tensor {
        self.push_layer(kind, Some(number), y, Box::new(backward))
    }

    fn push_layer(
        &mut self,
        kind: &'static LayerKind,
        trained: Option<usize>,
        y: Tensor,
        rule: BackwardRule,
    ) -> Tensor {
        let Recording { x, next_op, layers, rules, .. } = &mut self.recording;
        let ops = *next_op..self.program.ops.len();
        *next_op = ops.end;
        let own = &self.program.ops[ops.clone()];
        let reads = |view: BufferView| own.iter().flat_map(|op| &op.reads).any(|(_, read)| *read == view);
        let inputs = Vec::from_iter((0..layers.len()).filter(|&earlier| reads(layers[earlier].result.view)));
        let depends_on_x = x.is_some_and(reads) || inputs.iter().any(|&input| layers[input].depends_on_x);
        let (name, parameters) = trained.map(|number| self.parameters.layers()[number].clone()).unzip();
        layers.push(Layer {
            kind,
            name,
            parameters: parameters.unwrap_or_default(),
            result: y,
            inputs,
            depends_on_x,
            ops,
        });
        rules.push(rule);
        y
    }

    /// Names the layers that `record` adds, which returns what goes on from them. Every layer is in one block.
    pub(super) fn block(&mut self, title: &str, record: impl FnOnce(&mut Self) -> Tensor) -> Tensor {
        self.block_with_prefix(title, "", record)
    }

    /// The same for a block whose trained layers' names all start with `prefix`.
    pub(super) fn block_with_prefix(
        &mut self,
        title: &str,
        prefix: &str,
        record: impl FnOnce(&mut Self) -> Tensor,
    ) -> Tensor {
        let start = self.recording.layers.len();
        let y = record(self);
        self.push_block(title, prefix, start, y);
        y
    }

    /// A network's last block.
    pub(super) fn output_block(&mut self, record: impl FnOnce(&mut Self) -> Outputs) -> Outputs {
        let start = self.recording.layers.len();
        let outputs = record(self);
        self.push_block("output", "", start, outputs.output);
        outputs
    }

    fn push_block(&mut self, title: &str, prefix: &str, start: usize, y: Tensor) {
        let Recording { layers, blocks, .. } = &mut self.recording;
        assert_eq!(start, blocks.last().map_or(0, |block| block.layers.end), "{title} follows the block before it");
        let result =
            layers.iter().rposition(|layer| layer.result.view == y.view).expect("a layer gives a block's result");
        blocks.push(Block { title: title.into(), prefix: prefix.into(), layers: start..layers.len(), result });
    }

    /// Takes all that `record` adds as one forward pass from `x`.
    pub(super) fn pass(&mut self, x: Tensor, record: impl FnOnce(&mut Self) -> Outputs) -> Pass {
        self.recording = Recording { x: Some(x.view), next_op: self.program.ops.len(), ..Recording::default() };
        let outputs = record(self);
        let Recording { layers, rules, blocks, .. } = std::mem::take(&mut self.recording);
        Pass { outputs, layers, blocks, x, rules }
    }
}
