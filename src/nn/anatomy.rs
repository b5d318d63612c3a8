//! A network's layers and blocks, with the ops that train it. Nothing here is run.

use std::ops::Range;

use super::layers::SOFTMAX;
use super::{Architecture, Block, Conditions, Graph, Layer, Network, Parameters, Pass, Tensor};
use crate::compute::{Op, Program, Shape};

/// The ops that run for a layer in training, after fusion.
pub struct LayerOps {
    pub forward: Vec<Op>,
    pub backward: Vec<Op>,
    /// Whether training takes the gradient of its result.
    pub has_gradient: bool,
}

pub struct Anatomy {
    pub layers: Vec<Layer>,
    /// One for each layer.
    pub ops: Vec<LayerOps>,
    /// The last gives the output.
    pub blocks: Vec<Block>,
    pub parameters: Parameters,
}

/// Where the pixels of an attention block look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttentionMap {
    /// The layer whose result holds the probabilities.
    pub layer: usize,
    pub heads: usize,
    pub height: usize,
    pub width: usize,
}

impl AttentionMap {
    /// The probability that `pixel` gives each pixel in this head, out of that layer's result for one item.
    pub fn row<'a>(&self, values: &'a [f32], head: usize, pixel: usize) -> &'a [f32] {
        let pixels = self.height * self.width;
        let padded = pixels.next_multiple_of(4);
        &values[(head * padded + pixel) * padded..][..pixels]
    }
}

impl Anatomy {
    pub fn new(architecture: &Architecture) -> Self {
        let network = Network::new(architecture);
        let shape = architecture.shape;
        let mut program = Program::new(1);
        let weights = program.zeros(network.parameters.buffer_len());
        let gradients = program.zeros(weights.len);
        let x = Tensor { view: program.batch(shape.len()), shape };
        let given = Conditions {
            time_table: program.zeros(1),
            times: Some(program.integers()),
            labels: Some(program.integers()),
        };
        let g = &mut Graph::new(&mut program, &network.parameters, weights, Some(gradients));
        let pass = network.forward(g, x, given);
        // The outputs stand in for their own gradients.
        let gradients = pass.backward(g, pass.outputs).layers;

        let fused = program.fused(&[]).ops;
        // For each recorded op, the fused op that does its work.
        let places = Vec::from_iter((0..fused.len()).flat_map(|place| std::iter::repeat_n(place, fused[place].fused)));
        let running = |ops: Range<usize>| match places[ops] {
            [] => Vec::new(),
            [only] => vec![fused[only].clone()],
            [first, .., last] => fused[first..=last].to_vec(),
        };
        let Pass { layers, blocks, .. } = pass;
        let ops = layers.iter().zip(gradients).map(|(layer, gradient)| LayerOps {
            forward: running(layer.ops.clone()),
            has_gradient: gradient.is_some(),
            backward: gradient.map_or_else(Vec::new, |gradient| running(gradient.ops)),
        });
        Self { ops: ops.collect(), layers, blocks, parameters: network.parameters }
    }

    pub fn parameter_count(&self, layer: &Layer) -> usize {
        layer.parameters.iter().map(|&id| self.parameters.get(id).len()).sum()
    }

    /// The shape of a block's result.
    pub fn shape(&self, block: usize) -> Shape {
        self.layers[self.blocks[block].result].result.shape
    }

    /// Whether a block is on the way from x to the output. The others see only t and the class.
    pub fn carries_x(&self, block: usize) -> bool {
        self.layers[self.blocks[block].result].depends_on_x
    }

    /// The earlier blocks that hand x on to this one.
    pub fn sources(&self, block: usize) -> impl Iterator<Item = usize> {
        let layers = &self.layers[self.blocks[block].layers.clone()];
        let is_read =
            move |earlier: usize| layers.iter().any(|layer| layer.inputs.contains(&self.blocks[earlier].result));
        (0..block).filter(move |&earlier| self.carries_x(earlier) && is_read(earlier))
    }

    pub fn attention(&self, block: usize) -> Option<AttentionMap> {
        let layer = self.blocks[block].layers.clone().find(|&layer| std::ptr::eq(self.layers[layer].kind, &SOFTMAX))?;
        let Shape { height, width, .. } = self.shape(block);
        Some(AttentionMap { layer, heads: self.layers[layer].result.shape.height, height, width })
    }

    /// The layer that stands for a block: the first with a matrix of weights on the way to its result, or else its last.
    pub fn main_layer(&self, block: usize) -> usize {
        let is_main = |&index: &usize| {
            let layer = &self.layers[index];
            let has_matrix = layer.parameters.first().is_some_and(|&id| self.parameters.get(id).shape.len() > 1);
            has_matrix && layer.depends_on_x == self.carries_x(block)
        };
        self.blocks[block].layers.clone().find(is_main).unwrap_or(self.blocks[block].result)
    }
}
