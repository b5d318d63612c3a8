//! Layers that halve or double an image's sides, and keep its channels.

use super::reshape::moved;
use crate::compute::{Kernel, Shape};
use crate::nn::{Graph, LayerKind, Tensor};

static SUBSAMPLE: LayerKind = LayerKind {
    name: "stride of 2",
    forward: r"y_p = x_{2p+k}\text{, for one }k",
    backward: r"\bar x_{2p+k} = \bar y_p\text{, and 0 elsewhere}",
};

/// Keeps the pixel at (`corner`, `corner`) of each 2×2.
pub fn subsample(g: &mut Graph, x: Tensor, corner: usize) -> Tensor {
    let shape = Shape { height: x.shape.height / 2, width: x.shape.width / 2, ..x.shape };
    let corner = Some(corner);
    moved(g, &SUBSAMPLE, [Kernel::Halve { shape, corner }, Kernel::Double { shape, corner }], x, shape)
}

static REPEAT: LayerKind = LayerKind {
    name: "repeat pixels",
    forward: r"y_{2p+k} = x_p\text{, for all four }k",
    backward: r"\bar x_p = \textstyle\sum_k \bar y_{2p+k}",
};

pub fn repeat_pixels(g: &mut Graph, x: Tensor) -> Tensor {
    let shape = x.shape;
    let doubled = Shape { height: 2 * shape.height, width: 2 * shape.width, ..shape };
    moved(g, &REPEAT, [Kernel::Double { shape, corner: None }, Kernel::Halve { shape, corner: None }], x, doubled)
}
