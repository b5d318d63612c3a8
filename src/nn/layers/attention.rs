//! Scaled dot-product attention among an image's pixels (Vaswani et al., 2017).
//!
//! In between, an item is a matrix for each head. Its shape's height counts the heads, its width the rows and its
//! channels the columns.

use super::reshape::moved;
use crate::compute::{HeadShape, Kernel, MatMul, Op, Operand, Shape};
use crate::nn::{Graph, LayerKind, Tensor};

static SPLIT: LayerKind = LayerKind {
    name: "split heads",
    forward: r"y_{h,p,i} = x_{p,\,hd+i}",
    backward: r"\bar x_{p,\,hd+i} = \bar y_{h,p,i}",
};

static MERGE: LayerKind = LayerKind {
    name: "merge heads",
    forward: r"y_{p,\,hd+i} = x_{h,p,i}",
    backward: r"\bar x_{h,p,i} = \bar y_{p,\,hd+i}",
};

/// Each pixel's average of the values, in `heads` heads of `depth` channels.
pub fn attend(g: &mut Graph, queries_keys_values: [Tensor; 3], heads: usize, depth: usize) -> Tensor {
    let merged = queries_keys_values[0].shape;
    let shape = HeadShape { pixels: merged.pixels(), stored: merged.channels, heads, depth };
    let [split, merge] = [Kernel::SplitHeads(shape), Kernel::MergeHeads(shape)];
    let [queries, keys, values] = queries_keys_values.map(|x| moved(g, &SPLIT, [split, merge], x, shape.split()));
    let scores = scores(g, queries, keys, (depth as f64).sqrt().recip());
    let probabilities = softmax(g, scores, shape.pixels);
    let averages = average(g, probabilities, values);
    moved(g, &MERGE, [merge, split], averages, merged)
}

#[derive(Clone, Copy)]
enum Factor {
    Plain(Tensor),
    Transposed(Tensor),
}

use Factor::{Plain, Transposed};

impl Factor {
    /// The tensor, whether it is transposed, and then its rows and columns.
    fn parts(self) -> (Tensor, bool, [usize; 2]) {
        match self {
            Plain(x) => (x, false, [x.shape.width, x.shape.channels]),
            Transposed(x) => (x, true, [x.shape.channels, x.shape.width]),
        }
    }
}

fn product(g: &mut Graph, a: Factor, b: Factor, scale: f64) -> Tensor {
    let (a, transpose_a, [rows, depth]) = a.parts();
    let (b, transpose_b, [_, columns]) = b.parts();
    let batch = a.shape.height;
    let shape = MatMul { batch, rows, depth, columns, transpose_a, transpose_b, scale };
    let op = Op::new(Kernel::ItemMatMul(shape)).reads(Operand::A, a.view).reads(Operand::B, b.view);
    g.emit(op, Shape { height: batch, width: rows, channels: columns })
}

static SCORES: LayerKind = LayerKind {
    name: "attention's scores",
    forward: r"S = QK^\top/\sqrt d",
    backward: r"\bar Q = \bar S K/\sqrt d,\quad \bar K = \bar S^\top Q/\sqrt d",
};

fn scores(g: &mut Graph, queries: Tensor, keys: Tensor, scale: f64) -> Tensor {
    let y = product(g, Plain(queries), Transposed(keys), scale);
    g.layer(&SCORES, y, move |back, dy| {
        back.add_to(queries, |g| product(g, Plain(dy), Plain(keys), scale));
        back.add_to(keys, |g| product(g, Transposed(dy), Plain(queries), scale));
    })
}

pub static SOFTMAX: LayerKind = LayerKind {
    name: "softmax",
    forward: r"P_{pq} = e^{S_{pq}} / \textstyle\sum_r e^{S_{pr}}",
    backward: r"\bar S_{pq} = P_{pq}\,(\bar P_{pq} - \textstyle\sum_r P_{pr}\,\bar P_{pr})",
};

fn softmax(g: &mut Graph, x: Tensor, len: usize) -> Tensor {
    let rows = x.shape.pixels();
    let y = g.emit(Op::new(Kernel::Softmax { rows, len }).reads(Operand::X, x.view), x.shape);
    g.layer(&SOFTMAX, y, move |back, dy| {
        let op =
            Op::new(Kernel::SoftmaxBackward { rows, len }).reads(Operand::Softmax, y.view).reads(Operand::Dy, dy.view);
        back.add_to(x, |g| g.emit_as(Operand::Dx, op, x.shape));
    })
}

static AVERAGE: LayerKind = LayerKind {
    name: "average of values",
    forward: "Y = PV",
    backward: r"\bar P = \bar Y V^\top,\quad \bar V = P^\top \bar Y",
};

fn average(g: &mut Graph, probabilities: Tensor, values: Tensor) -> Tensor {
    let y = product(g, Plain(probabilities), Plain(values), 1.0);
    g.layer(&AVERAGE, y, move |back, dy| {
        back.add_to(probabilities, |g| product(g, Plain(dy), Transposed(values), 1.0));
        back.add_to(values, |g| product(g, Transposed(probabilities), Plain(dy), 1.0));
    })
}
