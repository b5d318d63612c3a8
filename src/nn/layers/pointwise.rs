use crate::compute::{Kernel, Op, Operand};
use crate::nn::{Graph, LayerKind, Tensor};

fn pointwise(x: Tensor) -> Op {
    Op::new(Kernel::Pointwise { len: x.shape.len() }).reads(Operand::X, x.view)
}

static SUM: LayerKind = LayerKind { name: "sum", forward: "y = x + x'", backward: r"\bar x = \bar x' = \bar y" };

/// Fusion needs the newer term first.
pub fn add(g: &mut Graph, newer: Tensor, older: Tensor) -> Tensor {
    let y = g.emit_sum(newer, older);
    g.layer(&SUM, y, move |back, dy| {
        back.add_to(newer, |_| dy);
        back.add_to(older, |_| dy);
    })
}

static SILU: LayerKind = LayerKind {
    name: "SiLU",
    forward: r"y = x\,s,\quad s = 1/(1+e^{-x})",
    backward: r"\bar x = \bar y\,s\,(1 + x\,(1-s))",
};

pub fn silu(g: &mut Graph, x: Tensor) -> Tensor {
    let y = g.emit_as(Operand::Activated, pointwise(x), x.shape);
    g.layer(&SILU, y, move |back, dy| back.add_to(x, |g| g.emit(pointwise(dy).reads(Operand::Gate, x.view), x.shape)))
}
