use std::ops::Range;

use futures::future::LocalBoxFuture;

use super::cpu::{CpuProgram, Fast};
use super::gpu::{Gpu, GpuProgram, Tiles};
use super::{BufferView, MAX_BINDING_WORDS, MAX_BUFFER_WORDS, Op, Program, Uniforms};
use crate::error::{Error, Result};

/// An answer that arrives once the device has done all the work queued before the question.
pub type Pending<T> = LocalBoxFuture<'static, Result<T>>;

/// A program loaded on an executor, with its buffers. Calls take effect in the order made.
pub trait LoadedProgram {
    /// Sets the uniforms for the runs that follow.
    fn set_uniforms(&mut self, uniforms: Uniforms);
    /// Values for a buffer of integers are converted.
    fn write(&mut self, view: BufferView, values: &[f32]);
    /// Queues some of the program's ops.
    fn run(&mut self, ops: Range<usize>);
    /// Runs some ops several times, and gives the seconds that this took by the device's own clock, if it has one.
    fn run_timed(&mut self, _ops: Range<usize>, _runs: usize) -> Option<Pending<f64>> {
        None
    }

    /// The views' values as they stand now. Integers are converted. With no views it only waits.
    ///
    /// A GPU starts on queued work at such a bare wait, or when an answer that needs the work is first polled.
    fn read(&mut self, views: &[BufferView]) -> Pending<Vec<Vec<f32>>>;
}

/// Where programs run.
#[derive(Clone)]
pub enum Executor {
    Cpu,
    Gpu(Gpu, Tiles),
}

impl Executor {
    pub fn load(&self, program: &Program) -> Result<Box<dyn LoadedProgram>> {
        if program.buffers.iter().any(|contents| contents.len() > MAX_BUFFER_WORDS) {
            return Err(Error::Device("this needs a buffer over the device's limit of 256 MiB".into()));
        }
        if program.ops.iter().flat_map(Op::operands).any(|(_, view)| view.len > MAX_BINDING_WORDS) {
            return Err(Error::Device("this needs a tensor over the device's limit of 128 MiB".into()));
        }
        Ok(match self {
            Self::Cpu => Box::new(CpuProgram::<Fast>::new(program)),
            Self::Gpu(gpu, tiles) => Box::new(GpuProgram::new(gpu, *tiles, program)),
        })
    }

    /// `gpu` or `cpu`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu(..) => "gpu",
        }
    }

    pub fn is_hardware_gpu(&self) -> bool {
        matches!(self, Self::Gpu(gpu, _) if !gpu.is_software())
    }

    pub fn tiles(&self) -> Option<Tiles> {
        match self {
            Self::Cpu => None,
            Self::Gpu(_, tiles) => Some(*tiles),
        }
    }
}

impl std::fmt::Display for Executor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cpu => write!(f, "CPU"),
            Self::Gpu(gpu, tiles) => {
                let half =
                    if gpu.uses_f16() { ", with f16 products and f32 sums in a large model's chains" } else { "" };
                write!(f, "WGSL on {}, {tiles} tiles{half}", gpu.name())
            }
        }
    }
}
