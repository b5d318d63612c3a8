//! Picks a design for each size of a large network's convolutions, which are far from the shape that orders the tile sets.

use std::collections::BTreeMap;

use super::Device;
use super::timings::Timings;
use crate::compute::gpu::{Design, Gpu};
use crate::compute::{ConvShape, Executor, Kernel, Program};

/// A design in f16 is less exact, so it counts as this much slower than it is.
const HALF_HANDICAP: f64 = 1.1;

/// For each size of image, the 3×3 convolution that costs the program most.
fn costliest_shapes(program: &Program) -> Vec<ConvShape> {
    let convolutions = program.ops.iter().filter_map(|op| match op.kernel {
        Kernel::Conv(conv) if conv.size == 3 => Some(conv),
        _ => None,
    });
    let convolutions = Vec::from_iter(convolutions);
    let cost = |conv: ConvShape| conv.weight_len() * convolutions.iter().filter(|&&other| other == conv).count();
    let mut by_size = BTreeMap::new();
    for &conv in &convolutions {
        let costliest = by_size.entry([conv.height, conv.width]).or_insert(conv);
        *costliest = std::cmp::max_by_key(conv, *costliest, |&conv| cost(conv));
    }
    by_size.into_values().collect()
}

/// The device with the fastest designs, and then with the fastest in f32 if that differs. Neither has been checked.
pub async fn tuned(device: &Device, program: &Program) -> Vec<Device> {
    let Executor::Gpu(gpu, tiles) = &device.executor else { return Vec::new() };
    let mut timings = Timings::recall(device.host.as_ref(), gpu).await;
    let shapes = costliest_shapes(program);
    for &conv in &shapes {
        if !timings.designs.iter().any(|(known, _)| *known == conv) {
            timings.designs.push((conv, fastest_first(device, gpu, conv).await));
            timings.remember(device.host.as_ref());
        }
    }
    let best = |allows_half: bool| {
        let own = timings.designs.iter().filter(|(conv, _)| shapes.contains(conv));
        let chosen =
            own.filter_map(|(conv, designs)| Some((*conv, *designs.iter().find(|it| allows_half || !it.half)?)));
        Vec::from_iter(chosen)
    };
    let mut choices = vec![best(true), best(false)];
    choices.dedup();
    choices.iter().map(|designs| device.with_executor(Executor::Gpu(gpu.with_designs(designs), *tiles))).collect()
}

/// A design that fails is left out.
async fn fastest_first(device: &Device, gpu: &Gpu, conv: ConvShape) -> Vec<Design> {
    let mut timed = Vec::new();
    for design in Design::candidates(conv, gpu.has_f16()) {
        let trial = device.with_executor(Executor::Gpu(gpu.with_designs(&[(conv, design)]), design.tiles));
        let handicap = if design.half { HALF_HANDICAP } else { 1.0 };
        timed.extend(trial.time_forward(conv).await.map(|seconds| (handicap * seconds, design)));
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.into_iter().map(|(_, design)| design).collect()
}
