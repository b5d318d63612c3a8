//! Layers that join or pick channels. A tensor's own channels come first, and zeros pad them.

use crate::compute::{ChannelRange, Kernel, Op, Operand, Shape};
use crate::nn::{Graph, LayerKind, Tensor};

/// `count` channels of a tensor, from number `first` on.
fn part(x: Tensor, first: usize, count: usize) -> (Tensor, ChannelRange) {
    (x, ChannelRange { stored: x.shape.channels, first, count })
}

fn join(g: &mut Graph, (x, a): (Tensor, ChannelRange), later: Option<(Tensor, ChannelRange)>, stored: usize) -> Tensor {
    let b = later.map_or_else(ChannelRange::default, |(_, range)| range);
    let op = Op::new(Kernel::JoinChannels { pixels: x.shape.pixels(), a, b, stored })
        .reads(Operand::A, x.view)
        .reads(Operand::B, later.map(|(tensor, _)| tensor.view));
    g.emit(op, Shape { channels: stored, ..x.shape })
}

static CONCATENATE: LayerKind =
    LayerKind { name: "concatenate", forward: "y = (x, x')", backward: r"(\bar x, \bar x') = \bar y" };

/// Each tensor comes with the number of its own channels.
pub fn concatenate(g: &mut Graph, (a, in_a): (Tensor, usize), (b, in_b): (Tensor, usize)) -> Tensor {
    let y = join(g, part(a, 0, in_a), Some(part(b, 0, in_b)), (in_a + in_b).next_multiple_of(4));
    g.layer(&CONCATENATE, y, move |back, dy| {
        back.add_to(a, |g| join(g, part(dy, 0, in_a), None, a.shape.channels));
        back.add_to(b, |g| join(g, part(dy, in_a, in_b), None, b.shape.channels));
    })
}

static PAD: LayerKind =
    LayerKind { name: "pad channels", forward: "y = (x, 0)", backward: r"\bar x = \bar y\text{, without the padding}" };

/// Takes the channels of `x` as `runs` runs of `len`, which is one or two, and pads each to a multiple of 4.
pub fn pad_channels(g: &mut Graph, x: Tensor, runs: usize, len: usize) -> Tensor {
    let padded = len.next_multiple_of(4);
    if padded == len {
        return x;
    }
    let y = if runs == 1 {
        join(g, part(x, 0, len), None, padded)
    } else {
        let first = join(g, part(x, 0, len), None, padded);
        join(g, part(first, 0, padded), Some(part(x, len, len)), 2 * padded)
    };
    g.layer(&PAD, y, move |back, dy| {
        back.add_to(x, |g| join(g, part(dy, 0, len), (runs == 2).then(|| part(dy, padded, len)), x.shape.channels));
    })
}

static KEEP: LayerKind = LayerKind {
    name: "crop channels",
    forward: r"y = x\text{, without the padding}",
    backward: r"\bar x = (\bar y, 0)",
};

pub fn keep_channels(g: &mut Graph, x: Tensor, count: usize) -> Tensor {
    let y = join(g, part(x, 0, count), None, count);
    g.layer(&KEEP, y, move |back, dy| back.add_to(x, |g| join(g, part(dy, 0, count), None, x.shape.channels)))
}
