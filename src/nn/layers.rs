//! Each layer's forward and backward pass, side by side. `dy` is always the loss's gradient with
//! respect to the layer's output.

use super::parameters::{Init, Parameter, ParameterId, Parameters};
use super::{Graph, Tensor};
use crate::compute::constants::GROUP_CHANNELS;
use crate::compute::{BufferView, ConvShape, Kernel, Op, Operand, Shape};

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

/// A convolution. A dense layer is the 1×1 case on a single pixel.
#[derive(Clone, Copy)]
pub struct Conv {
    size: usize,
    outputs: usize,
    weight: ParameterId,
    bias: Option<ParameterId>,
}

impl Conv {
    pub fn new(parameters: &mut Parameters, name: &str, size: usize, channels: [usize; 2], role: WeightRole) -> Self {
        Self::with_filter(parameters, name, &[size, size], channels, role)
    }

    /// Outputs are padded to a multiple of 4 with weights that stay zero.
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
        let init = if matches!(role, WeightRole::ZeroOuter | WeightRole::ZeroHidden) {
            Init::Zero
        } else {
            Init::Uniform { fan_in }
        };
        let weight = parameters.add(Parameter {
            name: format!("{name}.weight"),
            shape: [&[outputs, inputs], filter].concat(),
            strides: [1, padded, size * inputs * padded, inputs * padded][..2 + filter.len()].to_vec(),
            stored: [fan_in, padded],
            init,
            hidden: matches!(role, WeightRole::Hidden | WeightRole::ZeroHidden),
        });
        let bias = Parameter {
            name: format!("{name}.bias"),
            shape: vec![outputs],
            strides: vec![1],
            stored: [1, padded],
            init,
            hidden: false,
        };
        Self { size, outputs: padded, weight, bias: Some(parameters.add(bias)) }
    }

    fn shape(&self, x: Shape) -> ConvShape {
        ConvShape { height: x.height, width: x.width, size: self.size, inputs: x.channels, outputs: self.outputs }
    }

    /// y[p, o] = b[o] + Σ w[tap, i, o] x[p + tap, i]
    pub fn forward(&self, g: &mut Graph, x: Tensor) -> Tensor {
        let op = Op::new(Kernel::Conv(self.shape(x.shape)))
            .reads(Operand::X, x.view)
            .reads(Operand::Weight, g.weight(self.weight))
            .reads(Operand::Bias, self.bias.map(|bias| g.weight(bias)));
        g.emit(op, Shape { channels: self.outputs, ..x.shape })
    }

    /// dw[tap, i, o] = Σ x[p + tap, i] dy[p, o] and db[o] = Σ dy[p, o]. Enough for a first layer.
    pub fn backward_weights(&self, g: &mut Graph, x: Tensor, dy: Tensor) {
        if g.gradients.is_none() {
            return;
        }
        let op = Op::new(Kernel::ConvWeightGradient(self.shape(x.shape)))
            .reads(Operand::X, x.view)
            .reads(Operand::Dy, dy.view)
            .writes(Operand::DWeight, g.gradient(self.weight))
            .writes(Operand::DBias, self.bias.map(|bias| g.gradient(bias)));
        g.program.push(op);
    }

    /// Also dx[p, i] = Σ w[tap, i, o] dy[p − tap, o].
    pub fn backward(&self, g: &mut Graph, x: Tensor, dy: Tensor) -> Tensor {
        self.backward_weights(g, x, dy);
        let op = Op::new(Kernel::ConvInputGradient(self.shape(x.shape)))
            .reads(Operand::X, dy.view)
            .reads(Operand::Weight, g.weight(self.weight));
        g.emit(op, x.shape)
    }
}

/// A learned vector for each class and one for no class, as a dense layer on one-hot labels.
#[derive(Clone, Copy)]
pub struct ClassEmbedding {
    rows: usize,
    table: Conv,
}

impl ClassEmbedding {
    pub fn new(parameters: &mut Parameters, classes: usize, outputs: usize) -> Option<Self> {
        let rows = (classes + 1).next_multiple_of(4);
        (classes > 0).then(|| {
            let weight = parameters.add(Parameter {
                name: "classes.weight".into(),
                shape: vec![classes + 1, outputs],
                strides: vec![outputs, 1],
                stored: [rows, outputs],
                init: Init::Normal { deviation: 1.0 },
                hidden: false,
            });
            Self { rows, table: Conv { size: 1, outputs, weight, bias: None } }
        })
    }

    /// Returns x plus each item's vector, and the one-hot labels.
    pub fn forward(&self, g: &mut Graph, x: Tensor, labels: Option<BufferView>) -> (Tensor, Tensor) {
        let labels = labels.expect("a network with classes is given labels");
        let one_hot =
            g.emit(Op::new(Kernel::OneHot { len: self.rows }).reads(Operand::Labels, labels), Shape::vector(self.rows));
        let vectors = self.table.forward(g, one_hot);
        (add(g, vectors, x), one_hot)
    }

    /// The gradient of x is dy itself.
    pub fn backward(&self, g: &mut Graph, one_hot: Tensor, dy: Tensor) {
        self.table.backward_weights(g, one_hot, dy);
    }
}

fn pointwise(x: Tensor) -> Op {
    Op::new(Kernel::Pointwise { len: x.shape.len() }).reads(Operand::X, x.view)
}

/// Its backward pass hands dy to both terms. Fusion needs the newer one first.
pub fn add(g: &mut Graph, newer: Tensor, older: Tensor) -> Tensor {
    g.emit(pointwise(newer).reads(Operand::Addend, older.view), newer.shape)
}

/// y = x σ(x)
pub fn silu(g: &mut Graph, x: Tensor) -> Tensor {
    g.emit_as(Operand::Activated, pointwise(x), x.shape)
}

/// dx = dy σ(x) (1 + x (1 − σ(x)))
pub fn silu_backward(g: &mut Graph, x: Tensor, dy: Tensor) -> Tensor {
    g.emit(pointwise(dy).reads(Operand::Gate, x.view), x.shape)
}

#[derive(Clone, Copy)]
pub struct Normalised {
    pub y: Tensor,
    /// 1 / deviation, for each item and group.
    scale: BufferView,
}

/// y = (x − mean) / deviation, over each item's groups of 8 channels.
pub fn group_norm(g: &mut Graph, x: Tensor) -> Normalised {
    let scale = g.program.batch(x.shape.channels / GROUP_CHANNELS);
    let y =
        g.emit(Op::new(Kernel::GroupNorm(x.shape)).reads(Operand::X, x.view).writes(Operand::Scale, scale), x.shape);
    Normalised { y, scale }
}

/// dx = (dy − mean(dy) − y mean(dy y)) / deviation
pub fn group_norm_backward(g: &mut Graph, Normalised { y, scale }: Normalised, dy: Tensor) -> Tensor {
    let op = Op::new(Kernel::GroupNormBackward(y.shape))
        .reads(Operand::Dy, dy.view)
        .reads(Operand::Normalised, y.view)
        .reads(Operand::Scale, scale);
    g.emit(op, y.shape)
}

/// y = x (1 + gain) + shift, where `modulation` holds each item's gains and then its shifts.
pub fn modulate(g: &mut Graph, x: Tensor, modulation: Tensor) -> Tensor {
    g.emit(
        Op::new(Kernel::Modulate(x.shape)).reads(Operand::X, x.view).reads(Operand::Modulation, modulation.view),
        x.shape,
    )
}

/// Returns dx = dy (1 + gain), and the modulation's gradient: Σ dy x, then Σ dy, over pixels.
pub fn modulate_backward(g: &mut Graph, x: Tensor, modulation: Tensor, dy: Tensor) -> (Tensor, Tensor) {
    let d_modulation = Tensor { view: g.program.batch(modulation.shape.len()), ..modulation };
    let op = Op::new(Kernel::ModulateBackward(x.shape))
        .reads(Operand::X, x.view)
        .reads(Operand::Dy, dy.view)
        .reads(Operand::Modulation, modulation.view)
        .writes(Operand::DModulation, d_modulation.view);
    (g.emit_as(Operand::Dx, op, x.shape), d_modulation)
}

/// [h, w, c] → [h/2, w/2, 4c]. It only moves values, so its backward pass is [`unfold`].
pub fn fold(g: &mut Graph, x: Tensor) -> Tensor {
    let Shape { height, width, channels } = x.shape;
    g.emit(
        Op::new(Kernel::Fold(x.shape)).reads(Operand::X, x.view),
        Shape { height: height / 2, width: width / 2, channels: 4 * channels },
    )
}

/// [h, w, 4c] → [2h, 2w, c]. Its backward pass is [`fold`].
pub fn unfold(g: &mut Graph, x: Tensor) -> Tensor {
    let shape = Shape { height: 2 * x.shape.height, width: 2 * x.shape.width, channels: x.shape.channels / 4 };
    g.emit(Op::new(Kernel::Unfold(shape)).reads(Operand::X, x.view), shape)
}

/// Crops a vector or pads it with zeros. Each is the other's backward pass.
pub fn resize(g: &mut Graph, x: Tensor, new: usize) -> Tensor {
    g.emit(Op::new(Kernel::Resize { old: x.shape.len(), new }).reads(Operand::X, x.view), Shape::vector(new))
}
