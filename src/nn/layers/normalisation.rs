use crate::compute::constants::GROUP_CHANNELS;
use crate::compute::{Kernel, Op, Operand};
use crate::nn::{Graph, LayerKind, Tensor};

static GROUP_NORM: LayerKind = LayerKind {
    name: "group norm",
    forward: r"y = (x - \text{mean}\,x)/s,\quad s^2 = \text{var}\,x + 10^{-5}\text{, over 8 channels and all pixels}",
    backward: r"\bar x = (\bar y - \text{mean}\,\bar y - y\;\text{mean}(\bar y\,y))/s",
};

pub fn group_norm(g: &mut Graph, x: Tensor) -> Tensor {
    // 1/s, for each item and group.
    let scale = g.program.batch(x.shape.channels / GROUP_CHANNELS);
    let y =
        g.emit(Op::new(Kernel::GroupNorm(x.shape)).reads(Operand::X, x.view).writes(Operand::Scale, scale), x.shape);
    g.layer(&GROUP_NORM, y, move |back, dy| {
        let op = Op::new(Kernel::GroupNormBackward(x.shape))
            .reads(Operand::Dy, dy.view)
            .reads(Operand::Normalised, y.view)
            .reads(Operand::Scale, scale);
        back.add_to(x, |g| g.emit(op, x.shape));
    })
}

static MODULATE: LayerKind = LayerKind {
    name: "modulate",
    forward: r"y_{p,i} = x_{p,i}\,(1+g_i) + h_i\text{, with }g, h\text{ from }t\text{ and the class}",
    backward: r"\bar x_{p,i} = \bar y_{p,i}\,(1+g_i),\quad \bar g_i = \textstyle\sum_p \bar y_{p,i}\,x_{p,i},\quad \bar h_i = \sum_p \bar y_{p,i}",
};

/// `modulation` holds each item's gains and then its shifts.
pub fn modulate(g: &mut Graph, x: Tensor, modulation: Tensor) -> Tensor {
    let reading = move |kernel| Op::new(kernel).reads(Operand::X, x.view).reads(Operand::Modulation, modulation.view);
    let y = g.emit(reading(Kernel::Modulate(x.shape)), x.shape);
    g.layer(&MODULATE, y, move |back, dy| {
        let d_modulation = Tensor { view: back.graph.program.batch(modulation.shape.len()), ..modulation };
        let op = reading(Kernel::ModulateBackward(x.shape))
            .reads(Operand::Dy, dy.view)
            .writes(Operand::DModulation, d_modulation.view);
        let dx = back.graph.emit_as(Operand::Dx, op, x.shape);
        back.add_to(x, |_| dx);
        back.add_to(modulation, |_| d_modulation);
    })
}

static SHIFT: LayerKind = LayerKind {
    name: "shift",
    forward: r"y_{p,i} = x_{p,i} + h_i\text{, with }h\text{ from }t\text{ and the class}",
    backward: r"\bar x = \bar y,\quad \bar h_i = \textstyle\sum_p \bar y_{p,i}",
};

pub fn shift(g: &mut Graph, x: Tensor, shifts: Tensor) -> Tensor {
    let y =
        g.emit(Op::new(Kernel::Shift(x.shape)).reads(Operand::X, x.view).reads(Operand::Bias, shifts.view), x.shape);
    g.layer(&SHIFT, y, move |back, dy| {
        back.add_to(shifts, |g| g.emit(Op::new(Kernel::SumPixels(x.shape)).reads(Operand::X, dy.view), shifts.shape));
        back.add_to(x, |_| dy);
    })
}
