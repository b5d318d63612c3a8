use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::Host;
use super::pacer::{FIRST_WINDOW, Pacer};
use crate::compute::{ALIGNMENT, ConvShape, Executor, Kernel, LoadedProgram, Op, Operand, Program};
use crate::error::Result;

/// An answer comes up to one latency late, so a timing lasts this many. Less half of one, it is then right to a tenth.
const LATENCIES_IN_TIMING: f64 = 5.5;
/// Seconds for which a way of computing a convolution is tried.
const LEAST_TIMING: f64 = 0.02;

/// The pacer's window for each program met so far, by the program's cost. Costs are too rough for one to serve all.
type Windows = HashMap<u64, Rc<Cell<f64>>>;

/// An executor, with what it takes to pace it.
#[derive(Clone)]
pub struct Device {
    pub host: Rc<dyn Host>,
    pub executor: Executor,
    /// Seconds that it takes to answer when idle. In Firefox, answers come on a timer of 0.1 s.
    pub latency: f64,
    windows: Rc<RefCell<Windows>>,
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
        Ok(Self { latency, ..Self::prompt(host, executor) })
    }

    /// One that answers at once.
    pub fn prompt(host: Rc<dyn Host>, executor: Executor) -> Self {
        Self { host, executor, latency: 0.0, windows: Rc::default() }
    }

    /// The same adapter, which answers as soon, with other tiles.
    pub fn with_executor(&self, executor: Executor) -> Self {
        Self { executor, windows: Rc::default(), ..self.clone() }
    }

    pub fn load(&self, program: &Program) -> Result<(Box<dyn LoadedProgram>, Pacer)> {
        Ok((self.executor.load(program)?, self.pacer(program)))
    }

    pub fn pacer(&self, program: &Program) -> Pacer {
        let cost: f64 = program.ops.iter().map(|op| op.cost(program.items)).sum();
        let mut windows = self.windows.borrow_mut();
        let window = windows.entry(cost.to_bits()).or_insert_with(|| Rc::new(Cell::new(FIRST_WINDOW)));
        Pacer::new(self.host.clone(), self.latency, program, window.clone())
    }

    /// Seconds for one run of `ops`, timed over at least `least` seconds.
    pub async fn time(&self, loaded: &mut dyn LoadedProgram, ops: std::ops::Range<usize>, least: f64) -> Result<f64> {
        self.host.compiled().await;
        // The first run may compile.
        loaded.run(ops.clone());
        loaded.read(&[]).await?;
        if let Some(seconds) = self.time_by_timestamps(loaded, &ops, least).await? {
            return Ok(seconds);
        }
        let repeat = async |runs| {
            (0..runs).for_each(|_| loaded.run(ops.clone()));
            loaded.read(&[]).await.map(drop)
        };
        self.time_repeats(least, repeat).await
    }

    /// These do not include the wait for an answer, so they need no long run. None if the device has no clock, or one
    /// that stands still.
    async fn time_by_timestamps(
        &self,
        loaded: &mut dyn LoadedProgram,
        ops: &std::ops::Range<usize>,
        least: f64,
    ) -> Result<Option<f64>> {
        let mut runs = 1;
        loop {
            let start = self.host.now();
            let Some(timed) = loaded.run_timed(ops.clone(), runs) else { return Ok(None) };
            let seconds = timed.await?;
            if seconds > least {
                return Ok(Some(seconds / runs as f64));
            }
            if self.host.now() - start > LATENCIES_IN_TIMING * (least + self.latency) {
                return Ok(None);
            }
            runs = (runs as f64 * (1.25 * least / seconds).min(16.0)).ceil() as usize;
        }
    }

    /// Seconds for one repeat of some work. `repeat` does it so many times, and waits for the device.
    pub async fn time_repeats(&self, least: f64, mut repeat: impl AsyncFnMut(usize) -> Result<()>) -> Result<f64> {
        let wanted = least.max(LATENCIES_IN_TIMING * self.latency);
        let mut runs = 1;
        loop {
            let start = self.host.now();
            repeat(runs).await?;
            let seconds = self.host.now() - start;
            if seconds > wanted {
                return Ok((seconds - self.latency / 2.0) / runs as f64);
            }
            // The work took no longer than `seconds`, so this cannot overshoot by much.
            runs = (runs as f64 * (1.25 * wanted / seconds).min(16.0)).ceil() as usize;
        }
    }

    /// Seconds for the U-Net's most common convolution and its weight gradient.
    pub async fn time_convolution(&self, items: usize) -> Result<f64> {
        let conv = ConvShape { height: 14, width: 14, size: 3, inputs: 32, outputs: 32 };
        self.time(self.executor.load(&lone_convolution(conv, items))?.as_mut(), 0..2, LEAST_TIMING).await
    }

    /// Seconds for a convolution of one image.
    pub async fn time_forward(&self, conv: ConvShape) -> Result<f64> {
        let mut program = lone_convolution(conv, 1);
        program.ops.truncate(1);
        self.time(self.executor.load(&program)?.as_mut(), 0..1, LEAST_TIMING).await
    }
}

/// With its weight gradient. The operands are as in a network, which then finds these pipelines compiled.
fn lone_convolution(conv: ConvShape, items: usize) -> Program {
    let mut program = Program::new(items);
    let x = program.batch(conv.pixels() * conv.inputs);
    let y = program.batch(conv.pixels() * conv.outputs);
    let room = conv.weight_len().next_multiple_of(ALIGNMENT);
    let parameters = program.zeros(room + conv.outputs);
    let weight = parameters.slice(0, conv.weight_len());
    let bias = parameters.slice(room, conv.outputs);
    program.push(
        Op::new(Kernel::Conv(conv))
            .reads(Operand::X, x)
            .reads(Operand::Weight, weight)
            .reads(Operand::Bias, bias)
            .writes(Operand::Y, y),
    );
    program.push(
        Op::new(Kernel::ConvWeightGradient(conv))
            .reads(Operand::X, x)
            .reads(Operand::Dy, y)
            .writes(Operand::DWeight, weight)
            .writes(Operand::DBias, bias),
    );
    program
}
