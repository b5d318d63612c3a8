//! Features of x and t, then three hidden layers with SiLU. The class is added to the first.

use super::layers::{ClassEmbedding, Conv, WeightRole, add, resize, silu, silu_backward};
use super::parameters::{Init, Parameter, ParameterId, Parameters};
use super::{Architecture, Conditions, Graph, Outputs, Tensor};
use crate::compute::constants::{POINT_FEATURES, POINT_WAVES, TIME_FEATURES};
use crate::compute::{Kernel, Op, Operand, Shape};

const FEATURES: usize = POINT_FEATURES + TIME_FEATURES;
const LAST: usize = 3;

pub struct PointNetwork {
    /// Random and fixed: they get no gradient.
    frequencies: ParameterId,
    classes: Option<ClassEmbedding>,
    layers: [Conv; 4],
    variance: Option<Conv>,
}

/// The values that the backward pass needs.
pub struct PointPass {
    one_hot: Option<Tensor>,
    /// Each layer's input, and its output before SiLU.
    layers: Vec<(Tensor, Tensor)>,
    pub outputs: Outputs,
}

impl PointNetwork {
    pub fn new(parameters: &mut Parameters, architecture: &Architecture) -> Self {
        let width = architecture.width;
        let frequencies = parameters.add(Parameter {
            name: "frequencies".into(),
            shape: vec![2, POINT_WAVES],
            strides: vec![POINT_WAVES, 1],
            stored: [2, POINT_WAVES],
            init: Init::Normal { deviation: 4.0 },
            hidden: false,
        });
        let sizes = [FEATURES, width, width, width, 2];
        let roles = [WeightRole::Outer, WeightRole::Hidden, WeightRole::Hidden, WeightRole::Outer];
        let layers = std::array::from_fn(|i| {
            Conv::dense(parameters, &format!("layers.{i}"), [sizes[i], sizes[i + 1]], roles[i])
        });
        let classes = ClassEmbedding::new(parameters, architecture.classes, width);
        let variance = architecture
            .learned_variance
            .then(|| Conv::dense(parameters, "variance", [width, 2], WeightRole::ZeroOuter));
        Self { frequencies, classes, layers, variance }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> PointPass {
        let features = Op::new(Kernel::Features)
            .reads(Operand::TimeTable, given.time_table)
            .reads(Operand::Times, given.times)
            .reads(Operand::X, x.view)
            .reads(Operand::Frequencies, g.weight(self.frequencies));
        let features = g.emit(features, Shape::vector(FEATURES));
        let first = self.layers[0].forward(g, features);
        let (with_class, one_hot) = self.classes.map(|classes| classes.forward(g, first, given.labels)).unzip();
        let mut h = with_class.unwrap_or(first);
        let mut layers = vec![(features, h)];
        for layer in &self.layers[1..] {
            let input = silu(g, h);
            h = layer.forward(g, input);
            layers.push((input, h));
        }
        let output = resize(g, h, 2);
        let logits = self.variance.map(|variance| {
            let h = variance.forward(g, layers[LAST].0);
            resize(g, h, 2)
        });
        PointPass { one_hot, layers, outputs: Outputs { output, logits } }
    }

    pub fn backward(&self, g: &mut Graph, pass: &PointPass, d_outputs: Outputs) -> Option<Tensor> {
        let mut d = resize(g, d_outputs.output, 4);
        for i in (1..=LAST).rev() {
            d = self.layers[i].backward(g, pass.layers[i].0, d);
            if let Some((variance, d_logits)) = self.variance.zip(d_outputs.logits).filter(|_| i == LAST) {
                let part = resize(g, d_logits, 4);
                let part = variance.backward(g, pass.layers[LAST].0, part);
                d = add(g, part, d);
            }
            d = silu_backward(g, pass.layers[i - 1].1, d);
        }
        let features = pass.layers[0].0;
        if g.gradients.is_none() {
            let d = self.layers[0].backward(g, features, d);
            let op = Op::new(Kernel::FeaturesBackward)
                .reads(Operand::Features, features.view)
                .reads(Operand::Dy, d.view)
                .reads(Operand::Frequencies, g.weight(self.frequencies));
            return Some(g.emit_as(Operand::Dx, op, Shape::POINT));
        }
        self.layers[0].backward_weights(g, features, d);
        if let Some((classes, one_hot)) = self.classes.zip(pass.one_hot) {
            classes.backward(g, one_hot, d);
        }
        None
    }
}
