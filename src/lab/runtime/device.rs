use std::rc::Rc;

use super::pacer::Pacer;
use crate::compute::{ConvShape, Executor, Kernel, LoadedProgram, Op, Program};
use crate::error::Result;
use crate::lab::Host;

/// An executor, with what it takes to pace it.
#[derive(Clone)]
pub struct Device {
    pub host: Rc<dyn Host>,
    pub executor: Executor,
    /// Seconds that it takes to answer when idle.
    latency: f64,
}

impl Device {
    pub async fn new(host: Rc<dyn Host>, executor: Executor) -> Result<Self> {
        let mut program = Program::new(1);
        program.zeros(1);
        let mut loaded = executor.load(&program)?;
        let mut latency = f64::INFINITY;
        // The first answer pays for set-up, or catches a polling browser mid-period.
        loaded.read(&[]).await?;
        for _ in 0..2 {
            let start = host.now();
            loaded.read(&[]).await?;
            latency = latency.min(host.now() - start);
        }
        Ok(Self { host, executor, latency })
    }

    /// The same adapter, which answers as soon, with other tiles.
    pub fn with_executor(&self, executor: Executor) -> Self {
        Self { executor, ..self.clone() }
    }

    pub fn load(&self, program: &Program) -> Result<(Box<dyn LoadedProgram>, Pacer)> {
        Ok((self.executor.load(program)?, Pacer::new(self.host.clone(), self.latency, program)))
    }

    /// Seconds for one run of `ops`, timed over at least `least` seconds.
    pub async fn time(&self, loaded: &mut dyn LoadedProgram, ops: std::ops::Range<usize>, least: f64) -> Result<f64> {
        // The first run may compile.
        loaded.run(ops.clone());
        loaded.read(&[]).await?;
        let mut runs = 1;
        loop {
            let start = self.host.now();
            (0..runs).for_each(|_| loaded.run(ops.clone()));
            loaded.read(&[]).await?;
            let seconds = self.host.now() - start;
            if seconds >= least + 2.5 * self.latency {
                return Ok(seconds / f64::from(runs));
            }
            runs *= 2;
        }
    }

    /// Seconds for the U-Net's most common convolution and its weight gradient.
    pub async fn time_convolution(&self, items: usize) -> Result<f64> {
        let conv = ConvShape { height: 14, width: 14, size: 3, inputs: 32, outputs: 32 };
        let mut program = Program::new(items);
        let x = program.batch(conv.pixels() * conv.inputs);
        let y = program.batch(conv.pixels() * conv.inputs);
        let [weight, bias] = [conv.weight_len(), conv.outputs].map(|len| program.zeros(len));
        // The same operands as in the network, which then finds these pipelines compiled.
        program
            .push(Op::new(Kernel::Conv(conv)).reads("x", x).reads("weight", weight).reads("bias", bias).writes("y", y));
        program.push(
            Op::new(Kernel::ConvWeightGradient(conv))
                .reads("x", x)
                .reads("dy", y)
                .writes("d_weight", weight)
                .writes("d_bias", bias),
        );
        self.time(self.executor.load(&program)?.as_mut(), 0..2, 0.02).await
    }
}
