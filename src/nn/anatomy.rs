//! A network's layers, read back from the ops that it records.

use std::ops::Range;

use super::{Architecture, Conditions, Graph, Network, ParameterId, Parameters, Tensor};
use crate::compute::{BufferView, Kernel, Op, Operand, Program, Shape};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LayerKind {
    Features,
    OneHot,
    Dense,
    Convolution,
    GroupNorm,
    Silu,
    Modulate,
    Add,
    Fold,
    Unfold,
    Crop,
}

pub struct Layer {
    pub kind: LayerKind,
    /// Its name in a checkpoint, if it has weights.
    pub name: Option<String>,
    pub parameters: Vec<ParameterId>,
    pub shape: Shape,
    /// The earlier layers whose results it reads.
    pub inputs: Vec<usize>,

    /// The ops that run for it in training, after fusion.
    pub forward: Op,
    pub backward: Vec<Op>,
}

/// Consecutive layers that a diagram draws as one.
pub struct Block {
    /// That of its first layer with weights, up to any part within a residual block.
    pub name: String,
    pub layers: Range<usize>,
    /// The layer whose result goes on to the next block, or is the network's output.
    pub result: usize,
}

/// Layer i is op i of the forward pass.
pub struct Anatomy {
    pub layers: Vec<Layer>,
    pub blocks: Vec<Block>,
    pub parameters: Parameters,
}

fn kind_of(op: &Op) -> LayerKind {
    match op.kernel {
        Kernel::Features => LayerKind::Features,
        Kernel::OneHot { .. } => LayerKind::OneHot,
        Kernel::Conv(conv) if conv.pixels() == 1 && conv.size == 1 => LayerKind::Dense,
        Kernel::Conv(_) => LayerKind::Convolution,
        Kernel::GroupNorm(_) => LayerKind::GroupNorm,
        Kernel::Modulate(_) => LayerKind::Modulate,
        Kernel::Pointwise { .. } if op.operand(Operand::Addend).is_some() => LayerKind::Add,
        Kernel::Pointwise { .. } => LayerKind::Silu,
        Kernel::Fold(_) => LayerKind::Fold,
        Kernel::Unfold(_) => LayerKind::Unfold,
        Kernel::Resize { .. } => LayerKind::Crop,
        other => unreachable!("no forward pass has {other:?}"),
    }
}

/// Whether `backward` is part of the backward pass of `forward`.
fn undoes(backward: &Op, forward: &Op) -> bool {
    let same = |theirs, ours| backward.operand(theirs).is_some_and(|view| Some(view) == forward.operand(ours));
    let offset = |op: &Op, name| op.operand(name).map(|view| view.offset);
    match (forward.kernel, backward.kernel) {
        (Kernel::Conv(_), Kernel::ConvInputGradient(_)) => same(Operand::Weight, Operand::Weight),
        (Kernel::Conv(_), Kernel::ConvWeightGradient(_)) => {
            offset(backward, Operand::DWeight) == offset(forward, Operand::Weight)
        }
        (Kernel::GroupNorm(_), Kernel::GroupNormBackward(_)) => same(Operand::Normalised, Operand::Y),
        (Kernel::Modulate(_), Kernel::ModulateBackward(_)) => same(Operand::X, Operand::X),
        (Kernel::Pointwise { .. }, Kernel::Pointwise { .. }) => {
            kind_of(forward) == LayerKind::Silu && same(Operand::Gate, Operand::X)
        }
        (Kernel::Fold(ours), Kernel::Unfold(theirs)) | (Kernel::Unfold(ours), Kernel::Fold(theirs)) => ours == theirs,
        (Kernel::Resize { .. }, Kernel::Resize { .. }) => true,
        _ => false,
    }
}

fn blocks(layers: &[Layer], output: usize) -> Vec<Block> {
    let name = |index: usize| layers.get(index).and_then(|layer| layer.name.as_deref()).unwrap_or("");
    let is_start = |&index: &usize| {
        index == 0
            || layers[index].kind == LayerKind::Fold
            || name(index).starts_with("layers.")
            || name(index).ends_with(".modulation")
            || name(index) == "up"
            || name(index + 1) == "head"
    };
    let starts = Vec::from_iter((0..layers.len()).filter(is_start).chain([layers.len()]));
    let block = |&[start, end]: &[usize; 2]| {
        let first = (start..end).map(name).find(|name| !name.is_empty()).unwrap_or("features");
        Block { name: first.trim_end_matches(".modulation").into(), layers: start..end, result: output.min(end - 1) }
    };
    starts.array_windows().map(block).collect()
}

impl Anatomy {
    pub fn new(architecture: &Architecture) -> Self {
        let network = Network::new(architecture);
        let shape = architecture.shape;
        let mut program = Program::new(1);
        let parameters = &network.parameters;
        let weights = program.zeros(parameters.buffer_len());
        let gradients = program.zeros(parameters.buffer_len());
        let x = Tensor { view: program.batch(shape.len()), shape };
        let given = Conditions {
            time_table: program.zeros(1),
            times: Some(program.integers()),
            labels: Some(program.integers()),
        };
        let g = &mut Graph::new(&mut program, parameters, weights, Some(gradients));
        let (outputs, backward) = network.forward(g, x, given);
        let results = g.tensors.clone();
        // The outputs stand in for their own gradients: nothing here is run.
        backward(g, outputs);

        let fused = program.clone().fused(&[]);
        let running: Vec<&Op> = fused.ops.iter().flat_map(|op| std::iter::repeat_n(op, op.fused)).collect();
        let named = parameters.layers();
        let layer = |(index, result): (usize, &Tensor)| {
            let op = &program.ops[index];
            let reads = |view: BufferView| op.reads.iter().any(|(_, read)| *read == view);
            let trained = named.iter().find(|(_, ids)| reads(parameters.view(ids[0], weights)));
            let mut backward: Vec<&Op> = (results.len()..running.len())
                .filter(|&at| undoes(&program.ops[at], op))
                .map(|at| running[at])
                .collect();
            backward.dedup_by_key(|op| op.kernel);
            Layer {
                kind: kind_of(op),
                name: trained.map(|(name, _)| (*name).into()),
                parameters: trained.map_or_else(Vec::new, |(_, ids)| ids.clone()),
                shape: result.shape,
                inputs: (0..index).filter(|&earlier| reads(results[earlier].view)).collect(),

                forward: running[index].clone(),
                backward: backward.into_iter().cloned().collect(),
            }
        };
        let layers = Vec::from_iter(results.iter().enumerate().map(layer));
        let output = results.iter().position(|result| result.view == outputs.output.view).expect("a layer gives it");
        Self { blocks: blocks(&layers, output), layers, parameters: parameters.clone() }
    }

    /// For each layer, where the gradient of its result is in an unfused program that starts with the forward pass.
    pub fn gradient_views(&self, program: &Program) -> Vec<Option<BufferView>> {
        let (forward, backward) = program.ops.split_at(self.layers.len());
        let output = self.blocks.last().map_or(0, |block| block.result);
        let mut views: Vec<Option<BufferView>> = Vec::new();
        for (index, op) in forward.iter().enumerate() {
            let first = backward.iter().find(|later| index <= output && undoes(later, op));
            views.push(match kind_of(op) {
                // A sum hands its gradient unchanged to the term just before it.
                LayerKind::Add => views[index - 1],
                _ => first.and_then(|later| later.operand(Operand::Dy).or(later.operand(Operand::X))),
            });
        }
        views
    }

    pub fn parameter_count(&self, layer: &Layer) -> usize {
        layer.parameters.iter().map(|&id| self.parameters.get(id).len()).sum()
    }
}
