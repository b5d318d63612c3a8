//! What a forward pass records of itself, and the backward pass that follows from that.

use std::ops::Range;

use super::{Graph, ParameterId, Tensor};
use crate::compute::BufferView;

/// What a kind of layer is called, and its formulas in TeX. A bar marks a gradient of the loss.
#[derive(Debug)]
pub struct LayerKind {
    pub name: &'static str,
    pub forward: &'static str,
    pub backward: &'static str,
}

pub struct Layer {
    pub kind: &'static LayerKind,
    /// Its name in a checkpoint, if it is trained.
    pub name: Option<String>,
    pub parameters: Vec<ParameterId>,
    pub result: Tensor,
    /// The earlier layers whose results it reads.
    pub inputs: Vec<usize>,
    /// False if it sees only t and the class.
    pub depends_on_x: bool,
    /// Its forward pass's place in the program.
    pub ops: Range<usize>,
}

/// Consecutive layers that a picture draws as one.
pub struct Block {
    pub title: String,
    /// What the names of its trained layers start with, if they share a part such as `mixer.`.
    pub prefix: String,
    pub layers: Range<usize>,
    /// The layer whose result goes on to later blocks, or is the network's output.
    pub result: usize,
}

/// A network's outputs, or their gradients. Each has the shape of its input.
#[derive(Clone, Copy)]
pub struct Outputs {
    pub output: Tensor,
    /// Their sigmoids place a learned variance between its two ends.
    pub logits: Option<Tensor>,
}

/// Records one layer's backward pass, given the gradient of its result.
pub(super) type BackwardRule = Box<dyn Fn(&mut Backward, Tensor)>;

/// A whole forward pass.
pub struct Pass {
    pub outputs: Outputs,
    pub layers: Vec<Layer>,
    pub blocks: Vec<Block>,
    pub(super) x: Tensor,
    /// One for each layer.
    pub(super) rules: Vec<BackwardRule>,
}

/// Where a backward pass has left its results.
pub struct Gradients {
    /// That of the network's input, if the graph has no room for the weights'.
    pub x: Option<BufferView>,
    /// For each layer that the pass reached.
    pub layers: Vec<Option<LayerGradient>>,
}

#[derive(Clone)]
pub struct LayerGradient {
    /// The gradient of its result.
    pub dy: BufferView,
    /// Its backward pass's place in the program.
    pub ops: Range<usize>,
}

/// A backward pass while it is being recorded.
pub struct Backward<'g, 'a> {
    pub graph: &'g mut Graph<'a>,
    /// Each tensor whose gradient is needed, and the sum of that gradient's parts so far.
    sums: Vec<(BufferView, Option<BufferView>)>,
}

impl Backward<'_, '_> {
    /// Adds a part to the gradient of `x`. `part` is called only if that gradient is needed.
    pub fn add_to(&mut self, x: Tensor, part: impl FnOnce(&mut Graph) -> Tensor) {
        let Some((_, sum)) = self.sums.iter_mut().find(|(view, _)| *view == x.view) else { return };
        let part = part(self.graph);
        let total = sum.map_or(part, |view| self.graph.emit_sum(part, Tensor { view, ..part }));
        *sum = Some(total.view);
    }

    fn sum(&self, x: Tensor) -> Option<BufferView> {
        self.sums.iter().find(|(view, _)| *view == x.view)?.1
    }
}

impl Pass {
    /// Records each layer's backward pass, last first. It gives the gradients of the weights if the graph has room for
    /// them, and otherwise that of the input.
    pub fn backward(&self, graph: &mut Graph, d_outputs: Outputs) -> Gradients {
        let is_training = graph.gradients.is_some();
        let mut is_needed: Vec<bool> = Vec::new();
        for layer in &self.layers {
            let follows_weights = !layer.parameters.is_empty() || layer.inputs.iter().any(|&input| is_needed[input]);
            is_needed.push(if is_training { follows_weights } else { layer.depends_on_x });
        }
        let needed =
            self.layers.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed).map(|(layer, _)| layer.result);
        let sums = needed.chain((!is_training).then_some(self.x)).map(|tensor| (tensor.view, None)).collect();
        let mut back = Backward { graph, sums };

        back.add_to(self.outputs.output, |_| d_outputs.output);
        if let Some((logits, d_logits)) = self.outputs.logits.zip(d_outputs.logits) {
            back.add_to(logits, |_| d_logits);
        }
        let mut layers = vec![None; self.layers.len()];
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let Some(dy) = back.sum(layer.result) else { continue };
            let start = back.graph.program.ops.len();
            self.rules[index](&mut back, Tensor { view: dy, ..layer.result });
            layers[index] = Some(LayerGradient { dy, ops: start..back.graph.program.ops.len() });
        }
        Gradients { x: back.sum(self.x), layers }
    }
}
