use crate::compute::{Kernel, NormShape, Op, Operand, Shape};
use crate::nn::parameters::{Init, Parameter};
use crate::nn::{Graph, LayerKind, ParameterId, Parameters, Tensor};

static AFFINE_NORM: LayerKind = LayerKind {
    name: "group norm",
    forward: r"y_{p,i} = w_i\,n_{p,i} + b_i,\quad n = (x - \text{mean}\,x)/s,\quad s^2 = \text{var}\,x + \epsilon\text{, over a group}",
    backward: r"\bar x = (w\bar y - \text{mean}(w\bar y) - n\;\text{mean}(w\bar y\,n))/s,\quad \bar w_i = \textstyle\sum_p \bar y_{p,i}\,n_{p,i},\quad \bar b_i = \sum_p \bar y_{p,i}",
};

/// PyTorch's `GroupNorm`: any groups, and a learned weight and bias for each channel.
#[derive(Clone, Copy)]
pub struct AffineNorm {
    /// Its number among the trained layers.
    number: usize,
    channels: usize,
    groups: usize,
    epsilon: f64,
    weight: ParameterId,
    bias: ParameterId,
}

impl AffineNorm {
    pub fn new(parameters: &mut Parameters, name: &str, channels: usize, groups: usize, epsilon: f64) -> Self {
        let [weight, bias] = [("weight", Init::One), ("bias", Init::Zero)].map(|(part, init)| {
            parameters.add(Parameter {
                name: format!("{name}.{part}"),
                shape: vec![channels],
                strides: vec![1],
                stored: [1, channels.next_multiple_of(4)],
                init,
                hidden: false,
            })
        });
        Self { number: parameters.add_layer(name, vec![weight, bias]), channels, groups, epsilon, weight, bias }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor) -> Tensor {
        let Self { number, channels, groups, epsilon, weight, bias } = *self;
        let stored = x.shape.channels;
        let norm = NormShape { pixels: x.shape.pixels(), stored, channels, groups, epsilon };
        let op = Op::new(Kernel::Moments(norm)).reads(Operand::X, x.view);
        let moments = g.emit_as(Operand::Moments, op, Shape::vector(2 * groups));
        let reading = move |kernel| Op::new(kernel).reads(Operand::X, x.view).reads(Operand::Moments, moments.view);
        let weights = g.weight(weight);
        let op = reading(Kernel::Normalise(norm)).reads(Operand::Weight, weights).reads(Operand::Bias, g.weight(bias));
        let y = g.emit(op, x.shape);
        g.trained_layer(&AFFINE_NORM, number, y, move |back, dy| {
            let op = reading(Kernel::NormSums(norm)).reads(Operand::Dy, dy.view);
            let sums = back.graph.emit_as(Operand::Sums, op, Shape::vector(2 * stored));
            if let Some(gradients) = back.graph.gradients {
                let gradient = |id| back.graph.parameters.view(id, gradients);
                let op = Op::new(Kernel::NormWeightGradient { stored })
                    .reads(Operand::Sums, sums.view)
                    .writes(Operand::DWeight, gradient(weight))
                    .writes(Operand::DBias, gradient(bias));
                back.graph.program.push(op);
            }
            let op = reading(Kernel::NormInputGradient(norm))
                .reads(Operand::Dy, dy.view)
                .reads(Operand::Sums, sums.view)
                .reads(Operand::Weight, weights);
            back.add_to(x, |g| g.emit(op, x.shape));
        })
    }
}
