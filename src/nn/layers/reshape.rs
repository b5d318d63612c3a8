//! Layers that only move values, so that the backward pass moves them back.

use crate::compute::{Kernel, Op, Operand, Shape};
use crate::nn::{Graph, LayerKind, Tensor};

static FOLD: LayerKind = LayerKind {
    name: "fold",
    forward: r"y_{p,\,4i+k} = x_{2p+k,\,i}",
    backward: r"\bar x_{2p+k,\,i} = \bar y_{p,\,4i+k}",
};

/// [h, w, c] → [h/2, w/2, 4c]
pub fn fold(g: &mut Graph, x: Tensor) -> Tensor {
    let Shape { height, width, channels } = x.shape;
    let folded = Shape { height: height / 2, width: width / 2, channels: 4 * channels };
    moved(g, &FOLD, [Kernel::Fold(x.shape), Kernel::Unfold(x.shape)], x, folded)
}

static UNFOLD: LayerKind = LayerKind {
    name: "unfold",
    forward: r"y_{2p+k,\,i} = x_{p,\,4i+k}",
    backward: r"\bar x_{p,\,4i+k} = \bar y_{2p+k,\,i}",
};

/// [h, w, 4c] → [2h, 2w, c]
pub fn unfold(g: &mut Graph, x: Tensor) -> Tensor {
    let Shape { height, width, channels } = x.shape;
    let unfolded = Shape { height: 2 * height, width: 2 * width, channels: channels / 4 };
    moved(g, &UNFOLD, [Kernel::Unfold(unfolded), Kernel::Fold(unfolded)], x, unfolded)
}

static CROP: LayerKind =
    LayerKind { name: "crop", forward: "y = (x_1, x_2)", backward: r"\bar x = (\bar y_1, \bar y_2, 0, 0)" };

/// A dense layer's padded result, as a point.
pub fn crop(g: &mut Graph, x: Tensor) -> Tensor {
    let padded = x.shape.len();
    let len = Shape::POINT.len();
    let kernels = [Kernel::Resize { old: padded, new: len }, Kernel::Resize { old: len, new: padded }];
    moved(g, &CROP, kernels, x, Shape::POINT)
}

pub(super) fn moved(
    g: &mut Graph,
    kind: &'static LayerKind,
    [there, back_again]: [Kernel; 2],
    x: Tensor,
    shape: Shape,
) -> Tensor {
    let y = g.emit(Op::new(there).reads(Operand::X, x.view), shape);
    g.layer(kind, y, move |back, dy| {
        back.add_to(x, |g| g.emit(Op::new(back_again).reads(Operand::X, dy.view), x.shape))
    })
}
