use super::{NO_BACKWARD_PASS, add};
use crate::compute::{BufferView, ConvShape, Kernel, Op, Operand, Shape};
use crate::nn::parameters::{Init, Parameter};
use crate::nn::{Graph, LayerKind, ParameterId, Parameters, Tensor};

static CONVOLUTION: LayerKind = LayerKind {
    name: "convolution",
    forward: r"y_{p,o} = b_o + \textstyle\sum_{k,i} w_{oik}\,x_{p+k,i}",
    backward: r"\bar x_{p,i} = \textstyle\sum_{k,o} w_{oik}\,\bar y_{p-k,o},\quad \bar w_{oik} = \sum_p \bar y_{p,o}\,x_{p+k,i},\quad \bar b_o = \sum_p \bar y_{p,o}",
};

static DENSE: LayerKind = LayerKind {
    name: "dense",
    forward: r"y_o = b_o + \textstyle\sum_i w_{oi}\,x_i",
    backward: r"\bar x_i = \textstyle\sum_o w_{oi}\,\bar y_o,\quad \bar w_{oi} = \bar y_o\,x_i,\quad \bar b_o = \bar y_o",
};

/// A layer's place in its network, which decides how it starts and how it is trained.
#[derive(Clone, Copy, PartialEq)]
pub enum WeightRole {
    /// Touches the network's inputs or output.
    Outer,
    Hidden,
    /// The same two, starting at zero so that the block or network first adds nothing.
    ZeroOuter,
    ZeroHidden,
}

/// A convolution. A dense layer is the 1×1 case. Channels are padded to a multiple of 4, with weights that stay zero.
#[derive(Clone, Copy)]
pub struct Conv {
    kind: &'static LayerKind,
    /// Its number among the trained layers.
    number: usize,
    size: usize,
    outputs: usize,
    weight: ParameterId,
    bias: Option<ParameterId>,
}

impl Conv {
    pub fn new(parameters: &mut Parameters, name: &str, size: usize, channels: [usize; 2], role: WeightRole) -> Self {
        Self::with_filter(parameters, name, &[size, size], channels, role)
    }

    pub fn dense(parameters: &mut Parameters, name: &str, channels: [usize; 2], role: WeightRole) -> Self {
        Self::with_filter(parameters, name, &[], channels, role)
    }

    fn with_filter(
        parameters: &mut Parameters,
        name: &str,
        filter: &[usize],
        [inputs, outputs]: [usize; 2],
        role: WeightRole,
    ) -> Self {
        let size = filter.first().copied().unwrap_or(1);
        let fan_in = size * size * inputs;
        let padded = outputs.next_multiple_of(4);
        let padded_inputs = inputs.next_multiple_of(4);
        let stored = [size * size * padded_inputs, padded];
        let init = if matches!(role, WeightRole::ZeroOuter | WeightRole::ZeroHidden) {
            Init::Zero
        } else {
            Init::Uniform { fan_in }
        };
        let weight = parameters.add(Parameter {
            name: format!("{name}.weight"),
            shape: [&[outputs, inputs], filter].concat(),
            strides: [1, padded, size * padded_inputs * padded, padded_inputs * padded][..2 + filter.len()].to_vec(),
            stored,
            init,
            // Muon's batches of matrices must be aligned.
            hidden: matches!(role, WeightRole::Hidden | WeightRole::ZeroHidden)
                && stored.iter().all(|side| side % 8 == 0),
        });
        let bias = Parameter {
            name: format!("{name}.bias"),
            shape: vec![outputs],
            strides: vec![1],
            stored: [1, padded],
            init,
            hidden: false,
        };
        let bias = parameters.add(bias);
        let number = parameters.add_layer(name, vec![weight, bias]);
        let kind = if filter.is_empty() { &DENSE } else { &CONVOLUTION };
        Self { kind, number, size, outputs: padded, weight, bias: Some(bias) }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor) -> Tensor {
        let Self { kind, number, size, outputs, weight, bias } = *self;
        let shape = ConvShape { height: x.shape.height, width: x.shape.width, size, inputs: x.shape.channels, outputs };
        let weights = g.weight(weight);
        let op = Op::new(Kernel::Conv(shape))
            .reads(Operand::X, x.view)
            .reads(Operand::Weight, weights)
            .reads(Operand::Bias, bias.map(|bias| g.weight(bias)));
        let y = g.emit(op, Shape { channels: outputs, ..x.shape });
        g.trained_layer(kind, number, y, move |back, dy| {
            if let Some(gradients) = back.graph.gradients {
                let gradient = |id| back.graph.parameters.view(id, gradients);
                let op = Op::new(Kernel::ConvWeightGradient(shape))
                    .reads(Operand::X, x.view)
                    .reads(Operand::Dy, dy.view)
                    .writes(Operand::DWeight, gradient(weight))
                    .writes(Operand::DBias, bias.map(gradient));
                back.graph.program.push(op);
            }
            let op =
                Op::new(Kernel::ConvInputGradient(shape)).reads(Operand::Dy, dy.view).reads(Operand::Weight, weights);
            back.add_to(x, |g| g.emit(op, x.shape));
        })
    }
}

static ONE_HOT: LayerKind = LayerKind {
    name: "one-hot class",
    forward: r"y_i = 1\text{ if the class is }i\text{, else }0",
    backward: NO_BACKWARD_PASS,
};

static TABLE: LayerKind = LayerKind {
    name: "dense, with no bias",
    forward: r"y_o = \textstyle\sum_i w_{io}\,x_i",
    backward: r"\bar w_{io} = \bar y_o\,x_i",
};

/// A learned vector for each class and one for no class, as a dense layer on one-hot labels.
#[derive(Clone, Copy)]
pub struct ClassEmbedding {
    rows: usize,
    table: Conv,
}

impl ClassEmbedding {
    pub fn new(parameters: &mut Parameters, classes: usize, outputs: usize) -> Option<Self> {
        Self::named(parameters, "classes", classes, true, outputs)
    }

    /// Without `learns_no_class`, that vector is padding.
    pub fn named(
        parameters: &mut Parameters,
        name: &str,
        classes: usize,
        learns_no_class: bool,
        len: usize,
    ) -> Option<Self> {
        let rows = (classes + 1).next_multiple_of(4);
        let outputs = len.next_multiple_of(4);
        (classes > 0).then(|| {
            let weight = parameters.add(Parameter {
                name: format!("{name}.weight"),
                shape: vec![classes + usize::from(learns_no_class), len],
                strides: vec![outputs, 1],
                stored: [rows, outputs],
                init: Init::Normal { deviation: 1.0 },
                hidden: false,
            });
            let number = parameters.add_layer(name, vec![weight]);
            Self { rows, table: Conv { kind: &TABLE, number, size: 1, outputs, weight, bias: None } }
        })
    }

    /// Returns x plus each item's vector.
    pub fn forward(&self, g: &mut Graph, x: Tensor, labels: Option<BufferView>) -> Tensor {
        let labels = labels.expect("a network with classes is given labels");
        let one_hot =
            g.emit(Op::new(Kernel::OneHot { len: self.rows }).reads(Operand::Labels, labels), Shape::vector(self.rows));
        let one_hot = g.layer(&ONE_HOT, one_hot, |_, _| ());
        let vectors = self.table.forward(g, one_hot);
        add(g, vectors, x)
    }
}
